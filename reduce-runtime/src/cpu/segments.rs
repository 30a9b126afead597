//! Reductions of segments, shared among threads by their elements rather than their number.

use std::mem::MaybeUninit;

use super::kernels::REACH;
use super::lanes::LANES;
use super::reader::Reader;
use super::row::{self, BLOCK, Span};
use super::threads::both;
use super::{Cpu, kernels};
use crate::monoid::stack::{Values, with_room_for};
use crate::plan::Geometry;
use crate::{Integer, ReduceOp};

/// Writes every output.
///
/// # Safety
///
/// As for [`reduce_from`].
pub unsafe fn reduce<M: ReduceOp, R: Reader<Item = M::Input>, O: Integer>(
    cpu: Cpu,
    reader: R,
    geometry: &Geometry,
    offsets: &[O],
    outputs: &mut [MaybeUninit<M::Output>],
) {
    // SAFETY: the caller vouches for it.
    with_room_for::<Values<M>, _>(|| unsafe { reduce_from::<M, R, O>(cpu, reader, geometry, (0, offsets), outputs) });
}

/// Writes the outputs of the segments from number `first` on.
///
/// # Safety
///
/// The geometry is the reader's, the offsets are checked against it, and each segment has an output.
unsafe fn reduce_from<M: ReduceOp, R: Reader<Item = M::Input>, O: Integer>(
    cpu: Cpu,
    reader: R,
    geometry: &Geometry,
    (first, offsets): (usize, &[O]),
    outputs: &mut [MaybeUninit<M::Output>],
) {
    let count = outputs.len();
    assert_eq!(offsets.len(), count + 1);
    // SAFETY: no number below passes `count`. A check would cost a tiny segment a fifth of its time.
    let offset = move |segment: usize| unsafe { offsets.get_unchecked(segment) }.cast::<usize>();
    let work = offset(count) - offset(0) + count;
    if count > 1 && work > BLOCK {
        let half = if count >= 2 * LANES { count / 2 / LANES * LANES } else { count / 2 };
        let (left, right) = outputs.split_at_mut(half);
        // SAFETY: each half has its own offsets and outputs.
        let reduce_part =
            |part, outputs: &mut _| unsafe { reduce_from::<M, R, O>(cpu, reader, geometry, part, outputs) };
        both::<Values<M>, _, _>(
            work,
            || reduce_part((first, &offsets[..=half]), left),
            || reduce_part((first + half, &offsets[half..]), right),
        );
        return;
    }
    let (mut room, dims) = (R::Block::default(), &geometry.reduced[..]);
    let (segment_step, element_step) = (geometry.kept[0].strides, dims[0].strides);
    let len = move |segment| offset(segment + 1) - offset(segment);
    let reader_of = move |segment| reader.shifted(&segment_step, first + segment);
    // SAFETY: the offsets are checked, and each segment in a lane starts far enough from the end.
    unsafe {
        let mut fold = |segment| {
            let span = Span { dims, start: offset(segment), len: len(segment), first: 0 };
            row::fold(cpu, reader_of(segment), span, &mut room)
        };
        let mut done = 0;
        if const { kernels::suits_ragged::<M>() }
            && count >= LANES
            && work / count <= REACH
            && !geometry.has_parameters()
        {
            done =
                offsets[..count].partition_point(|start| start.cast::<usize>() + REACH <= geometry.len) / LANES * LANES;
            kernels::ragged::<M, R>(cpu, reader, &element_step, offset, &mut fold, outputs[..done].as_chunks_mut().0);
        }
        let elements = move |at| (reader_of(done + at).shifted(&element_step, offset(done + at)), len(done + at));
        kernels::one_by_one::<M, R>(cpu, elements, &element_step, |at| fold(done + at), &mut outputs[done..]);
    }
}
