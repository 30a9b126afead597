//! What differs between devices: how a checked plan is executed.

use super::Destination;
use super::Input;
use super::grouping::Runs;
use crate::cpu::places::Places;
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
    Host(Places<'a, T>),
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
    pub unsafe fn cast<U>(&self) -> Room<'a, U> {
        match self {
            // SAFETY: a field that is as large as its struct starts it, so the two types have the same bytes.
            Self::Host(places) => Room::Host(unsafe { places.cast() }),
            #[cfg(feature = "gpu")]
            Self::Device(view) => Room::Device(view.cast()),
        }
    }

    /// The same places. Writing to them is unsafe, so the writer answers for the two.
    pub fn alias(&self) -> Self {
        // SAFETY: the type is the same.
        unsafe { self.cast() }
    }

    pub fn on_host(self) -> Result<Places<'a, T>> {
        match self {
            Self::Host(places) => Ok(places),
            #[cfg(feature = "gpu")]
            Self::Device(_) => Err(super::stored::not_on_host()),
        }
    }
}

impl<'a, T> From<Destination<'a, T>> for Room<'a, T> {
    fn from(destination: Destination<'a, T>) -> Self {
        match destination {
            Destination::Host(values) => Self::Host(Places::over(values)),
            #[cfg(feature = "gpu")]
            Destination::Device(view) => Self::Device(view),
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
    unsafe fn execute<M: ReduceOp, I: Input<M::Input>, G: Runs<M>>(
        &self,
        plan: Plan<'_, I, G>,
        room: Room<'_, G::Result>,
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
    unsafe fn execute<M: ReduceOp, I: Input<M::Input>, G: Runs<M>>(
        &self,
        plan: Plan<'_, I, G>,
        room: Room<'_, G::Result>,
    ) -> Result<()> {
        // SAFETY: the caller vouches for the geometry and the room.
        unsafe { plan.grouping.run_on_cpu(*self, plan.input.reader()?, plan.geometry, room.on_host()?) }
    }

    #[inline(always)]
    fn fold_short<M: ReduceOp, I: Input<M::Input>>(&self, input: &I, first_index: u64) -> Option<M> {
        let mut len = None;
        let (reader, len) = (input.flat_reader(&mut len, true)?, len?);
        if len > row::block_len::<M>() || I::Reader::INPUTS > MAX_INPUTS {
            return None;
        }
        // SAFETY: every input is a slice of this length, or a splat.
        Some(unsafe { row::fold_block(*self, reader, len, first_index, false) })
    }
}
