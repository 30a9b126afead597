//! Turns a run of elements for each lane into a row of lanes for each element.

use std::mem::MaybeUninit;

use super::Cpu;
use super::lanes::LANES;
use super::reader::Starts;
use crate::{TILE, Value};

/// `[k][lane]`, on cache lines of its own.
#[derive(Debug)]
#[repr(C, align(64))]
pub struct Square<T>(pub(super) [[MaybeUninit<T>; LANES]; TILE]);

/// Where the run of each lane begins.
#[derive(Clone, Copy, Debug)]
pub struct Origins<T, S> {
    pub first: *const T,
    pub starts: S,
    pub lane_step: isize,
}

impl<T, S: Starts> Origins<T, S> {
    #[inline(always)]
    fn of(self, lane: usize) -> *const T {
        self.first.wrapping_offset(self.starts.of(lane) as isize * self.lane_step)
    }

    /// For a type of the same size.
    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    fn cast<U>(self) -> Origins<U, S> {
        Origins { first: self.first.cast(), starts: self.starts, lane_step: self.lane_step }
    }
}

/// Copies element `k` of each lane's run to `to[k * pitch + lane]`, for each `k < count`.
///
/// # Safety
///
/// Those elements exist, `count <= TILE`, and those places are writable and lie apart from them.
#[inline(always)]
pub unsafe fn transpose<T: Value, S: Starts>(
    cpu: Cpu,
    from: Origins<T, S>,
    element_step: isize,
    count: usize,
    to: *mut T,
    pitch: isize,
) {
    // SAFETY: each branch reads only the elements that the caller vouches for. Plain values have no
    // padding for a vector to hold, and `cpu` stands for the instructions.
    unsafe {
        if T::LAYOUT.is_plain && element_step == 1 {
            #[cfg(target_arch = "x86_64")]
            match size_of::<T>() {
                4 if count == TILE && cpu.has_avx512() => return avx512::fours(from.cast(), to.cast(), pitch),
                4 if count >= 4 && cpu.avx2().is_some() => return avx2::fours(from.cast(), count, to.cast(), pitch),
                8 if count >= 4 && cpu.has_avx512() => return avx512::eights(from.cast(), count, to.cast(), pitch),
                8 if count >= 2 && cpu.avx2().is_some() => return avx2::eights(from.cast(), count, to.cast(), pitch),
                _ => {}
            }
            if size_of::<T>() <= 4 && count == TILE {
                return by_zipping(from, to, pitch);
            }
        }
        let _ = cpu;
        by_copying(from, element_step, count, to, pitch);
    }
}

#[inline(never)]
unsafe fn by_copying<T: Copy>(
    from: Origins<T, impl Starts>,
    element_step: isize,
    count: usize,
    to: *mut T,
    pitch: isize,
) {
    for k in 0..count as isize {
        for lane in 0..LANES {
            // SAFETY: see `transpose`.
            unsafe { to.offset(k * pitch).add(lane).write(*from.of(lane).offset(k * element_step)) };
        }
    }
}

/// Four perfect shuffles transpose a square of 16, and every vector unit can interleave.
#[inline(never)]
unsafe fn by_zipping<T: Copy>(from: Origins<T, impl Starts>, to: *mut T, pitch: isize) {
    const HALF: usize = LANES * TILE / 2;

    #[inline(never)]
    fn shuffle<T: Copy>(from: &[[T; HALF]; 2], to: &mut [[MaybeUninit<T>; 2]; HALF]) {
        for (position, pair) in to.iter_mut().enumerate() {
            *pair = [MaybeUninit::new(from[0][position]), MaybeUninit::new(from[1][position])];
        }
    }

    let mut squares = [const { MaybeUninit::<Square<T>>::uninit() }; 2];
    let [own, spare] = squares.each_mut().map(|square| square.as_mut_ptr().cast::<T>());
    // SAFETY: see `transpose`. The two squares are distinct, and each step fills the one that the next reads.
    unsafe {
        for lane in 0..LANES {
            own.add(lane * TILE).copy_from_nonoverlapping(from.of(lane), TILE);
        }
        for _ in 0..2 {
            shuffle::<T>(&*own.cast(), &mut *spare.cast());
            shuffle::<T>(&*spare.cast(), &mut *own.cast());
        }
        for k in 0..TILE {
            to.offset(k as isize * pitch).copy_from_nonoverlapping(own.add(k * LANES), LANES);
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod avx512 {
    use std::arch::x86_64::*;

    use super::{Origins, Starts};

    /// Each vector is loaded as two halves, which leaves one shuffle that crosses its quarters.
    #[inline]
    #[target_feature(enable = "avx512f")]
    pub unsafe fn fours(from: Origins<f32, impl Starts>, to: *mut f32, pitch: isize) {
        for k in [0, 8] {
            // SAFETY: see `transpose`.
            unsafe {
                let half = |lane: usize| _mm256_loadu_pd(from.of(lane).add(k).cast());
                let load = |lane| {
                    _mm512_castpd_ps(_mm512_insertf64x4::<1>(_mm512_castpd256_pd512(half(lane)), half(lane + 4)))
                };
                let quarters = |first| {
                    let (a, b, c, d) = (load(first), load(first + 1), load(first + 2), load(first + 3));
                    let (ab_low, ab_high) = (_mm512_unpacklo_ps(a, b), _mm512_unpackhi_ps(a, b));
                    let (cd_low, cd_high) = (_mm512_unpacklo_ps(c, d), _mm512_unpackhi_ps(c, d));
                    [
                        _mm512_shuffle_ps::<0x44>(ab_low, cd_low),
                        _mm512_shuffle_ps::<0xee>(ab_low, cd_low),
                        _mm512_shuffle_ps::<0x44>(ab_high, cd_high),
                        _mm512_shuffle_ps::<0xee>(ab_high, cd_high),
                    ]
                };
                let (low, high) = (quarters(0), quarters(8));
                for row in 0..4 {
                    _mm512_storeu_ps(
                        to.offset((k + row) as isize * pitch),
                        _mm512_shuffle_f32x4::<0x88>(low[row], high[row]),
                    );
                    _mm512_storeu_ps(
                        to.offset((k + row + 4) as isize * pitch),
                        _mm512_shuffle_f32x4::<0xdd>(low[row], high[row]),
                    );
                }
            }
        }
    }

    /// The same for a `count` of 4 or more. A last, short block overlaps the one before it.
    #[inline]
    #[target_feature(enable = "avx512f")]
    pub unsafe fn eights(from: Origins<f64, impl Starts>, count: usize, to: *mut f64, pitch: isize) {
        for block in 0..count.div_ceil(4) {
            let k = (block * 4).min(count - 4);
            for first in [0, 8] {
                // SAFETY: see `transpose`.
                unsafe {
                    let half = |lane: usize| _mm256_loadu_pd(from.of(first + lane).add(k));
                    let load = |lane| _mm512_insertf64x4::<1>(_mm512_castpd256_pd512(half(lane)), half(lane + 2));
                    let (a, b, c, d) = (load(0), load(1), load(4), load(5));
                    let store =
                        |row: usize, lanes| _mm512_storeu_pd(to.offset((k + row) as isize * pitch).add(first), lanes);
                    let (even, odd) = (
                        (_mm512_unpacklo_pd(a, b), _mm512_unpacklo_pd(c, d)),
                        (_mm512_unpackhi_pd(a, b), _mm512_unpackhi_pd(c, d)),
                    );
                    store(0, _mm512_shuffle_f64x2::<0x88>(even.0, even.1));
                    store(1, _mm512_shuffle_f64x2::<0x88>(odd.0, odd.1));
                    store(2, _mm512_shuffle_f64x2::<0xdd>(even.0, even.1));
                    store(3, _mm512_shuffle_f64x2::<0xdd>(odd.0, odd.1));
                }
            }
        }
    }
}

/// Each vector is loaded as two halves, from two lanes, which saves the shuffles that cross halves.
/// A last, short block overlaps the one before it.
#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;

    use super::{Origins, Starts};

    /// For a `count` of 4 or more.
    #[inline]
    #[target_feature(enable = "avx2")]
    pub unsafe fn fours(from: Origins<f32, impl Starts>, count: usize, to: *mut f32, pitch: isize) {
        for block in 0..count.div_ceil(4) {
            let k = (block * 4).min(count - 4);
            for first in [0, 8] {
                // SAFETY: see `transpose`.
                unsafe {
                    let at = |lane: usize| from.of(first + lane).add(k);
                    let load = |lane| _mm256_loadu2_m128(at(lane + 4), at(lane));
                    let (a, b, c, d) = (load(0), load(1), load(2), load(3));
                    let (ab_low, ab_high) = (_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b));
                    let (cd_low, cd_high) = (_mm256_unpacklo_ps(c, d), _mm256_unpackhi_ps(c, d));
                    let store =
                        |row: usize, lanes| _mm256_storeu_ps(to.offset((k + row) as isize * pitch).add(first), lanes);
                    store(0, _mm256_shuffle_ps::<0x44>(ab_low, cd_low));
                    store(1, _mm256_shuffle_ps::<0xee>(ab_low, cd_low));
                    store(2, _mm256_shuffle_ps::<0x44>(ab_high, cd_high));
                    store(3, _mm256_shuffle_ps::<0xee>(ab_high, cd_high));
                }
            }
        }
    }

    /// For a `count` of 2 or more.
    #[inline]
    #[target_feature(enable = "avx2")]
    pub unsafe fn eights(from: Origins<f64, impl Starts>, count: usize, to: *mut f64, pitch: isize) {
        for block in 0..count.div_ceil(2) {
            let k = (block * 2).min(count - 2);
            for first in [0, 4, 8, 12] {
                // SAFETY: see `transpose`.
                unsafe {
                    let at = |lane: usize| from.of(first + lane).add(k);
                    let (a, b) = (_mm256_loadu2_m128d(at(2), at(0)), _mm256_loadu2_m128d(at(3), at(1)));
                    _mm256_storeu_pd(to.offset(k as isize * pitch).add(first), _mm256_unpacklo_pd(a, b));
                    _mm256_storeu_pd(to.offset((k + 1) as isize * pitch).add(first), _mm256_unpackhi_pd(a, b));
                }
            }
        }
    }
}
