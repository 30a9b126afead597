//! The launches for groups: tables in shared memory where those serve, and otherwise a sort and segments.

use super::driver::CUstream;
use super::launch::{Request, Workspace};
use super::schedule::arguments::Arguments;
use super::schedule::groups::{DIGITS, passes};
use super::schedule::tuning::Grid;
use super::{DeviceView, Gpu, Operands, RawOffsets};
use crate::monoid::structure::Structure;
use crate::ops::Count;
use crate::ops::grouped::{Joined, Moved, WithId};
use crate::plan::Geometry;
use crate::{Error, Integer, ReduceOp, Result, Value};

/// The ids of a call. Its function is the only one that knows their type.
#[derive(Clone, Copy, Debug)]
pub struct RawIds {
    address: u64,
    first_index: u64,
    pub(super) launch: unsafe fn(Launch<'_>) -> Result<()>,
}

impl RawIds {
    pub fn of<M: ReduceOp, Id: Integer>(gpu: &Gpu, ids: &DeviceView<'_, Id>, first_index: u64) -> Result<Self> {
        super::operands::check_device(gpu.ordinal(), ids.context)?;
        Ok(Self { address: ids.address, first_index, launch: launch::<M, Id> })
    }
}

/// The arguments of [`Workspace::launch`], whose conditions hold for every function here.
pub struct Launch<'a> {
    pub workspace: &'a mut Workspace,
    pub gpu: &'a Gpu,
    pub request: &'a Request<'a>,
    pub ids: RawIds,
    pub results: u64,
    pub stream: CUstream,
}

unsafe fn launch<M: ReduceOp, Id: Integer>(mut call: Launch<'_>) -> Result<()> {
    let (gpu, &Request { operands, geometry, .. }) = (call.gpu, call.request);
    let (groups, len) = (geometry.outputs, geometry.len);
    if groups == 0 {
        return if len == 0 { Ok(()) } else { Err(Error::Input("there are ids, and no groups".to_owned())) };
    }
    let ids = call.list::<Id>(call.ids.address);
    let paired = || Operands::pair(gpu, |pair| pair.push_all(operands), |pair| pair.push_view(&ids));
    // SAFETY: the caller vouches for the call, and each launch has the inputs of its monoid and the scratch that it names.
    unsafe {
        if const { M::COMMUTATIVE } && !geometry.has_parameters() {
            let (pairs, tuner) = (paired()?, gpu.tuner::<WithId<M, Id>>());
            if let Some(grid) = tuner.group_tables(groups, len, pairs.are_aligned(tuner.profile.vector())?) {
                let [partials] = call.workspace.reserve_parts([grid.blocks * groups * M::LAYOUT.size])?;
                call.start::<WithId<M, Id>>(&pairs, &grid, |arguments| arguments.partials = partials)?;
                let mut table = Operands::new(gpu);
                table.push_view(&DeviceView::<M>::row_major(&gpu.context, partials, &[grid.blocks, groups]))?;
                return call.finish::<Joined<M>>(&table, &Geometry::along(&table.extents, &[ndarray::Axis(0)])?, None);
            }
        }
        if u32::try_from(groups.max(len)).is_err() {
            return Err(Error::Input(format!(
                "a GPU sorts fewer than 2^32 elements into fewer than 2^32 groups, and these are {len} and {groups}"
            )));
        }
        let mut moved = Operands::new(gpu);
        let is_movable = gpu.tuner::<M>().can_move(M::Input::LAYOUT.size) && !geometry.has_parameters();
        if !is_movable || Structure::of::<M>().reads_index {
            let numbered = Operands::pair(gpu, |pair| pair.push_positions(len), |pair| pair.push_view(&ids))?;
            let (positions, offsets) = call.sort::<u32, Id>(&numbered)?;
            moved.gather(operands, &call.list(positions), call.ids.first_index)?;
            return call.finish_segments::<Moved<M>>(&moved, offsets);
        }
        let (sorted, offsets) = call.sort::<M::Input, Id>(&paired()?)?;
        let sorted = call.list::<M::Input>(sorted);
        if const { M::COMMUTATIVE } {
            moved.push_view(&sorted)?;
            return call.finish_segments::<M>(&moved, offsets);
        }
        // `Moved` has no `fold_tile`, and nor has the CPU's schedule, whose bits these must be.
        let moved = Operands::pair(gpu, |pair| pair.push_view(&sorted), |pair| pair.push_splat(&0_u64))?;
        call.finish_segments::<Moved<M>>(&moved, offsets)
    }
}

impl<'a> Launch<'a> {
    /// A value for each element.
    fn list<T: Value>(&self, address: u64) -> DeviceView<'a, T> {
        DeviceView::row_major(&self.gpu.context, address, &[self.request.geometry.len])
    }

    /// Sorts pairs of a `T` and an `Id` by their ids. Returns the addresses of the `T`s and of the groups' offsets.
    unsafe fn sort<T: Value, Id: Integer>(&mut self, pairs: &Operands<'_>) -> Result<(u64, u64)> {
        let (gpu, &Geometry { outputs: groups, len, .. }) = (self.gpu, self.request.geometry);
        let (passes, bytes) = (passes(groups), [len * T::LAYOUT.size, 4 * len]);
        let spare = bytes.map(|bytes| if passes > 1 { bytes } else { 0 });
        let [offsets, buffers @ ..] =
            self.workspace.reserve_parts([4 * (groups + 1), bytes[0], bytes[1], spare[0], spare[1]])?;
        let (mut sorted, mut spare) = ([buffers[0], buffers[1]], [buffers[2], buffers[3]]);
        // SAFETY: the caller vouches for the pairs, and each pass reads what the one before it wrote.
        unsafe {
            self.pass::<T, Id>(pairs, self.ids.address, 0, sorted)?;
            for pass in 1..passes {
                let (elements, ids) = (self.list::<T>(sorted[0]), self.list::<u32>(sorted[1]));
                let pairs = Operands::pair(gpu, |pair| pair.push_view(&elements), |pair| pair.push_view(&ids))?;
                self.pass::<T, u32>(&pairs, sorted[1], pass, spare)?;
                std::mem::swap(&mut sorted, &mut spare);
            }
            let (ids, grid) = (self.only::<u32>(sorted[1])?, gpu.tuner::<Count<u32>>().group_offsets(groups));
            self.start::<Count<u32>>(&ids, &grid, |arguments| arguments.results = offsets)?;
        }
        Ok((sorted[0], offsets))
    }

    /// The kernels of a sort use only their monoid's input, so they are shared by all with that input.
    unsafe fn pass<T: Value, Id: Integer>(
        &mut self,
        pairs: &Operands<'_>,
        ids: u64,
        pass: u32,
        [elements, sorted_ids]: [u64; 2],
    ) -> Result<()> {
        let (ids, tuner) = (self.only::<Id>(ids)?, self.gpu.tuner::<Count<Id>>());
        let len = self.request.geometry.len;
        let digits = tuner.digits(len, ids.are_aligned(tuner.profile.vector())?);
        let scatter = self.gpu.tuner::<Count<(T, Id)>>().scatter(&digits, len, T::LAYOUT.size);
        self.workspace.reserve(&digits)?;
        let adjust = |arguments: &mut Arguments| {
            (arguments.results, arguments.sorted_ids) = (elements, sorted_ids);
            arguments.digit_shift = u64::from(pass * DIGITS.ilog2());
        };
        // SAFETY: the caller vouches for the inputs, and for room for the elements and their ids.
        unsafe {
            self.start::<Count<Id>>(&ids, &digits, adjust)?;
            self.start::<Count<(T, Id)>>(pairs, &scatter, adjust)
        }
    }

    fn only<T: Value>(&self, address: u64) -> Result<Operands<'a>> {
        let mut operands = Operands::new(self.gpu);
        operands.push_view(&self.list::<T>(address)).map(|()| operands)
    }

    /// Starts one kernel on every element.
    unsafe fn start<M: ReduceOp>(
        &mut self,
        operands: &Operands<'_>,
        grid: &Grid,
        adjust: impl FnOnce(&mut Arguments),
    ) -> Result<()> {
        let geometry = Geometry::whole(&operands.extents)?;
        let request = Request { operands, geometry: &geometry, offsets: None, ids: None, lines: None, fold_from: None };
        let mut arguments = self.workspace.arguments(&request, &geometry, grid, 0, false);
        (arguments.outputs, arguments.first) = (self.request.geometry.outputs as u64, self.ids.first_index);
        adjust(&mut arguments);
        let function = self.gpu.function::<M>(operands, grid)?;
        // SAFETY: the caller vouches for the inputs and the addresses.
        unsafe { self.gpu.start(function, grid, (operands, &geometry), (arguments, None), self.stream) }
    }

    unsafe fn finish_segments<M: ReduceOp>(&mut self, operands: &Operands<'_>, offsets: u64) -> Result<()> {
        let geometry = Geometry::segments(&operands.extents, self.request.geometry.outputs + 1)?;
        // SAFETY: the caller vouches for the inputs, and the sort has written an offset for each group and one more.
        unsafe { self.finish::<M>(operands, &geometry, Some(RawOffsets::of_words(offsets))) }
    }

    /// Starts the reduction that gives the call's results.
    unsafe fn finish<M: ReduceOp>(
        &mut self,
        operands: &Operands<'_>,
        geometry: &Geometry,
        offsets: Option<RawOffsets>,
    ) -> Result<()> {
        let request = Request { operands, geometry, offsets, ids: None, lines: None, fold_from: None };
        // SAFETY: the caller vouches for the inputs, and the geometry has an output for each group.
        unsafe { self.workspace.launch::<M>(self.gpu, &request, (self.results, false), || self.stream) }
    }
}

#[cfg(all(test, feature = "nvrtc"))]
mod tests {
    use super::*;
    use crate::cuda::Compiler;
    use crate::cuda::compile::source::kernel;
    use crate::cuda::schedule::variant::Token::*;
    use crate::cuda::schedule::variant::{Schedule, Token, Variant};
    use crate::ops::{ArgMax, Welford};

    fn compiles<M: ReduceOp>(form: &[Token], schedule: Schedule, is_aligned: bool) {
        let source = kernel::<M>(form, Variant { schedule, is_aligned, rank: 2 }).unwrap();
        for architecture in [75, 90] {
            assert_eq!(Compiler::new(architecture).cubin(&source).err(), None);
        }
    }

    #[test]
    fn every_kernel_compiles() {
        let pair = [Open, Elements, Elements, Close];
        compiles::<WithId<Welford<f32>, u32>>(&pair, Schedule::GroupTables { is_per_thread: true }, true);
        compiles::<WithId<ArgMax<u8>, i128>>(&pair, Schedule::GroupTables { is_per_thread: false }, false);
        compiles::<Joined<Welford<f32>>>(&[Elements], Schedule::Columns, false);
        compiles::<Count<i8>>(&[Elements], Schedule::Digits, true);
        compiles::<Count<(f32, u32)>>(&pair, Schedule::Scatter, false);
        compiles::<Count<(u32, i64)>>(&[Open, Position, Elements, Close], Schedule::Scatter, false);
        compiles::<Count<u32>>(&[Elements], Schedule::GroupOffsets, false);
        compiles::<Moved<ArgMax<f32>>>(&[Gather, Elements], Schedule::Segments { are_tiny: true }, false);
    }
}
