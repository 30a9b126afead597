//! The built-ins' names in saved states, and their `serde` impls.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{deserialize, serialize};
use crate::value::{BuiltIn, Migration, Outline};
use crate::{Bits, Float, Number, ReduceOp, Value, ops};

macro_rules! built_ins {
    ($([$($generics:tt)*] $ty:ty => $name:expr $(, of $element:ty)? $(, was $old:ty)?;)*) => {$(
        impl<$($generics)*> $ty {
            pub(crate) const __BUILT_IN: Option<BuiltIn> = Some(BuiltIn {
                name: $name,
                element: built_ins!(@optional $(Outline::of::<$element>)?),
                version_1: built_ins!(@optional $(Migration {
                    fields: Outline::of::<$old>,
                    upgrade: |old| Self::from_version_1(Outline::of::<$old>().unpack(old)),
                })?),
            });
        }

        impl<$($generics)*> Serialize for $ty {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serialize(self, serializer)
            }
        }

        impl<'de, $($generics)*> Deserialize<'de> for $ty {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserialize(deserializer)
            }
        }
    )*};
    (@optional) => { None };
    (@optional $value:expr) => { Some($value) };
}

// These names are stored, so they never change.
built_ins! {
    [T: Value] ops::Count<T> => "Count";
    [T: Value] ops::First<T> => "First";
    [T: Value] ops::Last<T> => "Last";
    [T: Bits] ops::And<T> => "And";
    [T: Bits] ops::Or<T> => "Or";
    [T: Bits] ops::Xor<T> => "Xor";
    [T: Number] ops::Min<T> => "Min";
    [T: Number] ops::Max<T> => "Max";
    [T: Number, const GREATEST: bool] ops::ArgExtreme<T, GREATEST> => if GREATEST { "ArgMax" } else { "ArgMin" };
    [T: Number, const K: usize] ops::TopK<T, K> => "TopK";
    [T: Number, const BINS: usize] ops::Histogram<T, BINS> => "Histogram", of T;
    [T: Number] ops::CompensatedSum<T> => "CompensatedSum", of T;
    [T: Number] ops::Norm2<T> => "Norm2", of T;
    [T: Number, A: Number] ops::Sum<T, A> => "Sum", of T;
    [T: Number, A: Number] ops::Product<T, A> => "Product", of T, was A;
    [T: Number] ops::LogSumExp<T> => "LogSumExp", of T, was (T::Real, T::Real);
    [T: Number, A: Float] ops::Mean<T, A> => "Mean", of T, was (u64, A);
    [T: Number, A: Float] ops::Welford<T, A> => "Welford", of T, was (u64, A, A, A);
    [T: Number, A: Float] ops::Covariance<T, A> => "Covariance", of T, was ((u64, A, A, A), (u64, A, A, A), A);
    [M: ReduceOp] ops::Reproducible<M> => "Reproducible";
    [M: ReduceOp] ops::SkipNan<M> => "SkipNan";
    [M: ReduceOp] ops::Masked<M> => "Masked";
}
