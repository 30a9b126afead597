//! The fixed tree over adjacent elements: a leaf for each lane, and a pair of subtrees for each lane above.

use std::mem::MaybeUninit;

use super::{SQUARE, inlined, leaf, short_leaf, tile};
use crate::cpu::Cpu;
use crate::cpu::lanes::{LANES, LaneBuffer, Lanes, first_of};
use crate::cpu::reader::{Even, Reader, TileShape};
use crate::monoid::reducer::joined;
use crate::plan::{MAX_INPUTS, UNIT};
use crate::{ReduceOp, TILE, TileIndices};

/// The subtrees of one size that wait to be joined.
const LEVEL: usize = 2 * LANES;

/// Where a level starts in the buffer. A strip that overlaps leaves that are gone spills before the first.
const fn start_of(level: usize) -> usize {
    LANES + level * LEVEL
}

/// The most elements that [`ordered`] takes: a power of two.
pub const fn most_ordered<M: ReduceOp>() -> usize {
    SQUARE << (LaneBuffer::<M>::PLACES.saturating_sub(LANES) / LEVEL).saturating_sub(1)
}

/// For a tile of elements or more, and less than a square. No leaf waits for a join.
#[inline]
pub unsafe fn few_leaves<M: ReduceOp, R: Reader<Item = M::Input>>(cpu: Cpu, reader: R, len: usize, first: u64) -> M {
    assert!((TILE..SQUARE).contains(&len));
    // SAFETY: every position is below `len`, and the first `count` states are written before any is read.
    cpu.run_scalar::<M, _>(inlined!(move || unsafe {
        let (mut states, count) = ([MaybeUninit::<M>::uninit(); LANES], len.div_ceil(TILE).min(LANES));
        for number in 0..count {
            states[number].write(leaf(reader, number * TILE, len, first));
        }
        for width in (0..LANES.ilog2()).map(|level| 1 << level) {
            for right in (width..count).step_by(2 * width) {
                states[right - width].write(joined(states[right - width].assume_init(), states[right].assume_init()));
            }
        }
        states[0].assume_init()
    }))
}

/// For a square of elements or more, up to [`most_ordered`]. Joins follow the leaves at once, so
/// that memory never waits for a long run of them.
#[inline(never)]
pub unsafe fn ordered<M: ReduceOp, R: Reader<Item = M::Input>>(
    cpu: Cpu,
    reader: R,
    len: usize,
    first: u64,
    prefetches: bool,
) -> M {
    assert!((SQUARE..=most_ordered::<M>()).contains(&len));
    // SAFETY: every position is below `len`. The buffer has a level for each bit of the number of
    // strips, and only the states that a level was given are read.
    cpu.run(
        reader,
        inlined!(move |reader: R| unsafe {
            let (mut buffer, mut square) = (LaneBuffer::<M>::new(), MaybeUninit::uninit());
            let mut parents = Lanes::from_fn(inlined!(|_| M::identity()));
            let shape = TileShape {
                cpu,
                starts: Even,
                lane_step: &[TILE as isize; MAX_INPUTS],
                element_step: &UNIT,
                count: TILE,
            };
            let (leaves, strips) = (len / TILE, len.div_ceil(SQUARE));
            for strip in 0..strips {
                let (leaf, mut pitch) = (first_of(strip, leaves), [0; MAX_INPUTS]);
                let (corner, gone) = (reader.shifted(&UNIT, leaf * TILE), strip / 2 * LEVEL);
                if prefetches {
                    corner.prefetch_ahead(SQUARE);
                }
                let rows = corner.in_rows(shape, square.as_mut_ptr(), &mut pitch);
                for lane in 0..LANES {
                    let indices = TileIndices::run(first.wrapping_add(((leaf + lane) * TILE) as u64));
                    let state = M::fold_tile(tile(inlined!(|k| rows.shifted(&pitch, k).at(lane))), indices);
                    buffer.set(start_of(0) + leaf + lane - gone, state);
                }
                let (is_last, mut count, mut level) = (strip + 1 == strips, LEVEL, 0);
                if is_last {
                    count = len.div_ceil(TILE) - gone;
                    if !len.is_multiple_of(TILE) {
                        buffer.set(start_of(0) + count - 1, short_leaf(reader, leaves * TILE..len, first));
                    }
                }
                // Full levels are joined in pairs, and after the last strip all are.
                while is_last || (strip >> level) % 2 == 1 {
                    let (from, above) = (start_of(level), strip >> level >> 1);
                    buffer.join_pairs(from, count / 2, &mut parents);
                    if count % 2 == 1 {
                        parents.set(count / 2, buffer.get(from + count - 1));
                    }
                    if is_last && above == 0 && count <= 2 {
                        return parents.get(0);
                    }
                    level += usize::from(strip >> level > 0);
                    let held = above % 2 * LANES;
                    buffer.put(start_of(level) + held, &parents);
                    count = held + count.div_ceil(2);
                }
            }
            unreachable!("the last strip returns the root")
        }),
    )
}
