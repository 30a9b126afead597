//! The lines of a call that gives a result for each element: finding them, and sharing them among threads.

mod lockstep;
mod sixteen;
mod strip;

use std::ops::Range;

pub use self::lockstep::{Lockstep, One, Team};
pub use self::sixteen::Sixteen;
use self::sixteen::Spacing;
use self::strip::Band;
pub use self::strip::Strip;
use super::Cpu;
use super::kernels::SQUARE;
use super::lanes::{BAND, LANES, fewest_lanes, has_lanes};
use super::places::Places;
use super::reader::Reader;
use super::threads::{is_worth_sharing, share};
use crate::monoid::stack::{Values, with_room_for};
use crate::plan::{Geometry, ResultLayout, ScanOrder, Strides, UNIT, locate};
use crate::{ReduceOp, Value};

/// The elements of one line, and the places of its results. Only [`Lines`] makes one, so all of them exist.
#[derive(Debug)]
pub struct Line<R, T> {
    pub cpu: Cpu,
    pub number: usize,
    /// The position in the input of a segment's first element.
    pub begin: usize,
    pub len: usize,
    /// The index of the first element.
    pub first: u64,
    pub(super) reader: R,
    pub(super) step: Strides,
    pub(super) results: *mut T,
    pub(super) result_step: isize,
}

// SAFETY: threads that share a line write the results of different positions.
unsafe impl<R: Sync, T: Send> Sync for Line<R, T> {}

impl<R: Copy, T> Clone for Line<R, T> {
    fn clone(&self) -> Self {
        Self { ..*self }
    }
}

/// What a call does with its lines.
pub trait Pass<M: ReduceOp>: Sync {
    fn one<R: Reader<Item = M::Input>>(&self, line: &Line<R, M::Output>);

    /// Takes lines side by side, from this number on. It is called only where [`has_strips`].
    fn together(&self, strip: &mut impl Strip<M>, number: usize);

    /// Whether it holds so few states of each line that a band's stay in the cache.
    fn suits_bands(&self) -> bool;
}

/// Whether lines can go side by side.
pub const fn has_strips<M: ReduceOp>() -> bool {
    has_lanes::<M>() && size_of::<M::Output>() <= 64
}

/// A band of larger states gains little over strips of 16, and would crowd the stack.
const LARGEST_STATE_IN_A_BAND: usize = 32;

/// Fewer long columns are faster one by one, each in pieces.
const NARROWEST_BAND: usize = 4;

/// A longer row fills the lanes on its own, and is read faster so.
const LONGEST_ROW_IN_A_STRIP: usize = 4096;

pub struct Lines<'a, T> {
    pub cpu: Cpu,
    pub geometry: &'a Geometry,
    pub layout: &'a ResultLayout,
    /// For segments, each offset.
    pub offsets: Option<&'a (dyn Fn(usize) -> usize + Sync)>,
    pub order: ScanOrder,
    pub results: Places<'a, T>,
}

impl<T: Value> Lines<'_, T> {
    /// # Safety
    ///
    /// The geometry and the layout are the reader's, any offsets are checked against them, and each result has a place.
    /// The pass writes a line's results, and reads an element before it writes the result at its position.
    pub unsafe fn run<M: ReduceOp<Output = T>, R: Reader<Item = M::Input>>(&self, reader: R, pass: &impl Pass<M>) {
        let Geometry { reduced, len, .. } = self.geometry;
        // An empty array can have any number of lines.
        if self.results.len() == 0 {
            return;
        }
        with_room_for::<Values<M>, _>(|| {
            if let [along] = &reduced[..] {
                return self.share(reader, along.strides, pass);
            }
            // The one line of a view whose axes do not merge.
            let mut room = R::Block::default();
            // SAFETY: the caller vouches for the elements.
            self.share(unsafe { reader.adjacent(reduced, 0, 0, *len, &mut room) }, UNIT, pass);
        });
    }

    fn share<M: ReduceOp<Output = T>, R: Reader<Item = M::Input>>(
        &self,
        reader: R,
        step: Strides,
        pass: &impl Pass<M>,
    ) {
        let (geometry, across, inner) = (self.geometry, self.geometry.inner_kept(), self.layout.inner);
        if geometry.outputs == 1 {
            return pass.one(&self.line(reader, step, 0));
        }
        let work = |lines: &Range<usize>| match self.offsets {
            Some(offset) => offset(lines.end) - offset(lines.start) + lines.len(),
            None => lines.len() * geometry.len,
        };
        let is_side_by_side = self.offsets.is_none() && (inner > 1 || geometry.len <= LONGEST_ROW_IN_A_STRIP);
        let results = if inner > 1 { 1 } else { self.layout.len as isize };
        let spacing = Spacing { elements: across.strides, results, indices: 0 };
        let has_bands = inner > 1 && geometry.is_adjacent(across) && pass.suits_bands();
        // Threads share a long line better than a few columns.
        let is_band = |lanes| {
            lanes >= LANES
                || (lanes > 1 && geometry.len < SQUARE)
                || (lanes >= NARROWEST_BAND && !is_worth_sharing(geometry.len))
        };
        let fewest = if geometry.len < SQUARE { fewest_lanes::<M>() } else { LANES };
        let unit = if is_side_by_side && across.len >= LANES { LANES } else { 1 };
        share::<Values<M>>(0..geometry.outputs, unit, &work, &|Range { start: mut number, end }| {
            while number < end {
                // The lines up to `even` are evenly spaced, and so are their results.
                let left = if inner > 1 { across.len.min(inner) } else { across.len };
                let even = if self.offsets.is_some() { number + 1 } else { end.min((number / left + 1) * left) };
                let mut line = self.line(reader, step, number);
                while line.number < even {
                    let mut lanes = (even - line.number).min(BAND);
                    if const { has_strips::<M>() && size_of::<M>() <= LARGEST_STATE_IN_A_BAND }
                        && has_bands
                        && is_band(lanes)
                    {
                        pass.together(&mut Band { first: line.clone(), lanes }, line.number);
                    } else if const { has_strips::<M>() } && is_side_by_side && lanes >= fewest {
                        lanes = lanes.min(LANES);
                        // SAFETY: so many lines of one length follow.
                        unsafe { Sixteen::with(&line, &spacing, lanes, |strip| pass.together(strip, line.number)) };
                    } else {
                        lanes = 1;
                        pass.one(&line);
                    }
                    (line.number, line.reader) = (line.number + lanes, line.reader.shifted(&spacing.elements, lanes));
                    line.results = line.results.wrapping_offset(lanes as isize * spacing.results);
                }
                number = even;
            }
        });
    }

    #[inline]
    fn line<R: Reader>(&self, reader: R, step: Strides, number: usize) -> Line<R, T> {
        let (begin, len, start) = match self.offsets {
            Some(offset) => (offset(number), offset(number + 1) - offset(number), offset(number)),
            None => (0, self.geometry.len, self.layout.start(number)),
        };
        let (first, sign) = if self.order.is_from_right { (len.saturating_sub(1), -1) } else { (0, 1) };
        Line {
            cpu: self.cpu,
            number,
            begin,
            len,
            first: self.order.first_index,
            reader: reader.shifted(&locate(&self.geometry.kept, number), 1).shifted(&step, begin + first),
            step: step.map(|stride| stride * sign),
            results: self.results.at(start + first * self.layout.inner),
            result_step: self.layout.inner as isize * sign,
        }
    }
}
