//! Control flow, and the refusal of every expression that the language lacks.

use syn::ext::IdentExt;

use super::bare;
use super::function::{Checker, Target};
use super::steps::is_generated;
use crate::tree::{Arm, Check, Condition, Expr, ExprKind, LabelId, Pattern, TypeSlot};

impl Checker<'_> {
    pub fn control(&mut self, source: &syn::Expr) -> ExprKind {
        match source {
            syn::Expr::Block(block) => match &block.label {
                None => ExprKind::Block(None, self.block(&block.block)),
                name => {
                    let (label, block) = self.labelled(name, false, |checker| checker.block(&block.block));
                    ExprKind::Block(Some(label), block)
                }
            },
            syn::Expr::If(branch) => {
                let (conditions, then) =
                    self.scoped(|checker| (checker.conditions(&branch.cond), checker.block(&branch.then_branch)));
                let otherwise = branch.else_branch.as_ref().map(|(_, otherwise)| Box::new(self.branch(otherwise)));
                ExprKind::If(conditions, then, otherwise)
            }
            syn::Expr::Match(branch) => {
                let patterns: Vec<_> = branch.arms.iter().map(|arm| &arm.pat).collect();
                let before_the_last = branch.arms.iter().rev().skip(1).filter(|arm| arm.guard.is_none());
                let refutable: Vec<_> = before_the_last.map(|arm| &arm.pat).collect();
                let mut subject = Box::new(self.subject(&branch.expr, &patterns, &refutable));
                let ty = self.type_of(&mut subject);
                let arms = branch.arms.iter().map(|arm| self.arm(arm, &subject, ty)).collect();
                ExprKind::Match(subject, arms)
            }
            syn::Expr::Loop(repeat) => {
                let (label, block) = self.labelled(&repeat.label, true, |checker| checker.block(&repeat.body));
                ExprKind::Loop(label, Vec::new(), block)
            }
            syn::Expr::While(repeat) => {
                let (label, (conditions, block)) = self.labelled(&repeat.label, true, |checker| {
                    checker.scoped(|checker| (checker.conditions(&repeat.cond), checker.block(&repeat.body)))
                });
                ExprKind::Loop(label, conditions, block)
            }
            syn::Expr::ForLoop(repeat) => self.for_loop(repeat),
            syn::Expr::Break(exit) => match self.target(&exit.label) {
                Some((id, _)) => self.leave(id, exit.expr.as_deref()),
                None => self.refuse(exit, "this `break` is outside any loop or block that it could leave"),
            },
            syn::Expr::Continue(next) => match self.target(&next.label) {
                Some((id, None)) => ExprKind::Continue(id),
                Some((_, turn)) => self.control(&syn::parse_quote!(break #turn)),
                None => self.refuse(next, "this `continue` is outside any loop that it could resume"),
            },
            syn::Expr::Return(exit) => match (self.closure_label, exit.expr.as_deref()) {
                (Some(id), value) => self.leave(id, value),
                (None, Some(value)) if self.returns_a_slice => self.return_a_slice(value),
                (None, value) => ExprKind::Return(value.map(|value| Box::new(self.expr(value)))),
            },
            _ => self.refuse(source, refusal(source)),
        }
    }

    fn leave(&mut self, id: LabelId, value: Option<&syn::Expr>) -> ExprKind {
        let value = value.map(|value| Box::new(self.branch(value)));
        value.iter().for_each(|value| self.note_exit(id, value));
        ExprKind::Break(id, value)
    }

    pub fn labelled<T>(
        &mut self,
        name: &Option<syn::Label>,
        is_loop: bool,
        check: impl FnOnce(&mut Self) -> T,
    ) -> (LabelId, T) {
        let id = self.labels;
        self.labels += 1;
        let name = name.as_ref().map(|label| label.name.clone());
        let is_written = !name.as_ref().is_some_and(|name| is_generated(&name.ident));
        self.targets.push(Target { id, name, is_loop: is_loop && is_written, turn: None });
        self.loop_depth += usize::from(is_loop);
        let checked = check(self);
        self.loop_depth -= usize::from(is_loop);
        self.targets.pop();
        (id, checked)
    }

    fn target(&mut self, name: &Option<syn::Lifetime>) -> Option<(LabelId, Option<syn::Lifetime>)> {
        let is_named = |target: &&Target| match name {
            Some(name) => target.name.as_ref().is_some_and(|own| own.ident.unraw() == name.ident.unraw()),
            None => target.is_loop,
        };
        let target = self.targets.iter().rev().find(is_named)?;
        self.checks
            .extend(target.name.clone().zip(name.clone()).map(|(declared, used)| Check::Label { declared, used }));
        Some((target.id, target.turn.clone()))
    }

    /// Splits an `&&` chain that holds a `let`. Its bindings stay in the current scope.
    fn conditions(&mut self, source: &syn::Expr) -> Vec<Condition> {
        self.links(source, matches!(bare(source), syn::Expr::Let(_)))
    }

    /// A `let` that `is_alone` must be able to fail.
    fn links(&mut self, source: &syn::Expr, is_alone: bool) -> Vec<Condition> {
        match bare(source) {
            syn::Expr::Let(test) => {
                if let Some(plain) = self.lent_in_a_condition(test) {
                    return self.conditions(&plain);
                }
                let patterns = [&*test.pat];
                let mut subject = self.subject(&test.expr, &patterns, if is_alone { &patterns } else { &[] });
                let ty = self.type_of(&mut subject);
                vec![Condition::Let(self.pattern_of(&test.pat, &subject, ty), subject)]
            }
            syn::Expr::Binary(chain) if holds_let(source) => {
                let mut conditions = self.links(&chain.left, false);
                conditions.extend(self.links(&chain.right, false));
                conditions
            }
            test => vec![Condition::Test(self.operand(test))],
        }
    }

    fn pattern_of(&mut self, source: &syn::Pat, subject: &Expr, ty: Option<TypeSlot>) -> Pattern {
        let pattern = self.pattern(source, self.access(subject), &subject.erased, ty);
        self.note_bindings(&pattern, subject);
        pattern
    }

    fn arm(&mut self, arm: &syn::Arm, subject: &Expr, ty: Option<TypeSlot>) -> Arm {
        self.scoped(|checker| Arm {
            pattern: checker.pattern_of(&arm.pat, subject, ty),
            guard: arm.guard.as_ref().map_or_else(Vec::new, |(_, guard)| checker.conditions(guard)),
            value: checker.branch(&arm.body),
        })
    }
}

fn holds_let(expr: &syn::Expr) -> bool {
    match bare(expr) {
        syn::Expr::Let(_) => true,
        syn::Expr::Binary(chain) => {
            matches!(chain.op, syn::BinOp::And(_)) && (holds_let(&chain.left) || holds_let(&chain.right))
        }
        _ => false,
    }
}

fn refusal(expr: &syn::Expr) -> &'static str {
    match expr {
        syn::Expr::Closure(_) => "a closure in a monoid is named by `let`, or is an argument",
        syn::Expr::Unsafe(_) | syn::Expr::RawAddr(_) => {
            "`unsafe` code and raw pointers are not supported in a monoid; use `to_bits`, `from_bits` or an index"
        }
        syn::Expr::Async(_) | syn::Expr::Await(_) => {
            "`async` code is not supported in a monoid; compute the value first"
        }
        syn::Expr::Range(_) => "a range is not a value in a monoid; keep its two ends",
        _ => "this kind of expression is not supported in a monoid; see the language page of the documentation",
    }
}
