//! Rolling values, against the documented order of joins and against a plain loop.

mod common;

use std::fmt::Debug;

use common::lines::{along, mixed_offsets, rolled, rolled_between};
use common::monoids::Chain;
use common::{floats, words};
use reduce_runtime::ndarray::{ArrayD, Axis};
use reduce_runtime::ops::*;
use reduce_runtime::*;

fn check<M: ReduceOp<Output: PartialEq + Debug>>(data: &[M::Input], width: usize) {
    let len = data.len();
    assert_on_each!(|device| device.rolling::<M>(data, .., width), rolled::<M>(data, width, 0), "{width} of {len}");
    let centred = rolled::<M>(data, width, (width - 1) / 2);
    assert_on_each!(
        |device| device.rolling::<M>(data, .., Window::centred(width)),
        centred.clone(),
        "{width} centred, of {len}"
    );
    let stepped = Vec::from_iter(centred.into_iter().step_by(7));
    assert_on_each!(
        |device| device.rolling::<M>(data, .., Window::centred(width).step(7)),
        stepped,
        "{width} with a step, of {len}"
    );
}

#[test]
fn every_width_has_the_references_bits() {
    for width in (1..=50).chain([63, 64, 65, 100, 300, 1000, 5000]) {
        [0, 1, 21, 900].into_iter().for_each(|len| check::<Sum<f32>>(&floats(len), width));
    }
    for width in [3, 20, 100, 1000] {
        check::<Sum<f32>>(&floats(if width == 100 { 70_001 } else { 19_000 }), width);
        check::<LogSumExp<f32>>(&floats(1200), width);
        check::<Chain>(&words(1200), width);
    }
}

#[test]
fn lanes_that_are_left_over_keep_their_indices() {
    for (len, width) in [(150, 5), (330, 70), (9000, 2000), (9000, 40)] {
        check::<Chain>(&words(len), width);
    }
    let table = ArrayD::from_shape_vec(&[7, 90][..], words(630)).unwrap();
    for axis in [0, 1] {
        let expected = along(table.view(), axis, |line| rolled::<Chain>(line, 40, 0));
        assert_on_each!(|device| device.rolling::<Chain>(&table, Axis(axis), 40), expected, "along {axis}");
    }
}

#[test]
fn the_reference_agrees_with_a_plain_loop() {
    let data = words(300);
    for (width, lead) in [(1, 0), (7, 3), (16, 7), (20, 0), (100, 49), (1000, 499)] {
        let plain = (0..300_usize).map(|at| {
            let mut state = Chain::identity();
            ((at + lead + 1).saturating_sub(width)..300.min(at + lead + 1))
                .for_each(|at| state.accumulate(data[at], at as u64));
            state.finish()
        });
        assert_eq!(rolled::<Chain>(&data, width, lead), Vec::from_iter(plain));
    }
    let widest = rolling::<Chain>(&data, .., Window::centred(usize::MAX)).unwrap();
    assert!(widest.iter().all(|&window| window == reduce::<Chain>(&data)));
}

#[test]
fn along_axes_and_in_segments() {
    for (width, step) in [(5, 1), (20, 1), (70, 1), (70, 3)] {
        for shape in [&[37, 100][..], &[300, 3], &[3, 90, 17]] {
            let array = ArrayD::from_shape_vec(shape, floats(shape.iter().product())).unwrap();
            for axis in 0..shape.len() {
                let expected = along(array.view(), axis, |line| {
                    rolled::<Sum<f32>>(line, width, (width - 1) / 2).into_iter().step_by(step).collect()
                });
                let window = Window::centred(width).step(step);
                assert_on_each!(
                    |device| device.rolling::<Sum<f32>>(&array, Axis(axis), window),
                    expected,
                    "{window:?} of {shape:?}, {axis}"
                );
            }
        }
        let (data, offsets) = (floats(20_000), mixed_offsets(20_000));
        let expected = Vec::from_iter(
            offsets.windows(2).flat_map(|ends| rolled::<Sum<f32>>(&data[ends[0]..ends[1]], width, (width - 1) / 2)),
        );
        assert_on_each!(
            |device| device.rolling::<Sum<f32>>(&data, segments(&offsets), Window::centred(width)),
            expected,
            "{width}"
        );
    }
}

#[test]
fn bounds_vary() {
    let (data, offsets, mut random) = (floats(9000), mixed_offsets(9000), fastrand::Rng::with_seed(1));
    for widest in [3, 40, 3000] {
        let mut bounds = [(); 2].map(|()| Vec::from_iter((0..9000).map(|at| 9000.min(at + random.usize(..widest)))));
        bounds.iter_mut().for_each(|list| list.sort_unstable());
        let starts = Vec::from_iter((0..9000).map(|at| bounds[0][at].saturating_sub(widest / 2).min(bounds[1][at])));
        let (ends, whole) = (&bounds[1], [0, 9000]);
        for offsets in [&whole[..], &offsets] {
            let each = offsets.windows(2).flat_map(|own| {
                let within = |list: &[usize]| {
                    Vec::from_iter(list[own[0]..own[1]].iter().map(|&at| at.clamp(own[0], own[1]) - own[0]))
                };
                rolled_between::<Sum<f32>>(&data[own[0]..own[1]], &within(&starts), &within(ends))
            });
            assert_on_each!(
                |device| device.rolling::<Sum<f32>>(&data, segments(offsets), between(&starts, ends)),
                Vec::from_iter(each),
                "{widest}"
            );
        }
    }
    let table = ArrayD::from_shape_vec(&[4, 20][..], words(80)).unwrap();
    let expected = along(table.view(), 0, |line| rolled_between::<Chain>(line, &[0, 0, 2, 2], &[1, 2, 3, 4]));
    assert_on_each!(|device| device.rolling::<Chain>(&table, Axis(0), since(&[0, 0, 2, 2])), expected, "columns");
}

#[test]
fn a_span_of_time() {
    let times = [i64::MIN, 0, 1, 5, 5, 6, i64::MAX, 2, 3];
    assert_eq!(starts_within(&times, segments(&[0, 7, 9]), 5), Ok(vec![0, 1, 1, 2, 2, 3, 6, 7, 7]));
    assert!(starts_within(&times, .., 5).unwrap_err().to_string().contains("time 7 is 2 after"));
    assert!(starts_within(&times[..3], Axis(7), 1).unwrap_err().to_string().contains("no axis 7"));
    assert!(starts_within(&times[..3], .., 0).unwrap_err().to_string().contains("span is 0"));
}

#[test]
fn an_element_that_has_left_has_no_effect() {
    let infinity = f64::INFINITY;
    assert_on_each!(
        |device| device.rolling::<Mean<f64>>(&[1.0, infinity, 2.0, 3.0, 4.0], .., 2),
        [1.0, infinity, infinity, 2.5, 3.5],
        "mean"
    );
    let spreads = best_device().rolling::<Welford<f64>>(&[1200.0, 1.3e17, 1.5e17, 1995.0, 1990.0], .., 2).unwrap();
    assert!((spreads.to_vec().unwrap()[4].std_dev(1) - 3.535_533_9).abs() < 1e-7);
}

#[test]
fn a_large_state_rolls() {
    let data = floats(300);
    let best = |results: Vec<TopK<f32, 40>>| {
        Vec::from_iter(results.iter().map(|top| top.iter().map(|(index, value)| value * index as f32).sum::<f32>()))
    };
    let expected = best(rolled::<TopK<f32, 40>>(&data, 70, 0));
    assert_on_each!(
        |device| device.upload(&best(device.rolling::<TopK<f32, 40>>(&data, .., 70).unwrap().to_vec().unwrap())),
        expected,
        "top 40"
    );
}

#[test]
fn wrong_windows_are_named() {
    let (device, data) = (best_device(), [1, 2, 3]);
    let error = |result: Result<Resident<i64>>| result.unwrap_err().to_string();
    assert!(error(device.rolling::<Sum<i32>>(&data, .., 0)).contains("width is 0"));
    assert!(
        error(device.rolling::<Sum<i32>>(&data, .., Window::trailing(2).step(0))).contains("step between windows is 0")
    );
    assert!(
        error(device.rolling::<Sum<i32>>(&data, segments(&[0, 3]), Window::trailing(2).step(2)))
            .contains("segments take no step")
    );
    for (starts, cause) in [
        (&[0, 1, 0][..], "window 2 is 0..3 after 1..2"),
        (&[0, 3, 3], "window 1 is 3..2, which is no range"),
        (&[-1, 0, 0], "window 0 is -1..1"),
        (&[0, 0], "2 starts of windows for 3 positions"),
    ] {
        assert!(error(device.rolling::<Sum<i32>>(&data, .., since(starts))).contains(cause), "{cause}");
        assert!(
            error(device.rolling::<Sum<i32>>(&data, .., since(&device.upload(starts).unwrap()))).contains(cause),
            "{cause}"
        );
    }
}
