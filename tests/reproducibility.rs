//! The same input gives the same bits. States are compared in their printed form, which is exact.

mod common;

use std::fmt::Debug;

use common::monoids::{Ema, Summary};
use common::{fixed_tree, floats, lengths, reduced, reduced_along, reduced_segments};
use reduce_runtime::half::f16;
use reduce_runtime::ndarray::{ArrayView, Axis};
use reduce_runtime::ops::*;
use reduce_runtime::{Cpu, ReduceOp, Scalar, Streaming, fold, monoid, reduce};

/// Only an optimised build with a GPU to compare goes all the way.
const MAX_POWER: u32 = if cfg!(debug_assertions) {
    15
} else if cfg!(feature = "cuda") {
    28
} else {
    21
};

#[monoid(input = f32)]
#[derive(Debug)]
struct Transcendental {
    #[reduce(add, map = |x| if x > 0.0 { x * x.ln() } else { x.exp() })]
    branching: f32,
    #[reduce(add, map = |x| f64::from(x).tanh() + f64::from(x).sin() * f64::from(x.abs()).powf(1.5))]
    wide: f64,
}

type Sums<T> = (Sum<T>, Product<T>, Mean<T>, CompensatedSum<T>, Norm2<T>, SkipNan<Sum<T, f64>>);
type Spreads<T> = (Welford<T>, LogSumExp<T>, MinMax<T>, ArgMax<T>, TopK<T, 2>);
type Own = (Summary, Ema, Transcendental);

#[monoid(input = f32)]
#[derive(Debug)]
struct Paired(#[reduce(map = |x| (x, x * x))] Covariance<f32>);

trait Printed: ReduceOp<Input: reduce_runtime::Number, Output: Debug> {}

impl<M: ReduceOp<Input: reduce_runtime::Number, Output: Debug>> Printed for M {}

fn elements<M: Printed>(len: usize) -> Vec<M::Input> {
    floats(len).into_iter().map(Scalar::cast).collect()
}

fn printed(value: impl Debug) -> String {
    format!("{value:?}")
}

fn on_the_fixed_tree<M: Printed>() {
    let data = elements::<M>((1 << MAX_POWER) + 40);
    let middling = common::seeded(110, |random| random.usize(41..5000));
    for len in lengths(MAX_POWER.min(21)).into_iter().chain(middling) {
        let part = &data[len % 5..][..len];
        common::assert_each(reduced::<Reproducible<M>>(part), fixed_tree::<M>(part, 0).finish());
    }
    #[cfg(feature = "cuda")]
    {
        let on_device = common::gpu().upload(&data).unwrap();
        for len in lengths(MAX_POWER).into_iter().filter(|&len| len > 1 << 12 && (len < 1 << 24 || len % 16 < 2)) {
            let range = len % 4..len % 4 + len;
            let on_gpu = common::gpu().reduce::<Reproducible<M>>(on_device.slice(range.clone()).unwrap()).unwrap();
            assert_eq!(printed(on_gpu), printed(reduce::<Reproducible<M>>(&data[range])), "{len}");
        }
    }
}

fn whatever_the_strides<M: Printed>() {
    for [rows, columns] in [[300, 37], [17, 600], [50, 1100], [2, 9000]] {
        let data = elements::<M>(rows * columns);
        let table = ArrayView::from_shape([rows, columns], &data).unwrap();
        let expected = |axis| table.map_axis(axis, |lane| fixed_tree::<M>(&lane.to_vec(), 0).finish());
        for axis in [Axis(0), Axis(1)] {
            let results = reduced_along::<Reproducible<M>>(&data, table.into_dyn(), &[axis]);
            let listed = results.into_iter().map(|(name, result)| (name, Vec::from_iter(result))).collect();
            common::assert_each(listed, expected(axis).to_vec());
        }
        let offsets: Vec<_> = (0..=rows).map(|row| row * columns).collect();
        common::assert_each(reduced_segments::<Reproducible<M>>(&data, &offsets), expected(Axis(1)).to_vec());
    }
}

/// In any order too, on the CPU.
fn whatever_the_machine<M: Printed>() {
    let data = elements::<M>(300_007);
    let shifted = [&data[..1], &data].concat();
    let both = |cpu: Cpu, data: &[M::Input]| printed((cpu.reduce::<M>(data), cpu.reduce::<Reproducible<M>>(data)));
    let expected = both(Cpu::new(), &data);
    for (threads, cpu) in [1, 2, 3, 16].into_iter().zip(Cpu::levels().into_iter().cycle()) {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        assert_eq!(pool.install(|| both(cpu, &shifted[1..])), expected, "{threads} threads on {}", cpu.name());
    }
}

fn whatever_the_chunks<M: Printed>() {
    let (data, mut random) = (elements::<M>(20_011), fastrand::Rng::with_seed(3));
    let expected = printed(reduce::<Reproducible<M>>(&data));
    for longest in [3, 40, 7000] {
        let (mut whole, mut rest) = (Streaming::<M>::new(), &data[..]);
        while !rest.is_empty() {
            whole.push(rest.split_off(..random.usize(..longest).min(rest.len())).unwrap()).unwrap();
        }
        assert_eq!(printed(whole.finish()), expected);
    }
    let mut state = fold::<Reproducible<M>>(&data[..1 << 14], 0);
    state.join(fold(&data[1 << 14..], 1 << 14));
    assert_eq!(printed(state.finish()), expected);
    #[cfg(feature = "cuda")]
    for budget in [1000, 50_000, 1 << 30] {
        let on_gpu = common::gpu().host_reduction().budget(budget).reduce::<Reproducible<M>>(&data).unwrap();
        assert_eq!(printed(on_gpu), expected);
    }
}

macro_rules! suites {
    ($($name:ident: $monoid:ty;)*) => {$(
        #[test]
        fn $name() {
            on_the_fixed_tree::<$monoid>();
            whatever_the_strides::<$monoid>();
            whatever_the_machine::<$monoid>();
            whatever_the_chunks::<$monoid>();
        }
    )*};
}

suites! {
    one_sum: Sum<f32>;
    sums: Sums<f32>;
    spreads: Spreads<f32>;
    doubles: (Sums<f64>, Welford<f64>, LogSumExp<f64>);
    bytes: LogSumExp<i8>;
    halves: (Sum<f16>, Welford<f16>, Max<f16>);
    covariance: Paired;
    users_own: Own;
}

#[test]
fn a_view_has_the_bits_of_its_copy() {
    let data = floats(70_000);
    let view = ArrayView::from_shape([2, 300, 107], &data[..64_200]).unwrap().reversed_axes();
    assert_eq!(reduce::<Sum<f32>>(view).to_bits(), reduce::<Sum<f32>>(&view.as_standard_layout()).to_bits());
}

#[test]
fn short_segments_are_on_the_fixed_tree() {
    fn check<M: Printed>() {
        let offsets = Vec::from_iter((0..=70).map(|len| len * (len + 1) / 2));
        let data = elements::<M>(3000);
        let expected = offsets.windows(2).map(|ends| fixed_tree::<M>(&data[ends[0]..ends[1]], 0).finish());
        common::assert_each(reduced_segments::<Reproducible<M>>(&data, &offsets), Vec::from_iter(expected));
    }
    check::<Sum<f32>>();
    check::<LogSumExp<i8>>();
}

/// A GPU divides in its own way here, so this takes every quotient that `ln` can need.
#[cfg(feature = "cuda")]
#[test]
fn the_logarithm_of_every_fraction() {
    #[monoid(input = u32)]
    #[derive(Debug)]
    struct Logarithms(
        #[reduce(add, map = |bits, index| mixed(u64::from(f32::from_bits(bits).ln().to_bits()), index))] u64,
    );

    use common::monoids::mixed;
    let bits: Vec<_> = (0.7f32.to_bits()..1.42f32.to_bits()).collect();
    common::assert_reduces::<Logarithms>(&bits, reduce::<Logarithms>(&bits));
}

/// Debug and release builds, on every machine, check the one snapshot.
#[test]
fn whatever_the_profile() {
    let data = floats(100_003);
    let in_any_order =
        (reduce::<Sums<f32>>(&data), reduce::<Spreads<f32>>(&data), reduce::<(Summary, Transcendental)>(&data));
    insta::assert_debug_snapshot!((
        in_any_order,
        reduce::<Reproducible<Spreads<f32>>>(&data),
        reduce::<Reproducible<Own>>(&data)
    ));
}
