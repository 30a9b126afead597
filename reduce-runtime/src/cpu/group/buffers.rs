//! A buffer of elements for each group, which lanes fold when it fills. It suits a monoid whose tiles share work.

use std::ops::Range;

use super::Batch;
use crate::cpu::lanes::has_lanes;
use crate::cpu::reader::{Elements, Reader};
use crate::cpu::row::{self, BLOCK};
use crate::monoid::reducer::joined;
use crate::monoid::structure::Structure;
use crate::monoid::tree::Tree;
use crate::plan::{Geometry, group_of};
use crate::{Integer, ReduceOp, Result};

/// The lengths of a buffer. It is the longest with which all stay in the second-level cache.
const LENS: Range<usize> = 32..2048;
const CACHE_BYTES: usize = 1 << 20;

fn buffer_len<M: ReduceOp>(groups: usize) -> usize {
    (CACHE_BYTES / groups.saturating_mul(size_of::<M::Input>()).max(1) / 2 + 1).next_power_of_two().min(LENS.end)
}

/// A buffer holds neither indices nor the order among lanes.
#[inline]
pub fn suit<M: ReduceOp>(geometry: &Geometry) -> bool {
    (const { M::COMMUTATIVE && M::__OWN_TILE && has_lanes::<M>() })
        && buffer_len::<M>(geometry.outputs) >= LENS.start
        && geometry.len / LENS.start >= geometry.outputs.max(LENS.start)
        && !geometry.has_parameters()
        && !Structure::of::<M>().reads_index
}

pub fn fold<M: ReduceOp, R: Reader<Item = M::Input>, Id: Integer>(
    batch: &Batch<'_, R, Id>,
    part: Range<usize>,
) -> Result<Vec<M>> {
    let (groups, mut room) = (batch.geometry.outputs, R::Block::default());
    let len = buffer_len::<M>(groups);
    // Buffers that lie a power of two apart would share the sets of the cache.
    let pitch = len + 64_usize.div_ceil(size_of::<M::Input>().max(1));
    let mut buffers = Box::<[M::Input]>::new_uninit_slice(groups * pitch);
    let (mut counts, mut trees) = (vec![0; groups], vec![Tree::<M>::new(); groups]);
    let buffers = buffers.as_mut_ptr().cast::<M::Input>();
    // SAFETY: each call names the elements that have been written to a buffer.
    let folded = |group: usize, count| unsafe {
        row::fold_block::<M, _>(batch.cpu, Elements(buffers.add(group * pitch)), count, 0, false)
    };
    for start in part.clone().step_by(BLOCK) {
        let ids = &batch.ids[start..part.end.min(start + BLOCK)];
        // SAFETY: the batch has these elements.
        let reader = unsafe { batch.reader.adjacent(&batch.geometry.reduced, 0, start, ids.len(), &mut room) };
        for (position, &id) in ids.iter().enumerate() {
            let group = group_of(id);
            let Some(count) = counts.get_mut(group) else { return batch.wrong_id() };
            let place = *count;
            // SAFETY: the reader has an element for each id, and a count stays below the length of its buffer.
            unsafe { buffers.add(group * pitch + place).write(reader.at(position)) };
            *count = place + 1;
            if place + 1 == len {
                *count = 0;
                trees[group].push(folded(group, len), 1, joined);
            }
        }
    }
    Ok((0..groups).map(|group| trees[group].root_with(folded(group, counts[group]), joined)).collect())
}
