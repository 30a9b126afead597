//! `for` loops: a count of turns, and each item computed from the number of its turn.

use super::{Sink, Writer};
use crate::tree::{Access, ExprKind, ForLoop, Sequence, Shape};

/// Stands for the number of the turn in an item's C.
const TURN: &str = "#";

pub(super) struct Walk<'a> {
    pub count: String,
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
            let walk = writer.walk(&repeat.sequence);
            if writer.is_warp() {
                return writer.share_turns(repeat, &walk);
            }
            writer.turns(repeat, &walk, if repeat.unroll { "RT_UNROLL" } else { "RT_LOOP" }, None);
        });
    }

    /// Writes the loop. With `lanes`, which is a first turn and a step, a thread takes only some of the turns.
    pub(super) fn turns(&mut self, repeat: &ForLoop, walk: &Walk<'_>, pragma: &str, lanes: Option<(&str, &str)>) {
        let (Walk { count, items, is_bounded, .. }, turn) = (walk, self.fresh("turn"));
        let (first, step) =
            lanes.map_or(("0", format!("++{turn}")), |(first, step)| (first, format!("{turn} += {step}")));
        self.targeted(repeat.label, true, &Sink::Discard, |writer| {
            writer.line(pragma);
            writer.braced(&format!("for (decltype({count}) {turn} = {first}; {turn} < {count}; {step})"), |writer| {
                writer.turn(repeat.label, *is_bounded, |writer| {
                    items.iter().for_each(|(shape, item)| writer.bind(shape, &item.replace(TURN, &turn)));
                    writer.block(&repeat.block, &Sink::Discard);
                });
            });
        });
    }

    /// A count, an end or a slice, which is never large.
    pub(super) fn number(&mut self, value: &str) -> String {
        let name = self.fresh("t");
        self.line(format!("auto {name} = {value};"));
        name
    }

    fn walk<'s>(&mut self, sequence: &'s Sequence) -> Walk<'s> {
        match sequence {
            Sequence::Range { start, end, inclusive, item } => {
                let is_bounded = [start, end].iter().all(|end| matches!(end.kind, ExprKind::Constant(_)));
                let start = self.value(start);
                let start = self.number(&start);
                let (function, end) = (if *inclusive { "turns_through" } else { "turns_until" }, self.value(end));
                let end = if *inclusive { self.number(&end) } else { end };
                let count = self.number(&format!("rt::{function}({start}, {end}, fault)"));
                let reversed = inclusive.then(|| format!("rt::retreat({end}, {TURN})"));
                Walk { count, items: vec![(item, format!("rt::advance({start}, {TURN})"))], is_bounded, reversed }
            }
            Sequence::Array { array, access, item } => {
                let place = if *access == Access::Mutable { self.mutable_place(array) } else { self.place(array) };
                let is_fresh = matches!(array.kind, ExprKind::Call(_));
                let is_copied = *access == Access::Value && !self.is_alias(array) && !is_fresh;
                let array = self.hold(if is_copied { "auto" } else { "auto&&" }, &place);
                let count = self.number(&format!("{array}.size()"));
                Walk {
                    count,
                    items: vec![(item, format!("rt::item({array}, {TURN})"))],
                    is_bounded: true,
                    reversed: None,
                }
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
                let (amount, all) = (self.number(&amount), &walk.count);
                let (count, turn) = match sequence {
                    Sequence::StepBy(..) => {
                        (format!("rt::turns_by({all}, {amount}, fault)"), format!("({TURN} * {amount})"))
                    }
                    Sequence::Skip(..) => {
                        (format!("{all} - rt::lesser_of({all}, {amount})"), format!("({TURN} + {amount})"))
                    }
                    _ => (format!("rt::lesser_of({all}, {amount})"), TURN.to_owned()),
                };
                let count = self.number(&count);
                walk.reindexed(count, &turn)
            }
            Sequence::Enumerate(item, inner) => {
                let mut walk = self.walk(inner);
                walk.items.push((item, format!("rt::u64({TURN})")));
                Walk { reversed: None, ..walk }
            }
            Sequence::Zip(left, right) => {
                let (left, right) = (self.walk(left), self.walk(right));
                let count = self.number(&format!("rt::lesser_of({}, {})", left.count, right.count));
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
