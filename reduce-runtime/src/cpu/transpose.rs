//! Turns a run of elements for each lane into a row of lanes for each element.

use std::mem::MaybeUninit;

use super::Cpu;
use super::lanes::LANES;
use crate::{TILE, Value};

/// `[k][lane]`, on cache lines of its own.
#[derive(Debug)]
#[repr(C, align(64))]
pub struct Square<T>([[MaybeUninit<T>; LANES]; TILE]);

/// Copies `from[lane * lane_step + k * element_step]` to `to[k][lane]`, for each `k < count`.
///
/// # Safety
///
/// Those elements exist, `count <= TILE`, and `to` is writable.
#[inline(always)]
pub unsafe fn transpose<T: Value>(
    cpu: Cpu,
    from: *const T,
    lane_step: isize,
    element_step: isize,
    count: usize,
    to: *mut Square<T>,
) {
    let to = to.cast::<T>();
    // SAFETY: each branch reads only the elements that the caller vouches for. Plain values have no
    // padding for a vector to hold, and `cpu` stands for the instructions.
    unsafe {
        if T::LAYOUT.is_plain && element_step == 1 {
            #[cfg(target_arch = "x86_64")]
            match size_of::<T>() {
                4 if count == TILE && cpu.has_avx512() => return avx512::fours(from.cast(), lane_step, to.cast()),
                4 if count >= 4 && cpu.avx2().is_some() => {
                    return avx2::fours(from.cast(), lane_step, count, to.cast());
                }
                8 if count >= 2 && cpu.avx2().is_some() => {
                    return avx2::eights(from.cast(), lane_step, count, to.cast());
                }
                _ => {}
            }
            if size_of::<T>() <= 4 && count == TILE {
                return by_zipping(from, lane_step, to);
            }
        }
        let _ = cpu;
        gather(from, lane_step, element_step, count, to);
    }
}

#[inline(never)]
unsafe fn gather<T: Copy>(from: *const T, lane_step: isize, element_step: isize, count: usize, to: *mut T) {
    for k in 0..count {
        for lane in 0..LANES {
            // SAFETY: see `transpose`.
            unsafe {
                to.add(k * LANES + lane).write(*from.offset(lane as isize * lane_step + k as isize * element_step))
            };
        }
    }
}

/// Four perfect shuffles transpose a square of 16, and every vector unit can interleave.
#[inline(never)]
unsafe fn by_zipping<T: Copy>(from: *const T, lane_step: isize, to: *mut T) {
    const HALF: usize = LANES * TILE / 2;

    #[inline(never)]
    fn shuffle<T: Copy>(from: &[[T; HALF]; 2], to: &mut [[MaybeUninit<T>; 2]; HALF]) {
        for (position, pair) in to.iter_mut().enumerate() {
            *pair = [MaybeUninit::new(from[0][position]), MaybeUninit::new(from[1][position])];
        }
    }

    let mut spare = MaybeUninit::<Square<T>>::uninit();
    let spare = spare.as_mut_ptr().cast::<T>();
    // SAFETY: see `transpose`. The two squares are distinct, and each step fills the one that the next reads.
    unsafe {
        for lane in 0..LANES {
            to.add(lane * TILE).copy_from_nonoverlapping(from.offset(lane as isize * lane_step), TILE);
        }
        for _ in 0..2 {
            shuffle::<T>(&*to.cast(), &mut *spare.cast());
            shuffle::<T>(&*spare.cast(), &mut *to.cast());
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod avx512 {
    use std::arch::x86_64::*;

    use super::LANES;

    /// Each vector is loaded as two halves, which leaves one shuffle that crosses its quarters.
    #[inline]
    #[target_feature(enable = "avx512f")]
    pub unsafe fn fours(from: *const f32, lane_step: isize, to: *mut f32) {
        for k in [0, 8] {
            // SAFETY: see `transpose`.
            unsafe {
                let half = |lane: usize| _mm256_loadu_pd(from.offset(lane as isize * lane_step).add(k).cast());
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
                    _mm512_storeu_ps(to.add((k + row) * LANES), _mm512_shuffle_f32x4::<0x88>(low[row], high[row]));
                    _mm512_storeu_ps(to.add((k + row + 4) * LANES), _mm512_shuffle_f32x4::<0xdd>(low[row], high[row]));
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

    use super::LANES;

    /// For a `count` of 4 or more.
    #[inline]
    #[target_feature(enable = "avx2")]
    pub unsafe fn fours(from: *const f32, lane_step: isize, count: usize, to: *mut f32) {
        for block in 0..count.div_ceil(4) {
            let k = (block * 4).min(count - 4);
            for first in [0, 8] {
                // SAFETY: see `transpose`.
                unsafe {
                    let at = |lane: usize| from.offset((first + lane) as isize * lane_step).add(k);
                    let load = |lane| _mm256_loadu2_m128(at(lane + 4), at(lane));
                    let (a, b, c, d) = (load(0), load(1), load(2), load(3));
                    let (ab_low, ab_high) = (_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b));
                    let (cd_low, cd_high) = (_mm256_unpacklo_ps(c, d), _mm256_unpackhi_ps(c, d));
                    let store = |row: usize, lanes| _mm256_storeu_ps(to.add((k + row) * LANES + first), lanes);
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
    pub unsafe fn eights(from: *const f64, lane_step: isize, count: usize, to: *mut f64) {
        for block in 0..count.div_ceil(2) {
            let k = (block * 2).min(count - 2);
            for first in [0, 4, 8, 12] {
                // SAFETY: see `transpose`.
                unsafe {
                    let at = |lane: usize| from.offset((first + lane) as isize * lane_step).add(k);
                    let (a, b) = (_mm256_loadu2_m128d(at(2), at(0)), _mm256_loadu2_m128d(at(3), at(1)));
                    _mm256_storeu_pd(to.add(k * LANES + first), _mm256_unpacklo_pd(a, b));
                    _mm256_storeu_pd(to.add((k + 1) * LANES + first), _mm256_unpackhi_pd(a, b));
                }
            }
        }
    }
}
