//! Every check of a call's arguments, and the geometry that a back end then executes.

mod axes;
mod extent;
mod geometry;
mod groups;
mod lines;
mod parameters;
mod segments;
mod windows;

pub use axes::Axes;
#[cfg(feature = "gpu")]
pub use extent::Role;
pub use extent::{Extent, Extents, Shape};
pub(crate) use extent::{for_outputs, len_of};
pub use geometry::{Dim, Dims, Geometry, MAX_INPUTS, Strides};
pub(crate) use geometry::{UNIT, ask_for_huge_pages, check_room, locate, reordered, room_for};
pub(crate) use groups::{check_ids, group_of};
pub(crate) use lines::check_cover;
pub use lines::{ResultLayout, ScanOrder};
pub(crate) use parameters::for_input_tuples;
pub use parameters::{PerOutput, Splat, per_output, splat};
pub(crate) use segments::{check_offsets, runs};
pub use windows::{Parts, Window};
pub(crate) use windows::{check_bound_count, check_bounds, push_starts};
