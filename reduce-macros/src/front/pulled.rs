//! Iterators that are passed to a `#[monoid]` function. Each travels as a closure that gives its next item.

use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;

use super::chain::{Adapter, Chain, Indexed};
use super::closure::{Inlined, mentions};
use super::function::Checker;
use super::insertion::is_a_field;
use super::steps::generated;
use super::{bare, is_capitalised, last_name, types};
use crate::tree::{Access, Block, Expr, ExprKind, Parameter, Passing, Pattern, Shape, Statement, iterated};

const STATEFUL: &str = "a monoid cannot pass this chain on; end it in `map`, `filter`, `filter_map` or `copied`, \
    and leave `flatten`, `chain` and what counts or stops early to the function";
const ENTANGLED: &str =
    "a monoid cannot pass an iterator to this receiver's method; name the receiver and the iterator with `let` first";

impl Checker<'_> {
    /// A parameter that is an iterator.
    pub fn pulled_parameter(&mut self, input: &syn::FnArg) -> Option<Parameter> {
        let syn::FnArg::Typed(typed) = input else { return None };
        let (item, syn::Pat::Ident(syn::PatIdent { ident, .. })) = (iterated(&typed.ty)?, &*typed.pat) else {
            return None;
        };
        types::refusal(item).into_iter().for_each(|error| self.report.push(error));
        let span = generated(ident.span());
        let [own, turn] = [(); 2].map(|()| self.temporary(span));
        let next = self.declare(&own, Access::Value);
        self.inlined.insert(next, Inlined::Callback { own: own.clone(), arity: 0 });
        // The end is no constant, so that the GPU leaves the loop after a fault.
        let turns = Chain::Indexed(Indexed::plain(quote_spanned!(span=> (0..!0usize)), &turn));
        let chain = self.adapt(turns, Adapter::Pull { next: own.clone(), is_zipped: false }, span);
        let id = self.declare(ident, Access::Value);
        self.inlined.insert(id, Inlined::Iterator(chain, None));
        let pattern = Pattern { tokens: quote!(#own), shape: Shape::Any };
        Some(Parameter { pattern, passing: Passing::Function(own) })
    }

    /// A call that has iterators among its arguments, as a block that starts each of them first.
    pub fn passing_iterators(&mut self, source: &syn::Expr) -> Option<Expr> {
        // A method of a slice takes a range for its ends.
        let is_passed = |argument: &syn::Expr| {
            self.is_iterator(argument)
                && !matches!((source, bare(argument)), (syn::Expr::MethodCall(_), syn::Expr::Range(_)))
        };
        let (arguments, receiver) = match source {
            _ if self.is_iterator(source) => return None,
            syn::Expr::Call(call) if self.closure_named(&call.func).is_none() => match bare(&call.func) {
                syn::Expr::Path(function) if !is_capitalised(last_name(&function.path)) => (&call.args, None),
                _ => return None,
            },
            syn::Expr::MethodCall(call) => (&call.args, Some(&*call.receiver)),
            _ => return None,
        };
        let passed: Vec<_> = arguments.iter().map(is_passed).collect();
        let last = passed.iter().rposition(|&is_passed| is_passed)?;
        // The receiver stays in the call, so what moves before it must not be able to change it.
        let is_apart = |receiver: &syn::Expr, argument: &syn::Expr| {
            let is_shared = |name: &Ident| mentions(quote!(#receiver), &|own| own == name);
            let is_harmless = matches!(bare(argument), syn::Expr::Path(_)) || !mentions(quote!(#argument), &is_shared);
            self.inlined(argument).is_some() || self.is_constant(argument) || (is_a_field(receiver) && is_harmless)
        };
        if receiver.is_some_and(|receiver| !arguments.iter().take(last + 1).all(|each| is_apart(receiver, each))) {
            return Some(self.refuse(&arguments[last], ENTANGLED).at(source.span()));
        }
        Some(self.scoped(|checker| {
            let (mut arguments, mut statements) = (arguments.clone(), Vec::new());
            for (argument, is_passed) in arguments.iter_mut().zip(passed).take(last + 1) {
                if is_passed {
                    let closure = checker.next_item(argument, &mut statements);
                    *argument = syn::parse_quote!(#closure);
                } else if !checker.is_function(argument) && !checker.is_constant(argument) {
                    *argument = checker.held(argument, &mut statements);
                }
            }
            let call = match source.clone() {
                syn::Expr::Call(call) => syn::ExprCall { args: arguments, ..call }.into(),
                syn::Expr::MethodCall(call) => syn::ExprMethodCall { args: arguments, ..call }.into(),
                _ => unreachable!("it is a call"),
            };
            let tail = Some(Box::new(checker.branch(&call)));
            checker.finished(ExprKind::Block(None, Block { statements, tail }), source.span())
        }))
    }

    /// The closure that stands for an iterator.
    fn next_item(&mut self, iterator: &syn::Expr, statements: &mut Vec<Statement>) -> TokenStream {
        let (span, chain) = (generated(iterator.span()), self.started_chain(iterator, statements));
        let (taken, end) = (self.temporary(span), self.temporary_label(span));
        if !is_stateless(&chain) {
            self.report.refuse(iterator, STATEFUL);
        }
        self.statements(quote_spanned!(span=> let mut #taken = 0usize;), statements);
        let loops = self.loops(
            &resumed(chain, &taken),
            &|_, item| quote_spanned!(span=> break #end (::core::option::Option::Some(#item));),
        );
        self.step("pulled", quote_spanned!(span=> || #end: { #loops ::core::option::Option::None }), span)
    }
}

/// Whether a count of its source's items is all that it needs to go on.
fn is_stateless(chain: &Chain) -> bool {
    use Adapter::{Copied, Filter, FilterMap, Map, Pull};
    match chain {
        Chain::Indexed(_) => true,
        Chain::Adapted(inner, Copied | Map(_) | Filter(_) | FilterMap(_) | Pull { .. }, _) => is_stateless(inner),
        _ => false,
    }
}

/// The chain from its source's item `taken`, which it counts on.
fn resumed(chain: Chain, taken: &Ident) -> Chain {
    match chain {
        Chain::Indexed(mut source) => {
            let Indexed { head, steps, .. } = &source;
            (source.head, source.steps) = (quote!(#head.skip(#taken)), quote!(#taken += 1; #steps));
            Chain::Indexed(source)
        }
        Chain::Adapted(inner, adapter, span) => Chain::Adapted(Box::new(resumed(*inner, taken)), adapter, span),
        other => other,
    }
}
