//! Sixteen states, stored as one array per field so that a loop over them vectorises.

use std::mem::MaybeUninit;

use crate::value::{Load, Store, Value};

/// The same on every CPU, so that results do not depend on the width of its vectors.
pub const LANES: usize = 16;

/// Twice the room of the states, since C's layout can be larger than Rust's.
#[repr(C, align(64))]
pub struct Lanes<T>(MaybeUninit<[[T; LANES]; 2]>);

/// Whether lanes suit a type. A large array is faster as it is, where its own loops vectorise.
pub const fn fits_lanes<T: Value>() -> bool {
    T::LAYOUT.size <= 2 * size_of::<T>()
        && (T::LAYOUT.size <= 64 || (T::LAYOUT.size <= 256 && T::LAYOUT.array_bytes <= 32))
}

impl<T: Value> Lanes<T> {
    #[inline(always)]
    pub fn from_fn(value: impl FnMut(usize) -> T) -> Self {
        assert!(fits_lanes::<T>());
        let mut lanes = Self(MaybeUninit::uninit());
        lanes.fill(value);
        lanes
    }

    #[inline(always)]
    pub fn fill(&mut self, mut value: impl FnMut(usize) -> T) {
        for lane in 0..LANES {
            self.set(lane, value(lane));
        }
    }

    #[inline(always)]
    pub fn update(&mut self, change: impl FnMut(&mut T, usize)) {
        self.update_first(LANES, change);
    }

    /// For a short `change`. LLVM would unroll a loop that it can count, and then not vectorise it.
    #[inline(always)]
    pub fn update_briefly(&mut self, change: impl FnMut(&mut T, usize)) {
        self.update_first(std::hint::black_box(LANES).min(LANES), change);
    }

    #[inline(always)]
    fn update_first(&mut self, count: usize, mut change: impl FnMut(&mut T, usize)) {
        for lane in 0..count {
            let mut value = self.get(lane);
            change(&mut value, lane);
            self.set(lane, value);
        }
    }

    /// Copies only the bytes in use.
    ///
    /// # Safety
    ///
    /// `to` is writable, and is not `self`.
    #[inline(always)]
    pub unsafe fn copy(&self, to: *mut Self) {
        // SAFETY: `from_fn` checked that both have this much room.
        unsafe { to.cast::<u8>().copy_from_nonoverlapping(self.0.as_ptr().cast(), T::LAYOUT.size * LANES) }
    }

    #[inline(always)]
    pub fn get(&self, lane: usize) -> T {
        assert!(lane < LANES);
        // SAFETY: `from_fn` checked the room and stored every lane.
        T::load(&mut unsafe { Load::new(self.0.as_ptr().cast(), LANES, lane) })
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, value: T) {
        assert!(lane < LANES);
        // SAFETY: `from_fn` checked the room.
        value.store(&mut unsafe { Store::new(self.0.as_mut_ptr().cast(), LANES, lane) });
    }
}
