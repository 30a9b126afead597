//! How `accumulate` uses each field of its state.
//!
//! A *blind update*, such as `self.bins[k] += 1`, combines a value into a slot and learns nothing of it. Where a field
//! has no other use, threads can share one copy of it.

use quote::ToTokens;

use super::{candidates, contains, field_of, local_of, name_of};
use crate::tree::{
    Access, Block, Body, Call, Callee, Condition, Expr, ExprKind, HoleId, HoleKind, LocalId, Operation, Sequence,
    Statement,
};

pub struct Updates<'a> {
    pub fields: Vec<Field<'a>>,
    /// What must hold of the holes, or else nothing here does.
    pub guards: Vec<Guard>,
    /// The places of which a local is made an alias, each with the number of its field.
    pub aliased: Vec<(&'a Expr, usize)>,
    /// Each `self.field.len()`, with its field.
    pub lengths: Vec<(&'a Expr, &'a syn::Member)>,
}

pub struct Field<'a> {
    pub member: &'a syn::Member,
    pub updates: Vec<Update<'a>>,
    /// Each call `self.field.accumulate(..)` outside a loop.
    pub delegations: Vec<(&'a Expr, &'a Call)>,
    pub has_other_uses: bool,
}

pub struct Update<'a> {
    pub statement: &'a Expr,
    pub place: &'a Expr,
    pub value: &'a Expr,
    pub operator: Operator,
    /// The number of indices between the field and the slot.
    pub depth: usize,
}

#[derive(Clone, Copy)]
pub enum Operator {
    /// A function of the prelude. `count` adds zero or one, at most once for each element. `raise` and `lower` assign
    /// after a comparison.
    Named(&'static str),
    Callee(HoleId),
}

pub enum Guard {
    /// The two holes have one fill.
    Same(HoleId, HoleId),
    /// The method does not change its receiver.
    Reads(HoleId),
    /// The method is an array's `len`.
    Length(HoleId),
    /// The operator is not a user's.
    BuiltIn(HoleId),
}

/// `None` where the body uses its state as a whole.
pub fn of(body: &Body) -> Option<Updates<'_>> {
    let state = name_of(&body.parameters[0].pattern.shape)?;
    let found = Updates { fields: Vec::new(), guards: Vec::new(), aliased: Vec::new(), lengths: Vec::new() };
    let mut search =
        Search { body, state, found, aliases: Vec::new(), explained: Vec::new(), is_whole: false, is_nested: false };
    search.block(&body.block);
    body.block.exprs().into_iter().for_each(|expr| search.expr(expr, false));
    (!search.is_whole).then_some(search.found)
}

struct Search<'a> {
    body: &'a Body,
    state: LocalId,
    found: Updates<'a>,
    /// The locals that are references into a field, each with that field and its depth in it.
    aliases: Vec<(LocalId, usize, usize)>,
    /// The mentions of fields and aliases whose use is known.
    explained: Vec<&'a Expr>,
    is_whole: bool,
    /// An update or a delegation holds no other, since each has its own two forms in C.
    is_nested: bool,
}

/// A slot, or an array of them, in a field.
struct Slot<'a> {
    mention: &'a Expr,
    field: usize,
    depth: usize,
}

impl<'a> Search<'a> {
    fn field(&mut self, member: &'a syn::Member) -> usize {
        let fields = &mut self.found.fields;
        let name = crate::back::member_name(member);
        fields.iter().position(|field| crate::back::member_name(field.member) == name).unwrap_or_else(|| {
            fields.push(Field { member, updates: Vec::new(), delegations: Vec::new(), has_other_uses: false });
            fields.len() - 1
        })
    }

    fn slot(&mut self, place: &'a Expr) -> Option<Slot<'a>> {
        let place = place.referent();
        if let ExprKind::Index(base, _) = &place.kind {
            return self.slot(base).map(|slot| Slot { depth: slot.depth + 1, ..slot });
        }
        if let Some(member) = field_of(place, self.state) {
            return Some(Slot { mention: place, field: self.field(member), depth: 0 });
        }
        let &(_, field, depth) = self.aliases.iter().find(|alias| Some(alias.0) == local_of(place))?;
        Some(Slot { mention: place, field, depth })
    }

    fn alias(&mut self, local: Option<LocalId>, place: &'a Expr, deeper: usize) {
        let local = local.filter(|&id| self.body.locals[id].access == Access::Mutable && !self.body.locals[id].is_mut);
        let local = local.filter(|_| !self.is_nested);
        if let Some((local, Slot { mention, field, depth })) = local.and_then(|id| Some((id, self.slot(place)?))) {
            self.aliases.push((local, field, depth + deeper));
            self.explained.push(mention);
            self.found.aliased.push((mention, field));
        }
    }

    fn block(&mut self, block: &'a Block) {
        for statement in &block.statements {
            if let Statement::Let { pattern, value: Some(value), otherwise: None, .. } = statement {
                self.alias(name_of(&pattern.shape), value, 0);
            }
        }
    }

    fn expr(&mut self, expr: &'a Expr, is_in_loop: bool) {
        if let ExprKind::For(repeat) = &expr.kind {
            for part in repeat.sequence.parts() {
                if let Sequence::Array { array, item, .. } = part {
                    self.alias(name_of(item), array, 1);
                }
            }
        }
        expr.block().into_iter().for_each(|block| self.block(block));
        let (is_explained, was_nested) = (contains(&self.explained, expr), self.is_nested);
        match &expr.kind {
            ExprKind::Field(_, member) if field_of(expr, self.state).is_some() => {
                let field = self.field(member);
                self.found.fields[field].has_other_uses |= !is_explained;
                return;
            }
            ExprKind::Local(local) => {
                let meant = candidates(self.body, local);
                self.is_whole |= meant.contains(&self.state);
                for &(_, field, _) in self.aliases.iter().filter(|alias| meant.contains(&alias.0)) {
                    self.found.fields[field].has_other_uses |= !is_explained;
                }
            }
            ExprKind::Call(call) => self.call(expr, call, is_in_loop),
            _ if !was_nested => self.is_nested = self.update(expr, is_in_loop).is_some(),
            _ => {}
        }
        let is_in_loop = is_in_loop || expr.repeats();
        expr.children().into_iter().for_each(|child| self.expr(child, is_in_loop));
        self.is_nested = was_nested;
    }

    fn call(&mut self, expr: &'a Expr, call: &'a Call, is_in_loop: bool) {
        let Some(receiver) = call.arguments.first().map(Expr::referent) else { return };
        let Some(member) = field_of(receiver, self.state) else { return };
        if call.callee.name() == "len" && call.arguments.len() == 1 {
            self.found.guards.push(Guard::Length(call.hole));
            self.found.lengths.push((expr, member));
        } else if call.callee.name() == "accumulate" && !is_in_loop && !self.is_nested {
            self.is_nested = true;
            let field = self.field(member);
            self.found.fields[field].delegations.push((expr, call));
        } else {
            return;
        }
        self.explained.push(receiver);
    }

    fn update(&mut self, statement: &'a Expr, is_in_loop: bool) -> Option<()> {
        let mut guards = Vec::new();
        let Form { assignment, place, again, value, mut operator } = Form::of(statement, &mut guards)?;
        let Slot { mention, field, depth } = self.slot(place)?;
        if let Some(again) = again {
            // The place is computed twice, and must be the same both times.
            self.is_pure(statement, assignment, again, &mut guards).then_some(())?;
            let mention = self.slot(again)?.mention;
            self.explained.push(mention);
        }
        if matches!(operator, Operator::Named("add")) && !is_in_loop && self.is_zero_or_one(value) {
            operator = Operator::Named("count");
        }
        self.explained.push(mention);
        self.found.guards.extend(guards);
        self.found.fields[field].updates.push(Update { statement, place, value, operator, depth });
        Some(())
    }

    /// Whether the statement changes nothing but by its one assignment.
    fn is_pure(&self, statement: &Expr, assignment: &Expr, slot: &Expr, guards: &mut Vec<Guard>) -> bool {
        let mut is_pure = true;
        statement.visit(&mut |expr| match &expr.kind {
            ExprKind::Assign { .. } => is_pure &= std::ptr::eq(expr, assignment),
            ExprKind::Borrow { mutable, .. } => is_pure &= !mutable,
            ExprKind::For(_) => is_pure = false,
            ExprKind::Call(Call { hole, callee, arguments, .. }) => {
                let receivers = usize::from(matches!(callee, Callee::Method(..)));
                is_pure &= arguments[receivers..].iter().all(|each| each.access(&self.body.locals) != Access::Mutable);
                if receivers == 1 && !std::ptr::eq(&arguments[0], slot) {
                    guards.push(Guard::Reads(*hole));
                }
            }
            _ => {}
        });
        is_pure
    }

    fn is_zero_or_one(&self, value: &Expr) -> bool {
        let yields = |block: &Block| block.tail.as_ref().is_some_and(|tail| self.is_zero_or_one(tail));
        match &value.kind {
            ExprKind::Constant(hole) => {
                let HoleKind::Constant(tokens) = &self.body.holes[*hole].kind else { return false };
                syn::parse2::<syn::LitInt>(tokens.clone())
                    .is_ok_and(|number| ["0", "1"].contains(&number.base10_digits()))
            }
            ExprKind::Typed(_, inner) => self.is_zero_or_one(inner),
            ExprKind::Block(None, block) => yields(block),
            ExprKind::If(_, then, Some(otherwise)) => yields(then) && self.is_zero_or_one(otherwise),
            _ => false,
        }
    }
}

/// One way to write an update.
struct Form<'a> {
    assignment: &'a Expr,
    place: &'a Expr,
    /// Where the statement reads the place.
    again: Option<&'a Expr>,
    value: &'a Expr,
    operator: Operator,
}

impl<'a> Form<'a> {
    fn of(statement: &'a Expr, guards: &mut Vec<Guard>) -> Option<Self> {
        match &statement.kind {
            ExprKind::Assign { operator: Some(Operation { name, hole }), place, value } => {
                guards.push(Guard::BuiltIn(*hole));
                Some(Self { assignment: statement, place, again: None, value, operator: Operator::Named(name) })
            }
            // `slot = slot + value`, or `slot = slot.max(value)`.
            ExprKind::Assign { operator: None, place, value } => {
                let (operator, operands) = match &value.kind {
                    ExprKind::Operator(Operation { name, hole }, operands) if *name != "sub" => {
                        guards.push(Guard::BuiltIn(*hole));
                        (Operator::Named(name), operands)
                    }
                    ExprKind::Call(call) => (Operator::Callee(call.hole), &call.arguments),
                    _ => return None,
                };
                let [first, second] = &operands[..] else { return None };
                let (again, value) =
                    [(first, second), (second, first)].into_iter().find(|(again, _)| is_same(place, again, guards))?;
                Some(Self { assignment: statement, place, again: Some(again), value, operator })
            }
            // `if value > slot { slot = value }`.
            ExprKind::If(conditions, then, None) => {
                let ([Condition::Test(test)], &[assignment]) = (&conditions[..], &then.exprs()[..]) else {
                    return None;
                };
                let ExprKind::Compare(comparison, left, right) = &test.kind else { return None };
                let ExprKind::Assign { operator: None, place, value } = &assignment.kind else { return None };
                let (low, high) = match comparison {
                    syn::BinOp::Lt(_) | syn::BinOp::Le(_) => (left, right),
                    syn::BinOp::Gt(_) | syn::BinOp::Ge(_) => (right, left),
                    _ => return None,
                };
                let (again, _, name) = [(low, high, "raise"), (high, low, "lower")]
                    .into_iter()
                    .find(|(again, other, _)| is_same(place, again, guards) && is_same(value, other, guards))?;
                Some(Self { assignment, place, again: Some(again), value, operator: Operator::Named(name) })
            }
            _ => None,
        }
    }
}

/// Whether two expressions are alike, given the guards that this adds if they are.
fn is_same(a: &Expr, b: &Expr, guards: &mut Vec<Guard>) -> bool {
    let (a, b, before) = (a.referent(), b.referent(), guards.len());
    let mut holes = |a: HoleId, b: HoleId| {
        guards.push(Guard::Same(a, b));
        true
    };
    let is_alike = match (&a.kind, &b.kind) {
        (ExprKind::Constant(a), ExprKind::Constant(b)) | (ExprKind::Cast(a, ..), ExprKind::Cast(b, ..)) => {
            holes(*a, *b)
        }
        (ExprKind::Local(a), ExprKind::Local(b)) => {
            a.id == b.id && a.shadowed.zip(b.shadowed).map_or(a.shadowed == b.shadowed, |(a, b)| holes(a, b))
        }
        (ExprKind::Call(a), ExprKind::Call(b)) => a.callee.name() == b.callee.name() && holes(a.hole, b.hole),
        (ExprKind::Field(_, a), ExprKind::Field(_, b)) => {
            a.to_token_stream().to_string() == b.to_token_stream().to_string()
        }
        (ExprKind::Operator(a, _), ExprKind::Operator(b, _)) => holes(a.hole, b.hole),
        (ExprKind::Index(..), ExprKind::Index(..)) => true,
        _ => false,
    };
    let (a, b) = (a.children(), b.children());
    let is_same = is_alike && a.len() == b.len() && a.into_iter().zip(b).all(|(a, b)| is_same(a, b, guards));
    guards.truncate(if is_same { guards.len() } else { before });
    is_same
}
