//! Arrays that own device memory.

use std::marker::PhantomData;
use std::ops::RangeBounds;
use std::sync::Arc;

use ndarray::{ArrayD, ArrayViewD, Dimension, IxDyn};

use super::driver::Context;
use super::driver::memory::{self, DeviceMemory, bytes_of};
use super::view::{DeviceView, DeviceViewMut};
use crate::monoid::stack::with_room_for;
use crate::plan::len_of;
use crate::{Result, Value};

/// A row-major array in a GPU's memory. It frees the memory when it drops, on any thread.
#[derive(Debug)]
pub struct DeviceArray<T> {
    pub(super) memory: DeviceMemory,
    shape: IxDyn,
    element: PhantomData<T>,
}

/// Elements that must be gathered or encoded go up in chunks of about this size.
const STAGED_BYTES: usize = 16 << 20;

impl<T: Value> DeviceArray<T> {
    pub(crate) fn zeros(context: &Arc<Context>, shape: &[usize]) -> Result<Self> {
        let memory = DeviceMemory::zeroed(context, bytes_of::<T>(len_of(shape)?)?)?;
        Ok(Self { memory, shape: IxDyn(shape), element: PhantomData })
    }

    /// # Safety
    ///
    /// Every element is written before any is read.
    pub(crate) unsafe fn uninit(context: &Arc<Context>, shape: &[usize]) -> Result<Self> {
        let memory = DeviceMemory::for_results::<T>(context, len_of(shape)?)?;
        Ok(Self { memory, shape: IxDyn(shape), element: PhantomData })
    }

    pub(crate) fn upload(context: &Arc<Context>, elements: &ArrayViewD<'_, T>) -> Result<Self> {
        // SAFETY: either branch writes every element, or the array is dropped.
        let mut array = unsafe { Self::uninit(context, elements.shape())? };
        if let Some(slice) = elements.as_slice().filter(|_| T::LAYOUT.is_plain) {
            array.memory.write(0, slice)?;
            return Ok(array);
        }
        let (mut rest, chunk) = (elements.iter().copied(), STAGED_BYTES.div_ceil(T::LAYOUT.size));
        for start in (0..elements.len()).step_by(chunk) {
            array.memory.write(start, &with_room_for::<T, Vec<_>>(|| rest.by_ref().take(chunk).collect()))?;
        }
        Ok(array)
    }

    /// The pieces, one after the other.
    #[cfg(feature = "arrow")]
    pub(crate) fn concatenate(gpu: &super::Gpu, pieces: &[&[T]]) -> Result<Self> {
        // SAFETY: the pieces fill the array, or it is dropped.
        let mut array = unsafe { Self::uninit(&gpu.context, &[pieces.iter().map(|piece| piece.len()).sum()])? };
        // A copy to the GPU costs as much as gathering this many bytes.
        let is_short = |piece: &&[T]| size_of_val(*piece) < 64 << 10;
        let mut start = 0;
        for group in pieces.chunk_by(|a, b| is_short(a) && is_short(b)) {
            let whole = if let [only] = group { (*only).into() } else { std::borrow::Cow::from(group.concat()) };
            array.memory.write(start, &whole)?;
            start += whole.len();
        }
        Ok(array)
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        self.shape.slice()
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.shape.size()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The device address of the first element, for your own kernels. Elements have C's layout.
    pub fn address(&self) -> u64 {
        self.memory.address
    }

    /// A view of all the elements.
    pub fn view(&self) -> DeviceView<'_, T> {
        DeviceView::row_major(&self.memory.context, self.address(), self.shape())
    }

    /// Room for results.
    pub fn view_mut(&mut self) -> DeviceViewMut<'_, T> {
        DeviceViewMut::new(&self.memory.context, self.address(), self.len())
    }

    /// The same as [`DeviceView::slice`].
    ///
    /// # Errors
    ///
    /// When the range leaves the first axis.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<DeviceView<'_, T>> {
        self.view().slice(range)
    }

    /// Copies the elements to the host, in row-major order.
    ///
    /// # Errors
    ///
    /// When the host has no room, or the driver fails.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        // SAFETY: the array holds this many values.
        unsafe { memory::download(&self.memory.context, self.address(), self.len()) }
    }

    /// Copies the elements to the host, with their shape.
    ///
    /// # Errors
    ///
    /// As [`Self::to_vec`].
    pub fn to_array(&self) -> Result<ArrayD<T>> {
        Ok(ArrayD::from_shape_vec(self.shape(), self.to_vec()?).expect("the shape has this many values"))
    }
}
