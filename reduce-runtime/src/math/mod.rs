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
