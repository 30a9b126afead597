//! Confirms that a call reaches, through its twin, the method that plain Rust would have called.
//!
//! rustc tries a receiver by value, then by `&`, then by `&mut`, and takes the first method that fits.
//! So a user's trait can take a call from a method of the same name. A twin's slot says at which step
//! the real method is found, and generated code tests the earlier steps for a rival.

use std::cmp::Ordering;
use std::marker::PhantomData;

use half::{bf16, f16};

use super::checks::{Array, Declared, Is};
use crate::translate::Slot;
pub use crate::translate::twin::*;
use crate::{MapOp, ReduceOp, monoid};

/// The type is among `Owners`.
pub trait Among<Owners> {}

impl<T: ?Sized> Among<Everyone> for T {}
impl<T: ?Sized> Among<Implementors> for T {}

macro_rules! owners {
    ($($($owners:ident)+: $types:tt)*) => {$($(owners!(@each $owners $types);)+)*};
    (@each $owners:ident [$($ty:ty),*]) => {$(impl Among<$owners> for $ty {})*};
}

owners! {
    Concrete Ordered: [bool, char, Ordering]
    Concrete Ordered Integers: [u8, u16, u32, u64, u128, usize]
    Concrete Ordered Integers SignedIntegers: [i8, i16, i32, i64, i128, isize]
    Concrete Ordered Floats: [f16, bf16]
    Concrete Ordered Floats Reals: [f32, f64]
}

/// The receivers that rustc tries before this step, when the expression is a value, a `&` or a `&mut`, as
/// `Form` says. `Unused` fills the other places.
pub trait After<Form> {
    type Receivers<'a, T: 'a, Unused>;
}

macro_rules! steps {
    ($($($form:ident $step:ident),+ => $receivers:ty;)*) => {$($(
        impl After<$form> for $step {
            type Receivers<'a, T: 'a, Unused> = $receivers;
        }
    )+)*};
}

steps! {
    ByValue ByShared => (T, Unused, Unused);
    ByValue ByMutable => (T, &'a T, Unused);
    ByShared ByValue => (Unused, &'a T, Unused);
    ByMutable ByValue => (Unused, Unused, &'a mut T);
    ByMutable ByShared => (T, Unused, &'a mut T);
    ByValue ByValue, ByShared ByShared, ByShared ByMutable, ByMutable ByMutable,
    ByValue ByPath, ByShared ByPath, ByMutable ByPath,
    ByPath ByValue, ByPath ByShared, ByPath ByMutable, ByPath ByPath => (Unused, Unused, Unused);
}

/// One call. Its inherent methods apply where their bounds hold, and those of [`Fallback`] elsewhere.
#[derive(Debug)]
pub struct Site<T, Step, Owners, Form>(PhantomData<(T, Step, Owners, Form)>);

/// The twin belongs to the receiver itself, and not to what the receiver dereferences to.
pub fn method<F, T, R: Is<T>, Step, Owners, Form>(
    _: Twin<F, T, Step, Owners>,
    _: Slot<R>,
    _: Form,
) -> Site<T, Step, Owners, Form> {
    Site(PhantomData)
}

pub fn associated<F, T, Step, Owners>(_: Twin<F, T, Step, Owners>) -> Site<T, Step, Owners, ByPath> {
    Site(PhantomData)
}

/// `iter` or `iter_mut` on an array.
pub fn of_slice<A: Array>(_: Slot<A>) -> Site<A::Walked, ByShared, Nobody, ByValue> {
    Site(PhantomData)
}

impl<T: Among<Owners>, Step: After<Form>, Owners, Form> Site<T, Step, Owners, Form> {
    /// The receivers for which no method of this name may exist.
    pub fn earlier<'a, Unused>(self, _: Unused) -> Step::Receivers<'a, T, Unused> {
        unreachable!("checks never run")
    }
}

impl<T: Ord, Step, Form> Site<T, Step, Ordered, Form> {
    /// A type parameter that is `Ord` has the method too.
    pub fn owned(self) -> Site<T, Step, Everyone, Form> {
        Site(PhantomData)
    }
}

impl<T, Form> Site<T, ByValue, Implementors, Form> {
    /// The receivers that get the call where the user has not imported the trait.
    pub fn later<'a, Unused>(self, _: Unused) -> (Unused, &'a T, &'a mut T) {
        unreachable!("checks never run")
    }
}

impl<T, Form> Site<T, ByShared, Implementors, Form> {
    pub fn later<'a, Unused>(self, _: Unused) -> (Unused, Unused, &'a mut T) {
        unreachable!("checks never run")
    }
}

impl<T: Declared, Step, Form> Site<T, Step, Implementors, Form> {
    /// A receiver whose methods are its own. The call then has to use the trait's import itself,
    /// and rustc reports the import as unused if an inherent method took the call.
    pub fn stand_in(self) -> Inherent {
        Inherent
    }
}

impl<T: Declared, Step, Form> Site<T, Step, Implementors, Form> {
    /// The receiver itself. Calling a method of `Ord` on it uses the trait's import, unless an inherent one hides that.
    pub fn ordered(self) -> T {
        unreachable!("checks never run")
    }
}

impl<T: Declared, Form> Site<T, ByPath, Everyone, Form> {
    /// As `ordered`, for the library's `into`.
    pub fn converted(self) -> T {
        unreachable!("checks never run")
    }
}

pub trait Fallback<T>: Sized {
    fn converted(self) {}

    fn ordered(self) {}

    fn earlier<'a, Unused>(self, _: Unused) -> (T, &'a T, &'a mut T) {
        unreachable!("checks never run")
    }

    /// A receiver that uses the import of `ReduceOp` or `Clone`, since nothing can hide the method.
    fn stand_in(self) -> StandIn {
        unreachable!("checks never run")
    }

    fn owned(self) -> Self {
        self
    }

    fn later<Unused>(self, _: Unused) -> (Unused, Unused, Unused) {
        unreachable!("checks never run")
    }
}

impl<T, Step, Owners, Form> Fallback<T> for Site<T, Step, Owners, Form> {}

/// While a number's type is only known as `{float}` or `{integer}`, rustc finds none of its inherent methods, and so
/// any trait's method wins. This method of every number has the same fate, which the type of its result records.
pub trait LiteralProbe: Sized {
    fn to_ne_bytes(self) -> Undecided {
        Undecided
    }
}

impl<T> LiteralProbe for T {}

#[derive(Debug)]
pub struct Undecided;

/// A call, with what [`LiteralProbe`] found for its receiver.
#[derive(Debug)]
pub struct Probed<S, Finding>(pub S, pub Slot<Finding>);

impl<T: Among<Reals>, Step, Owners, Form> Probed<Site<T, Step, Owners, Form>, Undecided> {
    /// Moves the call to a literal, whose type is as open as the receiver's was.
    pub fn or_float<L>(self, _: L) -> Site<L, Step, Nobody, Form> {
        Site(PhantomData)
    }
}

impl<T: Among<Integers>, Step, Owners, Form> Probed<Site<T, Step, Owners, Form>, Undecided> {
    pub fn or_integer<L>(self, _: L) -> Site<L, Step, Nobody, Form> {
        Site(PhantomData)
    }
}

pub trait Decided<S>: Sized {
    fn or_float<L>(self, _: L) -> S {
        unreachable!("checks never run")
    }

    fn or_integer<L>(self, _: L) -> S {
        unreachable!("checks never run")
    }
}

impl<S, Finding> Decided<S> for Probed<S, Finding> {}

/// A monoid with no methods of its own.
#[monoid]
#[derive(Debug)]
pub struct StandIn;

#[monoid]
impl ReduceOp for StandIn {
    type Input = ();

    fn identity() -> Self {
        Self
    }

    fn accumulate(&mut self, (): (), _index: u64) {}

    fn join(&mut self, _later: Self) {}
}

#[monoid]
impl MapOp for StandIn {
    type Mapped = ();

    fn map(_row: Self, (): (), _index: u64) {}
}

#[derive(Debug)]
pub struct Inherent;

impl Inherent {
    pub fn finish(self) {}

    pub fn __uses_the_import(self) {}

    #[allow(clippy::should_implement_trait, reason = "it must not be the trait's")]
    pub fn clone(&self) {}
}

/// What a method gives when it has no rival.
#[derive(Debug)]
pub struct NoOtherMethodOfThisName;

/// Each function item has a type of its own, so this proves that two paths name one function.
pub fn same_function<F>(_: F, _: F) {}
