//! The GPU matrix: `cargo bench --features cuda,arrow --bench gpu`. It needs nvcc, and Python with
//! PyTorch, JAX and CuPy unless `--no-python` is given.

mod cells;
mod collectives;
#[allow(dead_code, reason = "the sweeps use the rest")]
mod cub;
#[path = "../support/mod.rs"]
mod support;

use std::process::ExitCode;

use cells::{Bench, GIB, Pool};
use reduce_runtime::half::{bf16, f16};
use reduce_runtime::ops::*;
use support::data::{Element, Pattern};
use support::jobs::*;

macro_rules! each {
    ($pool:ident.$method:ident$arguments:tt: $($job:ty),*) => {$($pool.$method::<$job>$arguments;)*};
}

type Stats = (Min<f32>, Max<f32>, Variance<f32>);

fn main() -> anyhow::Result<ExitCode> {
    Bench::run(every_cell)
}

fn every_cell(bench: &Bench<'_>) {
    singles(&bench.pool(Pattern::Random));
    each!(bench.block_reduce(): Filters<2>, Filters<4>, Filters<8>, Filters<16>, Filters<32>, Filters<64>);
    for pattern in [Pattern::Sorted, Pattern::Constant] {
        let pool = bench.pool::<f32>(pattern);
        each!(pool.whole(0, GIB / 4): Position<f32, true>, Variance<f32>, LogSumExp<f32>);
    }
    bench.pool::<f32>(Pattern::Balanced).whole::<Product<f32>>(0, GIB / 4);
    other_type::<u8>(bench);
    other_type::<f16>(bench);
    other_type::<bf16>(bench);
    other_type::<i64>(bench);
    other_type::<f64>(bench);
    let pool = other_type::<i32>(bench);
    each!(pool.whole(0, GIB / 4): And<i32>, Or<i32>, Xor<i32>);
}

fn singles(pool: &Pool<'_, f32>) {
    const ALL: usize = GIB / 4;
    let sizes = [10, 1 << 10, 1 << 16, 100_003, 1 << 20, 3_000_017, 1 << 24, ALL].map(|len| (0, len));
    for (start, len) in sizes.into_iter().chain([(1, 1_000_003), (3, ALL - 57)]) {
        each!(pool.whole(start, len): Sum<f32>, Position<f32, true>, Variance<f32>, LogSumExp<f32>, Ema);
    }
    each!(pool.to_host(1 << 16): Sum<f32>, Position<f32, true>, Variance<f32>, LogSumExp<f32>);
    each!(pool.whole(0, ALL): Min<f32>, Max<f32>, MinMax<f32>, Mean<f32>, Position<f32, false>, Norm2<f32>);
    each!(pool.whole(0, ALL): CompensatedSum<f32>, (First<f32>, Last<f32>, Count<f32>), SkipNan<Sum<f32>>);
    each!(pool.whole(0, ALL): Reproducible<Sum<f32>>, Reproducible<Variance<f32>>);
    each!(pool.whole(0, ALL): Entropy, LatestGain, Signs, Drawdown, Powers, Filters<8>, Buckets);

    let rows = [[1 << 25, 8], [1 << 21, 128], [1 << 16, 4096], [1 << 11, 1 << 17], [16, 1 << 24]]
        .map(|shape| (shape.to_vec(), 1));
    let columns = [vec![ALL], vec![1 << 25, 8], vec![1 << 14, 1 << 14]].map(|shape| (shape, 0));
    for (shape, axis) in rows.into_iter().chain(columns) {
        each!(pool.along("table", &shape, axis): Sum<f32>, Position<f32, true>, Variance<f32>, LogSumExp<f32>, Stats);
    }
    for shape in [[89_000_003, 3], [2_600_003, 101], [268_003, 1001], [5003, 50_021], [7, 38_000_003]] {
        for axis in [0, 1] {
            each!(pool.along("odd", &shape, axis): Sum<f32>, Variance<f32>, Ema);
        }
    }
    for size in [Some(4), Some(100), Some(3000), Some(1_000_000), None] {
        each!(pool.segments(size): Sum<f32>, Variance<f32>, Ema);
    }
    pool.several_inputs();
    #[cfg(feature = "arrow")]
    pool.with_nulls();
    pool.host_data();
    pool.first_calls();
}

fn other_type<'a, T: Element>(bench: &'a Bench<'a>) -> Pool<'a, T> {
    let (pool, all) = (bench.pool::<T>(Pattern::Random), GIB / size_of::<T>());
    for len in [1 << 20, all] {
        each!(pool.whole(0, len): Sum<T>, Min<T>, Position<T, true>, Variance<T>, LogSumExp<T>, Reproducible<Sum<T>>);
    }
    each!(pool.whole(1, all - 57): Sum<T>);
    for axis in [0, 1] {
        each!(pool.along("rows", &[all / 4096, 4096], axis): Sum<T>);
    }
    pool
}
