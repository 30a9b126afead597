//! `Option`'s `get_or_insert` and `get_or_insert_with`. No call gives a `&mut`, so a pattern takes it from the `Option`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::visit::Visit;

use super::function::Checker;
use super::steps::generated;
use super::{bare, is_self};

pub const UNNAMED: &str = "a monoid cannot use this method's `&mut` here; name it first, with a `let` of its own";

pub fn insertion(expr: &syn::Expr) -> Option<&syn::ExprMethodCall> {
    let syn::Expr::MethodCall(call) = bare(expr) else { return None };
    let is_known = call.method == "get_or_insert" || call.method == "get_or_insert_with";
    (is_known && call.args.len() == 1 && !is_self(&call.receiver)).then_some(call)
}

impl Checker<'_> {
    /// The statements that fill the `Option`, and then bind `pattern` to a `&mut` of what it holds.
    fn insert(&mut self, call: &syn::ExprMethodCall, pattern: impl ToTokens) -> TokenStream {
        let (span, method, mut setup) = (generated(call.method.span()), &call.method, TokenStream::new());
        // Rust reads the argument before it borrows a variable mutably, but after the indices that lead to a place.
        let is_early = method == "get_or_insert" && is_a_field(&call.receiver);
        let early = is_early.then(|| self.hoist(&call.args[0], &mut setup));
        let option = self.step("mutable", &call.receiver, span);
        let option = self.hoist(self.step("changed", quote!(#option, #method), span), &mut setup);
        let value = if method == "get_or_insert" {
            early.unwrap_or_else(|| self.hoist(&call.args[0], &mut setup)).into_token_stream()
        } else {
            let function = self.hoist_function(&call.args[0], 0, &mut setup);
            quote_spanned!(span=> #function())
        };
        let (held, some) = (self.temporary(span), quote_spanned!(span=> ::core::option::Option::Some));
        quote_spanned! {span=>
            #setup
            if let ::core::option::Option::None = *#option { *#option = #some(#value); }
            let #some(#held) = #option else { ::core::unreachable!() };
            let #pattern = #held;
        }
    }

    /// A `let` of the `&mut`, or of a place behind it.
    pub fn inserted(&mut self, local: &syn::Local) -> Option<TokenStream> {
        let (pattern, mut value) = (&local.pat, (*local.init.as_ref()?.expr).clone());
        if let Some(call) = insertion(&value) {
            return Some(self.insert(call, pattern));
        }
        let setup = self.named_root(&mut value)?;
        Some(quote!(#setup let #pattern = #value;))
    }

    /// If a place lies behind an insertion, puts a name in its stead, and gives the statements that bind it.
    fn named_root(&mut self, place: &mut syn::Expr) -> Option<TokenStream> {
        let root = root(place);
        let call = insertion(root)?;
        let name = self.temporary(call.method.span());
        let setup = self.insert(call, &name);
        *root = syn::parse_quote!(#name);
        Some(setup)
    }

    /// An insertion whose result is dropped, assigned through, an operand, or a method's receiver.
    pub fn around_an_insertion(&mut self, source: &syn::Expr) -> Option<syn::Expr> {
        if let Some(call) = insertion(source) {
            let setup = self.insert(call, quote!(_));
            return Some(syn::parse_quote!({ #setup }));
        }
        let is_behind = |place: &syn::Expr| insertion(root(&mut place.clone())).is_some();
        let mut setup = TokenStream::new();
        let plain: syn::Expr = match source {
            syn::Expr::MethodCall(call) if is_behind(&call.receiver) => {
                let mut call = call.clone();
                setup = self.named_root(&mut call.receiver)?;
                call.into()
            }
            syn::Expr::Assign(assign) if is_behind(&assign.left) => {
                let (mut place, value) = (assign.left.clone(), self.hoist(&assign.right, &mut setup));
                setup.extend(self.named_root(&mut place));
                syn::parse_quote!(#place = #value)
            }
            syn::Expr::Binary(binary) if is_compound(binary.op) && is_behind(&binary.left) => {
                // Which side Rust runs first depends on their types, so that must not matter.
                let mut place = (*binary.left).clone();
                let call = insertion(root(&mut place))?;
                let is_fixed = is_a_field(&call.receiver) && self.is_constant(&call.args[0]);
                let only_read = [&*call.receiver, &call.args[0], &binary.right].into_iter().all(only_reads);
                *root(&mut place) = syn::parse_quote!(self);
                (is_a_field(&place) && (is_fixed || only_read)).then_some(())?;
                let (mut place, operator) = (binary.left.clone(), binary.op);
                let value = self.hoist(&binary.right, &mut setup);
                setup.extend(self.named_root(&mut place));
                syn::parse_quote!(#place #operator #value)
            }
            syn::Expr::Binary(binary)
                if !is_compound(binary.op) && (is_behind(&binary.left) || is_behind(&binary.right)) =>
            {
                let mut binary = binary.clone();
                for side in [&mut binary.left, &mut binary.right] {
                    if let Some(setup) = self.named_root(side) {
                        *side = syn::parse_quote!(({ #setup #side }));
                    }
                }
                return Some(binary.into());
            }
            _ => return None,
        };
        Some(syn::parse_quote!({ #setup #plain }))
    }
}

/// What a place is a part of.
fn root(place: &mut syn::Expr) -> &mut syn::Expr {
    match place {
        syn::Expr::Paren(syn::ExprParen { expr, .. })
        | syn::Expr::Field(syn::ExprField { base: expr, .. })
        | syn::Expr::Index(syn::ExprIndex { expr, .. }) => root(expr),
        syn::Expr::Unary(syn::ExprUnary { op: syn::UnOp::Deref(_), .. }) => {
            let syn::Expr::Unary(unary) = place else { unreachable!("it has just been matched") };
            root(&mut unary.expr)
        }
        _ => place,
    }
}

/// Whether it is a variable or a field of one, and so is reached without running anything.
pub fn is_a_field(place: &syn::Expr) -> bool {
    match bare(place) {
        syn::Expr::Field(syn::ExprField { base: expr, .. })
        | syn::Expr::Unary(syn::ExprUnary { op: syn::UnOp::Deref(_), expr, .. }) => is_a_field(expr),
        other => matches!(other, syn::Expr::Path(_)),
    }
}

fn is_compound(operator: syn::BinOp) -> bool {
    let text = operator.to_token_stream().to_string();
    text.ends_with('=') && !["==", "!=", "<=", ">="].contains(&text.as_str())
}

fn only_reads(expr: &syn::Expr) -> bool {
    struct Reads(bool);
    impl Visit<'_> for Reads {
        fn visit_expr(&mut self, expr: &syn::Expr) {
            use syn::Expr::{Array, Binary, Cast, Field, Index, Lit, Paren, Path, Tuple, Unary};
            self.0 &= match expr {
                Binary(binary) => !is_compound(binary.op),
                _ => matches!(
                    expr,
                    Array(_) | Cast(_) | Field(_) | Index(_) | Lit(_) | Paren(_) | Path(_) | Tuple(_) | Unary(_)
                ),
            };
            syn::visit::visit_expr(self, expr);
        }
    }
    let mut reads = Reads(true);
    reads.visit_expr(expr);
    reads.0
}
