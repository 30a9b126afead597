//! Traits for monoids that are generic over their numbers.
//!
//! Inside `#[monoid]`, a type with one of these bounds has the operators and methods that
//! `docs/language.md` lists for it.

use std::fmt::Debug;
use std::ops::{Add, Div, Mul, Neg, Sub};

use half::{bf16, f16};

use crate::Value;
use crate::language::convert::{CastMethods, Convert};
use crate::language::floats::{FloatMethods, MathMethods, RealMethods};
use crate::language::integers::IntegerMethods;
use crate::language::numbers::{NumberMethods, OrderMethods};
use crate::language::operators::{Arithmetic, Bitwise, Equality, Order, Shift, Signed};
use crate::language::resolution::{Among, Ordered};

/// A number, a `bool` or a `char`.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a number, a `bool` or a `char`")]
pub trait Scalar:
    Value + Debug + Default + PartialOrd + Equality + Order + Convert + CastMethods + OrderMethods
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
pub trait Integer: Number + Bits + Ord + Shift + IntegerMethods + Among<Ordered> {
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

macro_rules! numbers {
    ($($ty:ty: $zero:expr, $one:expr, $lowest:ident, $highest:ident, $wide:ty, $real:ty, $is_float:literal;)*) => {$(
        impl Scalar for $ty {}

        impl Number for $ty {
            const ZERO: Self = $zero;
            const ONE: Self = $one;
            const LOWEST: Self = <$ty>::$lowest;
            const HIGHEST: Self = <$ty>::$highest;
            const IS_FLOAT: bool = $is_float;
            type Wide = $wide;
            type Real = $real;
        }
    )*};
}

macro_rules! integers {
    ($($($ty:ty),* => $wide:ty;)*) => {$($(
        numbers!($ty: 0, 1, MIN, MAX, $wide, f64, false;);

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
    ($($ty:ty),*) => {$(
        numbers!($ty: 0.0, 1.0, NEG_INFINITY, INFINITY, $ty, $ty, true;);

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
    u8, u16, u32, u64, usize => u64;
    i8, i16, i32, i64, isize => i64;
    u128 => u128;
    i128 => i128;
}
floats!(f32, f64);
numbers! {
    f16: f16::ZERO, f16::ONE, NEG_INFINITY, INFINITY, f32, f32, true;
    bf16: bf16::ZERO, bf16::ONE, NEG_INFINITY, INFINITY, f32, f32, true;
}

impl Scalar for bool {}
impl Scalar for char {}

impl Bits for bool {
    const NONE: Self = false;
    const ALL: Self = true;
}
