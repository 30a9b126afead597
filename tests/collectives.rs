//! `Reducer` on the CPU, and the header's collectives in a user's own kernels.

mod common;

use common::monoids::{Chain, Digits};
use reduce_runtime::ndarray::{Array2, Axis, arr1};
use reduce_runtime::ops::LogSumExp;
use reduce_runtime::{ReduceKind, ReduceOp, Reducer, Serial, Team, cuda_header, fold, monoid};

#[test]
fn a_team_keeps_order_and_gives_everyone_the_result() {
    let results = Team::run(8, |team| {
        let rank = team.rank() as u32;
        let mut digits = fold::<Digits>(&[rank + 1], rank.into());
        digits.join_parallel(team);
        (
            digits.finish(),
            team.sum(rank),
            team.min(-f64::from(rank)),
            team.max(if rank == 3 { f32::NAN } else { 0.0 }).is_nan(),
        )
    });
    assert_eq!(results, [(12_345_678, 28, -7.0, true); 8]);
    assert_eq!(Serial.generic(fold::<Digits>(&[4, 2], 0)).finish(), 42);
}

#[test]
fn a_panic_in_one_thread_reaches_the_caller() {
    let run = || Team::run(3, |team| if team.rank() == 1 { panic!("rank one") } else { team.sum(1) });
    assert_eq!(common::panic_of(run), "rank one");
}

/// The greatest element, by an override that branches and loops on what the reducer returns.
#[monoid]
struct Climber(u32);

#[monoid]
impl ReduceOp for Climber {
    type Input = u32;
    type Output = u32;
    const COMMUTATIVE: bool = true;

    fn identity() -> Self {
        Self(0)
    }
    fn accumulate(&mut self, x: u32, _index: u64) {
        self.0 = self.0.max(x);
    }
    fn join(&mut self, later: Self) {
        self.0 = self.0.max(later.0);
    }
    fn finish(self) -> u32 {
        self.0
    }
    fn join_parallel(&mut self, reducer: &mut impl Reducer) {
        let mut level = 0;
        while reducer.sum(u32::from(self.0 > level)) > 0 {
            level += 1;
        }
        while self.0 < level {
            self.0 += 1;
        }
    }
}

#[test]
fn an_override_may_branch_and_loop() {
    let table = Array2::from_shape_fn([3, 128], |(row, column)| (row * (column % 4)) as u32).into_dyn();
    common::assert_each(
        common::reduced_along::<Climber>(table.as_slice().unwrap(), table.view(), &[Axis(1)]),
        arr1(&[0, 3, 6]).into_dyn(),
    );
    common::assert_reduces::<Climber>(table.as_slice().unwrap(), 6);
    let header = cuda_header::<Climber>("Climber").unwrap();
    assert!(
        header.contains("fault, fault)) break;") && header.contains("if (fault) break;"),
        "a fault ends both loops"
    );
}

/// Its loop would never end, but for the fault.
#[monoid]
struct Stuck(u32);

#[monoid]
impl ReduceOp for Stuck {
    type Input = u32;
    const COMMUTATIVE: bool = true;

    fn identity() -> Self {
        Self(0)
    }
    fn accumulate(&mut self, x: u32, _index: u64) {
        self.0 += x;
    }
    fn join(&mut self, later: Self) {
        self.0 += later.0;
    }
    fn join_parallel(&mut self, reducer: &mut impl Reducer) {
        let lanes = &mut *reducer;
        while lanes.max(1 / self.0) < 2 {}
    }
}

#[test]
fn a_fault_ends_the_loop_of_an_override() {
    assert!(common::panic_of(|| Team::run(3, |team| Stuck(0).join_parallel(team))).contains("divide by zero"));
    assert!(reduce_runtime::cuda_source::<Stuck>().contains("if (rt::all_reduce<rt::Or>(reducer"));
    // Only the first lane has a sum that it can divide by.
    #[cfg(feature = "cuda")]
    assert!(matches!(
        common::gpu().reduce::<Stuck>(&common::gpu().upload(&[1]).unwrap()),
        Err(reduce_runtime::Error::Fault(_))
    ));
}

#[test]
fn kinds_are_chosen_at_run_time() {
    for (name, expected) in [("add", 15), ("min", 3), ("max", 7), ("and", 1), ("or", 7), ("xor", 1)] {
        let kind: ReduceKind = name.parse().unwrap();
        assert_eq!((kind.to_string().as_str(), kind.mnemonic()), (name, name));
        assert_eq!(Team::run(3, |team| team.by_kind(kind, [3, 5, 7][team.rank()])), [expected; 3]);
    }
    assert!("mul".parse::<ReduceKind>().unwrap_err().to_string().contains("`mul` is not one of"));
}

#[test]
fn a_name_never_becomes_syntax() {
    for name in ["", "int", "9Lives", "A;B", "Größe", "RT_FN"] {
        assert!(cuda_header::<Digits>(name).unwrap_err().to_string().contains("cannot name"));
    }
}

type Large = Chain<u32, 40>;

fn source() -> String {
    let headers =
        [cuda_header::<Chain>("Small"), cuda_header::<Large>("Large"), cuda_header::<LogSumExp<f32>>("Softmax")];
    headers.map(Result::unwrap).concat() + include_str!("collectives.cu")
}

#[test]
fn headers_concatenate() {
    assert_eq!(source().matches("struct Monoid").count(), 3);
    #[cfg(feature = "nvrtc")]
    for compiler in common::compilers() {
        compiler.cubin(&source()).unwrap_or_else(|error| panic!("{error}"));
    }
}

#[cfg(feature = "nvrtc")]
#[test]
#[ignore = "needs nvcc"]
fn headers_compile_under_nvcc() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("own.cu"), source()).unwrap();
    let flags = ["-std=c++17", "-arch=sm_90", "-Werror=all-warnings", "-c", "own.cu"];
    assert!(std::process::Command::new("nvcc").args(flags).current_dir(folder.path()).status().unwrap().success());
}

#[cfg(feature = "cuda")]
mod on_the_gpu {
    use std::fmt::Debug;

    use reduce_runtime::Value;
    use reduce_runtime::cust::module::Module;
    use reduce_runtime::cust::stream::{Stream, StreamFlags};
    use reduce_runtime::cust::{self, launch};

    use super::*;

    const BLOCKS: [(u32, u32, u32); 15] = [
        (1, 1, 1),
        (2, 1, 1),
        (8, 1, 1),
        (31, 1, 1),
        (32, 1, 1),
        (33, 1, 1),
        (64, 1, 1),
        (65, 1, 1),
        (100, 1, 1),
        (7, 5, 3),
        (257, 1, 1),
        (993, 1, 1),
        (1023, 1, 1),
        (1024, 1, 1),
        (32, 32, 1),
    ];

    /// Runs a kernel on each block shape, and checks its `each` results for every thread.
    fn run<T: Value>(name: &str, blocks: &[(u32, u32, u32)], each: usize, check: impl Fn(usize, Vec<T>)) {
        let (gpu, _context) = (common::gpu(), cust::quick_init().unwrap());
        let module = Module::from_cubin(gpu.compiler().cubin(&source()).unwrap(), &[]).unwrap();
        let (kernel, stream) = (module.get_function(name).unwrap(), Stream::new(StreamFlags::DEFAULT, None).unwrap());
        for &block in blocks {
            let threads = (block.0 * block.1 * block.2) as usize;
            let out = gpu.zeros::<T>(&[each * threads]).unwrap();
            // SAFETY: the kernel takes one pointer, and writes `each` results for every thread.
            unsafe { launch!(kernel<<<1, block, 0, stream>>>(out.address())).unwrap() };
            stream.synchronize().unwrap();
            check(threads, out.to_vec().unwrap());
        }
    }

    fn state_of<M: ReduceOp<Input = u32>>(elements: impl IntoIterator<Item = usize>) -> M {
        let mut state = M::identity();
        elements.into_iter().for_each(|element| state.accumulate(element as u32, element as u64));
        state
    }

    #[test]
    fn every_lane_count_and_stride() {
        let shapes: Vec<_> =
            (0..6).flat_map(|lanes| (0..6 - lanes).map(move |stride| (1 << lanes, 1 << stride))).collect();
        run::<Chain>("lane_groups", &[(32, 1, 1), (96, 1, 1)], 2 * shapes.len(), |threads, out| {
            for (&(lanes, stride), out) in shapes.iter().zip(out.chunks(2 * threads)) {
                for thread in 0..threads {
                    let first = thread & !((lanes - 1) * stride);
                    let expected = state_of::<Chain>((0..lanes).map(|lane| first + lane * stride));
                    assert_eq!((out[thread], out[threads + first]), (expected, expected), "{lanes} lanes by {stride}");
                }
            }
        });
    }

    fn scopes<M: ReduceOp<Input = u32> + PartialEq + Debug>(name: &str) {
        run::<M>(name, &BLOCKS, 5, |threads, out| {
            let (block, vectors) = (state_of::<M>(0..threads), state_of::<M>(0..19 * threads));
            for thread in 0..threads {
                let first = thread / 32 * 32;
                let warp = state_of::<M>(first..threads.min(first + 32));
                let results = [thread, threads + first, 2 * threads + thread, 3 * threads, 4 * threads + thread]
                    .map(|at| out[at]);
                assert_eq!(results, [warp, warp, block, block, vectors], "thread {thread} of {threads}");
            }
        });
    }

    #[test]
    fn warps_and_blocks_of_any_size() {
        scopes::<Chain>("small_scopes");
        scopes::<Large>("large_scopes");
    }

    #[test]
    fn fused_reductions() {
        run::<Chain>("fused", &BLOCKS, 3, |threads, out| {
            assert_eq!(out, [state_of(0..threads), state_of(0..threads), Chain::identity()].repeat(threads));
        });
    }

    #[test]
    fn scalars_by_every_kind() {
        run::<i64>("scalars", &BLOCKS, 16, |threads, out| {
            let narrow = (0..threads as u32).map(|thread| i64::from(thread.wrapping_mul(0x9e37_79b9) as i32 | 1));
            let kinds: [fn(i64, i64) -> i64; 6] =
                [|a, b| a + b, i64::min, i64::max, |a, b| a & b, |a, b| a | b, |a, b| a ^ b];
            let of_narrow = kinds.map(|kind| i64::from(narrow.clone().reduce(kind).unwrap() as i32));
            let of_wide = kinds.map(|kind| narrow.clone().map(|x| x * 1_000_003).reduce(kind).unwrap());
            for (thread, out) in out.chunks(16).enumerate() {
                let rest =
                    [(threads - thread / 32 * 32).min(32), 3 * (threads - 1), threads, 0].map(|count| count as i64);
                assert_eq!(out, [&of_narrow[..], &of_wide, &rest].concat(), "thread {thread} of {threads}");
            }
        });
    }
}
