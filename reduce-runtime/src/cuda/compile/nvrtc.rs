//! The few calls of NVRTC, which is loaded only when something must be compiled.

use std::ffi::{CString, c_char, c_int, c_void};
use std::ptr::{null, null_mut};
use std::sync::OnceLock;

use libloading::Library;

use crate::cuda::driver;
use crate::{Error, Result};

type Program = *mut c_void;

const INVALID_OPTION: c_int = 5;
const COMPILATION: c_int = 6;
const BUILTIN_OPERATION_FAILURE: c_int = 7;

const SEARCH_PATH: &str = if cfg!(windows) { "PATH" } else { "LD_LIBRARY_PATH" };

/// The major versions that work, newest first.
pub const MAJORS: [u32; 2] = [13, 12];

macro_rules! functions {
    ($($field:ident = $symbol:literal($($parameter:ty),*);)*) => {
        pub struct Nvrtc {
            $($field: unsafe extern "C" fn($($parameter),*) -> c_int,)*
            _library: Library,
        }

        impl Nvrtc {
            fn open(major: u32) -> Result<Self, libloading::Error> {
                // SAFETY: NVRTC's initialisers have no preconditions, these are its documented
                // signatures, and the struct keeps the library loaded.
                unsafe {
                    let library = Library::new(if cfg!(windows) { format!("nvrtc64_{major}0_0.dll") } else { format!("libnvrtc.so.{major}") })?;
                    Ok(Self { $($field: *library.get($symbol)?,)* _library: library })
                }
            }
        }
    };
}

functions! {
    version = "nvrtcVersion"(*mut c_int, *mut c_int);
    create = "nvrtcCreateProgram"(*mut Program, *const c_char, *const c_char, c_int, *const c_void, *const c_void);
    compile = "nvrtcCompileProgram"(Program, c_int, *const *const c_char);
    log_size = "nvrtcGetProgramLogSize"(Program, *mut usize);
    log = "nvrtcGetProgramLog"(Program, *mut u8);
    cubin_size = "nvrtcGetCUBINSize"(Program, *mut usize);
    cubin = "nvrtcGetCUBIN"(Program, *mut u8);
    destroy = "nvrtcDestroyProgram"(*mut Program);
}

impl Nvrtc {
    /// The newest that is installed, of those whose code a driver for CUDA `newest` can run.
    pub fn load(newest: u32) -> Result<&'static Self> {
        static LOADED: [OnceLock<Nvrtc>; MAJORS.len()] = [const { OnceLock::new() }; MAJORS.len()];
        let mut cause = "no version is old enough".to_owned();
        for (major, loaded) in MAJORS.into_iter().zip(&LOADED).filter(|&(major, _)| major <= newest) {
            match loaded.get().map_or_else(|| Self::open(major).map(|opened| loaded.get_or_init(|| opened)), Ok) {
                Ok(nvrtc) => return Ok(nvrtc),
                Err(error) => cause = driver::cause(&error),
            }
        }
        let needed =
            if newest < MAJORS[0] { format!("12, for a driver of CUDA {newest},") } else { "12 or 13".to_owned() };
        Err(Error::Nvrtc(format!(
            "NVRTC {needed} is needed to compile this kernel, and could not be loaded ({cause}); install it and add its \
             folder to {SEARCH_PATH}, or compile ahead of time with `Compiler::precompile`"
        )))
    }

    pub fn major(&self) -> u32 {
        self.version().0 as u32
    }

    pub fn version(&self) -> (c_int, c_int) {
        let (mut major, mut minor) = (0, 0);
        // SAFETY: both pointers are to live integers.
        unsafe { (self.version)(&raw mut major, &raw mut minor) };
        (major, minor)
    }

    pub fn cubin(&self, source: &str, options: &[&str], architecture: u32) -> Result<Vec<u8>> {
        let text =
            |text: &str| CString::new(text).map_err(|_| Error::Input("CUDA source cannot hold a NUL".to_owned()));
        let (target, version @ (major, minor)) = (format!("--gpu-architecture=sm_{architecture}"), self.version());
        // NVRTC's own cache would start the driver.
        let extra = [Some(target.as_str()), (version >= (12, 9)).then_some("--no-cache")];
        let known = options.iter().copied().filter(|&option| option != "--minimal" || version >= (12, 4));
        let options = known.chain(extra.into_iter().flatten()).map(text).collect::<Result<Vec<_>>>()?;
        let (source, pointers) = (text(source)?, options.iter().map(|option| option.as_ptr()).collect::<Vec<_>>());
        let mut program = null_mut();
        // SAFETY: the strings outlive the program, and each buffer has the size that NVRTC gives for it.
        // NVRTC refuses a null program, which is what a failed `create` leaves.
        let (status, log, cubin) = unsafe {
            (self.create)(&raw mut program, source.as_ptr(), c"kernel.cu".as_ptr(), 0, null(), null());
            let status = (self.compile)(program, pointers.len() as c_int, pointers.as_ptr());
            let [log, cubin] = [(self.log_size, self.log), (self.cubin_size, self.cubin)].map(|(size, read)| {
                let mut len = 0;
                size(program, &raw mut len);
                let mut bytes = vec![0; len];
                if len > 0 {
                    read(program, bytes.as_mut_ptr());
                }
                bytes
            });
            (self.destroy)(&raw mut program);
            (status, String::from_utf8_lossy(&log).trim_end_matches(['\0', '\n']).to_owned(), cubin)
        };
        let problem = match status {
            0 => return Ok(cubin),
            COMPILATION if !log.contains("nvrtc-builtins") => return Err(Error::Compile { log }),
            INVALID_OPTION => format!("cannot compile for sm_{architecture}; install a version that supports this GPU"),
            COMPILATION | BUILTIN_OPERATION_FAILURE => {
                format!("lacks libnvrtc-builtins.so.{major}.{minor}; add its folder to {SEARCH_PATH}")
            }
            _ => format!("failed with code {status}"),
        };
        Err(Error::Nvrtc(format!("NVRTC {major}.{minor} {problem} ({log})")))
    }
}
