//! Arrow arrays in a GPU's memory.

use arrow_array::builder::NullBufferBuilder;
use arrow_array::{Array, GenericListArray, OffsetSizeTrait};

use super::{unless_null, values};
use crate::cuda::operands::Operands;
use crate::cuda::{DeviceArray, DeviceSource};
use crate::ops::Masked;
use crate::{Gpu, Integer, ReduceOp, Result, Value};

/// A column's values and validity bitmap, in a GPU's memory.
#[derive(Debug)]
pub struct DeviceColumn<T> {
    values: DeviceArray<T>,
    validity: Option<DeviceArray<u8>>,
}

struct Flags<'a>(&'a DeviceArray<u8>, usize);

// SAFETY: `push_bitmap` checks that the array holds the bits.
unsafe impl DeviceSource<bool> for Flags<'_> {
    fn open(&self, operands: &mut Operands) -> Result<()> {
        operands.push_bitmap(self.0, self.1)
    }
}

#[allow(clippy::missing_errors_doc, reason = "they are those of the CPU's calls, and of `Gpu`")]
impl Gpu {
    /// Copies the chunks of one column to the GPU. One array is `&[array]`.
    pub fn upload_arrow<T: Value>(&self, chunks: &[impl Array]) -> Result<DeviceColumn<T>> {
        let pieces = chunks.iter().map(|chunk| values(chunk)).collect::<Result<Vec<_>>>()?;
        let mut flags = NullBufferBuilder::new(0);
        for chunk in chunks {
            match chunk.nulls() {
                Some(nulls) => flags.append_buffer(nulls),
                None => flags.append_n_non_nulls(chunk.len()),
            }
        }
        let validity = flags.finish().filter(|nulls| nulls.null_count() > 0).map(|nulls| self.upload(nulls.validity()));
        Ok(DeviceColumn { values: DeviceArray::concatenate(self, &pieces)?, validity: validity.transpose()? })
    }

    /// See [`arrow::reduce`](super::reduce).
    pub fn reduce_arrow<M: ReduceOp>(&self, column: &DeviceColumn<M::Input>) -> Result<M::Output> {
        match &column.validity {
            Some(bytes) => self.reduce::<Masked<M>>((&column.values, Flags(bytes, column.values.len()))),
            None => self.reduce::<M>(&column.values),
        }
    }

    /// See [`arrow::reduce_lists`](super::reduce_lists). The lists' values are copied to the GPU.
    pub fn reduce_arrow_lists<M: ReduceOp>(
        &self,
        lists: &GenericListArray<impl OffsetSizeTrait + Integer>,
    ) -> Result<Vec<Option<M::Output>>> {
        let column = self.upload_arrow::<M::Input>(std::slice::from_ref(lists.values()))?;
        unless_null(lists, |offsets| match &column.validity {
            Some(bytes) => {
                self.reduce_segments::<Masked<M>>((&column.values, Flags(bytes, column.values.len())), offsets)
            }
            None => self.reduce_segments::<M>(&column.values, offsets),
        })
    }
}
