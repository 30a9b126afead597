//! `for` loops. Their patterns are split among the ranges and arrays that they walk.

use quote::quote;
use syn::visit::Visit;

use super::chain::flattened;
use super::function::Checker;
use super::steps::is_generated;
use super::{bare, last_name, types};
use crate::tree::{Access, Block, Check, ExprKind, ForLoop, NOTHING_ERASED, Role, Sequence, Shape};

impl Checker<'_> {
    pub fn for_loop(&mut self, repeat: &syn::ExprForLoop) -> ExprKind {
        if !self.is_plain(&repeat.expr, &repeat.pat) {
            return self.scoped(|checker| checker.chained_loop(repeat));
        }
        let mut sequence = self.sequence(&repeat.expr);
        let unroll = self.takes_a_tile() && self.loop_depth == 0 && runs_through(&repeat.body);
        self.scoped(|checker| {
            let outer = checker.scope.len();
            let pattern = checker.bind_items(&mut sequence, &repeat.pat, false);
            let bindings = checker.scope[outer..].to_vec();
            let is_doubtful =
                |part: &&Sequence| matches!(part, Sequence::Array { array, .. } if checker.may_be_a_reference(array));
            if sequence.parts().iter().any(is_doubtful) {
                checker.doubtful.extend(&bindings);
            }
            let (label, block) = checker.labelled(&repeat.label, true, |checker| checker.block(&repeat.body));
            ExprKind::For(Box::new(ForLoop { label, pattern, bindings, sequence, block, unroll }))
        })
    }

    /// Whether the tree has a sequence for it, among whose parts the pattern can be split.
    fn is_plain(&self, source: &syn::Expr, pattern: &syn::Pat) -> bool {
        let call = match bare(source) {
            other if flattened(other).is_some() => return false,
            syn::Expr::Range(range) => return range.end.is_some(),
            syn::Expr::MethodCall(call) if self.is_iterator(source) => call,
            other => return !self.is_sequence(other),
        };
        match (call.method.to_string().as_str(), halves(pattern)) {
            ("iter" | "iter_mut", _) => true,
            ("into_iter" | "rev" | "copied" | "cloned" | "step_by" | "skip" | "take", _) => {
                self.is_plain(&call.receiver, pattern)
            }
            ("enumerate", Some([_, item])) => self.is_plain(&call.receiver, &item),
            ("zip", Some([left, right])) => {
                self.is_plain(&call.receiver, &left) && self.is_plain(&call.args[0], &right)
            }
            _ => false,
        }
    }

    /// The user's loop becomes a block around the chain's loops, and its body a block inside them.
    fn chained_loop(&mut self, repeat: &syn::ExprForLoop) -> ExprKind {
        let (span, body, mut statements) = (repeat.for_token.span, &repeat.body, Vec::new());
        let (chain, turn) = (self.started_chain(&repeat.expr, &mut statements), self.temporary_label(span));
        let loops = self.loops(&chain, &|checker, item| {
            let bindings = checker.bindings(&repeat.pat, &syn::parse_quote!(#item));
            quote!({ #bindings let () = #turn: #body; })
        });
        let (label, block) = self.labelled(&repeat.label, false, |checker| {
            let own = checker.targets.last_mut().expect("it has just been added");
            (own.is_loop, own.turn) =
                (!repeat.label.as_ref().is_some_and(|label| is_generated(&label.name.ident)), Some(turn));
            checker.block(&syn::parse_quote!({ #loops }))
        });
        ExprKind::Block(None, Block { statements, tail: Some(Box::new(ExprKind::Block(Some(label), block).at(span))) })
    }

    /// Only speed rests on this guess.
    fn takes_a_tile(&self) -> bool {
        let is_tile = |input: &syn::FnArg| {
            let syn::FnArg::Typed(typed) = input else { return false };
            let syn::Type::Array(array) = types::bare(&typed.ty) else { return false };
            matches!(bare(&array.len), syn::Expr::Path(len) if last_name(&len.path) == "TILE")
        };
        self.source.role == Some(Role::FoldTile) || self.source.signature.inputs.iter().any(is_tile)
    }

    fn sequence(&mut self, source: &syn::Expr) -> Sequence {
        let (array, access) = match bare(source) {
            syn::Expr::Range(syn::ExprRange { start: Some(start), limits, end: Some(end), .. }) => {
                let inclusive = matches!(limits, syn::RangeLimits::Closed(_));
                return Sequence::Range {
                    start: self.operand(start),
                    end: self.operand(end),
                    inclusive,
                    item: Shape::Any,
                };
            }
            syn::Expr::MethodCall(call) if self.is_iterator(source) => {
                match (call.method.to_string().as_str(), call.args.first()) {
                    (name @ ("iter" | "iter_mut"), None) => {
                        let is_shared = name == "iter";
                        let mut array =
                            if is_shared { self.place(&call.receiver) } else { self.operand(&call.receiver) };
                        let ty = self.type_of(&mut array);
                        self.element_type(ty, array.span);
                        self.checks.extend(ty.map(|ty| Check::Iteration(call.method.clone(), ty)));
                        (array, if is_shared { Access::Shared } else { Access::Mutable })
                    }
                    ("into_iter", None) => return self.sequence(&call.receiver),
                    ("rev", None) => return Sequence::Rev(self.inner(call)),
                    ("copied" | "cloned", None) => return Sequence::Copied(self.inner(call)),
                    ("enumerate", None) => return Sequence::Enumerate(Shape::Any, self.inner(call)),
                    ("step_by", Some(step)) => return Sequence::StepBy(self.inner(call), self.operand(step)),
                    ("skip", Some(count)) => return Sequence::Skip(self.inner(call), self.operand(count)),
                    ("take", Some(count)) => return Sequence::Take(self.inner(call), self.operand(count)),
                    ("zip", Some(other)) => return Sequence::Zip(self.inner(call), Box::new(self.sequence(other))),
                    _ => unreachable!("the sequence is plain"),
                }
            }
            _ => {
                let array = self.operand(source);
                (self.restore(array), Access::Value)
            }
        };
        Sequence::Array { array, access, item: Shape::Any }
    }

    fn inner(&mut self, call: &syn::ExprMethodCall) -> Box<Sequence> {
        Box::new(self.sequence(&call.receiver))
    }

    fn bind_items(&mut self, sequence: &mut Sequence, pattern: &syn::Pat, copied: bool) -> proc_macro2::TokenStream {
        let halves = || halves(pattern).expect("the sequence is plain");
        let guessed;
        let (item, access, erased) = match sequence {
            Sequence::Range { item, .. } => (item, Access::Value, NOTHING_ERASED),
            Sequence::Array { array, item, .. } if copied => (item, Access::Value, array.erased.part(0)),
            Sequence::Array { array, access: Access::Value, item } => {
                // A const or a call can give a slice, whose items are references in plain Rust.
                let is_owned = self.access(array).is_reference() || !self.may_be_a_reference(array);
                let element = array.erased.part(0).clone();
                guessed = if is_owned || element.depth > 0 { element } else { element.guessed(self.type_of(array)) };
                (item, self.access(array), &guessed)
            }
            Sequence::Array { array, access, item } => (item, *access, array.erased.part(0)),
            Sequence::Copied(inner) => return self.bind_items(inner, pattern, true),
            Sequence::Rev(inner) | Sequence::StepBy(inner, _) | Sequence::Skip(inner, _) | Sequence::Take(inner, _) => {
                return self.bind_items(inner, pattern, copied);
            }
            Sequence::Enumerate(count, inner) => {
                let [first, second] = halves();
                let first = self.irrefutable_pattern(&first, Access::Value, NOTHING_ERASED);
                *count = first.shape;
                let (first, second) = (first.tokens, self.bind_items(inner, &second, false));
                return quote!((#first, #second));
            }
            Sequence::Zip(left, right) => {
                let [first, second] = halves();
                let (first, second) = (self.bind_items(left, &first, false), self.bind_items(right, &second, false));
                return quote!((#first, #second));
            }
        };
        let checked = self.irrefutable_pattern(pattern, access, erased);
        *item = checked.shape;
        checked.tokens
    }
}

fn halves(pattern: &syn::Pat) -> Option<[syn::Pat; 2]> {
    match pattern {
        syn::Pat::Tuple(pair)
            if pair.elems.len() == 2 && !pair.elems.iter().any(|half| matches!(half, syn::Pat::Rest(_))) =>
        {
            Some([pair.elems[0].clone(), pair.elems[1].clone()])
        }
        syn::Pat::Wild(_) => Some([pattern.clone(), pattern.clone()]),
        _ => None,
    }
}

/// Whether a loop's body always reaches its end, so that it can become a closure.
fn runs_through(block: &syn::Block) -> bool {
    struct Exits(bool);
    impl Visit<'_> for Exits {
        fn visit_expr(&mut self, expr: &syn::Expr) {
            self.0 |=
                matches!(expr, syn::Expr::Break(_) | syn::Expr::Continue(_) | syn::Expr::Return(_) | syn::Expr::Try(_));
            syn::visit::visit_expr(self, expr);
        }
    }
    let mut exits = Exits(false);
    exits.visit_block(block);
    !exits.0
}
