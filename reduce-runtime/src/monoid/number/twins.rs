//! Macros that declare the twins of methods.

/// The slot of a twin that the prelude implements.
macro_rules! prelude_slot {
    ($step:ident $owners:ident) => {
        $crate::translate::twin::Twin<
            $crate::translate::twin::Prelude, Self, $crate::translate::twin::$step, $crate::translate::twin::$owners
        >
    };
}

/// The type of a twin's receiver, which is that of the real method's.
macro_rules! receiver {
    (ByShared $owners:ident) => {
        &Self
    };
    ($step:ident $owners:ident) => {
        Self
    };
}

/// Declares a trait of twins that the prelude implements in C, with one body for all the types. Each
/// method starts with its step and its owners in plain Rust, as `translate::twin` defines them.
macro_rules! twins {
    ($name:ident for $($ty:ty),+ => $methods:tt) => {
        $crate::monoid::number::twins::twins!(@declare $name $methods);
        $($crate::monoid::number::twins::twins!(@implement $name $ty $methods);)+
    };
    (@declare $name:ident {$(
        [$($real:tt)*] fn $method:ident($this:ident $(, $argument:ident: $parameter:ty)*) -> $output:ty $body:block
    )*}) => {
        pastey::paste! {
            #[allow(clippy::needless_arbitrary_self_type)]
            pub trait $name: Copy {$(
                fn [<$method _marked_with_monoid>](
                    self: $crate::monoid::number::twins::receiver!($($real)*), $($argument: $parameter,)* _: $crate::monoid::number::twins::prelude_slot!($($real)*)
                ) -> $output;
            )*}
        }
    };
    (@implement $name:ident $ty:ty {$(
        [$($real:tt)*] fn $method:ident($this:ident $(, $argument:ident: $parameter:ty)*) -> $output:ty $body:block
    )*}) => {
        pastey::paste! {
            #[allow(unused_comparisons, clippy::eq_op, clippy::needless_arbitrary_self_type, clippy::unnecessary_cast)]
            impl $name for $ty {$(
                #[inline(always)]
                fn [<$method _marked_with_monoid>](
                    $this: $crate::monoid::number::twins::receiver!($($real)*), $($argument: $parameter,)* _: $crate::monoid::number::twins::prelude_slot!($($real)*)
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
        $crate::monoid::number::twins::twins!($name for $($ty),+ => {
            $([$step Concrete] fn $method(self $(, $argument: $parameter)*) -> $output { self.$method($($argument),*) })*
            $($others)*
        });
    };
}

pub(crate) use {prelude_slot, receiver, same, twins};
