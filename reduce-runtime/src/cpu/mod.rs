//! The CPU back end: SIMD lanes chosen at run time, and rayon's threads.

pub mod axis;
pub mod bitmap;
mod gather;
pub mod group;
mod kernels;
mod lanes;
pub mod large;
mod levels;
pub mod lines;
pub mod map;
pub mod places;
pub mod reader;
pub mod row;
pub mod scan;
pub mod segments;
mod threads;
mod transpose;
pub mod window;

use pulp::Arch;

use self::kernels::inlined;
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

    /// Runs a kernel at this level. NEON is aarch64's baseline.
    #[inline(always)]
    fn run<R, T>(self, reader: R, mut kernel: impl FnMut(R) -> T) -> T {
        self.run_on(reader, (), inlined!(move |reader, ()| kernel(reader)))
    }

    /// The same with two parameters.
    #[inline(always)]
    fn run_on<A, B, T>(self, a: A, b: B, kernel: impl FnMut(A, B) -> T) -> T {
        self.above_baseline(a, b, kernel).unwrap_or_else(|(a, b, kernel)| levels::baseline::run(a, b, kernel))
    }

    /// The same as [`Self::run`], with another form of the kernel for the baseline.
    #[inline(always)]
    fn run_or<R, T>(self, reader: R, kernel: impl FnMut(R, ()) -> T, baseline: impl FnMut(R, ()) -> T) -> T {
        self.above_baseline(reader, (), kernel)
            .unwrap_or_else(|(reader, ..)| levels::baseline::run(reader, (), baseline))
    }

    #[inline(always)]
    fn above_baseline<A, B, T, K: FnMut(A, B) -> T>(self, a: A, b: B, kernel: K) -> Result<T, (A, B, K)> {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            // SAFETY: `pulp` has detected the level's features.
            Arch::V4(level) => Ok(unsafe { levels::avx512::run(level, a, b, kernel) }),
            #[cfg(target_arch = "x86_64")]
            // SAFETY: as above.
            Arch::V3(level) => Ok(unsafe { levels::avx2::run(level, a, b, kernel) }),
            _ => Err((a, b, kernel)),
        }
    }

    /// For a kernel that takes one state of a table at a time. As the parameter, the table lies apart from the input.
    #[inline(always)]
    fn run_on_table<M: ReduceOp, S, T>(self, table: S, mut kernel: impl FnMut(S) -> T) -> T {
        let kernel = inlined!(move |table, ()| kernel(table));
        #[cfg(target_arch = "x86_64")]
        if const { has_lanes::<M>() } {
            return match self.avx2() {
                // SAFETY: `pulp` has detected the level's features.
                Some(level) => unsafe { levels::avx2::run(level, table, (), kernel) },
                None => levels::baseline::run(table, (), kernel),
            };
        }
        self.run_on(table, (), kernel)
    }

    /// For a kernel that takes one state at a time. With AVX-512, a small state would wait on masks
    /// where a branch is predicted. Such a kernel can be very short, and `pulp` passes its closure in registers.
    #[inline(always)]
    fn run_scalar<M: ReduceOp, T>(self, mut kernel: impl FnMut() -> T) -> T {
        #[cfg(target_arch = "x86_64")]
        if const { has_lanes::<M>() }
            && let Some(avx2) = self.avx2()
        {
            return pulp::Simd::vectorize(avx2, Kernel(kernel));
        }
        let kernel = inlined!(move |(), ()| kernel());
        if const { has_lanes::<M>() } { levels::baseline::run((), (), kernel) } else { self.run_on((), (), kernel) }
    }
}

/// `pulp` would call a closure as an `FnOnce`, through a shim that is not inlined and so loses the level.
#[cfg(target_arch = "x86_64")]
struct Kernel<F>(F);

#[cfg(target_arch = "x86_64")]
impl<T, F: FnMut() -> T> pulp::WithSimd for Kernel<F> {
    type Output = T;

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(mut self, _: S) -> T {
        (self.0)()
    }
}
