//! `for` loops. Their patterns are split among the ranges and arrays that they walk.

use quote::quote;
use syn::visit::Visit;

use super::function::Checker;
use super::{bare, last_name, types};
use crate::tree::{Access, Check, ExprKind, ForLoop, Role, Sequence, Shape};

impl Checker<'_> {
    pub fn for_loop(&mut self, repeat: &syn::ExprForLoop) -> ExprKind {
        let mut sequence = self.sequence(&repeat.expr);
        let unroll = self.takes_a_tile() && self.targets.is_empty() && runs_through(&repeat.body);
        self.scoped(|checker| {
            let outer = checker.scope.len();
            let pattern = checker.bind_items(&mut sequence, &repeat.pat, false);
            let bindings = checker.scope[outer..].to_vec();
            let (label, block) = checker.labelled(&repeat.label, true, |checker| checker.block(&repeat.body));
            ExprKind::For(Box::new(ForLoop { label, pattern, bindings, sequence, block, unroll }))
        })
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
            syn::Expr::Range(open) => {
                self.report.refuse(open, "a `for` range needs both ends; add one, or use `loop`");
                (self.operand(&syn::parse_quote!(())), Access::Value)
            }
            syn::Expr::MethodCall(call) => match (call.method.to_string().as_str(), call.args.first()) {
                _ if call.turbofish.is_some() || call.args.len() > 1 => (self.operand(source), Access::Value),
                (name @ ("iter" | "iter_mut"), None) => {
                    let is_shared = name == "iter";
                    let mut array = if is_shared { self.place(&call.receiver) } else { self.operand(&call.receiver) };
                    let ty = self.type_of(&mut array);
                    self.element_type(ty, array.span);
                    self.checks.extend(ty.map(|ty| Check::Iteration(call.method.clone(), ty)));
                    (array, if is_shared { Access::Shared } else { Access::Mutable })
                }
                ("into_iter", None) => return self.sequence(&call.receiver),
                // An array has no adapters, so a method of that name is the user's.
                _ if !is_iterator(&call.receiver) => (self.operand(source), Access::Value),
                ("rev", None) => return Sequence::Rev(self.inner(call)),
                ("copied" | "cloned", None) => return Sequence::Copied(self.inner(call)),
                ("enumerate", None) => return Sequence::Enumerate(Shape::Any, self.inner(call)),
                ("step_by", Some(step)) => return Sequence::StepBy(self.inner(call), self.operand(step)),
                ("skip", Some(count)) => return Sequence::Skip(self.inner(call), self.operand(count)),
                ("take", Some(count)) => return Sequence::Take(self.inner(call), self.operand(count)),
                ("zip", Some(other)) => return Sequence::Zip(self.inner(call), Box::new(self.sequence(other))),
                _ => (self.operand(source), Access::Value),
            },
            _ => (self.operand(source), Access::Value),
        };
        Sequence::Array { array, access, item: Shape::Any }
    }

    fn inner(&mut self, call: &syn::ExprMethodCall) -> Box<Sequence> {
        Box::new(self.sequence(&call.receiver))
    }

    fn bind_items(&mut self, sequence: &mut Sequence, pattern: &syn::Pat, copied: bool) -> proc_macro2::TokenStream {
        let (item, access) = match sequence {
            Sequence::Range { item, .. } => (item, Access::Value),
            Sequence::Array { item, .. } if copied => (item, Access::Value),
            Sequence::Array { array, access: Access::Value, item } => (item, self.access(array)),
            Sequence::Array { access, item, .. } => (item, *access),
            Sequence::Copied(inner) => return self.bind_items(inner, pattern, true),
            Sequence::Rev(inner) | Sequence::StepBy(inner, _) | Sequence::Skip(inner, _) | Sequence::Take(inner, _) => {
                return self.bind_items(inner, pattern, copied);
            }
            Sequence::Enumerate(count, inner) => {
                let [first, second] = self.halves(pattern);
                let first = self.irrefutable_pattern(&first, Access::Value);
                *count = first.shape;
                let (first, second) = (first.tokens, self.bind_items(inner, &second, false));
                return quote!((#first, #second));
            }
            Sequence::Zip(left, right) => {
                let [first, second] = self.halves(pattern);
                let (first, second) = (self.bind_items(left, &first, false), self.bind_items(right, &second, false));
                return quote!((#first, #second));
            }
        };
        let checked = self.irrefutable_pattern(pattern, access);
        *item = checked.shape;
        checked.tokens
    }

    fn halves(&mut self, pattern: &syn::Pat) -> [syn::Pat; 2] {
        match pattern {
            syn::Pat::Tuple(pair)
                if pair.elems.len() == 2 && !pair.elems.iter().any(|half| matches!(half, syn::Pat::Rest(_))) =>
            {
                return [pair.elems[0].clone(), pair.elems[1].clone()];
            }
            syn::Pat::Wild(_) => {}
            _ => self.report.refuse(pattern, "`enumerate` and `zip` need a pattern for each half; write `(a, b)`"),
        }
        [syn::parse_quote!(_), syn::parse_quote!(_)]
    }
}

fn is_iterator(source: &syn::Expr) -> bool {
    match bare(source) {
        syn::Expr::Range(_) => true,
        syn::Expr::MethodCall(call) => {
            ["iter", "iter_mut", "into_iter"].iter().any(|name| call.method == name) || is_iterator(&call.receiver)
        }
        _ => false,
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
