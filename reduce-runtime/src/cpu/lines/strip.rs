//! The loops of scans and windows, for one line or for sixteen side by side. Each takes at most a leaf of each line.

use std::mem::MaybeUninit;
use std::ops::Range;

use super::{Line, Lockstep, One};
use crate::cpu::Cpu;
use crate::cpu::kernels::{inlined, tile};
use crate::cpu::lanes::{LANES, Lanes, has_lanes, is_small};
use crate::cpu::reader::{Elements, Reader, TileShape};
use crate::cpu::transpose::{Square, transpose};
use crate::monoid::reducer::joined;
use crate::plan::{MAX_INPUTS, Strides};
use crate::{ReduceOp, TILE, TileIndices, Value};

/// Whether sixteen lines can go side by side, where their results are `T`s.
pub const fn has_strips<M: ReduceOp, T>() -> bool {
    has_lanes::<M>() && size_of::<T>() <= 64
}

/// A leaf of each line, where the lines are adjacent.
#[derive(Clone, Copy)]
pub struct Leaf<R> {
    reader: R,
    step: Strides,
    first: u64,
    index_spacing: u64,
}

impl<R: Reader> Leaf<R> {
    /// The leaf's own reader is the kernel's parameter.
    #[inline(always)]
    unsafe fn element(&self, reader: R, k: usize, lane: usize) -> (R::Item, u64) {
        let index = self.first.wrapping_add(lane as u64 * self.index_spacing + k as u64);
        // SAFETY: the caller vouches for the element.
        (unsafe { reader.shifted(&self.step, k).at(lane) }, index)
    }
}

/// Every method panics for a position that the lines do not have. [`Self::emit`] trusts its caller with the results.
pub trait Strip<M: ReduceOp> {
    type States: Lockstep<M>;
    type Reader: Reader<Item = M::Input>;

    fn cpu(&self) -> Cpu;

    fn len(&self) -> usize;

    fn leaf(&mut self, number: usize) -> Leaf<Self::Reader>;

    /// Has `fill` make the results at these positions, and writes them.
    unsafe fn write(&mut self, results: Range<usize>, fill: impl FnMut(*mut <Self::States as Lockstep<M>>::Outputs));

    /// The states of a whole leaf.
    #[inline(always)]
    fn total(&mut self, number: usize) -> Self::States {
        assert!((number + 1) * TILE <= self.len());
        let leaf = &self.leaf(number);
        let kernel = inlined!(move |reader| {
            let (leaf, mut states) = (*leaf, Self::States::identity());
            states.update(inlined!(|state: &mut M, lane| {
                // SAFETY: the leaf is whole.
                let element = inlined!(|k| unsafe { leaf.element(reader, k, lane) });
                *state = M::fold_tile(tile(inlined!(|k| element(k).0)), TileIndices::run(element(0).1));
            }));
            states
        });
        Self::States::run(self.cpu(), leaf.reader, kernel)
    }

    /// Accumulates these positions in turn.
    #[inline(always)]
    fn absorb(&mut self, states: &mut Self::States, mut positions: Range<usize>) {
        assert!(positions.end <= self.len());
        while !positions.is_empty() {
            let (leaf, from) = (&self.leaf(positions.start / TILE), positions.start % TILE);
            let (count, states) = (positions.len().min(TILE - from), &mut *states);
            let kernel = inlined!(move |reader| {
                let (leaf, mut own) = (*leaf, states.copied());
                for k in from..from + count {
                    // SAFETY: the position is within the lines.
                    unsafe { accumulate(&mut own, &leaf, reader, k) };
                }
                *states = own;
            });
            Self::States::run(self.cpu(), leaf.reader, kernel);
            positions.start += count;
        }
    }

    /// Makes `suffixes[n]` the states of the last n of these positions, each joined before those that follow it.
    #[inline(always)]
    fn suffixes(&mut self, mut positions: Range<usize>, mut suffixes: &mut [Self::States]) {
        assert!(positions.end <= self.len());
        while !positions.is_empty() {
            let (leaf, to) = (&self.leaf((positions.end - 1) / TILE), (positions.end - 1) % TILE + 1);
            let count = positions.len().min(to);
            let filled = &mut suffixes[..=count];
            let kernel = inlined!(move |reader| {
                let (leaf, mut own) = (*leaf, filled[0].copied());
                for (k, suffix) in (0..to).rev().zip(&mut filled[1..]) {
                    own.update(inlined!(|later: &mut M, lane| {
                        // SAFETY: the position is within the lines.
                        let ((x, index), mut state) = (unsafe { leaf.element(reader, k, lane) }, M::identity());
                        state.accumulate(x, index);
                        *later = joined(state, *later);
                    }));
                    *suffix = own.copied();
                }
            });
            Self::States::run(self.cpu(), leaf.reader, kernel);
            (positions.end, suffixes) = (positions.end - count, &mut suffixes[count..]);
        }
    }

    /// Accumulates positions of one leaf, and writes a result after each. If there is one result more, it comes first.
    /// `earlier` gives the states, if any, that go before the running ones in the nth result.
    ///
    /// # Safety
    ///
    /// The lines have these results, and no other thread writes them.
    #[inline(always)]
    unsafe fn emit<'a>(
        &mut self,
        states: &mut Self::States,
        positions: Range<usize>,
        results: Range<usize>,
        earlier: impl Fn(usize) -> Option<&'a Self::States>,
    ) where
        Self::States: 'a,
    {
        let (from, count, cpu) = (positions.start % TILE, results.len(), self.cpu());
        assert!(
            positions.end <= self.len() && from + positions.len() <= TILE && (positions.len()..=TILE).contains(&count)
        );
        let (leaf, idle) = (&self.leaf(positions.start.min(self.len() - 1) / TILE), count - positions.len());
        let fill = inlined!(|outputs: *mut <Self::States as Lockstep<M>>::Outputs| {
            let (states, earlier) = (&mut *states, &earlier);
            let kernel = inlined!(move |reader| {
                let (leaf, mut own) = (*leaf, states.copied());
                // SAFETY: the positions are within the lines, and `write` gives a place for each result.
                let mut step = inlined!(|n: usize, k: Option<usize>| unsafe {
                    if let Some(k) = k {
                        accumulate(&mut own, &leaf, reader, k);
                    }
                    let output = &mut *outputs.add(n).cast();
                    let Some(earlier) = earlier(n) else { return own.finish(output) };
                    let mut window = earlier.copied();
                    window.update(inlined!(|state: &mut M, lane| state.join(own.get(lane))));
                    window.finish(output);
                });
                if const { is_small::<M>() } && count - idle == TILE {
                    for n in 0..TILE {
                        step(n, Some(n));
                    }
                } else {
                    for n in 0..count {
                        step(n, n.checked_sub(idle).map(|k| from + k));
                    }
                }
                *states = own;
            });
            Self::States::run(cpu, leaf.reader, kernel);
        });
        // SAFETY: the caller vouches for the results.
        unsafe { self.write(results, fill) };
    }
}

#[inline(always)]
unsafe fn accumulate<M: ReduceOp, R: Reader<Item = M::Input>>(
    states: &mut impl Lockstep<M>,
    leaf: &Leaf<R>,
    reader: R,
    k: usize,
) {
    states.update(inlined!(|state: &mut M, lane| {
        // SAFETY: the caller vouches for the elements.
        let (x, index) = unsafe { leaf.element(reader, k, lane) };
        state.accumulate(x, index);
    }));
}

impl<M: ReduceOp, R: Reader<Item = M::Input>> Strip<M> for Line<R, M::Output> {
    type States = One<M>;
    type Reader = R;

    fn cpu(&self) -> Cpu {
        self.cpu
    }

    fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    fn leaf(&mut self, number: usize) -> Leaf<R> {
        let first = self.first.wrapping_add((number * TILE) as u64);
        Leaf { reader: self.reader.shifted(&self.step, number * TILE), step: self.step, first, index_spacing: 0 }
    }

    /// Results wait until the whole leaf has been read, since they may be written over it.
    #[inline(always)]
    unsafe fn write(&mut self, results: Range<usize>, mut fill: impl FnMut(*mut M::Output)) {
        let mut outputs = MaybeUninit::<[M::Output; TILE]>::uninit();
        let outputs = outputs.as_mut_ptr().cast();
        fill(outputs);
        if self.result_step == 1 && results.len() == TILE {
            // SAFETY: as below.
            return unsafe { self.results.add(results.start).copy_from_nonoverlapping(outputs, TILE) };
        }
        for (n, result) in results.enumerate() {
            // SAFETY: `fill` has made each result, and the caller vouches for their places.
            unsafe { self.results.offset(result as isize * self.result_step).write(outputs.add(n).read()) };
        }
    }
}

/// From each of sixteen lines to the next.
#[derive(Clone, Copy, Debug)]
pub struct Spacing {
    pub elements: Strides,
    pub results: isize,
    pub indices: u64,
}

/// The leaves that stay transposed. A scan reads each twice, and a window also reads those that it leaves.
const KEPT_LEAVES: usize = 8;

/// Sixteen lines, or sixteen pieces of one.
pub struct Sixteen<'a, R: Reader, T> {
    line: Line<R, T>,
    spacing: Spacing,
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
    pub unsafe fn with(line: Line<R, T>, spacing: Spacing, work: impl FnOnce(&mut Sixteen<'_, R, T>)) {
        let (squares, readers) = (&mut MaybeUninit::uninit(), [MaybeUninit::uninit(); KEPT_LEAVES]);
        work(&mut Sixteen {
            line,
            spacing,
            squares,
            numbers: [usize::MAX; KEPT_LEAVES],
            readers,
            pitch: [0; MAX_INPUTS],
            loads: 0,
        });
    }

    /// The same for pieces of `len` elements of one line, which start `spacing` apart from `start` on.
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
            results: line.results.wrapping_offset(start as isize * line.result_step),
            first: line.first.wrapping_add(start as u64),
            len,
            ..*line
        };
        let elements = line.step.map(|stride| stride * spacing as isize);
        // SAFETY: the last piece ends within the line.
        unsafe {
            Self::with(
                first,
                Spacing { elements, results: line.result_step * spacing as isize, indices: spacing as u64 },
                work,
            )
        }
    }

    /// Transposes a leaf into the oldest slot, and returns that.
    fn load(&mut self, number: usize) -> usize {
        let (slot, line, spacing, pitch) = (self.loads % KEPT_LEAVES, &self.line, &self.spacing, &mut self.pitch);
        let (square, count) =
            (self.squares.as_mut_ptr().cast::<R::Square>().wrapping_add(slot), TILE.min(line.len - number * TILE));
        let shape = TileShape { cpu: line.cpu, lane_step: &spacing.elements, element_step: &line.step, count };
        let kernel = inlined!(move |corner: R| {
            prefetch_later(corner, &line.step, &spacing.elements, line.len);
            // SAFETY: every line has these elements, and the slot is one of the squares.
            unsafe { corner.in_rows(shape, square, pitch) }
        });
        self.readers[slot].write(line.cpu.run(line.reader.shifted(&line.step, number * TILE), kernel));
        (self.numbers[slot], self.loads) = (number, self.loads + 1);
        slot
    }

    /// Writes `rows[n][lane]` to the nth of these results of each line.
    unsafe fn store(&self, rows: *const T, results: Range<usize>) {
        let (Line { cpu, result_step: step, len, .. }, spacing) = (self.line.clone(), self.spacing.results);
        let (corner, count) = (self.line.results.wrapping_offset(results.start as isize * step), results.len());
        // SAFETY: the caller vouches for the rows and the results.
        let kernel = inlined!(move |rows: *const T| unsafe {
            prefetch_later(Elements(corner.cast_const()), &[step], &[spacing], len);
            if spacing == 1 {
                return (0..count).for_each(inlined!(|n| corner
                    .offset(n as isize * step)
                    .copy_from_nonoverlapping(rows.add(n * LANES), LANES)));
            }
            if step == 1 && count == TILE && size_of::<T>() <= 8 {
                let mut square = MaybeUninit::<Square<T>>::uninit();
                transpose(cpu, rows, LANES as isize, 1, TILE, square.as_mut_ptr());
                let lines = square.as_ptr().cast::<T>();
                return (0..LANES).for_each(inlined!(|lane| corner
                    .offset(lane as isize * spacing)
                    .copy_from_nonoverlapping(lines.add(lane * TILE), TILE)));
            }
            for lane in 0..LANES {
                for n in 0..count {
                    corner.offset(lane as isize * spacing + n as isize * step).write(rows.add(n * LANES + lane).read());
                }
            }
        });
        cpu.run(rows, kernel);
    }
}

impl<M: ReduceOp, R: Reader<Item = M::Input>> Strip<M> for Sixteen<'_, R, M::Output> {
    type States = Lanes<M>;
    type Reader = R::Copied;

    fn cpu(&self) -> Cpu {
        self.line.cpu
    }

    fn len(&self) -> usize {
        self.line.len
    }

    #[inline]
    fn leaf(&mut self, number: usize) -> Leaf<R::Copied> {
        let slot = self.numbers.iter().position(|&kept| kept == number).unwrap_or_else(|| self.load(number));
        // SAFETY: a slot that has a number has been loaded.
        let reader = unsafe { self.readers[slot].assume_init() };
        Leaf {
            reader,
            step: self.pitch,
            first: self.line.first.wrapping_add((number * TILE) as u64),
            index_spacing: self.spacing.indices,
        }
    }

    #[inline]
    unsafe fn write(&mut self, results: Range<usize>, mut fill: impl FnMut(*mut [MaybeUninit<M::Output>; LANES])) {
        let mut rows = MaybeUninit::<Square<M::Output>>::uninit();
        fill(rows.as_mut_ptr().cast());
        // SAFETY: `fill` has made a row for each result, for which the caller vouches.
        unsafe { self.store(rows.as_ptr().cast(), results) };
    }
}

/// The CPU does not follow sixteen streams. Columns get their next leaf, short lines this leaf of the next strip, and long
/// lines a later one of their own.
#[inline(always)]
fn prefetch_later(corner: impl Reader, step: &[isize], spacing: &[isize], len: usize) {
    let (later, apart) = match (spacing[0], len <= KEPT_LEAVES * TILE) {
        (1, _) => (corner.shifted(step, TILE), step),
        (_, true) => (corner.shifted(spacing, LANES), spacing),
        (_, false) => (corner.shifted(step, 4 * TILE), spacing),
    };
    for k in 0..LANES {
        later.shifted(apart, k).prefetch(TILE);
    }
}
