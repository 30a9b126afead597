//! What a `for` loop can walk.

use std::slice::{Iter, IterMut};

use super::operators::add;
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

#[inline(always)]
pub fn integer<T: Integer>(start: T) -> T {
    start
}

#[diagnostic::on_unimplemented(
    message = "a `for` loop in a monoid walks a range or an array, and `{Self}` is neither",
    note = "write the range in the loop's head, as in `for i in start..end`"
)]
pub trait Walk {
    type Items: Iterator;

    fn walk(self) -> Self::Items;
}

/// Unlike `array::IntoIter`, this one has no `Drop` to keep the array out of registers.
#[derive(Debug)]
pub struct Copies<T, const N: usize> {
    items: [T; N],
    positions: std::ops::Range<usize>,
}

impl<T: Copy, const N: usize> Iterator for Copies<T, N> {
    type Item = T;

    #[inline(always)]
    fn next(&mut self) -> Option<T> {
        self.positions.next().map(|position| self.items[position])
    }

    #[inline(always)]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.positions.size_hint()
    }
}

impl<T: Copy, const N: usize> DoubleEndedIterator for Copies<T, N> {
    #[inline(always)]
    fn next_back(&mut self) -> Option<T> {
        self.positions.next_back().map(|position| self.items[position])
    }
}

impl<T: Copy, const N: usize> ExactSizeIterator for Copies<T, N> {}

impl<T: Copy, const N: usize> Walk for [T; N] {
    type Items = Copies<T, N>;

    #[inline(always)]
    fn walk(self) -> Self::Items {
        Copies { items: self, positions: 0..N }
    }
}

impl<'a, T, const N: usize> Walk for &'a [T; N] {
    type Items = Iter<'a, T>;

    #[inline(always)]
    fn walk(self) -> Self::Items {
        self.iter()
    }
}

impl<'a, T, const N: usize> Walk for &'a mut [T; N] {
    type Items = IterMut<'a, T>;

    #[inline(always)]
    fn walk(self) -> Self::Items {
        self.iter_mut()
    }
}

#[inline(always)]
pub fn shared<T, const N: usize>(array: &[T; N]) -> Iter<'_, T> {
    array.iter()
}

pub trait WalkMethods<T> {
    fn iter_mut_marked_with_monoid(&mut self) -> IterMut<'_, T>;
}

impl<T, const N: usize> WalkMethods<T> for [T; N] {
    #[inline(always)]
    fn iter_mut_marked_with_monoid(&mut self) -> IterMut<'_, T> {
        self.iter_mut()
    }
}
