//! The CPU back end: SIMD lanes chosen at run time, and rayon's threads.

pub mod axis;
pub mod bitmap;
mod kernels;
mod lanes;
pub mod reader;
pub mod row;
pub mod segments;
mod threads;
mod transpose;

use pulp::{Arch, Simd};

use self::lanes::has_lanes;
use crate::ReduceOp;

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
