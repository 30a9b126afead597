//! The driver's calls, through `cust`'s bindings, with errors that keep their raw code.
//!
//! `cust`'s own wrappers lose codes that it does not know, replace the thread's context, and free
//! memory without making its context current.

#![allow(non_snake_case, reason = "these are the driver's names")]

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::{null, null_mut};

use cust::sys::{self, CUcontext, CUdevice_attribute, CUfunction, CUmodule, CUpointer_attribute, CUresult, CUstream};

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
    cuMemcpyDtoH_v2(to: *mut c_void, from: u64, bytes: usize);
    cuPointerGetAttribute(value: *mut c_void, attribute: CUpointer_attribute, address: u64);
    cuStreamCreate(stream: *mut CUstream, flags: u32);
    cuStreamDestroy_v2(stream: CUstream);
    cuStreamSynchronize(stream: CUstream);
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
        700..=719 => "a kernel in this process crashed, and CUDA needs a new process; run it under compute-sanitizer",
        900..=910 => "a graph is being captured; make the same call once before the capture, on the same `Queue`",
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
        Ok(Self { raw, device, ordinal })
    }

    /// Makes the context current until the guard drops.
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
        Ok(Entered { is_pushed: current != self.raw })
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
        let mut owner: CUcontext = null_mut();
        // SAFETY: this attribute is a context, and the driver accepts any address.
        unsafe {
            cuPointerGetAttribute((&raw mut owner).cast(), CUpointer_attribute::CU_POINTER_ATTRIBUTE_CONTEXT, address)?
        };
        let foreign =
            || Error::Input(format!("the buffer does not belong to the primary context of GPU {}", self.ordinal));
        (owner == self.raw).then_some(()).ok_or_else(foreign)
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: `retain` took this hold, and everything that uses the context keeps `self` alive.
        let _ = unsafe { cuDevicePrimaryCtxRelease_v2(self.device) };
    }
}

/// Gives the thread back the context that it had.
#[derive(Debug)]
pub struct Entered {
    is_pushed: bool,
}

impl Drop for Entered {
    #[inline]
    fn drop(&mut self) {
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
