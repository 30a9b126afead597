//! An output for each lane: columns, or rows that are transposed a tile at a time.

use std::mem::MaybeUninit;

use super::calls::Inlined;
use super::{SQUARE, absorb_rows, inlined, tile};
use crate::cpu::Cpu;
use crate::cpu::lanes::{LANES, LaneBuffer, Lanes, first_of, is_cheap, with_room_for_lanes};
use crate::cpu::reader::{Even, Reader, TileShape};
use crate::monoid::reducer::joined;
use crate::monoid::tree::carries;
use crate::plan::{MAX_INPUTS, Strides, UNIT};
use crate::{ReduceOp, TILE, TileIndices};

/// The strips that take each step together, since a step waits for the one before it in its own strip.
const TOGETHER: usize = 4;

/// The same for long rows of a monoid so cheap that memory sets the pace.
const WIDE: usize = 64;

/// Runs of equal length, one for each output.
#[derive(Clone, Copy, Debug)]
pub struct Runs {
    pub run_step: Strides,
    pub element_step: Strides,
    /// Not zero.
    pub len: usize,
    /// At least 16.
    pub count: usize,
    pub first: u64,
    pub are_rows: bool,
    /// Whether each run starts one element after the last.
    pub are_adjacent: bool,
}

impl Runs {
    fn strips(&self) -> usize {
        self.count.div_ceil(LANES)
    }

    /// The strips that are read together from start to end: a few of rows, and all of columns.
    fn width(&self) -> usize {
        match (self.are_rows, self.len <= 8 * TILE) {
            (true, true) => TOGETHER,
            (true, false) => 1,
            (false, _) => self.strips(),
        }
    }

    /// Whether the elements of one index, across all columns, fill a page.
    #[inline(always)]
    fn has_long_rows<R: Reader>(&self) -> bool {
        !self.are_rows && self.count * size_of::<R::Item>() >= 4096
    }

    /// Asks for what follows the square at `corner`, where the CPU would not guess it.
    #[inline(always)]
    fn prefetch<R: Reader>(&self, corner: R, band: usize) {
        let (left, down) = (self.len - band * TILE, &self.element_step);
        let prefetch_rows = inlined!(|top: R, rows| (0..rows).for_each(|k| top.shifted(down, k).prefetch(LANES)));
        if self.are_rows {
            let later = corner.shifted(&self.run_step, self.width() * LANES);
            later.shifted(down, band * (SQUARE - TILE)).prefetch(SQUARE);
        } else if left > TILE && !self.has_long_rows::<R>() {
            // It follows the rows of a band only where each is a page or longer.
            prefetch_rows(corner.shifted(down, TILE), TILE);
        } else if left < TILE {
            // One instruction reads every row of a short band, so it sees no stride.
            prefetch_rows(corner.shifted(&self.run_step, 8 * TOGETHER * LANES), left);
        }
    }
}

/// The states of 16 or more outputs, in strips of 16.
pub struct Panel<M> {
    strips: Vec<Lanes<M>>,
}

impl<M: ReduceOp> Panel<M> {
    /// Folds each run on the fixed tree, in bands of one tile.
    #[inline]
    pub unsafe fn fold<R: Reader<Item = M::Input>>(cpu: Cpu, reader: R, runs: &Runs) -> Self {
        let mut strips = Vec::with_capacity(runs.strips());
        // SAFETY: the caller vouches for the runs, and every strip has room and is then stored.
        unsafe {
            Self::fold_into(cpu, reader, runs, strips.as_mut_ptr());
            strips.set_len(runs.strips());
        }
        Self { strips }
    }

    /// The same for whole outputs, which it finishes.
    #[inline]
    pub unsafe fn reduce<R: Reader<Item = M::Input>>(
        cpu: Cpu,
        reader: R,
        runs: &Runs,
        outputs: &mut [MaybeUninit<M::Output>],
    ) {
        if const { is_cheap::<M>() } && runs.len < TILE && runs.are_adjacent {
            // SAFETY: the caller vouches for the runs.
            return unsafe { few_rows::<M, R>(cpu, reader, runs, outputs) };
        }
        // SAFETY: as for `fold`.
        with_room_for_lanes(runs.strips(), |strips| unsafe {
            Self::fold_into(cpu, reader, runs, strips);
            finish(cpu, std::slice::from_raw_parts(strips, runs.strips()), outputs);
        });
    }

    #[inline]
    unsafe fn fold_into<R: Reader<Item = M::Input>>(cpu: Cpu, reader: R, runs: &Runs, roots: *mut Lanes<M>) {
        // A strip holds one subtree for each set bit of the number of its finished bands.
        let held = runs.width() * runs.len.div_ceil(TILE).ilog2() as usize;
        // SAFETY: the caller vouches for the runs and the roots.
        with_room_for_lanes(held, |subtrees| unsafe {
            if const { is_cheap::<M>() && size_of::<M::Input>() <= 8 } && runs.has_long_rows::<R>() && runs.len >= TILE
            {
                Self::fold_in_groups::<R, WIDE>(cpu, reader, runs, (subtrees, roots));
            } else {
                Self::fold_in_groups::<R, TOGETHER>(cpu, reader, runs, (subtrees, roots));
            }
        });
    }

    /// `GROUP` strips take a step together.
    #[inline(never)]
    unsafe fn fold_in_groups<R: Reader<Item = M::Input>, const GROUP: usize>(
        cpu: Cpu,
        reader: R,
        runs: &Runs,
        (subtrees, roots): (*mut Lanes<M>, *mut Lanes<M>),
    ) {
        let (strips, bands, width) = (runs.strips(), runs.len.div_ceil(TILE), runs.width());
        cpu.run(
            reader,
            inlined!(move |reader: R| {
                let runs = *runs;
                let mut group = [(); GROUP].map(inlined!(|()| Lanes::from_fn(inlined!(|_| M::identity()))));
                for side in (0..strips).step_by(width) {
                    let end = strips.min(side + width);
                    for band in 0..bands {
                        for start in (side..end).step_by(GROUP) {
                            let group = &mut group[..GROUP.min(end - start)];
                            let held = inlined!(|depth: usize| subtrees.wrapping_add(depth * width + start - side));
                            // SAFETY: the caller vouches for the runs. Earlier bands stored the subtrees, and
                            // `band + 1 < bands` has at most `bands.ilog2()` set bits.
                            unsafe {
                                leaves::<M, R, GROUP>(cpu, reader, &runs, (band, start), group);
                                push(group, band, held, (band + 1 == bands).then(|| roots.add(start)));
                            }
                        }
                    }
                }
            }),
        );
    }

    #[inline]
    pub fn join(&mut self, cpu: Cpu, later: &Self) {
        cpu.run(
            (),
            inlined!(move |()| {
                for (lanes, later) in self.strips.iter_mut().zip(&later.strips) {
                    lanes.update_uncounted(inlined!(|state: &mut M, lane| state.join(later.get(lane))));
                }
            }),
        );
    }

    #[inline]
    pub fn finish(&self, cpu: Cpu, outputs: &mut [MaybeUninit<M::Output>]) {
        finish(cpu, &self.strips, outputs);
    }
}

/// Less than a leaf of adjacent columns. Starting a strip would cost more than its few elements, so each row is one long loop.
#[inline(never)]
unsafe fn few_rows<M: ReduceOp, R: Reader<Item = M::Input>>(
    cpu: Cpu,
    reader: R,
    runs: &Runs,
    outputs: &mut [MaybeUninit<M::Output>],
) {
    // SAFETY: the caller vouches for the runs, and each place is below `PLACES` and set before it is read.
    let kernel = inlined!(move |reader: R, outputs: &mut [MaybeUninit<M::Output>]| unsafe {
        let (Runs { element_step, len, first, .. }, mut states) = (*runs, LaneBuffer::<M>::new());
        let width = LaneBuffer::<M>::PLACES.min(SQUARE);
        for (start, outputs) in (0..).step_by(width).zip(outputs.chunks_mut(width)) {
            let absorbed = inlined!(|mut state: M, k: usize, place: usize| {
                state.accumulate(reader.shifted(&element_step, k).at(start + place), first + k as u64);
                state
            });
            // The CPU does not follow so many short runs.
            (0..len).for_each(|k| reader.shifted(&element_step, k).shifted(&UNIT, start + width).prefetch(width));
            for place in 0..outputs.len() {
                states.set(place, absorbed(M::identity(), 0, place));
            }
            for k in 1..len {
                for place in 0..outputs.len() {
                    states.set(place, absorbed(states.get(place), k, place));
                }
            }
            for place in 0..outputs.len() {
                outputs[place].write(states.get(place).finish());
            }
        }
    });
    cpu.run_on(reader, outputs, kernel);
}

#[inline]
fn finish<M: ReduceOp>(cpu: Cpu, strips: &[Lanes<M>], outputs: &mut [MaybeUninit<M::Output>]) {
    let count = outputs.len();
    cpu.run(
        (),
        inlined!(move |()| {
            for (strip, lanes) in strips.iter().enumerate() {
                lanes.finish(&mut outputs[first_of(strip, count)..]);
            }
        }),
    );
}

/// Gives `group` the states of one band, for the strips from `start` on.
#[inline(always)]
unsafe fn leaves<M: ReduceOp, R: Reader<Item = M::Input>, const GROUP: usize>(
    cpu: Cpu,
    reader: R,
    runs: &Runs,
    (band, start): (usize, usize),
    group: &mut [Lanes<M>],
) {
    let (count, first) = (TILE.min(runs.len - band * TILE), runs.first + (band * TILE) as u64);
    let shape = TileShape { cpu, starts: Even, lane_step: &runs.run_step, element_step: &runs.element_step, count };
    let top = reader.shifted(&runs.element_step, band * TILE);
    let mut squares = [const { MaybeUninit::<R::Square>::uninit() }; GROUP];
    let (mut corners, mut pitch) = ([MaybeUninit::<R::Copied>::uninit(); GROUP], [0; MAX_INPUTS]);
    for strip in 0..group.len() {
        let corner = top.shifted(&runs.run_step, first_of(start + strip, runs.count));
        runs.prefetch(corner, band);
        // SAFETY: the strip's runs exist, and each has `count` elements in this band.
        corners[strip].write(unsafe { corner.in_rows(shape, squares[strip].as_mut_ptr(), &mut pitch) });
    }
    // SAFETY: `in_rows` gave each strip `count` rows of adjacent lanes.
    let read = inlined!(|strip: usize, k, lane| unsafe { corners[strip].assume_init().shifted(&pitch, k).at(lane) });
    if const { is_cheap::<M>() && GROUP != WIDE } && count < TILE {
        for strip in 0..group.len() {
            // As a local, the strip is known to lie apart from the input.
            let mut states = Lanes::<M>::from_fn(inlined!(|_| M::identity()));
            states.advance(
                LANES,
                count,
                inlined!(|state: &mut M, lane, k| state.accumulate(read(strip, k, lane), first + k as u64)),
            );
            // SAFETY: the local is no strip of the group.
            unsafe { states.copy(&mut group[strip]) };
        }
        return;
    }
    // A wide group takes a few rows at a time, which memory serves faster than 16 in turn. A cheap monoid's short band
    // has returned above, and saying so here leaves the loop below out of its kernel.
    let is_tile = (count == TILE || is_cheap::<M>()) && GROUP != WIDE;
    for strip in 0..group.len() {
        if is_tile {
            let indices = TileIndices::run(first);
            group[strip].fill(inlined!(|lane| M::fold_tile(tile(inlined!(|k| read(strip, k, lane))), indices)));
        } else {
            group[strip].update_uncounted(inlined!(|state: &mut M, _| *state = M::identity()));
        }
    }
    absorb_rows::<M, Inlined>(
        group,
        if is_tile { 0 } else { count },
        inlined!(|strip, k, lane| (read(strip, k, lane), first + k as u64)),
    );
}

/// Adds the leaves of band number `band` to their strips' trees, whose subtrees are `held` by depth.
/// With `roots`, it is the last band, and the whole trees go there.
///
/// # Safety
///
/// `held` has the group's subtrees at each depth below the number of set bits of `band`. `roots`, or else
/// `held` at the depth where the joins end, has room for the group.
#[inline(always)]
unsafe fn push<M: ReduceOp>(
    group: &mut [Lanes<M>],
    band: usize,
    held: impl Fn(usize) -> *mut Lanes<M>,
    roots: Option<*mut Lanes<M>>,
) {
    let depths = carries(band as u64, roots.is_some());
    for depth in depths.clone().rev() {
        for strip in 0..group.len() {
            // SAFETY: the caller vouches for the subtree.
            let earlier = unsafe { &*held(depth).add(strip) };
            group[strip].update_uncounted(inlined!(|state: &mut M, lane| *state = joined(earlier.get(lane), *state)));
        }
    }
    for strip in 0..group.len() {
        // SAFETY: the caller vouches for the room.
        unsafe { group[strip].copy(roots.unwrap_or(held(depths.start)).add(strip)) };
    }
}
