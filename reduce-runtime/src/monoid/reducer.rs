//! All-reduce over the participants of a parallel scope.

use std::any::Any;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::str::FromStr;
use std::sync::mpsc::{Receiver, Sender, channel};

use crate::monoid::tree::root;
use crate::translate::Slot;
use crate::{Error, Integer, Number, ReduceOp, Value};

/// One participant's handle on a scope. Every participant makes the same calls in the same order,
/// and each receives the same result.
pub trait Reducer {
    /// Combines every participant's value, in the order of the participants.
    fn all_reduce<T: Value>(&mut self, value: T, combine: fn(T, T) -> T) -> T;

    /// Joins every participant's state.
    fn generic<M: ReduceOp>(&mut self, state: M) -> M {
        self.all_reduce(state, joined)
    }

    /// The sum of every participant's number. Integers wrap.
    fn sum<T: Number>(&mut self, x: T) -> T {
        self.all_reduce(x, T::plus)
    }

    /// The least of every participant's number, or NaN if one is.
    fn min<T: Number>(&mut self, x: T) -> T {
        self.all_reduce(x, |a, b| a.min_or_nan_marked_with_monoid(b, Slot::NEW))
    }

    /// The greatest of every participant's number, or NaN if one is.
    fn max<T: Number>(&mut self, x: T) -> T {
        self.all_reduce(x, |a, b| a.max_or_nan_marked_with_monoid(b, Slot::NEW))
    }

    /// Combines every participant's integer by an operator that is chosen at run time.
    fn by_kind<T: Integer>(&mut self, kind: ReduceKind, x: T) -> T {
        match kind {
            ReduceKind::Add => self.sum(x),
            ReduceKind::Min => self.min(x),
            ReduceKind::Max => self.max(x),
            ReduceKind::And => self.all_reduce(x, T::bitand),
            ReduceKind::Or => self.all_reduce(x, T::bitor),
            ReduceKind::Xor => self.all_reduce(x, T::bitxor),
        }
    }
}

#[inline(always)]
pub(crate) fn joined<M: ReduceOp>(mut earlier: M, later: M) -> M {
    earlier.join(later);
    earlier
}

/// The scope with one participant.
#[derive(Clone, Copy, Debug, Default)]
pub struct Serial;

impl Reducer for Serial {
    fn all_reduce<T: Value>(&mut self, value: T, _: fn(T, T) -> T) -> T {
        value
    }
}

type Message = Box<dyn Any + Send>;

/// One of the threads that [`Team::run`] starts.
#[derive(Debug)]
pub struct Team {
    rank: usize,
    size: usize,
    /// Rank 0 has a link to each other rank, and they have one to it.
    links: Vec<(Sender<Message>, Receiver<Message>)>,
}

/// Unwinds a thread whose partner has left.
struct Abandoned;

impl Team {
    /// Runs `work` on `size` threads, and returns their results by rank.
    ///
    /// # Panics
    ///
    /// With the panic of a thread, or when the threads make different calls.
    pub fn run<T: Send>(size: usize, work: impl Fn(&mut Team) -> T + Sync) -> Vec<T> {
        let mut members: Vec<_> = (0..size).map(|rank| Team { rank, size, links: Vec::new() }).collect();
        for rank in 1..size {
            let ((to_root, at_root), (to_member, at_member)) = (channel(), channel());
            members[0].links.push((to_member, at_root));
            members[rank].links.push((to_root, at_member));
        }
        let outcomes: Vec<_> = std::thread::scope(|scope| {
            let work = &work;
            let start = |mut member| scope.spawn(move || catch_unwind(AssertUnwindSafe(|| work(&mut member))));
            let threads: Vec<_> = members.into_iter().map(start).collect();
            threads.into_iter().map(|thread| thread.join().and_then(|outcome| outcome)).collect()
        });
        let mut results = Vec::new();
        for outcome in outcomes {
            match outcome {
                Ok(result) => results.push(result),
                Err(panic) if panic.is::<Abandoned>() => {}
                Err(panic) => resume_unwind(panic),
            }
        }
        assert!(results.len() == size, "a thread of the team returned while others were in an all-reduce");
        results
    }

    /// This thread's number, from zero.
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// The number of threads.
    pub fn size(&self) -> usize {
        self.size
    }
}

impl Reducer for Team {
    fn all_reduce<T: Value>(&mut self, value: T, combine: fn(T, T) -> T) -> T {
        let receive = |(_, receiver): &(_, Receiver<Message>)| {
            let message = receiver.recv().unwrap_or_else(|_| resume_unwind(Box::new(Abandoned)));
            *message.downcast::<T>().expect("the threads of a team must all-reduce the same type")
        };
        // A partner that has left is reported by `run`.
        let send = |value: T| self.links.iter().for_each(|(sender, _)| drop(sender.send(Box::new(value))));
        if self.rank > 0 {
            send(value);
            return receive(&self.links[0]);
        }
        let total = root(std::iter::once(value).chain(self.links.iter().map(receive)), combine).unwrap_or(value);
        send(total);
        total
    }
}

/// An operator that GPUs have an instruction for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ReduceKind {
    /// The sum.
    Add,
    /// The least.
    Min,
    /// The greatest.
    Max,
    /// Bitwise and.
    And,
    /// Bitwise or.
    Or,
    /// Bitwise exclusive or.
    Xor,
}

impl ReduceKind {
    /// Every kind. Its position here is its value as `rt::Kind` in CUDA C.
    pub const ALL: [Self; 6] = [Self::Add, Self::Min, Self::Max, Self::And, Self::Or, Self::Xor];

    /// The operator's name in PTX, as in `redux.sync.add`.
    pub fn mnemonic(self) -> &'static str {
        ["add", "min", "max", "and", "or", "xor"][self as usize]
    }
}

impl fmt::Display for ReduceKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.mnemonic())
    }
}

impl FromStr for ReduceKind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let kind = Self::ALL.into_iter().find(|kind| kind.mnemonic().eq_ignore_ascii_case(name));
        kind.ok_or_else(|| Error::Input(format!("`{name}` is not one of add, min, max, and, or, xor")))
    }
}
