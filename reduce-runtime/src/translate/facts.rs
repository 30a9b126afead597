//! What `#[monoid]` has shown about `accumulate` and `join`. Each number is that of a hole. The macro's `analysis`
//! folder explains the terms.

#![allow(missing_docs, reason = "the macro's types of the same names are documented")]

use super::{Fill, Translation};

#[derive(Clone, Copy, Debug)]
pub struct Accumulate {
    pub state: usize,
    pub fields: &'static [(&'static str, Usage)],
    pub guards: &'static [Guard],
    /// Whether it has no loop.
    pub is_straight: bool,
    /// It has two forms of each use of a field, as `@field@if kept@if a sink@`.
    pub template: &'static str,
}

#[derive(Clone, Copy, Debug)]
pub enum Usage {
    /// Only by blind updates, each with the number of its indices.
    Updated(&'static [(Operator, usize)]),
    /// Only as the receiver of this call.
    Delegated(usize),
    Other,
}

#[derive(Clone, Copy, Debug)]
pub enum Operator {
    Named(&'static str),
    Callee(usize),
}

#[derive(Clone, Copy, Debug)]
pub enum Guard {
    Same(usize, usize),
    Reads(usize),
    Length(usize),
    BuiltIn(usize),
}

#[derive(Clone, Copy, Debug)]
pub struct Join {
    pub state: usize,
    pub head: &'static str,
    pub steps: &'static [Step],
}

#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub members: &'static [&'static str],
    pub delegation: Option<usize>,
    pub text: &'static str,
}

/// The facts about a function, with its name and its fills.
#[derive(Clone, Debug)]
pub(super) struct Noted<T> {
    pub facts: T,
    pub name: String,
    pub fills: Vec<Fill>,
}

/// The methods of a monoid that selects, by their names in C.
#[derive(Clone, Debug)]
pub(crate) struct Selection {
    pub accumulate: String,
    pub key: String,
    pub store: String,
    pub input: String,
    pub count: usize,
}

/// Each is about the function that was defined last.
impl Translation {
    pub fn note_accumulate(&mut self, facts: &Accumulate, fills: &[Fill]) {
        let holds = |guard: &Guard| match *guard {
            Guard::Same(first, second) => fills[first].text == fills[second].text,
            Guard::Reads(method) => !fills[method].mutates_receiver,
            Guard::BuiltIn(operator) => fills[operator].is_built_in(),
            Guard::Length(method) => fills[method].text == "rt::len",
        };
        if facts.guards.iter().all(holds) {
            let noted = Noted { facts: *facts, name: self.latest_function.clone(), fills: fills.to_vec() };
            self.accumulates.insert(fills[facts.state].text.clone(), noted);
        }
    }

    pub fn note_join(&mut self, facts: &Join, fills: &[Fill]) {
        let noted = Noted { facts: *facts, name: self.latest_function.clone(), fills: fills.to_vec() };
        self.joins.insert(fills[facts.state].text.clone(), noted);
    }

    pub fn note_index_passed_to(&mut self, callees: &[usize], fills: &[Fill]) {
        if callees.iter().all(|&hole| !self.reads_index(&fills[hole].text)) {
            self.without_index.push(self.latest_function.clone());
        }
    }

    pub(crate) fn reads_index(&self, function: &str) -> bool {
        !self.without_index.iter().any(|known| known == function)
    }

    /// Calls with different ranks touch different slots.
    pub fn note_slotwise(&mut self) {
        self.slotwise.push(self.latest_function.clone());
    }

    pub(crate) fn note_selection(&mut self, state: String, selection: impl FnOnce(String) -> Selection) {
        self.selections.insert(state, selection(self.latest_function.clone()));
    }
}
