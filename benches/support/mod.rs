//! What both benchmarks share: data, monoids, timing, Python peers and the report.

#![allow(dead_code, unused_imports, unused_macros, reason = "each benchmark uses a part")]

pub mod data;
pub mod draw;
pub mod jobs;
pub mod lines;
#[path = "../../tests/common/monoids.rs"]
mod monoids;
pub mod python;
pub mod report;
pub mod sized;

use std::ops::RangeInclusive;
use std::time::Instant;

/// The median seconds a call, over seven batches that each take about `batch_seconds`, or three of a slow call.
pub fn timed(batch_seconds: f64, mut call: impl FnMut(usize), mut finish: impl FnMut()) -> f64 {
    let mut number = 0;
    let mut batch = |calls: usize| {
        let start = Instant::now();
        for _ in 0..calls {
            call(number);
            number += 1;
        }
        finish();
        start.elapsed().as_secs_f64() / calls as f64
    };
    batch(1);
    let mut calls = 1;
    let mut seconds = batch(calls);
    while seconds * (calls as f64) < batch_seconds / 2.0 {
        calls = ((batch_seconds / seconds) as usize).min(calls * 100);
        seconds = batch(calls);
    }
    let mut batches: Vec<_> = (0..if seconds > 0.1 { 3 } else { 7 }).map(|_| batch(calls)).collect();
    batches.sort_by(f64::total_cmp);
    batches[batches.len() / 2]
}

/// `2^20` for a power of two.
pub fn spelled(count: usize) -> String {
    if count.is_power_of_two() && count > 512 { format!("2^{}", count.ilog2()) } else { count.to_string() }
}

/// Offsets that cut `len` elements into segments of `size`, or into a skewed mix for `None`.
pub fn segment_offsets(len: usize, size: Option<usize>) -> Vec<i32> {
    offsets_within(len, size.map(|size| size..=size))
}

/// The same for lengths that are uniform in a range.
pub fn offsets_within(len: usize, sizes: Option<RangeInclusive<usize>>) -> Vec<i32> {
    let mut random = fastrand::Rng::with_seed(1);
    // In the mix, a length passes `x` with a chance of about `1 / x`, after one segment of half the data.
    let mut next = move |end: usize| match sizes.clone() {
        Some(sizes) => random.usize(sizes),
        None if end == 0 => len / 2,
        None => (1.0 / random.f64()).min(1e6) as usize,
    };
    std::iter::successors(Some(0), |&end| (end < len).then(|| len.min(end + next(end)))).map(|end| end as i32).collect()
}
