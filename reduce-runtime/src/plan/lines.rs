//! Calls that give a result for each element. A line is the whole input, a row along an axis, or a segment.

use ndarray::Axis;

use super::extent::{Extent, Shape, common_shape};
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
    /// For a result at every `step`th position. `Geometry` refuses an axis that does not exist.
    pub fn new(extents: &[Extent], axis: Option<Axis>, step: usize) -> Result<Self> {
        let mut shape = common_shape(extents)?;
        if let Some(Axis(axis)) = axis.filter(|axis| axis.0 < shape.len()) {
            shape[axis] = shape[axis].div_ceil(step);
            return Ok(Self { len: shape[axis], inner: shape[axis + 1..].iter().product(), shape });
        }
        let len = shape.iter().product::<usize>().div_ceil(step);
        Ok(Self { shape: if step == 1 { shape } else { Shape::from_slice(&[len]) }, len, inner: 1 })
    }

    /// The place of the first result of a row.
    pub fn start(&self, line: usize) -> usize {
        line / self.inner * self.len * self.inner + line % self.inner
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
