#![doc = include_str!("../README.md")]

extern crate self as reduce_runtime;

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;
mod cpu;
pub mod cuda;
mod device;
mod error;
mod interop;
mod language;
#[cfg(feature = "laws")]
pub mod laws;
pub mod math;
mod monoid;
pub mod ops;
mod plan;
mod translate;

pub use cpu::Cpu;
#[cfg(feature = "gpu")]
pub use cuda::Gpu;
pub use cuda::{cuda_header, cuda_source};
#[cfg(feature = "cuda")]
pub use cust;
pub use device::{
    AnyDevice, Destination, Device, DeviceKey, FloatKey, Groups, HostArray, Ids, Input, KeyKind, KeyOf, Keys, KeysOf,
    Offsets, Resident, Source, Streaming, best_device, fold, fold_groups, fold_into, reduce, reduce_axis,
    reduce_axis_into, reduce_by_key, reduce_groups, reduce_groups_into, reduce_into, reduce_runs, reduce_segments,
    reduce_segments_into,
};
pub use device::{
    Bounds, InPlace, Over, ScanOptions, ScanOver, Segmented, Windows, between, carried, exclusive, from_right,
    reduce_map, reduce_map_in_place, reduce_map_into, reduce_map_with_rows, reduce_map_with_rows_into, rolling,
    rolling_into, scan, scan_in_place, scan_into, segments, since, starts_within,
};
pub use device::{TableInput, table};
pub use error::{Error, Result};
#[cfg(feature = "arrow")]
pub use interop::arrow;
#[cfg(feature = "candle")]
pub use interop::candle;
#[cfg(feature = "datafusion")]
pub use interop::datafusion;
#[cfg(feature = "mpi")]
pub use interop::mpi;
#[cfg(feature = "serde")]
pub use interop::saved;
pub use monoid::map::MapOp;
pub use monoid::number::{Bits, Float, Integer, Number, Scalar};
pub use monoid::reducer::{ReduceKind, Reducer, Serial, Team};
pub use monoid::size::MAX_STATE_BYTES;
pub use monoid::value::{Table, Value};
pub use monoid::{ReduceOp, TILE, TileIndices};
#[cfg(feature = "complex")]
pub use num_complex;
pub use plan::{Axes, PerOutput, Splat, Window, per_output, splat};
pub use reduce_macros::monoid;
pub use {half, ndarray};
