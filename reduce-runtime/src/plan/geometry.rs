//! Checks the shapes of a call's inputs, and boils them down to kept and reduced dimensions.

use ndarray::Axis;
use smallvec::SmallVec;

use super::extent::{Extent, Role, Shape, common_shape};
use crate::{Error, Result};

/// The most inputs that one call takes.
pub const MAX_INPUTS: usize = 8;

/// One stride for each input, in elements.
pub type Strides = [isize; MAX_INPUTS];

/// The strides of adjacent elements.
pub(crate) const UNIT: Strides = [1; MAX_INPUTS];

/// One dimension of all inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dim {
    pub(crate) len: usize,
    pub(crate) strides: Strides,
}

/// Dimensions, outermost first. There is at least one, and none can merge with its neighbour.
pub type Dims = SmallVec<[Dim; 2]>;

#[derive(Clone, Debug)]
pub struct Geometry {
    pub kept: Dims,
    pub reduced: Dims,
    pub output_shape: Shape,
    pub outputs: usize,
    /// The number of elements that each output reduces.
    pub len: usize,
    pub roles: SmallVec<[Role; MAX_INPUTS]>,
}

impl Geometry {
    /// Every element to one value.
    pub fn whole(extents: &[Extent]) -> Result<Self> {
        Self::new(extents, &common_shape(extents)?, |_| true, &[])
    }

    pub fn along(extents: &[Extent], axes: &[Axis]) -> Result<Self> {
        let shape = common_shape(extents)?;
        for (position, axis) in axes.iter().enumerate() {
            if axis.0 >= shape.len() {
                return Err(Error::Input(format!("axis {} does not exist in the shape {shape:?}", axis.0)));
            }
            if axes[..position].contains(axis) {
                return Err(Error::Input(format!("axis {} is given twice", axis.0)));
            }
        }
        Self::new(extents, &shape, |axis| axes.contains(&Axis(axis)), &[])
    }

    /// One kept dimension that moves only the per-output inputs, over all the data.
    pub fn segments(extents: &[Extent], offsets: usize) -> Result<Self> {
        let shape = common_shape(extents)?;
        if shape.len() != 1 {
            return Err(Error::Input(format!("segments need input with one axis, and its shape is {shape:?}")));
        }
        let missing = || Error::Input("there are no offsets; n segments need n + 1 of them".to_owned());
        Self::new(extents, &shape, |_| true, &[offsets.checked_sub(1).ok_or_else(missing)?])
    }

    /// The same for groups, where there are so many ids or keys. `what` says which.
    pub fn groups(extents: &[Extent], (ids, what): (usize, &str), groups: usize) -> Result<Self> {
        let shape = common_shape(extents)?;
        if shape[..] != [ids] {
            return Err(Error::Input(format!("there are {ids} {what} for input of the shape {shape:?}")));
        }
        Self::new(extents, &shape, |_| true, &[groups])
    }

    fn new(extents: &[Extent], shape: &[usize], is_reduced: impl Fn(usize) -> bool, extra: &[usize]) -> Result<Self> {
        let kept_axes: SmallVec<[usize; 4]> = (0..shape.len()).filter(|&axis| !is_reduced(axis)).collect();
        let output_shape: SmallVec<_> =
            kept_axes.iter().map(|&axis| shape[axis]).chain(extra.iter().copied()).collect();
        let outputs = output_shape.iter().product();
        let misfits = |extent: &&Extent| extent.shape != output_shape && extent.shape[..] != [outputs];
        if let Some(extent) = extents.iter().filter(|extent| extent.role == Role::Outputs).find(misfits) {
            let shape = &extent.shape;
            return Err(Error::Input(format!("`per_output` has the shape {shape:?}, and the output {output_shape:?}")));
        }
        let dim = |len, axis: Option<usize>, output_axis: Option<usize>| {
            let mut strides = [0; MAX_INPUTS];
            for (stride, extent) in strides.iter_mut().zip(extents) {
                *stride = match (extent.role, axis, output_axis) {
                    (Role::Elements, Some(axis), _) => extent.broadcast_stride(shape.len(), axis),
                    (Role::Outputs, _, Some(axis)) => extent.output_stride(&output_shape, axis),
                    _ => 0,
                };
            }
            Dim { len, strides }
        };
        let kept = output_shape.iter().enumerate().map(|(at, &len)| dim(len, kept_axes.get(at).copied(), Some(at)));
        let reduced = (0..shape.len()).filter(|&axis| is_reduced(axis)).map(|axis| dim(shape[axis], Some(axis), None));
        let (kept, reduced) = (merged(kept), merged(reduced));
        let len = reduced.iter().map(|dim| dim.len).product();
        Ok(Self {
            kept,
            reduced,
            output_shape,
            outputs,
            len,
            roles: extents.iter().map(|extent| extent.role).collect(),
        })
    }

    pub fn inner_kept(&self) -> &Dim {
        &self.kept[self.kept.len() - 1]
    }

    pub fn inner_reduced(&self) -> &Dim {
        &self.reduced[self.reduced.len() - 1]
    }

    /// Whether any input has a value for each output.
    pub fn has_parameters(&self) -> bool {
        self.roles.contains(&Role::Outputs)
    }

    /// How far apart in memory neighbours along `dim` lie, in the input where that is farthest.
    pub fn spacing(&self, dim: &Dim) -> usize {
        let arrays = self.roles.iter().zip(dim.strides).filter(|(role, _)| **role == Role::Elements);
        arrays.map(|(_, stride)| stride.unsigned_abs()).max().unwrap_or(0)
    }

    /// Whether adjacent outputs lie closer in memory than the elements of one output.
    pub fn has_columns(&self) -> bool {
        self.outputs > 1 && self.spacing(self.inner_kept()) < self.spacing(self.inner_reduced())
    }

    /// Whether the inner dimensions, reduced and kept, make a row-major table with no gaps in every input that has memory.
    pub fn has_packed_columns(&self) -> bool {
        let (across, down) = (self.inner_kept(), self.inner_reduced());
        let is_packed = |(input, role): (usize, &Role)| {
            *role == Role::Splat || (across.strides[input] == 1 && down.strides[input] == across.len as isize)
        };
        across.len > 1 && self.roles.iter().enumerate().all(is_packed)
    }

    /// Whether the elements of an output follow each other in every input that has memory.
    pub fn has_adjacent_elements(&self) -> bool {
        let is_adjacent = |(role, stride): (&Role, isize)| *role == Role::Splat || stride == 1;
        self.reduced.len() == 1 && self.roles.iter().zip(self.reduced[0].strides).all(is_adjacent)
    }

    /// Whether each output's elements follow those of the one before it, in every input.
    pub fn has_packed_rows(&self) -> bool {
        let ([across], [along]) = (&self.kept[..], &self.reduced[..]) else { return false };
        across.len == 1 || across.strides == along.strides.map(|stride| stride.wrapping_mul(along.len as isize))
    }
}

fn merged(dims: impl Iterator<Item = Dim>) -> Dims {
    let mut merged = Dims::new();
    for dim in dims.filter(|dim| dim.len != 1) {
        match merged.last_mut() {
            _ if dim.len == 0 => return Dims::from_elem(dim, 1),
            Some(outer) if outer.strides == dim.strides.map(|stride| stride.wrapping_mul(dim.len as isize)) => {
                *outer = Dim { len: outer.len * dim.len, ..dim };
            }
            _ => merged.push(dim),
        }
    }
    if merged.is_empty() {
        merged.push(Dim { len: 1, strides: [0; MAX_INPUTS] });
    }
    merged
}

/// Where the element at a row-major `position` lies in each input.
#[inline]
pub(crate) fn locate(dims: &[Dim], mut position: usize) -> Strides {
    let mut offsets = [0; MAX_INPUTS];
    for (depth, dim) in dims.iter().enumerate().rev() {
        let along = if depth == 0 { position } else { position % dim.len.max(1) };
        for (offset, stride) in offsets.iter_mut().zip(dim.strides) {
            *offset += stride * along as isize;
        }
        if depth > 0 {
            position /= dim.len.max(1);
        }
    }
    offsets
}

/// An empty vector with room for the outputs. A broadcast view can ask for any number of them.
pub(crate) fn room_for<T>(outputs: usize) -> Result<Vec<T>> {
    let mut room = Vec::new();
    room.try_reserve_exact(outputs).map_err(|_| Error::Input(format!("{outputs} outputs do not fit in memory")))?;
    ask_for_huge_pages(room.spare_capacity_mut());
    Ok(room)
}

/// Faulting in small pages costs more than most calls spend on their results.
#[cfg(target_os = "linux")]
pub(crate) fn ask_for_huge_pages<T>(room: &mut [T]) {
    const HUGE_PAGE: usize = 2 << 20;
    let (start, bytes) = (room.as_mut_ptr().cast::<u8>(), size_of_val(room));
    if bytes >= 2 * HUGE_PAGE {
        let skipped = start.addr().wrapping_neg() % HUGE_PAGE;
        // SAFETY: the range is within the room, and the advice changes no contents. A refusal costs only speed.
        unsafe {
            libc::madvise(start.add(skipped).cast(), (bytes - skipped) / HUGE_PAGE * HUGE_PAGE, libc::MADV_HUGEPAGE)
        };
    }
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn ask_for_huge_pages<T>(_: &mut [T]) {}

pub(crate) fn check_room(room: usize, results: usize) -> Result<()> {
    let misfit = || Error::Input(format!("the output buffer holds {room} values, and the call gives {results}"));
    (room == results).then_some(()).ok_or_else(misfit)
}
