//! Methods of arrays, slices and tables.

use std::cmp::Ordering::{Equal, Greater, Less};

use reduce_macros::standard_method;

use crate::Value;
use crate::language::containers::Sorted;
use crate::monoid::number::operators::Order;

#[standard_method(Everyone)]
fn as_slice<T: Value>(all: &[T]) -> &[T] {
    all
}

#[standard_method(Nobody)]
fn binary_search<T: Value>(all: &[T], wanted: &T) -> Result<usize, usize>
where
    T: Sorted,
{
    all.binary_search_by(|item| {
        if item < wanted {
            Less
        } else if item > wanted {
            Greater
        } else {
            Equal
        }
    })
}

#[standard_method(Nobody)]
fn is_sorted<T: Value>(all: &[T]) -> bool
where
    T: Order + PartialOrd,
{
    all.windows(2).all(|pair| pair[0] <= pair[1])
}

#[standard_method(Nobody)]
fn is_ascii(bytes: &[u8]) -> bool {
    bytes.iter().all(u8::is_ascii)
}

#[standard_method(Nobody)]
fn eq_ignore_ascii_case(bytes: &[u8], others: &[u8]) -> bool {
    bytes.len() == others.len() && bytes.iter().zip(others).all(|(a, b)| a.eq_ignore_ascii_case(b))
}
