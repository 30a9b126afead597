//! Host data of any size on the GPU: threads fill one pinned chunk while the GPU takes another.

use std::fmt;
use std::ptr::null_mut;

use cust::sys::CUstream;
use rayon::prelude::*;

use super::memory::{DeviceMemory, PinnedMemory, encode_all};
use super::{DeviceView, DeviceViewMut, Gpu, Queue, driver};
use crate::reducer::joined;
use crate::tree::Tree;
use crate::value::decode;
use crate::{Error, ReduceOp, Result, TILE, Value};

/// The chunks that are on their way at once.
const STAGES: usize = 2;

/// The settings of a reduction of host data. [`Gpu::host_reduction`] makes them.
#[must_use]
pub struct HostReduction<'a> {
    gpu: &'a Gpu,
    budget: usize,
    progress: Box<dyn FnMut(usize) + 'a>,
}

impl fmt::Debug for HostReduction<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("HostReduction").field("budget", &self.budget).finish_non_exhaustive()
    }
}

impl Gpu {
    /// Reduces a host slice of any size, with the default settings of [`Self::host_reduction`].
    ///
    /// # Errors
    ///
    /// As [`Self::reduce`].
    pub fn reduce_host<M: ReduceOp>(&self, data: &[M::Input]) -> Result<M::Output> {
        self.host_reduction().reduce::<M>(data)
    }

    /// Settings with a budget of 32 MiB and no progress reports.
    pub fn host_reduction(&self) -> HostReduction<'_> {
        HostReduction { gpu: self, budget: 32 << 20, progress: Box::new(|_| {}) }
    }
}

impl<'a> HostReduction<'a> {
    /// The most bytes of device memory that hold elements. As many are pinned on the host.
    pub fn budget(self, budget: usize) -> Self {
        Self { budget, ..self }
    }

    /// Calls `report` after each chunk, with the number of elements that are done.
    pub fn progress(self, report: impl FnMut(usize) + 'a) -> Self {
        Self { progress: Box::new(report), ..self }
    }

    /// Reduces `data`. An ordered monoid gives the bits of one call, whatever the budget.
    ///
    /// # Errors
    ///
    /// As [`Gpu::reduce`], and when the budget cannot hold 32 elements.
    ///
    /// # Panics
    ///
    /// With a panic of `join` or `finish`, which the CPU runs on the states of the chunks.
    pub fn reduce<M: ReduceOp>(self, data: &[M::Input]) -> Result<M::Output> {
        self.fold::<M>(data, 0).map(M::finish)
    }

    /// The unfinished state of `data`, whose first element has the index `first_index`.
    ///
    /// # Errors
    ///
    /// As [`Self::reduce`].
    pub fn fold<M: ReduceOp>(mut self, data: &[M::Input], first_index: u64) -> Result<M> {
        let (size, budget) = (M::Input::LAYOUT.size, self.budget);
        let least = STAGES * TILE * size;
        if budget < least {
            return Err(Error::Input(format!("a budget of {budget} bytes is too small; these elements need {least}")));
        }
        // A power of two makes each chunk a subtree of the fixed tree.
        let chunk_len = 1 << (budget / STAGES / size).ilog2();
        let (_entered, count) = (self.gpu.context.enter()?, data.len().div_ceil(chunk_len));
        let stage = |_| Stage::new(self.gpu, chunk_len.min(data.len()) * size, M::LAYOUT.size);
        let mut stages = (0..STAGES.min(count)).map(stage).collect::<Result<Vec<_>>>()?;
        let (mut tree, mut chunks) = (Tree::new(), data.chunks(chunk_len));
        for number in 0..count + STAGES {
            if let Some(done) = number.checked_sub(STAGES) {
                tree.push(stages[done % STAGES].take::<M>()?, 1, joined);
                (self.progress)(data.len().min((done + 1) * chunk_len));
            }
            if let Some(chunk) = chunks.next() {
                stages[number % STAGES].start::<M>(chunk, first_index.wrapping_add((number * chunk_len) as u64))?;
            }
        }
        Ok(tree.root(joined).unwrap_or_else(M::identity))
    }
}

/// One chunk's way to the GPU. The queue drops first, and waits for the work that uses the rest.
struct Stage<'a> {
    queue: Queue<'a>,
    stream: OwnStream<'a>,
    staged: PinnedMemory,
    elements: DeviceMemory,
    state: PinnedMemory,
}

struct OwnStream<'a>(&'a Gpu, CUstream);

impl Drop for OwnStream<'_> {
    fn drop(&mut self) {
        // SAFETY: `Stage::new` made the stream, and its queue is gone.
        self.0.context.release(|| unsafe { driver::cuStreamDestroy_v2(self.1) });
    }
}

impl<'a> Stage<'a> {
    /// The context must be current, here and in `start`.
    fn new(gpu: &'a Gpu, bytes: usize, state_bytes: usize) -> Result<Self> {
        const NON_BLOCKING: u32 = 1;
        let mut raw = null_mut();
        // SAFETY: the pointer is to a live local.
        unsafe { driver::cuStreamCreate(&raw mut raw, NON_BLOCKING)? };
        let (stream, context) = (OwnStream(gpu, raw), &gpu.context);
        let (staged, state) = (PinnedMemory::new(context, bytes)?, PinnedMemory::new(context, state_bytes)?);
        let elements = DeviceMemory::new(context, bytes)?;
        // SAFETY: the stage owns the stream and all that its work uses.
        Ok(Self { queue: unsafe { gpu.queue(raw.cast())? }, stream, staged, elements, state })
    }

    /// The stage must be new or taken.
    fn start<M: ReduceOp>(&mut self, chunk: &[M::Input], first_index: u64) -> Result<()> {
        let (size, context) = (M::Input::LAYOUT.size, &self.stream.0.context);
        let (bytes, share) = (chunk.len() * size, (256usize << 10).div_ceil(size));
        assert!(bytes <= self.elements.bytes);
        // SAFETY: the pinned memory has the size of the device's, and no copy is reading it.
        let staged = unsafe { std::slice::from_raw_parts_mut(self.staged.pointer.cast(), bytes) };
        chunk.par_chunks(share).zip(staged.par_chunks_mut(share * size)).for_each(|(from, to)| encode_all(from, to));
        // SAFETY: both sides have this size, and outlive the queue.
        unsafe {
            driver::cuMemcpyHtoDAsync_v2(self.elements.address, self.staged.pointer.cast(), bytes, self.stream.1)?
        };
        let elements = DeviceView::row_major(context, self.elements.address, &[chunk.len()]);
        self.queue.fold_into::<M>(elements, first_index, DeviceViewMut::new(context, self.state.pointer as u64, 1))
    }

    /// Waits for the state of the chunk that `start` sent with the same `M`.
    fn take<M: ReduceOp>(&mut self) -> Result<M> {
        self.queue.synchronize()?;
        // SAFETY: the memory has the state's size, and the kernel that wrote it is done.
        Ok(decode(unsafe { std::slice::from_raw_parts(self.state.pointer, M::LAYOUT.size) }))
    }
}
