//! Lets the CPU fold each monoid of a tuple by the kernel that suits it.

use crate::ReduceOp;

/// Some elements that are in cache, and so cost little to read again.
pub trait Folder<Input> {
    /// Their state.
    fn fold<M: ReduceOp<Input = Input>>(&self) -> M;
}
