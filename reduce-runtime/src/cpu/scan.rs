//! Scans. A leaf starts from the join of the aligned subtrees before it, largest first, and then accumulates.
//!
//! So any aligned piece of a line can be scanned alone, once the subtrees before it are known. Lanes and threads take
//! such pieces, and neither changes a result.

use std::ops::Range;

use smallvec::SmallVec;

use super::Cpu;
use super::kernels::inlined;
use super::lanes::{LANES, Lanes};
use super::lines::{Line, Lockstep, One, Pass, Sixteen, Spacing, Strip, has_strips};
use super::places::Places;
use super::reader::Reader;
use super::threads::{is_worth_sharing, share};
use crate::monoid::stack::Values;
use crate::monoid::tree::carries;
use crate::plan::ScanOrder;
use crate::{ReduceOp, TILE};

/// The leaves that a lane takes of a long line, and the elements that a thread takes.
const PIECE_LEAVES: usize = 8;
const CHUNK: usize = 1 << 15;

pub struct Scan<'a, M> {
    pub order: ScanOrder,
    /// For each line, the state that it starts from and then ends with.
    pub carried: Option<Places<'a, M>>,
}

impl<M: ReduceOp> Pass<M> for Scan<'_, M> {
    type Result = M::Output;

    #[inline]
    fn one<R: Reader<Item = M::Input>>(&self, mut line: Line<R, M::Output>) {
        line.first = self.order.first_index;
        let start = self.start(line.number);
        let last = if is_worth_sharing(line.len) {
            self.by_threads(&line, start)
        } else {
            self.by_lanes(&line, start, 0..line.len)
        };
        self.keep(line.number, last);
    }

    fn sixteen<R: Reader<Item = M::Input>>(&self, mut line: Line<R, M::Output>, spacing: Spacing) {
        line.first = self.order.first_index;
        let (number, len) = (line.number, line.len);
        let scan = |strip: &mut Sixteen<'_, R, M::Output>| {
            let last =
                self.leaves(strip, &mut Prefixes::new(Lanes::from_fn(|lane| self.start(number + lane))), 0..len, &[]);
            (0..LANES).for_each(|lane| self.keep(number + lane, last.get(lane)));
        };
        // SAFETY: `Lines` gives sixteen lines of one length.
        unsafe { Sixteen::with(line, spacing, scan) };
    }
}

impl<M: ReduceOp> Scan<'_, M> {
    #[inline(always)]
    fn start(&self, line: usize) -> M {
        // SAFETY: each line has a state, and one thread has each line.
        self.carried.as_ref().map_or_else(M::identity, |states| unsafe { states.at(line).read() })
    }

    #[inline(always)]
    fn keep(&self, line: usize, state: M) {
        if let Some(states) = &self.carried {
            // SAFETY: as for `start`.
            unsafe { states.at(line).write(state) };
        }
    }

    /// Reads the line twice: first for the total of each chunk.
    #[inline(never)]
    fn by_threads<R: Reader<Item = M::Input>>(&self, line: &Line<R, M::Output>, start: M) -> M {
        let (chunks, work) = (line.len.div_ceil(CHUNK), |chunks: &Range<usize>| chunks.len() * CHUNK);
        let mut states = vec![start; chunks];
        let later = Places::over(&mut states[1..]);
        share::<Values<M>>(0..chunks - 1, 1, &work, &|own| {
            for chunk in own {
                // SAFETY: one thread has each chunk.
                unsafe { later.at(chunk).write(total(line, chunk * CHUNK..(chunk + 1) * CHUNK)) };
            }
        });
        let mut prefixes = Prefixes::new(One(start));
        for state in &mut states[1..] {
            prefixes.push(line.cpu, One(*state), 1);
            *state = prefixes.current().0;
        }
        let places = Places::over(&mut states);
        share::<Values<M>>(0..chunks, 1, &work, &|own| {
            for chunk in own {
                // SAFETY: as above.
                let state = unsafe { &mut *places.at(chunk) };
                *state = self.by_lanes(line, *state, chunk * CHUNK..line.len.min((chunk + 1) * CHUNK));
            }
        });
        states[chunks - 1]
    }

    /// Scans an aligned piece of a line, and returns the last state.
    #[inline]
    fn by_lanes<R: Reader<Item = M::Input>>(&self, line: &Line<R, M::Output>, start: M, mut rest: Range<usize>) -> M {
        let (mut prefixes, mut last) = (Prefixes::new(One(start)), start);
        if const { has_strips::<M, M::Output>() } {
            while rest.len() >= LANES * TILE {
                let leaves = if rest.len() >= LANES * TILE * PIECE_LEAVES { PIECE_LEAVES } else { 1 };
                Sixteen::with_pieces(line, rest.start, leaves * TILE, leaves * TILE, |strip| {
                    last = self.pieces(strip, &mut prefixes)
                });
                rest.start += LANES * leaves * TILE;
            }
        }
        if rest.is_empty() { last } else { self.leaves(&mut line.clone(), &mut prefixes, rest, &[]).0 }
    }

    /// Scans sixteen adjacent pieces that follow those in `prefixes`, and returns the last state.
    fn pieces<S: Strip<M, States = Lanes<M>>>(&self, strip: &mut S, prefixes: &mut Prefixes<One<M>>) -> M {
        let (cpu, len) = (strip.cpu(), strip.len());
        let leaves = SmallVec::<[_; PIECE_LEAVES]>::from_iter((0..len / TILE).map(|leaf| strip.total(leaf)));
        let totals = root(cpu, &leaves);
        let starts = One::<M>::run_loop(
            cpu,
            inlined!(|| {
                Lanes::from_fn(inlined!(|lane| {
                    let start = prefixes.current().0;
                    prefixes.push(cpu, One(totals.get(lane)), leaves.len() as u64);
                    start
                }))
            }),
        );
        self.leaves(strip, &mut Prefixes::new(starts), 0..len, &leaves).get(LANES - 1)
    }

    /// Scans positions that follow those in `prefixes`, and returns the last states. `known` has some leaves' totals.
    #[inline]
    fn leaves<S: Strip<M>>(
        &self,
        strip: &mut S,
        prefixes: &mut Prefixes<S::States>,
        positions: Range<usize>,
        known: &[S::States],
    ) -> S::States {
        let (cpu, idle, end) = (strip.cpu(), usize::from(self.order.is_exclusive), positions.end);
        let steps = inlined!(move || {
            let mut start = positions.start;
            loop {
                let (own, mut states) = (start..end.min(start + TILE), prefixes.current().copied());
                let mut running = states.copied();
                // The results may overwrite the elements, so whatever else needs those comes first.
                if own.end < end {
                    let total = if let Some(total) = known.get(start / TILE) {
                        total.copied()
                    } else {
                        strip.total(start / TILE)
                    };
                    prefixes.push(cpu, total, 1);
                } else if idle > 0 {
                    strip.absorb(&mut states, own.clone());
                }
                // SAFETY: each position has a result, and the caller has these positions to itself.
                unsafe { strip.emit(&mut running, start..own.end - idle, own.clone(), no_earlier) };
                if own.end == end {
                    return if idle > 0 { states } else { running };
                }
                start = own.end;
            }
        });
        S::States::run_loop(cpu, steps)
    }
}

#[inline(always)]
fn no_earlier<'a, S>(_: usize) -> Option<&'a S> {
    None
}

/// The subtree of an aligned power of two of elements.
fn total<M: ReduceOp, R: Reader<Item = M::Input>>(line: &Line<R, M::Output>, part: Range<usize>) -> M {
    fn subtree<M: ReduceOp, S: Strip<M>>(strip: &mut S, leaves: Range<usize>) -> S::States {
        if leaves.len() == 1 {
            return S::States::run_loop(strip.cpu(), inlined!(|| strip.total(leaves.start)));
        }
        let middle = leaves.start + leaves.len() / 2;
        root(strip.cpu(), &[subtree(strip, leaves.start..middle), subtree(strip, middle..leaves.end)])
    }
    if const { has_strips::<M, M::Output>() } {
        let (len, mut pieces) = (part.len() / LANES, Vec::new());
        Sixteen::with_pieces(line, part.start, len, len, |strip| {
            let totals = subtree::<M, _>(strip, 0..len / TILE);
            pieces.extend((0..LANES).map(|lane| One(totals.get(lane))));
        });
        return root(line.cpu, &pieces).0;
    }
    subtree::<M, _>(&mut line.clone(), part.start / TILE..part.end / TILE).0
}

/// The subtree of a power of two of states.
fn root<M: ReduceOp, S: Lockstep<M>>(cpu: Cpu, states: &[S]) -> S {
    match states {
        [only] => only.copied(),
        [earlier, later] => S::run_loop(cpu, inlined!(|| earlier.joined(cpu, &[later]))),
        _ => root(cpu, &[root(cpu, &states[..states.len() / 2]), root(cpu, &states[states.len() / 2..])]),
    }
}

/// The complete subtrees of the leaves so far, largest first, each with the join of the start and all up to it.
struct Prefixes<S> {
    start: S,
    subtrees: SmallVec<[(S, S); 4]>,
    leaves: u64,
}

impl<S> Prefixes<S> {
    #[inline(always)]
    fn new(start: S) -> Self {
        Self { start, subtrees: SmallVec::new(), leaves: 0 }
    }

    #[inline(always)]
    fn current(&self) -> &S {
        self.subtrees.last().map_or(&self.start, |(_, prefix)| prefix)
    }

    /// Adds a subtree of so many leaves: a power of two that divides their number so far.
    #[inline(always)]
    fn push<M: ReduceOp>(&mut self, cpu: Cpu, mut subtree: S, leaves: u64)
    where
        S: Lockstep<M>,
    {
        let joining = carries(self.leaves >> leaves.trailing_zeros(), false);
        for (earlier, _) in self.subtrees[joining.clone()].iter().rev() {
            subtree = earlier.joined(cpu, &[&subtree]);
        }
        self.subtrees.truncate(joining.start);
        let prefix = self.current().joined(cpu, &[&subtree]);
        self.subtrees.push((subtree, prefix));
        self.leaves += leaves;
    }
}
