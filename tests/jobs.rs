//! Jobs that users would write, each against an answer that shares no code with it. Top-k and the
//! histogram are built-ins, in `built_ins.rs`.

mod common;

use common::{assert_close, assert_reduces, reduced, seeded};
use reduce_runtime::{ReduceOp, monoid};

/// Where a lexer for quoted strings ends, from each state that it could start in.
#[monoid]
struct Lexer([Place; 3]);

#[monoid]
#[derive(Debug, PartialEq)]
enum Place {
    Outside,
    Inside,
    Escaped,
}

#[monoid]
impl ReduceOp for Lexer {
    type Input = u8;
    type Output = Place;

    fn identity() -> Self {
        Self([Place::Outside, Place::Inside, Place::Escaped])
    }
    fn accumulate(&mut self, byte: u8, _index: u64) {
        for place in &mut self.0 {
            *place = match (*place, byte) {
                (Place::Outside, b'"') | (Place::Escaped, _) => Place::Inside,
                (Place::Inside, b'"') => Place::Outside,
                (Place::Inside, b'\\') => Place::Escaped,
                (same, _) => same,
            };
        }
    }
    fn join(&mut self, later: Self) {
        for place in &mut self.0 {
            *place = later.0[*place as usize];
        }
    }
    fn finish(self) -> Place {
        self.0[0]
    }
}

#[test]
fn a_dfa_over_bytes() {
    for len in 40_000..40_012 {
        let text = seeded(len, |random| b"ab \\\""[random.usize(..5)]);
        let (mut is_inside, mut is_escaped) = (false, false);
        for &byte in &text {
            is_inside ^= byte == b'"' && !is_escaped;
            is_escaped = is_inside && byte == b'\\' && !is_escaped;
        }
        assert_reduces::<Lexer>(
            &text,
            [Place::Outside, Place::Inside, Place::Escaped][usize::from(is_inside) + usize::from(is_escaped)],
        );
    }
}

const PRIME: u64 = (1 << 61) - 1;

#[monoid]
fn times(a: u64, b: u64) -> u64 {
    (u128::from(a) * u128::from(b) % u128::from(PRIME)) as u64
}

#[monoid]
struct ModularHash {
    hash: u64,
    power: u64,
}

#[monoid]
impl ReduceOp for ModularHash {
    type Input = u8;
    type Output = u64;

    fn identity() -> Self {
        Self { hash: 0, power: 1 }
    }
    fn accumulate(&mut self, byte: u8, _index: u64) {
        self.join(Self { hash: byte.into(), power: 257 });
    }
    fn join(&mut self, later: Self) {
        self.hash = (times(self.hash, later.power) + later.hash) % PRIME;
        self.power = times(self.power, later.power);
    }
    fn finish(self) -> u64 {
        self.hash
    }
}

#[test]
fn a_modular_hash() {
    let text = seeded(100_003, |random| random.u8(..));
    let hash = text.iter().fold(0, |hash, &byte| (hash * 257 + u128::from(byte)) % u128::from(PRIME));
    assert_reduces::<ModularHash>(&text, hash as u64);
}

#[monoid]
struct Drawdown {
    high: f64,
    low: f64,
    worst: f64,
}

#[monoid]
impl ReduceOp for Drawdown {
    type Input = f64;
    type Output = f64;

    fn identity() -> Self {
        Self { high: 0.0, low: f64::INFINITY, worst: 1.0 }
    }
    fn accumulate(&mut self, price: f64, _index: u64) {
        self.join(Self { high: price, low: price, ..Self::identity() });
    }
    fn join(&mut self, later: Self) {
        self.worst = self.worst.min(later.worst).min(later.low / self.high);
        (self.high, self.low) = (self.high.max(later.high), self.low.min(later.low));
    }
    fn finish(self) -> f64 {
        1.0 - self.worst
    }
}

#[test]
fn maximum_drawdown() {
    let (mut price, mut peak, mut worst) = (100.0, 0f64, 0f64);
    let prices = seeded(100_003, |random| {
        price *= 1.0 + (random.f64() - 0.5) / 100.0;
        peak = peak.max(price);
        worst = worst.max(1.0 - price / peak);
        price
    });
    assert_reduces::<Drawdown>(&prices, worst);
}

/// The normal equations of a plane.
#[monoid(input = ([f64; 2], f64))]
struct Regression {
    #[reduce(add, map = |([a, b], y)| outer([1.0, a, b], [1.0, a, b, y]))]
    sums: [[f64; 4]; 3],
}

#[monoid]
fn outer<const ROWS: usize, const COLUMNS: usize>(left: [f64; ROWS], right: [f64; COLUMNS]) -> [[f64; COLUMNS]; ROWS] {
    let mut products = [right; ROWS];
    for (row, factor) in products.iter_mut().zip(left) {
        for product in row {
            *product *= factor;
        }
    }
    products
}

#[test]
fn a_regression() {
    let points = seeded(50_001, |random| [random.f64(), random.f64()])
        .into_iter()
        .map(|[a, b]| ([a, b], 2.0 - 3.0 * a + 0.5 * b));
    let slope = |Regression { mut sums }| {
        for (pivot, other) in [(0, 1), (0, 2), (2, 1)] {
            sums[other] =
                std::array::from_fn(|k| sums[other][k] - sums[pivot][k] * sums[other][pivot] / sums[pivot][pivot]);
        }
        sums[1][3] / sums[1][1]
    };
    assert_close::<Regression>(&points.collect::<Vec<_>>(), slope, -3.0, 1e-12);
}

/// One query of attention: values, weighted by the softmax of their scores.
#[monoid]
struct Attention {
    max: f32,
    weight: f32,
    values: [f32; 64],
}

#[monoid]
impl ReduceOp for Attention {
    type Input = (f32, [f32; 64]);
    type Output = [f32; 64];
    const COMMUTATIVE: bool = true;

    fn identity() -> Self {
        Self { max: f32::MIN, weight: 0.0, values: [0.0; 64] }
    }
    fn accumulate(&mut self, (score, values): Self::Input, _index: u64) {
        self.join(Self { max: score, weight: 1.0, values });
    }
    fn join(&mut self, later: Self) {
        let max = self.max.max(later.max);
        let (own, other) = ((self.max - max).exp(), (later.max - max).exp());
        for (value, added) in self.values.iter_mut().zip(later.values) {
            *value = *value * own + added * other;
        }
        *self = Self { max, weight: self.weight * own + later.weight * other, ..*self };
    }
    fn finish(mut self) -> [f32; 64] {
        for value in &mut self.values {
            *value /= self.weight;
        }
        self.values
    }
}

#[test]
fn online_softmax_with_a_wide_accumulator() {
    let keys = seeded(5003, |random| (random.f32() * 20.0 + 500.0, std::array::from_fn(|_| random.f32())));
    let weights: Vec<_> = keys.iter().map(|key| f64::from(key.0 - 500.0).exp()).collect();
    for (back_end, values) in reduced::<Attention>(&keys) {
        for (k, value) in values.into_iter().enumerate() {
            let expected = keys.iter().zip(&weights).map(|(key, weight)| f64::from(key.1[k]) * weight).sum::<f64>()
                / weights.iter().sum::<f64>();
            assert!((f64::from(value) - expected).abs() < 1e-5, "on {back_end}: {value}, not {expected}");
        }
    }
}
