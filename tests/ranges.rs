//! A built-in's result that fits its type is right: on known cases, and against exact arithmetic on seeded
//! inputs from the whole range of each type.

mod common;

use common::{assert_close, assert_gives, assert_reduces, reduced};
use fastrand::Rng;
use num_rational::BigRational;
use num_traits::{Signed, ToPrimitive, Zero};
use reduce_runtime::half::{bf16, f16};
use reduce_runtime::ops::*;
use reduce_runtime::{Float, Number, Scalar};

/// The elements alone, and repeated so that they meet tiles, lanes and blocks.
fn repeated<T: Copy>(elements: &[T]) -> [Vec<T>; 3] {
    [1, 40, 9000].map(|times| elements.repeat(times))
}

#[test]
fn moments_of_huge_and_tiny_floats() {
    for data in repeated(&[(1.0, 1e-170), (2.0, 3e-170), (3.0, 2e-170)]) {
        assert_close::<Covariance<f64>>(&data, |both| both.correlation(), 0.5, 1e-13);
    }
    for data in repeated(&[(1.0, 1e20), (2.0, 3e20), (3.0, 2e20)]) {
        assert_close::<Covariance<f32>>(&data, |both| both.correlation().into(), 0.5, 1e-5);
    }
    assert_gives::<Welford<f32>, _>(&[2e38, -2e38], |stats| (stats.mean(), stats.std_dev(0)), (0.0, 2e38));
    let outlier = [&[f32::MIN][..], &[0.0; 99]].concat();
    assert_close::<Welford<f32>>(&outlier, |stats| stats.mean().into(), f64::from(f32::MIN) / 100.0, 1e-6);
    for data in repeated(&[9e19, 1.1e20, 9e19, 1.1e20]) {
        assert_close::<Welford<f32>>(&data, |stats| stats.std_dev(0).into(), 1e19, 1e-5);
    }
    assert_reduces::<Mean<f64>>(&[8.988465674311579e307, 8.98846567431158e307], 8.98846567431158e307);
    for data in repeated(&[f32::MAX; 3]) {
        assert_close::<Mean<f32>>(&data, f64::from, f32::MAX.into(), 1e-6);
        assert_gives::<Welford<f32>, _>(&data, |stats| (stats.mean(), stats.variance(0)), (f32::MAX, 0.0));
    }
    assert_reduces::<Mean<f32>>(&[f32::MIN, f32::MIN, f32::INFINITY], f32::INFINITY);
}

#[test]
fn products_leave_the_range_only_at_the_end() {
    assert_reduces::<Product<f32>>(&[2.0, 0.5].repeat(1000), 1.0);
    assert_reduces::<Product<f32>>(&(0..100u8).map(|k| f32::from(k) / 2.0).collect::<Vec<_>>(), 0.0);
    for (elements, expected) in
        [([1e30, -1e30], f32::NEG_INFINITY), ([-1e-30, 1e-30], -0.0), ([0.0, f32::INFINITY], f32::NAN)]
    {
        assert_reduces::<Product<f32>>(&[&elements[..], &[1.0; 999]].concat(), expected);
    }
}

#[test]
fn log_sum_exp_keeps_what_is_small_beside_the_greatest() {
    for filler in [0, 999] {
        let padded = |elements: [f64; 2]| [&elements[..], &vec![f64::NEG_INFINITY; filler]].concat();
        assert_close::<LogSumExp<f64>>(&padded([0.0, -40.0]), |log| log, 4.248354255291589e-18, 1e-15);
        assert_reduces::<LogSumExp<f64>>(&padded([-1000.0, 0.0]), 0.0);
        assert_reduces::<LogSumExp<f64>>(&padded([-744.0, 0.0]), 1e-323);
    }
    assert_close::<LogSumExp<i8>>(&[&[0][..], &[-100; 99]].concat(), |log| log, 99.0 * (-100f64).exp(), 1e-13);
    assert_reduces::<LogSumExp<i64>>(&[], f64::NEG_INFINITY);
    let start = 1_800_000_000_000_000_000;
    let shares = reduce_runtime::fold::<LogSumExp<i64>>(&[start, start + 1], 0);
    assert!((shares.softmax(start + 1) / shares.softmax(start) - std::f64::consts::E).abs() < 1e-14);
}

#[test]
fn timestamps_keep_every_digit() {
    let times: Vec<i64> = (0..100).map(|k| 1_800_000_000_000_000_000 + k).collect();
    assert_gives::<Welford<i64>, _>(&times, |stats| (stats.variance(0) * 1e9).round() / 1e9, 833.25);
    assert_reduces::<Histogram<i64, 4>>(
        &times.iter().map(|&x| (x, times[0], times[0] + 100)).collect::<Vec<_>>(),
        [25; 4],
    );
    for data in repeated(&[i64::MAX, i64::MIN]) {
        assert_reduces::<Mean<i64>>(&data, -0.5);
    }
}

#[test]
fn the_upper_bound_is_in_the_last_bin() {
    const INF: f32 = f32::INFINITY;
    assert_reduces::<Histogram<f32, 7>>(
        &[(5.0, -INF, 5.0), (5.0, 5.0, 5.0), (INF, 0.0, INF), (INF, -INF, INF)],
        [0, 0, 0, 0, 0, 0, 4],
    );
    assert_reduces::<Histogram<f32, 7>>(&[(-INF, -INF, 5.0), (1.0, 0.0, INF), (1.0, -INF, INF)], [2, 0, 0, 1, 0, 0, 0]);
    assert_reduces::<Histogram<i64, 4>>(&[(5, 5, 5), (i64::MAX, i64::MIN, i64::MAX)], [0, 0, 0, 2]);
    assert_reduces::<Histogram<i32, 7>>(&[(5, 5, 5)], [0, 0, 0, 0, 0, 0, 1]);
}

fn exact<T: Number>(x: T) -> BigRational {
    match (T::IS_FLOAT, x < T::ZERO) {
        (true, _) => BigRational::from_float(x.cast::<f64>()).expect("it is finite"),
        (false, true) => BigRational::from_integer(x.cast::<i128>().into()),
        (false, false) => BigRational::from_integer(x.cast::<u128>().into()),
    }
}

/// Any finite value, with each exponent or length as likely as the next.
fn any<T: Number>(random: &mut Rng) -> T {
    if !T::IS_FLOAT {
        return (random.i128(..) >> (127 - random.usize(..8 * size_of::<T>()))).cast();
    }
    let draws = std::iter::repeat_with(|| match size_of::<T>() {
        8 => f64::from_bits(random.u64(..)),
        _ => f32::from_bits(random.u32(..)).into(),
    });
    draws.map(|x| x.cast::<T>()).find(|x| x.cast::<f64>().is_finite() && *x != T::ZERO).unwrap()
}

/// `x`, or a value a few steps of the last digit from it.
fn beside<T: Number>(x: T, steps: i32) -> T {
    if !T::IS_FLOAT {
        return x.cast::<i128>().wrapping_add(steps.into()).cast();
    }
    let step = [2f64.powi(-7), 2f64.powi(-23), 2f64.powi(-52)][size_of::<T>().ilog2() as usize - 1];
    Some((x.cast::<f64>() * (1.0 + f64::from(steps) * step)).cast::<T>())
        .filter(|y| y.cast::<f64>().is_finite())
        .unwrap_or(x)
}

/// Values of any size, of one size, that differ in their last digits, or that are one among zeros or equals.
fn sample<T: Number>(random: &mut Rng, len: usize) -> Vec<T> {
    let (centre, other, kind) = (any::<T>(random), any::<T>(random), random.u8(..5));
    let outlier = random.usize(..len);
    let draw = |position| match kind {
        0 => any(random),
        1 => (centre.cast::<f64>() * (2.0 * random.f64() - 1.0)).cast(),
        2 => beside(centre, random.i32(-3..=3)),
        _ if position == outlier => [other, beside(centre, 1)][usize::from(kind == 3)],
        3 => centre,
        _ => T::ZERO,
    };
    (0..len).map(draw).collect()
}

fn samples<T: Number>() -> impl Iterator<Item = (Rng, Vec<T>)> {
    (0..60).map(|seed| {
        let mut random = Rng::with_seed(seed);
        let data = sample(&mut random, [2, 3, 15, 17, 70, 300][seed as usize % 6]);
        (random, data)
    })
}

/// `result` is within `units` roundings of `size` from `expected`, or is infinite where that does not fit.
#[track_caller]
fn assert_near<A: Float>(result: A, expected: &BigRational, (units, size): (u32, &BigRational), context: &str) {
    let least = exact(A::MIN_POSITIVE) * exact(A::EPSILON);
    let tolerance = size.abs() * exact(A::EPSILON) * exact(units) + least;
    let is_right = match result.cast::<f64>() {
        finite if finite.is_finite() => (exact(finite) - expected).abs() <= tolerance,
        f64::INFINITY => expected + tolerance > exact(A::MAX),
        f64::NEG_INFINITY => expected - tolerance < -exact(A::MAX),
        _ => false,
    };
    assert!(is_right, "{context}: {result:?}, not {:?}", expected.to_f64());
}

/// To far more digits than any float has.
fn root(x: &BigRational) -> BigRational {
    BigRational::new(((x.numer() * x.denom()) << 256u32).sqrt(), x.denom() << 128u32)
}

/// Sums whole numbers over one denominator, since a sum of fractions would reduce each term.
fn mean_of(terms: impl ExactSizeIterator<Item = BigRational>) -> BigRational {
    let count = exact(terms.len());
    let terms: Vec<_> = terms.collect();
    let unit = terms.iter().map(BigRational::denom).max().expect("there are terms");
    BigRational::new(terms.iter().map(|term| term.numer() * (unit / term.denom())).sum(), unit.clone()) / count
}

fn covariance_of<T: Number>(xs: &[T], ys: &[T]) -> BigRational {
    let mean = |values: &[T]| mean_of(values.iter().map(|&x| exact(x)));
    let product =
        |(x, y): (BigRational, BigRational)| BigRational::new_raw(x.numer() * y.numer(), x.denom() * y.denom());
    mean_of(xs.iter().zip(ys).map(|(&x, &y)| product((exact(x), exact(y))))) - mean(xs) * mean(ys)
}

fn moments<T: Number, A: Float>() {
    for (mut random, xs) in samples::<T>() {
        let (mean, size) = (mean_of(xs.iter().map(|&x| exact(x))), mean_of(xs.iter().map(|&x| exact(x).abs())));
        let variance = covariance_of(&xs, &xs);
        let deviation = root(&variance);
        for (back_end, (plain, stats)) in reduced::<(Mean<T, A>, Welford<T, A>)>(&xs) {
            let context = format!("{xs:?} on {back_end}");
            assert_near(plain, &mean, (8, if T::IS_FLOAT { &size } else { &mean }), &context);
            assert_near(stats.mean(), &mean, (16, &size), &context);
            assert_near(stats.variance(0), &variance, (32, &variance), &context);
            assert_near(stats.std_dev(0), &deviation, (32, &deviation), &context);
        }
        let ys = sample::<T>(&mut random, xs.len());
        let (covariance, spreads) = (covariance_of(&xs, &ys), deviation * root(&covariance_of(&ys, &ys)));
        let pairs: Vec<_> = xs.into_iter().zip(ys).collect();
        for (back_end, both) in reduced::<Covariance<T, A>>(&pairs) {
            let context = format!("{pairs:?} on {back_end}");
            assert_near(both.covariance(0), &covariance, (32, &spreads), &context);
            if !spreads.is_zero() {
                assert_near(both.correlation(), &(&covariance / &spreads), (32, &exact(1)), &context);
            }
        }
    }
}

fn products<T: Number, A: Float>() {
    for (mut random, mut xs) in samples::<T>() {
        // With the reciprocals, most products fit again.
        xs.truncate(40);
        let reciprocals = xs.iter().skip(1).map(|x| x.cast::<f64>().recip().cast::<T>());
        xs.extend(reciprocals.filter(|x| x.cast::<f64>().is_finite() && *x != T::ZERO).collect::<Vec<_>>());
        random.shuffle(&mut xs);
        let (above, below) =
            (xs.iter().map(|&x| exact(x).numer().clone()), xs.iter().map(|&x| exact(x).denom().clone()));
        let product = BigRational::new(above.product(), below.product());
        for (back_end, result) in reduced::<Product<T, A>>(&xs) {
            assert_near(result, &product, (xs.len() as u32, &product), &format!("{xs:?} on {back_end}"));
        }
    }
}

fn log_sums<T: Number>() {
    for (mut random, mut xs) in samples::<T>() {
        if random.bool() && T::LOWEST < T::ZERO {
            let depth = random.f64() * if size_of::<T::Real>() == 4 { 110.0 } else { 760.0 };
            xs.iter_mut().skip(1).for_each(|x| *x = (-depth - 3.0 * random.f64()).cast());
            xs[0] = T::ZERO;
            random.shuffle(&mut xs);
        }
        let greatest = (0..xs.len()).max_by_key(|&at| exact(xs[at])).unwrap();
        let max = exact(xs[greatest]);
        // The shares are raised, since `exp` would round a subnormal one.
        let share = |at: usize| ((exact(xs[at]) - &max + exact(512)) / exact(2)).to_f64().unwrap().exp().powi(2);
        let rest =
            mean_of((0..xs.len()).map(|at| exact(if at == greatest { 0.0 } else { share(at) }))) * exact(xs.len());
        let rest = rest / exact(512f64.exp());
        let log = if rest < exact(1e-20) { rest } else { exact(rest.to_f64().unwrap().ln_1p()) };
        // Adding 512 rounds an `f64`, which bounds the reference's own digits.
        let units = if size_of::<T::Real>() == 4 { 16 } else { 1024 };
        for (back_end, result) in reduced::<LogSumExp<T>>(&xs) {
            assert_near(result, &(&max + &log), (units, &(max.abs() + &log)), &format!("{xs:?} on {back_end}"));
        }
    }
}

fn bins<T: Number>() {
    const BINS: usize = 7;
    let (mut triples, mut expected) = (Vec::new(), [0; BINS]);
    for (mut random, xs) in samples::<T>() {
        let (a, b) = (xs[0], if random.bool() { xs[1] } else { (-xs[0].cast::<f64>()).cast() });
        let (low, high) = if a < b { (a, b) } else { (b, a) };
        let width = exact(high) - exact(low);
        let edge = |bin| match exact(low) + &width * exact(bin) / exact(BINS) {
            edge if T::IS_FLOAT => edge.to_f64().unwrap().cast::<T>(),
            edge => edge.to_i128().map_or_else(|| edge.to_u128().unwrap().cast(), Scalar::cast),
        };
        let edges = (0..=BINS).map(edge).flat_map(|edge| [-1, 0, 1].map(|steps| beside(edge, steps)));
        for x in edges.chain(xs.into_iter().take(20)) {
            triples.push((x, low, high));
            if x == high {
                expected[BINS - 1] += 1;
            } else if low <= x && x < high {
                expected[((exact(x) - exact(low)) * exact(BINS) / &width).floor().to_usize().unwrap()] += 1;
            }
        }
        // A check after each range keeps two errors from cancelling.
        assert_reduces::<Histogram<T, BINS>>(&triples, expected);
    }
}

macro_rules! against_exact_arithmetic {
    ($($name:ident: $($check:ident<$($ty:ty),*>),*;)*) => {$(
        #[test]
        fn $name() {
            $($check::<$($ty),*>();)*
        }
    )*};
}

against_exact_arithmetic! {
    singles: moments<f32, f32>, products<f32, f32>, log_sums<f32>, bins<f32>;
    doubles: moments<f64, f64>, products<f64, f64>, log_sums<f64>, bins<f64>;
    halves: moments<bf16, f32>, moments<f16, f32>, products<bf16, f32>, log_sums<bf16>, bins<bf16>;
    results_of_another_width: moments<f64, f32>, moments<f32, f64>, moments<i32, f32>, products<f64, f32>;
    words: moments<i64, f64>, moments<u64, f32>, log_sums<i64>, bins<i64>, bins<u64>, bins<i32>;
    double_words: moments<i128, f64>, products<u128, f32>, log_sums<u128>, bins<i128>, bins<u128>;
}
