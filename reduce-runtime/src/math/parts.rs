//! Exact steps that the maths functions share.

use std::f64::consts::LN_2;

use crate::{Float, monoid};

#[monoid]
pub(super) fn of<T: Float>(x: f64) -> T {
    x.cast()
}

#[monoid]
pub(super) fn is_single<T: Float>() -> bool {
    T::MANTISSA_DIGITS == 24
}

#[monoid]
pub(super) fn pick<T: Float>(single: f64, double: f64) -> T {
    of(if is_single::<T>() { single } else { double })
}

/// A polynomial, from its constant term up.
#[monoid]
pub(super) fn polynomial<T: Float, const N: usize>(x: T, coefficients: [f64; N]) -> T {
    let mut sum = of::<T>(coefficients[N - 1]);
    for &coefficient in coefficients.iter().rev().skip(1) {
        sum = sum.mul_add(x, of(coefficient));
    }
    sum
}

/// Adding this rounds a small number to an integer, and leaves that integer in the low bits.
#[monoid]
pub(super) fn rounder<T: Float>() -> T {
    of::<T>(1.5) / T::EPSILON
}

#[monoid]
pub(super) fn bias<T: Float>() -> T {
    pick(127.0, 1023.0)
}

/// Two to the power of an integer in the normal range.
#[monoid]
pub(super) fn two_to<T: Float>(k: T) -> T {
    T::from_bits((k + (rounder::<T>() + bias())).to_bits() << (T::MANTISSA_DIGITS - 1))
}

/// The logarithm of two as a rounded value and its error.
#[monoid]
pub(super) fn ln_2<T: Float>() -> (T, T) {
    (of(LN_2), pick(-1.904654299957768e-9, 2.3190468138462996e-17))
}

/// The rounded sum and its error.
#[monoid]
pub(super) fn exact_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let from_b = sum - a;
    (sum, (a - (sum - from_b)) + (b - from_b))
}

/// The rounded product and its error.
#[monoid]
pub(super) fn exact_product(a: f64, b: f64) -> (f64, f64) {
    let product = a * b;
    (product, a.mul_add(b, -product))
}
