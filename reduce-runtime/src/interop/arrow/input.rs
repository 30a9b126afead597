//! Arrow arrays as inputs.

use std::any::{Any, TypeId, type_name};
use std::borrow::Cow;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrowPrimitiveType, BooleanArray, PrimitiveArray, downcast_primitive_array};

use crate::cpu::bitmap::Bitmap;
use crate::device::nulls::Validity;
use crate::device::stored::{OnHost, Place, Stored};
use crate::plan::{Extent, Extents};
use crate::{Error, Input, Result, Source, Value};

fn validity(array: &dyn Array) -> Option<Validity<'_>> {
    let nulls = array.nulls().filter(|nulls| nulls.null_count() > 0)?;
    Some(Validity::new(nulls.validity(), nulls.offset(), nulls.len()))
}

/// The values of a primitive array, if they are `T`s.
fn primitives<T: 'static>(array: &dyn Array) -> Result<&[T]> {
    fn if_same<T: 'static, Native: 'static>(values: &[Native]) -> Option<&[T]> {
        // SAFETY: the two types are one.
        (TypeId::of::<T>() == TypeId::of::<Native>()).then(|| unsafe { &*(std::ptr::from_ref(values) as *const [T]) })
    }
    downcast_primitive_array!(array => if_same(array.values()), _ => None).ok_or_else(|| {
        let (found, wanted) = (array.data_type(), type_name::<T>());
        Error::Input(match array.as_boolean_opt() {
            Some(_) if TypeId::of::<T>() == TypeId::of::<bool>() => {
                "booleans are packed; pass `array.as_boolean()`".to_owned()
            }
            _ => format!("the array holds {found}, and the monoid takes `{wanted}`"),
        })
    })
}

// SAFETY: the array's buffers are immutable.
unsafe impl<P: ArrowPrimitiveType> Stored<P::Native> for PrimitiveArray<P> {
    type Rank = ndarray::Ix1;

    const IS_NULLABLE: bool = true;

    fn place(&self) -> Result<Place<'_, P::Native, Self::Rank>> {
        Ok(Place::Slice(self.values()))
    }

    fn validity(&self) -> Option<Validity<'_>> {
        validity(self)
    }
}

impl<P: ArrowPrimitiveType> OnHost for PrimitiveArray<P> {}

// SAFETY: `Array` is an unsafe trait, whose implementors answer consistently, and the buffers are immutable.
unsafe impl<T: Value> Stored<T> for dyn Array + '_ {
    type Rank = ndarray::Ix1;

    const IS_NULLABLE: bool = true;

    fn place(&self) -> Result<Place<'_, T, Self::Rank>> {
        primitives(self).map(Place::Slice)
    }

    fn validity(&self) -> Option<Validity<'_>> {
        validity(self)
    }
}

impl OnHost for dyn Array + '_ {}

#[diagnostic::do_not_recommend]
// SAFETY: the reader indexes its bytes with checks.
unsafe impl<'a> Input<bool> for &'a BooleanArray {
    type Reader = Bitmap<'a>;

    const IS_NULLABLE: bool = true;

    fn push_extents(&self, extents: &mut Extents) -> Result<()> {
        extents.push(Extent::array(&[self.len()], &[1]));
        Ok(())
    }

    fn reader(&self) -> Result<Bitmap<'a>> {
        Ok(Bitmap { bytes: self.values().values(), first: self.values().offset() })
    }

    fn mask_nulls<'b>(&'b self, valid: &mut Option<Validity<'b>>) {
        Validity::intersect(valid, validity(*self));
    }

    #[cfg(feature = "gpu")]
    fn push_operands(&self, operands: &mut crate::cuda::Operands<'_>) -> Result<()> {
        operands.push_host(&ndarray::aview1(&Vec::from_iter(self.values())).into_dyn())
    }
}

#[diagnostic::do_not_recommend]
impl Source<bool> for &BooleanArray {}

/// An array whose type is known only at run time, and may be boolean.
pub(super) struct Column<'a, T: Clone> {
    array: &'a dyn Array,
    /// Booleans are packed, so they are copied.
    pub values: Cow<'a, [T]>,
}

impl<'a, T: Value> Column<'a, T> {
    pub fn of(array: &'a dyn Array) -> Result<Self> {
        let unpacked =
            |flags: &BooleanArray| (Box::new(Vec::from_iter(flags.values())) as Box<dyn Any>).downcast::<Vec<T>>().ok();
        let values = match array.as_boolean_opt().and_then(unpacked) {
            Some(flags) => Cow::Owned(*flags),
            None => Cow::Borrowed(primitives(array)?),
        };
        Ok(Self { array, values })
    }
}

// SAFETY: as for `dyn Array`.
unsafe impl<T: Value> Stored<T> for Column<'_, T> {
    type Rank = ndarray::Ix1;

    const IS_NULLABLE: bool = true;

    fn place(&self) -> Result<Place<'_, T, Self::Rank>> {
        Ok(Place::Slice(&self.values))
    }

    fn validity(&self) -> Option<Validity<'_>> {
        validity(self.array)
    }
}

impl<T: Clone> OnHost for Column<'_, T> {}
