//! Arrow arrays: nulls, slices, chunks and lists.

#![cfg(feature = "arrow")]

mod common;

use std::sync::Arc;

use arrow_array::types::UInt32Type;
use arrow_array::{
    Array, ArrayRef, BooleanArray, Decimal128Array, Float32Array, ListArray, StringArray, TimestampNanosecondArray,
    TimestampSecondArray, UInt32Array,
};
use common::monoids::{Chain, Checksum, Ema};
use common::{assert_each, floats, sequential, words};
use reduce_runtime::ops::{Count, Last, Masked, Max, Sum, Xor};
use reduce_runtime::{ReduceOp, arrow, monoid};

fn expected<M: ReduceOp<Input = u32>>(elements: impl IntoIterator<Item = Option<u32>>) -> M::Output {
    sequential::<Masked<M>>(elements.into_iter().map(|x| (x.unwrap_or(0), x.is_some())))
}

fn chunked<M: ReduceOp>(chunks: &[impl Array]) -> Vec<(&'static str, M::Output)> {
    vec![
        ("cpu", arrow::reduce_chunks::<M>(chunks).unwrap()),
        #[cfg(feature = "cuda")]
        ("gpu", common::gpu().reduce_arrow::<M>(&common::gpu().upload_arrow(chunks).unwrap()).unwrap()),
    ]
}

fn slices_and_chunks<M: ReduceOp<Input = u32, Output: std::fmt::Debug>>() {
    for nulls_in_ten in [0, 1, 10] {
        let whole: UInt32Array = words(70_000).into_iter().map(|x| (x % 10 >= nulls_in_ten).then_some(x)).collect();
        for (start, len) in [(0, 0), (3, 5), (5, 300), (8, 4096), (13, 16_385), (1, 69_999)] {
            let array = whole.slice(start, len);
            assert_each(vec![("cpu", arrow::reduce::<M>(&array).unwrap())], expected::<M>(&array));
            let chunks = [array.slice(0, len / 3), UInt32Array::from(vec![7; 21]), array.slice(len / 3, len - len / 3)];
            assert_each(chunked::<M>(&chunks), expected::<M>(chunks.iter().flatten()));
        }
    }
}

#[test]
fn nulls_are_skipped_in_slices_and_chunks() {
    slices_and_chunks::<Checksum>();
    slices_and_chunks::<Chain>();
}

#[test]
fn chunks_do_not_change_an_ordered_result() {
    let array: Float32Array = floats(5000).into_iter().map(|x| (x < 4.0).then_some(x)).collect();
    assert_each(chunked::<Ema>(&[array.slice(0, 4993), array.slice(4993, 7)]), arrow::reduce::<Ema>(&array).unwrap());
}

#[test]
fn lists_are_segments() {
    let list = |len: usize| {
        (len % 5 != 1).then(|| words(len).into_iter().map(|x| (x % 4 > 0).then_some(x)).collect::<Vec<_>>())
    };
    let all: Vec<_> = (0..60).chain([9000, 2]).map(list).collect();
    let lists = ListArray::from_iter_primitive::<UInt32Type, _, _>(all.clone()).slice(3, all.len() - 4);
    let results = vec![
        ("cpu", arrow::reduce_lists::<Chain>(&lists).unwrap()),
        #[cfg(feature = "cuda")]
        ("gpu", common::gpu().reduce_arrow_lists::<Chain>(&lists).unwrap()),
    ];
    assert_each(results, Vec::from_iter(all[3..all.len() - 1].iter().map(|list| list.clone().map(expected::<Chain>))));
}

#[test]
fn null_lists_are_neither_folded_nor_finished() {
    #[monoid]
    struct Share(u32);

    #[monoid]
    impl ReduceOp for Share {
        type Input = u32;
        type Output = u32;

        fn identity() -> Self {
            Self(0)
        }
        fn accumulate(&mut self, x: u32, _index: u64) {
            self.0 += 12 / x;
        }
        fn join(&mut self, later: Self) {
            self.0 += later.0;
        }
        fn finish(self) -> u32 {
            100 / self.0
        }
    }

    let all = [vec![0], vec![2, 3], vec![], vec![6], vec![0, 0], vec![3]].map(|list| Some(list.into_iter().map(Some)));
    let (field, offsets, values, _) = ListArray::from_iter_primitive::<UInt32Type, _, _>(all).into_parts();
    let lists =
        ListArray::new(field, offsets, values, Some([false, true, false, true, false, true].into_iter().collect()));
    let results = vec![
        ("cpu", arrow::reduce_lists::<Share>(&lists).unwrap()),
        #[cfg(feature = "cuda")]
        ("gpu", common::gpu().reduce_arrow_lists::<Share>(&lists).unwrap()),
    ];
    assert_each(results, [None, Some(10), None, Some(50), None, Some(25)]);
}

#[test]
fn booleans_are_elements() {
    let flags: BooleanArray = (0..1000).map(|at| (at % 3 > 0).then_some(at % 2 == 0)).collect();
    let chunks = [flags.slice(3, 500), flags.slice(1, 1)];
    assert_each(chunked::<(Count<bool>, Xor<bool>, Last<bool>)>(&chunks), (334, true, Some(false)));
}

#[test]
fn chunks_in_different_units_are_refused() {
    let decimal = |precision, scale| Decimal128Array::from(vec![1]).with_precision_and_scale(precision, scale).unwrap();
    assert_each(chunked::<Sum<i128>>(&[decimal(5, 2), decimal(9, 2)]), 2);
    let error = arrow::reduce_chunks::<Sum<i128>>(&[decimal(5, 2), decimal(5, 3)]).unwrap_err().to_string();
    assert!(error.starts_with("chunk 0 holds Decimal128(5, 2), and chunk 1 holds Decimal128(5, 3)"), "{error}");
    let times: [ArrayRef; 2] =
        [Arc::new(TimestampSecondArray::from(vec![1])), Arc::new(TimestampNanosecondArray::from(vec![1]))];
    assert!(arrow::reduce_chunks::<Max<i64>>(&times).is_err());
    #[cfg(feature = "cuda")]
    assert!(common::gpu().upload_arrow::<i64>(&times).is_err());
}

#[test]
fn the_native_type_decides() {
    assert_eq!(arrow::reduce::<Max<i64>>(&TimestampSecondArray::from(vec![Some(4), None])).unwrap(), 4);
    let error = arrow::reduce::<Sum<f64>>(&Float32Array::from(vec![1.0])).unwrap_err();
    assert_eq!(error.to_string(), "the array holds Float32, and the monoid takes `f64`");
    assert!(arrow::reduce::<Sum<u8>>(&StringArray::from(vec!["a"])).is_err());
}
