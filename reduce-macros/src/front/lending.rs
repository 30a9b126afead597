//! The methods that return a `&mut` in an `Option`, or two slices. Those cannot be stored, so each is only supported
//! where a pattern takes its result apart at once.

use proc_macro2::TokenStream;
use quote::quote_spanned;

use super::function::Checker;
use super::steps::generated;
use super::{bare, last_name};

impl Checker<'_> {
    /// `let Some(slot) = all.get_mut(k)` and its kin, as a chain of conditions.
    pub fn lent_in_a_condition(&mut self, test: &syn::ExprLet) -> Option<syn::Expr> {
        let (syn::Pat::TupleStruct(some), syn::Expr::MethodCall(call)) = (&*test.pat, bare(&test.expr)) else {
            return None;
        };
        let inner = some.elems.first().filter(|_| last_name(&some.path) == "Some")?;
        let span = generated(call.method.span());
        let ([all, position], receiver) =
            ([(); 2].map(|()| self.temporary(span)), self.step("mutable", &call.receiver, span));
        let wanted = match (call.method.to_string().as_str(), call.args.first()) {
            ("as_mut", None) => return Some(syn::parse_quote_spanned!(span=> let #some = #receiver)),
            ("get_mut", Some(wanted)) => quote_spanned!(span=> (#wanted)),
            ("first_mut", None) => quote_spanned!(span=> 0),
            ("last_mut", None) => quote_spanned!(span=> #all.len() - 1),
            _ => return None,
        };
        Some(syn::parse_quote_spanned! {span=>
            let #all = #receiver && let #position = #wanted && #position < #all.len() && let #inner = &mut #all[#position]
        })
    }

    /// `let (head, tail) = all.split_at(k)`, as a `let` for each.
    pub fn lent_in_a_statement(&mut self, local: &syn::Local) -> Option<TokenStream> {
        let (syn::Pat::Tuple(pair), syn::Expr::MethodCall(call)) = (&local.pat, bare(&local.init.as_ref()?.expr))
        else {
            return None;
        };
        let is_own = matches!(bare(&call.receiver), syn::Expr::Path(path) if path.path.is_ident("self"));
        (call.method == "split_at" && call.args.len() == 1 && pair.elems.len() == 2 && !is_own).then_some(())?;
        let (span, receiver, mut setup) = (generated(call.method.span()), &call.receiver, TokenStream::new());
        let (all, middle) =
            (self.hoist(quote_spanned!(span=> &(#receiver)), &mut setup), self.hoist(&call.args[0], &mut setup));
        let (head, tail) = (&pair.elems[0], &pair.elems[1]);
        Some(quote_spanned!(span=> #setup let #head = &#all[..#middle]; let #tail = &#all[#middle..];))
    }
}
