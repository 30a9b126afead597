//! States that are stored as one array per field so that a loop over them vectorises.

use std::marker::PhantomData;
use std::mem::MaybeUninit;

use super::kernels::inlined;
use crate::ReduceOp;
use crate::monoid::reducer::joined;
use crate::monoid::unroll::unrolled_range;
use crate::monoid::value::{Load, Store, Value};

/// The same on every CPU, so that results do not depend on the width of its vectors.
pub const LANES: usize = 16;

/// LLVM would unroll a short loop that it can count, and then not vectorise it. Of this number it
/// knows only that no lane is left over.
#[inline(always)]
fn uncounted_lanes() -> usize {
    std::hint::black_box(LANES) & LANES
}

/// The first of `count` things, which are 16 or more, in a strip of 16. A last, narrow strip overlaps the one before it.
#[inline(always)]
pub fn first_of(strip: usize, count: usize) -> usize {
    (strip * LANES).min(count - LANES)
}

/// The lanes of a band, whose loops take as many of them as there are columns.
pub const BAND: usize = 4 * LANES;

/// Twice the room of the states, since C's layout can be larger than Rust's. So a move costs twice what `copy_from` does.
#[repr(C, align(64))]
pub struct Lanes<T, const N: usize = LANES>(MaybeUninit<[[T; N]; 2]>);

/// Whether lanes suit a type. A large array is faster as it is, where its own loops vectorise.
const fn fits_lanes<T: Value>() -> bool {
    T::LAYOUT.size <= 2 * size_of::<T>()
        && (T::LAYOUT.size <= 64 || (T::LAYOUT.size <= 256 && T::LAYOUT.array_bytes <= 32))
}

pub const fn has_lanes<M: ReduceOp>() -> bool {
    fits_lanes::<M>() && size_of::<M::Input>() <= 64
}

/// Whether a state is so small that absorbing an element is likely to take an instruction or two.
pub const fn is_small<M: ReduceOp>() -> bool {
    size_of::<M>() <= 8
}

/// Whether moving an element is likely to cost more than absorbing it.
pub const fn is_cheap<M: ReduceOp>() -> bool {
    is_small::<M>() && !M::__OWN_TILE
}

/// The fewest lanes that are faster than one state, though the others idle.
pub const fn fewest_lanes<M: ReduceOp>() -> usize {
    // A monoid that tests elements first does so since a step costs more than the test.
    if is_cheap::<M>() && !M::__IGNORES_ANY { 10 } else { 4 }
}

/// Whether a step is likely to cost less than the states' trip through memory.
const fn is_light<M: ReduceOp>() -> bool {
    size_of::<M>() <= 32 && !M::__OWN_TILE
}

impl<T: Value, const N: usize> Lanes<T, N> {
    #[inline(always)]
    pub fn from_fn(value: impl FnMut(usize) -> T) -> Self {
        assert!(fits_lanes::<T>());
        let mut lanes = Self(MaybeUninit::uninit());
        lanes.fill(value);
        lanes
    }

    #[inline(always)]
    pub fn fill(&mut self, mut value: impl FnMut(usize) -> T) {
        for lane in 0..N {
            self.set(lane, value(lane));
        }
    }

    #[inline(always)]
    pub fn update_first(&mut self, count: usize, mut change: impl FnMut(&mut T, usize)) {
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
        unsafe { to.cast::<u8>().copy_from_nonoverlapping(self.0.as_ptr().cast(), T::LAYOUT.size * N) }
    }

    #[inline(always)]
    pub fn get(&self, lane: usize) -> T {
        assert!(lane < N);
        // SAFETY: `from_fn` checked the room and stored every lane.
        T::load(&mut unsafe { Load::in_lane::<T>(self.0.as_ptr().cast(), N, lane) })
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, value: T) {
        assert!(lane < N);
        // SAFETY: `from_fn` checked the room.
        value.store(&mut unsafe { Store::in_lane::<T>(self.0.as_mut_ptr().cast(), N, lane) });
    }
}

impl<T: Value> Lanes<T> {
    #[inline(always)]
    pub fn update(&mut self, change: impl FnMut(&mut T, usize)) {
        self.update_first(LANES, change);
    }

    /// For a `change` so short that the loop needs [`uncounted_lanes`].
    #[inline(always)]
    pub fn update_uncounted(&mut self, change: impl FnMut(&mut T, usize)) {
        self.update_first(uncounted_lanes(), change);
    }
}

impl<M: ReduceOp, const N: usize> Lanes<M, N> {
    /// The bound of a loop over so many lanes. Only a band can have idle ones.
    #[inline(always)]
    pub fn busy(lanes: usize) -> usize {
        match N {
            LANES if is_light::<M>() => uncounted_lanes(),
            LANES => LANES,
            _ => lanes.min(N),
        }
    }

    /// Gives each of so many lanes `count` steps in turn. `step` gets the lane and the number of the step.
    #[inline(always)]
    pub fn advance(&mut self, lanes: usize, count: usize, mut step: impl FnMut(&mut M, usize, usize)) {
        let (lanes, mut done) = (Self::busy(lanes), 0);
        // A band's step is long enough as it is.
        if const { is_light::<M>() && N == LANES } {
            while count - done >= 4 {
                self.update_first(
                    lanes,
                    inlined!(|state: &mut M, lane| unrolled_range(0, 4, inlined!(|k| step(state, lane, done + k)))),
                );
                done += 4;
            }
        }
        for k in done..count {
            self.update_first(lanes, inlined!(|state: &mut M, lane| step(state, lane, k)));
        }
    }
}

impl<M: ReduceOp> Lanes<M> {
    /// Writes the first 16 outputs.
    #[inline(always)]
    pub fn finish(&self, outputs: &mut [MaybeUninit<M::Output>]) {
        if const { size_of::<M::Output>() > 64 } {
            return self.finish_into(&mut outputs[..LANES]);
        }
        // LLVM vectorises into an array that it knows to lie apart from the lanes.
        let mut finished = [MaybeUninit::uninit(); LANES];
        self.finish_into(&mut finished);
        outputs[..LANES].copy_from_slice(&finished);
    }

    #[inline(always)]
    fn finish_into(&self, outputs: &mut [MaybeUninit<M::Output>]) {
        for (lane, output) in outputs.iter_mut().enumerate().take(uncounted_lanes()) {
            output.write(self.get(lane).finish());
        }
    }
}

/// Lends `work` room for so many lanes. An aligned allocation costs as much as a short reduction, so a few use the stack.
#[inline(always)]
pub fn with_room_for_lanes<T, R>(count: usize, work: impl FnOnce(*mut Lanes<T>) -> R) -> R {
    let (mut near, mut far) = (MaybeUninit::<Lanes<[u8; 512]>>::uninit(), Vec::new());
    if count * size_of::<Lanes<T>>() > size_of_val(&near) || align_of::<T>() > align_of_val(&near) {
        far.reserve_exact(count);
    }
    work(if far.capacity() > 0 { far.as_mut_ptr() } else { near.as_mut_ptr().cast() })
}

/// Like [`Lanes`], for a few hundred states that start with no value.
#[repr(C, align(64))]
pub struct LaneBuffer<T>(MaybeUninit<[u8; BUFFER_BYTES]>, PhantomData<T>);

const BUFFER_BYTES: usize = 32 << 10;

impl<T: Value> LaneBuffer<T> {
    /// At least 128 for a type that suits lanes. With 256, the fields would share the cache's sets.
    pub const PLACES: usize = match BUFFER_BYTES / T::LAYOUT.size / LANES * LANES {
        fitting @ ..272 => fitting,
        _ => 272,
    };

    #[inline(always)]
    pub fn new() -> Self {
        assert!(fits_lanes::<T>());
        Self(MaybeUninit::uninit(), PhantomData)
    }

    /// # Safety
    ///
    /// The place has been set.
    #[inline(always)]
    pub unsafe fn get(&self, place: usize) -> T {
        // SAFETY: the caller vouches for the value.
        T::load(&mut unsafe { Load::in_lane::<T>(self.0.as_ptr().cast(), Self::PLACES, place) })
    }

    /// # Safety
    ///
    /// `place` is below [`Self::PLACES`].
    #[inline(always)]
    pub unsafe fn set(&mut self, place: usize, value: T) {
        // SAFETY: `PLACES` values fit the bytes.
        value.store(&mut unsafe { Store::in_lane::<T>(self.0.as_mut_ptr().cast(), Self::PLACES, place) });
    }

    /// # Safety
    ///
    /// The 16 places from `first` on are below [`Self::PLACES`].
    #[inline(always)]
    pub unsafe fn put(&mut self, first: usize, lanes: &Lanes<T>) {
        for lane in 0..LANES {
            // SAFETY: the caller vouches for the place.
            unsafe { self.set(first + lane, lanes.get(lane)) };
        }
    }
}

impl<M: ReduceOp> LaneBuffer<M> {
    /// Gives up to 16 lanes the join of two neighbours each.
    ///
    /// # Safety
    ///
    /// The places of the pairs, from `first` on, have been set.
    #[inline(always)]
    pub unsafe fn join_pairs(&self, first: usize, pairs: usize, lanes: &mut Lanes<M>) {
        for pair in 0..std::hint::black_box(pairs).min(LANES) {
            // SAFETY: the caller vouches for the places.
            lanes.set(pair, unsafe { joined(self.get(first + 2 * pair), self.get(first + 2 * pair + 1)) });
        }
    }
}
