//! Any order: the lanes take adjacent elements in turn.

use std::mem::MaybeUninit;

use super::calls::{AtBaseline, Calls, Inlined};
use super::{SQUARE, absorb_rows, inlined, tile};
use crate::cpu::Cpu;
use crate::cpu::lanes::{LANES, LaneBuffer, Lanes, first_of, has_lanes, is_small};
use crate::cpu::reader::Reader;
use crate::plan::{Strides, UNIT};
use crate::{ReduceOp, TILE, TileIndices};

/// For 16 elements to `MAX_RUN` squares.
#[inline]
pub unsafe fn interleaved<M: ReduceOp, R: Reader<Item = M::Input>>(
    cpu: Cpu,
    reader: R,
    len: usize,
    first: u64,
    prefetches: bool,
) -> M {
    // SAFETY: the caller vouches for the elements.
    unsafe {
        cpu.run_or(
            reader,
            inlined!(move |reader, ()| fold::<M, R, Inlined>(reader, len, first, prefetches)),
            inlined!(move |reader, ()| fold::<M, R, AtBaseline>(reader, len, first, prefetches)),
        )
    }
}

#[inline(always)]
unsafe fn fold<M: ReduceOp, R: Reader<Item = M::Input>, C: Calls>(
    reader: R,
    len: usize,
    first: u64,
    prefetches: bool,
) -> M {
    let mut lanes = Lanes::from_fn(inlined!(|_| M::identity()));
    // SAFETY: the caller vouches for the elements.
    unsafe { absorb::<M, R, C>(&mut lanes, reader, len, first, prefetches) };
    halve::<M, C, 8>(&mut lanes);
    halve::<M, C, 4>(&mut lanes);
    halve::<M, C, 2>(&mut lanes);
    halve::<M, C, 1>(&mut lanes);
    lanes.get(0)
}

/// Whether a buffer holds the lanes of 16 rows.
pub const fn fits_rows<M: ReduceOp>() -> bool {
    has_lanes::<M>() && LaneBuffer::<M>::PLACES >= LANES * LANES
}

/// The same for 16 or more rows, `step` apart. The lanes of 16 rows are joined together, in whole vectors.
#[inline(never)]
pub unsafe fn interleaved_rows<M: ReduceOp, R: Reader<Item = M::Input>>(
    cpu: Cpu,
    reader: R,
    step: &Strides,
    len: usize,
    outputs: &mut [MaybeUninit<M::Output>],
) {
    assert!(fits_rows::<M>());
    // SAFETY: the caller vouches for a row for each output, and each level reads what the one before it set.
    cpu.run(
        reader,
        inlined!(move |reader: R| unsafe {
            let (mut buffer, mut lanes) = (LaneBuffer::<M>::new(), Lanes::from_fn(inlined!(|_| M::identity())));
            for strip in 0..outputs.len().div_ceil(LANES) {
                let first = first_of(strip, outputs.len());
                for row in 0..LANES {
                    let reader = reader.shifted(step, first + row);
                    lanes.fill(inlined!(|_| M::identity()));
                    absorb::<M, R, Inlined>(&mut lanes, reader, len, 0, true);
                    buffer.put(row * LANES, &lanes);
                }
                for level in (0..LANES.ilog2()).rev() {
                    for part in 0..1 << level {
                        buffer.join_pairs(2 * part * LANES, LANES, &mut lanes);
                        buffer.put(part * LANES, &lanes);
                    }
                }
                lanes.finish(&mut outputs[first..]);
            }
        }),
    );
}

/// For 16 elements or more, and lanes that hold the identity.
#[inline(always)]
unsafe fn absorb<M: ReduceOp, R: Reader<Item = M::Input>, C: Calls>(
    lanes: &mut Lanes<M>,
    reader: R,
    len: usize,
    first: u64,
    prefetches: bool,
) {
    // SAFETY: every position is below `len`, which is at least 16.
    let read = inlined!(move |position: usize| unsafe { reader.at(position) });
    let index = inlined!(move |position: usize| first.wrapping_add(position as u64));
    let tile_of = inlined!(|start: usize, step: usize| {
        C::fold_tile::<M>(tile(inlined!(|k| read(start + k * step))), TileIndices::spaced(index(start), step as u64))
    });
    if prefetches {
        reader.shifted(&UNIT, len / SQUARE * SQUARE).prefetch_ahead(len % SQUARE);
    }
    // Where a tile shares work, the rows that fill no square make one of fewer lanes. It comes first, so
    // that the idle lanes have later elements to read.
    let busy = (len % SQUARE / TILE).min((len - LANES) / (TILE - 1));
    let start = if M::__OWN_TILE && !is_small::<M>() && busy >= 3 { busy * TILE } else { 0 };
    if const { M::__OWN_TILE && !is_small::<M>() } && start > 0 {
        lanes.update(inlined!(|state: &mut M, lane: usize| {
            let tile = tile_of(lane, busy);
            if lane < busy {
                *state = tile;
            }
        }));
    }
    let left = len - start;
    for square in 0..left / SQUARE {
        if prefetches {
            reader.shifted(&UNIT, square * SQUARE).prefetch_ahead(SQUARE);
        }
        lanes.update(inlined!(|state: &mut M, lane| C::join(state, tile_of(start + square * SQUARE + lane, LANES))));
    }
    let position = inlined!(|row: usize, lane: usize| len - left % SQUARE + row * LANES + lane);
    let element = inlined!(|_, row, lane| (read(position(row, lane)), index(position(row, lane))));
    absorb_rows::<M, C>(std::slice::from_mut(lanes), left % SQUARE / LANES, element);
    // The last 16 elements can all be read, and those past the last whole row are picked out.
    if !len.is_multiple_of(LANES) {
        lanes.update_uncounted(inlined!(|state: &mut M, lane: usize| {
            let (x, is_tail) = (read(len - LANES + lane), lane + len % LANES >= LANES);
            if is_tail {
                C::accumulate(state, x, index(len - LANES + lane));
            }
        }));
    }
}

#[inline(always)]
fn halve<M: ReduceOp, C: Calls, const HALF: usize>(lanes: &mut Lanes<M>) {
    for lane in 0..HALF {
        let mut state = lanes.get(lane);
        C::join(&mut state, lanes.get(lane + HALF));
        lanes.set(lane, state);
    }
}
