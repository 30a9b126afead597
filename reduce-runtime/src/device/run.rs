//! The path of every call: check the arguments, make room for the results, and execute.

use std::mem::MaybeUninit;

use ndarray::ArrayD;

use super::executor::{Executor, Plan, Room};
use super::grouping::{Call, ResultOf, Total};
use super::nulls::{Validity, WithValidity};
use super::resident::Memory;
use super::{Destination, Input, Resident};
use crate::cpu::places::Places;
use crate::monoid::size::check_state_size;
use crate::monoid::stack::{Values, with_room_for};
use crate::ops::Masked;
use crate::plan::{Extents, check_room, room_for};
use crate::{Error, ReduceOp, Result};

/// Runs a checked plan into the room that it is given, after checking that room's size.
type Execute<'a, T> = &'a dyn Fn(Room<'_, T>) -> Result<()>;

#[inline]
pub fn extents<T>(input: &impl Input<T>) -> Result<Extents> {
    let mut extents = Extents::new();
    input.push_extents(&mut extents).map(|()| extents)
}

/// Checks a call, and has `deliver` execute it. That is given the shape of the results.
#[inline]
fn checked<M: ReduceOp, I: Input<M::Input>, G: Call<M>, R>(
    executor: &impl Executor,
    input: &I,
    grouping: &G,
    deliver: impl FnOnce(&[usize], Execute<'_, ResultOf<G, M>>) -> Result<R>,
) -> Result<R> {
    const { check_state_size::<M>() };
    // Both are large, so they are used where they are made.
    let mut own = Extents::new();
    input.push_extents(&mut own)?;
    let geometry = grouping.geometry(&own);
    let geometry = geometry.as_ref().map_err(Error::clone)?;
    grouping.check(geometry)?;
    let shape = &grouping.result_shape(geometry)[..];
    deliver(shape, &|room| {
        check_room(room.len(), shape.iter().product())?;
        if const { I::IS_NULLABLE }
            && let Some(valid) = Validity::of(input)
        {
            let input = &WithValidity(input, &valid);
            let plan = Plan { input, grouping, geometry: &grouping.geometry(&extents(input)?)? };
            // SAFETY: the validity has the shape of one of the inputs, so the outputs are the same. `Masked<M>`
            // has `M`'s output, and `M` as its only field.
            return unsafe { executor.execute::<Masked<M>, _, G>(plan, room.cast()) };
        }
        // SAFETY: the geometry is this input's, and the room has been checked against it.
        unsafe { executor.execute::<M, I, G>(Plan { input, grouping, geometry }, room) }
    })
}

/// The one result of a grouping of every element. The error is boxed to keep a short fold's result in registers.
#[inline(always)]
pub fn to_value<M: ReduceOp, G: Total<M>>(
    executor: &impl Executor,
    input: &impl Input<M::Input>,
    grouping: G,
) -> Result<ResultOf<G, M>, Box<Error>> {
    with_room_for::<Values<M>, _>(
        #[inline(always)]
        move || match executor.fold_short::<M, _>(input, grouping.fold_from().unwrap_or(0)) {
            Some(state) => Ok(G::result(state)),
            None => planned_value::<M, G>(executor, input, grouping),
        },
    )
}

#[inline(never)]
fn planned_value<M: ReduceOp, G: Total<M>>(
    executor: &impl Executor,
    input: &impl Input<M::Input>,
    grouping: G,
) -> Result<ResultOf<G, M>, Box<Error>> {
    let mut result = [MaybeUninit::uninit()];
    checked::<M, _, G, _>(executor, input, &grouping, |_, execute| execute(Room::Host(Places::new(&mut result))))?;
    // SAFETY: an executor that succeeds has written every result.
    Ok(unsafe { result[0].assume_init() })
}

pub fn to_destination<M: ReduceOp, G: Call<M>>(
    executor: &impl Executor,
    input: &impl Input<M::Input>,
    grouping: G,
    destination: Destination<'_, ResultOf<G, M>>,
) -> Result<()> {
    to_room::<M, G>(executor, input, grouping, destination.into())
}

pub fn to_room<M: ReduceOp, G: Call<M>>(
    executor: &impl Executor,
    input: &impl Input<M::Input>,
    grouping: G,
    room: Room<'_, ResultOf<G, M>>,
) -> Result<()> {
    with_room_for::<Values<M>, _>(|| checked::<M, _, G, _>(executor, input, &grouping, |_, execute| execute(room)))
}

pub fn to_vec<M: ReduceOp, G: Call<M>>(
    executor: &impl Executor,
    input: &impl Input<M::Input>,
    grouping: G,
) -> Result<Vec<ResultOf<G, M>>> {
    checked::<M, _, G, _>(executor, input, &grouping, collected)
}

pub fn to_array<M: ReduceOp, G: Call<M>>(
    executor: &impl Executor,
    input: &impl Input<M::Input>,
    grouping: G,
) -> Result<ArrayD<ResultOf<G, M>>> {
    checked::<M, _, G, _>(executor, input, &grouping, |shape, execute| {
        let results = collected(shape, execute)?;
        // SAFETY: there is a result for each position, and the lengths are those of an array or of a list.
        Ok(unsafe { ArrayD::from_shape_vec_unchecked(shape, results) })
    })
}

fn collected<T>(shape: &[usize], execute: Execute<'_, T>) -> Result<Vec<T>> {
    let len = shape.iter().product();
    let mut results = room_for(len)?;
    execute(Room::Host(Places::new(&mut results.spare_capacity_mut()[..len])))?;
    // SAFETY: an executor that succeeds has written every result.
    unsafe { results.set_len(len) };
    Ok(results)
}

pub fn to_resident<M: ReduceOp, G: Call<M>>(
    executor: &impl Executor,
    input: &impl Input<M::Input>,
    grouping: G,
) -> Result<Resident<ResultOf<G, M>>> {
    #[cfg(feature = "gpu")]
    if let Some(gpu) = executor.gpu() {
        return checked::<M, _, G, _>(executor, input, &grouping, |shape, execute| {
            // SAFETY: the kernels write every result, or the array is dropped.
            let mut results = unsafe { crate::cuda::DeviceArray::uninit(&gpu.context, shape)? };
            execute(Room::Device(results.view_mut()))?;
            Ok(Resident(Memory::Device(results)))
        });
    }
    to_array::<M, G>(executor, input, grouping).map(|results| Resident(Memory::Host(results)))
}
