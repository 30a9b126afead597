//! Scans: their options, and how each back end is asked for one.

use super::Destination;
use super::executor::Room;
use super::grouping::Runs;
use super::lines::{EachElement, Operation, Over};
use crate::cpu::places::Places;
use crate::cpu::reader::Reader;
#[cfg(feature = "gpu")]
use crate::cuda::{Gpu, LineCall};
use crate::plan::{Geometry, ScanOrder};
use crate::{Cpu, Error, Integer, ReduceOp, Result};

/// The lines of a scan of `M`: an [`Over`], alone or inside [`exclusive`], [`from_right`] and [`carried`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not name the lines of a scan of `{M}`",
    note = "pass `..` for the whole input, `Axis(k)`, or `segments(&offsets)`"
)]
pub trait ScanOver<'a, M> {
    #[doc(hidden)]
    type Over: Over;

    #[doc(hidden)]
    fn options(self) -> ScanOptions<'a, Self::Over, M>;
}

/// What [`exclusive`], [`from_right`] and [`carried`] make.
#[derive(Debug)]
pub struct ScanOptions<'a, O, M> {
    over: O,
    order: ScanOrder,
    carried: Option<Room<'a, M>>,
}

#[diagnostic::do_not_recommend]
impl<'a, O: Over, M> ScanOver<'a, M> for O {
    type Over = O;

    fn options(self) -> ScanOptions<'a, O, M> {
        ScanOptions { over: self, order: ScanOrder::default(), carried: None }
    }
}

impl<'a, O: Over, M> ScanOver<'a, M> for ScanOptions<'a, O, M> {
    type Over = O;

    fn options(self) -> Self {
        self
    }
}

/// Leaves each element out of its own result, so the first result is that of no elements.
pub fn exclusive<'a, M, S: ScanOver<'a, M>>(over: S) -> ScanOptions<'a, S::Over, M> {
    let options = over.options();
    ScanOptions { order: ScanOrder { is_exclusive: true, ..options.order }, ..options }
}

/// Absorbs each line from its last element, which has the first index. Each result stays at its element's position.
pub fn from_right<'a, M, S: ScanOver<'a, M>>(over: S) -> ScanOptions<'a, S::Over, M> {
    let options = over.options();
    ScanOptions { order: ScanOrder { is_from_right: true, ..options.order }, ..options }
}

/// Continues each line from its state in `states`, with `first_index` as the index of its first element. The scan leaves
/// each line's last state there, for the next chunk.
pub fn carried<'a, M: 'a, S: ScanOver<'a, M>>(
    over: S,
    states: impl Into<Destination<'a, M>>,
    first_index: u64,
) -> ScanOptions<'a, S::Over, M> {
    let options = over.options();
    ScanOptions { order: ScanOrder { first_index, ..options.order }, carried: Some(states.into().into()), ..options }
}

/// It runs only `S` or `Masked<S>`, which has `S` as its one field.
#[derive(Debug)]
pub struct Scan<'a, S> {
    order: ScanOrder,
    carried: &'a Option<Room<'a, S>>,
}

impl<O: Over, M: ReduceOp> ScanOptions<'_, O, M> {
    pub(super) fn grouping(&self) -> Result<EachElement<'_, O::Offset, Scan<'_, M>>> {
        Ok(EachElement { cut: self.over.cut()?, operation: Scan { order: self.order, carried: &self.carried } })
    }
}

impl<S> Scan<'_, S> {
    fn carried<M>(&self) -> Option<Room<'_, M>> {
        // SAFETY: see the type.
        self.carried.as_ref().map(|states| unsafe { states.cast() })
    }
}

impl<S> Operation for Scan<'_, S> {
    fn check(&self, geometry: &Geometry) -> Result<()> {
        match (self.carried.as_ref().map(Room::len), geometry.outputs) {
            (Some(states), lines) if states != lines => {
                Err(Error::Input(format!("there are {states} carried states for {lines} lines")))
            }
            _ => Ok(()),
        }
    }
}

impl<M: ReduceOp, O: Integer, S> Runs<M> for EachElement<'_, O, Scan<'_, S>> {
    type Result = M::Output;

    unsafe fn run_on_cpu<R: Reader<Item = M::Input>>(
        &self,
        cpu: Cpu,
        reader: R,
        geometry: &Geometry,
        results: Places<'_, M::Output>,
    ) -> Result<()> {
        let (order, carried) = (self.operation.order, self.operation.carried::<M>().map(Room::on_host).transpose()?);
        let pass = crate::cpu::scan::Scan { is_exclusive: order.is_exclusive, carried };
        // SAFETY: the caller vouches for the arguments, and `check` for the states.
        unsafe { self.pass_on_cpu((cpu, reader, geometry), results, order, &pass) }
    }

    #[cfg(feature = "gpu")]
    fn with_line_call(
        &self,
        gpu: &Gpu,
        geometry: &Geometry,
        run: impl FnOnce(Option<&LineCall<'_>>) -> Result<()>,
    ) -> Result<()> {
        super::gpu::with_address(gpu, self.operation.carried::<M>(), |carried, has_uploads| {
            run(Some(&LineCall {
                has_uploads,
                ..LineCall::scan::<M>(&self.layout(geometry), self.operation.order, carried)
            }))
        })
    }
}
