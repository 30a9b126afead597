//! The slot of a twin.
//!
//! `#[monoid]` rewrites `x.abs()` as `x.abs_marked_with_monoid(slot)`. That twin's slot names the C function, and says
//! how plain Rust finds the real method. A method without a twin does not compile.

use std::marker::PhantomData;

use super::{Callable, Slot, Translation};

/// The method of `T` that `F` stands for. Plain Rust finds it at `Step`, if `T` is among `Owners`.
#[derive(Debug)]
pub struct Method<F, T: ?Sized, Step, Owners>(PhantomData<(F, Step, Owners)>, PhantomData<T>);

/// The last parameter of a method's twin.
pub type Twin<F, T, Step, Owners> = Slot<Method<F, T, Step, Owners>>;

// SAFETY: the C function has the meaning of the twin that takes this slot.
unsafe impl<F: Callable, T: ?Sized, Step: Receiver, Owners> Callable for Method<F, T, Step, Owners> {
    const MUTATES_RECEIVER: bool = Step::IS_MUTABLE;

    fn c_name(out: &mut Translation, name: &str) -> String {
        F::c_name(out, name)
    }
}

macro_rules! markers {
    ($($(#[$doc:meta])* $name:ident,)*) => {$($(#[$doc])* #[derive(Debug)] pub struct $name;)*};
}

markers! {
    /// `self`.
    ByValue,
    /// `&self`.
    ByShared,
    /// `&mut self`.
    ByMutable,
    /// A call through a path has no steps. As the step of a method, it says that the standard library has
    /// a rival for references, which a body may call as if the reference were its number.
    ByPath,
    /// Every type that has the twin has the method.
    Everyone,
    /// The same for a trait's method, which an inherent one can hide.
    Implementors,
    /// A type parameter lacks the method.
    Concrete,
    /// Concrete numbers, and parameters that are `Ord`.
    Ordered,
    /// The four floats.
    Floats,
    /// `f32` and `f64`.
    Reals,
    /// The primitive integers.
    Integers,
    /// The signed ones.
    SignedIntegers,
    /// The method is the language's own, or a slice's, so every step comes before it.
    Nobody,
}

/// How a method takes its receiver.
pub trait Receiver {
    /// Whether it is `&mut self`.
    const IS_MUTABLE: bool = false;
}

impl Receiver for ByValue {}
impl Receiver for ByShared {}
impl Receiver for ByPath {}

impl Receiver for ByMutable {
    const IS_MUTABLE: bool = true;
}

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
