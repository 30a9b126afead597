//! What a `for` loop can walk.

use std::iter::Copied;
use std::slice::{Iter, IterMut};

pub use crate::monoid::unroll::{unrolled, unrolled_range};
use crate::{Integer, Table, Value};

#[inline(always)]
pub fn integer<T: Integer>(start: T) -> T {
    start
}

#[diagnostic::on_unimplemented(
    message = "a monoid walks ranges, arrays, slices and `Option`s, and `{Self}` is none of them",
    note = "name the field that holds the elements"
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
    fn nth(&mut self, skipped: usize) -> Option<T> {
        self.positions.nth(skipped).map(|position| self.items[position])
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

/// What the macro has taken for a value. It may be a const's reference or a returned slice, and then gives copies too.
#[diagnostic::on_unimplemented(
    message = "a monoid walks arrays, slices, `Option`s and ranges that are written out, and `{Self}` is none of them",
    note = "name the field that holds the elements; for a const, write `R.start..R.end` or `*R.start()..=*R.end()`"
)]
pub trait WalkValues {
    type Items: Iterator;

    fn walk(self) -> Self::Items;
}

macro_rules! by_value {
    ($([$($generics:tt)*] $ty:ty => $items:ty, |$all:ident| $walk:expr;)*) => {$(
        impl<$($generics)*> WalkValues for $ty {
            type Items = $items;

            #[inline(always)]
            fn walk(self) -> Self::Items {
                let $all = self;
                $walk
            }
        }
    )*};
}

by_value! {
    [T: Value, const N: usize, const M: usize] [&[T; N]; M] => Copies<[T; N], M>, |all| WalkValues::walk(all.map(|item| *item));
    ['a, T, const M: usize] [&'a [T]; M] => Copies<&'a [T], M>, |items| Copies { items, positions: 0..M };
    ['a, const M: usize] [&'a str; M] => Copies<&'a str, M>, |items| Copies { items, positions: 0..M };
    [T: Value, const N: usize] [T; N] => Copies<T, N>, |items| Copies { items, positions: 0..N };
    [T] Option<T> => std::option::IntoIter<T>, |all| all.into_iter();
    ['a, T: Copy] &'a [T] => Copied<Iter<'a, T>>, |all| all.iter().copied();
    ['a, T: Copy, const N: usize] &'a [T; N] => Copied<Iter<'a, T>>, |all| all.iter().copied();
}

impl<'a, T> Walk for &'a Table<T> {
    type Items = Iter<'a, T>;

    #[inline(always)]
    fn walk(self) -> Self::Items {
        self.iter()
    }
}

pub trait WalkMethods<T> {
    fn iter_marked_with_monoid(&self) -> Iter<'_, T>;
    fn iter_mut_marked_with_monoid(&mut self) -> IterMut<'_, T>;
}

macro_rules! by_reference {
    ($([$($generics:tt)*] $ty:ty $(, $shared:ident, $mutable:ident)?;)*) => {$(
        impl<$($generics)*> WalkMethods<T> for $ty {
            #[inline(always)]
            fn iter_marked_with_monoid(&self) -> Iter<'_, T> {
                self $(.$shared())?.iter()
            }

            #[inline(always)]
            fn iter_mut_marked_with_monoid(&mut self) -> IterMut<'_, T> {
                self $(.$mutable())?.iter_mut()
            }
        }

        impl<'a, $($generics)*> Walk for &'a $ty {
            type Items = Iter<'a, T>;

            #[inline(always)]
            fn walk(self) -> Self::Items {
                self.iter_marked_with_monoid()
            }
        }

        impl<'a, $($generics)*> Walk for &'a mut $ty {
            type Items = IterMut<'a, T>;

            #[inline(always)]
            fn walk(self) -> Self::Items {
                self.iter_mut_marked_with_monoid()
            }
        }
    )*};
}

by_reference! {
    [T, const N: usize] [T; N];
    [T] [T];
    [T] Option<T>, as_slice, as_mut_slice;
}
