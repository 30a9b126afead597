//! Runs one reduction on every back end of the build: each SIMD level, or with `cuda` the best and the GPU.
//! With `nvrtc` alone, it compiles the kernel for sm_75 and sm_90 instead.

#![allow(dead_code, reason = "each test file uses a part")]

pub mod lines;
pub mod monoids;

use std::fmt::Debug;

use reduce_runtime::ndarray::{ArrayD, ArrayViewD, Axis};
use reduce_runtime::{Cpu, ReduceOp, TILE, TileIndices};

#[cfg(feature = "cuda")]
pub fn gpu() -> &'static reduce_runtime::Gpu {
    static GPU: std::sync::OnceLock<reduce_runtime::Gpu> = std::sync::OnceLock::new();
    GPU.get_or_init(|| reduce_runtime::Gpu::new().expect("the feature `cuda` needs a GPU"))
}

#[cfg(feature = "nvrtc")]
pub fn compilers() -> [reduce_runtime::cuda::Compiler; 2] {
    let cache = reduce_runtime::cuda::Cache::new(concat!(env!("CARGO_TARGET_TMPDIR"), "/kernels"));
    [75, 90].map(|architecture| reduce_runtime::cuda::Compiler::with_cache(architecture, Some(cache.clone())))
}

/// Translates `M`, and compiles it where NVRTC stands in for a GPU.
pub fn compiles<M: ReduceOp>() {
    static SEEN: std::sync::Mutex<Vec<std::any::TypeId>> = std::sync::Mutex::new(Vec::new());
    let id = std::any::TypeId::of::<M>();
    if SEEN.lock().unwrap().contains(&id) {
        return;
    }
    SEEN.lock().unwrap().push(id);
    let source = reduce_runtime::cuda_source::<M>();
    assert!(source.contains("__global__"));
    #[cfg(all(feature = "nvrtc", not(feature = "cuda")))]
    for compiler in compilers() {
        compiler.cubin(&source).unwrap_or_else(|error| panic!("{}: {error}", std::any::type_name::<M>()));
    }
}

fn on_each_cpu<M: ReduceOp, T>(run: impl Fn(Cpu) -> T) -> Vec<(&'static str, T)> {
    compiles::<M>();
    let levels = if cfg!(feature = "cuda") { vec![Cpu::new()] } else { Cpu::levels() };
    levels.into_iter().map(|cpu| (cpu.name(), run(cpu))).collect()
}

pub fn reduced<M: ReduceOp>(data: &[M::Input]) -> Vec<(&'static str, M::Output)> {
    let results = on_each_cpu::<M, _>(|cpu| cpu.reduce::<M>(data));
    #[cfg(feature = "cuda")]
    let results = [results, vec![("gpu", gpu().reduce::<M>(&gpu().upload(data).unwrap()).unwrap())]].concat();
    results
}

/// The GPU sees the same strides, in a copy of `base`, of which `view` is a part.
pub fn reduced_along<M: ReduceOp>(
    base: &[M::Input],
    view: ArrayViewD<'_, M::Input>,
    axes: &[Axis],
) -> Vec<(&'static str, ArrayD<M::Output>)> {
    assert!(view.is_empty() || base.as_ptr_range().contains(&view.as_ptr()));
    let results = on_each_cpu::<M, _>(|cpu| cpu.reduce_axis::<M>(view.view(), axes).unwrap());
    #[cfg(feature = "cuda")]
    let results = {
        let (copy, offset) = (gpu().upload(base).unwrap(), view.as_ptr().addr().saturating_sub(base.as_ptr().addr()));
        let address = copy.address() + if view.is_empty() { 0 } else { offset as u64 };
        // SAFETY: the view lies in `base`, whose elements have the same size on the GPU.
        let on_device = unsafe { gpu().raw_view::<M::Input>(address, view.shape(), view.strides()).unwrap() };
        [results, vec![("gpu", gpu().reduce_axis::<M>(on_device, axes).unwrap())]].concat()
    };
    results
}

pub fn reduced_segments<M: ReduceOp>(data: &[M::Input], offsets: &[usize]) -> Vec<(&'static str, Vec<M::Output>)> {
    let results = on_each_cpu::<M, _>(|cpu| cpu.reduce_segments::<M>(data, offsets).unwrap());
    #[cfg(feature = "cuda")]
    let results =
        [results, vec![("gpu", gpu().reduce_segments::<M>(&gpu().upload(data).unwrap(), offsets).unwrap())]].concat();
    results
}

/// Compares printed forms, which tell the zeros apart and make every NaN one.
#[track_caller]
pub fn assert_each<T: Debug>(results: Vec<(&str, T)>, expected: impl Debug) {
    for (back_end, result) in results {
        assert_eq!(format!("{result:?}"), format!("{expected:?}"), "on {back_end}");
    }
}

#[track_caller]
pub fn assert_reduces<M: ReduceOp<Output: Debug>>(data: &[M::Input], expected: M::Output) {
    assert_each(reduced::<M>(data), expected);
}

#[track_caller]
pub fn assert_gives<M: ReduceOp, T: Debug>(data: &[M::Input], read: impl Fn(M::Output) -> T, expected: T) {
    assert_each(reduced::<M>(data).into_iter().map(|(name, output)| (name, read(output))).collect(), expected);
}

#[track_caller]
pub fn assert_close<M: ReduceOp>(data: &[M::Input], read: impl Fn(M::Output) -> f64, expected: f64, tolerance: f64) {
    for (back_end, output) in reduced::<M>(data) {
        let result = read(output);
        assert!((result - expected).abs() <= tolerance * expected.abs(), "on {back_end}: {result}, not {expected}");
    }
}

pub fn sequential<M: ReduceOp>(elements: impl IntoIterator<Item = M::Input>) -> M::Output {
    let mut state = M::identity();
    (0..).zip(elements).for_each(|(index, x)| state.accumulate(x, index));
    state.finish()
}

/// The reference in docs/guarantees.md.
pub fn fixed_tree<M: ReduceOp>(data: &[M::Input], first: u64) -> M {
    if data.len() > TILE {
        let (left, right) = data.split_at(data.len().next_power_of_two() / 2);
        let mut state = fixed_tree::<M>(left, first);
        state.join(fixed_tree(right, first + left.len() as u64));
        return state;
    }
    if let Ok(tile) = data.try_into() {
        return M::fold_tile(tile, TileIndices::run(first));
    }
    let mut state = M::identity();
    (first..).zip(data).for_each(|(index, &x)| state.accumulate(x, index));
    state
}

pub fn seeded<T>(len: usize, mut draw: impl FnMut(&mut fastrand::Rng) -> T) -> Vec<T> {
    let mut random = fastrand::Rng::with_seed(len as u64);
    (0..len).map(|_| draw(&mut random)).collect()
}

pub fn words(len: usize) -> Vec<u32> {
    seeded(len, |random| random.u32(..))
}

pub fn floats(len: usize) -> Vec<f32> {
    seeded(len, |random| random.f32() * 8.0 - 3.0)
}

/// Every length to 40, and those around each power of two and its one and a half, up to `2^max_power`.
pub fn lengths(max_power: u32) -> Vec<usize> {
    let around =
        |power: u32| [(1 << power) - 1, 1 << power, (1 << power) + 1, (1 << power) + 17, (3 << (power - 1)) + 5];
    (0..=40).chain((6..=max_power).flat_map(around)).filter(|&len| len <= (1 << max_power) + 17).collect()
}

/// The message of a panic.
pub fn panic_of<T>(run: impl FnOnce() -> T) -> String {
    let panic = std::panic::catch_unwind(std::panic::AssertUnwindSafe(run)).err().expect("it panics");
    panic.downcast_ref::<String>().cloned().unwrap_or_else(|| panic.downcast_ref::<&str>().unwrap().to_string())
}
