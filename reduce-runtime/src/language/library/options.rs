//! Methods of `Option`.

use reduce_macros::standard_method;

use crate::Value;

#[standard_method(Everyone)]
fn unwrap_or_default<T: Value>(option: Option<T>) -> T
where
    T: Default,
{
    if let Some(value) = option { value } else { T::default() }
}

#[standard_method(Everyone)]
fn ok_or<T: Value, E: Value>(option: Option<T>, error: E) -> Result<T, E> {
    if let Some(value) = option { Ok(value) } else { Err(error) }
}

#[standard_method(Everyone)]
fn and<T: Value, U: Value>(option: Option<T>, other: Option<U>) -> Option<U> {
    if option.is_some() { other } else { None }
}

#[standard_method(Everyone)]
fn flatten<T: Value>(option: Option<Option<T>>) -> Option<T> {
    option.unwrap_or(None)
}
