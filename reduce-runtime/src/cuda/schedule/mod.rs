//! Which kernel a call gets, and how its threads share the work. Nothing here touches a GPU.

pub mod arguments;
#[cfg(feature = "gpu")]
pub mod groups;
#[cfg(feature = "gpu")]
pub mod large;
#[cfg(feature = "gpu")]
pub mod lines;
pub mod profile;
#[cfg(feature = "gpu")]
pub mod tuning;
pub mod variant;
