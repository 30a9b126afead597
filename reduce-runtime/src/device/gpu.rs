//! Executing a plan on a GPU, which waits for the results, and on a queue, which does not.

use super::Input;
use super::arguments::List;
use super::executor::{Executor, Plan, Room};
use super::grouping::Runs;
use crate::cuda::{DeviceArray, Operands, Queue, RawIds, RawOffsets, Request};
use crate::{Error, Gpu, Integer, ReduceOp, Result, Value};

/// Offsets or bounds as a kernel reads them. Those in host memory are uploaded, and kept in `copies`.
pub fn raw_offsets<O: Integer>(
    gpu: &Gpu,
    offsets: &List<'_, O>,
    copies: &mut Vec<DeviceArray<u64>>,
) -> Result<RawOffsets> {
    match offsets {
        List::Device(offsets) => RawOffsets::of(gpu, offsets),
        List::Host(offsets) => {
            copies.push(gpu.upload(&offsets.iter().map(|offset| offset.cast()).collect::<Vec<u64>>())?);
            RawOffsets::of(gpu, &copies[copies.len() - 1].view())
        }
    }
}

/// Gives `run` the address of values that it may change, and says whether they are a copy, which then goes back.
pub fn with_address<T: Value>(
    gpu: &Gpu,
    values: Option<Room<'_, T>>,
    run: impl FnOnce(Option<u64>, bool) -> Result<()>,
) -> Result<()> {
    match values {
        None => run(None, false),
        Some(Room::Device(values)) => run(Some(values.address_on(gpu)?), false),
        Some(Room::Host(values)) => {
            // SAFETY: a destination holds values, and the call has borrowed it.
            let values = unsafe { std::slice::from_raw_parts_mut(values.at(0), values.len()) };
            let copy = gpu.upload(&*values)?;
            run(Some(copy.address()), true)?;
            copy.to_vec().map(|changed| values.copy_from_slice(&changed))
        }
    }
}

/// Calls `run` with the plan as the GPU takes it. Whatever is in host memory is copied for as long as `run` takes.
fn with_request<M: ReduceOp, I: Input<M::Input>, G: Runs<M>>(
    gpu: &Gpu,
    plan: &Plan<'_, I, G>,
    run: impl FnOnce(&Request<'_>) -> Result<()>,
) -> Result<()> {
    let mut operands = Operands::new(gpu);
    plan.input.push_operands(&mut operands)?;
    let of_copies = operands.has_uploads().then(|| plan.grouping.geometry(&operands.extents)).transpose()?;
    let mut copies = Vec::new();
    let offsets = plan.grouping.offsets().map(|offsets| raw_offsets(gpu, offsets, &mut copies)).transpose()?;
    let uploaded_ids;
    let ids = if const { G::HAS_IDS } {
        match plan.grouping.ids() {
            Some((List::Host(ids), first)) => {
                uploaded_ids = gpu.upload(*ids)?;
                Some(RawIds::of::<M, _>(gpu, &uploaded_ids.view(), first)?)
            }
            Some((List::Device(ids), first)) => Some(RawIds::of::<M, _>(gpu, ids, first)?),
            None => None,
        }
    } else {
        None
    };
    let geometry = of_copies.as_ref().unwrap_or(plan.geometry);
    let fold_from = plan.grouping.fold_from();
    plan.grouping.with_line_call(gpu, plan.geometry, |lines| {
        run(&Request { operands: &operands, geometry, offsets, ids, lines, fold_from })
    })
}

// SAFETY: `run_to_host` writes every result, after the kernels have succeeded.
unsafe impl Executor for Gpu {
    unsafe fn execute<M: ReduceOp, I: Input<M::Input>, G: Runs<M>>(
        &self,
        plan: Plan<'_, I, G>,
        room: Room<'_, G::Result>,
    ) -> Result<()> {
        // SAFETY: the input is `M`'s, the grouping gives the type of the results, and the caller vouches for the room.
        // An input in host memory has been copied by then.
        let outcome = with_request::<M, I, G>(self, &plan, |request| unsafe {
            match room {
                Room::Host(results) => self.run_to_host::<M, _>(request, results.into_slice()),
                Room::Device(results) => self.run_to_device::<M, _>(request, &results),
            }
        });
        // With no results, no kernel has checked anything.
        let is_unchecked = outcome.is_ok() && plan.grouping.result_shape(plan.geometry).contains(&0);
        if is_unchecked || matches!(outcome, Err(Error::Input(_) | Error::Fault(_))) {
            plan.grouping.check_on_host(self, plan.geometry)?;
        }
        outcome
    }

    fn gpu(&self) -> Option<&Gpu> {
        Some(self)
    }
}

/// A queue as a device. It is private, since only the calls that leave their results on the GPU can be enqueued.
#[derive(Debug)]
pub struct Enqueuing<'a>(pub &'a Queue<'a>);

// SAFETY: it refuses host memory.
unsafe impl Executor for Enqueuing<'_> {
    unsafe fn execute<M: ReduceOp, I: Input<M::Input>, G: Runs<M>>(
        &self,
        plan: Plan<'_, I, G>,
        room: Room<'_, G::Result>,
    ) -> Result<()> {
        with_request::<M, I, G>(self.0.gpu, &plan, |request| match room {
            Room::Device(results)
                if !request.operands.has_uploads()
                    && !request.lines.is_some_and(|lines| lines.has_uploads)
                    && !matches!(
                        plan.grouping.offsets().or(plan.grouping.ids().map(|(ids, _)| ids)),
                        Some(List::Host(_))
                    ) =>
            {
                // SAFETY: as for a `Gpu`, and the request holds no copy that would drop before the kernels run.
                unsafe { self.0.enqueue::<M, _>(request, &results) }
            }
            _ => Err(Error::Input(
                "a queue reads and writes only the GPU's memory, and takes at most one column with nulls".to_owned(),
            )),
        })
    }
}
