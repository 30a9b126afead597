//! Reductions on the caller's stream, which do not wait.

use std::cell::RefCell;
use std::ffi::c_void;

use super::driver::{self, CUstream};
use super::launch::{Request, Workspace};
use super::operands::check_device;
use super::{DeviceViewMut, Gpu};
use crate::{ReduceOp, Result};

/// Enqueues reductions on one stream. They can be captured in a CUDA graph, and after a call has run
/// once the same call allocates nothing. Dropping the queue waits for the stream.
#[derive(Debug)]
pub struct Queue<'a> {
    pub(crate) gpu: &'a Gpu,
    stream: CUstream,
    workspace: RefCell<Workspace>,
}

// SAFETY: the driver lets any thread use a stream.
unsafe impl Send for Queue<'_> {}

impl Gpu {
    /// A queue on a raw `CUstream`. Null is the default stream.
    ///
    /// # Errors
    ///
    /// When the driver fails.
    ///
    /// # Safety
    ///
    /// The stream belongs to this GPU's primary context, and outlives the queue. The inputs and
    /// outputs of each call stay allocated until the stream has run it, and until then only work
    /// that is ordered with it uses them. A captured graph runs only while the queue lives, and
    /// never at the same time as the queue's other work.
    pub unsafe fn queue(&self, stream: *mut c_void) -> Result<Queue<'_>> {
        Ok(Queue { gpu: self, stream, workspace: Workspace::new(&self.context)?.into() })
    }
}

#[allow(clippy::missing_errors_doc, reason = "they are those of the same calls on `Gpu`")]
impl Queue<'_> {
    /// Waits for the stream, and returns any fault since the last wait. Until this has returned `Ok`,
    /// results may be those of a body that faulted.
    pub fn synchronize(&mut self) -> Result<()> {
        let _entered = self.gpu.context.enter()?;
        // SAFETY: the context is current, and `Gpu::queue` vouches for the stream.
        self.workspace.get_mut().wait(false, || unsafe { driver::cuStreamSynchronize(self.stream) })
    }

    /// Starts the kernels.
    ///
    /// # Safety
    ///
    /// As for [`Gpu::run_to_device`].
    pub(crate) unsafe fn enqueue<M: ReduceOp, T>(
        &self,
        request: &Request<'_>,
        results: &DeviceViewMut<'_, T>,
    ) -> Result<()> {
        check_device(self.gpu.ordinal(), results.context)?;
        let (_entered, mut workspace) = (self.gpu.context.enter()?, self.workspace.borrow_mut());
        // SAFETY: the context is current, the caller vouches for the arguments, and `Gpu::queue` for how long they live.
        unsafe { workspace.launch::<M>(self.gpu, request, (results.address, false), || self.stream) }
    }
}

impl Drop for Queue<'_> {
    fn drop(&mut self) {
        // SAFETY: the stream outlives the queue.
        self.gpu.context.release(|| unsafe { driver::cuStreamSynchronize(self.stream) });
    }
}
