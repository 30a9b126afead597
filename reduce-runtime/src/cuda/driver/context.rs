//! A device's context and streams.

use std::ffi::c_int;
use std::ptr::null_mut;

use super::calls::*;
use crate::{Error, Result};

/// The `CUdevice_attribute`s in use.
#[derive(Clone, Copy, Debug)]
pub enum Attribute {
    Multiprocessors = 16,
    CapabilityMajor = 75,
    CapabilityMinor = 76,
    MostSharedBytes = 97,
}

/// A hold on a device's primary context, which `cust`, `cudarc` and the CUDA runtime share.
#[derive(Debug)]
pub struct Context {
    raw: CUcontext,
    device: c_int,
    pub ordinal: usize,
    /// A blocking stream, which runs in order with the default one, and an event to join the two.
    spare: (CUstream, CUevent),
}

// SAFETY: the driver lets any thread use a context.
unsafe impl Send for Context {}
// SAFETY: as for `Send`.
unsafe impl Sync for Context {}

impl Context {
    pub fn retain(ordinal: usize) -> Result<Self> {
        let (mut count, mut device, mut raw) = (0, 0, null_mut());
        // SAFETY: every pointer is to a live local.
        unsafe {
            cuInit(0)?;
            cuDeviceGetCount(&raw mut count)?;
            if ordinal >= count as usize {
                return Err(Error::Input(format!("there is no GPU number {ordinal}; {count} are visible")));
            }
            cuDeviceGet(&raw mut device, ordinal as c_int)?;
            cuDevicePrimaryCtxRetain(&raw mut raw, device)?;
        }
        let mut context = Self { raw, device, ordinal, spare: (null_mut(), null_mut()) };
        let _entered = context.enter()?;
        const NO_TIMING: u32 = 2;
        // SAFETY: the pointers are to live fields.
        unsafe {
            cuStreamCreate(&raw mut context.spare.0, 0)?;
            cuEventCreate(&raw mut context.spare.1, NO_TIMING)?;
        }
        Ok(context)
    }

    /// The stream for the next step of a call that waits. The context must be current.
    ///
    /// It is the default stream, which runs after every blocking one. While one of those is being captured, any
    /// use of the default stream would ruin the capture, so the spare stream stands in.
    #[inline]
    pub fn stream(&self) -> CUstream {
        let mut status = 0;
        // SAFETY: the pointer is to a live local. The driver reports such a capture as an error, and leaves it alone.
        if unsafe { cuStreamIsCapturing(null_mut(), &raw mut status) }.is_ok() { null_mut() } else { self.spare.0 }
    }

    /// Waits for the work on [`Self::stream`], whichever that was. The context must be current.
    pub fn wait(&self) -> Result<()> {
        let stream = self.stream();
        // SAFETY: the stream and the event live as long as `self`.
        unsafe {
            if !stream.is_null() {
                cuEventRecord(self.spare.1, stream)?;
            }
            cuStreamSynchronize(stream)
        }
    }

    /// Makes the context current until the guard drops. Meanwhile the thread may allocate and wait, which would
    /// otherwise ruin a graph that any thread is capturing.
    #[inline]
    pub fn enter(&self) -> Result<Entered> {
        let mut current = null_mut();
        // SAFETY: the pointer is to a live local, and `self` holds the context.
        unsafe {
            cuCtxGetCurrent(&raw mut current)?;
            if current != self.raw {
                cuCtxPushCurrent_v2(self.raw)?;
            }
        }
        const RELAXED_CAPTURE: u32 = 2;
        let mut entered = Entered { is_pushed: current != self.raw, mode: RELAXED_CAPTURE };
        // SAFETY: the pointer is to a live field.
        unsafe { cuThreadExchangeStreamCaptureMode(&raw mut entered.mode)? };
        Ok(entered)
    }

    /// Frees something in a destructor, which has nobody to tell of a failure.
    pub fn release(&self, free: impl FnOnce() -> Result<()>) {
        let _ = self.enter().and_then(|_entered| free());
    }

    pub fn attribute(&self, attribute: Attribute) -> Result<usize> {
        let mut value = 0;
        // SAFETY: the pointer is to a live local.
        unsafe { cuDeviceGetAttribute(&raw mut value, attribute as u32, self.device)? };
        Ok(value as usize)
    }

    pub fn name(&self) -> Result<String> {
        let mut name = [0u8; 256];
        // SAFETY: the buffer has the length that is passed.
        unsafe { cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as c_int, self.device)? };
        Ok(String::from_utf8_lossy(&name).trim_end_matches('\0').to_owned())
    }

    /// Refuses memory that another context allocated.
    #[cfg(feature = "cuda")]
    pub fn check_owns(&self, address: u64) -> Result<()> {
        const CU_POINTER_ATTRIBUTE_CONTEXT: u32 = 1;
        const CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: u32 = 9;
        let (mut owner, mut ordinal): (CUcontext, c_int) = (null_mut(), 0);
        // SAFETY: the attributes have these types, and the driver accepts any address.
        unsafe {
            cuPointerGetAttribute((&raw mut owner).cast(), CU_POINTER_ATTRIBUTE_CONTEXT, address)?;
            cuPointerGetAttribute((&raw mut ordinal).cast(), CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, address)?;
        }
        // Memory from a stream's pool belongs to the device, and to no context.
        let is_pooled_here = owner.is_null() && ordinal as usize == self.ordinal;
        let foreign =
            || Error::Input(format!("the buffer does not belong to the primary context of GPU {}", self.ordinal));
        (owner == self.raw || is_pooled_here).then_some(()).ok_or_else(foreign)
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: `retain` made both, or the driver refuses a null one.
        self.release(|| unsafe { cuEventDestroy_v2(self.spare.1).and_then(|()| cuStreamDestroy_v2(self.spare.0)) });
        // SAFETY: `retain` took this hold, and everything that uses the context keeps `self` alive.
        let _ = unsafe { cuDevicePrimaryCtxRelease_v2(self.device) };
    }
}

/// Gives the thread back the context and the capture mode that it had.
#[derive(Debug)]
pub struct Entered {
    is_pushed: bool,
    mode: u32,
}

impl Drop for Entered {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the pointer is to a live field.
        let _ = unsafe { cuThreadExchangeStreamCaptureMode(&raw mut self.mode) };
        if self.is_pushed {
            // SAFETY: `enter` pushed a context on this thread, and the pointer is to a live temporary.
            let _ = unsafe { cuCtxPopCurrent_v2(&mut null_mut()) };
        }
    }
}

/// A stream that runs in order with no other.
#[derive(Debug)]
pub struct Stream {
    context: std::sync::Arc<Context>,
    pub raw: CUstream,
}

// SAFETY: the driver lets any thread use a stream.
unsafe impl Send for Stream {}

impl Stream {
    pub fn new(context: &std::sync::Arc<Context>) -> Result<Self> {
        const NON_BLOCKING: u32 = 1;
        let (_entered, mut raw) = (context.enter()?, null_mut());
        // SAFETY: the pointer is to a live local.
        unsafe { cuStreamCreate(&raw mut raw, NON_BLOCKING)? };
        Ok(Self { context: context.clone(), raw })
    }

    /// The context must be current.
    pub fn wait(&self) -> Result<()> {
        // SAFETY: `new` made the stream.
        unsafe { cuStreamSynchronize(self.raw) }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: `new` made the stream.
        self.context.release(|| self.wait().and(unsafe { cuStreamDestroy_v2(self.raw) }));
    }
}
