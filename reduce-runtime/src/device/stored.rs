//! The containers whose references are inputs.

use std::borrow::Cow;
use std::rc::Rc;
use std::sync::Arc;

use ndarray::{ArrayBase, ArrayRef, ArrayViewD, Data, Dimension};

use super::nulls::Validity;
#[cfg(feature = "gpu")]
use crate::cuda::{DeviceArray, DeviceView};
use crate::plan::Extent;
use crate::{Error, Result, Value};

/// Where a container's elements are.
#[derive(Debug)]
pub enum Place<'a, T> {
    Slice(&'a [T]),
    Strided(ArrayViewD<'a, T>),
    #[cfg(feature = "gpu")]
    Device(DeviceView<'a, T>),
}

impl<'a, T> Place<'a, T> {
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
            Self::Strided(view) => Ok(view),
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
    /// Whether [`Self::validity`] can be `Some`. Only then is the masked monoid compiled.
    const IS_NULLABLE: bool = false;

    /// It fails where the element type is only known at run time.
    fn place(&self) -> Result<Place<'_, T>>;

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
    ($($(#[$cfg:meta])* [$($generics:tt)*] $ty:ty: $side:ident, $element:ty => |$this:ident| $place:expr;)*) => {$(
        $(#[$cfg])*
        // SAFETY: a shared borrow keeps the container's elements where they are.
        unsafe impl<$($generics)*> Stored<$element> for $ty {
            #[inline(always)]
            fn place(&self) -> Result<Place<'_, $element>> {
                let $this = self;
                Ok($place)
            }
        }

        $(#[$cfg])*
        impl<$($generics)*> $side for $ty {}
    )*};
}

stored! {
    [T] [T]: OnHost, T => |slice| Place::Slice(slice);
    [T, const N: usize] [T; N]: OnHost, T => |array| Place::Slice(array);
    [T] Vec<T>: OnHost, T => |vector| Place::Slice(vector);
    [] str: OnHost, u8 => |text| Place::Slice(text.as_bytes());
    [] String: OnHost, u8 => |text| Place::Slice(text.as_bytes());
    [T, D: Dimension] ArrayRef<T, D>: OnHost, T => |array| Place::Strided(array.view().into_dyn());
    [T, S: Data<Elem = T>, D: Dimension] ArrayBase<S, D, T>: OnHost, T => |array| Place::Strided(array.view().into_dyn());
    #[cfg(feature = "gpu")]
    [T: Value] DeviceArray<T>: OnDevice, T => |array| Place::Device(array.view());
    #[cfg(feature = "gpu")]
    [T: Value] DeviceView<'_, T>: OnDevice, T => |view| Place::Device(view.clone());
}

macro_rules! pointers {
    ($($pointer:ty),*) => {$(
        // SAFETY: a shared borrow of the pointer keeps its target.
        unsafe impl<T: Value, S: Stored<T> + ?Sized> Stored<T> for $pointer {
            const IS_NULLABLE: bool = S::IS_NULLABLE;

            #[inline(always)]
            fn place(&self) -> Result<Place<'_, T>> {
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
    #[inline(always)]
    fn place(&self) -> Result<Place<'_, T>> {
        Ok(Place::Slice(self))
    }
}

impl<T: Clone> OnHost for Cow<'_, [T]> {}
