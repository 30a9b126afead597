//! The form of a function that a whole warp runs. `warp.cuh` in the runtime has what it calls.
//!
//! Every lane computes the same small values in its own registers. A large value exists once, in the warp's arena, and
//! the lanes copy it together. Only C++ knows which values are large, so every variable is declared through a `Held`.

use super::sequence::Walk;
use super::{Form, Sink, Writer, callback_parameter, field_name, tag_name};
use crate::analysis::{path_of, slotwise};
use crate::tree::{Access, Aggregate, Expr, ExprKind, ForLoop, HoleId, Passing, Shape};

impl Writer<'_> {
    pub(super) fn is_warp(&self) -> bool {
        matches!(self.form, Form::Warp)
    }

    /// The arena is a stack, so the result, which outlives the rest, comes first.
    pub(super) fn declare_warp_result(&mut self, ty: HoleId) {
        self.line(format!("auto result = rt::fresh<${ty}>(fault);"));
    }

    pub(super) fn warp_head(&mut self) -> String {
        let body = self.body;
        self.declare_warp_result(body.output);
        let names: Vec<_> = body.parameters.iter().map(|_| self.fresh("argument")).collect();
        let all = || body.parameters.iter().zip(&names);
        let changed = all().filter(|(parameter, _)| matches!(parameter.passing, Passing::Mutable(_)));
        let changed: String = changed.map(|(_, name)| format!(", {name}")).collect();
        // `unchanging` cannot tell what a slice overlaps, or what a closure changes.
        let changes_more = all().any(|(parameter, _)| {
            matches!(parameter.passing, Passing::Slice(_, Access::Mutable) | Passing::Function(_))
        });
        let mut parameters = String::new();
        for (parameter, name) in all() {
            match (&parameter.pattern.shape, &parameter.passing) {
                (Shape::Bind(id, inner), Passing::Value(_))
                    if matches!(**inner, Shape::Any)
                        && !changes_more
                        && !body.locals[*id].is_mut
                        && body.locals[*id].access == Access::Value =>
                {
                    self.declare_held(&self.local(*id), &format!("rt::unchanging(fault, {name}{changed})"));
                }
                (shape, Passing::Value(_)) => {
                    let copy = self.hold("auto", name);
                    self.bind(shape, &copy);
                }
                (shape, _) => self.bind(shape, name),
            }
            parameters += &match parameter.passing {
                Passing::Value(ty) => format!("rt::Passed<${ty}> {name}, "),
                Passing::Shared(ty) => format!("const ${ty}& {name}, "),
                Passing::Mutable(ty) => format!("${ty}& {name}, "),
                Passing::Slice(ty, _) => format!("rt::Slice<${ty}> {name}, "),
                Passing::Function(ref own) => callback_parameter(own),
                Passing::Reducer => unreachable!("`join_parallel` has no such form"),
            };
        }
        format!("{}RT_FN rt::Held<${}> $name({parameters}rt::Warp& fault) {{\n", self.callback_types(), body.output)
    }

    pub(super) fn declare_held(&mut self, name: &str, held: &str) {
        let owner = self.fresh("held");
        self.line(format!("auto {owner} = {held};"));
        self.line(format!("auto& {name} = rt::open({owner});"));
    }

    /// `declaration` is `auto`, or the hole that says whether a method changes its receiver.
    pub(super) fn declare_copy(&mut self, declaration: &str, name: &str, value: &str) {
        let function = match declaration.strip_prefix("$receiver") {
            Some(hole) => format!("receiver<$mutates{hole}>"),
            None => "copy_of".to_owned(),
        };
        self.declare_held(name, &format!("rt::{function}(fault, {value})"));
    }

    pub(super) fn send_together(&mut self, value: &str, sink: &Sink) {
        match sink {
            Sink::Discard => self.line(format!("(void){value};")),
            Sink::Assign(name) => self.line(format!("rt::assign({name}, {value});")),
            Sink::Return => {
                self.line(format!("rt::assign(rt::open(result), {value});"));
                self.leave();
            }
        }
    }

    pub(super) fn assign_together(&mut self, place: &Expr, target: &str, value: &str) {
        let base = path_of(place).0;
        // A reference may lead into a large value, and so may a temporary.
        let is_shared = match base.kind {
            ExprKind::Local(_) if !self.is_alias(base) => format!("rt::IS_LARGE<decltype({})>", self.value(base)),
            _ => "true".to_owned(),
        };
        self.line(format!("rt::assign<{is_shared}>({target}, {value});"));
    }

    pub(super) fn build_in_place(&mut self, ty: HoleId, aggregate: &Aggregate) -> String {
        let (paths, operands): (Vec<_>, Vec<&Expr>) = match aggregate {
            Aggregate::Tuple(items) => (0..).map(|position| format!(".m_{position}")).zip(items).unzip(),
            Aggregate::Array(items) => (0..).map(|position| format!(".items[{position}]")).zip(items).unzip(),
            Aggregate::Repeat(item, _) => (vec![String::new()], vec![item]),
            Aggregate::Some(value) => (vec![".value".to_owned()], vec![value]),
            Aggregate::Struct { variant, fields, rest, .. } => {
                let fields =
                    fields.iter().map(|(member, value)| (format!(".{}", field_name(variant.as_ref(), member)), value));
                fields.chain(rest.as_deref().map(|rest| (String::new(), rest))).unzip()
            }
        };
        let (values, name) = (self.in_order(operands.into_iter()), self.fresh("t"));
        self.declare_empty(ty, &name);
        if matches!(aggregate, Aggregate::Repeat(..)) {
            self.line(format!("rt::fill({name}, {}, fault);", values[0]));
            return name;
        }
        let flag = match aggregate {
            Aggregate::Some(_) => Some((".some".to_owned(), "true".to_owned())),
            Aggregate::Struct { variant: Some(variant), .. } => {
                Some((".tag".to_owned(), format!("{name}.{}", tag_name(variant))))
            }
            _ => None,
        };
        // A struct's `..rest` is evaluated last, and assigned first.
        for (path, value) in paths.into_iter().zip(values).chain(flag).rev() {
            self.line(format!("rt::assign<rt::IS_LARGE<${ty}>>({name}{path}, {value});"));
        }
        name
    }

    /// Where the turns of a loop are independent, each lane takes some, as a thread on its own.
    pub(super) fn share_turns(&mut self, repeat: &ForLoop, walk: &Walk<'_>) {
        let together = |writer: &mut Self| writer.turns(repeat, walk, "RT_ROLLED", None);
        let Some(found) = slotwise::of_loop(self.body, repeat).filter(|found| !found.written.is_empty()) else {
            return together(self);
        };
        let mut tests: Vec<_> = (found.written.iter().map(|&id| format!("rt::IS_LARGE<decltype({})>", self.local(id))))
            .chain(found.readers.iter().map(|hole| format!("!$mutates{hole}")))
            .chain(found.has_inner_loop.then(|| format!("{} >= rt::WARP", walk.count)))
            .collect();
        tests.sort();
        tests.dedup();
        self.braced(&format!("if ({})", tests.join(" && ")), |writer| {
            let apart = writer.fresh("apart");
            writer.line(format!("rt::Apart {apart}(fault);"));
            writer.line(format!("[[maybe_unused]] rt::Fault& fault = {apart}.fault;"));
            (writer.form, writer.is_awaited) = (Form::Thread, true);
            writer.turns(repeat, walk, "RT_ROLLED", Some(("rt::own_lane()", "rt::WARP")));
            (writer.form, writer.is_awaited) = (Form::Warp, false);
        });
        self.lines.pop();
        self.braced("} else", together);
    }
}
