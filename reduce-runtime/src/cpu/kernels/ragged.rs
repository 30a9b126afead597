//! A short segment for each lane. Lanes that have run out of elements idle, so no branch depends on a length.

use std::mem::MaybeUninit;

use super::inlined;
use crate::cpu::Cpu;
use crate::cpu::lanes::{LANES, Lanes, has_lanes, is_cheap};
use crate::cpu::reader::{Reader, TileShape};
use crate::plan::{MAX_INPUTS, Strides};
use crate::{ReduceOp, TILE};

/// No lane reads further than this from the start of its segment.
pub const REACH: usize = 4 * TILE;

/// Only elements of 4 bytes transpose in less time than a cheap monoid takes to absorb them.
pub const fn suits_ragged<M: ReduceOp>() -> bool {
    has_lanes::<M>() && (!is_cheap::<M>() || size_of::<M::Input>() == 4)
}

/// The longest segment that a lane takes. The fixed tree joins up to three leaves from the left, as a lane does.
const fn longest<M: ReduceOp>() -> usize {
    match (M::COMMUTATIVE, M::__OWN_TILE) {
        (true, _) => REACH,
        (false, false) => 3 * TILE,
        (false, true) => TILE - 1,
    }
}

/// Finishes strips of 16 segments. `offset` gives where each starts and ends, and `fold` the state of a long one.
///
/// # Safety
///
/// Elements are `step` apart, and [`REACH`] of them exist from each segment's start.
#[inline(never)]
pub unsafe fn ragged<M: ReduceOp, R: Reader<Item = M::Input>>(
    cpu: Cpu,
    reader: R,
    step: &Strides,
    offset: impl Fn(usize) -> usize + Copy,
    fold: &mut dyn FnMut(usize) -> M,
    outputs: &mut [[MaybeUninit<M::Output>; LANES]],
) {
    let kernel = inlined!(move |reader: R| {
        let (offset, mut square) = (offset, MaybeUninit::uninit());
        let [mut states, mut leaves] = [(); 2].map(inlined!(|()| Lanes::<M>::from_fn(inlined!(|_| M::identity()))));
        for (first, outputs) in (0..).step_by(LANES).zip(&mut *outputs) {
            let (mut starts, mut lens, mut are_long, mut most) = ([0; LANES], [0; LANES], 0_u32, 0);
            for lane in 0..LANES {
                starts[lane] = offset(first + lane);
                let len = offset(first + lane + 1) - starts[lane];
                lens[lane] = if len > longest::<M>() { 0 } else { len as u32 };
                are_long |= u32::from(len > longest::<M>()) << lane;
                most = most.max(lens[lane]);
            }
            states.fill(inlined!(|_| M::identity()));
            for done in (0..most as usize).step_by(TILE) {
                let (left, mut pitch) = (TILE.min(most as usize - done), [0; MAX_INPUTS]);
                // These two counts transpose fastest.
                let count = if left > 4 { TILE } else { 4 };
                let shape = TileShape { cpu, starts: &starts, lane_step: step, element_step: step, count };
                // SAFETY: a tile that starts within the longest segment ends within reach.
                let rows = unsafe { reader.shifted(step, done).in_rows(shape, square.as_mut_ptr(), &mut pitch) };
                leaves.fill(inlined!(|_| M::identity()));
                leaves.advance(
                    LANES,
                    left,
                    inlined!(|state: &mut M, lane, k| {
                        // SAFETY: the square has so many rows.
                        let x = unsafe { rows.shifted(&pitch, k).at(lane) };
                        if ((done + k) as u32) < lens[lane] {
                            state.accumulate(x, (done + k) as u64);
                        }
                    }),
                );
                if done == 0 {
                    // SAFETY: they are two locals.
                    unsafe { leaves.copy(&mut states) };
                    continue;
                }
                states.update_uncounted(inlined!(|state: &mut M, lane| {
                    let later = leaves.get(lane);
                    if (done as u32) < lens[lane] {
                        state.join(later);
                    }
                }));
            }
            while are_long != 0 {
                let lane = are_long.trailing_zeros() as usize;
                states.set(lane, fold(first + lane));
                are_long &= are_long - 1;
            }
            states.finish(outputs);
        }
    });
    cpu.run(reader, kernel);
}
