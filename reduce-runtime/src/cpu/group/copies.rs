//! Several states for each of a few groups, which elements take in turn. Neighbours with one id then do not wait for each
//! other, and all states start afresh together, so none has to count its elements.

use std::mem::replace;
use std::ops::Range;

use super::{Batch, Table};
use crate::cpu::kernels::inlined;
use crate::cpu::lanes::{has_lanes, is_cheap};
use crate::cpu::reader::Reader;
use crate::cpu::row::BLOCK;
use crate::monoid::reducer::joined;
use crate::monoid::tree::MAX_RUN;
use crate::plan::{Geometry, group_of};
use crate::{Integer, ReduceOp, Result};

const COPIES: usize = 4;

/// The elements after which the states are joined to their totals, and the blocks after which those go to the table.
const ROUND: usize = COPIES * MAX_RUN;
const BLOCKS: usize = MAX_RUN / BLOCK.div_ceil(ROUND);

pub const fn can_suit<M: ReduceOp>() -> bool {
    M::COMMUTATIVE && has_lanes::<M>() && !M::__OWN_TILE
}

/// The joins after a round must cost little beside its elements. Those of a cheap monoid vectorise.
pub fn suit<M: ReduceOp>(geometry: &Geometry) -> bool {
    let most = if is_cheap::<M>() { 1024 / size_of::<M>().max(4) } else { MAX_RUN / 4 };
    geometry.outputs <= most && geometry.len >= 32 * geometry.outputs.max(8) && !geometry.has_parameters()
}

pub fn absorb<M: ReduceOp, R: Reader<Item = M::Input>, Id: Integer>(
    table: &mut Table<M>,
    batch: &Batch<'_, R, Id>,
    part: Range<usize>,
) -> Result<()> {
    let (groups, mut left, mut blocks) = (table.len(), part.len(), 0_usize);
    let mut states = vec![[M::identity(); COPIES]; 2 * groups];
    batch.by_blocks(part, |reader, ids, first| {
        (left, blocks) = (left - ids.len(), blocks + 1);
        let is_last = blocks.is_multiple_of(BLOCKS) || left == 0;
        let table = &mut *table;
        let kernel = inlined!(move |states: &mut [[M; COPIES]]| {
            let (states, totals) = states.split_at_mut(groups);
            for (start, ids) in (0..).step_by(ROUND).zip(ids.chunks(ROUND)) {
                let mut absorb = inlined!(|at: usize, copy: usize, id: Id| {
                    // SAFETY: the reader has an element for each id.
                    let x = unsafe { reader.at(start + at) };
                    states.get_mut(group_of(id))?[copy].accumulate(x, first.wrapping_add((start + at) as u64));
                    Some(())
                });
                let (whole, rest) = ids.as_chunks::<COPIES>();
                for (turn, ids) in whole.iter().enumerate() {
                    for (copy, &id) in ids.iter().enumerate() {
                        absorb(turn * COPIES + copy, copy, id)?;
                    }
                }
                for (copy, &id) in rest.iter().enumerate() {
                    absorb(whole.len() * COPIES + copy, copy, id)?;
                }
                for (total, state) in totals.as_flattened_mut().iter_mut().zip(states.as_flattened_mut()) {
                    total.join(replace(state, M::identity()));
                }
            }
            for (group, totals) in totals.iter_mut().enumerate().take(if is_last { groups } else { 0 }) {
                let [a, b, c, d] = replace(totals, [M::identity(); COPIES]);
                table.add(group, joined(joined(a, b), joined(c, d)));
            }
            Some(())
        });
        batch.cpu.run_on_table::<M, _, _>(&mut states[..], kernel)
    })
}
