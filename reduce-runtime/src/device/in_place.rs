//! Arrays whose elements are replaced by their results.

use ndarray::{ArrayBase, ArrayView, DataMut, Dimension, IxDyn};

use super::executor::Room;
use super::stored::{Place, Stored};
use super::{Destination, Resident};
#[cfg(feature = "gpu")]
use crate::cuda::DeviceArray;
use crate::{Error, Result, Value};

/// A row-major array that a call overwrites: a slice, an array, a `Vec`, an `ndarray` array, a [`Resident`] or a
/// `DeviceArray`.
///
/// # Safety
///
/// Only this crate implements it. The shape has as many elements as the destination.
pub unsafe trait InPlace<T> {
    #[doc(hidden)]
    fn parts(&mut self) -> Result<(Vec<usize>, Destination<'_, T>)>;
}

macro_rules! in_place {
    ($($(#[$cfg:meta])* [$($generics:tt)*] $ty:ty: |$this:ident| $shape:expr, $destination:expr;)*) => {$(
        $(#[$cfg])*
        // SAFETY: both are the array's own.
        unsafe impl<T: Value, $($generics)*> InPlace<T> for $ty {
            fn parts(&mut self) -> Result<(Vec<usize>, Destination<'_, T>)> {
                let $this = self;
                Ok(($shape.to_vec(), $destination.into()))
            }
        }
    )*};
}

in_place! {
    [] [T]: |slice| [slice.len()], slice;
    [const N: usize] [T; N]: |array| [N], array;
    [] Vec<T>: |vector| [vector.len()], vector;
    [S: DataMut<Elem = T>, D: Dimension] ArrayBase<S, D, T>: |array| array.shape(), array.as_slice_mut().ok_or_else(not_row_major)?;
    [] Resident<T>: |array| array.shape(), array;
    #[cfg(feature = "gpu")]
    [] DeviceArray<T>: |array| array.shape(), array;
}

fn not_row_major() -> Error {
    Error::Input(
        "a call in place takes a row-major array with no gaps; use the call that returns its results".to_owned(),
    )
}

/// The elements in a room, as an input.
pub struct Contents<'a, T>(Vec<usize>, Room<'a, T>);

/// An array as both the input and the room of a call.
pub fn split<T: Value>(array: &mut (impl InPlace<T> + ?Sized)) -> Result<(Contents<'_, T>, Room<'_, T>)> {
    let (shape, destination) = array.parts()?;
    let room = Room::from(destination);
    Ok((Contents(shape, room.alias()), room))
}

// SAFETY: the room stays where it is.
unsafe impl<T: Value> Stored<T> for Contents<'_, T> {
    type Rank = IxDyn;

    fn place(&self) -> Result<Place<'_, T, IxDyn>> {
        Ok(match &self.1 {
            // SAFETY: the places hold the elements of this shape. A view holds only a pointer, through which a kernel reads
            // each element before it writes there.
            Room::Host(places) => Place::Strided(unsafe { ArrayView::from_shape_ptr(&self.0[..], places.at(0)) }),
            #[cfg(feature = "gpu")]
            Room::Device(room) => Place::Device(room.contents(&self.0)),
        })
    }
}
