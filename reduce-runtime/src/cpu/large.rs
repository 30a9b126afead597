//! States that are too large for lanes.
//!
//! Every function requires that the elements it is asked to fold exist, and that they are adjacent unless it is given a span.

use std::marker::PhantomData;

use super::Cpu;
use super::kernels::{self, inlined};
use super::lanes::has_lanes;
use super::reader::Reader;
use super::row::{self, Span};
use crate::monoid::parts::Folder;
use crate::monoid::structure::Structure;
use crate::ops::Reproducible;
use crate::plan::{Dim, UNIT};
use crate::{ReduceOp, TILE};

/// A larger state costs more to start and to join than a run of elements costs to absorb.
const COSTLY_BYTES: usize = 256;

/// The elements that one test with `ignores` rules out.
const STRIDE: usize = 4 * TILE;

/// After so many elements have entered a selection one by one, finding the others in bulk is faster.
const SEARCH_BUDGET: usize = 64;

/// Whether every order and grouping of the elements is known to give the same bits, and that is worth knowing.
#[inline]
pub fn is_exact<M: ReduceOp>() -> bool {
    if const { has_lanes::<M>() || M::SELECTED > 0 || size_of::<M>() <= COSTLY_BYTES } {
        !has_lanes::<M>() && M::SELECTED > 0
    } else {
        Structure::of::<M>().split.is_exact
    }
}

/// Whether one state may absorb any number of elements, since nothing in it rounds.
#[inline]
pub fn never_restarts<M: ReduceOp>() -> bool {
    is_integral::<M>() || is_exact::<M>()
}

/// The case of [`never_restarts`] that the type shows.
pub const fn is_integral<M: ReduceOp>() -> bool {
    M::COMMUTATIVE && !M::LAYOUT.has_floats && size_of::<M>() > COSTLY_BYTES && !has_lanes::<M>()
}

/// Gives `state` the elements in turn. For a search, it stops once `budget` of them have mattered. Returns how many it took.
#[inline]
unsafe fn absorb<M: ReduceOp, R: Reader<Item = M::Input>>(
    cpu: Cpu,
    state: &mut M,
    reader: R,
    (len, first): (usize, u64),
    mut budget: usize,
) -> usize {
    let kernel = inlined!(move |state: &mut M| {
        // SAFETY: every position is below `len`.
        let read = inlined!(move |position: usize| unsafe { reader.at(position) });
        let index = inlined!(move |position: usize| first.wrapping_add(position as u64));
        let mut start = 0;
        while const { M::SELECTED > 0 } && len - start >= STRIDE {
            let mut ignores_all = true;
            for k in 0..STRIDE {
                ignores_all &= state.ignores(read(start + k), index(start));
            }
            for position in start..if ignores_all { start } else { start + STRIDE } {
                if !state.ignores(read(position), index(position)) {
                    state.accumulate(read(position), index(position));
                    budget = budget.saturating_sub(1);
                }
            }
            start += STRIDE;
            if budget == 0 {
                return start;
            }
        }
        for position in start..len {
            state.accumulate(read(position), index(position));
        }
        len
    });
    // As the parameter, the state is known to lie apart from any splat, so work on those leaves the loop.
    cpu.run(state, kernel)
}

/// Gives a state that [`is_exact`] the later elements of `span`, which need not be adjacent.
#[inline]
pub unsafe fn extend<M: ReduceOp, R: Reader<Item = M::Input>>(cpu: Cpu, state: &mut M, reader: R, span: Span<'_>) {
    let (mut room, mut taken) = (R::Block::default(), 0);
    // SAFETY: the caller vouches for the span, and each step takes a part of it.
    unsafe {
        // A state that has seen much ignores much, and a new one would have to be started and joined.
        if span.len <= row::block_len::<M>() && !(M::__HAS_PARTS && span.len > size_of::<M>()) {
            let adjacent = reader.adjacent(span.dims, 0, span.start, span.len, &mut room);
            taken = absorb(cpu, state, adjacent, (span.len, span.first), SEARCH_BUDGET);
        }
        if taken < span.len {
            let first = span.first.wrapping_add(taken as u64);
            state.join(row::fold(
                cpu,
                reader,
                Span { start: span.start + taken, len: span.len - taken, first, ..span },
                &mut room,
            ));
        }
    }
}

/// The state of a block of elements, for a monoid that [`never_restarts`].
#[inline]
pub unsafe fn in_one_run<M: ReduceOp, R: Reader<Item = M::Input>>(cpu: Cpu, reader: R, len: usize, first: u64) -> M {
    // SAFETY: the caller vouches for the elements.
    unsafe {
        if const { M::SELECTED > 0 } {
            return kernels::select(cpu, reader, len, first);
        }
        let mut state = M::identity();
        absorb(cpu, &mut state, reader, (len, first), usize::MAX);
        state
    }
}

/// The state of a block of elements, for a monoid with parts.
#[inline]
pub unsafe fn by_parts<M: ReduceOp, R: Reader<Item = M::Input>>(cpu: Cpu, reader: R, len: usize, first: u64) -> M {
    M::__fold_parts(&Block::<M, R> { cpu, reader, len, first, whole: PhantomData })
}

/// Only [`by_parts`] makes one, so its elements exist.
struct Block<Whole, R> {
    cpu: Cpu,
    reader: R,
    len: usize,
    first: u64,
    whole: PhantomData<Whole>,
}

impl<Whole: ReduceOp, R: Reader> Folder<R::Item> for Block<Whole, R> {
    fn fold<M: ReduceOp<Input = R::Item>>(&self) -> M {
        let span = Span { dims: &[Dim { len: self.len, strides: UNIT }], start: 0, len: self.len, first: self.first };
        let room = &mut R::Block::default();
        // SAFETY: the span is the block's adjacent elements.
        unsafe {
            if const { M::COMMUTATIVE && !Whole::COMMUTATIVE } {
                row::fold::<Reproducible<M>, R>(self.cpu, self.reader, span, room).0
            } else {
                row::fold(self.cpu, self.reader, span, room)
            }
        }
    }
}
