//! The functions behind `x.exp()`, `x.ln()` and the like inside `#[monoid]`.
//!
//! They are written in the monoid language, so the CPU and the GPU return the same bits, and loops
//! that call them vectorise. Errors are in units in the last place, for `f32` and `f64` alike.

#[cfg(feature = "complex")]
pub(crate) mod complex;
mod exponential;
mod inverse;
mod logarithm;
mod methods;
mod parts;
mod power;
mod trigonometric;

pub use exponential::{cosh, exp, exp_m1, exp2, sinh, tanh};
pub(crate) use exponential::{raise, raised_exp};
pub use inverse::{acos, asin, atan, atan2};
pub use logarithm::{ln, ln_1p, log, log2, log10};
pub use power::{cbrt, hypot, powf, powi};
pub use trigonometric::{cos, sin, sin_cos, tan, to_degrees, to_radians};

/// x86-64's baseline has no fused multiply-add, so outside a kernel each `mul_add` would be a call into the C library.
#[inline(always)]
fn with_fma<A, T>(mut body: impl FnMut(A) -> T) -> impl FnOnce(A) -> T {
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "fma")]
    fn fused<A, T>(arguments: A, mut body: impl FnMut(A) -> T) -> T {
        body(arguments)
    }
    move |arguments| {
        #[cfg(target_arch = "x86_64")]
        if std::arch::is_x86_feature_detected!("fma") {
            // SAFETY: the CPU has the feature.
            return unsafe { fused(arguments, body) };
        }
        body(arguments)
    }
}
