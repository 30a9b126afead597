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

#[standard_method(Nobody)]
fn make_ascii_lowercase(bytes: &mut [u8]) {
    bytes.iter_mut().for_each(|byte| *byte = byte.to_ascii_lowercase());
}

#[standard_method(Nobody)]
fn make_ascii_uppercase(bytes: &mut [u8]) {
    bytes.iter_mut().for_each(|byte| *byte = byte.to_ascii_uppercase());
}

#[standard_method(Nobody)]
fn trim_ascii_start(bytes: &[u8]) -> &[u8] {
    &bytes[bytes.iter().take_while(|byte| byte.is_ascii_whitespace()).count()..]
}

#[standard_method(Nobody)]
fn trim_ascii_end(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.len() - bytes.iter().rev().take_while(|byte| byte.is_ascii_whitespace()).count()]
}

#[standard_method(Nobody)]
fn trim_ascii(bytes: &[u8]) -> &[u8] {
    bytes.trim_ascii_start().trim_ascii_end()
}

/// `copy_within`, with the ends of its range apart.
#[standard_method(Nobody)]
fn copy_between<T: Value>(all: &mut [T], start: usize, end: usize, target: usize) {
    let len = all[start..end].len();
    assert!(target <= all.len() - len, "the target of `copy_within` is out of bounds");
    for turn in 0..len {
        // Each element is read before it is overwritten.
        let offset = if target > start { len - 1 - turn } else { turn };
        all[target + offset] = all[start + offset];
    }
}
