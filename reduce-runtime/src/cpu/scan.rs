//! Scans. A leaf starts from the join of the aligned subtrees before it, largest first, and then accumulates.
//!
//! So any aligned piece of a line can be scanned alone, once the subtrees before it are known. Lanes and threads take
//! such pieces, and neither changes a result.

use std::ops::Range;

use smallvec::SmallVec;

use super::kernels::{SQUARE, inlined};
use super::lanes::{LANES, Lanes, fewest_lanes};
use super::lines::{Line, Lockstep, One, Pass, Sixteen, Strip, Team, has_strips};
use super::places::Places;
use super::reader::Reader;
use super::threads::{is_worth_sharing, share};
use crate::monoid::stack::Values;
use crate::monoid::tree::carries;
use crate::{ReduceOp, TILE};

/// The leaves that a lane takes of a long line, and the elements that a thread takes.
const PIECE_LEAVES: usize = 8;
const CHUNK: usize = 1 << 15;

pub struct Scan<'a, M> {
    pub is_exclusive: bool,
    /// For each line, the state that it starts from and then ends with.
    pub carried: Option<Places<'a, M>>,
}

impl<M: ReduceOp> Pass<M> for Scan<'_, M> {
    #[inline]
    fn one<R: Reader<Item = M::Input>>(&self, line: &Line<R, M::Output>) {
        let start = self.start(line.number);
        let last = if is_worth_sharing(line.len) {
            self.by_threads(line, start)
        } else {
            self.by_lanes(line, start, 0..line.len)
        };
        self.keep(line.number, last);
    }

    fn together(&self, strip: &mut impl Strip<M>, number: usize) {
        let (len, lanes, mut states) = (strip.len(), strip.team().lanes, Lockstep::<M>::identity());
        if self.carried.is_some() {
            let start = |lane: usize| self.start(number + lane.min(lanes - 1));
            (0..lanes.max(LANES)).for_each(|lane| Lockstep::set(&mut states, lane, start(lane)));
        }
        self.leaves(strip, &mut Prefixes::new(), &mut states, 0..len, &[]);
        if self.carried.is_some() {
            (0..lanes).for_each(|lane| self.keep(number + lane, states.get(lane)));
        }
    }

    fn suits_bands(&self) -> bool {
        true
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
        let (mut prefixes, team) = (Prefixes::new(), Team { cpu: line.cpu, lanes: 1 });
        for state in &mut states[1..] {
            *prefixes.next(&One(start)) = One(*state);
            *state = prefixes.push(team, 1).0;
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
        let (mut prefixes, mut running) = (Prefixes::new(), One(start));
        while const { has_strips::<M>() } && rest.len() >= fewest_lanes::<M>() * TILE {
            let (len, mut last) = (TILE << (rest.len() / SQUARE).clamp(1, PIECE_LEAVES).ilog2(), start);
            let lanes = LANES.min(rest.len() / len);
            let scan = |strip: &mut Sixteen<'_, R, M::Output>| last = self.pieces(strip, &mut prefixes, &mut running);
            Sixteen::with_pieces(line, (rest.start, len, len), lanes, scan);
            rest.start += lanes * len;
            if rest.is_empty() {
                return last;
            }
        }
        self.leaves(&mut line.clone(), &mut prefixes, &mut running, rest, &[]);
        running.0
    }

    /// Scans adjacent pieces that follow those in `prefixes`, moves `prefix` past them, and returns the last state.
    fn pieces<S: Strip<M, States = Lanes<M>>>(
        &self,
        strip: &mut S,
        prefixes: &mut Prefixes<One<M>>,
        prefix: &mut One<M>,
    ) -> M {
        let (team, count) = (strip.team(), strip.len() / TILE);
        let mut known = SmallVec::<[Lanes<M>; PIECE_LEAVES]>::new();
        let mut pairs = SmallVec::<[Lanes<M>; PIECE_LEAVES / 2]>::new();
        for leaf in 0..count {
            known.push(Lockstep::identity());
            strip.total(leaf, &mut known[leaf]);
            if leaf % 2 == 0 {
                pairs.push(Lockstep::identity());
                pairs[leaf / 2].copy_from(&known[leaf]);
            } else {
                pairs[leaf / 2].join(team, &known[leaf]);
            }
        }
        join_all(team, &mut pairs);
        let states = &mut pairs[0];
        let find_starts = inlined!(|| {
            for lane in 0..team.lanes {
                *prefixes.next(prefix) = One(states.get(lane));
                states.set(lane, prefix.0);
                prefix.copy_from(prefixes.push(team, count as u64));
            }
        });
        One::<M>::run_loop(team.cpu, find_starts);
        (team.lanes..LANES).for_each(|spare| states.set(spare, states.get(spare - 1)));
        self.leaves(strip, &mut Prefixes::new(), states, 0..count * TILE, &known);
        states.get(LANES - 1)
    }

    /// Scans positions that follow those in `prefixes`, from the lines' `running` states to their last.
    /// `known` has some leaves' totals.
    #[inline]
    fn leaves<S: Strip<M>>(
        &self,
        strip: &mut S,
        prefixes: &mut Prefixes<S::States>,
        running: &mut S::States,
        positions: Range<usize>,
        known: &[S::States],
    ) {
        let (team, is_exclusive) = (strip.team(), self.is_exclusive);
        let shown = inlined!(move |_, _, before: &M, after: &M| if is_exclusive { *before } else { *after });
        let steps = inlined!(move || {
            let Range { start: mut first, end } = positions.clone();
            while first < end {
                let own = first..end.min(first + TILE);
                // The results may overwrite the elements, so the total comes first.
                match known.get(first / TILE) {
                    _ if own.end == end => {}
                    Some(total) => prefixes.next(running).copy_from(total),
                    None => strip.total(first / TILE, prefixes.next(running)),
                }
                // SAFETY: each position has a result, and the caller has these positions to itself.
                unsafe { strip.emit(running, own.clone(), first as isize, shown) };
                first = own.end;
                if first < end {
                    running.copy_from(prefixes.push(team, 1));
                }
            }
        });
        S::States::run_loop(team.cpu, steps);
    }
}

/// The subtree of an aligned power of two of elements.
fn total<M: ReduceOp, R: Reader<Item = M::Input>>(line: &Line<R, M::Output>, part: Range<usize>) -> M {
    fn subtree<M: ReduceOp, S: Strip<M>>(strip: &mut S, leaves: Range<usize>, states: &mut S::States) {
        if leaves.len() == 1 {
            return S::States::run_loop(strip.team().cpu, inlined!(|| strip.total(leaves.start, states)));
        }
        let (middle, mut later) = (leaves.start + leaves.len() / 2, S::States::identity());
        subtree(strip, leaves.start..middle, states);
        subtree(strip, middle..leaves.end, &mut later);
        S::States::run_loop(strip.team().cpu, inlined!(|| states.join(strip.team(), &later)));
    }
    if const { has_strips::<M>() } {
        let (len, mut totals) = (part.len() / LANES, Lockstep::identity());
        Sixteen::with_pieces(line, (part.start, len, len), LANES, |strip| {
            subtree::<M, _>(strip, 0..len / TILE, &mut totals)
        });
        let mut pieces: [_; LANES] = std::array::from_fn(|lane| One(Lanes::get(&totals, lane)));
        join_all(Team { cpu: line.cpu, lanes: 1 }, &mut pieces);
        return pieces[0].0;
    }
    let mut total = One::identity();
    subtree::<M, _>(&mut line.clone(), part.start / TILE..part.end / TILE, &mut total);
    total.0
}

/// Makes the first of a power of two of states their subtree.
fn join_all<M: ReduceOp, S: Lockstep<M>>(team: Team, states: &mut [S]) {
    if states.len() > 1 {
        let (earlier, later) = states.split_at_mut(states.len() / 2);
        join_all(team, earlier);
        join_all(team, later);
        S::run_loop(team.cpu, inlined!(|| earlier[0].join(team, &later[0])));
    }
}

/// The complete subtrees of the leaves so far, largest first, each with the join of the line's start and all up to it.
struct Prefixes<S> {
    /// The first holds only the line's start, as its prefix. Those past `depth` are spare.
    pending: SmallVec<[(S, S); 5]>,
    depth: usize,
    leaves: u64,
}

impl<S> Prefixes<S> {
    #[inline(always)]
    fn new() -> Self {
        Self { pending: SmallVec::new(), depth: 0, leaves: 0 }
    }

    /// The place of the subtree that is pushed next. The first call keeps `start`, so a line of one leaf copies nothing.
    #[inline(always)]
    fn next<M: ReduceOp>(&mut self, start: &S) -> &mut S
    where
        S: Lockstep<M>,
    {
        if self.depth == 0 {
            self.grow();
            self.pending[0].1.copy_from(start);
            self.depth = 1;
        }
        if self.pending.len() == self.depth {
            self.grow();
        }
        &mut self.pending[self.depth].0
    }

    #[inline(never)]
    fn grow<M: ReduceOp>(&mut self)
    where
        S: Lockstep<M>,
    {
        self.pending.push((S::identity(), S::identity()));
    }

    /// Adds that subtree, and returns the new prefix. It has so many leaves: a power of two that divides their number so far.
    #[inline(always)]
    fn push<M: ReduceOp>(&mut self, team: Team, leaves: u64) -> &S
    where
        S: Lockstep<M>,
    {
        let mut pending = &mut self.pending[..=self.depth];
        for _ in carries(self.leaves >> leaves.trailing_zeros(), false) {
            let [earlier @ .., later] = pending else { unreachable!("it has the new subtree") };
            earlier[earlier.len() - 1].0.join(team, &later.0);
            pending = earlier;
        }
        (self.depth, self.leaves) = (pending.len(), self.leaves + leaves);
        let [.., (_, earlier), (subtree, prefix)] = pending else {
            unreachable!("it has the start and the new subtree")
        };
        prefix.copy_from(earlier);
        prefix.join(team, subtree);
        prefix
    }
}
