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
mod in_place;
mod input;
mod keys;
mod lines;
mod map;
pub(crate) mod nulls;
mod resident;
mod rolling;
mod run;
mod scan;
pub(crate) mod stored;
mod streaming;
mod table;

pub use any::{AnyDevice, best_device};
pub use arguments::{Destination, HostArray, Ids, Keys, Offsets};
pub use calls::Device;
pub use forwards::{
    fold, fold_groups, fold_into, reduce, reduce_axis, reduce_axis_into, reduce_by_key, reduce_groups,
    reduce_groups_into, reduce_into, reduce_map, reduce_map_in_place, reduce_map_into, reduce_map_with_rows,
    reduce_map_with_rows_into, reduce_runs, reduce_segments, reduce_segments_into, rolling, rolling_into, scan,
    scan_in_place, scan_into,
};
pub use groups::Groups;
pub use in_place::InPlace;
#[cfg(feature = "gpu")]
pub use input::DeviceSource;
pub use input::{Input, Source};
pub use keys::{DeviceKey, FloatKey, KeyKind, KeyOf, KeysOf};
pub use lines::{Over, Segmented, segments};
pub use resident::Resident;
pub use rolling::{Bounds, Windows, between, since, starts_within};
pub use scan::{ScanOptions, ScanOver, carried, exclusive, from_right};
pub use streaming::Streaming;
pub use table::{TableInput, table};
