//! The lines of a call that gives a result for each element: finding them, and sharing them among threads.

mod lockstep;
mod strip;

use std::ops::Range;

pub use self::lockstep::{Lockstep, One};
pub use self::strip::{Sixteen, Spacing, Strip, has_strips};
use super::Cpu;
use super::lanes::LANES;
use super::places::Places;
use super::reader::Reader;
use super::threads::share;
use crate::ReduceOp;
use crate::monoid::stack::{Values, with_room_for};
use crate::plan::{Geometry, ResultLayout, Strides, UNIT, locate};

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
    type Result: Send;

    fn one<R: Reader<Item = M::Input>>(&self, line: Line<R, Self::Result>);

    /// Takes this line and the next fifteen. It is called only where [`has_strips`].
    fn sixteen<R: Reader<Item = M::Input>>(&self, line: Line<R, Self::Result>, spacing: Spacing);
}

/// A longer row fills the lanes on its own, and is read faster so.
const LONGEST_ROW_IN_A_STRIP: usize = 4096;

pub struct Lines<'a, T> {
    pub cpu: Cpu,
    pub geometry: &'a Geometry,
    pub layout: &'a ResultLayout,
    /// For segments, each offset.
    pub offsets: Option<&'a (dyn Fn(usize) -> usize + Sync)>,
    pub is_from_right: bool,
    pub results: Places<'a, T>,
}

impl<T: Send> Lines<'_, T> {
    /// # Safety
    ///
    /// The geometry and the layout are the reader's, any offsets are checked against them, and each result has a place.
    /// The pass writes a line's results, and reads an element before it writes the result at its position.
    pub unsafe fn run<M: ReduceOp, R: Reader<Item = M::Input>>(&self, reader: R, pass: &impl Pass<M, Result = T>) {
        let Geometry { reduced, len, .. } = self.geometry;
        // An empty array can have any number of lines.
        if self.results.len() == 0 {
            return;
        }
        with_room_for::<(Values<M>, T), _>(|| {
            if let [along] = &reduced[..] {
                return self.share(reader, along.strides, pass);
            }
            // The one line of a view whose axes do not merge.
            let mut room = R::Block::default();
            // SAFETY: the caller vouches for the elements.
            self.share(unsafe { reader.adjacent(reduced, 0, 0, *len, &mut room) }, UNIT, pass);
        });
    }

    fn share<M: ReduceOp, R: Reader<Item = M::Input>>(
        &self,
        reader: R,
        step: Strides,
        pass: &impl Pass<M, Result = T>,
    ) {
        let (geometry, across) = (self.geometry, self.geometry.inner_kept());
        let work = |lines: &Range<usize>| match self.offsets {
            Some(offset) => offset(lines.end) - offset(lines.start) + lines.len(),
            None => lines.len() * geometry.len,
        };
        let is_side_by_side =
            self.offsets.is_none() && (self.layout.inner > 1 || geometry.len <= LONGEST_ROW_IN_A_STRIP);
        let result_spacing = if self.layout.inner > 1 { 1 } else { self.layout.len as isize };
        let spacing = Spacing { elements: across.strides, results: result_spacing, indices: 0 };
        let is_evenly_spaced = |number: usize| {
            number % across.len + LANES <= across.len
                && (self.layout.inner == 1 || number % self.layout.inner + LANES <= self.layout.inner)
        };
        let unit = if is_side_by_side && across.len >= LANES { LANES } else { 1 };
        share::<(Values<M>, T)>(0..geometry.outputs, unit, &work, &|Range { start: mut number, end }| {
            while number < end {
                let line = self.line(reader, step, number);
                if const { has_strips::<M, T>() }
                    && is_side_by_side
                    && number + LANES <= end
                    && is_evenly_spaced(number)
                {
                    pass.sixteen(line, spacing);
                    number += LANES;
                } else {
                    pass.one(line);
                    number += 1;
                }
            }
        });
    }

    #[inline]
    fn line<R: Reader>(&self, reader: R, step: Strides, number: usize) -> Line<R, T> {
        let (begin, len, start) = match self.offsets {
            Some(offset) => (offset(number), offset(number + 1) - offset(number), offset(number)),
            None => (0, self.geometry.len, self.layout.start(number)),
        };
        let (first, sign) = if self.is_from_right { (len.saturating_sub(1), -1) } else { (0, 1) };
        Line {
            cpu: self.cpu,
            number,
            begin,
            len,
            first: 0,
            reader: reader.shifted(&locate(&self.geometry.kept, number), 1).shifted(&step, begin + first),
            step: step.map(|stride| stride * sign),
            results: self.results.at(start + first * self.layout.inner),
            result_step: self.layout.inner as isize * sign,
        }
    }
}
