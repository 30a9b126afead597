//! One function, generic over the device, makes every call on every kind of input.

mod common;

use std::sync::Arc;

use reduce_runtime::ndarray::{Array, Array2, ArrayD, Axis, arr0, array};
use reduce_runtime::ops::{ArgMax, Max, Sum};
use reduce_runtime::*;

/// A hash of pairs, in order.
#[monoid]
#[derive(Debug, PartialEq)]
struct Pairs(u64, u64);

#[monoid]
impl ReduceOp for Pairs {
    type Input = (u32, u32);

    fn identity() -> Self {
        Self(0, 1)
    }
    fn accumulate(&mut self, (a, b): (u32, u32), index: u64) {
        self.join(Self(u64::from(a) * 1009 + u64::from(b) + index * 7, 31));
    }
    fn join(&mut self, later: Self) {
        *self = Self(self.0 * later.1 + later.0, self.1 * later.1);
    }
}

macro_rules! on_each_device {
    ($($test:ident),*) => {
        mod cpu {
            $(#[test] fn $test() { super::$test(&reduce_runtime::Cpu::new()).unwrap() })*
        }

        mod best {
            $(#[test] fn $test() { super::$test(&reduce_runtime::best_device()).unwrap() })*
        }

        #[cfg(feature = "cuda")]
        mod gpu {
            $(#[test] fn $test() { super::$test(crate::common::gpu()).unwrap() })*
        }
    };
}

on_each_device!(every_call, containers, broadcasting, wrong_arguments);

fn every_call(device: &impl Device) -> Result<()> {
    let (table, list) = (device.upload(&array![[1, 5, 2], [7, 0, 3]])?, device.upload(&[5, 1, 4, 2])?);
    assert_eq!(device.reduce::<Sum<i32>>(&table)?, 18);
    assert_eq!(device.fold::<ArgMax<i32>>(&table, 10)?.index(), Some(13));
    assert_eq!(device.reduce_axis::<Sum<i32>>(&table, Axis(1))?, array![8, 10].into_dyn());
    assert_eq!(device.reduce_segments::<Sum<i32>>(&list, &[0, 2, 2, 4])?, [6, 0, 6]);
    assert_eq!(device.reduce_runs::<Sum<i32>, _>(&["a", "a", "b", "a"], &list)?, [("a", 6), ("b", 4), ("a", 2)]);
    assert_eq!(device.reduce_runs::<Sum<i32>, _>(&device.upload(&[9u8, 3, 3, 3])?, &list)?, [(9, 5), (3, 7)]);

    let (offsets, peaks) = (device.upload(&[0u32, 3, 4])?, device.reduce_axis_on_device::<Max<i32>>(&table, Axis(0))?);
    assert_eq!((peaks.shape(), device.reduce::<Sum<i32>>(&peaks)?), (&[3][..], 15));
    assert_eq!(device.reduce_segments_on_device::<Sum<i32>>(&list, &offsets)?.to_vec()?, [10, 2]);

    let (mut one, mut two, mut kept) = ([0], vec![0; 2], device.zeros(&[2])?);
    device.reduce_into::<Sum<i32>>(&list, &mut one)?;
    device.reduce_segments_into::<Sum<i32>>(&list, &offsets, &mut two)?;
    device.reduce_axis_into::<Sum<i32>>(&table, Axis(1), &mut kept)?;
    assert_eq!((one, two, kept.to_array()?), ([12], vec![10, 2], array![8, 10].into_dyn()));
    let mut state = device.zeros(&[1])?;
    device.fold_into::<ArgMax<i32>>(&list, 7, &mut state)?;
    assert_eq!(state.to_vec()?[0].index(), Some(7));
    Ok(())
}

fn containers(device: &impl Device) -> Result<()> {
    let cube = Array::from_shape_vec((3, 5, 7), common::words(105)).unwrap();
    let (turned, shared) = (cube.clone().reversed_axes(), cube.to_shared());
    let expected = |array: &Array<u32, _>| common::sequential::<Pairs>(array.iter().map(|&x| (x, x)));
    assert_eq!(device.reduce::<Pairs>((&cube, &shared))?, expected(&cube));
    assert_eq!(device.reduce::<Pairs>((&turned, &cube.t()))?, expected(&turned));
    assert_eq!(device.reduce::<Pairs>((&device.upload(&turned)?, &*turned))?, expected(&turned));
    assert_eq!(device.reduce::<Sum<u32>>(&arr0(4))?, 4);

    let (boxed, counted): (Box<[u32]>, Arc<Vec<u32>>) = ([1, 2].into(), vec![3, 4].into());
    assert_eq!(device.reduce::<Pairs>((&boxed, &&counted))?, common::sequential::<Pairs>([(1, 3), (2, 4)]));
    assert_eq!(device.reduce::<Max<u8>>("abc")?, b'c');
    Ok(())
}

fn broadcasting(device: &impl Device) -> Result<()> {
    let filled = |shape: &[usize]| ArrayD::from_shape_vec(shape, common::words(shape.iter().product())).unwrap();
    let cases: [[&[usize]; 3]; 7] = [
        [&[40, 33], &[33], &[40, 33]],
        [&[40, 1], &[1, 33], &[40, 33]],
        [&[20], &[3, 17, 1], &[3, 17, 20]],
        [&[], &[300], &[300]],
        [&[70_000], &[1], &[70_000]],
        [&[1], &[2, 0], &[2, 0]],
        [&[1, 1], &[1], &[1, 1]],
    ];
    for [left, right, shape] in cases {
        let (left, right) = (filled(left), filled(right));
        let whole = [&left, &right].map(|array| array.broadcast(shape).unwrap().as_standard_layout().into_owned());
        let pairs = whole[0].iter().copied().zip(whole[1].iter().copied());
        assert_eq!(device.reduce::<Pairs>((&left, &right))?, common::sequential::<Pairs>(pairs), "{shape:?}");
        for axis in (0..shape.len()).map(Axis) {
            let expected = reduce_axis::<Pairs>((&whole[0], &whole[1]), axis)?;
            assert_eq!(device.reduce_axis::<Pairs>((&device.upload(&left)?, &right), axis)?, expected, "{shape:?}");
        }
    }
    let expected = reduce_segments::<Pairs>((&[1, 2, 3], splat(9)), &[0, 1, 3])?;
    assert_eq!(device.reduce_segments::<Pairs>((&[1, 2, 3], &[9]), &[0, 1, 3])?, expected);
    Ok(())
}

fn wrong_arguments(device: &impl Device) -> Result<()> {
    let message = |error: Option<Error>| error.expect("it is refused").to_string();
    let table = Array2::<u32>::zeros((2, 3));
    assert_eq!(
        message(device.reduce::<Pairs>((&table, &[1, 2])).err()),
        "the inputs differ in length or shape: [2, 3] and [2]"
    );
    assert!(message(device.reduce_into::<Sum<u32>>(&table, &mut [0; 2]).err()).contains("holds 2 values"));
    assert!(message(device.reduce_segments::<Sum<u32>>(&[1], &device.upload(&table)?).err()).contains("one axis"));
    assert!(
        message(device.reduce_segments::<Sum<u32>>(&[1], &device.upload(&[0, 2])?).err()).contains("offset 1 is 2")
    );
    assert!(message(device.reduce_runs::<Sum<u32>, _>(&device.upload(&[0, 2])?, &[1]).err()).contains("2 keys"));
    let one = arr0(1);
    let (tall, wide) = (one.broadcast((1 << 40, 1)).unwrap(), one.broadcast(1 << 40).unwrap());
    assert!(message(device.reduce::<Pairs>((tall, wide)).err()).contains("too large"));
    Ok(())
}

/// The free functions' results need no `?`, even with the trait in scope.
#[test]
fn a_reference_to_a_cpu_keeps_its_own_calls() {
    for cpu in &Cpu::levels() {
        assert_eq!(cpu.reduce::<Sum<u8>>(&[1, 2]), 3);
    }
}

#[test]
fn the_best_device_is_a_gpu_exactly_when_one_can_run_a_kernel() {
    match Gpu::new().and_then(|gpu| gpu.reduce::<Sum<u8>>(&[1, 2])) {
        Ok(sum) => assert_eq!((best_device().to_string(), sum), ("GPU".to_owned(), 3)),
        Err(error) => {
            assert_eq!(best_device().to_string(), "CPU");
            assert!(
                !matches!(error, Error::NoDriver(_)) || error.to_string().starts_with("no NVIDIA driver"),
                "{error}"
            );
        }
    }
}

#[test]
#[cfg(feature = "cuda")]
fn the_cpu_refuses_a_gpus_array_in_every_place() {
    let (cpu, mut foreign) = (AnyDevice::Cpu(Cpu::new()), Device::upload(common::gpu(), &[0u64]).unwrap());
    let refusal = cpu.reduce::<Sum<u64>>(&foreign).unwrap_err();
    assert!(refusal.to_string().contains("on a GPU"));
    assert_eq!(cpu.reduce_segments::<Sum<u64>>(&[1], &foreign), Err(refusal.clone()));
    assert_eq!(cpu.reduce_into::<Sum<u64>>(&[1], &mut foreign), Err(refusal));
}

#[cfg(feature = "arrow")]
mod arrow_inputs {
    use arrow_array::{Array as _, ArrayRef, BooleanArray, UInt32Array};
    use reduce_runtime::ops::{Count, Masked, Reproducible};

    use super::*;
    use crate::common;

    on_each_device!(nulls_are_skipped_in_every_call, columns_broadcast, wrong_columns);

    /// A column that starts within a byte, with its values and its flags.
    fn column(len: usize, period: usize) -> (UInt32Array, Vec<u32>, Vec<bool>) {
        let elements = common::words(len + period).into_iter().enumerate();
        let all = UInt32Array::from_iter(elements.map(|(at, x)| (at % period != 1).then_some(x)));
        let column = all.slice(period, len);
        let (values, flags) = (column.values().to_vec(), (0..len).map(|at| column.is_valid(at)).collect());
        (column, values, flags)
    }

    fn nulls_are_skipped_in_every_call(device: &impl Device) -> Result<()> {
        for len in [0, 5, 100, 70_001] {
            let ((a, a_values, a_flags), (b, b_values, b_flags)) = (column(len, 3), column(len, 13));
            let flags: Vec<_> = a_flags.iter().zip(&b_flags).map(|(a, b)| a & b).collect();
            let (b, plain): (ArrayRef, _) = (Arc::new(b), ((&a_values, &b_values), &flags));
            assert_eq!(device.reduce::<Pairs>((&a, &b))?, reduce::<Masked<Pairs>>(plain));
            assert_eq!(device.fold::<Pairs>((&a, &b), 9)?, fold::<Masked<Pairs>>(plain, 9).0);
            assert_eq!(device.reduce_axis::<Pairs>((&a, &b), [])?, reduce_axis::<Masked<Pairs>>(plain, [])?);
            let offsets = [0, len / 9, len / 2, len];
            assert_eq!(
                device.reduce_segments::<Pairs>((&a, &b), &offsets)?,
                reduce_segments::<Masked<Pairs>>(plain, &offsets)?
            );
            let keys: Vec<_> = (0..len).map(|at| at / 7).collect();
            assert_eq!(
                device.reduce_runs::<Pairs, _>(&keys, (&a, &b))?,
                reduce_runs::<Masked<Pairs>, _>(&keys, plain)?
            );
        }
        let kept = BooleanArray::from(vec![Some(true), None, Some(false), Some(true)]);
        assert_eq!(device.reduce::<Masked<Sum<u32>>>((&[1, 2, 4, 8], &kept))?, 9);
        assert_eq!(device.reduce::<Count<bool>>(&kept)?, 3);
        Ok(())
    }

    fn columns_broadcast(device: &impl Device) -> Result<()> {
        #[monoid(input = (u32, u32))]
        #[derive(Debug, PartialEq)]
        struct Dot(#[reduce(add, map = |(a, b)| a * b)] u32);

        for (rows, len) in [(3, 5), (40, 33), (100, 6), (20, 600)] {
            let (table, (weights, values, flags)) =
                (Array2::from_shape_vec((rows, len), common::words(rows * len)).unwrap(), column(len, 5));
            for axes in [&[Axis(0)][..], &[Axis(1)], &[Axis(0), Axis(1)]] {
                let plain = ((&table, &values), &flags);
                assert_eq!(
                    device.reduce_axis::<Pairs>((&table, &weights), axes)?,
                    reduce_axis::<Masked<Pairs>>(plain, axes)?
                );
                assert_eq!(
                    device.reduce_axis::<Dot>((&table, &weights), axes)?,
                    reduce_axis::<Masked<Dot>>(plain, axes)?
                );
            }
        }
        assert_eq!(device.reduce::<Pairs>((&column(9, 3).0, &UInt32Array::new_null(1)))?, Pairs::identity());
        Ok(())
    }

    fn wrong_columns(device: &impl Device) -> Result<()> {
        let (with_nulls, any): (_, ArrayRef) = (column(2, 3).0, Arc::new(column(4, 3).0));
        let errors = [
            (device.reduce::<Sum<f32>>(&any).err(), "holds UInt32, and the monoid takes `f32`"),
            (device.reduce::<Pairs>((&with_nulls, &any)).err(), "[2] and [4]"),
            (device.upload(&with_nulls).err(), "nulls"),
            (device.reduce_segments::<Pairs>((&[1, 2], per_output(&with_nulls)), &[0, 1, 2]).err(), "nulls"),
        ];
        for (error, cause) in errors {
            assert!(error.as_ref().is_some_and(|error| error.to_string().contains(cause)), "{error:?}");
        }
        Ok(())
    }

    #[test]
    fn a_stream_skips_nulls() {
        let ((column, values, flags), mut stream) = (column(1000, 7), Streaming::<Pairs>::new());
        for (start, end) in [(0, 3), (3, 4), (4, 700), (700, 1000)] {
            stream.push((&column.slice(start, end - start), splat(1))).unwrap();
        }
        assert_eq!(stream.finish(), reduce::<Reproducible<Masked<Pairs>>>(((&values, splat(1)), &flags)));
    }

    #[test]
    #[cfg(feature = "cuda")]
    fn columns_on_a_gpu_go_in_tuples() {
        let (gpu, a, b) = (common::gpu(), column(1000, 3).0, column(1000, 13).0);
        let [a_copy, b_copy] = [&a, &b].map(|column| gpu.upload_arrow::<u32>(std::slice::from_ref(column)).unwrap());
        assert_eq!(gpu.reduce::<Pairs>((&a_copy, &b_copy)), Ok(reduce::<Pairs>((&a, &b))));
        assert_eq!(gpu.reduce::<Pairs>((&a_copy, splat(1))), Ok(reduce::<Pairs>((&a, splat(1)))));
    }
}
