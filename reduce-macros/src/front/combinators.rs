//! The functions of `Option`, arrays and slices that take a closure, as the code that a user could have written.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;

use super::function::Checker;
use super::steps::generated;
use super::{bare, is_capitalised, last_name};
use crate::tree::{Check, last_segment};

/// Each method with the number of parameters of each argument, where that is a function.
const METHODS: [(&str, &[Option<usize>]); 16] = [
    ("and_then", &[Some(1)]),
    ("filter", &[Some(1)]),
    ("is_none_or", &[Some(1)]),
    ("is_some_and", &[Some(1)]),
    ("map", &[Some(1)]),
    ("map_or", &[None, Some(1)]),
    ("map_or_else", &[Some(0), Some(1)]),
    ("or_else", &[Some(0)]),
    ("partition_point", &[Some(1)]),
    ("sort_by", &[Some(2)]),
    ("sort_by_key", &[Some(1)]),
    ("sort_unstable_by", &[Some(2)]),
    ("sort_unstable_by_key", &[Some(1)]),
    ("then", &[Some(0)]),
    ("then_with", &[Some(0)]),
    ("unwrap_or_else", &[Some(0)]),
];

impl Checker<'_> {
    /// No `#[monoid]` method takes a function, so a call that passes one is the standard library's.
    fn is_function(&self, argument: &syn::Expr) -> bool {
        match bare(argument) {
            syn::Expr::Closure(_) => true,
            syn::Expr::Path(path) => match path.path.get_ident() {
                Some(name) if !self.namesakes(&self.scope, name).is_empty() => self.closure_named(argument).is_some(),
                _ => !is_capitalised(last_name(&path.path)) || last_name(&path.path) == "Some",
            },
            _ => false,
        }
    }

    pub fn combinator(&mut self, call: &syn::ExprMethodCall) -> Option<syn::Expr> {
        let (name, arities) =
            METHODS.into_iter().find(|(name, all)| call.method == name && all.len() == call.args.len())?;
        self.is_function(call.args.last()?).then_some(())?;
        let (span, receiver, mut setup) = (generated(call.method.span()), &call.receiver, TokenStream::new());
        let this = match name {
            "partition_point" => quote_spanned!(span=> &(#receiver)),
            _ => self.step(if name.starts_with("sort") { "mutable" } else { "referent" }, receiver, span),
        };
        let this = self.hoist(this, &mut setup);
        let hoist = |(argument, arity): (&syn::Expr, &Option<usize>)| match *arity {
            Some(arity) => self.hoist_function(argument, arity, &mut setup),
            None => self.hoist(argument, &mut setup),
        };
        let arguments: Vec<_> = call.args.iter().zip(arities).map(hoist).collect();
        let (first, function) = (&arguments[0], &arguments[arguments.len() - 1]);
        let [item, result, low, high] = [(); 4].map(|()| self.temporary(span));
        let (some, none) =
            (quote_spanned!(span=> ::core::option::Option::Some), quote_spanned!(span=> ::core::option::Option::None));
        let either = |present: TokenStream, absent: &TokenStream| quote_spanned!(span=> match #this { #some(#item) => #present, #none => #absent });
        let applied = quote_spanned!(span=> #function(#item));
        let body = match name {
            "and_then" => either(applied, &none),
            "filter" => either(quote_spanned!(span=> if #function(&#item) { #this } else { #none }), &none),
            "is_none_or" => either(applied, &quote!(true)),
            "is_some_and" => either(applied, &quote!(false)),
            "map_or" => either(applied, &quote!(#first)),
            "map_or_else" => either(applied, &quote!(#first())),
            "or_else" => either(quote!(#this), &quote!(#function())),
            "unwrap_or_else" => either(quote!(#item), &quote!(#function())),
            "then" => quote_spanned!(span=> if #this { #some(#function()) } else { #none }),
            "then_with" => {
                quote_spanned!(span=> if #this == ::core::cmp::Ordering::Equal { #function() } else { #this })
            }
            // Only rustc knows whether it is an array or an `Option`, so the same loop serves both.
            "map" => {
                let (blank, put) =
                    (self.blank(span), self.step("put", quote!(&#this, &mut #result, #low, #applied), span));
                quote_spanned! {span=>
                    let mut #result = #blank;
                    for (#low, #item) in #this.into_iter().enumerate() { #put; }
                    #result
                }
            }
            "partition_point" => quote_spanned! {span=>
                let (mut #low, mut #high) = (0usize, #this.len());
                while #low < #high {
                    let #item = #low + (#high - #low) / 2;
                    if #function(&#this[#item]) { #low = #item + 1; } else { #high = #item; }
                }
                #low
            },
            // By insertion, which is stable.
            _ => {
                let (own, before) = (quote_spanned!(span=> &#this[#low]), quote_spanned!(span=> &#this[#low - 1]));
                let is_less = if name.ends_with("key") {
                    self.step("precedes", quote!(#function(#own), #function(#before)), span)
                } else {
                    quote_spanned!(span=> #function(#own, #before) == ::core::cmp::Ordering::Less)
                };
                quote_spanned! {span=>
                    for #high in 1..#this.len() {
                        let mut #low = #high;
                        while #low > 0 && #is_less { #this.swap(#low - 1, #low); #low -= 1; }
                    }
                }
            }
        };
        Some(syn::parse_quote_spanned!(span=> { #setup #body }))
    }

    /// `array::from_fn`.
    pub fn array_from_function(&mut self, call: &syn::ExprCall) -> Option<syn::Expr> {
        let syn::Expr::Path(syn::ExprPath { qself: None, path, .. }) = bare(&call.func) else { return None };
        (last_name(path) == "from_fn" && call.args.len() == 1 && self.is_function(&call.args[0])).then_some(())?;
        let (span, mut setup, mut plain) = (generated(last_name(path).span()), TokenStream::new(), path.clone());
        plain.segments.last_mut()?.arguments = syn::PathArguments::None;
        self.checks.push(Check::FromFunction(plain));
        let ty = match &last_segment(path).arguments {
            syn::PathArguments::AngleBracketed(given) if given.args.len() == 3 => {
                let (element, len) = (&given.args[0], &given.args[1]);
                quote_spanned!(given.span()=> [#element; #len])
            }
            _ => quote!([_; _]),
        };
        let (function, blank) = (self.hoist_function(&call.args[0], 1, &mut setup), self.blank(span));
        let [array, position] = [(); 2].map(|()| self.temporary(span));
        Some(syn::parse_quote_spanned!(span=> {
            #setup
            let mut #array: #ty = [#blank; _];
            for #position in 0..#array.len() { #array[#position] = #function(#position); }
            #array
        }))
    }
}
