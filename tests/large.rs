//! States that registers cannot hold, up to the limit: each way to write one, and the schedule that it gets.

mod common;

use std::fmt::Debug;

use common::monoids::{Chain, mixed};
use common::{floats, reduced, reduced_along, reduced_segments, sequential, words};
use reduce_runtime::ndarray::{ArrayView, Axis, IxDyn};
use reduce_runtime::ops::*;
use reduce_runtime::{ReduceOp, Streaming, cuda_source, fold, monoid, reduce};

const LEN: usize = if cfg!(feature = "cuda") { 3_000_017 } else { 70_001 };

/// Every call against a sequential fold. With `is_shared`, the threads of a GPU's block must share the state.
#[track_caller]
fn check<M: ReduceOp<Output: PartialEq>>(data: &[M::Input], is_shared: bool) {
    let expected = |part: &[M::Input]| sequential::<M>(part.iter().copied());
    assert_eq!(cuda_source::<M>().contains("reduce_into_sinks(args"), is_shared);
    for part in [&data[..0], &data[..5], &data[..300], data] {
        let expected = expected(part);
        reduced::<M>(part).iter().for_each(|(on, result)| assert!(*result == expected, "{} on {on}", part.len()));
    }
    let data = &data[..data.len() / 4];
    let offsets = [1, 1, 30, data.len() - 700, data.len()];
    let segments: Vec<_> = offsets.windows(2).map(|ends| expected(&data[ends[0]..ends[1]])).collect();
    reduced_segments::<M>(data, &offsets).iter().for_each(|(on, results)| assert!(*results == segments, "on {on}"));
    let width = data.len() / 3;
    let rows: Vec<_> = data.chunks_exact(width).map(expected).collect();
    let table = ArrayView::from_shape(IxDyn(&[3, width]), &data[..3 * width]).unwrap();
    reduced_along::<M>(data, table, &[Axis(1)]).iter().for_each(|(on, all)| assert!(all.iter().eq(&rows), "on {on}"));
    // A state that is not known to be exact streams on the fixed tree, with a join for each tile.
    let data = if is_shared { data } else { &data[..data.len().min(5000)] };
    let mut streamed = Streaming::<M>::new();
    [&data[..3], &data[3..400], &data[400..]].into_iter().for_each(|chunk| streamed.push(chunk).unwrap());
    assert!(streamed.finish() == expected(data) && streamed.count() == data.len() as u64);
}

/// A test's own frames hold several copies of a state.
fn with_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(32 << 20).spawn(test).unwrap().join().unwrap();
}

/// A monoid of one array, from its first value, its update and its join of one slot.
macro_rules! tables {
    ($($name:ident: [$slot:ty; $len:literal] = $first:expr, $is_shared:literal,
        |$this:ident, $k:ident, $x:ident| $update:block, |$a:ident, $b:ident| $join:expr;)*) => {$(
        #[test]
        fn $name() {
            #[monoid]
            #[derive(PartialEq)]
            struct Table([$slot; $len]);

            #[monoid]
            impl ReduceOp for Table {
                type Input = u32;
                const COMMUTATIVE: bool = true;

                fn identity() -> Self {
                    Self([$first; $len])
                }
                fn accumulate(&mut $this, $x: u32, _index: u64) {
                    let $k = ($x >> 7) as usize % $this.0.len();
                    $update
                }
                fn join(&mut self, later: Self) {
                    for k in 0..$len {
                        let ($a, $b) = (self.0[k], later.0[k]);
                        self.0[k] = $join;
                    }
                }
            }

            with_stack(|| {
                check::<Table>(&words(LEN), $is_shared);
                check::<Table>(&[u32::MAX - 1; 40_000], $is_shared);
            });
        }
    )*};
}

tables! {
    counts: [u64; 2048] = 0, true, |self, k, x| { self.0[k] += 1 }, |a, b| a + b;
    few_counts: [u32; 16] = 0, true, |self, k, x| { if x % 3 == 0 { self.0[k] += 1 } }, |a, b| a + b;
    bytes_that_wrap: [u8; 99] = 0, true, |self, k, x| { self.0[k] = self.0[k].wrapping_add(x as u8) }, |a, b| a + b;
    sums_that_carry: [i64; 300] = 0, true, |self, k, x| { self.0[k] -= i64::from(x as i32) << 9 }, |a, b| a + b;
    registers: [u8; 16384] = 0, true, |self, k, x| { self.0[k] = self.0[k].max(x as u8) }, |a, b| a.max(b);
    the_most_slots: [u8; 65536] = 0, true, |self, k, x| { if x as u8 > self.0[k] { self.0[k] = x as u8 } }, |a, b| a.max(b);
    signed_minima: [i64; 500] = i64::MAX, true, |self, k, x| {
        let slot = &mut self.0[k];
        *slot = (*slot).min(i64::from(x as i32) * 9);
    }, |a, b| a.min(b);
    float_maxima: [f32; 5000] = f32::NEG_INFINITY, true, |self, k, x| { self.0[k] = self.0[k].max(f32::from_bits(x << 14)) }, |a, b| a.max(b);
    float_minima: [f64; 99] = 7.0, true, |self, k, x| { self.0[k] = self.0[k].min_or_nan(f64::from(x as i32)) }, |a, b| a.min_or_nan(b);
    bits: [u64; 8192] = 0, true, |self, k, x| { self.0[k] |= 1 << (x % 64) }, |a, b| a | b;
    flags: [bool; 60_000] = true, false, |self, k, x| { self.0[k] = self.0[k] && x % 2 == 0 }, |a, b| a & b;
    blind_flags: [bool; 9000] = true, true, |self, k, x| { self.0[k] &= x % 512 != 0 }, |a, b| a & b;
    parities: [u64; 77] = 0, true, |self, k, x| { self.0[k] ^= mixed(x.into(), 0) }, |a, b| a ^ b;
    counts_that_saturate: [u8; 700] = 0, false, |self, k, x| { self.0[k] = self.0[k].saturating_add(1) }, |a, b| a.saturating_add(b);
    float_counts: [f32; 1000] = 0.0, false, |self, k, x| { self.0[k] += 1.0 }, |a, b| a + b;
}

/// A count-min sketch with a total, which does not say that it is commutative.
#[monoid]
#[derive(PartialEq)]
struct CountMin {
    rows: [[u64; 512]; 4],
    total: u64,
}

#[monoid]
impl ReduceOp for CountMin {
    type Input = u32;

    fn identity() -> Self {
        Self { rows: [[0; 512]; 4], total: 0 }
    }
    fn accumulate(&mut self, x: u32, _index: u64) {
        for (seed, row) in self.rows.iter_mut().enumerate() {
            row[(mixed(x.into(), seed as u64) >> 55) as usize] += 1;
        }
        self.total += 1;
    }
    fn join(&mut self, later: Self) {
        for (row, later) in self.rows.iter_mut().zip(&later.rows) {
            for (count, later) in row.iter_mut().zip(later) {
                *count += later;
            }
        }
        self.total += later.total;
    }
}

/// Counts of neighbouring pairs. Its table depends on its other fields, so threads cannot share it.
#[monoid]
#[derive(PartialEq)]
struct Pairs {
    counts: [[u32; 16]; 16],
    ends: Option<(usize, usize)>,
}

#[monoid]
impl ReduceOp for Pairs {
    type Input = u32;

    fn identity() -> Self {
        Self { counts: [[0; 16]; 16], ends: None }
    }
    fn accumulate(&mut self, x: u32, _index: u64) {
        let x = x as usize % 16;
        let (first, last) = self.ends.unwrap_or((x, x));
        self.counts[last][x] += u32::from(self.ends.is_some());
        self.ends = Some((first, x));
    }
    fn join(&mut self, later: Self) {
        for a in 0..16 {
            for b in 0..16 {
                self.counts[a][b] += later.counts[a][b];
            }
        }
        if let (Some((first, last)), Some((next, end))) = (self.ends, later.ends) {
            self.counts[last][next] += 1;
            self.ends = Some((first, end));
        }
        self.ends = self.ends.or(later.ends);
    }
}

#[monoid(input = u32)]
#[derive(PartialEq)]
struct Fields {
    #[reduce(map = |x| x as i32, filter = |x| x % 2 == 0)]
    lowest: BottomK<i32, 40>,
    #[reduce(add)]
    total: u64,
    sketch: CountMin,
    #[reduce(map = |x| (x % 1000) as f32)]
    distinct: ApproxDistinct<f32, 256>,
}

#[test]
fn tables_beside_other_fields() {
    with_stack(|| {
        let data = words(LEN);
        check::<CountMin>(&data, true);
        check::<Fields>(&data, true);
        check::<Reproducible<(TopK<u32, 100>, Count<u32>)>>(&data, true);
        check::<Pairs>(&data[..LEN / 4], false);
        check::<(CountMin, Last<u32>)>(&data[..LEN / 16], false);
    });
}

#[test]
fn the_largest_states_in_order() {
    with_stack(|| check::<Chain<u32, 4095>>(&words(LEN / 16), false));
}

/// It moves large values in every way that the language has.
#[monoid]
#[derive(PartialEq)]
struct Juggled(Option<[[u16; 200]; 3]>);

#[monoid]
fn rotated(mut rows: [[u16; 200]; 3]) -> ([[u16; 200]; 3], bool) {
    rows.swap(0, 2);
    rows.reverse();
    let [a, mut b, mut c] = rows;
    std::mem::swap(&mut b, &mut c);
    let c = std::mem::replace(&mut b, c);
    ([a, b.clone(), c], a == b)
}

#[monoid]
impl ReduceOp for Juggled {
    type Input = u32;
    type Output = ([u16; 200], u16);
    const COMMUTATIVE: bool = true;

    fn identity() -> Self {
        Self(None)
    }
    fn accumulate(&mut self, x: u32, _index: u64) {
        let mut rows = self.0.take().unwrap_or([[0; 200]; 3]);
        rows[x as usize % 3][x as usize % 200] += x as u16;
        self.0.replace(rows);
    }
    fn join(&mut self, later: Self) {
        self.0 = match (self.0, later.0) {
            (Some(own), Some(later)) => {
                let mut sums = rotated(own).0;
                for row in 0..3 {
                    for k in 0..200 {
                        sums[row][k] += later[row][k];
                    }
                }
                true.then_some(sums)
            }
            (own, later) => own.xor(later),
        };
    }
    fn finish(self) -> ([u16; 200], u16) {
        let mut doubled = self;
        doubled.join(doubled);
        let mut row = if doubled.0.is_some() { doubled.0.unwrap()[1] } else { [9; 200] };
        // Each turn needs the one before it.
        for k in 1..200 {
            row[k] += row[k - 1];
        }
        (row, row[199])
    }
}

#[monoid(input = u32)]
#[derive(PartialEq)]
struct Dense(#[reduce(max, map = |x| [[x; 70]; 3])] [[u32; 70]; 3], #[reduce(add, map = |x| [x; 100])] [u32; 100]);

#[test]
fn bodies_copy_large_values() {
    check::<Juggled>(&words(LEN / 16), false);
    check::<Dense>(&words(LEN / 16), false);
}

/// The three greatest remainders, with their elements. Its `store_selected` needs the ranks in turn.
#[monoid]
#[derive(Debug, PartialEq)]
struct Podium {
    elements: [(u32, u64); 3],
    len: usize,
}

#[monoid]
impl ReduceOp for Podium {
    type Input = u32;
    const COMMUTATIVE: bool = true;
    const SELECTED: usize = 3;

    fn identity() -> Self {
        Self { elements: [(0, 0); 3], len: 0 }
    }
    fn accumulate(&mut self, x: u32, index: u64) {
        let mut entry = (x, index);
        for rank in 0..3 {
            let held = self.elements[rank];
            if rank >= self.len || (entry.0 % 1000, held.1) > (held.0 % 1000, entry.1) {
                std::mem::swap(&mut self.elements[rank], &mut entry);
            }
        }
        self.len = (self.len + 1).min(3);
    }
    fn join(&mut self, later: Self) {
        for rank in 0..later.len {
            self.accumulate(later.elements[rank].0, later.elements[rank].1);
        }
    }
    fn selection_key(x: u32) -> Option<u64> {
        Some((x % 1000).into())
    }
    fn store_selected(&mut self, _rank: usize, x: u32, index: u64) {
        self.elements[self.len] = (x, index);
        self.len += 1;
    }
}

#[test]
fn a_users_own_selection() {
    reduce_runtime::laws::check::<Podium>();
    check::<Podium>(&words(LEN), true);
    check::<(Podium, CountMin)>(&words(LEN / 4), true);
}

#[test]
fn the_most_ranks_with_a_fused_sum() {
    with_stack(|| {
        let mut data = floats(LEN);
        data[77] = f32::NAN;
        let mut ranked: Vec<_> = (0..).zip(data.iter().copied()).filter(|(_, x)| !x.is_nan()).collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        let log = ranked.iter().map(|&(_, x)| f64::from(x).exp()).sum::<f64>().ln();
        for (on, (top, sum)) in reduced::<SkipNan<(TopK<f32, 1024>, LogSumExp<f32>)>>(&data) {
            assert!(top.iter().eq(ranked[..1024].iter().copied()) && (f64::from(sum) - log).abs() < 1e-5, "on {on}");
        }
        data.remove(77);
        data.sort_by(f32::total_cmp);
        let last = data.len() - 1;
        for (on, top) in reduced::<TopK<f32, 5400>>(&data) {
            assert!(top.iter().map(|(_, x)| x).eq(data[last - 5399..].iter().rev().copied()), "on {on}");
        }
    });
}

#[test]
fn merging_selections_keeps_the_best_of_both() {
    let data: Vec<u8> = words(500).into_iter().map(|word| word as u8 % 50).collect();
    for cut in [0, 1, 16, 17, 39, 250, 499, 500] {
        let mut joined = fold::<TopK<u8, 40>>(&data[cut..], cut as u64);
        joined.join(fold(&data[..cut], 0));
        assert_eq!(joined, sequential::<TopK<u8, 40>>(data.iter().copied()));
    }
}

#[test]
fn distinct_counts_are_within_four_standard_errors() {
    for count in [0, 1, 10, 1000, 10_000, LEN / 2] {
        let data: Vec<u64> = (0..2 * count as u64).map(|n| n / 2 * 1024).collect();
        for (on, sketch) in reduced::<ApproxDistinct<u64>>(&data) {
            assert!(sketch.estimate().abs_diff(count as u64) as f64 <= 0.065 * count as f64, "{count} on {on}");
        }
    }
    assert_eq!(reduce::<ApproxDistinct<f64>>(&[0.0, -0.0, f64::NAN, -f64::NAN, 1.0]).estimate(), 3);
    assert_eq!(reduce::<ApproxDistinct<i128>>(&[1, 1 << 64, 1 << 100, 1]).estimate(), 3);
}

fn quantiles<T: reduce_runtime::Number + Debug>(mut data: Vec<T>, bound: f64) {
    assert!(ApproxQuantiles::<T>::RELATIVE_ERROR <= bound);
    let sketches = reduced::<ApproxQuantiles<T>>(&data);
    data.sort_by(|a, b| a.partial_cmp(b).unwrap());
    for ((on, sketch), share) in sketches.iter().flat_map(|each| (0..=200).map(move |n| (each, f64::from(n) / 200.0))) {
        let (right, estimate) =
            (data[(share * (data.len() - 1) as f64) as usize].cast::<f64>(), sketch.quantile(share));
        assert!(
            (estimate - right).abs() <= ApproxQuantiles::<T>::RELATIVE_ERROR * right.abs(),
            "{estimate} for {right} on {on}"
        );
    }
}

#[test]
fn quantiles_are_within_their_stated_error() {
    with_stack(|| {
        let spread = floats(5000).into_iter().map(|x| (8.0 * x).exp().copysign(x.sin()));
        quantiles::<f32>(spread.clone().chain([0.0; 300]).collect(), 0.02);
        quantiles::<f64>(spread.map(f64::from).collect(), 0.02);
        quantiles::<i64>(words(5000).into_iter().map(|x| i64::from(x as i32) << 32 >> (x % 64)).collect(), 0.01);
        quantiles::<u64>(vec![0, 1, 2, u64::MAX], 0.01);
        let median = |data: &[f64]| reduce::<ApproxQuantiles<f64>>(data).quantile(0.5);
        assert_eq!([median(&[1e-30]), median(&[-1e30])], [0.0, f64::NEG_INFINITY]);
        assert!(median(&[]).is_nan() && median(&[1.0, 2.0, f64::NAN]).is_nan());
    });
}

#[cfg(feature = "cuda")]
mod on_a_gpu {
    use reduce_runtime::Error;

    use super::*;

    #[monoid]
    struct Unchecked([u32; 1000]);

    #[monoid]
    impl ReduceOp for Unchecked {
        type Input = u32;
        type Output = u32;

        fn identity() -> Self {
            Self([0; 1000])
        }
        fn accumulate(&mut self, x: u32, _index: u64) {
            self.0[x as usize] += 1;
        }
        fn join(&mut self, later: Self) {
            for k in 0..1000 {
                self.0[k] += later.0[k];
            }
        }
        fn finish(self) -> u32 {
            self.0[7]
        }
    }

    #[test]
    fn the_call_after_a_fault_or_a_wrong_offset_is_right() {
        fn check<M: ReduceOp<Input = u32>>(count: fn(M::Output) -> u32) {
            let (gpu, mut data) = (common::gpu(), vec![7; 1 << 20]);
            let overlapping = gpu.upload(&[0u32, 900_000, 100, 1 << 20]).unwrap();
            assert!(matches!(gpu.reduce_segments::<M>(&data, &overlapping), Err(Error::Input(_))));
            assert_eq!(count(gpu.reduce::<M>(&data).unwrap()), 1 << 20);
            data[500_000] = 1000;
            assert!(matches!(gpu.reduce::<M>(&data), Err(Error::Fault("an index out of bounds"))));
            assert_eq!(count(gpu.reduce::<M>(&data[..500_000]).unwrap()), 500_000);
        }
        check::<Unchecked>(|count| count);
        check::<(Unchecked, Last<u32>)>(|(count, _)| count);
    }
}
