//! The calls that wait for their results.

use std::sync::{Arc, Mutex, PoisonError};

use cust::sys::CUdevice_attribute::{
    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR as MAJOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR as MINOR,
    CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT as MULTIPROCESSORS,
};
use ndarray::ArrayD;

use super::array::{host_room, shaped};
use super::driver::{self, Context};
use super::host::Stage;
use super::launch::{Call, PINNED_RESULT_BYTES, Workspace};
use super::loader::Loader;
use super::memory::{self, DeviceMemory, bytes_of};
use super::offsets::{OffsetsPlace, RawOffsets};
use super::operands::{Operands, check_device};
use super::{Cache, Compiler, DeviceArray, DeviceSource, DeviceViewMut, HostArray, Offsets};
use crate::stack::with_room_for;
use crate::value::zeroed;
use crate::{Axes, Error, Integer, ReduceOp, Result, Value, shape};

/// One GPU. Threads can share it, and each call leaves the thread's CUDA context as it found it.
///
/// Every call can fail with [`Error::Driver`]. The first call of a monoid in a given form compiles
/// or loads a kernel, and can fail with [`Error::Nvrtc`]. A body that would panic gives [`Error::Fault`].
#[derive(Debug)]
pub struct Gpu {
    pub(super) context: Arc<Context>,
    pub(super) multiprocessors: usize,
    pub(super) overlaps_launches: bool,
    pub(super) loader: Loader,
    /// What the latest reduction of host data used, since pinning memory is slow.
    pub(super) stages: Mutex<Vec<Stage>>,
    idle: Mutex<Vec<Workspace>>,
}

/// Where results go. Calls convert a mutable reference to a slice, an array, a `Vec` or a
/// [`DeviceArray`], and a [`DeviceViewMut`].
#[derive(Debug)]
pub enum Destination<'a, T> {
    /// Host memory.
    Host(&'a mut [T]),
    /// The GPU's memory.
    Device(DeviceViewMut<'a, T>),
}

impl<'a, T, S: AsMut<[T]> + ?Sized> From<&'a mut S> for Destination<'a, T> {
    fn from(values: &'a mut S) -> Self {
        Self::Host(values.as_mut())
    }
}

impl<'a, T: Value> From<&'a mut DeviceArray<T>> for Destination<'a, T> {
    fn from(array: &'a mut DeviceArray<T>) -> Self {
        Self::Device(array.view_mut())
    }
}

impl<'a, T> From<DeviceViewMut<'a, T>> for Destination<'a, T> {
    fn from(view: DeviceViewMut<'a, T>) -> Self {
        Self::Device(view)
    }
}

#[allow(clippy::missing_errors_doc, reason = "the type's documentation and the CPU's calls list them")]
impl Gpu {
    /// The first GPU.
    pub fn new() -> Result<Self> {
        Self::with_ordinal(0)
    }

    /// A GPU by its number, from zero.
    pub fn with_ordinal(ordinal: usize) -> Result<Self> {
        Self::with_cache(ordinal, Cache::from_env())
    }

    /// A GPU with another kernel cache than [`Cache::from_env`], or with none on disk.
    pub fn with_cache(ordinal: usize, cache: Option<Cache>) -> Result<Self> {
        let context = Arc::new(Context::retain(ordinal)?);
        let architecture = 10 * context.attribute(MAJOR)? + context.attribute(MINOR)?;
        let compiler = Compiler::with_cache(architecture as u32, cache).for_cuda(driver::version()?.0);
        Ok(Self {
            multiprocessors: context.attribute(MULTIPROCESSORS)?,
            // Older drivers cannot capture such launches in a graph.
            overlaps_launches: architecture >= 90 && driver::version()? >= (12, 3),
            stages: Mutex::default(),
            loader: Loader::new(Arc::clone(&context), compiler),
            idle: Mutex::new(vec![Workspace::new(&context)?]),
            context,
        })
    }

    /// The GPU's number.
    pub fn ordinal(&self) -> usize {
        self.context.ordinal
    }

    /// The GPU's model.
    pub fn name(&self) -> Result<String> {
        self.context.name()
    }

    /// The compiler for this GPU, which your own kernels can go through too.
    pub fn compiler(&self) -> &Compiler {
        &self.loader.compiler
    }

    /// Copies elements to the GPU. A view keeps its shape, and becomes row-major.
    pub fn upload<T: Value>(&self, data: impl HostArray<T>) -> Result<DeviceArray<T>> {
        DeviceArray::upload(&self.context, &data.elements())
    }

    /// An array of zero bytes, as room for results.
    pub fn zeros<T: Value>(&self, shape: &[usize]) -> Result<DeviceArray<T>> {
        DeviceArray::zeros(&self.context, shape)
    }

    /// See [`reduce`](crate::reduce).
    pub fn reduce<M: ReduceOp>(&self, input: impl DeviceSource<M::Input>) -> Result<M::Output> {
        self.run_for_one::<M, _>(&Call::whole(self, &input)?)
    }

    /// Like [`Self::reduce`], but writes the result to a destination of one element.
    pub fn reduce_into<'a, M: ReduceOp>(
        &self,
        input: impl DeviceSource<M::Input>,
        output: impl Into<Destination<'a, M::Output>>,
    ) -> Result<()> {
        self.run::<M, _>(&Call::whole(self, &input)?, output.into())
    }

    /// See [`fold`](crate::fold).
    pub fn fold<M: ReduceOp>(&self, input: impl DeviceSource<M::Input>, first_index: u64) -> Result<M> {
        self.run_for_one::<M, M>(&Call::whole(self, &input)?.folding_from(first_index))
    }

    /// See [`reduce_axis`](crate::reduce_axis).
    pub fn reduce_axis<M: ReduceOp>(
        &self,
        input: impl DeviceSource<M::Input>,
        axes: impl Axes,
    ) -> Result<ArrayD<M::Output>> {
        let call = Call::along(self, &input, axes.axes())?;
        Ok(shaped(&call.geometry.output_shape, self.run_to_host::<M>(&call)?))
    }

    /// Like [`Self::reduce_axis`], but the results stay on the GPU.
    pub fn reduce_axis_on_device<M: ReduceOp>(
        &self,
        input: impl DeviceSource<M::Input>,
        axes: impl Axes,
    ) -> Result<DeviceArray<M::Output>> {
        self.run_to_device::<M>(&Call::along(self, &input, axes.axes())?)
    }

    /// Like [`Self::reduce_axis`], but writes the results to `outputs` in row-major order.
    pub fn reduce_axis_into<'a, M: ReduceOp>(
        &self,
        input: impl DeviceSource<M::Input>,
        axes: impl Axes,
        outputs: impl Into<Destination<'a, M::Output>>,
    ) -> Result<()> {
        self.run::<M, _>(&Call::along(self, &input, axes.axes())?, outputs.into())
    }

    /// See [`reduce_segments`](crate::reduce_segments).
    pub fn reduce_segments<M: ReduceOp>(
        &self,
        input: impl DeviceSource<M::Input>,
        offsets: impl Offsets,
    ) -> Result<Vec<M::Output>> {
        self.with_segments(&input, offsets.place(), |call| self.run_to_host::<M>(call))
    }

    /// Like [`Self::reduce_segments`], but the results stay on the GPU.
    pub fn reduce_segments_on_device<M: ReduceOp>(
        &self,
        input: impl DeviceSource<M::Input>,
        offsets: impl Offsets,
    ) -> Result<DeviceArray<M::Output>> {
        self.with_segments(&input, offsets.place(), |call| self.run_to_device::<M>(call))
    }

    /// Like [`Self::reduce_segments`], but writes the results to `outputs`.
    pub fn reduce_segments_into<'a, M: ReduceOp>(
        &self,
        input: impl DeviceSource<M::Input>,
        offsets: impl Offsets,
        outputs: impl Into<Destination<'a, M::Output>>,
    ) -> Result<()> {
        self.with_segments(&input, offsets.place(), |call| self.run::<M, _>(call, outputs.into()))
    }

    /// See [`reduce_runs`](crate::reduce_runs). The keys are on the host.
    pub fn reduce_runs<M: ReduceOp, K: PartialEq + Clone>(
        &self,
        keys: &[K],
        input: impl DeviceSource<M::Input>,
    ) -> Result<Vec<(K, M::Output)>> {
        let (keys, offsets) = shape::runs(keys, &Operands::of(self, &input)?.extents)?;
        Ok(keys.into_iter().zip(self.reduce_segments::<M>(input, &offsets)?).collect())
    }

    fn with_segments<T, R>(
        &self,
        input: &impl DeviceSource<T>,
        offsets: OffsetsPlace<'_, impl Integer>,
        run: impl FnOnce(&Call) -> Result<R>,
    ) -> Result<R> {
        match offsets {
            OffsetsPlace::Host(offsets) => {
                let on_device = self.upload(&offsets.iter().map(|offset| offset.cast()).collect::<Vec<u64>>())?;
                let call = Call::segments(self, input, &on_device.view())?;
                shape::check_offsets(offsets, call.geometry.len)?;
                run(&call)
            }
            OffsetsPlace::Device(offsets) => {
                let call = Call::segments(self, input, &offsets)?;
                let result = run(&call);
                // Only the host can name the wrong offset.
                if matches!(result, Err(Error::Input(_) | Error::Fault(_))) {
                    RawOffsets::check(self, &offsets, call.geometry.len)?;
                }
                result
            }
        }
    }

    fn run_for_one<M: ReduceOp, T: Value>(&self, call: &Call) -> Result<T> {
        with_room_for::<T, _>(|| {
            let mut result = [zeroed()];
            self.run::<M, T>(call, Destination::Host(&mut result))?;
            Ok(result[0])
        })
    }

    fn run_to_host<M: ReduceOp>(&self, call: &Call) -> Result<Vec<M::Output>> {
        let mut results = host_room(call.geometry.outputs)?;
        self.run::<M, _>(call, Destination::Host(&mut results))?;
        Ok(results)
    }

    fn run_to_device<M: ReduceOp>(&self, call: &Call) -> Result<DeviceArray<M::Output>> {
        // SAFETY: the call writes every output, or the array is dropped.
        let mut results = unsafe { DeviceArray::uninit(&self.context, &call.geometry.output_shape)? };
        self.run::<M, _>(call, Destination::Device(results.view_mut()))?;
        Ok(results)
    }

    /// `T` is the state for a fold, and otherwise the output.
    fn run<M: ReduceOp, T: Value>(&self, call: &Call, destination: Destination<'_, T>) -> Result<()> {
        let (_entered, bytes) = (self.context.enter()?, bytes_of::<T>(call.geometry.outputs)?);
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let taken = idle().pop();
        let mut workspace = taken.map_or_else(|| Workspace::new(&self.context), Ok)?;
        let (pinned, signals) = (workspace.pinned_results(), call.can_signal());
        // SAFETY: the context is current, each branch gives room for the results, and the inputs outlive the wait.
        let mut run_to = |results| unsafe {
            workspace.launch::<M>(self, call, (results, signals), || self.context.stream())?;
            workspace.wait(signals, || self.context.wait())
        };
        let outcome = match destination {
            Destination::Device(view) => self.check_room(call, &view).and_then(|()| run_to(view.address)),
            Destination::Host(values) if values.len() != call.geometry.outputs => {
                call.geometry.check_room(values.len())
            }
            Destination::Host(values) if bytes <= PINNED_RESULT_BYTES => {
                // SAFETY: the kernel has written its results.
                run_to(pinned).map(|()| memory::decode_all(unsafe { workspace.pinned_bytes() }, values))
            }
            Destination::Host(values) => {
                DeviceMemory::for_results::<T>(&self.context, values.len()).and_then(|results| {
                    run_to(results.address)?;
                    // SAFETY: the kernel has written this many results.
                    unsafe { memory::read(&self.context, results.address, values) }
                })
            }
        };
        // After a driver's error, the tickets and the queue may not be zero.
        if !matches!(outcome, Err(Error::Driver { .. })) {
            workspace.outgrown.clear();
            idle().push(workspace);
        }
        outcome
    }

    pub(super) fn check_room<T>(&self, call: &Call, view: &DeviceViewMut<'_, T>) -> Result<()> {
        check_device(self.ordinal(), view.context)?;
        call.geometry.check_room(view.len)
    }
}
