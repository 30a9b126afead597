//! The shape of each input, and the shape that they broadcast to.

use std::array::from_fn;

use smallvec::SmallVec;

use super::MAX_INPUTS;
use crate::{Error, Result};

pub type Shape = SmallVec<[usize; 4]>;

/// What an input has a value for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Each element.
    Elements,
    /// Each row or segment.
    Outputs,
    /// The whole call.
    Splat,
}

/// The shape of one input.
#[derive(Clone, Debug)]
pub struct Extent {
    pub(crate) role: Role,
    pub(crate) shape: Shape,
    pub(crate) strides: SmallVec<[isize; 4]>,
}

/// The shapes of all inputs of a call.
pub type Extents = SmallVec<[Extent; 2]>;

impl Extent {
    #[inline(always)]
    pub(crate) fn array(shape: &[usize], strides: &[isize]) -> Self {
        Self { role: Role::Elements, shape: listed(shape), strides: listed(strides) }
    }

    pub(crate) fn splat() -> Self {
        Self { role: Role::Splat, ..Self::array(&[], &[]) }
    }

    /// The stride along one of `rank` axes, which is zero where this input repeats.
    #[inline]
    pub(super) fn broadcast_stride(&self, rank: usize, axis: usize) -> isize {
        let own = (axis + self.shape.len()).checked_sub(rank).filter(|&own| self.shape[own] != 1);
        own.map_or(0, |own| self.strides[own])
    }

    /// The stride along one axis of the outputs, which this input may list in one row.
    pub(super) fn output_stride(&self, outputs: &[usize], axis: usize) -> isize {
        if self.shape[..] == *outputs {
            return self.strides[axis];
        }
        self.strides[0].wrapping_mul(outputs[axis + 1..].iter().product::<usize>() as isize)
    }
}

/// A call of `memcpy` for so few values would be much of the time of a short reduction.
#[inline(always)]
pub(super) fn listed<T: Copy + Default>(values: &[T]) -> SmallVec<[T; 4]> {
    match values.len() {
        len @ ..=4 => SmallVec::from_buf_and_len(from_fn(|at| values.get(at).copied().unwrap_or_default()), len),
        _ => SmallVec::from_slice(values),
    }
}

/// Makes arrays into `per_output` inputs.
pub(crate) fn for_outputs(extents: &mut [Extent]) {
    extents.iter_mut().filter(|extent| extent.role == Role::Elements).for_each(|extent| extent.role = Role::Outputs);
}

/// NumPy's rule: shapes are aligned at their last axes, and an axis that is missing or has length one repeats.
#[inline(always)]
pub(super) fn common_shape(extents: &[Extent]) -> Result<Shape> {
    match extents {
        [Extent { role: Role::Elements, shape, .. }] => Ok(listed(shape)),
        _ => broadcast_shape(extents),
    }
}

fn broadcast_shape(extents: &[Extent]) -> Result<Shape> {
    if extents.len() > MAX_INPUTS {
        return Err(Error::Input(format!("a call takes at most {MAX_INPUTS} inputs, not {}", extents.len())));
    }
    let mut shapes = extents.iter().filter(|extent| extent.role == Role::Elements).map(|extent| &extent.shape);
    let first =
        shapes.next().ok_or_else(|| Error::Input("every input is a parameter; pass an array too".to_owned()))?;
    shapes.filter(|shape| *shape != first).try_fold(Shape::from_slice(first), |common, shape| {
        let (longer, shorter) = if common.len() < shape.len() { (shape, &common) } else { (&common, shape) };
        let mut merged = Shape::from_slice(longer);
        for (len, &other) in merged.iter_mut().rev().zip(shorter.iter().rev()) {
            match (*len, other) {
                (1, _) => *len = other,
                (own, _) if other == 1 || other == own => {}
                _ => {
                    return Err(Error::Input(format!(
                        "the inputs differ in length or shape: {common:?} and {shape:?}"
                    )));
                }
            }
        }
        len_of(&merged).map(|_| merged)
    })
}

/// The number of elements. As in `ndarray`, the axes that are not empty must fit an `isize`.
pub(crate) fn len_of(shape: &[usize]) -> Result<usize> {
    let filled = shape.iter().try_fold(1isize, |len, &axis| len.checked_mul(isize::try_from(axis.max(1)).ok()?));
    filled.map(|_| shape.iter().product()).ok_or_else(|| Error::Input(format!("the shape {shape:?} is too large")))
}
