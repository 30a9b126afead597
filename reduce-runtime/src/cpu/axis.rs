//! Reductions along axes: panels of adjacent outputs, shared among threads.

use std::mem::MaybeUninit;

use smallvec::SmallVec;

use super::Cpu;
use super::kernels::{self, Runs};
use super::lanes::LANES;
use super::reader::Reader;
use super::row::{self, BLOCK, Span, both, has_lanes};
use crate::shape::{Geometry, locate};
use crate::{ReduceOp, TILE};

/// What the lanes of a vector hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Schedule {
    /// Elements of one output.
    Along,
    /// The same for evenly spaced rows, which one loop takes one after the other.
    EachRow,
    /// One short row each, transposed a tile at a time.
    Rows,
    /// One column each.
    Columns,
}

impl Schedule {
    /// `is_cheap` says that transposing an element costs more than absorbing it.
    fn choose(geometry: &Geometry, has_lanes: bool, is_commutative: bool, is_cheap: bool) -> Self {
        let transposed = match (is_commutative, is_cheap) {
            (true, true) => 9..32,
            (true, false) => 1..512,
            (false, _) => 1..4096,
        };
        if geometry.len == 0 || geometry.reduced.len() > 1 || geometry.inner_kept().len < LANES {
            Self::Along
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
            Self::Along => (LANES, BLOCK),
            Self::EachRow | Self::Rows => (512, BLOCK),
            Self::Columns => (2048, 1024),
        }
    }
}

struct Job<'a, R> {
    cpu: Cpu,
    reader: R,
    geometry: &'a Geometry,
    schedule: Schedule,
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
    let schedule = Schedule::choose(geometry, has_lanes::<M>(), M::COMMUTATIVE, size_of::<M>() <= 8 && !M::__OWN_TILE);
    Job { cpu, reader, geometry, schedule }.share::<M>(0, outputs);
}

impl<R: Reader> Job<'_, R> {
    /// Cuts outputs into panels. Where lanes are outputs, a panel has 16 or more, evenly spaced.
    fn share<M: ReduceOp<Input = R::Item>>(&self, first: usize, outputs: &mut [MaybeUninit<M::Output>]) {
        let (count, run, (panel, _)) = (outputs.len(), self.geometry.inner_kept().len, self.schedule.panel());
        let unit = if self.schedule != Schedule::Along && count > run { run } else { panel };
        if count < 2 * unit {
            let span = Span { dims: &self.geometry.reduced, start: 0, len: self.geometry.len, first: 0 };
            if self.schedule == Schedule::EachRow {
                return self.each_row::<M>(first, span, outputs);
            }
            return kernels::finish_each(self.cpu, &self.fold::<M>(first, count, span), outputs);
        }
        let half = count / unit / 2 * unit;
        let (left, right) = outputs.split_at_mut(half);
        let work = count.saturating_mul(self.geometry.len.max(1));
        both(work, || self.share::<M>(first, left), || self.share::<M>(first + half, right));
    }

    fn each_row<M: ReduceOp<Input = R::Item>>(
        &self,
        first: usize,
        span: Span<'_>,
        outputs: &mut [MaybeUninit<M::Output>],
    ) {
        let (corner, mut room) = (self.reader.shifted(&locate(&self.geometry.kept, first), 1), R::Block::default());
        let step = self.geometry.inner_kept().strides;
        // SAFETY: `share` gives outputs along the inner kept dimension, and the span is all of a row.
        unsafe {
            let fold = |row| row::fold(self.cpu, corner.shifted(&step, row), span, &mut room);
            kernels::one_by_one::<M, R>(
                self.cpu,
                |row| (corner.shifted(&step, row), span.len),
                &span.dims[0].strides,
                fold,
                outputs,
            );
        }
    }

    fn fold<M: ReduceOp<Input = R::Item>>(&self, first: usize, count: usize, span: Span<'_>) -> SmallVec<[M; 1]> {
        if span.len > self.schedule.panel().1 {
            let ((left, right), work) = (span.halves(), count.saturating_mul(span.len));
            let (mut left, right) =
                both(work, || self.fold(first, count, left), || self.fold::<M>(first, count, right));
            kernels::join_each(self.cpu, &mut left, &right);
            return left;
        }
        let reader_of = |output| self.reader.shifted(&locate(&self.geometry.kept, output), 1);
        if const { has_lanes::<M>() } && self.schedule != Schedule::Along {
            return self.fold_across(reader_of(first), count, span);
        }
        let mut room = R::Block::default();
        // SAFETY: `reduce` vouches for every output and every span of the geometry.
        (first..first + count)
            .map(|output| unsafe { row::fold(self.cpu, reader_of(output), span, &mut room) })
            .collect()
    }

    fn fold_across<M: ReduceOp<Input = R::Item>>(&self, reader: R, count: usize, span: Span<'_>) -> SmallVec<[M; 1]> {
        let (run_step, element_step) = (&self.geometry.inner_kept().strides, &span.dims[0].strides);
        let is_rows = self.schedule == Schedule::Rows && span.len > TILE;
        let runs =
            Runs { run_step, element_step, len: span.len, first: span.first, index_step: 0, prefetches: is_rows };
        // Rows are read 16 at a time from start to end, and columns all together.
        let width = if is_rows { LANES } else { count };
        let mut states = Vec::with_capacity(count);
        for start in (0..count).step_by(width).map(|start| start.min(count - width)) {
            let corner = reader.shifted(run_step, start).shifted(element_step, span.start);
            // SAFETY: `share` gives 16 or more outputs along the inner kept dimension.
            unsafe {
                kernels::side_by_side(self.cpu, corner, &runs, &mut states.spare_capacity_mut()[start..start + width])
            };
        }
        // SAFETY: the loop covered `0..count`.
        unsafe { states.set_len(count) };
        states.into()
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Axis;

    use super::*;
    use crate::shape::Extent;

    fn schedule(rows: usize, columns: usize, axis: usize, is_commutative: bool) -> Schedule {
        let extents = [Extent::array(&[rows, columns], &[columns as isize, 1])];
        Schedule::choose(&Geometry::along(&extents, &[Axis(axis)]).unwrap(), true, is_commutative, false)
    }

    #[test]
    fn lanes_follow_the_shape() {
        assert_eq!(schedule(1000, 8, 1, true), Schedule::Rows);
        assert_eq!(schedule(1000, 1000, 1, true), Schedule::EachRow);
        assert_eq!(schedule(1000, 1000, 1, false), Schedule::Rows);
        assert_eq!(schedule(15, 8, 1, true), Schedule::Along);
        assert_eq!(schedule(1000, 16, 0, true), Schedule::Columns);
        assert_eq!(schedule(1000, 15, 0, true), Schedule::Along);
        assert_eq!(schedule(0, 100, 0, true), Schedule::Along);
    }
}
