//! The kernels that one `Gpu` has loaded.

use std::any::TypeId;
use std::collections::HashMap;
use std::ffi::CString;
use std::ptr::null_mut;
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use super::compiler::{Author, Compiler};
use super::source;
use crate::cuda::driver::{self, Attribute, CUfunction, CUmodule, Context};
use crate::cuda::schedule::profile::Profile;
use crate::cuda::schedule::tuning::STATIC_SHARED_BYTES;
use crate::cuda::schedule::variant::{Form, LineKernel, Schedule, Token, Variant};
use crate::{Error, ReduceOp, Result};

/// The codes with which a driver refuses a cubin.
const REFUSALS: [u32; 5] = [200, 209, 218, 222, 300];

/// Writes a kernel of one monoid.
pub type Source = fn(&[Token], Variant) -> Result<String>;

#[derive(Debug)]
pub struct Loader {
    context: Arc<Context>,
    pub compiler: Compiler,
    /// The most dynamic shared memory that a block can have.
    pub shared_bytes: usize,
    kernels: RwLock<HashMap<(TypeId, Form, Variant), Arc<Kernel>>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Function {
    pub raw: CUfunction,
    /// The blocks that one multiprocessor can hold.
    pub fitting: usize,
}

/// It is locked while it is compiled, so that it is compiled once.
#[derive(Debug, Default)]
struct Kernel(Mutex<Option<(CUmodule, Function)>>);

// SAFETY: the driver lets any thread use a module.
unsafe impl Send for Kernel {}
// SAFETY: as for `Send`, and the handles are behind a lock.
unsafe impl Sync for Kernel {}

impl Loader {
    pub fn new(context: Arc<Context>, compiler: Compiler) -> Result<Self> {
        let shared_bytes = context.attribute(Attribute::MostSharedBytes)? - STATIC_SHARED_BYTES;
        Ok(Self { context, compiler, shared_bytes, kernels: RwLock::default() })
    }

    /// The context must be current. The function lives as long as `self`.
    pub fn function<M: ReduceOp>(&self, form: &Form, variant: Variant, source: Source) -> Result<Function> {
        let key = (TypeId::of::<M>(), form.clone(), variant);
        let known = self.kernels.read().unwrap_or_else(PoisonError::into_inner).get(&key).cloned();
        let add = || Arc::clone(self.kernels.write().unwrap_or_else(PoisonError::into_inner).entry(key).or_default());
        let kernel = known.unwrap_or_else(add);
        let mut loaded = kernel.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, function)) = *loaded {
            return Ok(function);
        }
        let module = self.load(&source(form, variant)?)?;
        let (mut raw, mut fitting, name) = (null_mut(), 0, CString::new(source::ENTRY).expect("the name has no NUL"));
        let threads = Profile::of::<M>().under(variant.schedule).occupancy(variant.schedule).0 as i32;
        // SAFETY: the module is loaded, and the pointers are to live locals.
        unsafe {
            driver::cuModuleGetFunction(&raw mut raw, module, name.as_ptr())?;
            if matches!(
                variant.schedule,
                Schedule::Sinks { .. }
                    | Schedule::Warps { .. }
                    | Schedule::GroupTables { .. }
                    | Schedule::Scatter
                    | Schedule::Lines { .. }
            ) {
                const MAX_DYNAMIC_SHARED_SIZE_BYTES: u32 = 8;
                driver::cuFuncSetAttribute(raw, MAX_DYNAMIC_SHARED_SIZE_BYTES, self.shared_bytes as i32)?;
            }
            if let Schedule::Lines { kernel: LineKernel::HeldRows { has_cluster: true, .. }, .. } = variant.schedule {
                const NON_PORTABLE_CLUSTER_SIZE_ALLOWED: u32 = 14;
                driver::cuFuncSetAttribute(raw, NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1)?;
            }
            driver::cuOccupancyMaxActiveBlocksPerMultiprocessor(&raw mut fitting, raw, threads, 0)?;
        }
        let function = Function { raw, fitting: fitting as usize };
        *loaded = Some((module, function));
        Ok(function)
    }

    /// A cached kernel may come from another machine's NVRTC, so a refusal compiles it again.
    fn load(&self, source: &str) -> Result<CUmodule> {
        let load = |cubin: Vec<u8>| {
            let mut module = null_mut();
            // SAFETY: the cubin is NVRTC's, whole or checked against its checksum.
            unsafe { driver::cuModuleLoadData(&raw mut module, cubin.as_ptr().cast()).map(|()| module) }
        };
        let is_refused =
            |result: &Result<_>| matches!(result, Err(Error::Driver { code, .. }) if REFUSALS.contains(code));
        if let Some(loaded) =
            self.compiler.cached(source, Author::Library).map(load).filter(|result| !is_refused(result))
        {
            return loaded;
        }
        let loaded = load(self.compiler.compile(source, Author::Library)?);
        if !is_refused(&loaded) {
            return loaded;
        }
        let ((major, minor), (driver_major, driver_minor)) = (self.compiler.nvrtc()?.version(), driver::version()?);
        loaded.map_err(|error| {
            Error::Nvrtc(format!(
                "the driver supports CUDA {driver_major}.{driver_minor}, and refused a kernel from NVRTC {major}.{minor}; \
                 update the driver, or install NVRTC {driver_major} ({error})"
            ))
        })
    }
}

impl Drop for Loader {
    fn drop(&mut self) {
        for kernel in self.kernels.get_mut().unwrap_or_else(PoisonError::into_inner).values() {
            let Some((module, _)) = *kernel.0.lock().unwrap_or_else(PoisonError::into_inner) else { continue };
            // SAFETY: `load` gave the module, and every call and queue has finished with it.
            self.context.release(|| unsafe { driver::cuModuleUnload(module) });
        }
    }
}

#[cfg(all(test, feature = "cuda"))]
mod tests {
    use super::*;
    use crate::Gpu;
    use crate::cuda::Cache;

    const SOURCE: &str = r#"extern "C" __global__ void nothing() {}"#;

    /// An architecture whose cubins this GPU cannot load.
    fn foreign(gpu: &Gpu) -> u32 {
        if gpu.compiler().architecture() == 90 { 75 } else { 90 }
    }

    #[test]
    fn a_refused_cubin_names_both_versions() {
        let gpu = Gpu::with_cache(0, None).unwrap();
        let (_entered, compiler) = (gpu.context.enter().unwrap(), Compiler::with_cache(foreign(&gpu), None));
        let error = Loader::new(Arc::clone(&gpu.context), compiler).unwrap().load(SOURCE).unwrap_err().to_string();
        let names = ["the driver supports CUDA 1", "from NVRTC 1", "update the driver", "error 209"];
        assert!(names.iter().all(|name| error.contains(name)), "{error}");
    }

    #[test]
    fn a_refused_entry_is_compiled_again_and_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let gpu = Gpu::with_cache(0, Some(Cache::new(folder.path()))).unwrap();
        let refused = Compiler::with_cache(foreign(&gpu), None).cubin(SOURCE).unwrap();
        let key = gpu.compiler().key(SOURCE, Author::Library, gpu.compiler().nvrtc().unwrap().major());
        Cache::new(folder.path()).write(&key, &refused).unwrap();
        let _entered = gpu.context.enter().unwrap();
        assert!(gpu.loader.load(SOURCE).is_ok() && gpu.loader.load(SOURCE).is_ok());
        assert_eq!(gpu.compiler().compilations(), 1);
    }
}
