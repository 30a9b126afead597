//! The forms of `accumulate` and `join` for a state that is split: a block's threads share some fields, its *sinks*, and
//! each keeps its own copy of the others.
//!
//! The runtime decides which fields are sinks. The text has both choices, as `@field@if kept@if a sink@`.

use super::{Form, Sink, Writer, indented, member_name};
use crate::analysis::updates::{Operator, Updates};
use crate::tree::{Body, Call, Expr, ExprKind, Passing};

/// The head of `join`, and the text of each of its statements and of its tail.
pub fn emit_steps(body: &Body) -> (String, Vec<String>) {
    let mut writer = Writer::new(body, Form::Thread);
    let (head, mut steps) = (writer.head(true), Vec::new());
    for statement in &body.block.statements {
        steps.push(indented(&writer.aside(|writer| writer.statement(statement)).0));
    }
    if let Some(tail) = &body.block.tail {
        steps.push(indented(&writer.aside(|writer| writer.deliver(tail, &Sink::Discard)).0));
    }
    (head, steps)
}

fn choice(field: usize, kept: &str, sink: &str) -> String {
    format!("@{field}@{kept}@{sink}@")
}

impl<'a> Writer<'a> {
    fn updates(&self) -> Option<&'a Updates<'a>> {
        if let Form::Split(updates) = self.form { Some(updates) } else { None }
    }

    /// What holds the field `expr`, where `base` is the state. An alias of a sink is a view of its slots.
    pub(super) fn owner(&self, expr: &Expr, base: String) -> String {
        let aliased = self.updates().and_then(|all| all.aliased.iter().find(|(place, _)| std::ptr::eq(*place, expr)));
        aliased.map_or_else(|| base.clone(), |&(_, field)| choice(field, &base, "sinks"))
    }

    /// Writes a blind update, and returns whether `expr` is one.
    pub(super) fn update(&mut self, expr: &Expr) -> bool {
        let fields = self.updates().into_iter().flat_map(|all| all.fields.iter().enumerate());
        let mut updates = fields.flat_map(|(number, field)| field.updates.iter().map(move |update| (number, update)));
        let Some((field, update)) = updates.find(|(_, update)| std::ptr::eq(update.statement, expr)) else {
            return false;
        };
        self.line(format!("@{field}@"));
        self.braced("", |writer| writer.deliver_as_written(expr, &Sink::Discard));
        self.line("@");
        self.braced("", |writer| {
            let value = writer.value(update.value);
            let value = writer.hold("auto", &value);
            let slot = writer.slot(update.place);
            let function = if matches!(update.operator, Operator::Named("sub")) { "rt::neg" } else { "" };
            writer.line(format!("{slot}.update({function}({value}));"));
        });
        self.line("@");
        true
    }

    /// The place of a blind update, in its sink.
    fn slot(&mut self, place: &Expr) -> String {
        match &place.referent().kind {
            ExprKind::Field(_, member) => format!("sinks.{}", member_name(member)),
            ExprKind::Index(base, index) => {
                let (base, index) = (self.slot(base), self.value(index));
                self.hold("auto", &format!("{base}.at({index}, fault)"))
            }
            _ => self.value(place),
        }
    }

    /// A call of `len` or of `accumulate` on a field.
    pub(super) fn split_call(&mut self, call: &Call) -> Option<String> {
        let updates = self.updates()?;
        let is_this = |expr: &Expr| matches!(&expr.kind, ExprKind::Call(other) if std::ptr::eq(other, call));
        if let Some((_, member)) = updates.lengths.iter().find(|(expr, _)| is_this(expr)) {
            let Passing::Mutable(state) = self.body.parameters[0].passing else { return None };
            return Some(format!("decltype(${state}::{})::size()", member_name(member)));
        }
        let field = updates.fields.iter().position(|field| field.delegations.iter().any(|(expr, _)| is_this(expr)))?;
        let (receiver, member) = (self.value(&call.arguments[0]), member_name(updates.fields[field].member));
        let arguments: String =
            self.in_order(call.arguments[1..].iter()).iter().map(|each| format!("{each}, ")).collect();
        Some(format!("${}({receiver}, {}{arguments}fault)", call.hole, choice(field, "", &format!("sinks.{member}, "))))
    }
}
