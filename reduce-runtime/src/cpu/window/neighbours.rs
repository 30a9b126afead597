//! Wide windows of one line, with a group of neighbouring windows for each lane.
//!
//! The groups take their elements in lockstep. Their middles are different subtrees, which each lane fetches for itself.

use std::array::from_fn;
use std::ops::Range;

use super::{Rolling, Subtrees, WIDE_WINDOW, emit_group};
use crate::cpu::kernels::inlined;
use crate::cpu::lanes::{LANES, Lanes, fewest_lanes};
use crate::cpu::lines::{Line, Lockstep, One, Sixteen, Strip};
use crate::cpu::reader::Reader;
use crate::plan::Window;
use crate::{ReduceOp, TILE};

/// Writes these results, which the caller has to itself. Those that fill no lanes go one by one.
pub fn roll<M: ReduceOp, R: Reader<Item = M::Input>>(
    window: Window,
    line: &Line<R, M::Output>,
    subtrees: &mut Subtrees<One<M>>,
    mut results: Range<usize>,
) {
    let Window { width, lead, .. } = window;
    let mut suffixes = Vec::new();
    // A group is named by the last element of its first window. Lanes take groups whose windows all start with the line,
    // and then groups whose windows are all whole.
    for (low, high) in [(0, width), (width - 1, line.len)] {
        let end = (results.end + lead).min(line.len).min(high) / TILE * TILE;
        let mut groups = (results.start + lead).max(low).next_multiple_of(TILE)..end;
        while width >= WIDE_WINDOW && groups.len() / TILE >= fewest_lanes::<M>() {
            Rolling::Fixed(window).alone(line, subtrees, results.start..groups.start - lead);
            suffixes.resize_with(TILE + 1, Lockstep::identity);
            let lanes = LANES.min(groups.len() / TILE);
            strip(window, line, subtrees, &mut suffixes, (groups.start, lanes));
            groups.start += lanes * TILE;
            results.start = groups.start - lead;
        }
    }
    Rolling::Fixed(window).alone(line, subtrees, results);
}

/// Writes so many groups from `first` on. The suffixes are the identity until a window is whole.
fn strip<M: ReduceOp, R: Reader<Item = M::Input>>(
    Window { width, lead, .. }: Window,
    line: &Line<R, M::Output>,
    subtrees: &mut Subtrees<One<M>>,
    suffixes: &mut [Lanes<M>],
    (first, lanes): (usize, usize),
) {
    let (mut running, mut totals) = (Lockstep::identity(), Lockstep::identity());
    let split = |lane: usize| (first + (lane + 1) * TILE).saturating_sub(width);
    if let Some(start) = (first + 1).checked_sub(width) {
        let head = TILE - 1..split(0).next_multiple_of(TILE) - start;
        // A whole leaf transposes faster than a part.
        Sixteen::with_pieces(line, (start, TILE, head.end.next_multiple_of(TILE)), lanes, |leaving| {
            Strip::<M>::suffixes(leaving, 0..head.start, suffixes);
            Strip::<M>::absorb(leaving, &mut running, head);
        });
    }
    Sixteen::with_pieces(line, (first, TILE, TILE), lanes, |entering| {
        let (team, own) = (Strip::<M>::team(entering), first / TILE);
        Strip::<M>::total(entering, 0, &mut totals);
        let middles = from_fn(|lane| lane.min(lanes - 1)).map(|lane| split(lane).div_ceil(TILE)..own + lane);
        One::<M>::run_loop(
            team.cpu,
            inlined!(|| {
                let total = inlined!(|leaf: usize, total: &mut One<M>| match leaf.checked_sub(own) {
                    Some(lane) => total.0 = Lanes::get(&totals, lane),
                    None => line.clone().total(leaf, total),
                });
                subtrees.cover(team, middles[0].start..own + lanes, total);
            }),
        );
        running.run(
            team.cpu,
            (),
            inlined!(|states: &mut Lanes<M>, ()| join_middles(states, subtrees, middles.clone())),
        );
        // SAFETY: these results are the caller's.
        unsafe { emit_group::<M, _>(entering, &suffixes[..TILE], &mut running, 0..TILE, -(lead as isize)) };
    });
}

/// In each round, every lane that has leaves left joins its next subtree.
#[inline(always)]
fn join_middles<M: ReduceOp>(states: &mut Lanes<M>, subtrees: &Subtrees<One<M>>, mut middles: [Range<usize>; LANES]) {
    let (mut later, mut are_busy): (Lanes<M>, _) = (Lockstep::identity(), [0; LANES]);
    loop {
        let mut is_last = true;
        for (lane, middle) in middles.iter_mut().enumerate() {
            // An idle lane fetches too, since a branch would often be guessed wrong.
            let mut rest = middle.start..middle.end.max(middle.start + 1);
            are_busy[lane] = u32::from(middle.start < middle.end);
            later.set(lane, subtrees.take(&mut rest).0);
            middle.start = rest.start.min(middle.end);
            is_last &= middle.start == middle.end;
        }
        Lockstep::update(
            states,
            LANES,
            inlined!(|state: &mut M, lane: usize| {
                let later = later.get(lane);
                if are_busy[lane] != 0 {
                    state.join(later);
                }
            }),
        );
        if is_last {
            return;
        }
    }
}
