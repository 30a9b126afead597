//! The built-in monoids. Each is written with `#[monoid]`, and runs as yours do.
//!
//! They propagate NaN and order -0 before +0. Empty input gives the identity, NaN for a mean or a
//! variance, or `None`.

mod arithmetic;
mod extremes;
mod log_sum_exp;
mod moments;
mod selection;
mod tuples;
mod wrappers;

pub use arithmetic::{And, CompensatedSum, Count, Mean, Norm2, Or, Product, Sum, Xor};
pub use extremes::{ArgExtreme, ArgMax, ArgMin, Max, Min, MinMax};
pub use log_sum_exp::LogSumExp;
pub use moments::{Covariance, Welford};
pub use selection::{First, Histogram, Last, TopK};
pub use wrappers::{Masked, Reproducible, SkipNan};
