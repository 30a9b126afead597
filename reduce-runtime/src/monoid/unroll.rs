//! Loops over a tile, as straight-line code.

use super::number::operators::add;
use crate::{Integer, TILE};

/// Pastes a statement once for each turn of a tile.
macro_rules! for_a_tile {
    ($turn:expr) => {
        const _: () = assert!(TILE == 4 * 4);
        for_a_tile!(@four for_a_tile!(@four $turn));
    };
    (@four $turn:expr) => {{
        $turn;
        $turn;
        $turn;
        $turn;
    }};
}

/// Runs a loop of about a tile's turns as straight-line code. LLVM vectorises only an innermost
/// loop, which must be the one over lanes.
#[inline(always)]
pub fn unrolled<I: Iterator>(mut items: I, mut body: impl FnMut(I::Item)) {
    for_a_tile!({
        let Some(item) = items.next() else { return };
        body(item);
    });
    for item in items {
        body(item);
    }
}

/// The same for `start..end`. Without an iterator, LLVM drops the turns that constant ends rule out as it inlines,
/// and not after it has optimised them.
#[inline(always)]
pub fn unrolled_range<T: Integer>(mut start: T, end: T, mut body: impl FnMut(T)) {
    for_a_tile!({
        if start >= end {
            return;
        }
        body(start);
        start = add(start, T::ONE);
    });
    while start < end {
        body(start);
        start = add(start, T::ONE);
    }
}
