//! The loops that call a monoid. Each is compiled once for each SIMD level.
//!
//! Every kernel requires that the elements it is asked to fold exist, and that they are adjacent unless
//! it is given their step. `first` is the index of the first.

#![allow(
    clippy::needless_range_loop,
    reason = "an iterator makes LLVM check at run time that lanes and input lie apart"
)]

mod calls;
mod filter;
mod interleaved;
mod narrow;
mod ordered;
mod ragged;
mod select;
mod side_by_side;

use std::mem::MaybeUninit;
use std::ops::Range;

pub use filter::filter;
pub use interleaved::{fits_rows, interleaved, interleaved_rows};
pub use narrow::narrow;
pub use ordered::{few_leaves, most_ordered, ordered};
pub use ragged::{REACH, ragged, suits_ragged};
pub use select::select;
pub use side_by_side::{Panel, Runs};

use self::calls::Calls;
use super::Cpu;
use super::lanes::{LANES, Lanes, has_lanes, is_cheap, is_small};
use super::reader::Reader;
use crate::monoid::reducer::joined;
use crate::monoid::tree::{MAX_RUN, Tree};
use crate::monoid::unroll::unrolled_range;
use crate::plan::Strides;
use crate::{ReduceOp, TILE, TileIndices};

/// The elements of one tile for each lane.
pub const SQUARE: usize = TILE * LANES;

/// Wraps a closure so that it is compiled into its caller, with that caller's SIMD level.
macro_rules! inlined {
    ($closure:expr) => {
        std::convert::identity(
            #[cfg_attr(not(debug_assertions), inline(always))]
            $closure,
        )
    };
}

pub(super) use inlined;

#[inline(always)]
pub(super) fn tile<T>(read: impl Fn(usize) -> T) -> [T; TILE] {
    macro_rules! each {
        ($($k:literal)*) => { [$(read($k)),*] };
    }
    each!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
}

#[inline(always)]
unsafe fn short_leaf<M: ReduceOp>(reader: impl Reader<Item = M::Input>, positions: Range<usize>, first: u64) -> M {
    let mut state = M::identity();
    for position in positions {
        // SAFETY: the caller vouches for the positions.
        let (x, index) = (unsafe { reader.at(position) }, first.wrapping_add(position as u64));
        // The test pays only where an element is real work, as a monoid's own tile suggests.
        if !(M::COMMUTATIVE && M::__OWN_TILE && state.ignores(x, index)) {
            state.accumulate(x, index);
        }
    }
    state
}

/// The fixed tree's leaf from `start`, of `len` elements in all.
#[inline(always)]
unsafe fn leaf<M: ReduceOp>(reader: impl Reader<Item = M::Input>, start: usize, len: usize, first: u64) -> M {
    // SAFETY: every position is below `len`.
    unsafe {
        if len - start >= TILE && (M::__OWN_TILE || has_lanes::<M>()) {
            let indices = TileIndices::run(first.wrapping_add(start as u64));
            return M::fold_tile(tile(inlined!(|k| reader.at(start + k))), indices);
        }
        short_leaf(reader, start..len.min(start + TILE), first)
    }
}

/// One state takes fewer elements than this: less than a tile of the fixed tree, or too few to pay for
/// starting and joining lanes.
pub const fn few<M: ReduceOp>() -> usize {
    match (M::COMMUTATIVE && has_lanes::<M>(), is_cheap::<M>()) {
        (false, _) => TILE,
        (true, false) => LANES + 4,
        (true, true) => 2 * LANES,
    }
}

/// For fewer elements than [`few`].
#[inline]
pub unsafe fn short<M: ReduceOp, R: Reader<Item = M::Input>>(cpu: Cpu, reader: R, len: usize, first: u64) -> M {
    // SAFETY: the caller vouches for the elements.
    cpu.run_scalar::<M, _>(inlined!(move || unsafe { short_leaf(reader, 0..len, first) }))
}

/// One state at a time, where lanes do not suit it. Ordered monoids get the fixed tree.
#[inline]
pub unsafe fn scalar<M: ReduceOp, R: Reader<Item = M::Input>>(cpu: Cpu, reader: R, len: usize, first: u64) -> M {
    // SAFETY: every position is below `len`.
    cpu.run(
        reader,
        inlined!(move |reader: R| unsafe {
            let (mut tree, mut total) = (Tree::new(), M::identity());
            for start in (0..len).step_by(if M::COMMUTATIVE { MAX_RUN } else { TILE }) {
                if !M::COMMUTATIVE {
                    tree.push(leaf(reader, start, len, first), 1, joined);
                    continue;
                }
                total.join(short_leaf(reader, start..len.min(start + MAX_RUN), first));
                if (start / MAX_RUN + 1).is_multiple_of(MAX_RUN) || len - start <= MAX_RUN {
                    tree.push(std::mem::replace(&mut total, M::identity()), 1, joined);
                }
            }
            tree.root(joined).unwrap_or(total)
        }),
    )
}

/// Gives each lane of each strip `rows` more elements. `element` has that of a strip, a row and a lane, with its index.
#[inline(always)]
fn absorb_rows<M: ReduceOp, C: Calls>(
    strips: &mut [Lanes<M>],
    rows: usize,
    element: impl Fn(usize, usize, usize) -> (M::Input, u64),
) {
    let absorb = inlined!(|state: &mut M, strip: usize, row: usize, lane: usize| {
        let (x, index) = element(strip, row, lane);
        C::accumulate(state, x, index);
    });
    // For a small state, a row costs less than the trip through the lanes' memory.
    let mut done = 0;
    if const { is_small::<M>() } {
        done = rows / 4 * 4;
        for four in 0..rows / 4 {
            for strip in 0..strips.len() {
                strips[strip].update_uncounted(inlined!(|state: &mut M, lane| unrolled_range(
                    0,
                    4,
                    inlined!(|k| absorb(state, strip, 4 * four + k, lane))
                )));
            }
        }
    }
    for row in done..rows {
        for strip in 0..strips.len() {
            strips[strip].update_uncounted(inlined!(|state: &mut M, lane| absorb(state, strip, row, lane)));
        }
    }
}

/// Finishes each output. `elements` gives its start and length, and `fold` its state unless they are [`few`].
#[inline]
pub unsafe fn one_by_one<M: ReduceOp, R: Reader<Item = M::Input>>(
    cpu: Cpu,
    elements: impl Fn(usize) -> (R, usize),
    step: &Strides,
    mut fold: impl FnMut(usize) -> M,
    outputs: &mut [MaybeUninit<M::Output>],
) {
    cpu.run_scalar::<M, _>(inlined!(move || {
        let step = *step;
        for (number, output) in outputs.iter_mut().enumerate() {
            let ((reader, len), mut state) = (elements(number), M::identity());
            if len < few::<M>() {
                // SAFETY: every position is below `len`.
                let mut absorb =
                    inlined!(|k: usize| state.accumulate(unsafe { reader.shifted(&step, k).read() }, k as u64));
                // Straight-line code folds what depends on the count alone.
                unrolled_range(0, len.min(4), &mut absorb);
                (4..len).for_each(absorb);
            } else {
                // The call would otherwise keep the short outputs' values out of registers.
                cold_path();
                state = fold(number);
            }
            output.write(state.finish());
        }
    }));
}

/// Marks the branch that calls it as unlikely.
#[cold]
#[inline]
pub fn cold_path() {}

#[inline]
pub fn join_each<M: ReduceOp>(cpu: Cpu, states: &mut [M], later: &[M]) {
    cpu.run_scalar::<M, _>(inlined!(move || {
        for (state, &later) in states.iter_mut().zip(later) {
            state.join(later);
        }
    }));
}

#[inline]
pub fn finish_each<M: ReduceOp>(cpu: Cpu, states: &[M], outputs: &mut [MaybeUninit<M::Output>]) {
    cpu.run_scalar::<M, _>(inlined!(move || {
        for (output, state) in outputs.iter_mut().zip(states) {
            output.write(state.finish());
        }
    }));
}
