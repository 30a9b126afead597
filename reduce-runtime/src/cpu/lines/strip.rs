//! The loops of scans and windows, for one line or for several side by side. Each takes at most a leaf of each line.

use std::mem::MaybeUninit;
use std::ops::Range;

use super::{Line, Lockstep, One, Team};
use crate::cpu::kernels::{inlined, tile};
use crate::cpu::lanes::{BAND, LANES, Lanes};
use crate::cpu::reader::Reader;
use crate::monoid::reducer::joined;
use crate::plan::Strides;
use crate::{ReduceOp, TILE, TileIndices};

/// Some positions of each line, where the lines are adjacent.
#[derive(Clone, Copy)]
pub struct Leaf<R> {
    pub(super) reader: R,
    pub(super) step: Strides,
    pub(super) first: u64,
    pub(super) index_spacing: u64,
    /// Any later lanes repeat this one.
    pub(super) last_lane: usize,
}

impl<R: Reader> Leaf<R> {
    #[inline(always)]
    pub(super) fn skip(self, count: usize) -> Self {
        Self { reader: self.reader.shifted(&self.step, count), first: self.first.wrapping_add(count as u64), ..self }
    }

    #[inline(always)]
    unsafe fn element(&self, k: usize, lane: usize) -> (R::Item, u64) {
        let index = self.first.wrapping_add(lane.min(self.last_lane) as u64 * self.index_spacing + k as u64);
        // SAFETY: the caller vouches for the element.
        (unsafe { self.reader.shifted(&self.step, k).at(lane) }, index)
    }
}

/// Where a kernel writes results.
pub trait Room<T> {
    /// The first place, and the step from one position to the next. The lines are adjacent.
    fn places(self) -> (*mut T, isize);
}

/// The results' own places, where the lines are adjacent already.
impl<T> Room<T> for (*mut T, isize) {
    #[inline(always)]
    fn places(self) -> Self {
        self
    }
}

impl<T> Room<T> for &mut [[MaybeUninit<T>; LANES]] {
    #[inline(always)]
    fn places(self) -> (*mut T, isize) {
        (self.as_mut_ptr().cast(), LANES as isize)
    }
}

/// Every method panics for a position that the lines do not have. Those that write trust their caller with the results.
pub trait Strip<M: ReduceOp> {
    type States: Lockstep<M>;
    type Reader: Reader<Item = M::Input>;

    fn team(&self) -> Team;

    fn len(&self) -> usize;

    /// The elements from a position to the end of its leaf.
    fn leaf(&mut self, position: usize) -> Leaf<Self::Reader>;

    /// Room for up to a leaf of results of each line. A piece of a line can write before its own first position.
    ///
    /// # Safety
    ///
    /// The lines have these results, no other thread writes them, and the caller writes every one.
    unsafe fn room(&mut self, first: isize, count: usize) -> impl Room<M::Output>;

    /// Makes the states of a whole leaf.
    #[inline(always)]
    fn total(&mut self, number: usize, totals: &mut Self::States) {
        assert!((number + 1) * TILE <= self.len());
        let (leaf, Team { cpu, lanes }) = (&self.leaf(number * TILE), self.team());
        let kernel = inlined!(move |totals: &mut Self::States, ()| {
            let leaf = *leaf;
            totals.update(
                lanes,
                inlined!(|state: &mut M, lane| {
                    // SAFETY: the leaf is whole.
                    let element = inlined!(|k| unsafe { leaf.element(k, lane) });
                    *state = M::fold_tile(tile(inlined!(|k| element(k).0)), TileIndices::run(element(0).1));
                }),
            );
        });
        totals.run(cpu, (), kernel);
    }

    /// Accumulates these positions in turn.
    #[inline(always)]
    fn absorb(&mut self, states: &mut Self::States, mut positions: Range<usize>) {
        assert!(positions.end <= self.len());
        while !positions.is_empty() {
            let (leaf, Team { cpu, lanes }) = (&self.leaf(positions.start), self.team());
            let count = positions.len().min(TILE - positions.start % TILE);
            let kernel = inlined!(move |states: &mut Self::States, ()| {
                let leaf = *leaf;
                states.advance(
                    lanes,
                    count,
                    inlined!(|state: &mut M, lane, k| {
                        // SAFETY: the position is within the lines.
                        let (x, index) = unsafe { leaf.element(k, lane) };
                        state.accumulate(x, index);
                    }),
                );
            });
            states.run(cpu, (), kernel);
            positions.start += count;
        }
    }

    /// Makes `suffixes[n]` the states of the last n of these positions, each joined before those that follow it. The first
    /// is the identity already, and the last is spare.
    #[inline(always)]
    fn suffixes(&mut self, mut positions: Range<usize>, suffixes: &mut [Self::States]) {
        assert!(positions.end <= self.len());
        let (states, mut suffixes) = suffixes.split_last_mut().expect("there is a spare");
        states.copy_from(&suffixes[0]);
        while !positions.is_empty() {
            let count = positions.len().min((positions.end - 1) % TILE + 1);
            let (leaf, Team { cpu, lanes }) = (&self.leaf(positions.end - count), self.team());
            let kernel = inlined!(move |states: &mut Self::States, filled: &mut [Self::States]| {
                let (leaf, count) = (*leaf, filled.len());
                let prepend = inlined!(|later: &mut M, lane: usize, k: usize| {
                    // SAFETY: the position is within the lines.
                    let ((x, index), mut state) = (unsafe { leaf.element(count - 1 - k, lane) }, M::identity());
                    state.accumulate(x, index);
                    *later = joined(state, *later);
                });
                // With fields of two sizes, LLVM cannot tell that those of one suffix lie apart.
                if const { M::LAYOUT.scalar_sizes.count_ones() > 1 } {
                    for (k, suffix) in filled.iter_mut().enumerate() {
                        states.update(lanes, inlined!(|later: &mut M, lane| prepend(later, lane, k)));
                        suffix.copy_from(states);
                    }
                    return;
                }
                states.advance(
                    lanes,
                    count,
                    inlined!(|later: &mut M, lane, k: usize| {
                        prepend(later, lane, k);
                        // SAFETY: there is a suffix for each step.
                        unsafe { filled.get_unchecked_mut(k) }.set(lane, *later);
                    }),
                );
            });
            states.run(cpu, &mut suffixes[1..=count], kernel);
            (positions.end, suffixes) = (positions.end - count, &mut suffixes[count..]);
        }
    }

    /// Accumulates positions of one leaf, and writes a result for each from the place `first` on. `shown` gets the lane, the
    /// step's number, and the states before and after it, and gives the state to finish.
    ///
    /// # Safety
    ///
    /// The lines have these results, and no other thread writes them. Each may be where its own element is.
    #[inline(always)]
    unsafe fn emit(
        &mut self,
        states: &mut Self::States,
        positions: Range<usize>,
        first: isize,
        shown: impl Fn(usize, usize, &M, &M) -> M + Copy,
    ) {
        assert!(positions.end <= self.len() && (1..=TILE - positions.start % TILE).contains(&positions.len()));
        let (leaf, count, Team { cpu, lanes }) = (&self.leaf(positions.start), positions.len(), self.team());
        let kernel = inlined!(move |states: &mut Self::States, room| {
            let (leaf, shown, (results, pitch)) = (*leaf, shown, Room::<M::Output>::places(room));
            // SAFETY: the positions are within the lines, and each has a place.
            let step = inlined!(|state: &mut M, lane, k| unsafe {
                let ((x, index), before) = (leaf.element(k, lane), *state);
                state.accumulate(x, index);
                results.offset(k as isize * pitch).add(lane).write(shown(lane, k, &before, state).finish());
            });
            states.advance(lanes, count, step);
        });
        // SAFETY: the caller vouches for the results, and the kernel writes them.
        states.run(cpu, unsafe { self.room(first, count) }, kernel);
    }

    /// Writes the one result of `earlier` joined with `states`.
    ///
    /// # Safety
    ///
    /// As for [`Self::emit`].
    #[inline(always)]
    unsafe fn emit_joined(&mut self, earlier: &Self::States, states: &mut Self::States, place: usize) {
        let Team { cpu, lanes } = self.team();
        let kernel = inlined!(move |states: &mut Self::States, room| {
            let (results, _) = Room::<M::Output>::places(room);
            // SAFETY: each lane has a place.
            let write = inlined!(|later: &mut M, lane| unsafe {
                results.add(lane).write(joined(earlier.get(lane), *later).finish())
            });
            states.update(lanes, write);
        });
        // SAFETY: the caller vouches for the results, and the kernel writes them.
        states.run(cpu, unsafe { self.room(place as isize, 1) }, kernel);
    }
}

impl<R: Reader, T> Line<R, T> {
    #[inline(always)]
    fn leaf_at(&self, position: usize) -> Leaf<R> {
        Leaf { reader: self.reader, step: self.step, first: self.first, index_spacing: 0, last_lane: 0 }.skip(position)
    }

    #[inline(always)]
    pub(super) fn places(&self, result: isize) -> (*mut T, isize) {
        (self.results.wrapping_offset(result * self.result_step), self.result_step)
    }
}

impl<M: ReduceOp, R: Reader<Item = M::Input>> Strip<M> for Line<R, M::Output> {
    type States = One<M>;
    type Reader = R;

    #[inline(always)]
    fn team(&self) -> Team {
        Team { cpu: self.cpu, lanes: 1 }
    }

    #[inline(always)]
    fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    fn leaf(&mut self, position: usize) -> Leaf<R> {
        self.leaf_at(position)
    }

    #[inline(always)]
    unsafe fn room(&mut self, first: isize, _: usize) -> impl Room<M::Output> {
        self.places(first)
    }
}

/// Up to [`BAND`] columns, whose elements and results are adjacent, and so are read and written where they are.
pub struct Band<R, T> {
    pub(super) first: Line<R, T>,
    pub(super) lanes: usize,
}

impl<M: ReduceOp, R: Reader<Item = M::Input>> Strip<M> for Band<R, M::Output> {
    type States = Lanes<M, BAND>;
    type Reader = R;

    #[inline(always)]
    fn team(&self) -> Team {
        Team { cpu: self.first.cpu, lanes: self.lanes }
    }

    #[inline(always)]
    fn len(&self) -> usize {
        self.first.len
    }

    #[inline(always)]
    fn leaf(&mut self, position: usize) -> Leaf<R> {
        self.first.leaf_at(position)
    }

    #[inline(always)]
    unsafe fn room(&mut self, first: isize, _: usize) -> impl Room<M::Output> {
        self.first.places(first)
    }
}
