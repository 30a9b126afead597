//! What the macro calls in the loops that it writes for iterator chains and closures.

use super::containers::{Compared, Sorted};
use super::resolution::Prelude;
use crate::Value;
pub use crate::monoid::number::operators::Total;
use crate::monoid::value::zeroed;
use crate::translate::Slot;

/// The start of a result whose parts are assigned later.
#[inline(always)]
pub fn blank<T: Value>() -> T {
    zeroed()
}

#[diagnostic::on_unimplemented(
    message = "`map` in a monoid is for iterators, arrays and `Option`s, and `{Self}` is none of them"
)]
pub trait Mappable {
    type Of<U>;

    fn put<U>(mapped: &mut Self::Of<U>, position: usize, item: U);
}

impl<T, const N: usize> Mappable for [T; N] {
    type Of<U> = [U; N];

    #[inline(always)]
    fn put<U>(mapped: &mut [U; N], position: usize, item: U) {
        mapped[position] = item;
    }
}

impl<T> Mappable for Option<T> {
    type Of<U> = Option<U>;

    #[inline(always)]
    fn put<U>(mapped: &mut Option<U>, _: usize, item: U) {
        *mapped = Some(item);
    }
}

/// `==` on what two references lead to.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be compared with `{Other}` in a monoid",
    note = "write `#[derive(PartialEq)]` below `#[monoid]` on the type; a hand-written impl does not run on the GPU"
)]
pub trait Comparable<Other: ?Sized>: PartialEq<Other> {}

#[diagnostic::do_not_recommend]
impl<T: Compared> Comparable<T> for T {}
impl<T: Compared> Comparable<[T]> for [T] {}
impl<T: Compared, const N: usize> Comparable<[T; N]> for [T] {}
impl<T: Compared, const N: usize> Comparable<[T]> for [T; N] {}

#[inline(always)]
pub fn put<S: Mappable, U>(_: &S, mapped: &mut S::Of<U>, position: usize, item: U, _: Slot<Prelude>) {
    S::put(mapped, position, item);
}

#[inline(always)]
pub fn precedes<T: Sorted>(first: T, second: T, _: Slot<Prelude>) -> bool {
    first < second
}

#[inline(always)]
pub fn equals<A: Comparable<B> + ?Sized, B: ?Sized>(a: &A, b: &B, _: Slot<Prelude>) -> bool {
    a == b
}

#[inline(always)]
pub fn differs<A: Comparable<B> + ?Sized, B: ?Sized>(a: &A, b: &B, _: Slot<Prelude>) -> bool {
    a != b
}
