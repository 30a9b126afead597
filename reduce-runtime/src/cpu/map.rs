//! Maps each element by the result of its line. Rows are reduced and mapped a batch at a time, while they are in the cache.

use std::mem::MaybeUninit;
use std::ops::Range;

use smallvec::smallvec;

use super::kernels::inlined;
use super::lanes::LANES;
use super::places::Places;
use super::reader::Reader;
use super::row::BLOCK;
use super::threads::share;
use super::{Cpu, axis, segments};
use crate::monoid::stack::{Values, with_room_for};
use crate::plan::{Dim, Geometry, MAX_INPUTS, ResultLayout, UNIT, locate, room_for};
use crate::{Integer, MapOp, Result};

/// The results that are made together, and then copied to their places.
const RUN: usize = 256;

/// A line or a run of columns that is shorter than this shares a loop with its neighbours, up to so many elements.
const SHORT: usize = 32;
const LISTED: usize = 1024;

/// Whether a row's result is small enough to copy for each element.
const fn can_list<M: MapOp>() -> bool {
    size_of::<M::Output>() <= 32
}

/// The index of each element of a loop that crosses lines or positions.
#[derive(Clone, Copy)]
struct Indices {
    first: u64,
    /// What is added for each element, and for each whole period.
    steps: (u64, u64),
    /// `2^32 / period`, rounded up, which divides exactly below [`LISTED`].
    reciprocal: u64,
}

impl Indices {
    fn new(first: usize, period: usize, steps: (u64, u64)) -> Self {
        Self { first: first as u64, steps, reciprocal: (1_u64 << 32).div_ceil(period as u64) }
    }

    #[inline(always)]
    fn at(self, at: usize) -> u64 {
        let periods = (at as u64).wrapping_mul(self.reciprocal) >> 32;
        (self.first + at as u64 * self.steps.0).wrapping_add(periods.wrapping_mul(self.steps.1))
    }
}

pub struct Mapping<'a, M: MapOp, R> {
    pub cpu: Cpu,
    pub reader: R,
    pub geometry: &'a Geometry,
    pub layout: &'a ResultLayout,
    pub mapped: Places<'a, M::Mapped>,
}

type Held<M> = (Values<M>, <M as MapOp>::Mapped);

impl<M: MapOp, R: Reader<Item = M::Input>> Mapping<'_, M, R> {
    /// A strip of such rows stays in the cache.
    const LONGEST_COPIED_ROW: usize = (256 << 10) / (size_of::<M::Input>() + 1);

    /// # Safety
    ///
    /// The geometry and the layout are the reader's, any offsets are checked against them, each element has a place, and
    /// `rows` has one for each line. Only the elements' own places may be where the reader reads.
    pub unsafe fn run<O: Integer>(&self, offsets: Option<&[O]>, rows: Option<Places<'_, M::Output>>) -> Result<()> {
        let (&Self { cpu, reader, geometry, .. }, mut own) = (self, Vec::new());
        if self.mapped.len() == 0 && rows.is_none() {
            return Ok(());
        }
        let can_batch = geometry.len <= Self::LONGEST_COPIED_ROW || self.uncopied().is_some();
        if offsets.is_none() && self.layout.inner == 1 && geometry.len > 0 && can_batch {
            with_room_for::<Held<M>, _>(|| self.by_batches(rows.as_ref()));
            return Ok(());
        }
        // SAFETY: the caller vouches for the arguments, and each reduction writes every row.
        with_room_for::<Held<M>, _>(|| unsafe {
            let rows = match rows {
                Some(rows) => rows.into_slice(),
                None => {
                    own = room_for(geometry.outputs)?;
                    &mut own.spare_capacity_mut()[..geometry.outputs]
                }
            };
            match offsets {
                Some(offsets) => segments::reduce::<M, R, O>(cpu, reader, geometry, offsets, rows),
                None => axis::reduce::<M, R>(cpu, reader, geometry, rows),
            }
            let (rows, len) = (rows.assume_init_ref(), geometry.len);
            let begin = |line: usize| offsets.map_or(line * len, |offsets| offsets[line].cast());
            let work = |lines: &Range<usize>| begin(lines.end) - begin(lines.start);
            match self.layout.inner {
                _ if self.mapped.len() == 0 => {}
                1 => share::<Held<M>>(0..rows.len(), 1, &work, &|lines| {
                    self.rows(lines.start, &rows[lines], offsets.is_some(), &begin)
                }),
                _ => self.columns(rows),
            }
            Ok(())
        })
    }

    /// The reader, where rows are evenly spaced and need no copy.
    fn uncopied(&self) -> Option<R::Copied> {
        self.reader.as_copied().filter(|_| {
            self.geometry.kept.len() == 1
                && self.geometry.spacing(self.geometry.inner_reduced()) <= 1
                && self.geometry.reduced.len() == 1
        })
    }

    fn by_batches(&self, kept: Option<&Places<'_, M::Output>>) {
        let (&Self { cpu, geometry, layout, .. }, len) = (self, self.geometry.len);
        // Short rows are reduced side by side, and those of a transposed view are copied together.
        let batch = if len > BLOCK && self.uncopied().is_some() { 1 } else { (BLOCK / len).max(LANES) };
        share::<Held<M>>(0..geometry.outputs, batch, &|lines| lines.len() * len, &|lines| {
            let (mut part, mut room) = (geometry.clone(), R::Block::default());
            if self.uncopied().is_none() {
                part.kept = smallvec![Dim { len: 0, strides: [len as isize; MAX_INPUTS] }];
                part.reduced = smallvec![Dim { len, strides: UNIT }];
            }
            let mut rows = Vec::with_capacity(batch.min(lines.len()));
            for first in lines.clone().step_by(batch) {
                let count = batch.min(lines.end - first);
                (part.kept[0].len, part.outputs) = (count, count);
                let (rows, mapped) =
                    (&mut rows.spare_capacity_mut()[..count], self.mapped.part(first * len, count * len));
                // SAFETY: the part is some of the geometry's rows, or their copy, and this thread has them to itself.
                unsafe {
                    let reader = match self.uncopied() {
                        Some(reader) => reader.shifted(&geometry.kept[0].strides, first),
                        None => self.reader.adjacent(&geometry.dims(), 0, first * len, count * len, &mut room),
                    };
                    axis::reduce::<M, R::Copied>(cpu, reader, &part, rows);
                    let batch = Mapping::<M, _> { cpu, reader, geometry: &part, layout, mapped };
                    batch.rows(0, rows.assume_init_ref(), false, &|line| line * len);
                    kept.inspect(|kept| kept.at(first).copy_from_nonoverlapping(rows.as_ptr().cast(), count));
                }
            }
        });
    }

    /// Maps the lines from number `first` on, whose results are adjacent. `begin` gives the place of a line's first.
    unsafe fn rows(
        &self,
        first: usize,
        rows: &[M::Output],
        are_segments: bool,
        begin: &(dyn Fn(usize) -> usize + Sync),
    ) {
        if const { can_list::<M>() } && !are_segments && self.geometry.len < SHORT {
            // SAFETY: the caller vouches for the lines.
            return unsafe { self.short_rows(first, rows) };
        }
        // A segment is a part of the one reduced dimension.
        let part = |line: usize, positions: Range<usize>, room: &mut R::Block| {
            let (reader, start) = (
                self.reader.shifted(&locate(&self.geometry.kept, line), 1),
                if are_segments { begin(line) } else { 0 },
            );
            let (row, index, places) =
                (rows[line - first], positions.start, self.mapped.at(begin(line) + positions.start));
            // SAFETY: the caller vouches for the line, which has these positions.
            unsafe {
                let reader = reader.adjacent(&self.geometry.reduced, 0, start + positions.start, positions.len(), room);
                map_each::<M, _>(
                    self.cpu,
                    reader,
                    positions.len(),
                    places,
                    inlined!(move |at| (row, (index + at) as u64)),
                );
            }
        };
        let mut room = R::Block::default();
        for line in first..first + rows.len() {
            match begin(line + 1) - begin(line) {
                0 => {}
                len @ ..=BLOCK => part(line, 0..len, &mut room),
                len => share::<Held<M>>(0..len, BLOCK, &Range::len, &|own| {
                    let mut room = R::Block::default();
                    own.clone()
                        .step_by(BLOCK)
                        .for_each(|start| part(line, start..own.end.min(start + BLOCK), &mut room));
                }),
            }
        }
    }

    /// The same for rows that are not empty, and too short for a loop each.
    unsafe fn short_rows(&self, first: usize, rows: &[M::Output]) {
        let (len, mut room, mut listed) = (self.geometry.len, R::Block::default(), Vec::new());
        let dims = self.geometry.dims();
        for (first, rows) in (first..).step_by(LISTED / len).zip(rows.chunks(LISTED / len)) {
            listed.resize(rows.len() * len, rows[0]);
            for at in 0..len {
                listed.chunks_exact_mut(len).zip(rows).for_each(|(copies, &row)| copies[at] = row);
            }
            // SAFETY: the caller vouches for the lines, whose elements are these positions of all the dimensions.
            unsafe {
                let reader = self.reader.adjacent(&dims, 0, first * len, listed.len(), &mut room);
                self.listed(reader, &listed, first * len, Indices::new(0, len, (1, (len as u64).wrapping_neg())));
            }
        }
    }

    /// Maps in the order of the results: a run of evenly spaced columns at a time, at one position or at several.
    unsafe fn columns(&self, rows: &[M::Output]) {
        let (geometry, len, inner) = (self.geometry, self.geometry.len, self.layout.inner);
        let across = Dim { len: geometry.inner_kept().len.min(inner), ..*geometry.inner_kept() };
        let is_narrow = can_list::<M>() && across.len == inner && inner < SHORT;
        let (positions, dims) =
            (if is_narrow { len.min(LISTED / inner) } else { 1 }, [*geometry.inner_reduced(), across]);
        let runs = len.div_ceil(positions);
        share::<Held<M>>(0..rows.len() / across.len * runs, 1, &|own| own.len() * positions * across.len, &|own| {
            let (mut room, mut repeated) = (R::Block::default(), Vec::new());
            for run in own {
                let (line, position) = (run / runs * across.len, run % runs * positions);
                let (mut rows, count) = (&rows[line..][..across.len], positions.min(len - position));
                if is_narrow {
                    if position == 0 || repeated.is_empty() {
                        repeated.clear();
                        repeated.extend(rows.iter().cycle().take(positions * inner));
                    }
                    rows = &repeated[..count * inner];
                }
                let reader = self.reader.shifted(&locate(&geometry.kept, line), 1).shifted(&dims[0].strides, position);
                let dims = [Dim { len: count, ..dims[0] }, across];
                let indices = Indices::new(position, across.len, (0, is_narrow.into()));
                // SAFETY: each of these lines has these positions.
                unsafe {
                    let reader = reader.adjacent(&dims[usize::from(!is_narrow)..], 0, 0, rows.len(), &mut room);
                    self.listed(reader, rows, self.layout.start(line) + position * inner, indices);
                }
            }
        });
    }

    /// Maps an adjacent element for each of the rows, to the places from `first` on.
    unsafe fn listed(&self, reader: R::Copied, rows: &[M::Output], first: usize, indices: Indices) {
        // SAFETY: the caller vouches for the elements and the places, and `map_each` asks only for those.
        unsafe {
            let row = inlined!(move |at: usize| (*rows.get_unchecked(at), indices.at(at)));
            map_each::<M, _>(self.cpu, reader, rows.len(), self.mapped.at(first), row);
        }
    }
}

/// Maps `len` adjacent elements. `row` gives each one's row and index.
#[inline]
unsafe fn map_each<M: MapOp, R: Reader<Item = M::Input>>(
    cpu: Cpu,
    reader: R,
    len: usize,
    places: *mut M::Mapped,
    row: impl Fn(usize) -> (M::Output, u64) + Copy,
) {
    // SAFETY: the caller vouches for the elements and the places.
    let kernel = inlined!(move |reader: R| unsafe {
        let (row, len, places) = (row, len, places);
        let map = inlined!(move |at: usize| {
            let (row, index) = row(at);
            M::map(row, reader.at(at), index)
        });
        // The places may be the elements, and LLVM then vectorises only into a local.
        let mut run = MaybeUninit::<[M::Mapped; RUN]>::uninit();
        let run = run.as_mut_ptr().cast::<M::Mapped>();
        for start in (0..len).step_by(RUN) {
            let count = RUN.min(len - start);
            for k in 0..count {
                run.add(k).write(map(start + k));
            }
            places.add(start).copy_from_nonoverlapping(run, count);
        }
    });
    cpu.run(reader, kernel);
}
