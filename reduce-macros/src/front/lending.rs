//! What gives a `&mut` or a slice inside another value. Those cannot be stored, so each is only
//! supported where a pattern takes it at once.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};

use super::function::Checker;
use super::steps::generated;
use super::{bare, is_capitalised, is_self, last_name};
use crate::tree::{Access, Check, Expr, ExprKind};

/// One of a list of conditions.
pub enum Link {
    Let(TokenStream, TokenStream),
    Some(TokenStream, TokenStream),
    Test(TokenStream),
}

impl Checker<'_> {
    /// What patterns are matched against, where the tree can have a reference for it.
    /// `refutable` has those of them that are seen to be able to fail.
    pub fn subject(&mut self, source: &syn::Expr, patterns: &[&syn::Pat], refutable: &[&syn::Pat]) -> Expr {
        // That pattern has rustc confirm that the receiver is an `Option`.
        let is_some =
            |pattern: &&syn::Pat| matches!(pattern, syn::Pat::TupleStruct(some) if last_name(&some.path) == "Some");
        if let syn::Expr::MethodCall(call) = bare(source)
            && call.method == "as_mut"
            && call.args.is_empty()
            && patterns.iter().any(is_some)
        {
            let option = self.step("mutable", &call.receiver, generated(call.method.span()));
            return self.operand(&syn::parse_quote!(#option));
        }
        let subject = self.operand(source);
        // A list of names can only fail to match a slice.
        let is_name = |part: &syn::Pat| {
            matches!(part, syn::Pat::Ident(name) if !is_capitalised(&name.ident) && name.subpat.as_ref().is_none_or(|(_, inner)| matches!(**inner, syn::Pat::Rest(_))))
                || matches!(part, syn::Pat::Wild(_) | syn::Pat::Rest(_))
        };
        let has_only_names =
            |pattern: &&syn::Pat| matches!(pattern, syn::Pat::Slice(list) if list.elems.iter().all(is_name));
        let is_unseen = self.access(&subject) == Access::Value && self.may_be_a_reference(&subject);
        if is_unseen && refutable.iter().any(has_only_names) { self.whole_slice(subject) } else { subject }
    }

    /// `&all[..]`. As a reference that the tree knows of, its patterns and its loops give references too.
    pub fn whole_slice(&mut self, mut all: Expr) -> Expr {
        let ty = self.type_of(&mut all).map(|array| self.derived(all.span, |slot| Check::Slice(array, slot)));
        let slice = all.wrapped(|array| ExprKind::Slice { array, start: None, end: None, inclusive: false });
        self.borrow(Expr { ty, ..slice })
    }

    /// `let Some(slot) = all.get_mut(k)` and its kin, as conditions that must hold in turn.
    fn lent(&mut self, pattern: &syn::Pat, source: &syn::Expr) -> Option<Vec<Link>> {
        let (syn::Pat::TupleStruct(some), syn::Expr::MethodCall(call)) = (pattern, bare(source)) else { return None };
        let inner = some.elems.first().filter(|_| last_name(&some.path) == "Some")?;
        if let Some(found) = self.found(source) {
            return Some(self.found_as_links(found, inner));
        }
        let (name, span) = (call.method.to_string(), generated(call.method.span()));
        let [all, position, end] = [(); 3].map(|()| self.temporary(span));
        let is_mutable = name.ends_with("_mut");
        let mut links = vec![Link::Let(quote!(#all), self.borrowed_slice(call, is_mutable))];
        let len = quote_spanned!(span=> #all.len());
        let element = |wanted: TokenStream| {
            [
                Link::Let(quote!(#position), wanted),
                Link::Test(quote_spanned!(span=> #position < #len)),
                Link::Let(quote!(#inner), quote_spanned!(span=> &mut #all[#position])),
            ]
        };
        // On anything else, a method that gives several things could be a user's own.
        let is_on_a_slice = self.is_known_slice(&call.receiver);
        match (name.as_str(), call.args.first().map(bare)) {
            ("get" | "get_mut", Some(syn::Expr::Range(range))) => {
                let (mutable, dots) = (is_mutable.then(|| quote!(mut)), &range.limits);
                let fits = match dots {
                    syn::RangeLimits::HalfOpen(_) => quote_spanned!(span=> #end <= #len && #position <= #end),
                    syn::RangeLimits::Closed(_) => quote_spanned!(span=> #end < #len && #position <= #end + 1),
                };
                links.extend([
                    Link::Let(quote!(#position), range.start.as_ref().map_or(quote!(0), ToTokens::to_token_stream)),
                    Link::Let(quote!(#end), range.end.as_ref().map_or(len.clone(), ToTokens::to_token_stream)),
                    Link::Test(fits),
                    Link::Let(quote!(#inner), quote_spanned!(span=> &#mutable #all[#position #dots #end])),
                ]);
            }
            ("get_mut", Some(wanted)) => links.extend(element(quote!(#wanted))),
            ("first_mut", None) => links.extend(element(quote!(0))),
            ("last_mut", None) => links.extend(element(quote_spanned!(span=> #len - 1))),
            ("split_first" | "split_last", None) if is_on_a_slice => {
                let syn::Pat::Tuple(pair) = inner else { return None };
                let [one, rest] = Vec::from_iter(&pair.elems).try_into().ok()?;
                let (at, others) = if name == "split_first" {
                    (quote!(0), quote!(1..))
                } else {
                    (quote!(#len - 1), quote!(..#len - 1))
                };
                links.extend([
                    Link::Test(quote_spanned!(span=> #len != 0)),
                    Link::Let(quote!(#one), quote_spanned!(span=> &#all[#at])),
                    Link::Let(quote!(#rest), quote_spanned!(span=> &#all[#others])),
                ]);
            }
            ("strip_prefix" | "strip_suffix", Some(part)) if is_on_a_slice => {
                let (test, rest) = if name == "strip_prefix" {
                    (quote_spanned!(span=> #all.starts_with(#end)), quote_spanned!(span=> #end.len()..))
                } else {
                    (quote_spanned!(span=> #all.ends_with(#end)), quote_spanned!(span=> ..#len - #end.len()))
                };
                links.extend([
                    Link::Let(quote!(#end), quote!(#part)),
                    Link::Test(test),
                    Link::Let(quote!(#inner), quote_spanned!(span=> &#all[#rest])),
                ]);
            }
            _ => return None,
        }
        Some(links)
    }

    fn is_known_slice(&self, expr: &syn::Expr) -> bool {
        let syn::Expr::Path(path) = bare(expr) else { return is_slice(expr) };
        let local = path.path.get_ident().and_then(|name| self.namesakes(&self.scope, name).pop());
        local.is_some_and(|id| self.slices.contains(&id))
    }

    pub fn lent_in_a_condition(&mut self, test: &syn::ExprLet) -> Option<syn::Expr> {
        let links = self.lent(&test.pat, &test.expr)?.into_iter().map(|link| match link {
            Link::Let(pattern, value) => quote!(let #pattern = (#value)),
            Link::Some(pattern, value) => quote!(let ::core::option::Option::Some(#pattern) = (#value)),
            Link::Test(test) => quote!((#test)),
        });
        Some(syn::parse_quote!(#(#links)&&*))
    }

    pub fn lent_in_a_statement(&mut self, local: &syn::Local) -> Option<TokenStream> {
        let init = local.init.as_ref()?;
        let Some((_, otherwise)) = &init.diverge else {
            return self.inserted(local).or_else(|| self.unwrapped_piece(local)).or_else(|| self.split(local));
        };
        let links = self.lent(&local.pat, &init.expr)?;
        let links = links.into_iter().map(|link| match link {
            Link::Let(pattern, value) => quote!(let #pattern = #value;),
            Link::Some(pattern, value) => {
                quote!(let ::core::option::Option::Some(#pattern) = (#value) else #otherwise;)
            }
            Link::Test(test) => quote!(let true = (#test) else #otherwise;),
        });
        Some(links.collect())
    }

    /// `let (head, tail) = all.split_at(k)`, as a `let` for each.
    fn split(&mut self, local: &syn::Local) -> Option<TokenStream> {
        let (syn::Pat::Tuple(pair), syn::Expr::MethodCall(call)) = (&local.pat, bare(&local.init.as_ref()?.expr))
        else {
            return None;
        };
        let is_own = is_self(&call.receiver);
        (call.method == "split_at" && call.args.len() == 1 && pair.elems.len() == 2 && !is_own).then_some(())?;
        let (span, mut setup) = (generated(call.method.span()), TokenStream::new());
        let (all, middle) =
            (self.hoist(self.borrowed_slice(call, false), &mut setup), self.hoist(&call.args[0], &mut setup));
        let (head, tail) = (&pair.elems[0], &pair.elems[1]);
        Some(quote_spanned!(span=> #setup let #head = &#all[..#middle]; let #tail = &#all[#middle..];))
    }
}

pub fn is_slice(place: &syn::Expr) -> bool {
    matches!(bare(place), syn::Expr::Index(index) if matches!(bare(&index.index), syn::Expr::Range(_)))
}
