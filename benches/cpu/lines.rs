//! Scans, windows and row maps, on one thread: `cargo bench --bench cpu_lines`. Its Python peers are those of `cpu`, and
//! bottleneck where that is installed. The feature `candle` adds candle's maps.

#[allow(dead_code, reason = "the matrix uses the rest")]
mod cells;
#[allow(dead_code, reason = "the matrix uses the rest")]
mod peers;
#[path = "../support/mod.rs"]
mod support;

use std::cell::RefCell;
use std::process::ExitCode;

use cells::{Bench, Pool, timing};
use reduce_runtime::ndarray::{ArrayD, ArrayViewD, Axis};
use reduce_runtime::ops::*;
use reduce_runtime::*;
use support::data::{Element, Pattern};
use support::jobs::{Ema, with_best_features};
use support::lines::{Fingerprint, PlainSpread, Spread, spelled_shape};
use support::report::{Answer, Report};

const LEN: usize = 1 << 23;

type PlainLoop<'a, T, U> = &'a dyn Fn(&[T]) -> Vec<U>;

fn main() -> anyhow::Result<ExitCode> {
    let report = rayon::ThreadPoolBuilder::new().num_threads(1).build()?.install(|| {
        let report = RefCell::new(Report::from_arguments());
        every_cell(&Bench::new(Cpu::new(), &report));
        report.into_inner()
    });
    Ok(report.finish("one thread"))
}

fn every_cell(bench: &Bench<'_>) {
    let (singles, doubles) = (bench.pool::<f32>(Pattern::Random), bench.pool::<f64>(Pattern::Random));
    for len in [100, 10_000, LEN] {
        doubles.scan::<Sum<f64>, _>("running-sum", &[len], 0, 0.0, |sum, x| (sum + x, sum + x));
        doubles.scan::<Max<f64>, _>("running-max", &[len], 0, f64::MIN, |max, x| (x.max(max), x.max(max)));
        let log_add = |log: f64, x: f64| log.max(x) + (-(log - x).abs()).exp().ln_1p();
        doubles.scan::<LogSumExp<f64>, _>("running-logsumexp", &[len], 0, f64::NEG_INFINITY, |log, x| {
            [log_add(log, x); 2].into()
        });
        let welford = |(count, mean, squares): (f64, f64, f64), x: f64| {
            let next = mean + (x - mean) / (count + 1.0);
            let squares = squares + (x - mean) * (x - next);
            ((count + 1.0, next, squares), squares / (count + 1.0))
        };
        doubles.scan::<Spread<f64>, _>("running-variance", &[len], 0, (0.0, 0.0, 0.0), welford);
        doubles.scan::<PlainSpread<f64>, _>("running-variance plain", &[len], 0, (0.0, 0.0, 0.0), welford);
        singles.scan::<Ema, _>("running-average", &[len], 0, 0.0, |value, x| [value * 0.99 + 0.01 * x; 2].into());
    }
    for (shape, axis) in [([LEN / 8, 8], 1), ([LEN / 128, 128], 1), ([2048, 4096], 0), ([LEN / 4, 3], 0)] {
        singles.scan::<Sum<f32>, _>("running-sum", &shape, axis, 0.0, |sum, x| (sum + x, sum + x));
    }
    for width in [3, 20, 1000, 100_000] {
        doubles.each(("rolling-mean", width), (&[LEN], 0), |cpu, view| cpu.rolling::<Mean<f64>>(view, .., width), None);
        doubles.each(("rolling-max", width), (&[LEN], 0), |cpu, view| cpu.rolling::<Max<f64>>(view, .., width), None);
        doubles.each(
            ("rolling-variance", width),
            (&[LEN], 0),
            |cpu, view| cpu.rolling::<Spread<f64>>(view, .., width),
            None,
        );
        doubles.each(
            ("rolling-variance plain", width),
            (&[LEN], 0),
            |cpu, view| cpu.rolling::<PlainSpread<f64>>(view, .., width),
            None,
        );
    }
    let times = Vec::from_iter(0..LEN as i64);
    doubles.each(
        ("rolling-mean-by-time", 300),
        (&[LEN], 0),
        |cpu, view| cpu.rolling::<Mean<f64>>(view, .., since(&starts_within(&times, .., 300)?)),
        None,
    );
    for (shape, axis) in
        [([LEN / 32, 32], 1), ([LEN / 768, 768], 1), ([1, 50_257], 1), ([160, 50_257], 1), ([2048, 4096], 0)]
    {
        singles.each(
            ("softmax", 0),
            (&shape, axis),
            |cpu, view| cpu.reduce_map::<Softmax<f32>>(view, Axis(axis)),
            None,
        );
        let layer_norm = |cpu: Cpu, view: ArrayViewD<'_, f32>| {
            let first = &singles.data.values[..shape[1]];
            cpu.reduce_map::<LayerNorm<f32>>((view, first, first, splat(1e-5)), Axis(axis))
        };
        singles.each(("layer-norm", 0), (&shape, axis), layer_norm, None);
    }
}

fn answer<U: Number>(results: &[U]) -> Answer {
    reduce::<Fingerprint<U>>(results).answer()
}

/// candle's fused kernels, where it has one for the axis.
#[cfg(feature = "candle")]
fn by_candle<T: Element>(job: &str, data: &[T], shape: &[usize], axis: usize) -> Option<support::report::Timing> {
    use candle_core::Tensor;
    let call: fn(&Tensor, &Tensor) -> candle_core::Result<Tensor> = match (job, axis) {
        ("softmax", 0) => |table, _| candle_nn::ops::softmax(table, 0),
        ("softmax", 1) => |table, _| candle_nn::ops::softmax_last_dim(table),
        ("layer-norm", 1) => |table, first| candle_nn::ops::layer_norm(table, first, first, 1e-5),
        _ => return None,
    };
    let tensor = |shape: &[usize]| {
        let values = bytemuck::cast_slice::<T, f32>(&data[..shape.iter().product()]);
        Tensor::from_slice(values, shape, &candle_core::Device::Cpu).unwrap()
    };
    let (table, first) = (tensor(shape), tensor(&shape[1..]));
    let digest = |results: Tensor| answer(&results.flatten_all().unwrap().to_vec1::<f32>().unwrap());
    Some(timing("candle", || call(&table, &first).unwrap(), digest))
}

impl<T: Element> Pool<'_, T> {
    /// The plain loop of a row starts from `start`, and `step` gives its next state and result.
    fn scan<M: ReduceOp<Input = T, Output = T>, S: Copy>(
        &self,
        job: &str,
        shape: &[usize],
        axis: usize,
        start: S,
        step: impl Fn(S, T) -> (S, T),
    ) {
        let by_hand = |data: &[T]| {
            let mut results = Vec::with_capacity(data.len());
            let next = |state: &mut S, x: T| {
                let result;
                (*state, result) = step(*state, x);
                result
            };
            with_best_features(
                #[inline(always)]
                || {
                    for row in data.chunks(shape[axis]) {
                        let mut state = start;
                        results.extend(row.iter().map(|&x| next(&mut state, x)));
                    }
                },
            );
            results
        };
        self.each(
            (job, 0),
            (shape, axis),
            |cpu, view| cpu.scan::<M>(view, Axis(axis)),
            (axis + 1 == shape.len()).then_some(&by_hand),
        );
    }

    fn each<U: Number>(
        &self,
        (job, size): (&str, usize),
        (shape, axis): (&[usize], usize),
        call: impl Fn(Cpu, ArrayViewD<'_, T>) -> Result<ArrayD<U>>,
        by_hand: Option<PlainLoop<'_, T, U>>,
    ) {
        let label = spelled_shape(shape, axis) + &if size > 0 { format!(" size={size}") } else { String::new() };
        self.cell(job, &label, 0, || {
            let data = &self.data.values[..shape.iter().product()];
            let view = ArrayViewD::from_shape(shape, data).unwrap();
            let ours = timing(
                "ours",
                || call(Cpu::new(), view.view()).unwrap(),
                |results| answer(results.as_slice().unwrap()),
            );
            let mut peers =
                self.sized_python((job.split(' ').next().unwrap_or(job), size), 0, (shape, axis), ().into());
            peers.extend(by_hand.map(|by_hand| timing("loop", || by_hand(data), |results| answer(&results))));
            #[cfg(feature = "candle")]
            peers.extend(by_candle(job, data, shape, axis));
            // With no peer to agree with, the answer is that of the plainest instructions.
            let plainest = || answer(call(Cpu::levels().pop().unwrap(), view.view()).unwrap().as_slice().unwrap());
            let expected = peers.is_empty().then(plainest);
            (ours, peers, expected)
        });
    }
}
