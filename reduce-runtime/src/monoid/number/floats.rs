//! Methods of floats.

use std::cmp::Ordering;
use std::marker::PhantomData;

use half::{bf16, f16};

use super::convert::Conversion;
use super::twins::{prelude_slot, same};
use crate::translate::twin::{ByValue, Concrete, Twin};
use crate::{Integer, Value};

same!(FloatMethods ByValue for f16, bf16, f32, f64 => {
    fn is_finite | is_infinite | is_normal | is_sign_negative | is_sign_positive: () -> bool;
    fn signum: () -> Self;
    fn copysign: (sign: Self) -> Self;
} and {
    [ByValue Reals] fn abs(self) -> Self { self.copysign(Self::default()) }
    [ByShared Concrete] fn total_cmp(self, other: &Self) -> Ordering { self.total_cmp(other) }
});

/// A float's bits.
pub trait BitsMethods: Value {
    type Bits: Integer;

    fn to_bits_marked_with_monoid(self, _: prelude_slot!(ByValue Concrete)) -> Self::Bits;
    fn from_bits_marked_with_monoid(bits: Self::Bits, _: Conversion<Self, Self>) -> Self;
}

macro_rules! bits {
    ($($ty:ty => $bits:ty),*) => {$(
        impl BitsMethods for $ty {
            type Bits = $bits;

            #[inline(always)]
            fn to_bits_marked_with_monoid(self, _: prelude_slot!(ByValue Concrete)) -> $bits {
                self.to_bits()
            }

            #[inline(always)]
            fn from_bits_marked_with_monoid(bits: $bits, _: Conversion<Self, Self>) -> Self {
                Self::from_bits(bits)
            }
        }
    )*};
}

bits!(f16 => u16, bf16 => u16, f32 => u32, f64 => u64);

same!(RealMethods ByValue for f32, f64 => {
    fn floor | ceil | round | round_ties_even | trunc | fract | sqrt | recip: () -> Self;
    fn div_euclid | rem_euclid: (other: Self) -> Self;
    fn mul_add: (factor: Self, addend: Self) -> Self;
});

/// The function of the same name in [`math`](crate::math).
#[derive(Debug)]
pub struct Math<T>(PhantomData<T>);

/// Calls a macro with the methods that `math` implements.
macro_rules! for_math_methods {
    ($then:ident) => {
        $then! {
            exp() -> Self;
            exp2() -> Self;
            exp_m1() -> Self;
            ln() -> Self;
            log2() -> Self;
            log10() -> Self;
            ln_1p() -> Self;
            tanh() -> Self;
            sin() -> Self;
            cos() -> Self;
            powi(exponent: i32) -> Self;
            powf(exponent: Self) -> Self;
            hypot(other: Self) -> Self;
            tan() -> Self;
            asin() -> Self;
            acos() -> Self;
            atan() -> Self;
            sinh() -> Self;
            cosh() -> Self;
            cbrt() -> Self;
            to_degrees() -> Self;
            to_radians() -> Self;
            log(base: Self) -> Self;
            atan2(other: Self) -> Self;
            sin_cos() -> (Self, Self);
        }
    };
}

macro_rules! declare {
    ($($name:ident($($argument:ident: $ty:ty),*) -> $output:ty;)*) => {
        pastey::paste! {
            pub trait MathMethods: BitsMethods {$(
                fn [<$name _marked_with_monoid>](self, $($argument: $ty,)* _: Twin<Math<Self>, Self, ByValue, Concrete>) -> $output;
            )*}
        }
    };
}

for_math_methods!(declare);

pub(crate) use for_math_methods;
