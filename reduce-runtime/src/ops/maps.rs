//! The usual maps of a row by its own statistic, for [`reduce_map`](crate::reduce_map). Each computes in `T::Real`.

use super::{Count, LogSumExp, Masked, Norm2, Welford};
use crate::{Float, MapOp, Number, monoid};

/// `exp(x)` as a share of its row's sum. A row whose greatest element is not finite becomes NaN.
#[monoid(input = T)]
#[derive(Debug)]
pub struct Softmax<T: Number>(pub LogSumExp<T>);

#[monoid]
impl<T: Number> MapOp for Softmax<T> {
    type Mapped = T;

    fn map(row: Self, x: T, _index: u64) -> T {
        (if row.0.greatest().is_finite() { row.0.softmax(x) } else { Float::NAN }).cast()
    }
}

/// The logarithm of [`Softmax`], which keeps its digits where that underflows.
#[monoid(input = T)]
#[derive(Debug)]
pub struct LogSoftmax<T: Number>(pub LogSumExp<T>);

#[monoid]
impl<T: Number> MapOp for LogSoftmax<T> {
    type Mapped = T;

    fn map(row: Self, x: T, _index: u64) -> T {
        (if row.0.greatest().is_finite() { row.0.log_softmax(x) } else { Float::NAN }).cast()
    }
}

/// `1 / sqrt(spread² + epsilon)`, even where that square leaves the range of `W`.
#[monoid]
fn inverse_scale<W: Float>(spread: W, epsilon: W) -> W {
    let square = spread.mul_add(spread, epsilon);
    (if square.is_normal() { square.sqrt() } else { spread.max_or_nan(epsilon.sqrt()) }).recip()
}

/// `(x - mean) / sqrt(variance + epsilon) * weight + bias`. The input is `(x, weight, bias, epsilon)`.
#[monoid(input = (T, T, T, T::Real))]
#[derive(Debug)]
pub struct LayerNorm<T: Number>(#[reduce(map = |(x, _, _, _)| x)] pub Welford<T>);

#[monoid]
impl<T: Number> MapOp for LayerNorm<T> {
    type Mapped = T;

    fn map(row: Self, (x, weight, bias, epsilon): (T, T, T, T::Real), _index: u64) -> T {
        // Halves cannot overflow.
        let (half, scale) = (0.5.cast::<T::Real>(), inverse_scale(row.0.std_dev(0), epsilon));
        let normal = x.cast::<T::Real>().mul_add(half, -half * row.0.mean()) * (scale + scale);
        normal.mul_add(weight.cast(), bias.cast()).cast()
    }
}

/// `x / sqrt(mean(x²) + epsilon) * weight`. The input is `(x, weight, epsilon)`.
#[monoid(input = (T, T, T::Real))]
#[derive(Debug)]
pub struct RmsNorm<T: Number> {
    #[reduce(map = |(x, _, _)| x)]
    norm: Norm2<T>,
    #[reduce(map = |(x, _, _)| x)]
    count: Count<T>,
}

#[monoid]
impl<T: Number> RmsNorm<T> {
    /// The root of the mean square.
    pub fn rms(&self) -> T::Real {
        self.norm.over((self.count.finish() as f64).sqrt())
    }
}

#[monoid]
impl<T: Number> MapOp for RmsNorm<T> {
    type Mapped = T;

    fn map(row: Self, (x, weight, epsilon): (T, T, T::Real), _index: u64) -> T {
        (x.cast::<T::Real>() * inverse_scale(row.rms(), epsilon) * weight.cast()).cast()
    }
}

/// `x / scale`, rounded to an `i8` with ties to even, where the scale takes the row's greatest magnitude to 127.
#[monoid(input = T)]
#[derive(Debug)]
pub struct Quantise<T: Number>(#[reduce(map = |x| x.cast::<T::Real>().abs())] super::Max<T::Real>);

#[monoid]
impl<T: Number> Quantise<T> {
    /// What a quantised element is multiplied by, to restore it. It is not finite where an element is not.
    pub fn scale(&self) -> T::Real {
        self.0.finish().max_or_nan(Number::ZERO) / 127.cast()
    }
}

#[monoid]
impl<T: Number> MapOp for Quantise<T> {
    type Mapped = i8;

    fn map(row: Self, x: T, _index: u64) -> i8 {
        (x.cast::<T::Real>() / row.scale()).round_ties_even().cast()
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
