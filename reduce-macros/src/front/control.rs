//! Control flow, and the refusal of every expression that the language lacks.

use super::bare;
use super::function::{Checker, Target};
use crate::tree::{Arm, Condition, ExprKind, LabelId};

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
                let otherwise = branch.else_branch.as_ref().map(|(_, otherwise)| Box::new(self.expr(otherwise)));
                ExprKind::If(conditions, then, otherwise)
            }
            syn::Expr::Match(branch) => {
                let subject = self.boxed(&branch.expr);
                let is_reference = self.is_reference(&subject);
                ExprKind::Match(subject, branch.arms.iter().map(|arm| self.arm(arm, is_reference)).collect())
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
                Some(id) => ExprKind::Break(id, exit.expr.as_ref().map(|value| Box::new(self.expr(value)))),
                None => self.refuse(exit, "this `break` is outside any loop or block that it could leave"),
            },
            syn::Expr::Continue(next) => match self.target(&next.label) {
                Some(id) => ExprKind::Continue(id),
                None => self.refuse(next, "this `continue` is outside any loop that it could resume"),
            },
            syn::Expr::Return(exit) => ExprKind::Return(exit.expr.as_ref().map(|value| Box::new(self.expr(value)))),
            _ => self.refuse(source, refusal(source)),
        }
    }

    pub fn labelled<T>(
        &mut self,
        name: &Option<syn::Label>,
        is_loop: bool,
        check: impl FnOnce(&mut Self) -> T,
    ) -> (LabelId, T) {
        let id = self.labels;
        self.labels += 1;
        self.targets.push(Target { id, name: name.as_ref().map(|label| label.name.ident.clone()), is_loop });
        let checked = check(self);
        self.targets.pop();
        (id, checked)
    }

    fn target(&self, name: &Option<syn::Lifetime>) -> Option<LabelId> {
        let is_named = |target: &&Target| match name {
            Some(name) => target.name.as_ref() == Some(&name.ident),
            None => target.is_loop,
        };
        self.targets.iter().rev().find(is_named).map(|target| target.id)
    }

    /// Splits an `&&` chain that holds a `let`. Its bindings stay in the current scope.
    fn conditions(&mut self, source: &syn::Expr) -> Vec<Condition> {
        match bare(source) {
            syn::Expr::Let(test) => {
                let subject = self.operand(&test.expr);
                vec![Condition::Let(self.pattern(&test.pat, self.is_reference(&subject)), subject)]
            }
            syn::Expr::Binary(chain) if holds_let(source) => {
                let mut conditions = self.conditions(&chain.left);
                conditions.extend(self.conditions(&chain.right));
                conditions
            }
            test => vec![Condition::Test(self.operand(test))],
        }
    }

    fn arm(&mut self, arm: &syn::Arm, is_reference: bool) -> Arm {
        super::refuse_cfg(&arm.attrs, self.report);
        self.scoped(|checker| Arm {
            pattern: checker.pattern(&arm.pat, is_reference),
            guard: arm.guard.as_ref().map_or_else(Vec::new, |(_, guard)| checker.conditions(guard)),
            value: checker.expr(&arm.body),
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
        syn::Expr::Closure(_) => {
            "closures are not supported in a monoid; use a loop, `match` or a `#[monoid]` function"
        }
        syn::Expr::Unsafe(_) | syn::Expr::RawAddr(_) => {
            "`unsafe` code and raw pointers are not supported in a monoid; use `to_bits`, `from_bits` or an index"
        }
        syn::Expr::Async(_) | syn::Expr::Await(_) => {
            "`async` code is not supported in a monoid; compute the value first"
        }
        syn::Expr::Range(_) => {
            "a range is only supported in `for`, in a pattern and with `contains`; loop over the indices"
        }
        _ => "this kind of expression is not supported in a monoid; see the language page of the documentation",
    }
}
