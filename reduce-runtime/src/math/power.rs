//! Powers, roots and `hypot`.

use reduce_macros::math_function;

use super::logarithm::split;
use super::parts::{exact_product, exact_sum, is_single, ln_2, of, pick, polynomial, two_to};
use crate::{Float, monoid};

/// `x` to an integer power by repeated squaring, within `|exponent| + 1` units while `x^|exponent|` is normal.
#[math_function]
pub fn powi<T: Float>(x: T, exponent: i32) -> T {
    let (mut result, mut square, mut remaining) = (T::ONE, x, exponent.unsigned_abs());
    while remaining > 0 {
        result = if remaining & 1 == 1 { result * square } else { result };
        square = square * square;
        remaining >>= 1;
    }
    if exponent < 0 { result.recip() } else { result }
}

/// `ln(x)` to about 65 bits, as a sum of two.
#[monoid]
fn long_ln(x: f64) -> (f64, f64) {
    let (e, f) = split(x);
    let (divisor, divisor_low) = exact_sum(2.0, f);
    let s = f / divisor;
    let s_low = s.mul_add(-divisor_low, s.mul_add(-divisor, f)) / divisor;
    let (z, z_low) = exact_product(s, s);
    let (cube, cube_low) = exact_product(z, s);
    let (third, third_low) = exact_product(cube, 2.0 / 3.0);
    let series = polynomial(
        z,
        [
            0.4,
            0.28571428571429364,
            0.22222222221655907,
            0.18181818335387684,
            0.15384594963066608,
            0.13334804663987382,
            0.11706237139952924,
            0.11723170246902434,
        ],
    );
    let cube_errors = z_low.mul_add(s, cube_low).mul_add(2.0 / 3.0, cube.mul_add(3.700743415417188e-17, third_low));
    let small = (cube * z).mul_add(series, (2.0 * s_low).mul_add(z.mul_add(z, z) + 1.0, cube_errors));
    let (high, low) = ln_2::<f64>();
    let (scale, scale_low) = exact_product(e, high);
    let (near, near_low) = exact_sum(2.0 * s, third);
    let (sum, sum_low) = exact_sum(scale, near);
    exact_sum(sum, e.mul_add(low, scale_low) + sum_low + near_low + small)
}

/// `x` to the power of `exponent`, within 3 units, with the special cases of C's `pow`.
#[math_function]
pub fn powf<T: Float>(x: T, exponent: T) -> T {
    let (base, y) = (x.abs().cast::<f64>(), exponent.cast::<f64>());
    let magnitude = if is_single::<T>() {
        (y * base.ln()).exp()
    } else {
        let is_ordinary = base > 0.0 && base < f64::INFINITY;
        let (high, low) = long_ln(base);
        let (product, error) = exact_product(y, if is_ordinary { high } else { (base - 1.0) * f64::INFINITY });
        let rough = product.exp();
        if product.abs() < 750.0 && rough < f64::INFINITY { rough.mul_add(y.mul_add(low, error), rough) } else { rough }
    };
    let magnitude = if base == 1.0 && !y.is_nan() { T::ONE } else { magnitude.cast::<T>() };
    let is_integer = y.trunc() == y;
    let signed = if is_integer && (y * 0.5).trunc() != y * 0.5 { magnitude.copysign(x) } else { magnitude };
    let real = if x < T::ZERO && x.is_finite() && !is_integer { T::NAN } else { signed };
    if y == 0.0 || x == T::ONE { T::ONE } else { real }
}

/// `sqrt(x² + y²)` with no early overflow or underflow, within 2 units.
#[math_function]
pub fn hypot<T: Float>(x: T, y: T) -> T {
    let (x, y) = (x.abs(), y.abs());
    let (large, small) = if x > y { (x, y) } else { (y, x) };
    let (edge, step) = (two_to(pick::<T>(40.0, 400.0)), two_to(pick::<T>(90.0, 600.0)));
    let (down, up) = if large > edge {
        (step.recip(), step)
    } else if large < edge.recip() {
        (step, step.recip())
    } else {
        (T::ONE, T::ONE)
    };
    let (large, small) = (large * down, small * down);
    if x == T::INFINITY || y == T::INFINITY { T::INFINITY } else { large.mul_add(large, small * small).sqrt() * up }
}

/// The cube root, within 2 units.
#[math_function]
pub fn cbrt<T: Float>(x: T) -> T {
    let three = of::<T>(3.0);
    let rough = (x.abs().ln() / three).exp();
    let root = rough - (rough - x.abs() / (rough * rough)) / three;
    if x == T::ZERO || x.is_infinite() { x } else { root.copysign(x) }
}
