//! The arithmetic of complex floats, which rounds as `num_complex` does.

use std::ops;

use num_complex::Complex;

use crate::language::field::{self, Field};
use crate::language::overloads::{self, AddCall, BuiltIn, Converting, MulCall};
use crate::monoid::number::convert::FromMethods;
use crate::monoid::number::operators::Total;
use crate::translate::{Call, Mode};
use crate::{Float, Number, monoid};

#[diagnostic::do_not_recommend]
impl<T: Float> BuiltIn for Complex<T> {}

/// Makes `$function` the body of an operator.
macro_rules! overload {
    ([$($generics:tt)*] $name:ident$(<$right:ty>)? for $left:ty, $arguments:ty => $output:ty, $function:ident) => {
        #[diagnostic::do_not_recommend]
        // SAFETY: the body is a `#[monoid]` function's.
        unsafe impl<$($generics)*> overloads::$name$(<$right>)? for $left
        where
            Self: ops::$name<$($right,)? Output = $output>,
        {
            #[inline(always)]
            fn __body<C: Mode>(call: Call<C, $arguments>) -> Call<C, $output> {
                pastey::paste!($function::[<__body_of_ $function>](call))
            }
        }
    };
}

/// Each operator between two complex numbers, with a real on its right, and with a real on its left.
macro_rules! arithmetic {
    ($($name:ident |$a:ident, $b:ident| $both:block $right:block $left:block)*) => {$(
        const _: () = {
            arithmetic!(@assignable $name, Complex<T>, |$a, $b| $both);
            arithmetic!(@assignable $name, T, |$a, $b| $right);

            #[monoid]
            fn on_a_real<T: Float>($a: T, $b: Complex<T>) -> Complex<T> $left

            overload!([] $name<Complex<f32>> for f32, (f32, Complex<f32>) => Complex<f32>, on_a_real);
            overload!([] $name<Complex<f64>> for f64, (f64, Complex<f64>) => Complex<f64>, on_a_real);
        };
    )*};
    (@assignable $name:ident, $right:ty, |$a:ident, $b:ident| $body:block) => {
        const _: () = {
            #[monoid]
            fn operator<T: Float>($a: Complex<T>, $b: $right) -> Complex<T> $body

            #[monoid]
            fn assign<T: Float>(place: &mut Complex<T>, value: $right) {
                *place = operator(*place, value);
            }

            overload!([T: Float] $name<$right> for Complex<T>, (Self, $right) => Self, operator);

            pastey::paste! {
                #[diagnostic::do_not_recommend]
                // SAFETY: the body is a `#[monoid]` function's.
                unsafe impl<T: Float> overloads::[<$name Assign>]<$right> for Complex<T>
                where
                    Self: ops::[<$name Assign>]<$right>,
                {
                    #[inline(always)]
                    fn __body<C: Mode>(call: Call<C, (&mut Self, $right)>) -> Call<C, ()> {
                        assign::__body_of_assign(call)
                    }
                }
            }
        };
    };
}

arithmetic! {
    Add |a, b| { Complex::new(a.re + b.re, a.im + b.im) } { Complex::new(a.re + b, a.im) } { Complex::new(a + b.re, b.im) }
    Sub |a, b|
        { Complex::new(a.re - b.re, a.im - b.im) } { Complex::new(a.re - b, a.im) } { Complex::new(a - b.re, T::ZERO - b.im) }
    Mul |a, b| { product(a, b) } { a.scale(b) } { b.scale(a) }
    Div |a, b|
        { Complex::new(a.re * b.re + a.im * b.im, a.im * b.re - a.re * b.im).unscale(b.norm_sqr()) }
        { a.unscale(b) }
        { Complex::new(a * b.re / b.norm_sqr(), T::ZERO - a * b.im / b.norm_sqr()) }
}

#[monoid]
pub fn product<T: Number>(a: Complex<T>, b: Complex<T>) -> Complex<T> {
    Complex { re: a.re * b.re - a.im * b.im, im: a.re * b.im + a.im * b.re }
}

#[monoid]
fn negated<T: Float>(z: Complex<T>) -> Complex<T> {
    Complex::new(-z.re, -z.im)
}

overload!([T: Float] Neg for Complex<T>, (Self,) => Self, negated);

#[monoid]
fn real<T: Float>(x: T) -> Complex<T> {
    Complex::new(x, T::ZERO)
}

#[diagnostic::do_not_recommend]
// SAFETY: the body is a `#[monoid]` function's.
unsafe impl<T: Float> overloads::From<T> for Complex<T>
where
    Self: From<T>,
{
    fn __body<C: Mode>(call: Call<C, (T,)>) -> Call<C, Self> {
        real::__body_of_real(call)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Float> FromMethods<T> for Complex<T>
where
    Self: From<T>,
{
    type Function = Converting<T, Self>;

    #[inline(always)]
    fn converted(x: T) -> Self {
        real(x)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Float> Total for Complex<T> {
    const EMPTY_SUM: Self = Self::new(T::ZERO, T::ZERO);
    const EMPTY_PRODUCT: Self = Self::new(T::ONE, T::ZERO);
}

macro_rules! fields {
    ($($name:ident $method:ident $call:ident from $identity:ident;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: Float> Field<field::$name> for Complex<T>
        where
            Self: ops::$name<Output = Self>,
        {
            type Overload = $call<Self, Self>;

            #[inline(always)]
            fn identity() -> Self {
                Self::$identity
            }

            #[inline(always)]
            fn combined(self, later: Self) -> Self {
                ops::$name::$method(self, later)
            }
        }
    )*};
}

fields! {
    Add add AddCall from EMPTY_SUM;
    Mul mul MulCall from EMPTY_PRODUCT;
}
