//! What differs between devices: how a checked plan is executed.

use std::mem::MaybeUninit;

use super::Input;
use super::grouping::Grouping;
use crate::cpu::reader::Reader;
use crate::cpu::row;
#[cfg(feature = "gpu")]
use crate::cuda::{DeviceViewMut, Gpu};
use crate::plan::{Geometry, MAX_INPUTS};
use crate::{Cpu, ReduceOp, Result};

/// A call whose arguments have been checked.
#[derive(Debug)]
pub struct Plan<'a, I, G> {
    pub input: &'a I,
    pub grouping: &'a G,
    pub geometry: &'a Geometry,
}

/// A place for each result.
#[derive(Debug)]
pub enum Room<'a, T> {
    Host(&'a mut [MaybeUninit<T>]),
    #[cfg(feature = "gpu")]
    Device(DeviceViewMut<'a, T>),
}

impl<'a, T> Room<'a, T> {
    pub fn len(&self) -> usize {
        match self {
            Self::Host(places) => places.len(),
            #[cfg(feature = "gpu")]
            Self::Device(view) => view.len,
        }
    }

    /// # Safety
    ///
    /// `U` is `T`, or a struct whose only field is `T`.
    pub unsafe fn cast<U>(self) -> Room<'a, U> {
        assert!(size_of::<T>() == size_of::<U>() && align_of::<T>() == align_of::<U>());
        match self {
            Self::Host(places) => {
                // SAFETY: a field that is as large as its struct starts it, so the two types have the same bytes.
                Room::Host(unsafe { std::slice::from_raw_parts_mut(places.as_mut_ptr().cast(), places.len()) })
            }
            #[cfg(feature = "gpu")]
            Self::Device(view) => Room::Device(view.cast()),
        }
    }
}

/// # Safety
///
/// When `execute` returns `Ok`, every place in host memory holds a result. It writes nothing there but whole results.
pub unsafe trait Executor {
    /// # Safety
    ///
    /// The geometry is the grouping's for this input, and the room has a place for each of its outputs.
    unsafe fn execute<M: ReduceOp, I: Input<M::Input>, G: Grouping>(
        &self,
        plan: Plan<'_, I, G>,
        room: Room<'_, G::Result<M>>,
    ) -> Result<()>;

    /// The state of an input that is so short that planning would cost more than folding it.
    #[inline(always)]
    fn fold_short<M: ReduceOp, I: Input<M::Input>>(&self, _input: &I, _first_index: u64) -> Option<M> {
        None
    }

    /// The GPU that holds this device's arrays.
    #[cfg(feature = "gpu")]
    fn gpu(&self) -> Option<&Gpu> {
        None
    }
}

// SAFETY: `run_on_cpu` writes every result.
unsafe impl Executor for Cpu {
    #[inline]
    unsafe fn execute<M: ReduceOp, I: Input<M::Input>, G: Grouping>(
        &self,
        plan: Plan<'_, I, G>,
        room: Room<'_, G::Result<M>>,
    ) -> Result<()> {
        match room {
            // SAFETY: the caller vouches for the geometry and the room.
            Room::Host(results) => unsafe {
                plan.grouping.run_on_cpu::<M, _>(*self, plan.input.reader()?, plan.geometry, results)
            },
            #[cfg(feature = "gpu")]
            Room::Device(_) => Err(super::stored::not_on_host()),
        }
    }

    #[inline(always)]
    fn fold_short<M: ReduceOp, I: Input<M::Input>>(&self, input: &I, first_index: u64) -> Option<M> {
        let mut len = None;
        let (reader, len) = (input.flat_reader(&mut len)?, len?);
        if len > row::block_len::<M>() || I::Reader::INPUTS > MAX_INPUTS {
            return None;
        }
        // SAFETY: every input is a slice of this length, or a splat.
        Some(unsafe { row::fold_block(*self, reader, len, first_index, false) })
    }
}
