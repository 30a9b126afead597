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

/// A parameter that is an iterator, as the closure that it is in C.
#[inline(always)]
pub fn next_item<I: IntoIterator>(items: I) -> impl FnMut() -> Option<I::Item> {
    let mut items = items.into_iter();
    #[inline(always)]
    move || items.next()
}

#[diagnostic::on_unimplemented(
    message = "a monoid passes a chain as an iterator, and `{Self}` is none",
    label = "write `.into_iter()` after an array, `.iter().copied()` after a slice, or a range's two ends"
)]
pub trait PassedOn {}

#[diagnostic::do_not_recommend]
impl<F> PassedOn for std::iter::FromFn<F> {}

/// Looks through a reference that the macro has taken for a value, such as a const's.
#[diagnostic::on_unimplemented(message = "`{Self}` cannot be used in a monoid")]
pub trait Behind {
    type Target: ?Sized;

    fn behind(&self) -> &Self::Target;
}

macro_rules! behind {
    ($([$($generics:tt)*] $ty:ty => $target:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Behind for $ty {
            type Target = $target;

            #[inline(always)]
            fn behind(&self) -> &$target {
                self
            }
        }
    )*};
}

behind! {
    [T: Value] T => T;
    [T] [T] => [T];
    [T] &[T] => [T];
    [T, const N: usize] &[T; N] => [T; N];
    [] &str => str;
}

/// `==` on what two references lead to.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be compared with `{Other}` in a monoid",
    note = "write `#[derive(PartialEq)]` below `#[monoid]` on the type; a hand-written impl does not run on the GPU"
)]
pub trait Comparable<Other: ?Sized>: PartialEq<Other> {}

#[diagnostic::do_not_recommend]
impl<T: Compared> Comparable<T> for T {}
impl Comparable<str> for str {}
impl<T: Compared> Comparable<[T]> for [T] {}
impl<T: Compared, const N: usize> Comparable<[T; N]> for [T] {}
impl<T: Compared, const N: usize> Comparable<[T]> for [T; N] {}

#[inline(always)]
pub fn precedes<T: Sorted>(first: T, second: T, _: Slot<Prelude>) -> bool {
    first < second
}

#[inline(always)]
pub fn equals<A: Behind<Target: Comparable<B::Target>> + ?Sized, B: Behind + ?Sized>(
    a: &A,
    b: &B,
    _: Slot<Prelude>,
) -> bool {
    a.behind() == b.behind()
}

#[inline(always)]
pub fn differs<A: Behind<Target: Comparable<B::Target>> + ?Sized, B: Behind + ?Sized>(
    a: &A,
    b: &B,
    _: Slot<Prelude>,
) -> bool {
    a.behind() != b.behind()
}
