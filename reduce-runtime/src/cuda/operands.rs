//! What a GPU can reduce, boiled down to a kernel's arguments.

use smallvec::SmallVec;

use super::driver::Context;
use super::variant::{Form, Token};
use super::{DeviceArray, DeviceView, Gpu};
use crate::parameters::{PerOutput, Splat, for_input_tuples};
use crate::shape::{self, Dim, Extent, Extents, Geometry, Role};
use crate::stack::with_room_for;
use crate::value::Store;
use crate::{Error, Result, TILE, Value};

/// Input in a GPU's memory whose elements are `T`.
///
/// That is a `&DeviceArray`; a [`DeviceView`] or a reference to one; [`splat`](crate::splat);
/// [`per_output`](crate::per_output); or a tuple of these.
///
/// # Safety
///
/// Only this crate implements it. The memory that it describes is valid for as long as it lives.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a GPU input of `{T}` elements",
    note = "pass `&gpu.upload(&data)?`, a view of that, or a tuple of inputs where `Input` is a tuple"
)]
pub unsafe trait DeviceSource<T> {
    #[doc(hidden)]
    fn open(&self, operands: &mut Operands) -> Result<()>;
}

/// The inputs of one call, in order.
#[derive(Debug)]
pub struct Operands {
    ordinal: usize,
    pub(super) form: Form,
    pub(super) extents: Extents,
    /// Each input's argument: where it starts in `words`, and the size of an element if it is an array's address.
    pub(super) arguments: SmallVec<[(usize, Option<usize>); 4]>,
    pub(super) words: SmallVec<[u64; 8]>,
}

/// A kernel's arguments share 4 KiB.
const MAX_SPLAT_BYTES: usize = 3072;

impl Operands {
    pub(super) fn of<T>(gpu: &Gpu, input: &impl DeviceSource<T>) -> Result<Self> {
        let (form, extents, arguments, words) = Default::default();
        let mut operands = Self { ordinal: gpu.ordinal(), form, extents, arguments, words };
        input.open(&mut operands)?;
        Ok(operands)
    }

    fn push(&mut self, token: Token, extent: Extent, element_size: Option<usize>) {
        self.form.push(token);
        self.extents.push(extent);
        self.arguments.push((self.words.len(), element_size));
    }

    /// The first `len` bits of `bytes`.
    #[cfg(feature = "arrow")]
    pub(crate) fn push_bitmap(&mut self, bytes: &DeviceArray<u8>, len: usize) -> Result<()> {
        check_device(self.ordinal, bytes.view().context)?;
        assert!(len <= 8 * bytes.len());
        self.push(Token::Bitmap, Extent::array(&[len], &[1]), None);
        self.words.push(8 * bytes.address());
        Ok(())
    }

    /// The geometry with `count` columns as one, if they are always adjacent and aligned for one load.
    pub(super) fn abreast(&self, geometry: &Geometry, count: usize) -> Option<Geometry> {
        let has_only_arrays = self.form.iter().all(|token| !matches!(token, Token::PerOutput | Token::Bitmap));
        let is_worth_it = count > 1 && geometry.len >= TILE && geometry.has_columns() && has_only_arrays;
        if !is_worth_it
            || !geometry.inner_kept().len.is_multiple_of(count)
            || !self.has_runs(&geometry.kept, &geometry.reduced, count)
        {
            return None;
        }
        let mut merged = geometry.clone();
        let inner = merged.kept.last_mut()?;
        (inner.len, inner.strides) = (inner.len / count, inner.strides.map(|stride| stride * count as isize));
        merged.outputs /= count;
        Some(merged)
    }

    /// Whether every run of `run` elements of an output is adjacent, and aligned for its widest load.
    pub(super) fn is_aligned(&self, geometry: &Geometry, run: usize) -> bool {
        self.has_runs(&geometry.reduced, &geometry.kept, run)
    }

    /// The same for runs along `dims`, at every place among `others`.
    fn has_runs(&self, dims: &[Dim], others: &[Dim], run: usize) -> bool {
        let (inner, outer) = dims.split_last().expect("there is a dimension");
        let fits = |(number, &(word, size)): (usize, &(usize, Option<usize>))| {
            let is_adjacent = inner.strides[number] == 1 || inner.len <= 1;
            let Some(size) = size else { return self.extents[number].role != Role::Elements || is_adjacent };
            let is_whole = |bytes: u64| bytes.trailing_zeros() >= (run * size).trailing_zeros().min(4);
            let steps_whole = |dim: &Dim| is_whole((dim.strides[number] as u64).wrapping_mul(size as u64));
            is_adjacent && is_whole(self.words[word]) && others.iter().chain(outer).all(steps_whole)
        };
        (outer.is_empty() || inner.len.is_multiple_of(run)) && self.arguments.iter().enumerate().all(fits)
    }
}

pub(super) fn check_device(ordinal: usize, owner: &Context) -> Result<()> {
    let foreign = || Error::Input(format!("the array is on GPU {}, and the call on GPU {ordinal}", owner.ordinal));
    (owner.ordinal == ordinal).then_some(()).ok_or_else(foreign)
}

// SAFETY: a view is valid at every index of its shape.
unsafe impl<T: Value> DeviceSource<T> for DeviceView<'_, T> {
    fn open(&self, operands: &mut Operands) -> Result<()> {
        operands.push(Token::Elements, self.extent.clone(), Some(T::LAYOUT.size));
        operands.words.push(self.address);
        check_device(operands.ordinal, self.context)
    }
}

// SAFETY: it is the view's.
unsafe impl<T: Value> DeviceSource<T> for &DeviceView<'_, T> {
    fn open(&self, operands: &mut Operands) -> Result<()> {
        (*self).open(operands)
    }
}

// SAFETY: the reference keeps the array alive.
unsafe impl<T: Value> DeviceSource<T> for &DeviceArray<T> {
    fn open(&self, operands: &mut Operands) -> Result<()> {
        self.view().open(operands)
    }
}

// SAFETY: the value is copied into the arguments.
unsafe impl<T: Value> DeviceSource<T> for Splat<T> {
    fn open(&self, operands: &mut Operands) -> Result<()> {
        let start = operands.words.len();
        let addresses = operands.extents.iter().filter(|extent| extent.role != Role::Splat).count();
        if 8 * (start - addresses) + T::LAYOUT.size > MAX_SPLAT_BYTES {
            let advice = "upload a larger value and broadcast it";
            return Err(Error::Input(format!(
                "the splats of a GPU call hold at most {MAX_SPLAT_BYTES} bytes; {advice}"
            )));
        }
        operands.push(Token::Splat, Extent::splat(), None);
        operands.words.resize(start + T::LAYOUT.size.div_ceil(8), 0);
        with_room_for::<T, _>(|| {
            // SAFETY: the words have just grown by the value's size.
            self.0.store(&mut unsafe { Store::new(operands.words[start..].as_mut_ptr().cast(), 1, 0) })
        });
        Ok(())
    }
}

// SAFETY: the extents are the inner source's, and `Geometry` checks them against the outputs.
unsafe impl<T, S: DeviceSource<T>> DeviceSource<T> for PerOutput<S> {
    fn open(&self, operands: &mut Operands) -> Result<()> {
        let (token, input) = (operands.form.len(), operands.extents.len());
        self.0.open(operands)?;
        for token in &mut operands.form[token..] {
            match token {
                Token::Elements => *token = Token::PerOutput,
                Token::Bitmap => return Err(Error::Input("`per_output` cannot take an array with nulls".to_owned())),
                _ => {}
            }
        }
        operands.arguments[input..].iter_mut().for_each(|(_, size)| *size = None);
        shape::for_outputs(&mut operands.extents[input..]);
        Ok(())
    }
}

macro_rules! tuples {
    ($(($($source:ident $item:ident $position:tt),*))*) => {$(
        // SAFETY: each part vouches for itself.
        unsafe impl<$($item: Value, $source: DeviceSource<$item>),*> DeviceSource<($($item,)*)> for ($($source,)*) {
            fn open(&self, operands: &mut Operands) -> Result<()> {
                operands.form.push(Token::Open);
                $(self.$position.open(operands)?;)*
                operands.form.push(Token::Close);
                Ok(())
            }
        }
    )*};
}

for_input_tuples!(tuples);

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::ops::Sum;

    #[test]
    fn another_gpus_array_is_refused_in_every_place() {
        // The first GPU stands in for a second, which few machines have.
        let (gpu, mut second) = (Gpu::new().unwrap(), Context::retain(0).unwrap());
        second.ordinal = 1;
        let (own, mut foreign) =
            (gpu.upload(&[0u64]).unwrap(), DeviceArray::<u64>::zeros(&Arc::new(second), &[1]).unwrap());
        let refusal = Some(Error::Input("the array is on GPU 1, and the call on GPU 0".to_owned()));
        assert_eq!(gpu.reduce::<Sum<u64>>(&foreign).err(), refusal);
        assert_eq!(gpu.reduce_segments::<Sum<u64>>(&own, &foreign).err(), refusal);
        assert_eq!(gpu.reduce_into::<Sum<u64>>(&own, &mut foreign).err(), refusal);
    }
}
