//! The built-in monoids. Each is written with `#[monoid]`, and runs as yours do.
//!
//! A result that fits its type is right, whatever its intermediate values; `Sum` and `CompensatedSum`
//! alone are plain addition. They propagate NaN and order -0 before +0. Empty input gives the identity, NaN for a mean or a
//! variance, or `None`.

mod arithmetic;
#[cfg(feature = "complex")]
mod complex;
mod distinct;
mod ends;
mod extremes;
pub(crate) mod grouped;
mod histogram;
mod log_sum_exp;
mod maps;
mod mean;
mod moments;
mod numeric;
mod product;
mod quantiles;
pub(crate) mod reflection;
mod scaling;
mod top_k;
mod tuples;
mod wrappers;

pub use arithmetic::{And, CompensatedSum, Count, Or, Xor};
pub use distinct::ApproxDistinct;
pub use ends::{First, Last};
pub use extremes::{ArgExtreme, ArgMax, ArgMin, Max, Min, MinMax};
pub use histogram::Histogram;
pub use log_sum_exp::LogSumExp;
pub use maps::{Exponentials, LayerNorm, LogSoftmax, Normalisation, Quantise, RmsNorm, Scale, Softmax};
pub use moments::{Covariance, Welford};
pub use numeric::{Mean, Norm2, Numeric, Product, Sum};
pub use quantiles::ApproxQuantiles;
pub use top_k::{BottomK, TopK};
pub use wrappers::{Masked, Reproducible, SkipNan};
