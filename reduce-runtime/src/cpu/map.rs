//! Maps each element by the result of its line. Rows are reduced and mapped a batch at a time, while they are in the cache.

use std::mem::MaybeUninit;
use std::ops::Range;

use super::kernels::inlined;
use super::lanes::LANES;
use super::places::Places;
use super::reader::Reader;
use super::row::BLOCK;
use super::threads::share;
use super::{Cpu, axis, segments};
use crate::monoid::stack::{Values, with_room_for};
use crate::plan::{Dim, Geometry, ResultLayout, locate, room_for};
use crate::{Integer, MapOp, Result};

/// The results that are made together, and then copied to their places.
const RUN: usize = 256;

pub struct Mapping<'a, M: MapOp, R> {
    pub cpu: Cpu,
    pub reader: R,
    pub geometry: &'a Geometry,
    pub layout: &'a ResultLayout,
    pub mapped: Places<'a, M::Mapped>,
}

type Held<M> = (Values<M>, <M as MapOp>::Mapped);

impl<M: MapOp, R: Reader<Item = M::Input>> Mapping<'_, M, R> {
    /// # Safety
    ///
    /// The geometry and the layout are the reader's, any offsets are checked against them, each element has a place, and
    /// `rows` has one for each line. Only the elements' own places may be where the reader reads.
    pub unsafe fn run<O: Integer>(&self, offsets: Option<&[O]>, rows: Option<Places<'_, M::Output>>) -> Result<()> {
        let (&Self { cpu, reader, geometry, .. }, mut own) = (self, Vec::new());
        if self.mapped.len() == 0 && rows.is_none() {
            return Ok(());
        }
        if offsets.is_none() && self.layout.inner == 1 && geometry.kept.len() == 1 && geometry.len > 0 {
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

    fn by_batches(&self, kept: Option<&Places<'_, M::Output>>) {
        let (across, len) = (self.geometry.kept[0], self.geometry.len);
        // Short rows are reduced side by side.
        let batch = if len > BLOCK { 1 } else { (BLOCK / len).max(LANES) };
        share::<Held<M>>(0..across.len, batch, &|lines| lines.len() * len, &|lines| {
            let (mut part, mut rows) = (self.geometry.clone(), Vec::with_capacity(batch.min(lines.len())));
            for first in lines.clone().step_by(batch) {
                let count = batch.min(lines.end - first);
                (part.kept[0].len, part.outputs) = (count, count);
                let rows = &mut rows.spare_capacity_mut()[..count];
                // SAFETY: the part is some of the geometry's rows, which this thread has to itself.
                unsafe {
                    axis::reduce::<M, R>(self.cpu, self.reader.shifted(&across.strides, first), &part, rows);
                    self.rows(first, rows.assume_init_ref(), false, &|line| line * len);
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

    /// Maps in the order of the results, a run of evenly spaced columns at a time.
    unsafe fn columns(&self, rows: &[M::Output]) {
        let (geometry, len) = (self.geometry, self.geometry.len);
        let across = Dim { len: geometry.inner_kept().len.min(self.layout.inner), ..*geometry.inner_kept() };
        share::<Held<M>>(0..rows.len() / across.len * len, 1, &|runs| runs.len() * across.len, &|runs| {
            let mut room = R::Block::default();
            for run in runs {
                let (line, position) = (run / len * across.len, run % len);
                let reader = self
                    .reader
                    .shifted(&locate(&geometry.kept, line), 1)
                    .shifted(&geometry.inner_reduced().strides, position);
                let (rows, places) = (
                    &rows[line..][..across.len],
                    self.mapped.at(self.layout.start(line) + position * self.layout.inner),
                );
                // SAFETY: each of these lines has this position, and a row.
                unsafe {
                    let reader = reader.adjacent(&[across], 0, 0, across.len, &mut room);
                    map_each::<M, _>(
                        self.cpu,
                        reader,
                        across.len,
                        places,
                        inlined!(move |at| (*rows.get_unchecked(at), position as u64)),
                    );
                }
            }
        });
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
