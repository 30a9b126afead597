//! Rolling values. [`Parts`] says how a window is joined, and neighbouring windows share nearly all of that work.

use std::collections::VecDeque;
use std::ops::Range;

use smallvec::SmallVec;

use super::kernels::inlined;
use super::lanes::LANES;
use super::lines::{Line, Lockstep, Pass, Sixteen, Spacing, Strip, has_strips};
use super::reader::Reader;
use super::threads::share;
use crate::monoid::stack::Values;
use crate::plan::{Parts, Window};
use crate::{ReduceOp, TILE};

#[derive(Clone, Copy)]
pub enum Rolling<'a> {
    Fixed(Window),
    /// The bounds at each position of a row, or of the whole input. They have been checked.
    Between(&'a (dyn Fn(usize) -> Range<usize> + Sync)),
}

/// A thread takes at least so many widths, since it first reads one that is not its own.
const WIDTHS_PER_THREAD: usize = 4;

/// From so many subtrees in a lane's piece, one fewer leaves little over.
const MANY_SUBTREES: usize = 16;

impl<M: ReduceOp> Pass<M> for Rolling<'_> {
    type Result = M::Output;

    fn one<R: Reader<Item = M::Input>>(&self, line: Line<R, M::Output>) {
        let (results, step) = (self.results(line.len), line.len.div_ceil(self.results(line.len).max(1)));
        let width = if results > 0 { self.parts(results / 2, line.begin, line.len) } else { return };
        let unit = ((width.end - width.start) * WIDTHS_PER_THREAD / step).max(1);
        share::<Values<M>>(0..results, unit, &|own| own.len() * step, &|own| self.by_lanes::<M, R>(&line, own));
    }

    fn sixteen<R: Reader<Item = M::Input>>(&self, line: Line<R, M::Output>, spacing: Spacing) {
        let results = 0..self.results(line.len);
        // SAFETY: `Lines` gives sixteen lines of one length.
        unsafe { Sixteen::with(line, spacing, |strip| self.roll::<M, _>(strip, 0, results)) };
    }
}

impl Rolling<'_> {
    fn results(self, len: usize) -> usize {
        if let Self::Fixed(window) = self { len.div_ceil(window.step) } else { len }
    }

    /// For a line of `len` elements from `begin`.
    #[inline(always)]
    fn parts(self, result: usize, begin: usize, len: usize) -> Parts {
        match self {
            Self::Fixed(window) => window.parts(result, len),
            Self::Between(bounds) => {
                let (bounds, within) =
                    (bounds(begin + result), |position: usize| position.saturating_sub(begin).min(len));
                Parts::between(within(bounds.start), within(bounds.end))
            }
        }
    }

    /// Lanes take pieces where every window is whole. They lie a whole number of the largest subtree apart, so that all
    /// have the same parts.
    fn by_lanes<M: ReduceOp, R: Reader<Item = M::Input>>(self, line: &Line<R, M::Output>, results: Range<usize>) {
        let alone = |results| self.roll::<M, _>(&mut line.clone(), line.begin, results);
        if const { has_strips::<M, M::Output>() }
            && let Self::Fixed(Window { width, lead, step: 1 }) = self
        {
            let whole = results.start.max(width - 1 - lead)..results.end.min(line.len.saturating_sub(lead));
            let largest = 1 << width.max(TILE).ilog2();
            if let subtrees @ 1.. = whole.len() / LANES / largest {
                // An odd number keeps the lanes in different sets of the cache.
                let spacing = (subtrees - usize::from(subtrees % 2 == 0 && subtrees >= MANY_SUBTREES)) * largest;
                let own = whole.start..whole.start + spacing;
                Sixteen::with_pieces(line, 0, spacing, own.end + lead, |strip| self.roll::<M, _>(strip, 0, own));
                alone(results.start..whole.start);
                return self.by_lanes::<M, R>(line, whole.start + LANES * spacing..results.end);
            }
        }
        alone(results);
    }

    /// Writes these results, which the caller has to itself.
    #[inline(never)]
    fn roll<M: ReduceOp, S: Strip<M>>(self, strip: &mut S, begin: usize, results: Range<usize>) {
        if !results.is_empty() {
            S::States::run_loop(strip.cpu(), inlined!(move || self.steps(strip, begin, results.clone())));
        }
    }

    #[inline(always)]
    fn steps<M: ReduceOp, S: Strip<M>>(self, strip: &mut S, begin: usize, mut results: Range<usize>) {
        let (len, mut subtrees) = (strip.len(), Subtrees::default());
        let mut suffixes = Vec::from_iter((0..TILE.min(len + 1)).map(|_| S::States::identity()));
        // The running states have absorbed `split..reached`, with the whole leaves among them as subtrees.
        let (mut running, mut split, mut leaves, mut reached) = (S::States::identity(), usize::MAX, 0..0, 0);
        while !results.is_empty() {
            let parts = self.parts(results.start, begin, len);
            let whole = parts.split.div_ceil(TILE)..parts.shared_end / TILE;
            let whole = if whole.is_empty() { 0..0 } else { whole };
            if parts.split != split {
                strip.suffixes(parts.start..parts.split, &mut suffixes);
            }
            if parts.split != split || whole != leaves {
                (running, split, leaves, reached) = (S::States::identity(), parts.split, whole, parts.split);
                if !leaves.is_empty() {
                    strip.absorb(&mut running, split..leaves.start * TILE);
                    running = subtrees.after(strip, &running, leaves.clone());
                    reached = leaves.end * TILE;
                }
            }
            // In a group of fixed windows, each takes one more element than the last, and one fewer of the suffix.
            let (positions, longest) = match self {
                Self::Fixed(window @ Window { step: 1, .. }) if results.start + window.lead < len => {
                    let group_end = parts.shared_end + window.group_len();
                    (parts.end - 1..group_end.min(len).min(results.end + window.lead), group_end - parts.end)
                }
                _ => (parts.end..parts.end, split - parts.start),
            };
            strip.absorb(&mut running, reached..positions.start);
            let own = results.start..results.start + positions.len().max(1);
            (reached, results.start) = (positions.end, own.end);
            // SAFETY: the results are the caller's.
            unsafe { strip.emit(&mut running, positions, own, |n| Some(&suffixes[(longest - n).min(split)])) };
        }
    }
}

/// For each height, the aligned subtrees within the latest range of leaves, each with the number of its first leaf.
struct Subtrees<S> {
    levels: Vec<VecDeque<(usize, S)>>,
    /// The first leaf that has not been read.
    next: usize,
}

impl<S> Default for Subtrees<S> {
    fn default() -> Self {
        Self { levels: Vec::new(), next: 0 }
    }
}

impl<S> Subtrees<S> {
    /// Joins `states` with the fewest subtrees that cover these leaves. Neither end falls between calls.
    #[inline(always)]
    fn after<M: ReduceOp>(&mut self, strip: &mut impl Strip<M, States = S>, states: &S, leaves: Range<usize>) -> S
    where
        S: Lockstep<M>,
    {
        for level in &mut self.levels {
            while level.front().is_some_and(|&(first, _)| first < leaves.start) {
                level.pop_front();
            }
        }
        let tallest = |end: usize, room: usize| end.trailing_zeros().min(room.ilog2()) as usize;
        for leaf in self.next.max(leaves.start)..leaves.end {
            let top = tallest(leaf + 1, leaf + 1 - leaves.start);
            self.levels.resize_with(self.levels.len().max(top + 1), VecDeque::new);
            self.levels[0].push_back((leaf, strip.total(leaf)));
            for height in 1..=top {
                let below = &self.levels[height - 1];
                let ((first, earlier), (_, later)) = (&below[below.len() - 2], &below[below.len() - 1]);
                let parent = (*first, earlier.joined(strip.cpu(), &[later]));
                self.levels[height].push_back(parent);
            }
        }
        self.next = leaves.end;
        let (mut leaf, mut cover) = (leaves.start, SmallVec::<[&S; 32]>::new());
        while leaf < leaves.end {
            let height = tallest(leaf, leaves.end - leaf);
            let level = &self.levels[height];
            cover.push(&level[(leaf - level[0].0) >> height].1);
            leaf += 1 << height;
        }
        states.joined(strip.cpu(), &cover)
    }
}
