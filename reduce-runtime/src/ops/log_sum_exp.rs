//! The logarithm of a sum of exponentials.

use super::extremes::best_of;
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
        let greatest = best_of::<T, true>(tile);
        let mut sum = share(tile[0], greatest);
        for k in 1..TILE {
            sum += share(tile[k], greatest);
        }
        Self { max: greatest.cast(), sum }
    }
    fn join_parallel(&mut self, reducer: &mut impl Reducer) {
        let max = reducer.max(self.max);
        *self = Self { max, sum: reducer.sum(self.sum * exp_of_nonpositive(self.max - max)) };
    }
}

/// `exp(x - greatest)`.
#[monoid]
fn share<T: Number>(x: T, greatest: T) -> T::Real {
    if T::HIGHEST.cast::<f64>() < 256.0 {
        // Two bytes differ by less than 256, even where the difference wraps.
        return DECAY[usize::from((greatest - x).cast::<u8>())].cast();
    }
    exp_of_nonpositive(x.cast::<T::Real>() - greatest.cast())
}

/// `exp(-k)`. The entries shrink far faster than their errors grow.
const DECAY: [f64; 256] = {
    let (mut table, mut k) = ([1.0; 256], 1);
    while k < table.len() {
        table[k] = table[k - 1] / std::f64::consts::E;
        k += 1;
    }
    table
};
