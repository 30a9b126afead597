//! What `?`, `map` and their kin do with an `Option`, a `Result` or an array. Only rustc knows which they have.

use super::steps::blank;
use crate::monoid::number::convert::FromMethods;
use crate::{Value, monoid};

#[monoid]
#[diagnostic::on_unimplemented(
    message = "`map` with a closure is for iterators, arrays, `Option`s and `Result`s, and `{Self}` is none of them",
    note = "call your own `map` by its path, as `Type::map(x, |..| ..)`"
)]
pub trait Mappable {
    /// An array, or an `Option`.
    type Items: Value;
    type Of<U: Value>: Value;

    fn items(self) -> Self::Items;
    /// The mapped value, but for its items.
    fn unmapped<U: Value>(&self) -> Self::Of<U>;
    fn put<U: Value>(&self, mapped: &mut Self::Of<U>, position: usize, item: U);
}

#[monoid]
impl<T: Value, const N: usize> Mappable for [T; N] {
    type Items = Self;
    type Of<U: Value> = [U; N];

    fn items(self) -> Self {
        self
    }
    fn unmapped<U: Value>(&self) -> [U; N] {
        [::reduce_runtime::__private::constant!(blank()); N]
    }
    fn put<U: Value>(&self, mapped: &mut [U; N], position: usize, item: U) {
        mapped[position] = item;
    }
}

#[monoid]
impl<T: Value> Mappable for Option<T> {
    type Items = Self;
    type Of<U: Value> = Option<U>;

    fn items(self) -> Self {
        self
    }
    fn unmapped<U: Value>(&self) -> Option<U> {
        None
    }
    fn put<U: Value>(&self, mapped: &mut Option<U>, _: usize, item: U) {
        *mapped = Some(item);
    }
}

#[monoid]
impl<T: Value, E: Value> Mappable for Result<T, E> {
    type Items = Option<T>;
    type Of<U: Value> = Result<U, E>;

    fn items(self) -> Option<T> {
        self.ok()
    }
    fn unmapped<U: Value>(&self) -> Result<U, E> {
        if let Err(error) = *self { Err(error) } else { Ok(::reduce_runtime::__private::constant!(blank())) }
    }
    fn put<U: Value>(&self, mapped: &mut Result<U, E>, _: usize, item: U) {
        *mapped = Ok(item);
    }
}

#[monoid]
#[diagnostic::on_unimplemented(
    message = "`?` in a monoid cannot turn a failed `{Self}` into a `{Returned}`",
    note = "between two types of error, it needs a `#[monoid] impl From`"
)]
pub trait Propagate<Returned: Value> {
    /// What `?` returns, where it has found `None` or an `Err`.
    fn failure(self) -> Returned;
}

#[monoid]
impl<T: Value, U: Value> Propagate<Option<U>> for Option<T> {
    fn failure(self) -> Option<U> {
        None
    }
}

#[monoid]
impl<T: Value, U: Value, E: Value, F: FromMethods<E>> Propagate<Result<U, F>> for Result<T, E> {
    fn failure(self) -> Result<U, F> {
        Err(F::from(self.unwrap_err()))
    }
}
