//! From syn's syntax to the checked tree. Every refusal is made here.

mod call;
mod control;
mod data;
mod derive;
mod expr;
mod function;
mod impls;
mod pattern;
mod sequence;
mod sugar;
mod types;

use proc_macro2::TokenStream;

use crate::report::Report;
use crate::tree::{Item, Runtime};

pub fn check(arguments: TokenStream, tokens: TokenStream, runtime: &Runtime, report: &mut Report) -> Vec<Item> {
    let item = match syn::parse2::<syn::Item>(tokens.clone()) {
        Ok(item) => item,
        // rustc reports the syntax error itself.
        Err(_) => return vec![Item::Refused(tokens)],
    };
    if !arguments.is_empty() && !matches!(item, syn::Item::Struct(_)) {
        report.refuse(&arguments, "only a struct takes arguments; write `#[monoid]` here");
    }
    match item {
        syn::Item::Struct(mut item) => {
            let derived = derive::monoid_impl(arguments, &mut item, runtime, report);
            let mut items = vec![data::check_struct(item, report)];
            items.extend(derived.map(|derived| impls::check(derived, report)));
            items
        }
        syn::Item::Enum(item) => vec![data::check_enum(item, report)],
        syn::Item::Impl(item) => vec![impls::check(item, report)],
        syn::Item::Fn(item) => {
            let source = function::Source {
                attributes: item.attrs,
                visibility: item.vis,
                signature: item.sig,
                block: *item.block,
                role: None,
                is_free: true,
            };
            vec![Item::Helper(Box::new(function::check(source, report)))]
        }
        _ => {
            let first = tokens.clone().into_iter().next();
            report.refuse(first, "`#[monoid]` goes on a struct, a fieldless enum, an impl or a function");
            vec![Item::Refused(tokens)]
        }
    }
}

/// Looks through parentheses, and through the invisible groups that `macro_rules!` leaves.
fn bare(mut expr: &syn::Expr) -> &syn::Expr {
    loop {
        expr = match expr {
            syn::Expr::Paren(inner) => &inner.expr,
            syn::Expr::Group(inner) => &inner.expr,
            _ => return expr,
        };
    }
}

/// Whether a name is written as a type, a variant or a const. The emitted Rust only compiles
/// when it is one, so an unusual name gives an error and never a wrong translation.
fn is_capitalised(name: &syn::Ident) -> bool {
    use syn::ext::IdentExt;
    name.unraw().to_string().trim_start_matches('_').starts_with(char::is_uppercase)
}

fn last_name(path: &syn::Path) -> &syn::Ident {
    &path.segments.last().expect("a path has a segment").ident
}

/// Conditional code inside an item reaches the macro unresolved, and would be translated always.
fn refuse_cfg(attributes: &[syn::Attribute], report: &mut Report) {
    for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("cfg")) {
        report.refuse(attribute, "`#[cfg]` is not supported here; put it on the whole item, or use `if cfg!(..)`");
    }
}
