//! Correct code gives no warning.

#![deny(warnings, missing_docs, unused, unreachable_pub, unused_qualifications)]
#![forbid(unsafe_code)]

use reduce_runtime::{ReduceOp, monoid, reduce};

#[monoid]
fn halved(x: f32) -> f32 {
    x / 2.0
}

/// A derived monoid.
#[monoid(input = f32)]
#[derive(Clone, Copy, Debug)]
pub struct Halves(#[reduce(add, map = halved)] f32);

#[monoid]
struct Count(u64);

#[monoid]
impl ReduceOp for Count {
    type Input = f32;

    fn identity() -> Self {
        Self(0)
    }
    fn accumulate(&mut self, _: f32, _: u64) {
        self.0 += 1;
    }
    fn join(&mut self, later: Self) {
        self.0 += later.0;
    }
}

fn main() {
    let (halves, count) = reduce::<(Halves, Count)>(&[1.0, 3.0]);
    assert_eq!((halves.0, count.0), (2.0, 2));
}
