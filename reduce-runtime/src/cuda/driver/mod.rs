//! The CUDA driver: its functions, contexts, streams and memory.

mod calls;
mod context;
pub mod memory;

pub use calls::*;
pub use context::{Attribute, Context, Stream};
