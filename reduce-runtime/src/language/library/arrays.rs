//! Arrays from slices.

use std::array::TryFromSliceError;

use reduce_macros::standard_method;

use crate::Value;
use crate::language::steps::blank;

#[standard_method(Everyone, [T; N])]
fn try_from<T: Value, const N: usize>(all: &[T]) -> Result<[T; N], TryFromSliceError> {
    if all.len() == N {
        Ok(std::array::from_fn(|position| all[position]))
    } else {
        Err(::reduce_runtime::__private::constant!(blank()))
    }
}

#[standard_method(Everyone)]
fn try_into<T: Value, const N: usize>(all: &[T]) -> Result<[T; N], TryFromSliceError> {
    <[T; N]>::try_from(all)
}
