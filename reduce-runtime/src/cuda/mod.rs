//! The CUDA back end. Source text is always there, and the feature `gpu` compiles and runs it.

#[cfg(feature = "gpu")]
mod array;
mod compile;
#[cfg(feature = "gpu")]
mod driver;
#[cfg(feature = "gpu")]
mod gpu;
#[cfg(feature = "gpu")]
mod groups;
#[cfg(feature = "gpu")]
mod host;
#[cfg(feature = "gpu")]
mod keys;
#[cfg(feature = "gpu")]
mod launch;
#[cfg(feature = "gpu")]
mod lines;
#[cfg(feature = "gpu")]
mod map;
#[cfg(feature = "gpu")]
mod offsets;
#[cfg(feature = "gpu")]
mod operands;
#[cfg(feature = "gpu")]
mod queue;
mod schedule;
#[cfg(feature = "gpu")]
mod view;

pub use compile::source::{cuda_header, cuda_source};

#[cfg(feature = "gpu")]
pub use self::{
    array::DeviceArray,
    compile::{cache::Cache, compiler::Compiler},
    gpu::Gpu,
    host::HostReduction,
    queue::Queue,
    schedule::variant::Inputs,
    view::{DeviceView, DeviceViewMut},
};
#[cfg(feature = "gpu")]
pub(crate) use self::{groups::RawIds, launch::Request, lines::LineCall, offsets::RawOffsets, operands::Operands};
#[cfg(feature = "gpu")]
pub use crate::device::{Destination, DeviceSource, HostArray, Offsets};
