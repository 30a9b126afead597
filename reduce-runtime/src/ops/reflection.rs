//! What saved states and the law checker know about each built-in, wherever a user's state holds one.

// A saved state names the monoid for real numbers that these four hold.
use super::arithmetic::{Norm2, Sum};
use super::mean::Mean;
use super::product::Product;
use super::*;
use crate::monoid::value::{BuiltIn, Conversion, Outline, packed};
use crate::{Bits, Float, Number, ReduceOp, Value};

macro_rules! built_ins {
    ($(
        [$($generics:tt)*] $ty:ty => $name:expr $(, of $element:ty)? $(, was $old:ty, shows |$state:ident| -> $shown:ty $show:block)?;
    )*) => {$(
        impl<$($generics)*> $ty {
            pub(crate) const __BUILT_IN: Option<BuiltIn> = Some(BuiltIn {
                name: $name,
                element: built_ins!(@optional $(Outline::of::<$element>)?),
                version_1: built_ins!(@optional $(Conversion {
                    fields: Outline::of::<$old>,
                    convert: |old| Self::from_version_1(Outline::of::<$old>().unpack(old)),
                })?),
                results: built_ins!(@optional $(Conversion {
                    fields: Outline::of::<$shown>,
                    convert: |own| {
                        let $state: Self = Outline::of::<Self>().unpack(own);
                        packed::<$shown>($show)
                    },
                })?),
            });
        }
    )*};
    (@optional) => { None };
    (@optional $value:expr) => { Some($value) };
}

fn moments<T: Number, A: Float>(stats: Welford<T, A>) -> (u64, A, A) {
    (stats.count(), stats.mean(), stats.variance(0))
}

/// Calls a macro with a row for each built-in. The names are stored, so they never change.
macro_rules! for_built_ins {
    ($then:ident) => {
        $then! {
            [T: Value] Count<T> => "Count";
            [T: Value] First<T> => "First";
            [T: Value] Last<T> => "Last";
            [T: Bits] And<T> => "And";
            [T: Bits] Or<T> => "Or";
            [T: Bits] Xor<T> => "Xor";
            [T: Number] Min<T> => "Min";
            [T: Number] Max<T> => "Max";
            [T: Number, const GREATEST: bool] ArgExtreme<T, GREATEST> => if GREATEST { "ArgMax" } else { "ArgMin" };
            [T: Number, const K: usize, const GREATEST: bool] TopK<T, K, GREATEST> => if GREATEST { "TopK" } else { "BottomK" };
            [T: Number, const REGISTERS: usize] ApproxDistinct<T, REGISTERS> => "ApproxDistinct", of T;
            [T: Number, const BINS: usize] ApproxQuantiles<T, BINS> => "ApproxQuantiles", of T;
            [T: Number, const BINS: usize] Histogram<T, BINS> => "Histogram", of T;
            [T: Number] CompensatedSum<T> => "CompensatedSum", of T;
            [T: Number] Norm2<T> => "Norm2", of T;
            [T: Number, A: Number] Sum<T, A> => "Sum", of T;
            [T: Number, A: Number] Product<T, A> => "Product", of T, was A, shows |product| -> A { product.finish() };
            [T: Number] LogSumExp<T> => "LogSumExp", of T, was (T::Real, T::Real), shows |log| -> T::Real { log.finish() };
            [T: Number, A: Float] Mean<T, A> => "Mean", of T, was (u64, A), shows |mean| -> A { mean.finish() };
            [T: Number, A: Float] Welford<T, A> => "Welford", of T, was (u64, A, A, A), shows |stats| -> (u64, A, A) { moments(stats) };
            [T: Number, A: Float] Covariance<T, A> => "Covariance", of T, was ((u64, A, A, A), (u64, A, A, A), A),
                shows |both| -> ((u64, A, A), (u64, A, A), A) { (moments(both.x()), moments(both.y()), both.covariance(0)) };
            [M: ReduceOp] Reproducible<M> => "Reproducible";
            [M: ReduceOp] SkipNan<M> => "SkipNan";
            [M: ReduceOp] Masked<M> => "Masked";
        }
    };
}

#[cfg(feature = "serde")]
pub(crate) use for_built_ins;

for_built_ins!(built_ins);
