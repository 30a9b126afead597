//! One bare state for each group, for a monoid that cannot round and so never has to start afresh.

use std::ops::Range;

use super::{Batch, for_each_entry};
use crate::cpu::kernels::inlined;
use crate::cpu::large;
use crate::cpu::reader::Reader;
use crate::monoid::structure::Structure;
use crate::plan::{Geometry, room_for};
use crate::{Integer, ReduceOp, Result};

pub const fn can_suit<M: ReduceOp>() -> bool {
    M::COMMUTATIVE && !M::LAYOUT.has_floats
}

pub fn suit<M: ReduceOp>(geometry: &Geometry) -> bool {
    !geometry.has_parameters() && (large::is_integral::<M>() || Structure::of::<M>().split.is_exact)
}

pub fn fold<M: ReduceOp, R: Reader<Item = M::Input>, Id: Integer>(
    batch: &Batch<'_, R, Id>,
    part: Range<usize>,
) -> Result<Vec<M>> {
    let mut states = room_for(batch.geometry.outputs)?;
    states.resize(batch.geometry.outputs, M::identity());
    batch.by_blocks(part, |reader, ids, first| {
        // SAFETY: the reader has an element for each id.
        let absorb = inlined!(
            move |state: &mut M, _, at| state.accumulate(unsafe { reader.at(at) }, first.wrapping_add(at as u64))
        );
        batch.cpu.run_on_table::<M, _, _>(&mut states[..], inlined!(move |states| for_each_entry(states, ids, absorb)))
    })?;
    Ok(states)
}
