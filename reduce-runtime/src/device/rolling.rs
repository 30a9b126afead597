//! Rolling values: their windows, and how each back end is asked for them.

use ndarray::Axis;

use super::Offsets;
use super::arguments::List;
use super::grouping::{Runs, Segments};
use super::lines::{Cut, EachElement, Operation, Over};
use crate::cpu::places::Places;
use crate::cpu::reader::Reader;
use crate::cpu::window::Rolling;
#[cfg(feature = "gpu")]
use crate::cuda::{Gpu, LineCall, RawOffsets};
use crate::plan::{
    Geometry, ScanOrder, check_bound_count, check_bounds, check_cover, check_offsets, push_starts, room_for,
};
use crate::{Cpu, Error, Integer, ReduceOp, Result, Scalar, Window};

/// The windows of [`rolling`](crate::rolling): a width, a [`Window`], or [`Bounds`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not describe windows",
    note = "pass a width as a `usize`, a `Window`, `since(&starts)` or `between(&starts, &ends)`"
)]
pub trait Windows {
    #[doc(hidden)]
    type Bound: Integer;

    #[doc(hidden)]
    fn spans(&self) -> Result<Spans<'_, Self::Bound>>;
}

#[derive(Debug)]
#[allow(clippy::large_enum_variant, reason = "a call has one")]
pub enum Spans<'a, B> {
    Fixed(Window),
    Between(List<'a, B>, Option<List<'a, B>>),
}

impl Windows for usize {
    type Bound = u64;

    fn spans(&self) -> Result<Spans<'_, u64>> {
        Ok(Spans::Fixed(Window::trailing(*self)))
    }
}

impl Windows for Window {
    type Bound = u64;

    fn spans(&self) -> Result<Spans<'_, u64>> {
        Ok(Spans::Fixed(*self))
    }
}

/// Windows whose bounds vary, from [`since`] or [`between`].
///
/// Along an axis, there are bounds for each position on it. Otherwise there are bounds for each element, they are
/// positions in the whole input, and a window is cut to its element's segment. Bounds must not fall.
#[derive(Clone, Copy, Debug)]
pub struct Bounds<L> {
    starts: L,
    ends: Option<L>,
}

/// Window `i` holds the positions `starts[i]..=i`. [`starts_within`] finds those for a span of time.
pub fn since<L: Offsets>(starts: L) -> Bounds<L> {
    Bounds { starts, ends: None }
}

/// Window `i` holds the positions `starts[i]..ends[i]`.
pub fn between<L: Offsets>(starts: L, ends: L) -> Bounds<L> {
    Bounds { starts, ends: Some(ends) }
}

impl<L: Offsets> Windows for Bounds<L> {
    type Bound = L::Offset;

    fn spans(&self) -> Result<Spans<'_, L::Offset>> {
        Ok(Spans::Between(self.starts.list()?, self.ends.as_ref().map(L::list).transpose()?))
    }
}

/// For [`since`]: the position of the first time that is less than `span` before each. `over` is `..` or `segments`.
///
/// # Errors
///
/// When the span is not positive, the times fall within a line, or the offsets are wrong.
pub fn starts_within<T: Integer>(times: &[T], over: impl Over, span: T) -> Result<Vec<u64>> {
    if span <= T::ZERO {
        return Err(Error::Input(format!("a window's span is {span:?}; it must be at least 1")));
    }
    let mut starts = room_for(times.len())?;
    let offsets = match over.cut()? {
        Cut::Segments(Segments(offsets)) => offsets.on_host()?,
        Cut::Along(Axis(axis @ 1..)) => return Err(Error::Input(format!("times have one axis, and no axis {axis}"))),
        Cut::Along(_) | Cut::Whole => return push_starts(times, span, 0, &mut starts).map(|()| starts),
    };
    check_offsets(offsets, times.len()).and_then(|()| check_cover(offsets, times.len()))?;
    for ends in offsets.windows(2) {
        push_starts(&times[ends[0].cast()..ends[1].cast()], span, ends[0].cast(), &mut starts)?;
    }
    Ok(starts)
}

pub(super) fn grouping<'a, O: Over, W: Windows>(
    over: &'a O,
    windows: &'a W,
) -> Result<EachElement<'a, O::Offset, Spans<'a, W::Bound>>> {
    let (cut, spans) = (over.cut()?, windows.spans()?);
    if let Spans::Fixed(window) = spans {
        window.check(matches!(cut, Cut::Segments(_)))?;
    }
    Ok(EachElement { cut, operation: spans })
}

impl<B: Integer> Operation for Spans<'_, B> {
    fn step(&self) -> usize {
        if let Self::Fixed(window) = self { window.step } else { 1 }
    }

    fn check(&self, geometry: &Geometry) -> Result<()> {
        let Self::Between(starts, ends) = self else { return Ok(()) };
        check_bound_count("starts", starts.len(), geometry.len)?;
        check_bound_count("ends", ends.as_ref().unwrap_or(starts).len(), geometry.len)?;
        match (starts.on_host(), ends.as_ref().map(List::on_host).transpose()) {
            (Ok(starts), Ok(ends)) => check_bounds(starts, ends),
            // The kernel checks those on a GPU.
            _ => Ok(()),
        }
    }

    #[cfg(feature = "gpu")]
    fn check_on_host(&self, gpu: &Gpu) -> Result<()> {
        let Self::Between(starts, ends) = self else { return Ok(()) };
        match (starts.copied_from(gpu)?, ends.as_ref().map(|ends| ends.copied_from(gpu)).transpose()?) {
            (None, _) | (_, Some(None)) => Ok(()),
            (Some(starts), ends) => check_bounds(&starts, ends.flatten().as_deref()),
        }
    }
}

impl<M: ReduceOp, O: Integer, B: Integer> Runs<M> for EachElement<'_, O, Spans<'_, B>> {
    type Result = M::Output;

    unsafe fn run_on_cpu<R: Reader<Item = M::Input>>(
        &self,
        cpu: Cpu,
        reader: R,
        geometry: &Geometry,
        results: Places<'_, M::Output>,
    ) -> Result<()> {
        let bounds;
        let pass = match &self.operation {
            Spans::Fixed(window) => Rolling::Fixed(*window),
            Spans::Between(starts, ends) => {
                let (starts, ends) = (starts.on_host()?, ends.as_ref().map(List::on_host).transpose()?);
                bounds = move |at: usize| starts[at].cast()..ends.map_or(at + 1, |ends| ends[at].cast());
                Rolling::Between(&bounds)
            }
        };
        // SAFETY: the caller vouches for the arguments, and the results are not the input.
        unsafe { self.pass_on_cpu::<M>((cpu, reader, geometry), results, ScanOrder::default(), &pass) }
    }

    #[cfg(feature = "gpu")]
    fn with_line_call(
        &self,
        gpu: &Gpu,
        geometry: &Geometry,
        run: impl FnOnce(Option<&LineCall<'_>>) -> Result<()>,
    ) -> Result<()> {
        let layout = self.layout(geometry);
        let (starts, ends) = match &self.operation {
            Spans::Fixed(window) => return run(Some(&LineCall::windows::<M>(&layout, *window))),
            Spans::Between(starts, ends) => (starts, ends),
        };
        let mut copies = Vec::new();
        let mut raw = |bounds| -> Result<RawOffsets> { super::gpu::raw_offsets(gpu, bounds, &mut copies) };
        let call = LineCall::bounds::<M>(&layout, raw(starts)?, ends.as_ref().map(raw).transpose()?);
        run(Some(&LineCall { has_uploads: !copies.is_empty(), ..call }))
    }
}
