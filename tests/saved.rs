//! Saved states. `fixtures/` holds what each version wrote, and every release must open it all.

mod common;

use std::collections::BTreeMap;

use common::monoids::{Ema, Summary};
use reduce_runtime::half::{bf16, f16};
use reduce_runtime::ops::*;
use reduce_runtime::saved::Saved;
use reduce_runtime::{Float, Number, ReduceOp, Scalar, fold};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, from_value, json, to_value};

fn stored(version: u32) -> BTreeMap<String, Value> {
    serde_json::from_str(
        [include_str!("fixtures/states-v1.json"), include_str!("fixtures/states-v2.json")][version as usize - 1],
    )
    .unwrap()
}

fn from_version_1<T: reduce_runtime::Value>(name: &str) -> T {
    from_value::<Saved<T>>(stored(1)[name].clone()).unwrap().0
}

/// The state of `early`, as each version stored it, joins with a new one of `late` to the result of both.
fn opens<M: ReduceOp + Serialize + DeserializeOwned>(
    name: &str,
    early: &[M::Input],
    late: &[M::Input],
    read: fn(M::Output) -> Vec<f64>,
) {
    let [old, new] = [1, 2].map(|version| from_value::<M>(stored(version)[name].clone()).unwrap());
    assert_eq!(to_value(new).unwrap(), stored(2)[name]);
    let [old, new, expected] = [old, new, fold::<M>(early, 0)].map(|mut state| {
        state.join(fold(late, early.len() as u64));
        read(state.finish())
    });
    assert_all_close(&old, &expected);
    assert_all_close(&new, &expected);
}

#[track_caller]
fn assert_all_close(results: &[f64], expected: &[f64]) {
    let is_close = |(a, b): (&f64, &f64)| a == b || (a / b - 1.0).abs() < 1e-6 || (a.is_nan() && b.is_nan());
    assert!(
        results.len() == expected.len() && results.iter().zip(expected).all(is_close),
        "{results:?}, not {expected:?}"
    );
}

/// These have no version 1.
#[test]
fn later_built_ins_open() {
    fn opens<M: ReduceOp<Input = f32> + Serialize + DeserializeOwned>(name: &str) {
        let (data, stored) = ([1.5, -2.0, 7.0], &stored(2)[name]);
        let states = [from_value::<M>(stored.clone()).unwrap(), fold::<M>(&data, 0)];
        assert_eq!(states.map(|state| to_value(state).unwrap()), [stored.clone(), stored.clone()]);
    }
    opens::<BottomK<f32, 2>>("BottomK<f32, 2>");
    opens::<ApproxDistinct<f32, 16>>("ApproxDistinct<f32, 16>");
    opens::<ApproxQuantiles<f32, 260>>("ApproxQuantiles<f32, 260>");
}

fn one(x: impl Scalar) -> Vec<f64> {
    vec![x.cast()]
}

fn moments<T: Number, A: Float>(stats: Welford<T, A>) -> Vec<f64> {
    vec![stats.count().cast(), stats.mean().cast(), stats.std_dev(0).cast()]
}

fn comoments<T: Number, A: Float>(both: Covariance<T, A>) -> Vec<f64> {
    [moments(both.x()), moments(both.y()), one(both.covariance(1)), one(both.correlation())].concat()
}

fn position<T: Number, const GREATEST: bool>(best: ArgExtreme<T, GREATEST>) -> Vec<f64> {
    vec![best.index().unwrap().cast(), best.value().cast()]
}

macro_rules! built_ins {
    ($($monoid:ty: |$x:ident| $element:expr, $read:expr;)*) => {
        #[test]
        fn every_version_of_every_built_in_opens() {$(
            let [early, late] = [[1.5f32, -2.0, 7.0], [3.0, 9.0, 0.5]].map(|values| values.map(|$x| $element));
            opens::<$monoid>(stringify!($monoid), &early, &late, $read);
        )*}
    };
}

built_ins! {
    Sum<f32>: |x| x, one;
    Sum<i16>: |x| x.cast(), one;
    Product<f64>: |x| x.cast(), one;
    Product<i32>: |x| x.cast(), one;
    Product<bf16, bf16>: |x| x.cast(), one;
    Min<f16>: |x| x.cast::<f16>(), one;
    Max<f32>: |x| x * f32::INFINITY, one;
    And<u8>: |x| x.cast(), one;
    Or<bool>: |x| x > 5.0, one;
    Xor<i128>: |x| x.cast(), one;
    Count<f32>: |x| x, one;
    Mean<i32>: |x| x.cast(), one;
    First<char>: |x| if x > 0.0 { 'ß' } else { 'a' }, |first| one(first.unwrap());
    Last<f32>: |x| x, |last| one(last.unwrap());
    ArgMin<f32>: |x| x, position;
    ArgMax<f64>: |x| if x < 0.0 { f64::NAN } else { x.cast() }, position;
    Welford<f32>: |x| x, moments;
    Welford<f64, f32>: |x| x.cast(), moments;
    Covariance<f64>: |x| (x.cast(), (x * x).cast()), comoments;
    Covariance<i32, f32>: |x| (x.cast(), (x * x).cast()), comoments;
    LogSumExp<f32>: |x| x, one;
    LogSumExp<i64>: |x| x.cast(), one;
    CompensatedSum<f32>: |x| x, one;
    Norm2<f64>: |x| x.cast(), one;
    TopK<f32, 4>: |x| x, |top| top.iter().flat_map(|(index, x)| [index.cast(), x.into()]).collect();
    Histogram<f32, 3>: |x| (x, -3.0, 9.0), |bins| bins.map(Scalar::cast).to_vec();
    SkipNan<Mean<f32>>: |x| x, one;
    Masked<Sum<f32>>: |x| (x, x > 0.0), one;
    Reproducible<Welford<f64>>: |x| x.cast(), moments;
}

fn then<M: ReduceOp>(mut state: M, late: &[M::Input]) -> M::Output {
    state.join(fold(late, 3));
    state.finish()
}

#[test]
fn version_1_joins_rightly_at_the_ends_of_the_range() {
    let joined = |name, late: &[f32]| moments(then::<Welford<f32>>(from_version_1(name), late));
    assert_all_close(&joined("huge Welford<f32>", &[6e30]), &[4.0, 1.5e30, 2.598_076_2e30]);
    assert_all_close(&joined("huge Welford<f32>", &[]), &[3.0, 2e18, 8.164_966e17]);
    assert_all_close(&joined("infinite Welford<f32>", &[1e30]), &[4.0, f64::INFINITY, f64::NAN]);
    let tiny = then::<Covariance<f32>>(from_version_1("tiny Covariance<f32>"), &[(2e-15, 2e15)]);
    assert_all_close(&[tiny.covariance(0).into(), tiny.correlation().into()], &[0.25, 0.5]);
    let start = 1_800_000_000_000_000_000;
    let times = then::<Welford<i64>>(from_version_1("Welford<i64>"), &[start + 1025]);
    assert_all_close(&[times.variance(0)], &[524_288.187_5]);
    assert_eq!(then::<Welford<i64>>(from_version_1("empty Welford<i64>"), &[start, start + 1]).variance(0), 0.25);
    assert_eq!(then::<Mean<u64>>(from_version_1("Mean<u64>"), &[1 << 63]), 2f64.powi(63));
    assert_eq!(then::<Mean<i64>>(from_version_1("Mean<i64>"), &[i64::MAX; 3]), -0.5);
    assert_all_close(&one(then::<Mean<f32>>(from_version_1("Mean<f32>"), &[3e38])), &[1.5e38]);
    assert_eq!(then::<LogSumExp<i8>>(from_version_1("empty LogSumExp<i8>"), &[i8::MIN]), -128.0);
    assert_eq!(then::<LogSumExp<f64>>(from_version_1("empty LogSumExp<f64>"), &[0.0]), 0.0);
}

#[test]
fn version_1_opens_inside_a_users_state() {
    let summary = then::<Summary>(from_version_1("Summary"), &[-10.5]);
    assert_eq!((summary.total, summary.peak, summary.negatives, summary.spread.mean()), (-4.0, 10.5, 2, -1.0));
    type Nested = (u8, [Welford<f32>; 2], Option<Mean<f32>>, Option<Product<f32>>, SkipNan<LogSumExp<f32>>, bool);
    let (first, [filled, empty], none, product, log, last) = from_version_1::<Nested>("nested");
    assert_eq!((first, empty.count(), none.is_none(), then(product.unwrap(), &[2.0]), last), (7, 0, true, -42.0, true));
    assert_all_close(&[moments(filled), one(log.finish())].concat(), &[3.0, 2.166_666_7, 3.704_351_8, 7.004_201_4]);
}

#[test]
fn users_states_round_trip_exactly() {
    #[derive(Serialize, Deserialize)]
    struct Checkpoint {
        #[serde(with = "reduce_runtime::saved")]
        summary: Summary,
        others: Saved<(Ema, [f64; 3])>,
    }
    let odd = [f64::from_bits(0xfff0_0000_0000_0123), f64::NEG_INFINITY, -0.0];
    let before =
        Checkpoint { summary: fold(&[1.0, f32::INFINITY, f32::NAN], 0), others: Saved((fold(&[0.1], 0), odd)) };
    let after: Checkpoint = serde_json::from_str(&serde_json::to_string(&before).unwrap()).unwrap();
    assert_eq!(format!("{:?}", (after.summary, after.others)), format!("{:?}", (before.summary, before.others)));
    assert_eq!(after.others.0.1.map(f64::to_bits), odd.map(f64::to_bits));
}

fn refusal<T: reduce_runtime::Value>(form: Value) -> String {
    from_value::<Saved<T>>(form).err().expect("it is refused").to_string()
}

#[test]
fn a_change_of_any_digit_is_refused() {
    for text in [to_value(fold::<Sum<f32>>(&[6.5], 0)), to_value(Saved(6.5f32))].map(|form| form.unwrap().to_string()) {
        for (at, digit) in text.match_indices(|letter: char| letter.is_ascii_hexdigit()) {
            for other in "0123456789abcdef".matches(|other: char| other.to_string() != digit) {
                let damaged = [&text[..at], other, &text[at + 1..]].concat();
                let opens = [
                    serde_json::from_str::<Sum<f32>>(&damaged).is_ok(),
                    serde_json::from_str::<Saved<f32>>(&damaged).is_ok(),
                ];
                assert_eq!(opens, [false; 2], "{damaged}");
            }
        }
    }
}

#[test]
fn another_built_ins_state_is_refused() {
    let form = |name: &str| stored(2)[name].clone();
    assert!(refusal::<Max<f32>>(form("Sum<f32>")).contains("has the fields `Sum<f32>(f32)`, and `"));
    assert!(refusal::<ArgMax<f32>>(form("ArgMin<f32>")).contains("has `ArgMax(f32 u64)`"));
    assert!(refusal::<SkipNan<Mean<f16>>>(form("SkipNan<Mean<f32>>")).contains("Mean<f16>"));
    assert!(
        refusal::<(u8, Min<f32>)>(to_value(Saved((1u8, Max::<f32>::identity()))).unwrap()).contains("`u8 Max(f32)`")
    );
}

#[test]
fn a_later_version_and_what_version_1_can_tell_are_refused() {
    let refusal = |version: u32, fields: &str, bytes: &str| {
        refusal::<Or<bool>>(json!({ "version": version, "fields": fields, "bytes": bytes }))
    };
    assert!(refusal(3, "bool", "01").contains("has version 3"));
    assert!(refusal(1, "u8", "01").contains("has the fields `u8`"));
    assert!(refusal(1, "bool", "0x").contains("damaged"));
    assert!(["", "0101", "02"].iter().all(|bytes| refusal(1, "bool", bytes).contains("are not a")));
}

#[test]
fn a_format_without_names_opens_both_versions() {
    let old = postcard::to_allocvec(&(1u32, "u64 f32", "020000000000000000004040")).unwrap();
    let mean: Mean<f32> = postcard::from_bytes(&old).unwrap();
    assert_eq!(postcard::from_bytes::<Mean<f32>>(&postcard::to_allocvec(&mean).unwrap()).unwrap().finish(), 1.5);
}
