//! Copies elements of a strided view into row-major order, in the order that its memory serves fastest.

use smallvec::SmallVec;

use crate::plan::{Dim, locate};

/// A shorter run costs more to find than to copy.
const SHORT_RUN: usize = 32;

/// What a thread holds at once.
const LARGEST_COPY_BYTES: usize = 4 << 20;

/// Each element of a row has an offset in a table.
const LONGEST_ROW: usize = 1 << 17;

/// The elements of a row that are copied together, each from a stream of its own.
const STREAMS: usize = 8;

/// Calls `visit(offset, stride, count)` for each evenly spaced run among `len` elements from `start`.
#[inline(always)]
pub fn for_each_run(dims: &[Dim], input: usize, start: usize, len: usize, mut visit: impl FnMut(isize, isize, usize)) {
    let (inner, end, mut position) = (&dims[dims.len() - 1], start + len, start);
    let outer = if let [.., outer, _] = dims { (outer.len, outer.strides[input]) } else { (1, 0) };
    // Only a step past the last two dimensions needs a division.
    while position < end {
        let (mut offset, mut column) = (locate(dims, position)[input], position % inner.len);
        for _ in position / inner.len % outer.0..outer.0 {
            let count = (inner.len - column).min(end - position);
            visit(offset, inner.strides[input], count);
            offset = offset.wrapping_add(outer.1).wrapping_sub(column as isize * inner.strides[input]);
            (position, column) = (position + count, 0);
            if position == end {
                break;
            }
        }
    }
}

/// The dimension along which memory is closest, and the elements of one step along it.
fn closest(dims: &[Dim], input: usize) -> (usize, usize) {
    // Less one, the zero of a dimension that only repeats wraps to the widest spacing.
    let spacing = |&at: &usize| dims[at].strides[input].unsigned_abs().wrapping_sub(1);
    let closest = (0..dims.len()).rev().min_by_key(spacing).unwrap_or(0);
    (closest, dims[closest + 1..].iter().map(|dim| dim.len).product())
}

/// How many elements of so many inputs to gather at once. A transposed view needs several rows to use each cache line.
pub fn best_len<T>(dims: &[Dim], inputs: usize) -> usize {
    let row = (0..inputs).map(|input| closest(dims, input).1).filter(|&row| row <= LONGEST_ROW).max().unwrap_or(1);
    row.saturating_mul(32).min(LARGEST_COPY_BYTES / size_of::<T>().max(1))
}

/// Returns where the `len` elements from row-major position `start` lie adjacent: in `room`, or where they are.
///
/// # Safety
///
/// Every element of the dimensions exists at `base`, and these are among them.
#[inline(never)]
pub unsafe fn gather<T: Copy>(
    base: *const T,
    dims: &[Dim],
    input: usize,
    start: usize,
    len: usize,
    room: &mut Vec<T>,
) -> *const T {
    room.clear();
    if len == 0 {
        return base;
    }
    // Dimensions that a caller has put together may still be one run.
    if dims
        .iter()
        .try_rfold(1, |run, dim| (dim.len == 1 || dim.strides[input] == run).then_some(run * dim.len as isize))
        .is_some()
    {
        return base.wrapping_add(start);
    }
    // The dimensions after `along` make a row. Whole rows are copied, so a long one must not stick out at the ends.
    let fits =
        |row: usize| row <= LONGEST_ROW && (row <= len / 4 || (start.is_multiple_of(row) && len.is_multiple_of(row)));
    let (mut along, mut row) = Some(closest(dims, input)).filter(|&(_, row)| fits(row)).unwrap_or((dims.len() - 1, 1));
    while along > 0 && row * dims[along].len < SHORT_RUN && fits(row * dims[along].len) {
        (along, row) = (along - 1, row * dims[along].len);
    }
    if row == 1 {
        // SAFETY: the caller vouches for the elements.
        return unsafe { by_runs(base, dims, input, start, len, room) };
    }
    let mut offsets = SmallVec::<[isize; 2 * SHORT_RUN]>::with_capacity(row);
    for_each_run(&dims[along + 1..], input, 0, row, |offset, stride, count| {
        offsets.extend((0..count as isize).map(|at| offset + at * stride));
    });
    let rows = start / row..(start + len).div_ceil(row);
    room.reserve(rows.len() * row);
    let mut to = room.as_mut_ptr();
    // SAFETY: each row that has one of the elements is whole, and has room.
    for_each_run(&dims[..=along], input, rows.start, rows.len(), |offset, stride, count| unsafe {
        copy_rows(base.wrapping_offset(offset), stride, count, &offsets, to);
        to = to.add(count * row);
    });
    room.as_ptr().wrapping_add(start % row)
}

#[inline(always)]
unsafe fn by_runs<T: Copy>(
    base: *const T,
    dims: &[Dim],
    input: usize,
    start: usize,
    len: usize,
    room: &mut Vec<T>,
) -> *const T {
    let mut in_place = None;
    for_each_run(dims, input, start, len, |offset, stride, count| {
        let run = base.wrapping_offset(offset);
        if stride == 1 && count == len {
            return in_place = Some(run);
        }
        room.reserve(len - room.len());
        // SAFETY: the caller vouches for the elements of each run.
        unsafe {
            match stride {
                1 => room.extend_from_slice(std::slice::from_raw_parts(run, count)),
                0 => room.extend(std::iter::repeat_n(*run, count)),
                -1 => room.extend(std::slice::from_raw_parts(run.sub(count - 1), count).iter().rev()),
                // One of two channels, or a part of complex numbers. A known stride vectorises.
                2 => room.extend((0..count).map(|position| *run.add(2 * position))),
                _ => room.extend((0..count as isize).map(|position| *run.offset(position * stride))),
            }
        }
    });
    in_place.unwrap_or(room.as_ptr())
}

/// Copies `count` rows that are `stride` apart, and whose elements are at these offsets.
#[inline(always)]
unsafe fn copy_rows<T: Copy>(from: *const T, stride: isize, count: usize, offsets: &[isize], to: *mut T) {
    #[inline(always)]
    unsafe fn columns<T: Copy, const N: usize>(
        from: *const T,
        stride: isize,
        count: usize,
        offsets: [isize; N],
        to: *mut T,
        pitch: usize,
    ) {
        for row in 0..count {
            for (column, offset) in offsets.into_iter().enumerate() {
                // SAFETY: the caller vouches for the elements and the room.
                unsafe {
                    to.add(row * pitch + column).write(*from.wrapping_offset(row as isize * stride).offset(offset))
                };
            }
        }
    }
    let (wide, rest) = offsets.as_chunks::<STREAMS>();
    let (pairs, last) = rest.as_chunks::<2>();
    let pitch = offsets.len();
    // SAFETY: as above.
    unsafe {
        for (number, &own) in wide.iter().enumerate() {
            columns(from, stride, count, own, to.add(number * STREAMS), pitch);
        }
        for (number, &own) in pairs.iter().enumerate() {
            columns(from, stride, count, own, to.add(wide.len() * STREAMS + 2 * number), pitch);
        }
        if let &[last] = last {
            columns(from, stride, count, [last], to.add(pitch - 1), pitch);
        }
    }
}
