//! Scans, against the documented order of joins and against a plain loop.

mod common;

use std::fmt::Debug;

use common::lines::{along, mixed_offsets, scanned};
use common::monoids::Chain;
use common::{floats, lengths, words};
use reduce_runtime::ndarray::{Array, Array2, ArrayD, Axis, s};
use reduce_runtime::ops::*;
use reduce_runtime::*;

/// `h = gate * h + x`.
#[monoid]
#[derive(Debug, PartialEq)]
struct Recurrence {
    gate: f32,
    value: f32,
}

#[monoid]
impl ReduceOp for Recurrence {
    type Input = (f32, f32);
    type Output = f32;

    fn identity() -> Self {
        Self { gate: 1.0, value: 0.0 }
    }
    fn accumulate(&mut self, (gate, value): (f32, f32), _index: u64) {
        self.join(Self { gate, value });
    }
    fn join(&mut self, later: Self) {
        *self = Self { gate: self.gate * later.gate, value: self.value * later.gate + later.value };
    }
    fn finish(self) -> f32 {
        self.value
    }
}

fn in_turn<M: ReduceOp>(line: &[M::Input]) -> Vec<M::Output> {
    let mut state = M::identity();
    let result = |(index, &x)| {
        state.accumulate(x, index);
        state.finish()
    };
    (0..).zip(line).map(result).collect()
}

fn reversed<T: Copy>(values: &[T]) -> Vec<T> {
    values.iter().rev().copied().collect()
}

fn check_whole<M: ReduceOp<Output: PartialEq + Debug>>(data: &[M::Input]) {
    let len = data.len();
    assert_on_each!(|device| device.scan::<M>(data, ..), scanned::<M>(data, false), "{len}");
    let expected = reversed(&scanned::<M>(&reversed(data), true));
    assert_on_each!(|device| device.scan::<M>(data, exclusive(from_right(..))), expected, "{len} from the right");
}

#[test]
fn every_length_has_the_references_bits() {
    lengths(13).into_iter().chain([70_001, 270_017]).for_each(|len| check_whole::<Sum<f32>>(&floats(len)));
    for len in [5, 100, 300, 2400, 40_001] {
        check_whole::<LogSumExp<f32>>(&floats(len));
        check_whole::<Chain>(&words(len));
        check_whole::<Max<u8>>(&words(len).iter().map(|&word| word as u8).collect::<Vec<_>>());
        let deviations =
            |results: Vec<Welford<f32>>| Vec::from_iter(results.iter().map(|own| (own.count(), own.std_dev(0))));
        let data = floats(len);
        let expected = deviations(scanned::<Welford<f32>>(&data, false));
        assert_on_each!(
            |device| device.upload(&deviations(device.scan::<Welford<f32>>(&data, ..).unwrap().to_vec().unwrap())),
            expected,
            "{len}"
        );
    }
}

#[test]
fn the_reference_agrees_with_a_plain_loop() {
    assert_eq!(scanned::<Chain>(&words(5000), false), in_turn::<Chain>(&words(5000)));
}

#[test]
fn every_simd_level_gives_the_same_bits() {
    let data = floats(5000);
    for cpu in Cpu::levels() {
        assert!(cpu.scan::<LogSumExp<f32>>(&data, ..).unwrap().iter().eq(&scanned::<LogSumExp<f32>>(&data, false)));
    }
}

#[test]
fn any_axis_of_any_view() {
    let shapes: [&[usize]; 10] = [
        &[0, 5],
        &[11, 150],
        &[70, 1],
        &[37, 3],
        &[50, 128],
        &[19, 1001],
        &[3, 20_000],
        &[2000, 33],
        &[5, 70, 18],
        &[2, 3, 4, 40],
    ];
    for shape in shapes {
        let array = ArrayD::from_shape_vec(shape, floats(shape.iter().product())).unwrap();
        for view in [
            array.view(),
            array.t(),
            array.slice_axis(Axis(0), (..).into()).slice_axis_move(Axis(1), ndarray::Slice::new(0, None, -2)),
        ] {
            for axis in 0..shape.len() {
                let expected = along(view.view(), axis, |line| scanned::<Sum<f32>>(line, false));
                assert_on_each!(
                    |device| device.scan::<Sum<f32>>(&view, Axis(axis)),
                    expected,
                    "{shape:?} along {axis}"
                );
                let expected = along(view.view(), axis, |line| reversed(&scanned::<Sum<f32>>(&reversed(line), true)));
                assert_on_each!(
                    |device| device.scan::<Sum<f32>>(&view, from_right(exclusive(Axis(axis)))),
                    expected,
                    "{shape:?}"
                );
            }
            let expected = scanned::<Sum<f32>>(&Vec::from_iter(view.iter().copied()), false);
            assert_on_each!(|device| device.scan::<Sum<f32>>(&view, ..), expected, "{shape:?} as one line");
            assert_eq!(scan::<Sum<f32>>(&view, ..).unwrap().shape(), view.shape());
        }
    }
}

#[test]
fn inputs_broadcast_and_lines_have_parameters() {
    let (table, gates) = (
        Array::from_shape_vec((40, 300), floats(12_000)).unwrap(),
        Vec::from_iter(floats(300).iter().map(|x| x / 5.0)),
    );
    let rows = |gate: &dyn Fn(usize, usize) -> f32| {
        let pairs = Array2::from_shape_fn(table.dim(), |(row, column)| (gate(row, column), table[[row, column]]));
        along(pairs.view().into_dyn(), 1, |line| scanned::<Recurrence>(line, false))
    };
    assert_on_each!(
        |device| device.scan::<Recurrence>((&gates, &table), Axis(1)),
        rows(&|_, column| gates[column]),
        "by column"
    );
    assert_on_each!(
        |device| device.scan::<Recurrence>((per_output(&gates[..40]), &table), Axis(1)),
        rows(&|row, _| gates[row]),
        "by row"
    );
    assert_on_each!(|device| device.scan::<Recurrence>((splat(0.5), &table), Axis(1)), rows(&|_, _| 0.5), "one gate");
}

#[test]
fn segments_start_afresh() {
    let (data, offsets) = (floats(100_000), mixed_offsets(100_000));
    let each = |line: fn(&[f32]) -> Vec<f32>| {
        Vec::from_iter(offsets.windows(2).flat_map(|ends| line(&data[ends[0]..ends[1]])))
    };
    assert_on_each!(
        |device| device.scan::<Sum<f32>>(&data, segments(&offsets)),
        each(|line| scanned::<Sum<f32>>(line, false)),
        "forwards"
    );
    let expected = each(|line| reversed(&scanned::<Sum<f32>>(&reversed(line), false)));
    assert_on_each!(|device| device.scan::<Sum<f32>>(&data, from_right(segments(&offsets))), expected, "backwards");
}

#[test]
fn a_large_state_scans() {
    let data = floats(700);
    let best = |results: Vec<TopK<f32, 40>>| {
        Vec::from_iter(results.iter().map(|top| top.iter().map(|(index, value)| value * index as f32).sum::<f32>()))
    };
    let expected = best(in_turn::<TopK<f32, 40>>(&data));
    assert_on_each!(
        |device| device.upload(&best(device.scan::<TopK<f32, 40>>(&data, ..).unwrap().to_vec().unwrap())),
        expected,
        "top 40"
    );
    let last = scan::<TopK<f32, 5000>>(&data[..40], ..).unwrap();
    assert_eq!(last[[39]].iter().count(), 40);
}

#[test]
fn carried_states_continue_each_line() {
    for (rows, len) in [(1, 40_000), (20, 500)] {
        let table = Array::from_shape_vec((rows, len), words(rows * len)).unwrap();
        for (table, axis) in [(table.view(), 1), (table.t(), 0)] {
            let (early, late) = table.split_at(Axis(axis), 123);
            let whole = Array::from_shape_vec(table.dim(), along(table.into_dyn(), axis, in_turn::<Chain>)).unwrap();
            let expected = Vec::from_iter(whole.view().split_at(Axis(axis), 123).1.iter().copied());
            let second_chunk = |device: &AnyDevice| {
                let mut states = device.upload(&vec![Chain::identity(); rows])?;
                device.scan::<Chain>(&early, exclusive(carried(Axis(axis), &mut states, 0)))?;
                let mut on_host = states.to_vec()?;
                let results = device.scan::<Chain>(&late, carried(Axis(axis), &mut on_host, 123));
                assert!(
                    on_host
                        .iter()
                        .map(|state| state.finish())
                        .eq(whole.index_axis(Axis(axis), len - 1).iter().copied())
                );
                results
            };
            assert_on_each!(|device| second_chunk(device), expected, "{rows} lines along {axis}");
        }
    }
}

#[test]
fn results_can_replace_the_elements() {
    for (shape, axis) in [([1, 270_000], 1), ([40, 100], 1), ([100, 40], 0), ([100, 3], 0)] {
        let table = ArrayD::from_shape_vec(&shape[..], floats(shape[0] * shape[1])).unwrap();
        let in_place = |device: &AnyDevice| {
            let (mut resident, mut on_host) = (device.upload(&table)?, table.clone());
            device.scan_in_place::<Sum<f32>>(&mut resident, exclusive(Axis(axis)))?;
            device.scan_in_place::<Sum<f32>>(&mut on_host, exclusive(Axis(axis)))?;
            assert_eq!(resident.to_array()?, on_host);
            Ok::<_, Error>(resident)
        };
        assert_on_each!(
            |device| in_place(device),
            along(table.view(), axis, |line| scanned::<Sum<f32>>(line, true)),
            "{shape:?}"
        );
    }
}

#[test]
fn known_values() {
    let (infinity, nan) = (f32::INFINITY, f32::NAN);
    assert_on_each!(|device| device.scan::<LogSumExp<f32>>(&[-infinity, 1.0], ..), [-infinity, 1.0], "log-sum-exp");
    assert_on_each!(|device| device.scan::<Max<f32>>(&[1.0, 3.0, nan, 5.0], ..), [1.0, 3.0, nan, nan], "max");
    assert_on_each!(
        |device| device.scan::<Recurrence>((&[2.0, 3.0, 4.0], &[1.0; 3]), from_right(..)),
        [9.0, 4.0, 1.0],
        "gates"
    );
    assert_on_each!(|device| device.scan::<Sum<i32>>(&[1, 2, 3], exclusive(..)), [0, 1, 3], "exclusive");
}

#[test]
fn a_long_sum_of_ones_does_not_stall() {
    let one = ndarray::arr0(1.0_f32);
    let totals = best_device().scan::<Sum<f32>>(one.broadcast(17_000_000).unwrap(), ..).unwrap().to_vec().unwrap();
    assert!((totals[16_999_999] / 17e6 - 1.0).abs() < 1e-6);
}

#[cfg(feature = "arrow")]
#[test]
fn nulls_are_skipped() {
    let column = arrow_array::Int32Array::from_iter((0..3000).map(|k| (k % 3 != 1).then_some(k)));
    let values = Vec::from_iter(column.iter().map(Option::unwrap_or_default));
    assert_on_each!(|device| device.scan::<Sum<i32>>(&column, ..), in_turn::<Sum<i32>>(&values), "a scan");
    assert_on_each!(
        |device| device.rolling::<Sum<i32>>(&column, .., 40),
        common::lines::rolled::<Sum<i32>>(&values, 40, 0),
        "windows"
    );
}

#[test]
fn wrong_arguments_are_named() {
    let (device, data) = (best_device(), [1, 2, 3, 4]);
    let error = |result: Result<Resident<i64>>| result.unwrap_err().to_string();
    for (offsets, cause) in [
        (&[1_u32, 4][..], "must run from 0 to 4, not from 1 to 4"),
        (&[0], "from 0 to 0"),
        (&[0, 3, 2, 4], "offset 2 is 2 after 3"),
    ] {
        assert!(error(device.scan::<Sum<i32>>(&data, segments(offsets))).contains(cause), "{cause}");
        assert!(
            error(device.scan::<Sum<i32>>(&data, segments(&device.upload(offsets).unwrap()))).contains(cause),
            "{cause}"
        );
    }
    assert_eq!(error(device.scan::<Sum<i32>>(&data, Axis(1))), "axis 1 does not exist in the shape [4]");
    let past_the_end = device.upload(&[0_u32, 5]).unwrap();
    assert!(error(device.scan::<Sum<i32>>(&data[..0], segments(&past_the_end))).contains("offset 1 is 5"));
    let mut states = [Sum::identity(); 2];
    assert_eq!(
        error(device.scan::<Sum<i32>>(&data, carried(.., &mut states, 0))),
        "there are 2 carried states for 1 lines"
    );
    let mut table = Array2::<f32>::zeros((4, 4));
    assert!(
        scan_in_place::<Sum<f32>>(&mut table.slice_mut(s![.., ..2]), ..).unwrap_err().to_string().contains("row-major")
    );
    assert!(scan_into::<Sum<i32>>(&data, .., &mut [0; 3]).unwrap_err().to_string().contains("holds 3 values"));
}

#[cfg(feature = "cuda")]
#[test]
fn a_gpus_board_of_three_levels_has_the_cpus_bits() {
    let data = floats(17_400_001);
    assert!(
        common::gpu().scan::<Sum<f32>>(&data, ..).unwrap().to_array().unwrap() == scan::<Sum<f32>>(&data, ..).unwrap()
    );
}

#[cfg(feature = "cuda")]
#[test]
fn a_gpu_scans_strided_views_and_more_than_2_to_the_32_elements() {
    let (gpu, table) = (common::gpu(), Array::from_shape_vec((70, 900), floats(63_000)).unwrap());
    let on_device = gpu.upload(&table).unwrap();
    for axis in [0, 1] {
        let results = gpu.scan::<Sum<f32>>(on_device.view().t(), Axis(axis)).unwrap();
        assert_eq!(results.to_array().unwrap(), scan::<Sum<f32>>(table.t(), Axis(axis)).unwrap());
    }
    assert_eq!(
        gpu.scan::<Sum<f32>>(on_device.view().t(), ..).unwrap().to_array().unwrap(),
        scan::<Sum<f32>>(table.t(), ..).unwrap()
    );
    let (one, len) = (gpu.upload(&[1_u8]).unwrap(), (1 << 32) + 100_003);
    let ones = one.view().broadcast(&[len]).unwrap();
    let counts = gpu.scan::<Sum<u8, u8>>(&ones, ..).unwrap();
    assert_eq!(gpu.reduce::<Last<u8>>(&counts).unwrap(), Some(len as u8));
    assert_eq!(
        gpu.reduce::<Sum<u8, u64>>(&counts).unwrap(),
        (len / 256 * 32_640 + (1..=len % 256).sum::<usize>()) as u64
    );
    let windows = gpu.rolling::<Sum<u8, u8>>(&ones, .., 100).unwrap();
    assert_eq!(gpu.reduce::<Sum<u8, u64>>(&windows).unwrap(), 100 * len as u64 - 4950);
}
