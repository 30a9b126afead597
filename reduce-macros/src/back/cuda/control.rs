//! Statements and control flow. Values go to a [`Sink`], so nothing here is a C expression.

use super::{Sink, Target, Writer};
use crate::tree::{Arm, Block, Condition, Expr, ExprKind, LabelId, Shape, Statement};

impl Writer<'_> {
    pub(super) fn block(&mut self, block: &Block, sink: &Sink) {
        block.statements.iter().for_each(|statement| self.statement(statement));
        if let Some(tail) = &block.tail {
            self.deliver(tail, sink);
        }
    }

    pub(super) fn statement(&mut self, statement: &Statement) {
        match statement {
            Statement::Expr(expr) => self.deliver(expr, &Sink::Discard),
            Statement::Let { pattern, value, otherwise, .. } => {
                self.let_statement(&pattern.shape, value.as_ref(), otherwise.as_ref())
            }
        }
    }

    fn let_statement(&mut self, shape: &Shape, value: Option<&Expr>, otherwise: Option<&Block>) {
        match (shape, value) {
            (Shape::Bind(id, _), None) => {
                let ty = self.body.locals[*id].deferred.expect("a `let` with no value has a hole");
                self.declare_empty(ty, &self.local(*id));
            }
            (_, None) => unreachable!("a `let` with no value binds one name"),
            (Shape::Bind(id, inner), Some(value))
                if matches!(**inner, Shape::Any) && !self.body.locals[*id].access.is_reference() =>
            {
                if let ExprKind::Call(call) = &value.kind {
                    let call = self.call(call);
                    return self.declare_result(&self.local(*id), &call);
                }
                let value = self.value(value);
                self.declare("auto", &self.local(*id), &value);
            }
            (_, Some(value)) => {
                let subject = self.subject(value);
                if let Some(otherwise) = otherwise {
                    let test = self.test(shape, &subject);
                    self.braced(&format!("if (!({test}))"), |writer| writer.block(otherwise, &Sink::Discard));
                }
                self.bind(shape, &subject);
            }
        }
    }

    /// Evaluates what a pattern is matched against, once.
    fn subject(&mut self, expr: &Expr) -> String {
        let place = self.mutable_place(expr);
        self.hold("auto&&", &place)
    }

    pub(super) fn deliver(&mut self, expr: &Expr, sink: &Sink) {
        if !self.update(expr) {
            self.deliver_as_written(expr, sink);
        }
    }

    pub(super) fn deliver_as_written(&mut self, expr: &Expr, sink: &Sink) {
        match &expr.kind {
            ExprKind::Assign { operator, place, value } => self.assign(*operator, place, value),
            ExprKind::Block(None, block) => self.braced("", |writer| writer.block(block, sink)),
            ExprKind::Block(Some(label), block) => {
                self.targeted(*label, false, sink, |writer| writer.braced("", |writer| writer.block(block, sink)));
            }
            ExprKind::If(conditions, then, otherwise) => self.branch(conditions, then, otherwise.as_deref(), sink),
            ExprKind::Match(subject, arms) => self.match_arms(subject, arms, sink),
            ExprKind::Loop(label, conditions, block) => self.while_loop(*label, conditions, block, sink),
            ExprKind::For(repeat) => self.for_loop(repeat),
            ExprKind::Break(id, value) => {
                if let Some(value) = value {
                    let sink = self.target(*id).sink.clone();
                    self.deliver(value, &sink);
                }
                self.jump(*id, true);
            }
            ExprKind::Continue(id) => self.jump(*id, false),
            ExprKind::Return(value) => {
                value.iter().for_each(|value| self.deliver(value, &Sink::Return));
                if value.is_none() || !self.lines.last().is_some_and(|line| line.starts_with("return ")) {
                    self.leave();
                }
            }
            ExprKind::Panic(_) => {
                self.line("rt::raise(fault, rt::PANIC);");
                if !self.is_awaited {
                    self.leave();
                }
            }
            ExprKind::Call(call) if !self.is_warp() => {
                let call = self.call(call);
                self.send(&call, sink);
            }
            _ => {
                let value = self.value(expr);
                self.send(&value, sink);
            }
        }
    }

    fn send(&mut self, value: &str, sink: &Sink) {
        if self.is_warp() {
            return self.send_together(value, sink);
        }
        self.line(match sink {
            Sink::Discard => format!("(void){value};"),
            Sink::Assign(name) => format!("{name} = {value};"),
            Sink::Return => format!("return {value};"),
        });
    }

    /// Writes `then` where all of `conditions` hold, and falls through otherwise.
    pub(super) fn when(&mut self, conditions: &[Condition], then: &dyn Fn(&mut Self)) {
        match conditions.split_first() {
            None => then(self),
            Some((Condition::Test(test), rest)) => {
                let test = self.value(test);
                self.braced(&format!("if ({test})"), |writer| writer.when(rest, then));
            }
            Some((Condition::Let(pattern, subject), rest)) => {
                let subject = self.subject(subject);
                self.when_matches(&pattern.shape, &subject, &|writer| writer.when(rest, then));
            }
        }
    }

    fn branch(&mut self, conditions: &[Condition], then: &Block, otherwise: Option<&Expr>, sink: &Sink) {
        if let [Condition::Test(_)] = conditions {
            self.when(conditions, &|writer| writer.block(then, sink));
            if let Some(otherwise) = otherwise {
                self.lines.pop();
                self.braced("} else", |writer| match &otherwise.kind {
                    ExprKind::Block(None, block) => writer.block(block, sink),
                    _ => writer.deliver(otherwise, sink),
                });
            }
            return;
        }
        let done = self.fresh("done");
        self.braced("", |writer| {
            writer.when(conditions, &|writer| {
                writer.block(then, sink);
                writer.line(format!("goto {done};"));
            });
            otherwise.iter().for_each(|otherwise| writer.deliver(otherwise, sink));
        });
        self.line(format!("{done}:;"));
    }

    fn match_arms(&mut self, subject: &Expr, arms: &[Arm], sink: &Sink) {
        let done = self.fresh("done");
        self.braced("", |writer| {
            let subject = writer.subject(subject);
            for arm in arms {
                writer.when_matches(&arm.pattern.shape, &subject, &|writer| {
                    writer.when(&arm.guard, &|writer| {
                        writer.deliver(&arm.value, sink);
                        writer.line(format!("goto {done};"));
                    });
                });
            }
        });
        self.line(format!("{done}:;"));
    }

    fn while_loop(&mut self, label: LabelId, conditions: &[Condition], block: &Block, sink: &Sink) {
        self.targeted(label, true, sink, |writer| {
            writer.braced("for (;;)", |writer| {
                writer.turn(label, false, |writer| {
                    writer.when(conditions, &|writer| {
                        writer.block(block, &Sink::Discard);
                        writer.line("continue;");
                    });
                    if !conditions.is_empty() {
                        writer.line("break;");
                    }
                });
            });
        });
    }

    /// A fault leaves arbitrary values behind, on which a loop might never end. Threads that meet in
    /// the loop must leave it together.
    fn stop_after_fault(&mut self, turn: &[String]) {
        let mut words =
            turn.iter().flat_map(|line| line.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_'));
        // The reducer may go by several names.
        let reducers = (0..self.body.locals.len()).filter(|&id| self.body.locals[id].is_reducer);
        let names: Vec<_> = reducers.map(|id| self.local(id)).collect();
        self.line(match &self.reducer {
            _ if !self.is_awaited => format!("if (fault) {}", self.bare_return()),
            Some(name) if words.any(|word| names.iter().any(|name| name == word)) => {
                format!("if (rt::all_reduce<rt::Or>({name}, fault, fault)) break;")
            }
            _ => "if (fault) break;".to_owned(),
        });
    }

    /// Writes one turn of a loop, and the label that an inner loop's `continue` jumps to.
    pub(super) fn turn(&mut self, label: LabelId, is_bounded: bool, write: impl FnOnce(&mut Self)) {
        let (lines, ()) = self.aside(write);
        if !is_bounded {
            self.stop_after_fault(&lines);
        }
        match self.target(label).next.take() {
            None => self.lines.extend(lines),
            Some(next) => {
                self.braced("", |writer| writer.lines.extend(lines));
                self.line(format!("{next}:;"));
            }
        }
    }

    pub(super) fn targeted(&mut self, label: LabelId, is_loop: bool, sink: &Sink, write: impl FnOnce(&mut Self)) {
        self.targets.push(Target { id: label, is_loop, sink: sink.clone(), exit: None, next: None });
        write(self);
        if let Some(exit) = self.targets.pop().and_then(|target| target.exit) {
            self.line(format!("{exit}:;"));
        }
    }

    fn target(&mut self, id: LabelId) -> &mut Target {
        self.targets.iter_mut().rfind(|target| target.id == id).expect("the checker resolved the label")
    }

    fn jump(&mut self, id: LabelId, leaves: bool) {
        if self.targets.iter().rfind(|target| target.is_loop).is_some_and(|innermost| innermost.id == id) {
            return self.line(if leaves { "break;" } else { "continue;" });
        }
        let unused = self.fresh(if leaves { "exit" } else { "next" });
        let target = self.target(id);
        let label = if leaves { &mut target.exit } else { &mut target.next }.get_or_insert(unused).clone();
        self.line(format!("goto {label};"));
    }
}
