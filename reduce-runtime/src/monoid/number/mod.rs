//! Traits for monoids that are generic over their numbers.
//!
//! Inside `#[monoid]`, a type with one of these bounds has the operators and methods that
//! `docs/language.md` lists for it.

#[allow(missing_docs, reason = "each twin is documented by its method")]
pub mod convert;
#[allow(missing_docs, reason = "each twin is documented by its method")]
pub mod floats;
#[allow(missing_docs, reason = "each twin is documented by its method")]
pub mod integers;
#[allow(missing_docs, reason = "each twin is documented by its method")]
pub mod methods;
#[allow(missing_docs, reason = "each twin is documented by its method")]
pub mod operators;
pub mod twins;

use std::fmt::Debug;
use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Sub};

use half::{bf16, f16};

use self::convert::{CastMethods, Convert};
use self::floats::{FloatMethods, MathMethods, RealMethods};
use self::integers::IntegerMethods;
use self::methods::{NumberMethods, OrderMethods};
use self::operators::{Arithmetic, Bitwise, Equality, Order, Shift, Signed, Total};
use crate::{ReduceOp, Value};

/// Gives each public trait a supertrait that no other crate can name, which holds the twins of its methods.
macro_rules! sealed {
    ($($module:ident: [$($twins:tt)*] for $($ty:ty),*;)*) => {$(
        mod $module {
            use super::*;

            #[diagnostic::on_unimplemented(message = "only reduce-runtime implements this trait, and it does not for `{Self}`")]
            pub trait Sealed: $($twins)* {}

            $(impl Sealed for $ty {})*
        }
    )*};
}

sealed! {
    as_scalar: [Equality + Order + Convert + CastMethods + OrderMethods]
        for u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize, f16, bf16, f32, f64, bool, char;
    as_number: [Arithmetic + NumberMethods] for u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize, f16, bf16, f32, f64;
    as_bits: [Bitwise] for u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize, bool;
    as_integer: [Shift + Total + IntegerMethods] for u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize;
    as_float: [Signed + Total + FloatMethods + RealMethods + MathMethods] for f32, f64;
}

/// A number, a `bool` or a `char`.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a number, a `bool` or a `char`")]
pub trait Scalar: Value + Debug + Default + PartialOrd + as_scalar::Sealed {
    /// Converts as `as` does, for generic types and half floats too.
    #[inline(always)]
    fn cast<T: Number>(self) -> T {
        self.convert()
    }
}

/// An integer or a float of any width.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a number")]
pub trait Number: Scalar + as_number::Sealed {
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
pub trait Bits:
    Scalar + BitAnd<Output = Self> + BitOr<Output = Self> + BitXor<Output = Self> + Not<Output = Self> + as_bits::Sealed
{
    /// No bit set.
    const NONE: Self;
    /// Every bit set.
    const ALL: Self;
}

/// An integer.
#[diagnostic::on_unimplemented(message = "`{Self}` is not an integer")]
pub trait Integer: Number + Bits + Ord + as_integer::Sealed {
    /// The width in bits.
    const BITS: u32;
}

/// `f32` or `f64`.
#[diagnostic::on_unimplemented(message = "`{Self}` is not `f32` or `f64`")]
pub trait Float:
    Number<Wide = Self, Real = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
    + as_float::Sealed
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

impl Scalar for bool {}
impl Scalar for char {}

impl Bits for bool {
    const NONE: Self = false;
    const ALL: Self = true;
}
