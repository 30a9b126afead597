//! Means, variances and covariances in one stable pass.

use std::marker::PhantomData;

use crate::{Float, Number, ReduceOp, TILE, TileIndices, monoid};

/// A count as a float. The way through `f64` has vector instructions on more CPUs.
#[monoid]
fn real<A: Float>(count: u64) -> A {
    (count as f64).cast()
}

/// `comoment / (count - ddof)`, or NaN without enough elements.
#[monoid]
fn averaged<A: Float>(comoment: A, count: u64, ddof: u64) -> A {
    if count > ddof { comoment / real(count - ddof) } else { A::NAN }
}

/// A mean, as a nearby element and the distance from it. Differences between such means keep
/// their digits when the spread is far smaller than the values.
#[monoid]
#[derive(Debug)]
struct Centre<A: Float> {
    anchor: A,
    offset: A,
}

#[monoid]
impl<A: Float> Centre<A> {
    /// An infinite anchor would make a NaN of every distance.
    fn anchor_for(x: A) -> A {
        if x.is_finite() { x } else { A::ZERO }
    }

    fn at(x: A) -> Self {
        Self { anchor: Self::anchor_for(x), offset: x - Self::anchor_for(x) }
    }

    fn value(self) -> A {
        self.anchor + self.offset
    }

    /// Moves by `share` of the way to `later`, and returns the whole way. An empty side has no say.
    fn approach(&mut self, later: Self, share: A, is_empty: bool) -> A {
        let anchor = if is_empty { later.anchor } else { self.anchor };
        let distance = (later.anchor - anchor) + (later.offset - self.offset);
        let offset =
            if distance.is_finite() { distance.mul_add(share, self.offset) } else { self.offset + later.offset };
        // The anchor follows the mean, so that an outlier at the start costs no digits.
        let moved = Self::anchor_for(anchor + offset);
        *self = Self { anchor: moved, offset: offset - (moved - anchor) };
        distance
    }
}

/// The later side's share of the elements, and the weight of the squared distance between the means.
#[monoid]
fn weights<A: Float>(earlier: u64, later: u64) -> (A, A) {
    // Most joins of a tree are even. A GPU then skips the division, whose result would be the same.
    if earlier == later && later > 0 {
        return (0.5.cast(), real::<A>(later) * 0.5.cast());
    }
    let (earlier, later) = (real::<A>(earlier), real::<A>(later));
    let total = earlier + later;
    let share = later / if total > A::ONE { total } else { A::ONE };
    (share, earlier * share)
}

/// The count, mean and variance, computed in `A`: by default `f64` for integers and `f32` for half floats.
#[monoid]
#[derive(Debug)]
pub struct Welford<T: Number, A: Float = <T as Number>::Real> {
    count: u64,
    mean: Centre<A>,
    /// The sum of squared distances from the mean.
    squares: A,
    input: PhantomData<T>,
}

#[monoid]
impl<T: Number, A: Float> Welford<T, A> {
    /// The number of elements.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The mean, or NaN for no elements.
    pub fn mean(&self) -> A {
        if self.count == 0 { A::NAN } else { self.mean.value() }
    }

    /// The variance with `count - ddof` degrees of freedom, or NaN if that is not positive.
    pub fn variance(&self, ddof: u64) -> A {
        if self.mean.value().is_finite() { averaged(self.squares, self.count, ddof) } else { A::NAN }
    }

    /// The square root of [`Self::variance`].
    pub fn std_dev(&self, ddof: u64) -> A {
        self.variance(ddof).sqrt()
    }
}

#[monoid]
impl<T: Number, A: Float> ReduceOp for Welford<T, A> {
    type Input = T;
    const COMMUTATIVE: bool = true;

    fn identity() -> Self {
        Self { count: 0, mean: Centre::at(A::ZERO), squares: A::ZERO, input: PhantomData }
    }
    fn accumulate(&mut self, x: T, _index: u64) {
        self.join(Self { count: 1, mean: Centre::at(x.cast()), squares: A::ZERO, input: PhantomData });
    }
    fn join(&mut self, later: Self) {
        let (share, weight) = weights::<A>(self.count, later.count);
        let distance = self.mean.approach(later.mean, share, self.count == 0);
        self.squares = (distance * weight).mul_add(distance, self.squares + later.squares);
        self.count += later.count;
    }
    fn fold_tile(tile: [T; TILE], _indices: TileIndices) -> Self {
        let anchor = Centre::<A>::anchor_for(tile[0].cast());
        let mut sum = A::ZERO;
        for k in 0..TILE {
            sum += tile[k].cast::<A>() - anchor;
        }
        let offset = sum / TILE.cast();
        let mut squares = A::ZERO;
        for k in 0..TILE {
            let distance = (tile[k].cast::<A>() - anchor) - offset;
            squares = distance.mul_add(distance, squares);
        }
        Self { count: TILE as u64, mean: Centre { anchor, offset }, squares, input: PhantomData }
    }
}

/// The covariance and correlation of two inputs, with the [`Welford`] of each.
#[monoid]
#[derive(Debug)]
pub struct Covariance<T: Number, A: Float = <T as Number>::Real> {
    x: Welford<T, A>,
    y: Welford<T, A>,
    /// The sum of products of distances from the means.
    products: A,
}

#[monoid]
impl<T: Number, A: Float> Covariance<T, A> {
    /// The statistics of the first input.
    pub fn x(&self) -> Welford<T, A> {
        self.x
    }

    /// The statistics of the second input.
    pub fn y(&self) -> Welford<T, A> {
        self.y
    }

    /// The covariance with `count - ddof` degrees of freedom, or NaN if that is not positive.
    pub fn covariance(&self, ddof: u64) -> A {
        let is_finite = self.x.mean().is_finite() && self.y.mean().is_finite();
        if is_finite { averaged(self.products, self.x.count, ddof) } else { A::NAN }
    }

    /// Pearson's correlation, or NaN if an input is constant.
    pub fn correlation(&self) -> A {
        (self.covariance(0) / self.x.std_dev(0) / self.y.std_dev(0)).clamp(-A::ONE, A::ONE)
    }
}

#[monoid]
impl<T: Number, A: Float> ReduceOp for Covariance<T, A> {
    type Input = (T, T);
    const COMMUTATIVE: bool = true;

    fn identity() -> Self {
        Self { x: Welford::identity(), y: Welford::identity(), products: A::ZERO }
    }
    fn accumulate(&mut self, (x, y): (T, T), index: u64) {
        let mut one = Self::identity();
        one.x.accumulate(x, index);
        one.y.accumulate(y, index);
        self.join(one);
    }
    fn join(&mut self, later: Self) {
        let (share, weight) = weights::<A>(self.x.count, later.x.count);
        let (mut x, mut y, is_empty) = (self.x.mean, self.y.mean, self.x.count == 0);
        let (dx, dy) = (x.approach(later.x.mean, share, is_empty), y.approach(later.y.mean, share, is_empty));
        self.products = (dx * weight).mul_add(dy, self.products + later.products);
        self.x.join(later.x);
        self.y.join(later.y);
    }
    fn fold_tile(tile: [(T, T); TILE], indices: TileIndices) -> Self {
        let (mut xs, mut ys) = ([T::ZERO; TILE], [T::ZERO; TILE]);
        for k in 0..TILE {
            (xs[k], ys[k]) = tile[k];
        }
        let (x, y) = (Welford::<T, A>::fold_tile(xs, indices), Welford::<T, A>::fold_tile(ys, indices));
        let mut products = A::ZERO;
        for k in 0..TILE {
            let dx = (xs[k].cast::<A>() - x.mean.anchor) - x.mean.offset;
            products = dx.mul_add((ys[k].cast::<A>() - y.mean.anchor) - y.mean.offset, products);
        }
        Self { x, y, products }
    }
}
