//! What the CPU can reduce.

use ndarray::{ArrayView, Dimension};

use super::reader::{Elements, Reader, Repeated};
use crate::Value;
use crate::parameters::{PerOutput, Splat, for_input_tuples};
use crate::shape::{Extent, Extents, for_outputs};

/// Input in host memory whose elements are `T`.
///
/// That is a reference to a slice, an array or a `Vec`; an `ndarray` view; [`splat`](crate::splat);
/// [`per_output`](crate::per_output); or a tuple of these.
///
/// # Safety
///
/// Only this crate implements it. The reader is valid at every offset that the extents describe,
/// for as long as the source lives.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an input of `{T}` elements",
    note = "pass `&data`, `array.view()`, or a tuple of inputs where `Input` is a tuple"
)]
pub unsafe trait Source<T> {
    #[doc(hidden)]
    type Reader: Reader<Item = T>;

    /// Appends the extents. They are read together with the pointers, since `as_ref` may vary.
    #[doc(hidden)]
    fn open(&self, extents: &mut Extents) -> Self::Reader;

    /// The same for slices alone, at no cost: `len` is theirs if they agree with it.
    #[doc(hidden)]
    #[inline(always)]
    fn open_flat(&self, _len: &mut Option<usize>) -> Option<Self::Reader> {
        None
    }
}

// SAFETY: the pointer and the length come from one slice, which `&S` keeps alive.
unsafe impl<T: Value, S: AsRef<[T]> + ?Sized> Source<T> for &S {
    type Reader = Elements<T>;

    fn open(&self, extents: &mut Extents) -> Elements<T> {
        let slice = (*self).as_ref();
        extents.push(Extent::array(&[slice.len()], &[1]));
        Elements(slice.as_ptr())
    }

    #[inline(always)]
    fn open_flat(&self, len: &mut Option<usize>) -> Option<Elements<T>> {
        let slice = (*self).as_ref();
        (*len.get_or_insert(slice.len()) == slice.len()).then_some(Elements(slice.as_ptr()))
    }
}

// SAFETY: a view is valid at every index of its shape.
unsafe impl<T: Value, D: Dimension> Source<T> for ArrayView<'_, T, D> {
    type Reader = Elements<T>;

    fn open(&self, extents: &mut Extents) -> Elements<T> {
        extents.push(Extent::array(self.shape(), self.strides()));
        Elements(self.as_ptr())
    }
}

// SAFETY: the reader reads only the value, which the source holds.
unsafe impl<T: Value> Source<T> for Splat<T> {
    type Reader = Repeated<T>;

    fn open(&self, extents: &mut Extents) -> Repeated<T> {
        extents.push(Extent::splat());
        Repeated(Elements(&raw const self.0))
    }

    #[inline(always)]
    fn open_flat(&self, _: &mut Option<usize>) -> Option<Repeated<T>> {
        Some(Repeated(Elements(&raw const self.0)))
    }
}

// SAFETY: the extents are the inner source's, and `Geometry` checks them against the outputs.
unsafe impl<T, S: Source<T>> Source<T> for PerOutput<S> {
    type Reader = S::Reader;

    fn open(&self, extents: &mut Extents) -> S::Reader {
        let start = extents.len();
        let reader = self.0.open(extents);
        for_outputs(&mut extents[start..]);
        reader
    }
}

macro_rules! tuples {
    ($(($($source:ident $item:ident $position:tt),*))*) => {$(
        // SAFETY: the readers and the extents are listed in one order.
        unsafe impl<$($item: Value, $source: Source<$item>),*> Source<($($item,)*)> for ($($source,)*) {
            type Reader = ($($source::Reader,)*);

            fn open(&self, extents: &mut Extents) -> Self::Reader {
                ($(self.$position.open(extents),)*)
            }

            #[inline(always)]
            fn open_flat(&self, len: &mut Option<usize>) -> Option<Self::Reader> {
                Some(($(self.$position.open_flat(len)?,)*))
            }
        }
    )*};
}

for_input_tuples!(tuples);
