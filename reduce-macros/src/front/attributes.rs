//! The attributes that cannot change what code means. Any other reaches the macro unresolved, and is refused.

use syn::Token;
use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};

use crate::report::Report;

const HARMLESS: [&str; 14] = [
    "allow",
    "clippy",
    "cold",
    "deny",
    "deprecated",
    "diagnostic",
    "doc",
    "expect",
    "forbid",
    "inline",
    "must_use",
    "rustfmt",
    "track_caller",
    "warn",
];

pub fn listed(meta: &syn::Meta) -> Punctuated<syn::Meta, Token![,]> {
    meta.require_list().and_then(|list| list.parse_args_with(Punctuated::parse_terminated)).unwrap_or_default()
}

/// Whether an attribute, or one that its `cfg_attr` may apply, passes `test`.
fn may_apply(meta: &syn::Meta, test: &dyn Fn(&syn::Path) -> bool) -> bool {
    let syn::Meta::List(list) = meta else { return test(meta.path()) };
    if !list.path.is_ident("cfg_attr") {
        return test(&list.path);
    }
    let applied = list.parse_args_with(|input: syn::parse::ParseStream| {
        // The condition may be `true`, which is no path.
        while !input.peek(Token![,]) {
            input.parse::<proc_macro2::TokenTree>()?;
        }
        input.parse::<Token![,]>()?;
        Punctuated::<syn::Meta, Token![,]>::parse_terminated(input)
    });
    applied.map_or(true, |applied| applied.iter().any(|meta| may_apply(meta, test)))
}

fn is_conditional(attribute: &syn::Attribute) -> bool {
    may_apply(&attribute.meta, &|path| path.is_ident("cfg"))
}

/// For a field or a variant, whose other attributes belong to derives.
pub fn refuse_conditions(attributes: &mut Vec<syn::Attribute>, report: &mut Report) {
    for attribute in attributes.extract_if(.., |attribute| is_conditional(attribute)) {
        Unknown(report).visit_attribute(&attribute);
    }
}

/// Refuses each attribute that it visits, unless it is harmless.
pub struct Unknown<'a>(pub &'a mut Report);

impl Visit<'_> for Unknown<'_> {
    fn visit_attribute(&mut self, attribute: &syn::Attribute) {
        if is_conditional(attribute) {
            self.0.refuse(attribute, "`#[cfg]` is not supported here; put it on the whole item, or use `if cfg!(..)`");
        } else if may_apply(&attribute.meta, &|path| !HARMLESS.iter().any(|name| path.segments[0].ident == name)) {
            self.0.refuse(attribute, "this attribute could change what the code means on the CPU alone; remove it");
        }
    }

    // rustc sees these as they are written.
    fn visit_item(&mut self, _: &syn::Item) {}

    fn visit_expr_const(&mut self, block: &syn::ExprConst) {
        block.attrs.iter().for_each(|attribute| visit::Visit::visit_attribute(self, attribute));
    }
}
