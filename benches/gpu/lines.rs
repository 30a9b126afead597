//! Scans, windows and row maps: `cargo bench --features cuda --bench gpu_lines`. It needs what `gpu` does.

#[allow(dead_code, reason = "the matrix uses the rest")]
mod cells;
#[allow(dead_code, reason = "the matrix uses the rest")]
mod cub;
#[path = "../support/mod.rs"]
mod support;

use std::ffi::CString;
use std::process::ExitCode;

use cells::{Bench, Pool};
use reduce_runtime::cuda::{DeviceView, DeviceViewMut, Queue};
use reduce_runtime::half::bf16;
use reduce_runtime::ndarray::{ArrayD, ArrayViewD, Axis};
use reduce_runtime::ops::*;
use reduce_runtime::*;
use support::data::{Element, Pattern};
use support::jobs::Ema;
use support::lines::{Fingerprint, PlainSpread, Spread, spelled_shape};
use support::report::{Cell, Timing};
use support::segment_offsets;

const LEN: usize = 1 << 28;

fn main() -> anyhow::Result<ExitCode> {
    Bench::run(|bench| {
        let pool = bench.pool::<f32>(Pattern::Random);
        scans(&pool);
        windows(&pool);
        maps(&pool);
        maps(&bench.pool::<bf16>(Pattern::Random));
    })
}

fn scans(pool: &Pool<'_, f32>) {
    for len in [1 << 16, 3_000_017, LEN] {
        pool.scan::<Sum<f32>>("running-sum", &[len], 0);
        pool.scan::<Ema>("running-average", &[len], 0);
        pool.scan::<Spread<f32>>("running-variance", &[len], 0);
        pool.scan::<PlainSpread<f32>>("running-variance plain", &[len], 0);
    }
    pool.scan::<LogSumExp<f32>>("running-logsumexp", &[LEN], 0);
    let rows = [[1 << 25, 8], [1 << 21, 128], [268_003, 1001], [1 << 16, 4096], [5003, 50_021], [64, 1 << 22]];
    for (shape, axis) in rows.map(|shape| (shape, 1)).into_iter().chain([([1 << 14, 1 << 14], 0), ([1 << 25, 8], 0)]) {
        pool.scan::<Sum<f32>>("running-sum", &shape, axis);
        pool.scan::<LogSumExp<f32>>("running-logsumexp", &shape, axis);
    }
    for size in [100, 1_000_000] {
        let offsets = std::cell::LazyCell::new(|| segment_offsets(LEN, Some(size)));
        let on_device = std::cell::LazyCell::new(|| pool.bench.gpu.upload(&*offsets).unwrap());
        pool.each(
            ("running-sum segments", size),
            (&[LEN], 0),
            |queue, view, out| queue.scan_into::<Sum<f32>>(view, segments(&*on_device), out),
            |view| scan::<Sum<f32>>(view, segments(&*offsets)),
        );
    }
}

fn windows(pool: &Pool<'_, f32>) {
    for width in [2, 5, 15, 20, 31, 100, 1000, 4096, 100_000] {
        pool.rolling::<Max<f32>>("rolling-max", width);
    }
    for width in [5, 20, 1000] {
        pool.rolling::<Spread<f32>>("rolling-variance", width);
        pool.rolling::<PlainSpread<f32>>("rolling-variance plain", width);
    }
}

fn maps<T: Element<Real = f32>>(pool: &Pool<'_, T>) {
    let lens = [32, 128, 1001, 4096, 20_000, 50_257, 1 << 18, 1 << 20];
    for shape in lens.map(|len| [LEN / len, len]).into_iter().chain([[1, 151_936], [8, 151_936]]) {
        let (layout, len) = ((&shape[..], 1), shape[1]);
        pool.map::<Softmax<T>>("softmax", &shape, 1);
        if ![32, 4096, 50_257].contains(&len) {
            continue;
        }
        pool.map::<Quantise<T>>("quantise", &shape, 1);
        // The first row serves as the weight and the bias.
        let (on_device, on_host) = (|| pool.part(0, len), || &pool.loaded.0.values[..len]);
        pool.each(
            ("layer-norm", 0),
            layout,
            |queue, view, out| {
                queue.reduce_map_into::<LayerNorm<T>>((view, on_device(), on_device(), splat(1e-5)), Axis(1), out)
            },
            |view| reduce_map::<LayerNorm<T>>((view, on_host(), on_host(), splat(1e-5)), Axis(1)),
        );
        pool.each(
            ("rms-norm", 0),
            layout,
            |queue, view, out| queue.reduce_map_into::<RmsNorm<T>>((view, on_device(), splat(1e-5)), Axis(1), out),
            |view| reduce_map::<RmsNorm<T>>((view, on_host(), splat(1e-5)), Axis(1)),
        );
    }
    pool.map::<Softmax<T>>("softmax", &[1 << 14, 1 << 14], 0);
}

impl<T: Element> Pool<'_, T> {
    fn scan<M: ReduceOp<Input = T, Output: Number>>(&self, job: &str, shape: &[usize], axis: usize) {
        let on_host = |view: ArrayViewD<'_, T>| scan::<M>(view, Axis(axis));
        self.each((job, 0), (shape, axis), |queue, view, out| queue.scan_into::<M>(view, Axis(axis), out), on_host);
    }

    fn rolling<M: ReduceOp<Input = T, Output: Number>>(&self, job: &str, width: usize) {
        let on_host = |view: ArrayViewD<'_, T>| rolling::<M>(view, .., width);
        self.each(
            (job, width),
            (&[LEN / 2], 0),
            |queue, view, out| queue.rolling_into::<M>(view, .., width, out),
            on_host,
        );
    }

    fn map<M: MapOp<Input = T, Mapped: Number>>(&self, job: &str, shape: &[usize], axis: usize) {
        let on_host = |view: ArrayViewD<'_, T>| reduce_map::<M>(view, Axis(axis));
        self.each(
            (job, 0),
            (shape, axis),
            |queue, view, out| queue.reduce_map_into::<M>(view, Axis(axis), out),
            on_host,
        );
    }

    /// Peers know the job by its first word, and have none for segments.
    fn each<U: Number>(
        &self,
        (job, size): (&str, usize),
        (shape, axis): (&[usize], usize),
        call: impl Fn(&mut Queue<'_>, &DeviceView<'_, T>, DeviceViewMut<'_, U>) -> Result<()>,
        on_host: impl Fn(ArrayViewD<'_, T>) -> Result<ArrayD<U>>,
    ) {
        let label = spelled_shape(shape, axis) + &if size > 0 { format!(" size={size}") } else { String::new() };
        self.cell(job, &label, |name| {
            let (bench, len) = (self.bench, shape.iter().product::<usize>());
            let (view, mut results) =
                (self.part(0, len).reshape(shape).unwrap(), bench.gpu.zeros::<U>(&[len]).unwrap());
            // SAFETY: the stream and every buffer outlive the queue.
            let mut queue = unsafe { bench.gpu.queue(bench.raw_stream()).unwrap() };
            let seconds = bench.timed(|_| call(&mut queue, &view, results.view_mut()).unwrap());
            queue.synchronize().unwrap();
            let answer = || bench.gpu.reduce::<Fingerprint<U>>(&results).unwrap().answer();
            let (ours, mut peers) = (Timing::new("ours", seconds, answer()), Vec::new());
            if let Some(job) = job.split(' ').next().filter(|_| !job.ends_with("segments")) {
                let c_name = CString::new(job).unwrap();
                // SAFETY: both arrays hold this many elements, which are `f32` for each job that CUB has.
                let cub = || unsafe {
                    (bench.cub.scan)(
                        c_name.as_ptr(),
                        self.loaded.1.address(),
                        results.address(),
                        len as i32,
                        bench.raw_stream(),
                    )
                };
                if shape.len() == 1 && cub() {
                    peers.push(Timing::new("cub", bench.timed(|_| _ = cub()), answer()));
                }
                peers.extend(self.sized_python((job, size), 0, (shape, axis), true));
            }
            let expected = on_host(ArrayViewD::from_shape(shape, &self.loaded.0.values[..len]).unwrap()).unwrap();
            let expected = Some(reduce::<Fingerprint<U>>(&expected).answer());
            Cell { name, ours, peers, expected, limit: bench.limit(len * (size_of::<T>() + size_of::<U>())) }
        });
    }
}
