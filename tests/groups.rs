//! Groups by id and by key, against a sequential fold, on every schedule.

mod common;

use std::collections::HashMap;

use common::monoids::{Chain, Checksum, Ema, mixed};
use common::{floats, sequential, words};
use reduce_runtime::ndarray::{Array1, s};
use reduce_runtime::ops::*;
use reduce_runtime::*;

const LEN: usize = if cfg!(feature = "cuda") { 1_500_007 } else { 270_001 };

/// The results of each device.
macro_rules! on_each {
    (|$device:ident| $call:expr) => {{
        let mut results = Vec::new();
        for threads in [1, 3] {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            results.push(pool.install(|| {
                let $device = Cpu::new();
                $call
            }));
        }
        #[cfg(feature = "cuda")]
        results.push({
            let $device = common::gpu();
            $call
        });
        results
    }};
}

/// Uniform, sorted or skewed, by the seed.
fn ids(len: usize, groups: usize, seed: u64) -> Vec<u32> {
    let id = |position: usize| match (seed % 3, mixed(position as u64, seed)) {
        (1, _) => position * groups / len,
        (2, random) if random % 16 != 0 => groups - 1,
        (_, random) => (random >> 8) as usize % groups,
    };
    (0..len).map(|position| id(position) as u32).collect()
}

fn expected<M: ReduceOp>(data: &[M::Input], ids: &[u32], groups: usize, first: u64) -> Vec<M::Output> {
    let mut states = vec![M::identity(); groups];
    (first..).zip(data.iter().zip(ids)).for_each(|(index, (&x, &id))| states[id as usize].accumulate(x, index));
    states.into_iter().map(M::finish).collect()
}

#[track_caller]
fn check<M: ReduceOp<Output: PartialEq>>(data: &[M::Input], counts: &[usize]) {
    for (seed, &groups) in (0..).zip(counts) {
        for (len, seed) in [(0, 0), (1, 0), (5000, seed + 1), (data.len(), seed)] {
            let (data, ids) = (&data[..len], ids(len, groups, seed));
            let expected = expected::<M>(data, &ids, groups, 0);
            let right = on_each!(|device| device.reduce_groups::<M>(data, &ids, groups).unwrap() == expected);
            assert!(!right.contains(&false), "{len} in {groups} groups with the seed {seed}: {right:?}");
        }
    }
}

const COUNTS: [usize; 9] = [1, 6, 16, 200, 256, 257, 1000, 70_000, 300_000];

/// A hash of the elements in order, which does not read their indices.
#[monoid]
#[derive(Debug, PartialEq)]
struct Digits(u64, u64);

#[monoid]
impl ReduceOp for Digits {
    type Input = u32;

    fn identity() -> Self {
        Self(0, 1)
    }
    fn accumulate(&mut self, x: u32, _index: u64) {
        self.join(Self(x.into(), 31));
    }
    fn join(&mut self, later: Self) {
        *self = Self(self.0.wrapping_mul(later.1).wrapping_add(later.0), self.1.wrapping_mul(later.1));
    }
}

#[test]
fn in_order_with_indices() {
    check::<Chain>(&words(LEN), &COUNTS);
}

#[test]
fn in_order_without_indices() {
    check::<Digits>(&words(LEN), &COUNTS[1..]);
}

#[test]
fn in_any_order_with_indices() {
    check::<Checksum>(&words(LEN), &COUNTS);
}

#[test]
fn in_any_order_without_indices() {
    check::<(Sum<u32>, Max<u32>)>(&words(LEN), &COUNTS[1..]);
    check::<Sum<u32>>(&words(LEN), &[100, 1000, 70_000]);
}

#[test]
fn large_states() {
    check::<TopK<u32, 60>>(&words(LEN / 8), &[3, 300]);
    check::<ApproxDistinct<u32, 1024>>(&words(LEN / 8), &[3, 300]);
}

#[test]
fn variances_are_those_of_each_group_alone() {
    let data = floats(LEN);
    for (seed, groups) in (0..).zip([6, 3, 256, 300, 2000, 20_000]) {
        let (ids, mut parts) = (ids(LEN, groups, seed), vec![Vec::new(); groups]);
        data.iter().zip(&ids).for_each(|(&x, &id)| parts[id as usize].push(f64::from(x)));
        let results = on_each!(|device| device.reduce_groups::<Welford<f32>>(&data, &ids, groups).unwrap());
        for (stats, part) in results.iter().flat_map(|all| all.iter().zip(&parts)) {
            let right = sequential::<Welford<f64>>(part.iter().copied());
            assert_eq!(stats.count(), right.count());
            assert!(
                part.is_empty() || (f64::from(stats.variance(0)) - right.variance(0)).abs() <= 1e-5 * right.variance(0)
            );
        }
    }
}

#[test]
fn an_ordered_monoid_has_the_same_bits_everywhere() {
    let data = floats(LEN);
    for (seed, groups) in (0..).zip([5, 700, 300]) {
        let ids = ids(LEN, groups, seed);
        let results = on_each!(|device| {
            let all = device
                .reduce_groups::<(Reproducible<Sum<f32>>, Reproducible<Mean<f32>>, Ema)>(&data, &ids, groups)
                .unwrap();
            all.into_iter().map(|(sum, mean, ema)| [sum, mean, ema].map(f32::to_bits)).collect::<Vec<_>>()
        });
        assert!(results.iter().all(|bits| *bits == results[0]));
        let last: Vec<f32> =
            data.iter().zip(&ids).filter(|&(_, &id)| id as usize == groups - 1).map(|(&x, _)| x).collect();
        assert_eq!(results[0][groups - 1][0], reduce::<Reproducible<Sum<f32>>>(&last).to_bits());
    }
}

#[test]
fn float_sums_repeat_on_any_number_of_threads() {
    let data = floats(2 * LEN);
    for groups in [6, 256, 5000] {
        let ids = ids(2 * LEN, groups, 0);
        let bits = |sums: Vec<(f32, Welford<f32>)>| {
            Vec::from_iter(sums.iter().map(|(sum, stats)| [*sum, stats.mean()].map(f32::to_bits)))
        };
        let [first, again] = [(); 2].map(|()| {
            on_each!(|device| bits(device.reduce_groups::<(Sum<f32>, Welford<f32>)>(&data, &ids, groups).unwrap()))
        });
        assert!(first == again && first[0] == first[1]);
    }
}

#[test]
fn one_huge_group_among_a_million_keeps_its_sum() {
    let (ones, ids) = (Array1::from_elem(1, 1.0_f32), vec![7_u8; 17_000_000]);
    let ones = ones.broadcast(ids.len()).unwrap();
    assert_eq!(reduce_groups::<Sum<f32>>(ones, &ids, 1_000_000).unwrap()[7], 17e6);
    #[cfg(feature = "cuda")]
    for groups in [8, 1000, 1_000_000] {
        assert_eq!(common::gpu().reduce_groups::<Sum<f32>>(ones, &ids, groups).unwrap()[7], 17e6);
    }
}

#[test]
fn an_index_is_the_position_in_the_whole_input() {
    let (data, ids) = ([0_u64, 9, 0, 0, 0, 0, 0, 0], [0, 0, 1, 1, 2, 2, 3, 3]);
    for best in on_each!(|device| device.reduce_groups::<ArgMax<u64>>(&data, &ids, 5).unwrap()) {
        assert!(best.iter().map(|best| best.index()).eq([Some(1), Some(2), Some(4), Some(6), None]));
    }
}

#[test]
fn a_wrong_id_is_named() {
    fn check<M: ReduceOp<Input = u32>, Id: Integer>(wrong: Id, groups: usize) {
        let (data, mut ids) = (vec![1; 300_000], vec![Id::ZERO; 300_000]);
        (ids[200_000], ids[299_999]) = (wrong, wrong);
        let message = format!("id {wrong:?} at position 200000 is not one of the {groups} groups");
        for error in on_each!(|device| {
            let error = device.reduce_groups::<M>(&data, &device.upload(&ids).unwrap(), groups).err();
            assert!(device.reduce_groups::<M>(&data[..9], &ids[..9], groups).is_ok());
            error
        }) {
            assert_eq!(error, Some(Error::Input(message.clone())));
        }
    }
    check::<Sum<u32>, _>(-1_i8, 300);
    check::<Welford<u32>, _>(4_u16, 4);
    check::<Digits, _>(1_u64 << 32, 9000);
    check::<Sum<u32>, _>(1_i128 << 64, 5);
    for errors in on_each!(|device| [0, 1].map(|groups| device
        .reduce_groups::<Sum<u32>>(&[1], &[0_u8, 0][..groups + 1], groups)
        .unwrap_err()
        .to_string()))
    {
        assert!(
            errors[0].contains("id 0 at position 0 is not one of the 0 groups")
                && errors[1].contains("2 ids for input of the shape [1]")
        );
    }
}

#[test]
fn views_splats_and_a_parameter_for_each_group() {
    #[monoid(input = (u32, u32, u32))]
    #[derive(Debug, PartialEq)]
    struct Above(#[reduce(add, map = |(x, modulus, limit)| u32::from(x % modulus > limit))] u32);

    let (all, ids, limits) = (Array1::from(words(20_000)), Array1::from(ids(10_000, 7, 0)), [1, 9, 4, 0, 7, 7, 2]);
    let data = all.slice(s![..;-2]);
    let rows: Vec<_> = data.iter().zip(&ids).map(|(&x, &id)| (x, 10, limits[id as usize])).collect();
    for counts in
        on_each!(|device| device.reduce_groups::<Above>((data, splat(10), per_output(&limits)), &ids, 7).unwrap())
    {
        assert_eq!(counts, expected::<Above>(&rows, ids.as_slice().unwrap(), 7, 0));
    }
    let rows: Vec<_> = data.iter().map(|&x| (x, 10, 3)).collect();
    for groups in [7, 100_000] {
        for counts in
            on_each!(|device| device.reduce_groups::<Above>((data, splat(10), splat(3)), &ids, groups).unwrap())
        {
            assert_eq!(counts, expected::<Above>(&rows, ids.as_slice().unwrap(), groups, 0));
        }
    }
}

#[test]
fn states_are_kept_fed_joined_and_saved() {
    fn check<M: ReduceOp<Input = u32, Output: PartialEq>>() {
        let (data, ids) = (words(LEN), ids(LEN, 40, 0));
        let mut groups = Groups::<M>::new(30).unwrap();
        assert!(groups.push(&data[..900], &ids[..900]).is_err());
        groups.grow(40);
        for part in [0..900, 900..903, 903..LEN - 9000, LEN - 9000..LEN - 5000] {
            groups.push(&data[part.clone()], &ids[part]).unwrap();
        }
        let saved = serde_json::to_string(&Vec::from_iter(groups.states().into_iter().map(saved::Saved))).unwrap();
        let opened: Vec<M> =
            serde_json::from_str::<Vec<saved::Saved<M>>>(&saved).unwrap().into_iter().map(|state| state.0).collect();
        let (start, end) = (LEN - 5000, LEN - 10);
        for later in
            on_each!(|device| device.fold_groups::<M>(&data[start..end], &ids[start..end], 40, start as u64).unwrap())
        {
            let mut all = Groups::<M>::new(0).unwrap();
            all.join(&opened, groups.count());
            all.join(&later, (end - start) as u64);
            all.push(&data[end..], &ids[end..]).unwrap();
            assert!(all.finish() == expected::<M>(&data, &ids, 40, 0));
        }
    }
    check::<Chain>();
    check::<Checksum>();
}

#[test]
fn keys_come_in_order_of_first_appearance() {
    let names = ["b", "a", "b", "c", "a"];
    let totals: Vec<(&str, _)> = reduce_by_key::<Sum<i32>, _>(&names, &[1, 2, 3, 4, 5]).unwrap();
    assert_eq!(totals, [("b", 4), ("a", 7), ("c", 4)]);
    assert!(reduce_by_key::<Sum<i32>, _>(&names, &[1, 2]).unwrap_err().to_string().contains("5 keys"));

    let data = words(LEN);
    for (seed, count) in (0..).zip([100_000, 5000, 3]) {
        let keys: Vec<_> = ids(LEN, count, seed).into_iter().map(|id| (id % 7, id.to_string())).collect();
        let (mut known, mut distinct) = (HashMap::new(), Vec::new());
        let number = |key| *known.entry(key).or_insert_with(|| (distinct.len() as u32, distinct.push(key)).0);
        let ids: Vec<_> = keys.iter().map(number).collect();
        let expected: Vec<_> =
            distinct.iter().copied().cloned().zip(expected::<Chain>(&data, &ids, distinct.len(), 0)).collect();
        assert!(
            on_each!(|device| device.reduce_by_key::<Chain, _>(&keys, &data).unwrap() == expected).iter().all(|&is| is)
        );
    }
}

#[test]
fn keys_on_a_device_are_numbered_as_on_the_host() {
    let data = words(LEN);
    for (seed, count) in (0..).zip([1_000_000, 5000, 3, 1]) {
        let keys = Vec::from_iter(ids(LEN, count, seed).into_iter().map(|id| (id as u8 % 2, i128::from(id / 2) << 70)));
        for len in [0, 1, LEN] {
            let expected = reduce_by_key::<Chain, _>(&keys[..len], &data[..len]).unwrap();
            let right = on_each!(|device| {
                device.reduce_by_key::<Chain, _>(&device.upload(&keys[..len]).unwrap(), &data[..len]).unwrap()
                    == expected
            });
            assert!(!right.contains(&false), "{len} of {count} keys: {right:?}");
        }
    }
}

#[test]
fn every_nan_is_one_key_and_so_are_both_zeros() {
    for counts in on_each!(|device| {
        let keys = device.upload(&[f64::NAN, -f64::NAN, 0.0, -0.0, 0.0]).unwrap();
        device.reduce_by_key::<Count<u8>, _>(&keys, &[0; 5]).unwrap()
    }) {
        assert!(matches!(counts[..], [(nan, 2), (0.0, 3)] if nan.is_nan()));
    }
}

#[cfg(feature = "arrow")]
#[test]
fn nulls_are_skipped() {
    let column: arrow_array::UInt32Array = words(9000).into_iter().map(|x| (x % 3 > 0).then_some(x)).collect();
    let pairs: Vec<_> = column.iter().map(|x| (x.unwrap_or(0), x.is_some())).collect();
    for groups in [4, 500, 9000] {
        let ids = ids(9000, groups, 0);
        let (chains, sums) =
            (expected::<Masked<Chain>>(&pairs, &ids, groups, 0), expected::<Masked<Sum<u32>>>(&pairs, &ids, groups, 0));
        for results in on_each!(|device| (
            device.reduce_groups::<Chain>(&column, &ids, groups).unwrap(),
            device.reduce_groups::<Sum<u32>>(&column, &ids, groups).unwrap()
        )) {
            assert!(results.0 == chains && results.1 == sums);
        }
        let mut kept = Groups::<Chain>::new(groups).unwrap();
        kept.push(&column, &ids).unwrap();
        assert!(kept.finish() == chains);
    }
}
