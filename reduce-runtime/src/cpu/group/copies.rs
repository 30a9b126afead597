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
    let (groups, mut room) = (table.len(), R::Block::default());
    let mut states = vec![[M::identity(); COPIES]; 2 * groups];
    for (number, start) in part.clone().step_by(BLOCK).enumerate() {
        let (ids, first) = (&batch.ids[start..part.end.min(start + BLOCK)], batch.first.wrapping_add(start as u64));
        // SAFETY: the batch has these elements.
        let reader = unsafe { batch.reader.adjacent(&batch.geometry.reduced, 0, start, ids.len(), &mut room) };
        let is_last = (number + 1).is_multiple_of(BLOCKS) || start + ids.len() == part.end;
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
        if batch.cpu.run_on_table::<M, _, _>(&mut states[..], kernel).is_none() {
            return batch.wrong_id();
        }
    }
    Ok(())
}
