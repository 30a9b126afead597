//! The CPU back end: SIMD lanes chosen at run time, and rayon's threads.

mod axis;
#[cfg(feature = "arrow")]
pub(crate) mod bitmap;
mod kernels;
mod lanes;
mod reader;
mod row;
mod segments;
mod source;
mod streaming;
mod threads;
mod transpose;

use std::mem::MaybeUninit;

use ndarray::ArrayD;
use pulp::{Arch, Simd};
pub use source::Source;
pub use streaming::Streaming;

use self::lanes::has_lanes;
use self::reader::Reader;
use self::row::{Span, block_len};
use crate::shape::{self, Axes, Extents, Geometry, MAX_INPUTS};
use crate::stack::{Values, with_room_for};
use crate::{Error, Integer, ReduceOp, Result};

/// The CPU at one SIMD level. The free functions of this crate use the best level.
///
/// Large inputs run on the current rayon pool. Neither the level nor the pool changes a result.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cpu(Arch);

impl Cpu {
    /// The best level that this machine has.
    #[inline]
    pub fn new() -> Self {
        Self(Arch::new())
    }

    /// Every level that this machine has, best first.
    pub fn levels() -> Vec<Self> {
        let mut levels = vec![Self::new(), Self(Arch::Scalar)];
        #[cfg(target_arch = "x86_64")]
        levels.splice(1..1, pulp::x86::V3::try_new().map(|level| Self(Arch::V3(level))));
        levels.dedup_by_key(|level| level.name());
        levels
    }

    /// The level's name: `avx512`, `avx2`, `neon` or `baseline`.
    pub fn name(self) -> &'static str {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Arch::V4(_) => "avx512",
            #[cfg(target_arch = "x86_64")]
            Arch::V3(_) => "avx2",
            #[cfg(target_arch = "aarch64")]
            Arch::Neon(_) => "neon",
            _ => "baseline",
        }
    }

    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    fn avx2(self) -> Option<pulp::x86::V3> {
        match self.0 {
            Arch::V4(level) => Some(*level),
            Arch::V3(level) => Some(level),
            _ => None,
        }
    }

    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    fn has_avx512(self) -> bool {
        matches!(self.0, Arch::V4(_))
    }

    #[inline(always)]
    fn run<T>(self, kernel: impl FnMut() -> T) -> T {
        match self.0 {
            Arch::Scalar => run_baseline(kernel),
            level => level.dispatch(Kernel(kernel)),
        }
    }

    /// For a kernel that takes one state at a time. With AVX-512, a small state would wait on masks
    /// where a branch is predicted.
    #[inline(always)]
    fn run_scalar<M: ReduceOp, T>(self, kernel: impl FnMut() -> T) -> T {
        if const { !has_lanes::<M>() } {
            return self.run(kernel);
        }
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = self.avx2() {
            return Simd::vectorize(avx2, Kernel(kernel));
        }
        run_baseline(kernel)
    }

    /// See [`reduce`].
    #[inline]
    #[track_caller]
    pub fn reduce<M: ReduceOp>(self, input: impl Source<M::Input>) -> M::Output {
        let input = &input;
        or_panic(with_room_for::<Values<M>, _>(
            #[inline(always)]
            || self.try_fold::<M>(input, 0).map(M::finish),
        ))
    }

    /// See [`fold`].
    #[inline]
    #[track_caller]
    pub fn fold<M: ReduceOp>(self, input: impl Source<M::Input>, first_index: u64) -> M {
        let input = &input;
        or_panic(with_room_for::<Values<M>, _>(
            #[inline(always)]
            || self.try_fold(input, first_index),
        ))
    }

    #[inline]
    fn try_fold<M: ReduceOp>(self, input: &impl Source<M::Input>, first_index: u64) -> Result<M, Box<Error>> {
        const { crate::monoid::check_state_size(size_of::<M>()) };
        let mut len = None;
        if let (Some(reader), Some(len)) = (input.open_flat(&mut len), len)
            && len <= block_len::<M>()
            && inputs_of(&reader) <= MAX_INPUTS
        {
            // SAFETY: every input is a slice of this length, or a splat.
            return Ok(unsafe { row::fold_block(self, reader, len, first_index, false) });
        }
        self.fold_any(input, first_index)
    }

    #[inline(never)]
    fn fold_any<M: ReduceOp>(self, input: &impl Source<M::Input>, first: u64) -> Result<M, Box<Error>> {
        let (reader, extents) = open::<M, _>(input);
        let geometry = Geometry::whole(&extents)?;
        let span = Span { dims: &geometry.reduced, start: 0, len: geometry.len, first };
        // SAFETY: the span is the whole geometry.
        Ok(unsafe { row::fold(self, reader, span, &mut Default::default()) })
    }

    /// See [`reduce_axis`].
    pub fn reduce_axis<M: ReduceOp>(self, input: impl Source<M::Input>, axes: impl Axes) -> Result<ArrayD<M::Output>> {
        let (reader, extents) = open::<M, _>(&input);
        let geometry = Geometry::along(&extents, axes.axes())?;
        // SAFETY: the geometry is the reader's, and `axis::reduce` writes every output.
        let outputs =
            unsafe { written(geometry.outputs, |outputs| axis::reduce::<M, _>(self, reader, &geometry, outputs))? };
        Ok(ArrayD::from_shape_vec(&geometry.output_shape[..], outputs).expect("the shape has this many outputs"))
    }

    /// See [`reduce_axis_into`].
    pub fn reduce_axis_into<M: ReduceOp>(
        self,
        input: impl Source<M::Input>,
        axes: impl Axes,
        outputs: &mut [M::Output],
    ) -> Result<()> {
        let (reader, extents) = open::<M, _>(&input);
        let geometry = Geometry::along(&extents, axes.axes())?;
        geometry.check_room(outputs.len())?;
        // SAFETY: the geometry is the reader's, and only whole values are written.
        unsafe { axis::reduce::<M, _>(self, reader, &geometry, as_room(outputs)) };
        Ok(())
    }

    /// See [`reduce_segments`].
    pub fn reduce_segments<M: ReduceOp>(
        self,
        input: impl Source<M::Input>,
        offsets: &[impl Integer],
    ) -> Result<Vec<M::Output>> {
        let (reader, geometry) = open_segments::<M, _>(&input, offsets)?;
        // SAFETY: the offsets are checked, and `segments::reduce` writes every output.
        unsafe {
            written(geometry.outputs, |outputs| segments::reduce::<M, _, _>(self, reader, &geometry, offsets, outputs))
        }
    }

    /// See [`reduce_segments_into`].
    pub fn reduce_segments_into<M: ReduceOp>(
        self,
        input: impl Source<M::Input>,
        offsets: &[impl Integer],
        outputs: &mut [M::Output],
    ) -> Result<()> {
        let (reader, geometry) = open_segments::<M, _>(&input, offsets)?;
        geometry.check_room(outputs.len())?;
        // SAFETY: the offsets are checked, and only whole values are written.
        unsafe { segments::reduce::<M, _, _>(self, reader, &geometry, offsets, as_room(outputs)) };
        Ok(())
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

/// Inlined, it would give every call its stack frame, which costs as much as a short fold.
#[inline(never)]
fn run_baseline<T>(mut kernel: impl FnMut() -> T) -> T {
    kernel()
}

/// `pulp` would call a closure as an `FnOnce`, through a shim that is not inlined and so loses the level.
struct Kernel<F>(F);

impl<T, F: FnMut() -> T> pulp::WithSimd for Kernel<F> {
    type Output = T;

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, _: S) -> T {
        (self.0)()
    }
}

const fn inputs_of<R: Reader>(_: &R) -> usize {
    R::INPUTS
}

fn open<M: ReduceOp, S: Source<M::Input>>(input: &S) -> (S::Reader, Extents) {
    const { crate::monoid::check_state_size(size_of::<M>()) };
    let mut extents = Extents::new();
    (input.open(&mut extents), extents)
}

fn open_segments<M: ReduceOp, S: Source<M::Input>>(
    input: &S,
    offsets: &[impl Integer],
) -> Result<(S::Reader, Geometry)> {
    let (reader, extents) = open::<M, _>(input);
    let geometry = Geometry::segments(&extents, offsets.len())?;
    shape::check_offsets(offsets, geometry.len)?;
    Ok((reader, geometry))
}

/// # Safety
///
/// `write` initialises all of its argument.
unsafe fn written<T>(len: usize, write: impl FnOnce(&mut [MaybeUninit<T>])) -> Result<Vec<T>> {
    let mut values = shape::room_for(len)?;
    write(&mut values.spare_capacity_mut()[..len]);
    // SAFETY: the caller vouches for it.
    unsafe { values.set_len(len) };
    Ok(values)
}

/// # Safety
///
/// Nothing uninitialised is written to the result.
unsafe fn as_room<T: Copy>(values: &mut [T]) -> &mut [MaybeUninit<T>] {
    // SAFETY: the layouts are equal, and the caller keeps the values initialised.
    unsafe { std::slice::from_raw_parts_mut(values.as_mut_ptr().cast(), values.len()) }
}

/// Reduces all of `input` to one value. A view is read in row-major order, whatever its strides.
///
/// # Panics
///
/// When the inputs in a tuple differ in shape, and with any panic of the monoid.
#[inline]
#[track_caller]
pub fn reduce<M: ReduceOp>(input: impl Source<M::Input>) -> M::Output {
    Cpu::new().reduce::<M>(input)
}

/// The unfinished state of `input`, whose first element has the index `first_index`. Join it with others later.
///
/// # Panics
///
/// As [`reduce`] does.
#[inline]
#[track_caller]
pub fn fold<M: ReduceOp>(input: impl Source<M::Input>, first_index: u64) -> M {
    Cpu::new().fold(input, first_index)
}

/// Reduces along one axis or several, and keeps the others. An element's index is its row-major
/// position among the reduced axes.
///
/// # Errors
///
/// When an axis does not exist or is given twice, or the inputs differ in shape.
pub fn reduce_axis<M: ReduceOp>(input: impl Source<M::Input>, axes: impl Axes) -> Result<ArrayD<M::Output>> {
    Cpu::new().reduce_axis::<M>(input, axes)
}

/// Like [`reduce_axis`], but writes the results to `outputs` in row-major order.
///
/// # Errors
///
/// As [`reduce_axis`], and when `outputs` has the wrong length.
pub fn reduce_axis_into<M: ReduceOp>(
    input: impl Source<M::Input>,
    axes: impl Axes,
    outputs: &mut [M::Output],
) -> Result<()> {
    Cpu::new().reduce_axis_into::<M>(input, axes, outputs)
}

/// Reduces each of the n segments between n + 1 offsets. An element's index is its position in its segment.
///
/// # Errors
///
/// When the offsets fall or leave the input, or the inputs differ in length.
pub fn reduce_segments<M: ReduceOp>(input: impl Source<M::Input>, offsets: &[impl Integer]) -> Result<Vec<M::Output>> {
    Cpu::new().reduce_segments::<M>(input, offsets)
}

/// Like [`reduce_segments`], but writes the results to `outputs`.
///
/// # Errors
///
/// As [`reduce_segments`], and when `outputs` has the wrong length.
pub fn reduce_segments_into<M: ReduceOp>(
    input: impl Source<M::Input>,
    offsets: &[impl Integer],
    outputs: &mut [M::Output],
) -> Result<()> {
    Cpu::new().reduce_segments_into::<M>(input, offsets, outputs)
}

/// Reduces each run of equal keys, and returns each run's key with its result.
///
/// # Errors
///
/// When the keys and the inputs differ in length.
pub fn reduce_runs<M: ReduceOp, K: PartialEq + Clone>(
    keys: &[K],
    input: impl Source<M::Input>,
) -> Result<Vec<(K, M::Output)>> {
    let (keys, offsets) = shape::runs(keys, &open::<M, _>(&input).1)?;
    Ok(keys.into_iter().zip(reduce_segments::<M>(input, &offsets)?).collect())
}
