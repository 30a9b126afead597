#![doc = include_str!("../README.md")]

extern crate self as reduce_runtime;

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;
mod cpu;
mod error;
mod language;
pub mod math;
mod monoid;
mod number;
pub mod ops;
mod parameters;
mod reducer;
mod shape;
mod translation;
mod tree;
mod value;

pub use cpu::{
    Cpu, Source, Streaming, fold, reduce, reduce_axis, reduce_axis_into, reduce_runs, reduce_segments,
    reduce_segments_into,
};
pub use error::{Error, Result};
pub use monoid::{MAX_STATE_BYTES, ReduceOp, TILE, TileIndices};
pub use number::{Bits, Float, Integer, Number, Scalar};
pub use parameters::{PerOutput, Splat, per_output, splat};
pub use reduce_macros::monoid;
pub use reducer::{ReduceKind, Reducer, Serial, Team};
pub use shape::Axes;
pub use value::Value;
pub use {half, ndarray};
