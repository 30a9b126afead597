//! Every call, with its documentation.

use ndarray::ArrayD;

use super::executor::Executor;
use super::grouping::{Along, ById, Fold, Grouping, Segments, Whole};
use super::resident::Memory;
use super::{Destination, HostArray, Ids, Input, KeyKind, Keys, KeysOf, Offsets, Resident, keys, run};
use super::{InPlace, Over, ScanOver, Windows, in_place, map, rolling};
#[cfg(feature = "gpu")]
use crate::cuda::DeviceArray;
use crate::monoid::stack::with_room_for;
use crate::monoid::value::zeroed;
use crate::ops::grouped::Unfinished;
use crate::plan::{self, Geometry, len_of, room_for};
use crate::{Axes, MapOp, ReduceOp, Result, Value};

/// Where reductions run: a [`Cpu`](crate::Cpu), a `Gpu`, or the [`best_device`](crate::best_device).
///
/// ```
/// use reduce_runtime::ndarray::{Array2, Axis, array};
/// use reduce_runtime::{Device, Result, best_device, ops};
///
/// fn mean_peak(device: &impl Device, table: &Array2<f32>) -> Result<f32> {
///     let table = device.upload(table)?;
///     let peaks = device.reduce_axis_on_device::<ops::Max<f32>>(&table, Axis(1))?;
///     device.reduce::<ops::Mean<f32>>(&peaks)
/// }
///
/// assert_eq!(mean_peak(&best_device(), &array![[1.0, 2.0], [6.0, 3.0]]), Ok(4.0));
/// ```
///
/// A GPU copies input that is in host memory for each call, so [`upload`](Self::upload) what you use twice.
///
/// # Errors
///
/// Every call gives [`Error::Input`](crate::Error::Input) when the shapes of its inputs do not broadcast, when a
/// destination has the wrong length, or when an array is on another device. `Gpu` lists its own errors.
///
/// # Panics
///
/// On the CPU, with any panic of the monoid.
#[allow(clippy::missing_errors_doc, reason = "the trait's documentation lists those that every call has")]
pub trait Device: Executor + Sized {
    /// Copies an array to this device. It keeps its shape, and becomes row-major.
    fn upload<T: Value>(&self, data: impl HostArray<T>) -> Result<Resident<T>> {
        let elements = data.elements()?;
        #[cfg(feature = "gpu")]
        if let Some(gpu) = self.gpu() {
            return Ok(Resident(Memory::Device(DeviceArray::upload(&gpu.context, &elements)?)));
        }
        on_host(elements.shape(), |values, _| match elements.as_slice() {
            Some(slice) => values.extend_from_slice(slice),
            None => elements.iter().for_each(|&element| values.push(element)),
        })
    }

    /// An array of zero bytes on this device, as room for results.
    fn zeros<T: Value>(&self, shape: &[usize]) -> Result<Resident<T>> {
        #[cfg(feature = "gpu")]
        if let Some(gpu) = self.gpu() {
            return Ok(Resident(Memory::Device(DeviceArray::zeros(&gpu.context, shape)?)));
        }
        on_host(shape, |values, len| values.resize(len, zeroed()))
    }

    /// Reduces all of `input` to one value. An array is read in row-major order, whatever its strides.
    #[inline]
    fn reduce<M: ReduceOp>(&self, input: impl Input<M::Input>) -> Result<M::Output> {
        run::to_value::<M, _>(self, &input, Whole).map_err(|error| *error)
    }

    /// Like [`reduce`](Self::reduce), but writes the result to a destination of one element.
    fn reduce_into<'a, M: ReduceOp>(
        &self,
        input: impl Input<M::Input>,
        output: impl Into<Destination<'a, M::Output>>,
    ) -> Result<()> {
        run::to_destination::<M, _>(self, &input, Whole, output.into())
    }

    /// The unfinished state of `input`, whose first element has the index `first_index`. Join it with others later.
    #[inline]
    fn fold<M: ReduceOp>(&self, input: impl Input<M::Input>, first_index: u64) -> Result<M> {
        run::to_value::<M, _>(self, &input, Fold(first_index)).map_err(|error| *error)
    }

    /// Like [`fold`](Self::fold), but writes the state to a destination of one element.
    fn fold_into<'a, M: ReduceOp>(
        &self,
        input: impl Input<M::Input>,
        first_index: u64,
        state: impl Into<Destination<'a, M>>,
    ) -> Result<()> {
        run::to_destination::<M, _>(self, &input, Fold(first_index), state.into())
    }

    /// Reduces along one axis or several, and keeps the others. An element's index is its row-major position among
    /// the reduced axes. An axis that does not exist, or is given twice, is an error.
    fn reduce_axis<M: ReduceOp>(&self, input: impl Input<M::Input>, axes: impl Axes) -> Result<ArrayD<M::Output>> {
        run::to_array::<M, _>(self, &input, Along(axes.axes()))
    }

    /// Like [`reduce_axis`](Self::reduce_axis), but the results stay on this device.
    fn reduce_axis_on_device<M: ReduceOp>(
        &self,
        input: impl Input<M::Input>,
        axes: impl Axes,
    ) -> Result<Resident<M::Output>> {
        run::to_resident::<M, _>(self, &input, Along(axes.axes()))
    }

    /// Like [`reduce_axis`](Self::reduce_axis), but writes the results to `outputs` in row-major order.
    fn reduce_axis_into<'a, M: ReduceOp>(
        &self,
        input: impl Input<M::Input>,
        axes: impl Axes,
        outputs: impl Into<Destination<'a, M::Output>>,
    ) -> Result<()> {
        run::to_destination::<M, _>(self, &input, Along(axes.axes()), outputs.into())
    }

    /// Reduces each of the n segments between n + 1 offsets. An element's index is its position in its segment.
    /// Offsets that fall, or that leave the input, are an error.
    fn reduce_segments<M: ReduceOp>(
        &self,
        input: impl Input<M::Input>,
        offsets: impl Offsets,
    ) -> Result<Vec<M::Output>> {
        run::to_vec::<M, _>(self, &input, Segments(offsets.list()?))
    }

    /// Like [`reduce_segments`](Self::reduce_segments), but the results stay on this device.
    fn reduce_segments_on_device<M: ReduceOp>(
        &self,
        input: impl Input<M::Input>,
        offsets: impl Offsets,
    ) -> Result<Resident<M::Output>> {
        run::to_resident::<M, _>(self, &input, Segments(offsets.list()?))
    }

    /// Like [`reduce_segments`](Self::reduce_segments), but writes the results to `outputs`.
    fn reduce_segments_into<'a, M: ReduceOp>(
        &self,
        input: impl Input<M::Input>,
        offsets: impl Offsets,
        outputs: impl Into<Destination<'a, M::Output>>,
    ) -> Result<()> {
        run::to_destination::<M, _>(self, &input, Segments(offsets.list()?), outputs.into())
    }

    /// Reduces each run of equal keys, and returns each run's key with its result. There must be a key for each
    /// element. The host compares the keys, so those on a GPU are copied to it.
    fn reduce_runs<M: ReduceOp, K: PartialEq + Clone>(
        &self,
        keys: impl Keys<K>,
        input: impl Input<M::Input>,
    ) -> Result<Vec<(K, M::Output)>> {
        let (keys, offsets) = plan::runs(&keys.on_host()?, &run::extents(&input)?)?;
        let outputs = self.reduce_segments::<M>(input, &offsets)?;
        Ok(with_room_for::<M::Output, _>(|| keys.into_iter().zip(outputs).collect()))
    }

    /// Reduces the elements of each of so many groups. Each element has an id, which names its group, and the ids come in
    /// any order. An element's index is its position in the input. An id that names no group is an error.
    fn reduce_groups<M: ReduceOp>(
        &self,
        input: impl Input<M::Input>,
        ids: impl Ids,
        groups: usize,
    ) -> Result<Vec<M::Output>> {
        run::to_vec::<M, _>(self, &input, ById { ids: ids.list()?, groups, first: 0 })
    }

    /// Like [`reduce_groups`](Self::reduce_groups), but the results stay on this device.
    fn reduce_groups_on_device<M: ReduceOp>(
        &self,
        input: impl Input<M::Input>,
        ids: impl Ids,
        groups: usize,
    ) -> Result<Resident<M::Output>> {
        run::to_resident::<M, _>(self, &input, ById { ids: ids.list()?, groups, first: 0 })
    }

    /// Like [`reduce_groups`](Self::reduce_groups), but writes the results to `outputs`.
    fn reduce_groups_into<'a, M: ReduceOp>(
        &self,
        input: impl Input<M::Input>,
        ids: impl Ids,
        groups: usize,
        outputs: impl Into<Destination<'a, M::Output>>,
    ) -> Result<()> {
        run::to_destination::<M, _>(self, &input, ById { ids: ids.list()?, groups, first: 0 }, outputs.into())
    }

    /// The unfinished state of each group, where the first element has the index `first_index`. [`Groups`](crate::Groups)
    /// joins such states.
    fn fold_groups<M: ReduceOp>(
        &self,
        input: impl Input<M::Input>,
        ids: impl Ids,
        groups: usize,
        first_index: u64,
    ) -> Result<Vec<M>> {
        run::to_vec::<Unfinished<M>, _>(self, &input, ById { ids: ids.list()?, groups, first: first_index })
    }

    /// Reduces the elements of each distinct key, and returns the keys with their results in order of first appearance.
    /// An element's index is its position in the input. A GPU numbers the integer keys that are in its memory, and the host
    /// numbers any others.
    fn reduce_by_key<M: ReduceOp, K: KeyKind>(
        &self,
        keys: impl Keys<K::Key> + KeysOf<K>,
        input: impl Input<M::Input>,
    ) -> Result<Vec<(K::Key, M::Output)>> {
        let (distinct, ids) = keys::numbered::<K>(self, &keys)?;
        Geometry::groups(&run::extents(&input)?, (ids.shape()[0], "keys"), distinct.len())?;
        let outputs = self.reduce_groups::<M>(input, &ids, distinct.len())?;
        Ok(with_room_for::<M::Output, _>(|| distinct.into_iter().zip(outputs).collect()))
    }

    /// The running value at each element: the result of its line up to and including it. `over` is `..`, an `Axis` or
    /// [`segments`](crate::segments), and the results have the input's shape. An element's index is its position in its line.
    ///
    /// Every device gives the same bits, and later elements never change an earlier result.
    fn scan<'a, M: ReduceOp>(
        &self,
        input: impl Input<M::Input>,
        over: impl ScanOver<'a, M>,
    ) -> Result<Resident<M::Output>> {
        run::to_resident::<M, _>(self, &input, over.options().grouping()?)
    }

    /// Like [`scan`](Self::scan), but writes the results to `outputs` in row-major order.
    fn scan_into<'a, 'b, M: ReduceOp>(
        &self,
        input: impl Input<M::Input>,
        over: impl ScanOver<'a, M>,
        outputs: impl Into<Destination<'b, M::Output>>,
    ) -> Result<()> {
        run::to_destination::<M, _>(self, &input, over.options().grouping()?, outputs.into())
    }

    /// Like [`scan`](Self::scan), but replaces each element with its result.
    fn scan_in_place<'a, M: ReduceOp<Output = <M as ReduceOp>::Input>>(
        &self,
        data: &mut (impl InPlace<M::Input> + ?Sized),
        over: impl ScanOver<'a, M>,
    ) -> Result<()> {
        let (input, room) = in_place::split(data)?;
        run::to_room::<M, _>(self, &&input, over.options().grouping()?, room)
    }

    /// The result of a window at each element. `over` is as for [`scan`](Self::scan), and `windows` is a width, a
    /// [`Window`](crate::Window) or [`Bounds`](crate::Bounds). A width of zero, or bounds that fall, is an error.
    ///
    /// A window only joins, so an element that has left has no effect. Every device gives the same bits.
    fn rolling<M: ReduceOp>(
        &self,
        input: impl Input<M::Input>,
        over: impl Over,
        windows: impl Windows,
    ) -> Result<Resident<M::Output>> {
        run::to_resident::<M, _>(self, &input, rolling::grouping(&over, &windows)?)
    }

    /// Like [`rolling`](Self::rolling), but writes the results to `outputs` in row-major order.
    fn rolling_into<'a, M: ReduceOp>(
        &self,
        input: impl Input<M::Input>,
        over: impl Over,
        windows: impl Windows,
        outputs: impl Into<Destination<'a, M::Output>>,
    ) -> Result<()> {
        run::to_destination::<M, _>(self, &input, rolling::grouping(&over, &windows)?, outputs.into())
    }

    /// Reduces each line, and maps each of its elements by that result. `over` is as for [`scan`](Self::scan), and the
    /// results have the input's shape.
    fn reduce_map<M: MapOp>(&self, input: impl Input<M::Input>, over: impl Over) -> Result<Resident<M::Mapped>> {
        run::to_resident::<M, _>(self, &input, map::grouping(&over, None)?)
    }

    /// Like [`reduce_map`](Self::reduce_map), but writes the results to `mapped` in row-major order.
    fn reduce_map_into<'a, M: MapOp>(
        &self,
        input: impl Input<M::Input>,
        over: impl Over,
        mapped: impl Into<Destination<'a, M::Mapped>>,
    ) -> Result<()> {
        run::to_destination::<M, _>(self, &input, map::grouping(&over, None)?, mapped.into())
    }

    /// Like [`reduce_map`](Self::reduce_map), but replaces each element with its result.
    fn reduce_map_in_place<M: MapOp<Mapped = <M as ReduceOp>::Input>>(
        &self,
        data: &mut (impl InPlace<M::Input> + ?Sized),
        over: impl Over,
    ) -> Result<()> {
        let (input, room) = in_place::split(data)?;
        run::to_room::<M, _>(self, &&input, map::grouping(&over, None)?, room)
    }

    /// Like [`reduce_map`](Self::reduce_map), and also returns the result of each line, such as its scale.
    #[allow(clippy::type_complexity, reason = "it is two arrays")]
    fn reduce_map_with_rows<M: MapOp>(
        &self,
        input: impl Input<M::Input>,
        over: impl Over,
    ) -> Result<(Resident<M::Mapped>, Resident<M::Output>)> {
        let lines = map::grouping::<_, M::Output>(&over, None)?.geometry(&run::extents(&input)?)?;
        let mut rows = self.zeros(&lines.output_shape)?;
        let call = map::grouping(&over, Some(Destination::from(&mut rows).into()))?;
        Ok((run::to_resident::<M, _>(self, &input, call)?, rows))
    }

    /// Like [`reduce_map_with_rows`](Self::reduce_map_with_rows), but writes the results to `mapped` and `rows`.
    fn reduce_map_with_rows_into<'a, 'b, M: MapOp>(
        &self,
        input: impl Input<M::Input>,
        over: impl Over,
        mapped: impl Into<Destination<'a, M::Mapped>>,
        rows: impl Into<Destination<'b, M::Output>>,
    ) -> Result<()> {
        let call = map::grouping(&over, Some(rows.into().into()))?;
        run::to_destination::<M, _>(self, &input, call, mapped.into())
    }
}

impl Device for crate::Cpu {}
impl Device for super::AnyDevice {}
#[cfg(feature = "gpu")]
impl Device for crate::Gpu {}
#[cfg(feature = "gpu")]
impl Device for super::gpu::Enqueuing<'_> {}

/// An array in host memory. `fill` is given an empty vector and the number of elements to put there.
fn on_host<T>(shape: &[usize], fill: impl FnOnce(&mut Vec<T>, usize)) -> Result<Resident<T>> {
    let len = len_of(shape)?;
    let mut values = room_for(len)?;
    with_room_for::<T, _>(|| fill(&mut values, len));
    Ok(Resident(Memory::Host(ArrayD::from_shape_vec(shape, values).expect("the shape has this many values"))))
}
