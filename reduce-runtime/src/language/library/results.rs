//! Methods of `Result`.

use reduce_macros::standard_method;

use crate::Value;

#[standard_method(Everyone)]
fn is_ok<T: Value, E: Value>(result: &Result<T, E>) -> bool {
    matches!(result, Ok(_))
}

#[standard_method(Everyone)]
fn is_err<T: Value, E: Value>(result: &Result<T, E>) -> bool {
    matches!(result, Err(_))
}

#[standard_method(Everyone)]
fn ok<T: Value, E: Value>(result: Result<T, E>) -> Option<T> {
    if let Ok(value) = result { Some(value) } else { None }
}

#[standard_method(Everyone)]
fn err<T: Value, E: Value>(result: Result<T, E>) -> Option<E> {
    if let Err(error) = result { Some(error) } else { None }
}

#[standard_method(Everyone)]
fn unwrap<T: Value, E: Value>(result: Result<T, E>) -> T {
    result.ok().expect("called `Result::unwrap()` on an `Err` value")
}

#[standard_method(Everyone)]
fn unwrap_err<T: Value, E: Value>(result: Result<T, E>) -> E {
    result.err().expect("called `Result::unwrap_err()` on an `Ok` value")
}

#[standard_method(Everyone)]
fn unwrap_or<T: Value, E: Value>(result: Result<T, E>, other: T) -> T {
    result.ok().unwrap_or(other)
}

#[standard_method(Everyone)]
fn unwrap_or_default<T: Value, E: Value>(result: Result<T, E>) -> T
where
    T: Default,
{
    result.ok().unwrap_or_default()
}

#[standard_method(Everyone)]
fn and<T: Value, U: Value, E: Value>(result: Result<T, E>, other: Result<U, E>) -> Result<U, E> {
    if let Err(error) = result { Err(error) } else { other }
}

#[standard_method(Everyone)]
fn or<T: Value, E: Value, F: Value>(result: Result<T, E>, other: Result<T, F>) -> Result<T, F> {
    if let Ok(value) = result { Ok(value) } else { other }
}
