//! The logarithm of a sum of exponentials.

use super::extremes::best_of;
use super::scaling::{gap, two_to};
use crate::math::{raise, raised_exp};
use crate::{Float, Number, ReduceOp, Reducer, TILE, TileIndices, monoid};

/// An element, with all its digits.
type Exact<T> = <T as Number>::__Exact<<T as Number>::Real>;

/// `ln(Σ exp(x))`, which overflows only where an element does.
#[monoid]
#[derive(Debug)]
pub struct LogSumExp<T: Number> {
    max: Exact<T>,
    /// `Σ exp(x - max) - 1`, times [`one`]. Without the greatest element's share, the others keep their digits
    /// however small they are. It has no meaning while `max` is not finite.
    rest: T::Real,
}

/// The greatest element's share.
#[monoid]
fn one<W: Float>() -> W {
    two_to(raise::<W>() as i32)
}

/// `x - max`, which is not positive.
#[monoid]
fn below<T: Number>(x: Exact<T>, max: Exact<T>) -> T::Real {
    if T::IS_FLOAT { (x - max).cast() } else { (-gap(x, max)).cast() }
}

/// `exp(x - max)`, times [`one`].
#[monoid]
fn share<T: Number>(x: Exact<T>, max: Exact<T>) -> T::Real {
    if !T::IS_FLOAT && T::__RANGE == 8 {
        // Two bytes differ by less than 256, even where the difference wraps.
        return DECAY[usize::from((max - x).cast::<u8>())].cast();
    }
    raised_exp(below::<T>(x, max))
}

/// `exp(-k)`, times [`one`]. The entries shrink far faster than their errors grow.
const DECAY: [f64; 256] = {
    let (mut table, mut k) = ([u128::MAX as f64; 256], 1);
    while k < table.len() {
        table[k] = table[k - 1] / std::f64::consts::E;
        k += 1;
    }
    table
};

#[monoid]
impl<T: Number> LogSumExp<T> {
    /// The greatest element.
    pub fn greatest(&self) -> T::Real {
        if !T::IS_FLOAT && self.sum() == T::Real::ZERO { T::Real::NEG_INFINITY } else { self.max.cast() }
    }

    /// `exp(x)` as a share of the sum, for an `x` among the elements.
    pub fn softmax(&self, x: T) -> T::Real {
        below::<T>(x.cast(), self.max).exp() * self.sum().recip()
    }

    /// The logarithm of `Σ exp(x - max)`, and the factor that makes [`raised_exp`] of `x - max` a share of that sum.
    pub(super) fn normalisers(&self) -> (T::Real, T::Real) {
        (Self { max: Number::ZERO, rest: self.rest }.finish(), (self.rest + one()).recip())
    }

    /// `Σ exp(x - max)`.
    fn sum(&self) -> T::Real {
        self.rest.mul_add(one::<T::Real>().recip(), T::Real::ONE)
    }
}

#[monoid]
impl<T: Number> ReduceOp for LogSumExp<T> {
    type Input = T;
    type Output = T::Real;
    const COMMUTATIVE: bool = true;

    fn identity() -> Self {
        Self { max: Number::LOWEST, rest: -one::<T::Real>() }
    }
    fn accumulate(&mut self, x: T, _index: u64) {
        self.join(Self { max: x.cast(), rest: T::Real::ZERO });
    }
    fn join(&mut self, later: Self) {
        let (small, large) = if later.max > self.max { (*self, later) } else { (later, *self) };
        let shrink = if T::IS_FLOAT {
            raised_exp(-(self.max - later.max).cast::<T::Real>().abs())
        } else {
            raised_exp(below::<T>(small.max, large.max))
        };
        *self = Self { max: self.max.max_or_nan(later.max), rest: small.sum().mul_add(shrink, large.rest) };
    }
    fn finish(self) -> T::Real {
        let max = self.max.cast::<T::Real>();
        let (rest, sum) = (self.rest * one::<T::Real>().recip(), self.sum());
        // What rounding the sum has lost counts only near one, where the slope of the logarithm is about `2 - sum`.
        let slope = if sum < 2.cast() { 2.cast::<T::Real>() - sum } else { T::Real::ZERO };
        if max.is_finite() { max + (rest - (sum - T::Real::ONE)).mul_add(slope, sum.ln()) } else { max }
    }
    fn fold_tile(tile: [T; TILE], _indices: TileIndices) -> Self {
        // Without negative elements, the greatest outweighs the digits that the others lose to it.
        if T::LOWEST == T::ZERO {
            let (max, mut rest) = (best_of::<T, true>(tile).cast(), -one::<T::Real>());
            for k in 0..TILE {
                rest += share::<T>(tile[k].cast(), max);
            }
            return Self { max, rest };
        }
        // A knock-out leaves the greatest in the first place, and each of the others in one of its own.
        let mut places: [Exact<T>; TILE] = [Number::ZERO; TILE];
        for k in 0..TILE {
            places[k] = tile[k].cast();
        }
        for k in (1..TILE).rev() {
            let (a, b) = (places[k / 2], places[k]);
            // For `f32`, the first form is one instruction on a GPU.
            let loser = if T::Real::__RANGE == 128 {
                a.min_or_nan(b)
            } else if a < b {
                a
            } else {
                b
            };
            (places[k / 2], places[k]) = (a.max_or_nan(b), loser);
        }
        let mut rest = share::<T>(places[1], places[0]);
        for k in 2..TILE {
            rest += share::<T>(places[k], places[0]);
        }
        Self { max: places[0], rest }
    }
    fn join_parallel(&mut self, reducer: &mut impl Reducer) {
        let max = reducer.max(self.max);
        let is_greatest = self.max == max;
        let rest = if is_greatest { self.rest } else { self.sum() * raised_exp(below::<T>(self.max, max)) };
        let ties = reducer.sum(u32::from(is_greatest)).saturating_sub(1);
        *self = Self { max, rest: ties.cast::<T::Real>().mul_add(one(), reducer.sum(rest)) };
    }
}

impl<T: Number> LogSumExp<T> {
    /// Version 1 of saved states held the greatest element and the whole sum.
    pub(crate) fn from_version_1((max, sum): (T::Real, T::Real)) -> Vec<u8> {
        crate::monoid::value::packed(Self { max: crate::Scalar::cast(max), rest: (sum - T::Real::ONE) * one() })
    }
}
