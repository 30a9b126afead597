//! Turns a checked call into launches on a stream, with the scratch memory that they share.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use smallvec::SmallVec;

use super::Gpu;
use super::compile::loader::{Function, Source};
use super::compile::source;
use super::driver::memory::{DeviceMemory, PinnedMemory};
use super::driver::{self, CUstream, Context};
use super::groups::{Launch, RawIds};
use super::lines::LineCall;
use super::offsets::RawOffsets;
use super::operands::Operands;
use super::schedule::arguments::{Arguments, LineArguments};
use super::schedule::profile::Profile;
use super::schedule::tuning::{Grid, Tuner};
use super::schedule::variant::{Schedule, Variant};
use crate::plan::Geometry;
use crate::{Error, MAX_STATE_BYTES, ReduceOp, Result};

/// A call whose arguments have been checked, as a GPU takes it.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    pub operands: &'a Operands<'a>,
    pub geometry: &'a Geometry,
    pub offsets: Option<RawOffsets>,
    pub ids: Option<RawIds>,
    pub lines: Option<&'a LineCall<'a>>,
    /// For a fold, the first index. The one result is then the state.
    pub fold_from: Option<u64>,
}

impl Request<'_> {
    /// Whether the kernel can tell the host that its one result is there.
    pub fn can_signal(&self) -> bool {
        self.geometry.outputs == 1 && self.offsets.is_none() && self.ids.is_none() && self.lines.is_none()
    }
}

const ARGUMENT_WORDS: usize = size_of::<Arguments>() / 8;

/// CUDA 12.0 passes a kernel no more.
const MAX_ARGUMENT_BYTES: usize = 4096;

/// Room for many axes leaves less for splats.
fn check_arguments(operands: &Operands<'_>, variant: Variant) -> Result<()> {
    let inputs = operands.arguments.len();
    // Each input may need a word of padding.
    let bytes = 8 * (ARGUMENT_WORDS + variant.rank * (1 + inputs) + operands.words.len() + inputs)
        + if matches!(variant.schedule, Schedule::Lines { .. }) { size_of::<LineArguments>() } else { 0 };
    let too_large = || {
        Error::Input(format!(
            "these axes and splats take {bytes} bytes of arguments, and a kernel has {MAX_ARGUMENT_BYTES}; upload a splat \
             and broadcast it, or copy the view so that it has at most six axes"
        ))
    };
    (bytes <= MAX_ARGUMENT_BYTES).then_some(()).ok_or_else(too_large)
}

/// One result up to this size goes straight to pinned host memory. C's layout can be several times the size of Rust's.
pub const PINNED_RESULT_BYTES: usize = 4 * MAX_STATE_BYTES;

/// The same for several results, which many blocks write in small pieces.
pub const SCATTERED_RESULT_BYTES: usize = 32 << 10;

/// The status takes a cache line before them.
const STATUS_BYTES: usize = 64;

/// The memory of one call at a time. Kernels leave the tickets and the queue at zero.
#[derive(Debug)]
pub struct Workspace {
    context: Arc<Context>,
    pinned: PinnedMemory,
    scratch: [Option<DeviceMemory>; 4],
    /// What a call's kernels pass on to the last of them.
    passed_on: Option<DeviceMemory>,
    /// Only scans use it, since its words outlast a call.
    board: Option<DeviceMemory>,
    /// Scratch that was outgrown, which launches on a stream or in a graph may still use.
    pub outgrown: Vec<DeviceMemory>,
}

impl Workspace {
    pub fn new(context: &Arc<Context>) -> Result<Self> {
        let pinned = PinnedMemory::new(context, STATUS_BYTES + PINNED_RESULT_BYTES)?;
        // SAFETY: the memory has this size.
        unsafe { pinned.pointer.write_bytes(0, STATUS_BYTES + PINNED_RESULT_BYTES) };
        Ok(Self {
            context: Arc::clone(context),
            pinned,
            scratch: Default::default(),
            passed_on: None,
            board: None,
            outgrown: Vec::new(),
        })
    }

    /// A fault's code, and the signal.
    fn status(&self) -> &[AtomicU32; 2] {
        // SAFETY: the memory starts with two aligned words, which kernels only store whole.
        unsafe { &*self.pinned.pointer.cast() }
    }

    pub fn pinned_results(&self) -> u64 {
        self.pinned.pointer as u64 + STATUS_BYTES as u64
    }

    /// # Safety
    ///
    /// No kernel is writing results there.
    pub unsafe fn pinned_bytes(&self) -> &[u8] {
        // SAFETY: `new` initialised this many bytes.
        unsafe { std::slice::from_raw_parts(self.pinned.pointer.add(STATUS_BYTES), PINNED_RESULT_BYTES) }
    }

    /// Starts the kernels of `call`, which write its outputs to `results`.
    ///
    /// # Safety
    ///
    /// The context is current, and the call is `M`'s. The stream is live, and earlier launches with
    /// this workspace are on it or done. `results` has room, and it and the inputs outlive the kernels.
    pub unsafe fn launch<M: ReduceOp>(
        &mut self,
        gpu: &Gpu,
        request: &Request<'_>,
        (results, signals): (u64, bool),
        stream: impl Fn() -> CUstream,
    ) -> Result<()> {
        let Request { operands, geometry, offsets, .. } = *request;
        self.status()[1].store(0, Ordering::Relaxed);
        if let Some(ids) = request.ids {
            // SAFETY: the caller vouches for the call, for whose monoid the function was made.
            return unsafe { (ids.launch)(Launch { workspace: self, gpu, request, ids, results, stream: stream() }) };
        }
        if let Some(lines) = request.lines {
            // SAFETY: as above.
            return unsafe { lines.launch(self, gpu, request, results, stream()) };
        }
        let tuner = gpu.tuner::<M>();
        let column_vectors =
            if offsets.is_none() { operands.column_vectors(geometry, tuner.profile.column_vector()) } else { None };
        let (first, second) = match (offsets, &column_vectors) {
            (Some(_), _) => tuner.segments(geometry)?,
            _ if geometry.outputs == 0 => return Ok(()),
            (None, Some(geometry)) => (tuner.column_vectors(geometry)?, None),
            (None, None) => {
                let is_aligned = operands.is_aligned(geometry, tuner.profile.vector());
                (tuner.outputs(geometry, &operands.form, is_aligned)?, None)
            }
        };
        // All that can fail comes first, since the queue must not be left full.
        let mut launches = SmallVec::<[_; 2]>::new();
        for grid in [Some(first), second].into_iter().flatten() {
            launches.push((gpu.function::<M>(operands, &grid)?, grid));
            self.reserve(&grid)?;
        }
        let geometry = column_vectors.as_ref().unwrap_or(geometry);
        for (function, grid) in &launches {
            let arguments = self.arguments(request, geometry, grid, results, signals);
            // SAFETY: the caller vouches for the call, and the scratch is the grid's.
            unsafe { gpu.start(*function, grid, (operands, geometry), (arguments, None), stream())? };
        }
        Ok(())
    }

    /// The addresses of parts of these sizes, which hold anything.
    pub fn reserve_parts<const N: usize>(&mut self, sizes: [usize; N]) -> Result<[u64; N]> {
        let mut bytes = 0;
        let starts = sizes.map(|size| {
            let end = bytes + size.max(1).next_multiple_of(256);
            std::mem::replace(&mut bytes, end)
        });
        if self.passed_on.as_ref().is_none_or(|memory| memory.bytes < bytes) {
            // Rounding up keeps a queue from outgrowing it often.
            let larger = DeviceMemory::new(&self.context, bytes.next_multiple_of(bytes.next_power_of_two() / 16))?;
            self.outgrown.extend(self.passed_on.replace(larger));
        }
        Ok(starts.map(|start| self.passed_on.as_ref().map_or(0, |memory| memory.address) + start as u64))
    }

    /// The address of a scan's board.
    pub fn reserve_board(&mut self, words: usize) -> Result<u64> {
        if self.board.as_ref().is_none_or(|board| board.bytes < 8 * words) {
            let larger = DeviceMemory::zeroed(&self.context, (8 * words).next_power_of_two().max(1 << 16))?;
            self.outgrown.extend(self.board.replace(larger));
        }
        Ok(self.board.as_ref().map_or(0, |board| board.address))
    }

    pub fn reserve(&mut self, grid: &Grid) -> Result<()> {
        for (held, bytes) in self.scratch.iter_mut().zip(grid.scratch_bytes()) {
            if bytes > held.as_ref().map_or(0, |memory| memory.bytes) {
                let larger = DeviceMemory::zeroed(&self.context, bytes.next_power_of_two().max(1 << 16))?;
                self.outgrown.extend(held.replace(larger));
            }
        }
        Ok(())
    }

    pub fn arguments(
        &self,
        request: &Request<'_>,
        geometry: &Geometry,
        grid: &Grid,
        results: u64,
        signals: bool,
    ) -> Arguments {
        let (Geometry { kept, reduced, outputs, len, .. }, offsets) = (geometry, request.offsets.unwrap_or_default());
        let [columns_log, lanes_log, groups_log] = [grid.columns, grid.lanes, grid.groups].map(usize::ilog2);
        let [partials, stacks, tickets, queue] =
            self.scratch.each_ref().map(|memory| memory.as_ref().map_or(0, |memory| memory.address));
        Arguments {
            outputs: *outputs as u64,
            len: *len as u64,
            first: request.fold_from.unwrap_or(0),
            span: grid.span as u64,
            items: grid.items as u64,
            long_len: grid.long_len as u64,
            own_bytes: grid.own_bytes as u64,
            columns_log,
            lanes_log,
            groups_log,
            pieces: grid.pieces as u32,
            depth: grid.depth as u32,
            kept: kept.len() as u32,
            reduced: reduced.len() as u32,
            capacity: grid.capacity as u32,
            results,
            partials,
            stacks,
            tickets,
            queue,
            offsets: offsets.address,
            offset_type: offsets.kind,
            digit_shift: 0,
            sorted_ids: 0,
            status: self.pinned.pointer as u64,
            signal: signals.into(),
            keeps_state: request.fold_from.is_some().into(),
        }
    }

    /// Waits for the launches, and returns any fault since the last wait as an error. `synchronize` waits for their stream.
    pub fn wait(&self, is_signalled: bool, synchronize: impl FnOnce() -> Result<()>) -> Result<()> {
        let [fault, signal] = self.status();
        // The signal arrives before the driver would notice the kernel's end, but a crash sends none.
        let deadline = Instant::now() + Duration::from_micros(500);
        while is_signalled && signal.load(Ordering::Acquire) == 0 && Instant::now() < deadline {
            std::hint::spin_loop();
        }
        if signal.load(Ordering::Acquire) == 0 {
            synchronize()?;
        }
        let fault = fault.swap(0, Ordering::Acquire);
        // Segments that overlap can leave tickets and totals behind, and another fault can hide theirs.
        if let (1.., Some(tickets)) = (fault, &self.scratch[2]) {
            tickets.clear()?;
        }
        match fault {
            0 => Ok(()),
            1 => Err(Error::Fault("a division by zero, or of the least integer by -1")),
            2 => Err(Error::Fault("an index out of bounds")),
            3 => Err(Error::Fault("a panic, a failed assertion or an `unwrap` of `None`")),
            4 => Err(Error::Input("the offsets on the GPU fall, or leave the input".to_owned())),
            6 => Err(Error::Input("an id on the GPU names no group".to_owned())),
            7 => Err(Error::Input("the bounds of windows on the GPU fall, or leave the input".to_owned())),
            _ => Err(Error::Fault("more than 24 copies of its largest value at once")),
        }
    }
}

impl Gpu {
    pub(super) fn tuner<M: ReduceOp>(&self) -> Tuner {
        Tuner {
            profile: Profile::of::<M>(),
            multiprocessors: self.multiprocessors,
            shared_bytes: self.loader.shared_bytes,
        }
    }

    /// The context must be current.
    pub(super) fn function<M: ReduceOp>(&self, operands: &Operands<'_>, grid: &Grid) -> Result<Function> {
        self.function_from::<M>(operands, grid, source::kernel::<M>)
    }

    pub(super) fn function_from<M: ReduceOp>(
        &self,
        operands: &Operands<'_>,
        grid: &Grid,
        source: Source,
    ) -> Result<Function> {
        check_arguments(operands, grid.variant)?;
        self.loader.function::<M>(&operands.form, grid.variant, source)
    }

    /// # Safety
    ///
    /// As for [`Workspace::launch`]. The function is that of these operands and this grid, and so are the arguments.
    pub(super) unsafe fn start(
        &self,
        function: Function,
        grid: &Grid,
        (operands, geometry): (&Operands<'_>, &Geometry),
        (arguments, lines): (Arguments, Option<&LineArguments>),
        stream: CUstream,
    ) -> Result<()> {
        // SAFETY: the struct is integers with no padding.
        let fixed = unsafe { std::mem::transmute::<Arguments, [u64; ARGUMENT_WORDS]>(arguments) };
        let (mut words, count) = (SmallVec::<[u64; 32]>::from_slice(&fixed), operands.arguments.len());
        for dim in geometry.kept.iter().chain(&geometry.reduced) {
            words.push(dim.len as u64);
            words.extend(dim.strides[..count].iter().map(|&stride| stride as u64));
        }
        words.resize(ARGUMENT_WORDS + grid.variant.rank * (1 + count), 0);
        let inputs = operands.arguments.iter().map(|&(word, _)| operands.words[word..].as_ptr());
        let parameters: SmallVec<[_; 4]> = std::iter::once(words.as_ptr())
            .chain(inputs)
            .chain(lines.map(|lines| std::ptr::from_ref(lines).cast()))
            .collect();
        // Started early, a grid that leaves room to spare crowds onto the multiprocessors that come free first.
        let would_crowd = (2..function.fitting).contains(&grid.blocks.div_ceil(self.multiprocessors));
        let (shape, overlaps) =
            ((grid.blocks, grid.threads, grid.shared_bytes, grid.cluster), self.overlaps_launches && !would_crowd);
        // SAFETY: the parameters are those that source.rs declares, and every kernel there waits for earlier ones.
        unsafe { driver::launch(function.raw, shape, &parameters, stream, overlaps) }
    }
}
