//! Conversions between scalars: `cast`, `From`, `into`, bytes, and the half floats' own.

use std::marker::PhantomData;

use half::{bf16, f16};

use super::twins::prelude_slot;
use crate::translate::twin::{ByPath, ByValue, Everyone, Implementors, Prelude, Twin};
use crate::translate::{Callable, Translation};
use crate::{Number, Scalar, Value};

/// Every conversion goes through the widest type of its source's kind, which LLVM sees through.
pub trait Convert: Copy {
    fn convert<T: Convert>(self) -> T;
    fn of_unsigned(x: u128) -> Self;
    fn of_signed(x: i128) -> Self;
    fn of_single(x: f32) -> Self;
    fn of_double(x: f64) -> Self;
}

macro_rules! convert {
    ($($($ty:ty),* => |$this:ident| $of:ident($widened:expr), |$x:ident| $narrowed:expr;)*) => {$($(
        #[allow(clippy::unnecessary_cast)]
        impl Convert for $ty {
            #[inline(always)]
            fn convert<T: Convert>(self) -> T {
                let $this = self;
                T::$of($widened)
            }

            convert!(@of $x, $narrowed, of_unsigned u128, of_signed i128, of_single f32, of_double f64);
        }
    )*)*};
    (@of $x:ident, $narrowed:expr, $($name:ident $source:ty),*) => {$(
        #[inline(always)]
        fn $name($x: $source) -> Self {
            $narrowed
        }
    )*};
}

convert! {
    u8, u16, u32, u64, u128, usize => |x| of_unsigned(x as u128), |x| x as Self;
    i8, i16, i32, i64, i128, isize => |x| of_signed(x as i128), |x| x as Self;
    f32 => |x| of_single(x), |x| x as Self;
    f64 => |x| of_double(x), |x| x as Self;
    f16 => |x| of_single(widen(x)), |x| Self::from_f32_const(x as f32);
    bf16 => |x| of_single(f32::from_bits(u32::from(x.to_bits()) << 16)), |x| Self::from_f32_const(x as f32);
    bool => |x| of_unsigned(x as u128), |x| x as u8 != 0;
    char => |x| of_unsigned(x as u128), |x| Self::from_u32(x as u32).unwrap_or_default();
}

/// Unlike `f16::to_f32`, this has no branch or feature test to stop a loop from vectorising.
#[inline(always)]
fn widen(x: f16) -> f32 {
    let bits = i32::from(x.to_bits() as i16) << 13;
    let magnitude = bits & 0x0fff_e000;
    let subnormal = (f32::from_bits((magnitude + (113 << 23)) as u32) - f32::from_bits(113 << 23)).to_bits() as i32;
    let normal = magnitude + if magnitude >= 31 << 23 { 224 << 23 } else { 112 << 23 };
    f32::from_bits(((bits & i32::MIN) | if magnitude < 1 << 23 { subnormal } else { normal }) as u32)
}

/// The prelude's function of the same name, told the type that it returns.
#[derive(Debug)]
pub struct Returning<T>(PhantomData<T>);

// SAFETY: the C function has the meaning of the twin that takes this slot.
unsafe impl<T: Value> Callable for Returning<T> {
    fn c_name(out: &mut Translation, name: &str) -> String {
        let is_cast =
            ["from", "into", "as_ref", "valid_char", "to_f32", "to_f64", "from_f32", "from_f64"].contains(&name);
        let (function, ty) = (Prelude::c_name(out, if is_cast { "cast" } else { name }), T::c_type(out));
        out.instance(&function, &[ty])
    }
}

/// The slot of a conversion to `T`, which plain Rust finds on `Owner`.
pub type Conversion<T, Owner, Step = ByValue> = Twin<Returning<T>, Owner, Step, Everyone>;

pub trait CastMethods: Convert {
    #[inline(always)]
    fn cast_marked_with_monoid<T: Number>(self, _: Twin<Returning<T>, Self, ByValue, Implementors>) -> T {
        self.convert()
    }
}

impl<T: Convert> CastMethods for T {}

#[diagnostic::on_unimplemented(
    message = "a monoid cannot convert `{T}` to `{Self}` with `From`",
    note = "use `as` or `.cast()` between numbers, `#[monoid] impl From` for your own types, or `map` on a field"
)]
pub trait FromMethods<T>: Value {
    /// What stands for the conversion in a slot.
    type Function: Callable;

    fn converted(x: T) -> Self;

    #[inline(always)]
    fn from_marked_with_monoid(x: T, _: Twin<Self::Function, Self, ByValue, Everyone>) -> Self {
        Self::converted(x)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Scalar, U: Value + Convert + From<T>> FromMethods<T> for U {
    type Function = Returning<U>;

    #[inline(always)]
    fn converted(x: T) -> Self {
        x.convert()
    }
}

macro_rules! reflexive {
    ($([$($generics:tt)*] $ty:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> FromMethods<Self> for $ty {
            type Function = Returning<Self>;

            #[inline(always)]
            fn converted(x: Self) -> Self {
                x
            }
        }
    )*};
}

reflexive! {
    [T: Value, const N: usize] [T; N];
    [] ();
    [A: Value, B: Value] (A, B);
    [] std::num::TryFromIntError;
    [] std::array::TryFromSliceError;
}

pub trait IntoMethods: Value {
    #[inline(always)]
    fn into_marked_with_monoid<T: FromMethods<Self>>(self, _: Twin<T::Function, Self, ByPath, Everyone>) -> T {
        T::converted(self)
    }
}

impl<T: Value> IntoMethods for T {}

/// A number's bytes. Every supported machine is little-endian.
pub trait BytesMethods: Value {
    type Bytes;

    fn to_le_bytes_marked_with_monoid(self, _: prelude_slot!(ByValue Concrete)) -> Self::Bytes;
    fn to_be_bytes_marked_with_monoid(self, _: prelude_slot!(ByValue Concrete)) -> Self::Bytes;
    fn to_ne_bytes_marked_with_monoid(self, _: prelude_slot!(ByValue Concrete)) -> Self::Bytes;
    fn from_le_bytes_marked_with_monoid(bytes: Self::Bytes, _: Conversion<Self, Self>) -> Self;
    fn from_be_bytes_marked_with_monoid(bytes: Self::Bytes, _: Conversion<Self, Self>) -> Self;
    fn from_ne_bytes_marked_with_monoid(bytes: Self::Bytes, _: Conversion<Self, Self>) -> Self;
}

macro_rules! bytes {
    ($($ty:ty),*) => {$(
        impl BytesMethods for $ty {
            type Bytes = [u8; size_of::<$ty>()];

            bytes!(@orders le be ne);
        }
    )*};
    (@orders $($order:ident)*) => {pastey::paste! {$(
        #[inline(always)]
        fn [<to_ $order _bytes_marked_with_monoid>](self, _: prelude_slot!(ByValue Concrete)) -> Self::Bytes {
            self.[<to_ $order _bytes>]()
        }

        #[inline(always)]
        fn [<from_ $order _bytes_marked_with_monoid>](bytes: Self::Bytes, _: Conversion<Self, Self>) -> Self {
            Self::[<from_ $order _bytes>](bytes)
        }
    )*}};
}

bytes!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize, f16, bf16, f32, f64);

pub trait HalfMethods: Number {
    #[inline(always)]
    fn to_f32_marked_with_monoid(self, _: Conversion<f32, Self>) -> f32 {
        self.convert()
    }

    #[inline(always)]
    fn to_f64_marked_with_monoid(self, _: Conversion<f64, Self>) -> f64 {
        self.convert()
    }

    #[inline(always)]
    fn from_f32_marked_with_monoid(x: f32, _: Conversion<Self, Self>) -> Self {
        x.convert()
    }

    #[inline(always)]
    fn from_f64_marked_with_monoid(x: f64, _: Conversion<Self, Self>) -> Self {
        x.convert()
    }
}

impl HalfMethods for f16 {}
impl HalfMethods for bf16 {}
