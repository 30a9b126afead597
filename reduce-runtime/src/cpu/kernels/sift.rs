//! A scan for the few elements that a monoid does not ignore.

use std::ops::Range;

use super::inlined;
use crate::cpu::Cpu;
use crate::cpu::lanes::has_lanes;
use crate::cpu::reader::Reader;
use crate::shape::UNIT;
use crate::tree::MAX_RUN;
use crate::{ReduceOp, TILE};

/// The bytes that one test rules out.
const STRIDE_BYTES: usize = 512;

/// Absorbs from the ends of `rest` what `earlier`, or else the new state, does not ignore. It stops
/// early, and leaves the others in `rest`, once too many have mattered.
#[inline]
pub unsafe fn sift<M: ReduceOp, R: Reader<Item = M::Input>>(
    cpu: Cpu,
    reader: R,
    rest: &mut Range<usize>,
    first: u64,
    earlier: Option<&M>,
) -> M {
    // SAFETY: every position is in `rest`.
    let read = inlined!(move |position: usize| unsafe { reader.at(position) });
    let index = inlined!(move |position: usize| first.wrapping_add(position as u64));
    let ignores_all = inlined!(move |state: &M, start: usize, count: usize| {
        let mut all = true;
        for k in 0..count {
            all &= state.ignores(read(start + k), index(start));
        }
        all
    });
    cpu.run(inlined!(move || {
        let stride = (STRIDE_BYTES / size_of::<M::Input>().next_power_of_two()).max(TILE);
        let budget = if has_lanes::<M>() { 3 * TILE } else { MAX_RUN };
        let Range { start: mut front, end: mut back } = *rest;
        let (mut state, mut absorbed) = (M::identity(), 0);
        // Sorted input has its best elements at one end, so the ends take turns until the back has none.
        let (mut takes_turns, mut is_back) = (back - front > 8 * TILE, false);
        while front < back && absorbed < budget {
            is_back = takes_turns && !is_back;
            if !takes_turns {
                let screen = earlier.unwrap_or(&state);
                while back - front >= stride && ignores_all(screen, front, stride) {
                    reader.shifted(&UNIT, front).prefetch_ahead(stride);
                    front += stride;
                }
                while back - front >= TILE && ignores_all(screen, front, TILE) {
                    front += TILE;
                }
            }
            let (count, before) = (TILE.min(back - front), absorbed);
            let start = if is_back { back - count } else { front };
            (front, back) = if is_back { (front, start) } else { (start + count, back) };
            for position in start..start + count {
                if !earlier.unwrap_or(&state).ignores(read(position), index(position)) {
                    state.accumulate(read(position), index(position));
                    absorbed += 1;
                }
            }
            takes_turns &= !is_back || absorbed > before;
        }
        *rest = front..back;
        state
    }))
}
