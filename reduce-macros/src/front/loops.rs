//! A chain as loops that push each item through the adapters.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};

use super::chain::{Adapter, Chain, Indexed};
use super::function::Checker;

/// Writes the statements that take one item.
pub type Then<'a, 'c> = &'a dyn Fn(&mut Checker<'c>, TokenStream) -> TokenStream;

impl<'c> Checker<'c> {
    pub fn loops(&mut self, chain: &Chain, then: Then<'_, 'c>) -> TokenStream {
        match chain {
            Chain::Indexed(Indexed { head, pattern, steps, item, .. }) => {
                let (label, body) = (self.temporary_label(Span::call_site()), then(self, item.clone()));
                quote!(#label: for #pattern in #head { #steps #body })
            }
            Chain::Both(first, second) => [self.loops(first, then), self.loops(second, then)].into_iter().collect(),
            Chain::Adapted(inner, adapter, span) => {
                let (span, count, end) = (*span, self.temporary(*span), self.temporary_label(*span));
                let loops = self.loops(inner, &|checker, item| checker.pass(adapter, item, (&count, &end), span, then));
                match adapter {
                    Adapter::Enumerate | Adapter::StepBy(_) | Adapter::Split { .. } => {
                        quote_spanned!(span=> let mut #count = 0usize; #loops)
                    }
                    Adapter::Skip(given) => quote_spanned!(span=> let mut #count = #given; #loops),
                    Adapter::SkipWhile(_) => quote_spanned!(span=> let mut #count = true; #loops),
                    Adapter::Take(given) => {
                        quote_spanned!(span=> let mut #count = #given; #end: { if #count != 0 { #loops } };)
                    }
                    Adapter::Scan { start, .. } => quote_spanned!(span=> let mut #count = #start; #end: { #loops };),
                    Adapter::Zip(_) => quote_spanned!(span=> let mut #count = 0usize; #end: { #loops };),
                    Adapter::ZipRows(..) => quote_spanned!(span=> let mut #count = (0usize, 0usize); #end: { #loops };),
                    Adapter::TakeWhile(_) | Adapter::MapWhile(_) | Adapter::Pull { .. } => {
                        quote_spanned!(span=> #end: { #loops };)
                    }
                    _ => loops,
                }
            }
        }
    }

    /// Takes an item through an adapter, which may keep a `count` or another state, and leaves `end` when it is exhausted.
    fn pass(
        &mut self,
        adapter: &Adapter,
        item: TokenStream,
        (count, end): (&Ident, &syn::Lifetime),
        span: Span,
        then: Then<'_, 'c>,
    ) -> TokenStream {
        let (own, some) = (self.temporary(span), quote_spanned!(span=> ::core::option::Option::Some));
        let next = match adapter {
            Adapter::Copied
            | Adapter::Map(_)
            | Adapter::FilterMap(_)
            | Adapter::MapWhile(_)
            | Adapter::Scan { .. }
            | Adapter::Split { .. }
            | Adapter::Pull { is_zipped: false, .. }
            | Adapter::Flatten { .. } => then(self, quote!(#own)),
            Adapter::Pull { .. } => then(self, quote!((#item, #own))),
            Adapter::Enumerate => then(self, quote!((#own, #item))),
            Adapter::Zip(Indexed { item: other, .. }) => then(self, quote!((#item, #other))),
            Adapter::ZipRows(rows, adapters) => {
                let row = &rows.item;
                let one = Indexed::plain(quote_spanned!(span=> #row.into_iter().skip(#count.1).take(1)), &own);
                let one =
                    adapters.iter().fold(Chain::Indexed(one), |one, adapter| self.adapt(one, adapter.clone(), span));
                self.loops(&one, &|checker, other| {
                    let next = then(checker, quote!((#item, #other)));
                    quote_spanned!(span=> #count.1 += 1; #next)
                })
            }
            _ => then(self, item.clone()),
        };
        match adapter {
            Adapter::Copied => quote_spanned!(span=> let #own = *#item; #next),
            Adapter::Enumerate => quote_spanned!(span=> let #own = #count; #count += 1; #next),
            Adapter::Map(function) => quote_spanned!(span=> let #own = #function(#item); #next),
            Adapter::Filter(test) => quote_spanned!(span=> if #test(&#item) { #next }),
            Adapter::FilterMap(function) => quote_spanned!(span=> if let #some(#own) = #function(#item) { #next }),
            Adapter::MapWhile(function) => {
                quote_spanned!(span=> if let #some(#own) = #function(#item) { #next } else { break #end; })
            }
            Adapter::Pull { next: pull, .. } => {
                quote_spanned!(span=> if let #some(#own) = #pull() { #next } else { break #end; })
            }
            Adapter::Scan { function, .. } => {
                quote_spanned!(span=> if let #some(#own) = #function(&mut #count, #item) { #next } else { break #end; })
            }
            Adapter::TakeWhile(test) => quote_spanned!(span=> if #test(&#item) { #next } else { break #end; }),
            Adapter::SkipWhile(test) => quote_spanned!(span=> #count = #count && #test(&#item); if !#count { #next }),
            Adapter::Skip(_) => quote_spanned!(span=> if #count == 0 { #next } else { #count -= 1; }),
            Adapter::StepBy(step) => quote_spanned!(span=> if #count == 0 { #count = #step; #next } #count -= 1;),
            Adapter::Take(_) => quote_spanned!(span=> { #next } #count -= 1; if #count == 0 { break #end; }),
            Adapter::Split { array, test } => quote_spanned! {span=>
                if #item == #array.len() || #test(&#array[#item]) {
                    let #own = &#array[#count..#item];
                    #count = #item + 1;
                    #next
                }
            },
            Adapter::Flatten { function, is_reversed } => {
                let (inner, label) = (self.temporary(span), self.temporary_label(span));
                let value = function.as_ref().map_or_else(|| item.clone(), |function| quote!(#function(#item)));
                let reversal = is_reversed.then(|| quote!(.rev()));
                quote_spanned!(span=> let #inner = #value; #label: for #own in #inner.into_iter() #reversal { #next })
            }
            // `count` is a row and a position in it. A row that gives nothing is passed over.
            Adapter::ZipRows(Indexed { head, pattern, steps, .. }, _) => {
                let (search, label, has_row) =
                    (self.temporary_label(span), self.temporary_label(span), self.temporary(span));
                quote_spanned! {span=>
                    #search: loop {
                        let #own = #count.1;
                        let mut #has_row = false;
                        #label: for #pattern in #head.skip(#count.0).take(1) { #has_row = true; #steps #next }
                        if !#has_row { break #end; }
                        if #count.1 != #own { break #search; }
                        #count = (#count.0 + 1, 0);
                    }
                }
            }
            Adapter::Zip(Indexed { head, pattern, steps, .. }) => {
                let label = self.temporary_label(span);
                quote_spanned! {span=>
                    let #own = #count;
                    #label: for #pattern in #head.skip(#own).take(1) { #count += 1; #steps #next }
                    if #count == #own { break #end; }
                }
            }
        }
    }
}
