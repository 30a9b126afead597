//! The `Option` that `find`, `max_by` and their kin give on `windows` or `chunks`.
//!
//! It cannot hold a slice, so the chain runs over the pieces' numbers, and each use of an item cuts its slice again.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};

use super::bare;
use super::chain::{is_pieces, piece};
use super::function::Checker;
use super::lending::Link;
use super::steps::generated;

/// The ends that give an item, and the adapters that keep a slice in it. Each has the number of items that its closure borrows.
const ENDS: [(&str, usize); 10] = [
    ("find", 1),
    ("rfind", 1),
    ("next", 0),
    ("next_back", 0),
    ("nth", 0),
    ("last", 0),
    ("min_by", 2),
    ("max_by", 2),
    ("min_by_key", 1),
    ("max_by_key", 1),
];
const ADAPTERS: [(&str, usize); 9] = [
    ("filter", 1),
    ("skip_while", 1),
    ("take_while", 1),
    ("enumerate", 0),
    ("rev", 0),
    ("skip", 0),
    ("step_by", 0),
    ("take", 0),
    ("zip", 0),
];

/// The methods of `Option` whose last argument is a function of what it holds.
const TAKERS: [&str; 6] = ["map", "map_or", "map_or_else", "and_then", "is_some_and", "is_none_or"];

const STORED: &str =
    "a monoid cannot keep a slice in an `Option`; take it at once, with `if let Some(..)`, `map` or `map_or`";
const UNNUMBERED: &str =
    "a monoid cannot keep this slice in an `Option`; `map` it to a value first, or write a `for` loop";

pub struct Found {
    source: syn::ExprMethodCall,
    all: Ident,
    size: Ident,
    /// For each `enumerate` or `zip`, whether the slice is in the second half of the pair.
    pairs: Vec<bool>,
    /// The `Option` of an item that has a number for its slice.
    option: TokenStream,
}

/// An item of a [`Found`].
struct Cut {
    pattern: TokenStream,
    name: Ident,
    slice: TokenStream,
    item: TokenStream,
}

impl Checker<'_> {
    /// The calls of a chain that ends in an `Option` of a slice, from its source to its end.
    fn calls_to_a_piece<'e>(&self, source: &'e syn::Expr) -> Option<Vec<&'e syn::ExprMethodCall>> {
        let (mut calls, mut next) = (Vec::new(), source);
        loop {
            let syn::Expr::MethodCall(call) = bare(next) else { return None };
            let known: &[_] = if calls.is_empty() { &ENDS } else { &ADAPTERS };
            calls.insert(0, call);
            if calls.len() > 1 && (is_pieces(call) || (call.method == "split" && self.is_other_source(bare(next)))) {
                return Some(calls);
            }
            known.iter().find(|(name, _)| call.method == name)?;
            next = &call.receiver;
        }
    }

    pub fn found(&mut self, source: &syn::Expr) -> Option<Found> {
        let calls = self.calls_to_a_piece(source).filter(|calls| is_numbered(calls[0]))?;
        let (method, span, mut setup) = (&calls[0].method, generated(calls[0].method.span()), TokenStream::new());
        let [all, size] = [(); 2].map(|()| self.temporary(span));
        let option = quote_spanned!(span=> (0..#all.#method(#size).count()));
        let mut found = Found { source: calls[0].clone(), all, size, pairs: Vec::new(), option };
        for call in &calls[1..] {
            let (method, mut arguments) = (&call.method, Vec::from_iter(call.args.iter().map(|each| quote!(#each))));
            let &(name, arity) = ENDS.iter().chain(&ADAPTERS).find(|(name, _)| method == name)?;
            if let Some(function) = call.args.first().filter(|_| arity > 0) {
                arguments[0] = self.on_pieces(&found, function, (arity, quote!(&)), &mut setup);
            }
            found.pairs.extend(["zip", "enumerate"].iter().position(|pair| *pair == name).map(|half| half == 1));
            let earlier = &found.option;
            found.option = quote!(#earlier.#method(#(#arguments),*));
        }
        let option = &found.option;
        found.option = quote_spanned!(span=> { #setup #option });
        Some(found)
    }

    fn cut(&mut self, found: &Found, span: Span) -> Cut {
        let [turn, name] = [(); 2].map(|()| self.temporary(span));
        let slice = piece(&found.source.method, &found.all, &found.size, &turn);
        let [mut pattern, mut item] = [quote!(#turn), quote!(#name)];
        for &is_second in &found.pairs {
            let other = self.temporary(span);
            [pattern, item] =
                [pattern, item].map(|own| if is_second { quote!((#other, #own)) } else { quote!((#own, #other)) });
        }
        Cut { pattern, name, slice, item }
    }

    /// A closure that takes items with numbers, and calls `function` with their slices.
    fn on_pieces(
        &mut self,
        found: &Found,
        function: &syn::Expr,
        (arity, borrow): (usize, TokenStream),
        setup: &mut TokenStream,
    ) -> TokenStream {
        let function = self.hoist_function(function, arity, setup);
        let cuts: Vec<_> = (0..arity).map(|_| self.cut(found, function.span())).collect();
        let patterns = cuts.iter().map(|Cut { pattern, .. }| quote!(#borrow #pattern));
        let slices = cuts.iter().map(|Cut { name, slice, .. }| quote!(let #name = #slice;));
        let items = cuts.iter().map(|Cut { item, .. }| quote!(#borrow #item));
        quote_spanned!(function.span()=> |#(#patterns),*| { #(#slices)* #function(#(#items),*) })
    }

    /// The names that a [`Found`] needs, with their values.
    fn operands_of(&self, found: &Found) -> [(TokenStream, TokenStream); 2] {
        let (Found { all, size, source, .. }, given) = (found, &found.source.args[0]);
        [(quote!(#all), self.borrowed_slice(source, false)), (quote!(#size), quote!(#given))]
    }

    fn setup_of(&self, found: &Found) -> TokenStream {
        self.operands_of(found).into_iter().map(|(name, value)| quote!(let #name = #value;)).collect()
    }

    /// `let Some(pattern) = found`.
    pub fn found_as_links(&mut self, found: Found, pattern: &syn::Pat) -> Vec<Link> {
        let mut links = Vec::from(self.operands_of(&found).map(|(name, value)| Link::Let(name, value)));
        let Cut { pattern: numbered, name, slice, item } = self.cut(&found, found.all.span());
        links.extend([Link::Some(numbered, found.option), Link::Let(quote!(#name), slice)]);
        let bindings: syn::Block = {
            let bindings = self.bindings(pattern, &syn::parse_quote!(#item));
            syn::parse_quote!({ #bindings })
        };
        for binding in bindings.stmts {
            if let syn::Stmt::Local(syn::Local { pat, init: Some(syn::LocalInit { expr, .. }), .. }) = binding {
                links.push(Link::Let(quote!(#pat), quote!(#expr)));
            }
        }
        links
    }

    /// `let pattern = found.unwrap()`, or the same with `expect` or `?`.
    pub fn unwrapped_piece(&mut self, local: &syn::Local) -> Option<TokenStream> {
        let mut value = bare(&local.init.as_ref()?.expr).clone();
        let option = match &mut value {
            syn::Expr::Try(attempt) => &mut attempt.expr,
            syn::Expr::MethodCall(call) if call.method == "unwrap" || call.method == "expect" => &mut call.receiver,
            _ => return None,
        };
        let found = self.found(option)?;
        let (setup, numbered) = (self.setup_of(&found), &found.option);
        *option = syn::parse_quote!((#numbered));
        let Cut { pattern, name, slice, item } = self.cut(&found, found.all.span());
        let bindings = self.bindings(&local.pat, &syn::parse_quote!(#item));
        Some(quote!(#setup let #pattern = #value; let #name = #slice; #bindings))
    }

    /// A method of such an `Option` that gives no slice. Any other use of one is refused.
    pub fn around_a_piece(&mut self, source: &syn::Expr) -> Option<syn::Expr> {
        if let Some(calls) = self.calls_to_a_piece(source) {
            let message = if is_numbered(calls[0]) { STORED } else { UNNUMBERED };
            self.report.refuse(&calls.last()?.method, message);
            return Some(syn::parse_quote!(()));
        }
        let syn::Expr::MethodCall(call) = source else { return None };
        let is_taker = TAKERS.iter().any(|name| call.method == name);
        (is_taker || call.method == "is_some" || call.method == "is_none").then_some(())?;
        let (found, mut call) = (self.found(&call.receiver)?, call.clone());
        let (mut setup, option) = (self.setup_of(&found), &found.option);
        call.receiver = syn::parse_quote!((#option));
        if let Some(function) = call.args.last_mut() {
            let closure = self.on_pieces(&found, function, (1, quote!()), &mut setup);
            *function = syn::parse_quote!(#closure);
        }
        Some(syn::parse_quote!({ #setup #call }))
    }
}

/// Whether a piece's number is enough to cut it again, as often as is needed.
fn is_numbered(source: &syn::ExprMethodCall) -> bool {
    is_pieces(source) && !source.method.to_string().ends_with("_mut")
}
