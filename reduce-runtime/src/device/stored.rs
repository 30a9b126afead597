//! The containers whose references are inputs.

use std::borrow::Cow;
use std::rc::Rc;
use std::sync::Arc;

use ndarray::{ArrayBase, ArrayRef, ArrayView, ArrayViewD, Data, Dimension, Ix1};

use super::nulls::Validity;
#[cfg(feature = "gpu")]
use crate::cuda::{DeviceArray, DeviceView};
use crate::plan::Extent;
use crate::{Error, Result, Value};

/// Where a container's elements are.
#[derive(Debug)]
pub enum Place<'a, T, D: Dimension> {
    Slice(&'a [T]),
    Strided(ArrayView<'a, T, D>),
    #[cfg(feature = "gpu")]
    Device(DeviceView<'a, T>),
}

impl<'a, T, D: Dimension> Place<'a, T, D> {
    #[inline]
    pub fn extent(self) -> Extent {
        match self {
            Self::Slice(slice) => Extent::array(&[slice.len()], &[1]),
            Self::Strided(view) => Extent::array(view.shape(), view.strides()),
            #[cfg(feature = "gpu")]
            Self::Device(view) => view.extent,
        }
    }

    pub fn on_host(self) -> Result<ArrayViewD<'a, T>> {
        match self {
            Self::Slice(slice) => Ok(ndarray::aview1(slice).into_dyn()),
            Self::Strided(view) => Ok(view.into_dyn()),
            #[cfg(feature = "gpu")]
            Self::Device(_) => Err(not_on_host()),
        }
    }
}

#[cfg_attr(not(feature = "gpu"), allow(dead_code, reason = "only a GPU's arrays are elsewhere"))]
pub fn not_on_host() -> Error {
    Error::Input("the array is on a GPU, and the call on the CPU; copy it with `to_array`".to_owned())
}

/// A container of `T`s. A blanket impl over `AsRef<[T]>` would rule out `ndarray`'s and Arrow's types.
///
/// # Safety
///
/// While it is borrowed, each call gives the same answer.
pub unsafe trait Stored<T> {
    /// The rank of a strided place. A dynamic one would double the cost of a short call.
    type Rank: Dimension;

    /// Whether [`Self::validity`] can be `Some`. Only then is the masked monoid compiled.
    const IS_NULLABLE: bool = false;

    /// It fails where the element type is only known at run time.
    fn place(&self) -> Result<Place<'_, T, Self::Rank>>;

    /// Which elements are not null, if any is.
    #[inline(always)]
    fn validity(&self) -> Option<Validity<'_>> {
        None
    }
}

/// The container is always in host memory.
pub trait OnHost {}

/// The container is always in a GPU's memory.
#[cfg(feature = "gpu")]
pub trait OnDevice {}

macro_rules! stored {
    ($($(#[$cfg:meta])* [$($generics:tt)*] $ty:ty: $side:ident, $element:ty, $rank:ty => |$this:ident| $place:expr;)*) => {$(
        $(#[$cfg])*
        // SAFETY: a shared borrow keeps the container's elements where they are.
        unsafe impl<$($generics)*> Stored<$element> for $ty {
            type Rank = $rank;

            #[inline(always)]
            fn place(&self) -> Result<Place<'_, $element, $rank>> {
                let $this = self;
                Ok($place)
            }
        }

        $(#[$cfg])*
        impl<$($generics)*> $side for $ty {}
    )*};
}

stored! {
    [T] [T]: OnHost, T, Ix1 => |slice| Place::Slice(slice);
    [T, const N: usize] [T; N]: OnHost, T, Ix1 => |array| Place::Slice(array);
    [T] Vec<T>: OnHost, T, Ix1 => |vector| Place::Slice(vector);
    [] str: OnHost, u8, Ix1 => |text| Place::Slice(text.as_bytes());
    [] String: OnHost, u8, Ix1 => |text| Place::Slice(text.as_bytes());
    [T, D: Dimension] ArrayRef<T, D>: OnHost, T, D => |array| Place::Strided(array.view());
    [T, S: Data<Elem = T>, D: Dimension] ArrayBase<S, D, T>: OnHost, T, D => |array| Place::Strided(array.view());
    #[cfg(feature = "gpu")]
    [T: Value] DeviceArray<T>: OnDevice, T, Ix1 => |array| Place::Device(array.view());
    #[cfg(feature = "gpu")]
    [T: Value] DeviceView<'_, T>: OnDevice, T, Ix1 => |view| Place::Device(view.clone());
}

macro_rules! pointers {
    ($($pointer:ty),*) => {$(
        // SAFETY: a shared borrow of the pointer keeps its target.
        unsafe impl<T: Value, S: Stored<T> + ?Sized> Stored<T> for $pointer {
            type Rank = S::Rank;

            const IS_NULLABLE: bool = S::IS_NULLABLE;

            #[inline(always)]
            fn place(&self) -> Result<Place<'_, T, Self::Rank>> {
                S::place(self)
            }

            #[inline(always)]
            fn validity(&self) -> Option<Validity<'_>> {
                S::validity(self)
            }
        }

        impl<S: OnHost + ?Sized> OnHost for $pointer {}

        #[cfg(feature = "gpu")]
        impl<S: OnDevice + ?Sized> OnDevice for $pointer {}
    )*};
}

pointers!(&S, &mut S, Box<S>, Rc<S>, Arc<S>);

// SAFETY: a shared borrow keeps the slice, whoever owns it.
unsafe impl<T: Clone> Stored<T> for Cow<'_, [T]> {
    type Rank = Ix1;

    #[inline(always)]
    fn place(&self) -> Result<Place<'_, T, Self::Rank>> {
        Ok(Place::Slice(self))
    }
}

impl<T: Clone> OnHost for Cow<'_, [T]> {}
