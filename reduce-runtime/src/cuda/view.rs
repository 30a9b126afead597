//! Borrowed device memory, with a shape and strides.

use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};

use ndarray::{Axis, Slice};

use super::Gpu;
use super::driver::{Context, memory};
use crate::plan::{Extent, len_of};
use crate::{Error, Result, Value};

/// Elements in a GPU's memory, as an `ndarray` view is for the host's. Nothing here copies them.
#[derive(Clone, Debug)]
pub struct DeviceView<'a, T> {
    pub(super) context: &'a Context,
    pub(super) address: u64,
    pub(crate) extent: Extent,
    element: PhantomData<&'a [T]>,
}

/// Adjacent places in a GPU's memory that results can be written to.
#[derive(Debug)]
pub struct DeviceViewMut<'a, T> {
    pub(super) context: &'a Context,
    pub(super) address: u64,
    pub(crate) len: usize,
    element: PhantomData<&'a mut [T]>,
}

impl<'a, T> DeviceViewMut<'a, T> {
    pub(crate) fn new(context: &'a Context, address: u64, len: usize) -> Self {
        Self { context, address, len, element: PhantomData }
    }

    /// The same places, for a type of the same layout.
    pub(crate) fn cast<U>(&self) -> DeviceViewMut<'a, U> {
        DeviceViewMut::new(self.context, self.address, self.len)
    }
}

impl<'a, T: Value> DeviceViewMut<'a, T> {
    pub(crate) fn address_on(&self, gpu: &Gpu) -> Result<u64> {
        super::operands::check_device(gpu.ordinal(), self.context).map(|()| self.address)
    }

    /// What the room holds, in a shape of its length.
    pub(crate) fn contents(&self, shape: &[usize]) -> DeviceView<'a, T> {
        DeviceView::row_major(self.context, self.address, shape)
    }
}

impl<'a, T: Value> DeviceView<'a, T> {
    pub(crate) fn row_major(context: &'a Context, address: u64, shape: &[usize]) -> Self {
        let strides = (0..shape.len()).map(|axis| shape[axis + 1..].iter().product::<usize>() as isize).collect();
        Self { context, address, extent: Extent { strides, ..Extent::array(shape, &[]) }, element: PhantomData }
    }

    /// The number of elements, if they are adjacent along one axis. `what` names them in the error.
    pub(crate) fn listed(&self, what: &str) -> Result<usize> {
        match (self.shape(), self.strides()) {
            (&[len], &[stride]) if stride == 1 || len <= 1 => Ok(len),
            _ => Err(Error::Input(format!("{what} on a GPU must be adjacent, along one axis"))),
        }
    }

    pub(crate) fn is_on(&self, gpu: &Gpu) -> bool {
        self.context.ordinal == gpu.ordinal()
    }

    /// Copies such a list to the host.
    pub(crate) fn download(&self, what: &str) -> Result<Vec<T>> {
        // SAFETY: `listed` has checked that the view has this many adjacent elements.
        unsafe { memory::download(self.context, self.address, self.listed(what)?) }
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.extent.shape
    }

    /// The step along each axis, in elements.
    pub fn strides(&self) -> &[isize] {
        &self.extent.strides
    }

    /// A range of the first axis.
    ///
    /// # Errors
    ///
    /// When the range leaves the axis.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<Self> {
        let signed = |position: usize| isize::try_from(position).unwrap_or(isize::MAX);
        let edge = |bound: Bound<&usize>, inclusive: usize| match bound {
            Bound::Included(&position) => Some(signed(position.saturating_add(inclusive))),
            Bound::Excluded(&position) => Some(signed(position.saturating_add(1 - inclusive))),
            Bound::Unbounded => None,
        };
        let start = edge(range.start_bound(), 0).unwrap_or(0);
        self.slice_axis(Axis(0), Slice { start, end: edge(range.end_bound(), 1), step: 1 })
    }

    /// A range of one axis, as in `ndarray`: negative ends count from the back, and a negative step reverses.
    ///
    /// # Errors
    ///
    /// When the axis does not exist, the range leaves it, or the step is zero.
    pub fn slice_axis(&self, Axis(axis): Axis, slice: Slice) -> Result<Self> {
        let misfit = || Error::Input(format!("{slice:?} does not fit axis {axis} of the shape {:?}", self.shape()));
        let len = *self.shape().get(axis).ok_or_else(misfit)? as isize;
        let [start, end] = [slice.start, slice.end.unwrap_or(len)].map(|edge| if edge < 0 { edge + len } else { edge });
        if slice.step == 0 || !(0..=len).contains(&start) || !(0..=len).contains(&end) {
            return Err(misfit());
        }
        let (mut view, stride) = (self.clone(), self.strides()[axis]);
        let count = ((end - start).max(0) as usize).div_ceil(slice.step.unsigned_abs());
        let first = if slice.step > 0 { start } else { end - 1 };
        view.address =
            self.address.wrapping_add_signed(first.wrapping_mul(stride).wrapping_mul(T::LAYOUT.size as isize) as i64);
        (view.extent.shape[axis], view.extent.strides[axis]) = (count, if count > 1 { stride * slice.step } else { 0 });
        Ok(view)
    }

    /// The transpose: the axes in reverse order.
    #[must_use]
    pub fn t(&self) -> Self {
        let mut view = self.clone();
        view.extent.shape.reverse();
        view.extent.strides.reverse();
        view
    }

    /// The view whose axis `k` is this one's axis `axes[k]`.
    ///
    /// # Errors
    ///
    /// Unless `axes` names each axis once.
    pub fn permuted_axes(&self, axes: &[usize]) -> Result<Self> {
        let rank = self.shape().len();
        if axes.len() != rank || !(0..rank).all(|axis| axes.contains(&axis)) {
            return Err(Error::Input(format!("{axes:?} is not an order of {rank} axes")));
        }
        let mut view = self.clone();
        view.extent.shape = axes.iter().map(|&axis| self.shape()[axis]).collect();
        view.extent.strides = axes.iter().map(|&axis| self.strides()[axis]).collect();
        Ok(view)
    }

    /// The same elements in another shape.
    ///
    /// # Errors
    ///
    /// When the number of elements differs, or they are not adjacent in row-major order.
    pub fn reshape(&self, shape: &[usize]) -> Result<Self> {
        let (own, packed) = (self.shape(), Self::row_major(self.context, self.address, self.shape()));
        let is_packed = (0..own.len()).all(|axis| own[axis] == 1 || self.strides()[axis] == packed.strides()[axis]);
        if len_of(shape)? != len_of(own)? || !(is_packed || own.contains(&0)) {
            let strides = self.strides();
            return Err(Error::Input(format!(
                "the shape {own:?} with strides {strides:?} cannot be viewed as {shape:?}"
            )));
        }
        Ok(Self::row_major(self.context, self.address, shape))
    }

    /// The view repeated along new leading axes, and along axes of length one.
    ///
    /// # Errors
    ///
    /// When another axis differs from the end of `shape`.
    pub fn broadcast(&self, shape: &[usize]) -> Result<Self> {
        let misfit = || Error::Input(format!("the shape {:?} cannot be broadcast to {shape:?}", self.shape()));
        let added = shape.len().checked_sub(self.shape().len()).ok_or_else(misfit)?;
        len_of(shape)?;
        let stride = |axis: usize| match axis.checked_sub(added).filter(|&own| self.shape()[own] != 1) {
            None => Ok(0),
            Some(own) => (self.shape()[own] == shape[axis]).then(|| self.strides()[own]).ok_or_else(misfit),
        };
        let strides = (0..shape.len()).map(stride).collect::<Result<Vec<_>>>()?;
        Ok(Self { extent: Extent::array(shape, &strides), ..self.clone() })
    }
}

/// Views of memory that something else owns.
impl Gpu {
    /// Any device memory: the address of the first element, the shape, and strides in elements.
    ///
    /// # Errors
    ///
    /// When the address is not aligned for `T`, or the shape and the strides differ in length.
    ///
    /// # Safety
    ///
    /// While the view lives, each index of the shape leads to a valid `T` in C's layout, in memory
    /// that this GPU's primary context can read and that nothing writes during a reduction.
    pub unsafe fn raw_view<T: Value>(
        &self,
        address: u64,
        shape: &[usize],
        strides: &[isize],
    ) -> Result<DeviceView<'_, T>> {
        check_alignment::<T>(address)?;
        len_of(shape)?;
        if shape.len() != strides.len() {
            return Err(Error::Input(format!("the shape {shape:?} and the strides {strides:?} differ in length")));
        }
        Ok(DeviceView { context: &self.context, address, extent: Extent::array(shape, strides), element: PhantomData })
    }

    /// Any device memory as room for `len` results, which are written in C's layout.
    ///
    /// # Errors
    ///
    /// When the address is not aligned for `T`.
    ///
    /// # Safety
    ///
    /// While the view lives, this GPU's primary context can write the memory, and nothing else uses
    /// it during a reduction.
    pub unsafe fn raw_view_mut<T: Value>(&self, address: u64, len: usize) -> Result<DeviceViewMut<'_, T>> {
        check_alignment::<T>(address)?;
        Ok(DeviceViewMut::new(&self.context, address, len))
    }
}

fn check_alignment<T: Value>(address: u64) -> Result<()> {
    let align = T::LAYOUT.align;
    let misaligned = || Error::Input(format!("the address {address:#x} is not a multiple of {align}"));
    address.is_multiple_of(align as u64).then_some(()).ok_or_else(misaligned)
}
