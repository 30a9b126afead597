//! The CUDA back end. Source text needs no CUDA, the feature `nvrtc` compiles it, and `cuda` runs it.

#[cfg(feature = "cuda")]
mod array;
#[cfg(feature = "nvrtc")]
mod cache;
#[cfg(feature = "nvrtc")]
mod compiler;
#[cfg(feature = "cuda")]
mod driver;
#[cfg(feature = "cuda")]
mod gpu;
#[cfg(feature = "cuda")]
mod host;
#[cfg(feature = "cuda")]
mod launch;
#[cfg(feature = "cuda")]
mod loader;
#[cfg(feature = "cuda")]
mod memory;
#[cfg(feature = "nvrtc")]
mod nvrtc;
#[cfg(feature = "cuda")]
mod offsets;
#[cfg(feature = "cuda")]
pub(crate) mod operands;
mod profile;
#[cfg(feature = "cuda")]
mod queue;
mod source;
#[cfg(any(feature = "cuda", test))]
mod tuning;
mod variant;
#[cfg(feature = "cuda")]
mod view;

#[cfg(feature = "cuda")]
pub use self::{
    array::{DeviceArray, HostArray},
    gpu::{Destination, Gpu},
    host::HostReduction,
    offsets::Offsets,
    operands::DeviceSource,
    queue::Queue,
    view::{DeviceView, DeviceViewMut},
};
#[cfg(feature = "nvrtc")]
pub use self::{cache::Cache, compiler::Compiler, variant::Inputs};
pub use source::{cuda_header, cuda_source};
