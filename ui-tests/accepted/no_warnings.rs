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

/// A trait with a method of its own.
#[monoid]
pub trait Doubled {
    /// The value.
    fn read(&self, scale: impl Fn(f32) -> f32) -> f32;

    /// Twice that.
    fn doubled(&self) -> f32 {
        self.read(|x| x + x)
    }
}

#[monoid]
impl Doubled for Halves {
    fn read(&self, scale: impl Fn(f32) -> f32) -> f32 {
        let mut parts = [self.0, 0.0].into_iter();
        scale(parts.next().unwrap_or_default())
    }
}

fn main() {
    let (halves, count) = reduce::<(Halves, Count)>(&[1.0, 3.0]);
    assert_eq!((halves.doubled(), count.0), (4.0, 2));
}
