//! Device memory and pinned host memory, which keep their context alive.

use std::mem::MaybeUninit;
use std::ptr::null_mut;
use std::sync::Arc;

use crate::cuda::driver::{self, Context, Stream};
use crate::monoid::stack::with_room_for;
use crate::monoid::value::{Store, Value, decode};
use crate::plan::room_for;
use crate::{Error, Result};

pub fn bytes_of<T: Value>(len: usize) -> Result<usize> {
    len.checked_mul(T::LAYOUT.size).ok_or_else(|| Error::Input(format!("{len} values do not fit in memory")))
}

#[derive(Debug)]
pub struct DeviceMemory {
    pub context: Arc<Context>,
    pub address: u64,
    pub bytes: usize,
}

impl DeviceMemory {
    pub fn new(context: &Arc<Context>, bytes: usize) -> Result<Self> {
        let (_entered, mut address) = (context.enter()?, 0);
        // SAFETY: the pointer is to a live local.
        unsafe { driver::cuMemAlloc_v2(&raw mut address, bytes.max(1))? };
        Ok(Self { context: Arc::clone(context), address, bytes })
    }

    /// The zeros are there when it returns, for work on any stream, and are no part of any capture.
    pub fn zeroed(context: &Arc<Context>, bytes: usize) -> Result<Self> {
        let memory = Self::new(context, bytes)?;
        memory.clear().map(|()| memory)
    }

    /// As [`Self::zeroed`], for memory that no kernel is using.
    pub fn clear(&self) -> Result<()> {
        let (_entered, stream) = (self.context.enter()?, Stream::new(&self.context)?);
        // SAFETY: the memory has this size.
        unsafe { driver::cuMemsetD8Async(self.address, 0, self.bytes, stream.raw)? };
        stream.wait()
    }

    /// Room for results. Kernels leave padding alone, so it is zeroed before anything can copy it.
    pub fn for_results<T: Value>(context: &Arc<Context>, len: usize) -> Result<Self> {
        let bytes = bytes_of::<T>(len)?;
        let (_entered, memory) = (context.enter()?, Self::new(context, bytes)?);
        if !T::LAYOUT.is_plain {
            // SAFETY: the memory has this size.
            unsafe { driver::cuMemsetD8Async(memory.address, 0, bytes, context.stream())? };
        }
        Ok(memory)
    }

    /// Copies `values` to the place of value number `start`.
    pub fn write<T: Value>(&mut self, start: usize, values: &[T]) -> Result<()> {
        let (offset, bytes) = (bytes_of::<T>(start)?, bytes_of::<T>(values.len())?);
        assert!(offset + bytes <= self.bytes);
        let mut encoded = Vec::new();
        let from = if T::LAYOUT.is_plain {
            values.as_ptr().cast()
        } else {
            encoded.resize(bytes, MaybeUninit::new(0));
            encode_all(values, &mut encoded);
            encoded.as_ptr().cast()
        };
        let _entered = self.context.enter()?;
        // SAFETY: both sides have `bytes` bytes, and the source outlives the wait.
        unsafe { driver::cuMemcpyHtoDAsync_v2(self.address + offset as u64, from, bytes, self.context.stream())? };
        self.context.wait()
    }
}

impl Drop for DeviceMemory {
    fn drop(&mut self) {
        // SAFETY: `new` allocated it, and views borrow their array.
        self.context.release(|| unsafe { driver::cuMemFree_v2(self.address) });
    }
}

/// Writes values as C lays them out.
pub fn encode_all<T: Value>(values: &[T], bytes: &mut [MaybeUninit<u8>]) {
    assert!(bytes.len() == values.len() * T::LAYOUT.size);
    if T::LAYOUT.is_plain {
        // SAFETY: a plain value has the same bytes in Rust and C, and the lengths are equal.
        return unsafe { bytes.as_mut_ptr().copy_from_nonoverlapping(values.as_ptr().cast(), bytes.len()) };
    }
    with_room_for::<T, _>(|| {
        for (value, place) in values.iter().zip(bytes.chunks_exact_mut(T::LAYOUT.size)) {
            // SAFETY: the place has the value's size.
            value.store(&mut unsafe { Store::new(place.as_mut_ptr().cast()) });
        }
    });
}

/// Copies values from the device, after the work on the default stream.
///
/// # Safety
///
/// The context's memory at `address` holds as many values.
pub unsafe fn read<T: Value>(context: &Context, address: u64, values: &mut [MaybeUninit<T>]) -> Result<()> {
    let (_entered, bytes) = (context.enter()?, bytes_of::<T>(values.len())?);
    // SAFETY: each call gives room for `bytes` bytes, any of which it can hold.
    let copy = |to| unsafe { driver::cuMemcpyDtoHAsync_v2(to, address, bytes, context.stream()).and(context.wait()) };
    // Whatever a kernel wrote, decoding gives a valid value.
    if T::LAYOUT.is_plain && T::LAYOUT.takes_any_bits {
        return copy(values.as_mut_ptr().cast());
    }
    let mut encoded = vec![0u8; bytes];
    copy(encoded.as_mut_ptr().cast())?;
    decode_all(&encoded, values);
    Ok(())
}

/// The same, into a new vector.
///
/// # Safety
///
/// The context's memory at `address` holds `len` values.
pub unsafe fn download<T: Value>(context: &Context, address: u64, len: usize) -> Result<Vec<T>> {
    let mut values = room_for(len)?;
    // SAFETY: the caller vouches for the memory, and `read` writes every value.
    unsafe {
        read(context, address, &mut values.spare_capacity_mut()[..len])?;
        values.set_len(len);
    }
    Ok(values)
}

pub fn decode_all<T: Value>(bytes: &[u8], values: &mut [MaybeUninit<T>]) {
    if T::LAYOUT.is_plain && T::LAYOUT.takes_any_bits {
        let bytes = &bytes[..size_of_val(values)];
        // SAFETY: a plain value has the same bytes in Rust and C, any are valid, and the lengths are equal.
        return unsafe { values.as_mut_ptr().cast::<u8>().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
    }
    let pairs = values.iter_mut().zip(bytes.chunks_exact(T::LAYOUT.size));
    with_room_for::<T, _>(|| pairs.for_each(|(value, bytes)| _ = value.write(decode(bytes))));
}

/// Host memory that kernels reach at the same address.
#[derive(Debug)]
pub struct PinnedMemory {
    context: Arc<Context>,
    pub pointer: *mut u8,
}

// SAFETY: it owns the memory, which any thread may use.
unsafe impl Send for PinnedMemory {}

impl PinnedMemory {
    pub fn new(context: &Arc<Context>, bytes: usize) -> Result<Self> {
        const DEVICE_MAP: u32 = 2;
        let (_entered, mut pointer) = (context.enter()?, null_mut());
        // SAFETY: the pointer is to a live local.
        unsafe { driver::cuMemHostAlloc(&raw mut pointer, bytes.max(1), DEVICE_MAP)? };
        Ok(Self { context: Arc::clone(context), pointer: pointer.cast() })
    }
}

impl Drop for PinnedMemory {
    fn drop(&mut self) {
        // SAFETY: `new` allocated it, and its owner has waited for the kernels that use it.
        self.context.release(|| unsafe { driver::cuMemFreeHost(self.pointer.cast()) });
    }
}
