//! Makes each Rust snippet in these pages a test.

#![cfg(doctest)]

#[doc = include_str!("guide.md")]
#[doc = include_str!("each-element.md")]
#[doc = include_str!("language.md")]
#[doc = include_str!("guarantees.md")]
#[doc = include_str!("gpu.md")]
#[doc = include_str!("saved-states.md")]
mod everywhere {}

#[cfg(feature = "cuda")]
#[doc = include_str!("own-kernels.md")]
mod with_cuda {}

#[cfg(all(feature = "arrow", feature = "mpi"))]
#[doc = include_str!("arrow-and-mpi.md")]
mod with_arrow_and_mpi {}

#[cfg(all(feature = "datafusion", feature = "candle"))]
#[doc = include_str!("sql-and-candle.md")]
mod with_datafusion_and_candle {}
