//! Row maps, against a plain loop.

mod common;

use common::lines::{along, mixed_offsets};
use common::monoids::Chain;
use common::{floats, sequential, words};
use reduce_runtime::half::bf16;
use reduce_runtime::ndarray::{Array2, ArrayD, Axis};
use reduce_runtime::ops::*;
use reduce_runtime::*;

/// Any wrong element, row or index changes its results.
#[monoid(input = u32)]
#[derive(Debug, PartialEq)]
struct Mixed(#[reduce(add, map = |x, index| x * (2 * index as u32 + 1))] u32);

#[monoid]
impl MapOp for Mixed {
    type Mapped = u32;

    fn map(row: Self, x: u32, index: u64) -> u32 {
        (row.0 ^ x) + index as u32
    }
}

/// The same in order, with a larger result.
#[monoid(input = u32)]
struct Ordered(Chain, Last<u32>);

#[monoid]
impl MapOp for Ordered {
    type Mapped = (u8, [u64; 2]);

    fn map(row: Self, x: u32, index: u64) -> (u8, [u64; 2]) {
        (x as u8, [u64::from(row.1.finish().unwrap()), index])
    }
}

fn mapped<M: MapOp>(line: &[M::Input]) -> Vec<M::Mapped> {
    let row = sequential::<M>(line.iter().copied());
    (0..).zip(line).map(|(index, &x)| M::map(row, x, index)).collect()
}

#[test]
fn rows_of_any_length() {
    let long: &[usize] =
        if cfg!(feature = "cuda") { &[16_384, 16_385, 50_257, 151_936, 1 << 18, 300_001] } else { &[140_001] };
    for &len in [0, 1, 2, 4, 15, 16, 17, 32, 33, 100, 128, 132, 256, 1000, 1025, 4096, 5000].iter().chain(long) {
        for rows in [1, (20_000 / len.max(1)).clamp(2, 150)] {
            let table = ArrayD::from_shape_vec(&[rows, len][..], words(rows * len)).unwrap();
            assert_on_each!(
                |device| device.reduce_map::<Mixed>(&table, Axis(1)),
                along(table.view(), 1, mapped::<Mixed>),
                "{rows} of {len}"
            );
            let results =
                |device: &AnyDevice| device.reduce_map_with_rows::<Mixed>(&table, Axis(1)).map(|(_, rows)| rows);
            assert_on_each!(
                |device| results(device),
                reduce_axis::<Mixed>(&table, Axis(1)).unwrap(),
                "{rows} of {len}"
            );
        }
    }
}

#[test]
fn any_axis_of_any_view_and_segments() {
    for shape in [&[37, 3][..], &[2, 450, 5], &[50, 128], &[5, 70, 18], &[2, 0, 4]] {
        let array = ArrayD::from_shape_vec(shape, words(shape.iter().product())).unwrap();
        for view in [array.view(), array.t()] {
            for axis in 0..shape.len() {
                assert_on_each!(
                    |device| device.reduce_map::<Mixed>(&view, Axis(axis)),
                    along(view.view(), axis, mapped::<Mixed>),
                    "{shape:?}"
                );
                assert_on_each!(
                    |device| device.reduce_map::<Ordered>(&view, Axis(axis)),
                    along(view.view(), axis, mapped::<Ordered>),
                    "{shape:?}"
                );
            }
            assert_on_each!(
                |device| device.reduce_map::<Mixed>(&view, ..),
                mapped::<Mixed>(&Vec::from_iter(view.iter().copied())),
                "{shape:?}"
            );
        }
    }
    let (data, offsets) = (words(50_000), mixed_offsets(50_000));
    let expected = Vec::from_iter(offsets.windows(2).flat_map(|ends| mapped::<Mixed>(&data[ends[0]..ends[1]])));
    assert_on_each!(|device| device.reduce_map::<Mixed>(&data, segments(&offsets)), expected, "segments");
}

#[test]
fn results_can_replace_the_elements() {
    for (shape, axis) in [([3, 40_000], 1), ([40, 100], 1), ([100, 40], 0)] {
        let table = ArrayD::from_shape_vec(&shape[..], words(shape[0] * shape[1])).unwrap();
        let in_place = |device: &AnyDevice| {
            let mut resident = device.upload(&table)?;
            device.reduce_map_in_place::<Mixed>(&mut resident, Axis(axis)).map(|()| resident)
        };
        assert_on_each!(|device| in_place(device), along(table.view(), axis, mapped::<Mixed>), "{shape:?}");
    }
}

#[cfg(feature = "cuda")]
#[test]
fn a_gpu_maps_rows_that_start_anywhere() {
    let (gpu, table) = (common::gpu(), Array2::from_shape_vec((9, 1204), words(9 * 1204)).unwrap());
    let on_device = gpu.upload(&table).unwrap();
    for columns in [(1..).into(), (..1001).into(), (..1000).into(), ndarray::Slice::new(0, None, -3)] {
        let results = gpu.reduce_map::<Mixed>(on_device.view().slice_axis(Axis(1), columns).unwrap(), Axis(1)).unwrap();
        assert_eq!(results.to_array(), reduce_map::<Mixed>(table.slice_axis(Axis(1), columns), Axis(1)));
    }
}

#[track_caller]
fn assert_near<T: Number>(results: Result<Resident<T>>, expected: &[f64], tolerance: f64) {
    let results = Vec::from_iter(results.unwrap().to_vec().unwrap().into_iter().map(T::cast::<f64>));
    let is_near =
        |(a, b): (&f64, &f64)| a == b || (a.is_nan() && b.is_nan()) || (a - b).abs() <= tolerance * b.abs().max(0.1);
    assert_eq!(
        (results.len(), results.iter().zip(expected).position(|pair| !is_near(pair))),
        (expected.len(), None),
        "{:?}",
        &results[..results.len().min(9)]
    );
}

fn check_built_ins<T: Number<Real = f32>>(len: usize, tolerance: f64) {
    let (device, values) = (best_device(), Vec::from_iter(floats(7 * len).into_iter().map(Scalar::cast::<T>)));
    let (table, weight, bias) = (
        Array2::from_shape_vec((5, len), values[..5 * len].to_vec()).unwrap(),
        &values[5 * len..6 * len],
        &values[6 * len..],
    );
    let by_hand = |each: &dyn Fn([f64; 3], f64, usize) -> f64| {
        along(table.mapv(T::cast::<f64>).into_dyn().view(), 1, |row| {
            let sums = [f64::exp, |x| x, |x| x * x].map(|term| row.iter().copied().map(term).sum::<f64>());
            (0..len).map(|at| each([sums[0], sums[1] / len as f64, sums[2] / len as f64], row[at], at)).collect()
        })
    };
    let scaled = device
        .reduce_map::<Softmax<T>>(&table, Axis(1))
        .unwrap()
        .to_vec()
        .unwrap()
        .into_iter()
        .map(|share| share.cast::<f64>() * len as f64);
    assert_near(
        device.upload(&Vec::from_iter(scaled)),
        &by_hand(&|[sum, ..], x, _| x.exp() / sum * len as f64),
        tolerance,
    );
    assert_near(
        device.reduce_map::<LogSoftmax<T>>(&table, Axis(1)),
        &by_hand(&|[sum, ..], x, _| x - sum.ln()),
        tolerance,
    );
    let normal = |[_, mean, square]: [f64; 3], x: f64, at: usize| {
        (x - mean) / (square - mean * mean + 0.25).sqrt() * weight[at].cast::<f64>() + bias[at].cast::<f64>()
    };
    assert_near(
        device.reduce_map::<LayerNorm<T>>((&table, weight, bias, splat(0.25)), Axis(1)),
        &by_hand(&normal),
        tolerance,
    );
    let normal = |[.., square]: [f64; 3], x: f64, at: usize| x / (square + 0.25).sqrt() * weight[at].cast::<f64>();
    assert_near(device.reduce_map::<RmsNorm<T>>((&table, weight, splat(0.25)), Axis(1)), &by_hand(&normal), tolerance);
    let quantised = along(table.mapv(T::cast::<f32>).into_dyn().view(), 1, |row| {
        let scale = row.iter().fold(0.0, |peak, x| x.abs().max(peak)) / 127.0;
        row.iter().map(|x| f64::from((x / scale).round_ties_even())).collect()
    });
    assert_near(device.reduce_map::<Quantise<T>>(&table, Axis(1)), &quantised, 0.0);
}

#[test]
fn built_ins_follow_their_formulas() {
    for len in [1, 32, 1001, 4096, 40_000] {
        check_built_ins::<f32>(len, 2e-5);
        check_built_ins::<bf16>(len, 5e-3);
    }
}

#[test]
fn rows_that_are_not_finite_give_what_pytorch_does() {
    let (device, infinity, nan) = (best_device(), f64::INFINITY, f64::NAN);
    let table =
        ndarray::array![[-infinity, -infinity], [1.0, nan], [infinity, 1.0], [-infinity, 3.0]].mapv(|x| x as f32);
    assert_near(device.reduce_map::<Softmax<f32>>(&table, Axis(1)), &[nan, nan, nan, nan, nan, nan, 0.0, 1.0], 0.0);
    assert_near(
        device.reduce_map::<LogSoftmax<f32>>(&table, Axis(1)),
        &[nan, nan, nan, nan, nan, nan, -infinity, 0.0],
        0.0,
    );
    assert_near(
        device.reduce_map::<LayerNorm<f32>>((&table, splat(1.0), splat(0.0), splat(1e-5)), Axis(1)),
        &[nan; 8],
        0.0,
    );
    assert_near(
        device.reduce_map::<RmsNorm<f32>>((&table, splat(1.0), splat(1e-5)), Axis(1)),
        &[nan, nan, nan, nan, nan, 0.0, nan, 0.0],
        0.0,
    );
}

#[test]
#[ignore = "it needs Python with PyTorch"]
fn built_ins_agree_with_pytorch() {
    for len in [2, 32, 1001, 50_257] {
        let mut table = Array2::from_shape_vec((12, len), floats(12 * len)).unwrap();
        table.row_mut(0).fill(f32::NEG_INFINITY);
        table.row_mut(1).fill(0.0);
        (table[[2, 1]], table[[3, 0]], table[[4, 1]]) = (f32::NAN, f32::INFINITY, f32::NEG_INFINITY);
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytemuck::cast_slice(table.as_slice().unwrap())).unwrap();
        let mut python = std::process::Command::new("python3");
        assert!(python.arg("tests/maps.py").arg(file.path()).arg(len.to_string()).status().unwrap().success());
        let expected: Vec<f64> = bytemuck::pod_collect_to_vec(&std::fs::read(&file).unwrap());
        let expected = Vec::from_iter(expected.chunks(10 * len));
        let (device, rows, weight, bias) =
            (best_device(), table.slice(ndarray::s![..10, ..]), table.row(10), table.row(11));
        // Shares of a long row are tiny, and the tolerance is for values near one.
        let scaled = |shares: &[f64]| Vec::from_iter(shares.iter().map(|share| share * len as f64));
        let shares = device.reduce_map::<Softmax<f32>>(rows, Axis(1)).unwrap().to_array().unwrap().mapv(f64::from);
        assert_near(device.upload(&scaled(shares.as_slice().unwrap())), &scaled(expected[0]), 2e-5);
        assert_near(device.reduce_map::<LogSoftmax<f32>>(rows, Axis(1)), expected[1], 2e-5);
        assert_near(device.reduce_map::<LayerNorm<f32>>((rows, weight, bias, splat(1e-5)), Axis(1)), expected[2], 2e-5);
        assert_near(device.reduce_map::<RmsNorm<f32>>((rows, weight, splat(1e-5)), Axis(1)), expected[3], 2e-5);
        assert_near(device.reduce_map::<Quantise<f32>>(rows, Axis(1)), expected[4], 0.0);
    }
}

#[test]
fn a_result_that_fits_is_right() {
    let (device, huge) = (best_device(), [3e38_f32, -3e38, -3e38, -3e38]);
    let third = 3_f64.sqrt().recip();
    assert_near(
        device.reduce_map::<LayerNorm<f32>>((&huge, splat(1.0), splat(0.0), splat(1e-5)), ..),
        &[3.0 * third, -third, -third, -third],
        1e-5,
    );
    assert_near(
        device.reduce_map::<RmsNorm<f32>>((&huge, splat(1.0), splat(1e-5)), ..),
        &[1.0, -1.0, -1.0, -1.0],
        1e-5,
    );
    assert_near(device.reduce_map::<RmsNorm<f32>>((&[1e-30, -1e-30], splat(1.0), splat(0.0)), ..), &[1.0, -1.0], 1e-5);
    for pair in [[16_777_216.0, 16_777_218.0], [10_000.0, 10_000.001], [-4e-39, 4e-39], [-1e-40, 1e-40]] {
        assert_near(
            device.reduce_map::<LayerNorm<f32>>((&pair, splat(1.0), splat(0.0), splat(0.0)), ..),
            &[-1.0, 1.0],
            1e-5,
        );
    }
    assert_near(device.reduce_map::<RmsNorm<f32>>((&[3e-20], splat(1.0), splat(9e-40)), ..), &[0.5_f64.sqrt()], 1e-5);
    assert_near(device.reduce_map::<LogSoftmax<f32>>(&[0.0, -200.0], ..), &[0.0, -200.0], 0.0);
    let (quantised, scales) =
        device.reduce_map_with_rows::<Quantise<f32>>(&[0.0, 0.0, -254.0, 3.0], segments(&[0, 2, 2, 4])).unwrap();
    assert_eq!(quantised.to_vec().unwrap(), [0, 0, -127, 2]);
    assert_eq!(Vec::from_iter(scales.to_vec().unwrap().iter().map(|row| row.scale)), [0.0, 0.0, 2.0]);
    let rows = ndarray::array![
        [1e-35, -5.1e-36],
        [3e38, 1e38],
        [f32::from_bits(180), 0.0],
        [f32::INFINITY, 1.0],
        [f32::NAN, 1.0]
    ];
    assert_eq!(
        device.reduce_map::<Quantise<f32>>(&rows, Axis(1)).unwrap().to_vec().unwrap(),
        [127, -65, 127, 42, 90, 0, 0, 0, 0, 0]
    );
}

#[cfg(feature = "arrow")]
#[test]
fn nulls_have_no_part_in_their_row() {
    let column = arrow_array::Float32Array::from(vec![Some(1.0), None, Some(1.0)]);
    let shares = best_device().reduce_map::<Softmax<f32>>(&column, ..).unwrap().to_vec().unwrap();
    assert_eq!([shares[0], shares[2]], [0.5; 2]);
}
