//! A GPU, and launches that wait for their results.

use std::mem::MaybeUninit;
use std::sync::{Arc, Mutex, PoisonError};

use super::compile::loader::Loader;
use super::driver::memory::{self, DeviceMemory, bytes_of};
use super::driver::{self, Attribute, Context};
use super::host::Stage;
use super::launch::{PINNED_RESULT_BYTES, Request, SCATTERED_RESULT_BYTES, Workspace};
use super::operands::check_device;
use super::{Cache, Compiler, DeviceViewMut};
use crate::{Error, ReduceOp, Result, Value};

/// The oldest compute capability that kernels compile for.
const OLDEST_ARCHITECTURE: u32 = 75;

/// One GPU. Threads can share it, and each call leaves the thread's CUDA context as it found it.
///
/// Every call can fail with [`Error::Driver`]. The first call of a monoid in a given form compiles
/// or loads a kernel, and can fail with [`Error::Nvrtc`]. A body that would panic gives [`Error::Fault`].
#[derive(Debug)]
pub struct Gpu {
    pub(crate) context: Arc<Context>,
    pub(super) multiprocessors: usize,
    pub(super) overlaps_launches: bool,
    pub(super) loader: Loader,
    /// What the latest reduction of host data used, since pinning memory is slow.
    pub(super) stages: Mutex<Vec<Stage>>,
    idle: Mutex<Vec<Workspace>>,
}

#[allow(clippy::missing_errors_doc, reason = "the type's documentation lists them")]
impl Gpu {
    /// The first GPU. On a machine with no driver, the error is [`Error::NoDriver`].
    pub fn new() -> Result<Self> {
        Self::with_ordinal(0)
    }

    /// A GPU by its number, from zero.
    pub fn with_ordinal(ordinal: usize) -> Result<Self> {
        Self::with_cache(ordinal, Cache::from_env())
    }

    /// A GPU with another kernel cache than [`Cache::from_env`], or with none on disk.
    pub fn with_cache(ordinal: usize, cache: Option<Cache>) -> Result<Self> {
        let context = Arc::new(Context::retain(ordinal)?);
        let architecture =
            10 * context.attribute(Attribute::CapabilityMajor)? + context.attribute(Attribute::CapabilityMinor)?;
        let compiler = Compiler::with_cache(architecture as u32, cache).for_cuda(driver::version()?.0);
        Ok(Self {
            multiprocessors: context.attribute(Attribute::Multiprocessors)?,
            // Older drivers cannot capture such launches in a graph.
            overlaps_launches: architecture >= 90 && driver::version()? >= (12, 3),
            stages: Mutex::default(),
            loader: Loader::new(Arc::clone(&context), compiler)?,
            idle: Mutex::new(vec![Workspace::new(&context)?]),
            context,
        })
    }

    /// The GPU's number.
    pub fn ordinal(&self) -> usize {
        self.context.ordinal
    }

    /// The GPU's model.
    pub fn name(&self) -> Result<String> {
        self.context.name()
    }

    /// The compiler for this GPU, which your own kernels can go through too.
    pub fn compiler(&self) -> &Compiler {
        &self.loader.compiler
    }

    /// The most blocks in a cluster. Only a whole Hopper is known to hold more than the portable eight.
    pub(super) fn largest_cluster(&self) -> usize {
        match (self.compiler().architecture(), self.multiprocessors) {
            (90, 114..) => 16,
            (90.., _) => 8,
            _ => 1,
        }
    }

    /// Whether kernels can be compiled for this GPU.
    pub(crate) fn can_compile(&self) -> bool {
        self.compiler().architecture() >= OLDEST_ARCHITECTURE && self.compiler().nvrtc().is_ok()
    }

    /// Runs the kernels, and copies their results to the host.
    ///
    /// # Safety
    ///
    /// The request's inputs are `M`'s. `T` is the state for a fold and otherwise the output, and there is a place for each.
    pub(crate) unsafe fn run_to_host<M: ReduceOp, T: Value>(
        &self,
        request: &Request<'_>,
        results: &mut [MaybeUninit<T>],
    ) -> Result<()> {
        // SAFETY: the caller vouches for the request, and each branch reads the results that it gave room for.
        self.with_workspace(|workspace| unsafe {
            if bytes_of::<T>(results.len())?
                <= if results.len() == 1 { PINNED_RESULT_BYTES } else { SCATTERED_RESULT_BYTES }
            {
                self.run::<M>(workspace, request, workspace.pinned_results())?;
                memory::decode_all(workspace.pinned_bytes(), results);
                return Ok(());
            }
            let on_device = DeviceMemory::for_results::<T>(&self.context, results.len())?;
            self.run::<M>(workspace, request, on_device.address)?;
            memory::read(&self.context, on_device.address, results)
        })
    }

    /// The same for results that stay on the GPU.
    ///
    /// # Safety
    ///
    /// As for [`Self::run_to_host`].
    pub(crate) unsafe fn run_to_device<M: ReduceOp, T>(
        &self,
        request: &Request<'_>,
        results: &DeviceViewMut<'_, T>,
    ) -> Result<()> {
        check_device(self.ordinal(), results.context)?;
        // SAFETY: the caller vouches for the request and the room.
        self.with_workspace(|workspace| unsafe { self.run::<M>(workspace, request, results.address) })
    }

    /// # Safety
    ///
    /// The context is current, the request's inputs are `M`'s, and the address has room for the results.
    unsafe fn run<M: ReduceOp>(&self, workspace: &mut Workspace, request: &Request<'_>, results: u64) -> Result<()> {
        let signals = request.can_signal();
        // SAFETY: the caller vouches for the arguments, which outlive the wait.
        let launched = unsafe { workspace.launch::<M>(self, request, (results, signals), || self.context.stream()) };
        // Of several kernels, the first may be running even where a later one failed to start.
        launched.and(workspace.wait(signals, || self.context.wait()))
    }

    /// Lends `work` an idle workspace, with the context current.
    fn with_workspace(&self, work: impl FnOnce(&mut Workspace) -> Result<()>) -> Result<()> {
        let (_entered, idle) = (self.context.enter()?, || self.idle.lock().unwrap_or_else(PoisonError::into_inner));
        let taken = idle().pop();
        let mut workspace = taken.map_or_else(|| Workspace::new(&self.context), Ok)?;
        let outcome = work(&mut workspace);
        // After a driver's error, the tickets and the queue may not be zero.
        if !matches!(outcome, Err(Error::Driver { .. })) {
            workspace.outgrown.clear();
            idle().push(workspace);
        }
        outcome
    }
}
