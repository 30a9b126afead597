//! Traits for monoids that are generic over their numbers.
//!
//! Inside `#[monoid]`, a type with one of these bounds has the operators and methods that
//! `docs/language.md` lists for it.

use std::fmt::Debug;
use std::ops::{Add, Div, Mul, Neg, Sub};

use half::{bf16, f16};

use crate::language::convert::{CastMethods, Convert};
use crate::language::floats::{FloatMethods, MathMethods, RealMethods};
use crate::language::integers::IntegerMethods;
use crate::language::numbers::{NumberMethods, OrderMethods};
use crate::language::operators::{Arithmetic, Bitwise, Equality, Order, Shift, Signed};
use crate::monoid::sealed::{AsScalar, Sealed};
use crate::{ReduceOp, Value};

/// A number, a `bool` or a `char`.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a number, a `bool` or a `char`")]
pub trait Scalar:
    Sealed<AsScalar> + Value + Debug + Default + PartialOrd + Equality + Order + Convert + CastMethods + OrderMethods
{
    /// Converts as `as` does, for generic types and half floats too.
    #[inline(always)]
    fn cast<T: Number>(self) -> T {
        self.convert()
    }
}

/// An integer or a float of any width.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a number")]
pub trait Number: Scalar + Arithmetic + NumberMethods {
    /// Zero.
    const ZERO: Self;
    /// One.
    const ONE: Self;
    /// The least value: `MIN` or negative infinity.
    const LOWEST: Self;
    /// The greatest value: `MAX` or infinity.
    const HIGHEST: Self;
    /// Whether this is a float, of any width.
    const IS_FLOAT: bool;

    /// The type of sums and products: at least 64 bits for integers, and 32 for floats.
    type Wide: Number;
    /// The type of means and variances: `f64` for integers, and at least `f32` for floats.
    type Real: Float;

    /// The float that a built-in computes in when it is asked for an `A`. That is `f64` where the
    /// range of this type needs it.
    #[doc(hidden)]
    type __Working<A: Float>: Float;
    /// This type if it is an integer, and otherwise `F`.
    #[doc(hidden)]
    type __Exact<F: Float>: Number;
    /// The monoid `I` if this type is an integer, and otherwise `F`.
    #[doc(hidden)]
    type __Either<I: ReduceOp + Debug, F: ReduceOp<Input = I::Input, Output = I::Output> + Debug>: ReduceOp<Input = I::Input, Output = I::Output>
        + Debug;
    /// Every finite value is below two to this power.
    #[doc(hidden)]
    const __RANGE: u32;
}

/// An integer or a `bool`.
#[diagnostic::on_unimplemented(message = "`{Self}` is not an integer or a `bool`")]
pub trait Bits: Scalar + Bitwise {
    /// No bit set.
    const NONE: Self;
    /// Every bit set.
    const ALL: Self;
}

/// An integer.
#[diagnostic::on_unimplemented(message = "`{Self}` is not an integer")]
pub trait Integer: Number + Bits + Ord + Shift + IntegerMethods {
    /// The width in bits.
    const BITS: u32;
}

/// `f32` or `f64`.
#[diagnostic::on_unimplemented(message = "`{Self}` is not `f32` or `f64`")]
pub trait Float:
    Number<Wide = Self, Real = Self>
    + Signed
    + FloatMethods
    + RealMethods
    + MathMethods
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    /// Not a number.
    const NAN: Self;
    /// Positive infinity.
    const INFINITY: Self;
    /// Negative infinity.
    const NEG_INFINITY: Self;
    /// The greatest finite value.
    const MAX: Self;
    /// The least positive normal value.
    const MIN_POSITIVE: Self;
    /// The distance from one to the next value.
    const EPSILON: Self;
    /// The number of significant bits.
    const MANTISSA_DIGITS: u32;
}

macro_rules! integer {
    ($integer:tt, $float:tt) => {
        $integer
    };
}

macro_rules! float {
    ($integer:tt, $float:tt) => {
        $float
    };
}

macro_rules! numbers {
    ($($ty:ty: $zero:expr, $one:expr, $lowest:ident, $highest:ident, $wide:ty, $real:ty, $kind:ident, $working:ty, $range:expr;)*) => {$(
        impl Sealed<AsScalar> for $ty {}
        impl Scalar for $ty {}

        impl Number for $ty {
            const ZERO: Self = $zero;
            const ONE: Self = $one;
            const LOWEST: Self = <$ty>::$lowest;
            const HIGHEST: Self = <$ty>::$highest;
            const IS_FLOAT: bool = $kind!(false, true);
            const __RANGE: u32 = $range;
            type Wide = $wide;
            type Real = $real;
            type __Working<A: Float> = $working;
            type __Exact<F: Float> = $kind!(Self, F);
            type __Either<I: ReduceOp + Debug, F: ReduceOp<Input = I::Input, Output = I::Output> + Debug> = $kind!(I, F);
        }
    )*};
}

macro_rules! integers {
    ($($($ty:ty),* => $wide:ty, $working:ty;)*) => {$($(
        numbers!($ty: 0, 1, MIN, MAX, $wide, f64, integer, $working, <$ty>::BITS;);

        impl Bits for $ty {
            const NONE: Self = 0;
            const ALL: Self = !0;
        }

        impl Integer for $ty {
            const BITS: u32 = <$ty>::BITS;
        }
    )*)*};
}

macro_rules! floats {
    ($($ty:ty => $working:ty),*) => {$(
        numbers!($ty: 0.0, 1.0, NEG_INFINITY, INFINITY, $ty, $ty, float, $working, <$ty>::MAX_EXP as u32;);

        impl Float for $ty {
            const NAN: Self = <$ty>::NAN;
            const INFINITY: Self = <$ty>::INFINITY;
            const NEG_INFINITY: Self = <$ty>::NEG_INFINITY;
            const MAX: Self = <$ty>::MAX;
            const MIN_POSITIVE: Self = <$ty>::MIN_POSITIVE;
            const EPSILON: Self = <$ty>::EPSILON;
            const MANTISSA_DIGITS: u32 = <$ty>::MANTISSA_DIGITS;
        }
    )*};
}

integers! {
    u8, u16, u32 => u64, A;
    i8, i16, i32 => i64, A;
    u64, usize => u64, f64;
    i64, isize => i64, f64;
    u128 => u128, f64;
    i128 => i128, f64;
}
floats!(f32 => A, f64 => f64);
numbers! {
    f16: f16::ZERO, f16::ONE, NEG_INFINITY, INFINITY, f32, f32, float, A, 16;
    bf16: bf16::ZERO, bf16::ONE, NEG_INFINITY, INFINITY, f32, f32, float, A, 128;
}

impl Sealed<AsScalar> for bool {}
impl Sealed<AsScalar> for char {}
impl Scalar for bool {}
impl Scalar for char {}

impl Bits for bool {
    const NONE: Self = false;
    const ALL: Self = true;
}
