//! Reductions along axes: panels of adjacent outputs, shared among threads.

use std::mem::MaybeUninit;

use smallvec::SmallVec;

use super::Cpu;
use super::kernels::{self, Panel, Runs};
use super::lanes::{LANES, has_lanes, is_cheap};
use super::reader::Reader;
use super::row::{self, BLOCK, Span};
use super::threads::both;
use crate::ReduceOp;
use crate::monoid::stack::{Values, with_room_for};
use crate::plan::{Geometry, locate};

/// What the lanes of a vector hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum LaneUse {
    /// Elements of one output.
    Along,
    /// The same for a state that has no lanes, and a row that is worth a thread's while on its own.
    Alone(usize),
    /// The same for evenly spaced rows, which one loop takes one after the other.
    EachRow,
    /// One short row each, transposed a tile at a time.
    Rows,
    /// One column each.
    Columns,
    /// The elements of a few rows, where columns are too few to fill them.
    Narrow,
}

impl LaneUse {
    /// `is_cheap` says that transposing an element costs more than absorbing it.
    fn choose(geometry: &Geometry, has_lanes: bool, is_commutative: bool, is_cheap: bool) -> Self {
        let transposed = match (is_commutative, is_cheap) {
            (true, true) => 4..128,
            (true, false) => 1..512,
            (false, _) => 1..4096,
        };
        if geometry.len == 0 || geometry.reduced.len() > 1 {
            Self::Along
        } else if geometry.inner_kept().len < LANES {
            let is_worth_it = has_lanes && is_commutative && geometry.len >= 4 * LANES;
            if is_worth_it && geometry.has_packed_columns() { Self::Narrow } else { Self::Along }
        } else if geometry.has_columns() {
            if has_lanes { Self::Columns } else { Self::Along }
        } else if has_lanes && transposed.contains(&geometry.len) {
            Self::Rows
        } else if geometry.len <= BLOCK {
            Self::EachRow
        } else {
            Self::Along
        }
    }

    /// The outputs in a panel, and the elements of each that it folds before it joins.
    fn panel(self) -> (usize, usize) {
        match self {
            Self::Along | Self::Narrow => (LANES, BLOCK),
            Self::Alone(block_len) => (1, block_len),
            Self::EachRow | Self::Rows => (512, BLOCK),
            Self::Columns => (2048, 1024),
        }
    }
}

struct Job<'a, R> {
    cpu: Cpu,
    reader: R,
    geometry: &'a Geometry,
    lane_use: LaneUse,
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
    let lane_use = match LaneUse::choose(geometry, has_lanes::<M>(), M::COMMUTATIVE, is_cheap::<M>()) {
        // A search that holds several elements gains more from skipping than from lanes.
        LaneUse::Narrow if size_of::<M>() > 16 && row::filters::<M>(geometry.len) => LaneUse::Along,
        LaneUse::Along if !has_lanes::<M>() && !geometry.has_columns() => LaneUse::Alone(row::block_len::<M>()),
        lane_use => lane_use,
    };
    with_room_for::<Values<M>, _>(|| Job { cpu, reader, geometry, lane_use }.share::<M>(0, outputs));
}

impl<R: Reader> Job<'_, R> {
    /// Cuts outputs into panels. Where lanes are outputs, a panel has 16 or more, evenly spaced.
    fn share<M: ReduceOp<Input = R::Item>>(&self, first: usize, outputs: &mut [MaybeUninit<M::Output>]) {
        let (count, run, (panel, _)) = (outputs.len(), self.geometry.inner_kept().len, self.lane_use.panel());
        let unit =
            if !matches!(self.lane_use, LaneUse::Along | LaneUse::Alone(_)) && count > run { run } else { panel };
        if count < 2 * unit {
            let span = Span { dims: &self.geometry.reduced, start: 0, len: self.geometry.len, first: 0 };
            return match self.lane_use {
                LaneUse::EachRow => self.each_row::<M>(first, span, outputs),
                LaneUse::Rows | LaneUse::Columns if const { has_lanes::<M>() } => {
                    self.across::<M>(first, count, span).finish(self.cpu, outputs);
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
        let is_interleaved =
            span.len >= kernels::few::<M>() && !row::filters::<M>(span.len) && self.geometry.has_adjacent_elements();
        if const { kernels::fits_rows::<M>() && M::COMMUTATIVE } && is_interleaved {
            // SAFETY: `share` gives 16 or more outputs along the inner kept dimension, and each row has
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
        if span.len <= self.lane_use.panel().1 {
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
            let mut room = R::Block::default();
            // SAFETY: `reduce` vouches for every output and every span of the geometry.
            let state_of = |output| unsafe { row::fold(self.cpu, self.reader_of(output), part, &mut room) };
            (first..first + count).map(state_of).collect::<SmallVec<_>>()
        };
        self.in_parts::<M, _>(count, span, &fold, &|states, later| kernels::join_each(self.cpu, states, later))
    }

    fn across<M: ReduceOp<Input = R::Item>>(&self, first: usize, count: usize, span: Span<'_>) -> Panel<M> {
        let (run_step, element_step) = (self.geometry.inner_kept().strides, span.dims[0].strides);
        let are_rows = self.lane_use == LaneUse::Rows;
        let fold = |part: Span<'_>| {
            let runs = Runs { run_step, element_step, len: part.len, count, first: part.first, are_rows };
            // SAFETY: `share` gives 16 or more outputs along the inner kept dimension.
            unsafe { Panel::fold(self.cpu, self.reader_of(first).shifted(&element_step, part.start), &runs) }
        };
        self.in_parts::<M, _>(count, span, &fold, &|panel, later| panel.join(self.cpu, later))
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Axis;

    use super::*;
    use crate::plan::Extent;

    fn lane_use(rows: usize, columns: usize, axis: usize, is_commutative: bool) -> LaneUse {
        let extents = [Extent::array(&[rows, columns], &[columns as isize, 1])];
        LaneUse::choose(&Geometry::along(&extents, &[Axis(axis)]).unwrap(), true, is_commutative, false)
    }

    #[test]
    fn lanes_follow_the_shape() {
        assert_eq!(lane_use(1000, 8, 1, true), LaneUse::Rows);
        assert_eq!(lane_use(1000, 1000, 1, true), LaneUse::EachRow);
        assert_eq!(lane_use(1000, 1000, 1, false), LaneUse::Rows);
        assert_eq!(lane_use(15, 8, 1, true), LaneUse::Along);
        assert_eq!(lane_use(1000, 16, 0, true), LaneUse::Columns);
        assert_eq!(lane_use(1000, 15, 0, true), LaneUse::Narrow);
        assert_eq!(lane_use(1000, 15, 0, false), LaneUse::Along);
        assert_eq!(lane_use(0, 100, 0, true), LaneUse::Along);
    }
}
