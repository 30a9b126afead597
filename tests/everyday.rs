//! Monoids from signal processing, finance, genomics, graphics and text, written as they would be without the attribute.

mod common;

use common::{assert_close, assert_gives, assert_reduces};
use reduce_runtime::{ReduceOp, monoid};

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
fn order_book() {
    #[monoid]
    enum Event {
        Trade { price: f64, size: u32 },
        Quote(f64, f64),
        Halt,
    }

    #[monoid]
    #[derive(Default)]
    struct Session {
        notional: f64,
        volume: u64,
        widest: f64,
        halts: u32,
    }

    #[monoid]
    impl ReduceOp for Session {
        type Input = Event;
        type Output = (Option<f64>, f64, u32);
        const COMMUTATIVE: bool = true;

        fn identity() -> Self {
            Default::default()
        }
        fn accumulate(&mut self, event: Event, _index: u64) {
            match event {
                Event::Trade { price, size } => {
                    self.notional += price * size as f64;
                    self.volume += size as u64;
                }
                Event::Quote(bid, ask) if ask > bid => self.widest = self.widest.max(ask - bid),
                Event::Quote(..) => {}
                Event::Halt => self.halts += 1,
            }
        }
        fn join(&mut self, later: Self) {
            self.notional += later.notional;
            self.volume += later.volume;
            self.widest = f64::max(self.widest, later.widest);
            self.halts += later.halts;
        }
        fn finish(self) -> Self::Output {
            ((self.volume > 0).then(|| self.notional / self.volume as f64), self.widest, self.halts)
        }
    }

    let trade = |price, size| Event::Trade { price, size };
    assert_reduces::<Session>(
        &[trade(10.0, 1), Event::Quote(9.0, 9.5), Event::Halt, trade(14.0, 3)],
        (Some(13.0), 0.5, 1),
    );
}

#[test]
fn drawdown() {
    use std::cmp::{max, min};

    #[monoid]
    struct Drawdown {
        high: i64,
        low: i64,
        worst: i64,
    }

    #[monoid]
    impl ReduceOp for Drawdown {
        type Input = i64;
        type Output = i64;

        fn identity() -> Self {
            Self { high: i64::MIN, low: i64::MAX, worst: 0 }
        }
        fn accumulate(&mut self, price: i64, _index: u64) {
            self.high = max(self.high, price);
            self.low = min(self.low, price);
            self.worst = max(self.worst, self.high - price);
        }
        fn join(&mut self, later: Self) {
            self.worst = [self.worst, later.worst, self.high.saturating_sub(later.low)].into_iter().max().unwrap();
            self.high = max(self.high, later.high);
            self.low = min(self.low, later.low);
        }
        fn finish(self) -> i64 {
            self.worst
        }
    }

    assert_reduces::<Drawdown>(&[5, 9, 4, 12, 8, 6, 20], 6);
}

#[test]
fn ledger() {
    use std::ops::{Add, Neg};

    #[monoid]
    #[derive(Debug, Default, PartialEq, PartialOrd)]
    struct Cents(i64);

    #[monoid]
    impl Add for Cents {
        type Output = Cents;
        fn add(self, rhs: Cents) -> Cents {
            Cents(self.0 + rhs.0)
        }
    }

    #[monoid]
    impl Neg for Cents {
        type Output = Cents;
        fn neg(self) -> Cents {
            Cents(-self.0)
        }
    }

    #[monoid]
    impl From<i32> for Cents {
        fn from(cents: i32) -> Self {
            Cents(cents.into())
        }
    }

    #[monoid(input = i32)]
    struct Ledger {
        #[reduce(add)]
        balance: Cents,
        #[reduce(add, filter = |x| x < 0, map = |x| -Cents::from(x))]
        spent: Cents,
    }

    assert_gives::<Ledger, _>(&[500, -120, -30], |all| (all.balance, all.spent), (Cents(350), Cents(150)));
}

#[test]
fn tax_brackets() {
    static EDGES: [f64; 3] = [10_000.0, 40_000.0, 90_000.0];
    const RATES: &[f64] = &[0.0, 0.125, 0.25, 0.5];

    #[monoid(input = f64)]
    struct Tax {
        #[reduce(add, map = |income| income * RATES[EDGES.partition_point(|&edge| edge <= income).min(RATES.len() - 1)])]
        owed: f64,
    }

    assert_gives::<Tax, _>(&[5_000.0, 16_000.0, 100_000.0], |tax| tax.owed, 52_000.0);
}

#[test]
fn portfolio() {
    #[monoid]
    struct Exposure {
        by_sector: [f64; 4],
    }

    #[monoid]
    impl ReduceOp for Exposure {
        type Input = (u8, f64);
        type Output = ([f64; 4], f64);
        const COMMUTATIVE: bool = true;

        fn identity() -> Self {
            Self { by_sector: Default::default() }
        }
        fn accumulate(&mut self, (sector, value): (u8, f64), _index: u64) {
            if let Some(slot) = self.by_sector.get_mut(sector as usize) {
                *slot += value;
            }
        }
        fn join(&mut self, later: Self) {
            self.by_sector = std::array::from_fn(|i| self.by_sector[i] + later.by_sector[i]);
        }
        fn finish(self) -> Self::Output {
            let total: f64 = self.by_sector.iter().sum();
            let weights = self.by_sector.map(|v| v / total);
            (weights, weights.iter().map(|w| w * w).sum())
        }
    }

    assert_reduces::<Exposure>(&[(0, 2.0), (3, 1.0), (9, 5.0), (2, 1.0)], ([0.5, 0.0, 0.25, 0.25], 0.375));
}

#[test]
fn gc_content() {
    #[monoid(input = [u8; 8])]
    struct GcContent {
        #[reduce(add, map = |read| read.iter().filter(|b| matches!(b, b'G' | b'C')).count() as u64)]
        gc: u64,
        #[reduce(add, map = |read| read.iter().any(|b| !b"ACGT".contains(b)) as u64)]
        ambiguous: u64,
    }

    assert_gives::<GcContent, _>(&[*b"ACGTACGT", *b"GGNNCCAT"], |all| (all.gc, all.ambiguous), (8, 1));
}

#[test]
fn kmers() {
    #[monoid]
    const fn code(base: u8) -> Option<usize> {
        match base {
            b'A' => Some(0),
            b'C' => Some(1),
            b'G' => Some(2),
            b'T' => Some(3),
            _ => None,
        }
    }

    #[monoid]
    struct Kmers([u32; 16]);

    #[monoid]
    impl ReduceOp for Kmers {
        type Input = [u8; 6];
        const COMMUTATIVE: bool = true;

        fn identity() -> Self {
            Self([0; 16])
        }
        fn accumulate(&mut self, read: [u8; 6], _index: u64) {
            for kmer in read.windows(2) {
                if let Some(k) = kmer.iter().try_fold(0, |k, &base| Some(k * 4 + code(base)?)) {
                    self.0[k] += 1;
                }
            }
        }
        fn join(&mut self, later: Self) {
            for (a, b) in self.0.iter_mut().zip(&later.0) {
                *a += b;
            }
        }
    }

    assert_gives::<Kmers, _>(&[*b"AAACNT", *b"ACACTT"], |all| [all.0[0], all.0[1], all.0[15]], [2, 3, 1]);
}

#[test]
fn motif() {
    const MOTIF: &[u8] = b"TATA";

    #[monoid]
    fn hamming(a: &[u8], b: &[u8]) -> usize {
        a.iter().zip(b).filter(|(x, y)| x != y).count()
    }

    #[monoid(input = [u8; 8])]
    struct BestMatch {
        #[reduce(min, map = |read| read.windows(MOTIF.len()).map(|w| hamming(w, MOTIF)).min().unwrap())]
        distance: usize,
    }

    assert_gives::<BestMatch, _>(&[*b"GGGGGGGG", *b"GGTACAGG"], |best| best.distance, 1);
}

#[test]
fn phred() {
    #[monoid]
    fn expected_errors(qualities: &[u8]) -> f64 {
        let trimmed = qualities.iter().rposition(|&q| q >= 20).map_or(0, |last| last + 1);
        qualities[..trimmed].iter().map(|&q| 10f64.powf(-(q as f64) / 10.0)).sum()
    }

    #[monoid(input = [u8; 4])]
    struct Errors(#[reduce(add, map = |read| expected_errors(&read))] f64);

    assert_close::<Errors>(&[[10, 20, 2, 2], [30, 3, 3, 3]], |all| all.0, 0.111, 1e-12);
}

#[test]
fn centroid() {
    use std::ops::{AddAssign, Div, Mul, Sub};

    #[monoid]
    #[derive(Debug, Default, Clone, Copy)]
    struct Vec3 {
        x: f32,
        y: f32,
        z: f32,
    }

    #[monoid]
    impl Vec3 {
        const fn new(x: f32, y: f32, z: f32) -> Self {
            Self { x, y, z }
        }

        fn cross(self, o: Self) -> Self {
            Self::new(self.y * o.z - self.z * o.y, self.z * o.x - self.x * o.z, self.x * o.y - self.y * o.x)
        }

        fn length(&self) -> f32 {
            [self.x, self.y, self.z].iter().map(|c| c * c).sum::<f32>().sqrt()
        }
    }

    macro_rules! by_component {
    ($name:ident $method:ident $op:tt) => {
        #[monoid]
        impl $name<f32> for Vec3 {
            type Output = Vec3;
            fn $method(self, k: f32) -> Vec3 {
                Vec3::new(self.x $op k, self.y $op k, self.z $op k)
            }
        }
    };
}
    by_component!(Mul mul *);
    by_component!(Div div /);

    #[monoid]
    impl Sub for Vec3 {
        type Output = Vec3;
        fn sub(self, o: Vec3) -> Vec3 {
            Vec3::new(self.x - o.x, self.y - o.y, self.z - o.z)
        }
    }

    #[monoid]
    impl AddAssign for Vec3 {
        fn add_assign(&mut self, o: Vec3) {
            *self = Vec3::new(self.x + o.x, self.y + o.y, self.z + o.z);
        }
    }

    #[monoid]
    #[derive(Default)]
    struct Centroid {
        weighted: Vec3,
        area: f32,
    }

    #[monoid]
    impl ReduceOp for Centroid {
        type Input = [Vec3; 3];
        type Output = Vec3;
        const COMMUTATIVE: bool = true;

        fn identity() -> Self {
            Self::default()
        }
        fn accumulate(&mut self, triangle: [Vec3; 3], _index: u64) {
            let [a, b, c] = triangle;
            let area = (b - a).cross(c - a).length() / 2.0;
            for &corner in &triangle {
                self.weighted += corner * area / 3.0;
            }
            self.area += area;
        }
        fn join(&mut self, later: Self) {
            self.weighted += later.weighted;
            self.area += later.area;
        }
        fn finish(self) -> Vec3 {
            self.weighted / self.area
        }
    }

    assert_reduces::<Centroid>(
        &[[Vec3::default(), Vec3::new(3.0, 0.0, 0.0), Vec3::new(0.0, 6.0, 0.0)]],
        Vec3::new(1.0, 2.0, 0.0),
    );
}

#[test]
fn transforms() {
    #[monoid]
    #[derive(Debug)]
    struct Mat3([[f32; 3]; 3]);

    #[monoid]
    impl std::ops::Mul for Mat3 {
        type Output = Self;
        fn mul(self, rhs: Self) -> Self {
            use std::array::from_fn;
            Self(from_fn(|i| from_fn(|j| (0..3).map(|k| self.0[i][k] * rhs.0[k][j]).sum())))
        }
    }

    #[monoid]
    impl ReduceOp for Mat3 {
        type Input = (f32, f32);

        fn identity() -> Self {
            Self(core::array::from_fn(|i| core::array::from_fn(|j| if i == j { 1.0 } else { 0.0 })))
        }
        fn accumulate(&mut self, (scale, shift): (f32, f32), _index: u64) {
            *self = *self * Mat3([[scale, 0.0, shift], [0.0, scale, 0.0], [0.0, 0.0, 1.0]]);
        }
        fn join(&mut self, later: Self) {
            *self = *self * later;
        }
    }

    assert_gives::<Mat3, _>(&[(2.0, 1.0), (3.0, 5.0)], |all| all.0[0], [6.0, 0.0, 11.0]);
}

#[test]
fn palette() {
    const PALETTE: [[u8; 3]; 3] = [[0, 0, 0], [255, 0, 0], [255, 255, 255]];

    #[monoid]
    struct PaletteUse([u64; 3]);

    #[monoid]
    impl ReduceOp for PaletteUse {
        type Input = u32;
        const COMMUTATIVE: bool = true;

        fn identity() -> Self {
            Self([0; 3])
        }
        fn accumulate(&mut self, pixel: u32, _index: u64) {
            let [_, rgb @ ..] = pixel.to_be_bytes();
            let distance = |colour: &[u8; 3]| -> u32 {
                colour.iter().zip(rgb).map(|(&a, b)| u32::from(a.abs_diff(b)).pow(2)).sum()
            };
            let (nearest, _) = PALETTE.iter().enumerate().min_by_key(|(_, colour)| distance(colour)).unwrap();
            self.0[nearest] += 1;
        }
        fn join(&mut self, later: Self) {
            (0..3).for_each(|k| self.0[k] += later.0[k]);
        }
    }

    assert_gives::<PaletteUse, _>(&[0x101010, 0xf01010, 0xe00000, 0xffffee], |all| all.0, [1, 2, 1]);
}

#[test]
fn bounds() {
    #[monoid]
    trait Bounded {
        fn corners(&self) -> ([f32; 2], [f32; 2]);

        fn low(&self) -> [f32; 2] {
            self.corners().0
        }
    }

    #[monoid]
    struct Disc {
        centre: [f32; 2],
        radius: f32,
    }

    #[monoid]
    impl Bounded for Disc {
        fn corners(&self) -> ([f32; 2], [f32; 2]) {
            (self.centre.map(|c| c - self.radius), self.centre.map(|c| c + self.radius))
        }
    }

    #[monoid(input = T)]
    struct Bounds<T: Bounded> {
        #[reduce(min, map = |shape| shape.low())]
        low: [f32; 2],
        #[reduce(max, map = |shape| shape.corners().1)]
        high: [f32; 2],
        shape: std::marker::PhantomData<T>,
    }

    let discs = [Disc { centre: [0.0, 1.0], radius: 2.0 }, Disc { centre: [5.0, 0.0], radius: 0.5 }];
    assert_gives::<Bounds<Disc>, _>(&discs, |all| (all.low, all.high), ([-2.0, -1.0], [5.5, 3.0]));
}

#[test]
fn word_count() {
    #[monoid]
    enum Words {
        Empty,
        Text { starts_inside: bool, count: u64, ends_inside: bool },
    }

    #[monoid]
    impl ReduceOp for Words {
        type Input = u8;
        type Output = u64;

        fn identity() -> Self {
            Words::Empty
        }
        fn accumulate(&mut self, byte: u8, _index: u64) {
            let inside = !byte.is_ascii_whitespace();
            self.join(Words::Text { starts_inside: inside, count: inside.into(), ends_inside: inside });
        }
        fn join(&mut self, later: Self) {
            *self = match (*self, later) {
                (Words::Empty, other) | (other, Words::Empty) => other,
                (
                    Words::Text { starts_inside, count: a, ends_inside: left },
                    Words::Text { starts_inside: right, count: b, ends_inside },
                ) => Words::Text { starts_inside, count: a + b - u64::from(left && right), ends_inside },
            };
        }
        fn finish(self) -> u64 {
            if let Words::Text { count, .. } = self { count } else { 0 }
        }
    }

    assert_reduces::<Words>(&b"the quick  brown\nfox ".repeat(50), 200);
}

#[test]
fn entropy() {
    #[monoid]
    struct Entropy {
        counts: [u32; 26],
    }

    #[monoid]
    impl ReduceOp for Entropy {
        type Input = char;
        type Output = f64;
        const COMMUTATIVE: bool = true;

        fn identity() -> Self {
            Self { counts: [0; 26] }
        }
        fn accumulate(&mut self, letter: char, _index: u64) {
            if let Some(digit) = letter.to_digit(36).filter(|&d| d >= 10) {
                self.counts[digit as usize - 10] += 1;
            }
        }
        fn join(&mut self, later: Self) {
            self.counts.iter_mut().zip(later.counts.iter()).for_each(|(a, b)| *a += *b);
        }
        fn finish(self) -> f64 {
            let total = self.counts.iter().sum::<u32>() as f64;
            let shares = self.counts.iter().filter(|&&n| n > 0).map(|&n| n as f64 / total);
            -shares.map(|p| p * p.log2()).sum::<f64>()
        }
    }

    assert_reduces::<Entropy>(&['a', 'A', 'b', '7', 'c', ' '], 1.5);
}

#[test]
fn luhn() {
    #[monoid]
    fn is_valid(number: [u8; 8]) -> bool {
        let (payload, check) = number.split_at(7);
        let digit = |byte: &u8| (byte - b'0') as u32;
        let sum: u32 = payload
            .iter()
            .rev()
            .map(digit)
            .enumerate()
            .map(|(i, d)| if i % 2 == 0 { d * 2 / 10 + d * 2 % 10 } else { d })
            .sum();
        number.iter().all(u8::is_ascii_digit) && (sum + digit(&check[0])) % 10 == 0
    }

    #[monoid(input = [u8; 8])]
    struct ValidCards(#[reduce(add, map = |number| u64::from(is_valid(number)))] u64);

    assert_gives::<ValidCards, _>(&[*b"00000018", *b"00000019", *b"00000059"], |all| all.0, 2);
}

#[test]
fn a_method_is_called_both_ways_in_one_body() {
    #[monoid(input = [f64; 2])]
    struct Peak(#[reduce(add, map = |pair| pair.into_iter().fold(0.0, f64::max) + pair[0].max(9.0))] f64);

    assert_gives::<Peak, _>(&[[1.0, 2.0]], |peak| peak.0, 11.0);
}

#[test]
fn every_character_has_its_width_and_its_class() {
    #[monoid(input = char)]
    struct Text {
        #[reduce(add, map = |letter| letter.len_utf8())]
        bytes: usize,
        #[reduce(add, map = |letter| letter as u32, filter = |letter| letter.is_whitespace())]
        spaces: u32,
    }

    let all = Vec::from_iter('\0'..'\u{10100}');
    let spaces = all.iter().filter(|letter| letter.is_whitespace()).map(|&letter| letter as u32).sum();
    assert_gives::<Text, _>(&all, |text| (text.bytes, text.spaces), (String::from_iter(&all).len(), spaces));
}
