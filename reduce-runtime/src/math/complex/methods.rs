//! The methods of complex floats. Bodies call their twins, and plain Rust finds `num_complex`'s own first.

use num_complex::Complex;

use crate::{Float, monoid};

#[monoid]
#[allow(clippy::wrong_self_convention, reason = "the names are `num_complex`'s")]
pub trait ComplexMethods<T: Float> {
    fn of_parts(re: T, im: T) -> Self;
    fn parts(self) -> (T, T);

    fn new(re: T, im: T) -> Self {
        Self::of_parts(re, im)
    }

    fn i() -> Self {
        Self::new(T::ZERO, T::ONE)
    }

    fn cis(phase: T) -> Self {
        Self::new(phase.cos(), phase.sin())
    }

    fn from_polar(radius: T, phase: T) -> Self {
        Self::cis(phase).scale(radius)
    }

    fn to_polar(self) -> (T, T) {
        (self.norm(), self.arg())
    }

    fn conj(&self) -> Self {
        let (re, im) = self.parts();
        Self::new(re, -im)
    }

    fn scale(&self, factor: T) -> Self {
        let (re, im) = self.parts();
        Self::new(re * factor, im * factor)
    }

    fn unscale(&self, divisor: T) -> Self {
        let (re, im) = self.parts();
        Self::new(re / divisor, im / divisor)
    }

    fn inv(&self) -> Self {
        self.conj().unscale(self.norm_sqr())
    }

    fn norm_sqr(&self) -> T {
        let (re, im) = self.parts();
        re * re + im * im
    }

    fn l1_norm(&self) -> T {
        let (re, im) = self.parts();
        re.abs() + im.abs()
    }

    fn norm(self) -> T {
        let (re, im) = self.parts();
        re.hypot(im)
    }

    fn arg(self) -> T {
        let (re, im) = self.parts();
        im.atan2(re)
    }

    fn exp(self) -> Self {
        let (re, im) = self.parts();
        // The special cases are C's, where the polar form would multiply zero by infinity or NaN.
        if re == T::NEG_INFINITY && !im.is_finite() {
            Self::new(T::ZERO, T::ZERO)
        } else if re == T::INFINITY && !im.is_finite() {
            Self::new(re, T::NAN)
        } else if im == T::ZERO && (re == T::INFINITY || re.is_nan()) {
            self
        } else {
            Self::from_polar(re.exp(), im)
        }
    }

    fn ln(self) -> Self {
        Self::new(self.norm().ln(), self.arg())
    }

    fn is_nan(self) -> bool {
        let (re, im) = self.parts();
        re.is_nan() || im.is_nan()
    }

    fn is_finite(self) -> bool {
        let (re, im) = self.parts();
        re.is_finite() && im.is_finite()
    }
}

#[monoid]
impl<T: Float> ComplexMethods<T> for Complex<T> {
    fn of_parts(re: T, im: T) -> Self {
        Self { re, im }
    }

    fn parts(self) -> (T, T) {
        (self.re, self.im)
    }
}
