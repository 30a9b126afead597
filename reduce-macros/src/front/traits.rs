//! Users' traits, their impls, and impls of the standard library's traits.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::visit::Visit;

use super::attributes::Unknown;
use super::function::{self, Source};
use super::impls::take_functions;
use super::{callbacks, last_name, types};
use crate::report::Report;
use crate::tree::{Item, Runtime, last_segment};

const OPERATORS: [&str; 12] =
    ["Add", "Sub", "Mul", "Div", "Rem", "BitAnd", "BitOr", "BitXor", "Shl", "Shr", "Neg", "Not"];

/// Traits of the standard library that a body cannot use through an impl, with what to do instead.
const UNSUPPORTED: [(&[&str], &str); 6] = [
    (&["Index", "IndexMut"], "write a `#[monoid]` method that gives or sets the element, or keep an array in a field"),
    (&["Deref", "DerefMut", "AsRef", "AsMut"], "it returns a reference, so name the field"),
    (&["PartialEq", "Eq", "PartialOrd", "Ord", "Clone", "Copy"], "derive it, or write a method"),
    (&["Sum", "Product", "Iterator", "IntoIterator", "FromIterator", "Extend"], "use `fold`"),
    (&["Into", "TryInto"], "implement `From` or `TryFrom`"),
    (&["Debug", "Display", "Drop", "Hash", "FromStr"], "remove the attribute"),
];

pub fn check_trait(mut item: syn::ItemTrait, runtime: &Runtime, report: &mut Report) -> Item {
    item.attrs.iter().for_each(|attribute| Unknown(report).visit_attribute(attribute));
    Unknown(report).visit_generics(&item.generics);
    let mut provided = Vec::new();
    for member in std::mem::take(&mut item.items) {
        match member {
            syn::TraitItem::Fn(syn::TraitItemFn { attrs, sig, default: Some(block), .. }) => {
                let visibility = syn::Visibility::Inherited;
                let source =
                    Source { attributes: attrs, visibility, signature: sig, block, role: None, is_free: false };
                provided.push(function::check(source, runtime, report));
            }
            syn::TraitItem::Macro(call) => {
                report.refuse(&call, "`#[monoid]` cannot see inside a macro; put the whole trait in the macro");
            }
            mut other => {
                if let syn::TraitItem::Fn(required) = &mut other {
                    callbacks::normalise(&mut required.sig);
                    Unknown(report).visit_trait_item_fn(required);
                }
                item.items.push(other);
            }
        }
    }
    Item::Trait(item, provided)
}

/// Keeps each `x[k]` from repeating the refusal of an `impl Index<usize>`.
fn as_an_array(item: &syn::ItemImpl, path: &syn::Path, runtime: &Runtime) -> Option<TokenStream> {
    let (ty, (parameters, _, clause)) = (&item.self_ty, item.generics.split_for_impl());
    (last_segment(path).arguments.to_token_stream().to_string() == quote!(<usize>).to_string()).then(|| {
        quote! {
            impl #parameters #runtime::checks::Array for #ty #clause {
                type Element = <Self as #path>::Output;
                type Walked = Self;
            }
        }
    })
}

/// An impl of any trait but `ReduceOp` and `MapOp`.
pub fn check_impl(mut item: syn::ItemImpl, path: &syn::Path, runtime: &Runtime, report: &mut Report) -> Item {
    let name = last_name(path).to_string();
    if let Some((_, advice)) = UNSUPPORTED.iter().find(|(names, _)| names.contains(&name.as_str())) {
        report.refuse(path, format!("an `impl {name}` is not supported in a monoid; {advice}"));
        let excuse = (name == "Index").then(|| as_an_array(&item, path, runtime));
        return Item::Refused(quote!(#item #excuse));
    }
    let mut arguments = vec![&*item.self_ty];
    if let syn::PathArguments::AngleBracketed(given) = &last_segment(path).arguments {
        arguments.extend(
            given
                .args
                .iter()
                .filter_map(|each| if let syn::GenericArgument::Type(ty) = each { Some(ty) } else { None }),
        );
    }
    if let Some(error) = arguments.into_iter().find_map(types::refusal) {
        let message = "a monoid implements traits for values; write this impl without references or heap types";
        report.push(syn::Error::new(error.span(), message));
        return Item::Refused(item.into_token_stream());
    }
    let sources = take_functions(&mut item, report);
    let functions = sources.into_iter().map(|source| function::check(source, runtime, report)).collect();
    if OPERATORS.contains(&name.trim_end_matches("Assign")) || ["From", "TryFrom", "Default"].contains(&name.as_str()) {
        Item::Standard(item, functions)
    } else {
        Item::TraitImpl(item, functions)
    }
}
