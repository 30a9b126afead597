//! Opens version 1, which had no names and no checksum, and in which five built-ins had other fields.

use std::ops::Range;

use super::spelled;
use crate::Value;
use crate::monoid::value::{BuiltIn, Conversion, Outline, Part};

/// The type and the size of each scalar that version 1 wrote.
fn scalars(parts: &[Part]) -> Vec<(&'static str, usize)> {
    let own = |part: &Part| match part {
        Part::Scalar(name, size) => vec![(*name, *size)],
        Part::BuiltIn(BuiltIn { version_1: Some(old), .. }, _) => scalars(&(old.fields)().parts),
        Part::BuiltIn(_, parts) => scalars(parts),
    };
    parts.iter().flat_map(own).collect()
}

pub fn fields(parts: &[Part]) -> String {
    spelled(&scalars(parts).iter().map(|(name, _)| name.to_string()).collect::<Vec<_>>())
}

/// Today's packed bytes, as they are built.
#[derive(Default)]
struct Upgraded {
    bytes: Vec<u8>,
    /// Those that were copied, and not computed.
    copied: Vec<Range<usize>>,
}

impl Upgraded {
    /// `None` when `old` is too short.
    fn extend(&mut self, parts: &[Part], old: &mut &[u8]) -> Option<()> {
        for part in parts {
            match part {
                Part::Scalar(_, size) => {
                    self.copied.push(self.bytes.len()..self.bytes.len() + size);
                    self.bytes.extend(old.split_off(..*size)?);
                }
                Part::BuiltIn(BuiltIn { version_1: Some(Conversion { fields, convert }), .. }, _) => {
                    let size: usize = scalars(&fields().parts).iter().map(|(_, size)| size).sum();
                    self.bytes.extend(convert(old.split_off(..size)?));
                }
                Part::BuiltIn(_, parts) => self.extend(parts, old)?,
            }
        }
        Some(())
    }
}

/// `None` when the bytes have the wrong length, or hold a `bool`, a `char` or an enum that is none.
pub fn open<T: Value>(outline: &Outline, mut old: &[u8]) -> Option<T> {
    let mut upgraded = Upgraded::default();
    upgraded.extend(&outline.parts, &mut old)?;
    let value = outline.unpack(&upgraded.bytes);
    // A built-in under a `None` was upgraded from zeros, and is stored as zeros again.
    let again = outline.pack(value);
    let is_valid = upgraded.copied.into_iter().all(|range| again[range.clone()] == upgraded.bytes[range]);
    (old.is_empty() && is_valid).then_some(value)
}
