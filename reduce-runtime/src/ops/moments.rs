//! Means, variances and covariances in one stable pass.

use super::extremes::best_of;
use super::scaling::{Working, can_overflow, from_field, kept_finite, two_to};
use crate::{Float, Number, ReduceOp, TILE, TileIndices, monoid};

/// A count in two halves. Beside `f32` lanes, a `u64` would be taken apart and put together at every join.
#[monoid]
#[derive(Debug)]
struct Tally {
    low: u32,
    high: u32,
}

#[monoid]
impl Tally {
    fn of(count: u64) -> Self {
        Self { low: count as u32, high: (count >> 32) as u32 }
    }

    fn get(self) -> u64 {
        u64::from(self.high) << 32 | u64::from(self.low)
    }

    fn is_zero(self) -> bool {
        self.low | self.high == 0
    }

    fn plus(self, other: Self) -> Self {
        let low = self.low + other.low;
        Self { low, high: self.high + other.high + u32::from(low < other.low) }
    }

    fn real<W: Float>(self) -> W {
        self.high.cast::<W>().mul_add(two_to(32), self.low.cast())
    }

    /// `comoment / (count - ddof)`, or NaN without enough elements.
    fn averaged<W: Float>(self, comoment: W, ddof: u64) -> W {
        if self.get() > ddof { comoment / Self::of(self.get() - ddof).real() } else { W::NAN }
    }

    /// The later side's share of the elements, and the weight of the squared distance between the means.
    fn weights<W: Float>(self, later: Self) -> (W, W) {
        let (earlier, later) = (self.real::<W>(), later.real::<W>());
        // Most joins of a tree are even. A GPU then skips the division, whose result would be the same.
        let share = if earlier == later { 0.5.cast() } else { later / (earlier + later) };
        (share, earlier * share)
    }
}

/// How elements become the floats that are summed, with no digit lost and no square out of range.
///
/// Floats are multiplied by a power of two that takes the largest near one. Integers with more digits than
/// `W` are measured from the point of their range that is nearest to zero. Other types need neither.
#[monoid]
#[derive(Debug)]
struct Frame<T: Number, W: Float>(T::__Exact<W>);

#[monoid]
impl<T: Number, W: Float> Frame<T, W> {
    const IS_SHIFTED: bool = !T::IS_FLOAT && T::__RANGE > W::MANTISSA_DIGITS;

    /// For floats, from the sum of their squares, even where that has overflowed or underflowed.
    ///
    /// Its exponent picks one of five scales, and ordinary data gets a scale of one. In each, the least spread that
    /// the elements can have still has a square, and so many of the largest squares still have a sum.
    fn for_squares(squares: W) -> Self {
        let (range, digits) = (W::__RANGE, W::MANTISSA_DIGITS - 1);
        let class = (squares.to_bits() + from_field::<W>(range / 4 + 1).to_bits()) >> (digits + range.ilog2() - 1);
        let step = from_field::<W>(range / 128 * 43).to_bits();
        Self(W::from_bits(W::ONE.to_bits() + step + step - class * step).cast())
    }

    /// For integers from `low` to `high`.
    fn for_range(low: T::__Exact<W>, high: T::__Exact<W>) -> Self {
        Self(if Self::IS_SHIFTED { high.min(Number::ZERO).max(low) } else { Number::ZERO })
    }

    fn of(x: T) -> Self {
        if can_overflow::<T, W>() {
            Self::for_squares(x.cast::<W>() * x.cast())
        } else {
            Self::for_range(x.cast(), x.cast())
        }
    }

    fn of_tile(tile: [T; TILE]) -> Self {
        if can_overflow::<T, W>() {
            let tile = Frame::<T, W>(W::ONE.cast()).distances(tile, W::ZERO);
            return Self::for_squares(dot(tile, tile));
        }
        let (low, high) = (best_of::<T, false>(tile), best_of::<T, true>(tile));
        Self::for_range(low.cast(), high.cast())
    }

    fn with(self, other: Self) -> Self {
        let (low, high) = if self.0 < other.0 { (self.0, other.0) } else { (other.0, self.0) };
        if T::IS_FLOAT { Self(low) } else { Self::for_range(low, high) }
    }

    fn scale(self) -> W {
        if can_overflow::<T, W>() { self.0.cast() } else { W::ONE }
    }

    /// The reciprocal of the scale, which is also a normal number.
    fn unit(self) -> W {
        W::from_bits(W::ONE.to_bits() - self.scale().to_bits() + W::ONE.to_bits())
    }

    /// `x` in this frame, less `anchor`.
    fn distance(self, x: T, anchor: W) -> W {
        if can_overflow::<T, W>() {
            return x.cast::<W>().mul_add(self.scale(), -anchor);
        }
        (if Self::IS_SHIFTED { (x.cast::<T::__Exact<W>>() - self.0).cast() } else { x.cast::<W>() }) - anchor
    }

    fn distances(self, tile: [T; TILE], anchor: W) -> [W; TILE] {
        let mut distances = [W::ZERO; TILE];
        for k in 0..TILE {
            distances[k] = self.distance(tile[k], anchor);
        }
        distances
    }
}

/// By four short chains, since the tile's other steps wait for this one.
#[monoid]
fn dot<W: Float>(a: [W; TILE], b: [W; TILE]) -> W {
    let mut sums = [a[0] * b[0], a[1] * b[1], a[2] * b[2], a[3] * b[3]];
    for k in 4..TILE {
        sums[k % 4] = a[k].mul_add(b[k], sums[k % 4]);
    }
    (sums[0] + sums[1]) + (sums[2] + sums[3])
}

/// The mean and the spread of one input, in their frame.
///
/// The mean is a nearby value and the distance from it. Differences between such means keep their digits when
/// the spread is far smaller than the values.
#[monoid]
#[derive(Debug)]
struct Moments<T: Number, W: Float> {
    frame: Frame<T, W>,
    anchor: W,
    offset: W,
    /// The sum of squared distances from the mean.
    squares: W,
}

/// An infinite anchor would make a NaN of every distance.
#[monoid]
fn anchor_for<W: Float>(x: W) -> W {
    if x.is_finite() { x } else { W::ZERO }
}

#[monoid]
impl<T: Number, W: Float> Moments<T, W> {
    fn empty() -> Self {
        Self::of(T::ZERO, Frame::of(T::ZERO))
    }

    fn of(x: T, frame: Frame<T, W>) -> Self {
        let x = frame.distance(x, W::ZERO);
        Self { frame, anchor: anchor_for(x), offset: x - anchor_for(x), squares: W::ZERO }
    }

    fn is_finite(&self) -> bool {
        self.offset.is_finite()
    }

    fn mean(&self) -> W {
        let mean = self.anchor + self.offset;
        if Frame::<T, W>::IS_SHIFTED {
            return self.frame.0.cast::<W>() + mean;
        }
        kept_finite(mean * self.frame.unit(), self.is_finite())
    }

    /// Moves to another frame, and returns the factor by which distances change.
    fn reframe(&mut self, frame: Frame<T, W>) -> W {
        let ratio = frame.scale() * self.frame.unit();
        if Frame::<T, W>::IS_SHIFTED {
            self.anchor += (self.frame.0 - frame.0).cast();
        } else if can_overflow::<T, W>() {
            (self.anchor, self.offset) = (self.anchor * ratio, self.offset * ratio);
            self.squares = self.squares * ratio * ratio;
        }
        self.frame = frame;
        ratio
    }

    /// The frame that suits both. An empty side has no say, and floats start with the narrowest frame.
    fn shared_frame(&self, later: Frame<T, W>, are_empty: (bool, bool)) -> Frame<T, W> {
        match are_empty {
            (true, _) if !T::IS_FLOAT => later,
            (_, true) if !T::IS_FLOAT => self.frame,
            _ => self.frame.with(later),
        }
    }

    /// Absorbs the moments of later elements in the same frame, and returns the distance between the means.
    fn merge(&mut self, later: Self, (share, weight): (W, W), is_empty: bool) -> W {
        let anchor = if is_empty { later.anchor } else { self.anchor };
        let distance = (later.anchor - anchor) + (later.offset - self.offset);
        let offset = distance.mul_add(share, self.offset);
        // The anchor follows the mean, so that an outlier at the start costs no digits.
        let moved = anchor + offset;
        // In a frame, only an infinite element or a NaN makes the distance so.
        self.anchor = if distance.is_finite() { moved } else { anchor };
        self.offset = if distance.is_finite() { offset - (moved - anchor) } else { self.offset + later.offset };
        self.squares = (distance * weight).mul_add(distance, self.squares + later.squares);
        distance
    }

    /// The moments of a tile, and the distance of each element from their anchor.
    fn of_tile(tile: [T; TILE]) -> (Self, [W; TILE]) {
        let frame = Frame::of_tile(tile);
        // Either lies among the elements, so the squares below lose at most four bits to the subtraction.
        let anchor = if Frame::<T, W>::IS_SHIFTED { W::ZERO } else { anchor_for(frame.distance(tile[0], W::ZERO)) };
        let distances = frame.distances(tile, anchor);
        let sum = dot(distances, [W::ONE; TILE]);
        let offset = sum / TILE.cast();
        (Self { frame, anchor, offset, squares: offset.mul_add(-sum, dot(distances, distances)) }, distances)
    }

    /// A frame in which the squares can be divided by any count.
    fn magnified(&self) -> Frame<T, W> {
        let is_small = can_overflow::<T, W>() && self.squares < W::ONE;
        if is_small { Frame((self.frame.scale() * two_to(32)).cast()) } else { self.frame }
    }
}

/// The count, mean and variance, as `A`: by default `f64` for integers and `f32` for half floats.
///
/// They are computed in `A`, or in `f64` for elements of 64 bits or more.
#[monoid]
#[derive(Debug)]
pub struct Welford<T: Number, A: Float = <T as Number>::Real> {
    count: Tally,
    moments: Moments<T, Working<T, A>>,
}

#[monoid]
impl<T: Number, A: Float> Welford<T, A> {
    /// The number of elements.
    pub fn count(&self) -> u64 {
        self.count.get()
    }

    /// The mean, or NaN for no elements.
    pub fn mean(&self) -> A {
        if self.count.is_zero() { A::NAN } else { self.moments.mean().cast() }
    }

    /// What rounding has taken from [`Self::mean`], for floats.
    pub(super) fn mean_remainder(&self) -> A {
        let (Moments { anchor, offset, frame, .. }, mean) = (self.moments, self.mean().cast::<Working<T, A>>());
        if T::IS_FLOAT { ((anchor - mean * frame.scale() + offset) * frame.unit()).cast() } else { A::ZERO }
    }

    /// The variance with `count - ddof` degrees of freedom, or NaN if that is not positive.
    pub fn variance(&self, ddof: u64) -> A {
        let (variance, unit) = self.framed_variance(ddof);
        (variance * unit * unit).cast()
    }

    /// The square root of [`Self::variance`]. It is right even where that is too large or too small for `A`.
    pub fn std_dev(&self, ddof: u64) -> A {
        let (variance, unit) = self.framed_variance(ddof);
        (variance.sqrt() * unit).cast()
    }

    /// The variance in some frame, and the unit of that frame.
    fn framed_variance(&self, ddof: u64) -> (Working<T, A>, Working<T, A>) {
        let mut moments = self.moments;
        moments.reframe(moments.magnified());
        let squares = if self.moments.is_finite() { moments.squares } else { Float::NAN };
        (self.count.averaged(squares, ddof), moments.frame.unit())
    }
}

#[monoid]
impl<T: Number, A: Float> ReduceOp for Welford<T, A> {
    type Input = T;
    const COMMUTATIVE: bool = true;

    fn identity() -> Self {
        Self { count: Tally::of(0), moments: Moments::empty() }
    }
    fn accumulate(&mut self, x: T, _index: u64) {
        let frame = self.moments.shared_frame(Frame::of(x), (self.count.is_zero(), false));
        self.moments.reframe(frame);
        self.moments.merge(Moments::of(x, frame), self.count.weights(Tally::of(1)), self.count.is_zero());
        self.count = self.count.plus(Tally::of(1));
    }
    fn join(&mut self, mut later: Self) {
        let frame = self.moments.shared_frame(later.moments.frame, (self.count.is_zero(), later.count.is_zero()));
        self.moments.reframe(frame);
        later.moments.reframe(frame);
        self.moments.merge(later.moments, self.count.weights(later.count), self.count.is_zero());
        self.count = self.count.plus(later.count);
    }
    fn fold_tile(tile: [T; TILE], _indices: TileIndices) -> Self {
        Self { count: Tally::of(TILE as u64), moments: Moments::of_tile(tile).0 }
    }
}

/// `value` times two powers of two. Those on opposite sides of one meet first, and two on the same side, which
/// could overflow together, do not.
#[monoid]
fn times_both<W: Float>(value: W, a: W, b: W) -> W {
    if (a * b).is_normal() { value * (a * b) } else { value * a * b }
}

/// The covariance and correlation of two inputs, with the [`Welford`] of each.
#[monoid]
#[derive(Debug)]
pub struct Covariance<T: Number, A: Float = <T as Number>::Real> {
    count: Tally,
    x: Moments<T, Working<T, A>>,
    y: Moments<T, Working<T, A>>,
    /// The sum of products of distances from the means, each in its frame.
    products: Working<T, A>,
}

#[monoid]
impl<T: Number, A: Float> Covariance<T, A> {
    /// The statistics of the first input.
    pub fn x(&self) -> Welford<T, A> {
        Welford { count: self.count, moments: self.x }
    }

    /// The statistics of the second input.
    pub fn y(&self) -> Welford<T, A> {
        Welford { count: self.count, moments: self.y }
    }

    /// The covariance with `count - ddof` degrees of freedom, or NaN if that is not positive.
    pub fn covariance(&self, ddof: u64) -> A {
        let (covariance, x, y) = self.framed_covariance(ddof);
        times_both(covariance, x, y).cast()
    }

    /// Pearson's correlation, or NaN if an input is constant.
    pub fn correlation(&self) -> A {
        let (x, y) = (self.x().framed_variance(0).0.sqrt(), self.y().framed_variance(0).0.sqrt());
        // A version 1 state can hold a variance that has overflowed, and dividing by it would give zero.
        let covariance = if x.is_finite() && y.is_finite() { self.framed_covariance(0).0 } else { Float::NAN };
        (covariance / x / y).cast::<A>().clamp(-A::ONE, A::ONE)
    }

    /// The covariance in the frames of the two variances, and the units of those frames.
    fn framed_covariance(&self, ddof: u64) -> (Working<T, A>, Working<T, A>, Working<T, A>) {
        let mut own = *self;
        own.reframe(self.x.magnified(), self.y.magnified());
        let products = if self.x.is_finite() && self.y.is_finite() { own.products } else { Float::NAN };
        (self.count.averaged(products, ddof), own.x.frame.unit(), own.y.frame.unit())
    }

    fn reframe(&mut self, x: Frame<T, Working<T, A>>, y: Frame<T, Working<T, A>>) {
        self.products = self.products * self.x.reframe(x) * self.y.reframe(y);
    }
}

#[monoid]
impl<T: Number, A: Float> ReduceOp for Covariance<T, A> {
    type Input = (T, T);
    const COMMUTATIVE: bool = true;

    fn identity() -> Self {
        Self { count: Tally::of(0), x: Moments::empty(), y: Moments::empty(), products: Number::ZERO }
    }
    fn accumulate(&mut self, (x, y): (T, T), _index: u64) {
        let (x, y) = (Moments::of(x, Frame::of(x)), Moments::of(y, Frame::of(y)));
        self.join(Self { count: Tally::of(1), x, y, products: Number::ZERO });
    }
    fn join(&mut self, mut later: Self) {
        let are_empty = (self.count.is_zero(), later.count.is_zero());
        let (x, y) = (self.x.shared_frame(later.x.frame, are_empty), self.y.shared_frame(later.y.frame, are_empty));
        self.reframe(x, y);
        later.reframe(x, y);
        let (weights, is_empty) = (self.count.weights(later.count), self.count.is_zero());
        let (dx, dy) = (self.x.merge(later.x, weights, is_empty), self.y.merge(later.y, weights, is_empty));
        self.products = (dx * weights.1).mul_add(dy, self.products + later.products);
        self.count = self.count.plus(later.count);
    }
    fn fold_tile(tile: [(T, T); TILE], _indices: TileIndices) -> Self {
        let (mut xs, mut ys) = ([T::ZERO; TILE], [T::ZERO; TILE]);
        for k in 0..TILE {
            (xs[k], ys[k]) = tile[k];
        }
        let ((x, dx), (y, dy)) = (Moments::<T, Working<T, A>>::of_tile(xs), Moments::<T, Working<T, A>>::of_tile(ys));
        Self { count: Tally::of(TILE as u64), x, y, products: (x.offset * TILE.cast()).mul_add(-y.offset, dot(dx, dy)) }
    }
}

/// A count, the mean's anchor and offset, and the squares, with no frame.
type Version1<A> = (u64, A, A, A);

#[monoid]
impl<T: Number, W: Float> Moments<T, W> {
    fn from_version_1<A: Float>((_, anchor, offset, squares): Version1<A>) -> Self {
        let (anchor, offset, squares) = (anchor.cast::<W>(), offset.cast::<W>(), squares.cast::<W>());
        // No element is further from zero than these three together.
        let reach = anchor.abs().max(offset.abs()).max(anchor_for(squares.sqrt()));
        let frame: Frame<T, W> =
            if can_overflow::<T, W>() { Frame::for_squares(reach * reach) } else { Frame::of(anchor.cast()) };
        let (origin, scale) = (if Frame::<T, W>::IS_SHIFTED { frame.0.cast() } else { W::ZERO }, frame.scale());
        Self { frame, anchor: (anchor - origin) * scale, offset: offset * scale, squares: squares * scale * scale }
    }
}

impl<T: Number, A: Float> Welford<T, A> {
    pub(crate) fn from_version_1(old: Version1<A>) -> Vec<u8> {
        crate::monoid::value::packed(Self { count: Tally::of(old.0), moments: Moments::from_version_1(old) })
    }
}

impl<T: Number, A: Float> Covariance<T, A> {
    pub(crate) fn from_version_1((old_x, old_y, products): (Version1<A>, Version1<A>, A)) -> Vec<u8> {
        let (x, y) = (Moments::from_version_1(old_x), Moments::from_version_1(old_y));
        let products = times_both(products.cast(), x.frame.scale(), y.frame.scale());
        crate::monoid::value::packed(Self { count: Tally::of(old_x.0), x, y, products })
    }
}
