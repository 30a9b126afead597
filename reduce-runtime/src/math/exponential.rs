//! Exponentials: `x = k ln 2 + r`, a polynomial in `r`, and a power of two.

use std::f64::consts::{LN_2, LOG2_E};

use reduce_macros::math_function;

use super::parts::{is_single, ln_2, of, pick, polynomial, rounder, two_to};
use crate::{Float, monoid};

/// `(exp(r) - 1 - r) / r²`, for `r` within `ln 2 / 2`.
#[monoid]
fn tail<T: Float>(r: T) -> T {
    if is_single::<T>() {
        return polynomial(r, [0.5, 0.16666577, 0.041666555, 0.008363178, 0.0013926182]);
    }
    polynomial(
        r,
        [
            0.5,
            0.1666666666666667,
            0.04166666666666667,
            0.008333333333326136,
            0.001388888888888375,
            0.00019841269874815834,
            2.4801587325544365e-5,
            2.7557255406285027e-6,
            2.7557273647403256e-7,
            2.5105214474759006e-8,
            2.091468517911589e-9,
        ],
    )
}

/// `k` plus the rounder and `extra`, which is an integer, and `r`.
#[monoid]
fn reduced<T: Float>(x: T, extra: T) -> (T, T) {
    let offset = rounder::<T>() + extra;
    let rounded = x.mul_add(of(LOG2_E), offset);
    let (k, (high, low)) = (rounded - offset, ln_2::<T>());
    (rounded, k.mul_add(-low, k.mul_add(-high, x)))
}

#[monoid]
fn near_zero<T: Float>(r: T) -> T {
    tail(r).mul_add(r, T::ONE).mul_add(r, T::ONE)
}

/// Scales in two steps, so that overflow and subnormal results round once.
#[monoid]
fn scaled<T: Float>(x: T, k: T) -> T {
    let half = k.mul_add(of(0.5), rounder()) - rounder();
    x * two_to(half) * two_to(k - half)
}

/// Keeps NaN, and cannot panic.
#[monoid]
fn limited<T: Float>(x: T, low: T, high: T) -> T {
    let x = if low > x { low } else { x };
    if high < x { high } else { x }
}

/// `e` to the power of `x`, within 2 units.
#[math_function]
pub fn exp<T: Float>(x: T) -> T {
    let (rounded, r) = reduced(limited(x, pick(-105.0, -746.0), pick(89.0, 710.0)), T::ZERO);
    scaled(near_zero(r), rounded - rounder())
}

/// The exponent of the factor by which [`raised_exp`] is too large.
#[monoid]
pub(crate) fn raise<T: Float>() -> u32 {
    if is_single::<T>() { 71 } else { 128 }
}

/// `exp(x)` times two to the power of [`raise`], for `x <= 0`, so that subnormal results keep their digits.
/// NaN and lower `x` give a normal number so small that 2^44 of them, lowered again, round to zero.
#[monoid]
pub(crate) fn raised_exp<T: Float>(x: T) -> T {
    let low = pick::<T>(-136.0, -796.0);
    let (rounded, r) = reduced(if x > low { x } else { low }, raise::<T>().cast());
    T::from_bits(near_zero(r).to_bits() + (rounded.to_bits() << (T::MANTISSA_DIGITS - 1)))
}

/// Two to the power of `x`, within 2 units.
#[math_function]
pub fn exp2<T: Float>(x: T) -> T {
    let x = limited(x, pick(-151.0, -1076.0), pick(129.0, 1025.0));
    let k = (x + rounder()) - rounder();
    scaled(near_zero((x - k) * of(LN_2)), k)
}

/// `exp(x) - 1`, within 4 units.
#[math_function]
pub fn exp_m1<T: Float>(x: T) -> T {
    let (rounded, r) = reduced(limited(x, of(-40.0), pick(89.0, 710.0)), T::ZERO);
    // Half the scale, which unlike the whole cannot overflow before the result does.
    let half = two_to(rounded - rounder() - T::ONE);
    let result = half.mul_add((tail(r) * r).mul_add(r, r), half - of(0.5)) * of(2.0);
    if x.abs() < T::EPSILON * of(0.25) { x } else { result }
}

/// The hyperbolic tangent, within 4 units.
#[math_function]
pub fn tanh<T: Float>(x: T) -> T {
    let grown = exp_m1(limited(x.abs(), T::ZERO, of(20.0)) * of(2.0));
    (grown / (grown + of(2.0))).copysign(x)
}

/// `exp(x) / 2` for a large `x`, which overflows only where the result does.
#[monoid]
fn half_of_exp<T: Float>(x: T) -> T {
    let root = exp(x * of(0.5));
    root * of(0.5) * root
}

/// The hyperbolic sine, within 5 units.
#[math_function]
pub fn sinh<T: Float>(x: T) -> T {
    let grown = exp_m1(x.abs());
    let moderate = (grown + grown / (grown + T::ONE)) * of(0.5);
    (if x.abs() > of(80.0) { half_of_exp(x.abs()) } else { moderate }).copysign(x)
}

/// The hyperbolic cosine, within 5 units.
#[math_function]
pub fn cosh<T: Float>(x: T) -> T {
    let grown = exp(x.abs());
    if x.abs() > of(80.0) { half_of_exp(x.abs()) } else { (grown + grown.recip()) * of(0.5) }
}
