//! States in any `serde` format, bit for bit, so that infinities and NaN survive JSON too.
//!
//! The built-in states implement `Serialize` and `Deserialize` this way. For your own, wrap the state
//! in [`Saved`], or put `#[serde(with = "reduce_runtime::saved")]` on a field that holds it.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::value::Outline;
use crate::{Bits, Float, Number, ReduceOp, Value, ops};

const VERSION: u32 = 1;

const _: () = assert!(cfg!(target_endian = "little"), "saved states are little-endian");

/// Any state or other value, in the exact form.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent, bound = "T: Value")]
pub struct Saved<T>(#[serde(with = "self")] pub T);

#[derive(Serialize, Deserialize)]
struct Form {
    version: u32,
    /// The type of each scalar, with a count for a run of one type.
    fields: String,
    /// The scalars, little-endian, in hexadecimal.
    bytes: String,
}

fn fields(outline: &Outline) -> String {
    let runs = outline.scalars.chunk_by(|a, b| a.0 == b.0);
    let spell =
        |run: &[(&str, _)]| if run.len() == 1 { run[0].0.to_owned() } else { format!("{}*{}", run[0].0, run.len()) };
    runs.map(spell).collect::<Vec<_>>().join(" ")
}

/// Writes a value in the exact form.
///
/// # Errors
///
/// Those of the serializer.
pub fn serialize<T: Value, S: Serializer>(value: &T, serializer: S) -> Result<S::Ok, S::Error> {
    let outline = Outline::of::<T>();
    Form { version: VERSION, fields: fields(&outline), bytes: hex::encode(outline.pack(*value)) }.serialize(serializer)
}

/// Reads what [`serialize`] wrote.
///
/// # Errors
///
/// When the data is of a later version, has other fields than `T`, or is damaged.
pub fn deserialize<'de, T: Value, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
    let (form, outline) = (Form::deserialize(deserializer)?, Outline::of::<T>());
    if form.version != VERSION {
        return Err(D::Error::custom(format!(
            "the state has version {}, and this release reads {VERSION}",
            form.version
        )));
    }
    let (own, name) = (fields(&outline), std::any::type_name::<T>());
    if form.fields != own {
        return Err(D::Error::custom(format!("the state has the fields `{}`, and `{name}` has `{own}`", form.fields)));
    }
    let bytes = hex::decode(&form.bytes)
        .map_err(|error| D::Error::custom(format!("the state's bytes are damaged: {error}")))?;
    let value = outline.unpack(&bytes);
    (outline.pack(value) == bytes)
        .then_some(value)
        .ok_or_else(|| D::Error::custom(format!("the state's bytes are not a `{name}`")))
}

macro_rules! built_ins {
    ($([$($generics:tt)*] $($ty:ty),*;)*) => {$(built_ins!(@each [$($generics)*] $($ty),*);)*};
    (@each $generics:tt $($ty:ty),*) => {$(built_ins!(@one $generics $ty);)*};
    (@one [$($generics:tt)*] $ty:ty) => {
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
    };
}

built_ins! {
    [T: Value] ops::Count<T>, ops::First<T>, ops::Last<T>;
    [T: Bits] ops::And<T>, ops::Or<T>, ops::Xor<T>;
    [T: Number] ops::Min<T>, ops::Max<T>, ops::LogSumExp<T>, ops::CompensatedSum<T>, ops::Norm2<T>;
    [T: Number, A: Number] ops::Sum<T, A>, ops::Product<T, A>;
    [T: Number, A: Float] ops::Mean<T, A>, ops::Welford<T, A>, ops::Covariance<T, A>;
    [T: Number, const GREATEST: bool] ops::ArgExtreme<T, GREATEST>;
    [T: Number, const N: usize] ops::TopK<T, N>, ops::Histogram<T, N>;
    [M: ReduceOp] ops::Reproducible<M>, ops::SkipNan<M>, ops::Masked<M>;
}
