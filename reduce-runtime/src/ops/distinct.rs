//! The approximate number of distinct elements: HyperLogLog, with Ertl's estimator, which needs no table of biases.

use std::f64::consts::LN_2;
use std::marker::PhantomData;

use crate::{Number, ReduceOp, monoid};

/// Estimates the number of distinct elements in `REGISTERS` bytes, which must be at least 16.
///
/// The relative standard error is about `1.04 / sqrt(REGISTERS)`, so 1.6% by default. Every NaN counts as one value, and
/// so do the two zeros. The hash is fixed, so states from any machine or release can be joined.
#[monoid]
#[derive(Debug, PartialEq)]
pub struct ApproxDistinct<T: Number, const REGISTERS: usize = 4096> {
    /// For the hashes that fall to each register, one more than the most leading zeros that any has.
    registers: [u8; REGISTERS],
    input: PhantomData<T>,
}

/// The bits of a hash that do not choose its register.
const RANKED_BITS: usize = 32;

/// A bijection in which each bit of the result depends on every bit of `x`. Shifts by 32 cost a GPU nothing.
#[monoid]
fn mixed(x: u64) -> u64 {
    let x = x + 0x9e37_79b9_7f4a_7c15;
    let x = (x ^ x >> 32) * 0xd6e8_feb8_6659_fd93;
    let x = (x ^ x >> 32) * 0xd6e8_feb8_6659_fd93;
    x ^ x >> 32
}

#[monoid]
fn hash<T: Number>(x: T) -> u64 {
    if T::IS_FLOAT {
        // Adding zero turns -0 into +0.
        return mixed(if x.is_nan() { u64::MAX } else { (x.cast::<T::Real>() + Number::ZERO).to_bits().cast() });
    }
    if T::__RANGE > 64 { mixed(mixed((x.cast::<u128>() >> 64) as u64) + x.cast::<u64>()) } else { mixed(x.cast()) }
}

#[monoid]
impl<T: Number, const REGISTERS: usize> ApproxDistinct<T, REGISTERS> {
    const COUNT: u64 = {
        assert!(REGISTERS >= 16, "`ApproxDistinct` needs at least 16 registers");
        REGISTERS as u64
    };

    /// The estimate, which is zero for no elements.
    pub fn estimate(&self) -> u64 {
        let mut counts = [0u32; RANKED_BITS + 2];
        for k in 0..REGISTERS {
            counts[usize::from(self.registers[k]).min(RANKED_BITS + 1)] += 1;
        }
        let (all, mut sum) = (Self::COUNT as f64, 0.0);
        for rank in (1..RANKED_BITS + 2).rev() {
            sum = 0.5 * (sum + f64::from(counts[rank]));
        }
        sum += all * for_empty(f64::from(counts[0]) / all);
        (all * all / (2.0 * LN_2 * sum)).round() as u64
    }
}

/// What a share of empty registers adds to the sum, for each register: `x + Σ x^(2^k) 2^(k - 1)`.
#[monoid]
fn for_empty(share: f64) -> f64 {
    let (mut power, mut weight, mut sum) = (share, 1.0, share);
    for _ in 0..64 {
        power *= power;
        sum += power * weight;
        weight *= 2.0;
    }
    sum
}

#[monoid]
impl<T: Number, const REGISTERS: usize> ReduceOp for ApproxDistinct<T, REGISTERS> {
    type Input = T;
    const COMMUTATIVE: bool = true;

    fn identity() -> Self {
        Self { registers: [0; REGISTERS], input: PhantomData }
    }
    fn accumulate(&mut self, x: T, _index: u64) {
        let hash = hash(x);
        let register = (((hash >> RANKED_BITS) * Self::COUNT) >> (64 - RANKED_BITS)) as usize;
        let rank = (hash as u32).leading_zeros() as u8 + 1;
        self.registers[register] = self.registers[register].max(rank);
    }
    fn join(&mut self, later: Self) {
        for k in 0..REGISTERS {
            self.registers[k] = self.registers[k].max(later.registers[k]);
        }
    }
}
