//! `cmp::min` and `cmp::max`, and the methods of `Ord` and `PartialOrd` on what is not a number.
//!
//! Like a `#[monoid]` function, each of the two has an enum of its name that holds its twin.

use std::any::{Any, TypeId};
use std::cmp::Ordering;
use std::marker::PhantomData;

use super::containers::Sorted;
use super::resolution::{ByPath, ByShared, Everyone, Prelude, Twin};
use crate::Value;
use crate::monoid::number::methods::OrderMethods;
use crate::monoid::number::operators::Order;
use crate::translate::{Callable, Slot, Translation};

#[derive(Debug)]
pub struct Extreme<Function, T>(PhantomData<(Function, T)>);

macro_rules! extremes {
    ($($name:ident in $c:literal),*) => {$(
        #[derive(Debug)]
        #[allow(non_camel_case_types, reason = "it has the function's name")]
        pub enum $name {}

        impl $name {
            #[inline(always)]
            pub fn call_marked_with_monoid<T: Sorted>(a: T, b: T, _: Slot<Extreme<Self, T>>, named: impl Fn(T, T) -> T) -> T {
                named(a, b)
            }
        }

        // SAFETY: the C function has the meaning of the twin that takes this slot.
        unsafe impl<T: Sorted + Value> Callable for Extreme<$name, T> {
            fn item() -> Option<TypeId> {
                Some(std::cmp::$name::<T>.type_id())
            }

            fn c_name(_: &mut Translation, _: &str) -> String {
                $c.to_owned()
            }
        }
    )*};
}

extremes!(min in "rt::least", max in "rt::greatest");

impl<Function, T> Slot<Extreme<Function, T>> {
    /// A function of this name that has no attribute must be the standard library's.
    pub fn confirm_standard<F>(self, _: F, _: F) {}
}

pub trait MarkedFunction: Sized {
    fn confirm_standard<F>(self, _: impl Fn(u8, u8) -> u8, _: F) {}
}

impl<F> MarkedFunction for Slot<F> {}

pub trait OrdMethods: Sorted + Value {
    /// `Implementors` for a user's type.
    type Owners;

    #[inline(always)]
    fn min_marked_with_monoid(self, other: Self, _: Twin<Extreme<min, Self>, Self, ByPath, Self::Owners>) -> Self {
        self.min(other)
    }

    #[inline(always)]
    fn max_marked_with_monoid(self, other: Self, _: Twin<Extreme<max, Self>, Self, ByPath, Self::Owners>) -> Self {
        self.max(other)
    }

    #[inline(always)]
    fn clamp_marked_with_monoid(self, low: Self, high: Self, _: Twin<Prelude, Self, ByPath, Self::Owners>) -> Self {
        self.clamp(low, high)
    }

    #[inline(always)]
    fn cmp_marked_with_monoid(&self, other: &Self, _: Twin<Prelude, Self, ByShared, Self::Owners>) -> Ordering {
        self.cmp(other)
    }
}

macro_rules! ordered {
    ($([$($generics:tt)*] $ty:ty;)*) => {$(impl<$($generics)*> OrdMethods for $ty where Self: Sorted + Value { type Owners = Everyone; })*};
}

ordered! {
    [] bool;
    [] char;
    [T] Option<T>;
    [T] std::cmp::Reverse<T>;
    [T, const N: usize] [T; N];
    [A, B] (A, B);
    [A, B, C] (A, B, C);
    [A, B, C, D] (A, B, C, D);
}

macro_rules! partly_ordered {
    ($([$($generics:tt)*] $ty:ty;)*) => {$(
        impl<$($generics)*> OrderMethods for $ty where Self: Order + PartialOrd + Value {
            #[inline(always)]
            fn partial_cmp_marked_with_monoid(&self, other: &Self, _: Twin<Prelude, Self, ByShared, Everyone>) -> Option<Ordering> {
                self.partial_cmp(other)
            }
        }
    )*};
}

partly_ordered! {
    [T] Option<T>;
    [T, const N: usize] [T; N];
    [A, B] (A, B);
    [A, B, C] (A, B, C);
    [A, B, C, D] (A, B, C, D);
}
