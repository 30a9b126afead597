//! The rarer starts of a chain: the functions of `std::iter`, `cycle`, a string's `bytes` and `chars`, and a slice's `split`.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;

use super::chain::{Adapter, Chain};
use super::function::Checker;
use super::steps::generated;
use super::{bare, last_name};

/// Each with the number of its arguments.
const FUNCTIONS: [(&str, usize); 5] = [("once", 1), ("repeat", 1), ("repeat_n", 2), ("successors", 2), ("zip", 2)];

impl Checker<'_> {
    pub fn is_other_source(&self, source: &syn::Expr) -> bool {
        match source {
            syn::Expr::Call(call) => function_of_iter(call).is_some(),
            syn::Expr::MethodCall(call) => match (call.method.to_string().as_str(), call.args.first()) {
                // On anything else, these would be a user's own methods.
                ("bytes" | "chars", None) => self.is_constant(&call.receiver),
                ("cycle", None) => self.is_sequence(&call.receiver),
                ("split", Some(test)) => call.args.len() == 1 && self.is_function(test),
                _ => false,
            },
            _ => false,
        }
    }

    pub fn other_source(&mut self, source: &syn::Expr, setup: &mut TokenStream) -> Chain {
        let plain = match source {
            syn::Expr::Call(call) => self.function_as_a_chain(call, setup),
            syn::Expr::MethodCall(call) if call.method == "split" => {
                let span = generated(call.method.span());
                let array = self.hoist(self.borrowed_slice(call, false), setup);
                let test = self.hoist_function(&call.args[0], 1, setup);
                let turns = self.hoist(quote_spanned!(span=> #array.len() + 1), setup);
                let positions = self.counted(&turns, span, |turn| quote!(#turn));
                return self.adapt(positions, Adapter::Split { array, test }, span);
            }
            // `cycle` clones its iterator, so that has no effects, and can be walked again for each item.
            syn::Expr::MethodCall(call) if call.method == "cycle" => {
                let (span, receiver) = (generated(call.method.span()), &call.receiver);
                let (once, turn) = (self.hoist(quote!((#receiver).into_iter()), setup), self.temporary(span));
                let len = self.hoist(quote_spanned!(span=> #once.count()), setup);
                let turns = quote_spanned!(span=> if #len == 0 { 0 } else { ::core::primitive::usize::MAX });
                quote_spanned!(span=> (0..#turns).map(|#turn| #once.nth(#turn % #len).unwrap()))
            }
            syn::Expr::MethodCall(call) => {
                let (span, receiver) = (generated(call.method.span()), &call.receiver);
                let (text, position) = (self.temporary(span), self.temporary(span));
                setup.extend(quote_spanned!(span=> let #text: &::core::primitive::str = #receiver;));
                if call.method == "bytes" {
                    quote_spanned!(span=> #text.as_bytes().iter().copied())
                } else {
                    quote_spanned!(span=> (0..#text.len()).filter_map(|#position| #text.char_starting_at(#position)))
                }
            }
            _ => unreachable!("it is one of these sources"),
        };
        self.chain(&syn::parse_quote!(#plain), setup)
    }

    fn function_as_a_chain(&mut self, call: &syn::ExprCall, setup: &mut TokenStream) -> TokenStream {
        let path = function_of_iter(call).expect("it is one of these sources");
        let (name, span, first) = (last_name(path), generated(path.span()), &call.args[0]);
        if name == "zip" {
            self.confirm_standard(path, quote!(::core::iter::zip::<[(); 0], [(); 0]>));
            let second = &call.args[1];
            return quote_spanned!(span=> (#first).into_iter().zip(#second));
        }
        if name == "successors" {
            self.confirm_standard(path, quote!(::core::iter::successors::<(), fn(&()) -> ::core::option::Option<()>>));
            let (start, next) = (self.hoist(first, setup), self.hoist_function(&call.args[1], 1, setup));
            let (state, item) = (self.temporary(span), self.temporary(span));
            return quote_spanned!(span=> (0..::core::primitive::usize::MAX).scan(#start, |#state, _| {
                let #item = (*#state)?;
                *#state = #next(&#item);
                ::core::option::Option::Some(#item)
            }));
        }
        self.confirm_standard(path, quote!(::core::iter::#name::<()>));
        let item = self.hoist(first, setup);
        let turns = match call.args.get(1) {
            Some(count) => quote!(#count),
            None if name == "once" => quote_spanned!(span=> 1),
            None => quote_spanned!(span=> ::core::primitive::usize::MAX),
        };
        quote_spanned!(span=> (0usize..#turns).map(|_| #item))
    }
}

fn function_of_iter(call: &syn::ExprCall) -> Option<&syn::Path> {
    let syn::Expr::Path(syn::ExprPath { qself: None, path, .. }) = bare(&call.func) else { return None };
    let is_known = FUNCTIONS.iter().any(|&(name, arity)| last_name(path) == name && call.args.len() == arity);
    (is_known && path.segments.iter().rev().nth(1)?.ident == "iter").then_some(path)
}
