//! Room on the stack for values of any size.
//!
//! Bodies take states and elements by value, and a debug build copies them at every call. Work on large values
//! therefore moves to a stack that is sized for them. Only the pages that it touches use memory.

use crate::ReduceOp;

/// Values up to this size fit a default thread, however deeply rayon nests its jobs.
const SMALL_BYTES: usize = 512;

/// More copies than a chain of calls keeps alive, and room for everything else.
const COPIES: usize = 512;
const BASE_BYTES: usize = 4 << 20;

/// Everything that a monoid's calls hold.
pub(crate) type Values<M> = (M, <M as ReduceOp>::Input, <M as ReduceOp>::Output);

/// Runs `work`, which holds values of the types in `Held`.
#[inline(always)]
pub(crate) fn with_room_for<Held, R>(work: impl FnOnce() -> R) -> R {
    if const { size_of::<Held>() <= SMALL_BYTES } { work() } else { with_room(COPIES * size_of::<Held>(), work) }
}

/// Runs a translation, which holds each const of a body by value.
pub(crate) fn with_room_to_describe<R>(work: impl FnOnce() -> R) -> R {
    with_room(256 << 20, work)
}

/// Runs `work` with at least so many bytes of stack.
#[inline(never)]
fn with_room<R>(bytes: usize, work: impl FnOnce() -> R) -> R {
    let (mut work, mut result) = (Some(work), None);
    switch(BASE_BYTES + bytes, &mut || result = work.take().map(|work| work()));
    result.expect("the work has run")
}

#[cfg(not(all(windows, target_arch = "aarch64")))]
fn switch(bytes: usize, work: &mut dyn FnMut()) {
    use corosensei::stack::DefaultStack;

    /// A larger stack gives its pages back after each use.
    const KEPT_BYTES: usize = 128 << 20;
    thread_local! {
        /// Mapping a stack and touching its pages costs far more than a short fold.
        static IDLE: std::cell::RefCell<Vec<(usize, DefaultStack)>> = const { std::cell::RefCell::new(Vec::new()) };
    }
    let idle = IDLE.try_with(|idle| idle.borrow_mut().pop()).ok().flatten().filter(|(size, _)| *size >= bytes);
    let new = || (bytes, DefaultStack::new(bytes).expect("there is address space for a stack"));
    let (size, mut stack) = idle.unwrap_or_else(new);
    corosensei::on_stack(&mut stack, work);
    if size <= KEPT_BYTES {
        let _ = IDLE.try_with(|idle| idle.borrow_mut().push((size, stack)));
    }
}

/// `corosensei` has no port to Windows on Arm.
#[cfg(all(windows, target_arch = "aarch64"))]
fn switch(_: usize, work: &mut dyn FnMut()) {
    work();
}
