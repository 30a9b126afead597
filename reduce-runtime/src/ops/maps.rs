//! The usual maps of a row by its own statistic, for [`reduce_map`](crate::reduce_map). Each computes in `T::Real`.
//!
//! `finish` does all that depends on the row alone, since a GPU would repeat a division in `map` for each element.

use super::arithmetic::Norm2;
use super::scaling::two_to;
use super::{Count, LogSumExp, Masked, Max, Welford};
use crate::math::raised_exp;
use crate::{Float, MapOp, Number, ReduceOp, Reducer, TILE, TileIndices, monoid};

/// Each is a monoid with the state of another, its own `finish`, and a map.
macro_rules! maps {
    ($(
        $(#[$doc:meta])*
        $name:ident($state:ty): $input:ty => $row:ty => $mapped:ty;
        finish |$inner:ident| $finish:block
        map |$result:ident, $x:tt| $map:block
    )*) => {$(
        $(#[$doc])*
        #[monoid]
        #[derive(Debug)]
        pub struct $name<T: Number>($state);

        #[monoid]
        impl<T: Number> ReduceOp for $name<T> {
            type Input = $input;
            type Output = $row;
            const COMMUTATIVE: bool = true;
            const __OWN_TILE: bool = <$state>::__OWN_TILE;

            fn identity() -> Self {
                Self(ReduceOp::identity())
            }
            fn accumulate(&mut self, x: $input, index: u64) {
                self.0.accumulate(x, index);
            }
            fn join(&mut self, later: Self) {
                self.0.join(later.0);
            }
            fn fold_tile(tile: [$input; TILE], indices: TileIndices) -> Self {
                Self(ReduceOp::fold_tile(tile, indices))
            }
            fn join_parallel(&mut self, reducer: &mut impl Reducer) {
                self.0.join_parallel(reducer);
            }
            fn finish(self) -> $row {
                let $inner = self.0;
                $finish
            }
        }

        #[monoid]
        impl<T: Number> MapOp for $name<T> {
            type Mapped = $mapped;

            fn map($result: $row, $x: $input, _index: u64) -> $mapped $map
        }
    )*};
}

maps! {
    /// `exp(x)` as a share of its row's sum. A row whose greatest element is not finite becomes NaN.
    Softmax(LogSumExp<T>): T => Exponentials<T::Real> => T;
    finish |sum| { Exponentials::of(sum.greatest(), sum.normalisers()) }
    map |row, x| { (raised_exp(x.cast::<T::Real>() - row.greatest) * row.factor).cast() }

    /// The logarithm of [`Softmax`], which keeps its digits where that underflows.
    LogSoftmax(LogSumExp<T>): T => Exponentials<T::Real> => T;
    finish |sum| { Exponentials::of(sum.greatest(), sum.normalisers()) }
    map |row, x| { (x.cast::<T::Real>() - row.greatest - row.log_sum).cast() }

    /// `(x - mean) / sqrt(variance + epsilon) * weight + bias`. The input is `(x, weight, bias, epsilon)`.
    LayerNorm(Spread<T>): (T, T, T, T::Real) => Normalisation<T::Real> => T;
    finish |row| { Normalisation::of((row.moments.mean(), row.moments.mean_remainder()), row.moments.std_dev(0), row.epsilon.finish()) }
    map |row, (x, weight, bias, _)| { row.normal(x.cast()).mul_add(weight.cast(), bias.cast()).cast() }

    /// `x / sqrt(mean(x²) + epsilon) * weight`. The input is `(x, weight, epsilon)`.
    RmsNorm(Squares<T>): (T, T, T::Real) => Normalisation<T::Real> => T;
    finish |row| { Normalisation::of((T::Real::ZERO, T::Real::ZERO), row.norm.over((row.count.finish() as f64).sqrt()), row.epsilon.finish()) }
    map |row, (x, weight, _)| { (x.cast::<T::Real>() * row.shift * row.inverse * weight.cast()).cast() }

    /// `x / scale`, rounded to an `i8` with ties to even, where the scale takes the row's greatest magnitude to 127.
    Quantise(Peak<T>): T => Scale<T::Real> => i8;
    finish |peak| { Scale::of(peak.0.finish().max_or_nan(T::Real::ZERO) / 127.cast()) }
    map |row, x| {
        // One correction rounds the quotient as a division does, and a sum this large has no fraction.
        let x = x.cast::<T::Real>() * row.shift;
        let quotient = (x * row.inverse).mul_add(-row.shifted, x).mul_add(row.inverse, x * row.inverse);
        let rounded = (quotient + 1.5.cast::<T::Real>() / T::Real::EPSILON).to_bits().cast::<i8>();
        if quotient.is_nan() { 0 } else { rounded }
    }
}

#[monoid(input = (T, T, T, T::Real))]
#[derive(Debug)]
struct Spread<T: Number> {
    #[reduce(map = |(x, _, _, _)| x)]
    moments: Welford<T>,
    #[reduce(map = |(_, _, _, epsilon)| epsilon)]
    epsilon: Max<T::Real>,
}

#[monoid(input = (T, T, T::Real))]
#[derive(Debug)]
struct Squares<T: Number> {
    #[reduce(map = |(x, _, _)| x)]
    norm: Norm2<T>,
    #[reduce(map = |(x, _, _)| x)]
    count: Count<T>,
    #[reduce(map = |(_, _, epsilon)| epsilon)]
    epsilon: Max<T::Real>,
}

#[monoid(input = T)]
#[derive(Debug)]
struct Peak<T: Number>(#[reduce(map = |x| x.cast::<T::Real>().abs())] Max<T::Real>);

/// The result of a row of [`Softmax`] or [`LogSoftmax`].
#[monoid]
#[derive(Debug)]
pub struct Exponentials<W: Float> {
    greatest: W,
    log_sum: W,
    factor: W,
}

#[monoid]
impl<W: Float> Exponentials<W> {
    fn of(greatest: W, (log_sum, factor): (W, W)) -> Self {
        if greatest.is_finite() {
            Self { greatest, log_sum, factor }
        } else {
            Self { greatest, log_sum: W::NAN, factor: W::NAN }
        }
    }

    /// The row's [`LogSumExp`].
    pub fn log_sum_exp(&self) -> W {
        if self.greatest.is_finite() { self.greatest + self.log_sum } else { self.greatest }
    }
}

/// The result of a row of [`LayerNorm`] or [`RmsNorm`].
#[monoid]
#[derive(Debug)]
pub struct Normalisation<W: Float> {
    /// What is taken from each element.
    pub mean: W,
    /// A power of two that keeps both a distance from the mean and `inverse` finite.
    shift: W,
    /// The factor divided by the shift, and the normal form of what rounding has taken from the mean.
    inverse: W,
    remainder: W,
}

#[monoid]
impl<W: Float> Normalisation<W> {
    fn of((mean, remainder): (W, W), spread: W, epsilon: W) -> Self {
        let square = spread.mul_add(spread, epsilon);
        let scale = if square.is_normal() || square.is_nan() { square.sqrt() } else { spread.hypot(epsilon.sqrt()) };
        let shift = if scale < W::EPSILON && mean.abs() < W::ONE { two_to(64) } else { 0.5.cast() };
        let inverse = (scale * shift).recip();
        Self { mean, shift, inverse, remainder: remainder * shift * inverse }
    }

    fn normal(&self, x: W) -> W {
        x.mul_add(self.shift, -self.mean * self.shift).mul_add(self.inverse, -self.remainder)
    }

    /// What a distance from the mean is multiplied by, before the weight.
    pub fn factor(&self) -> W {
        self.inverse * self.shift
    }
}

/// The result of a row of [`Quantise`].
#[monoid]
#[derive(Debug)]
pub struct Scale<W: Float> {
    /// What a quantised element is multiplied by, to restore it. Where it is not finite, every such element is zero.
    pub scale: W,
    /// A power of two that takes a tiny scale to where its reciprocal and a quotient's remainder are normal.
    shift: W,
    shifted: W,
    inverse: W,
}

#[monoid]
impl<W: Float> Scale<W> {
    fn of(scale: W) -> Self {
        // A subnormal scale has lost digits. Rounded down, it would take the greatest element past 127.
        let scale =
            if scale < W::MIN_POSITIVE && scale > W::ZERO { scale + W::MIN_POSITIVE * W::EPSILON } else { scale };
        let shift = if scale < W::EPSILON { two_to(96) } else { W::ONE };
        Self { scale, shift, shifted: scale * shift, inverse: (scale * shift).recip() }
    }
}

/// An element whose flag is false has no part in its row's result, and is mapped like the others.
#[monoid]
impl<M: MapOp> MapOp for Masked<M> {
    type Mapped = M::Mapped;

    fn map(row: M::Output, (x, _): (M::Input, bool), index: u64) -> M::Mapped {
        M::map(row, x, index)
    }
}
