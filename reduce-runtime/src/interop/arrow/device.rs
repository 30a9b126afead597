//! Arrow arrays in a GPU's memory.

use std::ops::Range;

use arrow_array::builder::NullBufferBuilder;
use arrow_array::{Array, GenericListArray, OffsetSizeTrait};

use super::{Column, check_chunks, with_nulls};
use crate::cuda::DeviceArray;
use crate::device::nulls::Validity;
use crate::device::stored::{OnDevice, Place, Stored};
use crate::{Gpu, Integer, ReduceOp, Result, Value};

/// A column's values and validity bitmap, in a GPU's memory. A reference to it is an input of every call.
#[derive(Debug)]
pub struct DeviceColumn<T> {
    values: DeviceArray<T>,
    /// The host keeps the bitmap too, to intersect it with another column's.
    validity: Option<(Vec<u8>, DeviceArray<u8>)>,
}

// SAFETY: a shared borrow keeps the arrays where they are.
unsafe impl<T: Value> Stored<T> for DeviceColumn<T> {
    type Rank = ndarray::Ix1;

    const IS_NULLABLE: bool = true;

    fn place(&self) -> Result<Place<'_, T, Self::Rank>> {
        self.values.place()
    }

    fn validity(&self) -> Option<Validity<'_>> {
        let (bytes, copy) = self.validity.as_ref()?;
        Some(Validity { on_device: Some(copy), ..Validity::new(bytes, 0, self.values.len()) })
    }
}

impl<T> OnDevice for DeviceColumn<T> {}

#[allow(clippy::missing_errors_doc, reason = "they are those of the CPU's calls, and of `Gpu`")]
impl Gpu {
    /// Copies the chunks of one column to the GPU. One array is `&[array]`.
    pub fn upload_arrow<T: Value>(&self, chunks: &[impl Array]) -> Result<DeviceColumn<T>> {
        check_chunks(chunks)?;
        let pieces = chunks.iter().map(|chunk| Ok(Column::<T>::of(chunk)?.values)).collect::<Result<Vec<_>>>()?;
        let parts = chunks.iter().zip(&pieces).map(|(chunk, values)| (chunk as &dyn Array, 0..values.len(), &**values));
        self.upload_parts(parts)
    }

    /// Each part is an array, a range of it, and all its values.
    fn upload_parts<'a, T: Value>(
        &self,
        parts: impl Iterator<Item = (&'a dyn Array, Range<usize>, &'a [T])>,
    ) -> Result<DeviceColumn<T>> {
        let (mut flags, mut pieces) = (NullBufferBuilder::new(0), Vec::new());
        for (array, range, values) in parts {
            match array.nulls() {
                Some(nulls) => flags.append_buffer(&nulls.slice(range.start, range.len())),
                None => flags.append_n_non_nulls(range.len()),
            }
            pieces.push(&values[range]);
        }
        let validity = flags
            .finish()
            .filter(|nulls| nulls.null_count() > 0)
            .map(|nulls| self.upload(nulls.validity()).map(|copy| (nulls.validity().to_vec(), copy)));
        Ok(DeviceColumn { values: DeviceArray::concatenate(self, &pieces)?, validity: validity.transpose()? })
    }

    /// See [`arrow::reduce`](super::reduce).
    pub fn reduce_arrow<M: ReduceOp>(&self, column: &DeviceColumn<M::Input>) -> Result<M::Output> {
        self.reduce::<M>(column)
    }

    /// See [`arrow::reduce_lists`](super::reduce_lists). The lists' values are copied to the GPU.
    pub fn reduce_arrow_lists<M: ReduceOp>(
        &self,
        lists: &GenericListArray<impl OffsetSizeTrait + Integer>,
    ) -> Result<Vec<Option<M::Output>>> {
        // Only the values of lists that are not null go up, side by side, so one launch takes them all.
        let (mut ranges, mut offsets) = (Vec::<Range<usize>>::new(), vec![0]);
        for (_, ends) in lists.value_offsets().windows(2).enumerate().filter(|&(list, _)| lists.is_valid(list)) {
            let (start, end) = (ends[0].as_usize(), ends[1].as_usize());
            offsets.push(offsets[offsets.len() - 1] + end - start);
            match ranges.last_mut() {
                Some(last) if last.end == start => last.end = end,
                _ => ranges.push(start..end),
            }
        }
        let (child, values) = (&**lists.values(), Column::<M::Input>::of(lists.values())?.values);
        let column = self.upload_parts(ranges.into_iter().map(|range| (child, range, &*values)))?;
        Ok(with_nulls(lists, self.reduce_segments::<M>(&column, &offsets)?.into_iter()))
    }
}
