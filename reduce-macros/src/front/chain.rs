//! Reads an iterator chain, which `loops.rs` then writes as the loops that a user could have written.
//!
//! Reading evaluates the chain's arguments into temporaries, in Rust's order.
//! An item is an expression of temporaries, so `(k, slot)` is a tuple only if a closure takes it whole.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;

use super::closure::Inlined;
use super::function::Checker;
use super::steps::generated;
use super::{bare, is_capitalised, is_self, last_name};
use crate::tree::Statement;

const SOURCES: [&str; 3] = ["iter", "iter_mut", "into_iter"];
const PIECES: [&str; 5] = ["windows", "chunks", "chunks_mut", "chunks_exact", "chunks_exact_mut"];

/// Each with the number of its arguments.
const ADAPTERS: [(&str, usize); 18] = [
    ("chain", 1),
    ("cloned", 0),
    ("copied", 0),
    ("enumerate", 0),
    ("filter", 1),
    ("filter_map", 1),
    ("flat_map", 1),
    ("flatten", 0),
    ("map", 1),
    ("map_while", 1),
    ("rev", 0),
    ("scan", 2),
    ("skip", 1),
    ("skip_while", 1),
    ("step_by", 1),
    ("take", 1),
    ("take_while", 1),
    ("zip", 1),
];

#[derive(Clone)]
pub enum Chain {
    Indexed(Indexed),
    Adapted(Box<Chain>, Adapter, Span),
    Both(Box<Chain>, Box<Chain>),
}

/// A chain that has one item for each turn of a plain `for`.
#[derive(Clone)]
pub struct Indexed {
    pub head: TokenStream,
    pub pattern: TokenStream,
    /// The statements that make the item.
    pub steps: TokenStream,
    pub item: TokenStream,
    /// Whether the steps call a closure, which Rust also calls for the items that it skips.
    pub has_calls: bool,
    is_reversible: bool,
}

/// Each name is that of a closure or of a count.
#[derive(Clone)]
pub enum Adapter {
    Copied,
    Enumerate,
    Map(Ident),
    Filter(Ident),
    FilterMap(Ident),
    MapWhile(Ident),
    TakeWhile(Ident),
    SkipWhile(Ident),
    Scan {
        start: Ident,
        function: Ident,
    },
    Skip(Ident),
    StepBy(Ident),
    Take(Ident),
    Flatten {
        function: Option<Ident>,
        is_reversed: bool,
    },
    Zip(Indexed),
    /// To what a parameter that is an iterator gives next, alone or after the item.
    Pull {
        next: Ident,
        is_zipped: bool,
    },
    /// With the items of each row in turn, after they pass through the adapters.
    ZipRows(Indexed, Vec<Adapter>),
    /// Of the positions in `array` and the one after them, to the slices between those that pass the test.
    Split {
        array: Ident,
        test: Ident,
    },
}

impl Checker<'_> {
    pub fn is_iterator(&self, source: &syn::Expr) -> bool {
        match bare(source) {
            syn::Expr::Range(_) => true,
            other if self.is_other_source(other) => true,
            syn::Expr::MethodCall(call) => {
                let is_adapter = ADAPTERS.iter().any(|&(name, arity)| call.method == name && call.args.len() == arity);
                (call.args.is_empty() && SOURCES.iter().any(|name| call.method == name))
                    || (is_adapter && self.is_sequence(&call.receiver))
            }
            other => matches!(self.inlined(other), Some((_, Inlined::Iterator(..)))),
        }
    }

    /// Also `windows` and its kin, which with nothing after them could be a user's own methods.
    pub fn is_sequence(&self, source: &syn::Expr) -> bool {
        self.is_iterator(source) || matches!(bare(source), syn::Expr::MethodCall(call) if is_pieces(call))
    }

    pub fn started_chain(&mut self, source: &syn::Expr, statements: &mut Vec<Statement>) -> Chain {
        let mut setup = TokenStream::new();
        let chain = self.chain(source, &mut setup);
        self.statements(setup, statements);
        chain
    }

    /// Reads anything that `for` can walk.
    pub fn chain(&mut self, source: &syn::Expr, setup: &mut TokenStream) -> Chain {
        if let Some((id, Inlined::Iterator(chain, _))) = self.inlined(source) {
            let chain = chain.clone();
            self.confirm_name(id, source);
            return chain;
        }
        let span = generated(source.span());
        if let Some((call, walk)) = flattened(source) {
            let (rows, walk) = (self.borrowed_slice(call, walk == "iter_mut"), Ident::new(walk, span));
            let rows = self.hoist(rows, setup);
            return self.chain(&syn::parse_quote_spanned!(span=> #rows.#walk().flatten()), setup);
        }
        let head = match bare(source) {
            syn::Expr::Range(syn::ExprRange { start: Some(start), limits, end, .. }) => {
                let start = self.bound_of_a_range(start, setup);
                let Some(end) = end else {
                    let turns = self.hoist(quote_spanned!(span=> ::core::primitive::usize::MAX), setup);
                    return self.counted(&turns, span, |turn| quote_spanned!(span=> #start + (#turn as _)));
                };
                let end = self.bound_of_a_range(end, setup);
                quote_spanned!(span=> (#start #limits #end))
            }
            syn::Expr::MethodCall(call) if is_pieces(call) => return self.pieces(call, setup),
            other if self.is_other_source(other) => return self.other_source(other, setup),
            syn::Expr::MethodCall(call) if self.is_iterator(source) => {
                let (method, receiver) = (&call.method, &call.receiver);
                let array = match method.to_string().as_str() {
                    "into_iter" => return self.chain(receiver, setup),
                    "iter" => quote_spanned!(span=> &(#receiver)),
                    "iter_mut" => self.step("mutable", receiver, span),
                    _ => return self.adapted(call, setup),
                };
                let array = self.hoist(array, setup);
                quote_spanned!(span=> #array.#method())
            }
            _ => {
                let array = self.hoist(self.step("reborrowed", source, span), setup);
                let array = self.step("reborrowed", array, span);
                quote_spanned!(span=> (#array).into_iter())
            }
        };
        let item = self.temporary(span);
        Chain::Indexed(Indexed::plain(head, &item))
    }

    /// A constant stays in the loop's head, where it shows that the loop ends even after a fault.
    fn bound_of_a_range(&mut self, bound: &syn::Expr, setup: &mut TokenStream) -> TokenStream {
        if self.is_constant(bound) { quote!(#bound) } else { self.hoist(bound, setup).into_token_stream() }
    }

    pub fn is_constant(&self, expr: &syn::Expr) -> bool {
        match bare(expr) {
            syn::Expr::Path(path) => {
                let name = last_name(&path.path);
                is_capitalised(name) && self.namesakes(&self.scope, name).is_empty()
            }
            other => matches!(other, syn::Expr::Lit(_)),
        }
    }

    /// One item for each number below `turns`.
    pub fn counted(&mut self, turns: &Ident, span: Span, item_at: impl FnOnce(&Ident) -> TokenStream) -> Chain {
        let (turn, item) = (self.temporary(span), self.temporary(span));
        let (plain, value) = (Indexed::plain(quote_spanned!(span=> (0..#turns)), &turn), item_at(&turn));
        Chain::Indexed(Indexed { steps: quote!(let #item = #value;), item: quote!(#item), ..plain })
    }

    fn pieces(&mut self, call: &syn::ExprMethodCall, setup: &mut TokenStream) -> Chain {
        let (name, span) = (call.method.to_string(), generated(call.method.span()));
        let array = self.borrowed_slice(call, name.ends_with("_mut"));
        let (array, size) = (self.hoist(array, setup), self.hoist(&call.args[0], setup));
        let len = self.hoist(quote_spanned!(span=> #array.len()), setup);
        let complaint = format!("the size of `{name}` must not be zero");
        setup.extend(quote_spanned!(span=> if #size == 0usize { ::core::panic!(#complaint) }));
        let turns = match name.trim_end_matches("_mut") {
            "windows" => quote_spanned!(span=> if #len < #size { 0 } else { #len - #size + 1 }),
            "chunks" => quote_spanned!(span=> #len / #size + (#len % #size != 0) as ::core::primitive::usize),
            _ => quote_spanned!(span=> #len / #size),
        };
        let turns = self.hoist(turns, setup);
        self.counted(&turns, span, |turn| piece(&call.method, &array, &size, turn))
    }

    fn adapted(&mut self, call: &syn::ExprMethodCall, setup: &mut TokenStream) -> Chain {
        let (inner, span) = (self.chain(&call.receiver, setup), generated(call.method.span()));
        let name = call.method.to_string();
        let adapter = match (name.as_str(), call.args.first()) {
            ("rev", _) => return self.reversed(inner, &call.method),
            ("chain", Some(later)) => return Chain::Both(Box::new(inner), Box::new(self.chain(later, setup))),
            ("zip", Some(other)) => match self.chain(other, setup) {
                Chain::Indexed(other) => Adapter::Zip(other),
                Chain::Adapted(_, Adapter::Pull { next, is_zipped: false }, _) => {
                    Adapter::Pull { next, is_zipped: true }
                }
                chain => {
                    let Some((rows, adapters)) = rows(chain) else {
                        let message =
                            "a monoid cannot `zip` with a chain that drops or adds items; put that chain first";
                        self.report.refuse(other, message);
                        return inner;
                    };
                    Adapter::ZipRows(rows, adapters)
                }
            },
            ("scan", Some(start)) => Adapter::Scan {
                start: self.hoist(start, setup),
                function: self.hoist_function(&call.args[1], 2, setup),
            },
            ("enumerate", _) => Adapter::Enumerate,
            ("flatten", _) => Adapter::Flatten { function: None, is_reversed: false },
            ("skip" | "step_by" | "take", Some(count)) => {
                let own = self.temporary(count.span());
                setup.extend(quote_spanned!(span=> let #own: ::core::primitive::usize = #count;));
                match name.as_str() {
                    "skip" => Adapter::Skip(own),
                    "take" => Adapter::Take(own),
                    _ => {
                        setup.extend(quote_spanned!(span=> if #own == 0 { ::core::panic!("a step must not be zero") }));
                        Adapter::StepBy(own)
                    }
                }
            }
            (name, Some(function)) => {
                let function = self.hoist_function(function, 1, setup);
                match name {
                    "map" => Adapter::Map(function),
                    "filter" => Adapter::Filter(function),
                    "filter_map" => Adapter::FilterMap(function),
                    "map_while" => Adapter::MapWhile(function),
                    "take_while" => Adapter::TakeWhile(function),
                    "skip_while" => Adapter::SkipWhile(function),
                    _ => Adapter::Flatten { function: Some(function), is_reversed: false },
                }
            }
            (_, None) => Adapter::Copied,
        };
        self.adapt(inner, adapter, span)
    }

    /// Keeps the chain indexed where it can.
    pub fn adapt(&mut self, chain: Chain, adapter: Adapter, span: Span) -> Chain {
        let Chain::Indexed(mut inner) = chain else { return Chain::Adapted(Box::new(chain), adapter, span) };
        let (Indexed { head, pattern, item, .. }, own) = (inner.clone(), self.temporary(span));
        match adapter {
            Adapter::Copied => {
                inner.steps.extend(quote_spanned!(span=> let #own = *#item;));
                inner.item = quote!(#own);
            }
            Adapter::Map(function) => {
                inner.steps.extend(quote_spanned!(span=> let #own = #function(#item);));
                (inner.item, inner.has_calls) = (quote!(#own), true);
            }
            Adapter::Enumerate => {
                inner.head = quote_spanned!(span=> #head.enumerate());
                (inner.pattern, inner.item) = (quote!((#own, #pattern)), quote!((#own, #item)));
            }
            Adapter::Skip(count) if !inner.has_calls => inner.head = quote_spanned!(span=> #head.skip(#count)),
            Adapter::StepBy(step) if !inner.has_calls => inner.head = quote_spanned!(span=> #head.step_by(#step)),
            Adapter::Take(count) => {
                inner.head = quote_spanned!(span=> #head.take(#count));
                inner.is_reversible &= !inner.has_calls;
            }
            Adapter::Zip(Indexed {
                head: other_head,
                pattern: other_pattern,
                steps,
                item: other_item,
                has_calls,
                ..
            }) => {
                inner.head = quote_spanned!(span=> #head.zip(#other_head));
                (inner.pattern, inner.item) = (quote!((#pattern, #other_pattern)), quote!((#item, #other_item)));
                inner.steps.extend(steps);
                inner.has_calls |= has_calls;
                inner.is_reversible &= !inner.has_calls;
            }
            adapter => return Chain::Adapted(Box::new(Chain::Indexed(inner)), adapter, span),
        }
        Chain::Indexed(inner)
    }

    /// `method` is what asks for it.
    pub fn reversed(&mut self, chain: Chain, method: &Ident) -> Chain {
        match chain {
            Chain::Indexed(inner) if inner.is_reversible => {
                let head = &inner.head;
                Chain::Indexed(Indexed { head: quote_spanned!(generated(method.span())=> #head.rev()), ..inner })
            }
            Chain::Both(first, second) => {
                Chain::Both(Box::new(self.reversed(*second, method)), Box::new(self.reversed(*first, method)))
            }
            Chain::Adapted(inner, Adapter::Flatten { function, is_reversed }, span) => {
                let adapter = Adapter::Flatten { function, is_reversed: !is_reversed };
                Chain::Adapted(Box::new(self.reversed(*inner, method)), adapter, span)
            }
            Chain::Adapted(
                inner,
                adapter @ (Adapter::Copied | Adapter::Map(_) | Adapter::Filter(_) | Adapter::FilterMap(_)),
                span,
            ) => Chain::Adapted(Box::new(self.reversed(*inner, method)), adapter, span),
            other => {
                self.report.refuse(method, "a monoid cannot walk this chain backwards; put `rev` before its closures");
                other
            }
        }
    }
}

impl Indexed {
    pub fn plain(head: TokenStream, item: &Ident) -> Self {
        Self {
            head,
            pattern: quote!(#item),
            steps: quote!(),
            item: quote!(#item),
            has_calls: false,
            is_reversible: true,
        }
    }
}

/// The slice that `windows` or one of its kin gives in a turn.
pub fn piece(method: &Ident, array: &Ident, size: &Ident, turn: &Ident) -> TokenStream {
    let (name, span) = (method.to_string(), generated(method.span()));
    let mutable = name.ends_with("_mut").then(|| quote!(mut));
    let start = if name == "windows" { quote!(#turn) } else { quote_spanned!(span=> #turn * #size) };
    let mut end = quote_spanned!(span=> #start + #size);
    if name.trim_end_matches("_mut") == "chunks" {
        end = quote_spanned!(span=> if #array.len() - #start < #size { #array.len() } else { #end });
    }
    quote_spanned!(span=> &#mutable #array[#start..#end])
}

/// The call of `as_flattened` or its `_mut` form that a chain starts with, and the method that walks its rows.
pub fn flattened(source: &syn::Expr) -> Option<(&syn::ExprMethodCall, &'static str)> {
    let syn::Expr::MethodCall(call) = bare(source) else { return None };
    match call.method.to_string().as_str() {
        _ if !call.args.is_empty() || is_self(&call.receiver) => None,
        "as_flattened" => Some((call, "iter")),
        "as_flattened_mut" => Some((call, "iter_mut")),
        "iter" => flattened(&call.receiver).map(|(call, _)| (call, "iter")),
        "iter_mut" => flattened(&call.receiver).filter(|(_, walk)| *walk == "iter_mut"),
        _ => None,
    }
}

/// The rows of a chain that flattens them, and the adapters after that, if each of those keeps every item.
fn rows(chain: Chain) -> Option<(Indexed, Vec<Adapter>)> {
    let Chain::Adapted(inner, adapter, _) = chain else { return None };
    match (*inner, adapter) {
        (Chain::Indexed(rows), Adapter::Flatten { function: None, is_reversed: false }) => {
            (!rows.has_calls).then_some((rows, Vec::new()))
        }
        (inner, adapter @ (Adapter::Copied | Adapter::Map(_))) => {
            let (rows, mut adapters) = rows(inner)?;
            adapters.push(adapter);
            Some((rows, adapters))
        }
        _ => None,
    }
}

pub fn is_pieces(call: &syn::ExprMethodCall) -> bool {
    call.args.len() == 1 && PIECES.iter().any(|name| call.method == name)
}
