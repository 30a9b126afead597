//! Which elements go to which result.

use std::mem::MaybeUninit;

use ndarray::Axis;

use super::arguments::List;
use crate::cpu::group::Batch;
use crate::cpu::reader::Reader;
use crate::cpu::{axis, row, segments};
use crate::monoid::stack::{Values, with_room_for};
use crate::plan::{Extent, Geometry, check_offsets};
use crate::{Cpu, Integer, ReduceOp, Result, Value};

/// It is a type, so that a program compiles only the CPU kernels of the calls that it makes.
pub trait Grouping {
    /// The output, or the state.
    type Result<M: ReduceOp>: Value;
    /// An offset or an id.
    type Offset: Integer;

    /// Checks the arguments against the shapes of the inputs.
    fn geometry(&self, extents: &[Extent]) -> Result<Geometry>;

    /// Writes every result.
    ///
    /// # Safety
    ///
    /// The geometry is this grouping's for the reader's inputs, and there is a place for each of its outputs.
    unsafe fn run_on_cpu<M: ReduceOp, R: Reader<Item = M::Input>>(
        &self,
        cpu: Cpu,
        reader: R,
        geometry: &Geometry,
        results: &mut [MaybeUninit<Self::Result<M>>],
    ) -> Result<()>;

    /// Where the result is a state, the index of its first element.
    fn fold_from(&self) -> Option<u64> {
        None
    }

    fn offsets(&self) -> Option<&List<'_, Self::Offset>> {
        None
    }

    /// Whether [`Self::ids`] gives any. Only then are a GPU's launches for groups compiled.
    const HAS_IDS: bool = false;

    /// The ids of groups, and the index of the first element.
    fn ids(&self) -> Option<(&List<'_, Self::Offset>, u64)> {
        None
    }
}

/// A grouping that has one result, for every element.
pub trait Total: Grouping {
    fn result<M: ReduceOp>(state: M) -> Self::Result<M>;
}

/// Every element, to an output.
#[derive(Debug)]
pub struct Whole;

/// Every element from this index on, to a state.
#[derive(Debug)]
pub struct Fold(pub u64);

macro_rules! total {
    ($grouping:ty, $result:ty, |$this:pat_param| $fold_from:expr, |$state:ident| $finish:expr) => {
        impl Grouping for $grouping {
            type Result<M: ReduceOp> = $result;
            type Offset = u64;

            fn geometry(&self, extents: &[Extent]) -> Result<Geometry> {
                Geometry::whole(extents)
            }

            unsafe fn run_on_cpu<M: ReduceOp, R: Reader<Item = M::Input>>(
                &self,
                cpu: Cpu,
                reader: R,
                geometry: &Geometry,
                results: &mut [MaybeUninit<$result>],
            ) -> Result<()> {
                // SAFETY: the caller vouches for the geometry.
                let state = unsafe { row::fold_all::<M, R>(cpu, reader, geometry, self.fold_from().unwrap_or(0)) };
                results[0].write(Self::result(state));
                Ok(())
            }

            #[inline(always)]
            fn fold_from(&self) -> Option<u64> {
                let $this = self;
                $fold_from
            }
        }

        impl Total for $grouping {
            #[inline(always)]
            fn result<M: ReduceOp>($state: M) -> $result {
                $finish
            }
        }
    };
}

total!(Whole, M::Output, |_| None, |state| state.finish());
total!(Fold, M, |Fold(first)| Some(*first), |state| state);

/// The elements along these axes, for each position on the others.
#[derive(Debug)]
pub struct Along<'a>(pub &'a [Axis]);

impl Grouping for Along<'_> {
    type Result<M: ReduceOp> = M::Output;
    type Offset = u64;

    fn geometry(&self, extents: &[Extent]) -> Result<Geometry> {
        Geometry::along(extents, self.0)
    }

    unsafe fn run_on_cpu<M: ReduceOp, R: Reader<Item = M::Input>>(
        &self,
        cpu: Cpu,
        reader: R,
        geometry: &Geometry,
        results: &mut [MaybeUninit<M::Output>],
    ) -> Result<()> {
        // SAFETY: the caller vouches for the geometry and the room.
        unsafe { axis::reduce::<M, R>(cpu, reader, geometry, results) };
        Ok(())
    }
}

/// The elements between each two offsets.
#[derive(Debug)]
pub struct Segments<'a, O>(pub List<'a, O>);

impl<O: Integer> Grouping for Segments<'_, O> {
    type Result<M: ReduceOp> = M::Output;
    type Offset = O;

    fn geometry(&self, extents: &[Extent]) -> Result<Geometry> {
        match &self.0 {
            List::Host(offsets) => {
                let geometry = Geometry::segments(extents, offsets.len())?;
                check_offsets(offsets, geometry.len).map(|()| geometry)
            }
            #[cfg(feature = "gpu")]
            List::Device(offsets) => Geometry::segments(extents, offsets.listed("offsets")?),
        }
    }

    unsafe fn run_on_cpu<M: ReduceOp, R: Reader<Item = M::Input>>(
        &self,
        cpu: Cpu,
        reader: R,
        geometry: &Geometry,
        results: &mut [MaybeUninit<M::Output>],
    ) -> Result<()> {
        // SAFETY: the caller vouches for the geometry, whose making checked these offsets.
        unsafe { segments::reduce::<M, R, O>(cpu, reader, geometry, self.0.on_host()?, results) };
        Ok(())
    }

    fn offsets(&self) -> Option<&List<'_, O>> {
        Some(&self.0)
    }
}

/// The elements with each id below `groups`. The first element has the index `first`.
#[derive(Debug)]
pub struct ById<'a, Id> {
    pub ids: List<'a, Id>,
    pub groups: usize,
    pub first: u64,
}

impl<Id: Integer> Grouping for ById<'_, Id> {
    type Result<M: ReduceOp> = M::Output;
    type Offset = Id;

    const HAS_IDS: bool = true;

    /// Each back end checks the ids as it reads them.
    fn geometry(&self, extents: &[Extent]) -> Result<Geometry> {
        Geometry::groups(extents, (self.ids.len(), "ids"), self.groups)
    }

    unsafe fn run_on_cpu<M: ReduceOp, R: Reader<Item = M::Input>>(
        &self,
        cpu: Cpu,
        reader: R,
        geometry: &Geometry,
        results: &mut [MaybeUninit<M::Output>],
    ) -> Result<()> {
        // SAFETY: the caller vouches for the geometry.
        let batch = unsafe { Batch::new(cpu, reader, geometry, self.ids.on_host()?, self.first) };
        with_room_for::<Values<M>, _>(|| batch.reduce::<M>(results))
    }

    fn ids(&self) -> Option<(&List<'_, Id>, u64)> {
        Some((&self.ids, self.first))
    }
}
