//! Reductions of segments, shared among threads by their elements rather than their number.

use std::mem::MaybeUninit;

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
        let half = count / 2;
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
    let elements = move |segment| (reader_of(segment).shifted(&element_step, offset(segment)), len(segment));
    // SAFETY: the offsets are checked.
    unsafe {
        let fold = |segment| {
            row::fold(
                cpu,
                reader_of(segment),
                Span { dims, start: offset(segment), len: len(segment), first: 0 },
                &mut room,
            )
        };
        kernels::one_by_one::<M, R>(cpu, elements, &element_step, fold, outputs);
    }
}
