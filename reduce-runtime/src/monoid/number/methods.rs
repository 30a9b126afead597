//! Methods of every number, and of every scalar.

use std::cmp::Ordering;

use half::{bf16, f16};

use super::twins::{prelude_slot, same, twins};
use crate::Value;

twins!(OrderMethods for u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize, f16, bf16, f32, f64, bool, char => {
    [ByShared Everyone] fn partial_cmp(self, other: &Self) -> Option<Ordering> { PartialOrd::partial_cmp(self, other) }
});

/// What floats do differently from integers.
pub trait Extremes: Copy + PartialOrd {
    /// The lesser, or NaN if either is. Negative zero is less than zero.
    #[inline(always)]
    fn lesser(self, other: Self) -> Self {
        if other < self { other } else { self }
    }

    #[inline(always)]
    fn greater(self, other: Self) -> Self {
        if other > self { other } else { self }
    }

    /// Like `lesser`, but a number wins over NaN.
    #[inline(always)]
    fn lesser_number(self, other: Self) -> Self {
        if self.is_unordered() {
            other
        } else if other.is_unordered() {
            self
        } else {
            self.lesser(other)
        }
    }

    #[inline(always)]
    fn greater_number(self, other: Self) -> Self {
        if self.is_unordered() {
            other
        } else if other.is_unordered() {
            self
        } else {
            self.greater(other)
        }
    }

    #[inline(always)]
    fn is_unordered(self) -> bool {
        false
    }

    #[inline(always)]
    fn has_bits_of(self, other: Self) -> bool {
        self == other
    }
}

macro_rules! extremes {
    ($($integer:ty),*; $($float:ty),*; $($half:ty),*) => {
        $(impl Extremes for $integer {})*
        $(impl Extremes for $float {
            /// The two picks differ only for zeros and NaN, where the union of their bits is right.
            #[inline(always)]
            fn lesser(self, other: Self) -> Self {
                let (first, second) = (if self < other { self } else { other }, if other < self { other } else { self });
                Self::from_bits(first.to_bits() | second.to_bits())
            }

            /// Here the sign is the intersection of the two.
            #[inline(always)]
            fn greater(self, other: Self) -> Self {
                let (first, second) = (if self > other { self } else { other }, if other > self { other } else { self });
                let (first, second, sign) = (first.to_bits(), second.to_bits(), (-0.0 as Self).to_bits());
                Self::from_bits((first | second) ^ ((first ^ second) & sign))
            }

            #[inline(always)]
            fn lesser_number(self, other: Self) -> Self {
                let picked = if other.is_nan() || self < other { self } else { other };
                if self == other { Self::from_bits(self.to_bits() | other.to_bits()) } else { picked }
            }

            #[inline(always)]
            fn greater_number(self, other: Self) -> Self {
                let picked = if other.is_nan() || self > other { self } else { other };
                if self == other { Self::from_bits(self.to_bits() & other.to_bits()) } else { picked }
            }

            extremes!(@shared);
        })*
        $(impl Extremes for $half {
            #[inline(always)]
            fn lesser(self, other: Self) -> Self {
                if self.is_nan() | (!other.is_nan() & self.total_cmp(&other).is_le()) { self } else { other }
            }

            #[inline(always)]
            fn greater(self, other: Self) -> Self {
                -(-self).lesser(-other)
            }

            extremes!(@shared);
        })*
    };
    (@shared) => {
        #[inline(always)]
        fn is_unordered(self) -> bool {
            self.is_nan()
        }

        #[inline(always)]
        fn has_bits_of(self, other: Self) -> bool {
            self.to_bits() == other.to_bits()
        }
    };
}

extremes!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize; f32, f64; f16, bf16);

twins!(NumberMethods for u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize, f16, bf16, f32, f64 => {
    [ByPath Ordered] fn min(self, other: Self) -> Self { self.lesser_number(other) }
    [ByPath Ordered] fn max(self, other: Self) -> Self { self.greater_number(other) }
    [ByValue Nobody] fn min_or_nan(self, other: Self) -> Self { self.lesser(other) }
    [ByValue Nobody] fn max_or_nan(self, other: Self) -> Self { self.greater(other) }
    [ByValue Floats] fn is_nan(self) -> bool { self.is_unordered() }
    [ByValue Nobody] fn same_bits(self, other: Self) -> bool { self.has_bits_of(other) }
    [ByPath Ordered] fn clamp(self, low: Self, high: Self) -> Self {
        assert!(low <= high, "`clamp` needs bounds that are in order and not NaN");
        if self < low { low } else if self > high { high } else { self }
    }
});

same!(OrderingMethods ByValue for Ordering => {
    fn is_eq | is_ne | is_lt | is_gt | is_le | is_ge: () -> bool;
    fn reverse: () -> Self;
    fn then: (other: Self) -> Self;
});

same!(AsciiMethods ByShared for u8, char => {
    fn is_ascii | is_ascii_digit | is_ascii_hexdigit | is_ascii_alphabetic | is_ascii_alphanumeric | is_ascii_lowercase
        | is_ascii_uppercase | is_ascii_whitespace | is_ascii_punctuation | is_ascii_graphic | is_ascii_control: () -> bool;
    fn to_ascii_lowercase | to_ascii_uppercase: () -> Self;
    fn eq_ignore_ascii_case: (other: &Self) -> bool;
});

same!(CharMethods ByValue for char => {
    fn to_digit: (radix: u32) -> Option<u32>;
    fn is_digit: (radix: u32) -> bool;
    fn is_whitespace: () -> bool;
    fn len_utf8: () -> usize;
});

pub trait BoolMethods {
    fn then_some_marked_with_monoid<T: Value>(self, value: T, _: prelude_slot!(ByValue Everyone)) -> Option<T>;
}

impl BoolMethods for bool {
    #[inline(always)]
    fn then_some_marked_with_monoid<T: Value>(self, value: T, _: prelude_slot!(ByValue Everyone)) -> Option<T> {
        self.then_some(value)
    }
}
