//! Twins of last resort, through which rustc reports a method that has no twin without quoting a hidden name.
//!
//! Each takes `&mut self`, which rustc tries last. It would be ambiguous with a trait's twin that does the same, so it
//! exists only for receivers on which no such method can be called.

use std::collections::BTreeMap;

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::twin;
use crate::analysis::path_of;
use crate::tree::{Access, Body, Call, Callee, Expr, ExprKind, Runtime};

/// The library's methods that take `&mut self`, on an `Option` or a slice.
const MUTATING: [&str; 13] = [
    "take",
    "replace",
    "swap",
    "fill",
    "reverse",
    "rotate_left",
    "rotate_right",
    "copy_from_slice",
    "copy_between",
    "sort",
    "sort_unstable",
    "make_ascii_lowercase",
    "make_ascii_uppercase",
];

/// The types that get a twin of last resort.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Receivers {
    None,
    /// Scalars, `Option`s, and arrays, whose own twins come before a slice's.
    BuiltIn,
    All,
}

fn receivers(body: &Body, receiver: &Expr) -> Receivers {
    let is_behind_a_reference =
        matches!(receiver.referent().kind, ExprKind::Local(_)) && !matches!(receiver.kind, ExprKind::Local(_));
    match (receiver.access(&body.locals), &path_of(receiver).0.kind) {
        (Access::Mutable, _) => Receivers::None,
        (Access::Shared, _) => Receivers::All,
        (_, ExprKind::Local(local))
            if !body.locals[local.id].is_mut && body.locals[local.id].access != Access::Mutable =>
        {
            Receivers::All
        }
        _ if is_behind_a_reference => Receivers::None,
        _ => Receivers::BuiltIn,
    }
}

pub fn twins(body: &Body, runtime: &Runtime) -> TokenStream {
    let mut methods = BTreeMap::new();
    for expr in body.block.exprs() {
        expr.visit(&mut |expr| {
            if let ExprKind::Call(Call { callee: Callee::Method(name, _), arguments, .. }) = &expr.kind {
                let (_, least) = methods.entry(twin(name).to_string()).or_insert((arguments.len() - 1, Receivers::All));
                let mutates = MUTATING.iter().any(|known| name == known);
                *least = if mutates { Receivers::None } else { receivers(body, &arguments[0]).min(*least) };
            }
            // A path such as `f64::max` finds every trait's twin at once.
            if let ExprKind::Call(Call { callee: callee @ Callee::Associated(..), .. }) = &expr.kind {
                methods.insert(twin(callee.name()).to_string(), (0, Receivers::None));
            }
        });
    }
    let of_kind = |kind: Receivers, name: &str, bound: TokenStream| {
        let own = methods.iter().filter(|(_, (_, least))| *least == kind).map(|(method, &(arity, _))| {
            let (method, types): (_, Vec<_>) = (format_ident!("{method}"), (0..arity).map(|number| format_ident!("A{number}")).collect());
            quote!(fn #method<R, S, #(#types),*>(&mut self, #(_: #types,)* _: #runtime::checks::LastResort<Self, S>) -> R { loop {} })
        });
        let (own, name): (Vec<_>, _) = (own.collect(), format_ident!("{name}"));
        (!own.is_empty()).then(|| {
            quote! {
                #[allow(dead_code)]
                trait #name { #(#own)* }
                impl<T: #bound> #name for T {}
                impl<T> #name for [T] {}
            }
        })
    };
    let built_in = of_kind(Receivers::BuiltIn, "SupportedOnBuiltInTypes", quote!(#runtime::checks::BuiltIn));
    let all = of_kind(Receivers::All, "SupportedInMonoids", quote!(#runtime::Value));
    quote!(#built_in #all)
}
