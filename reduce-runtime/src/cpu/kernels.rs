//! The loops that call a monoid. Each is compiled once for each SIMD level.
//!
//! Every kernel requires that the elements it is asked to fold exist. `first` is the index of the first.

use std::mem::MaybeUninit;

use smallvec::SmallVec;

use super::Cpu;
use super::lanes::{LANES, Lanes};
use super::reader::{Reader, TileShape};
use crate::language::loops::unrolled;
use crate::reducer::joined;
use crate::shape::{MAX_INPUTS, Strides, UNIT};
use crate::tree::Tree;
use crate::{ReduceOp, TILE, TileIndices};

/// The elements of one tile for each lane.
pub const SQUARE: usize = TILE * LANES;

/// The elements that a state absorbs in a loop. The tree above it keeps the total within 256.
const MAX_RUN: usize = 192;

/// How far ahead to prefetch a row, so that memory works while the lanes do.
const AHEAD_BYTES: usize = 8192;

/// Wraps a closure so that it is compiled into its caller, with that caller's SIMD level.
macro_rules! inlined {
    ($closure:expr) => {
        std::convert::identity(
            #[cfg_attr(not(debug_assertions), inline(always))]
            $closure,
        )
    };
}

#[inline(always)]
fn tile<T>(read: impl Fn(usize) -> T) -> [T; TILE] {
    macro_rules! each {
        ($($k:literal)*) => { [$(read($k)),*] };
    }
    each!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
}

/// One state at a time, for short input and large states. Ordered monoids get the fixed tree.
#[inline]
pub unsafe fn scalar<M: ReduceOp, R: Reader<Item = M::Input>>(cpu: Cpu, reader: R, len: usize, first: u64) -> M {
    // SAFETY: every position is below `len`.
    let read = inlined!(move |position: usize| unsafe { reader.at(position) });
    let width = if M::COMMUTATIVE { MAX_RUN } else { TILE };
    let leaf = inlined!(move |start: usize| {
        let index = first.wrapping_add(start as u64);
        if !M::COMMUTATIVE && M::__OWN_TILE && len - start >= TILE {
            return M::fold_tile(tile(inlined!(|k| read(start + k))), TileIndices::run(index));
        }
        let mut state = M::identity();
        for k in 0..width.min(len - start) {
            state.accumulate(read(start + k), index.wrapping_add(k as u64));
        }
        state
    });
    cpu.run(inlined!(move || {
        let (mut tree, mut start) = (Tree::new(), 0);
        loop {
            let state = leaf(start);
            if len <= width {
                return state;
            }
            tree.push(state, 1, joined);
            start += width;
            if start >= len {
                return tree.root(joined).unwrap_or(state);
            }
        }
    }))
}

/// Lane `l` takes the elements at `l` modulo 16. For 16 elements to `MAX_RUN` squares.
#[inline]
pub unsafe fn interleaved<M: ReduceOp, R: Reader<Item = M::Input>>(
    cpu: Cpu,
    reader: R,
    len: usize,
    first: u64,
    prefetches: bool,
) -> M {
    // SAFETY: every position is below `len`.
    let read = inlined!(move |position: usize| unsafe { reader.at(position) });
    let index = inlined!(move |position: usize| first.wrapping_add(position as u64));
    cpu.run(inlined!(move || {
        let mut lanes = Lanes::from_fn(inlined!(|_| M::identity()));
        for square in 0..len / SQUARE {
            if prefetches {
                reader.shifted(&UNIT, square * SQUARE + AHEAD_BYTES / size_of::<M::Input>().max(1)).prefetch();
            }
            lanes.update(inlined!(|state: &mut M, lane: usize| {
                let start = square * SQUARE + lane;
                let indices = TileIndices::spaced(index(start), LANES as u64);
                state.join(M::fold_tile(tile(inlined!(|k| read(start + k * LANES))), indices));
            }));
        }
        let mut done = len / SQUARE * TILE;
        // For a small state, a row costs less than the trip through the lanes' memory.
        while size_of::<M>() <= 8 && done + 4 <= len / LANES {
            lanes.update_briefly(inlined!(|state: &mut M, lane: usize| {
                let absorb = inlined!(
                    |k: usize| state.accumulate(read((done + k) * LANES + lane), index((done + k) * LANES + lane))
                );
                unrolled(0..4, absorb);
            }));
            done += 4;
        }
        for row in done..len / LANES {
            lanes.update_briefly(inlined!(|state: &mut M, lane: usize| {
                state.accumulate(read(row * LANES + lane), index(row * LANES + lane));
            }));
        }
        // The last 16 elements can all be read, and those not yet absorbed are picked out.
        if !len.is_multiple_of(LANES) {
            lanes.update_briefly(inlined!(|state: &mut M, lane: usize| {
                let (x, is_new) = (read(len - LANES + lane), lane + len % LANES >= LANES);
                if is_new {
                    state.accumulate(x, index(len - LANES + lane));
                }
            }));
        }
        halve::<M, 8>(&mut lanes);
        halve::<M, 4>(&mut lanes);
        halve::<M, 2>(&mut lanes);
        halve::<M, 1>(&mut lanes);
        lanes.get(0)
    }))
}

#[inline(always)]
fn halve<M: ReduceOp, const HALF: usize>(lanes: &mut Lanes<M>) {
    for lane in 0..HALF {
        lanes.set(lane, joined(lanes.get(lane), lanes.get(lane + HALF)));
    }
}

/// Finishes each output. `elements` gives its start and length, and `fold` its state if it has a tile or more.
#[inline]
pub unsafe fn one_by_one<M: ReduceOp, R: Reader<Item = M::Input>>(
    cpu: Cpu,
    elements: impl Fn(usize) -> (R, usize),
    step: &Strides,
    mut fold: impl FnMut(usize) -> M,
    outputs: &mut [MaybeUninit<M::Output>],
) {
    cpu.run(inlined!(move || {
        for (number, output) in outputs.iter_mut().enumerate() {
            let ((reader, len), mut state) = (elements(number), M::identity());
            if len < TILE {
                for k in 0..len {
                    // SAFETY: every position is below `len`.
                    state.accumulate(unsafe { reader.shifted(step, k).read() }, k as u64);
                }
            } else {
                state = fold(number);
            }
            output.write(state.finish());
        }
    }));
}

/// Runs of equal length, one for each lane.
#[derive(Clone, Copy, Debug)]
pub struct Runs<'a> {
    pub run_step: &'a Strides,
    pub element_step: &'a Strides,
    /// Not zero.
    pub len: usize,
    pub first: u64,
    /// From the indices of one run to those of the next.
    pub index_step: u64,
    /// Whether the next 16 runs follow these in memory, where the CPU will not guess them.
    pub prefetches: bool,
}

/// Folds each of at least 16 runs on the fixed tree. It walks them side by side, a tile at a time.
#[inline(never)]
pub unsafe fn side_by_side<M: ReduceOp, R: Reader<Item = M::Input>>(
    cpu: Cpu,
    reader: R,
    runs: &Runs<'_>,
    states: &mut [MaybeUninit<M>],
) {
    let &Runs { run_step, element_step, len, first, index_step, prefetches } = runs;
    let (strips, bands) = (states.len().div_ceil(LANES), len.div_ceil(TILE));
    // A strip holds one subtree for each set bit of the number of its finished bands.
    let mut room = SmallVec::<[Lanes<M>; 8]>::with_capacity(strips * bands.ilog2() as usize);
    let subtrees = room.as_mut_ptr();
    cpu.run(inlined!(move || {
        let mut square = MaybeUninit::<R::Square>::uninit();
        let mut lanes = Lanes::from_fn(inlined!(|_| M::identity()));
        for band in 0..bands {
            let (count, is_last) = (TILE.min(len - band * TILE), band + 1 == bands);
            let shape = TileShape { cpu, lane_step: run_step, element_step, count };
            for strip in 0..strips {
                // A last, narrow strip overlaps the one before it.
                let first_run = (strip * LANES).min(states.len() - LANES);
                if prefetches {
                    reader.shifted(run_step, first_run + AHEAD * LANES).shifted(element_step, band * SQUARE).prefetch();
                }
                let mut pitch = [0; MAX_INPUTS];
                let corner = reader.shifted(run_step, first_run).shifted(element_step, band * TILE);
                // SAFETY: the strip's runs exist, and each has `count` elements in this band.
                let rows = unsafe { corner.in_rows(shape, square.as_mut_ptr(), &mut pitch) };
                // SAFETY: `in_rows` gives `count` rows of adjacent lanes.
                let read = inlined!(|k: usize, lane: usize| unsafe { rows.shifted(&pitch, k).at(lane) });
                let index = inlined!(
                    |lane: usize| first.wrapping_add((first_run + lane) as u64 * index_step + (band * TILE) as u64)
                );
                leaves(&mut lanes, count, read, index);
                let mut depth = band.count_ones() as usize;
                for _ in 0..if is_last { band.count_ones() } else { band.trailing_ones() } {
                    depth -= 1;
                    // SAFETY: an earlier band stored this subtree.
                    let earlier = unsafe { &*subtrees.add(depth * strips + strip) };
                    lanes.update_briefly(inlined!(|state: &mut M, lane| *state = joined(earlier.get(lane), *state)));
                }
                if is_last {
                    for (lane, state) in states[first_run..first_run + LANES].iter_mut().enumerate() {
                        state.write(lanes.get(lane));
                    }
                } else {
                    // SAFETY: `band + 1 < bands` has at most `bands.ilog2()` set bits, of which this is the last.
                    unsafe { Lanes::copy(&lanes, subtrees.add(depth * strips + strip)) };
                }
            }
        }
    }));
}

/// How many strips ahead to prefetch.
const AHEAD: usize = 1;

#[inline(always)]
fn leaves<M: ReduceOp>(
    lanes: &mut Lanes<M>,
    count: usize,
    read: impl Fn(usize, usize) -> M::Input,
    index: impl Fn(usize) -> u64,
) {
    if count == TILE {
        return lanes
            .fill(inlined!(|lane| M::fold_tile(tile(inlined!(|k| read(k, lane))), TileIndices::run(index(lane)))));
    }
    lanes.fill(inlined!(|_| M::identity()));
    for k in 0..count {
        lanes.update(inlined!(
            |state: &mut M, lane| state.accumulate(read(k, lane), index(lane).wrapping_add(k as u64))
        ));
    }
}

/// The fixed tree over a power of two of states, which it overwrites.
#[inline]
pub fn root<M: ReduceOp>(cpu: Cpu, states: &mut [M; LANES]) -> M {
    cpu.run(inlined!(move || {
        let mut pairs = LANES / 2;
        while pairs > 0 {
            for pair in 0..pairs {
                states[pair] = joined(states[2 * pair], states[2 * pair + 1]);
            }
            pairs /= 2;
        }
        states[0]
    }))
}

#[inline]
pub fn join_each<M: ReduceOp>(cpu: Cpu, states: &mut [M], later: &[M]) {
    cpu.run(inlined!(move || {
        for (state, &later) in states.iter_mut().zip(later) {
            state.join(later);
        }
    }));
}

#[inline]
pub fn finish_each<M: ReduceOp>(cpu: Cpu, states: &[M], outputs: &mut [MaybeUninit<M::Output>]) {
    cpu.run(inlined!(move || {
        for (output, state) in outputs.iter_mut().zip(states) {
            output.write(state.finish());
        }
    }));
}
