//! Sums, counts and bitwise folds.

use std::marker::PhantomData;

use crate::{Bits, Float, Number, ReduceOp, Reducer, Value, monoid};

/// [`Sum`](super::Sum) for real numbers.
#[monoid]
#[derive(Debug)]
pub struct Sum<T: Number, A: Number>(A, PhantomData<T>);

#[monoid]
impl<T: Number, A: Number> ReduceOp for Sum<T, A> {
    type Input = T;
    type Output = A;
    const COMMUTATIVE: bool = true;

    fn identity() -> Self {
        Self(A::ZERO, PhantomData)
    }
    fn accumulate(&mut self, x: T, _index: u64) {
        self.0 += x.cast();
    }
    fn join(&mut self, later: Self) {
        self.0 += later.0;
    }
    fn finish(self) -> A {
        self.0
    }
    fn join_parallel(&mut self, reducer: &mut impl Reducer) {
        self.0 = reducer.sum(self.0);
    }
}

macro_rules! bitwise {
    ($($(#[$doc:meta])* $name:ident from $identity:ident by $operator:tt;)*) => {$(
        $(#[$doc])*
        #[monoid]
        #[derive(Debug)]
        pub struct $name<T: Bits>(T);

        #[monoid]
        impl<T: Bits> ReduceOp for $name<T> {
            type Input = T;
            type Output = T;
            const COMMUTATIVE: bool = true;

            fn identity() -> Self {
                Self(T::$identity)
            }
            fn accumulate(&mut self, x: T, _index: u64) {
                self.0 $operator x;
            }
            fn join(&mut self, later: Self) {
                self.0 $operator later.0;
            }
            fn finish(self) -> T {
                self.0
            }
        }
    )*};
}

bitwise! {
    /// The bits that every element has; for `bool`, whether all are true.
    And from ALL by &=;
    /// The bits that any element has; for `bool`, whether one is true.
    Or from NONE by |=;
    /// The bits that an odd number of elements have.
    Xor from NONE by ^=;
}

/// The number of elements.
#[monoid]
#[derive(Debug)]
pub struct Count<T: Value>(u64, PhantomData<T>);

#[monoid]
impl<T: Value> ReduceOp for Count<T> {
    type Input = T;
    type Output = u64;
    const COMMUTATIVE: bool = true;

    fn identity() -> Self {
        Self(0, PhantomData)
    }
    fn accumulate(&mut self, _x: T, _index: u64) {
        self.0 += 1;
    }
    fn join(&mut self, later: Self) {
        self.0 += later.0;
    }
    fn finish(self) -> u64 {
        self.0
    }
}

/// A sum that carries its rounding error, which makes it about as accurate as twice the precision.
#[monoid]
#[derive(Debug)]
pub struct CompensatedSum<T: Number> {
    sum: T::Real,
    error: T::Real,
}

#[monoid]
impl<T: Number> CompensatedSum<T> {
    fn add(&mut self, x: T::Real) {
        let sum = self.sum + x;
        let from_x = sum - self.sum;
        self.error += (self.sum - (sum - from_x)) + (x - from_x);
        self.sum = sum;
    }
}

#[monoid]
impl<T: Number> ReduceOp for CompensatedSum<T> {
    type Input = T;
    type Output = T::Real;
    const COMMUTATIVE: bool = true;

    fn identity() -> Self {
        Self { sum: T::Real::ZERO, error: T::Real::ZERO }
    }
    fn accumulate(&mut self, x: T, _index: u64) {
        self.add(x.cast());
    }
    fn join(&mut self, later: Self) {
        self.error += later.error;
        self.add(later.sum);
    }
    fn finish(self) -> T::Real {
        if self.error.is_finite() { self.sum + self.error } else { self.sum }
    }
}

/// [`Norm2`](super::Norm2) for real numbers.
#[monoid]
#[derive(Debug)]
pub struct Norm2<T: Number> {
    /// Sums of squares of tiny elements scaled up, of ordinary ones, and of huge ones scaled down.
    tiny: f64,
    ordinary: f64,
    huge: f64,
    input: PhantomData<T>,
}

/// Within this factor of one, a sum of 2^64 squares neither overflows nor underflows.
const ORDINARY: f64 = f64::from_bits((1023 + 450) << 52);
const SCALE: f64 = f64::from_bits((1023 + 600) << 52);

#[monoid]
impl<T: Number> ReduceOp for Norm2<T> {
    type Input = T;
    type Output = T::Real;
    const COMMUTATIVE: bool = true;

    fn identity() -> Self {
        Self { tiny: 0.0, ordinary: 0.0, huge: 0.0, input: PhantomData }
    }
    fn accumulate(&mut self, x: T, _index: u64) {
        let x = x.cast::<f64>();
        if Self::IS_ALWAYS_ORDINARY {
            self.ordinary = x.mul_add(x, self.ordinary);
            return;
        }
        let (is_tiny, is_huge) = (x.abs() < 1.0 / ORDINARY, x.abs() > ORDINARY);
        let tiny = (if is_tiny { x } else { 0.0 }) * SCALE;
        let ordinary = if is_tiny || is_huge { 0.0 } else { x };
        let huge = (if is_huge { x } else { 0.0 }) / SCALE;
        self.tiny = tiny.mul_add(tiny, self.tiny);
        self.ordinary = ordinary.mul_add(ordinary, self.ordinary);
        self.huge = huge.mul_add(huge, self.huge);
    }
    fn join(&mut self, later: Self) {
        self.tiny += later.tiny;
        self.ordinary += later.ordinary;
        self.huge += later.huge;
    }
    fn finish(self) -> T::Real {
        self.over(1.0)
    }
}

#[monoid]
impl<T: Number> Norm2<T> {
    /// Every integer and every float narrower than `f64` is ordinary.
    const IS_ALWAYS_ORDINARY: bool = T::Real::MANTISSA_DIGITS < f64::MANTISSA_DIGITS || !T::IS_FLOAT;

    /// The norm divided by `divisor`, even where the norm itself would overflow.
    pub(super) fn over(&self, divisor: f64) -> T::Real {
        let ordinary = self.ordinary.sqrt() / divisor;
        if Self::IS_ALWAYS_ORDINARY || ordinary.is_nan() {
            return ordinary.cast();
        }
        (self.tiny.sqrt() / divisor / SCALE).hypot(ordinary).hypot(self.huge.sqrt() / divisor * SCALE).cast()
    }
}
