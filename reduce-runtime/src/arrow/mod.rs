//! Arrow arrays, read in place. Nulls are skipped, and indices count them.
//!
//! Each call takes a boolean array, or any primitive array whose native type is the monoid's input, so a timestamp
//! column reduces as `i64`.

#[cfg(feature = "cuda")]
mod device;

use std::any::{Any, TypeId, type_name};
use std::borrow::Cow;

use arrow_array::cast::AsArray;
use arrow_array::{Array, BooleanArray, GenericListArray, OffsetSizeTrait, downcast_primitive_array};
use arrow_schema::DataType;
#[cfg(feature = "cuda")]
pub use device::DeviceColumn;

use crate::cpu::bitmap::Bitmap;
use crate::ops::Masked;
use crate::reducer::joined;
use crate::tree::Tree;
use crate::{Error, Integer, ReduceOp, Result, Streaming, Value, splat};

/// Booleans are packed, so they are copied.
fn values<T: Value>(array: &dyn Array) -> Result<Cow<'_, [T]>> {
    fn if_same<T: 'static, Native: 'static>(values: &[Native]) -> Option<&[T]> {
        // SAFETY: the two types are one.
        (TypeId::of::<T>() == TypeId::of::<Native>()).then(|| unsafe { &*(std::ptr::from_ref(values) as *const [T]) })
    }
    let unpacked = |flags: &BooleanArray| {
        let flags: Box<dyn Any> = Box::new(Vec::from_iter(flags.values()));
        flags.downcast().ok().map(|flags| Cow::Owned(*flags))
    };
    let values = downcast_primitive_array!(
        array => if_same(array.values()).map(Cow::Borrowed),
        _ => array.as_boolean_opt().and_then(unpacked)
    );
    let (found, wanted) = (array.data_type(), type_name::<T>());
    values.ok_or_else(|| Error::Input(format!("the array holds {found}, and the monoid takes `{wanted}`")))
}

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
    let values = &*values::<M::Input>(array)?;
    Ok(match validity(array) {
        Some(flags) => crate::fold::<Masked<M>>((values, flags), first_index).0,
        None => crate::fold(values, first_index),
    })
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
    if chunks.iter().all(|chunk| validity(chunk).is_none()) {
        let mut whole = Streaming::<M>::new();
        chunks.iter().try_for_each(|chunk| whole.push(&values(chunk)?))?;
        return Ok(whole.finish());
    }
    let mut whole = Streaming::<Masked<M>>::new();
    chunks.iter().try_for_each(|chunk| match validity(chunk) {
        Some(flags) => whole.push((&values(chunk)?, flags)),
        None => whole.push((&values(chunk)?, splat(true))),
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
    let values = &*values::<M::Input>(lists.values())?;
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
    Ok(with_nulls(lists, outputs.into_iter().chain(reduce(&offsets)?)))
}

/// Gives the lists that are not null their outputs, in order.
fn with_nulls<T>(lists: &dyn Array, mut outputs: impl Iterator<Item = T>) -> Vec<Option<T>> {
    (0..lists.len()).map(|list| if lists.is_valid(list) { outputs.next() } else { None }).collect()
}
