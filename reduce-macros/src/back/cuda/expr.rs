//! Expressions. Each gives C that only reads, after writing its effects as statements.

use quote::ToTokens;

use super::{Sink, Writer, callback_name, field_name, member_name, tag_name};
use crate::tree::{Aggregate, Call, Callee, Expr, ExprKind, HoleId, Operation};

impl Writer<'_> {
    pub(super) fn value(&mut self, expr: &Expr) -> String {
        match &expr.kind {
            ExprKind::Constant(id) => format!("${id}"),
            ExprKind::Local(local) => match local.shadowed {
                Some(hole) if !self.body.locals[local.id].is_reducer => format!("${hole}"),
                _ => self.local(local.id),
            },
            ExprKind::Field(base, member) => {
                let base = self.place(base);
                format!("{}.{}", self.owner(expr, base), member_name(member))
            }
            ExprKind::Index(base, index) => {
                let base = self.place(base);
                let (effects, index) = self.aside(|writer| writer.value(index));
                let base = if effects.is_empty() { base } else { self.hold("auto&&", &base) };
                self.lines.extend(effects);
                format!("{base}.at({index}, fault)")
            }
            ExprKind::Slice { .. } => self.slice(expr, Self::place),
            ExprKind::Deref(inner) => self.value(inner),
            ExprKind::Lent(_, inner) => self.place(inner),
            ExprKind::Borrow { mutable: true, place } => self.mutable_place(place),
            ExprKind::Borrow { place, .. } => self.place(place),
            ExprKind::Operator(operation, operands) => operator(*operation, &self.in_order(operands.iter())),
            ExprKind::Compare(comparison, left, right) => {
                let operands = self.in_order([&**left, right].into_iter());
                format!(
                    "(rt::promoted({}) {} rt::promoted({}))",
                    operands[0],
                    comparison.to_token_stream(),
                    operands[1]
                )
            }
            ExprKind::ShortCircuit { all, left, right } => self.short_circuit(*all, left, right),
            ExprKind::Cast(ty, value, _) => format!("rt::as<${ty}>({})", self.value(value)),
            ExprKind::Build(ty, aggregate) if self.is_warp() => self.build_in_place(*ty, aggregate),
            ExprKind::Build(ty, aggregate) => self.aggregate(*ty, aggregate),
            ExprKind::Call(call) => {
                let call = self.call(call);
                let name = self.fresh("t");
                self.declare_result(&name, &call);
                name
            }
            ExprKind::Lambda(lambda) => self.lambda(lambda),
            ExprKind::Typed(ty, inner) => {
                let name = self.fresh("t");
                self.declare_empty(*ty, &name);
                self.deliver(inner, &Sink::Assign(name.clone()));
                name
            }
            _ => unreachable!("control flow is `Typed` wherever its value is used"),
        }
    }

    /// Like `value`, but the result outlives the C statement that it is used in.
    pub(super) fn place(&mut self, expr: &Expr) -> String {
        let value = self.value(expr);
        match expr.kind {
            ExprKind::Build(..) if self.is_warp() => value,
            ExprKind::Operator(..)
            | ExprKind::Compare(..)
            | ExprKind::ShortCircuit { .. }
            | ExprKind::Cast(..)
            | ExprKind::Build(..) => self.hold("auto", &value),
            _ => value,
        }
    }

    /// Like `place`, but a const is copied first, as Rust does when one is borrowed mutably.
    pub(super) fn mutable_place(&mut self, expr: &Expr) -> String {
        if matches!(expr.kind, ExprKind::Slice { .. }) {
            return self.slice(expr, Self::mutable_place);
        }
        let place = self.place(expr);
        if is_in_constant(expr) { self.hold("auto", &place) } else { place }
    }

    fn slice(&mut self, expr: &Expr, place: fn(&mut Self, &Expr) -> String) -> String {
        let ExprKind::Slice { array, start, end, inclusive } = &expr.kind else { unreachable!("it is a slice") };
        let array = place(self, array);
        let array = self.hold("auto&&", &array);
        let mut bounds = self.in_order(start.as_deref().into_iter().chain(end.as_deref()));
        let end = end.as_ref().and_then(|_| bounds.pop()).unwrap_or_else(|| format!("{array}.size()"));
        let start = bounds.pop().unwrap_or_else(|| "0".to_owned());
        self.number(&format!("rt::slice<{inclusive}>({array}, {start}, {end}, fault)"))
    }

    pub(super) fn is_alias(&self, expr: &Expr) -> bool {
        expr.access(&self.body.locals).is_reference()
    }

    /// Evaluates left to right: an operand is read early when a later one has effects.
    pub(super) fn in_order<'e>(&mut self, operands: impl Iterator<Item = &'e Expr>) -> Vec<String> {
        let parts = operands.map(|operand| self.aside_operand(operand)).collect();
        self.sequence_parts(parts)
    }

    fn aside_operand(&mut self, operand: &Expr) -> Part {
        let (effects, value) = self.aside(|writer| writer.value(operand));
        let is_settled = matches!(
            operand.kind,
            ExprKind::Constant(_) | ExprKind::Call(..) | ExprKind::Typed(..) | ExprKind::Lambda(_)
        );
        let declaration = if self.is_alias(operand) { "auto&&" } else { "auto" };
        Part { effects, value, declaration: (!is_settled).then(|| declaration.to_owned()) }
    }

    fn sequence_parts(&mut self, parts: Vec<Part>) -> Vec<String> {
        let last_effect = parts.iter().rposition(|part| !part.effects.is_empty()).unwrap_or(0);
        let settle = |(position, part): (usize, Part)| {
            self.lines.extend(part.effects);
            match part.declaration {
                Some(declaration) if position < last_effect => self.hold(&declaration, &part.value),
                _ => part.value,
            }
        };
        parts.into_iter().enumerate().map(settle).collect()
    }

    pub(super) fn call(&mut self, call: &Call) -> String {
        if let Some(split) = self.split_call(call) {
            return split;
        }
        let (Call { hole: id, callee, arguments, .. }, mut parts) = (call, Vec::new());
        for (position, argument) in arguments.iter().enumerate() {
            parts.push(if position == 0 && matches!(callee, Callee::Method(..)) {
                let (effects, value) = self.aside(|writer| writer.mutable_place(argument));
                // Only the callee knows whether it takes a copy of its receiver or changes it.
                Part { effects, value, declaration: Some(format!("$receiver{id}")) }
            } else {
                self.aside_operand(argument)
            });
        }
        let arguments: String = self.sequence_parts(parts).iter().map(|argument| format!("{argument}, ")).collect();
        let function = if let Callee::Callback(own) = callee { callback_name(own) } else { format!("${id}") };
        format!("{function}({arguments}fault)")
    }

    pub(super) fn assign(&mut self, operation: Option<Operation>, place: &Expr, value: &Expr) {
        let value = self.aside_operand(value);
        let (effects, target) = self.aside(|writer| writer.mutable_place(place));
        let operands = self.sequence_parts(vec![value, Part { effects, value: target, declaration: None }]);
        let (value, target) = (&operands[0], &operands[1]);
        let value =
            operation.map_or_else(|| value.clone(), |operation| operator(operation, &[target.clone(), value.clone()]));
        if self.is_warp() {
            return self.assign_together(place, target, &value);
        }
        self.line(format!("{target} = {value};"));
    }

    fn short_circuit(&mut self, all: bool, left: &Expr, right: &Expr) -> String {
        let left = self.value(left);
        let (effects, right) = self.aside(|writer| writer.value(right));
        if effects.is_empty() {
            return format!("({left} {} {right})", if all { "&&" } else { "||" });
        }
        let result = self.hold("bool", &left);
        self.braced(&format!("if ({}{result})", if all { "" } else { "!" }), |writer| {
            writer.lines.extend(effects);
            writer.line(format!("{result} = {right};"));
        });
        result
    }

    fn aggregate(&mut self, ty: HoleId, aggregate: &Aggregate) -> String {
        match aggregate {
            Aggregate::Tuple(items) => format!("${ty}{{{}}}", self.in_order(items.iter()).join(", ")),
            Aggregate::Array(items) => format!("${ty}{{{{{}}}}}", self.in_order(items.iter()).join(", ")),
            Aggregate::Repeat(item, _) => format!("${ty}::repeat({})", self.value(item)),
            Aggregate::Some(value) => format!("${ty}{{true, {}}}", self.value(value)),
            Aggregate::Struct { variant, fields, rest, .. } => {
                let mut values = self.in_order(fields.iter().map(|(_, value)| value).chain(rest.as_deref()));
                let start = values.split_off(fields.len()).pop().unwrap_or_else(|| "{}".to_owned());
                let name = self.hold(&format!("${ty}"), &start);
                variant.iter().for_each(|variant| self.line(format!("{name}.tag = {name}.{};", tag_name(variant))));
                for ((member, _), value) in fields.iter().zip(values) {
                    self.line(format!("{name}.{} = {value};", field_name(variant.as_ref(), member)));
                }
                name
            }
        }
    }
}

/// An operand whose statements are not yet written.
struct Part {
    effects: Vec<String>,
    value: String,
    /// How to declare an early read of it, or `None` when no effect can change it.
    declaration: Option<String>,
}

fn operator(Operation { hole, .. }: Operation, operands: &[String]) -> String {
    format!("${hole}({}$fault{hole})", operands.join(", "))
}

fn is_in_constant(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Constant(_) => true,
        ExprKind::Field(base, _) | ExprKind::Index(base, _) | ExprKind::Slice { array: base, .. } => {
            is_in_constant(base)
        }
        _ => false,
    }
}
