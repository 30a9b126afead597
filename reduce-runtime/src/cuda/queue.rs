//! Reductions on the caller's stream, which do not wait.

use std::ffi::c_void;

use cust::sys::CUstream;

use super::launch::{Call, Workspace};
use super::{DeviceSource, DeviceView, DeviceViewMut, Gpu, driver};
use crate::{Axes, Integer, ReduceOp, Result};

/// Enqueues reductions on one stream. They can be captured in a CUDA graph, and after a call has run
/// once the same call allocates nothing. Dropping the queue waits for the stream.
#[derive(Debug)]
pub struct Queue<'a> {
    gpu: &'a Gpu,
    stream: CUstream,
    workspace: Workspace,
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
        Ok(Queue { gpu: self, stream: stream.cast(), workspace: Workspace::new(&self.context)? })
    }
}

#[allow(clippy::missing_errors_doc, reason = "they are those of the same calls on `Gpu`")]
impl Queue<'_> {
    /// Enqueues [`Gpu::reduce_into`].
    pub fn reduce_into<M: ReduceOp>(
        &mut self,
        input: impl DeviceSource<M::Input>,
        output: DeviceViewMut<'_, M::Output>,
    ) -> Result<()> {
        self.enqueue::<M, _>(&Call::whole(self.gpu, &input)?, &output)
    }

    /// Enqueues [`Gpu::fold`], which writes the one state to `state`.
    pub fn fold_into<M: ReduceOp>(
        &mut self,
        input: impl DeviceSource<M::Input>,
        first_index: u64,
        state: DeviceViewMut<'_, M>,
    ) -> Result<()> {
        self.enqueue::<M, M>(&Call::whole(self.gpu, &input)?.folding_from(first_index), &state)
    }

    /// Enqueues [`Gpu::reduce_axis_into`].
    pub fn reduce_axis_into<M: ReduceOp>(
        &mut self,
        input: impl DeviceSource<M::Input>,
        axes: impl Axes,
        outputs: DeviceViewMut<'_, M::Output>,
    ) -> Result<()> {
        self.enqueue::<M, _>(&Call::along(self.gpu, &input, axes.axes())?, &outputs)
    }

    /// Enqueues [`Gpu::reduce_segments_into`]. A segment's wrong offsets are an error from [`Self::synchronize`].
    pub fn reduce_segments_into<M: ReduceOp>(
        &mut self,
        input: impl DeviceSource<M::Input>,
        offsets: DeviceView<'_, impl Integer>,
        outputs: DeviceViewMut<'_, M::Output>,
    ) -> Result<()> {
        self.enqueue::<M, _>(&Call::segments(self.gpu, &input, &offsets)?, &outputs)
    }

    /// Waits for the stream, and returns any fault since the last wait. Until this has returned `Ok`,
    /// results may be those of a body that faulted.
    pub fn synchronize(&mut self) -> Result<()> {
        let _entered = self.gpu.context.enter()?;
        // SAFETY: the context is current, and `Gpu::queue` vouches for the stream.
        self.workspace.wait(false, || unsafe { driver::cuStreamSynchronize(self.stream) })
    }

    fn enqueue<M: ReduceOp, T>(&mut self, call: &Call, results: &DeviceViewMut<'_, T>) -> Result<()> {
        self.gpu.check_room(call, results)?;
        let _entered = self.gpu.context.enter()?;
        // SAFETY: the context is current, the results have room, and `Gpu::queue` vouches for the rest.
        unsafe { self.workspace.launch::<M>(self.gpu, call, (results.address, false), || self.stream) }
    }
}

impl Drop for Queue<'_> {
    fn drop(&mut self) {
        // SAFETY: the stream outlives the queue.
        self.gpu.context.release(|| unsafe { driver::cuStreamSynchronize(self.stream) });
    }
}
