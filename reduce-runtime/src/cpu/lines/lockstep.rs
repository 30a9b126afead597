//! One state, or sixteen that take each step together. Scans and windows are written once for both.

use std::mem::MaybeUninit;

use crate::ReduceOp;
use crate::cpu::Cpu;
use crate::cpu::kernels::inlined;
use crate::cpu::lanes::{LANES, Lanes, is_small};

pub trait Lockstep<M: ReduceOp>: Sized {
    /// A result of each state.
    type Outputs;

    fn from_fn(state: impl FnMut(usize) -> M) -> Self;

    fn get(&self, lane: usize) -> M;

    fn update(&mut self, change: impl FnMut(&mut M, usize));

    /// Writes the results.
    fn finish(&self, outputs: &mut MaybeUninit<Self::Outputs>);

    /// Runs a whole loop of steps, and [`Self::run`] one of them. One of the two enters the CPU's level: the loop for one
    /// state, whose steps are too short to call, and each step for sixteen.
    fn run_loop<T>(cpu: Cpu, steps: impl FnMut() -> T) -> T;

    fn run<R: Copy, T>(cpu: Cpu, reader: R, kernel: impl FnMut(R) -> T) -> T;

    #[inline(always)]
    fn identity() -> Self {
        Self::from_fn(inlined!(|_| M::identity()))
    }

    fn copied(&self) -> Self;

    /// The join of these states with each of `later` in turn.
    #[inline(always)]
    fn joined(&self, cpu: Cpu, later: &[&Self]) -> Self {
        let kernel = inlined!(move |()| {
            let mut states = self.copied();
            for later in later {
                states.update(inlined!(|state: &mut M, lane| state.join(later.get(lane))));
            }
            states
        });
        Self::run(cpu, (), kernel)
    }
}

#[derive(Debug)]
pub struct One<M>(pub M);

impl<M: ReduceOp> Lockstep<M> for One<M> {
    type Outputs = M::Output;

    #[inline(always)]
    fn from_fn(mut state: impl FnMut(usize) -> M) -> Self {
        Self(state(0))
    }

    #[inline(always)]
    fn get(&self, _: usize) -> M {
        self.0
    }

    #[inline(always)]
    fn update(&mut self, mut change: impl FnMut(&mut M, usize)) {
        change(&mut self.0, 0);
    }

    #[inline(always)]
    fn finish(&self, output: &mut MaybeUninit<M::Output>) {
        output.write(self.0.finish());
    }

    #[inline(always)]
    fn run_loop<T>(cpu: Cpu, steps: impl FnMut() -> T) -> T {
        cpu.run_scalar::<M, _>(steps)
    }

    #[inline(always)]
    fn run<R: Copy, T>(_: Cpu, reader: R, mut kernel: impl FnMut(R) -> T) -> T {
        kernel(reader)
    }

    #[inline(always)]
    fn copied(&self) -> Self {
        Self(self.0)
    }
}

impl<M: ReduceOp> Lockstep<M> for Lanes<M> {
    type Outputs = [MaybeUninit<M::Output>; LANES];

    #[inline(always)]
    fn from_fn(state: impl FnMut(usize) -> M) -> Self {
        Self::from_fn(state)
    }

    #[inline(always)]
    fn get(&self, lane: usize) -> M {
        self.get(lane)
    }

    #[inline(always)]
    fn update(&mut self, change: impl FnMut(&mut M, usize)) {
        if const { is_small::<M>() } { self.update_uncounted(change) } else { self.update(change) }
    }

    #[inline(always)]
    fn finish(&self, outputs: &mut MaybeUninit<Self::Outputs>) {
        self.finish(outputs.write([MaybeUninit::uninit(); LANES]));
    }

    #[inline(always)]
    fn run_loop<T>(_: Cpu, mut steps: impl FnMut() -> T) -> T {
        steps()
    }

    #[inline(always)]
    fn run<R: Copy, T>(cpu: Cpu, reader: R, kernel: impl FnMut(R) -> T) -> T {
        cpu.run(reader, kernel)
    }

    #[inline(always)]
    fn copied(&self) -> Self {
        let mut copy = MaybeUninit::uninit();
        // SAFETY: the copy is a local, and lanes need no byte that is not in use.
        unsafe {
            self.copy(copy.as_mut_ptr());
            copy.assume_init()
        }
    }
}
