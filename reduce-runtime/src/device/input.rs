//! What a call can reduce.

use ndarray::{ArrayView, Dimension};

use super::nulls::{Validity, without_nulls};
#[cfg(feature = "gpu")]
use super::stored::OnDevice;
use super::stored::{OnHost, Place, Stored};
use crate::cpu::reader::{Elements, Reader, Repeated};
#[cfg(feature = "gpu")]
use crate::cuda::{DeviceView, Operands};
use crate::plan::{Extent, Extents, PerOutput, Splat, for_input_tuples, for_outputs};
use crate::{Result, Value};

/// Input whose elements are `T`, in the memory of the host or of a GPU.
///
/// | input | examples |
/// | --- | --- |
/// | a reference to a list | `&[T]`, `&[T; N]`, `&Vec<T>`, `&Arc<[T]>`, and `&str` as bytes |
/// | `ndarray` data of any rank | `&Array`, `&ArcArray`, `ArrayView` |
/// | a device's data | [`&Resident`](crate::Resident), `&DeviceArray`, `DeviceView` |
/// | Arrow data, whose nulls are skipped | `&Float32Array`, `&BooleanArray`, `&ArrayRef`, `&DeviceColumn` |
/// | a parameter | [`splat`](crate::splat), [`per_output`](crate::per_output), [`table`](crate::table) |
/// | a tuple of these | their shapes broadcast by NumPy's rule |
///
/// # Safety
///
/// Only this crate implements it. The reader is valid at every offset that the extents describe, for as long as
/// the input lives, and the operands are the same inputs in the same order.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an input of `{T}` elements",
    note = "pass `&data`, where `data` is a `Vec`, a slice, an `ndarray` array or the result of `upload`",
    note = "for another container, pass `&data[..]`; where the monoid's `Input` is a tuple, pass a tuple of inputs"
)]
pub unsafe trait Input<T> {
    #[doc(hidden)]
    type Reader: Reader<Item = T>;

    /// Whether [`Self::mask_nulls`] can find any.
    #[doc(hidden)]
    const IS_NULLABLE: bool = false;

    #[doc(hidden)]
    fn push_extents(&self, extents: &mut Extents) -> Result<()>;

    #[doc(hidden)]
    fn reader(&self) -> Result<Self::Reader>;

    /// The reader of slices without nulls, at no cost: `len` is theirs if they agree with it. An array of several axes
    /// counts as a slice only if it `is_alone`, since its shape would have to be checked against the others.
    #[doc(hidden)]
    #[inline(always)]
    fn flat_reader(&self, _len: &mut Option<usize>, _is_alone: bool) -> Option<Self::Reader> {
        None
    }

    /// Clears the flag of each position that is null in this input.
    #[doc(hidden)]
    fn mask_nulls<'a>(&'a self, _valid: &mut Option<Validity<'a>>) {}

    #[doc(hidden)]
    #[cfg(feature = "gpu")]
    fn push_operands(&self, operands: &mut Operands<'_>) -> Result<()>;
}

/// An [`Input`] that is all in host memory.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an input of `{T}` elements in host memory",
    note = "pass `&data`, where `data` is a `Vec`, a slice or an `ndarray` array",
    note = "for another container, pass `&data[..]`; where the monoid's `Input` is a tuple, pass a tuple of inputs"
)]
pub trait Source<T>: Input<T> {}

/// An [`Input`] that is all in a GPU's memory.
#[cfg(feature = "gpu")]
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a GPU input of `{T}` elements",
    note = "pass `&gpu.upload(&data)?`, a view of that, or a tuple of inputs where the monoid's `Input` is a tuple"
)]
pub trait DeviceSource<T>: Input<T> {}

#[diagnostic::do_not_recommend]
// SAFETY: the container's place does not change, and the reference keeps it alive.
unsafe impl<T: Value, S: Stored<T> + ?Sized> Input<T> for &S {
    type Reader = Elements<T>;

    const IS_NULLABLE: bool = S::IS_NULLABLE;

    #[inline]
    fn push_extents(&self, extents: &mut Extents) -> Result<()> {
        S::place(self).map(|place| extents.push(place.extent()))
    }

    #[inline]
    fn reader(&self) -> Result<Elements<T>> {
        Ok(Elements(match S::place(self)? {
            Place::Slice(slice) => slice.as_ptr(),
            Place::Strided(view) => view.as_ptr(),
            #[cfg(feature = "gpu")]
            Place::Device(_) => return Err(super::stored::not_on_host()),
        }))
    }

    #[inline(always)]
    fn flat_reader(&self, len: &mut Option<usize>, is_alone: bool) -> Option<Elements<T>> {
        let slice = match S::place(self) {
            Ok(Place::Slice(slice)) => slice,
            Ok(Place::Strided(view)) if is_alone || view.ndim() == 1 => view.to_slice()?,
            _ => return None,
        };
        let is_flat = S::validity(self).is_none() && *len.get_or_insert(slice.len()) == slice.len();
        is_flat.then_some(Elements(slice.as_ptr()))
    }

    fn mask_nulls<'a>(&'a self, valid: &mut Option<Validity<'a>>) {
        Validity::intersect(valid, S::validity(self));
    }

    #[cfg(feature = "gpu")]
    fn push_operands(&self, operands: &mut Operands<'_>) -> Result<()> {
        match S::place(self)? {
            Place::Device(view) => operands.push_view(&view),
            place => operands.push_host(&place.on_host()?),
        }
    }
}

#[diagnostic::do_not_recommend]
impl<T: Value, S: Stored<T> + OnHost + ?Sized> Source<T> for &S {}

#[cfg(feature = "gpu")]
#[diagnostic::do_not_recommend]
impl<T: Value, S: Stored<T> + OnDevice + ?Sized> DeviceSource<T> for &S {}

/// A view is an input by value too.
macro_rules! view {
    ([$($generics:tt)*] $view:ty: $side:ident) => {
        // SAFETY: it is the reference's.
        unsafe impl<$($generics)*> Input<T> for $view {
            type Reader = Elements<T>;

            #[inline]
            fn push_extents(&self, extents: &mut Extents) -> Result<()> {
                <&Self>::push_extents(&self, extents)
            }

            #[inline]
            fn reader(&self) -> Result<Elements<T>> {
                <&Self>::reader(&self)
            }

            #[inline(always)]
            fn flat_reader(&self, len: &mut Option<usize>, is_alone: bool) -> Option<Elements<T>> {
                <&Self>::flat_reader(&self, len, is_alone)
            }

            #[cfg(feature = "gpu")]
            fn push_operands(&self, operands: &mut Operands<'_>) -> Result<()> {
                <&Self>::push_operands(&self, operands)
            }
        }

        impl<$($generics)*> $side<T> for $view {}
    };
}

view!([T: Value, D: Dimension] ArrayView<'_, T, D>: Source);
#[cfg(feature = "gpu")]
view!([T: Value] DeviceView<'_, T>: DeviceSource);

// SAFETY: the reader reads only the value, which the input holds.
unsafe impl<T: Value> Input<T> for Splat<T> {
    type Reader = Repeated<T>;

    #[inline]
    fn push_extents(&self, extents: &mut Extents) -> Result<()> {
        extents.push(Extent::splat());
        Ok(())
    }

    #[inline]
    fn reader(&self) -> Result<Repeated<T>> {
        Ok(Repeated(Elements(&raw const self.0)))
    }

    #[inline(always)]
    fn flat_reader(&self, _: &mut Option<usize>, _: bool) -> Option<Repeated<T>> {
        Some(Repeated(Elements(&raw const self.0)))
    }

    #[cfg(feature = "gpu")]
    fn push_operands(&self, operands: &mut Operands<'_>) -> Result<()> {
        operands.push_splat(&self.0)
    }
}

impl<T: Value> Source<T> for Splat<T> {}

#[cfg(feature = "gpu")]
impl<T: Value> DeviceSource<T> for Splat<T> {}

// SAFETY: the extents are the inner input's, and `Geometry` checks them against the outputs.
unsafe impl<T, I: Input<T>> Input<T> for PerOutput<I> {
    type Reader = I::Reader;

    #[inline]
    fn push_extents(&self, extents: &mut Extents) -> Result<()> {
        without_nulls(&self.0, "`per_output`")?;
        let start = extents.len();
        self.0.push_extents(extents).map(|()| for_outputs(&mut extents[start..]))
    }

    #[inline]
    fn reader(&self) -> Result<I::Reader> {
        self.0.reader()
    }

    #[cfg(feature = "gpu")]
    fn push_operands(&self, operands: &mut Operands<'_>) -> Result<()> {
        operands.per_output(|operands| self.0.push_operands(operands))
    }
}

impl<T, I: Source<T>> Source<T> for PerOutput<I> {}

#[cfg(feature = "gpu")]
impl<T, I: DeviceSource<T>> DeviceSource<T> for PerOutput<I> {}

macro_rules! tuples {
    ($(($($input:ident $item:ident $position:tt),*))*) => {$(
        // SAFETY: each part vouches for itself, and every method takes them in one order.
        unsafe impl<$($item: Value, $input: Input<$item>),*> Input<($($item,)*)> for ($($input,)*) {
            type Reader = ($($input::Reader,)*);

            const IS_NULLABLE: bool = $($input::IS_NULLABLE)||*;

            #[inline]
            fn push_extents(&self, extents: &mut Extents) -> Result<()> {
                $(self.$position.push_extents(extents)?;)*
                Ok(())
            }

            #[inline]
            fn reader(&self) -> Result<Self::Reader> {
                Ok(($(self.$position.reader()?,)*))
            }

            #[inline(always)]
            fn flat_reader(&self, len: &mut Option<usize>, _: bool) -> Option<Self::Reader> {
                Some(($(self.$position.flat_reader(len, false)?,)*))
            }

            fn mask_nulls<'a>(&'a self, valid: &mut Option<Validity<'a>>) {
                $(self.$position.mask_nulls(valid);)*
            }

            #[cfg(feature = "gpu")]
            fn push_operands(&self, operands: &mut Operands<'_>) -> Result<()> {
                operands.tuple(|operands| {
                    $(self.$position.push_operands(operands)?;)*
                    Ok(())
                })
            }
        }

        impl<$($item: Value, $input: Source<$item>),*> Source<($($item,)*)> for ($($input,)*) {}

        #[cfg(feature = "gpu")]
        impl<$($item: Value, $input: DeviceSource<$item>),*> DeviceSource<($($item,)*)> for ($($input,)*) {}
    )*};
}

for_input_tuples!(tuples);
