//! Nulls. A position that is null in any input is skipped, by running `Masked` over the inputs and their validity.

use std::borrow::Cow;

use super::{Input, Source};
use crate::cpu::bitmap::Bitmap;
#[cfg(feature = "gpu")]
use crate::cuda::{DeviceArray, Operands};
use crate::plan::{Extent, Extents};
use crate::{Error, Result, Value};

/// A flag for each element, packed eight to a byte, that is set unless the element is null. At least one is null.
#[derive(Debug)]
pub struct Validity<'a> {
    pub(crate) bytes: Cow<'a, [u8]>,
    /// The number of the first element's bit.
    pub(crate) first: usize,
    pub(crate) len: usize,
    /// A copy of `bytes`.
    #[cfg(feature = "gpu")]
    pub(crate) on_device: Option<&'a DeviceArray<u8>>,
}

impl<'a> Validity<'a> {
    pub(crate) fn new(bytes: impl Into<Cow<'a, [u8]>>, first: usize, len: usize) -> Self {
        Self {
            bytes: bytes.into(),
            first,
            len,
            #[cfg(feature = "gpu")]
            on_device: None,
        }
    }

    /// The validity of all the inputs together, if any has a null.
    pub(super) fn of<T>(input: &'a impl Input<T>) -> Option<Self> {
        let mut valid = None;
        input.mask_nulls(&mut valid);
        valid
    }

    pub(crate) fn intersect(valid: &mut Option<Self>, other: Option<Self>) {
        *valid = match (valid.take(), other) {
            (Some(own), Some(other)) if own.len == other.len => {
                Some(Self::new(Vec::from_iter(own.aligned().zip(other.aligned()).map(|(a, b)| a & b)), 0, own.len))
            }
            // The shorter is one null, which broadcasts to every position. Any other length fails the check of shapes.
            (Some(own), Some(other)) => Some(if own.len < other.len { own } else { other }),
            (own, other) => own.or(other),
        };
    }

    /// The bytes as they would be if the first element's bit were bit zero.
    fn aligned(&self) -> impl Iterator<Item = u8> {
        let (bytes, shift) = (&self.bytes[self.first / 8..], self.first % 8);
        let pair = move |at: usize| u16::from_le_bytes([bytes[at], bytes.get(at + 1).copied().unwrap_or(0)]);
        (0..self.len.div_ceil(8)).map(move |at| (pair(at) >> shift) as u8)
    }
}

/// Refuses nulls where they cannot be skipped. `taker` names the place.
pub fn without_nulls<T, I: Input<T>>(input: &I, taker: &str) -> Result<()> {
    match I::IS_NULLABLE && Validity::of(input).is_some() {
        true => Err(Error::Input(format!("{taker} cannot take an array with nulls"))),
        false => Ok(()),
    }
}

impl<T: Value, I: Source<T>> Source<(T, bool)> for WithValidity<'_, I> {}

/// An input with its validity, as `Masked` takes them.
#[derive(Debug)]
pub struct WithValidity<'a, I>(pub &'a I, pub &'a Validity<'a>);

// SAFETY: the inner input vouches for itself, and both back ends check that the bytes hold the bits.
unsafe impl<'a, T: Value, I: Input<T>> Input<(T, bool)> for WithValidity<'a, I> {
    type Reader = (I::Reader, Bitmap<'a>);

    fn push_extents(&self, extents: &mut Extents) -> Result<()> {
        self.0.push_extents(extents).map(|()| extents.push(Extent::array(&[self.1.len], &[1])))
    }

    fn reader(&self) -> Result<Self::Reader> {
        Ok((self.0.reader()?, Bitmap { bytes: &self.1.bytes, first: self.1.first }))
    }

    #[cfg(feature = "gpu")]
    fn push_operands(&self, operands: &mut Operands<'_>) -> Result<()> {
        let Validity { bytes, first, len, on_device } = self.1;
        operands.tuple(|operands| {
            self.0.push_operands(operands)?;
            match on_device {
                Some(copy) => operands.push_bitmap(copy, *first, *len),
                None => operands.push_host_bitmap(bytes, *first, *len),
            }
        })
    }
}
