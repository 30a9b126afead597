//! From a monoid to a loaded kernel: its source, NVRTC and the cache.

#[cfg(feature = "gpu")]
pub mod cache;
#[cfg(feature = "gpu")]
pub mod compiler;
#[cfg(feature = "gpu")]
mod large;
#[cfg(feature = "gpu")]
pub mod lines;
#[cfg(feature = "gpu")]
pub mod loader;
#[cfg(feature = "gpu")]
mod nvrtc;
pub mod source;
