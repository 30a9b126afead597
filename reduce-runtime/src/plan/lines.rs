//! Calls that give a result for each element. A line is the whole input, a row along an axis, or a segment.

use ndarray::Axis;

use super::Geometry;
use super::extent::{Shape, listed};
use crate::{Error, Integer, Result};

/// Where the results of each line lie, in their row-major array.
#[derive(Clone, Debug)]
pub struct ResultLayout {
    pub shape: Shape,
    /// The results of a line, or of all segments.
    pub len: usize,
    /// From one result of a line to the next. So many lines interleave.
    pub inner: usize,
}

impl ResultLayout {
    /// For a result at every `step`th position along an axis of the geometry, or along all.
    #[inline]
    pub fn new(geometry: &Geometry, axis: Option<Axis>, step: usize) -> Self {
        let mut shape = listed(&geometry.shape);
        let len = if step == 1 { geometry.len } else { geometry.len.div_ceil(step) };
        match axis {
            Some(Axis(axis)) => {
                shape[axis] = len;
                Self { len, inner: shape[axis + 1..].iter().product(), shape }
            }
            None => Self { shape: if step == 1 { shape } else { listed(&[len]) }, len, inner: 1 },
        }
    }

    /// The place of the first result of a row.
    #[inline]
    pub fn start(&self, line: usize) -> usize {
        if self.inner == 1 { line * self.len } else { line / self.inner * self.len * self.inner + line % self.inner }
    }
}

/// Checks that sorted offsets leave no element without a segment, and so without a result.
pub(crate) fn check_cover<O: Integer>(offsets: &[O], len: usize) -> Result<()> {
    match (offsets.first(), offsets.last()) {
        (Some(&first), Some(&last)) if first != O::ZERO || last.cast::<usize>() != len => Err(Error::Input(format!(
            "each element has a result, so the offsets must run from 0 to {len}, not from {first:?} to {last:?}"
        ))),
        _ => Ok(()),
    }
}

/// Which elements a scan has absorbed at each result.
#[derive(Clone, Copy, Debug, Default)]
pub struct ScanOrder {
    pub is_exclusive: bool,
    pub is_from_right: bool,
    pub first_index: u64,
}
