//! The loops of scans and windows, for one line or for several side by side. Each takes at most a leaf of each line.

use std::ops::Range;

use super::{Line, Lockstep, One, Team};
use crate::cpu::kernels::{inlined, tile};
use crate::cpu::lanes::{BAND, Lanes};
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
}

impl<R: Reader> Leaf<R> {
    #[inline(always)]
    pub(super) fn skip(self, count: usize) -> Self {
        Self { reader: self.reader.shifted(&self.step, count), first: self.first.wrapping_add(count as u64), ..self }
    }

    #[inline(always)]
    unsafe fn element(&self, k: usize, lane: usize) -> (R::Item, u64) {
        let index = self.first.wrapping_add(lane as u64 * self.index_spacing + k as u64);
        // SAFETY: the caller vouches for the element.
        (unsafe { self.reader.shifted(&self.step, k).at(lane) }, index)
    }
}

/// The places of results, from some position on.
pub trait Sink<T>: Copy {
    /// What a kernel writes to.
    type Room<'a>
    where
        T: 'a;

    /// Has `make` write so many results of each line.
    unsafe fn fill(self, count: usize, make: impl FnOnce(Self::Room<'_>));

    /// The first place, and the step from one position to the next. The lines are adjacent.
    fn places(room: Self::Room<'_>) -> (*mut T, isize);
}

/// Places where the lines are adjacent already.
impl<T> Sink<T> for (*mut T, isize) {
    type Room<'a>
        = Self
    where
        T: 'a;

    #[inline(always)]
    unsafe fn fill(self, _: usize, make: impl FnOnce(Self)) {
        make(self);
    }

    #[inline(always)]
    fn places(room: Self) -> Self {
        room
    }
}

/// Every method panics for a position that the lines do not have. Those that write trust their caller with the results.
pub trait Strip<M: ReduceOp> {
    type States: Lockstep<M>;
    type Reader: Reader<Item = M::Input>;
    type Sink: Sink<M::Output>;

    fn team(&self) -> Team;

    fn len(&self) -> usize;

    /// The elements from a position to the end of its leaf.
    fn leaf(&mut self, position: usize) -> Leaf<Self::Reader>;

    /// A piece of a line can write before its own first position.
    fn sink(&self, result: isize) -> Self::Sink;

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
                // SAFETY: the position is within the lines, and there is a suffix for each step.
                states.advance(
                    lanes,
                    count,
                    inlined!(|later: &mut M, lane, k: usize| unsafe {
                        let ((x, index), mut state) = (leaf.element(count - 1 - k, lane), M::identity());
                        state.accumulate(x, index);
                        *later = joined(state, *later);
                        filled.get_unchecked_mut(k).set(lane, *later);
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
        // SAFETY: the positions are within the lines, and the caller vouches for the results.
        unsafe {
            self.sink(first).fill(
                count,
                inlined!(|room: Room<'_, M, Self>| {
                    states.run(
                        cpu,
                        room,
                        inlined!(move |states: &mut Self::States, room| {
                            let (leaf, shown, (results, step)) = (*leaf, shown, Self::Sink::places(room));
                            states.advance(
                                lanes,
                                count,
                                inlined!(|state: &mut M, lane, k| {
                                    let ((x, index), before) = (leaf.element(k, lane), *state);
                                    state.accumulate(x, index);
                                    results
                                        .offset(k as isize * step)
                                        .add(lane)
                                        .write(shown(lane, k, &before, state).finish());
                                }),
                            );
                        }),
                    );
                }),
            );
        }
    }

    /// Writes the one result of `earlier` joined with `states`.
    ///
    /// # Safety
    ///
    /// As for [`Self::emit`].
    #[inline(always)]
    unsafe fn emit_joined(&mut self, earlier: &Self::States, states: &mut Self::States, place: usize) {
        let Team { cpu, lanes } = self.team();
        // SAFETY: the caller vouches for the results.
        unsafe {
            self.sink(place as isize).fill(
                1,
                inlined!(|room: Room<'_, M, Self>| {
                    states.run(
                        cpu,
                        room,
                        inlined!(move |states: &mut Self::States, room| {
                            let (results, _) = Self::Sink::places(room);
                            states.update(
                                lanes,
                                inlined!(|state: &mut M, lane| results
                                    .add(lane)
                                    .write(joined(earlier.get(lane), *state).finish())),
                            );
                        }),
                    );
                }),
            );
        }
    }
}

type Room<'a, M, S> = <<S as Strip<M>>::Sink as Sink<<M as ReduceOp>::Output>>::Room<'a>;

impl<R: Reader, T> Line<R, T> {
    #[inline(always)]
    fn leaf_at(&self, position: usize) -> Leaf<R> {
        Leaf { reader: self.reader, step: self.step, first: self.first, index_spacing: 0 }.skip(position)
    }

    #[inline(always)]
    pub(super) fn places(&self, result: isize) -> (*mut T, isize) {
        (self.results.wrapping_offset(result * self.result_step), self.result_step)
    }
}

impl<M: ReduceOp, R: Reader<Item = M::Input>> Strip<M> for Line<R, M::Output> {
    type States = One<M>;
    type Reader = R;
    type Sink = (*mut M::Output, isize);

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
    fn sink(&self, result: isize) -> Self::Sink {
        self.places(result)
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
    type Sink = (*mut M::Output, isize);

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
    fn sink(&self, result: isize) -> Self::Sink {
        self.first.places(result)
    }
}
