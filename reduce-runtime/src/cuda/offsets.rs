//! The offsets of segments, in a GPU's memory.

use super::operands::check_device;
use super::{DeviceView, Gpu};
use crate::{Error, Integer, Result};

/// Offsets as a kernel reads them.
#[derive(Clone, Copy, Debug, Default)]
pub struct RawOffsets {
    pub address: u64,
    /// See `integer_at` in launch.cuh.
    pub kind: u64,
}

impl RawOffsets {
    /// Offsets of type `u32`.
    pub fn of_words(address: u64) -> Self {
        Self { address, kind: 4 }
    }

    pub fn of<O: Integer>(gpu: &Gpu, offsets: &DeviceView<'_, O>) -> Result<Self> {
        check_device(gpu.ordinal(), offsets.context)?;
        let kind = match (O::BITS, O::LOWEST < O::ZERO) {
            (64, _) => 8,
            (32, false) => 4,
            (32, true) => 0,
            (bits, _) => return Err(Error::Input(format!("offsets on a GPU have 32 or 64 bits, not {bits}"))),
        };
        offsets.listed("offsets").map(|_| Self { address: offsets.address, kind })
    }
}
