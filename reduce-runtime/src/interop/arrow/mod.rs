//! Arrow arrays, read in place. Nulls are skipped, and indices count them.
//!
//! A reference to a boolean array, or to any primitive array whose native type is the monoid's input, is an
//! [`Input`](crate::Input) of every call. So a timestamp column reduces as `i64`. This module adds chunks and lists.

#[cfg(feature = "gpu")]
mod device;
mod input;

use arrow_array::{Array, GenericListArray, OffsetSizeTrait};
use arrow_schema::DataType;
#[cfg(feature = "gpu")]
pub use device::DeviceColumn;

use self::input::Column;
use crate::device::nulls::WithValidity;
use crate::device::stored::Stored;
use crate::monoid::reducer::joined;
use crate::monoid::tree::Tree;
use crate::ops::Masked;
use crate::{Cpu, Device, Error, Integer, ReduceOp, Result, Streaming, splat};

/// Refuses chunks in which one number would stand for different values, as with two time units or decimal scales.
fn check_chunks(chunks: &[impl Array]) -> Result<()> {
    use DataType::{Decimal32, Decimal64, Decimal128, Decimal256, Timestamp};
    let meaning = |chunk: &dyn Array| match chunk.data_type() {
        // Every zone counts from one instant, and a time without a zone does not.
        Timestamp(unit, zone) => Timestamp(*unit, zone.as_ref().map(|_| "UTC".into())),
        Decimal32(_, scale) | Decimal64(_, scale) | Decimal128(_, scale) | Decimal256(_, scale) => {
            Decimal256(1, *scale)
        }
        other => other.clone(),
    };
    let Some(number) = chunks.iter().position(|chunk| meaning(chunk) != meaning(&chunks[0])) else { return Ok(()) };
    let (first, other) = (chunks[0].data_type(), chunks[number].data_type());
    Err(Error::Input(format!("chunk 0 holds {first}, and chunk {number} holds {other}; cast them to one type")))
}

/// Reduces a primitive array.
///
/// # Errors
///
/// When the array's values are not the monoid's input.
pub fn reduce<M: ReduceOp>(array: &dyn Array) -> Result<M::Output> {
    fold::<M>(array, 0).map(M::finish)
}

/// The unfinished state of a primitive array, whose first element has the index `first_index`.
///
/// # Errors
///
/// As [`reduce`].
pub fn fold<M: ReduceOp>(array: &dyn Array, first_index: u64) -> Result<M> {
    Device::fold(&Cpu::new(), &Column::of(array)?, first_index)
}

/// Reduces the chunks of one column. An ordered monoid gives the bits of the unchunked array.
///
/// # Errors
///
/// As [`reduce`], and when the chunks differ in type, time unit or decimal scale.
pub fn reduce_chunks<M: ReduceOp>(chunks: &[impl Array]) -> Result<M::Output> {
    check_chunks(chunks)?;
    if M::COMMUTATIVE {
        let (mut tree, mut first_index) = (Tree::new(), 0);
        for chunk in chunks {
            tree.push(fold::<M>(chunk, first_index)?, 1, joined);
            first_index += chunk.len() as u64;
        }
        return Ok(tree.root(joined).unwrap_or_else(M::identity).finish());
    }
    if chunks.iter().all(|chunk| chunk.null_count() == 0) {
        let mut whole = Streaming::<M>::new();
        chunks.iter().try_for_each(|chunk| whole.push(&Column::of(chunk)?.values))?;
        return Ok(whole.finish());
    }
    // One null masks the whole of an unchunked array, and `Masked` folds a tile in its own way.
    let mut whole = Streaming::<Masked<M>>::new();
    chunks.iter().try_for_each(|chunk| {
        let column = Column::<M::Input>::of(chunk)?;
        match column.validity() {
            Some(valid) => whole.push(WithValidity(&&column.values, &valid)),
            None => whole.push((&column.values, splat(true))),
        }
    })?;
    Ok(whole.finish())
}

/// Reduces each list of a list array. A null list gives `None`.
///
/// # Errors
///
/// When the lists' values are not the monoid's input.
pub fn reduce_lists<M: ReduceOp>(
    lists: &GenericListArray<impl OffsetSizeTrait + Integer>,
) -> Result<Vec<Option<M::Output>>> {
    let column = Column::<M::Input>::of(lists.values())?;
    unless_null(lists, |offsets| crate::reduce_segments::<M>(&column, offsets))
}

/// Reduces only the lists that are not null. A null list that hides values ends a call of `reduce`.
fn unless_null<O: OffsetSizeTrait, T>(
    lists: &GenericListArray<O>,
    reduce: impl Fn(&[O]) -> Result<Vec<T>>,
) -> Result<Vec<Option<T>>> {
    let (mut outputs, mut offsets) = (Vec::new(), vec![lists.value_offsets()[0]]);
    for (list, ends) in lists.value_offsets().windows(2).enumerate() {
        if lists.is_null(list) {
            continue;
        }
        if offsets.last() != Some(&ends[0]) {
            outputs.extend(reduce(&std::mem::replace(&mut offsets, vec![ends[0]]))?);
        }
        offsets.push(ends[1]);
    }
    Ok(with_nulls(lists, outputs.into_iter().chain(reduce(&offsets)?)))
}

/// Gives the lists that are not null their outputs, in order.
fn with_nulls<T>(lists: &dyn Array, mut outputs: impl Iterator<Item = T>) -> Vec<Option<T>> {
    (0..lists.len()).map(|list| if lists.is_valid(list) { outputs.next() } else { None }).collect()
}
