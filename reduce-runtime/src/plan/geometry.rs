//! Checks the shapes of a call's inputs, and boils them down to kept and reduced dimensions.

use std::cmp::Reverse;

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
    /// That of the inputs, once they are broadcast.
    pub shape: Shape,
    pub output_shape: Shape,
    pub outputs: usize,
    /// The number of elements that each output reduces.
    pub len: usize,
    pub roles: SmallVec<[Role; MAX_INPUTS]>,
}

impl Geometry {
    /// Every element to one value.
    pub fn whole(extents: &[Extent]) -> Result<Self> {
        Self::new(extents, common_shape(extents)?, None, None)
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
        Self::new(extents, shape, Some(axes), None)
    }

    /// One kept dimension that moves only the per-output inputs, over all the data.
    pub fn segments(extents: &[Extent], offsets: usize) -> Result<Self> {
        let shape = common_shape(extents)?;
        if shape.len() != 1 {
            return Err(Error::Input(format!("segments need input with one axis, and its shape is {shape:?}")));
        }
        let missing = || Error::Input("there are no offsets; n segments need n + 1 of them".to_owned());
        Self::new(extents, shape, None, Some(offsets.checked_sub(1).ok_or_else(missing)?))
    }

    /// The same for groups, where there are so many ids or keys. `what` says which.
    pub fn groups(extents: &[Extent], (ids, what): (usize, &str), groups: usize) -> Result<Self> {
        let shape = common_shape(extents)?;
        if shape[..] != [ids] {
            return Err(Error::Input(format!("there are {ids} {what} for input of the shape {shape:?}")));
        }
        Self::new(extents, shape, None, Some(groups))
    }

    /// Reduces these axes, or all. `parts` is the length of an axis of outputs that the inputs do not have.
    #[inline(always)]
    fn new(extents: &[Extent], shape: Shape, axes: Option<&[Axis]>, parts: Option<usize>) -> Result<Self> {
        let (kept, reduced, output_shape, roles) = Default::default();
        let mut geometry = Self { kept, reduced, shape, output_shape, outputs: 1, len: 1, roles };
        geometry.fill(extents, axes, parts)?;
        Ok(geometry)
    }

    /// A geometry is large, so it is built where it stays.
    fn fill(&mut self, extents: &[Extent], axes: Option<&[Axis]>, parts: Option<usize>) -> Result<()> {
        let (rank, mut has_parameters) = (self.shape.len(), false);
        let is_reduced = |axis| axes.is_none_or(|axes| axes.contains(&Axis(axis)));
        for (axis, &len) in self.shape.iter().enumerate() {
            if !is_reduced(axis) {
                self.output_shape.push(len);
            }
        }
        if let Some(parts) = parts {
            self.output_shape.push(parts);
        }
        self.outputs = self.output_shape.iter().product();
        for extent in extents {
            self.roles.push(extent.role);
            has_parameters |= extent.role == Role::Outputs;
        }
        if has_parameters {
            self.check_parameters(extents)?;
        }
        let mut output_axis = 0;
        for (axis, &len) in self.shape.iter().chain(&parts).enumerate() {
            let (mut dim, is_kept) = (Dim { len, strides: [0; MAX_INPUTS] }, axis == rank || !is_reduced(axis));
            for (stride, extent) in dim.strides.iter_mut().zip(extents) {
                *stride = match extent.role {
                    Role::Elements if axis < rank => extent.broadcast_stride(rank, axis),
                    Role::Outputs if is_kept => extent.output_stride(&self.output_shape, output_axis),
                    _ => 0,
                };
            }
            push_merged(if is_kept { &mut self.kept } else { &mut self.reduced }, dim, extents.len());
            output_axis += usize::from(is_kept);
        }
        for dims in [&mut self.kept, &mut self.reduced] {
            if dims.is_empty() {
                dims.push(Dim { len: 1, strides: [0; MAX_INPUTS] });
            }
        }
        self.len = self.reduced.iter().map(|dim| dim.len).product();
        Ok(())
    }

    fn check_parameters(&self, extents: &[Extent]) -> Result<()> {
        let outputs = &self.output_shape;
        let misfits = |extent: &&Extent| extent.shape != *outputs && extent.shape[..] != [self.outputs];
        extents.iter().filter(|extent| extent.role == Role::Outputs).find(misfits).map_or(Ok(()), |extent| {
            Err(Error::Input(format!("`per_output` has the shape {:?}, and the output {outputs:?}", extent.shape)))
        })
    }

    /// The numbers of some dimensions, from the widest spaced to the closest, unless that is their order already.
    pub fn memory_order(&self, dims: &[Dim]) -> Option<Shape> {
        // A dimension that only repeats goes outermost.
        let key = |at: &usize| Reverse(self.spacing(&dims[*at]).wrapping_sub(1));
        if (0..dims.len()).is_sorted_by_key(|at| key(&at)) {
            return None;
        }
        let mut order = Shape::from_iter(0..dims.len());
        order.sort_by_key(key);
        Some(order)
    }

    /// Every dimension, with the elements of one output after those of another.
    pub fn dims(&self) -> SmallVec<[Dim; 4]> {
        self.kept.iter().chain(&self.reduced).copied().collect()
    }

    #[inline]
    pub fn inner_kept(&self) -> &Dim {
        &self.kept[self.kept.len() - 1]
    }

    #[inline]
    pub fn inner_reduced(&self) -> &Dim {
        &self.reduced[self.reduced.len() - 1]
    }

    /// Whether any input has a value for each output.
    #[inline]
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

    /// Whether neighbours along `dim` follow each other in every input that has memory.
    pub fn is_adjacent(&self, dim: &Dim) -> bool {
        self.roles.iter().zip(dim.strides).all(|(role, stride)| *role == Role::Splat || stride == 1)
    }

    /// Whether all elements of an output do.
    pub fn has_adjacent_elements(&self) -> bool {
        self.reduced.len() == 1 && self.is_adjacent(&self.reduced[0])
    }

    /// Whether each output's elements follow those of the one before it, in every input.
    pub fn has_packed_rows(&self) -> bool {
        let ([across], [along]) = (&self.kept[..], &self.reduced[..]) else { return false };
        across.len == 1 || across.strides == along.strides.map(|stride| stride.wrapping_mul(along.len as isize))
    }
}

/// Adds an inner dimension of so many inputs. An empty dimension stands for all.
#[inline(always)]
fn push_merged(dims: &mut Dims, dim: Dim, inputs: usize) {
    let spans = |outer: &Dim| (0..inputs).all(|at| outer.strides[at] == dim.strides[at].wrapping_mul(dim.len as isize));
    match dims.last_mut() {
        Some(Dim { len: 0, .. }) => {}
        _ if dim.len == 1 => {}
        _ if dim.len == 0 => *dims = Dims::from_elem(dim, 1),
        Some(outer) if spans(outer) => *outer = Dim { len: outer.len * dim.len, ..dim },
        _ => dims.push(dim),
    }
}

/// The same dimensions in another order.
pub(crate) fn reordered(dims: &[Dim], order: &[usize]) -> Dims {
    let mut reordered = Dims::new();
    order.iter().for_each(|&at| push_merged(&mut reordered, dims[at], MAX_INPUTS));
    reordered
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
#[inline]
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

#[inline]
pub(crate) fn check_room(room: usize, results: usize) -> Result<()> {
    let misfit = || Error::Input(format!("the output buffer holds {room} values, and the call gives {results}"));
    (room == results).then_some(()).ok_or_else(misfit)
}
