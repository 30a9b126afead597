#![doc = include_str!("../README.md")]

extern crate self as reduce_runtime;

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;
#[cfg(feature = "arrow")]
pub mod arrow;
mod call;
mod cpu;
pub mod cuda;
mod error;
mod language;
#[cfg(feature = "laws")]
pub mod laws;
pub mod math;
mod monoid;
#[cfg(feature = "mpi")]
pub mod mpi;
mod number;
pub mod ops;
mod parameters;
mod reducer;
#[cfg(feature = "serde")]
pub mod saved;
mod sealed;
mod shape;
mod stack;
mod translation;
mod tree;
mod value;

pub use cpu::{
    Cpu, Source, Streaming, fold, reduce, reduce_axis, reduce_axis_into, reduce_runs, reduce_segments,
    reduce_segments_into,
};
#[cfg(feature = "cuda")]
pub use cuda::Gpu;
pub use cuda::{cuda_header, cuda_source};
#[cfg(feature = "cuda")]
pub use cust;
pub use error::{Error, Result};
pub use monoid::{MAX_STATE_BYTES, ReduceOp, TILE, TileIndices};
pub use number::{Bits, Float, Integer, Number, Scalar};
pub use parameters::{PerOutput, Splat, per_output, splat};
pub use reduce_macros::monoid;
pub use reducer::{ReduceKind, Reducer, Serial, Team};
pub use shape::Axes;
pub use value::Value;
pub use {half, ndarray};
