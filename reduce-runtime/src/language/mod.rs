//! The CPU meaning of everything that a body can call. `cuda/kernels` holds the GPU's.
//!
//! `#[monoid]` rewrites `x.abs()` as `x.abs_marked_with_monoid(slot)`. That twin's slot names the C
//! function, and a method without a twin does not compile.

#![allow(missing_docs, reason = "each twin is documented by the method that it stands for")]

pub mod checks;
pub mod containers;
pub mod convert;
pub mod field;
pub mod floats;
pub mod integers;
pub mod loops;
pub mod monoids;
pub mod numbers;
pub mod operators;
pub mod resolution;

use crate::translate::{Callable, Translation};

/// The function of the same name in the C prelude.
#[derive(Debug)]
pub struct Prelude;

// SAFETY: the C function has the meaning of the twin that takes this slot.
unsafe impl Callable for Prelude {
    fn c_name(_: &mut Translation, name: &str) -> String {
        // Both are keywords in C++.
        format!("rt::{name}{}", if matches!(name, "or" | "xor") { "_" } else { "" })
    }
}

/// The slot of a twin that the prelude implements.
macro_rules! prelude_slot {
    ($step:ident $owners:ident) => {
        $crate::language::resolution::Twin<
            $crate::language::Prelude, Self, $crate::language::resolution::$step, $crate::language::resolution::$owners
        >
    };
}

/// Declares a trait of twins that the prelude implements in C, with one body for all the types. Each
/// method starts with its step and its owners in plain Rust, as [`resolution`] defines them.
macro_rules! twins {
    ($name:ident for $($ty:ty),+ => $methods:tt) => {
        $crate::language::twins!(@declare $name $methods);
        $($crate::language::twins!(@implement $name $ty $methods);)+
    };
    (@declare $name:ident {$(
        [$($real:tt)*] fn $method:ident($this:ident $(, $argument:ident: $parameter:ty)*) -> $output:ty $body:block
    )*}) => {
        pastey::paste! {
            pub trait $name: Copy {$(
                fn [<$method _marked_with_monoid>](
                    self, $($argument: $parameter,)* _: $crate::language::prelude_slot!($($real)*)
                ) -> $output;
            )*}
        }
    };
    (@implement $name:ident $ty:ty {$(
        [$($real:tt)*] fn $method:ident($this:ident $(, $argument:ident: $parameter:ty)*) -> $output:ty $body:block
    )*}) => {
        pastey::paste! {
            #[allow(unused_comparisons, clippy::eq_op, clippy::unnecessary_cast)]
            impl $name for $ty {$(
                #[inline(always)]
                fn [<$method _marked_with_monoid>](
                    $this, $($argument: $parameter,)* _: $crate::language::prelude_slot!($($real)*)
                ) -> $output $body
            )*}
        }
    };
}

/// Like [`twins`], for inherent methods that already mean in Rust what they must, and have one step.
macro_rules! same {
    ($name:ident $step:ident for $($ty:ty),+ => {
        $(fn $($method:ident)|+: $parameters:tt -> $output:ty;)*
    } $(and { $($others:tt)* })?) => {
        same!(@flat $name $step [$($ty),+] [$($($method $parameters $output;)+)*] [$($($others)*)?]);
    };
    (@flat $name:ident $step:ident [$($ty:ty),+] [$($method:ident ($($argument:ident: $parameter:ty),*) $output:ty;)*] [$($others:tt)*]) => {
        $crate::language::twins!($name for $($ty),+ => {
            $([$step Concrete] fn $method(self $(, $argument: $parameter)*) -> $output { self.$method($($argument),*) })*
            $($others)*
        });
    };
}

pub(crate) use {prelude_slot, same, twins};
