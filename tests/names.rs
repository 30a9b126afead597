//! Bodies whose meaning rests on hygiene, on grouping or on which item a name resolves to. `ui-tests/` and
//! `tests/differential` have those that are refused.

#[macro_use]
#[path = "common/bodies.rs"]
mod bodies;
mod common;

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

cases! {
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
