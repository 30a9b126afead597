//! Has rustc confirm what the macro took a body's syntax to mean. Nothing here runs.
//!
//! A slot holds the type that C sees, so for a reference it holds the type behind it. For a slice it holds an
//! empty array, which has a size and the same methods.

use std::marker::PhantomData;
use std::ops::Deref;

use super::resolution::{ByMutable, ByPath, Everyone, Method, Prelude, Twin};
use crate::monoid::number::convert::Returning;
use crate::monoid::value::{Constant, Table};
use crate::translate::{Callable, Fill, Slot, Translation};

/// A struct or an enum with the attribute, as opposed to a type parameter.
pub trait Declared {}

#[diagnostic::on_unimplemented(
    message = "a monoid cannot use `{Self}` as `{T}`",
    note = "a hand-written `Deref` does not run on the GPU; name the field that it leads to"
)]
pub trait Is<T: ?Sized> {}

impl<T: ?Sized> Is<T> for T {}

// The macro takes a const for a value, even if it is a reference.
#[diagnostic::do_not_recommend]
impl<T> Is<[T; 0]> for &[T] {}
#[diagnostic::do_not_recommend]
impl<T, const N: usize> Is<[T; N]> for &[T; N] {}

#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a `#[monoid]` struct or a tuple",
    note = "write a variant with its enum, as in `Shape::Circle(..)`, and an `Option`'s as `Some(..)`"
)]
pub trait Record {
    /// A type with the same names of fields, each as visible, and no `Deref`.
    type OwnFields;
}

#[diagnostic::on_unimplemented(message = "`{Self}` is not a `#[monoid]` enum with fields")]
pub trait Variants {}

impl<T, E> Variants for Result<T, E> {}

impl<T> Record for std::cmp::Reverse<T> {
    type OwnFields = Self;
}

pub fn variants<T: Variants>(_: Slot<T>) {}

#[diagnostic::on_unimplemented(
    message = "an operator on your own type takes values in a monoid, and not references",
    label = "write `*` before the operand"
)]
pub trait AlsoByReference {}

impl AlsoByReference for Prelude {}

pub fn by_reference<F: AlsoByReference>(_: Slot<F>) {}

macro_rules! tuples {
    ($($first:ident $($rest:ident)*)?) => {
        impl<$($first, $($rest),*)?> Record for ($($first, $($rest),*)?) {
            type OwnFields = Self;
        }

        $(tuples!($($rest)*);)?
    };
}

tuples!(A B C D E F G H I J K L);

#[diagnostic::on_unimplemented(
    message = "a monoid indexes and loops over arrays and slices, and `{Self}` is neither",
    note = "a hand-written `Index` or `Deref` does not run on the GPU; name the field that holds the array"
)]
pub trait Array {
    type Element;
    /// The array on which a rival of `iter` would be found.
    type Walked;
}

impl<T, const N: usize> Array for [T; N] {
    type Element = T;
    type Walked = Self;
}

#[diagnostic::do_not_recommend]
impl<A: Referent<InSlot: Array> + ?Sized> Array for &A {
    type Element = <A::InSlot as Array>::Element;
    type Walked = <A::InSlot as Array>::Walked;
}

#[diagnostic::do_not_recommend]
impl<T> Array for Table<T> {
    type Walked = Self;
    type Element = T;
}

/// It can be walked, and rustc itself refuses to index it.
#[diagnostic::do_not_recommend]
impl<T> Array for Option<T> {
    type Element = T;
    type Walked = [T; 0];
}

/// The slot of a method that has no other twin. Its call fails to compile, since nothing is `Supported`.
pub type LastResort<T, InSlot> = Twin<Unsupported<T>, InSlot, ByPath, Everyone>;

#[derive(Debug)]
pub struct Unsupported<T: ?Sized>(PhantomData<T>);

#[diagnostic::on_unimplemented(
    message = "this method of `{Self}` is not supported in a monoid",
    label = "the GPU has no such method",
    note = "if it is your own, put `#[monoid]` on its impl; the language page of the documentation lists the others"
)]
pub trait Supported {}

/// The types on which only the library has methods that take `&mut self`.
#[diagnostic::on_unimplemented(
    message = "this method of `{Self}` is not supported in a monoid",
    label = "the GPU has no such method",
    note = "if it is your own, put `#[monoid]` on its impl"
)]
pub trait BuiltIn {}

impl<T: crate::Scalar> BuiltIn for T {}
impl<T> BuiltIn for Option<T> {}
impl<T, E> BuiltIn for Result<T, E> {}
impl BuiltIn for &str {}

// SAFETY: no type has the bound.
unsafe impl<T: Supported + ?Sized> Callable for Unsupported<T> {
    fn c_name(_: &mut Translation, _: &str) -> String {
        any()
    }
}

/// What a reference can lead to.
pub trait Referent {
    type InSlot;
}

impl<T> Referent for T {
    type InSlot = T;
}

impl<T> Referent for [T] {
    type InSlot = [T; 0];
}

#[diagnostic::on_unimplemented(
    message = "one side of this assignment changes what the other reads, and Rust's order depends on their types",
    note = "compute the index or the value first, in a `let`"
)]
pub trait Primitive {}

macro_rules! primitives {
    ($($ty:ty),*) => {$(impl Primitive for $ty {})*};
}

primitives!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize, f32, f64, bool);

/// Only between primitives does a compound assignment run its right side first.
pub fn primitive<T: Primitive>(_: Slot<T>) {}

impl<F, T, Owners> Twin<F, T, ByMutable, Owners> {
    /// The same, where the change would be a method's, and that method takes `&mut self`.
    pub fn primitive_if_mutating<P: Primitive>(self, _: Slot<P>) {}
}

/// The checks that pass where the inherent method of their name does not apply.
pub trait Inapplicable: Sized {
    fn primitive_if_mutating<P>(self, _: Slot<P>) {}

    fn by_reference_if_lent<F>(self, _: Slot<F>) {}
}

impl<T> Inapplicable for Slot<T> {}

/// The type of a place, which is not moved.
pub fn peek<T: Referent + ?Sized>(_: &T) -> T::InSlot {
    any()
}

pub fn any<T>() -> T {
    unreachable!("checks never run")
}

impl<T: ?Sized> Slot<T> {
    pub fn shared<'a>(self) -> &'a T {
        any()
    }

    pub fn mutable<'a>(self) -> &'a mut T {
        any()
    }
}

impl<T> Slot<T> {
    pub fn value(self) -> T {
        any()
    }

    /// No coercion lies between the two.
    pub fn accepts<Given: Is<T>>(self, _: Slot<Given>) {}

    pub fn describes(self, _: &T) {}

    pub fn record(self)
    where
        T: Record,
    {
    }
}

pub fn binds_value<T: Constant>(_: Slot<T>, _: &T) {}

pub fn binds_shared<T: Referent<InSlot: Constant> + ?Sized>(_: Slot<T::InSlot>, _: &&T) {}

pub fn binds_mutable<T: Referent<InSlot: crate::Value> + ?Sized>(_: Slot<T::InSlot>, _: &&mut T) {}

pub fn equal<T>(_: Slot<T>, _: Slot<T>) {}

/// The one coercion that C has too, from an array to a slice.
pub trait AsSlice<T>: Sized {
    fn accepts<Given: Array<Element = T>>(self, _: Slot<Given>) {}
}

impl<T> AsSlice<T> for Slot<[T]> {}

#[diagnostic::on_unimplemented(
    message = "`*` in a monoid is for references, and this is a `{Self}`",
    note = "a hand-written `Deref` does not run on the GPU; name the field that it leads to"
)]
pub trait Reference {}

pub fn reference<T: Reference>(_: Slot<T>) {}

#[diagnostic::on_unimplemented(
    message = "`{Self}` lives on the heap, which a monoid cannot use; use a fixed-size array"
)]
pub trait Refused {}

/// It compiles only where its type is an error already.
pub fn on_the_heap<T: Refused>() -> T {
    any()
}

pub fn slice<A: Array>(_: Slot<A>, _: Slot<[A::Element; 0]>) {}

#[diagnostic::on_unimplemented(
    message = "this is not a reference, so `*` and `&` do not apply to it",
    note = "a hand-written `Deref` does not run on the GPU; name the field that it leads to"
)]
/// A method that returns a reference in plain Rust, or a reference that is walked or passed to a closure.
pub trait Lending {}

#[diagnostic::do_not_recommend]
impl<T, Step, Owners> Lending for Method<Prelude, T, Step, Owners> {}
#[diagnostic::do_not_recommend]
impl<T, Step, Owners> Lending for Method<Returning<T>, T, Step, Owners> {}
#[diagnostic::do_not_recommend]
impl<T: ?Sized> Lending for &T {}
// It is refused elsewhere, and one error is enough.
#[diagnostic::do_not_recommend]
impl<T: ?Sized> Lending for &mut T {}
#[diagnostic::do_not_recommend]
impl<T, const N: usize, const M: usize> Lending for [&[T; N]; M] {}

pub fn lends<L: Lending>(_: Slot<L>) {}

impl<L: Lending> Slot<L> {
    /// [`by_reference`], for an operand that has turned out to be a reference.
    pub fn by_reference_if_lent<F: AlsoByReference>(self, _: Slot<F>) {}
}

pub fn value<T: crate::Value>(_: Slot<T>) {}

pub fn element<A: Array>(_: Slot<A>, _: Slot<A::Element>) {}

pub fn payload<T>(_: Slot<Option<T>>, _: Slot<T>) {}

impl<T: Deref> Slot<T> {
    /// Where a field could be that of the `Deref` target, a type that has only the struct's own.
    pub fn own_fields(self) -> Slot<T::OwnFields>
    where
        T: Record,
    {
        Slot::NEW
    }
}

pub trait WithoutDeref: Sized {
    fn own_fields(self) -> Self {
        self
    }
}

impl<T> WithoutDeref for Slot<T> {}

/// A local's name in C. Where several locals have one spelling, rustc's hygiene picks among these.
#[derive(Debug)]
pub struct Local<Form>(pub &'static str, pub Form);

impl<Form> Local<Form> {
    /// The macro has taken the local for a value, or for a reference of some kind.
    pub fn taken_as(self, _: Form) -> Fill {
        self.0.to_owned().into()
    }
}

/// The macros that the attribute expands itself. A glob import of these is ambiguous with any other
/// macro of the same name, which rustc refuses.
pub mod std_macros {
    pub use std::cmp::{Ord, PartialEq, PartialOrd};
    pub use std::{assert, assert_eq, assert_ne, debug_assert, debug_assert_eq, debug_assert_ne, matches};
}
