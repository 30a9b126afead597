//! The law checker passes every built-in, and catches a wrong monoid of each kind.

mod common;

use common::monoids::{Chain, Checksum, Digits, Ema, Summary};
use reduce_runtime::half::{bf16, f16};
use reduce_runtime::laws::{Law, Laws, check, check_on};
use reduce_runtime::ops::*;
use reduce_runtime::{Bits, Number, ReduceOp, Reducer, TILE, TileIndices, monoid};

macro_rules! check_each {
    ($($monoid:ty),*) => {$(Laws::<$monoid>::new().cases(48).check().unwrap_or_else(|violation| panic!("{violation}"));)*};
}

fn numeric<T: Number>() {
    check_each!(Sum<T>, Product<T>, MinMax<T>, Count<T>, Mean<T>, First<T>, Last<T>, ArgMin<T>, ArgMax<T>, Welford<T>);
    check_each!(LogSumExp<T>, CompensatedSum<T>, Norm2<T>, Covariance<T>, TopK<T, 3>, Histogram<T, 5>);
    check_each!(SkipNan<Mean<T>>, SkipNan<Min<T>>, Masked<ArgMax<T>>, Reproducible<Welford<T>>);
}

fn bitwise<T: Bits>() {
    check_each!(And<T>, Or<T>, Xor<T>);
}

#[test]
fn float_built_ins_obey() {
    numeric::<f16>();
    numeric::<bf16>();
    numeric::<f32>();
    numeric::<f64>();
}

#[test]
fn integer_built_ins_obey() {
    numeric::<u8>();
    numeric::<i32>();
    numeric::<i64>();
    numeric::<u128>();
    bitwise::<bool>();
    bitwise::<i16>();
}

#[test]
fn users_monoids_obey() {
    check::<Summary>();
    check::<Ema>();
    check_each!(Digits, Chain, Checksum);
}

/// A sum with one flaw.
#[monoid]
struct Flawed<const FLAW: u8>(i64);

#[monoid]
impl<const FLAW: u8> ReduceOp for Flawed<FLAW> {
    type Input = i8;
    const COMMUTATIVE: bool = true;

    fn identity() -> Self {
        Self(i64::from(FLAW == 0))
    }
    fn accumulate(&mut self, x: i8, _index: u64) {
        match FLAW {
            3 => self.0 = 2 * self.0 + i64::from(x),
            _ => self.join(Self(x.into())),
        }
    }
    fn join(&mut self, later: Self) {
        self.0 = match FLAW {
            1 => later.0,
            2 if self.0 != 0 && later.0 != 0 => self.0 - later.0,
            4 if self.0 != 0 => self.0,
            _ => self.0 + later.0,
        };
    }
    fn fold_tile(tile: [i8; TILE], indices: TileIndices) -> Self {
        let mut state = Self::identity();
        for (k, x) in tile.into_iter().enumerate().skip(usize::from(FLAW == 5)) {
            state.accumulate(x, indices.at(k));
        }
        state
    }
    fn join_parallel(&mut self, reducer: &mut impl Reducer) {
        self.0 = if FLAW == 6 { reducer.max(self.0) } else { reducer.sum(self.0) };
    }
    fn ignores(&self, x: i8, _index: u64) -> bool {
        x <= 0
    }
}

#[test]
fn each_kind_of_flaw_is_caught_and_shrunk() {
    fn caught<const FLAW: u8>(law: Law) -> String {
        let violation = Laws::<Flawed<FLAW>>::new().check().unwrap_err();
        assert_eq!(violation.law, law);
        violation.to_string()
    }
    insta::assert_snapshot!(
        [
            caught::<0>(Law::LeftIdentity),
            caught::<1>(Law::RightIdentity),
            caught::<2>(Law::Associativity),
            caught::<3>(Law::Accumulate),
            caught::<4>(Law::Commutativity),
            caught::<5>(Law::FoldTile),
            caught::<6>(Law::JoinParallel),
            caught::<7>(Law::Ignores),
        ]
        .join("\n")
    );
    assert!(common::panic_of(check::<Flawed<2>>).contains("breaks the law of associativity"));
}

macro_rules! matrices {
    ($name:ident, $float:ty) => {
        #[monoid]
        struct $name([[$float; 2]; 2]);

        #[monoid]
        impl ReduceOp for $name {
            type Input = [[$float; 2]; 2];

            fn identity() -> Self {
                Self([[1.0, 0.0], [0.0, 1.0]])
            }
            fn accumulate(&mut self, x: Self::Input, _index: u64) {
                self.join(Self(x));
            }
            fn join(&mut self, later: Self) {
                let ([[a, b], [c, d]], [[e, f], [g, h]]) = (self.0, later.0);
                self.0 = [[a * e + b * g, a * f + b * h], [c * e + d * g, c * f + d * h]];
            }
        }
    };
}

#[test]
fn products_of_float_matrices_obey() {
    matrices!(Singles, f32);
    matrices!(Doubles, f64);
    Laws::<Singles>::new().cases(2000).check().unwrap();
    check::<Doubles>();
}

/// It keeps a NaN only when that comes first.
#[monoid]
struct NaiveMax(Option<f32>);

#[monoid]
impl ReduceOp for NaiveMax {
    type Input = f32;

    fn identity() -> Self {
        Self(None)
    }
    fn accumulate(&mut self, x: f32, _index: u64) {
        self.join(Self(Some(x)));
    }
    fn join(&mut self, later: Self) {
        if self.0.is_none() || later.0 > self.0 {
            *self = later;
        }
    }
}

#[test]
fn a_users_samples_are_the_inputs() {
    check_on::<NaiveMax>(&[1.0, -2.5, f32::INFINITY]);
    assert_eq!(Laws::<NaiveMax>::new().samples(&[1.0, 2.0, f32::NAN]).check().unwrap_err().law, Law::Associativity);
    // These straddle two scales of the moments, and equal states then have different fields.
    check_on::<(Summary, Product<f32>)>(&[3e4, 7e4, -2e4]);
}
