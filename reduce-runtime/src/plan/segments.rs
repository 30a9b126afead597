//! Offsets of segments, and runs of equal keys.

use super::extent::{Extent, common_shape};
use crate::{Error, Integer, Result};

/// Checks that offsets never fall, and stay within `len` elements.
pub(crate) fn check_offsets<O: Integer>(offsets: &[O], len: usize) -> Result<()> {
    let is_outside = |offset: O| offset < O::ZERO || offset.cast::<u128>() > len as u128;
    let ends = [offsets.first(), offsets.last()];
    if offsets.is_sorted() && !ends.into_iter().flatten().any(|&offset| is_outside(offset)) {
        return Ok(());
    }
    let at = (0..offsets.len()).position(|at| is_outside(offsets[at]) || (at > 0 && offsets[at] < offsets[at - 1]));
    let at = at.expect("some offset is wrong");
    Err(Error::Input(if is_outside(offsets[at]) {
        format!("offset {at} is {:?}, outside the input's {len} elements", offsets[at])
    } else {
        format!("offsets must not fall, and offset {at} is {:?} after {:?}", offsets[at], offsets[at - 1])
    }))
}

/// The first key of each run of equal keys, and the offsets of the runs.
pub(crate) fn runs<K: PartialEq + Clone>(keys: &[K], extents: &[Extent]) -> Result<(Vec<K>, Vec<usize>)> {
    let shape = common_shape(extents)?;
    if shape[..] != [keys.len()] {
        return Err(Error::Input(format!("there are {} keys for input of the shape {shape:?}", keys.len())));
    }
    let (mut firsts, mut offsets) = (Vec::new(), vec![0]);
    for run in keys.chunk_by(K::eq) {
        firsts.push(run[0].clone());
        offsets.push(offsets[offsets.len() - 1] + run.len());
    }
    Ok((firsts, offsets))
}
