//! Operators, conversions and traits on users' types, and enums with fields.

#[macro_use]
#[path = "common/bodies.rs"]
mod bodies;
mod common;

use std::cmp::{max, min};
use std::ops::{Add, AddAssign, BitOr, Div, Mul, Neg, Not, Shl, SubAssign};

use common::{assert_gives, assert_reduces, panic_of};
use reduce_runtime::ops::Last;
use reduce_runtime::{Float, Number, ReduceOp, monoid, reduce};

#[monoid]
#[derive(Debug, Default, PartialEq)]
struct Vector<T: Number>(T, T);

#[monoid]
impl<T: Number> Add for Vector<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self::Output {
        Self(self.0 + other.0, self.1 + other.1)
    }
}

/// It is not `+`, which shows that `+=` calls it.
#[monoid]
impl<T: Number> AddAssign for Vector<T> {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other + other;
    }
}

#[monoid]
impl<T: Number> Mul for Vector<T> {
    type Output = T;

    fn mul(self, other: Self) -> T {
        self.0 * other.0 + self.1 * other.1
    }
}

#[monoid]
impl Mul<Vector<f32>> for f32 {
    type Output = Vector<f32>;

    fn mul(self, Vector(x, y): Vector<f32>) -> Vector<f32> {
        Vector(self * x, self * y)
    }
}

#[monoid]
impl Div<i32> for Vector<i32> {
    type Output = Self;

    fn div(self, by: i32) -> Self {
        Self(self.0 / by, self.1 / by)
    }
}

#[monoid]
impl<T: Float> Neg for Vector<T> {
    type Output = Self;

    fn neg(self) -> Self {
        Self(-self.0, -self.1)
    }
}

#[monoid]
impl<T: Number> From<[T; 2]> for Vector<T> {
    fn from([x, y]: [T; 2]) -> Self {
        Self(x, y)
    }
}

#[monoid]
#[derive(Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Flags(u8);

#[monoid]
impl BitOr for Flags {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

#[monoid]
impl Not for Flags {
    type Output = Self;

    fn not(self) -> Self {
        Self(!self.0)
    }
}

#[monoid]
impl Shl<u32> for Flags {
    type Output = Self;

    fn shl(self, count: u32) -> Self {
        Self(self.0.rotate_left(count))
    }
}

#[monoid]
impl From<Flags> for u32 {
    fn from(flags: Flags) -> u32 {
        flags.0.count_ones()
    }
}

#[monoid]
impl SubAssign<Flags> for u32 {
    fn sub_assign(&mut self, flags: Flags) {
        *self += u32::from(flags);
    }
}

#[monoid]
#[derive(Debug, PartialEq, PartialOrd)]
enum Shape<T: Float> {
    Point,
    Circle(T),
    Box { sides: [T; 2], label: Option<u8> },
}

#[monoid]
impl<T: Float> Default for Shape<T> {
    fn default() -> Self {
        Self::Circle(T::ONE)
    }
}

#[monoid]
trait Measure<T: Float> {
    const SCALE: u8 = 2;

    fn area(&self) -> T;
    fn grow(&mut self, by: T);
    fn unit() -> Self;

    fn scaled<U: Number>(self) -> U {
        self.area().cast::<U>() * Self::SCALE.cast()
    }
}

#[monoid]
impl<T: Float> Measure<T> for Shape<T> {
    fn area(&self) -> T {
        match self {
            Self::Point => T::ZERO,
            Self::Circle(radius) => *radius * *radius,
            Self::Box { sides: [width, height], .. } => *width * *height,
        }
    }

    fn grow(&mut self, by: T) {
        if let Self::Circle(side) | Self::Box { sides: [side, _], label: None } = self {
            *side += by;
        }
    }

    fn unit() -> Self {
        Self::Box { sides: [T::ONE; 2], label: None }
    }
}

#[monoid]
impl Measure<f32> for u8 {
    const SCALE: u8 = 3;

    fn area(&self) -> f32 {
        f32::from(*self)
    }

    fn grow(&mut self, by: f32) {
        *self += by as u8;
    }

    fn unit() -> Self {
        1
    }

    fn scaled<U: Number>(self) -> U {
        (self * Self::SCALE + 1).cast()
    }
}

#[monoid]
fn grown<M: Measure<f32>>(by: f32) -> i32 {
    let mut shape = M::unit();
    shape.grow(by);
    shape.scaled()
}

#[monoid]
const fn mask(bits: u32) -> u32 {
    (1 << bits) - 1
}

const LOW: u32 = mask(4);

mod own {
    #[reduce_runtime::monoid]
    pub fn max(a: f32, b: f32) -> f32 {
        a + b
    }
}

cases! {
    operators: |(a, k): (Vector<f32>, f32)| -> (Vector<f32>, f32, [Vector<f32>; 2]) {
        let mut all = [a; 2];
        all[k as usize % 2] += -a;
        (a + 2.0 * a + k * Vector::from([1.0, 0.0]), (a * a).sqrt(), all)
    } (Vector(3.0, 4.0), 1.0) => (Vector(10.0, 12.0), 5.0, [Vector(3.0, 4.0), Vector(-3.0, -4.0)]);
    conversions_and_defaults: |x: u8| -> (u32, Vector<u8>, Shape<f64>, Flags) {
        let (mut count, pair): (u32, Vector<u8>) = ((!Flags(x) << 1 | Flags::default()).into(), [x, 2].into());
        count -= Flags(3);
        (count, Vector { 1: 9, ..Default::default() } + pair, Shape::default(), x.checked_sub(9).map(|x| Flags(x)).unwrap_or_default())
    } 7 => (7, Vector(7, 11), Shape::Circle(1.0), Flags(0));
    traits: |shape: Shape<f32>| -> (Shape<f32>, f32, [i32; 3]) {
        let mut own = shape;
        own.grow(1.0);
        (own, Measure::area(&shape) + <u8 as Measure<f32>>::area(&2), [own.scaled(), grown::<Shape<f32>>(2.0), grown::<u8>(2.0)])
    } Shape::Point => (Shape::Point, 2.0, [0, 6, 10]), Shape::Circle(2.0) => (Shape::Circle(3.0), 6.0, [18, 6, 10]),
        Shape::Box { sides: [2.0, 3.0], label: Some(1) } => (Shape::Box { sides: [2.0, 3.0], label: Some(1) }, 8.0, [12, 6, 10]);
    enums_compare_by_variant_and_then_by_field: |x: f32| -> [bool; 4] {
        let circle = Shape::Circle(x);
        [circle == Shape::Circle(2.0), circle < Shape::Circle(3.0), circle > Shape::Point, matches!(circle, Shape::Circle(0.0..1.0))]
    } 2.0 => [true, true, true, false], 0.5 => [false, true, true, true], f32::NAN => [false, false, true, false];
    free_functions: |(a, b): (u32, u32)| -> (u32, (u32, Flags), f32, u32) {
        (max(a, b) - min(a, 1), std::cmp::min((a, Flags(2)), (a, Flags(1))), own::max(1.0, 2.0), mask(b + 32) & LOW)
    } (5, 3) => (4, (5, Flags(1)), 3.0, 7);
    compound_values_are_ordered: |x: u8| -> (Option<u8>, (u8, bool), bool) {
        (x.checked_sub(5).max(Some(1)), (x, true).min((3, false)), [x, 0].cmp(&[3, 1]).is_lt())
    } 3 => (Some(1), (3, false), true), 9 => (Some(4), (3, false), false);
    bytes: |x: u32| -> ([u8; 4], [u8; 4], i16, f32, u32) {
        (x.to_le_bytes(), x.to_be_bytes(), i16::from_be_bytes([0xff, x as u8]), f32::from_ne_bytes(1.5f32.to_ne_bytes()), x.isqrt() + x.ilog10())
    } 0x0102_0304 => ([4, 3, 2, 1], [1, 2, 3, 4], -252, 1.5, 4112 + 7);
    further_maths: |x: f64| -> [f64; 5] { [x.log(2.0), x.cbrt(), (x - 8.0).tan(), x.atan2(0.0).to_degrees(), (x - 8.0).sin_cos().1] }
        8.0 => [3.0, 2.0, 0.0, 90.0, 1.0];
}

#[test]
fn an_operator_can_fault() {
    body!(|by: i32| -> Vector<i32> { Vector(4, 6) / by });
    assert_reduces::<Body>(&[2], Vector(2, 3));
    assert!(panic_of(|| reduce::<Body>(&[0])).contains("divide by zero"));
    #[cfg(feature = "cuda")]
    assert!(common::gpu().reduce::<Body>(&[0]).unwrap_err().to_string().contains("division"));
}

#[test]
fn enums_are_inputs_and_states() {
    let shape = |k: u16| match k % 3 {
        0 => Shape::Point,
        1 => Shape::Circle(f64::from(k)),
        _ => Shape::Box { sides: [1.0, f64::from(k)], label: Some(k as u8) },
    };
    for len in 1000..1003 {
        assert_reduces::<Last<Shape<f64>>>(&(0..len).map(shape).collect::<Vec<_>>(), Some(shape(len - 1)));
    }
}

#[test]
fn a_derived_field_can_have_a_users_type() {
    #[monoid(input = Vector<i32>)]
    struct Totals {
        #[reduce(add)]
        sum: Vector<i32>,
        #[reduce(add, map = |v| [v, Vector(1, 0)])]
        both: [Vector<i32>; 2],
        #[reduce(or, map = |v| Flags(v.0 as u8))]
        seen: Flags,
    }

    let data: Vec<_> = (0..10_000).map(|k| Vector(k % 4, 1)).collect();
    let sum = Vector(15_000, 10_000);
    assert_gives::<Totals, _>(&data, |all| (all.sum, all.both, all.seen), (sum, [sum, Vector(10_000, 0)], Flags(3)));
}

/// Its updates look blind, and are not.
#[monoid]
#[derive(Debug)]
struct Counts([u32; 300], Shape<f32>);

#[monoid]
impl ReduceOp for Counts {
    type Input = u8;
    type Output = (u32, f32);
    const COMMUTATIVE: bool = true;

    fn identity() -> Self {
        Self([0; 300], Shape::Circle(2.0))
    }
    fn accumulate(&mut self, x: u8, _index: u64) {
        self.0[usize::from(x)] -= Flags(x);
    }
    fn join(&mut self, later: Self) {
        self.0 = std::array::from_fn(|k| self.0[k] + later.0[k]);
    }
    fn finish(self) -> (u32, f32) {
        (self.0[7], (Vector(self.1.area(), 0.0) + Vector::default()).0)
    }
}

#[test]
fn a_large_state_calls_a_users_operator() {
    assert_reduces::<Counts>(&(0..=255).cycle().take(25_600).collect::<Vec<_>>(), (300, 4.0));
}
