//! The calls, each written once, with the inputs that they take and the choice of a device.
//!
//! A call in `calls` names a `Grouping`. `run` checks it against the inputs, and hands the plan to an `Executor`.

mod any;
mod arguments;
mod calls;
mod executor;
mod forwards;
#[cfg(feature = "gpu")]
mod gpu;
mod grouping;
mod groups;
mod input;
mod keys;
pub(crate) mod nulls;
mod resident;
mod run;
pub(crate) mod stored;
mod streaming;
mod table;

pub use any::{AnyDevice, best_device};
pub use arguments::{Destination, HostArray, Ids, Keys, Offsets};
pub use calls::Device;
pub use forwards::{
    fold, fold_groups, fold_into, reduce, reduce_axis, reduce_axis_into, reduce_by_key, reduce_groups,
    reduce_groups_into, reduce_into, reduce_runs, reduce_segments, reduce_segments_into,
};
pub use groups::Groups;
#[cfg(feature = "gpu")]
pub use input::DeviceSource;
pub use input::{Input, Source};
pub use keys::{FloatKey, KeyKind, KeyOf, KeysOf};
pub use resident::Resident;
pub use streaming::Streaming;
pub use table::{TableInput, table};
