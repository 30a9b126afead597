//! Cells drawn at random, on one thread: `cargo bench --bench cpu_draws -- --seed 1`. Its Python peers are those of
//! `cpu_lines`.

mod cell;
mod loops;
#[allow(dead_code, reason = "the matrix uses the rest")]
#[path = "../peers.rs"]
mod peers;
#[path = "../../support/mod.rs"]
mod support;

use std::process::ExitCode;

use cell::Bench;
use loops::{ByHand, Plain, own};
use reduce_runtime::ops::*;
use reduce_runtime::{Float, Number};
use support::draw::{Call, Draw};
use support::jobs::{Buckets, Drawdown, Ema, Entropy, Position, Signs, Variance};
use support::lines::Spread;
use support::python::Python;
use support::report::Report;

fn main() -> anyhow::Result<ExitCode> {
    let report = Report::from_arguments();
    let (seed, cells) = (report.options.seed.unwrap_or_else(|| fastrand::u64(..1_000_000)), report.options.cells);
    let python = (!report.options.no_python).then(|| Python::start("cpu.py", 1));
    let bench = rayon::ThreadPoolBuilder::new().num_threads(1).build()?.install(|| {
        let mut bench = Bench { report, python, bandwidth: peers::bandwidth(), drawn: 0 };
        let mut random = fastrand::Rng::with_seed(seed);
        while bench.drawn < cells {
            time(&mut bench, &Draw::new(&mut random));
        }
        bench
    });
    Ok(bench.report.finish(&format!("seed {seed}, one thread, reading memory at {:.1} GB/s", bench.bandwidth / 1e9)))
}

fn time(bench: &mut Bench, draw: &Draw) {
    macro_rules! one_of {
        ($($call:expr;)*) => {{
            let calls: &[fn(&mut Bench, &Draw)] = &[$($call),*];
            calls[draw.job % calls.len()](bench, draw)
        }};
    }
    match draw.call {
        Call::Scan | Call::Rolling { .. } => one_of! {
            |bench, draw| bench.run_along::<Sum<f32>>("sum", draw, own::<Sum<f32>>());
            |bench, draw| bench.run_along::<Sum<i64>>("sum", draw, own::<Sum<i64>>());
            |bench, draw| bench.run_along::<Max<f64>>("max", draw, max());
            |bench, draw| bench.run_along::<Mean<f64>>("mean", draw, mean());
            |bench, draw| bench.run_along::<Spread<f64>>("variance", draw, welford(|_, variance| variance));
            |bench, draw| bench.run_along::<LogSumExp<f32>>("logsumexp", draw, log_sum_exp(|max, sum| max + sum.ln()));
            |bench, draw| bench.run_along::<Ema>("average", draw, average());
        },
        Call::Map => one_of! {
            |bench, draw| bench.map::<Softmax<f32>, _>("softmax", draw, log_sum_exp(|max, sum| (max, sum.recip())), |(max, share), x| (x - max).exp() * share);
            |bench, draw| bench.map::<Quantise<f32>, _>("quantise", draw, Plain(0.0, |top: &mut f32, x: f32, _| *top = top.max(x.abs()), |top| top / 127.0), |scale: f32, x| (x / scale).round_ties_even() as i8);
        },
        _ => one_of! {
            |bench, draw| bench.reduce::<Sum<f32>>(draw, own::<Sum<f32>>());
            |bench, draw| bench.reduce::<Sum<f64>>(draw, own::<Sum<f64>>());
            |bench, draw| bench.reduce::<Sum<u8>>(draw, own::<Sum<u8>>());
            |bench, draw| bench.reduce::<Min<i32>>(draw, own::<Min<i32>>());
            |bench, draw| bench.reduce::<Max<f32>>(draw, max());
            |bench, draw| bench.reduce::<Mean<f64>>(draw, mean());
            |bench, draw| bench.reduce::<Position<f32, true>>(draw, argmax());
            |bench, draw| bench.reduce::<Variance<f32>>(draw, welford(|mean, variance| (mean, variance)));
            |bench, draw| bench.reduce::<LogSumExp<f32>>(draw, log_sum_exp(|max, sum| max + sum.ln()));
            |bench, draw| bench.reduce::<Ema>(draw, average());
            |bench, draw| bench.reduce::<Entropy>(draw, Plain(0.0, |nats: &mut f32, p: f32, _| *nats += if p > 0.0 { -p * p.ln() } else { 0.0 }, |nats| Entropy { nats }));
            |bench, draw| bench.reduce::<Signs>(draw, own::<Signs>());
            |bench, draw| bench.reduce::<Drawdown>(draw, own::<Drawdown>());
            // Millions of its large results would not fit in memory.
            |bench, draw| if draw.results() < 1 << 16 { bench.reduce::<Buckets>(draw, own::<Buckets>()) };
        },
    }
}

fn max<T: Float + num_traits::Float>() -> impl ByHand<T, T> {
    Plain(T::LOWEST, |max: &mut T, x, _| *max = num_traits::Float::max(*max, x), |max| max)
}

fn mean() -> impl ByHand<f64, f64> {
    Plain(
        (0.0, 0_u64),
        |(sum, count): &mut _, x, _| (*sum, *count) = (*sum + x, *count + 1),
        |(sum, count): (f64, u64)| sum / count as f64,
    )
}

fn argmax() -> impl ByHand<f32, u64> {
    let step = |best: &mut (f32, usize), x, index| *best = if x > best.0 { (x, index) } else { *best };
    Plain((f32::NEG_INFINITY, 0), step, |(_, index)| index as u64)
}

fn average() -> impl ByHand<f32, f32> {
    Plain(0.0, |value: &mut f32, x: f32, _| *value = *value * 0.99 + 0.01 * x, |value| value)
}

fn welford<T: Number + num_traits::Float, U>(finish: impl Fn(T, T) -> U + Copy) -> impl ByHand<T, U> {
    let step = |(count, mean, squares): &mut (T, T, T), x: T, _| {
        let distance = x - *mean;
        *count = *count + T::ONE;
        *mean = *mean + distance / *count;
        *squares = *squares + distance * (x - *mean);
    };
    Plain((T::ZERO, T::ZERO, T::ZERO), step, move |(count, mean, squares)| finish(mean, squares / count))
}

/// One `exp` for each element. `finish` gets the greatest, and the sum of the exponentials relative to it.
fn log_sum_exp<U>(finish: impl Fn(f32, f32) -> U + Copy) -> impl ByHand<f32, U> {
    let step = |(max, sum): &mut (f32, f32), x: f32, _| {
        (*max, *sum) = if x > *max { (x, *sum * (*max - x).exp() + 1.0) } else { (*max, *sum + (x - *max).exp()) };
    };
    Plain((f32::NEG_INFINITY, 0.0), step, move |(max, sum)| finish(max, sum))
}
