//! Sweeps of the sizes that a user chooses, on one thread: `cargo bench --bench cpu_sizes`. Polars and DuckDB are
//! peers where they are installed.

#[allow(dead_code, reason = "the matrix uses the rest")]
mod cells;
mod groups;
#[allow(dead_code, reason = "the matrix uses the rest")]
mod peers;
#[path = "../support/mod.rs"]
mod support;

use std::cell::RefCell;
use std::process::ExitCode;

use cells::{Bench, Pool, in_turn};
use reduce_runtime::ops::*;
use reduce_runtime::{Cpu, Streaming, reduce, splat};
use support::data::{Element, Pattern};
use support::jobs::{Job, answer, plain_loop, with_best_features};
use support::report::Report;
use support::sized::*;
use support::spelled;

fn main() -> anyhow::Result<ExitCode> {
    let report = rayon::ThreadPoolBuilder::new().num_threads(1).build()?.install(|| {
        let report = RefCell::new(Report::from_arguments());
        every_cell(&Bench::new(Cpu::new(), &report));
        report.into_inner()
    });
    Ok(report.finish("one thread"))
}

fn every_cell(bench: &Bench<'_>) {
    let (floats, words, bytes) =
        (bench.pool::<f32>(Pattern::Random), bench.pool::<i32>(Pattern::Random), bench.pool::<u8>(Pattern::Random));
    for len in [1000, 50_257, 151_936, 1 << 22] {
        sweep!(floats.top(len): 8, 17, 50, 100, 300, 1024);
    }
    for len in [5000, 1 << 16, 1 << 23] {
        sweep!(floats.histogram(len): 16, 64, 256, 1000, 4096);
        bytes.beside_its_loop::<ByteCounts<256>>(256, len);
        sweep!(words.hyperloglog(len): 1024, 16384, 65536);
        sweep!(words.hash_counts(len): 300, 2048, 8192);
        sweep!(floats.float_bins(len): 256, 4096);
        words.beside_its_loop::<ApproxDistinct<i32>>(4096, len);
        floats.beside_its_loop::<ApproxQuantiles<f32>>(6404, len);
    }
    floats.beside_its_loop::<(TopK<f32, 50>, LogSumExp<f32>)>(50, 50_257);
    for chunk in [100, 4096, 1 << 16] {
        floats.streamed::<TopK<f32, 100>>(chunk);
        words.streamed::<HyperLogLog<16384>>(chunk);
    }
    groups::every_cell(&floats);
    for pattern in [Pattern::Sorted, Pattern::Constant] {
        let floats = bench.pool::<f32>(pattern);
        sweep!(floats.top(50_257): 8, 100, 1024);
        floats.histogram::<256>(1 << 16);
    }
}

impl<T: Element> Pool<'_, T> {
    fn beside_its_loop<M: Job<Input = T>>(&self, size: usize, len: usize) {
        self.cell(M::NAME, &format!("{} size={size}", spelled(len)), len * size_of::<T>(), || {
            let (data, whole) = (&self.data.values, |output| answer::<M>([output]));
            let by_hand = |part: &[T]| {
                with_best_features(
                    #[inline(always)]
                    || plain_loop::<M>(part).finish(),
                )
            };
            let ours = in_turn("ours", data, len, |part| reduce::<M>(part), whole);
            (ours, vec![in_turn("loop", data, len, by_hand, whole)], Some(whole(by_hand(&data[..len]))))
        });
    }

    /// The peer is our own `reduce`.
    fn streamed<M: Job<Input = T>>(&self, chunk: usize) {
        const LEN: usize = 1 << 22;
        self.cell(M::NAME, &format!("streamed by {chunk}"), 0, || {
            let (data, whole) = (&self.data.values, |output| answer::<M>([output]));
            let stream = |part: &[T]| {
                let mut stream = Streaming::<M>::new();
                part.chunks(chunk).for_each(|chunk| stream.push(chunk).unwrap());
                stream.finish()
            };
            let at_once = in_turn("reduce", data, LEN, |part| reduce::<M>(part), whole);
            (in_turn("ours", data, LEN, stream, whole), vec![at_once], Some(whole(reduce::<M>(&data[..LEN]))))
        });
    }
}

impl Pool<'_, i32> {
    fn hyperloglog<const N: usize>(&self, len: usize) {
        self.beside_its_loop::<HyperLogLog<N>>(N, len);
    }

    fn hash_counts<const N: usize>(&self, len: usize) {
        self.beside_its_loop::<HashCounts<N>>(N, len);
    }
}

impl Pool<'_, f32> {
    fn float_bins<const N: usize>(&self, len: usize) {
        self.beside_its_loop::<FloatBins<N>>(N, len);
    }

    fn histogram<const BINS: usize>(&self, len: usize) {
        self.cell("histogram", &format!("{} size={BINS}", spelled(len)), 4 * len, || {
            let (data, whole) = (&self.data.values, |counts| answer::<Histogram<f32, BINS>>([counts]));
            let (low, high) = std::hint::black_box((0.0, 4.0));
            let by_hand = |part: &[f32]| {
                with_best_features(
                    #[inline(always)]
                    || {
                        let (mut counts, scale) = ([0; BINS], BINS as f32 / (high - low));
                        for &x in part {
                            counts[(((x - low) * scale) as usize).min(BINS - 1)] += u64::from((x >= low) & (x <= high));
                        }
                        counts
                    },
                )
            };
            let mut exact = [0; BINS];
            for &x in data[..len].iter().filter(|x| (low..=high).contains(x)) {
                exact[((f64::from(x) * BINS as f64 / 4.0) as usize).min(BINS - 1)] += 1;
            }
            let ours = in_turn(
                "ours",
                data,
                len,
                |part| reduce::<Histogram<f32, BINS>>((part, splat(low), splat(high))),
                whole,
            );
            (ours, vec![in_turn("loop", data, len, by_hand, whole)], Some(whole(exact)))
        });
    }

    fn top<const K: usize>(&self, len: usize) {
        self.cell("top", &format!("{} size={K}", spelled(len)), 4 * len, || {
            let (data, whole) = (&self.data.values, |top| answer::<TopK<f32, K>>([top]));
            // It keeps its buffer, and leaves the best unsorted.
            let pairs = RefCell::new(Vec::new());
            let select = |part: &[f32]| {
                let mut pairs = pairs.borrow_mut();
                pairs.clear();
                pairs.extend(part.iter().copied().zip(0u32..));
                pairs.select_nth_unstable_by(K.min(len) - 1, |a, b| b.0.total_cmp(&a.0));
                pairs.iter().take(K).map(|&(x, _)| f64::from(x)).sum::<f64>()
            };
            let ours = in_turn("ours", data, len, |part| reduce::<TopK<f32, K>>(part), whole);
            (
                ours,
                vec![in_turn("select_nth_unstable", data, len, select, |sum| sum)],
                Some(whole(plain_loop(&data[..len]))),
            )
        });
    }
}
