//! The monoids that are timed. Those defined here stand for users' own.

use rayon::prelude::*;
use reduce_runtime::ops::*;
use reduce_runtime::{Number, ReduceOp, Scalar, monoid};

pub use super::monoids::Ema;
use super::report::Answer;

pub trait Job: ReduceOp {
    /// Peers know a job by this name.
    const NAME: &str;

    /// The number that is compared with the peers' answers.
    fn digest(output: Self::Output) -> f64;

    /// Whether no rounding can change an output.
    const IS_EXACT: bool;

    /// Every number of an output.
    fn numbers(output: Self::Output) -> Vec<f64> {
        vec![Self::digest(output)]
    }
}

pub fn answer<M: Job>(outputs: impl IntoIterator<Item = M::Output>) -> Answer {
    let (mut all, mut count) = (Answer { is_exact: M::IS_EXACT, ..Answer::default() }, 0.0);
    for output in outputs {
        all.numbers.extend(M::numbers(output));
        (all.digest, count) = (all.digest + M::digest(output), count + 1.0);
    }
    Answer { digest: all.digest / count, ..all }
}

pub fn widened<T: Scalar>(numbers: impl IntoIterator<Item = T>) -> Vec<f64> {
    numbers.into_iter().map(Scalar::cast).collect()
}

/// Runs a peer's loop with the instructions that ours has.
pub fn with_best_features<T>(work: impl FnMut() -> T) -> T {
    struct Work<F>(F);

    impl<T, F: FnMut() -> T> pulp::WithSimd for Work<F> {
        type Output = T;

        #[inline(always)]
        fn with_simd<S: pulp::Simd>(mut self, _: S) -> T {
            (self.0)()
        }
    }
    pulp::Arch::new().dispatch(Work(work))
}

#[inline(always)]
pub fn plain_loop<M: ReduceOp>(data: &[M::Input]) -> M {
    loop_from(data, 0)
}

#[inline(always)]
fn loop_from<M: ReduceOp>(data: &[M::Input], first: u64) -> M {
    let mut state = M::identity();
    for (index, &x) in (first..).zip(data) {
        state.accumulate(x, index);
    }
    state
}

/// The monoid's own scalar methods, on each thread's chunks.
pub fn rayon_fold<M: Job>(data: &[M::Input]) -> M {
    const CHUNK: usize = 1 << 14;
    if data.len() <= CHUNK {
        return plain_loop(data);
    }
    let fold = |(number, chunk): (usize, &[M::Input])| {
        with_best_features(
            #[inline(always)]
            || loop_from(chunk, (number * CHUNK) as u64),
        )
    };
    data.par_chunks(CHUNK).enumerate().map(fold).reduce(M::identity, |mut earlier, later| {
        earlier.join(later);
        earlier
    })
}

macro_rules! jobs {
    (exact: $is_exact:literal; $($name:literal: [$($generics:tt)*] $ty:ty, |$output:pat_param| $digest:expr $(, all $all:expr)?;)*) => {$(
        impl<$($generics)*> $crate::support::jobs::Job for $ty {
            const NAME: &str = $name;
            const IS_EXACT: bool = $is_exact;

            #[allow(unused_variables, reason = "the digest may use a part")]
            fn digest($output: Self::Output) -> f64 {
                reduce_runtime::Scalar::cast($digest)
            }

            $(fn numbers($output: Self::Output) -> Vec<f64> {
                $crate::support::jobs::widened($all)
            })?
        }
    )*};
}

pub(crate) use jobs;

jobs! {
    exact: true;
    "min": [T: Number] Min<T>, |min| min;
    "max": [T: Number] Max<T>, |max| max;
    "minmax": [T: Number] MinMax<T>, |(min, max)| min.cast::<f64>() + max.cast::<f64>(), all [min, max];
    "and": [] And<i32>, |bits| bits;
    "or": [] Or<i32>, |bits| bits;
    "xor": [] Xor<i32>, |bits| bits;
    "argmin": [T: Number] Position<T, false>, |index| index;
    "argmax": [T: Number] Position<T, true>, |index| index;
    "top": [T: Number, const K: usize] TopK<T, K>, |top| top.iter().map(|(_, x)| x.cast::<f64>()).sum::<f64>(), all top.iter().map(|(index, _)| index);
    "first-last-count": [T: Number] (First<T>, Last<T>, Count<T>), |(_, last, _)| last.unwrap_or(T::ZERO);
    "histogram": [T: Number, const BINS: usize] Histogram<T, BINS>, |bins| bins[7], all bins;
    "own-ordered-latest-4B": [] LatestGain, |latest| latest.0;
    "own-buckets-512B": [] Buckets, |buckets| buckets.0[3], all buckets.0;
}

jobs! {
    exact: false;
    "sum": [T: Number] Sum<T>, |sum| sum;
    "product": [T: Number] Product<T>, |product| product;
    "mean": [T: Number] Mean<T>, |mean| mean;
    "welford": [T: Number] Variance<T>, |(mean, variance)| variance, all [mean, variance];
    "logsumexp": [T: Number] LogSumExp<T>, |log| log;
    "norm2": [T: Number] Norm2<T>, |norm| norm;
    "compensated-sum": [T: Number] CompensatedSum<T>, |sum| sum;
    "nansum": [T: Number] SkipNan<Sum<T>>, |sum| sum;
    "covariance": [T: Number] Covariance<T>, |both| both.covariance(0);
    "stats": [] (Min<f32>, Max<f32>, Variance<f32>), |(min, max, (mean, variance))| min + max + variance, all [min, max, mean, variance];
    "ordered-sum": [T: Number] Reproducible<Sum<T>>, |sum| sum;
    "ordered-welford": [T: Number] Reproducible<Variance<T>>, |(mean, variance)| variance, all [mean, variance];
    "own-entropy-4B": [] Entropy, |entropy| entropy.nats;
    "own-ordered-ema-8B": [] Ema, |ema| ema;
    "own-signs-16B": [] Signs, |signs| signs.gains, all [signs.gains, signs.worst, signs.losses as f32];
    "own-ordered-drawdown-16B": [] Drawdown, |(largest, last)| largest + last;
    "own-powers-64B": [] Powers, |powers| powers.sums[1], all powers.sums;
    "own-ordered-filters": [const N: usize] Filters<N>, |filters| filters.values[7], all filters.values;
}

/// Wraps a built-in, and finishes to what the peers write.
macro_rules! finishing {
    ($name:ident[$($generics:tt)*][$($arguments:tt)*]($inner:ty) -> $output:ty, |$state:ident| $finish:expr $(; $($extra:tt)*)?) => {
        #[monoid]
        pub struct $name<$($generics)*>($inner);

        #[monoid]
        impl<$($generics)*> ReduceOp for $name<$($arguments)*> {
            type Input = T;
            type Output = $output;
            const COMMUTATIVE: bool = true;

            fn identity() -> Self {
                Self(<$inner>::identity())
            }
            fn accumulate(&mut self, x: T, index: u64) {
                self.0.accumulate(x, index);
            }
            fn join(&mut self, later: Self) {
                self.0.join(later.0);
            }
            fn fold_tile(tile: [T; 16], indices: reduce_runtime::TileIndices) -> Self {
                Self(<$inner>::fold_tile(tile, indices))
            }
            $($($extra)*)?
            fn finish(self) -> $output {
                let $state = self.0;
                $finish
            }
        }
    };
}

finishing!(Position[T: Number, const GREATEST: bool][T, GREATEST](ArgExtreme<T, GREATEST>) -> u64, |best| best.index().unwrap_or(0);
    fn ignores(&self, x: T, index: u64) -> bool {
        self.0.ignores(x, index)
    }
);
finishing!(Variance[T: Number][T](Welford<T>) -> (T::Real, T::Real), |stats| (stats.mean(), stats.variance(0)));

#[monoid(input = f32)]
pub struct Entropy {
    #[reduce(add, map = |p| if p > 0.0 { -p * p.ln() } else { 0.0 })]
    pub nats: f32,
}

/// The last element above zero, or zero.
#[monoid]
pub struct LatestGain(f32);

#[monoid]
impl ReduceOp for LatestGain {
    type Input = f32;

    fn identity() -> Self {
        Self(0.0)
    }
    fn accumulate(&mut self, x: f32, _index: u64) {
        self.join(Self(x));
    }
    fn join(&mut self, later: Self) {
        if later.0 > 0.0 {
            *self = later;
        }
    }
}

#[monoid(input = f32)]
pub struct Signs {
    #[reduce(add, filter = |x| x > 0.0)]
    gains: f32,
    #[reduce(min)]
    worst: f32,
    #[reduce(add, map = |x| u64::from(x < 0.0))]
    losses: u64,
}

#[monoid(input = f32)]
pub struct Powers {
    #[reduce(add, map = |x| powers(f64::from(x)))]
    sums: [f64; 8],
}

#[monoid]
fn powers(x: f64) -> [f64; 8] {
    let mut powers = [x; 8];
    for k in 1..8 {
        powers[k] = powers[k - 1] * x;
    }
    powers
}

#[monoid]
pub struct Buckets([u32; 128]);

#[monoid]
impl ReduceOp for Buckets {
    type Input = f32;
    const COMMUTATIVE: bool = true;

    fn identity() -> Self {
        Self([0; 128])
    }
    fn accumulate(&mut self, x: f32, _index: u64) {
        self.0[((x.to_bits() * 0x9e37_79b9) >> 25) as usize] += 1;
    }
    fn join(&mut self, later: Self) {
        for k in 0..128 {
            self.0[k] += later.0[k];
        }
    }
}

/// A bank of moving averages.
#[monoid]
pub struct Filters<const N: usize> {
    decays: [f32; N],
    values: [f32; N],
}

#[monoid]
impl<const N: usize> ReduceOp for Filters<N> {
    type Input = f32;

    fn identity() -> Self {
        Self { decays: [1.0; N], values: [0.0; N] }
    }
    fn accumulate(&mut self, x: f32, _index: u64) {
        for k in 0..N {
            let keep = 0.25 + k as f32 / (2 * N) as f32;
            self.decays[k] *= keep;
            self.values[k] = self.values[k].mul_add(keep, x);
        }
    }
    fn join(&mut self, later: Self) {
        for k in 0..N {
            self.decays[k] *= later.decays[k];
            self.values[k] = self.values[k].mul_add(later.decays[k], later.values[k]);
        }
    }
}

/// The largest fall from an earlier value, and the fall to the last one.
#[monoid]
pub struct Drawdown {
    high: f32,
    low: f32,
    fall: f32,
    last: f32,
}

#[monoid]
impl ReduceOp for Drawdown {
    type Input = f32;
    type Output = (f32, f32);

    fn identity() -> Self {
        Self { high: f32::NEG_INFINITY, low: f32::INFINITY, fall: 0.0, last: f32::NAN }
    }
    fn accumulate(&mut self, x: f32, _index: u64) {
        self.join(Self { high: x, low: x, fall: 0.0, last: x });
    }
    fn join(&mut self, later: Self) {
        self.fall = self.fall.max(later.fall).max(self.high - later.low);
        self.high = self.high.max(later.high);
        self.low = self.low.min(later.low);
        self.last = if later.last.is_nan() { self.last } else { later.last };
    }
    fn finish(self) -> (f32, f32) {
        (self.fall, self.high - self.last)
    }
}
