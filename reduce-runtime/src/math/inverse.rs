//! The inverse trigonometric functions, in `f64`, from the arc tangent of a ratio within `tan(π/8)`.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, PI, SQRT_2};

use reduce_macros::math_function;

use super::parts::polynomial;
use crate::{Float, monoid};

/// For `t` from zero to one.
#[monoid]
fn in_first_octant(t: f64) -> f64 {
    let is_upper = t > SQRT_2 - 1.0;
    let u = if is_upper { (t - 1.0) / (t + 1.0) } else { t };
    let z = u * u;
    let series = polynomial(
        z,
        [
            -0.3333333333333333,
            0.19999999999995513,
            -0.1428571428466518,
            0.11111111015146714,
            -0.0909090457366906,
            0.07692183087342026,
            -0.06664509989818045,
            0.058581362519061465,
            -0.05085383488842831,
            0.03922974453661223,
            -0.019174543572021332,
        ],
    );
    (u * z).mul_add(series, u) + if is_upper { FRAC_PI_4 } else { 0.0 }
}

/// The angle of the point `(x, y)`, within 4 units, with the special cases of C's `atan2`.
#[math_function]
pub fn atan2<T: Float>(y: T, x: T) -> T {
    let (rise, run) = (y.abs().cast::<f64>(), x.abs().cast::<f64>());
    let (small, large) = if rise > run { (run, rise) } else { (rise, run) };
    // Two zeros or two infinities have no quotient.
    let ratio = if small == large { small.ceil().min(1.0) } else { small / large };
    let angle = in_first_octant(ratio);
    let angle = if rise > run { FRAC_PI_2 - angle } else { angle };
    (if x.is_sign_negative() { PI - angle } else { angle }).cast::<T>().copysign(y)
}

/// The arc tangent, within 4 units.
#[math_function]
pub fn atan<T: Float>(x: T) -> T {
    atan2(x, T::ONE)
}

/// `sqrt(1 - x²)`, with no cancellation.
#[monoid]
fn other_side(x: f64) -> f64 {
    x.mul_add(-x, 1.0).sqrt()
}

/// The arc sine, within 5 units.
#[math_function]
pub fn asin<T: Float>(x: T) -> T {
    atan2(x.cast(), other_side(x.cast())).cast()
}

/// The arc cosine, within 5 units.
#[math_function]
pub fn acos<T: Float>(x: T) -> T {
    atan2(other_side(x.cast()), x.cast()).cast()
}
