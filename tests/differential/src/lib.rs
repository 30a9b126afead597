//! Compares generated bodies bit for bit: as plain Rust, under `#[monoid]`, with the feature
//! `sanitizer` as host C++ under the undefined-behaviour sanitizer of g++, and with `cuda` on a GPU.
//!
//! `DIFFERENTIAL_BODIES` and `DIFFERENTIAL_FIRST` choose the seeds when the crate is built.

#![cfg(test)]

mod back_ends;

use std::panic::catch_unwind;

use reduce_runtime::half::{bf16, f16};
use reduce_runtime::{ReduceOp, math, monoid};

type Words = [u64; 8];

/// The words, and the number of the body in its batch.
type Case = [u64; 9];

/// A NaN's sign and payload are outside the guarantee.
#[monoid]
fn settled(x: f64) -> f64 {
    if x.is_nan() { f64::NAN } else { x }
}

#[monoid]
fn folded(x: u128) -> u64 {
    x as u64 ^ ((x >> 64) as u64).rotate_left(17)
}

macro_rules! fixed {
    ($($name:ident = $function:ident($($argument:ident: $ty:ty),*);)*) => {
        /// What the language fixes, for plain Rust.
        #[allow(dead_code, reason = "a few bodies may not draw every method")]
        trait Fixed: reduce_runtime::Float + Into<f64> {
            $(fn $name(self, $($argument: $ty),*) -> Self { math::$function(self, $($argument),*) })*

            fn fixed_min(self, other: Self) -> Self {
                let (a, b): (f64, f64) = (self.into(), other.into());
                if b.is_nan() || (!a.is_nan() && a.total_cmp(&b).is_lt()) { self } else { other }
            }

            fn fixed_max(self, other: Self) -> Self {
                -(-self).fixed_min(-other)
            }
        }
    };
}

fixed! {
    fixed_exp = exp(); fixed_exp2 = exp2(); fixed_exp_m1 = exp_m1(); fixed_ln = ln(); fixed_log2 = log2();
    fixed_log10 = log10(); fixed_ln_1p = ln_1p(); fixed_tanh = tanh(); fixed_sin = sin(); fixed_cos = cos();
    fixed_powf = powf(exponent: Self); fixed_hypot = hypot(other: Self); fixed_powi = powi(exponent: i32);
}

impl Fixed for f32 {}
impl Fixed for f64 {}

/// A monoid whose `finish` runs one body on its one element, and the test of all its bodies.
macro_rules! batch {
    ($($position:literal $name:ident)*) => {
        #[monoid]
        struct Batch(Case);

        #[monoid]
        impl ReduceOp for Batch {
            type Input = Case;
            type Output = Words;

            fn identity() -> Self {
                Self([u64::MAX; 9])
            }
            fn accumulate(&mut self, case: Case, _index: u64) {
                self.0 = case;
            }
            fn join(&mut self, later: Self) {
                if later.0[8] != u64::MAX {
                    *self = later;
                }
            }
            fn finish(self) -> Words {
                let [a, b, c, d, e, f, g, h, body] = self.0;
                match body {
                    $($position => $name([a, b, c, d, e, f, g, h]),)*
                    _ => [0; 8],
                }
            }
        }

        #[test]
        fn agrees() {
            compare::<Batch>(&[$((stringify!($name), plain::$name)),*]);
        }
    };
}

#[allow(
    unused,
    unused_comparisons,
    unconditional_panic,
    arithmetic_overflow,
    clippy::all,
    reason = "the bodies are random"
)]
mod generated {
    use super::*;

    include!(concat!(env!("OUT_DIR"), "/bodies.rs"));
}

fn words(random: &mut fastrand::Rng) -> Words {
    let mut integer = || {
        let top = 1u64 << [7, 15, 31, 63][random.usize(..4)];
        let choices =
            [0, 1, u64::MAX, top, top - 1, top.wrapping_neg(), random.u64(..300), random.u64(..), random.u64(..)];
        choices[random.usize(..choices.len())]
    };
    let [a, b, c, d] = [(); 4].map(|()| integer());
    let mut float = || {
        let edges = [0.0, 0.5, 1.0, 2.5, f64::INFINITY, f64::NAN, 1e-310, 1e-40, 65520.0, 3.4e38, f64::MAX];
        let power = 2f64.powi([7, 8, 15, 31, 32, 63, 64, 127, 128][random.usize(..9)]);
        let choices = [
            edges[random.usize(..edges.len())],
            power,
            random.f64() * 10.0,
            random.f64() * 1e3,
            f64::from_bits(random.u64(..)),
        ];
        choices[random.usize(..choices.len())] * if random.bool() { 1.0 } else { -1.0 }
    };
    [
        a,
        b,
        c,
        d,
        float().to_bits(),
        float().to_bits(),
        (float() as f32).to_bits().into(),
        (float() as f32).to_bits().into(),
    ]
}

type Body = (&'static str, fn(Words) -> Words);

/// `None` stands for a panic or a fault.
fn compare<M: ReduceOp<Input = Case, Output = Words>>(bodies: &[Body]) {
    let mut random = fastrand::Rng::with_seed(0);
    let inputs: Vec<_> = (0..bodies.len() * 200).map(|number| (words(&mut random), number % bodies.len())).collect();
    let cases: Vec<Case> = inputs
        .iter()
        .map(|&(words, body)| std::array::from_fn(|at| *words.get(at).unwrap_or(&(body as u64))))
        .collect();
    let expected: Vec<_> = inputs.iter().map(|&(words, body)| catch_unwind(|| bodies[body].1(words)).ok()).collect();
    assert!(expected.iter().flatten().count() > cases.len() / 2, "most cases finish");
    for (back_end, results) in back_ends::run::<M>(&cases, &expected) {
        assert_eq!(results.len(), cases.len());
        let mut wrong = std::collections::BTreeMap::new();
        for ((result, expected), (words, body)) in results.iter().zip(&expected).zip(&inputs) {
            if result != expected {
                wrong.insert(bodies[*body].0, format!("{words:x?} gives {result:x?}, not {expected:x?}"));
            }
        }
        assert!(wrong.is_empty(), "as {back_end}: {wrong:#?}");
    }
}
