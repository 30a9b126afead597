//! Monoids that several test files use. The integer ones are exact, and notice a wrong index.

use reduce_runtime::{ReduceOp, Scalar, monoid, ops};

#[monoid(input = f32)]
#[derive(Debug)]
pub struct Summary {
    #[reduce(add)]
    pub total: f32,
    #[reduce(max, map = |x| x.abs())]
    pub peak: f32,
    #[reduce(add, map = |x| u64::from(x < 0.0))]
    pub negatives: u64,
    #[reduce(filter = |x| x.is_finite())]
    pub spread: ops::Welford<f32>,
}

#[monoid]
#[derive(Debug)]
pub struct Ema {
    decay: f32,
    value: f32,
}

#[monoid]
impl ReduceOp for Ema {
    type Input = f32;
    type Output = f32;

    fn identity() -> Self {
        Self { decay: 1.0, value: 0.0 }
    }
    fn accumulate(&mut self, x: f32, _index: u64) {
        self.decay *= 0.99;
        self.value = self.value * 0.99 + 0.01 * x;
    }
    fn join(&mut self, later: Self) {
        self.decay *= later.decay;
        self.value = self.value * later.decay + later.value;
    }
    fn finish(self) -> f32 {
        self.value
    }
}

#[monoid]
#[derive(Debug, PartialEq)]
pub struct Digits {
    pub value: u64,
    pub scale: u64,
}

#[monoid]
impl ReduceOp for Digits {
    type Input = u32;
    type Output = u64;

    fn identity() -> Self {
        Self { value: 0, scale: 1 }
    }
    fn accumulate(&mut self, digit: u32, _index: u64) {
        self.join(Self { value: digit.into(), scale: 10 });
    }
    fn join(&mut self, later: Self) {
        *self = Self { value: self.value * later.scale + later.value, scale: self.scale * later.scale };
    }
    fn finish(self) -> u64 {
        self.value
    }
}

#[monoid]
pub fn mixed(x: u64, index: u64) -> u64 {
    let bits = (x + 1) * 0x9e37_79b9_7f4a_7c15 + index * 0xbf58_476d_1ce4_e5b9;
    (bits ^ bits >> 29) * 0x94d0_49bb_1331_11eb
}

/// Any order, with `8 N` bytes of state.
#[monoid]
#[derive(Debug, PartialEq)]
pub struct Checksum<T: Scalar = u32, const N: usize = 1>([u64; N], std::marker::PhantomData<T>);

#[monoid]
impl<T: Scalar, const N: usize> ReduceOp for Checksum<T, N> {
    type Input = T;
    type Output = [u64; N];
    const COMMUTATIVE: bool = true;

    fn identity() -> Self {
        Self([0; N], std::marker::PhantomData)
    }
    fn accumulate(&mut self, x: T, index: u64) {
        self.0[index as usize % N] += mixed(x.cast(), index);
    }
    fn join(&mut self, later: Self) {
        for k in 0..N {
            self.0[k] += later.0[k];
        }
    }
    fn finish(self) -> [u64; N] {
        self.0
    }
}

/// In order, with `16 N` bytes of state: a polynomial hash for each class of indices.
#[monoid]
#[derive(Debug, PartialEq)]
pub struct Chain<T: Scalar = u32, const N: usize = 1>([(u64, u64); N], std::marker::PhantomData<T>);

#[monoid]
impl<T: Scalar, const N: usize> ReduceOp for Chain<T, N> {
    type Input = T;

    fn identity() -> Self {
        Self([(0, 1); N], std::marker::PhantomData)
    }
    fn accumulate(&mut self, x: T, index: u64) {
        let (hash, scale) = self.0[index as usize % N];
        self.0[index as usize % N] = (hash * 1_000_003 + mixed(x.cast(), index), scale * 1_000_003);
    }
    fn join(&mut self, later: Self) {
        for k in 0..N {
            self.0[k] = (self.0[k].0 * later.0[k].1 + later.0[k].0, self.0[k].1 * later.0[k].1);
        }
    }
}
