//! Methods of arrays and `Option`, and `mem`.

use super::Prelude;
use super::operators::Equality;
use crate::Value;
use crate::translation::Slot;

/// Declares a trait of twins with one generic impl.
macro_rules! container {
    ($name:ident[$($generics:tt)*] for $ty:ty {
        $(fn $method:ident[$($receiver:tt)*]($($argument:ident: $parameter:ty),*) $mutates:literal -> $output:ty
            $(where $bounded:ty: $bound:path)? => $body:expr;)*
    }) => {
        pastey::paste! {
            pub trait $name<T>: Sized {$(
                fn [<$method _marked_with_monoid>](
                    $($receiver)*, $($argument: $parameter,)* _: Slot<Prelude<$mutates>>
                ) -> $output $(where $bounded: $bound)?;
            )*}

            impl<$($generics)*> $name<T> for $ty {$(
                #[inline(always)]
                fn [<$method _marked_with_monoid>](
                    $($receiver)*, $($argument: $parameter,)* _: Slot<Prelude<$mutates>>
                ) -> $output $(where $bounded: $bound)? {
                    $body
                }
            )*}
        }
    };
}

container!(OptionMethods[T: Value] for Option<T> {
    fn is_some[&self]() false -> bool => self.is_some();
    fn is_none[&self]() false -> bool => self.is_none();
    fn unwrap[self]() false -> T => self.unwrap();
    fn unwrap_or[self](other: T) false -> T => self.unwrap_or(other);
    fn or[self](other: Self) false -> Self => self.or(other);
    fn xor[self](other: Self) false -> Self => self.xor(other);
    fn take[&mut self]() true -> Self => self.take();
    fn replace[&mut self](value: T) true -> Self => self.replace(value);
});

pub trait Compared: Equality + PartialEq {}

impl<T: Equality + PartialEq> Compared for T {}

container!(ArrayMethods[T: Value, const N: usize] for [T; N] {
    fn len[&self]() false -> usize => N;
    fn is_empty[&self]() false -> bool => N == 0;
    fn contains[&self](value: &T) false -> bool where T: Compared => self.contains(value);
    fn swap[&mut self](a: usize, b: usize) true -> () => self.swap(a, b);
    fn fill[&mut self](value: T) true -> () => self.fill(value);
    fn reverse[&mut self]() true -> () => self.reverse();
});

pub trait CloneMethods: Value {
    #[inline(always)]
    fn clone_marked_with_monoid(self, _: Slot<Prelude>) -> Self {
        self
    }
}

impl<T: Value> CloneMethods for T {}

/// The last parameter is the function that the user named, so that its import counts as used.
pub mod mem {
    use super::{Prelude, Slot, Value};

    #[inline(always)]
    pub fn swap_marked_with_monoid<T: Value>(a: &mut T, b: &mut T, _: Slot<Prelude>, _: fn(&mut T, &mut T)) {
        (*a, *b) = (*b, *a);
    }

    #[inline(always)]
    pub fn replace_marked_with_monoid<T: Value>(place: &mut T, value: T, _: Slot<Prelude>, _: fn(&mut T, T) -> T) -> T {
        std::mem::replace(place, value)
    }
}
