//! Several inputs, run-time parameters, destinations, and the errors for arguments that do not fit.

mod common;

use common::monoids::Chain;
use common::{panic_of, sequential, words};
use reduce_runtime::ndarray::{Array2, ArrayView, Axis, arr1};
use reduce_runtime::ops::{Masked, Sum};
use reduce_runtime::{
    ReduceOp, fold, monoid, per_output, reduce, reduce_axis, reduce_axis_into, reduce_runs, reduce_segments,
    reduce_segments_into, splat,
};

#[monoid]
struct Weights {
    flag: bool,
    scale: u64,
}

/// `(element, second element, parameter of the call, parameter of the output)`.
type Four = (u32, u8, Weights, [u16; 3]);

#[monoid(input = Four)]
#[derive(Debug, PartialEq)]
struct Mixed {
    #[reduce(add, map = |(x, y, weights, row), index| (u64::from(x) * weights.scale + u64::from(y)) * (index + u64::from(row[2])))]
    total: u64,
    #[reduce(filter = |(_, _, weights, _)| weights.flag, map = |(x, y, _, _)| x ^ u32::from(y))]
    chain: Chain,
}

const WEIGHTS: Weights = Weights { flag: true, scale: 3 };

struct Table {
    xs: Array2<u32>,
    ys: Array2<u8>,
    parameters: Vec<[u16; 3]>,
    expected: Vec<Mixed>,
}

fn table(shape: [usize; 2], axis: usize) -> Table {
    let xs = Array2::from_shape_vec(shape, words(shape[0] * shape[1])).unwrap();
    let ys = xs.mapv(|x| (x >> 9) as u8);
    let parameters: Vec<_> = (0..shape[1 - axis]).map(|output| [0, 1, output as u16]).collect();
    let lanes = xs.lanes(Axis(axis)).into_iter().zip(ys.lanes(Axis(axis))).zip(&parameters);
    let expected = lanes
        .map(|((xs, ys), &row)| sequential::<Mixed>(xs.iter().zip(ys).map(|(&x, &y)| (x, y, WEIGHTS, row))))
        .collect();
    Table { xs, ys, parameters, expected }
}

#[test]
fn every_kind_of_input_along_axes_and_segments() {
    for (shape, axis) in [[40, 64], [3, 40_000], [1001, 7]].into_iter().flat_map(|shape| [(shape, 0), (shape, 1)]) {
        let Table { xs, ys, parameters, expected } = table(shape, axis);
        let offsets: Vec<_> = (0..=shape[0]).map(|row| row * shape[1]).collect();
        let (flat_xs, flat_ys) = (xs.as_slice().unwrap(), ys.as_slice().unwrap());
        let inputs = (xs.view(), ys.view(), splat(WEIGHTS), per_output(&parameters));
        assert_eq!(reduce_axis::<Mixed>(inputs, Axis(axis)).unwrap(), arr1(&expected).into_dyn());
        if axis == 1 {
            let inputs = (flat_xs, flat_ys, splat(WEIGHTS), per_output(&parameters));
            assert_eq!(reduce_segments::<Mixed>(inputs, &offsets).unwrap(), expected);
        }
        #[cfg(feature = "cuda")]
        {
            let gpu = common::gpu();
            let (xs, ys, parameters) =
                (gpu.upload(xs.view()).unwrap(), gpu.upload(ys.view()).unwrap(), gpu.upload(&parameters).unwrap());
            let inputs = (&xs, &ys, splat(WEIGHTS), per_output(&parameters));
            assert_eq!(gpu.reduce_axis::<Mixed>(inputs, Axis(axis)).unwrap(), arr1(&expected).into_dyn());
            if axis == 1 {
                let (xs, ys) = (xs.view().reshape(&[xs.len()]).unwrap(), ys.view().reshape(&[ys.len()]).unwrap());
                assert_eq!(
                    gpu.reduce_segments::<Mixed>((xs, ys, splat(WEIGHTS), per_output(&parameters)), &offsets).unwrap(),
                    expected
                );
            }
        }
    }
}

#[cfg(all(feature = "nvrtc", not(feature = "cuda")))]
#[test]
fn every_kind_of_input_compiles() {
    use reduce_runtime::cuda::Inputs::{Array, Bitmap, PerOutput, Splat, Tuple};
    for compiler in common::compilers() {
        compiler
            .precompile::<Masked<Mixed>>(&Tuple(vec![Tuple(vec![Array, Array, Splat, PerOutput]), Bitmap]))
            .unwrap();
    }
}

#[test]
fn nested_tuples_and_whole_views() {
    let (xs, flags) = (words(70_001), words(70_001).iter().map(|word| word % 3 == 0).collect::<Vec<_>>());
    let expected =
        sequential::<Masked<Mixed>>(xs.iter().zip(&flags).map(|(&x, &flag)| ((x, 7, WEIGHTS, [1; 3]), flag)));
    assert_eq!(reduce::<Masked<Mixed>>(((&xs, splat(7), splat(WEIGHTS), splat([1; 3])), &flags)), expected);
    let view = ArrayView::from_shape([70, 1000], &xs[..70_000]).unwrap();
    assert_eq!(reduce::<Chain>(view.t()), sequential::<Chain>(view.t().iter().copied()));
    #[cfg(feature = "cuda")]
    {
        let gpu = common::gpu();
        let (on_device, flags) = (gpu.upload(&xs).unwrap(), gpu.upload(&flags).unwrap());
        assert_eq!(
            gpu.reduce::<Masked<Mixed>>(((&on_device, splat(7), splat(WEIGHTS), splat([1; 3])), &flags)).unwrap(),
            expected
        );
        assert_eq!(gpu.reduce::<Chain>(gpu.upload(view).unwrap().view().t()).unwrap(), reduce::<Chain>(view.t()));
        assert_eq!(gpu.reduce::<Chain>(&gpu.upload(view.t()).unwrap()).unwrap(), reduce::<Chain>(view.t()));
    }
}

#[test]
fn folds_of_chunks_join_to_the_whole() {
    let data = words(100_000);
    let (early, late) = data.split_at(33_333);
    let mut state = fold::<Chain>(early, 0);
    let later = fold::<Chain>(late, 33_333);
    #[cfg(feature = "cuda")]
    assert_eq!(common::gpu().fold::<Chain>(&common::gpu().upload(late).unwrap(), 33_333).unwrap(), later);
    state.join(later);
    assert_eq!(state, sequential::<Chain>(data));
}

#[test]
fn runs_and_buffers() {
    let (keys, values) = (["a", "a", "b", "a"], [5, 1, 4, 2]);
    assert_eq!(reduce_runs::<Sum<i32>, _>(&keys, &values).unwrap(), [("a", 6), ("b", 4), ("a", 2)]);
    let (mut sums, square) = ([0; 2], ArrayView::from_shape([2, 2], &values).unwrap());
    reduce_axis_into::<Sum<i32>>(square, Axis(0), &mut sums).unwrap();
    assert_eq!(sums, [9, 3]);
    reduce_segments_into::<Sum<i32>>(&values, &[1u8, 2, 4], &mut sums).unwrap();
    assert_eq!(sums, [1, 6]);
    #[cfg(feature = "cuda")]
    {
        let (gpu, on_device) = (common::gpu(), common::gpu().upload(square).unwrap());
        let flat = on_device.view().reshape(&[4]).unwrap();
        assert_eq!(gpu.reduce_runs::<Sum<i32>, _>(&keys, &flat).unwrap(), [("a", 6), ("b", 4), ("a", 2)]);
        gpu.reduce_axis_into::<Sum<i32>>(&on_device, Axis(0), &mut sums).unwrap();
        assert_eq!(sums, [9, 3]);
        let mut rows = gpu.reduce_axis_on_device::<Sum<i32>>(&on_device, Axis(1)).unwrap();
        assert_eq!(gpu.reduce::<Sum<i64>>(&rows).unwrap(), 12);
        gpu.reduce_segments_into::<Sum<i32>>(&flat, &gpu.upload(&[1u32, 2, 4]).unwrap(), &mut rows).unwrap();
        assert_eq!(rows.to_vec().unwrap(), [1, 6]);
    }
}

#[track_caller]
fn assert_refused<T>(result: reduce_runtime::Result<T>, cause: &str) {
    let error = result.err().expect("it is refused").to_string();
    assert!(error.contains(cause), "{error}");
}

const BAD_OFFSETS: [(&[i64], &str); 5] = [
    (&[0, 3, 2, 4], "offset 2 is 2 after 3"),
    (&[0, 2, 5], "offset 2 is 5, outside the input's 4 elements"),
    (&[-1, 2], "offset 0 is -1"),
    (&[9], "offset 0 is 9"),
    (&[], "no offsets"),
];

#[test]
fn arguments_that_do_not_fit_are_named() {
    let values = [5, 1, 4, 2];
    let square = ArrayView::from_shape([2, 2], &values).unwrap();
    assert_refused(reduce_axis::<Sum<i32>>(square, Axis(2)), "axis 2 does not exist in the shape [2, 2]");
    assert_refused(reduce_axis::<Sum<i32>>(square, [Axis(1), Axis(1)]), "axis 1 is given twice");
    assert_refused(reduce_axis_into::<Sum<i32>>(square, Axis(0), &mut [0; 3]), "holds 3 values, and the call gives 2");
    assert_refused(
        reduce_axis::<Masked<Sum<i32>>>((square, per_output(&[true; 3])), Axis(0)),
        "[3], and the output [2]",
    );
    assert_refused(reduce_runs::<Sum<i32>, _>(&[1, 2], &values), "2 keys");
    assert_refused(
        reduce_axis::<Sum<i32>>(square.broadcast([1 << 58, 2, 2]).unwrap(), Axis(1)),
        "do not fit in memory",
    );
    assert!(panic_of(|| reduce::<Masked<Sum<i32>>>((&values, &[true; 3]))).contains("[4] and [3]"));
    for (offsets, cause) in BAD_OFFSETS {
        assert_refused(reduce_segments::<Sum<i32>>(&values, offsets), cause);
    }
}

#[cfg(feature = "cuda")]
#[test]
fn the_gpu_names_them_too() {
    let gpu = common::gpu();
    let (values, flags) = (gpu.upload(&[5, 1, 4, 2]).unwrap(), gpu.upload(&[true; 3]).unwrap());
    assert_refused(gpu.reduce_axis::<Sum<i32>>(&values, Axis(1)), "axis 1 does not exist");
    assert_refused(gpu.reduce::<Masked<Sum<i32>>>((&values, &flags)), "[4] and [3]");
    assert_refused(gpu.reduce_into::<Sum<i32>>(&values, &mut gpu.zeros(&[2]).unwrap()), "holds 2 values");
    assert_refused(gpu.reduce::<Sum<i32>>(values.view().broadcast(&[1 << 50, 4]).unwrap()), "2^44");
    assert_refused(values.slice(2..5), "does not fit axis 0");
    assert_refused(values.view().reshape(&[3]), "cannot be viewed");
    for (offsets, cause) in BAD_OFFSETS {
        let narrow: Vec<_> = offsets.iter().map(|&offset| offset as i32).collect();
        assert_refused(gpu.reduce_segments::<Sum<i32>>(&values, offsets), cause);
        assert_refused(gpu.reduce_segments::<Sum<i32>>(&values, &gpu.upload(offsets).unwrap()), cause);
        assert_refused(gpu.reduce_segments::<Sum<i32>>(&values, &gpu.upload(&narrow).unwrap()), cause);
    }
    let (outside, mut no_results) = (gpu.upload(&[9]).unwrap(), gpu.zeros(&[0]).unwrap());
    // SAFETY: the arrays outlive the queue, and the default stream orders every use of them.
    let mut queue = unsafe { gpu.queue(std::ptr::null_mut()).unwrap() };
    queue.reduce_segments_into::<Sum<i32>>(&values, outside.view(), no_results.view_mut()).unwrap();
    assert_refused(queue.synchronize(), "offsets on the GPU");
    // Long segments that overlap would overfill the queue.
    let (ones, overlapping) = (gpu.upload(&vec![1; 100_000]).unwrap(), gpu.upload(&[0, 100_000].repeat(500)).unwrap());
    assert_refused(gpu.reduce_segments::<Sum<i32>>(&ones, &overlapping), "offset 2 is 0 after 100000");
    assert_eq!(gpu.reduce_segments::<Sum<i32>>(&ones, &[0, 100_000]).unwrap(), [100_000]);
}

/// A debug build would take minutes over 4 GiB, so there the CPU folds only the end.
#[test]
fn indices_pass_32_bits() {
    use reduce_runtime::ops::ArgMax;
    let mut tail = [0u8; 100_000];
    tail[99_998] = 1;
    assert_eq!(fold::<ArgMax<u8>>(&tail, (1 << 32) + 5 - 100_000).index(), Some(4_294_967_299));
    if cfg!(any(feature = "cuda", not(debug_assertions))) {
        let mut data = vec![0u8; (1 << 32) + 5];
        data[(1 << 32) + 3] = 1;
        #[cfg(not(debug_assertions))]
        assert_eq!(reduce::<ArgMax<u8>>(&data).index(), Some(4_294_967_299));
        #[cfg(feature = "cuda")]
        {
            let (gpu, on_device) = (common::gpu(), common::gpu().upload(&data).unwrap());
            assert_eq!(gpu.reduce::<ArgMax<u8>>(&on_device).unwrap().index(), Some(4_294_967_299));
            let ordered = gpu.reduce::<reduce_runtime::ops::Reproducible<ArgMax<u8>>>(on_device.slice(1..).unwrap());
            assert_eq!(ordered.unwrap().index(), Some(4_294_967_298));
            assert_eq!(
                gpu.reduce_segments::<ArgMax<u8>>(&on_device, &[0, data.len()]).unwrap()[0].index(),
                Some(4_294_967_299)
            );
        }
    }
}

#[test]
fn an_empty_array_of_any_length_returns_at_once() {
    let empty = ArrayView::<f32, _>::from_shape([1 << 60, 0], &[]).unwrap().into_dyn();
    common::assert_each(common::reduced_along::<Sum<f32>>(&[], empty.view(), &[Axis(0)]), arr1::<f32>(&[]).into_dyn());
    assert_eq!(reduce::<Sum<f32>>(empty.view()), 0.0);
    assert_refused(reduce_axis::<Sum<f32>>(empty, Axis(1)), "do not fit in memory");
}

#[cfg(feature = "cuda")]
#[test]
fn many_axes_and_large_splats_are_refused_together() {
    #[monoid(input = (u8, u8, u8, [u8; 3000]))]
    #[derive(Debug)]
    struct Looked(#[reduce(add, map = |(x, _, _, table)| table[usize::from(x)].into())] u32);

    let bytes = common::gpu().upload(&[0u8; 128]).unwrap();
    let sum = |view: reduce_runtime::cuda::DeviceView<'_, u8>| {
        common::gpu().reduce::<Looked>((&view, &view, &view, splat([1; 3000])))
    };
    assert_eq!(sum(bytes.view().reshape(&[4, 4, 8]).unwrap().t()).unwrap().0, 128);
    assert_refused(sum(bytes.view().reshape(&[2; 7]).unwrap().t()), "bytes of arguments");
}
