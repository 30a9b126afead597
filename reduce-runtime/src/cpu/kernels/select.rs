//! Finds the elements that a selection keeps: a vector scan for those above a threshold, which rises as they collect.

use super::inlined;
use crate::ReduceOp;
use crate::cpu::Cpu;
use crate::cpu::reader::Reader;
use crate::plan::UNIT;

/// The elements that one test rules out, and those whose survivors one mask picks out.
const STRIDE: usize = 128;
const MASKED: usize = 32;

/// The first threshold comes from the maxima of so many groups for each selected element, each of at most so many elements.
const GROUPS_PER_RANK: usize = 3;
const GROUP_LEN: usize = 64;

/// The elements that may be among the best.
struct Candidates {
    /// A key above the complement of a position, so that greater is better.
    entries: Vec<u128>,
    count: usize,
    /// The least key that a later element needs, or `None` if no key is enough.
    threshold: Option<u64>,
}

impl Candidates {
    fn new(count: usize, threshold: u64) -> Self {
        Self { entries: Vec::with_capacity(2 * count + STRIDE), count, threshold: Some(threshold) }
    }

    fn trim(&mut self) {
        if self.entries.len() > self.count {
            let (_, last, _) = self.entries.select_nth_unstable_by(self.count - 1, |a, b| b.cmp(a));
            // A later element loses a tie.
            self.threshold = ((*last >> 64) as u64).checked_add(1);
            self.entries.truncate(self.count);
        }
    }

    /// Best first.
    fn positions(mut self) -> impl Iterator<Item = usize> {
        self.trim();
        self.entries.sort_unstable();
        self.entries.into_iter().rev().map(|entry| !(entry as u64) as usize)
    }
}

/// Each maximum is another element's key, so at least `count` elements reach the result.
fn reached_by(count: usize, maxima: &mut [u64]) -> u64 {
    *maxima.select_nth_unstable(maxima.len() - count).1
}

/// For a monoid whose `SELECTED` is not zero.
#[inline(never)]
pub unsafe fn select<M: ReduceOp, R: Reader<Item = M::Input>>(cpu: Cpu, reader: R, len: usize, first: u64) -> M {
    let positions = cpu.run(
        reader,
        inlined!(move |reader: R| {
            // SAFETY: every position is below `len`.
            let key = inlined!(move |position: usize| M::selection_key(unsafe { reader.at(position) }));
            let mut candidates = Candidates::new(M::SELECTED, first_threshold(M::SELECTED, len, key));
            let mut start = 0;
            while let Some(threshold) = candidates.threshold.filter(|_| start < len) {
                // Where LLVM can see that both sides have 32 bits, it compares twice as many at a time.
                start = match u32::try_from(threshold) {
                    Ok(narrow) => collect(&mut candidates, reader, (start, len), narrow.into(), key),
                    Err(_) => collect(&mut candidates, reader, (start, len), threshold, key),
                };
            }
            candidates.positions()
        }),
    );
    let mut state = M::identity();
    for (rank, position) in positions.enumerate() {
        // SAFETY: each position is that of an element.
        state.store_selected(rank, unsafe { reader.at(position) }, first.wrapping_add(position as u64));
    }
    state
}

/// It looks at the end of the input, where rising data has its best elements.
#[inline(always)]
fn first_threshold(count: usize, len: usize, key: impl Fn(usize) -> Option<u64>) -> u64 {
    let groups = (GROUPS_PER_RANK * count).next_multiple_of(MASKED);
    let rows = (len / groups).min(GROUP_LEN);
    if rows < 2 {
        return 0;
    }
    let mut maxima = vec![0; groups];
    for (number, maxima) in maxima.as_chunks_mut::<MASKED>().0.iter_mut().enumerate() {
        let mut best = [0; MASKED];
        for row in 0..rows {
            for lane in 0..MASKED {
                best[lane] = best[lane].max(key(len - (row + 1) * groups + number * MASKED + lane).unwrap_or(0));
            }
        }
        *maxima = best;
    }
    reached_by(count, &mut maxima)
}

/// Adds the elements from `start` on that reach `threshold`, until there are enough to raise it. Returns where it stopped.
#[inline(always)]
fn collect(
    candidates: &mut Candidates,
    reader: impl Reader,
    (mut start, len): (usize, usize),
    threshold: u64,
    key: impl Fn(usize) -> Option<u64>,
) -> usize {
    let passes = inlined!(|position: usize| key(position).is_some_and(|key| key >= threshold));
    let any_passes = inlined!(|start: usize| {
        let mut any = false;
        for k in 0..STRIDE {
            any |= passes(start + k);
        }
        any
    });
    while start < len {
        while len - start >= STRIDE && !any_passes(start) {
            reader.shifted(&UNIT, start).prefetch_ahead(STRIDE);
            start += STRIDE;
        }
        let end = len.min(start + STRIDE);
        while start < end {
            let (count, mut due) = (MASKED.min(end - start), 0u32);
            for k in 0..count {
                due |= u32::from(passes(start + k)) << k;
            }
            while due != 0 {
                let position = start + due.trailing_zeros() as usize;
                due &= due - 1;
                candidates.entries.push(u128::from(key(position).unwrap_or(0)) << 64 | u128::from(!(position as u64)));
            }
            start += count;
        }
        if candidates.entries.len() >= 2 * candidates.count {
            candidates.trim();
            break;
        }
    }
    start
}
