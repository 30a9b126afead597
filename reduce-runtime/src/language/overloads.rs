//! Operators, on numbers and on users' types, and the holders of the bodies of `From`, `TryFrom` and `Default`.
//!
//! `a + b` becomes `Operands(a, b, slot).add()`. rustc tries the inherent method first, which gives both operands one
//! type, as plain Rust does for numbers. Where that cannot be, it takes the trait's method, which calls the user's impl.

#![allow(clippy::should_implement_trait, reason = "the methods must be inherent, so that rustc tries them first")]

use std::marker::PhantomData;
use std::ops;

use super::checks::AlsoByReference;
use crate::monoid::number::operators::{self, Arithmetic, Bitwise, Shift, Signed};
use crate::translate::twin::Prelude;
use crate::translate::{Call, Callable, Mode, Run, Slot, Translation, defaults};
use crate::{Number, Value};

#[derive(Debug)]
pub struct Operand<A, F>(pub A, pub Slot<F>);

#[derive(Debug)]
pub struct Operands<A, B, F>(pub A, pub B, pub Slot<F>);

#[derive(Debug)]
pub struct Assignment<'a, A, B, F>(pub &'a mut A, pub B, pub Slot<F>);

/// A type whose operators are the library's, and mean the same for references.
pub trait BuiltIn {}

impl<T: Number> BuiltIn for T {}

/// Declares the subtrait that holds an impl's body, the type that stands for that body in a slot, and the one bound
/// that a use of the operator has, so that a mistake gives one error.
macro_rules! holder {
    ($name:ident$(<$right:ident>)?, $message:literal, $arguments:ty => $output:ty) => {pastey::paste! {
        /// # Safety
        ///
        /// Only `#[monoid]` implements it, since a GPU runs the C that the body writes.
        pub unsafe trait $name$(<$right = Self>)?: ops::$name$(<$right>)? + Sized {
            fn __body<C: Mode>(call: Call<C, $arguments>) -> Call<C, $output>;
        }

        #[derive(Debug)]
        pub struct [<$name Call>]<A $(, $right)?>(PhantomData<(A, $($right)?)>);

        #[diagnostic::do_not_recommend]
        impl<A: BuiltIn $(, $right: BuiltIn)?> AlsoByReference for [<$name Call>]<A $(, $right)?> {}

        impl<A: $name$(<$right>)? + Value $(, $right: Value)?> [<$name Call>]<A $(, $right)?> {
            fn body(out: &mut Translation) -> String {
                out.function::<Self>(|out| {
                    A::__body(Call::describing(out));
                })
            }
        }

        #[diagnostic::on_unimplemented(
            message = $message,
            label = "no such operator",
            note = "for your own type, put `#[monoid]` on the operator's impl",
            note = "numbers must have one type, and a generic one needs a bound such as `Number` or `Integer`"
        )]
        pub trait [<Can $name>]$(<$right>)?: Sized {
            type Function;
            type Result;

            fn apply(arguments: $arguments) -> Self::Result;
        }

        #[diagnostic::do_not_recommend]
        impl<A: $name$(<$right>)? $(, $right)?> [<Can $name>]$(<$right>)? for A {
            type Function = [<$name Call>]<A $(, $right)?>;
            type Result = $output;

            #[inline(always)]
            fn apply(arguments: $arguments) -> Self::Result {
                A::__body(Call::<Run, _>::of(arguments)).value()
            }
        }
    }};
}

macro_rules! unary {
    ($($name:ident $method:ident for $bound:ident, $message:literal;)*) => {pastey::paste! {
        $(
            holder!($name, $message, (Self,) => <Self as ops::$name>::Output);

            // SAFETY: the C function is the translation of the body that the CPU runs.
            unsafe impl<A: $name + Value> Callable for [<$name Call>]<A> {
                fn c_name(out: &mut Translation, _: &str) -> String {
                    Self::body(out)
                }
            }

            impl<T: $bound> Operand<T, Prelude> {
                #[inline(always)]
                pub fn $method(self) -> T {
                    operators::$method(self.0)
                }
            }
        )*

        pub trait UnaryOverloads<A, F>: Into<Operand<A, F>> {$(
            #[inline(always)]
            fn $method(self) -> A::Result where A: [<Can $name>]<Function = F> {
                A::apply((self.into().0,))
            }
        )*}
    }};
}

impl<A, F> UnaryOverloads<A, F> for Operand<A, F> {}

unary! {
    Neg neg for Signed, "a monoid cannot apply `-` to `{Self}`";
    Not bit_not for Bitwise, "a monoid cannot apply `!` to `{Self}`";
}

macro_rules! binary {
    ($($name:ident $method:ident[$($generics:tt)*] $right:ident, $message:literal, $assigning:literal;)*) => {pastey::paste! {
        $(
            holder!($name<Rhs>, $message, (Self, Rhs) => <Self as ops::$name<Rhs>>::Output);
            holder!([<$name Assign>]<Rhs>, $assigning, (&mut Self, Rhs) => ());

            // SAFETY: the C function is the translation of the body that the CPU runs.
            unsafe impl<A: $name<B> + Value, B: Value> Callable for [<$name Call>]<A, B> {
                fn c_name(out: &mut Translation, _: &str) -> String {
                    Self::body(out)
                }
            }

            // SAFETY: the C function runs the translation of that body on a copy, which the caller assigns.
            unsafe impl<A: [<$name Assign>]<B> + Value, B: Value> Callable for [<$name AssignCall>]<A, B> {
                fn c_name(out: &mut Translation, _: &str) -> String {
                    out.function::<(Self,)>(|out| {
                        let fills = [out.type_of::<A>(), out.type_of::<B>(), Self::body(out).into()];
                        out.define("assigned", defaults::ASSIGNED, &fills);
                    })
                }
            }

            impl<$($generics)*> Operands<T, $right, Prelude> {
                #[inline(always)]
                pub fn $method(self) -> T {
                    operators::$method(self.0, self.1)
                }
            }

            impl<$($generics)*> Assignment<'_, T, $right, Prelude> {
                #[inline(always)]
                pub fn $method(self) {
                    *self.0 = operators::$method(*self.0, self.1);
                }
            }
        )*

        pub trait BinaryOverloads<A, B, F>: Into<Operands<A, B, F>> {$(
            #[inline(always)]
            fn $method(self) -> A::Result where A: [<Can $name>]<B, Function = F> {
                let Operands(a, b, _) = self.into();
                A::apply((a, b))
            }
        )*}

        pub trait AssignmentOverloads<'a, A: 'a, B, F>: Into<Assignment<'a, A, B, F>> {$(
            #[inline(always)]
            fn $method(self) where A: [<Can $name Assign>]<B, Function = F> {
                let Assignment(place, value, _) = self.into();
                A::apply((place, value));
            }
        )*}
    }};
}

impl<A, B, F> BinaryOverloads<A, B, F> for Operands<A, B, F> {}
impl<'a, A, B, F> AssignmentOverloads<'a, A, B, F> for Assignment<'a, A, B, F> {}

binary! {
    Add add[T: Arithmetic] T, "a monoid cannot compute `{Self} + {Rhs}`", "a monoid cannot compute `{Self} += {Rhs}`";
    Sub sub[T: Arithmetic] T, "a monoid cannot compute `{Self} - {Rhs}`", "a monoid cannot compute `{Self} -= {Rhs}`";
    Mul mul[T: Arithmetic] T, "a monoid cannot compute `{Self} * {Rhs}`", "a monoid cannot compute `{Self} *= {Rhs}`";
    Div div[T: Arithmetic] T, "a monoid cannot compute `{Self} / {Rhs}`", "a monoid cannot compute `{Self} /= {Rhs}`";
    Rem rem[T: Arithmetic] T, "a monoid cannot compute `{Self} % {Rhs}`", "a monoid cannot compute `{Self} %= {Rhs}`";
    BitAnd bit_and[T: Bitwise] T, "a monoid cannot compute `{Self} & {Rhs}`", "a monoid cannot compute `{Self} &= {Rhs}`";
    BitOr bit_or[T: Bitwise] T, "a monoid cannot compute `{Self} | {Rhs}`", "a monoid cannot compute `{Self} |= {Rhs}`";
    BitXor bit_xor[T: Bitwise] T, "a monoid cannot compute `{Self} ^ {Rhs}`", "a monoid cannot compute `{Self} ^= {Rhs}`";
    Shl shl[T: Shift, N: Shift] N, "a monoid cannot compute `{Self} << {Rhs}`", "a monoid cannot compute `{Self} <<= {Rhs}`";
    Shr shr[T: Shift, N: Shift] N, "a monoid cannot compute `{Self} >> {Rhs}`", "a monoid cannot compute `{Self} >>= {Rhs}`";
}

/// # Safety
///
/// As for the operators.
pub unsafe trait From<T>: std::convert::From<T> {
    fn __body<C: Mode>(call: Call<C, (T,)>) -> Call<C, Self>;
}

#[derive(Debug)]
pub struct Converting<T, U>(PhantomData<(T, U)>);

// SAFETY: the C function is the translation of the body that the CPU runs.
unsafe impl<T: Value, U: From<T> + Value> Callable for Converting<T, U> {
    fn c_name(out: &mut Translation, _: &str) -> String {
        out.function::<Self>(|out| {
            U::__body(Call::describing(out));
        })
    }
}

/// # Safety
///
/// As for the operators.
pub unsafe trait TryFrom<T>: std::convert::TryFrom<T> {
    fn __body<C: Mode>(call: Call<C, (T,)>) -> Call<C, Result<Self, Self::Error>>;
}

#[derive(Debug)]
pub struct Trying<T, U>(PhantomData<(T, U)>);

// SAFETY: the C function is the translation of the body that the CPU runs.
unsafe impl<T: Value, U: TryFrom<T> + Value> Callable for Trying<T, U> {
    fn c_name(out: &mut Translation, _: &str) -> String {
        out.function::<Self>(|out| {
            U::__body(Call::describing(out));
        })
    }
}

/// # Safety
///
/// It has no conditions, since the GPU gets only the value. It is `unsafe` as the other holders are.
pub unsafe trait Default: std::default::Default {
    fn __body<C: Mode>(call: Call<C, ()>) -> Call<C, Self>;
}
