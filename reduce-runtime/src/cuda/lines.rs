//! Calls that give a result for each element, and the launches of scans and windows.

use super::compile::lines::kernel;
use super::driver::{self, CUstream};
use super::launch::{Request, Workspace};
use super::schedule::arguments::{Arguments, LineArguments};
use super::schedule::lines::{LineGrid, LineTuner, board_words};
use super::schedule::variant::{LineKernel, Schedule};
use super::{Gpu, RawOffsets};
use crate::plan::{ResultLayout, ScanOrder};
use crate::{Error, MapOp, ReduceOp, Result, TILE, Value, Window};

/// A call that gives a result for each element. Its function is the only one that knows the monoid.
#[derive(Clone, Copy, Debug)]
pub struct LineCall<'a> {
    pub layout: &'a ResultLayout,
    pub operation: Operation,
    /// Whether an argument was copied from the host for this call.
    pub has_uploads: bool,
    pub run: unsafe fn(Launch<'_>) -> Result<()>,
}

#[derive(Clone, Copy, Debug)]
pub enum Operation {
    /// With the address of the carried states, if any.
    Scan(ScanOrder, Option<u64>),
    Windows(Window),
    Bounds(RawOffsets, Option<RawOffsets>),
    /// With the address for each line's result, if the caller wants those.
    Map(Option<u64>),
}

/// The arguments of [`Workspace::launch`], whose conditions hold for every function here.
pub struct Launch<'a> {
    pub(super) workspace: &'a mut Workspace,
    pub(super) gpu: &'a Gpu,
    pub(super) request: &'a Request<'a>,
    pub(super) call: &'a LineCall<'a>,
    pub(super) results: u64,
    pub(super) stream: CUstream,
}

impl<'a> LineCall<'a> {
    pub fn scan<M: ReduceOp>(layout: &'a ResultLayout, order: ScanOrder, carried: Option<u64>) -> Self {
        Self::new::<M>(layout, Operation::Scan(order, carried))
    }

    pub fn map<M: MapOp>(layout: &'a ResultLayout, rows: Option<u64>) -> Self {
        Self { layout, operation: Operation::Map(rows), has_uploads: false, run: super::map::launch::<M> }
    }

    pub fn windows<M: ReduceOp>(layout: &'a ResultLayout, window: Window) -> Self {
        Self::new::<M>(layout, Operation::Windows(window))
    }

    pub fn bounds<M: ReduceOp>(layout: &'a ResultLayout, starts: RawOffsets, ends: Option<RawOffsets>) -> Self {
        Self::new::<M>(layout, Operation::Bounds(starts, ends))
    }

    fn new<M: ReduceOp>(layout: &'a ResultLayout, operation: Operation) -> Self {
        Self { layout, operation, has_uploads: false, run: scan_or_roll::<M> }
    }

    /// # Safety
    ///
    /// As for [`Workspace::launch`].
    pub(super) unsafe fn launch(
        &self,
        workspace: &mut Workspace,
        gpu: &Gpu,
        request: &Request<'_>,
        results: u64,
        stream: CUstream,
    ) -> Result<()> {
        let is_empty = self.layout.shape.contains(&0);
        if is_empty && !matches!(self.operation, Operation::Map(Some(_))) {
            return Ok(());
        }
        if request.geometry.outputs == 0 && !is_empty {
            return Err(Error::Input("there are elements, and no segments".to_owned()));
        }
        // SAFETY: the caller vouches for the call.
        unsafe { (self.run)(Launch { workspace, gpu, request, call: self, results, stream }) }
    }
}

impl<'a> Launch<'a> {
    /// For results that are `T`s.
    pub(super) fn tuner<M: ReduceOp, T: Value>(&self) -> LineTuner<'a> {
        let (geometry, has_segments) = (self.request.geometry, self.request.offsets.is_some());
        let is_forward = self.request.operands.has_adjacent_elements(geometry)
            && !matches!(self.call.operation, Operation::Scan(ScanOrder { is_from_right: true, .. }, _));
        LineTuner {
            tuner: self.gpu.tuner::<M>(),
            geometry,
            layout: self.call.layout,
            result: T::LAYOUT,
            has_segments,
            is_forward,
        }
    }

    /// The arguments that every kernel has.
    pub(super) fn arguments(&self, launch: &LineGrid) -> (Arguments, LineArguments) {
        let (geometry, layout) = (self.request.geometry, self.call.layout);
        let is_packed =
            if self.request.offsets.is_some() { !geometry.has_parameters() } else { geometry.has_packed_rows() };
        let lines = LineArguments {
            result_len: layout.len as u64,
            inner: layout.inner as u64,
            pieces: launch.pieces as u64,
            height: launch.height,
            is_packed: is_packed.into(),
            ..LineArguments::default()
        };
        (self.workspace.arguments(self.request, geometry, &launch.grid, self.results, false), lines)
    }
}

unsafe fn scan_or_roll<M: ReduceOp>(call: Launch<'_>) -> Result<()> {
    let (gpu, Request { operands, geometry, .. }, tuner) = (call.gpu, call.request, call.tuner::<M, M::Output>());
    let (launches, last_states) = match call.call.operation {
        Operation::Scan(order, carried) => (tuner.scan(order.is_exclusive)?, carried),
        Operation::Windows(window) => (tuner.windows(Some(window))?, None),
        Operation::Bounds(..) => (tuner.windows(None)?, None),
        Operation::Map(_) => unreachable!("a map has its own function"),
    };
    let subtrees = if launches.len() > 1 { 2 * (tuner.elements() / TILE) } else { 0 };
    let states = last_states.map_or(0, |_| geometry.outputs * M::LAYOUT.size);
    let [subtrees, first_states] = call.workspace.reserve_parts([subtrees * M::LAYOUT.size, states])?;
    let board = match launches[0].grid.variant.schedule {
        Schedule::Lines { kernel: LineKernel::ScanInOnePass { .. }, .. } if launches[0].pieces > 1 => {
            call.workspace.reserve_board(board_words(launches[0].grid.blocks, M::LAYOUT))?
        }
        _ => 0,
    };
    let functions = launches.iter().map(|launch| gpu.function_from::<M>(operands, &launch.grid, kernel::<M>));
    let functions = functions.collect::<Result<Vec<_>>>()?;
    if let Some(carried) = last_states {
        // SAFETY: both hold a state for each line. Without the copy, a line could end before all its blocks had started.
        unsafe { driver::cuMemcpyDtoDAsync_v2(first_states, carried, states, call.stream)? };
    }
    for (launch, function) in launches.iter().zip(functions) {
        let (mut arguments, mut how) = call.arguments(launch);
        (arguments.partials, how.board) = (subtrees, board);
        match call.call.operation {
            Operation::Scan(order, carried) => {
                (arguments.first, how.is_from_right) = (order.first_index, order.is_from_right.into());
                (how.carried, how.last_states) = carried.map_or((0, 0), |carried| (first_states, carried));
            }
            Operation::Windows(window) => {
                [how.width, how.lead, how.step] = [window.width, window.lead, window.step].map(|count| count as u64);
                how.group_len = window.group_len() as u32;
            }
            Operation::Map(_) => {}
            Operation::Bounds(starts, ends) => {
                [(how.starts, how.start_type), (how.ends, how.end_type)] =
                    [starts, ends.unwrap_or_default()].map(|list| (list.address, list.kind as u32));
            }
        }
        // SAFETY: the caller vouches for the call, and the scratch is that of these launches.
        unsafe { gpu.start(function, &launch.grid, (operands, geometry), (arguments, Some(&how)), call.stream)? };
    }
    Ok(())
}

#[cfg(all(test, feature = "nvrtc"))]
mod tests {
    use super::*;
    use crate::cuda::Compiler;
    use crate::cuda::schedule::variant::Token::*;
    use crate::cuda::schedule::variant::{Token, Variant};
    use crate::ops::{Covariance, Masked, Max, Sum, TopK, Welford};

    fn compiles<M: ReduceOp>(form: &[Token], kernels: &[LineKernel], are_rows: bool, rank: usize) {
        for (&own, architecture) in kernels.iter().zip([90, 75].into_iter().cycle()) {
            let source = kernel::<M>(
                form,
                Variant {
                    schedule: Schedule::Lines { kernel: own, are_rows },
                    is_aligned: architecture == 90 && are_rows,
                    rank,
                },
            );
            Compiler::new(architecture).cubin(&source.unwrap()).unwrap_or_else(|error| panic!("{own:?}: {error}"));
        }
    }

    #[test]
    fn every_kernel_compiles() {
        use LineKernel::*;
        let general = [Subtrees, Scan { is_exclusive: true }, EachWindow];
        let small =
            [ScanInOnePass { is_exclusive: false, strips: 4 }, WindowGroups(16), WindowGroups(4), WindowGroups(1)];
        compiles::<Sum<f32>>(&[Elements], &[&small[..], &general].concat(), true, 2);
        compiles::<Welford<f32>>(&[Elements], &small[..2], true, 2);
        compiles::<Masked<Max<u8>>>(&[Open, Elements, Bitmap, Close], &small[..2], true, 2);
        compiles::<Covariance<f64>>(&[Open, Elements, PerOutput, Close], &general, false, 6);
        compiles::<TopK<f32, 40>>(&[Elements], &general, true, 2);
    }
}
