//! Bodies whose meaning rests on hygiene, on grouping or on which item a name resolves to. `ui-tests/` and
//! `tests/differential` have those that are refused.

#[macro_use]
#[path = "common/bodies.rs"]
mod bodies;
mod common;

use std::marker::PhantomData;

use common::assert_reduces;
use reduce_runtime::{ReduceOp, monoid};

macro_rules! sum_of {
    ($name:ident, |$x:ident| $term:expr) => {
        #[monoid]
        struct $name(u64);

        #[monoid]
        impl ReduceOp for $name {
            type Input = u64;
            type Output = u64;

            fn identity() -> Self {
                Self(0)
            }
            fn accumulate(&mut self, $x: u64, index: u64) {
                let v = index;
                self.0 += $term + v - index;
            }
            fn join(&mut self, later: Self) {
                self.0 += later.0;
            }
            fn finish(self) -> u64 {
                self.0
            }
        }
    };
}

sum_of!(Squares, |v| v * v);

#[test]
fn a_macros_own_local_does_not_capture_its_callers() {
    assert_reduces::<Squares>(&[10, 20], 500);
}

#[test]
fn the_derived_forms_locals_do_not_capture_a_closures() {
    #[monoid(input = u64)]
    #[derive(Debug)]
    struct Weighted(#[reduce(add, map = |index, input| index * 10 + input)] u64);

    assert_reduces::<Weighted>(&[1, 2], Weighted(31));
}

#[test]
fn a_fragment_stays_one_operand() {
    macro_rules! doubled {
        ($n:expr) => {
            #[monoid(input = [u8; $n * 2])]
            #[derive(Debug)]
            struct Lengths(
                #[reduce(add, map = |_x| { const K: usize = $n * 2; K })] usize,
                #[reduce(add, map = |_x| [0; $n * 2].len())] usize,
                #[reduce(add, map = |_x| $n * 2)] usize,
            );
        };
    }
    doubled!(3 + 1);
    assert_reduces::<Lengths>(&[[0; 8]], Lengths(8, 8, 8));
}

#[monoid]
struct Twice(u32);

#[monoid]
impl ReduceOp for Twice {
    type Input = u32;

    fn identity() -> Self {
        Self(0)
    }
    fn accumulate(&mut self, x: u32, _index: u64) {
        self.0 += x;
    }
    fn join(&mut self, later: Self) {
        self.0 += later.0;
    }
}

#[monoid]
impl Twice {
    fn identity() -> Self {
        Self(100)
    }

    fn join(&mut self, later: Self) {
        <Self as ReduceOp>::join(self, later);
        self.0 *= 2;
    }
}

#[test]
fn a_derived_field_runs_the_traits_methods() {
    #[monoid(input = u32)]
    struct Nested(Twice);

    common::assert_gives::<Nested, _>(&[1; 1000], |nested| nested.0.0, 1000);
}

#[monoid]
#[derive(Debug)]
enum Mode {
    Any,
    None,
}

#[monoid]
fn bumped(&mut mut v: &mut u64) -> u64 {
    v += 1;
    v
}

#[monoid]
fn larger<T: reduce_runtime::Number + Ord>(a: T, b: T) -> T {
    T::min(a.max(b), T::HIGHEST)
}

#[monoid]
struct Tagged<T: reduce_runtime::Value>(u8, PhantomData<T>);

#[monoid]
impl<T: reduce_runtime::Value> Tagged<T> {
    fn r#gen(self) -> Self {
        let Self(tag, PhantomData) = self;
        Self(tag + 1, PhantomData)
    }
}

#[monoid]
fn scattered<T: reduce_runtime::Number + std::ops::AddAssign>(terms: [T; 3]) -> [T; 2] {
    let mut sums = [T::ZERO; 2];
    for i in 0..3 {
        sums[i.min(1)] += terms[i.max(0)];
    }
    sums
}

/// The checks neither trip a strict lint nor take a const for a name of their own.
mod strict {
    #![forbid(unused_results, unused_must_use, deprecated, irrefutable_let_patterns)]
    #![allow(non_upper_case_globals)]
    use reduce_runtime::{monoid, ops::Sum};

    const function: u64 = 1;
    const receivers: u64 = 2;

    #[monoid]
    struct Pair(u64, u64);

    #[monoid]
    pub fn total(sum: Sum<u32>) -> u64 {
        let mut pair = Pair(function, receivers);
        std::mem::replace(&mut pair.0, 7).min(pair.1) + sum.finish() + pair.0
    }
}

cases! {
    a_parameter_that_is_ord: |x: u8| -> u8 { larger(x, 3) } 1 => 3, 9 => 9;
    a_raw_name_and_a_marker_in_a_pattern: |x: u8| -> u8 { Tagged::<f32>(x, PhantomData).r#gen().0 } 1 => 2;
    an_index_that_both_sides_only_read: |x: u8| -> [u8; 2] { scattered([x, 2, 3]) } 1 => [1, 5];
    strict_lints_and_lowercase_consts: |x: u64| -> u64 { strict::total(ReduceOp::identity()) + x } 1 => 9;
    a_pattern_past_the_range_of_singles: |x: f64| -> bool { matches!(x, 0.0..=1e100) } 1e99 => true, 1e101 => false;
    a_qualified_path_keeps_its_trait: |x: u32| -> [u32; 3] {
        let mut joined = Twice(x);
        joined.join(Twice(1));
        [joined.0, <Twice as ReduceOp>::identity().0, Twice::identity().0]
    } 4 => [10, 0, 100];
    a_reference_pattern_copies: |start: u64| -> (u64, u64) { let mut own = start; (bumped(&mut own), own) } 1 => (2, 1);
    a_users_variant_named_none: |mode: Mode| -> u8 { use Mode::*; match mode { None => 1, Any => 2 } }
        Mode::None => 1, Mode::Any => 2;
    the_range_of_every_integer: |stop: u128| -> (u128, u128) {
        let (mut up, mut down) = (0, 0);
        for i in 0..=u128::MAX { up = i; if i == stop { break; } }
        for i in (0..=u128::MAX).rev() { down = i; if !i == stop { break; } }
        (up, down)
    } 3 => (3, u128::MAX - 3);
}
