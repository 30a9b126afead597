//! The driver's functions, which are loaded at the first call so that a program starts on a machine without them.

#![allow(non_snake_case, reason = "these are the driver's names")]

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::{null, null_mut};
use std::sync::LazyLock;

use libloading::Library;

use crate::{Error, Result};

pub type CUcontext = *mut c_void;
pub type CUevent = *mut c_void;
pub type CUfunction = *mut c_void;
pub type CUmodule = *mut c_void;
pub type CUstream = *mut c_void;

const LIBRARY: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

static DRIVER: LazyLock<Result<Driver>> = LazyLock::new(|| {
    Driver::open().map_err(|error| {
        Error::NoDriver(format!(
            "no NVIDIA driver for CUDA 12 or later was found ({}); install one, or run on the CPU",
            cause(&error)
        ))
    })
});

/// The system's own message for a library that did not load.
pub fn cause(error: &libloading::Error) -> String {
    std::error::Error::source(error).map_or_else(|| error.to_string(), ToString::to_string)
}

macro_rules! calls {
    ($($name:ident($($argument:ident: $ty:ty),*);)*) => {
        struct Driver {
            $($name: unsafe extern "C" fn($($ty),*) -> u32,)*
            error_name: unsafe extern "C" fn(u32, *mut *const c_char) -> u32,
            _library: Library,
        }

        impl Driver {
            fn open() -> Result<Self, libloading::Error> {
                // SAFETY: the driver's initialisers have no preconditions, these are its documented
                // signatures, and the struct keeps the library loaded.
                unsafe {
                    let library = Library::new(LIBRARY)?;
                    let error_name = *library.get("cuGetErrorName")?;
                    Ok(Self { $($name: *library.get(stringify!($name))?,)* error_name, _library: library })
                }
            }
        }

        $(
            /// # Safety
            ///
            /// The arguments are as the driver documents them.
            #[inline]
            #[cfg_attr(not(feature = "cuda"), allow(dead_code, reason = "only `cust`'s buffers are asked for their owner"))]
            pub unsafe fn $name($($argument: $ty),*) -> Result<()> {
                let driver = DRIVER.as_ref().map_err(Error::clone)?;
                // SAFETY: the caller vouches for the arguments.
                let code = unsafe { (driver.$name)($($argument),*) };
                if code == 0 { Ok(()) } else { Err(error(driver, stringify!($name), code)) }
            }
        )*
    };
}

calls! {
    cuInit(flags: u32);
    cuDriverGetVersion(version: *mut c_int);
    cuDeviceGetCount(count: *mut c_int);
    cuDeviceGet(device: *mut c_int, ordinal: c_int);
    cuDeviceGetName(name: *mut c_char, len: c_int, device: c_int);
    cuDeviceGetAttribute(value: *mut c_int, attribute: u32, device: c_int);
    cuDevicePrimaryCtxRetain(context: *mut CUcontext, device: c_int);
    cuDevicePrimaryCtxRelease_v2(device: c_int);
    cuCtxGetCurrent(context: *mut CUcontext);
    cuCtxPushCurrent_v2(context: CUcontext);
    cuCtxPopCurrent_v2(context: *mut CUcontext);
    cuModuleLoadData(module: *mut CUmodule, image: *const c_void);
    cuModuleGetFunction(function: *mut CUfunction, module: CUmodule, name: *const c_char);
    cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks: *mut c_int, function: CUfunction, threads: c_int, shared_bytes: usize);
    cuFuncSetAttribute(function: CUfunction, attribute: u32, value: c_int);
    cuModuleUnload(module: CUmodule);
    cuMemAlloc_v2(address: *mut u64, bytes: usize);
    cuMemFree_v2(address: u64);
    cuMemHostAlloc(pointer: *mut *mut c_void, bytes: usize, flags: u32);
    cuMemFreeHost(pointer: *mut c_void);
    cuMemsetD8Async(address: u64, byte: u8, bytes: usize, stream: CUstream);
    cuMemcpyDtoDAsync_v2(to: u64, from: u64, bytes: usize, stream: CUstream);
    cuMemcpyHtoDAsync_v2(to: u64, from: *const c_void, bytes: usize, stream: CUstream);
    cuMemcpyDtoHAsync_v2(to: *mut c_void, from: u64, bytes: usize, stream: CUstream);
    cuPointerGetAttribute(value: *mut c_void, attribute: u32, address: u64);
    cuStreamCreate(stream: *mut CUstream, flags: u32);
    cuStreamDestroy_v2(stream: CUstream);
    cuStreamSynchronize(stream: CUstream);
    cuStreamIsCapturing(stream: CUstream, status: *mut u32);
    cuThreadExchangeStreamCaptureMode(mode: *mut u32);
    cuEventCreate(event: *mut CUevent, flags: u32);
    cuEventRecord(event: CUevent, stream: CUstream);
    cuEventDestroy_v2(event: CUevent);
    cuLaunchKernelEx(config: *const LaunchConfig, function: CUfunction, parameters: *const *const u64, extra: *mut c_void);
}

/// `CUlaunchAttribute`, for an integer.
#[repr(C)]
struct LaunchAttribute {
    id: u32,
    value: [u64; 8],
}

/// `CUlaunchConfig`.
#[repr(C)]
pub struct LaunchConfig {
    grid: [u32; 3],
    block: [u32; 3],
    shared_bytes: u32,
    stream: CUstream,
    attributes: *const LaunchAttribute,
    attribute_count: u32,
}

/// With `overlaps`, the launch may start before the stream's earlier kernel has ended.
///
/// # Safety
///
/// The parameters are the kernel's, and one that overlaps waits for the earlier kernel itself.
pub unsafe fn launch(
    function: CUfunction,
    (blocks, threads, shared_bytes, cluster): (usize, usize, usize, usize),
    parameters: &[*const u64],
    stream: CUstream,
    overlaps: bool,
) -> Result<()> {
    const CLUSTER_DIMENSION: u32 = 4;
    const PROGRAMMATIC_STREAM_SERIALIZATION: u32 = 6;
    let attributes = [
        LaunchAttribute { id: CLUSTER_DIMENSION, value: [cluster as u64 | 1 << 32, 1, 0, 0, 0, 0, 0, 0] },
        LaunchAttribute { id: PROGRAMMATIC_STREAM_SERIALIZATION, value: [1, 0, 0, 0, 0, 0, 0, 0] },
    ];
    let attributes = &attributes[usize::from(cluster == 1)..1 + usize::from(overlaps)];
    let config = LaunchConfig {
        grid: [blocks as u32, 1, 1],
        block: [threads as u32, 1, 1],
        shared_bytes: shared_bytes as u32,
        stream,
        attributes: attributes.as_ptr(),
        attribute_count: attributes.len() as u32,
    };
    // SAFETY: the structs have the driver's layout, and the caller vouches for the rest.
    unsafe { cuLaunchKernelEx(&raw const config, function, parameters.as_ptr(), null_mut()) }
}

#[cold]
fn error(driver: &Driver, call: &'static str, code: u32) -> Error {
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
    // SAFETY: the function gives a static string or, as the stub does, nothing.
    let name = unsafe {
        (driver.error_name)(code, &raw mut name);
        if name.is_null() { "no name".into() } else { CStr::from_ptr(name).to_string_lossy() }
    };
    Error::Driver { call, code, name: name.into_owned(), advice: advice.to_owned() }
}

/// The newest CUDA that the driver supports. Asking does not start it.
pub fn version() -> Result<(u32, u32)> {
    let mut version = 0;
    // SAFETY: the pointer is to a live local.
    unsafe { cuDriverGetVersion(&raw mut version)? };
    Ok((version as u32 / 1000, version as u32 % 1000 / 10))
}
