//! What both sweeps of scans, windows and maps share.

use reduce_runtime::ops::{Count, Welford};
use reduce_runtime::{Number, ReduceOp, TILE, TileIndices, monoid};

use super::report::Answer;

/// Only the variance, so that a result is one number.
#[monoid]
pub struct Spread<T: Number>(Welford<T>);

#[monoid]
impl<T: Number> ReduceOp for Spread<T> {
    type Input = T;
    type Output = T::Real;

    fn identity() -> Self {
        Self(Welford::identity())
    }
    fn accumulate(&mut self, x: T, index: u64) {
        self.0.accumulate(x, index);
    }
    fn join(&mut self, later: Self) {
        self.0.join(later.0);
    }
    fn finish(self) -> T::Real {
        self.0.variance(0)
    }
    fn fold_tile(tile: [T; TILE], indices: TileIndices) -> Self {
        Self(Welford::fold_tile(tile, indices))
    }
}

/// The same by the textbook's update, as the peers have it, with no guard against overflow or cancellation.
#[monoid]
pub struct PlainSpread<T: reduce_runtime::Float> {
    count: T,
    mean: T,
    squares: T,
}

#[monoid]
impl<T: reduce_runtime::Float> ReduceOp for PlainSpread<T> {
    type Input = T;
    type Output = T;

    fn identity() -> Self {
        Self { count: T::ZERO, mean: T::ZERO, squares: T::ZERO }
    }
    fn accumulate(&mut self, x: T, _index: u64) {
        let distance = x - self.mean;
        self.count += T::ONE;
        self.mean += distance / self.count;
        self.squares += distance * (x - self.mean);
    }
    fn join(&mut self, later: Self) {
        let (count, distance) = (self.count + later.count, later.mean - self.mean);
        let share = later.count / count.max(T::ONE);
        let squares = self.squares + later.squares + distance * distance * self.count * share;
        *self = Self { count, mean: self.mean + distance * share, squares };
    }
    fn finish(self) -> T {
        self.squares / self.count
    }
}

/// Sums that a wrong or misplaced result changes. Reading back every result would take longer than the benchmark.
#[monoid(input = T)]
pub struct Fingerprint<T: Number> {
    #[reduce(add, map = |x| x.cast::<f64>().abs())]
    magnitude: f64,
    #[reduce(add, map = |x, index| x.cast::<f64>().abs() * (index % 251) as f64 / 125.0)]
    placed: f64,
    count: Count<T>,
}

impl<T: Number> Fingerprint<T> {
    /// A peer's digest is the mean magnitude of its results.
    pub fn answer(self) -> Answer {
        Answer {
            digest: self.magnitude / self.count.finish() as f64,
            numbers: vec![self.magnitude, self.placed],
            is_exact: false,
        }
    }
}

pub fn spelled_shape(shape: &[usize], axis: usize) -> String {
    format!("{} axis{axis}", Vec::from_iter(shape.iter().map(|&len| super::spelled(len))).join("x"))
}
