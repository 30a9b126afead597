//! The calls of [`Device`] as free functions and inherent methods, which need no import. Their arguments are narrower,
//! so that an array on the wrong device does not compile.

#![allow(clippy::missing_errors_doc, reason = "`Device` lists them")]
#![allow(clippy::type_complexity, reason = "a call can return two arrays")]

use ndarray::ArrayD;

use super::grouping::{Fold, Whole};
use super::resident::Memory;
use super::{Device, Ids, InPlace, KeyKind, Keys, KeysOf, Over, Resident, ScanOver, Source, Windows, run};
use crate::{Axes, Cpu, Error, Integer, MapOp, ReduceOp, Result};

/// Writes methods that make the call of the same name on `$device`, and pass its result to `$then`.
macro_rules! forward {
    ($receiver:tt => $device:expr, $then:expr;) => {};
    ([$($receiver:tt)*] => $device:expr, $then:expr;
        fn $name:ident[$($generics:tt)*]$(::<$($passed:ident),*>)?($($argument:ident: $ty:ty),*) -> $result:ty; $($rest:tt)*
    ) => {
        #[doc = concat!("See [`Device::", stringify!($name), "`].")]
        pub fn $name<$($generics)*>($($receiver)* $($argument: $ty),*) -> Result<$result> {
            Device::$name$(::<$($passed),*>)?($device, $($argument),*).map($then)
        }

        forward!([$($receiver)*] => $device, $then; $($rest)*);
    };
}

/// The calls on host memory, for the free functions and for `Cpu`.
macro_rules! host_calls {
    ([$($receiver:tt)*] => $cpu:expr) => {
        /// Reduces all of `input` to one value, as [`Device::reduce`] does.
        ///
        /// # Panics
        ///
        /// Where that gives an error, as when the inputs differ in shape, and with any panic of the monoid.
        #[inline]
        #[track_caller]
        pub fn reduce<M: ReduceOp>($($receiver)* input: impl Source<M::Input>) -> M::Output {
            or_panic(run::to_value::<M, _>($cpu, &input, Whole))
        }

        /// The unfinished state of `input`, as [`Device::fold`] gives it.
        ///
        /// # Panics
        ///
        /// As [`reduce`](crate::reduce) does.
        #[inline]
        #[track_caller]
        pub fn fold<M: ReduceOp>($($receiver)* input: impl Source<M::Input>, first_index: u64) -> M {
            or_panic(run::to_value::<M, _>($cpu, &input, Fold(first_index)))
        }

        forward! {
            [$($receiver)*] => $cpu, std::convert::identity;
            fn reduce_into[M: ReduceOp]::<M>(input: impl Source<M::Input>, output: &mut [M::Output]) -> ();
            fn fold_into[M: ReduceOp]::<M>(input: impl Source<M::Input>, first_index: u64, state: &mut [M]) -> ();
            fn reduce_axis[M: ReduceOp]::<M>(input: impl Source<M::Input>, axes: impl Axes) -> ArrayD<M::Output>;
            fn reduce_axis_into[M: ReduceOp]::<M>(input: impl Source<M::Input>, axes: impl Axes, outputs: &mut [M::Output]) -> ();
            fn reduce_segments[M: ReduceOp]::<M>(input: impl Source<M::Input>, offsets: &[impl Integer]) -> Vec<M::Output>;
            fn reduce_segments_into[M: ReduceOp]::<M>(
                input: impl Source<M::Input>, offsets: &[impl Integer], outputs: &mut [M::Output]
            ) -> ();
            fn reduce_runs[M: ReduceOp, K: PartialEq + Clone]::<M, K>(keys: &[K], input: impl Source<M::Input>) -> Vec<(K, M::Output)>;
            fn reduce_groups[M: ReduceOp]::<M>(input: impl Source<M::Input>, ids: impl Ids, groups: usize) -> Vec<M::Output>;
            fn reduce_groups_into[M: ReduceOp]::<M>(input: impl Source<M::Input>, ids: impl Ids, groups: usize, outputs: &mut [M::Output]) -> ();
            fn fold_groups[M: ReduceOp]::<M>(input: impl Source<M::Input>, ids: impl Ids, groups: usize, first_index: u64) -> Vec<M>;
            fn reduce_by_key[M: ReduceOp, K: KeyKind]::<M, K>(
                keys: impl Keys<K::Key> + KeysOf<K>, input: impl Source<M::Input>
            ) -> Vec<(K::Key, M::Output)>;
            fn scan_into['a, M: ReduceOp]::<M>(input: impl Source<M::Input>, over: impl ScanOver<'a, M>, outputs: &mut [M::Output]) -> ();
            fn scan_in_place['a, M: ReduceOp<Output = <M as ReduceOp>::Input>]::<M>(
                data: &mut (impl InPlace<M::Input> + ?Sized), over: impl ScanOver<'a, M>
            ) -> ();
            fn rolling_into[M: ReduceOp]::<M>(
                input: impl Source<M::Input>, over: impl Over, windows: impl Windows, outputs: &mut [M::Output]
            ) -> ();
            fn reduce_map_into[M: MapOp]::<M>(input: impl Source<M::Input>, over: impl Over, mapped: &mut [M::Mapped]) -> ();
            fn reduce_map_in_place[M: MapOp<Mapped = <M as ReduceOp>::Input>]::<M>(
                data: &mut (impl InPlace<M::Input> + ?Sized), over: impl Over
            ) -> ();
            fn reduce_map_with_rows_into[M: MapOp]::<M>(
                input: impl Source<M::Input>, over: impl Over, mapped: &mut [M::Mapped], rows: &mut [M::Output]
            ) -> ();
        }

        forward! {
            [$($receiver)*] => $cpu, |(mapped, rows)| (on_host(mapped), on_host(rows));
            fn reduce_map_with_rows[M: MapOp]::<M>(input: impl Source<M::Input>, over: impl Over) -> (ArrayD<M::Mapped>, ArrayD<M::Output>);
        }

        forward! {
            [$($receiver)*] => $cpu, on_host;
            fn scan['a, M: ReduceOp]::<M>(input: impl Source<M::Input>, over: impl ScanOver<'a, M>) -> ArrayD<M::Output>;
            fn rolling[M: ReduceOp]::<M>(input: impl Source<M::Input>, over: impl Over, windows: impl Windows) -> ArrayD<M::Output>;
            fn reduce_map[M: MapOp]::<M>(input: impl Source<M::Input>, over: impl Over) -> ArrayD<M::Mapped>;
        }
    };
}

host_calls!([] => &Cpu::new());

impl Cpu {
    host_calls!([&self,] => self);
}

fn on_host<T>(array: Resident<T>) -> ArrayD<T> {
    match array.0 {
        Memory::Host(array) => array,
        #[cfg(feature = "gpu")]
        Memory::Device(_) => unreachable!("the CPU's arrays are in host memory"),
    }
}

#[inline]
#[track_caller]
fn or_panic<T>(result: Result<T, Box<Error>>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}

#[cfg(feature = "gpu")]
mod gpu {
    use std::convert::identity;

    use super::*;
    use crate::cuda::{DeviceArray, DeviceView, DeviceViewMut, Queue};
    use crate::device::gpu::Enqueuing;
    use crate::device::{Destination, DeviceSource, HostArray, Input, Offsets};
    use crate::{Gpu, Value};

    fn on_gpu<T>(array: Resident<T>) -> DeviceArray<T> {
        let Memory::Device(array) = array.0 else { unreachable!("a GPU's arrays are in its memory") };
        array
    }

    impl Gpu {
        forward! {
            [&self,] => self, identity;
            fn reduce[M: ReduceOp]::<M>(input: impl Input<M::Input>) -> M::Output;
            fn reduce_into['a, M: ReduceOp]::<M>(input: impl Input<M::Input>, output: impl Into<Destination<'a, M::Output>>) -> ();
            fn fold[M: ReduceOp]::<M>(input: impl Input<M::Input>, first_index: u64) -> M;
            fn fold_into['a, M: ReduceOp]::<M>(input: impl Input<M::Input>, first_index: u64, state: impl Into<Destination<'a, M>>) -> ();
            fn reduce_axis[M: ReduceOp]::<M>(input: impl Input<M::Input>, axes: impl Axes) -> ArrayD<M::Output>;
            fn reduce_axis_into['a, M: ReduceOp]::<M>(
                input: impl Input<M::Input>, axes: impl Axes, outputs: impl Into<Destination<'a, M::Output>>
            ) -> ();
            fn reduce_segments[M: ReduceOp]::<M>(input: impl Input<M::Input>, offsets: impl Offsets) -> Vec<M::Output>;
            fn reduce_segments_into['a, M: ReduceOp]::<M>(
                input: impl Input<M::Input>, offsets: impl Offsets, outputs: impl Into<Destination<'a, M::Output>>
            ) -> ();
            fn reduce_runs[M: ReduceOp, K: PartialEq + Clone]::<M, K>(keys: impl Keys<K>, input: impl Input<M::Input>) -> Vec<(K, M::Output)>;
            fn reduce_groups[M: ReduceOp]::<M>(input: impl Input<M::Input>, ids: impl Ids, groups: usize) -> Vec<M::Output>;
            fn reduce_groups_into['a, M: ReduceOp]::<M>(
                input: impl Input<M::Input>, ids: impl Ids, groups: usize, outputs: impl Into<Destination<'a, M::Output>>
            ) -> ();
            fn fold_groups[M: ReduceOp]::<M>(input: impl Input<M::Input>, ids: impl Ids, groups: usize, first_index: u64) -> Vec<M>;
            fn reduce_by_key[M: ReduceOp, K: KeyKind]::<M, K>(
                keys: impl Keys<K::Key> + KeysOf<K>, input: impl Input<M::Input>
            ) -> Vec<(K::Key, M::Output)>;
            fn scan_into['a, 'b, M: ReduceOp]::<M>(
                input: impl Input<M::Input>, over: impl ScanOver<'a, M>, outputs: impl Into<Destination<'b, M::Output>>
            ) -> ();
            fn scan_in_place['a, M: ReduceOp<Output = <M as ReduceOp>::Input>]::<M>(
                data: &mut (impl InPlace<M::Input> + ?Sized), over: impl ScanOver<'a, M>
            ) -> ();
            fn rolling_into['a, M: ReduceOp]::<M>(
                input: impl Input<M::Input>, over: impl Over, windows: impl Windows, outputs: impl Into<Destination<'a, M::Output>>
            ) -> ();
            fn reduce_map_into['a, M: MapOp]::<M>(
                input: impl Input<M::Input>, over: impl Over, mapped: impl Into<Destination<'a, M::Mapped>>
            ) -> ();
            fn reduce_map_in_place[M: MapOp<Mapped = <M as ReduceOp>::Input>]::<M>(
                data: &mut (impl InPlace<M::Input> + ?Sized), over: impl Over
            ) -> ();
            fn reduce_map_with_rows_into['a, 'b, M: MapOp]::<M>(
                input: impl Input<M::Input>, over: impl Over, mapped: impl Into<Destination<'a, M::Mapped>>,
                rows: impl Into<Destination<'b, M::Output>>
            ) -> ();
        }

        forward! {
            [&self,] => self, on_gpu;
            fn upload[T: Value](data: impl HostArray<T>) -> DeviceArray<T>;
            fn zeros[T: Value](shape: &[usize]) -> DeviceArray<T>;
            fn reduce_axis_on_device[M: ReduceOp]::<M>(input: impl Input<M::Input>, axes: impl Axes) -> DeviceArray<M::Output>;
            fn reduce_segments_on_device[M: ReduceOp]::<M>(input: impl Input<M::Input>, offsets: impl Offsets) -> DeviceArray<M::Output>;
            fn reduce_groups_on_device[M: ReduceOp]::<M>(input: impl Input<M::Input>, ids: impl Ids, groups: usize) -> DeviceArray<M::Output>;
            fn scan['a, M: ReduceOp]::<M>(input: impl Input<M::Input>, over: impl ScanOver<'a, M>) -> DeviceArray<M::Output>;
            fn rolling[M: ReduceOp]::<M>(input: impl Input<M::Input>, over: impl Over, windows: impl Windows) -> DeviceArray<M::Output>;
            fn reduce_map[M: MapOp]::<M>(input: impl Input<M::Input>, over: impl Over) -> DeviceArray<M::Mapped>;
        }

        forward! {
            [&self,] => self, |(mapped, rows)| (on_gpu(mapped), on_gpu(rows));
            fn reduce_map_with_rows[M: MapOp]::<M>(
                input: impl Input<M::Input>, over: impl Over
            ) -> (DeviceArray<M::Mapped>, DeviceArray<M::Output>);
        }
    }

    /// These calls enqueue their work. A fault, a wrong offset or a wrong id is an error from [`Self::synchronize`].
    impl Queue<'_> {
        forward! {
            [&mut self,] => &Enqueuing(self), identity;
            fn reduce_into[M: ReduceOp]::<M>(input: impl DeviceSource<M::Input>, output: DeviceViewMut<'_, M::Output>) -> ();
            fn fold_into[M: ReduceOp]::<M>(input: impl DeviceSource<M::Input>, first_index: u64, state: DeviceViewMut<'_, M>) -> ();
            fn reduce_axis_into[M: ReduceOp]::<M>(
                input: impl DeviceSource<M::Input>, axes: impl Axes, outputs: DeviceViewMut<'_, M::Output>
            ) -> ();
            fn reduce_segments_into[M: ReduceOp]::<M>(
                input: impl DeviceSource<M::Input>, offsets: DeviceView<'_, impl Integer>, outputs: DeviceViewMut<'_, M::Output>
            ) -> ();
            fn reduce_groups_into[M: ReduceOp]::<M>(
                input: impl DeviceSource<M::Input>, ids: DeviceView<'_, impl Integer>, groups: usize, outputs: DeviceViewMut<'_, M::Output>
            ) -> ();
            fn scan_into['a, M: ReduceOp]::<M>(
                input: impl DeviceSource<M::Input>, over: impl ScanOver<'a, M>, outputs: DeviceViewMut<'_, M::Output>
            ) -> ();
            fn rolling_into[M: ReduceOp]::<M>(
                input: impl DeviceSource<M::Input>, over: impl Over, windows: impl Windows, outputs: DeviceViewMut<'_, M::Output>
            ) -> ();
            fn reduce_map_into[M: MapOp]::<M>(input: impl DeviceSource<M::Input>, over: impl Over, mapped: DeviceViewMut<'_, M::Mapped>) -> ();
            fn reduce_map_with_rows_into[M: MapOp]::<M>(
                input: impl DeviceSource<M::Input>, over: impl Over, mapped: DeviceViewMut<'_, M::Mapped>, rows: DeviceViewMut<'_, M::Output>
            ) -> ();
        }
    }
}
