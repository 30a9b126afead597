//! `for` loops. Their patterns are split among the ranges and arrays that they walk.

use quote::quote;
use syn::visit::Visit;

use super::bare;
use super::function::Checker;
use crate::tree::{Access, ExprKind, ForLoop, Role, Sequence, Shape};

impl Checker<'_> {
    pub fn for_loop(&mut self, repeat: &syn::ExprForLoop) -> ExprKind {
        let mut sequence = self.sequence(&repeat.expr);
        let unroll = self.source.role == Some(Role::FoldTile) && self.targets.is_empty() && runs_through(&repeat.body);
        self.scoped(|checker| {
            let pattern = checker.bind_items(&mut sequence, &repeat.pat, false);
            let (label, block) = checker.labelled(&repeat.label, true, |checker| checker.block(&repeat.body));
            ExprKind::For(Box::new(ForLoop { label, pattern, sequence, block, unroll }))
        })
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
                ("iter", None) => (self.place(&call.receiver), Access::Shared),
                ("iter_mut", None) => (self.operand(&call.receiver), Access::Mutable),
                ("into_iter", None) => return self.sequence(&call.receiver),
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
        let (item, is_reference) = match sequence {
            Sequence::Range { item, .. } => (item, false),
            Sequence::Array { array, access, item } => {
                (item, !copied && (*access != Access::Value || self.is_reference(array)))
            }
            Sequence::Copied(inner) => return self.bind_items(inner, pattern, true),
            Sequence::Rev(inner) | Sequence::StepBy(inner, _) | Sequence::Skip(inner, _) | Sequence::Take(inner, _) => {
                return self.bind_items(inner, pattern, copied);
            }
            Sequence::Enumerate(count, inner) => {
                let [first, second] = self.halves(pattern);
                let first = self.irrefutable_pattern(&first, false);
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
        let checked = self.irrefutable_pattern(pattern, is_reference);
        *item = checked.shape;
        checked.tokens
    }

    fn halves(&mut self, pattern: &syn::Pat) -> [syn::Pat; 2] {
        match pattern {
            syn::Pat::Tuple(pair) if pair.elems.len() == 2 => return [pair.elems[0].clone(), pair.elems[1].clone()],
            syn::Pat::Wild(_) => {}
            _ => self.report.refuse(pattern, "`enumerate` and `zip` need a pattern for each half; write `(a, b)`"),
        }
        [syn::parse_quote!(_), syn::parse_quote!(_)]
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
