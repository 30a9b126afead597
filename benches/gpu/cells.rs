//! How each kind of GPU cell is timed. Calls run back to back on one stream, and small inputs
//! rotate through a buffer of 1 GiB, so that none is in the L2 cache.

use std::cell::{LazyCell, RefCell};
use std::ffi::c_void;
use std::process::ExitCode;
use std::time::Instant;

use reduce_runtime::cuda::{Cache, DeviceArray, DeviceSource, DeviceView, DeviceViewMut, Queue};
use reduce_runtime::cust::stream::{Stream, StreamFlags};
use reduce_runtime::ndarray::{ArrayView, Axis};
use reduce_runtime::ops::{Covariance, Sum};
use reduce_runtime::{Gpu, Result, monoid};
use serde_json::json;

use crate::cub::Cub;
use crate::support::data::{Data, Element, Pattern};
use crate::support::jobs::{Job, answer, rayon_fold};
use crate::support::python::Python;
use crate::support::report::{Cell, Report, Timing};
use crate::support::{segment_offsets, spelled, timed};

pub const GIB: usize = 1 << 30;
const BATCH_SECONDS: f64 = 0.004;

pub struct Bench<'a> {
    pub gpu: &'a Gpu,
    pub stream: &'a Stream,
    pub cub: Cub,
    pub report: RefCell<Report>,
    pub python: RefCell<Option<Python>>,
    /// Bytes a second.
    pub bandwidth: f64,
}

type Loaded<T> = (Data<T>, DeviceArray<T>);

/// 1 GiB of one type, which is made when a cell first needs it.
pub struct Pool<'a, T> {
    pub bench: &'a Bench<'a>,
    name: String,
    pub loaded: LazyCell<Loaded<T>, Box<dyn FnOnce() -> Loaded<T> + 'a>>,
}

impl<'a> Bench<'a> {
    pub fn pool<T: Element>(&'a self, pattern: Pattern) -> Pool<'a, T> {
        let load = move || {
            let data = Data::new(GIB / size_of::<T>(), pattern);
            let on_device = self.gpu.upload(&data.values).unwrap();
            (data, on_device)
        };
        Pool { bench: self, name: Data::<T>::name(pattern), loaded: LazyCell::new(Box::new(load)) }
    }

    pub fn raw_stream(&self) -> *mut c_void {
        self.stream.as_inner().cast()
    }

    pub fn timed(&self, call: impl FnMut(usize)) -> f64 {
        timed(BATCH_SECONDS, call, || self.stream.synchronize().unwrap())
    }

    /// Runs the cells that `cells` adds and the arguments pick, and prints them.
    pub fn run(cells: impl FnOnce(&Bench<'_>)) -> anyhow::Result<ExitCode> {
        let (report, gpu, _context) = (Report::from_arguments(), Gpu::new()?, reduce_runtime::cust::quick_init()?);
        let python = (!report.options.no_python).then(|| Python::start("gpu.py", 1)).into();
        let stream = Stream::new(StreamFlags::DEFAULT, None)?;
        let mut bench =
            Bench { gpu: &gpu, stream: &stream, cub: Cub::load()?, report: report.into(), python, bandwidth: 0.0 };
        bench.measure_bandwidth();
        cells(&bench);
        let heading = format!("{}: reading 1 GiB takes {:.0} µs", gpu.name()?, GIB as f64 / bench.bandwidth * 1e6);
        Ok(bench.report.into_inner().finish(&heading))
    }

    /// The best rate of a kernel that only reads.
    fn measure_bandwidth(&mut self) {
        let words = self.gpu.upload(&Data::<f32>::new(GIB / 4, Pattern::Random).values).unwrap();
        // SAFETY: the buffer has this size.
        let read = |blocks| self.timed(|_| unsafe { (self.cub.read)(words.address(), GIB, blocks, self.raw_stream()) });
        self.bandwidth = GIB as f64 / [2, 3, 4, 16, 64].map(read).into_iter().fold(f64::MAX, f64::min);
    }

    /// Times enqueued calls, and digests the outputs of call number zero.
    pub fn enqueued<M: Job>(
        &self,
        outputs: usize,
        mut call: impl FnMut(&mut Queue<'_>, usize, DeviceViewMut<'_, M::Output>) -> Result<()>,
    ) -> Timing {
        let mut results = self.gpu.zeros::<M::Output>(&[outputs]).unwrap();
        // SAFETY: the stream and every buffer outlive the queue.
        let mut queue = unsafe { self.gpu.queue(self.raw_stream()).unwrap() };
        let seconds = self.timed(|number| call(&mut queue, number, results.view_mut()).unwrap());
        call(&mut queue, 0, results.view_mut()).and_then(|()| queue.synchronize()).unwrap();
        Timing::new("ours", seconds, answer::<M>(results.to_vec().unwrap()))
    }

    pub fn limit(&self, bytes: usize) -> Option<f64> {
        (bytes >= GIB / 4).then(|| bytes as f64 / self.bandwidth)
    }
}

impl<T: Element> Pool<'_, T> {
    pub fn cell(&self, job: &str, call: &str, measure: impl FnOnce(String) -> Cell) {
        let name = format!("{job} {} {call}", self.name);
        if self.bench.report.borrow().wants(&name) {
            let cell = measure(name);
            self.bench.report.borrow_mut().add(cell);
        }
    }

    pub fn part(&self, start: usize, len: usize) -> DeviceView<'_, T> {
        self.loaded.1.slice(start..start + len).unwrap()
    }

    fn python(&self, job: &str, start: usize, (shape, axis): (&[usize], usize), compile: bool) -> Vec<Timing> {
        self.sized_python((job, 0), start, (shape, axis), compile)
    }

    /// The same for a job that has a size, such as its number of bins.
    pub fn sized_python(
        &self,
        (job, size): (&str, usize),
        start: usize,
        (shape, axis): (&[usize], usize),
        compile: bool,
    ) -> Vec<Timing> {
        let request = || json!({ "job": job, "size": size, "type": T::NAME, "path": self.loaded.0.path(), "start": start, "shape": shape, "axis": axis, "compile": compile });
        self.bench.python.borrow_mut().as_mut().map_or_else(Vec::new, |python| python.ask(&request()))
    }

    pub fn whole<M: Job<Input = T>>(&self, start: usize, len: usize) {
        self.whole_as::<M>(start, len, false);
    }

    /// From the call to a value on the host.
    pub fn to_host<M: Job<Input = T>>(&self, len: usize) {
        self.whole_as::<M>(0, len, true);
    }

    fn whole_as<M: Job<Input = T>>(&self, start: usize, len: usize, to_host: bool) {
        let call = format!(
            "{}{}",
            spelled(len),
            if to_host {
                " to-host"
            } else if start > 0 {
                " unaligned"
            } else {
                ""
            }
        );
        self.cell(M::NAME, &call, |name| {
            let (bench, (data, on_device)) = (self.bench, &*self.loaded);
            let step = (start + len).next_multiple_of(1024);
            let first = |number: usize| number % (on_device.len() / step).max(1) * step + start;
            let ours = if to_host {
                let run = |number| bench.gpu.reduce::<M>(self.part(first(number), len)).unwrap();
                Timing::new("ours", bench.timed(|number| _ = run(number)), answer::<M>([run(0)]))
            } else {
                bench.enqueued::<M>(1, |queue, number, out| queue.reduce_into::<M>(self.part(first(number), len), out))
            };
            // SAFETY: each address is that of `len` elements of the pool.
            let cub = unsafe { bench.cub.job(M::NAME, T::NAME, len, bench.raw_stream()) };
            let address = |number| on_device.address() + (first(number) * size_of::<T>()) as u64;
            let digest = Some(cub(address(0), true)).filter(|digest| !digest.is_nan());
            let mut peers = Vec::from_iter(
                digest
                    .map(|digest| Timing::new("cub", bench.timed(|number| _ = cub(address(number), to_host)), digest)),
            );
            // Python's peers read one buffer again and again, which only a large one makes fair.
            if len * size_of::<T>() >= GIB / 2 {
                peers.extend(self.python(M::NAME, start, (&[len], 0), false));
            }
            let expected = Some(answer::<M>([rayon_fold::<M>(&data.values[start..][..len]).finish()]));
            Cell { name, ours, peers, expected, limit: bench.limit(len * size_of::<T>()) }
        });
    }

    /// `label` is `table` for the cells that `torch.compile` runs too.
    pub fn along<M: Job<Input = T>>(&self, label: &str, shape: &[usize], axis: usize) {
        let spelled_shape = shape.iter().map(|&len| spelled(len)).collect::<Vec<_>>().join("x");
        self.cell(M::NAME, &format!("{label} {spelled_shape} axis{axis}"), |name| {
            let len = shape.iter().product::<usize>();
            let (view, outputs) = (self.part(0, len).reshape(shape).unwrap(), len / shape[axis]);
            let ours =
                self.bench.enqueued::<M>(outputs, |queue, _, out| queue.reduce_axis_into::<M>(&view, Axis(axis), out));
            let on_host = ArrayView::from_shape(shape, &self.loaded.0.values[..len]).unwrap();
            let expected = Some(answer::<M>(reduce_runtime::reduce_axis::<M>(on_host, Axis(axis)).unwrap()));
            let peers = self.python(M::NAME, 0, (shape, axis), label == "table");
            Cell {
                name,
                ours,
                peers,
                expected,
                limit: self.bench.limit(len * size_of::<T>() + outputs * size_of::<M::Output>()),
            }
        });
    }

    fn several<M: Job>(
        &self,
        name: String,
        on_device: impl DeviceSource<M::Input> + Clone,
        expected: M::Output,
    ) -> Cell {
        let ours = self.bench.enqueued::<M>(1, |queue, _, out| queue.reduce_into::<M>(on_device.clone(), out));
        let peers = self.python(M::NAME, 0, (&[self.loaded.1.len()], 0), false);
        Cell { name, ours, peers, expected: Some(answer::<M>([expected])), limit: self.bench.limit(GIB) }
    }
}

impl Pool<'_, f32> {
    pub fn segments<M: Job<Input = f32>>(&self, size: Option<usize>) {
        self.cell(M::NAME, &format!("segments {}", size.map_or_else(|| "skewed".to_owned(), spelled)), |name| {
            let (bench, (data, on_device)) = (self.bench, &*self.loaded);
            let offsets = segment_offsets(on_device.len(), size);
            let (ends, count) = (bench.gpu.upload(&offsets).unwrap(), offsets.len() - 1);
            let ours = bench
                .enqueued::<M>(count, |queue, _, out| queue.reduce_segments_into::<M>(on_device, ends.view(), out));
            let cub = (M::NAME == "sum").then(|| {
                let sums = bench.gpu.zeros::<f32>(&[count]).unwrap();
                // SAFETY: the buffers have these sizes.
                let seconds = bench.timed(|_| unsafe {
                    (bench.cub.segment_sums)(
                        on_device.address(),
                        ends.address(),
                        count as i64,
                        sums.address(),
                        bench.raw_stream(),
                    );
                });
                Timing::new("cub", seconds, answer::<Sum<f32>>(sums.to_vec().unwrap()))
            });
            let expected = Some(answer::<M>(reduce_runtime::reduce_segments::<M>(&data.values, &offsets).unwrap()));
            Cell {
                name,
                ours,
                peers: Vec::from_iter(cub),
                expected,
                limit: bench.limit(GIB + count * (4 + size_of::<M::Output>())),
            }
        });
    }

    pub fn several_inputs(&self) {
        self.cell("covariance", "2^27 inputs", |name| {
            let (half, values) = (GIB / 8, &self.loaded.0.values);
            let expected = reduce_runtime::reduce::<Covariance<f32>>((&values[..half], &values[..half]));
            // The second input is a copy, so that the answer is far from zero.
            let copy = self.bench.gpu.upload(&values[..half]).unwrap();
            self.several::<Covariance<f32>>(name, (self.part(0, half), &copy), expected)
        });
    }

    #[cfg(feature = "arrow")]
    pub fn with_nulls(&self) {
        self.cell("sum", "2^28 arrow nulls", |name| {
            let array = [crate::support::data::with_nulls(&self.loaded.0.values)];
            let column = self.bench.gpu.upload_arrow::<f32>(&array).unwrap();
            let run = || f64::from(self.bench.gpu.reduce_arrow::<Sum<f32>>(&column).unwrap());
            let expected = Some(f64::from(reduce_runtime::arrow::reduce::<Sum<f32>>(&array[0]).unwrap()).into());
            let ours = Timing::new("ours", self.bench.timed(|_| _ = run()), run());
            Cell { name, ours, peers: Vec::new(), expected, limit: self.bench.limit(GIB + GIB / 32) }
        });
    }

    /// The limit is the slower of a pinned copy and of reading the host's memory.
    pub fn host_data(&self) {
        self.cell("sum", "2^28 from-host", |name| {
            let (bench, values) = (self.bench, &self.loaded.0.values);
            let run = || f64::from(bench.gpu.reduce_host::<Sum<f32>>(values).unwrap());
            let room = bench.gpu.zeros::<u8>(&[GIB]).unwrap();
            // SAFETY: the buffer has this size.
            let copy = bench.timed(|_| unsafe { (bench.cub.pinned_copy)(room.address(), GIB) });
            let on_cpu = || f64::from(reduce_runtime::reduce::<Sum<f32>>(values));
            let limit = Some(copy.max(bench.timed(|_| _ = std::hint::black_box(on_cpu()))));
            Cell {
                name,
                ours: Timing::new("ours", bench.timed(|_| _ = run()), run()),
                peers: Vec::new(),
                expected: Some(on_cpu().into()),
                limit,
            }
        });
    }

    /// A new monoid with NVRTC already loaded, and then the same with its kernel on disk.
    pub fn first_calls(&self) {
        let folder = tempfile::tempdir().unwrap();
        let first_call = |cache: Option<Cache>| {
            let (gpu, part) = (Gpu::with_cache(0, cache).unwrap(), self.part(0, 1 << 20));
            let start = Instant::now();
            let answer = gpu.reduce::<Squares>(part).unwrap().sum;
            Timing::new("ours", start.elapsed().as_secs_f64(), f64::from(answer))
        };
        for (call, cache) in [("compiled", None), ("on-disk", Some(Cache::new(folder.path())))] {
            self.cell("first-call", call, |name| {
                let mut runs: Vec<_> = (0..6).map(|_| first_call(cache.clone())).skip(1).collect();
                runs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
                let peers =
                    if cache.is_none() { self.python("first-call", 0, (&[1 << 20], 0), false) } else { Vec::new() };
                let expected =
                    Some(self.loaded.0.values[..1 << 20].iter().map(|&x| f64::from(x * x)).sum::<f64>().into());
                Cell { name, ours: runs.swap_remove(2), peers, expected, limit: None }
            });
        }
    }
}

#[monoid(input = f32)]
struct Squares {
    #[reduce(add, map = |x| x * x)]
    sum: f32,
}
