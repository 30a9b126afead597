//! How C spells the prelude's templates, and numbers.

use super::Translation;

impl Translation {
    /// A template with its arguments.
    pub(crate) fn instance(&self, template: &str, arguments: &[String]) -> String {
        format!("{template}<{}>", arguments.join(", "))
    }

    /// The same for a template of the prelude.
    pub(crate) fn prelude(&self, name: &str, arguments: &[String]) -> String {
        self.instance(&format!("rt::{name}"), arguments)
    }
}

/// A cast, since `u8(1)` alone would read as a declaration in some statements.
pub fn integer(c_type: &str, value: i128) -> String {
    match (i32::try_from(value), u64::try_from(value)) {
        (Ok(small), _) => format!("(({c_type}){small})"),
        (_, Ok(word)) => format!("(({c_type}){word}ull)"),
        _ if c_type == "i64" => format!("((i64){:#x}ull)", value as u64),
        _ => format!("(({c_type})rt::wide({:#x}ull, {:#x}ull))", (value >> 64) as u64, value as u64),
    }
}

pub fn single(x: f32) -> String {
    if x.is_finite() { format!("{x:?}f") } else { format!("rt::float_of<f32>({:#x}ull)", x.to_bits()) }
}

pub fn double(x: f64) -> String {
    if x.is_finite() { format!("{x:?}") } else { format!("rt::float_of<f64>({:#x}ull)", x.to_bits()) }
}

pub fn half(c_type: &str, bits: u16) -> String {
    format!("{c_type}{{{bits:#x}}}")
}
