//! Which elements go to which result.

use std::borrow::Cow;

use ndarray::Axis;

use super::arguments::List;
use crate::cpu::group::Batch;
use crate::cpu::places::Places;
use crate::cpu::reader::Reader;
use crate::cpu::{axis, row, segments};
#[cfg(feature = "gpu")]
use crate::cuda::{Gpu, LineCall};
use crate::monoid::stack::{Values, with_room_for};
use crate::ops::Masked;
use crate::plan::{Extent, Geometry, Shape, check_offsets};
use crate::{Cpu, Integer, ReduceOp, Result, Value};

/// It is a type, so that a program compiles only the CPU kernels of the calls that it makes.
pub trait Grouping {
    /// An offset or an id.
    type Offset: Integer;

    /// Checks the shapes of the inputs.
    fn geometry(&self, extents: &[Extent]) -> Result<Geometry>;

    /// Checks the other arguments against those. A geometry is the grouping's only once it has passed.
    #[inline]
    fn check(&self, _geometry: &Geometry) -> Result<()> {
        Ok(())
    }

    #[inline]
    fn result_shape<'a>(&self, geometry: &'a Geometry) -> Cow<'a, Shape> {
        Cow::Borrowed(&geometry.output_shape)
    }

    /// A kernel only reports that something in a GPU's memory is wrong. This finds it, and names it.
    #[cfg(feature = "gpu")]
    fn check_on_host(&self, _gpu: &Gpu, _geometry: &Geometry) -> Result<()> {
        Ok(())
    }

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

/// How a grouping runs one monoid.
pub trait Runs<M: ReduceOp>: Grouping {
    /// The output, the state, or a mapped element.
    type Result: Value;

    /// Writes every result.
    ///
    /// # Safety
    ///
    /// The geometry is this grouping's for the reader's inputs, and there is a place for each result. Only a scan or a map
    /// may have its input as those places.
    unsafe fn run_on_cpu<R: Reader<Item = M::Input>>(
        &self,
        cpu: Cpu,
        reader: R,
        geometry: &Geometry,
        results: Places<'_, Self::Result>,
    ) -> Result<()>;

    /// Calls `run`, with what a GPU needs to know if each element has a result.
    #[cfg(feature = "gpu")]
    fn with_line_call(
        &self,
        _gpu: &Gpu,
        _geometry: &Geometry,
        run: impl FnOnce(Option<&LineCall<'_>>) -> Result<()>,
    ) -> Result<()> {
        run(None)
    }
}

pub type ResultOf<G, M> = <G as Runs<M>>::Result;

/// A grouping that runs a monoid with nulls or without.
pub trait Call<M: ReduceOp>: Runs<M> + Runs<Masked<M>> {}

impl<M: ReduceOp, G: Runs<M> + Runs<Masked<M>>> Call<M> for G {}

/// A grouping that has one result, for every element.
pub trait Total<M: ReduceOp>: Call<M> {
    fn result(state: M) -> ResultOf<Self, M>;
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
            type Offset = u64;

            fn geometry(&self, extents: &[Extent]) -> Result<Geometry> {
                Geometry::whole(extents)
            }

            #[inline(always)]
            fn fold_from(&self) -> Option<u64> {
                let $this = self;
                $fold_from
            }
        }

        impl<M: ReduceOp> Runs<M> for $grouping {
            type Result = $result;

            unsafe fn run_on_cpu<R: Reader<Item = M::Input>>(
                &self,
                cpu: Cpu,
                reader: R,
                geometry: &Geometry,
                results: Places<'_, $result>,
            ) -> Result<()> {
                // SAFETY: the caller vouches for the geometry and the room.
                unsafe {
                    let state = row::fold_all::<M, R>(cpu, reader, geometry, self.fold_from().unwrap_or(0));
                    results.at(0).write(<Self as Total<M>>::result(state));
                }
                Ok(())
            }
        }

        impl<M: ReduceOp> Total<M> for $grouping {
            #[inline(always)]
            fn result($state: M) -> $result {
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
    type Offset = u64;

    fn geometry(&self, extents: &[Extent]) -> Result<Geometry> {
        Geometry::along(extents, self.0)
    }
}

impl<M: ReduceOp> Runs<M> for Along<'_> {
    type Result = M::Output;

    unsafe fn run_on_cpu<R: Reader<Item = M::Input>>(
        &self,
        cpu: Cpu,
        reader: R,
        geometry: &Geometry,
        results: Places<'_, M::Output>,
    ) -> Result<()> {
        // SAFETY: the caller vouches for the geometry and the room.
        unsafe { axis::reduce::<M, R>(cpu, reader, geometry, results.into_slice()) };
        Ok(())
    }
}

/// The elements between each two offsets.
#[derive(Debug)]
pub struct Segments<'a, O>(pub List<'a, O>);

impl<O: Integer> Grouping for Segments<'_, O> {
    type Offset = O;

    fn geometry(&self, extents: &[Extent]) -> Result<Geometry> {
        match &self.0 {
            List::Host(offsets) => Geometry::segments(extents, offsets.len()),
            #[cfg(feature = "gpu")]
            List::Device(offsets) => Geometry::segments(extents, offsets.listed("offsets")?),
        }
    }

    fn check(&self, geometry: &Geometry) -> Result<()> {
        match &self.0 {
            List::Host(offsets) => check_offsets(offsets, geometry.len),
            // The kernel checks them.
            #[cfg(feature = "gpu")]
            List::Device(_) => Ok(()),
        }
    }

    #[cfg(feature = "gpu")]
    fn check_on_host(&self, gpu: &Gpu, geometry: &Geometry) -> Result<()> {
        self.0.copied_from(gpu)?.map_or(Ok(()), |offsets| check_offsets(&offsets, geometry.len))
    }

    fn offsets(&self) -> Option<&List<'_, O>> {
        Some(&self.0)
    }
}

impl<M: ReduceOp, O: Integer> Runs<M> for Segments<'_, O> {
    type Result = M::Output;

    unsafe fn run_on_cpu<R: Reader<Item = M::Input>>(
        &self,
        cpu: Cpu,
        reader: R,
        geometry: &Geometry,
        results: Places<'_, M::Output>,
    ) -> Result<()> {
        // SAFETY: the caller vouches for the room and the geometry, against which these offsets are checked.
        unsafe { segments::reduce::<M, R, O>(cpu, reader, geometry, self.0.on_host()?, results.into_slice()) };
        Ok(())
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
    type Offset = Id;

    const HAS_IDS: bool = true;

    /// Each back end checks the ids as it reads them.
    fn geometry(&self, extents: &[Extent]) -> Result<Geometry> {
        Geometry::groups(extents, (self.ids.len(), "ids"), self.groups)
    }

    #[cfg(feature = "gpu")]
    fn check_on_host(&self, gpu: &Gpu, _: &Geometry) -> Result<()> {
        self.ids.copied_from(gpu)?.map_or(Ok(()), |ids| crate::plan::check_ids(&ids, self.groups))
    }

    fn ids(&self) -> Option<(&List<'_, Id>, u64)> {
        Some((&self.ids, self.first))
    }
}

impl<M: ReduceOp, Id: Integer> Runs<M> for ById<'_, Id> {
    type Result = M::Output;

    unsafe fn run_on_cpu<R: Reader<Item = M::Input>>(
        &self,
        cpu: Cpu,
        reader: R,
        geometry: &Geometry,
        results: Places<'_, M::Output>,
    ) -> Result<()> {
        // SAFETY: the caller vouches for the geometry and the room.
        let (batch, results) =
            unsafe { (Batch::new(cpu, reader, geometry, self.ids.on_host()?, self.first), results.into_slice()) };
        with_room_for::<Values<M>, _>(|| batch.reduce::<M>(results))
    }
}
