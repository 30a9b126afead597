//! Compares generated bodies bit for bit: as plain Rust, under `#[monoid]`, with the feature
//! `sanitizer` as host C++ under the undefined-behaviour sanitizer of g++, and with `cuda` on a GPU.
//!
//! `DIFFERENTIAL_BODIES` and `DIFFERENTIAL_FIRST` choose the seeds when the crate is built.

#![cfg(test)]

mod back_ends;

use std::panic::catch_unwind;

include!("prelude.rs");

/// The words, and the number of the body in its batch.
type Case = [u64; 9];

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
                    $($position => $name::body([a, b, c, d, e, f, g, h]),)*
                    _ => [0; 8],
                }
            }
        }

        #[test]
        fn agrees() {
            compare::<Batch>(&[$((stringify!($name), $name::plain::body)),*]);
        }
    };
}

#[allow(
    unused,
    const_item_mutation,
    nonstandard_style,
    unused_comparisons,
    irrefutable_let_patterns,
    unconditional_panic,
    arithmetic_overflow,
    clippy::all,
    reason = "the bodies are random"
)]
mod generated {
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
