//! Patterns: a test on a place, then aliases or copies of its parts.

use super::{Writer, field_name, tag_name};
use crate::tree::{Bound, LocalId, Part, Shape};

/// One way for a pattern to match.
#[derive(Clone, Default)]
struct Case {
    tests: Vec<String>,
    bindings: Vec<(LocalId, String)>,
}

impl Case {
    fn testing(tests: Vec<String>) -> Self {
        Self { tests, bindings: Vec::new() }
    }

    fn test(&self) -> String {
        if self.tests.is_empty() { "true".to_owned() } else { self.tests.join(" && ") }
    }
}

impl Writer<'_> {
    pub(super) fn test(&self, shape: &Shape, place: &str) -> String {
        any_of(&cases(shape, place))
    }

    /// Binds the names of a pattern that is known to match.
    pub(super) fn bind(&mut self, shape: &Shape, place: &str) {
        cases(shape, place).iter().take(1).for_each(|case| self.bind_case(case));
    }

    /// Writes `then` once for each case, since Rust tries a guard again for each.
    pub(super) fn when_matches(&mut self, shape: &Shape, place: &str, then: &dyn Fn(&mut Self)) {
        for case in cases(shape, place) {
            let head = if case.tests.is_empty() { String::new() } else { format!("if ({})", case.test()) };
            self.braced(&head, |writer| {
                writer.bind_case(&case);
                then(writer);
            });
        }
    }

    fn bind_case(&mut self, case: &Case) {
        for (id, place) in &case.bindings {
            let declaration = if self.body.locals[*id].access.is_reference() { "auto&&" } else { "auto" };
            self.declare(declaration, &self.local(*id), place);
        }
    }
}

fn any_of(cases: &[Case]) -> String {
    format!("({})", cases.iter().map(Case::test).collect::<Vec<_>>().join(" || "))
}

fn cases(shape: &Shape, place: &str) -> Vec<Case> {
    let compare = |operator: &str, bound: &Bound| format!("rt::promoted({place}) {operator} {}", spell(bound, place));
    let is_active = |variant| format!("{place}.tag == {place}.{}", tag_name(variant));
    let only = |tests| vec![Case::testing(tests)];
    match shape {
        Shape::Any => only(Vec::new()),
        Shape::Bind(id, inner) => {
            both(&[Case { tests: Vec::new(), bindings: vec![(*id, place.to_owned())] }], &cases(inner, place))
        }
        Shape::Equals(bound) => only(vec![compare("==", bound)]),
        Shape::Range { start, end, inclusive } => {
            let above = start.iter().map(|start| compare(">=", start));
            only(above.chain(end.iter().map(|end| compare(if *inclusive { "<=" } else { "<" }, end))).collect())
        }
        Shape::Some(inner) => both(&only(vec![format!("{place}.some")]), &cases(inner, &format!("{place}.value"))),
        Shape::Parts(variant, parts) => {
            parts.iter().fold(only(variant.iter().map(is_active).collect()), |earlier, (part, shape)| {
                let part = match part {
                    Part::Member(member) => format!("{place}.{}", field_name(variant.as_ref(), member)),
                    Part::Element(position) => format!("rt::element({place}, {position})"),
                    Part::Rest(before, after) => format!("rt::rest<{before}, {after}>({place})"),
                    Part::Length => format!("{place}.size()"),
                    Part::FromEnd(position) => format!("rt::element({place}, {place}.size() - {position})"),
                };
                both(&earlier, &cases(shape, &part))
            })
        }
        Shape::Or(shapes) => {
            let all: Vec<_> = shapes.iter().flat_map(|shape| cases(shape, place)).collect();
            if shape.binds() { all } else { only(vec![any_of(&all)]) }
        }
    }
}

fn both(first: &[Case], second: &[Case]) -> Vec<Case> {
    let merge = |a: &Case, b: &Case| Case {
        tests: [&a.tests[..], &b.tests].concat(),
        bindings: [&a.bindings[..], &b.bindings].concat(),
    };
    first.iter().flat_map(|a| second.iter().map(move |b| merge(a, b))).collect()
}

fn spell(bound: &Bound, place: &str) -> String {
    match bound {
        Bound::Constant(id) => format!("${id}"),
        Bound::Integer(bits) => match u64::try_from(*bits) {
            Ok(small) => format!("rt::like({place}, {small}ull)"),
            Err(_) => format!("rt::like({place}, rt::wide({:#x}ull, {:#x}ull))", bits >> 64, *bits as u64),
        },
        Bound::Float(single, double) => {
            format!("rt::like({place}, {:#x}ull, {:#x}ull)", single.to_bits(), double.to_bits())
        }
    }
}
