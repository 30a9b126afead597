//! The choice of a device at run time.

use super::Input;
use super::executor::{Executor, Plan, Room};
use super::grouping::Runs;
#[cfg(feature = "gpu")]
use crate::Gpu;
use crate::{Cpu, ReduceOp, Result};

/// A [`Device`](crate::Device) that is chosen at run time. It displays as `CPU` or `GPU`.
#[derive(Debug)]
#[non_exhaustive]
#[allow(clippy::large_enum_variant, reason = "a program has one or two")]
pub enum AnyDevice {
    /// The CPU.
    Cpu(Cpu),
    /// A GPU.
    #[cfg(feature = "gpu")]
    Gpu(Gpu),
}

/// The first GPU, if there is one and NVRTC can compile for it, and otherwise the CPU.
///
/// To learn why there is no GPU, or to use one whose kernels were compiled ahead of time, call `Gpu::new`.
pub fn best_device() -> AnyDevice {
    #[cfg(feature = "gpu")]
    if let Some(gpu) = Gpu::new().ok().filter(Gpu::can_compile) {
        return AnyDevice::Gpu(gpu);
    }
    AnyDevice::Cpu(Cpu::new())
}

impl std::fmt::Display for AnyDevice {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(match self {
            Self::Cpu(_) => "CPU",
            #[cfg(feature = "gpu")]
            Self::Gpu(_) => "GPU",
        })
    }
}

// SAFETY: each device vouches for itself.
unsafe impl Executor for AnyDevice {
    unsafe fn execute<M: ReduceOp, I: Input<M::Input>, G: Runs<M>>(
        &self,
        plan: Plan<'_, I, G>,
        room: Room<'_, G::Result>,
    ) -> Result<()> {
        // SAFETY: the caller vouches for the plan and the room.
        unsafe {
            match self {
                Self::Cpu(cpu) => cpu.execute::<M, I, G>(plan, room),
                #[cfg(feature = "gpu")]
                Self::Gpu(gpu) => gpu.execute::<M, I, G>(plan, room),
            }
        }
    }

    #[inline(always)]
    fn fold_short<M: ReduceOp, I: Input<M::Input>>(&self, input: &I, first_index: u64) -> Option<M> {
        match self {
            Self::Cpu(cpu) => cpu.fold_short(input, first_index),
            #[cfg(feature = "gpu")]
            Self::Gpu(_) => None,
        }
    }

    #[cfg(feature = "gpu")]
    fn gpu(&self) -> Option<&Gpu> {
        match self {
            Self::Cpu(_) => None,
            Self::Gpu(gpu) => Some(gpu),
        }
    }
}
