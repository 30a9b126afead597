//! Sixteen lines, or sixteen pieces of one, which are transposed a leaf at a time.

use std::mem::MaybeUninit;

use super::strip::{Leaf, Sink};
use super::{Line, Strip, Team};
use crate::cpu::Cpu;
use crate::cpu::kernels::inlined;
use crate::cpu::lanes::{LANES, Lanes};
use crate::cpu::reader::{Elements, Even, Reader, TileShape};
use crate::cpu::transpose::{Runs, Square, transpose};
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
    squares: &'a mut MaybeUninit<[R::Square; KEPT_LEAVES]>,
    numbers: [usize; KEPT_LEAVES],
    readers: [MaybeUninit<R::Copied>; KEPT_LEAVES],
    pitch: Strides,
    loads: usize,
}

impl<R: Reader, T: Value> Sixteen<'_, R, T> {
    /// Lends `work` the lines that start with this one.
    ///
    /// # Safety
    ///
    /// Each of them has as many elements and results.
    #[inline(never)]
    pub unsafe fn with(line: &Line<R, T>, spacing: &Spacing, work: impl FnOnce(&mut Sixteen<'_, R, T>)) {
        let (squares, readers) = (&mut MaybeUninit::uninit(), [MaybeUninit::uninit(); KEPT_LEAVES]);
        let (numbers, pitch) = ([usize::MAX; KEPT_LEAVES], [0; MAX_INPUTS]);
        work(&mut Sixteen { line, spacing, squares, numbers, readers, pitch, loads: 0 });
    }

    /// The same for pieces of `len` elements of one line, which start `spacing` apart from `start` on.
    #[inline]
    pub fn with_pieces(
        line: &Line<R, T>,
        start: usize,
        spacing: usize,
        len: usize,
        work: impl FnOnce(&mut Sixteen<'_, R, T>),
    ) {
        assert!(start + (LANES - 1) * spacing + len <= line.len);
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
        unsafe { Self::with(&first, &spacing, work) }
    }

    /// Transposes a leaf into the oldest slot, and returns that.
    fn load(&mut self, number: usize) -> usize {
        let (slot, line, spacing, pitch) = (self.loads % KEPT_LEAVES, self.line, self.spacing, &mut self.pitch);
        let square = self.squares.as_mut_ptr().cast::<R::Square>().wrapping_add(slot);
        let (lane_step, count) = (&spacing.elements, TILE.min(line.len - number * TILE));
        let shape = TileShape { cpu: line.cpu, starts: Even, lane_step, element_step: &line.step, count };
        let kernel = inlined!(move |corner: R| {
            prefetch_later(corner, &line.step, lane_step, line.len);
            // SAFETY: every line has these elements, and the slot is one of the squares.
            unsafe { corner.in_rows(shape, square, pitch) }
        });
        self.readers[slot].write(line.cpu.run(line.reader.shifted(&line.step, number * TILE), kernel));
        (self.numbers[slot], self.loads) = (number, self.loads + 1);
        slot
    }
}

impl<M: ReduceOp, R: Reader<Item = M::Input>> Strip<M> for Sixteen<'_, R, M::Output> {
    type States = Lanes<M>;
    type Reader = R::Copied;
    type Sink = Transposing<M::Output>;

    #[inline(always)]
    fn team(&self) -> Team {
        Team { cpu: self.line.cpu, lanes: LANES }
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
        Leaf { reader, step: self.pitch, first, index_spacing: self.spacing.indices }.skip(position % TILE)
    }

    #[inline(always)]
    fn sink(&self, result: isize) -> Self::Sink {
        let (corner, step) = self.line.places(result);
        Transposing { cpu: self.line.cpu, corner, step, spacing: self.spacing.results, len: self.line.len }
    }
}

/// Results are made in a square, which is then transposed to their places.
#[derive(Clone, Copy)]
pub struct Transposing<T> {
    cpu: Cpu,
    corner: *mut T,
    step: isize,
    spacing: isize,
    len: usize,
}

impl<T: Value> Sink<T> for Transposing<T> {
    type Room<'a> = &'a mut MaybeUninit<Square<T>>;

    #[inline(always)]
    fn places(rows: Self::Room<'_>) -> (*mut T, isize) {
        (rows.as_mut_ptr().cast(), LANES as isize)
    }

    #[inline(always)]
    unsafe fn fill(self, count: usize, make: impl FnOnce(Self::Room<'_>)) {
        let mut rows = MaybeUninit::<Square<T>>::uninit();
        make(&mut rows);
        // SAFETY: `make` has written a row for each result, for which the caller vouches.
        unsafe { self.store(rows.as_ptr().cast(), count) };
    }
}

impl<T: Value> Transposing<T> {
    /// It knows no monoid, so it is compiled once for each type of result.
    #[inline(never)]
    unsafe fn store(self, rows: *const T, count: usize) {
        let Self { cpu, corner, step, spacing, len } = self;
        // SAFETY: the caller vouches for the rows and the results.
        let kernel = inlined!(move |rows: *const T| unsafe {
            prefetch_later(Elements(corner.cast_const()), &[step], &[spacing], len);
            if spacing == 1 {
                for n in 0..count {
                    corner.offset(n as isize * step).copy_from_nonoverlapping(rows.add(n * LANES), LANES);
                }
            } else if step == 1 && count == TILE {
                transpose(cpu, Runs { first: rows, starts: Even, lane_step: LANES as isize }, 1, TILE, corner, spacing);
            } else {
                for n in 0..count {
                    for lane in 0..LANES {
                        corner
                            .offset(lane as isize * spacing + n as isize * step)
                            .write(rows.add(n * LANES + lane).read());
                    }
                }
            }
        });
        cpu.run(rows, kernel);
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
