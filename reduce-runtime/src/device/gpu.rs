//! Executing a plan on a GPU, which waits for the results, and on a queue, which does not.

use super::Input;
use super::arguments::List;
use super::executor::{Executor, Plan, Room};
use super::grouping::Grouping;
use crate::cuda::{Operands, Queue, RawIds, RawOffsets, Request};
use crate::plan::{check_ids, check_offsets};
use crate::{Error, Gpu, ReduceOp, Result, Scalar};

/// Calls `run` with the plan as the GPU takes it. Whatever is in host memory is copied for as long as `run` takes.
fn with_request<M: ReduceOp, I: Input<M::Input>, G: Grouping>(
    gpu: &Gpu,
    plan: &Plan<'_, I, G>,
    run: impl FnOnce(&Request<'_>) -> Result<()>,
) -> Result<()> {
    let mut operands = Operands::new(gpu);
    plan.input.push_operands(&mut operands)?;
    let of_copies = operands.has_uploads().then(|| plan.grouping.geometry(&operands.extents)).transpose()?;
    let uploaded;
    let offsets = match plan.grouping.offsets() {
        Some(List::Host(offsets)) => {
            uploaded = gpu.upload(&offsets.iter().map(|offset| offset.cast()).collect::<Vec<u64>>())?;
            Some(RawOffsets::of(gpu, &uploaded.view())?)
        }
        Some(List::Device(offsets)) => Some(RawOffsets::of(gpu, offsets)?),
        None => None,
    };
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
    run(&Request { operands: &operands, geometry, offsets, ids, fold_from: plan.grouping.fold_from() })
}

// SAFETY: `run_to_host` writes every result, after the kernels have succeeded.
unsafe impl Executor for Gpu {
    unsafe fn execute<M: ReduceOp, I: Input<M::Input>, G: Grouping>(
        &self,
        plan: Plan<'_, I, G>,
        room: Room<'_, G::Result<M>>,
    ) -> Result<()> {
        // SAFETY: the input is `M`'s, the grouping gives the type of the results, and the caller vouches for the room.
        let outcome = with_request::<M, I, G>(self, &plan, |request| unsafe {
            match room {
                Room::Host(results) => self.run_to_host::<M, _>(request, results),
                Room::Device(results) => self.run_to_device::<M, _>(request, &results),
            }
        });
        // A kernel only reports that an offset or an id is wrong. The host can name it.
        if let (Err(Error::Input(_) | Error::Fault(_)), Some(List::Device(offsets))) =
            (&outcome, plan.grouping.offsets())
        {
            RawOffsets::of(self, offsets)?;
            check_offsets(&offsets.download("offsets")?, plan.geometry.len)?;
        }
        match (&outcome, plan.grouping.ids()) {
            (Err(Error::Input(_) | Error::Fault(_)), Some((List::Host(ids), _))) => {
                check_ids(ids, plan.geometry.outputs)?
            }
            (Err(Error::Input(_) | Error::Fault(_)), Some((List::Device(ids), _))) if ids.is_on(self) => {
                check_ids(&ids.download("ids")?, plan.geometry.outputs)?;
            }
            _ => {}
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
    unsafe fn execute<M: ReduceOp, I: Input<M::Input>, G: Grouping>(
        &self,
        plan: Plan<'_, I, G>,
        room: Room<'_, G::Result<M>>,
    ) -> Result<()> {
        with_request::<M, I, G>(self.0.gpu, &plan, |request| match room {
            Room::Device(results)
                if !request.operands.has_uploads()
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
