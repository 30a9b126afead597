//! The CPU matrix: `cargo bench --features arrow --bench cpu`. It needs Python with NumPy, and takes
//! in Polars where that is installed, unless `--no-python` is given.

mod cells;
mod peers;
#[path = "../support/mod.rs"]
mod support;

use std::cell::RefCell;
use std::process::ExitCode;

use cells::Bench;
use peers::LARGE_BYTES;
use reduce_runtime::Cpu;
use reduce_runtime::half::{bf16, f16};
use reduce_runtime::ops::*;
use support::data::{Element, Pattern};
use support::jobs::*;
use support::report::Report;

macro_rules! each {
    ($pool:ident.$method:ident$arguments:tt: $($job:ty),*) => {$($pool.$method::<$job>$arguments;)*};
}

const SMALL: usize = 1 << 16;
const LARGE: usize = LARGE_BYTES / 4;

fn main() -> anyhow::Result<ExitCode> {
    let (mut report, mut heading) = (Report::from_arguments(), "reading memory:".to_owned());
    let mut thread_counts = vec![1, 2, std::thread::available_parallelism()?.get()];
    thread_counts.dedup();
    let lower_levels = Cpu::levels().into_iter().skip(1).filter(|cpu| cpu.name() != "baseline");
    for (cpu, threads) in
        thread_counts.into_iter().map(|threads| (Cpu::new(), threads)).chain(lower_levels.map(|cpu| (cpu, 1)))
    {
        report = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?.install(|| {
            let report = RefCell::new(report);
            let bench = Bench::new(cpu, &report);
            heading += &format!(" {} {:.1} GB/s;", bench.name(), bench.bandwidth / 1e9);
            match (threads, cpu.name() == Cpu::new().name()) {
                (1, true) => every_cell(&bench),
                (1, false) => common_jobs(&bench, &[SMALL]),
                _ => common_jobs(&bench, &[1 << 20, LARGE]),
            }
            drop(bench);
            report.into_inner()
        });
    }
    Ok(report.finish(&heading))
}

fn common_jobs(bench: &Bench<'_>, lens: &[usize]) {
    let pool = bench.pool::<f32>(Pattern::Random);
    for &len in lens {
        each!(pool.whole(0, len): Sum<f32>, Min<f32>, Position<f32, true>, Variance<f32>, LogSumExp<f32>, Entropy, Ema);
        each!(pool.whole(0, len): Reproducible<Sum<f32>>, Reproducible<Variance<f32>>);
    }
}

fn every_cell(bench: &Bench<'_>) {
    common_jobs(bench, &[10, 100, 1009, SMALL, 1_000_003, LARGE]);
    let pool = bench.pool::<f32>(Pattern::Random);
    each!(pool.whole(0, 31): Sum<f32>);
    each!(pool.whole(3, SMALL + 1): Sum<f32>, Position<f32, true>, Variance<f32>, Ema);
    for len in [SMALL, LARGE] {
        each!(pool.whole(0, len): Max<f32>, MinMax<f32>, Mean<f32>, Position<f32, false>, Norm2<f32>);
        each!(pool.whole(0, len): CompensatedSum<f32>, SkipNan<Sum<f32>>, (Min<f32>, Max<f32>, Variance<f32>));
        each!(pool.whole(0, len): LatestGain, Signs, Drawdown, Powers, Filters<8>, Buckets);
        pool.several_inputs(len);
        #[cfg(feature = "arrow")]
        for has_nulls in [false, true] {
            each!(pool.arrow(len, has_nulls): Sum<f32>, Min<f32>, Max<f32>);
        }
    }
    for shape in [[1 << 19, 8], [8, 1 << 19], [2048, 2048], [1_000_003, 3], [40_009, 101], [250, 250]] {
        for axis in [0, 1] {
            each!(pool.along(shape, axis): Sum<f32>, Variance<f32>, LogSumExp<f32>);
        }
    }
    for size in [Some(4), Some(100), Some(1_000_000), None] {
        each!(pool.segments(size): Sum<f32>, Variance<f32>);
    }
    for pattern in [Pattern::Sorted, Pattern::Constant] {
        let pool = bench.pool::<f32>(pattern);
        each!(pool.whole(0, SMALL): Position<f32, true>, Variance<f32>, LogSumExp<f32>);
    }
    let pool = bench.pool::<f32>(Pattern::Balanced);
    each!(pool.whole(0, SMALL): Product<f32>);
    other_type::<u8>(bench);
    other_type::<i32>(bench);
    other_type::<i64>(bench);
    other_type::<f16>(bench);
    other_type::<bf16>(bench);
    other_type::<f64>(bench);
    let pool = bench.pool::<i32>(Pattern::Random);
    each!(pool.whole(0, SMALL): And<i32>, Or<i32>, Xor<i32>);
}

fn other_type<T: Element>(bench: &Bench<'_>) {
    let pool = bench.pool::<T>(Pattern::Random);
    for len in [SMALL, LARGE_BYTES / size_of::<T>()] {
        each!(pool.whole(0, len): Sum<T>, Min<T>, Position<T, true>, Variance<T>);
    }
}
