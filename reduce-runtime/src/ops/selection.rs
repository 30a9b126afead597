//! Monoids that pick elements.

use super::extremes::{NO_INDEX, beats, loses};
use crate::{Number, ReduceOp, Value, monoid};

macro_rules! ends {
    ($($(#[$doc:meta])* $name:ident |$earlier:ident, $later:ident| $pick:expr;)*) => {$(
        $(#[$doc])*
        #[monoid]
        #[derive(Debug)]
        pub struct $name<T: Value>(Option<T>);

        #[monoid]
        impl<T: Value> ReduceOp for $name<T> {
            type Input = T;
            type Output = Option<T>;

            fn identity() -> Self {
                Self(None)
            }
            fn accumulate(&mut self, x: T, _index: u64) {
                self.join(Self(Some(x)));
            }
            fn join(&mut self, later: Self) {
                let ($earlier, $later) = (self.0, later.0);
                self.0 = $pick;
            }
            fn finish(self) -> Option<T> {
                self.0
            }
        }
    )*};
}

ends! {
    /// The first element.
    First |first, second| first.or(second);
    /// The last element.
    Last |first, second| second.or(first);
}

/// The `K` greatest elements with their indices, best first. NaN ranks above every number, and
/// equal elements rank by index, as in [`ArgMax`](super::ArgMax).
#[monoid]
#[derive(Debug, PartialEq)]
pub struct TopK<T: Number, const K: usize> {
    values: [T; K],
    indices: [u64; K],
}

impl<T: Number, const K: usize> TopK<T, K> {
    /// The pairs of an index and a value, best first. There are fewer than `K` for short input.
    pub fn iter(&self) -> impl Iterator<Item = (u64, T)> + use<T, K> {
        self.indices.into_iter().zip(self.values).take_while(|&(index, _)| index != NO_INDEX)
    }
}

#[monoid]
impl<T: Number, const K: usize> TopK<T, K> {
    /// The index and the value at `rank`, where 0 is the best.
    pub fn get(&self, rank: usize) -> Option<(u64, T)> {
        if rank < K && self.indices[rank] != NO_INDEX { Some((self.indices[rank], self.values[rank])) } else { None }
    }

    fn beats(&self, x: T, index: u64, rank: usize) -> bool {
        beats::<T, true>((x, index), (self.values[rank], self.indices[rank]))
    }
}

#[monoid]
impl<T: Number, const K: usize> ReduceOp for TopK<T, K> {
    type Input = T;
    const COMMUTATIVE: bool = true;

    fn identity() -> Self {
        Self { values: [T::LOWEST; K], indices: [NO_INDEX; K] }
    }
    fn accumulate(&mut self, x: T, index: u64) {
        if K == 0 || !self.beats(x, index, K - 1) {
            return;
        }
        // With no early exit, a GPU keeps each rank in its own registers.
        let mut wins = true;
        for rank in (1..K).rev() {
            let rises = self.beats(x, index, rank - 1);
            let entry = if rises { (self.values[rank - 1], self.indices[rank - 1]) } else { (x, index) };
            (self.values[rank], self.indices[rank]) =
                if wins { entry } else { (self.values[rank], self.indices[rank]) };
            wins = rises;
        }
        if wins {
            (self.values[0], self.indices[0]) = (x, index);
        }
    }
    fn join(&mut self, later: Self) {
        for (x, index) in later.values.into_iter().zip(later.indices) {
            self.accumulate(x, index);
        }
    }
    fn ignores(&self, x: T, index: u64) -> bool {
        K == 0 || loses::<T, true>(x, self.values[K - 1], index > self.indices[K - 1])
    }
}
