//! The mean, from a sum that cannot overflow.

use super::scaling::{Working, can_overflow, kept_finite, two_to};
use crate::{Float, Number, ReduceOp, TILE, TileIndices, monoid};

/// [`Mean`](super::Mean) for real numbers.
#[monoid]
#[derive(Debug)]
pub struct Mean<T: Number, A: Float> {
    count: u64,
    sum: T::__Either<IntegerSum<T, A>, FloatSum<T, A>>,
}

#[monoid]
impl<T: Number, A: Float> ReduceOp for Mean<T, A> {
    type Input = T;
    type Output = A;
    const COMMUTATIVE: bool = true;
    const __OWN_TILE: bool = false;

    fn identity() -> Self {
        Self { count: 0, sum: ReduceOp::identity() }
    }
    fn accumulate(&mut self, x: T, index: u64) {
        self.count += 1;
        self.sum.accumulate(x, index);
    }
    fn join(&mut self, later: Self) {
        self.count += later.count;
        self.sum.join(later.sum);
    }
    fn finish(self) -> A {
        let (sum, unit) = self.sum.finish();
        kept_finite(sum / self.count.cast() * unit, sum.is_finite()).cast()
    }
    fn fold_tile(tile: [T; TILE], indices: TileIndices) -> Self {
        Self { count: TILE as u64, sum: ReduceOp::fold_tile(tile, indices) }
    }
}

/// The exact sum, as `wrapped` and the number of times that it has wrapped.
#[monoid]
#[derive(Debug)]
struct IntegerSum<T: Number, A: Float> {
    wrapped: T::Wide,
    wraps: Wraps<T, A>,
}

/// It holds `A` as a parameter with no `PhantomData`, which takes a byte in C.
type Wraps<T, A> = <<T as Number>::Wide as Number>::__Exact<A>;

#[monoid]
impl<T: Number, A: Float> IntegerSum<T, A> {
    fn add(&mut self, x: T::Wide) {
        let sum = self.wrapped + x;
        let is_negative = x < T::Wide::ZERO;
        self.wraps += (sum < self.wrapped).cast::<Wraps<T, A>>() - is_negative.cast();
        self.wrapped = sum;
    }
}

#[monoid]
impl<T: Number, A: Float> ReduceOp for IntegerSum<T, A> {
    type Input = T;
    /// The sum, and the unit that it is in.
    type Output = (Working<T, A>, Working<T, A>);

    fn identity() -> Self {
        Self { wrapped: T::Wide::ZERO, wraps: Number::ZERO }
    }
    fn accumulate(&mut self, x: T, _index: u64) {
        self.add(x.cast());
    }
    fn join(&mut self, later: Self) {
        self.wraps += later.wraps;
        self.add(later.wrapped);
    }
    fn finish(self) -> Self::Output {
        let sum = self.wraps.cast::<f64>().mul_add(two_to(T::Wide::__RANGE as i32), self.wrapped.cast());
        (sum.cast(), Number::ONE)
    }
    fn fold_tile(tile: [T; TILE], _indices: TileIndices) -> Self {
        let mut state = Self::identity();
        if T::__RANGE > 64 {
            for k in 0..TILE {
                state.add(tile[k].cast());
            }
            return state;
        }
        // The sum of the upper halves tells how often the whole sum wraps.
        let mut upper = 0;
        for k in 0..TILE {
            state.wrapped += tile[k].cast();
            upper += upper_half::<T::Wide>(tile[k].cast());
        }
        if T::__RANGE == 64 {
            state.wraps = ((upper - upper_half(state.wrapped) + (1 << 31)) >> 32).cast();
        }
        state
    }
}

#[monoid]
fn upper_half<T: Number>(x: T) -> i64 {
    if T::LOWEST < T::ZERO { x.cast::<i64>() >> 32 } else { (x.cast::<u64>() >> 32) as i64 }
}

/// The plain sum, and the same in a unit so large that it cannot overflow, which serves if the plain one does.
#[monoid]
#[derive(Debug)]
struct FloatSum<T: Number, A: Float> {
    plain: Working<T, A>,
    coarse: Working<T, A>,
}

/// The exponent of the coarse unit.
const COARSE: i32 = 64;

#[monoid]
impl<T: Number, A: Float> ReduceOp for FloatSum<T, A> {
    type Input = T;
    type Output = (Working<T, A>, Working<T, A>);

    fn identity() -> Self {
        Self { plain: Number::ZERO, coarse: Number::ZERO }
    }
    fn accumulate(&mut self, x: T, _index: u64) {
        let x: Working<T, A> = x.cast();
        self.plain += x;
        if can_overflow::<T, Working<T, A>>() {
            self.coarse = x.mul_add(two_to(-COARSE), self.coarse);
        }
    }
    fn join(&mut self, later: Self) {
        self.plain += later.plain;
        if can_overflow::<T, Working<T, A>>() {
            self.coarse += later.coarse;
        }
    }
    fn finish(self) -> Self::Output {
        let is_plain = self.plain.is_finite() || !can_overflow::<T, Working<T, A>>();
        if is_plain { (self.plain, Number::ONE) } else { (self.coarse, two_to(COARSE)) }
    }
}

#[monoid]
impl<T: Number, A: Float> IntegerSum<T, A> {
    /// A float that holds an integer, which may be past the range of `T::Wide`.
    fn nearest(sum: f64) -> Self {
        let turn = two_to::<f64>(T::Wide::__RANGE as i32);
        let wraps = (sum / turn + if T::LOWEST < T::ZERO { 0.5 } else { 0.0 }).floor();
        Self { wrapped: (sum - wraps * turn).cast(), wraps: wraps.cast() }
    }
}

impl<T: Number, A: Float> Mean<T, A> {
    /// Version 1 of saved states held the count and the plain sum.
    pub(crate) fn from_version_1((count, sum): (u64, A)) -> Vec<u8> {
        if !T::IS_FLOAT {
            return crate::monoid::value::packed((count, IntegerSum::<T, A>::nearest(sum.cast())));
        }
        let plain: Working<T, A> = sum.cast();
        let coarse = if can_overflow::<T, Working<T, A>>() { plain * two_to(-COARSE) } else { Number::ZERO };
        crate::monoid::value::packed((count, FloatSum::<T, A> { plain, coarse }))
    }
}
