//! The fields that each statement of `join` depends on, so that those of shared fields can be left out.

use super::{candidates, field_of, name_of};
use crate::back::member_name;
use crate::tree::{Body, Expr, ExprKind, HoleId, LocalId, Statement};

/// A statement, or the tail.
#[derive(Default)]
pub struct Step {
    /// The C names of the fields that it uses, itself or through locals.
    pub members: Vec<String>,
    /// The callee, where the step is `self.field.join(later.field)`.
    pub delegation: Option<HoleId>,
    locals: Vec<LocalId>,
}

/// `None` where the body uses a state as a whole, or returns early.
pub fn of(body: &Body) -> Option<Vec<Step>> {
    let states = [name_of(&body.parameters[0].pattern.shape)?, name_of(&body.parameters[1].pattern.shape)?];
    let statements = body.block.statements.iter().map(|statement| match statement {
        Statement::Let { pattern, .. } => (statement.exprs(), pattern.shape.bindings()),
        Statement::Expr(expr) => (vec![expr], Vec::new()),
    });
    let mut steps = Vec::new();
    for (exprs, locals) in statements.chain(body.block.tail.as_deref().map(|tail| (vec![tail], Vec::new()))) {
        let delegation = exprs.first().filter(|_| locals.is_empty()).and_then(|expr| delegation(expr, states));
        let mut step = Step { members: Vec::new(), delegation, locals };
        exprs.into_iter().try_for_each(|expr| step.add(body, states, expr))?;
        steps.push(step);
    }
    // Steps that share a local stand or fall together.
    let mut groups: Vec<Step> = Vec::new();
    for step in &steps {
        let mut merged = Step { members: step.members.clone(), locals: step.locals.clone(), delegation: None };
        for group in groups.extract_if(.., |group| group.shares_a_local(step)) {
            merged.members.extend(group.members);
            merged.locals.extend(group.locals);
        }
        groups.push(merged);
    }
    for step in &mut steps {
        if let Some(group) = groups.iter().find(|group| group.shares_a_local(step)) {
            step.members.clone_from(&group.members);
        }
        step.members.sort();
        step.members.dedup();
    }
    Some(steps)
}

impl Step {
    fn shares_a_local(&self, other: &Self) -> bool {
        self.locals.iter().any(|local| other.locals.contains(local))
    }

    fn add(&mut self, body: &Body, states: [LocalId; 2], expr: &Expr) -> Option<()> {
        if let Some(member) = states.into_iter().find_map(|state| field_of(expr, state)) {
            self.members.push(member_name(member));
            return Some(());
        }
        match &expr.kind {
            ExprKind::Return(_) => return None,
            ExprKind::Local(local) => {
                let meant = candidates(body, local);
                states.iter().all(|state| !meant.contains(state)).then_some(())?;
                self.locals.extend(meant);
            }
            _ => {}
        }
        expr.children().into_iter().try_for_each(|child| self.add(body, states, child))
    }
}

fn delegation(expr: &Expr, [earlier, later]: [LocalId; 2]) -> Option<HoleId> {
    let ExprKind::Call(call) = &expr.kind else { return None };
    let [first, second] = &call.arguments[..] else { return None };
    (member_name(field_of(first, earlier)?) == member_name(field_of(second, later)?)).then_some(call.hole)
}
