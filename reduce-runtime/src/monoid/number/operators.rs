//! Operators with release Rust's meaning in every profile.

use std::cmp::Ordering;
use std::ops::{BitAnd, BitOr, BitXor, Not};

use half::{bf16, f16};

use super::convert::Convert;
use crate::Value;

#[diagnostic::on_unimplemented(
    message = "arithmetic in a monoid is for numbers, and `{Self}` is not one",
    note = "write a `#[monoid]` method instead of an operator; bound a generic type by `Number`"
)]
pub trait Arithmetic: Copy {
    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    fn over(self, other: Self) -> Self;
    fn modulo(self, other: Self) -> Self;
}

#[diagnostic::on_unimplemented(message = "`-` in a monoid is for signed numbers, and `{Self}` is not one")]
pub trait Signed: Copy {
    fn negated(self) -> Self;
}

#[diagnostic::on_unimplemented(message = "this operator is for integers and `bool`, and `{Self}` is neither")]
pub trait Bitwise:
    Copy + BitAnd<Output = Self> + BitOr<Output = Self> + BitXor<Output = Self> + Not<Output = Self>
{
}

#[diagnostic::on_unimplemented(message = "shifts in a monoid are for integers, and `{Self}` is not one")]
pub trait Shift: Copy {
    fn shifted_left(self, count: u32) -> Self;
    fn shifted_right(self, count: u32) -> Self;
    fn as_count(self) -> u32;
}

/// What an iterator's `sum` and `product` start from. Those of half floats round only once, and are left out.
#[diagnostic::on_unimplemented(
    message = "`sum` and `product` in a monoid are for integers, `f32` and `f64`, and `{Self}` is none of them",
    note = "use `fold`; bound a generic type by `Float` or `Integer`"
)]
pub trait Total {
    const EMPTY_SUM: Self;
    const EMPTY_PRODUCT: Self;
}

macro_rules! totals {
    ($($ty:ty),* => $sum:literal, $product:literal) => {$(
        #[diagnostic::do_not_recommend]
        impl Total for $ty {
            const EMPTY_SUM: Self = $sum;
            const EMPTY_PRODUCT: Self = $product;
        }
    )*};
}

totals!(f32, f64 => -0.0, 1.0);

/// `==` is derived, so that C can compare field by field.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be compared with `==` in a monoid",
    note = "write `#[derive(PartialEq)]` below `#[monoid]` on the type; a hand-written impl does not run on the GPU"
)]
pub trait Equality {}

/// `<` is derived, so that C can compare field by field.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be compared with `<` or `>` in a monoid",
    note = "write `#[derive(PartialEq, PartialOrd)]` below `#[monoid]` on the type"
)]
pub trait Order {
    /// For a half float, an integer in the same order, and whether it is a number. The comparisons
    /// of `half` branch, which stops a loop from vectorising.
    #[inline(always)]
    fn half_rank(&self) -> Option<(i16, bool)> {
        None
    }
}

macro_rules! arithmetic {
    ($($ty:ty),* => |$a:ident, $b:ident| $operations:tt) => {$(arithmetic!(@one $ty, $a, $b, $operations);)*};
    (@one $ty:ty, $a:ident, $b:ident, {$($name:ident: $value:expr),*}) => {
        impl Arithmetic for $ty {$(
            #[inline(always)]
            fn $name(self, $b: Self) -> Self {
                let $a = self;
                $value
            }
        )*}

        impl Equality for $ty {}
    };
}

macro_rules! signed {
    ($($ty:ty),* => |$x:ident| $value:expr) => {$(
        impl Signed for $ty {
            #[inline(always)]
            fn negated(self) -> Self {
                let $x = self;
                $value
            }
        }
    )*};
}

macro_rules! integers {
    ($($ty:ty),*) => {
        arithmetic!($($ty),* => |a, b| {
            plus: a.wrapping_add(b), minus: a.wrapping_sub(b), times: a.wrapping_mul(b), over: a / b, modulo: a % b
        });
        totals!($($ty),* => 0, 1);
        $(
            impl Bitwise for $ty {}
            impl Order for $ty {}

            impl Shift for $ty {
                #[inline(always)]
                fn shifted_left(self, count: u32) -> Self {
                    self.wrapping_shl(count)
                }

                #[inline(always)]
                fn shifted_right(self, count: u32) -> Self {
                    self.wrapping_shr(count)
                }

                #[inline(always)]
                fn as_count(self) -> u32 {
                    self.convert()
                }
            }
        )*
    };
}

#[inline(always)]
fn in_single<T: Convert>(a: T, b: T, operation: impl Fn(f32, f32) -> f32) -> T {
    operation(a.convert(), b.convert()).convert()
}

integers!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize);
arithmetic!(f32, f64 => |a, b| { plus: a + b, minus: a - b, times: a * b, over: a / b, modulo: a % b });
arithmetic!(f16, bf16 => |a, b| {
    plus: in_single(a, b, add), minus: in_single(a, b, sub), times: in_single(a, b, mul),
    over: in_single(a, b, div), modulo: in_single(a, b, rem)
});
signed!(i8, i16, i32, i64, i128, isize => |x| x.wrapping_neg());
signed!(f32, f64, f16, bf16 => |x| -x);

macro_rules! halves {
    ($($ty:ty),*) => {$(
        impl Order for $ty {
            #[inline(always)]
            fn half_rank(&self) -> Option<(i16, bool)> {
                let magnitude = self.to_bits() as i16 & i16::MAX;
                Some((if self.is_sign_negative() { -magnitude } else { magnitude }, !self.is_nan()))
            }
        }
    )*};
}

halves!(f16, bf16);

impl Order for f32 {}
impl Order for f64 {}
impl Bitwise for bool {}
impl Equality for bool {}
impl Order for bool {}
impl Equality for char {}
impl Order for char {}
impl Equality for Ordering {}
impl Order for Ordering {}

macro_rules! operators {
    ($($name:ident<$($generic:ident: $bound:ident),*>($($operand:ident: $ty:ty),*) $value:block)*) => {$(
        #[inline(always)]
        pub fn $name<$($generic: $bound),*>($($operand: $ty),*) -> T $value
    )*};
}

operators! {
    add<T: Arithmetic>(a: T, b: T) { a.plus(b) }
    sub<T: Arithmetic>(a: T, b: T) { a.minus(b) }
    mul<T: Arithmetic>(a: T, b: T) { a.times(b) }
    div<T: Arithmetic>(a: T, b: T) { a.over(b) }
    rem<T: Arithmetic>(a: T, b: T) { a.modulo(b) }
    neg<T: Signed>(a: T) { a.negated() }
    bit_and<T: Bitwise>(a: T, b: T) { a & b }
    bit_or<T: Bitwise>(a: T, b: T) { a | b }
    bit_xor<T: Bitwise>(a: T, b: T) { a ^ b }
    bit_not<T: Bitwise>(a: T) { !a }
    shl<T: Shift, C: Shift>(a: T, count: C) { a.shifted_left(count.as_count()) }
    shr<T: Shift, C: Shift>(a: T, count: C) { a.shifted_right(count.as_count()) }
    assignable<T: Value>(a: T) { a }
}

macro_rules! comparisons {
    ($($name:ident $operator:tt),*) => {$(
        #[inline(always)]
        pub fn $name<T: Order + PartialOrd>(a: T, b: T) -> bool {
            match (a.half_rank(), b.half_rank()) {
                (Some((a, a_is_number)), Some((b, b_is_number))) => (a $operator b) & a_is_number & b_is_number,
                _ => a $operator b,
            }
        }
    )*};
}

comparisons!(lt <, le <=, gt >, ge >=);

/// Both sides have one type, since `PartialEq` between two types is written by hand.
#[inline(always)]
pub fn eq<T: Equality + PartialEq>(a: T, b: T) -> bool {
    a == b
}

#[inline(always)]
pub fn ne<T: Equality + PartialEq>(a: T, b: T) -> bool {
    a != b
}

/// Gives an index its type, and refuses a range that is not written as one.
#[inline(always)]
pub fn index(position: usize) -> usize {
    position
}
