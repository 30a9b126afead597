//! The lines of a call that gives a result for each element.

use std::borrow::Cow;
use std::ops::RangeFull;

use ndarray::Axis;

use super::Offsets;
use super::arguments::List;
use super::grouping::{Grouping, Segments};
#[cfg(feature = "gpu")]
use crate::Gpu;
use crate::cpu::lines::{Lines, Pass};
use crate::cpu::places::Places;
use crate::cpu::reader::Reader;
use crate::plan::{Extent, Geometry, ResultLayout, ScanOrder, Shape, check_cover};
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
    /// From one position that has a result to the next.
    fn step(&self) -> usize {
        1
    }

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
    pub operation: P,
}

impl<O: Integer, P: Operation> EachElement<'_, O, P> {
    #[inline]
    pub fn layout(&self, geometry: &Geometry) -> ResultLayout {
        let axis = if let Cut::Along(axis) = self.cut { Some(axis) } else { None };
        ResultLayout::new(geometry, axis, self.operation.step())
    }

    /// # Safety
    ///
    /// As for [`Runs::run_on_cpu`](super::grouping::Runs::run_on_cpu).
    pub unsafe fn pass_on_cpu<M: ReduceOp>(
        &self,
        (cpu, reader, geometry): (Cpu, impl Reader<Item = M::Input>, &Geometry),
        results: Places<'_, M::Output>,
        order: ScanOrder,
        pass: &impl Pass<M>,
    ) -> Result<()> {
        let offsets = if let Cut::Segments(Segments(offsets)) = &self.cut { Some(offsets.on_host()?) } else { None };
        let offset = offsets.map(|offsets| move |number: usize| offsets[number].cast::<usize>());
        let offsets = offset.as_ref().map(|offset| offset as _);
        // SAFETY: the caller vouches for the room and the geometry, against which the offsets are checked.
        unsafe { Lines { cpu, geometry, layout: &self.layout(geometry), offsets, order, results }.run(reader, pass) };
        Ok(())
    }
}

impl<O: Integer, P: Operation> Grouping for EachElement<'_, O, P> {
    type Offset = O;

    #[inline]
    fn geometry(&self, extents: &[Extent]) -> Result<Geometry> {
        match &self.cut {
            Cut::Whole => Geometry::whole(extents),
            Cut::Along(axis) => Geometry::along(extents, &[*axis]),
            Cut::Segments(segments) => segments.geometry(extents),
        }
    }

    fn check(&self, geometry: &Geometry) -> Result<()> {
        if let Cut::Segments(segments @ Segments(List::Host(offsets))) = &self.cut {
            segments.check(geometry)?;
            check_cover(offsets, geometry.len)?;
        }
        self.operation.check(geometry)
    }

    #[inline]
    fn result_shape<'a>(&self, geometry: &'a Geometry) -> Cow<'a, Shape> {
        Cow::Owned(self.layout(geometry).shape)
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
