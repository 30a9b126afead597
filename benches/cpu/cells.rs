//! How each kind of CPU cell is timed. A small input is in cache.

use std::cell::{LazyCell, RefCell};
use std::hint::black_box;

use reduce_runtime::Cpu;
use reduce_runtime::ndarray::{ArrayView2, Axis};
use reduce_runtime::ops::Covariance;
use serde_json::{Value, json};

use crate::peers::{self, LARGE_BYTES};
use crate::support::data::{Data, Element, Pattern};
use crate::support::jobs::{Job, answer, plain_loop, rayon_fold, with_best_features};
use crate::support::python::Python;
use crate::support::report::{Answer, Cell, Report, Timing};
use crate::support::{segment_offsets, spelled, timed};

/// The elements through which the calls on a shorter input rotate.
const TURN_LEN: usize = 1 << 16;

const BATCH_SECONDS: f64 = 0.005;

/// One SIMD level on the current pool of threads.
pub struct Bench<'a> {
    cpu: Cpu,
    threads: usize,
    report: &'a RefCell<Report>,
    python: RefCell<Option<Python>>,
    /// Bytes a second.
    pub bandwidth: f64,
}

pub struct Pool<'a, T> {
    bench: &'a Bench<'a>,
    name: String,
    pub data: LazyCell<Data<T>, Box<dyn FnOnce() -> Data<T>>>,
}

fn seconds<T>(call: impl Fn() -> T) -> f64 {
    timed(BATCH_SECONDS, |_| drop(black_box(call())), || ())
}

pub fn timing<T, A: Into<Answer>>(name: &str, call: impl Fn() -> T, digest: impl Fn(T) -> A) -> Timing {
    Timing::new(name, seconds(&call), digest(call()))
}

/// Each call takes the next `len` of the values. A CPU would learn the branches of one short input by heart.
pub fn in_turn<T, U, A: Into<Answer>>(
    name: &str,
    values: &[T],
    len: usize,
    call: impl Fn(&[T]) -> U,
    digest: impl Fn(U) -> A,
) -> Timing {
    let (parts, mut start) = (&values[..len.max(TURN_LEN / len * len)], 0);
    let next = |_| {
        drop(black_box(call(black_box(&parts[start..][..len]))));
        start = if start + len < parts.len() { start + len } else { 0 };
    };
    Timing::new(name, timed(BATCH_SECONDS, next, || ()), digest(call(&values[..len])))
}

impl<'a> Bench<'a> {
    pub fn new(cpu: Cpu, report: &'a RefCell<Report>) -> Self {
        let threads = rayon::current_num_threads();
        let python = (!report.borrow().options.no_python).then(|| Python::start("cpu.py", threads)).into();
        Self { cpu, threads, report, python, bandwidth: peers::bandwidth() }
    }

    pub fn name(&self) -> String {
        format!("{} {}t", self.cpu.name(), self.threads)
    }

    pub fn pool<T: Element>(&'a self, pattern: Pattern) -> Pool<'a, T> {
        let make = move || Data::new(LARGE_BYTES / size_of::<T>(), pattern);
        Pool { bench: self, name: Data::<T>::name(pattern), data: LazyCell::new(Box::new(make)) }
    }
}

impl<T: Element> Pool<'_, T> {
    /// `measure` gives our timing, the peers', and perhaps the right answer.
    pub fn cell(
        &self,
        job: &str,
        call: &str,
        bytes: usize,
        measure: impl FnOnce() -> (Timing, Vec<Timing>, Option<Answer>),
    ) {
        let name = format!("{job} {} {call} {}", self.name, self.bench.name());
        if self.bench.report.borrow().wants(&name) {
            let (ours, peers, expected) = measure();
            let limit = (bytes >= LARGE_BYTES / 2).then(|| bytes as f64 / self.bench.bandwidth);
            self.bench.report.borrow_mut().add(Cell { name, ours, peers, expected, limit });
        }
    }

    fn python(&self, job: &str, start: usize, (shape, axis): (&[usize], usize), offsets: Value) -> Vec<Timing> {
        self.sized_python((job, 0), start, (shape, axis), offsets)
    }

    /// The same for a job that has a size, such as its width.
    pub fn sized_python(
        &self,
        (job, size): (&str, usize),
        start: usize,
        (shape, axis): (&[usize], usize),
        offsets: Value,
    ) -> Vec<Timing> {
        let request = || json!({ "job": job, "size": size, "type": T::NAME, "path": self.data.path(), "start": start, "shape": shape, "axis": axis, "offsets": offsets });
        self.bench.python.borrow_mut().as_mut().map_or_else(Vec::new, |python| python.ask(&request()))
    }

    pub fn whole<M: Job<Input = T>>(&self, start: usize, len: usize) {
        self.cell(
            M::NAME,
            &format!("{}{}", spelled(len), if start > 0 { " unaligned" } else { "" }),
            len * size_of::<T>(),
            || {
                let (data, cpu) = (&self.data.values[start..], self.bench.cpu);
                let digest = |state: M| answer::<M>([state.finish()]);
                let mut peers = vec![match (self.bench.threads, peers::by_hand::<T>(M::NAME)) {
                    (1, Some(by_hand)) => in_turn("loop", data, len, by_hand, |answer| answer),
                    (1, None) => in_turn(
                        "loop",
                        data,
                        len,
                        |part| {
                            with_best_features(
                                #[inline(always)]
                                || plain_loop::<M>(part),
                            )
                        },
                        digest,
                    ),
                    _ => in_turn("rayon", data, len, rayon_fold::<M>, digest),
                }];
                let libraries = peers::libraries::<T>(M::NAME).into_iter();
                peers.extend(libraries.map(|(name, call)| in_turn(name, data, len, call, |answer| answer)));
                peers.extend(self.python(M::NAME, start, (&[len], 0), Value::Null));
                let ours = in_turn("ours", data, len, |part| cpu.reduce::<M>(part), |output| answer::<M>([output]));
                (ours, peers, Some(digest(rayon_fold::<M>(&data[..len]))))
            },
        );
    }
}

impl Pool<'_, f32> {
    pub fn along<M: Job<Input = f32>>(&self, shape: [usize; 2], axis: usize) {
        let (len, call) = (shape[0] * shape[1], format!("table {} axis{axis}", shape.map(spelled).join("x")));
        self.cell(M::NAME, &call, 4 * len + len / shape[axis] * size_of::<M::Output>(), || {
            let (table, cpu) = (ArrayView2::from_shape(shape, &self.data.values[..len]).unwrap(), self.bench.cpu);
            let ours = timing("ours", || cpu.reduce_axis::<M>(table, Axis(axis)).unwrap(), answer::<M>);
            let mut peers = self.python(M::NAME, 0, (&shape, axis), Value::Null);
            let view = table.into_dyn();
            peers.extend(peers::along(M::NAME).map(|(call, mean)| timing("ndarray", || call(&view, Axis(axis)), mean)));
            let lanes = table.lanes(Axis(axis)).into_iter();
            (ours, peers, Some(answer::<M>(lanes.map(|lane| rayon_fold::<M>(&lane.to_vec()).finish()))))
        });
    }

    pub fn segments<M: Job<Input = f32>>(&self, size: Option<usize>) {
        self.cell(
            M::NAME,
            &format!("segments {}", size.map_or_else(|| "skewed".to_owned(), spelled)),
            LARGE_BYTES,
            || {
                let (data, cpu) = (&self.data.values, self.bench.cpu);
                let (offsets, digest) = (segment_offsets(data.len(), size), |all: Vec<_>| answer::<M>(all));
                let each = |fold: fn(&[f32]) -> M| {
                    Vec::from_iter(
                        offsets.windows(2).map(|ends| fold(&data[ends[0] as usize..ends[1] as usize]).finish()),
                    )
                };
                let mut peers = vec![timing("loop", || each(plain_loop), digest)];
                if M::NAME == "sum" {
                    let file = tempfile::NamedTempFile::new().unwrap();
                    std::fs::write(&file, bytemuck::cast_slice(&offsets)).unwrap();
                    peers.extend(self.python("segment-sums", 0, (&[data.len()], 0), json!(file.path())));
                }
                let expected =
                    digest(each(|part| if part.len() > 1 << 20 { rayon_fold(part) } else { plain_loop(part) }));
                (timing("ours", || cpu.reduce_segments::<M>(data, &offsets).unwrap(), digest), peers, Some(expected))
            },
        );
    }

    pub fn several_inputs(&self, len: usize) {
        let (cpu, call) = (self.bench.cpu, format!("{} inputs", spelled(len)));
        self.cell("covariance", &call, 8 * len, || {
            let (x, y) = (&self.data.values[..len], self.data.values[..len].to_vec());
            let ours = timing("ours", || cpu.reduce::<Covariance<f32>>((x, &y)), Covariance::<f32>::digest);
            let expected = rayon_fold::<Covariance<f32>>(&x.iter().map(|&x| (x, x)).collect::<Vec<_>>()).covariance(0);
            (ours, self.python("covariance", 0, (&[len], 0), Value::Null), Some(f64::from(expected).into()))
        });
    }

    #[cfg(feature = "arrow")]
    pub fn arrow<M: Job<Input = f32>>(&self, len: usize, has_nulls: bool) {
        use arrow_arith::aggregate::{max, min, sum};
        self.cell(
            M::NAME,
            &format!("{} arrow{}", spelled(len), if has_nulls { " nulls" } else { "" }),
            4 * len,
            || {
                let values = &self.data.values[..len];
                let array = if has_nulls { crate::support::data::with_nulls(values) } else { values.to_vec().into() };
                let peer = match M::NAME {
                    "sum" => sum,
                    "min" => min,
                    _ => max,
                };
                let peers = vec![timing(
                    "arrow-arith",
                    || peer(black_box(&array)),
                    |answer| answer.map_or(f64::NAN, f64::from),
                )];
                let expected = M::digest(rayon_fold::<M>(&array.iter().flatten().collect::<Vec<_>>()).finish());
                (
                    timing("ours", || reduce_runtime::arrow::reduce::<M>(black_box(&array)).unwrap(), M::digest),
                    peers,
                    Some(expected.into()),
                )
            },
        );
    }
}
