//! From syn's syntax to the checked tree. Every refusal is made here.

mod attributes;
mod branches;
mod call;
mod callbacks;
mod chain;
mod closure;
mod combinators;
mod consumers;
mod control;
mod data;
mod derive;
mod erasure;
mod expr;
mod found;
mod function;
mod groups;
mod impls;
mod insertion;
mod lending;
mod loops;
mod operators;
mod pattern;
mod pulled;
mod returned;
mod sequence;
mod sources;
mod steps;
mod sugar;
mod traits;
mod types;
mod typing;

use proc_macro2::TokenStream;
use syn::visit_mut::VisitMut;

use crate::report::Report;
use crate::tree::{Item, Runtime, last_segment};

pub fn check(arguments: TokenStream, tokens: TokenStream, runtime: &Runtime, report: &mut Report) -> Vec<Item> {
    let mut item = match syn::parse2::<syn::Item>(groups::delimit_fragments(tokens.clone())) {
        Ok(item) => item,
        Err(error) => {
            report.push(syn::Error::new(error.span(), format!("`#[monoid]` cannot read this: {error}")));
            return vec![Item::Refused(tokens)];
        }
    };
    groups::Parenthesise.visit_item_mut(&mut item);
    if !arguments.is_empty() && !matches!(item, syn::Item::Struct(_)) {
        report.refuse(&arguments, "only a struct takes arguments; write `#[monoid]` here");
    }
    match item {
        syn::Item::Struct(mut item) => {
            let derived = derive::monoid_impl(groups::delimit_fragments(arguments), &mut item, runtime, report);
            let mut items = vec![data::check_struct(item, report)];
            items.extend(derived.map(|derived| impls::check(derived, runtime, report)));
            items
        }
        syn::Item::Enum(item) => vec![data::check_enum(item, report)],
        syn::Item::Impl(item) => vec![impls::check(item, runtime, report)],
        syn::Item::Trait(item) => vec![traits::check_trait(item, runtime, report)],
        syn::Item::Fn(item) => {
            let source = function::Source {
                attributes: item.attrs,
                visibility: item.vis,
                signature: item.sig,
                block: *item.block,
                role: None,
                is_free: true,
            };
            vec![Item::Helper(Box::new(function::check(source, runtime, report)))]
        }
        _ => {
            let first = tokens.clone().into_iter().next();
            report.refuse(first, "`#[monoid]` goes on a struct, an enum, a trait, an impl or a function");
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

/// On `self`, a method that the macro would write out is the user's own.
fn is_self(expr: &syn::Expr) -> bool {
    matches!(bare(expr), syn::Expr::Path(path) if path.path.is_ident("self"))
}

fn last_name(path: &syn::Path) -> &syn::Ident {
    &last_segment(path).ident
}
