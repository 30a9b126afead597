//! States in any `serde` format, bit for bit, so that infinities and NaN survive JSON too.
//!
//! The built-in states implement `Serialize` and `Deserialize` this way. For your own, wrap the state
//! in [`Saved`], or put `#[serde(with = "reduce_runtime::saved")]` on a field that holds it.

mod built_ins;
mod version_1;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::Value;
use crate::monoid::value::{Outline, Part};

const VERSION: u32 = 2;

const _: () = assert!(cfg!(target_endian = "little"), "saved states are little-endian");

/// Any state or other value, in the exact form.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent, bound = "T: Value")]
pub struct Saved<T>(#[serde(with = "self")] pub T);

/// Every version has these three fields, since a format such as bincode cannot tell how many there are.
#[derive(Serialize, Deserialize)]
struct Form {
    version: u32,
    fields: String,
    /// The scalars, little-endian, and then the checksum, in hexadecimal.
    bytes: String,
}

/// Joins words, with a count for a run of one word.
fn spelled(words: &[String]) -> String {
    let spell = |run: &[String]| match run {
        [only] => only.clone(),
        _ => format!("{}*{}", run[0], run.len()),
    };
    words.chunk_by(String::eq).map(spell).collect::<Vec<_>>().join(" ")
}

/// The type of each scalar, with the name of each built-in around its own.
fn fields(parts: &[Part]) -> String {
    let word = |part: &Part| match part {
        Part::Scalar(name, _) => (*name).to_owned(),
        Part::BuiltIn(built_in, own) => {
            let element = built_in.element.map(|element| format!("<{}>", fields(&element().parts)));
            format!("{}{}({})", built_in.name, element.unwrap_or_default(), fields(own))
        }
    };
    spelled(&parts.iter().map(word).collect::<Vec<_>>())
}

fn checksum(fields: &str, scalars: &[u8]) -> [u8; 4] {
    crc32fast::hash(&[fields.as_bytes(), scalars].concat()).to_le_bytes()
}

/// Writes a value in the exact form.
///
/// # Errors
///
/// Those of the serializer.
pub fn serialize<T: Value, S: Serializer>(value: &T, serializer: S) -> Result<S::Ok, S::Error> {
    let outline = Outline::of::<T>();
    let (fields, mut bytes) = (fields(&outline.parts), outline.pack(*value));
    bytes.extend(checksum(&fields, &bytes));
    Form { version: VERSION, fields, bytes: hex::encode(bytes) }.serialize(serializer)
}

/// Reads what [`serialize`] wrote, in this release or an earlier one.
///
/// # Errors
///
/// When the data is of a later version, is the state of another type, or is damaged.
pub fn deserialize<'de, T: Value, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
    open(&Form::deserialize(deserializer)?).map_err(D::Error::custom)
}

fn open<T: Value>(form: &Form) -> Result<T, String> {
    let (outline, name) = (Outline::of::<T>(), std::any::type_name::<T>());
    let own = match form.version {
        1 => version_1::fields(&outline.parts),
        VERSION => fields(&outline.parts),
        other => return Err(format!("the state has version {other}, and this release reads 1 to {VERSION}")),
    };
    let bytes = hex::decode(&form.bytes).map_err(|error| format!("the state's bytes are damaged: {error}"))?;
    let scalars = match bytes.split_last_chunk() {
        _ if form.version == 1 => &bytes[..],
        Some((scalars, &sum)) if sum == checksum(&form.fields, scalars) => scalars,
        _ => return Err("the state is damaged: its checksum does not match".to_owned()),
    };
    if form.fields != own {
        return Err(format!("the state has the fields `{}`, and `{name}` has `{own}`", form.fields));
    }
    let value = if form.version == 1 {
        version_1::open(&outline, scalars)
    } else {
        Some(outline.unpack(scalars)).filter(|&value| outline.pack(value) == scalars)
    };
    value.ok_or_else(|| format!("the state's bytes are not a `{name}`"))
}
