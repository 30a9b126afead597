//! Up to sixteen lines, or pieces of one, which are transposed a leaf at a time. Spare lanes repeat the last line.

use std::mem::MaybeUninit;
use std::ops::Range;

use super::strip::{Leaf, Room};
use super::{Line, Strip, Team};
use crate::cpu::kernels::inlined;
use crate::cpu::lanes::{LANES, Lanes};
use crate::cpu::reader::{Elements, Even, Reader, TileShape};
use crate::cpu::transpose::{Origins, Square, transpose};
use crate::plan::{MAX_INPUTS, Strides};
use crate::{ReduceOp, TILE, Value};

/// From each line to the next.
#[derive(Clone, Copy, Debug)]
pub struct Spacing {
    pub elements: Strides,
    pub results: isize,
    pub indices: u64,
}

/// The leaves that stay transposed. A scan reads each twice, and a window also reads those that it leaves.
const KEPT_LEAVES: usize = 8;

pub struct Sixteen<'a, R: Reader, T> {
    line: &'a Line<R, T>,
    spacing: &'a Spacing,
    lanes: usize,
    squares: &'a mut MaybeUninit<[R::Square; KEPT_LEAVES]>,
    numbers: [usize; KEPT_LEAVES],
    readers: [MaybeUninit<R::Copied>; KEPT_LEAVES],
    pitch: Strides,
    loads: usize,
    /// Results wait here until they fill a square, which transposes fastest.
    results: &'a mut Square<T>,
    waiting: Range<isize>,
}

impl<R: Reader, T: Value> Sixteen<'_, R, T> {
    /// Lends `work` so many lines, which start with this one.
    ///
    /// # Safety
    ///
    /// Each of them has as many elements and results.
    #[inline(never)]
    pub unsafe fn with(line: &Line<R, T>, spacing: &Spacing, lanes: usize, work: impl FnOnce(&mut Sixteen<'_, R, T>)) {
        assert!((1..=LANES).contains(&lanes));
        let (squares, readers) = (&mut MaybeUninit::uninit(), [MaybeUninit::uninit(); KEPT_LEAVES]);
        let (numbers, pitch) = ([usize::MAX; KEPT_LEAVES], [0; MAX_INPUTS]);
        let (results, waiting) = (&mut Square([const { [const { MaybeUninit::uninit() }; LANES] }; TILE]), 0..0);
        let mut strip = Sixteen { line, spacing, lanes, squares, numbers, readers, pitch, loads: 0, results, waiting };
        work(&mut strip);
        strip.store();
    }

    /// The same for pieces of `len` elements of one line, which start `spacing` apart from `start` on.
    #[inline]
    pub fn with_pieces(
        line: &Line<R, T>,
        (start, spacing, len): (usize, usize, usize),
        lanes: usize,
        work: impl FnOnce(&mut Sixteen<'_, R, T>),
    ) {
        assert!(start + (lanes - 1) * spacing + len <= line.len);
        let first = Line {
            reader: line.reader.shifted(&line.step, start),
            results: line.places(start as isize).0,
            first: line.first.wrapping_add(start as u64),
            len,
            ..*line
        };
        let elements = line.step.map(|stride| stride * spacing as isize);
        let spacing = Spacing { elements, results: line.result_step * spacing as isize, indices: spacing as u64 };
        // SAFETY: the last piece ends within the line.
        unsafe { Self::with(&first, &spacing, lanes, work) }
    }

    /// Transposes a leaf into the oldest slot, and returns that.
    fn load(&mut self, number: usize) -> usize {
        let (slot, line, spacing, pitch) = (self.loads % KEPT_LEAVES, self.line, self.spacing, &mut self.pitch);
        let square = self.squares.as_mut_ptr().cast::<R::Square>().wrapping_add(slot);
        let (lane_step, count) = (&spacing.elements, TILE.min(line.len - number * TILE));
        let (cpu, element_step, lanes) = (line.cpu, &line.step, self.lanes);
        // SAFETY: every line has these elements, and the slot is one of the squares.
        let kernel = inlined!(move |corner: R| unsafe {
            if lanes < LANES {
                let starts = &std::array::from_fn(|lane| lane.min(lanes - 1));
                return corner.in_rows(TileShape { cpu, starts, lane_step, element_step, count }, square, pitch);
            }
            prefetch_later(corner, element_step, lane_step, line.len);
            corner.in_rows(TileShape { cpu, starts: Even, lane_step, element_step, count }, square, pitch)
        });
        self.readers[slot].write(line.cpu.run(line.reader.shifted(&line.step, number * TILE), kernel));
        (self.numbers[slot], self.loads) = (number, self.loads + 1);
        slot
    }

    /// Moves the waiting results to their places.
    #[inline(never)]
    fn store(&self) {
        if self.waiting.is_empty() {
            return;
        }
        let (&Line { cpu, len, .. }, (corner, step)) = (self.line, self.line.places(self.waiting.start));
        let (lanes, spacing, count) = (self.lanes, self.spacing.results, self.waiting.len());
        // SAFETY: whoever asked for room has vouched for the results, and written them.
        let kernel = inlined!(move |rows: *const T| unsafe {
            if lanes == LANES {
                prefetch_later(Elements(corner.cast_const()), &[step], &[spacing], len);
            }
            if lanes == LANES && spacing == 1 {
                for n in 0..count {
                    corner.offset(n as isize * step).copy_from_nonoverlapping(rows.add(n * LANES), LANES);
                }
            } else if lanes == LANES && step == 1 && count == TILE {
                transpose(
                    cpu,
                    Origins { first: rows, starts: Even, lane_step: LANES as isize },
                    1,
                    TILE,
                    corner,
                    spacing,
                );
            } else {
                for n in 0..count {
                    for lane in 0..lanes {
                        corner
                            .offset(lane as isize * spacing + n as isize * step)
                            .write(rows.add(n * LANES + lane).read());
                    }
                }
            }
        });
        cpu.run(self.results.0.as_ptr().cast(), kernel);
    }
}

impl<M: ReduceOp, R: Reader<Item = M::Input>> Strip<M> for Sixteen<'_, R, M::Output> {
    type States = Lanes<M>;
    type Reader = R::Copied;

    #[inline(always)]
    fn team(&self) -> Team {
        Team { cpu: self.line.cpu, lanes: self.lanes }
    }

    #[inline(always)]
    fn len(&self) -> usize {
        self.line.len
    }

    #[inline]
    fn leaf(&mut self, position: usize) -> Leaf<R::Copied> {
        let number = position / TILE;
        let slot = self.numbers.iter().position(|&kept| kept == number).unwrap_or_else(|| self.load(number));
        // SAFETY: a slot that has a number has been loaded.
        let reader = unsafe { self.readers[slot].assume_init() };
        let first = self.line.first.wrapping_add((number * TILE) as u64);
        Leaf { reader, step: self.pitch, first, index_spacing: self.spacing.indices, last_lane: self.lanes - 1 }
            .skip(position % TILE)
    }

    #[inline(always)]
    unsafe fn room(&mut self, first: isize, count: usize) -> impl Room<M::Output> {
        if first != self.waiting.end || self.waiting.len() + count > TILE {
            self.store();
            self.waiting = first..first;
        }
        let filled = self.waiting.len();
        self.waiting.end += count as isize;
        &mut self.results.0[filled..filled + count]
    }
}

/// The CPU does not follow sixteen streams. Short columns and close rows get this leaf of the next strip, and other lines a
/// later one of their own.
#[inline(always)]
fn prefetch_later(corner: impl Reader, step: &[isize], spacing: &[isize], len: usize) {
    let (later, apart, count) = match spacing[0].unsigned_abs() {
        1 if len <= KEPT_LEAVES * TILE => (corner.shifted(spacing, LANES), step, len.min(TILE)),
        1 => (corner.shifted(step, TILE), step, TILE),
        ..=256 => (corner.shifted(spacing, LANES), spacing, LANES),
        _ => (corner.shifted(step, 2 * TILE), spacing, LANES),
    };
    for k in 0..count {
        later.shifted(apart, k).prefetch(TILE);
    }
}
