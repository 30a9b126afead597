//! Counts in equal bins. An estimate finds the bin, and integer arithmetic decides an element near an edge.

use std::marker::PhantomData;

use super::scaling::{bias, gap, kept_finite, two_to};
use crate::{Float, Number, ReduceOp, monoid};

/// Counts in `BINS` equal bins. The input is `(x, low, high)`, usually `(&data, splat(low), splat(high))`.
///
/// Each bin holds its lower edge, and the last holds `high` too. The edges are exact, and are not rounded
/// to `T`. NaN and elements outside the range are not counted. An infinite bound places the edges as the
/// greatest finite value would.
#[monoid]
#[derive(Debug)]
pub struct Histogram<T: Number, const BINS: usize>([u64; BINS], PhantomData<T>);

#[monoid]
impl<T: Number, const BINS: usize> ReduceOp for Histogram<T, BINS> {
    type Input = (T, T, T);
    type Output = [u64; BINS];
    const COMMUTATIVE: bool = true;

    fn identity() -> Self {
        Self([0; BINS], PhantomData)
    }
    fn accumulate(&mut self, (x, low, high): (T, T, T), _index: u64) {
        let is_counted = (x >= low) & (x <= high);
        if BINS > 0 {
            let bin = if T::IS_FLOAT {
                float_bin::<T::Real>(x.cast(), low.cast(), high.cast(), BINS as u32)
            } else {
                integer_bin(x, low, high, BINS as u32)
            };
            self.0[(bin as usize).min(BINS - 1)] += if is_counted { 1 } else { 0 };
        }
    }
    fn join(&mut self, later: Self) {
        for bin in 0..BINS {
            self.0[bin] += later.0[bin];
        }
    }
    fn finish(self) -> [u64; BINS] {
        self.0
    }
}

/// The edge that is nearest to a position from 0 to `bins`, and how far past it the position is.
#[monoid]
fn nearest_edge<W: Float>(position: W) -> (u32, W) {
    // Adding this leaves the nearest integer in the low bits.
    let rounder = two_to::<W>(W::MANTISSA_DIGITS as i32 - 1);
    let rounded = position + rounder;
    ((rounded.to_bits() - rounder.to_bits()).cast(), position - (rounded - rounder))
}

/// Whether a position is so far from its edge that rounding cannot have taken it across. NaN, which comes of
/// an infinite element or a width of zero, is not.
#[monoid]
fn is_clear<W: Float>(past: W, bins: u32) -> bool {
    past.abs() > W::EPSILON * (4 * bins).cast()
}

/// For an `x` in the range. The result is `bins` or more for `high`.
#[monoid]
fn integer_bin<T: Number>(x: T, low: T, high: T, bins: u32) -> u32 {
    let (distance, width) = (gap(low, x), gap(low, high));
    if T::__RANGE <= 32 {
        // The half keeps the position further from every edge than it can err. It also serves a width of zero.
        return (distance.mul_add(bins.into(), 0.5) * width.recip()) as u32;
    }
    let (edge, past) = nearest_edge(distance * (f64::from(bins) / width));
    if is_clear(past, bins) {
        return edge - u32::from(past < 0.0);
    }
    if x >= high {
        return bins;
    }
    // Near an edge this difference is small, so it is right although its terms wrap.
    let (x, low, high) = (x.cast::<i128>(), low.cast::<i128>(), high.cast::<i128>());
    edge - u32::from((x - low) * i128::from(bins) - (high - low) * i128::from(edge) < 0)
}

/// The same for floats.
#[monoid]
fn float_bin<W: Float>(x: W, low: W, high: W, bins: u32) -> u32 {
    // What depends on the range alone is computed once where the bounds are splats.
    let (first, last) = (kept_finite(low, true), kept_finite(high, true));
    let (width, far) = (last - first, bias::<W>() / 2);
    let scale = if width > two_to(far) {
        two_to(-far)
    } else if width < two_to(-far) {
        two_to(far)
    } else {
        W::ONE
    };
    let (start, span) = (first * scale, last * scale - first * scale);
    let position = x.mul_add(scale, -start) * (bins.cast::<W>() / span);
    let (edge, past) = nearest_edge(position);
    if is_clear(past, bins) {
        return edge - u32::from(past < W::ZERO);
    }
    if !((x > low) & (x < high)) {
        return if x == high { bins } else { 0 };
    }
    // Round numbers lie on edges, and their differences are exact.
    let distance = x - first;
    if (scale == W::ONE) & is_exact(x, first, distance) & is_exact(last, first, width) {
        return edge - u32::from(exact_product(distance, bins.cast()) < exact_product(width, edge.cast()));
    }
    edge - u32::from(is_below_edge(x, (first, last), (edge, bins)))
}

/// Whether `difference` is `a - b` with no rounding.
#[monoid]
fn is_exact<W: Float>(a: W, b: W, difference: W) -> bool {
    (difference + b == a) & (a - difference == b)
}

/// The rounded product of `x` and an integer, and what rounding took from it.
#[monoid]
fn exact_product<W: Float>(x: W, count: W) -> (W, W) {
    (x * count, x.mul_add(count, -(x * count)))
}

#[monoid]
#[cold]
fn is_below_edge<W: Float>(x: W, (first, last): (W, W), (edge, bins): (u32, u32)) -> bool {
    is_negative([term(x, bins.into()), term(first, i64::from(edge) - i64::from(bins)), term(last, -i64::from(edge))])
}

/// `x` times `count`, exactly, as an exponent and an integer.
#[monoid]
fn term<W: Float>(x: W, count: i64) -> (u32, i128) {
    let (bits, shift) = (x.abs().to_bits().cast::<u64>(), W::MANTISSA_DIGITS - 1);
    let exponent = ((bits >> shift) as u32).max(1);
    let significand = (bits - (u64::from(exponent - 1) << shift)) as i64;
    (exponent, i128::from(if x < W::ZERO { -significand } else { significand }) * i128::from(count))
}

/// The sign of an exact sum. From the least exponent up, rounding down never changes whether it is negative.
#[monoid]
fn is_negative([a, b, c]: [(u32, i128); 3]) -> bool {
    let (a, b) = if a.0 < b.0 { (a, b) } else { (b, a) };
    let (b, c) = if b.0 < c.0 { (b, c) } else { (c, b) };
    let (a, b) = if a.0 < b.0 { (a, b) } else { (b, a) };
    let lower = (a.1 >> (b.0 - a.0).min(127)) + b.1;
    (lower >> (c.0 - b.0).min(127)) + c.1 < 0
}
