//! `cmp::min` and `cmp::max`. Like a `#[monoid]` function, each has an enum of its name that holds its twin.

use std::any::{Any, TypeId};
use std::marker::PhantomData;

use super::containers::Sorted;
use crate::Value;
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
    pub fn is_standard<F>(self, _: F, _: F) {}
}

pub trait MarkedFunction: Sized {
    fn is_standard<F>(self, _: impl Fn(u8, u8) -> u8, _: F) {}
}

impl<F> MarkedFunction for Slot<F> {}
