//! Methods of integers.

use std::cmp::Ordering;

use super::twins::{prelude_slot, same};

same!(IntegerMethods ByValue for u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize => {
    fn wrapping_add | wrapping_sub | wrapping_mul | wrapping_div | wrapping_rem | saturating_add | saturating_sub
        | saturating_mul | div_euclid | rem_euclid | midpoint: (other: Self) -> Self;
    fn checked_add | checked_sub | checked_mul | checked_div | checked_rem: (other: Self) -> Option<Self>;
    fn overflowing_add | overflowing_sub | overflowing_mul: (other: Self) -> (Self, bool);
    fn wrapping_shl | wrapping_shr | rotate_left | rotate_right | wrapping_pow: (count: u32) -> Self;
    fn checked_shl | checked_shr: (count: u32) -> Option<Self>;
    fn checked_neg: () -> Option<Self>;
    fn wrapping_neg | swap_bytes | reverse_bits | isqrt: () -> Self;
    fn count_ones | count_zeros | leading_zeros | trailing_zeros | leading_ones | trailing_ones | ilog2 | ilog10: () -> u32;
} and {
    [ByValue Concrete] fn pow(self, exponent: u32) -> Self { self.wrapping_pow(exponent) }
    [ByShared Ordered] fn cmp(self, other: &Self) -> Ordering { Ord::cmp(self, other) }
});

same!(SignedMethods ByValue for i8, i16, i32, i64, i128, isize => {
    fn wrapping_abs | saturating_abs | saturating_neg | signum: () -> Self;
    fn checked_abs: () -> Option<Self>;
    fn is_negative | is_positive: () -> bool;
} and {
    [ByValue Concrete] fn abs(self) -> Self { self.wrapping_abs() }
});

same!(UnsignedMethods ByValue for u8, u16, u32, u64, u128, usize => {
    fn div_ceil: (other: Self) -> Self;
    fn is_multiple_of: (other: Self) -> bool;
    fn is_power_of_two: () -> bool;
} and {
    [ByValue Concrete] fn next_power_of_two(self) -> Self { self.checked_next_power_of_two().unwrap_or(0) }
});

/// Methods that return the unsigned type of the same width.
pub trait MagnitudeMethods: Copy {
    type Unsigned;

    fn abs_diff_marked_with_monoid(self, other: Self, _: prelude_slot!(ByValue Concrete)) -> Self::Unsigned;
    fn unsigned_abs_marked_with_monoid(self, _: prelude_slot!(ByValue SignedIntegers)) -> Self::Unsigned;
}

macro_rules! magnitudes {
    ($($unsigned:ty, $signed:ty;)*) => {$(
        impl Unsigned for $unsigned {
            type Signed = $signed;
        }

        magnitudes!($unsigned, $signed => $unsigned);
    )*};
    ($($ty:ty),* => $unsigned:ty) => {$(
        impl MagnitudeMethods for $ty {
            type Unsigned = $unsigned;

            #[inline(always)]
            fn abs_diff_marked_with_monoid(self, other: Self, _: prelude_slot!(ByValue Concrete)) -> $unsigned {
                self.abs_diff(other)
            }

            #[inline(always)]
            fn unsigned_abs_marked_with_monoid(self, _: prelude_slot!(ByValue SignedIntegers)) -> $unsigned {
                self.abs_diff(0)
            }
        }
    )*};
}

magnitudes! {
    u8, i8;
    u16, i16;
    u32, i32;
    u64, i64;
    u128, i128;
    usize, isize;
}

/// An unsigned integer, and the signed one of its width.
pub trait Unsigned: crate::Integer {
    type Signed: crate::Integer;
}
