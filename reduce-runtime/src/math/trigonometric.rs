//! Sine, cosine and tangent, in `f64`: `x = q π/2 + r`, and a polynomial in `r`.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2, PI};

use reduce_macros::math_function;

use super::parts::{exact_product, exact_sum, of, polynomial, rounder, two_to};
use crate::{Float, monoid};

/// What rounding takes from π/2, and what rounding takes from that.
const FRAC_PI_2_REST: (f64, f64) = (6.123233995736766e-17, -1.4973849048591698e-33);

/// The binary digits of 2/π, 48 at a time. The length lets a mask stand for a bounds check.
#[rustfmt::skip]
const DIGITS: [f64; 32] = [
    179192535600708., 23270068279249., 269607407508322., 164485373595713., 279625518014139., 217023475117626.,
    72902017812041., 51582721954332., 279404452032809., 183888630658549., 51381843323292., 123311537225281.,
    63298527134547., 63722760724363., 208877819469816., 167125197363215., 262985436846602., 119981743701711.,
    43752994852678., 69709976300077., 128813497838565., 265511607155191., 152087256787963., 105214343208200.,
    94571694849147., 118386223725600., 0., 0., 0., 0., 0., 0.,
];

/// `q` and `r` for a moderate `x`.
#[monoid]
fn reduce_small(x: f64) -> (f64, f64) {
    let q = x.mul_add(FRAC_2_PI, rounder()) - rounder::<f64>();
    (q, q.mul_add(-FRAC_PI_2_REST.1, q.mul_add(-FRAC_PI_2_REST.0, q.mul_add(-FRAC_PI_2, x))))
}

/// Adds `term` to a count of quarter turns, held as an integer and a fraction in two parts.
#[monoid]
fn add_turns(turns: &mut (f64, f64, f64), term: f64) {
    let (sum, error) = exact_sum(turns.1, (term * 0.25).round_ties_even().mul_add(-4.0, term));
    let whole = sum.round_ties_even();
    let (high, low) = exact_sum(sum - whole, error + turns.2);
    *turns = (turns.0 + whole, high, low);
}

#[monoid]
fn add_digits(turns: &mut (f64, f64, f64), scaled: &mut f64, position: u64) {
    *scaled *= two_to(-48.0);
    let (high, low) = exact_product(*scaled, DIGITS[position as usize % 32]);
    add_turns(turns, high);
    add_turns(turns, low);
}

/// `q` modulo 4 and `r` for any `x`. The digits that only add whole turns are skipped.
#[monoid]
fn reduce_large(x: f64) -> (f64, f64) {
    let exponent = (x.to_bits() >> 52) as u32 & 0x7ff;
    let first = exponent.saturating_sub(1023 + 54) / 48;
    let (mut turns, mut scaled) = ((0.0, 0.0, 0.0), x * two_to(-48.0 * f64::from(first)));
    let first = u64::from(first);
    // Written out, since a loop here would keep the loop over lanes from vectorising.
    add_digits(&mut turns, &mut scaled, first);
    add_digits(&mut turns, &mut scaled, first + 1);
    add_digits(&mut turns, &mut scaled, first + 2);
    add_digits(&mut turns, &mut scaled, first + 3);
    add_digits(&mut turns, &mut scaled, first + 4);
    (turns.0, turns.1.mul_add(FRAC_PI_2, turns.1.mul_add(FRAC_PI_2_REST.0, turns.2 * FRAC_PI_2)))
}

/// `q` in its low bits, and the sine and cosine of `r`.
#[monoid]
fn reduced(x: f64) -> (u64, f64, f64) {
    let (q, r) = if x.abs() < 1e6 { reduce_small(x) } else { reduce_large(x) };
    let (quadrant, z) = ((q + rounder::<f64>()).to_bits(), r * r);
    let odd = [
        -0.16666666666666666,
        0.008333333333333331,
        -0.0001984126984126506,
        2.755731921933466e-6,
        -2.5052106230882387e-8,
        1.6058531370928286e-10,
        -7.586682496962399e-13,
    ];
    let even = [
        -0.5,
        0.041666666666666664,
        -0.0013888888888887395,
        2.480158729876295e-5,
        -2.7557317270310483e-7,
        2.087614597263069e-9,
        -1.1382611118740879e-11,
    ];
    (quadrant, (r * z).mul_add(polynomial(z, odd), r), z.mul_add(polynomial(z, even), 1.0))
}

/// The sine of `x` plus some quarter turns.
#[monoid]
fn turned(x: f64, quarters: u64) -> f64 {
    let (quadrant, sine, cosine) = reduced(x);
    let quadrant = quadrant + quarters;
    let value = if quadrant & 1 == 0 { sine } else { cosine };
    if quadrant & 2 == 0 { value } else { -value }
}

/// The sine of an angle in radians, within 3 units for every finite angle.
#[math_function]
pub fn sin<T: Float>(x: T) -> T {
    if x == T::ZERO { x } else { turned(x.cast(), 0).cast() }
}

/// The cosine of an angle in radians, within 3 units for every finite angle.
#[math_function]
pub fn cos<T: Float>(x: T) -> T {
    turned(x.cast(), 1).cast()
}

/// [`sin`] and [`cos`].
#[math_function]
pub fn sin_cos<T: Float>(x: T) -> (T, T) {
    (sin(x), cos(x))
}

/// The tangent of an angle in radians, within 5 units for every finite angle.
#[math_function]
pub fn tan<T: Float>(x: T) -> T {
    let (quadrant, sine, cosine) = reduced(x.cast());
    let (above, below) = if quadrant & 1 == 0 { (sine, cosine) } else { (-cosine, sine) };
    if x == T::ZERO { x } else { (above / below).cast() }
}

/// Radians as degrees, within 2 units.
#[monoid]
pub fn to_degrees<T: Float>(x: T) -> T {
    x * of(180.0 / PI)
}

/// Degrees as radians, within 2 units.
#[monoid]
pub fn to_radians<T: Float>(x: T) -> T {
    x * of(PI / 180.0)
}
