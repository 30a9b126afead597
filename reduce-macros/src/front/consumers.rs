//! The methods that end an iterator chain, such as `sum` and `find`, as blocks of loops.

use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};

use super::chain::Adapter;
use super::closure::Inlined;
use super::function::Checker;
use super::steps::generated;

/// The ends that leave a named iterator to be used again.
const RESUMING: [&str; 10] =
    ["all", "any", "find", "find_map", "next_back", "nth", "position", "rfind", "rposition", "try_fold"];

impl Checker<'_> {
    /// The block that stands for a call on an iterator.
    pub fn consumer(&mut self, call: &syn::ExprMethodCall) -> syn::Result<syn::Expr> {
        let (name, span, mut setup) = (call.method.to_string(), generated(call.method.span()), TokenStream::new());
        let taken = match self.inlined(&call.receiver) {
            Some((_, Inlined::Iterator(_, taken))) => taken.clone(),
            _ => None,
        };
        let mut chain = self.chain(&call.receiver, &mut setup);
        let [result, count, held, key] = [(); 4].map(|()| self.temporary(span));
        let (end, private) = (self.temporary_label(span), self.runtime.private(span));
        let (some, none) =
            (quote_spanned!(span=> ::core::option::Option::Some), quote_spanned!(span=> ::core::option::Option::None));
        let arguments: Vec<_> = call.args.iter().collect();
        let mut function =
            |checker: &mut Self, position: usize, arity| checker.hoist_function(arguments[position], arity, &mut setup);
        let folded =
            |start: TokenStream, loops: TokenStream| quote_spanned!(span=> let mut #result = #start; #loops #result);
        let searched = |loops: TokenStream, otherwise: &TokenStream| quote_spanned!(span=> #end: { #loops #otherwise });
        let body = match (name.as_str(), &arguments[..]) {
            ("next", []) if taken.is_some() => {
                let loops =
                    self.loops(&chain, &|_, item| quote_spanned!(span=> #taken += 1; break #end (#some(#item));));
                searched(loops, &none)
            }
            (name, _) if taken.is_some() && RESUMING.contains(&name) => {
                let message = format!(
                    "a monoid resumes an iterator only after `next`; call `{name}` on a new chain, or write a `for` loop"
                );
                return Err(syn::Error::new_spanned(&call.method, message));
            }
            ("eq" | "ne", [other]) => {
                let loops = self.loops(&chain, &|_, item| {
                    quote_spanned!(span=> if !#held.next().is_some_and(|#key| #key == #item) { break #end (false); })
                });
                let (same, not) = (searched(loops, &quote!(#held.next().is_none())), (name == "ne").then(|| quote!(!)));
                quote_spanned!(span=> let mut #held = (#other).into_iter(); #not (#same))
            }
            ("sum" | "product", []) => {
                let ty = call
                    .turbofish
                    .as_ref()
                    .map_or_else(|| quote!(_), |turbofish| turbofish.args.iter().map(|ty| quote!(#ty)).collect());
                let (start, operator) = if name == "sum" { ("EMPTY_SUM", "Add") } else { ("EMPTY_PRODUCT", "Mul") };
                let [start, operator] = [start, operator].map(|name| Ident::new(name, span));
                let loops = self.loops(&chain, &|checker, item| {
                    let item = checker.step("referent", item, span);
                    quote_spanned!(span=> #result = #private::field::#operator::combine(#result, #item);)
                });
                folded(quote_spanned!(span=> <#ty as #private::steps::Total>::#start), loops)
            }
            ("count" | "len", []) => {
                if name == "len" && !matches!(super::bare(&call.receiver), syn::Expr::Range(_)) {
                    return Err(unsupported(call));
                }
                folded(quote_spanned!(span=> 0usize), self.loops(&chain, &|_, _| quote_spanned!(span=> #result += 1;)))
            }
            ("last", []) => folded(none, self.loops(&chain, &|_, item| quote_spanned!(span=> #result = #some(#item);))),
            ("fold", [start, _]) => {
                let (start, mut step) = (self.step("erased", start, span), TokenStream::new());
                let function = self.hoist_function(arguments[1], 2, &mut step);
                let loops = self.loops(&chain, &|_, item| quote_spanned!(span=> #result = #function(#result, #item);));
                folded(start, quote!(#step #loops))
            }
            ("try_fold", [start, _]) => {
                let start = self.hoist(self.step("erased", start, span), &mut setup);
                let function = self.hoist_function(arguments[1], 2, &mut setup);
                // `held` is an `Option` or a `Result`, and so is what ends the chain.
                let (items, blank) = (self.step("items", &held, span), self.blank(span));
                let put = self.step("put", quote!(&#held, &mut #count, 0, #result), span);
                let loops = self.loops(&chain, &|_, item| {
                    quote_spanned! {span=>
                        #held = #function(#result, #item);
                        if let #some(#key) = #items { #result = #key; } else { break #end #held; }
                    }
                });
                let start = quote_spanned!(span=> let mut #result = #start; let mut #held = #blank; #loops);
                searched(start, &quote_spanned!(span=> let mut #count = #held; #put; #count))
            }
            ("for_each", [_]) => {
                let function = function(self, 0, 1);
                self.loops(&chain, &|_, item| quote_spanned!(span=> let () = #function(#item);))
            }
            ("any" | "all", [_]) => {
                let (test, is_any) = (function(self, 0, 1), name == "any");
                let not = (!is_any).then(|| quote_spanned!(span=> !));
                let loops =
                    self.loops(&chain, &|_, item| quote_spanned!(span=> if #not #test(#item) { break #end #is_any; }));
                searched(loops, &quote!(!#is_any))
            }
            ("next" | "next_back", []) | ("nth" | "find" | "rfind" | "find_map" | "position" | "rposition", [_]) => {
                let adapter = match name.as_str() {
                    "nth" => Some(Adapter::Skip(self.hoist(arguments[0], &mut setup))),
                    "find" | "rfind" => Some(Adapter::Filter(function(self, 0, 1))),
                    "find_map" => Some(Adapter::FilterMap(function(self, 0, 1))),
                    "position" | "rposition" => {
                        let test = Adapter::Map(function(self, 0, 1));
                        chain = self.adapt(chain, test, span);
                        chain = self.adapt(chain, Adapter::Enumerate, span);
                        let place = quote_spanned!(span=> |(#count, #held)| if #held { #some(#count) } else { #none });
                        Some(Adapter::FilterMap(self.hoist(place, &mut setup)))
                    }
                    _ => None,
                };
                chain = adapter.into_iter().fold(chain, |chain, adapter| self.adapt(chain, adapter, span));
                if ["next_back", "rfind", "rposition"].contains(&name.as_str()) {
                    chain = self.reversed(chain, &call.method);
                }
                searched(self.loops(&chain, &|_, item| quote_spanned!(span=> break #end (#some(#item));)), &none)
            }
            ("min" | "max", []) | ("min_by" | "max_by" | "min_by_key" | "max_by_key" | "reduce", [_]) => {
                let is_keyed = name.ends_with("key");
                let function = arguments.first().map(|_| function(self, 0, if is_keyed { 1 } else { 2 }));
                let loops = self.loops(&chain, &|checker, item| {
                    let (erased, [own, best]) = (checker.step("erased", &item, span), [(); 2].map(|()| checker.temporary(span)));
                    let value = if is_keyed { quote!((#function(&#item), #erased)) } else { erased };
                    // Of equal items, `min` keeps the first and `max` takes the last.
                    let is_less = match &function {
                        _ if is_keyed => checker.step("precedes", quote!(#own.0, #best.0), span),
                        Some(order) => quote_spanned!(span=> #order(&#best, &#own) == ::core::cmp::Ordering::Greater),
                        None => checker.step("precedes", quote!(#own, #best), span),
                    };
                    let kept = match &name[..3] {
                        "min" => quote_spanned!(span=> if #is_less { #own } else { #best }),
                        "max" => quote_spanned!(span=> if #is_less { #best } else { #own }),
                        _ => quote_spanned!(span=> #function(#best, #own)),
                    };
                    // The first assignment shows the type, and the references, of what the second reads.
                    quote_spanned! {span=>
                        let #own = #value;
                        if !#count { #result = #some(#own); } else if let #some(#best) = #result { #result = #some(#kept); }
                        #count = true;
                    }
                });
                let found = quote_spanned!(span=> match #result { #some((_, #key)) => #some(#key), #none => #none });
                let found = if is_keyed { found } else { quote!(#result) };
                quote_spanned!(span=> let mut #result = #none; let mut #count = false; #loops #found)
            }
            _ => return Err(unsupported(call)),
        };
        Ok(syn::parse_quote_spanned!(span=> { #setup #body }))
    }
}

fn unsupported(call: &syn::ExprMethodCall) -> syn::Error {
    let advice = if call.method == "collect" { "use `std::array::from_fn`" } else { "write a `for` loop" };
    syn::Error::new_spanned(
        &call.method,
        format!("an iterator's `{}` is not supported in a monoid; {advice}", call.method),
    )
}
