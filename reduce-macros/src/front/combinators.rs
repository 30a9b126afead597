//! The functions of `Option`, `Result`, arrays and slices that take a closure, as the code that a user could have written.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;

use super::closure::Inlined;
use super::function::Checker;
use super::steps::generated;
use super::{bare, is_capitalised, last_name};
use crate::tree::last_segment;

/// Each method with the number of parameters of each argument, where that is a function.
const METHODS: [(&str, &[Option<usize>]); 21] = [
    ("and_then", &[Some(1)]),
    ("binary_search_by", &[Some(1)]),
    ("filter", &[Some(1)]),
    ("is_err_and", &[Some(1)]),
    ("is_ok_and", &[Some(1)]),
    ("is_none_or", &[Some(1)]),
    ("is_some_and", &[Some(1)]),
    ("map", &[Some(1)]),
    ("map_err", &[Some(1)]),
    ("map_or", &[None, Some(1)]),
    ("map_or_else", &[Some(0), Some(1)]),
    ("ok_or_else", &[Some(0)]),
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
    pub fn is_function(&self, argument: &syn::Expr) -> bool {
        match bare(argument) {
            syn::Expr::Closure(_) => true,
            syn::Expr::Path(path) => match path.path.get_ident() {
                Some(name) if !self.namesakes(&self.scope, name).is_empty() => self.arity(argument).is_some(),
                _ => {
                    !is_capitalised(last_name(&path.path))
                        || ["Some", "Ok", "Err", "Reverse"].iter().any(|name| last_name(&path.path) == name)
                }
            },
            _ => false,
        }
    }

    /// The number of parameters of a closure, or of the one that a name stands for.
    pub fn arity(&self, function: &syn::Expr) -> Option<usize> {
        match bare(function) {
            syn::Expr::Closure(closure) => Some(closure.inputs.len()),
            name => match self.inlined(name)?.1 {
                Inlined::Closure(closure) => Some(closure.syntax.inputs.len()),
                Inlined::Callback { arity, .. } => Some(*arity),
                Inlined::Iterator(..) => None,
            },
        }
    }

    pub fn combinator(&mut self, call: &syn::ExprMethodCall) -> Option<syn::Expr> {
        let (name, arities) =
            METHODS.into_iter().find(|(name, all)| call.method == name && all.len() == call.args.len())?;
        self.is_function(call.args.last()?).then_some(())?;
        let (span, receiver, mut setup) = (generated(call.method.span()), &call.receiver, TokenStream::new());
        let method = &call.method;
        let takes_an_error = arities[0] == Some(0) && self.arity(&call.args[0]) == Some(1);
        let this = match name {
            "partition_point" | "binary_search_by" => self.borrowed_slice(call, false),
            _ if name.starts_with("sort") => self.borrowed_slice(call, true),
            _ => self.step("taken", quote!(#receiver, #method), span),
        };
        let this = self.hoist(this, &mut setup);
        let hoist = |(argument, arity): (&syn::Expr, &Option<usize>)| match *arity {
            Some(arity) => self.hoist_function(argument, self.arity(argument).unwrap_or(arity), &mut setup),
            None => self.hoist(argument, &mut setup),
        };
        let arguments: Vec<_> = call.args.iter().zip(arities).map(hoist).collect();
        let (first, function) = (&arguments[0], &arguments[arguments.len() - 1]);
        let [item, result, low, high] = [(); 4].map(|()| self.temporary(span));
        let (some, none) =
            (quote_spanned!(span=> ::core::option::Option::Some), quote_spanned!(span=> ::core::option::Option::None));
        let (ok, err) =
            (quote_spanned!(span=> ::core::result::Result::Ok), quote_spanned!(span=> ::core::result::Result::Err));
        let either = |present: TokenStream, absent: &TokenStream| quote_spanned!(span=> match #this { #some(#item) => #present, #none => #absent });
        let of_result = |fine: TokenStream, failed: TokenStream| quote_spanned!(span=> match #this { #ok(#item) => #fine, #err(#item) => #failed });
        // Only rustc knows whether it is an array, an `Option` or a `Result`, so these serve them all.
        let (items, unmapped) = (self.step("items", &this, span), self.step("unmapped", quote!(&#this), span));
        let of_any = |present: TokenStream, absent: &TokenStream| quote_spanned!(span=> match #items { #some(#item) => #present, #none => #absent });
        let applied = quote_spanned!(span=> #function(#item));
        let body = match name {
            "unwrap_or_else" if takes_an_error => of_result(quote!(#item), applied),
            "or_else" if takes_an_error => of_result(quote!(#ok(#item)), applied),
            "map_or_else" if takes_an_error => of_result(applied, quote!(#first(#item))),
            "is_ok_and" => of_result(applied, quote!(false)),
            "is_err_and" => of_result(quote!(false), applied),
            "map_err" => of_result(quote!(#ok(#item)), quote!(#err(#applied))),
            "ok_or_else" => either(quote!(#ok(#item)), &quote!(#err(#function()))),
            "and_then" => of_any(applied, &unmapped),
            "filter" => either(quote_spanned!(span=> if #function(&#item) { #this } else { #none }), &none),
            "is_none_or" => either(applied, &quote!(true)),
            "is_some_and" => either(applied, &quote!(false)),
            "map_or" => of_any(applied, &quote!(#first)),
            "map_or_else" => either(applied, &quote!(#first())),
            "or_else" => either(quote!(#this), &quote!(#function())),
            "unwrap_or_else" => either(quote!(#item), &quote!(#function())),
            "then" => quote_spanned!(span=> if #this { #some(#function()) } else { #none }),
            "then_with" => {
                quote_spanned!(span=> if #this == ::core::cmp::Ordering::Equal { #function() } else { #this })
            }
            "map" => {
                let put = self.step("put", quote!(&#this, &mut #result, #low, #applied), span);
                quote_spanned! {span=>
                    let mut #result = #unmapped;
                    for (#low, #item) in #items.into_iter().enumerate() { #put; }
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
            // It takes the standard library's steps, and so finds the same one of several equal items.
            "binary_search_by" => quote_spanned! {span=>
                let (mut #low, mut #high) = (0usize, #this.len());
                while #high > 1 {
                    let #item = #low + #high / 2;
                    if #function(&#this[#item]) != ::core::cmp::Ordering::Greater { #low = #item; }
                    #high -= #high / 2;
                }
                match if #high == 0 { ::core::cmp::Ordering::Greater } else { #function(&#this[#low]) } {
                    ::core::cmp::Ordering::Equal => #ok(#low),
                    #result => #err(#low + (#result == ::core::cmp::Ordering::Less) as ::core::primitive::usize),
                }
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
        let (span, mut setup) = (generated(last_name(path).span()), TokenStream::new());
        self.confirm_standard(path, quote!(::core::array::from_fn::<(), 0, fn(usize)>));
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
