//! Arrow arrays, read in place. Nulls are skipped, and indices count them.
//!
//! Each call takes any primitive array whose native type is the monoid's input, so a timestamp
//! column reduces as `i64`.

#[cfg(feature = "cuda")]
mod device;

use std::any::{TypeId, type_name};

use arrow_array::{Array, GenericListArray, OffsetSizeTrait, downcast_primitive_array};
#[cfg(feature = "cuda")]
pub use device::DeviceColumn;

use crate::cpu::bitmap::Bitmap;
use crate::ops::Masked;
use crate::reducer::joined;
use crate::tree::Tree;
use crate::{Error, Integer, ReduceOp, Result, Streaming, Value, splat};

fn values<T: Value>(array: &dyn Array) -> Result<&[T]> {
    fn if_same<T: 'static, Native: 'static>(values: &[Native]) -> Option<&[T]> {
        // SAFETY: the two types are one.
        (TypeId::of::<T>() == TypeId::of::<Native>()).then(|| unsafe { &*(std::ptr::from_ref(values) as *const [T]) })
    }
    let values = downcast_primitive_array!(array => if_same(array.values()), _ => None);
    let (found, wanted) = (array.data_type(), type_name::<T>());
    values.ok_or_else(|| Error::Input(format!("the array holds {found}, and the monoid takes `{wanted}`")))
}

fn validity(array: &dyn Array) -> Option<Bitmap<'_>> {
    let nulls = array.nulls().filter(|nulls| nulls.null_count() > 0)?;
    Some(Bitmap { bytes: nulls.validity(), first: nulls.offset(), len: nulls.len() })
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
    let values = values::<M::Input>(array)?;
    Ok(match validity(array) {
        Some(flags) => crate::fold::<Masked<M>>((values, flags), first_index).0,
        None => crate::fold(values, first_index),
    })
}

/// Reduces the chunks of one column. An ordered monoid gives the bits of the unchunked array.
///
/// # Errors
///
/// As [`reduce`].
pub fn reduce_chunks<M: ReduceOp>(chunks: &[impl Array]) -> Result<M::Output> {
    if M::COMMUTATIVE {
        let (mut tree, mut first_index) = (Tree::new(), 0);
        for chunk in chunks {
            tree.push(fold::<M>(chunk, first_index)?, 1, joined);
            first_index += chunk.len() as u64;
        }
        return Ok(tree.root(joined).unwrap_or_else(M::identity).finish());
    }
    if chunks.iter().all(|chunk| validity(chunk).is_none()) {
        let mut whole = Streaming::<M>::new();
        chunks.iter().try_for_each(|chunk| whole.push(values(chunk)?))?;
        return Ok(whole.finish());
    }
    let mut whole = Streaming::<Masked<M>>::new();
    chunks.iter().try_for_each(|chunk| match validity(chunk) {
        Some(flags) => whole.push((values(chunk)?, flags)),
        None => whole.push((values(chunk)?, splat(true))),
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
    let values = values::<M::Input>(lists.values())?;
    unless_null(lists, |offsets| match validity(lists.values()) {
        Some(flags) => crate::reduce_segments::<Masked<M>>((values, flags), offsets),
        None => crate::reduce_segments::<M>(values, offsets),
    })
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
    let mut outputs = outputs.into_iter().chain(reduce(&offsets)?);
    Ok((0..lists.len()).map(|list| if lists.is_valid(list) { outputs.next() } else { None }).collect())
}
