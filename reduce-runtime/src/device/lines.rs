//! The lines of a call that gives a result for each element.

use std::ops::RangeFull;

use ndarray::Axis;

use super::arguments::List;
use super::grouping::{Grouping, Segments};
use super::{Input, Offsets, run};
#[cfg(feature = "gpu")]
use crate::Gpu;
use crate::cpu::lines::{Lines, Pass};
use crate::cpu::places::Places;
use crate::cpu::reader::Reader;
use crate::plan::{Extent, Geometry, ResultLayout, check_cover};
use crate::{Cpu, Integer, ReduceOp, Result};

/// The lines that a call runs along: `..` for the whole input in row-major order, an `Axis`, or [`segments`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not name the lines of a call",
    note = "pass `..` for the whole input, `Axis(k)`, or `segments(&offsets)`"
)]
pub trait Over {
    #[doc(hidden)]
    type Offset: Integer;

    #[doc(hidden)]
    fn cut(&self) -> Result<Cut<'_, Self::Offset>>;
}

#[derive(Debug)]
pub enum Cut<'a, O> {
    Whole,
    Along(Axis),
    Segments(Segments<'a, O>),
}

impl Over for RangeFull {
    type Offset = u64;

    fn cut(&self) -> Result<Cut<'_, u64>> {
        Ok(Cut::Whole)
    }
}

impl Over for Axis {
    type Offset = u64;

    fn cut(&self) -> Result<Cut<'_, u64>> {
        Ok(Cut::Along(*self))
    }
}

/// The lines that [`segments`] names.
#[derive(Clone, Copy, Debug)]
pub struct Segmented<O>(O);

/// The n segments between n + 1 offsets, which run from zero to the input's length.
pub fn segments<O: Offsets>(offsets: O) -> Segmented<O> {
    Segmented(offsets)
}

impl<O: Offsets> Over for Segmented<O> {
    type Offset = O::Offset;

    fn cut(&self) -> Result<Cut<'_, O::Offset>> {
        self.0.list().map(|offsets| Cut::Segments(Segments(offsets)))
    }
}

/// What is done along each line.
pub trait Operation {
    /// Checks its own arguments.
    fn check(&self, _geometry: &Geometry) -> Result<()> {
        Ok(())
    }

    /// As [`Grouping::check_on_host`].
    #[cfg(feature = "gpu")]
    fn check_on_host(&self, _gpu: &Gpu) -> Result<()> {
        Ok(())
    }
}

/// The grouping of every call that has lines.
#[derive(Debug)]
pub struct EachElement<'a, O, P> {
    pub cut: Cut<'a, O>,
    pub layout: ResultLayout,
    pub operation: P,
}

impl<'a, O: Integer, P> EachElement<'a, O, P> {
    /// For a result at every `step`th position.
    pub fn new<T>(input: &impl Input<T>, cut: Cut<'a, O>, step: usize, operation: P) -> Result<Self> {
        let axis = if let Cut::Along(axis) = cut { Some(axis) } else { None };
        Ok(Self { layout: ResultLayout::new(&run::extents(input)?, axis, step)?, cut, operation })
    }

    /// # Safety
    ///
    /// As for [`Runs::run_on_cpu`](super::grouping::Runs::run_on_cpu).
    pub unsafe fn pass_on_cpu<M: ReduceOp, S: Pass<M>>(
        &self,
        (cpu, reader, geometry): (Cpu, impl Reader<Item = M::Input>, &Geometry),
        results: Places<'_, S::Result>,
        is_from_right: bool,
        pass: &S,
    ) -> Result<()> {
        let offsets = if let Cut::Segments(Segments(offsets)) = &self.cut { Some(offsets.on_host()?) } else { None };
        let offset = offsets.map(|offsets| move |number: usize| offsets[number].cast::<usize>());
        let offsets = offset.as_ref().map(|offset| offset as _);
        // SAFETY: the caller vouches for the room and the geometry, whose making checked the offsets.
        unsafe { Lines { cpu, geometry, layout: &self.layout, offsets, is_from_right, results }.run(reader, pass) };
        Ok(())
    }
}

impl<O: Integer, P: Operation> Grouping for EachElement<'_, O, P> {
    type Offset = O;

    fn geometry(&self, extents: &[Extent]) -> Result<Geometry> {
        let geometry = match &self.cut {
            Cut::Whole => Geometry::whole(extents)?,
            Cut::Along(axis) => Geometry::along(extents, &[*axis])?,
            Cut::Segments(segments) => segments.geometry(extents)?,
        };
        if let Some(Ok(offsets)) = self.offsets().map(List::on_host) {
            check_cover(offsets, geometry.len)?;
        }
        self.operation.check(&geometry).map(|()| geometry)
    }

    fn result_shape<'a>(&'a self, _: &'a Geometry) -> &'a [usize] {
        &self.layout.shape
    }

    #[cfg(feature = "gpu")]
    fn check_on_host(&self, gpu: &Gpu, geometry: &Geometry) -> Result<()> {
        if let Some(offsets) = self.offsets().map(|offsets| offsets.copied_from(gpu)).transpose()?.flatten() {
            crate::plan::check_offsets(&offsets, geometry.len)?;
            check_cover(&offsets, geometry.len)?;
        }
        self.operation.check_on_host(gpu)
    }

    fn offsets(&self) -> Option<&List<'_, O>> {
        if let Cut::Segments(Segments(offsets)) = &self.cut { Some(offsets) } else { None }
    }
}
