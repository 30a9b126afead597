//! Logarithms: `x = 2^e (1 + f)`, and a series in `f / (2 + f)`.

use std::f64::consts::{FRAC_1_SQRT_2, LOG2_E, LOG10_2, LOG10_E};

use reduce_macros::math_function;

use super::parts::{bias, is_single, ln_2, of, pick, polynomial};
use crate::monoid::number::twins::twins;
use crate::{Float, monoid};

/// `e` and `f`, with `1 + f` within a factor of √2 of one.
#[monoid]
pub(super) fn split<T: Float>(x: T) -> (T, T) {
    let (is_subnormal, unit, shift) = (x < T::MIN_POSITIVE, T::EPSILON.recip(), T::MANTISSA_DIGITS - 1);
    let bits = (x * if is_subnormal { unit } else { T::ONE }).to_bits();
    let biased = (bits + (T::ONE.to_bits() - of::<T>(FRAC_1_SQRT_2).to_bits())) >> shift;
    let fraction = T::from_bits(bits - (biased << shift) + T::ONE.to_bits());
    let offset = unit + bias() + if is_subnormal { pick(23.0, 52.0) } else { T::ZERO };
    (T::from_bits(biased | unit.to_bits()) - offset, fraction - T::ONE)
}

// Users cannot name this trait, since the GPU agrees only for operands far from the ends of the range.
twins!(OrdinaryDivision for f32 => {
    [ByValue Nobody] fn over_ordinary(self, divisor: Self) -> Self { self / divisor }
});

/// `ln(1 + f)`, for an `f` from [`split`].
#[monoid]
fn near_one<T: Float>(f: T) -> T {
    let divisor = f + of(2.0);
    let s = if is_single::<T>() { f.cast::<f32>().over_ordinary(divisor.cast()).cast() } else { f / divisor };
    let z = s * s;
    let series = if is_single::<T>() {
        polynomial(z, [0.66666685, 0.39988778, 0.29580046])
    } else {
        polynomial(
            z,
            [
                0.666666666666667,
                0.3999999999989945,
                0.2857142862600146,
                0.2222221113055636,
                0.18182889434029795,
                0.15331711338590884,
                0.14616576513255827,
            ],
        )
    };
    s.mul_add(series.mul_add(z, -f), f)
}

/// `logarithm`, unless `x` is zero, negative or not finite.
#[monoid]
fn or_special<T: Float>(x: T, logarithm: T) -> T {
    let special = if x == T::ZERO { T::NEG_INFINITY } else { T::NAN };
    let positive = if x < T::INFINITY { logarithm } else { x };
    if x > T::ZERO { positive } else { special }
}

/// The natural logarithm, within 2 units.
#[math_function]
pub fn ln<T: Float>(x: T) -> T {
    let ((e, f), (high, low)) = (split(x), ln_2::<T>());
    or_special(x, e.mul_add(high, e.mul_add(low, near_one(f))))
}

/// The logarithm to base two, within 3 units.
#[math_function]
pub fn log2<T: Float>(x: T) -> T {
    let (e, f) = split(x);
    or_special(x, near_one(f).mul_add(of(LOG2_E), e))
}

/// The logarithm to base ten, within 4 units.
#[math_function]
pub fn log10<T: Float>(x: T) -> T {
    let (e, f) = split(x);
    or_special(x, e.mul_add(of(LOG10_2), near_one(f) * of(LOG10_E)))
}

/// `ln(1 + x)`, within 3 units.
#[math_function]
pub fn ln_1p<T: Float>(x: T) -> T {
    let sum = T::ONE + x;
    let lost = (x - (sum - T::ONE)) / sum;
    let result = ln(sum) + if lost.is_finite() { lost } else { T::ZERO };
    if sum == T::ONE { x } else { result }
}

/// The logarithm to any base, within 5 units.
#[math_function]
pub fn log<T: Float>(x: T, base: T) -> T {
    ln(x) / ln(base)
}
