//! CUB, compiled by nvcc and called on the same buffers and stream.

use std::ffi::{CString, c_char, c_void};
use std::path::PathBuf;
use std::process::Command;

use libloading::Library;

type Stream = *mut c_void;

pub struct Cub {
    reduce: unsafe extern "C" fn(*const c_char, *const c_char, u64, i64, Stream, bool) -> f64,
    /// The job, its size, the elements, their number, the stream, and whether to wait for the answer.
    pub sized: unsafe extern "C" fn(*const c_char, i32, u64, i64, Stream, bool) -> f64,
    /// Whether to sum, the elements, their ids, their number, the groups, the stream, and whether to wait for the answer.
    pub groups: unsafe extern "C" fn(bool, u64, u64, i32, i32, Stream, bool) -> f64,
    /// The job, the elements, the results, their number and the stream. It returns whether it has the job.
    pub scan: unsafe extern "C" fn(*const c_char, u64, u64, i32, Stream) -> bool,
    pub segment_sums: unsafe extern "C" fn(u64, u64, i64, u64, Stream),
    pub read: unsafe extern "C" fn(u64, usize, i32, Stream),
    pub pinned_copy: unsafe extern "C" fn(u64, usize),
    _library: Library,
}

impl Cub {
    /// `CUB_PEER` names a library that is already built.
    pub fn load() -> anyhow::Result<Self> {
        let (folder, built) = (tempfile::tempdir()?, std::env::var_os("CUB_PEER"));
        let path = built.clone().map_or_else(|| folder.path().join("cub.so"), PathBuf::from);
        if built.is_none() {
            let flags =
                ["-O3", "-std=c++20", "-arch=native", "-shared", "-Xcompiler=-fPIC", "benches/peers/cub.cu", "-o"];
            anyhow::ensure!(Command::new("nvcc").args(flags).arg(&path).status()?.success(), "nvcc failed");
        }
        // SAFETY: the library is cub.cu, and these are its signatures.
        unsafe {
            let library = Library::new(path)?;
            Ok(Self {
                reduce: *library.get("peer_reduce")?,
                sized: *library.get("peer_sized")?,
                groups: *library.get("peer_groups")?,
                scan: *library.get("peer_scan")?,
                segment_sums: *library.get("peer_segment_sums")?,
                read: *library.get("peer_read")?,
                pinned_copy: *library.get("peer_pinned_copy")?,
                _library: library,
            })
        }
    }

    /// A call on `len` elements at an address, which returns the answer if it is told to wait.
    ///
    /// # Safety
    ///
    /// The stream is live, and each address that the call is given holds such elements.
    pub unsafe fn job(
        &self,
        job: &str,
        type_name: &str,
        len: usize,
        stream: Stream,
    ) -> impl Fn(u64, bool) -> f64 + use<> {
        let ([job, type_name], reduce) = ([job, type_name].map(|name| CString::new(name).unwrap()), self.reduce);
        // SAFETY: the caller vouches for it.
        move |address, to_host| unsafe {
            reduce(job.as_ptr(), type_name.as_ptr(), address, len as i64, stream, to_host)
        }
    }
}
