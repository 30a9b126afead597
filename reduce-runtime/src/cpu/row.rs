//! Folds the elements of one output: blocks on the fixed tree, and lanes within each block.
//!
//! Threads only take whole subtrees, so their number never changes a result. Every function requires
//! that the elements it is asked to fold exist.

use std::mem::MaybeUninit;

use super::Cpu;
use super::kernels::{self, Runs, SQUARE};
use super::lanes::{LANES, fits_lanes};
use super::reader::Reader;
use crate::reducer::joined;
use crate::shape::{Dim, UNIT};
use crate::tree::{Tree, left_len};
use crate::{ReduceOp, TILE};

/// The elements that one kernel call folds. A copy of them stays in the second-level cache.
pub const BLOCK: usize = 1 << 14;

/// The ordered schedule's lanes share this many elements, which fit the first-level cache twice.
const STRETCH: usize = 1 << 12;

/// A longer row is unlikely to be in a core's own caches.
const CACHE_BYTES: usize = 2 << 20;

/// Below this many elements, starting and joining lanes costs more than it saves.
const FEW: usize = 2 * LANES;

/// Waking other threads costs about as much as summing this many elements.
const WORTH_WAKING: usize = 1 << 18;

/// Once threads are awake, they share work down to this many elements.
const WORTH_SHARING: usize = 1 << 15;

/// Runs two halves of `work` elements, on two threads where that pays.
pub fn both<A: Send, B: Send>(work: usize, a: impl FnOnce() -> A + Send, b: impl FnOnce() -> B + Send) -> (A, B) {
    let is_worth_it = work > WORTH_WAKING || (work > WORTH_SHARING && rayon::current_thread_index().is_some());
    if is_worth_it && rayon::current_num_threads() > 1 { rayon::join(a, b) } else { (a(), b()) }
}

/// The row-major positions `start..start + len` of some dimensions.
#[derive(Clone, Copy, Debug)]
pub struct Span<'a> {
    pub dims: &'a [Dim],
    pub start: usize,
    pub len: usize,
    /// The index of the element at `start`.
    pub first: u64,
}

impl Span<'_> {
    /// The two subtrees.
    pub fn halves(self) -> (Self, Self) {
        let left = left_len(self.len);
        let first = self.first.wrapping_add(left as u64);
        (Self { len: left, ..self }, Self { start: self.start + left, len: self.len - left, first, ..self })
    }
}

#[inline]
pub unsafe fn fold<M: ReduceOp, R: Reader<Item = M::Input>>(
    cpu: Cpu,
    reader: R,
    span: Span<'_>,
    room: &mut R::Block,
) -> M {
    // SAFETY: the caller vouches for the span, and `adjacent` gives all of its elements.
    unsafe {
        if span.len > BLOCK {
            return fold_halves(cpu, reader, span);
        }
        let is_large = span.dims[span.dims.len() - 1].len.saturating_mul(size_of::<M::Input>()) > CACHE_BYTES;
        fold_block(cpu, reader.adjacent(span.dims, 0, span.start, span.len, room), span.len, span.first, is_large)
    }
}

#[inline(never)]
unsafe fn fold_halves<M: ReduceOp, R: Reader<Item = M::Input>>(cpu: Cpu, reader: R, span: Span<'_>) -> M {
    // SAFETY: each half is part of the span.
    let fold_half = |half| unsafe { fold::<M, R>(cpu, reader, half, &mut R::Block::default()) };
    let (left, right) = span.halves();
    let (left, right) = both(span.len, || fold_half(left), || fold_half(right));
    joined(left, right)
}

/// Folds at most [`BLOCK`] adjacent elements. `is_large` says that they are part of more than a cache holds.
#[inline]
pub unsafe fn fold_block<M: ReduceOp, R: Reader<Item = M::Input>>(
    cpu: Cpu,
    reader: R,
    len: usize,
    first: u64,
    is_large: bool,
) -> M {
    // SAFETY: the caller vouches for the elements.
    unsafe {
        if const { has_lanes::<M>() && M::COMMUTATIVE } && len >= FEW {
            kernels::interleaved(cpu, reader, len, first, is_large)
        } else if const { has_lanes::<M>() && !M::COMMUTATIVE } && len >= SQUARE {
            in_stretches(cpu, reader, len, first)
        } else {
            kernels::scalar(cpu, reader, len, first)
        }
    }
}

pub const fn has_lanes<M: ReduceOp>() -> bool {
    fits_lanes::<M>() && size_of::<M::Input>() <= 64
}

/// Gives each lane a subtree of a stretch whose length is a power of two.
unsafe fn in_stretches<M: ReduceOp, R: Reader<Item = M::Input>>(cpu: Cpu, reader: R, len: usize, first: u64) -> M {
    let (mut tree, mut start) = (Tree::new(), 0);
    while start < len {
        let (reader, first, left) = (reader.shifted(&UNIT, start), first.wrapping_add(start as u64), len - start);
        let count = if left < SQUARE { left } else { STRETCH.min(1 << left.ilog2()) };
        // SAFETY: the stretch ends within `len`, and `side_by_side` writes all 16 states.
        let state = unsafe {
            if count < SQUARE {
                kernels::scalar(cpu, reader, count, first)
            } else {
                let run = count / LANES;
                let run_step = &UNIT.map(|_| run as isize);
                let runs =
                    Runs { run_step, element_step: &UNIT, len: run, first, index_step: run as u64, prefetches: true };
                let mut states = [MaybeUninit::<M>::uninit(); LANES];
                kernels::side_by_side(cpu, reader, &runs, &mut states);
                kernels::root(cpu, &mut *states.as_mut_ptr().cast())
            }
        };
        tree.push(state, (count.next_power_of_two().max(TILE) / TILE) as u64, joined);
        start += count;
    }
    tree.root(joined).unwrap_or_else(M::identity)
}
