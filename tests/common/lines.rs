//! The references for scans and windows in docs/guarantees.md, and a way to run a call on every device.

use reduce_runtime::{ReduceOp, TILE};

use super::fixed_tree;

/// Absorbs `from..to`: its whole leaves as the fewest aligned subtrees, and the rest one by one.
fn absorb<M: ReduceOp>(
    state: &mut M,
    line: &[M::Input],
    mut from: usize,
    to: usize,
    subtree: &mut impl FnMut(usize, usize) -> M,
) {
    while from < to {
        let len = 1 << from.trailing_zeros().min((to - from).ilog2());
        if len >= TILE {
            state.join(subtree(from, len));
            from += len;
        } else {
            state.accumulate(line[from], from as u64);
            from += 1;
        }
    }
}

/// Remembers each subtree, which keeps the references quick.
fn subtrees<M: ReduceOp>(line: &[M::Input]) -> impl FnMut(usize, usize) -> M {
    let mut known = std::collections::HashMap::new();
    move |from, len| *known.entry((from, len)).or_insert_with(|| fixed_tree(&line[from..from + len], from as u64))
}

pub fn scanned<M: ReduceOp>(line: &[M::Input], is_exclusive: bool) -> Vec<M::Output> {
    let (mut state, mut subtree) = (M::identity(), subtrees::<M>(line));
    let result = |at: usize| {
        if at.is_multiple_of(TILE) {
            state = M::identity();
            absorb(&mut state, line, 0, at, &mut subtree);
        }
        let before = state;
        state.accumulate(line[at], at as u64);
        if is_exclusive { before.finish() } else { state.finish() }
    };
    (0..line.len()).map(result).collect()
}

/// Each window is its start, its split, the end of its shared middle, and its end.
fn windows<M: ReduceOp>(line: &[M::Input], parts: impl Iterator<Item = [usize; 4]>) -> Vec<M::Output> {
    let mut subtree = subtrees::<M>(line);
    let result = |parts: [usize; 4]| {
        let [start, split, shared_end, end] = parts.map(|position| position.min(line.len()));
        let mut window = (start..split).rfold(M::identity(), |later, at| {
            let mut state = M::identity();
            state.accumulate(line[at], at as u64);
            state.join(later);
            state
        });
        let mut rest = M::identity();
        absorb(&mut rest, line, split, shared_end, &mut subtree);
        (shared_end..end).for_each(|at| rest.accumulate(line[at], at as u64));
        window.join(rest);
        window.finish()
    };
    parts.map(result).collect()
}

pub fn rolled<M: ReduceOp>(line: &[M::Input], width: usize, lead: usize) -> Vec<M::Output> {
    let len = 1 << width.min(TILE).ilog2();
    let parts = |last: usize| {
        [(last + 1).saturating_sub(width), (last / len * len + len).saturating_sub(width), last / len * len, last + 1]
    };
    windows::<M>(line, (lead..lead + line.len()).map(parts))
}

pub fn rolled_between<M: ReduceOp>(line: &[M::Input], starts: &[usize], ends: &[usize]) -> Vec<M::Output> {
    let parts = |(&start, &end): (&usize, &usize)| {
        [start, Some(start.next_multiple_of(TILE)).filter(|&split| split <= end).unwrap_or(start), end, end]
    };
    windows::<M>(line, starts.iter().zip(ends).map(parts))
}

/// Checks a call's results on one thread, on three, and with the feature `cuda` on the GPU.
#[macro_export]
macro_rules! assert_on_each {
    (|$device:ident| $call:expr, $expected:expr, $($case:tt)*) => {{
        let expected = $expected;
        let check = |name: &str, results: reduce_runtime::Resident<_>| {
            let results = results.to_vec().unwrap();
            // A NaN is unequal to itself, but prints the same.
            let wrong = results.iter().zip(&expected).position(|(a, b)| a != b && format!("{a:?}") != format!("{b:?}"));
            assert_eq!((results.len(), wrong), (expected.len(), None), "on {name}: {}", format_args!($($case)*));
        };
        for pool in $crate::common::lines::pools() {
            let $device = &reduce_runtime::AnyDevice::Cpu(reduce_runtime::Cpu::new());
            check("the CPU", pool.install(|| $call.unwrap()));
        }
        #[cfg(feature = "cuda")]
        {
            let $device = $crate::common::lines::any_gpu();
            check("the GPU", $call.unwrap());
        }
    }};
}

pub fn pools() -> &'static [rayon::ThreadPool; 2] {
    static POOLS: std::sync::OnceLock<[rayon::ThreadPool; 2]> = std::sync::OnceLock::new();
    POOLS.get_or_init(|| [1, 3].map(|threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap()))
}

#[cfg(feature = "cuda")]
pub fn any_gpu() -> &'static reduce_runtime::AnyDevice {
    static GPU: std::sync::OnceLock<reduce_runtime::AnyDevice> = std::sync::OnceLock::new();
    GPU.get_or_init(|| {
        reduce_runtime::AnyDevice::Gpu(reduce_runtime::Gpu::new().expect("the feature `cuda` needs a GPU"))
    })
}

/// Applies `each` to every line along an axis, and returns the results in row-major order.
pub fn along<T: Copy, U: Copy>(
    view: reduce_runtime::ndarray::ArrayViewD<'_, T>,
    axis: usize,
    each: impl Fn(&[T]) -> Vec<U>,
) -> Vec<U> {
    let lines =
        Vec::from_iter(view.lanes(reduce_runtime::ndarray::Axis(axis)).into_iter().map(|line| each(&line.to_vec())));
    let (len, inner) = (lines.first().map_or(0, Vec::len), view.shape()[axis + 1..].iter().product::<usize>());
    (0..lines.len() * len).map(|at| lines[at / inner / len * inner + at % inner][at / inner % len]).collect()
}

/// Offsets of empty, short and long segments.
pub fn mixed_offsets(len: usize) -> Vec<usize> {
    let mut random = fastrand::Rng::with_seed(len as u64);
    let next = |&end: &usize| (end < len).then(|| len.min(end + (random.usize(..1 << 14) >> random.u32(..16))));
    std::iter::successors(Some(0), next).collect()
}
