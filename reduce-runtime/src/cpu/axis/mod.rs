//! Reductions along axes: panels of adjacent outputs, shared among threads.

mod lane_use;
mod transposed;

use std::mem::MaybeUninit;

use smallvec::SmallVec;

use self::lane_use::{LaneUse, SMALL_PANEL};
use super::Cpu;
use super::kernels::{self, Panel, Runs};
use super::lanes::{LANES, has_lanes, is_cheap};
use super::reader::Reader;
use super::row::{self, Span};
use super::threads::both;
use crate::ReduceOp;
use crate::monoid::stack::{Values, with_room_for};
use crate::plan::{Dim, Geometry, MAX_INPUTS, UNIT, locate};

/// A copy of several outputs' elements stays in the second-level cache.
const SHARED_COPY_BYTES: usize = 512 << 10;

/// Fewer elements stay in the nearest cache, where the order of reading them does not matter.
const WORTH_REORDERING: usize = 1 << 12;

struct Job<'a, R> {
    cpu: Cpu,
    reader: R,
    geometry: &'a Geometry,
    lane_use: LaneUse,
    /// See [`LaneUse::panel`].
    panel: usize,
    part: usize,
}

/// Writes every output.
///
/// # Safety
///
/// The geometry is the reader's, and there is one place for each of its outputs.
pub unsafe fn reduce<M: ReduceOp, R: Reader<Item = M::Input>>(
    cpu: Cpu,
    reader: R,
    geometry: &Geometry,
    outputs: &mut [MaybeUninit<M::Output>],
) {
    // An empty array can be of any length along the axes that are reduced.
    if outputs.is_empty() {
        return;
    }
    with_room_for::<Values<M>, _>(|| {
        if geometry.kept.len() + geometry.reduced.len() > 2
            && geometry.len.saturating_mul(outputs.len()) >= WORTH_REORDERING
        {
            transposed::reduce::<M, R>(cpu, reader, geometry, outputs);
        } else {
            Job::run::<M>(cpu, reader, geometry, outputs);
        }
    });
}

impl<R: Reader> Job<'_, R> {
    #[inline]
    fn run<M: ReduceOp<Input = R::Item>>(
        cpu: Cpu,
        reader: R,
        geometry: &Geometry,
        outputs: &mut [MaybeUninit<M::Output>],
    ) {
        let lane_use = match LaneUse::choose(geometry, has_lanes::<M>(), M::COMMUTATIVE, is_cheap::<M>()) {
            // A search that holds several elements gains more from skipping than from lanes.
            LaneUse::Narrow if size_of::<M>() > 16 && row::filters::<M>(geometry.len) => LaneUse::Along,
            LaneUse::Along if !has_lanes::<M>() && !geometry.has_columns() && geometry.len >= SMALL_PANEL => {
                LaneUse::Alone(row::block_len::<M>())
            }
            lane_use => lane_use,
        };
        let (panel, part) = lane_use.panel(geometry);
        Job { cpu, reader, geometry, lane_use, panel, part }.share::<M>(0, outputs);
    }

    /// Cuts outputs into panels. Where lanes are outputs, a panel has 16 or more, evenly spaced.
    fn share<M: ReduceOp<Input = R::Item>>(&self, first: usize, outputs: &mut [MaybeUninit<M::Output>]) {
        let (count, run) = (outputs.len(), self.lane_use.run(self.geometry));
        let unit = if count > run { run } else { self.panel };
        if count < 2 * unit {
            let span = Span { dims: &self.geometry.reduced, start: 0, len: self.geometry.len, first: 0 };
            return match self.lane_use {
                LaneUse::EachRow => self.each_row::<M>(first, span, outputs),
                LaneUse::Rows | LaneUse::Columns | LaneUse::Gathered { .. } if const { has_lanes::<M>() } => {
                    self.across::<M>(first, span, outputs);
                }
                _ => kernels::finish_each(self.cpu, &self.along::<M>(first, count, span), outputs),
            };
        }
        let half = count / unit / 2 * unit;
        let (left, right) = outputs.split_at_mut(half);
        let work = count.saturating_mul(self.geometry.len.max(1));
        both::<Values<M>, _, _>(work, || self.share::<M>(first, left), || self.share::<M>(first + half, right));
    }

    fn each_row<M: ReduceOp<Input = R::Item>>(
        &self,
        first: usize,
        span: Span<'_>,
        outputs: &mut [MaybeUninit<M::Output>],
    ) {
        let (corner, mut room) = (self.reader_of(first), R::Block::default());
        let step = self.geometry.inner_kept().strides;
        let is_interleaved = outputs.len() >= LANES
            && span.len >= kernels::few::<M>()
            && !row::filters::<M>(span.len)
            && self.geometry.has_adjacent_elements();
        if const { kernels::fits_rows::<M>() && M::COMMUTATIVE } && is_interleaved {
            // SAFETY: there are 16 or more outputs along the inner kept dimension, and each row has
            // from 16 to `BLOCK` adjacent elements.
            return unsafe { kernels::interleaved_rows::<M, R>(self.cpu, corner, &step, span.len, outputs) };
        }
        // SAFETY: `share` gives outputs along the inner kept dimension, and the span is all of a row.
        unsafe {
            let fold = |row| row::fold(self.cpu, corner.shifted(&step, row), span, &mut room);
            kernels::one_by_one::<M, R>(
                self.cpu,
                move |row| (corner.shifted(&step, row), span.len),
                &span.dims[0].strides,
                fold,
                outputs,
            );
        }
    }

    /// The fixed tree over the parts of `span`, each of which `fold` takes for all `count` outputs.
    fn in_parts<M: ReduceOp, T: Send>(
        &self,
        count: usize,
        span: Span<'_>,
        fold: &(impl Fn(Span<'_>) -> T + Sync),
        join: &(impl Fn(&mut T, &T) + Sync),
    ) -> T {
        if span.len <= self.part {
            return fold(span);
        }
        let ((left, right), half) = (span.halves(), |half| self.in_parts::<M, _>(count, half, fold, join));
        let (mut left, right) = both::<Values<M>, _, _>(count.saturating_mul(span.len), || half(left), || half(right));
        join(&mut left, &right);
        left
    }

    fn reader_of(&self, output: usize) -> R {
        self.reader.shifted(&locate(&self.geometry.kept, output), 1)
    }

    fn along<M: ReduceOp<Input = R::Item>>(&self, first: usize, count: usize, span: Span<'_>) -> SmallVec<[M; 1]> {
        let fold = |part: Span<'_>| {
            if const { has_lanes::<M>() && M::COMMUTATIVE } && self.lane_use == LaneUse::Narrow {
                let top = self.reader_of(first).shifted(&span.dims[0].strides, part.start);
                let mut states = SmallVec::from_elem(M::identity(), count);
                // SAFETY: `share` gives all of the inner kept dimension, whose columns are packed.
                unsafe { kernels::narrow(self.cpu, top, part.len, part.first, &mut states) };
                return states;
            }
            self.states_of::<M>(first, count, part)
        };
        self.in_parts::<M, _>(count, span, &fold, &|states, later| kernels::join_each(self.cpu, states, later))
    }

    /// The states of a part of the elements of some outputs.
    fn states_of<M: ReduceOp<Input = R::Item>>(&self, first: usize, count: usize, part: Span<'_>) -> SmallVec<[M; 1]> {
        let (geometry, mut room, mut states) = (self.geometry, R::Block::default(), SmallVec::with_capacity(count));
        // Columns share cache lines, and short runs the cost of a copy, so several outputs are copied together.
        let is_even = geometry.kept.len() == 1 && geometry.reduced.len() == 1;
        let is_shared = (is_even || part.len == geometry.len)
            && !geometry.has_adjacent_elements()
            && (geometry.has_columns() || part.len < SMALL_PANEL);
        let together = if is_shared { SHARED_COPY_BYTES / (part.len * size_of::<M::Input>() + 1) } else { 0 };
        if together < 2 || count < 2 || part.len == 0 {
            // SAFETY: `reduce` vouches for every output and every span of the geometry.
            states.extend(
                (first..first + count)
                    .map(|output| unsafe { row::fold::<M, R>(self.cpu, self.reader_of(output), part, &mut room) }),
            );
            return states;
        }
        let (mut dims, flat) = (geometry.dims(), [Dim { len: part.len, strides: UNIT }]);
        for own in (first..first + count).step_by(together).map(|own| own..(own + together).min(first + count)) {
            let (reader, start) = if is_even {
                (dims[0].len, dims[1].len) = (own.len(), part.len);
                (self.reader_of(own.start).shifted(&dims[1].strides, part.start), 0)
            } else {
                (self.reader, own.start * part.len)
            };
            // SAFETY: the dimensions have these outputs' elements, and the copy has a row for each.
            unsafe {
                let copy = reader.adjacent(&dims, 0, start, own.len() * part.len, &mut room);
                let row = |at: usize| Span { dims: &flat, start: at * part.len, ..part };
                states.extend(
                    (0..own.len()).map(|at| row::fold::<M, _>(self.cpu, copy, row(at), &mut Default::default())),
                );
            }
        }
        states
    }

    fn across<M: ReduceOp<Input = R::Item>>(
        &self,
        first: usize,
        span: Span<'_>,
        outputs: &mut [MaybeUninit<M::Output>],
    ) {
        let count = outputs.len();
        // SAFETY: `share` gives 16 or more outputs of one run, and a part of their elements exists.
        unsafe {
            if span.len <= self.part {
                let mut room = R::Block::default();
                let (table, runs) = self.table(first, count, span, &mut room);
                return Panel::<M>::reduce(self.cpu, table, &runs, outputs);
            }
            let fold = |part: Span<'_>| {
                let mut room = R::Block::default();
                let (table, runs) = self.table(first, count, part, &mut room);
                Panel::<M>::fold(self.cpu, table, &runs)
            };
            self.in_parts::<M, _>(count, span, &fold, &|panel, later| panel.join(self.cpu, later))
                .finish(self.cpu, outputs);
        }
    }

    /// A part of the elements of some outputs of one run, as evenly spaced runs.
    #[inline]
    unsafe fn table(&self, first: usize, count: usize, part: Span<'_>, room: &mut R::Block) -> (R::Copied, Runs) {
        let (corner, kept) = (self.reader_of(first), &self.geometry.kept);
        let (run_step, element_step) = (self.geometry.inner_kept().strides, part.dims[0].strides);
        let runs = Runs {
            run_step,
            element_step,
            len: part.len,
            count,
            first: part.first,
            are_rows: self.lane_use == LaneUse::Rows,
            are_adjacent: self.geometry.is_adjacent(self.geometry.inner_kept()),
        };
        let (along, step) = match (self.lane_use, corner.shifted(&element_step, part.start).as_copied()) {
            (LaneUse::Gathered { along, step }, _) => (along, step),
            (_, Some(in_place)) => return (in_place, runs),
            _ => (kept.len() - 1, 1),
        };
        let mut dims = SmallVec::<[Dim; 6]>::from_slice(part.dims);
        dims.push(Dim { len: count / step, ..kept[along] });
        dims.extend_from_slice(&kept[along + 1..]);
        // SAFETY: the caller vouches for the outputs, and each has every element of the reduced dimensions.
        let copy = unsafe { corner.adjacent(&dims, 0, part.start * count, part.len * count, room) };
        (
            copy,
            Runs {
                run_step: UNIT,
                element_step: [count as isize; MAX_INPUTS],
                are_rows: false,
                are_adjacent: true,
                ..runs
            },
        )
    }
}
