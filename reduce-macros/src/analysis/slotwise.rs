//! Loops whose turns touch different slots, such as `for k in 0..N { self.bins[k] += later.bins[k] }`. The lanes of a
//! warp can share the turns.

use super::{candidates, local_of, name_of, path_of};
use crate::back::member_name;
use crate::tree::{
    Access, Block, Body, Call, Callee, Expr, ExprKind, ForLoop, HoleId, LabelId, LocalId, Sequence, Shape, Statement,
};

/// What remains to be shown.
#[derive(Default)]
pub struct Slotwise {
    /// The locals whose slots may be written. They must be in memory that all lanes share.
    pub written: Vec<LocalId>,
    /// Methods that must not change their receivers.
    pub readers: Vec<HoleId>,
    pub has_inner_loop: bool,
}

pub fn of_loop(body: &Body, repeat: &ForLoop) -> Option<Slotwise> {
    let (mut counter, mut walked) = (None, Vec::new());
    for part in repeat.sequence.parts() {
        match part {
            Sequence::Range { item, .. } | Sequence::Enumerate(item, _) => counter = counter.or(name_of(item)),
            Sequence::Array { array, item, .. } if binds_mutably(body, item) => {
                // The borrow keeps the body from reaching this array any other way.
                walked.push(local_of(path_of(array).0)?);
            }
            _ => {}
        }
    }
    let first_inner = *repeat.bindings.iter().min()?;
    let mut found = of_block(body, &repeat.block, first_inner, counter, Some(repeat.label))?;
    found.written.extend(walked);
    Some(found)
}

/// The same for a function whose calls differ in their second parameter.
pub fn of_function(body: &Body) -> Option<Slotwise> {
    let counter = name_of(&body.parameters[1].pattern.shape)?;
    of_block(body, &body.block, counter, Some(counter), None)
}

fn binds_mutably(body: &Body, shape: &Shape) -> bool {
    shape.bindings().iter().any(|&id| body.locals[id].access == Access::Mutable)
}

fn of_block(
    body: &Body,
    block: &Block,
    first_inner: LocalId,
    counter: Option<LocalId>,
    label: Option<LabelId>,
) -> Option<Slotwise> {
    let counter = counter.filter(|&id| !body.locals[id].is_mut);
    let mut search = Search { body, first_inner, counter, label, found: Slotwise::default(), uses: Vec::new() };
    for statement in &block.statements {
        let borrows = matches!(statement, Statement::Let { pattern, .. } if binds_mutably(body, &pattern.shape));
        let intent = if borrows { Intent::Write } else { Intent::Read };
        statement.exprs().into_iter().try_for_each(|expr| search.expr(expr, intent))?;
    }
    block.tail.iter().try_for_each(|tail| search.expr(tail, Intent::Read))?;
    let Search { uses, found, .. } = search;
    let overlap =
        |a: &Use, b: &Use| a.local == b.local && (a.member.is_none() || b.member.is_none() || a.member == b.member);
    uses.iter().all(|a| uses.iter().all(|b| !overlap(a, b) || a.counted_at == b.counted_at)).then_some(found)
}

/// A use of something from outside that could change.
struct Use {
    local: LocalId,
    member: Option<String>,
    /// The step of its path that the counter indexes.
    counted_at: Option<usize>,
}

#[derive(Clone, Copy)]
enum Intent {
    Read,
    Receive(HoleId),
    Write,
}

struct Search<'a> {
    body: &'a Body,
    /// Locals and labels are numbered in the order of the source, so the lower ones are from outside.
    first_inner: LocalId,
    counter: Option<LocalId>,
    label: Option<LabelId>,
    found: Slotwise,
    uses: Vec<Use>,
}

impl Search<'_> {
    fn expr(&mut self, expr: &Expr, intent: Intent) -> Option<()> {
        let intent = if expr.access(&self.body.locals) == Access::Mutable { Intent::Write } else { intent };
        let (base, steps) = path_of(expr);
        for step in &steps {
            if let ExprKind::Index(_, index) = &step.kind {
                self.expr(index, Intent::Read)?;
            }
        }
        let (mut first, mut others) = (Intent::Read, Intent::Read);
        match &base.kind {
            ExprKind::Local(local) => {
                return candidates(self.body, local).into_iter().try_for_each(|id| self.note(id, &steps, intent));
            }
            // A closure can change what it has captured, and its form in C is for one thread or for a warp.
            ExprKind::Lambda(_) | ExprKind::Call(Call { callee: Callee::Callback(_), .. }) => return None,
            ExprKind::Return(_) if self.label.is_some() => return None,
            ExprKind::Break(target, _) if Some(*target) <= self.label => return None,
            ExprKind::Continue(target) if Some(*target) < self.label => return None,
            ExprKind::Assign { .. } => first = Intent::Write,
            ExprKind::Slice { .. } => first = intent,
            ExprKind::Call(call) if matches!(call.callee, Callee::Method(..)) => first = Intent::Receive(call.hole),
            _ => {}
        }
        self.found.has_inner_loop |= matches!(base.kind, ExprKind::For(_) | ExprKind::Loop(..));
        // `ref mut` and `iter_mut` borrow with no `&mut` in sight.
        if self.has_mutable_binding() && (base.block().is_some() || matches!(base.kind, ExprKind::Match(..))) {
            (first, others) = (Intent::Write, Intent::Write);
        }
        let intents = std::iter::once(first).chain(std::iter::repeat(others));
        base.children().into_iter().zip(intents).try_for_each(|(child, intent)| self.expr(child, intent))
    }

    fn has_mutable_binding(&self) -> bool {
        self.body.locals[self.first_inner..].iter().any(|local| local.access == Access::Mutable)
    }

    fn note(&mut self, id: LocalId, steps: &[&Expr], intent: Intent) -> Option<()> {
        let local = &self.body.locals[id];
        let can_change = local.is_mut || local.access == Access::Mutable || local.deferred.is_some();
        if id >= self.first_inner || !can_change {
            return Some(());
        }
        let is_counted = |step: &&Expr| matches!(&step.kind, ExprKind::Index(_, index) if local_of(index).is_some() && local_of(index) == self.counter);
        let counted_at = steps.iter().position(is_counted);
        match (counted_at, intent) {
            (Some(_), _) => self.found.written.push(id),
            (None, Intent::Read) => {}
            (None, Intent::Receive(hole)) => self.found.readers.push(hole),
            (None, Intent::Write) => return None,
        }
        let member = steps.first().and_then(|step| match &step.kind {
            ExprKind::Field(_, member) => Some(member_name(member)),
            _ => None,
        });
        self.uses.push(Use { local: id, member, counted_at });
        Some(())
    }
}
