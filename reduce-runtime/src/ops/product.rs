//! Products. A float's exponent is kept apart, so that no partial product overflows or underflows.

use std::marker::PhantomData;

use super::scaling::{Working, bias, field_of, from_field, two_to};
use crate::{Float, Number, ReduceOp, TILE, TileIndices, monoid};

/// [`Product`](super::Product) for real numbers.
#[monoid]
#[derive(Debug)]
pub struct Product<T: Number, A: Number>(A::__Either<IntegerProduct<T, A>, FloatProduct<T, A>>);

#[monoid]
impl<T: Number, A: Number> ReduceOp for Product<T, A> {
    type Input = T;
    type Output = A;
    const COMMUTATIVE: bool = true;
    const __OWN_TILE: bool = A::IS_FLOAT;

    fn identity() -> Self {
        Self(ReduceOp::identity())
    }
    fn accumulate(&mut self, x: T, index: u64) {
        self.0.accumulate(x, index);
    }
    fn join(&mut self, later: Self) {
        self.0.join(later.0);
    }
    fn finish(self) -> A {
        self.0.finish()
    }
    fn fold_tile(tile: [T; TILE], indices: TileIndices) -> Self {
        Self(ReduceOp::fold_tile(tile, indices))
    }
}

#[monoid]
#[derive(Debug)]
struct IntegerProduct<T: Number, A: Number>(A, PhantomData<T>);

#[monoid]
impl<T: Number, A: Number> ReduceOp for IntegerProduct<T, A> {
    type Input = T;
    type Output = A;

    fn identity() -> Self {
        Self(A::ONE, PhantomData)
    }
    fn accumulate(&mut self, x: T, _index: u64) {
        self.0 *= x.cast();
    }
    fn join(&mut self, later: Self) {
        self.0 *= later.0;
    }
    fn finish(self) -> A {
        self.0
    }
}

/// `fraction / 2^shift`. The fraction is near one, or else zero, infinite or NaN.
#[monoid]
#[derive(Debug)]
pub(super) struct FloatProduct<T: Number, A: Number> {
    pub fraction: Working<T, A::Real>,
    pub shift: i64,
}

/// A power of two that takes `x` near one. It is a normal number for every `x`, so zero, infinity and NaN stay
/// as they are. Only the upper bits of the exponent count, which makes it one instruction.
///
/// An `f32` lands between 2^-22 and 2^4, and an `f64` between 2^-54 and 2^61.
#[monoid]
pub(super) fn normaliser<W: Float>(x: W) -> W {
    let (upper, lower) = if is_single::<W>() { (0xfc, 2) } else { (0x7c0, 59) };
    W::from_bits(!x.to_bits() & from_field::<W>(upper).to_bits() | from_field::<W>(lower).to_bits())
}

#[monoid]
fn is_single<W: Float>() -> bool {
    W::MANTISSA_DIGITS < f64::MANTISSA_DIGITS
}

/// Takes `x` near one, and adds the exponent that this took to `shift`.
#[monoid]
fn normalised<W: Float>(x: W, shift: &mut i32) -> W {
    let factor = normaliser(x);
    *shift += field_of(factor) as i32 - bias::<W>();
    x * factor
}

/// The same for the product of two, whose exponent fields have a sum that the sign's bit has room for.
#[monoid]
fn product_of_two<W: Float>(a: W, b: W, shift: &mut i32) -> W {
    let (for_a, for_b) = (normaliser(a), normaliser(b));
    *shift += ((for_a.to_bits() + for_b.to_bits()) >> (W::MANTISSA_DIGITS - 1)).cast::<i32>() - 2 * bias::<W>();
    (a * for_a) * (b * for_b)
}

#[monoid]
fn product_of_four<W: Float>([a, b, c, d]: [W; 4], shift: &mut i32) -> W {
    product_of_two(a, b, shift) * product_of_two(c, d, shift)
}

#[monoid]
impl<T: Number, A: Number> ReduceOp for FloatProduct<T, A> {
    type Input = T;
    type Output = A;

    fn identity() -> Self {
        Self { fraction: Number::ONE, shift: 0 }
    }
    fn accumulate(&mut self, x: T, _index: u64) {
        let mut shift = 0;
        let fraction = normalised(x.cast(), &mut shift);
        self.join(Self { fraction, shift: shift.into() });
    }
    fn join(&mut self, later: Self) {
        let mut shift = 0;
        self.fraction = normalised(self.fraction * later.fraction, &mut shift);
        self.shift += later.shift + i64::from(shift);
    }
    fn finish(self) -> A {
        // Three steps in one direction reach from any fraction past both ends of the range.
        let most = bias::<Working<T, A::Real>>() - 1;
        let whole = (-self.shift).min((3 * most).into()).max((-3 * most).into()) as i32;
        let third = whole / 3;
        let rest = whole - 2 * third;
        (self.fraction * two_to(third) * two_to(third) * two_to(rest.min(most).max(-most))).cast()
    }
    fn fold_tile(tile: [T; TILE], _indices: TileIndices) -> Self {
        let (mut fours, mut shift) = ([Number::ONE; 4], 0);
        for k in 0..4 {
            let four = [tile[4 * k].cast(), tile[4 * k + 1].cast(), tile[4 * k + 2].cast(), tile[4 * k + 3].cast()];
            fours[k] = product_of_four::<Working<T, A::Real>>(four, &mut shift);
        }
        let fraction = if is_single::<Working<T, A::Real>>() {
            product_of_four(fours, &mut shift)
        } else {
            normalised((fours[0] * fours[1]) * (fours[2] * fours[3]), &mut shift)
        };
        Self { fraction, shift: shift.into() }
    }
}

impl<T: Number, A: Number> Product<T, A> {
    /// Version 1 of saved states held the plain product.
    pub(crate) fn from_version_1(product: A) -> Vec<u8> {
        if !A::IS_FLOAT {
            return crate::monoid::value::packed(product);
        }
        let mut shift = 0;
        let fraction = normalised(product.cast(), &mut shift);
        crate::monoid::value::packed(FloatProduct::<T, A> { fraction, shift: shift.into() })
    }
}
