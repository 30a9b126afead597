//! The built-ins' rules, on inputs that other libraries get wrong.

mod common;

use common::monoids::{Digits, Ema, Summary};
use common::{assert_close, assert_each, assert_gives, assert_reduces, floats, reduced, seeded, words};
use reduce_runtime::half::{bf16, f16};
use reduce_runtime::ndarray::{ArrayView, Axis, arr1};
use reduce_runtime::ops::*;
use reduce_runtime::{Number, Scalar};

const INF: f32 = f32::INFINITY;
const NAN: f32 = f32::NAN;

/// The elements alone, and spread among fillers so that each meets every stage of a schedule.
fn spread<T: Copy>(elements: &[T], filler: T) -> impl Iterator<Item = (u64, Vec<T>)> {
    [1, 5, 300, 9001].into_iter().map(move |gap: usize| {
        let value = |position: usize| if position.is_multiple_of(gap) { elements[position / gap] } else { filler };
        (gap as u64, (0..elements.len() * gap).map(value).collect())
    })
}

#[test]
fn extremes_propagate_nan_and_order_the_zeros() {
    assert_reduces::<Min<f32>>(&[INF; 3], INF);
    for order in [[2.0, NAN, 7.0], [NAN, 2.0, 7.0], [7.0, 2.0, -NAN]] {
        for (_, data) in spread(&order, 3.0) {
            assert_reduces::<MinMax<f32>>(&data, (NAN, NAN));
        }
    }
    for zeros in [[-0.0, 0.0], [0.0, -0.0]] {
        for (_, data) in spread(&zeros, zeros[0]) {
            assert_reduces::<MinMax<f32>>(&data, (-0.0, 0.0));
            assert_reduces::<MinMax<f64>>(&data.iter().map(|x| x.cast()).collect::<Vec<_>>(), (-0.0, 0.0));
            assert_reduces::<MinMax<f16>>(
                &data.iter().map(|x| x.cast()).collect::<Vec<_>>(),
                (f16::NEG_ZERO, f16::ZERO),
            );
        }
    }
}

#[test]
fn positions_are_the_first_nan_or_the_first_extreme() {
    assert_gives::<ArgMax<f32>, _>(&[-INF; 3], |best| best.index(), Some(0));
    assert_gives::<ArgMax<f32>, _>(&[-INF; 70_000], |best| best.index(), Some(0));
    for (gap, data) in spread(&[2.0, NAN, 7.0, NAN], 0.0) {
        assert_gives::<ArgMax<f32>, _>(&data, |best| (best.index(), best.value()), (Some(gap), NAN));
        assert_gives::<ArgMin<f32>, _>(&data, |best| best.index(), Some(gap));
    }
    for (gap, data) in spread(&[4.0, 9.0, 1.0, 9.0, 9.0], 2.0) {
        assert_gives::<ArgMax<f32>, _>(&data, |best| (best.index(), best.value()), (Some(gap), 9.0));
    }
    assert_gives::<ArgMin<i32>, _>(&(11..=31).rev().collect::<Vec<_>>(), |best| best.index(), Some(20));
}

#[test]
fn log_sum_exp_survives_infinities() {
    let cases: [(&[f64], f64); 4] = [
        (&[f64::NEG_INFINITY; 2], f64::NEG_INFINITY),
        (&[f64::NEG_INFINITY, 2.5], 2.5),
        (&[f64::INFINITY, 1.0, f64::INFINITY], f64::INFINITY),
        (&[1000.0, 1000.0], 1000.6931471805599),
    ];
    for (elements, expected) in cases.into_iter().chain([(&[1.0, f64::NAN][..], f64::NAN)]) {
        for (_, data) in spread(elements, f64::NEG_INFINITY) {
            assert_reduces::<LogSumExp<f64>>(&data, expected);
        }
    }
}

#[test]
fn log_sum_exp_of_bytes_is_that_of_their_values() {
    fn check<T: Number<Real = f64>>(data: &[T]) {
        let expected = data.iter().map(|x| x.cast::<f64>().exp()).sum::<f64>().ln();
        assert_close::<LogSumExp<T>>(data, |log| log, expected, 1e-14);
    }
    for span in [2, 12, 256] {
        let bytes = seeded(1000, |random| random.u32(..span) as u8);
        check(&bytes);
        check(&bytes.iter().map(|byte| byte.cast_signed()).collect::<Vec<_>>());
    }
}

#[test]
fn moments_keep_their_digits() {
    assert_gives::<Welford<f64>, _>(&[4e9 + 1.0, 4e9 + 3.0, 4e9 + 8.0], |stats| stats.variance(1), 13.0);
    assert_reduces::<Mean<f16>>(&[f16::from_f32(30.0); 3000], 30.0);
    assert_reduces::<Mean<i32>>(&[2_000_000_000; 3], 2e9);
    let data: Vec<f32> = (0..100_001).map(|position| 1e6 + (position % 3) as f32).collect();
    assert_close::<Welford<f32>>(&data, |stats| stats.variance(0).into(), 2.0 / 3.0, 1e-5);
    assert_close::<Welford<f32, f64>>(&data, |stats| stats.mean(), 1e6 + 100_000.0 / 100_001.0, 1e-15);
    assert_gives::<Welford<f32>, _>(&[1.0, INF, 2.0], |stats| (stats.mean(), stats.variance(0)), (INF, NAN));
}

#[test]
fn long_columns_do_not_stall() {
    let ones = vec![1f32; 34_000_000];
    let view = ArrayView::from_shape([17_000_000, 2], &ones).unwrap().into_dyn();
    assert_eq!(reduce_runtime::reduce_axis::<Sum<f32>>(view.view(), Axis(0)).unwrap(), arr1(&[17e6; 2]).into_dyn());
    #[cfg(feature = "cuda")]
    assert_eq!(
        common::gpu().reduce_axis::<Sum<f32>>(&common::gpu().upload(view).unwrap(), Axis(0)).unwrap(),
        arr1(&[17e6; 2]).into_dyn()
    );
}

#[test]
fn empty_input_gives_the_identity() {
    assert_reduces::<(Sum<f32>, Product<f32>, Mean<f32>, Count<f32>)>(&[], (0.0, 1.0, NAN, 0));
    assert_reduces::<(And<u8>, First<u8>, Last<u8>)>(&[], (255, None, None));
    assert_gives::<ArgMax<f32>, _>(&[], |best| best.index(), None);
    assert_gives::<Welford<f32>, _>(&[], |stats| (stats.count(), stats.mean(), stats.variance(0)), (0, NAN, NAN));
    let rows =
        common::reduced_along::<Sum<f32>>(&[], ArrayView::from_shape([3, 0], &[]).unwrap().into_dyn(), &[Axis(1)]);
    assert_each(rows, arr1(&[0f32; 3]).into_dyn());
}

#[test]
fn small_cases() {
    assert_each(common::reduced_segments::<Sum<i32>>(&[5, 1, 4, 2], &[0, 2, 2, 4, 4]), [6, 0, 6, 0]);
    assert_reduces::<Sum<i32>>(&(1..=45).collect::<Vec<_>>(), 1035);
    assert_reduces::<Digits>(&[1, 2, 3, 4, 5, 6, 7, 8], 12_345_678);
    assert_reduces::<(Sum<u8>, Product<u8>)>(&[255; 5], (1275, 255u64.pow(5)));
    assert_reduces::<(And<bool>, Or<bool>, Xor<bool>)>(&[true, false, true, true], (false, true, true));
}

#[test]
fn cancellation_gives_the_same_bits_each_time() {
    let data = [1e8f32, 1.0, -1e8, 1.0].repeat(1 << if cfg!(debug_assertions) { 14 } else { 22 });
    let first = reduce_runtime::reduce::<Sum<f32>>(&data);
    assert!((0..100).all(|_| reduce_runtime::reduce::<Sum<f32>>(&data).to_bits() == first.to_bits()));
    #[cfg(feature = "cuda")]
    {
        let on_device = common::gpu().upload(&[1e8f32, 1.0, -1e8, 1.0].repeat(1 << 22)).unwrap();
        let sum = || common::gpu().reduce::<Sum<f32>>(&on_device).unwrap().to_bits();
        assert!(std::iter::repeat_n(sum(), 100).all(|first| sum() == first));
    }
    assert_reduces::<CompensatedSum<f32>>(&data, (data.len() / 2) as f32);
}

#[test]
fn the_norm_neither_overflows_nor_underflows() {
    for scale in [1e-300, 1e-160, 1.0, 1e160, 1e300] {
        assert_close::<Norm2<f64>>(&[3.0 * scale, -4.0 * scale].repeat(100), |norm| norm, 50.0 * scale, 1e-14);
    }
    assert_close::<Norm2<f32>>(&[3e30, 4e30], f64::from, 5e30, 1e-6);
    assert_reduces::<Norm2<f64>>(&[f64::INFINITY, f64::NAN], f64::NAN);
}

#[test]
fn covariance_matches_two_passes() {
    let pairs =
        seeded(50_001, |random| (random.f64(), random.f64())).into_iter().map(|(x, noise)| (x + 1e6, noise - 3.0 * x));
    let pairs: Vec<_> = pairs.collect();
    let mean = |value: &dyn Fn(&(f64, f64)) -> f64| pairs.iter().map(value).sum::<f64>() / pairs.len() as f64;
    let (x, y) = (mean(&|pair| pair.0 - 1e6) + 1e6, mean(&|pair| pair.1));
    let expected = mean(&|pair| (pair.0 - x) * (pair.1 - y));
    assert_close::<Covariance<f64>>(&pairs, |both| both.covariance(0), expected, 1e-11);
    let spreads = mean(&|pair| (pair.0 - x).powi(2)) * mean(&|pair| (pair.1 - y).powi(2));
    assert_close::<Covariance<f64>>(&pairs, |both| both.correlation(), expected / spreads.sqrt(), 1e-11);
}

#[test]
fn top_k_matches_a_stable_sort() {
    for len in [0, 3, 100_003] {
        let data = seeded(len, |random| random.i32(..) >> 17);
        let mut sorted: Vec<_> = (0..).zip(data.iter().copied()).collect();
        sorted.sort_by_key(|&(_, x)| std::cmp::Reverse(x));
        sorted.truncate(8);
        assert_gives::<TopK<i32, 8>, _>(&data, |top| top.iter().collect::<Vec<_>>(), sorted);
    }
    assert_gives::<TopK<f32, 3>, _>(
        &[-INF, NAN, 1.0],
        |top| top.iter().collect::<Vec<_>>(),
        vec![(1, NAN), (2, 1.0), (0, -INF)],
    );
}

#[test]
fn a_histogram_counts_each_element_in_range() {
    let data = seeded(100_003, |random| (random.u8(..), 16, 144));
    let mut expected = [0; 64];
    data.iter()
        .filter(|(x, ..)| (16..=144).contains(x))
        .for_each(|&(x, ..)| expected[usize::from((x - 16) / 2).min(63)] += 1);
    assert_reduces::<Histogram<u8, 64>>(&data, expected);
    assert_reduces::<Histogram<f32, 2>>(&[NAN, -INF, f32::MIN, 0.0, f32::MAX].map(|x| (x, f32::MIN, f32::MAX)), [1, 2]);
}

#[test]
fn skipped_elements_keep_their_indices() {
    for (gap, data) in spread(&[NAN, 2.0, NAN, 7.0], NAN) {
        let read = |(best, mean): (ArgMax<f32>, f32)| (best.index(), mean);
        assert_gives::<SkipNan<(ArgMax<f32>, Mean<f32>)>, _>(&data, read, (Some(3 * gap), 4.5));
    }
}

/// Small integers, which every type holds exactly.
fn every_operator<T: Number>() {
    let numbers = seeded(10_007, |random| random.u8(1..100));
    let data: Vec<T> = numbers.iter().map(|number| number.cast()).collect();
    let (count, total) = (numbers.len() as f64, numbers.iter().map(|&number| f64::from(number)).sum::<f64>());
    let over = |value: &dyn Fn(f64) -> f64| numbers.iter().map(|&number| value(number.into())).sum::<f64>();
    let position = |wanted| numbers.iter().position(|&number| number == wanted).map(|position| position as u64);
    type Exact<T> = (Sum<T>, MinMax<T>, ArgMin<T>, ArgMax<T>, Count<T>);
    type Rounded<T> = (Mean<T>, Welford<T>, LogSumExp<T>, Norm2<T>, CompensatedSum<T>);
    for (back_end, (exact, rounded)) in reduced::<(Exact<T>, Rounded<T>)>(&data) {
        let (sum, (min, max), first_min, first_max, len) = exact;
        assert_eq!((sum.cast::<f64>(), min.cast::<u8>(), max.cast::<u8>()), (total, 1, 99), "on {back_end}");
        assert_eq!((first_min.index(), first_max.index(), len), (position(1), position(99), 10_007), "on {back_end}");
        let (mean, stats, log_sum, norm, compensated) = rounded;
        let variance = over(&|x| (x - total / count).powi(2)) / count;
        let expected = [total / count, variance, over(&f64::exp).ln(), over(&|x| x * x).sqrt(), total];
        for (result, expected) in [mean, stats.variance(0), log_sum, norm, compensated].into_iter().zip(expected) {
            assert!((result.cast::<f64>() / expected - 1.0).abs() < 2e-6, "on {back_end}: {result:?}, not {expected}");
        }
    }
}

macro_rules! every_type {
    ($($name:ident: $ty:ty),*) => {$(
        #[test]
        fn $name() {
            every_operator::<$ty>();
        }
    )*};
}

every_type!(on_u8: u8, on_i16: i16, on_i32: i32, on_u64: u64, on_i128: i128, on_f16: f16, on_bf16: bf16, on_f32: f32, on_f64: f64);

#[test]
fn bitwise_folds_and_ends() {
    let data = words(70_001).into_iter().map(|word| word & 0xffff_0ff0 | 0x1001).collect::<Vec<_>>();
    let xor = data.iter().fold(0, |all, word| all ^ word);
    assert_reduces::<(And<u32>, Or<u32>, Xor<u32>)>(&data, (0x1001, 0xffff_1ff1, xor));
    assert_reduces::<(First<u32>, Last<u32>)>(&data, (Some(data[0]), Some(data[70_000])));
}

#[test]
fn both_forms_of_the_attribute() {
    let mut data = floats(100_003);
    let average = data.iter().fold(0.0, |value, &x| value * f64::from(0.99f32) + f64::from(0.01f32) * f64::from(x));
    assert_close::<(Min<f32>, Ema)>(&data, |(_, ema)| ema.into(), average, 1e-5);
    assert_close::<Summary>(&data, |summary| summary.total.into(), data.iter().map(|&x| f64::from(x)).sum(), 1e-6);
    data[77] = -INF;
    let negatives = data.iter().filter(|&&x| x < 0.0).count() as u64;
    assert_gives::<Summary, _>(&data, |all| (all.peak, all.negatives, all.spread.count()), (INF, negatives, 100_002));
}
