//! Draws and compares values of any type, scalar by scalar.

use std::fmt::Debug;

use half::{bf16, f16};
use proptest::prelude::{BoxedStrategy, Strategy, any};
use proptest::prop_oneof;
use proptest::sample::select;

use crate::monoid::value::{Conversion, Outline, Part};
use crate::{Scalar, Value};

const FLOAT_EDGES: &[f64] = &[0.0, -0.0, 1.0, -1.0, 1e-30, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];

pub fn any_value<T: Value + Debug>() -> BoxedStrategy<T> {
    let outline = Outline::of::<T>();
    let scalars: Vec<_> = outline.scalars.iter().map(|(name, bytes)| any_scalar(name, bytes.len())).collect();
    scalars.prop_map(move |scalars| outline.unpack(&scalars.concat())).boxed()
}

fn any_scalar(name: &'static str, size: usize) -> BoxedStrategy<Vec<u8>> {
    let floats = prop_oneof![8 => (-4i8..=4).prop_map(f64::from), 20 => -4.0..4.0, 1 => select(FLOAT_EDGES)];
    let top = 1u128 << (8 * size - 1);
    let bits = match name {
        "f16" => floats.prop_map(|x| x.cast::<f16>().to_bits().into()).boxed(),
        "bf16" => floats.prop_map(|x| x.cast::<bf16>().to_bits().into()).boxed(),
        "f32" => floats.prop_map(|x| x.cast::<f32>().to_bits().into()).boxed(),
        "f64" => floats.prop_map(|x| x.to_bits().into()).boxed(),
        "bool" => (0..2u128).boxed(),
        "char" => any::<char>().prop_map(u128::from).boxed(),
        _ => prop_oneof![3 => 0..8u128, 3 => 0..=(top | (top - 1)), 1 => select(vec![top, top - 1, u128::MAX])].boxed(),
    };
    bits.prop_map(move |bits: u128| bits.to_le_bytes()[..size].to_vec()).boxed()
}

#[derive(Clone, Copy)]
enum Number {
    Signed(i128),
    Unsigned(u128),
    /// With its default tolerance.
    Float(f64, f64),
}

impl std::fmt::Display for Number {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Signed(x) => write!(formatter, "{x}"),
            Self::Unsigned(x) => write!(formatter, "{x}"),
            Self::Float(x, _) => write!(formatter, "{x}"),
        }
    }
}

/// The scalars of a value. A built-in monoid inside it counts as its results.
fn numbers<T: Value>(value: T) -> Vec<Number> {
    let outline = Outline::of::<T>();
    numbers_in(&outline.parts, &mut &outline.pack(value)[..])
}

fn numbers_in(parts: &[Part], packed: &mut &[u8]) -> Vec<Number> {
    let own = |part: &Part| match part {
        Part::Scalar(name, size) => vec![number(name, packed.split_off(..*size).expect("every scalar is packed"))],
        Part::BuiltIn(built_in, parts) => {
            let (start, fields) = (*packed, numbers_in(parts, packed));
            let show = |results: Conversion| numbers_in(&(results.fields)().parts, &mut &(results.convert)(start)[..]);
            built_in.results.map_or(fields, show)
        }
    };
    parts.iter().flat_map(own).collect()
}

fn number(name: &str, bytes: &[u8]) -> Number {
    let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte));
    let spare = 128 - 8 * bytes.len();
    match name {
        "f16" => Number::Float(f16::from_bits(bits as u16).into(), 0.1),
        "bf16" => Number::Float(bf16::from_bits(bits as u16).into(), 0.1),
        "f32" => Number::Float(f32::from_bits(bits as u32).into(), 1e-3),
        "f64" => Number::Float(f64::from_bits(bits as u64), 1e-9),
        _ if name.starts_with('i') => Number::Signed((bits << spare) as i128 >> spare),
        _ => Number::Unsigned(bits),
    }
}

/// `value`, with each finite `f32` and `f64` moved by up to 64 steps of its last digit.
pub fn nudged<T: Value>(value: T, random: &mut impl FnMut() -> u8) -> T {
    let outline = Outline::of::<T>();
    let (mut packed, mut start) = (outline.pack(value), 0);
    for (name, place) in &outline.scalars {
        let scalar = &mut packed[start..start + place.len()];
        if scalar.len() > 2 && matches!(number(name, scalar), Number::Float(x, _) if x.is_normal()) {
            scalar[0] ^= random() % 64;
        }
        start += place.len();
    }
    outline.unpack(&packed)
}

/// Whether arithmetic has broken down in both values. How far a NaN then spreads depends on the grouping, as
/// when a matrix with an infinite entry meets the zeros of the identity.
fn are_both_spoilt<T: Value>(a: T, b: T) -> bool {
    let holds = |value, test: fn(f64) -> bool| {
        numbers(value).iter().any(|number| matches!(*number, Number::Float(x, _) if test(x)))
    };
    let is_spoilt = |a, b| holds(a, f64::is_nan) && holds(b, |x| !x.is_finite());
    is_spoilt(a, b) || is_spoilt(b, a)
}

/// The largest finite magnitude among the scalars.
pub fn magnitude<T: Value>(value: T) -> f64 {
    let real = |number| match number {
        Number::Signed(x) => x as f64,
        Number::Unsigned(x) => x as f64,
        Number::Float(x, _) => x,
    };
    numbers(value).into_iter().map(real).filter(|x| x.is_finite()).map(f64::abs).fold(0.0, f64::max)
}

/// Describes the first scalar in which two values differ by more than rounding explains. `nearby` are values of
/// `a` for inputs that differ in their last digits. They show how far the computation magnifies a rounding.
pub fn difference<T: Value>((a, b): (T, T), nearby: &[T], tolerance: Option<f64>, scale: f64) -> Option<String> {
    let (are_spoilt, nearby) = (are_both_spoilt(a, b), Vec::from_iter(nearby.iter().map(|&value| numbers(value))));
    let agree = |position: usize, pair: (Number, Number)| match pair {
        (Number::Signed(a), Number::Signed(b)) => a == b,
        (Number::Unsigned(a), Number::Unsigned(b)) => a == b,
        (Number::Float(a, default), Number::Float(b, _)) if a.is_finite() && b.is_finite() => {
            let moves = |others: &Vec<Number>| matches!(others[position], Number::Float(c, _) if (a - c).abs() >= (a - b).abs());
            (a - b).abs() <= tolerance.unwrap_or(default) * scale.max(a.abs()).max(b.abs()) || nearby.iter().any(moves)
        }
        (Number::Float(a, _), Number::Float(b, _)) => a == b || are_spoilt,
        _ => false,
    };
    let mut pairs = numbers(a).into_iter().zip(numbers(b)).enumerate();
    let (position, (a, b)) = pairs.find(|&(position, pair)| !agree(position, pair))?;
    Some(format!("scalar {position} of the result is {a} on one side and {b} on the other"))
}
