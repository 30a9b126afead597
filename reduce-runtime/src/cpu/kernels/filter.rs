//! A scan for the few elements that a monoid does not ignore.

use std::ops::Range;

use super::inlined;
use crate::cpu::Cpu;
use crate::cpu::lanes::has_lanes;
use crate::cpu::reader::Reader;
use crate::monoid::tree::MAX_RUN;
use crate::plan::UNIT;
use crate::{ReduceOp, TILE};

/// The bytes that one test rules out.
const STRIDE_BYTES: usize = 512;

/// Absorbs the elements of `rest` that neither `others` nor the new state ignores. It stops early, and
/// leaves the later ones in `rest`, once too many have mattered.
#[inline]
pub unsafe fn filter<M: ReduceOp, R: Reader<Item = M::Input>>(
    cpu: Cpu,
    reader: R,
    rest: &mut Range<usize>,
    first: u64,
    others: &M,
) -> M {
    cpu.run(
        reader,
        inlined!(move |reader: R| {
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
            let stride = (STRIDE_BYTES / size_of::<M::Input>().next_power_of_two()).max(TILE);
            let budget = if has_lanes::<M>() { 3 * TILE } else { MAX_RUN };
            let Range { mut start, end } = *rest;
            let (mut state, mut absorbed) = (M::identity(), 0);
            while start < end && absorbed < budget {
                for screen in [others, &state] {
                    while end - start >= stride && ignores_all(screen, start, stride) {
                        reader.shifted(&UNIT, start).prefetch_ahead(stride);
                        start += stride;
                    }
                    while end - start >= TILE && ignores_all(screen, start, TILE) {
                        start += TILE;
                    }
                }
                // One vector test picks out the elements, where a branch for each would be guessed wrong.
                let mut due = 0u32;
                for k in 0..TILE.min(end - start) {
                    let (x, index) = (read(start + k), index(start));
                    due |= u32::from(!(state.ignores(x, index) | others.ignores(x, index))) << k;
                }
                while due != 0 {
                    let position = start + due.trailing_zeros() as usize;
                    due &= due - 1;
                    if !state.ignores(read(position), index(position)) {
                        state.accumulate(read(position), index(position));
                        absorbed += 1;
                    }
                }
                start += TILE;
            }
            *rest = start..end;
            state
        }),
    )
}
