//! Every schedule against a sequential fold, at lengths around each threshold.

mod common;

use std::fmt::Debug;

use common::monoids::{Chain, Checksum};
use common::{lengths, reduced, reduced_along, reduced_segments, seeded, sequential, words};
use reduce_runtime::ndarray::{ArrayView, ArrayViewD, Axis, IxDyn, Slice};
use reduce_runtime::ops::{ArgMax, Sum, TopK};
use reduce_runtime::{Number, ReduceOp, Scalar, monoid, reduce};

/// A real GPU has thresholds that only larger inputs reach.
const MAX_POWER: u32 = if cfg!(feature = "cuda") { 21 } else { 17 };

trait Exact: ReduceOp<Input: Number, Output: PartialEq + Debug> {}

impl<M: ReduceOp<Input: Number, Output: PartialEq + Debug>> Exact for M {}

fn elements<M: Exact>(len: usize) -> Vec<M::Input> {
    words(len).into_iter().map(Scalar::cast).collect()
}

fn whole_arrays<M: Exact>(max_power: u32) {
    let data = elements::<M>((1 << max_power) + 40);
    for len in lengths(max_power) {
        let part = &data[..len];
        let expected = sequential::<M>(part.iter().copied());
        reduced::<M>(part)
            .into_iter()
            .for_each(|(back_end, result)| assert_eq!(result, expected, "{len} on {back_end}"));
        along::<M>(&data, ArrayView::from(&data[len % 7..][..len]).into_dyn(), &[Axis(0)]);
    }
}

fn along<M: Exact>(base: &[M::Input], view: ArrayViewD<'_, M::Input>, axes: &[Axis]) {
    let (reduced, kept): (Vec<_>, Vec<_>) = (0..view.ndim()).partition(|&axis| axes.contains(&Axis(axis)));
    let lens = |axes: &[usize]| axes.iter().map(|&axis| view.shape()[axis]).collect::<Vec<_>>();
    let (shape, len) = (lens(&kept), lens(&reduced).iter().product());
    let by_output = view.clone().permuted_axes([kept, reduced].concat());
    let mut rest = by_output.iter().copied();
    let expected: Vec<_> = (0..shape.iter().product()).map(|_| sequential::<M>(rest.by_ref().take(len))).collect();
    for (back_end, result) in reduced_along::<M>(base, view.view(), axes) {
        let is_right = result.shape() == shape && result.iter().eq(&expected);
        assert!(is_right, "{:?} by {:?} along {axes:?} on {back_end}", view.shape(), view.strides());
    }
}

fn tables<M: Exact>(max_power: u32) {
    let data = elements::<M>(1 << max_power);
    let sides = [0, 1, 2, 3, 8, 15, 16, 17, 33, 64, 100, 129, 511, 512, 1000, 2049, 4096, 4100, 33_000, 300_000];
    for (rows, columns) in sides.into_iter().flat_map(|rows| sides.map(|columns| (rows, columns))) {
        if rows.max(1) * columns.max(1) <= data.len() && (rows.max(columns) < 600 || (rows + columns) % 3 == 0) {
            let view = ArrayView::from_shape(IxDyn(&[rows, columns]), &data[..rows * columns]).unwrap();
            along::<M>(&data, view.view(), &[Axis(0)]);
            along::<M>(&data, view, &[Axis(1)]);
        }
    }
}

/// Fewer columns than lanes, in two tables at once, as the channels of images are.
fn channels<M: Exact>() {
    let data = elements::<M>(2 * 3 * 16_390);
    for [rows, columns] in (2..16).map(|columns| [63 + 41 * columns, columns]).chain([[64, 2], [16_390, 3]]) {
        let view = ArrayView::from_shape(IxDyn(&[2, rows, columns]), &data[..2 * rows * columns]).unwrap();
        along::<M>(&data, view, &[Axis(1)]);
    }
}

fn strided_views<M: Exact>(cases: usize) {
    let (data, mut random) = (elements::<M>(1 << 16), fastrand::Rng::with_seed(7));
    for case in 0..cases {
        let rank = if case % 20 == 0 { 9 } else { random.usize(0..=4) };
        let longest = [1, 3000, 200, 36, 16, 0, 0, 0, 0, 3][rank];
        let side = |random: &mut fastrand::Rng| {
            if rank < 9 && random.bool() { 4 * random.usize(1..=longest / 4) } else { random.usize(1..=longest) }
        };
        let shape: Vec<_> = (0..rank).map(|_| side(&mut random)).collect();
        let mut view = ArrayView::from_shape(IxDyn(&shape), &data[..shape.iter().product()]).unwrap();
        for axis in (0..rank).filter(|_| case % 3 > 0) {
            let step = [1, 1, 1, -1, 2, -3][random.usize(..6)];
            view.slice_axis_inplace(
                Axis(axis),
                Slice::new(random.isize(0..=1).min(shape[axis] as isize - 1), None, step),
            );
        }
        let mut order: Vec<_> = (0..rank).collect();
        if random.bool() {
            random.shuffle(&mut order);
        }
        let view = view.permuted_axes(order);
        let repeated = [&[if case % 4 == 0 { 17 } else { 1 }], view.shape()].concat();
        let axes: Vec<_> = (0..=rank).filter(|_| random.bool()).map(Axis).collect();
        along::<M>(&data, view.broadcast(repeated).unwrap(), &axes);
    }
}

/// A monoid that does not read its indices is given these in the order of memory.
#[test]
fn transposed_views() {
    let data = words(70_000);
    for shape in [&[2, 300, 107][..], &[20, 3400], &[300, 3, 5, 4], &[9, 70, 65]] {
        let view = ArrayView::from_shape(shape, &data[..shape.iter().product()]).unwrap().reversed_axes();
        assert_eq!(reduce::<Sum<u32>>(&view), sequential::<Sum<u32>>(view.iter().copied()));
        assert_eq!(reduce::<Checksum>(&view), sequential::<Checksum>(view.iter().copied()));
        for axes in [&[Axis(0)][..], &[Axis(1)], &[Axis(0), Axis(shape.len() - 1)]] {
            along::<Sum<u32>>(&data, view.view(), axes);
            along::<Checksum>(&data, view.view(), axes);
        }
    }
    // These outputs are too many to reorder at once.
    let data = words(2 * 301 * 333);
    along::<Checksum>(&data, ArrayView::from_shape(&[2, 301, 333][..], &data).unwrap().reversed_axes(), &[Axis(2)]);
}

fn segments<M: Exact>(max_power: u32) {
    let data = elements::<M>(1 << max_power);
    let tiny = |random: &mut fastrand::Rng| random.usize(..8);
    let medium = |random: &mut fastrand::Rng| random.usize(60..200);
    let skewed = |random: &mut fastrand::Rng| random.usize(..1 << 17) >> random.u32(..40).min(17);
    let mixes = [
        seeded(20_000, tiny),
        seeded(20_000, |random| if random.u32(..500) == 0 { random.usize(12..70) } else { tiny(random) }),
        seeded(300, |random| random.usize(..70)),
        seeded(500, medium),
        seeded(3000, skewed),
        lengths(max_power - 3),
        vec![1, 0, data.len() - 9, 2],
        vec![],
    ];
    for lens in mixes {
        let ends = lens.iter().scan(3, |end, len| Some(*end + len).inspect(|next| *end = *next));
        let offsets: Vec<_> = std::iter::once(3).chain(ends).take_while(|&end| end <= data.len()).collect();
        let expected: Vec<_> =
            offsets.windows(2).map(|ends| sequential::<M>(data[ends[0]..ends[1]].iter().copied())).collect();
        // A GPU judges the lengths of segments by that of the input.
        for data in [&data, &data[..offsets[expected.len()]]] {
            for (back_end, results) in reduced_segments::<M>(data, &offsets) {
                assert!(results == expected, "{} segments of {} on {back_end}", expected.len(), data.len());
            }
        }
    }
}

macro_rules! suites {
    ($($name:ident: $monoid:ty, $less:literal;)*) => {$(
        mod $name {
            use super::*;

            #[test]
            fn whole_arrays() {
                super::whole_arrays::<$monoid>(MAX_POWER - $less);
            }

            #[test]
            fn tables() {
                super::tables::<$monoid>(MAX_POWER - 1 - 2 * $less);
            }

            #[test]
            fn strided_views() {
                super::strided_views::<$monoid>(120 >> (2 * $less));
            }

            #[test]
            fn segments() {
                super::segments::<$monoid>(MAX_POWER - $less);
            }

            #[cfg(all(feature = "nvrtc", not(feature = "cuda")))]
            #[test]
            fn every_kernel_compiles() {
                for compiler in common::compilers() {
                    compiler.precompile::<$monoid>(&reduce_runtime::cuda::Inputs::Array).unwrap();
                }
            }
        }
    )*};
}

suites! {
    any_order: Checksum, 0;
    any_order_bytes: Checksum<u8>, 1;
    any_order_middle: Checksum<u64, 9>, 1;
    any_order_staged: Checksum<u32, 40>, 2;
    any_order_large: Checksum<u16, 128>, 2;
    any_order_sifted: Sparse<Checksum>, 1;
    any_order_sifted_large: Sparse<Checksum<u32, 16>>, 2;
    any_order_staged_unshared: Sparse<Checksum<u32, 40>>, 2;
    any_order_large_unshared: Sparse<Checksum<u16, 128>>, 2;
    selection: TopK<u16, 20>, 2;
    selection_table_and_sum: (TopK<u32, 70>, Checksum<u32, 9>, Sum<u32>), 2;
    ordered: Chain, 0;
    ordered_bytes: Chain<u8>, 1;
    ordered_words: Chain<u64>, 1;
    ordered_middle: Chain<u64, 2>, 1;
    ordered_large: Chain<u16, 64>, 2;
}

#[test]
fn narrow_tables() {
    channels::<Checksum>();
    channels::<Checksum<u8, 3>>();
    channels::<ArgMax<u8>>();
}

#[test]
fn a_monoid_with_its_own_tile_at_every_short_length() {
    type Both = (Checksum, ArgMax<u32>);
    let data = words(800);
    for len in 0..data.len() {
        common::assert_reduces::<Both>(&data[..len], sequential::<Both>(data[..len].iter().copied()));
    }
}

/// Only then does a warp take leaves in pairs, and it must go on with single ones.
#[cfg(feature = "cuda")]
#[test]
fn long_rows_of_narrow_elements_in_order() {
    fn check<M: Exact>() {
        let data = elements::<M>((1 << 24) + 3589);
        for part in [&data, &data[..(1 << 23) + 6144], &data[..(1 << 23) + 7168]] {
            common::assert_reduces::<M>(part, sequential::<M>(part.iter().copied()));
        }
    }
    check::<Chain<u8>>();
    check::<Chain<u16>>();
}

/// There are more of them than a GPU has threads in a grid.
#[cfg(feature = "cuda")]
#[test]
fn millions_of_tiny_segments() {
    fn check<M: Exact>(offsets: &[usize]) {
        let results = reduced_segments::<M>(&elements::<M>(offsets[offsets.len() - 1]), offsets);
        assert!(results.len() > 1 && results.iter().all(|(_, each)| *each == results[0].1));
    }
    let lens =
        seeded(11_000_001, |random| if random.u32(..9000) == 0 { random.usize(..200) } else { random.usize(..6) });
    let offsets: Vec<_> = lens.iter().scan(0, |end, len| Some(std::mem::replace(end, *end + len))).collect();
    check::<Checksum>(&offsets);
    check::<Chain<u64>>(&offsets);
}

/// `M` over the multiples of 64, which says that it ignores the others.
#[monoid]
struct Sparse<M: ReduceOp>(M);

#[monoid]
impl<M: ReduceOp<Input: Number>> ReduceOp for Sparse<M> {
    type Input = M::Input;
    type Output = M::Output;
    const COMMUTATIVE: bool = true;

    fn identity() -> Self {
        Self(M::identity())
    }
    fn accumulate(&mut self, x: M::Input, index: u64) {
        if !self.ignores(x, index) {
            self.0.accumulate(x, index);
        }
    }
    fn join(&mut self, later: Self) {
        self.0.join(later.0);
    }
    fn finish(self) -> M::Output {
        self.0.finish()
    }
    fn ignores(&self, x: M::Input, _index: u64) -> bool {
        x.cast::<u64>() % 64 != 0
    }
}

/// The greatest index, for a state that is never given an element before one that it has seen.
#[monoid]
struct Rising<const N: usize>([u64; N]);

#[monoid]
impl<const N: usize> ReduceOp for Rising<N> {
    type Input = u8;
    type Output = u64;
    const COMMUTATIVE: bool = true;

    fn identity() -> Self {
        Self([0; N])
    }
    fn accumulate(&mut self, _x: u8, index: u64) {
        assert!(index >= self.0[0]);
        self.0[0] = index;
    }
    fn join(&mut self, later: Self) {
        self.0[0] = self.0[0].max(later.0[0]);
    }
    fn finish(self) -> u64 {
        self.0[0]
    }
}

#[test]
fn a_state_accumulates_rising_indices() {
    fn check<M: ReduceOp<Input = u8, Output = u64>>() {
        let data = vec![0; 20 * 9001];
        for len in [33, 200, 300, 9001] {
            common::assert_reduces::<M>(&data[..len], len as u64 - 1);
            for (shape, axis) in [([20, len], 1), ([len, 3], 0)] {
                let table = ArrayView::from_shape(IxDyn(&shape), &data[..shape[0] * shape[1]]).unwrap();
                let results = reduced_along::<M>(&data, table, &[Axis(axis)]);
                assert!(results.iter().flat_map(|(_, all)| all).all(|&last| last == len as u64 - 1));
            }
        }
    }
    check::<Rising<1>>();
    check::<Rising<20>>();
    check::<Sparse<Rising<1>>>();
    check::<Sparse<Rising<20>>>();
}

/// Its output is far larger than its state.
#[monoid]
struct Spread(u32);

#[monoid]
impl ReduceOp for Spread {
    type Input = u32;
    type Output = [u32; 8192];

    fn identity() -> Self {
        Self(0)
    }
    fn accumulate(&mut self, x: u32, _index: u64) {
        self.0 += x;
    }
    fn join(&mut self, later: Self) {
        self.0 += later.0;
    }
    fn finish(self) -> [u32; 8192] {
        [self.0; 8192]
    }
}

#[test]
fn large_outputs_fit_a_small_stack() {
    let sums = || reduce_runtime::reduce_axis::<Spread>(ArrayView::from_shape([2, 16], &[1; 32]).unwrap(), Axis(0));
    let sums = std::thread::Builder::new().stack_size(16 * size_of::<[u32; 8192]>()).spawn(sums).unwrap().join();
    assert!(sums.unwrap().unwrap().iter().flatten().all(|&sum| sum == 2));
}

/// The most elements and partials that any state absorbed, with `8 + 8 N` bytes of state.
#[monoid]
struct Absorbed<const IN_ANY_ORDER: bool, const N: usize> {
    own: u32,
    most: u32,
    ballast: [u64; N],
}

#[monoid]
impl<const IN_ANY_ORDER: bool, const N: usize> ReduceOp for Absorbed<IN_ANY_ORDER, N> {
    type Input = u8;
    type Output = u32;
    const COMMUTATIVE: bool = IN_ANY_ORDER;

    fn identity() -> Self {
        Self { own: 0, most: 0, ballast: [0; N] }
    }
    fn accumulate(&mut self, _x: u8, _index: u64) {
        self.own += 1;
    }
    fn join(&mut self, later: Self) {
        self.own += 1;
        self.most = self.most.max(later.finish());
    }
    fn finish(self) -> u32 {
        self.most.max(self.own)
    }
}

#[test]
fn no_state_absorbs_more_than_256_in_a_row() {
    fn check<M: ReduceOp<Input = u8, Output = u32>>() {
        let data = vec![0; if cfg!(feature = "cuda") { 1 << 23 } else { 1 << 19 }];
        assert!(reduced::<M>(&data).iter().all(|&(_, most)| most <= 256));
        for columns in [4, 32] {
            let table = ArrayView::from_shape(IxDyn(&[data.len() / columns, columns]), &data).unwrap();
            let results = reduced_along::<M>(&data, table, &[Axis(0)]);
            assert!(results.iter().flat_map(|(_, all)| all).all(|&most| most <= 256));
        }
    }
    check::<Absorbed<true, 1>>();
    check::<Absorbed<true, 20>>();
    check::<Sparse<Absorbed<true, 1>>>();
    check::<Sparse<Absorbed<true, 20>>>();
    check::<Absorbed<false, 1>>();
}

/// Its accumulate is a blind update, but its count is a float, so it may round.
#[monoid]
struct Rounding {
    bins: [u32; 300],
    own: f32,
    most: f32,
}

#[monoid]
impl ReduceOp for Rounding {
    type Input = u8;
    type Output = (u32, f32);
    const COMMUTATIVE: bool = true;

    fn identity() -> Self {
        Self { bins: [0; 300], own: 0.0, most: 0.0 }
    }
    fn accumulate(&mut self, x: u8, _index: u64) {
        self.bins[usize::from(x)] += 1;
        self.own += 1.0;
    }
    fn join(&mut self, later: Self) {
        for k in 0..300 {
            self.bins[k] += later.bins[k];
        }
        self.own += 1.0;
        self.most = self.most.max(later.most).max(later.own);
    }
    fn finish(self) -> (u32, f32) {
        (self.bins[0], self.most.max(self.own))
    }
}

#[test]
fn nor_does_a_float_beside_a_table() {
    let data = vec![0; 1 << (MAX_POWER + 2)];
    assert!(reduced::<Rounding>(&data).iter().all(|&(_, (count, most))| count as usize == data.len() && most <= 256.0));
}
