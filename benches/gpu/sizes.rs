//! Sweeps of the sizes that a user chooses: `cargo bench --features cuda --bench gpu_sizes`. It needs what `gpu` does.

#[allow(dead_code, reason = "the matrix uses the rest")]
mod cells;
#[allow(dead_code, reason = "the matrix uses the rest")]
mod cub;
mod groups;
#[path = "../support/mod.rs"]
mod support;

use std::ffi::CString;
use std::process::ExitCode;
use std::time::Instant;

use cells::{Bench, GIB, Pool};
use reduce_runtime::cuda::{DeviceSource, DeviceView};
use reduce_runtime::ndarray::{ArrayView2, Axis};
use reduce_runtime::ops::*;
use reduce_runtime::{Gpu, Source, reduce, reduce_axis, reduce_segments, splat};
use support::data::{Element, Pattern};
use support::jobs::{Filters, Job, answer};
use support::report::{Cell, Timing};
use support::sized::*;
use support::{segment_offsets, spelled};

const LEN: usize = 1 << 28;

fn main() -> anyhow::Result<ExitCode> {
    Bench::run(|bench| {
        for pattern in [Pattern::Random, Pattern::Constant] {
            let pool = bench.pool::<f32>(pattern);
            sweep!(pool.histogram(): 8, 16, 100, 256, 1000, 4096, 8191);
            let pool = bench.pool::<u8>(pattern);
            sweep!(pool.byte_counts(): 16, 64, 256);
        }
        let pool = bench.pool::<i32>(Pattern::Random);
        sweep!(pool.hyperloglog(): 1024, 4096, 16384, 32768, 65536);
        sweep!(pool.hash_counts(): 300, 2048, 8192);
        pool.whole_of::<ApproxDistinct<i32>>(4096, LEN);
        for pattern in [Pattern::Sorted, Pattern::Constant, Pattern::Random] {
            let pool = bench.pool::<f32>(pattern);
            sweep!(pool.top(1, LEN): 8, 50, 100, 256, 600, 1024, 2500, 5400);
        }
        let pool = bench.pool(Pattern::Random);
        singles(&pool);
        groups::every_cell(&pool);
    })
}

fn singles(pool: &Pool<'_, f32>) {
    for (rows, len) in [50_257, 151_936].into_iter().flat_map(|len| [1, 8, 32, 256].map(|rows| (rows, len))) {
        pool.top::<50>(rows, len);
    }
    for len in [64, 300, 1000, 1100, 8192, 30_000] {
        sweep!(pool.top(LEN / 16 / len, len): 8, 50);
    }
    pool.whole_of::<ApproxQuantiles<f32>>(6404, LEN);
    pool.whole_of::<(TopK<f32, 50>, LogSumExp<f32>)>(50, LEN);
    pool.whole_of::<(TopK<f32, 1024>, LogSumExp<f32>)>(1024, LEN);
    sweep!(pool.float_bins(): 32, 64, 128, 160, 256, 512, 1024, 4096, 16384);
    sweep!(pool.filters(): 16, 32, 64, 80, 128, 256, 1024, 8192);
    for size in [Some(3000), Some(1_000_000)] {
        pool.top_of_segments::<50>(size);
    }
}

impl<T: Element> Pool<'_, T> {
    /// A job on the first `len` elements. `inputs` makes the inputs of a call from them, on each device.
    fn sized<'a, M: Job, D: DeviceSource<M::Input>, H: Source<M::Input>>(
        &'a self,
        (size, len): (usize, usize),
        on_device: impl Fn(DeviceView<'a, T>) -> D,
        on_host: impl Fn(&'a [T]) -> H,
    ) {
        let bench = self.bench;
        let expected = || Some(answer::<M>([reduce::<M>(on_host(&self.loaded.0.values[..len]))]));
        self.cell(M::NAME, &format!("{} size={size}", spelled(len)), |name| {
            let ours =
                bench.enqueued::<M>(1, |queue, _, out| queue.reduce_into::<M>(on_device(self.part(0, len)), out));
            Cell {
                name,
                ours,
                peers: self.peers(M::NAME, size, &[len]),
                expected: expected(),
                limit: bench.limit(len * size_of::<T>()),
            }
        });
        self.cell("first-call", &format!("of-{} size={size}", M::NAME), |name| {
            let (gpu, input, start) =
                (Gpu::with_cache(0, None).unwrap(), || on_device(self.part(0, 1 << 16)), Instant::now());
            let first = gpu.reduce::<M>(input()).unwrap();
            let ours = Timing::new("ours", start.elapsed().as_secs_f64(), answer::<M>([first]));
            let expected = Some(answer::<M>([bench.gpu.reduce::<M>(input()).unwrap()]));
            Cell { name, ours, peers: Vec::new(), expected, limit: None }
        });
    }

    /// CUB takes only one row.
    fn peers(&self, job: &str, size: usize, shape: &[usize]) -> Vec<Timing> {
        let (bench, name, len) = (self.bench, CString::new(job).unwrap(), shape.iter().product::<usize>());
        // SAFETY: the pool holds this many elements, of the job's type.
        let cub = |waits| unsafe {
            (bench.cub.sized)(
                name.as_ptr(),
                size as i32,
                self.loaded.1.address(),
                len as i64,
                bench.raw_stream(),
                waits,
            )
        };
        let digest = (len == shape[shape.len() - 1]).then(|| cub(true)).filter(|digest| !digest.is_nan());
        let cub = digest.map(|digest| Timing::new("cub", bench.timed(|_| _ = cub(false)), digest));
        cub.into_iter().chain(self.sized_python((job, size), 0, (shape, 0), false)).collect()
    }

    fn whole_of<M: Job<Input = T>>(&self, size: usize, len: usize) {
        self.sized::<M, _, _>((size, len), |view| view, |slice| slice);
    }
}

impl Pool<'_, u8> {
    fn byte_counts<const N: usize>(&self) {
        self.whole_of::<ByteCounts<N>>(N, LEN);
    }
}

impl Pool<'_, i32> {
    fn hyperloglog<const N: usize>(&self) {
        self.whole_of::<HyperLogLog<N>>(N, LEN);
    }

    fn hash_counts<const N: usize>(&self) {
        self.whole_of::<HashCounts<N>>(N, LEN);
    }
}

impl Pool<'_, f32> {
    fn histogram<const BINS: usize>(&self) {
        let (low, high) = (splat(0.0), splat(4.0));
        self.sized::<Histogram<f32, BINS>, _, _>((BINS, LEN), |view| (view, low, high), |slice| (slice, low, high));
    }

    fn float_bins<const N: usize>(&self) {
        self.whole_of::<FloatBins<N>>(N, LEN / 4);
    }

    fn filters<const N: usize>(&self) {
        self.whole_of::<Filters<N>>(N, LEN / 256);
    }

    fn top<const K: usize>(&self, rows: usize, len: usize) {
        if len == LEN {
            return self.whole_of::<TopK<f32, K>>(K, len);
        }
        self.cell("top", &format!("rows {K} of {rows}x{len}"), |name| {
            let table = self.part(0, rows * len).reshape(&[rows, len]).unwrap();
            let ours = self.bench.enqueued::<TopK<f32, K>>(rows, |queue, _, out| {
                queue.reduce_axis_into::<TopK<f32, K>>(&table, Axis(1), out)
            });
            let on_host = ArrayView2::from_shape([rows, len], &self.loaded.0.values[..rows * len]).unwrap();
            let expected = Some(answer::<TopK<f32, K>>(reduce_axis::<TopK<f32, K>>(on_host, Axis(1)).unwrap()));
            Cell {
                name,
                ours,
                peers: self.peers("top", K, &[rows, len]),
                expected,
                limit: self.bench.limit(4 * rows * len),
            }
        });
    }

    fn top_of_segments<const K: usize>(&self, size: Option<usize>) {
        self.cell("top", &format!("segments {K} of {}", size.map_or_else(|| "skewed".to_owned(), spelled)), |name| {
            let (offsets, (data, on_device)) = (segment_offsets(LEN, size), &*self.loaded);
            let ends = self.bench.gpu.upload(&offsets).unwrap();
            let call =
                |queue: &mut reduce_runtime::cuda::Queue<'_>, _, out: reduce_runtime::cuda::DeviceViewMut<'_, _>| {
                    queue.reduce_segments_into::<TopK<f32, K>>(on_device, ends.view(), out)
                };
            let ours = self.bench.enqueued::<TopK<f32, K>>(offsets.len() - 1, call);
            let expected =
                Some(answer::<TopK<f32, K>>(reduce_segments::<TopK<f32, K>>(&data.values, &offsets).unwrap()));
            Cell { name, ours, peers: Vec::new(), expected, limit: self.bench.limit(GIB) }
        });
    }
}
