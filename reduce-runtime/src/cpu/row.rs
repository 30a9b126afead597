//! Folds the elements of one output: blocks on the fixed tree, and lanes within each block.
//!
//! Threads only take whole subtrees, so their number never changes a result. Every function requires
//! that the elements it is asked to fold exist.

use super::kernels::{self, SQUARE};
use super::lanes::{LANES, has_lanes};
use super::reader::Reader;
use super::threads::both;
use super::{Cpu, gather, large};
use crate::ReduceOp;
use crate::monoid::reducer::joined;
use crate::monoid::stack::Values;
use crate::monoid::structure::Structure;
use crate::monoid::tree::{Tree, left_len};
use crate::plan::{Dim, Dims, Geometry, UNIT, reordered};

/// The usual [`block_len`]. A copy of so many elements stays in the second-level cache.
pub const BLOCK: usize = 1 << 14;

/// A large state gets a block of so many elements for each of its bytes, since it is copied and joined for each block.
const ELEMENTS_PER_BYTE: usize = 64;
const LONGEST_BLOCK: usize = 1 << 20;

/// A longer row is unlikely to be in a core's own caches.
const CACHE_BYTES: usize = 2 << 20;

/// Whether to test elements with `ignores` before absorbing them. That pays only above a length, which is lower
/// for a monoid whose tiles are expensive.
pub fn filters<M: ReduceOp>(len: usize) -> bool {
    can_filter::<M>() && (!has_lanes::<M>() || len > if M::__OWN_TILE { 2 * SQUARE } else { 16 * SQUARE })
}

/// The most elements that [`fold_block`] takes.
pub const fn block_len<M: ReduceOp>() -> usize {
    if !has_lanes::<M>() && size_of::<M>() * ELEMENTS_PER_BYTE > 4 * BLOCK {
        let len = (size_of::<M>() * ELEMENTS_PER_BYTE).next_power_of_two();
        if len < LONGEST_BLOCK { len } else { LONGEST_BLOCK }
    } else if can_filter::<M>() || !has_lanes::<M>() {
        // The more a state has seen, the more it ignores.
        4 * BLOCK
    } else if !M::COMMUTATIVE && has_lanes::<M>() && kernels::most_ordered::<M>() < BLOCK {
        kernels::most_ordered::<M>()
    } else {
        BLOCK
    }
}

const fn can_filter<M: ReduceOp>() -> bool {
    M::COMMUTATIVE && M::__IGNORES_ANY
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
        if span.len > block_len::<M>() {
            return fold_halves(cpu, reader, span);
        }
        let is_large = span.dims[span.dims.len() - 1].len.saturating_mul(size_of::<M::Input>()) > CACHE_BYTES;
        fold_block(cpu, reader.adjacent(span.dims, 0, span.start, span.len, room), span.len, span.first, is_large)
    }
}

/// Folds every element of a geometry that keeps no axis.
///
/// # Safety
///
/// The geometry is the reader's.
#[inline(never)]
pub unsafe fn fold_all<M: ReduceOp, R: Reader<Item = M::Input>>(
    cpu: Cpu,
    reader: R,
    geometry: &Geometry,
    first: u64,
) -> M {
    // A view gives the bits of its copy, so only a state that cannot round takes it in another order.
    let reordered = if const { M::COMMUTATIVE && !M::LAYOUT.has_floats } && geometry.len > SQUARE {
        in_memory_order::<M>(geometry)
    } else {
        None
    };
    let span = Span { dims: reordered.as_ref().unwrap_or(&geometry.reduced), start: 0, len: geometry.len, first };
    // SAFETY: the span is the whole geometry.
    unsafe { fold(cpu, reader, span, &mut Default::default()) }
}

/// The reduced dimensions as memory holds them, if that is another order and a commutative monoid cannot tell.
#[inline]
pub fn in_memory_order<M: ReduceOp>(geometry: &Geometry) -> Option<Dims> {
    let order = geometry.memory_order(&geometry.reduced).filter(|_| !Structure::of::<M>().reads_index)?;
    Some(reordered(&geometry.reduced, &order))
}

#[inline(never)]
unsafe fn fold_halves<M: ReduceOp, R: Reader<Item = M::Input>>(cpu: Cpu, reader: R, span: Span<'_>) -> M {
    if span.dims.len() > 1 && span.len <= gather::best_len::<M::Input>(span.dims, R::INPUTS) {
        let (mut room, dims) = (R::Block::default(), [Dim { len: span.len, strides: UNIT }]);
        // SAFETY: the caller vouches for the span, and the copy has all of it.
        return unsafe {
            let copy = reader.adjacent(span.dims, 0, span.start, span.len, &mut room);
            fold_halves(cpu, copy, Span { dims: &dims, start: 0, ..span })
        };
    }
    // SAFETY: each half is part of the span.
    let fold_half = |half| unsafe { fold::<M, R>(cpu, reader, half, &mut R::Block::default()) };
    let (left, right) = span.halves();
    let (left, right) = both::<Values<M>, _, _>(span.len, || fold_half(left), || fold_half(right));
    joined(left, right)
}

/// Folds at most [`block_len`] adjacent elements. `is_large` says that they are part of more than a cache holds.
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
        if const { !has_lanes::<M>() } && len >= kernels::few::<M>() {
            if const { M::__HAS_PARTS } {
                return large::by_parts(cpu, reader, len, first);
            }
            if large::never_restarts::<M>() && (M::SELECTED > 0 || !can_filter::<M>()) {
                return large::in_one_run(cpu, reader, len, first);
            }
        }
        if const { can_filter::<M>() } && filters::<M>(len) {
            filter(cpu, reader, len, first)
        } else if len < kernels::few::<M>() {
            kernels::short(cpu, reader, len, first)
        } else if const { !has_lanes::<M>() } {
            kernels::scalar(cpu, reader, len, first)
        } else if const { M::COMMUTATIVE } {
            kernels::interleaved(cpu, reader, len, first, is_large)
        } else if len < SQUARE {
            kernels::few_leaves(cpu, reader, len, first)
        } else {
            kernels::ordered(cpu, reader, len, first, is_large)
        }
    }
}

/// Skips what the monoid ignores. Where that turns out to be little, lanes take a block.
/// [`filters`] must hold for `len`.
#[inline]
unsafe fn filter<M: ReduceOp, R: Reader<Item = M::Input>>(cpu: Cpu, reader: R, len: usize, first: u64) -> M {
    let in_lanes = |start: usize, count: usize| {
        // SAFETY: each call names from 16 to `BLOCK` of the elements.
        unsafe {
            kernels::interleaved(cpu, reader.shifted(&UNIT, start), count, first.wrapping_add(start as u64), false)
        }
    };
    // Rising input has its best elements last, so the end goes first, or as soon as a scan gives up.
    let held = size_of::<M>() / size_of::<M::Input>().max(1);
    let (mut start, mut split) = (0, if len > 16 * held { len - held } else { len });
    let (mut tree, mut total, mut share) = (Tree::new(), M::identity(), SQUARE);
    if const { has_lanes::<M>() } {
        // A new state ignores little, and memory is fastest read from the start.
        (total, start, split) = (in_lanes(0, SQUARE), SQUARE, len);
        tree.push(total, 1, joined);
    }
    for mut rest in [split..len, start..split] {
        while !rest.is_empty() {
            // SAFETY: `rest` lies within the elements, and only shrinks.
            tree.push(unsafe { kernels::filter(cpu, reader, &mut rest, first, &total) }, 1, joined);
            if const { has_lanes::<M>() } && rest.len() >= LANES {
                let count = std::mem::replace(&mut share, BLOCK).min(rest.len());
                rest.end -= count;
                tree.push(in_lanes(rest.end, count), 1, joined);
            }
            total = tree.root(joined).unwrap_or(total);
        }
    }
    total
}
