//! One state, or lanes that take each step together. Scans and windows are written once for both.

use crate::ReduceOp;
use crate::cpu::Cpu;
use crate::cpu::kernels::inlined;
use crate::cpu::lanes::{Lanes, is_small};
use crate::monoid::unroll::unrolled_range;

/// What takes a step: so many lanes, at a level.
#[derive(Clone, Copy, Debug)]
pub struct Team {
    pub cpu: Cpu,
    pub lanes: usize,
}

/// Lanes are large, so every method changes them in place.
pub trait Lockstep<M: ReduceOp>: Sized {
    fn from_fn(state: impl FnMut(usize) -> M) -> Self;

    fn get(&self, lane: usize) -> M;

    fn set(&mut self, lane: usize, state: M);

    fn copy_from(&mut self, other: &Self);

    fn update(&mut self, lanes: usize, change: impl FnMut(&mut M, usize));

    /// As [`Lanes::advance`].
    fn advance(&mut self, lanes: usize, count: usize, step: impl FnMut(&mut M, usize, usize));

    /// Runs a whole loop of steps, and [`Self::run`] a leaf of them. One of the two enters the CPU's level: the loop for one
    /// state, whose leaves are too short to call, and each leaf for lanes.
    fn run_loop<T>(cpu: Cpu, steps: impl FnMut() -> T) -> T;

    /// `written` is what else the kernel writes. As parameters, the two are known to lie apart from all that it reads.
    fn run<W>(&mut self, cpu: Cpu, written: W, kernel: impl FnMut(&mut Self, W));

    #[inline(always)]
    fn identity() -> Self {
        Self::from_fn(inlined!(|_| M::identity()))
    }

    #[inline(always)]
    fn join(&mut self, team: Team, later: &Self) {
        self.run(
            team.cpu,
            (),
            inlined!(move |states: &mut Self, ()| states
                .update(team.lanes, inlined!(move |state: &mut M, lane| state.join(later.get(lane))))),
        );
    }
}

#[derive(Debug)]
pub struct One<M>(pub M);

impl<M: ReduceOp> Lockstep<M> for One<M> {
    #[inline(always)]
    fn from_fn(mut state: impl FnMut(usize) -> M) -> Self {
        Self(state(0))
    }

    #[inline(always)]
    fn get(&self, _: usize) -> M {
        self.0
    }

    #[inline(always)]
    fn set(&mut self, _: usize, state: M) {
        self.0 = state;
    }

    #[inline(always)]
    fn copy_from(&mut self, other: &Self) {
        self.0 = other.0;
    }

    #[inline(always)]
    fn update(&mut self, _: usize, mut change: impl FnMut(&mut M, usize)) {
        change(&mut self.0, 0);
    }

    #[inline(always)]
    fn advance(&mut self, _: usize, count: usize, mut step: impl FnMut(&mut M, usize, usize)) {
        // A local stays in registers while results are written.
        let (mut state, mut done) = (self.0, 0);
        while const { is_small::<M>() } && count - done >= 4 {
            unrolled_range(0, 4, inlined!(|k| step(&mut state, 0, done + k)));
            done += 4;
        }
        for k in done..count {
            step(&mut state, 0, k);
        }
        self.0 = state;
    }

    #[inline(always)]
    fn run_loop<T>(cpu: Cpu, steps: impl FnMut() -> T) -> T {
        cpu.run_scalar::<M, _>(steps)
    }

    #[inline(always)]
    fn run<W>(&mut self, _: Cpu, written: W, mut kernel: impl FnMut(&mut Self, W)) {
        kernel(self, written);
    }
}

impl<M: ReduceOp, const N: usize> Lockstep<M> for Lanes<M, N> {
    #[inline(always)]
    fn from_fn(state: impl FnMut(usize) -> M) -> Self {
        Self::from_fn(state)
    }

    #[inline(always)]
    fn get(&self, lane: usize) -> M {
        self.get(lane)
    }

    #[inline(always)]
    fn set(&mut self, lane: usize, state: M) {
        self.set(lane, state);
    }

    #[inline(always)]
    fn copy_from(&mut self, other: &Self) {
        // SAFETY: the two references are to different lanes.
        unsafe { other.copy(self) };
    }

    #[inline(always)]
    fn update(&mut self, lanes: usize, change: impl FnMut(&mut M, usize)) {
        self.update_first(Self::busy(lanes), change);
    }

    #[inline(always)]
    fn advance(&mut self, lanes: usize, count: usize, step: impl FnMut(&mut M, usize, usize)) {
        self.advance(lanes, count, step);
    }

    #[inline(always)]
    fn run_loop<T>(_: Cpu, mut steps: impl FnMut() -> T) -> T {
        steps()
    }

    #[inline(always)]
    fn run<W>(&mut self, cpu: Cpu, written: W, kernel: impl FnMut(&mut Self, W)) {
        cpu.run_on(self, written, kernel);
    }
}
