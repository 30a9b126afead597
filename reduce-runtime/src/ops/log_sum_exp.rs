//! The logarithm of a sum of exponentials.

use crate::math::exp_of_nonpositive;
use crate::{Float, Number, ReduceOp, Reducer, TILE, TileIndices, monoid};

/// `ln(Σ exp(x))`, which overflows only where an element does.
#[monoid]
#[derive(Debug)]
pub struct LogSumExp<T: Number> {
    max: T::Real,
    /// `Σ exp(x - max)`. It has no meaning while `max` is not finite.
    sum: T::Real,
}

#[monoid]
impl<T: Number> LogSumExp<T> {
    /// The greatest element.
    pub fn greatest(&self) -> T::Real {
        self.max
    }

    /// `exp(x)` as a share of the sum, for an `x` among the elements.
    pub fn softmax(&self, x: T) -> T::Real {
        (x.cast::<T::Real>() - self.max).exp() * self.sum.recip()
    }
}

#[monoid]
impl<T: Number> ReduceOp for LogSumExp<T> {
    type Input = T;
    type Output = T::Real;
    const COMMUTATIVE: bool = true;

    fn identity() -> Self {
        Self { max: T::Real::NEG_INFINITY, sum: T::Real::ZERO }
    }
    fn accumulate(&mut self, x: T, _index: u64) {
        self.join(Self { max: x.cast(), sum: T::Real::ONE });
    }
    fn join(&mut self, later: Self) {
        let shrink = exp_of_nonpositive(-(self.max - later.max).abs());
        let (small, large) = if later.max > self.max { (self.sum, later.sum) } else { (later.sum, self.sum) };
        *self = Self { max: self.max.max_or_nan(later.max), sum: small.mul_add(shrink, large) };
    }
    fn finish(self) -> T::Real {
        if self.max.is_finite() { self.max + self.sum.ln() } else { self.max }
    }
    fn fold_tile(tile: [T; TILE], _indices: TileIndices) -> Self {
        let (mut max, mut greatest) = (tile[0].cast::<T::Real>(), tile[0]);
        for k in 1..TILE {
            (max, greatest) = (max.max_or_nan(tile[k].cast()), greatest.max_or_nan(tile[k]));
        }
        // Integers compare faster as they are, and half floats once they are widened.
        let max = if T::IS_FLOAT { max } else { greatest.cast() };
        let mut sum = exp_of_nonpositive(tile[0].cast::<T::Real>() - max);
        for k in 1..TILE {
            sum += exp_of_nonpositive(tile[k].cast::<T::Real>() - max);
        }
        Self { max, sum }
    }
    fn join_parallel(&mut self, reducer: &mut impl Reducer) {
        let max = reducer.max(self.max);
        *self = Self { max, sum: reducer.sum(self.sum * exp_of_nonpositive(self.max - max)) };
    }
}
