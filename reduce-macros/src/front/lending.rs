//! What gives a `&mut` or a slice inside another value, or out of a branch. Those cannot be stored, so each is only
//! supported where a pattern takes it at once.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote_spanned};
use syn::visit::Visit;

use super::closure::mentions;
use super::function::Checker;
use super::steps::generated;
use super::{bare, is_capitalised, last_name};

impl Checker<'_> {
    /// `let Some(slot) = all.get_mut(k)` and its kin, as a chain of conditions.
    pub fn lent_in_a_condition(&mut self, test: &syn::ExprLet) -> Option<syn::Expr> {
        let (syn::Pat::TupleStruct(some), syn::Expr::MethodCall(call)) = (&*test.pat, bare(&test.expr)) else {
            return None;
        };
        let inner = some.elems.first().filter(|_| last_name(&some.path) == "Some")?;
        let span = generated(call.method.span());
        let ([all, position], receiver) = ([(); 2].map(|()| self.temporary(span)), self.borrowed_slice(call, true));
        let wanted = match (call.method.to_string().as_str(), call.args.first()) {
            ("as_mut", None) => {
                let option = self.step("mutable", &call.receiver, span);
                return Some(syn::parse_quote_spanned!(span=> let #some = #option));
            }
            ("get_mut", Some(wanted)) => quote_spanned!(span=> (#wanted)),
            ("first_mut", None) => quote_spanned!(span=> 0),
            ("last_mut", None) => quote_spanned!(span=> #all.len() - 1),
            _ => return None,
        };
        Some(syn::parse_quote_spanned! {span=>
            let #all = #receiver && let #position = #wanted && #position < #all.len() && let #inner = &mut #all[#position]
        })
    }

    pub fn lent_in_a_statement(&mut self, local: &syn::Local) -> Option<TokenStream> {
        self.inserted(local).or_else(|| self.split(local))
    }

    /// `let first = *option.get_or_insert(x)`.
    fn inserted(&mut self, local: &syn::Local) -> Option<TokenStream> {
        let syn::Expr::Unary(syn::ExprUnary { op: syn::UnOp::Deref(_), expr, .. }) = bare(&local.init.as_ref()?.expr)
        else {
            return None;
        };
        let (syn::Pat::Ident(name @ syn::PatIdent { by_ref: None, .. }), syn::Expr::MethodCall(call)) =
            (&local.pat, bare(expr))
        else {
            return None;
        };
        (call.method == "get_or_insert").then_some(())?;
        let (span, method, arguments, mut setup) =
            (generated(call.method.span()), &call.method, &call.args, TokenStream::new());
        let option = self.hoist(self.step("mutable", &call.receiver, span), &mut setup);
        Some(quote_spanned!(span=> #setup #option.#method(#arguments); let #name = #option.unwrap();))
    }

    /// `let (head, tail) = all.split_at(k)`, as a `let` for each.
    fn split(&mut self, local: &syn::Local) -> Option<TokenStream> {
        let (syn::Pat::Tuple(pair), syn::Expr::MethodCall(call)) = (&local.pat, bare(&local.init.as_ref()?.expr))
        else {
            return None;
        };
        let is_own = matches!(bare(&call.receiver), syn::Expr::Path(path) if path.path.is_ident("self"));
        (call.method == "split_at" && call.args.len() == 1 && pair.elems.len() == 2 && !is_own).then_some(())?;
        let (span, mut setup) = (generated(call.method.span()), TokenStream::new());
        let (all, middle) =
            (self.hoist(self.borrowed_slice(call, false), &mut setup), self.hoist(&call.args[0], &mut setup));
        let (head, tail) = (&pair.elems[0], &pair.elems[1]);
        Some(quote_spanned!(span=> #setup let #head = &#all[..#middle]; let #tail = &#all[#middle..];))
    }
}

/// `let slot = if left { &mut a } else { &mut b }; rest` is the same as a `let` and the rest in each branch. This gives
/// the block in that form, if it has such a `let`.
pub fn lent_by_a_branch(block: &syn::Block) -> Option<syn::Block> {
    block.stmts.iter().enumerate().find_map(|(position, statement)| {
        let syn::Stmt::Local(local @ syn::Local { init: Some(syn::LocalInit { expr, diverge: None, .. }), .. }) =
            statement
        else {
            return None;
        };
        matches!(bare(expr), syn::Expr::If(_) | syn::Expr::Match(_)).then_some(())?;
        let (pattern, rest, mut branch, mut lends) =
            (&local.pat, &block.stmts[position + 1..], bare(expr).clone(), false);
        // A name that a branch declares would hide one that the rest uses.
        let mut declared = Declared(Vec::new());
        declared.visit_expr(expr);
        let is_hidden = |name: &syn::Ident| declared.0.contains(name);
        (!rest.iter().any(|statement| mentions(statement.to_token_stream(), &is_hidden))).then_some(())?;
        super::returned::for_each_result(&mut branch, &mut |result| {
            lends |= matches!(bare(result), syn::Expr::Reference(to) if to.mutability.is_some() || is_slice(&to.expr));
            *result = syn::parse_quote!({ let #pattern = #result; #(#rest)* });
        });
        let earlier = &block.stmts[..position];
        let stmts = earlier.iter().cloned().chain([syn::Stmt::Expr(branch, None)]).collect();
        lends.then_some(syn::Block { brace_token: block.brace_token, stmts })
    })
}

fn is_slice(place: &syn::Expr) -> bool {
    matches!(bare(place), syn::Expr::Index(index) if matches!(bare(&index.index), syn::Expr::Range(_)))
}

struct Declared(Vec<syn::Ident>);

impl Visit<'_> for Declared {
    fn visit_pat_ident(&mut self, binding: &syn::PatIdent) {
        self.0.extend(Some(binding.ident.clone()).filter(|name| !is_capitalised(name)));
        syn::visit::visit_pat_ident(self, binding);
    }
}
