//! Impls of `ReduceOp` and `MapOp`, and inherent impls.

use quote::ToTokens;
use syn::parse_quote;
use syn::visit::Visit;

use super::attributes::Unknown;
use super::function::{self, Source};
use super::{last_name, traits, types};
use crate::report::Report;
use crate::tree::{Function, Item, Role, Runtime};

/// A method with its signature.
type Method = (&'static str, Role, &'static str);

const METHODS: [Method; 9] = [
    ("identity", Role::Identity, "fn identity() -> Self"),
    ("accumulate", Role::Accumulate, "fn accumulate(&mut self, x: Self::Input, index: u64)"),
    ("join", Role::Join, "fn join(&mut self, later: Self)"),
    ("finish", Role::Finish, "fn finish(self) -> Self::Output"),
    ("fold_tile", Role::FoldTile, "fn fold_tile(tile: [Self::Input; TILE], indices: TileIndices) -> Self"),
    ("ignores", Role::Ignores, "fn ignores(&self, x: Self::Input, index: u64) -> bool"),
    ("join_parallel", Role::JoinParallel, "fn join_parallel(&mut self, reducer: &mut impl Reducer)"),
    ("selection_key", Role::SelectionKey, "fn selection_key(x: Self::Input) -> Option<u64>"),
    ("store_selected", Role::StoreSelected, "fn store_selected(&mut self, rank: usize, x: Self::Input, index: u64)"),
];

const MAP: [Method; 1] = [("map", Role::Map, "fn map(row: Self::Output, x: Self::Input, index: u64) -> Self::Mapped")];

pub fn is_monoid_method(name: &syn::Ident) -> bool {
    METHODS.iter().any(|(known, ..)| name == known)
}

pub fn check(mut item: syn::ItemImpl, runtime: &Runtime, report: &mut Report) -> Item {
    item.attrs.iter().for_each(|attribute| Unknown(report).visit_attribute(attribute));
    Unknown(report).visit_generics(&item.generics);
    let Some((_, path, _)) = &item.trait_ else {
        let sources = take_functions(&mut item, report);
        let functions = sources.into_iter().map(|source| function::check(source, runtime, report)).collect();
        return Item::Methods(item, functions);
    };
    // A renamed import of a trait still has its types.
    let is = |name: &str, ty: &str| {
        last_name(path) == name
            || item.items.iter().any(|item| matches!(item, syn::ImplItem::Type(own) if own.ident == ty))
    };
    if is("MapOp", "Mapped") {
        let methods = check_methods(&mut item, ("MapOp", &MAP), runtime, report);
        return Item::Map(item, methods);
    }
    // A user's trait can have an `Input` too.
    let accumulates =
        item.items.iter().any(|item| matches!(item, syn::ImplItem::Fn(own) if own.sig.ident == "accumulate"));
    if !is("ReduceOp", "Input") || (last_name(path) != "ReduceOp" && !accumulates) {
        let path = path.clone();
        return traits::check_impl(item, &path, runtime, report);
    }
    complete(&mut item, report);
    let methods = check_methods(&mut item, ("ReduceOp", &METHODS), runtime, report);
    Item::Monoid(item, methods)
}

fn check_methods(
    item: &mut syn::ItemImpl,
    known: (&str, &[Method]),
    runtime: &Runtime,
    report: &mut Report,
) -> Vec<(Role, Function)> {
    take_functions(item, report).into_iter().filter_map(|source| check_method(source, known, runtime, report)).collect()
}

/// Supplies `Output` and `finish` for a monoid that finishes to itself.
fn complete(item: &mut syn::ItemImpl, report: &mut Report) {
    let mut output = None;
    let mut finish = None;
    for member in &mut item.items {
        match member {
            syn::ImplItem::Type(ty) => {
                if let Some(error) = types::refusal(&ty.ty) {
                    ty.ty = types::refused(error);
                }
                output = output.or((ty.ident == "Output").then(|| ty.clone()));
            }
            syn::ImplItem::Fn(function) if function.sig.ident == "finish" => finish = Some(function.sig.output.clone()),
            _ => {}
        }
    }
    match (output, finish) {
        (None, None) => item.items.extend([
            parse_quote!(
                type Output = Self;
            ),
            parse_quote!(
                fn finish(self) -> Self {
                    self
                }
            ),
        ]),
        (None, Some(_)) => item.items.push(parse_quote!(
            type Output = Self;
        )),
        (Some(output), None) => {
            let is_self = output.ty.to_token_stream().to_string() == "Self";
            if !is_self {
                report.refuse(&output, "`Output` needs `fn finish(self) -> Self::Output`; add it, or remove `Output`");
            }
            let value: syn::Expr = if is_self { parse_quote!(self) } else { parse_quote!(loop {}) };
            item.items.push(parse_quote!(fn finish(self) -> Self::Output { #value }));
        }
        (Some(_), Some(_)) => {}
    }
}

pub fn take_functions(item: &mut syn::ItemImpl, report: &mut Report) -> Vec<Source> {
    let mut sources = Vec::new();
    for member in std::mem::take(&mut item.items) {
        match member {
            // The built-in tuples and wrappers have this method, which only the CPU runs.
            syn::ImplItem::Fn(function) if function.sig.ident != "__fold_parts" => {
                sources.push(Source {
                    attributes: function.attrs,
                    visibility: function.vis,
                    signature: function.sig,
                    block: function.block,
                    role: None,
                    is_free: false,
                });
            }
            syn::ImplItem::Macro(call) => {
                report.refuse(&call, "`#[monoid]` cannot see inside a macro; put the whole impl in the macro");
            }
            other => item.items.push(other),
        }
    }
    sources
}

fn check_method(
    mut source: Source,
    (owner, methods): (&str, &[Method]),
    runtime: &Runtime,
    report: &mut Report,
) -> Option<(Role, Function)> {
    let name = &source.signature.ident;
    let Some(&(_, role, expected)) = methods.iter().find(|(known, ..)| name == known) else {
        report
            .refuse(name, format!("`{name}` is not a method of `{owner}`; move it to a `#[monoid] impl` of the type"));
        return None;
    };
    source.role = Some(role);
    let right: syn::Signature = syn::parse_str(expected).expect("each is a signature");
    let borrow = |receiver: &syn::Receiver| receiver.reference.as_ref().map(|_| receiver.mutability.is_some());
    let form = |signature: &syn::Signature| (signature.inputs.len(), signature.receiver().map(borrow));
    if form(&source.signature) != form(&right) {
        report.refuse(&source.signature, format!("the signature must be `{expected}`"));
        // With the right signature, rustc adds no error of its own.
        source.signature = right;
        return Some((role, source.refused()));
    }
    Some((role, function::check(source, runtime, report)))
}
