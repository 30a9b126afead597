//! Sums, products, means and norms of complex numbers, from those of real ones.

use std::marker::PhantomData;

use num_complex::Complex;

use super::arithmetic::{Norm2, Sum};
use super::mean::Mean;
use super::numeric::{Numeric, sealed};
use super::product::{FloatProduct, normaliser};
use super::scaling::{bias, field_of};
use crate::math::complex::product;
use crate::{Float, Number, ReduceOp, Reducer, monoid};

impl<T: Number> sealed::Sealed for Complex<T> {}

#[diagnostic::do_not_recommend]
impl<T: Number> Numeric for Complex<T> {
    type Part = T;
    type With<A: Number> = Complex<A>;
    type __Sum<A: Number> = EachPart<Sum<T, A>>;
    type __Product<A: Number> = A::__Either<WrappingProduct<T, A>, ScaledProduct<T, A>>;
    type __Mean<A: Float> = EachPart<Mean<T, A>>;
    type __Norm2 = BothParts<T>;
}

/// One monoid for the real parts, and one for the imaginary parts.
#[monoid]
#[derive(Debug)]
pub struct EachPart<M: ReduceOp>(M, M);

#[monoid]
impl<M: ReduceOp> ReduceOp for EachPart<M> {
    type Input = Complex<M::Input>;
    type Output = Complex<M::Output>;

    fn identity() -> Self {
        Self(M::identity(), M::identity())
    }
    fn accumulate(&mut self, z: Self::Input, index: u64) {
        self.0.accumulate(z.re, index);
        self.1.accumulate(z.im, index);
    }
    fn join(&mut self, later: Self) {
        self.0.join(later.0);
        self.1.join(later.1);
    }
    fn finish(self) -> Self::Output {
        Complex { re: self.0.finish(), im: self.1.finish() }
    }
    fn join_parallel(&mut self, reducer: &mut impl Reducer) {
        self.0.join_parallel(reducer);
        self.1.join_parallel(reducer);
    }
}

#[monoid]
#[derive(Debug)]
pub struct BothParts<T: Number>(Norm2<T>);

#[monoid]
impl<T: Number> ReduceOp for BothParts<T> {
    type Input = Complex<T>;
    type Output = T::Real;

    fn identity() -> Self {
        Self(Norm2::identity())
    }
    fn accumulate(&mut self, z: Complex<T>, index: u64) {
        self.0.accumulate(z.re, index);
        self.0.accumulate(z.im, index);
    }
    fn join(&mut self, later: Self) {
        self.0.join(later.0);
    }
    fn finish(self) -> T::Real {
        self.0.finish()
    }
}

#[monoid]
#[derive(Debug)]
pub struct WrappingProduct<T: Number, A: Number>(Complex<A>, PhantomData<T>);

#[monoid]
impl<T: Number, A: Number> ReduceOp for WrappingProduct<T, A> {
    type Input = Complex<T>;
    type Output = Complex<A>;

    fn identity() -> Self {
        Self(Complex { re: A::ONE, im: A::ZERO }, PhantomData)
    }
    fn accumulate(&mut self, z: Complex<T>, _index: u64) {
        self.0 = product(self.0, Complex { re: z.re.cast(), im: z.im.cast() });
    }
    fn join(&mut self, later: Self) {
        self.0 = product(self.0, later.0);
    }
    fn finish(self) -> Complex<A> {
        self.0
    }
}

/// `fraction / 2^shift`, where the fraction's greater part is near one.
#[monoid]
#[derive(Debug)]
pub struct ScaledProduct<T: Number, A: Number> {
    fraction: Complex<f64>,
    shift: i64,
    types: PhantomData<(T, A)>,
}

#[monoid]
impl<T: Number, A: Number> ScaledProduct<T, A> {
    fn of(z: Complex<f64>, shift: i64) -> Self {
        let factor = normaliser(z.re.abs().max(z.im.abs()));
        let shift = shift + i64::from(field_of(factor) as i32 - bias::<f64>());
        Self { fraction: z * factor, shift, types: PhantomData }
    }
}

#[monoid]
impl<T: Number, A: Number> ReduceOp for ScaledProduct<T, A> {
    type Input = Complex<T>;
    type Output = Complex<A>;

    fn identity() -> Self {
        Self { fraction: Complex::new(1.0, 0.0), shift: 0, types: PhantomData }
    }
    fn accumulate(&mut self, z: Complex<T>, _index: u64) {
        self.join(Self::of(Complex::new(z.re.cast(), z.im.cast()), 0));
    }
    fn join(&mut self, later: Self) {
        *self = Self::of(self.fraction * later.fraction, self.shift + later.shift);
    }
    fn finish(self) -> Complex<A> {
        let part = |fraction| FloatProduct::<f64, A> { fraction, shift: self.shift }.finish();
        Complex { re: part(self.fraction.re), im: part(self.fraction.im) }
    }
}
