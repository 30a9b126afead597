//! The greatest or the least few elements.

use super::extremes::{NO_INDEX, beats, loses};
use crate::{Float, Number, ReduceOp, monoid};

/// The `K` greatest elements with their indices, best first. NaN ranks above every number, and
/// equal elements rank by index, as in [`ArgMax`](super::ArgMax).
#[monoid]
#[derive(Debug, PartialEq)]
pub struct TopK<T: Number, const K: usize, const GREATEST: bool = true> {
    values: [T; K],
    indices: [u64; K],
}

/// The `K` least elements with their indices, least first. NaN comes before every number, and equal elements rank by
/// index, as in [`ArgMin`](super::ArgMin).
pub type BottomK<T, const K: usize> = TopK<T, K, false>;

/// Up to so many ranks, a GPU keeps each in its own registers, which needs loops with no early exit.
const FEW: usize = 16;

impl<T: Number, const K: usize, const GREATEST: bool> TopK<T, K, GREATEST> {
    /// The pairs of an index and a value, best first. There are fewer than `K` for short input.
    pub fn iter(&self) -> impl Iterator<Item = (u64, T)> + use<T, K, GREATEST> {
        self.indices.into_iter().zip(self.values).take_while(|&(index, _)| index != NO_INDEX)
    }
}

#[monoid]
impl<T: Number, const K: usize, const GREATEST: bool> TopK<T, K, GREATEST> {
    /// The index and the value at `rank`, where 0 is the best.
    pub fn get(&self, rank: usize) -> Option<(u64, T)> {
        if rank < K && self.indices[rank] != NO_INDEX { Some((self.indices[rank], self.values[rank])) } else { None }
    }

    fn entry(&self, rank: usize) -> (T, u64) {
        (self.values[rank], self.indices[rank])
    }

    fn beats(&self, x: T, index: u64, rank: usize) -> bool {
        beats::<T, GREATEST>((x, index), self.entry(rank))
    }

    /// For an element that beats the last.
    fn insert_among_few(&mut self, x: T, index: u64) {
        let mut wins = true;
        for rank in (1..K).rev() {
            let rises = self.beats(x, index, rank - 1);
            let entry = if rises { self.entry(rank - 1) } else { (x, index) };
            (self.values[rank], self.indices[rank]) = if wins { entry } else { self.entry(rank) };
            wins = rises;
        }
        if wins {
            (self.values[0], self.indices[0]) = (x, index);
        }
    }

    fn insert_among_many(&mut self, x: T, index: u64) {
        let (mut rank, mut count) = (0, K);
        while count > 1 {
            let half = count / 2;
            rank += if self.beats(x, index, rank + half - 1) { 0 } else { half };
            count -= half;
        }
        for from in (rank..K - 1).rev() {
            self.values[from + 1] = self.values[from];
        }
        for from in (rank..K - 1).rev() {
            self.indices[from + 1] = self.indices[from];
        }
        (self.values[rank], self.indices[rank]) = (x, index);
    }

    /// Merges in place, from the last rank up.
    fn merge(&mut self, later: &Self) {
        // The best `K` of both are so many of the later ones, and the rest of these.
        let (mut taken, mut most) = (0, K);
        while taken < most {
            let middle = (taken + most) / 2;
            let is_taken = self.beats(later.values[middle], later.indices[middle], K - 1 - middle);
            (taken, most) = if is_taken { (middle + 1, most) } else { (taken, middle) };
        }
        let mut own = K - taken;
        while taken > 0 {
            let is_own = own > 0 && self.beats(later.values[taken - 1], later.indices[taken - 1], own - 1);
            let entry = if is_own { self.entry(own - 1) } else { later.entry(taken - 1) };
            (self.values[own + taken - 1], self.indices[own + taken - 1]) = entry;
            (own, taken) = if is_own { (own - 1, taken) } else { (own, taken - 1) };
        }
    }
}

/// An integer of the float's width, which is greater for a better float.
#[monoid]
fn float_key<W: Float, const GREATEST: bool>(x: W) -> u64 {
    let (bits, zero, sign) = (x.to_bits(), W::ZERO.to_bits(), (-W::ZERO).to_bits());
    let rising = if x.is_sign_negative() { !bits } else { bits | sign };
    (if x.is_nan() {
        !zero
    } else if GREATEST {
        rising
    } else {
        !rising
    })
    .cast()
}

#[monoid]
impl<T: Number, const K: usize, const GREATEST: bool> ReduceOp for TopK<T, K, GREATEST> {
    type Input = T;
    const COMMUTATIVE: bool = true;
    const SELECTED: usize = if size_of::<T>() <= 8 { K } else { 0 };

    fn identity() -> Self {
        Self { values: [if GREATEST { T::LOWEST } else { T::HIGHEST }; K], indices: [NO_INDEX; K] }
    }
    fn accumulate(&mut self, x: T, index: u64) {
        if K == 0 || !self.beats(x, index, K - 1) {
            return;
        }
        if K <= FEW { self.insert_among_few(x, index) } else { self.insert_among_many(x, index) }
    }
    fn join(&mut self, later: Self) {
        if K > FEW {
            return self.merge(&later);
        }
        for rank in 0..K {
            self.accumulate(later.values[rank], later.indices[rank]);
        }
    }
    fn ignores(&self, x: T, index: u64) -> bool {
        K == 0 || loses::<T, GREATEST>(x, self.values[K - 1], index > self.indices[K - 1])
    }
    fn selection_key(x: T) -> Option<u64> {
        Some(if T::IS_FLOAT {
            float_key::<T::Real, GREATEST>(x.cast())
        } else if GREATEST {
            x.cast::<u64>() - T::LOWEST.cast::<u64>()
        } else {
            T::HIGHEST.cast::<u64>() - x.cast::<u64>()
        })
    }
    fn store_selected(&mut self, rank: usize, x: T, index: u64) {
        self.values[rank] = x;
        self.indices[rank] = index;
    }
}
