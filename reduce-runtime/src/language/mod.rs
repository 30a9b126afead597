//! The CPU meaning of everything that a body can call. `cuda/kernels` holds the GPU's.
//!
//! `#[monoid]` rewrites `x.abs()` as `x.abs_marked_with_monoid(slot)`. That twin's slot names the C
//! function, and a method without a twin does not compile.

#![allow(missing_docs, reason = "each twin is documented by the method that it stands for")]

pub mod containers;
pub mod convert;
pub mod field;
pub mod floats;
pub mod integers;
pub mod loops;
pub mod monoids;
pub mod numbers;
pub mod operators;

use crate::translation::{Callable, Translation};

/// The function of the same name in the C prelude.
#[derive(Debug)]
pub struct Prelude<const MUTATES_RECEIVER: bool = false>;

impl<const MUTATES: bool> Callable for Prelude<MUTATES> {
    const MUTATES_RECEIVER: bool = MUTATES;

    fn c_name(_: &mut Translation, name: &str) -> String {
        // Both are keywords in C++.
        format!("rt::{name}{}", if matches!(name, "or" | "xor") { "_" } else { "" })
    }
}

/// Declares a trait of twins that the prelude implements in C, with one body for all the types.
macro_rules! twins {
    ($name:ident for $($ty:ty),+ => $methods:tt) => {
        $crate::language::twins!(@declare $name $methods);
        $($crate::language::twins!(@implement $name $ty $methods);)+
    };
    (@declare $name:ident {
        $(fn $method:ident($this:ident $(, $argument:ident: $parameter:ty)*) -> $output:ty $body:block)*
    }) => {
        pastey::paste! {
            pub trait $name: Copy {$(
                fn [<$method _marked_with_monoid>](
                    self, $($argument: $parameter,)* _: $crate::translation::Slot<$crate::language::Prelude>
                ) -> $output;
            )*}
        }
    };
    (@implement $name:ident $ty:ty {
        $(fn $method:ident($this:ident $(, $argument:ident: $parameter:ty)*) -> $output:ty $body:block)*
    }) => {
        pastey::paste! {
            #[allow(unused_comparisons, clippy::eq_op, clippy::unnecessary_cast)]
            impl $name for $ty {$(
                #[inline(always)]
                fn [<$method _marked_with_monoid>](
                    $this, $($argument: $parameter,)* _: $crate::translation::Slot<$crate::language::Prelude>
                ) -> $output $body
            )*}
        }
    };
}

/// Like [`twins`], for methods that already mean in Rust what they must.
macro_rules! same {
    ($name:ident for $($ty:ty),+ => {
        $(fn $($method:ident)|+: $parameters:tt -> $output:ty;)*
    } $(and { $($others:tt)* })?) => {
        same!(@flat $name [$($ty),+] [$($($method $parameters $output;)+)*] [$($($others)*)?]);
    };
    (@flat $name:ident [$($ty:ty),+] [$($method:ident ($($argument:ident: $parameter:ty),*) $output:ty;)*] [$($others:tt)*]) => {
        $crate::language::twins!($name for $($ty),+ => {
            $(fn $method(self $(, $argument: $parameter)*) -> $output { self.$method($($argument),*) })*
            $($others)*
        });
    };
}

pub(crate) use {same, twins};
