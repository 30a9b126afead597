//! The built-ins that skip elements, against a sort, on inputs that let them skip much, little or nothing.

mod common;

use std::cmp::Ordering;

use common::{assert_gives, assert_reduces, seeded};
use reduce_runtime::half::f16;
use reduce_runtime::ops::{ArgMax, ArgMin, BottomK, Max, Min, TopK};
use reduce_runtime::{Number, Scalar};

fn patterns(len: usize) -> Vec<Vec<f64>> {
    let each = |value: &dyn Fn(f64) -> f64| (0..len).map(|at| value(at as f64 / len as f64)).collect();
    let among = |values: &[f64]| seeded(len, |random| values[random.usize(..values.len())]);
    let rarely = |rare, common| seeded(len, |random| if random.usize(..len) < 3 { rare } else { common });
    vec![
        seeded(len, |random| random.f64() * 200.0 - 50.0),
        each(&|share| 200.0 * share),
        each(&|share| 200.0 - 200.0 * share),
        each(&|share| 400.0 * share.min(1.0 - share)),
        each(&|share| 400.0 * (share - 0.6).abs()),
        among(&[7.0]),
        among(&[-0.0, 0.0, 1.0]),
        among(&[f64::NAN, 1.0, f64::INFINITY, -f64::NAN]),
        rarely(0.0, -0.0),
        rarely(-0.0, 0.0),
        rarely(f64::NAN, 3.0),
    ]
}

/// Best first: NaN, then by value, then by index.
fn ranked<T: Number>(data: &[T], is_greatest: bool) -> Vec<(u64, T)> {
    let mut all: Vec<_> = (0..).zip(data.iter().copied()).collect();
    all.sort_by(|&(_, a), &(_, b)| match (a.cast::<f64>(), b.cast::<f64>()) {
        (a, b) if a.is_nan() && b.is_nan() => Ordering::Equal,
        (a, b) if a.is_nan() || b.is_nan() => b.is_nan().cmp(&a.is_nan()),
        (a, b) if is_greatest => b.total_cmp(&a),
        (a, b) => a.total_cmp(&b),
    });
    all
}

fn check<T: Number>(lens: &[usize]) {
    for pattern in lens.iter().copied().flat_map(patterns) {
        let data: Vec<T> = pattern.into_iter().map(Scalar::cast).collect();
        let (greatest, least) = (ranked(&data, true), ranked(&data, false));
        assert_reduces::<Max<T>>(&data, greatest[0].1);
        assert_reduces::<Min<T>>(&data, least[0].1);
        assert_gives::<ArgMax<T>, _>(&data, |best| (best.index().unwrap(), best.value()), greatest[0]);
        assert_gives::<ArgMin<T>, _>(&data, |best| (best.index().unwrap(), best.value()), least[0]);
        let top = |count| greatest.iter().copied().take(count).collect::<Vec<_>>();
        assert_gives::<TopK<T, 2>, _>(&data, |top| top.iter().collect(), top(2));
        assert_gives::<TopK<T, 20>, _>(&data, |top| top.iter().collect(), top(20));
        assert_gives::<TopK<T, 300>, _>(&data, |top| top.iter().collect(), top(300));
        let bottom: Vec<_> = least.iter().copied().take(9).collect();
        assert_gives::<BottomK<T, 9>, _>(&data, |bottom| bottom.iter().collect(), bottom);
    }
}

#[test]
fn singles() {
    check::<f32>(&[1, 17, 128, 129, 513, 700, 4097, 70_001]);
}

#[test]
fn doubles() {
    check::<f64>(&[19, 300, 5000]);
}

#[test]
fn halves() {
    check::<f16>(&[100, 5000]);
}

#[test]
fn signed_words() {
    check::<i64>(&[40, 3000]);
}

#[test]
fn bytes() {
    check::<u8>(&[100, 20_000]);
}
