//! Monoids whose size a user chooses, written as a user would write them.

use reduce_runtime::ops::{ApproxDistinct, ApproxQuantiles, LogSumExp, TopK};
use reduce_runtime::{Number, ReduceOp, monoid};

use super::jobs::jobs;

/// Calls a method with each of several const arguments.
macro_rules! sweep {
    ($pool:ident.$method:ident$arguments:tt: $($size:literal),*) => {$($pool.$method::<$size>$arguments;)*};
}

pub(crate) use sweep;

#[monoid]
pub fn hash(x: u32) -> u64 {
    let x = u64::from(x) * 0x9e37_79b9_7f4a_7c15;
    (x ^ x >> 32) * 0xd6e8_feb8_6659_fd93
}

/// A monoid of one array, from its update and its join of one slot.
macro_rules! tables {
    ($($(#[$doc:meta])* $name:ident: $input:ty => $slot:ty, |$this:ident, $x:ident| $update:block, |$a:ident, $b:ident| $join:expr;)*) => {$(
        $(#[$doc])*
        #[monoid]
        pub struct $name<const N: usize>(pub [$slot; N]);

        #[monoid]
        impl<const N: usize> ReduceOp for $name<N> {
            type Input = $input;
            const COMMUTATIVE: bool = true;

            fn identity() -> Self {
                Self([Number::ZERO; N])
            }
            fn accumulate(&mut $this, $x: $input, _index: u64) $update
            fn join(&mut self, later: Self) {
                for k in 0..N {
                    let ($a, $b) = (self.0[k], later.0[k]);
                    self.0[k] = $join;
                }
            }
        }
    )*};
}

tables! {
    /// For an `N` that divides 256.
    ByteCounts: u8 => u64, |self, x| { self.0[usize::from(x) / (256 / N)] += 1 }, |a, b| a + b;
    HashCounts: i32 => u64, |self, x| { self.0[(((hash(x as u32) >> 32) * N as u64) >> 32) as usize] += 1 }, |a, b| a + b;
    /// For an `N` that is a power of two.
    HyperLogLog: i32 => u8, |self, x| {
        let hash = hash(x as u32);
        let (k, rank) = ((hash >> (64 - N.ilog2())) as usize, (hash << N.ilog2() | 1).leading_zeros() as u8 + 1);
        self.0[k] = self.0[k].max(rank);
    }, |a, b| a.max(b);
    /// Its slots round, so threads cannot share them.
    FloatBins: f32 => f32, |self, x| { self.0[(((hash(x.to_bits()) >> 32) * N as u64) >> 32) as usize] += x }, |a, b| a + b;
}

jobs! {
    exact: true;
    "byte-counts": [const N: usize] ByteCounts<N>, |counts| counts.0[7], all counts.0;
    "hash-counts": [const N: usize] HashCounts<N>, |counts| counts.0[7], all counts.0;
    "hyperloglog": [const N: usize] HyperLogLog<N>, |sketch| sketch.0[7], all sketch.0;
    "distinct": [const N: usize] ApproxDistinct<i32, N>, |sketch| sketch.estimate();
    "quantiles": [] ApproxQuantiles<f32>, |sketch| sketch.quantile(0.5), all (0..=100).map(|n| sketch.quantile(f64::from(n) / 100.0));
}

jobs! {
    exact: false;
    "float-bins": [const N: usize] FloatBins<N>, |bins| bins.0[7], all bins.0;
    "top-and-logsumexp": [const K: usize] (TopK<f32, K>, LogSumExp<f32>), |(top, log)| log, all top.iter().map(|(_, x)| x).chain([log]);
}
