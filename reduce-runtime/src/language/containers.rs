//! Methods of arrays and `Option`, and `mem`.

use crate::Value;
use crate::monoid::number::operators::Equality;
use crate::monoid::number::twins::prelude_slot;
use crate::translate::Slot;
use crate::translate::twin::Prelude;

/// Declares a trait of twins with one generic impl.
macro_rules! container {
    ($name:ident[$($generics:tt)*] $owners:ident for $ty:ty {
        $(fn $method:ident[$($receiver:tt)*]($($argument:ident: $parameter:ty),*) $step:ident -> $output:ty
            $(where $bounded:ty: $bound:path)? => $body:expr;)*
    }) => {
        pastey::paste! {
            pub trait $name<T>: Sized {$(
                fn [<$method _marked_with_monoid>](
                    $($receiver)*, $($argument: $parameter,)* _: prelude_slot!($step $owners)
                ) -> $output $(where $bounded: $bound)?;
            )*}

            impl<$($generics)*> $name<T> for $ty {$(
                #[inline(always)]
                fn [<$method _marked_with_monoid>](
                    $($receiver)*, $($argument: $parameter,)* _: prelude_slot!($step $owners)
                ) -> $output $(where $bounded: $bound)? {
                    $body
                }
            )*}
        }
    };
}

container!(OptionMethods[T: Value] Everyone for Option<T> {
    fn is_some[&self]() ByShared -> bool => self.is_some();
    fn is_none[&self]() ByShared -> bool => self.is_none();
    fn unwrap[self]() ByValue -> T => self.unwrap();
    fn unwrap_or[self](other: T) ByValue -> T => self.unwrap_or(other);
    fn or[self](other: Self) ByValue -> Self => self.or(other);
    fn xor[self](other: Self) ByValue -> Self => self.xor(other);
    fn take[&mut self]() ByMutable -> Self => self.take();
    fn replace[&mut self](value: T) ByMutable -> Self => self.replace(value);
});

pub trait Compared: Equality + PartialEq {}

impl<T: Equality + PartialEq> Compared for T {}

container!(ArrayMethods[T: Value, const N: usize] Nobody for [T; N] {
    fn len[&self]() ByShared -> usize => N;
    fn is_empty[&self]() ByShared -> bool => N == 0;
    fn contains[&self](value: &T) ByShared -> bool where T: Compared => self.contains(value);
    fn swap[&mut self](a: usize, b: usize) ByMutable -> () => self.swap(a, b);
    fn fill[&mut self](value: T) ByMutable -> () => self.fill(value);
    fn reverse[&mut self]() ByMutable -> () => self.reverse();
});

pub trait CloneMethods: Value {
    #[inline(always)]
    fn clone_marked_with_monoid(&self, _: prelude_slot!(ByShared Implementors)) -> Self {
        *self
    }
}

impl<T: Value> CloneMethods for T {}

pub mod mem {
    use super::{Prelude, Slot, Value};

    #[inline(always)]
    pub fn swap_marked_with_monoid<T: Value>(a: &mut T, b: &mut T, _: Slot<Prelude>) {
        (*a, *b) = (*b, *a);
    }

    #[inline(always)]
    pub fn replace_marked_with_monoid<T: Value>(place: &mut T, value: T, _: Slot<Prelude>) -> T {
        std::mem::replace(place, value)
    }
}
