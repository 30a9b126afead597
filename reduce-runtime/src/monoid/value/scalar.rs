//! Numbers, `bool`, `char` and `Ordering` as values.

use std::cmp::Ordering;

use half::{bf16, f16};

use super::{Layout, Load, Outline, Store, Value};
use crate::translate::Translation;
use crate::translate::spelling::{self, integer};

macro_rules! scalars {
    (@any_bits bool) => { false };
    (@any_bits char) => { false };
    (@any_bits Ordering) => { false };
    (@any_bits $number:ident) => { true };
    ($($ty:ident as $c:expr, |$value:ident| $literal:expr, |$to:ident| $store:expr, |$from:ident| $load:expr;)*) => {$(
        // SAFETY: one scalar of the type's own size is moved, and the C type has that size.
        #[allow(clippy::unnecessary_cast)]
        unsafe impl Value for $ty {
            const LAYOUT: Layout = Layout {
                takes_any_bits: scalars!(@any_bits $ty),
                has_floats: matches!(stringify!($ty).as_bytes(), [b'f', ..] | [b'b', b'f', ..]),
                ..Layout::scalar(size_of::<$ty>())
            };

            fn c_type(out: &mut Translation) -> String {
                out.scalar($c, size_of::<$ty>())
            }

            fn outline(out: &mut Outline) {
                out.scalar(stringify!($ty), size_of::<$ty>());
            }

            fn c_literal(self, _: &mut Translation) -> String {
                let $value = self;
                $literal
            }

            #[inline(always)]
            fn store(self, $to: &mut Store<'_>) {
                let $value = self;
                $store
            }

            #[inline(always)]
            fn load($from: &mut Load<'_>) -> Self {
                $load
            }
        }
    )*};
}

macro_rules! integers {
    ($($ty:ident),*; $($word:ident as $c:literal),*) => {
        scalars! {
            $($ty as stringify!($ty), |x| integer(stringify!($ty), x as i128), |to| to.scalar(x), |from| from.scalar();)*
            $($word as $c, |x| integer($c, x as i128), |to| to.word(x as u64), |from| from.word() as $word;)*
        }
    };
}

const _: () = assert!(size_of::<usize>() == 8, "reduce-runtime needs a 64-bit target");

integers!(u8, u16, u32, u128, i8, i16, i32, i128; u64 as "u64", i64 as "i64", usize as "u64", isize as "i64");

scalars! {
    f32 as "f32", |x| spelling::single(x), |to| to.scalar(x), |from| from.scalar();
    f64 as "f64", |x| spelling::double(x), |to| to.scalar(x), |from| from.scalar();
    f16 as "f16", |x| spelling::half("f16", x.to_bits()), |to| to.scalar(x), |from| from.scalar();
    bf16 as "bf16", |x| spelling::half("bf16", x.to_bits()), |to| to.scalar(x), |from| from.scalar();
    bool as "bool", |x| x.to_string(), |to| to.scalar(u8::from(x)), |from| from.scalar::<u8>() != 0;
    char as "u32", |x| integer("u32", x as i128), |to| to.scalar(u32::from(x)),
        |from| char::from_u32(from.scalar()).unwrap_or_default();
    Ordering as "i8", |x| integer("i8", x as i128), |to| to.scalar(x as i8), |from| from.scalar::<i8>().cmp(&0);
}
