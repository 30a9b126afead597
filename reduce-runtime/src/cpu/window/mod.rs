//! Rolling values. [`Parts`] says how a window is joined, and neighbouring windows share nearly all of that work.

mod neighbours;
mod subtrees;

use std::ops::Range;

use self::subtrees::Subtrees;
use super::kernels::inlined;
use super::lanes::{LANES, fewest_lanes};
use super::lines::{Line, Lockstep, One, Pass, Sixteen, Strip, has_strips};
use super::reader::Reader;
use super::threads::share;
use crate::monoid::reducer::joined;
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

/// A lane's piece has at least so many of the largest subtree, since it too first reads a width.
const SUBTREES_PER_PIECE: usize = 4;

/// Pieces of about this length lie close enough together for the cache. Its ninth leaf keeps them in different sets.
const PIECE_LEN: usize = 9 * TILE;

/// From this width on, a window holds a whole leaf besides its ends.
const WIDE_WINDOW: usize = 2 * TILE;

/// Past this width, pieces lie so far apart that neighbouring groups are faster.
const WIDEST_IN_PIECES: usize = 1 << 10;

impl<M: ReduceOp> Pass<M> for Rolling<'_> {
    fn one<R: Reader<Item = M::Input>>(&self, line: &Line<R, M::Output>) {
        let (results, step) = (self.results(line.len), line.len.div_ceil(self.results(line.len).max(1)));
        if results == 0 {
            return;
        }
        let typical = self.parts(results / 2, line.begin, line.len);
        let unit = ((typical.end - typical.start) * WIDTHS_PER_THREAD / step).max(1);
        share::<Values<M>>(0..results, unit, &|own| own.len() * step, &|own| self.by_lanes::<M, R>(line, own));
    }

    fn together(&self, strip: &mut impl Strip<M>, _: usize) {
        let results = 0..self.results(strip.len());
        self.roll::<M, _>(strip, &mut Subtrees::new(), 0, results);
    }

    fn suits_bands(&self) -> bool {
        matches!(self, Self::Fixed(Window { width: ..=WIDEST_IN_PIECES, .. }))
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
    fn by_lanes<M: ReduceOp, R: Reader<Item = M::Input>>(self, line: &Line<R, M::Output>, mut results: Range<usize>) {
        let Self::Fixed(window @ Window { width, lead, step: 1 }) = self else {
            return self.alone::<M, R>(line, &mut Subtrees::new(), results);
        };
        let subtrees = &mut Subtrees::new();
        if const { has_strips::<M>() } {
            let (largest, fewest) = match width {
                ..WIDE_WINDOW => (TILE, fewest_lanes::<M>()),
                _ => (1 << (width - TILE).ilog2(), SUBTREES_PER_PIECE * LANES),
            };
            // Pieces start with a whole leaf of last elements.
            let first = (results.start + lead).max(width - 1).next_multiple_of(TILE) - lead;
            let mut whole = first..results.end.min(line.len.saturating_sub(lead));
            while width <= WIDEST_IN_PIECES && whole.len() / largest >= fewest {
                neighbours::roll::<M, R>(window, line, subtrees, results.start..whole.start);
                let spacing =
                    (whole.len() / LANES / largest).clamp(1, (PIECE_LEN.max(8 * width) / largest) | 1) * largest;
                let (own, lanes) = (whole.start..whole.start + spacing, LANES.min(whole.len() / spacing));
                Sixteen::with_pieces(line, (0, spacing, own.end + lead), lanes, |strip| {
                    self.roll::<M, _>(strip, &mut Subtrees::new(), 0, own);
                });
                whole.start += lanes * spacing;
                results.start = whole.start;
            }
            return neighbours::roll::<M, R>(window, line, subtrees, results);
        }
        self.alone::<M, R>(line, subtrees, results);
    }

    fn alone<M: ReduceOp, R: Reader<Item = M::Input>>(
        self,
        line: &Line<R, M::Output>,
        subtrees: &mut Subtrees<One<M>>,
        results: Range<usize>,
    ) {
        self.roll::<M, _>(&mut line.clone(), subtrees, line.begin, results);
    }

    /// Writes these results, which the caller has to itself.
    #[inline(never)]
    fn roll<M: ReduceOp, S: Strip<M>>(
        self,
        strip: &mut S,
        subtrees: &mut Subtrees<S::States>,
        begin: usize,
        results: Range<usize>,
    ) {
        if !results.is_empty() {
            S::States::run_loop(
                strip.team().cpu,
                inlined!(move || self.steps(strip, subtrees, begin, results.clone())),
            );
        }
    }

    #[inline(always)]
    fn steps<M: ReduceOp, S: Strip<M>>(
        self,
        strip: &mut S,
        subtrees: &mut Subtrees<S::States>,
        begin: usize,
        mut results: Range<usize>,
    ) {
        let (len, mut running) = (strip.len(), S::States::identity());
        let count = if let Self::Fixed(window) = self { window.group_len() } else { TILE };
        let mut suffixes = Vec::from_iter((0..=count).map(|_| S::States::identity()));
        // The running states have absorbed `split..reached`, with the whole leaves among them as subtrees.
        let (mut split, mut leaves, mut reached) = (usize::MAX, 0..0, 0);
        while !results.is_empty() {
            let parts = self.parts(results.start, begin, len);
            let whole = parts.split.div_ceil(TILE)..parts.shared_end / TILE;
            let whole = if whole.is_empty() { 0..0 } else { whole };
            if parts.split != split {
                strip.suffixes(parts.start..parts.split, &mut suffixes);
                // The windows that the start of the line cuts short have the same suffix.
                if parts.start == 0 {
                    let (made, longer) = suffixes[..count].split_at_mut(parts.split + 1);
                    longer.iter_mut().for_each(|suffix| suffix.copy_from(&made[parts.split]));
                }
            }
            if parts.split != split || whole != leaves {
                running.copy_from(&suffixes[0]);
                (split, leaves, reached) = (parts.split, whole, parts.split);
                if !leaves.is_empty() {
                    strip.absorb(&mut running, split..leaves.start * TILE);
                    subtrees.join_to(strip, &mut running, leaves.clone());
                    reached = leaves.end * TILE;
                }
            }
            match self {
                // In a group of fixed windows, each takes one more element than the last, and one fewer of the suffix.
                Self::Fixed(window @ Window { step: 1, .. }) if results.start + window.lead < len => {
                    let group_end = parts.shared_end + window.group_len();
                    let positions = parts.end - 1..group_end.min(len).min(results.end + window.lead);
                    strip.absorb(&mut running, reached..positions.start);
                    let first = results.start as isize;
                    (reached, results.start) = (positions.end, results.start + positions.len());
                    // SAFETY: the results are the caller's.
                    unsafe { emit_group(strip, &suffixes[..=group_end - parts.end], &mut running, positions, first) };
                }
                _ => {
                    let mut parts = parts;
                    // Most windows have the split and the whole leaves of the one before.
                    loop {
                        strip.absorb(&mut running, reached..parts.end);
                        // SAFETY: as above.
                        unsafe { strip.emit_joined(&suffixes[split - parts.start], &mut running, results.start) };
                        (reached, results.start) = (parts.end, results.start + 1);
                        if results.is_empty() || !matches!(self, Self::Between(_)) {
                            break;
                        }
                        parts = self.parts(results.start, begin, len);
                        if parts.split != split || parts.end / TILE != reached / TILE {
                            break;
                        }
                    }
                }
            }
        }
    }
}

/// Writes the windows that end at these positions. The first takes the last of the suffixes, and each a shorter one.
///
/// # Safety
///
/// As for [`Strip::emit`].
#[inline(always)]
unsafe fn emit_group<M: ReduceOp, S: Strip<M>>(
    strip: &mut S,
    suffixes: &[S::States],
    running: &mut S::States,
    positions: Range<usize>,
    first: isize,
) {
    assert!(positions.len() <= suffixes.len());
    // SAFETY: there is a suffix for each step, and the caller vouches for the rest.
    unsafe {
        let shown = inlined!(move |lane, k: usize, _: &M, later: &M| joined(
            suffixes.get_unchecked(suffixes.len() - 1 - k).get(lane),
            *later
        ));
        strip.emit(running, positions, first, shown);
    }
}
