//! Host data of any size on the GPU: threads fill one pinned chunk while the GPU takes another.

use std::fmt;
use std::sync::{Arc, PoisonError};

use rayon::prelude::*;

use super::driver::memory::{DeviceMemory, PinnedMemory, encode_all};
use super::driver::{self, Context, Stream};
use super::launch::{PINNED_RESULT_BYTES, Request, Workspace};
use super::{DeviceView, Gpu, Operands};
use crate::monoid::reducer::joined;
use crate::monoid::size::check_state_size;
use crate::monoid::stack::{Values, with_room_for};
use crate::monoid::tree::Tree;
use crate::monoid::value::decode;
use crate::plan::Geometry;
use crate::{Error, ReduceOp, Result, TILE, Value};

/// The chunks that are on their way at once.
const STAGES: usize = 4;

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

    /// Settings with a budget of 64 MiB and no progress reports.
    pub fn host_reduction(&self) -> HostReduction<'_> {
        HostReduction { gpu: self, budget: 64 << 20, progress: Box::new(|_| {}) }
    }
}

impl<'a> HostReduction<'a> {
    /// The most bytes of device memory that hold elements. As many are pinned on the host, and
    /// the `Gpu` keeps both for its next such call.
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
    /// As [`Gpu::reduce`], and when the budget cannot hold 64 elements.
    ///
    /// # Panics
    ///
    /// With a panic of `join` or `finish`, which the CPU runs on the states of the chunks.
    pub fn reduce<M: ReduceOp>(self, data: &[M::Input]) -> Result<M::Output> {
        with_room_for::<Values<M>, _>(|| self.fold_chunks::<M>(data, 0).map(M::finish))
    }

    /// The unfinished state of `data`, whose first element has the index `first_index`.
    ///
    /// # Errors
    ///
    /// As [`Self::reduce`].
    pub fn fold<M: ReduceOp>(self, data: &[M::Input], first_index: u64) -> Result<M> {
        with_room_for::<Values<M>, _>(|| self.fold_chunks(data, first_index))
    }

    fn fold_chunks<M: ReduceOp>(mut self, data: &[M::Input], first_index: u64) -> Result<M> {
        const { check_state_size::<M>() };
        let (size, budget) = (M::Input::LAYOUT.size, self.budget);
        let least = STAGES * TILE * size;
        if budget < least {
            return Err(Error::Input(format!("a budget of {budget} bytes is too small; these elements need {least}")));
        }
        // A power of two makes each chunk a subtree of the fixed tree.
        let chunk_len = 1 << (budget / STAGES / size).ilog2();
        let (_entered, count) = (self.gpu.context.enter()?, data.len().div_ceil(chunk_len));
        let idle = || self.gpu.stages.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut stages, bytes) = (std::mem::take(&mut *idle()), chunk_len.min(data.len().next_power_of_two()) * size);
        stages.retain(|stage| (bytes..=budget / STAGES).contains(&stage.elements.bytes));
        while stages.len() < STAGES.min(count) {
            stages.push(Stage::new(&self.gpu.context, bytes)?);
        }
        let (mut tree, mut chunks) = (Tree::new(), data.chunks(chunk_len));
        for number in 0..count + STAGES {
            if let Some(done) = number.checked_sub(STAGES) {
                tree.push(stages[done % STAGES].take::<M>()?, 1, joined);
                (self.progress)(data.len().min((done + 1) * chunk_len));
            }
            if let Some(chunk) = chunks.next() {
                stages[number % STAGES].start::<M>(
                    self.gpu,
                    chunk,
                    first_index.wrapping_add((number * chunk_len) as u64),
                )?;
            }
        }
        *idle() = stages;
        Ok(tree.root(joined).unwrap_or_else(M::identity))
    }
}

/// One chunk's way to the GPU, on a stream of its own. Its methods need the context to be current.
#[derive(Debug)]
pub(super) struct Stage {
    /// It comes first, and waits for its work before the memory drops.
    stream: Stream,
    staged: PinnedMemory,
    elements: DeviceMemory,
    workspace: Workspace,
}

impl Stage {
    fn new(context: &Arc<Context>, bytes: usize) -> Result<Self> {
        let (staged, elements) = (PinnedMemory::new(context, bytes)?, DeviceMemory::new(context, bytes)?);
        Ok(Self { stream: Stream::new(context)?, staged, elements, workspace: Workspace::new(context)? })
    }

    /// The stage must be new or taken.
    fn start<M: ReduceOp>(&mut self, gpu: &Gpu, chunk: &[M::Input], first_index: u64) -> Result<()> {
        let size = M::Input::LAYOUT.size;
        let (bytes, share) = (chunk.len() * size, (256usize << 10).div_ceil(size));
        assert!(bytes <= self.elements.bytes && M::LAYOUT.size <= PINNED_RESULT_BYTES);
        // SAFETY: the pinned memory has the size of the device's, and no copy is reading it.
        let staged = unsafe { std::slice::from_raw_parts_mut(self.staged.pointer.cast(), bytes) };
        chunk.par_chunks(share).zip(staged.par_chunks_mut(share * size)).for_each(|(from, to)| encode_all(from, to));
        let elements = DeviceView::<M::Input>::row_major(&gpu.context, self.elements.address, &[chunk.len()]);
        let mut operands = Operands::new(gpu);
        operands.push_view(&elements)?;
        let geometry = Geometry::whole(&operands.extents)?;
        let request = Request {
            operands: &operands,
            geometry: &geometry,
            offsets: None,
            ids: None,
            lines: None,
            fold_from: Some(first_index),
        };
        // SAFETY: the stage owns all that the copy and the kernel use, and waits for them before it drops.
        unsafe {
            driver::cuMemcpyHtoDAsync_v2(self.elements.address, self.staged.pointer.cast(), bytes, self.stream.raw)?;
            self.workspace.launch::<M>(gpu, &request, (self.workspace.pinned_results(), false), || self.stream.raw)
        }
    }

    /// Waits for the state of the chunk that `start` sent with the same `M`.
    fn take<M: ReduceOp>(&mut self) -> Result<M> {
        self.workspace.wait(false, || self.stream.wait())?;
        // SAFETY: the launch was on this stream, and has written the state.
        Ok(decode(unsafe { self.workspace.pinned_bytes() }))
    }
}
