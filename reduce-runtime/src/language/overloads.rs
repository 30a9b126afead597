//! Operators, on numbers and on users' types, and the holders of the bodies of `From` and `Default`.
//!
//! `a + b` becomes `Operands(a, b).add(slot)`. rustc tries the inherent method first, which gives both operands one
//! type, as plain Rust does for numbers. Where that cannot be, it takes the trait's method, which calls the user's impl.

use std::marker::PhantomData;
use std::ops;

use super::checks::AlsoByReference;
use crate::monoid::number::operators::{self, Arithmetic, Bitwise, Shift, Signed};
use crate::translate::twin::Prelude;
use crate::translate::{Call, Callable, Mode, Run, Slot, Translation, defaults};
use crate::{Number, Value};

#[derive(Debug)]
pub struct Operand<A>(pub A);

#[derive(Debug)]
pub struct Operands<A, B>(pub A, pub B);

#[derive(Debug)]
pub struct Assignment<'a, A, B>(pub &'a mut A, pub B);

/// A type whose operators are the library's, and mean the same for references.
pub trait BuiltIn {}

impl<T: Number> BuiltIn for T {}

/// Declares the subtrait that holds an impl's body, and the type that stands for that body in a slot.
macro_rules! holder {
    ($name:ident$(<$right:ident>)?, $call:ident, $message:literal, $arguments:ty => $output:ty) => {
        /// # Safety
        ///
        /// Only `#[monoid]` implements it, since a GPU runs the C that the body writes.
        #[diagnostic::on_unimplemented(
            message = $message,
            note = "for your own type, put `#[monoid]` on the operator's impl",
            note = "numbers must have one type, and a generic one needs a bound such as `Number` or `Integer`"
        )]
        pub unsafe trait $name$(<$right = Self>)?: ops::$name$(<$right>)? + Sized {
            fn __body<C: Mode>(call: Call<C, $arguments>) -> Call<C, $output>;
        }

        #[derive(Debug)]
        pub struct $call<A $(, $right)?>(PhantomData<(A, $($right)?)>);

        #[diagnostic::do_not_recommend]
        impl<A: BuiltIn $(, $right: BuiltIn)?> AlsoByReference for $call<A $(, $right)?> {}

        impl<A: $name$(<$right>)? + Value $(, $right: Value)?> $call<A $(, $right)?> {
            fn body(out: &mut Translation) -> String {
                out.function::<Self>(|out| {
                    A::__body(Call::describing(out));
                })
            }
        }
    };
}

macro_rules! unary {
    ($($name:ident $method:ident for $bound:ident, $message:literal;)*) => {pastey::paste! {
        $(
            holder!($name, [<$name Call>], $message, (Self,) => Self::Output);

            // SAFETY: the C function is the translation of the body that the CPU runs.
            unsafe impl<A: $name + Value> Callable for [<$name Call>]<A> {
                fn c_name(out: &mut Translation, _: &str) -> String {
                    Self::body(out)
                }
            }

            impl<T: $bound> Operand<T> {
                #[inline(always)]
                pub fn $method(self, _: Slot<Prelude>) -> T {
                    operators::$method(self.0)
                }
            }
        )*

        pub trait UnaryOverloads<A> {$(
            fn $method(self, _: Slot<[<$name Call>]<A>>) -> A::Output where A: $name;
        )*}

        impl<A> UnaryOverloads<A> for Operand<A> {$(
            #[inline(always)]
            fn $method(self, _: Slot<[<$name Call>]<A>>) -> A::Output where A: $name {
                A::__body(Call::<Run, _>::of((self.0,))).value()
            }
        )*}
    }};
}

unary! {
    Neg neg for Signed, "a monoid cannot apply `-` to `{Self}`";
    Not bit_not for Bitwise, "a monoid cannot apply `!` to `{Self}`";
}

macro_rules! binary {
    ($($name:ident $method:ident[$($generics:tt)*] $right:ident, $message:literal, $assigning:literal;)*) => {pastey::paste! {
        $(
            holder!($name<Rhs>, [<$name Call>], $message, (Self, Rhs) => Self::Output);
            holder!([<$name Assign>]<Rhs>, [<$name AssignCall>], $assigning, (&mut Self, Rhs) => ());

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

            impl<$($generics)*> Operands<T, $right> {
                #[inline(always)]
                pub fn $method(self, _: Slot<Prelude>) -> T {
                    operators::$method(self.0, self.1)
                }
            }

            impl<$($generics)*> Assignment<'_, T, $right> {
                #[inline(always)]
                pub fn $method(self, _: Slot<Prelude>) {
                    *self.0 = operators::$method(*self.0, self.1);
                }
            }
        )*

        pub trait BinaryOverloads<A, B> {$(
            fn $method(self, _: Slot<[<$name Call>]<A, B>>) -> A::Output where A: $name<B>;
        )*}

        impl<A, B> BinaryOverloads<A, B> for Operands<A, B> {$(
            #[inline(always)]
            fn $method(self, _: Slot<[<$name Call>]<A, B>>) -> A::Output where A: $name<B> {
                A::__body(Call::<Run, _>::of((self.0, self.1))).value()
            }
        )*}

        pub trait AssignmentOverloads<A, B> {$(
            fn $method(self, _: Slot<[<$name AssignCall>]<A, B>>) where A: [<$name Assign>]<B>;
        )*}

        impl<A, B> AssignmentOverloads<A, B> for Assignment<'_, A, B> {$(
            #[inline(always)]
            fn $method(self, _: Slot<[<$name AssignCall>]<A, B>>) where A: [<$name Assign>]<B> {
                A::__body(Call::<Run, _>::of((self.0, self.1))).value();
            }
        )*}
    }};
}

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
/// It has no conditions, since the GPU gets only the value. It is `unsafe` as the other holders are.
pub unsafe trait Default: std::default::Default {
    fn __body<C: Mode>(call: Call<C, ()>) -> Call<C, Self>;
}
