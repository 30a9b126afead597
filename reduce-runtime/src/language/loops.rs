//! What a `for` loop can walk.

use std::slice::{Iter, IterMut};

use crate::Integer;
pub use crate::monoid::unroll::{unrolled, unrolled_range};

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
