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
                float_bin::<T::Real>(x.cast(), (low.cast(), high.cast()), BINS as u32, is_counted)
            } else {
                integer_bin(x, low, high, BINS as u32)
            };
            self.0[bin.min(BINS as u32 - 1) as usize] += if is_counted { 1 } else { 0 };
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

/// The same for floats. It means nothing unless the element `is_counted`.
#[monoid]
fn float_bin<W: Float>(x: W, (low, high): (W, W), bins: u32, is_counted: bool) -> u32 {
    // What depends on the range alone is computed once where the bounds are splats.
    let (first, last, count) = (kept_finite(low, true), kept_finite(high, true), bins.cast::<W>());
    let (huge, tiny) = (two_to::<W>(bias::<W>() / 2), two_to::<W>(-bias::<W>() / 2));
    let scale = if last - first > huge { tiny } else { W::ONE } * if last - first < tiny { huge } else { W::ONE };
    let (start, width) = (first * scale, last * scale - first * scale);
    // Bounds with few digits, such as 0 and 255, make each edge times the number of bins a float.
    let coarse = first.abs().max(last.abs()) * (4 * bins).cast();
    let is_round = (scale == W::ONE) & (first + coarse - coarse == first) & (last + coarse - coarse == last);
    // A choice is made by multiplying, since a compiler would leave a branch in the loop.
    let round = if is_round { W::ONE } else { W::ZERO };
    let (shift, offset) = (round.mul_add(start, -start), round * first * count);
    let tolerance = (W::EPSILON * (4 * bins).cast() - round) * width;

    let rounder = two_to::<W>(W::MANTISSA_DIGITS as i32 - 1);
    let rounded = x.mul_add(scale, -start).mul_add(count / width, rounder);
    let edge = (rounded.to_bits() - rounder.to_bits()).cast::<u32>();
    let past = x.mul_add(scale, shift).mul_add(count, -(rounded - rounder).mul_add(width, offset));
    // Adding a shift of +0 has ruled out a `past` of -0.
    let mut bin = edge - (past.to_bits() >> (W::MANTISSA_DIGITS + W::__RANGE.ilog2())).cast::<u32>();
    // As two tests, the first would be mispredicted where many elements lie outside the range.
    if !(past.abs() > if is_counted { tolerance } else { -W::ONE }) {
        bin = exact_bin(x, (low, high), edge, bins);
    }
    bin
}

/// For an element that is so near `edge` that rounding may have taken it across.
#[monoid]
#[cold]
fn exact_bin<W: Float>(x: W, (low, high): (W, W), edge: u32, bins: u32) -> u32 {
    if !((x > low) & (x < high)) {
        return if x == high { bins } else { 0 };
    }
    let (first, last) = (kept_finite(low, true), kept_finite(high, true));
    let terms = [term(x, bins.into()), term(first, i64::from(edge) - i64::from(bins)), term(last, -i64::from(edge))];
    edge - u32::from(is_negative(terms))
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
