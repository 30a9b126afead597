//! Monoids from signal processing.

use reduce_runtime::{ReduceOp, monoid};

use crate::common::{assert_close, assert_gives, assert_reduces};

#[test]
fn fir_energy() {
    const TAPS: [f32; 4] = [0.1, 0.4, 0.4, 0.1];

    /// The energy of frames after a low-pass filter.
    #[monoid(input = [f32; 8])]
    struct FirEnergy {
        #[reduce(add, map = |frame| frame.windows(4).map(|w| w.iter().zip(TAPS.iter()).map(|(x, t)| x * t).sum::<f32>().powi(2)).sum::<f32>())]
        energy: f32,
    }

    assert_close::<FirEnergy>(&[[2.0; 8]; 3], |all| all.energy.into(), 60.0, 1e-6);
}

#[test]
fn zero_crossings() {
    #[monoid]
    #[derive(Default)]
    struct ZeroCrossings {
        ends: Option<(bool, bool)>,
        count: u64,
    }

    #[monoid]
    impl ReduceOp for ZeroCrossings {
        type Input = f32;
        type Output = u64;

        fn identity() -> Self {
            Self::default()
        }
        fn accumulate(&mut self, x: f32, _index: u64) {
            let sign = x >= 0.0;
            self.join(Self { ends: Some((sign, sign)), count: 0 });
        }
        fn join(&mut self, later: Self) {
            let crosses = self.ends.zip(later.ends).is_some_and(|((_, a), (b, _))| a != b);
            self.count += later.count + crosses as u64;
            self.ends = match (self.ends, later.ends) {
                (Some((first, _)), Some((_, last))) => Some((first, last)),
                (a, b) => a.or(b),
            };
        }
        fn finish(self) -> u64 {
            self.count
        }
    }

    assert_reduces::<ZeroCrossings>(&[1.0, -1.0, -2.0].repeat(100), 199);
}

#[test]
fn dft_bins() {
    use std::f64::consts::TAU;

    #[monoid]
    struct DftBins<const K: usize> {
        bins: [(f64, f64); K],
    }

    #[monoid]
    impl<const K: usize> ReduceOp for DftBins<K> {
        type Input = f64;
        type Output = (usize, f64);
        const COMMUTATIVE: bool = true;

        fn identity() -> Self {
            Self { bins: [(0.0, 0.0); K] }
        }
        fn accumulate(&mut self, x: f64, index: u64) {
            for (k, (re, im)) in self.bins.iter_mut().enumerate() {
                let (sin, cos) = (TAU * k as f64 * index as f64 / 16.0).sin_cos();
                *re += x * cos;
                *im -= x * sin;
            }
        }
        fn join(&mut self, later: Self) {
            self.bins.iter_mut().zip(later.bins).for_each(|(a, b)| {
                a.0 += b.0;
                a.1 += b.1;
            });
        }
        fn finish(self) -> (usize, f64) {
            let (peak, &(re, im)) = self
                .bins
                .iter()
                .enumerate()
                .max_by(|(_, a), (_, b)| a.0.hypot(a.1).partial_cmp(&b.0.hypot(b.1)).unwrap())
                .unwrap();
            (peak, im.atan2(re).to_degrees().round())
        }
    }

    assert_reduces::<DftBins<4>>(&(0..64).map(|k| (TAU * f64::from(k) / 8.0).sin()).collect::<Vec<_>>(), (2, -90.0));
}

#[test]
fn pcm_peak() {
    #[monoid]
    fn decibels(frame: [u8; 4]) -> f32 {
        let loudest = frame.chunks_exact(2).map(|b| i16::from_le_bytes([b[0], b[1]]).unsigned_abs()).max().unwrap_or(0);
        20.0 * (loudest as f32 / 32768.0).log(10.0)
    }

    #[monoid(input = [u8; 4])]
    struct PcmPeak(#[reduce(max, map = decibels)] f32);

    assert_close::<PcmPeak>(&[[0, 0x40, 1, 0], [2, 0, 0, 0]], |peak| peak.0.into(), -6.0206, 1e-5);
}

#[test]
fn a_method_is_called_both_ways_in_one_body() {
    #[monoid(input = [f64; 2])]
    struct Peak(#[reduce(add, map = |pair| pair.into_iter().fold(0.0, f64::max) + pair[0].max(9.0))] f64);

    assert_gives::<Peak, _>(&[[1.0, 2.0]], |peak| peak.0, 11.0);
}
