//! The least and the greatest element, and where they are.

use crate::{Number, ReduceOp, Reducer, TILE, TileIndices, monoid};

#[monoid]
fn better<T: Number, const GREATEST: bool>(a: T, b: T) -> T {
    if GREATEST { a.max_or_nan(b) } else { a.min_or_nan(b) }
}

/// The best of a tile, by four short chains, since its other steps wait for this one.
#[monoid]
pub(super) fn best_of<T: Number, const GREATEST: bool>(tile: [T; TILE]) -> T {
    let mut best = [tile[0], tile[1], tile[2], tile[3]];
    for k in 4..TILE {
        best[k % 4] = better::<T, GREATEST>(best[k % 4], tile[k]);
    }
    better::<T, GREATEST>(better::<T, GREATEST>(best[0], best[1]), better::<T, GREATEST>(best[2], best[3]))
}

#[monoid]
fn attains<T: Number>(x: T, best: T) -> bool {
    x.same_bits(best) | x.is_nan()
}

/// Whether the element `x` ranks above `held`. Each is a value and its index.
#[monoid]
pub(super) fn beats<T: Number, const GREATEST: bool>(x: (T, u64), held: (T, u64)) -> bool {
    let best = better::<T, GREATEST>(held.0, x.0);
    attains(x.0, best) & (!attains(held.0, best) | (x.1 < held.1))
}

/// Whether `x` cannot displace `best`. It may miss a NaN or a zero that cannot.
#[monoid]
pub(super) fn loses<T: Number, const GREATEST: bool>(x: T, best: T, loses_ties: bool) -> bool {
    // A scan decides this once, and is left with one comparison.
    let (low, high) = if GREATEST { (x, best) } else { (best, x) };
    let is_zero = best.same_bits(T::ZERO) | best.same_bits((-0.0).cast());
    if !loses_ties {
        low < high
    } else if is_zero | best.is_nan() {
        (low < high) | x.same_bits(best) | best.is_nan()
    } else {
        low <= high
    }
}

macro_rules! extremes {
    ($($(#[$doc:meta])* $name:ident from $identity:ident by $pick:ident, $collective:ident, $is_greatest:literal;)*) => {$(
        $(#[$doc])*
        #[monoid]
        #[derive(Debug)]
        pub struct $name<T: Number>(T);

        #[monoid]
        impl<T: Number> ReduceOp for $name<T> {
            type Input = T;
            type Output = T;
            const COMMUTATIVE: bool = true;
            // An integer is absorbed as fast as it is tested.
            const __IGNORES_ANY: bool = T::IS_FLOAT;

            fn identity() -> Self {
                Self(T::$identity)
            }
            fn accumulate(&mut self, x: T, _index: u64) {
                self.0 = self.0.$pick(x);
            }
            fn join(&mut self, later: Self) {
                self.0 = self.0.$pick(later.0);
            }
            fn finish(self) -> T {
                self.0
            }
            fn ignores(&self, x: T, _index: u64) -> bool {
                loses::<T, $is_greatest>(x, self.0, true)
            }
            fn join_parallel(&mut self, reducer: &mut impl Reducer) {
                self.0 = reducer.$collective(self.0);
            }
        }
    )*};
}

extremes! {
    /// The least element, or NaN if there is one.
    Min from HIGHEST by min_or_nan, min, false;
    /// The greatest element, or NaN if there is one.
    Max from LOWEST by max_or_nan, max, true;
}

/// The pair of [`Min`] and [`Max`].
pub type MinMax<T> = (Min<T>, Max<T>);

/// The first NaN, or else the first least element.
pub type ArgMin<T> = ArgExtreme<T, false>;

/// The first NaN, or else the first greatest element.
pub type ArgMax<T> = ArgExtreme<T, true>;

/// The state and the result of [`ArgMin`] and [`ArgMax`].
#[monoid]
#[derive(Debug, PartialEq)]
pub struct ArgExtreme<T: Number, const GREATEST: bool> {
    value: T,
    index: u64,
}

pub(super) const NO_INDEX: u64 = u64::MAX;

#[monoid]
impl<T: Number, const GREATEST: bool> ArgExtreme<T, GREATEST> {
    /// The element's index, or `None` for empty input.
    pub fn index(&self) -> Option<u64> {
        if self.index == NO_INDEX { None } else { Some(self.index) }
    }

    /// The element, or the identity of [`Min`] or [`Max`] for empty input.
    pub fn value(&self) -> T {
        self.value
    }
}

#[monoid]
impl<T: Number, const GREATEST: bool> ReduceOp for ArgExtreme<T, GREATEST> {
    type Input = T;
    const COMMUTATIVE: bool = true;

    fn identity() -> Self {
        Self { value: if GREATEST { T::LOWEST } else { T::HIGHEST }, index: NO_INDEX }
    }
    fn accumulate(&mut self, x: T, index: u64) {
        self.join(Self { value: x, index });
    }
    fn join(&mut self, later: Self) {
        let value = better::<T, GREATEST>(self.value, later.value);
        let is_later = beats::<T, GREATEST>((later.value, later.index), (self.value, self.index));
        *self = Self { value, index: if is_later { later.index } else { self.index } };
    }
    fn ignores(&self, x: T, index: u64) -> bool {
        loses::<T, GREATEST>(x, self.value, index > self.index)
    }
    fn fold_tile(tile: [T; TILE], indices: TileIndices) -> Self {
        let value = best_of::<T, GREATEST>(tile);
        let mut found = 0u32;
        for k in 0..TILE {
            found |= if tile[k].same_bits(value) { 1 << 31 >> k } else { 0 };
        }
        if value.is_nan() {
            for k in 0..TILE {
                found |= if tile[k].is_nan() { 1 << 31 >> k } else { 0 };
            }
        }
        Self { value, index: indices.at(found.leading_zeros() as usize) }
    }
}
