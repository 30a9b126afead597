//! A call's inputs, boiled down to a kernel's arguments.

use ndarray::{ArrayViewD, Slice};
use smallvec::SmallVec;

use super::driver::Context;
use super::driver::memory::DeviceMemory;
use super::schedule::variant::{Form, Token};
use super::{DeviceArray, DeviceView, Gpu};
use crate::monoid::stack::with_room_for;
use crate::monoid::value::Store;
use crate::plan::{self, Dim, Extent, Extents, Geometry, Role};
use crate::{Error, Result, TILE, Value};

/// The inputs of one call, in order.
#[derive(Debug)]
pub struct Operands<'a> {
    gpu: &'a Gpu,
    pub(super) form: Form,
    pub(crate) extents: Extents,
    /// Each input's argument: where it starts in `words`, and the size of an element if it is an array's address.
    pub(super) arguments: SmallVec<[(usize, Option<usize>); 4]>,
    pub(super) words: SmallVec<[u64; 8]>,
    /// The copies of inputs that are in host memory.
    uploads: Vec<DeviceMemory>,
}

/// A kernel's arguments share 4 KiB.
const MAX_SPLAT_BYTES: usize = 3072;

impl<'a> Operands<'a> {
    pub(crate) fn new(gpu: &'a Gpu) -> Self {
        let (form, extents, arguments, words, uploads) = Default::default();
        Self { gpu, form, extents, arguments, words, uploads }
    }

    /// Whether an input was copied, and so has other strides than on the host.
    pub(crate) fn has_uploads(&self) -> bool {
        !self.uploads.is_empty()
    }

    fn push(&mut self, token: Token, extent: Extent, element_size: Option<usize>) {
        self.form.push(token);
        self.extents.push(extent);
        self.arguments.push((self.words.len(), element_size));
    }

    pub(crate) fn push_view<T: Value>(&mut self, view: &DeviceView<'_, T>) -> Result<()> {
        self.push(Token::Elements, view.extent.clone(), Some(T::LAYOUT.size));
        self.words.push(view.address);
        check_device(self.gpu.ordinal(), view.context)
    }

    /// An axis that only repeats its elements goes up once.
    pub(crate) fn push_host<T: Value>(&mut self, elements: &ArrayViewD<'_, T>) -> Result<()> {
        let distinct =
            elements.slice_each_axis(|axis| Slice::from(..if axis.stride == 0 { axis.len.min(1) } else { axis.len }));
        let copy = DeviceArray::upload(&self.gpu.context, &distinct)?;
        self.push_view(&copy.view().broadcast(elements.shape())?)?;
        self.uploads.push(copy.memory);
        Ok(())
    }

    pub(crate) fn push_splat<T: Value>(&mut self, value: &T) -> Result<()> {
        let start = self.words.len();
        let addresses = self.extents.iter().filter(|extent| extent.role != Role::Splat).count();
        if 8 * (start - addresses) + T::LAYOUT.size > MAX_SPLAT_BYTES {
            let advice = "upload a larger value and broadcast it";
            return Err(Error::Input(format!(
                "the splats of a GPU call hold at most {MAX_SPLAT_BYTES} bytes; {advice}"
            )));
        }
        self.push(Token::Splat, Extent::splat(), None);
        self.words.resize(start + T::LAYOUT.size.div_ceil(8), 0);
        with_room_for::<T, _>(|| {
            // SAFETY: the words have just grown by the value's size.
            value.store(&mut unsafe { Store::new(self.words[start..].as_mut_ptr().cast()) })
        });
        Ok(())
    }

    /// A table is a splat of its address and its length. An empty one has no address to read.
    pub(crate) fn push_table<T: Value>(&mut self, items: &DeviceView<'_, T>) -> Result<()> {
        let len = items.listed("a table's elements")?;
        self.push_splat(&(if len == 0 { 0 } else { items.address }, len))?;
        check_device(self.gpu.ordinal(), items.context)
    }

    pub(crate) fn push_host_table<T: Value>(&mut self, items: &[T]) -> Result<()> {
        let copy = DeviceArray::upload(&self.gpu.context, &ndarray::aview1(items).into_dyn())?;
        self.push_table(&copy.view())?;
        self.uploads.push(copy.memory);
        Ok(())
    }

    /// `len` bits of `bytes`, from bit number `first` on.
    pub(crate) fn push_bitmap(&mut self, bytes: &DeviceArray<u8>, first: usize, len: usize) -> Result<()> {
        assert!(first + len <= 8 * bytes.len());
        self.push(Token::Bitmap, Extent::array(&[len], &[1]), None);
        self.words.push(8 * bytes.address() + first as u64);
        check_device(self.gpu.ordinal(), &bytes.memory.context)
    }

    /// The same for bits in host memory.
    pub(crate) fn push_host_bitmap(&mut self, bytes: &[u8], first: usize, len: usize) -> Result<()> {
        let used = ndarray::aview1(&bytes[first / 8..(first + len).div_ceil(8)]).into_dyn();
        let copy = DeviceArray::upload(&self.gpu.context, &used)?;
        self.push_bitmap(&copy, first % 8, len)?;
        self.uploads.push(copy.memory);
        Ok(())
    }

    /// The numbers below `len`.
    pub(super) fn push_positions(&mut self, len: usize) -> Result<()> {
        self.push(Token::Position, Extent::array(&[len], &[1]), None);
        self.words.push(0);
        Ok(())
    }

    /// The inputs of `other`, which must outlive these.
    pub(super) fn push_all(&mut self, other: &Operands<'_>) -> Result<()> {
        self.arguments.extend(other.arguments.iter().map(|&(word, size)| (self.words.len() + word, size)));
        self.form.extend_from_slice(&other.form);
        self.extents.extend(other.extents.iter().cloned());
        self.words.extend_from_slice(&other.words);
        Ok(())
    }

    /// The elements of `other` at these positions, each with its index.
    pub(super) fn gather(
        &mut self,
        other: &Operands<'_>,
        positions: &DeviceView<'_, u32>,
        first_index: u64,
    ) -> Result<()> {
        self.form.push(Token::Gather);
        self.push_all(other)?;
        self.extents.push(positions.extent.clone());
        self.arguments.push((self.words.len(), None));
        self.words.extend([positions.address, first_index]);
        Ok(())
    }

    pub(super) fn pair(
        gpu: &'a Gpu,
        first: impl FnOnce(&mut Self) -> Result<()>,
        second: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<Self> {
        let mut pair = Self::new(gpu);
        pair.tuple(|pair| first(pair).and_then(|()| second(pair))).map(|()| pair)
    }

    /// Makes a tuple of the inputs that `push` adds.
    pub(crate) fn tuple(&mut self, push: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.form.push(Token::Open);
        push(self).map(|()| self.form.push(Token::Close))
    }

    /// Makes the arrays that `push` adds into `per_output` inputs.
    pub(crate) fn per_output(&mut self, push: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let (token, input) = (self.form.len(), self.extents.len());
        push(self)?;
        self.form[token..]
            .iter_mut()
            .filter(|token| **token == Token::Elements)
            .for_each(|token| *token = Token::PerOutput);
        self.arguments[input..].iter_mut().for_each(|(_, size)| *size = None);
        plan::for_outputs(&mut self.extents[input..]);
        Ok(())
    }

    /// Whether every array starts at a multiple of 16 bytes.
    pub(super) fn start_with_vectors(&self) -> bool {
        self.arguments.iter().all(|&(word, size)| size.is_none() || self.words[word].is_multiple_of(16))
    }

    /// For each input, the size of an element if it is an array.
    pub(super) fn element_sizes(&self) -> SmallVec<[Option<usize>; 4]> {
        self.arguments.iter().map(|&(_, size)| size).collect()
    }

    /// The geometry with `count` columns as one, if they are always adjacent and aligned for one load.
    pub(super) fn column_vectors(&self, geometry: &Geometry, count: usize) -> Option<Geometry> {
        let has_only_arrays = self.form.iter().all(|token| !matches!(token, Token::PerOutput | Token::Bitmap));
        let is_worth_it = count > 1 && geometry.len >= TILE && geometry.has_columns() && has_only_arrays;
        if !is_worth_it
            || !geometry.inner_kept().len.is_multiple_of(count)
            || !self.has_runs(&geometry.kept, &geometry.reduced, count)
        {
            return None;
        }
        let mut merged = geometry.clone();
        let inner = merged.kept.last_mut()?;
        (inner.len, inner.strides) = (inner.len / count, inner.strides.map(|stride| stride * count as isize));
        merged.outputs /= count;
        Some(merged)
    }

    /// Whether every run of `run` elements of an output is adjacent, and aligned for its widest load.
    pub(super) fn is_aligned(&self, geometry: &Geometry, run: usize) -> bool {
        self.has_runs(&geometry.reduced, &geometry.kept, run)
    }

    /// The same with no alignment.
    pub(super) fn has_adjacent_elements(&self, geometry: &Geometry) -> bool {
        self.extents
            .iter()
            .zip(geometry.inner_reduced().strides)
            .all(|(extent, stride)| extent.role != Role::Elements || stride == 1)
    }

    /// [`Self::is_aligned`] where there is one output.
    pub(super) fn are_aligned(&self, run: usize) -> Result<bool> {
        Ok(self.is_aligned(&Geometry::whole(&self.extents)?, run))
    }

    /// The same for runs along `dims`, at every place among `others`.
    fn has_runs(&self, dims: &[Dim], others: &[Dim], run: usize) -> bool {
        let (inner, outer) = dims.split_last().expect("there is a dimension");
        let fits = |(number, &(word, size)): (usize, &(usize, Option<usize>))| {
            let is_adjacent = inner.strides[number] == 1 || inner.len <= 1;
            let Some(size) = size else { return self.extents[number].role != Role::Elements || is_adjacent };
            let is_whole = |bytes: u64| bytes.trailing_zeros() >= (run * size).trailing_zeros().min(4);
            let steps_whole = |dim: &Dim| is_whole((dim.strides[number] as u64).wrapping_mul(size as u64));
            is_adjacent && is_whole(self.words[word]) && others.iter().chain(outer).all(steps_whole)
        };
        (outer.is_empty() || inner.len.is_multiple_of(run)) && self.arguments.iter().enumerate().all(fits)
    }
}

pub(super) fn check_device(ordinal: usize, owner: &Context) -> Result<()> {
    let foreign = || Error::Input(format!("the array is on GPU {}, and the call on GPU {ordinal}", owner.ordinal));
    (owner.ordinal == ordinal).then_some(()).ok_or_else(foreign)
}

#[cfg(all(test, feature = "cuda"))]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::ops::Sum;

    #[test]
    fn another_gpus_array_is_refused_in_every_place() {
        // The first GPU stands in for a second, which few machines have.
        let (gpu, mut second) = (Gpu::new().unwrap(), Context::retain(0).unwrap());
        second.ordinal = 1;
        let (own, mut foreign) =
            (gpu.upload(&[0u64]).unwrap(), DeviceArray::<u64>::zeros(&Arc::new(second), &[1]).unwrap());
        let refusal = Some(Error::Input("the array is on GPU 1, and the call on GPU 0".to_owned()));
        assert_eq!(gpu.reduce::<Sum<u64>>(&foreign).err(), refusal);
        assert_eq!(gpu.reduce_segments::<Sum<u64>>(&own, &foreign).err(), refusal);
        assert_eq!(gpu.reduce_into::<Sum<u64>>(&own, &mut foreign).err(), refusal);
    }
}
