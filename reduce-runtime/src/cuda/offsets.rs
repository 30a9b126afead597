//! The offsets of segments, on the host or on the GPU.

use super::operands::check_device;
use super::{DeviceArray, DeviceView, Gpu};
use crate::value::zeroed;
use crate::{Error, Integer, Result, shape};

/// The offsets of segments: a reference to a slice, an array or a `Vec` of any integers, or a
/// `&DeviceArray` or [`DeviceView`] of adjacent 32-bit or 64-bit ones, which the kernel checks.
pub trait Offsets {
    /// One offset.
    type Offset: Integer;

    #[doc(hidden)]
    fn place(&self) -> OffsetsPlace<'_, Self::Offset>;
}

#[derive(Debug)]
pub enum OffsetsPlace<'a, O> {
    Host(&'a [O]),
    Device(DeviceView<'a, O>),
}

macro_rules! offsets {
    ($([$($generics:tt)*] $ty:ty => |$this:ident| $place:expr;)*) => {$(
        impl<O: Integer, $($generics)*> Offsets for $ty {
            type Offset = O;

            fn place(&self) -> OffsetsPlace<'_, O> {
                let $this = self;
                $place
            }
        }
    )*};
}

offsets! {
    [] &[O] => |offsets| OffsetsPlace::Host(offsets);
    [const N: usize] &[O; N] => |offsets| OffsetsPlace::Host(*offsets);
    [] &Vec<O> => |offsets| OffsetsPlace::Host(offsets);
    [] &DeviceArray<O> => |offsets| OffsetsPlace::Device(offsets.view());
    [] DeviceView<'_, O> => |offsets| OffsetsPlace::Device(offsets.clone());
}

/// Offsets as a kernel reads them.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct RawOffsets {
    pub address: u64,
    /// See `offset_at` in segments.cuh.
    pub kind: u64,
    pub len: usize,
}

impl RawOffsets {
    pub fn of<O: Integer>(gpu: &Gpu, offsets: &DeviceView<'_, O>) -> Result<Self> {
        check_device(gpu.ordinal(), offsets.context)?;
        let kind = match (O::BITS, O::LOWEST < O::ZERO) {
            (64, _) => 8,
            (32, false) => 4,
            (32, true) => 0,
            (bits, _) => return Err(Error::Input(format!("offsets on a GPU have 32 or 64 bits, not {bits}"))),
        };
        match (offsets.shape(), offsets.strides()) {
            (&[len], &[stride]) if stride == 1 || len <= 1 => Ok(Self { address: offsets.address, kind, len }),
            _ => Err(Error::Input("offsets on a GPU must be adjacent, along one axis".to_owned())),
        }
    }

    /// Names the offset that a kernel found wrong, if one is.
    pub fn check<O: Integer>(gpu: &Gpu, offsets: &DeviceView<'_, O>, elements: usize) -> Result<()> {
        let mut copy = vec![zeroed::<O>(); Self::of(gpu, offsets)?.len];
        // SAFETY: `of` has checked that the view has this many adjacent offsets.
        unsafe { super::memory::read(offsets.context, offsets.address, &mut copy)? };
        shape::check_offsets(&copy, elements)
    }
}
