//! A buffer of elements for each group, which is folded when it fills. It suits a monoid whose tiles share work.

use std::ops::Range;

use super::{Batch, Table};
use crate::cpu::kernels::inlined;
use crate::cpu::lanes::has_lanes;
use crate::cpu::reader::{Elements, Reader};
use crate::cpu::row;
use crate::monoid::structure::Structure;
use crate::plan::{Geometry, group_of};
use crate::{Integer, ReduceOp, Result, TILE, TileIndices};

/// The lengths of a buffer that lanes fold. If the cache cannot hold such buffers, each is one tile.
const LENS: Range<usize> = 256..2048;
const CACHE_BYTES: usize = 1 << 20;

fn buffer_len<M: ReduceOp>(groups: usize) -> usize {
    let fitting = CACHE_BYTES / groups.saturating_mul(size_of::<M::Input>()).max(1);
    if fitting < LENS.start { TILE } else { fitting.min(LENS.end) / LENS.start * LENS.start }
}

/// Lanes keep no order.
pub const fn can_suit<M: ReduceOp>() -> bool {
    M::COMMUTATIVE && M::__OWN_TILE && has_lanes::<M>()
}

/// Most elements must end up in a whole tile, and a buffer holds no indices.
pub fn suit<M: ReduceOp>(geometry: &Geometry) -> bool {
    geometry.len / TILE >= 2 * geometry.outputs && !geometry.has_parameters() && !Structure::of::<M>().reads_index
}

pub fn absorb<M: ReduceOp, R: Reader<Item = M::Input>, Id: Integer>(
    table: &mut Table<M>,
    batch: &Batch<'_, R, Id>,
    part: Range<usize>,
) -> Result<()> {
    let (cpu, groups) = (batch.cpu, table.len());
    let len = buffer_len::<M>(groups);
    // Long buffers that lie a power of two apart would share the sets of the cache.
    let pitch = if len == TILE { len } else { len + TILE };
    let (mut memory, mut counts) = (Box::<[M::Input]>::new_uninit_slice(groups * pitch), vec![0_u32; groups]);
    let buffers = memory.as_mut_ptr().cast::<M::Input>();
    // SAFETY: each call names elements that have been written to a buffer.
    let fold = move |group: usize, count| unsafe {
        row::fold_block::<M, _>(cpu, Elements(buffers.add(group * pitch)), count, 0, false)
    };
    batch.by_blocks(part, |reader, ids, _| {
        let table = &mut *table;
        let kernel = inlined!(move |counts: &mut [u32]| {
            for (position, &id) in ids.iter().enumerate() {
                let group = group_of(id);
                let count = counts.get_mut(group)?;
                // SAFETY: the reader has an element for each id, a count stays below the length, and a full buffer has a tile.
                unsafe {
                    let (buffer, place) = (buffers.add(group * pitch), *count as usize);
                    *count += 1;
                    buffer.add(place).write(reader.at(position));
                    if place + 1 == len {
                        *count = 0;
                        let state = match len {
                            TILE => M::fold_tile(buffer.cast::<[_; TILE]>().read(), TileIndices::run(0)),
                            _ => fold(group, len),
                        };
                        table.add(group, state);
                    }
                }
            }
            Some(())
        });
        cpu.run_on_table::<M, _, _>(&mut counts[..], kernel)
    })?;
    counts.iter().enumerate().for_each(|(group, &count)| table.add(group, fold(group, count as usize)));
    Ok(())
}
