//! Approximate quantiles, from counts in bins whose widths grow with their distance from zero, as in DDSketch.

use std::marker::PhantomData;

use super::scaling::{bias, two_to};
use crate::{Float, Number, ReduceOp, monoid};

/// Estimates any quantile to within [`RELATIVE_ERROR`](Self::RELATIVE_ERROR) of its value, in `8 * BINS` bytes.
///
/// By default that is 2% for floats and 1% for integers, or 2% for those of 128 bits. The bound always holds, whatever
/// the order or the number of the elements. A float below 2^-64 in magnitude reads as zero, and one of 2^64 or more as
/// infinite. `BINS` must be at least 260.
#[monoid]
#[derive(Debug, PartialEq)]
pub struct ApproxQuantiles<T: Number, const BINS: usize = 6404> {
    /// In rising order of value, with a bin for zero in the middle, one for each infinity, and a last one for NaN.
    counts: [u64; BINS],
    input: PhantomData<T>,
}

#[monoid]
impl<T: Number, const BINS: usize> ApproxQuantiles<T, BINS> {
    /// The bound on the distance between an estimate and the true quantile, as a share of that quantile's magnitude.
    pub const RELATIVE_ERROR: f64 = 1.0 / (2 * Self::STEPS + 1) as f64 + 2e-6;

    /// The exponent of the least magnitude that has a bin, and the number of doublings above it that have bins.
    const LEAST: i32 = if T::IS_FLOAT { -64 } else { 0 };
    const BINADES: usize = if T::IS_FLOAT || T::__RANGE > 64 { 128 } else { 64 };

    /// The equal bins of each binade.
    const STEPS: usize = {
        assert!(BINS >= 260, "`ApproxQuantiles` needs at least 260 bins");
        (BINS - 4) / 2 / Self::BINADES
    };

    /// How far the bins of the infinities are from that of zero.
    const FAR: usize = Self::BINADES * Self::STEPS + 1;

    /// The number of elements.
    pub fn count(&self) -> u64 {
        let mut count = 0;
        for bin in 0..BINS {
            count += self.counts[bin];
        }
        count
    }

    /// Estimates the element at rank `share * (count - 1)`, rounded down, so 0.5 gives the median. It is NaN if there
    /// are no elements, if one is NaN, or if `share` is not between 0 and 1.
    pub fn quantile(&self, share: f64) -> f64 {
        let count = self.count();
        if count == 0 || self.counts[BINS - 1] > 0 || !(0.0..=1.0).contains(&share) {
            return f64::NAN;
        }
        let (mut rank, mut bin) = (((share * (count - 1) as f64) as u64).min(count - 1), 0);
        while rank >= self.counts[bin] {
            rank -= self.counts[bin];
            bin += 1;
        }
        if bin < Self::FAR { -Self::magnitude(Self::FAR - bin) } else { Self::magnitude(bin - Self::FAR) }
    }

    /// The magnitude that stands for the bin so far from that of zero.
    fn magnitude(distance: usize) -> f64 {
        if distance == 0 || distance >= Self::FAR {
            return if distance == 0 { 0.0 } else { f64::INFINITY };
        }
        let (binade, low) = ((distance - 1) / Self::STEPS, (Self::STEPS + (distance - 1) % Self::STEPS) as f64);
        // The harmonic mean of the edges is as far from each, in proportion.
        2.0 * low * (low + 1.0) / (2.0 * low + 1.0) / Self::STEPS as f64 * two_to::<f64>(binade as i32 + Self::LEAST)
    }

    fn bin(x: T) -> usize {
        // An integer keeps enough digits in an `f32`, which a GPU converts faster.
        let distance = if T::IS_FLOAT && T::__RANGE > 128 {
            Self::distance::<f64>(x.cast())
        } else {
            Self::distance::<f32>(x.cast())
        };
        if x.is_nan() {
            BINS - 1
        } else if x < T::ZERO {
            Self::FAR - distance
        } else {
            Self::FAR + distance
        }
    }

    fn distance<W: Float>(x: W) -> usize {
        // The exponent, and 20 bits of the fraction below it.
        let bits = (x.abs().to_bits() >> (W::MANTISSA_DIGITS - 21)).cast::<i32>() - ((bias::<W>() + Self::LEAST) << 20);
        let step = ((i64::from(bits) * Self::STEPS as i64) >> 20) as i32 + 1;
        // The greatest integers round up to the end of the range.
        step.max(0).min(Self::FAR as i32 - i32::from(!T::IS_FLOAT)) as usize
    }
}

#[monoid]
impl<T: Number, const BINS: usize> ReduceOp for ApproxQuantiles<T, BINS> {
    type Input = T;
    const COMMUTATIVE: bool = true;

    fn identity() -> Self {
        Self { counts: [0; BINS], input: PhantomData }
    }
    fn accumulate(&mut self, x: T, _index: u64) {
        self.counts[Self::bin(x)] += 1;
    }
    fn join(&mut self, later: Self) {
        for bin in 0..BINS {
            self.counts[bin] += later.counts[bin];
        }
    }
}
