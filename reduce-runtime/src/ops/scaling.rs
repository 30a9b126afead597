//! Powers of two, by which the built-ins move floats into a safe range without rounding them.

use crate::{Float, Number, monoid};

/// The float that a built-in of `T` computes in, when its results are `A`.
pub(super) type Working<T, A> = <T as Number>::__Working<A>;

/// The exponent field of one.
#[monoid]
pub(super) fn bias<W: Float>() -> i32 {
    W::__RANGE as i32 - 1
}

/// For an exponent in the normal range.
#[monoid]
pub(super) fn two_to<W: Float>(exponent: i32) -> W {
    from_field((exponent + bias::<W>()) as u32)
}

/// The float with this exponent field, and no other bit set.
#[monoid]
pub(super) fn from_field<W: Float>(field: u32) -> W {
    let bits = W::ZERO.to_bits() + field.cast();
    W::from_bits(bits << (W::MANTISSA_DIGITS - 1))
}

/// The exponent field of a float that has no sign.
#[monoid]
pub(super) fn field_of<W: Float>(x: W) -> u32 {
    (x.to_bits() >> (W::MANTISSA_DIGITS - 1)).cast()
}

/// Whether sums and squares of `T` can leave the range of `W`.
#[monoid]
pub(super) fn can_overflow<T: Number, W: Float>() -> bool {
    T::IS_FLOAT && T::__RANGE > W::__RANGE / 4
}

/// `x`, where rounding alone may have carried it past the greatest finite value.
#[monoid]
pub(super) fn kept_finite<W: Float>(x: W, should_be_finite: bool) -> W {
    if should_be_finite && x.is_infinite() { W::MAX.copysign(x) } else { x }
}

/// `high - low` for integers in that order, rounded once, even where it does not fit their type.
#[monoid]
pub(super) fn gap<T: Number>(low: T, high: T) -> f64 {
    let wrapped = high - low;
    if T::__RANGE > 64 {
        wrapped.cast::<u128>() as f64
    } else if T::__RANGE > 32 {
        wrapped.cast::<u64>() as f64
    } else {
        high.cast::<f64>() - low.cast::<f64>()
    }
}
