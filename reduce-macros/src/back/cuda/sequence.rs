//! `for` loops: a count of turns, and each item computed from the number of its turn.

use super::{Sink, Writer};
use crate::tree::{Access, ExprKind, ForLoop, Sequence, Shape};

/// Stands for the number of the turn in an item's C.
const TURN: &str = "#";

struct Walk<'a> {
    count: String,
    items: Vec<(&'a Shape, String)>,
    /// Whether an array limits the count, whatever a fault has left in other values.
    is_bounded: bool,
    /// For an inclusive range, the item that each turn has from the other end. Its count can be one short.
    reversed: Option<String>,
}

impl Walk<'_> {
    /// Takes the items of turn `turn`, for `count` turns.
    fn reindexed(self, count: String, turn: &str) -> Self {
        let items = self.items.into_iter().map(|(shape, item)| (shape, item.replace(TURN, turn))).collect();
        Self { count, items, reversed: None, ..self }
    }
}

impl Writer<'_> {
    pub(super) fn for_loop(&mut self, repeat: &ForLoop) {
        self.braced("", |writer| {
            let Walk { count, items, is_bounded, .. } = writer.walk(&repeat.sequence);
            let turn = writer.fresh("turn");
            writer.targeted(repeat.label, true, &Sink::Discard, |writer| {
                if repeat.unroll {
                    writer.line("RT_UNROLL");
                }
                writer.braced(&format!("for (decltype({count}) {turn} = 0; {turn} < {count}; ++{turn})"), |writer| {
                    writer.turn(repeat.label, is_bounded, |writer| {
                        items.iter().for_each(|(shape, item)| writer.bind(shape, &item.replace(TURN, &turn)));
                        writer.block(&repeat.block, &Sink::Discard);
                    });
                });
            });
        });
    }

    fn walk<'s>(&mut self, sequence: &'s Sequence) -> Walk<'s> {
        match sequence {
            Sequence::Range { start, end, inclusive, item } => {
                let is_bounded = [start, end].iter().all(|end| matches!(end.kind, ExprKind::Constant(_)));
                let start = self.value(start);
                let start = self.hold("auto", &start);
                let (function, end) = (if *inclusive { "turns_through" } else { "turns_until" }, self.value(end));
                let end = if *inclusive { self.hold("auto", &end) } else { end };
                let count = self.hold("auto", &format!("rt::{function}({start}, {end}, fault)"));
                let reversed = inclusive.then(|| format!("rt::retreat({end}, {TURN})"));
                Walk { count, items: vec![(item, format!("rt::advance({start}, {TURN})"))], is_bounded, reversed }
            }
            Sequence::Array { array, access, item } => {
                let place = if *access == Access::Mutable { self.mutable_place(array) } else { self.place(array) };
                let is_copied = *access == Access::Value && !self.is_alias(array);
                let array = self.hold(if is_copied { "auto" } else { "auto&&" }, &place);
                let count = self.hold("auto", &format!("{array}.size()"));
                Walk { count, items: vec![(item, format!("{array}.items[{TURN}]"))], is_bounded: true, reversed: None }
            }
            Sequence::Copied(inner) => self.walk(inner),
            Sequence::Rev(inner) => {
                let mut walk = self.walk(inner);
                if let Some(reversed) = &mut walk.reversed {
                    std::mem::swap(&mut walk.items[0].1, reversed);
                    return walk;
                }
                let count = walk.count.clone();
                walk.reindexed(count.clone(), &format!("({count} - 1 - {TURN})"))
            }
            Sequence::StepBy(inner, amount) | Sequence::Skip(inner, amount) | Sequence::Take(inner, amount) => {
                let walk = self.walk(inner);
                let amount = self.value(amount);
                let (amount, all) = (self.hold("auto", &amount), &walk.count);
                let (count, turn) = match sequence {
                    Sequence::StepBy(..) => {
                        (format!("rt::turns_by({all}, {amount}, fault)"), format!("({TURN} * {amount})"))
                    }
                    Sequence::Skip(..) => {
                        (format!("{all} - rt::lesser_of({all}, {amount})"), format!("({TURN} + {amount})"))
                    }
                    _ => (format!("rt::lesser_of({all}, {amount})"), TURN.to_owned()),
                };
                let count = self.hold("auto", &count);
                walk.reindexed(count, &turn)
            }
            Sequence::Enumerate(item, inner) => {
                let mut walk = self.walk(inner);
                walk.items.push((item, format!("rt::u64({TURN})")));
                Walk { reversed: None, ..walk }
            }
            Sequence::Zip(left, right) => {
                let (left, right) = (self.walk(left), self.walk(right));
                let count = self.hold("auto", &format!("rt::lesser_of({}, {})", left.count, right.count));
                Walk {
                    count,
                    items: [left.items, right.items].concat(),
                    is_bounded: left.is_bounded || right.is_bounded,
                    reversed: None,
                }
            }
        }
    }
}
