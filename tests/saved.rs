//! Saved states. `fixtures/states-v1.json` is what version 1 wrote, and every release must open it.

mod common;

use std::collections::BTreeMap;

use common::monoids::{Ema, Summary};
use reduce_runtime::half::f16;
use reduce_runtime::ops::*;
use reduce_runtime::saved::Saved;
use reduce_runtime::{ReduceOp, Scalar, fold};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, from_value, json, to_value};

/// The stored state of `early` joins with a new one of `late` to the result of both.
fn opens<M: ReduceOp<Output: std::fmt::Debug> + Serialize + DeserializeOwned>(
    stored: &Value,
    early: &[M::Input],
    late: &[M::Input],
) {
    let (mut opened, mut fresh) = (from_value::<M>(stored.clone()).unwrap(), fold::<M>(early, 0));
    assert_eq!(&to_value(opened).unwrap(), stored);
    for state in [&mut opened, &mut fresh] {
        state.join(fold(late, early.len() as u64));
    }
    assert_eq!(format!("{:?}", opened.finish()), format!("{:?}", fresh.finish()));
}

macro_rules! built_ins {
    ($($monoid:ty: |$x:ident| $element:expr;)*) => {
        #[test]
        fn version_1_opens() {
            let stored: BTreeMap<String, Value> = serde_json::from_str(include_str!("fixtures/states-v1.json")).unwrap();
            $(
                let [early, late] = [[1.5f32, -2.0, 7.0], [3.0, 9.0, 0.5]].map(|values| values.map(|$x| $element));
                opens::<$monoid>(&stored[stringify!($monoid)], &early, &late);
            )*
        }
    };
}

built_ins! {
    Sum<f32>: |x| x;
    Sum<i16>: |x| x.cast();
    Product<f64>: |x| x.cast();
    Min<f16>: |x| x.cast::<f16>();
    Max<f32>: |x| x * f32::INFINITY;
    And<u8>: |x| x.cast();
    Or<bool>: |x| x > 5.0;
    Xor<i128>: |x| x.cast();
    Count<f32>: |x| x;
    Mean<i32>: |x| x.cast();
    First<char>: |x| if x > 0.0 { 'ß' } else { 'a' };
    Last<f32>: |x| x;
    ArgMin<f32>: |x| x;
    ArgMax<f64>: |x| if x < 0.0 { f64::NAN } else { x.cast() };
    Welford<f32>: |x| x;
    Covariance<f64>: |x| (x.cast(), (x * x).cast());
    LogSumExp<f32>: |x| x;
    CompensatedSum<f32>: |x| x;
    Norm2<f64>: |x| x.cast();
    TopK<f32, 4>: |x| x;
    Histogram<f32, 3>: |x| (x, -3.0, 9.0);
    SkipNan<Mean<f32>>: |x| x;
    Masked<Sum<f32>>: |x| (x, x > 0.0);
    Reproducible<Welford<f64>>: |x| x.cast();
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

#[test]
fn another_type_a_later_version_and_damage_are_refused() {
    let refusal = |version: u32, fields: &str, bytes: &str| {
        from_value::<Or<bool>>(json!({ "version": version, "fields": fields, "bytes": bytes })).unwrap_err().to_string()
    };
    assert!(refusal(2, "bool", "01").contains("has version 2"));
    assert!(refusal(1, "u8", "01").contains("has the fields `u8`"));
    assert!(refusal(1, "bool", "0x").contains("damaged"));
    assert!(["", "0101", "02"].iter().all(|bytes| refusal(1, "bool", bytes).contains("are not a")));
}
