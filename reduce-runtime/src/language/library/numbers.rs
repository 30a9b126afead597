//! Methods of numbers.

use reduce_macros::standard_method;

use crate::monoid::number::integers::Unsigned;
use crate::{Float, Integer};

#[standard_method(Concrete)]
fn checked_pow<T: Integer>(mut base: T, mut exponent: u32) -> Option<T> {
    let mut power = T::ONE;
    while exponent > 1 {
        if exponent % 2 == 1 {
            power = power.checked_mul(base)?;
        }
        base = base.checked_mul(base)?;
        exponent /= 2;
    }
    if exponent == 0 { Some(power) } else { power.checked_mul(base) }
}

#[standard_method(Concrete)]
fn saturating_pow<T: Integer>(base: T, exponent: u32) -> T {
    base.checked_pow(exponent).unwrap_or(if base < T::ZERO && exponent % 2 == 1 { T::LOWEST } else { T::HIGHEST })
}

#[standard_method(Concrete)]
fn checked_ilog2<T: Integer>(x: T) -> Option<u32> {
    (x > T::ZERO).then(|| x.ilog2())
}

#[standard_method(Concrete)]
fn checked_ilog10<T: Integer>(x: T) -> Option<u32> {
    (x > T::ZERO).then(|| x.ilog10())
}

#[standard_method(Concrete)]
fn next_multiple_of<T: Unsigned>(x: T, step: T) -> T {
    let rest = x % step;
    if rest == T::ZERO { x } else { x + (step - rest) }
}

#[standard_method(Concrete)]
fn wrapping_add_signed<T: Unsigned>(x: T, change: T::Signed) -> T {
    x + change.cast::<T>()
}

#[standard_method(Concrete)]
fn checked_add_signed<T: Unsigned>(x: T, change: T::Signed) -> Option<T> {
    let sum = x.wrapping_add_signed(change);
    ((sum < x) == (change < <T::Signed as crate::Number>::ZERO)).then_some(sum)
}

#[standard_method(Concrete)]
fn saturating_add_signed<T: Unsigned>(x: T, change: T::Signed) -> T {
    x.checked_add_signed(change).unwrap_or(if x.wrapping_add_signed(change) < x { T::HIGHEST } else { T::ZERO })
}

#[standard_method(Concrete)]
fn midpoint<T: Float>(a: T, b: T) -> T {
    let two = T::ONE + T::ONE;
    if (a + b).is_finite() { (a + b) / two } else { a / two + b / two }
}

#[standard_method(Concrete)]
fn asinh<T: Float>(x: T) -> T {
    let (size, inverse) = (x.abs(), x.abs().recip());
    let near = size + size / (T::ONE.hypot(inverse) + inverse);
    let far = || size.ln() + (T::ONE + T::ONE).ln();
    // The inverse of a subnormal number overflows, and so does twice a huge one.
    if size < T::EPSILON {
        x
    } else if near.is_finite() {
        near.ln_1p().copysign(x)
    } else {
        far().copysign(x)
    }
}

#[standard_method(Concrete)]
fn atanh<T: Float>(x: T) -> T {
    let size = x.abs();
    (((size + size) / (T::ONE - size)).ln_1p() / (T::ONE + T::ONE)).copysign(x)
}

#[standard_method(Concrete)]
fn acosh<T: Float>(x: T) -> T {
    let above = x - T::ONE;
    let near = above + above.sqrt() * (x + T::ONE).sqrt();
    if near.is_infinite() { x.ln() + (T::ONE + T::ONE).ln() } else { near.ln_1p() }
}
