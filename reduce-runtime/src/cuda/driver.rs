//! The driver's calls, through `cust`'s bindings, with errors that keep their raw code.
//!
//! `cust`'s own wrappers lose codes that it does not know, replace the thread's context, and free
//! memory without making its context current.

#![allow(non_snake_case, reason = "these are the driver's names")]

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::{null, null_mut};

use cust::sys::{
    self, CUcontext, CUdevice_attribute, CUfunction, CUmodule, CUpointer_attribute, CUresult, CUstream,
    CUstreamCaptureMode,
};

use crate::{Error, Result};

macro_rules! calls {
    ($($name:ident($($argument:ident: $ty:ty),*);)*) => {$(
        /// # Safety
        ///
        /// The arguments are as the driver documents them.
        #[inline]
        pub unsafe fn $name($($argument: $ty),*) -> Result<()> {
            type Bound = unsafe extern "C" fn($($ty),*) -> CUresult;
            // SAFETY: the C function returns an integer, which may be a code that the enum lacks.
            let code = unsafe { std::mem::transmute::<Bound, unsafe extern "C" fn($($ty),*) -> u32>(sys::$name)($($argument),*) };
            if code == 0 { Ok(()) } else { Err(error(stringify!($name), code)) }
        }
    )*};
}

calls! {
    cuInit(flags: u32);
    cuDriverGetVersion(version: *mut c_int);
    cuDeviceGetCount(count: *mut c_int);
    cuDeviceGet(device: *mut c_int, ordinal: c_int);
    cuDeviceGetName(name: *mut c_char, len: c_int, device: c_int);
    cuDeviceGetAttribute(value: *mut c_int, attribute: CUdevice_attribute, device: c_int);
    cuDevicePrimaryCtxRetain(context: *mut CUcontext, device: c_int);
    cuDevicePrimaryCtxRelease_v2(device: c_int);
    cuCtxGetCurrent(context: *mut CUcontext);
    cuCtxPushCurrent_v2(context: CUcontext);
    cuCtxPopCurrent_v2(context: *mut CUcontext);
    cuModuleLoadData(module: *mut CUmodule, image: *const c_void);
    cuModuleGetFunction(function: *mut CUfunction, module: CUmodule, name: *const c_char);
    cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks: *mut c_int, function: CUfunction, threads: c_int, shared_bytes: usize);
    cuModuleUnload(module: CUmodule);
    cuMemAlloc_v2(address: *mut u64, bytes: usize);
    cuMemFree_v2(address: u64);
    cuMemHostAlloc(pointer: *mut *mut c_void, bytes: usize, flags: u32);
    cuMemFreeHost(pointer: *mut c_void);
    cuMemsetD8Async(address: u64, byte: u8, bytes: usize, stream: CUstream);
    cuMemcpyHtoDAsync_v2(to: u64, from: *const c_void, bytes: usize, stream: CUstream);
    cuMemcpyDtoHAsync_v2(to: *mut c_void, from: u64, bytes: usize, stream: CUstream);
    cuPointerGetAttribute(value: *mut c_void, attribute: CUpointer_attribute, address: u64);
    cuStreamCreate(stream: *mut CUstream, flags: u32);
    cuStreamDestroy_v2(stream: CUstream);
    cuStreamSynchronize(stream: CUstream);
    cuStreamIsCapturing(stream: CUstream, status: *mut sys::CUstreamCaptureStatus);
    cuThreadExchangeStreamCaptureMode(mode: *mut CUstreamCaptureMode);
    cuEventCreate(event: *mut sys::CUevent, flags: u32);
    cuEventRecord(event: sys::CUevent, stream: CUstream);
    cuEventDestroy_v2(event: sys::CUevent);
}

/// `CUlaunchAttribute`, for an integer.
#[repr(C)]
struct LaunchAttribute {
    id: u32,
    value: [u64; 8],
}

/// `CUlaunchConfig`.
#[repr(C)]
struct LaunchConfig {
    grid: [u32; 3],
    block: [u32; 3],
    shared_bytes: u32,
    stream: CUstream,
    attributes: *const LaunchAttribute,
    attribute_count: u32,
}

// It is newer than `cust`'s bindings, and in the library that they link.
unsafe extern "C" {
    fn cuLaunchKernelEx(
        config: *const LaunchConfig,
        function: CUfunction,
        parameters: *const *const u64,
        extra: *mut c_void,
    ) -> u32;
}

/// With `overlaps`, the launch may start before the stream's earlier kernel has ended.
///
/// # Safety
///
/// The parameters are the kernel's, and one that overlaps waits for the earlier kernel itself.
pub unsafe fn launch(
    function: CUfunction,
    (blocks, threads): (usize, usize),
    parameters: &[*const u64],
    stream: CUstream,
    overlaps: bool,
) -> Result<()> {
    const PROGRAMMATIC_STREAM_SERIALIZATION: LaunchAttribute =
        LaunchAttribute { id: 6, value: [1, 0, 0, 0, 0, 0, 0, 0] };
    let (grid, block, attributes) = ([blocks as u32, 1, 1], [threads as u32, 1, 1], &PROGRAMMATIC_STREAM_SERIALIZATION);
    let config = LaunchConfig { grid, block, shared_bytes: 0, stream, attributes, attribute_count: overlaps.into() };
    // SAFETY: the structs have the driver's layout, and the caller vouches for the rest.
    let code = unsafe { cuLaunchKernelEx(&raw const config, function, parameters.as_ptr(), null_mut()) };
    if code == 0 { Ok(()) } else { Err(error("cuLaunchKernelEx", code)) }
}

#[cold]
fn error(call: &'static str, code: u32) -> Error {
    let advice = match code {
        2 => "the device is out of memory; free some, or reduce host data in chunks with `Gpu::reduce_host`",
        34 => {
            "libcuda.so.1 is the toolkit's link stub; take its folder off LD_LIBRARY_PATH and install the NVIDIA driver"
        }
        35 | 803 | 804 => "the driver's library and kernel module do not fit; update the NVIDIA driver and restart",
        100 => "no GPU is visible; check `nvidia-smi` and CUDA_VISIBLE_DEVICES",
        701 => "the kernel needs more registers or memory than a block can have; make the state or the input smaller",
        700 | 702 | 710 | 714..=719 => {
            "a kernel in this process crashed, and CUDA needs a new process; run it under compute-sanitizer"
        }
        900..=910 => "a graph is being captured on this stream; end the capture before anything waits for the stream",
        _ => "look the code up under CUresult in the CUDA driver's documentation",
    };
    let mut name = null();
    type Bound = unsafe extern "C" fn(CUresult, *mut *const c_char) -> CUresult;
    // SAFETY: the C function takes and returns integers, and gives a static string or, as the stub does, nothing.
    let name = unsafe {
        std::mem::transmute::<Bound, unsafe extern "C" fn(u32, *mut *const c_char) -> u32>(sys::cuGetErrorName)(
            code,
            &raw mut name,
        );
        if name.is_null() { "no name".into() } else { CStr::from_ptr(name).to_string_lossy() }
    };
    Error::Driver { call, code, name: name.into_owned(), advice: advice.to_owned() }
}

/// A hold on a device's primary context, which `cust`, `cudarc` and the CUDA runtime share.
#[derive(Debug)]
pub struct Context {
    raw: CUcontext,
    device: c_int,
    pub ordinal: usize,
    /// A blocking stream, which runs in order with the default one, and an event to join the two.
    spare: (CUstream, sys::CUevent),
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
        let mut status = sys::CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE;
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
        let mut entered =
            Entered { is_pushed: current != self.raw, mode: CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED };
        // SAFETY: the pointer is to a live field.
        unsafe { cuThreadExchangeStreamCaptureMode(&raw mut entered.mode)? };
        Ok(entered)
    }

    /// Frees something in a destructor, which has nobody to tell of a failure.
    pub fn release(&self, free: impl FnOnce() -> Result<()>) {
        let _ = self.enter().and_then(|_entered| free());
    }

    pub fn attribute(&self, attribute: CUdevice_attribute) -> Result<usize> {
        let mut value = 0;
        // SAFETY: the pointer is to a live local.
        unsafe { cuDeviceGetAttribute(&raw mut value, attribute, self.device)? };
        Ok(value as usize)
    }

    pub fn name(&self) -> Result<String> {
        let mut name = [0u8; 256];
        // SAFETY: the buffer has the length that is passed.
        unsafe { cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as c_int, self.device)? };
        Ok(String::from_utf8_lossy(&name).trim_end_matches('\0').to_owned())
    }

    /// Refuses memory that another context allocated.
    pub fn check_owns(&self, address: u64) -> Result<()> {
        use CUpointer_attribute::{CU_POINTER_ATTRIBUTE_CONTEXT, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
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
    mode: CUstreamCaptureMode,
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

/// The newest CUDA that the driver supports.
pub fn version() -> Result<(u32, u32)> {
    let mut version = 0;
    // SAFETY: the pointer is to a live local.
    unsafe { cuDriverGetVersion(&raw mut version)? };
    Ok((version as u32 / 1000, version as u32 % 1000 / 10))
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
