//! Bodies that a plain translation to C would get wrong. Operands come from the input.

#[macro_use]
#[path = "common/bodies.rs"]
mod bodies;
mod common;

use std::marker::PhantomData;
use std::mem;

use common::{assert_reduces, panic_of};
use reduce_runtime::half::f16;
use reduce_runtime::ops::{self, Last};
use reduce_runtime::{Float, MapOp, Number, ReduceOp, monoid, reduce};

#[monoid]
fn bump(counter: &mut i32) -> i32 {
    *counter += 1;
    *counter
}

#[monoid]
fn pair(first: i32, second: i32) -> (i32, i32) {
    (first, second)
}

#[monoid]
#[derive(Debug, PartialEq, PartialOrd)]
struct Point {
    a: i32,
    b: i32,
}

#[monoid]
impl Point {
    const ORIGIN: Self = Self { a: 0, b: 0 };

    fn shift(&mut self, by: i32) {
        self.a += by;
    }

    fn dot<T: Number>(self, other: Self) -> T {
        (self.a * other.a + self.b * other.b).cast()
    }
}

#[monoid]
fn spoil(mut array: [i32; 3], mut x: i32) -> i32 {
    array[0] = 9;
    x += 1;
    array[0] + x
}

#[monoid]
#[derive(Debug, PartialEq)]
enum Mode {
    Idle,
    Busy = 7,
    Done,
}

mod helpers {
    use reduce_runtime::{Number, monoid};

    pub const TABLE: [[u8; 2]; 2] = [[1, 2], [3, 4]];

    #[monoid]
    pub fn square<T: Number>(x: T) -> T {
        x * x
    }

    #[monoid]
    #[derive(Debug)]
    pub struct Point {
        pub double: f64,
        pub new: u8,
        pub r#type: i16,
        pub größe: u32,
    }
}

use helpers::square as squared;

type Alias = (u8, f32);

cases! {
    integers_wrap: |(a, b, c): (u8, u16, i32)| -> (u8, u16, bool) { ((a + 100) / 2, b * b, c + 1 > c) }
        (200, 65535, i32::MAX) => (22, 1, false);
    precedence_and_literals: |(a, b, c): (u8, i32, i32)| -> (bool, i32, bool, i32) {
        #[allow(clippy::zero_prefixed_literal)]
        (!a == 255, !b, c & 1 == 0, 010)
    } (0, 5, 2) => (true, -6, true, 10);
    shifts_are_masked: |(a, b, c): (u32, u32, i32)| -> (u32, u8, i32) { (1u32 << a, 1u8 << b, c.abs()) }
        (33, 9, i32::MIN) => (2, 2, i32::MIN);
    casts_saturate: |(a, b): (f32, f32)| -> (u8, i64, u64) { (a as u8, b as i64, !0 as u64) }
        (300.0, f32::NAN) => (255, 0, u64::MAX);
    bits_count_in_their_own_width: |(a, b): (u8, i8)| -> (u32, u32) { (a.leading_zeros(), b.count_ones()) }
        (1, -1) => (7, 8);
    single_precision_stays_unfused: |(a, b): (f32, f32)| -> (bool, f32, f32) {
        (a == 0.1, b * b - 16785408.0, b.mul_add(b, -16785408.0))
    } (0.1, 4097.0) => (true, 0.0, 1.0);
    float_methods: |(a, b, nan): (f32, f32, f32)| -> [f32; 6] {
        [a.signum(), b.round(), nan.max(1.0), nan.clamp(0.0, 1.0), a.min(-a), (-a).max(a)]
    } (0.0, 2.5, f32::NAN) => [1.0, 3.0, 1.0, f32::NAN, -0.0, 0.0];
    constants_keep_their_bits: |k: usize| -> u32 { [f32::MIN, f32::NEG_INFINITY, f32::NAN, 1e-45][k].to_bits() }
        0 => f32::MIN.to_bits(), 1 => f32::NEG_INFINITY.to_bits(), 2 => f32::NAN.to_bits(), 3 => 1;
    shadowing: |x: i32| -> i32 { let x = x + 1; let x = x * 2; x.max(0) } 3 => 8;
    short_circuits: |(s, n): (i32, i32)| -> bool { n != 0 && s / n > 2 } (9, 0) => false, (9, 3) => true;
    operands_run_as_written: |start: i32| -> ((i32, i32), Point, [i32; 3], i32) {
        let mut n = start;
        (pair(bump(&mut n), bump(&mut n)), Point { b: bump(&mut n), a: bump(&mut n) }, [bump(&mut n); 3], n)
    } 0 => ((1, 2), Point { a: 4, b: 3 }, [5; 3], 5);
    narrow_extremes_compare_rightly: |(a, b): (i8, i8)| -> (bool, bool, u32) {
        let mut turns = 0;
        for _ in a / 16..b / 16 { turns += 1; }
        ((b - a).max(0) == 0, i32::from(b / 16 - a / 16).max(0) == 0, turns)
    } (0, -88) => (true, true, 0), (-40, 50) => (false, false, 5);
    narrow_negation_wraps: |x: u64| -> (bool, i32, i64) {
        (matches!(-(x as i16), i16::MIN | 2), i32::from(-(x as i16)), i64::from((x as i16).abs()))
    } 0x8000 => (true, -32768, -32768);
    ranges_are_read_once: |(last, start): (u8, i32)| -> (u32, u32) {
        let (mut wide, mut narrow, mut n) = (0, 0, start);
        for _ in 0..=last { wide += 1; }
        #[allow(clippy::mut_range_bound)]
        for _ in 0..n { n -= 1; narrow += 1; }
        (wide, narrow)
    } (255, 3) => (256, 3);
    break_in_a_match_leaves_the_loop: |stop: u32| -> u32 {
        let mut turns = 0;
        loop {
            match turns {
                n if n == stop => break,
                0..=2 | 5 => turns += 1,
                _ => turns += 2,
            }
        }
        turns
    } 6 => 6;
    arguments_are_copies: |x: i32| -> ([i32; 3], i32, i32) { let array = [x; 3]; let sum = spoil(array, x); (array, x, sum) }
        1 => ([1; 3], 1, 11);
    names_stay_apart: |x: u8| -> (helpers::Point, Point) {
        let (fault, rt, int) = (x, 2, 3);
        (helpers::Point { double: 0.5, new: fault, r#type: rt, größe: int }, Point { a: 1, ..Point::ORIGIN })
    } 4 => (helpers::Point { double: 0.5, new: 4, r#type: 2, größe: 3 }, Point { a: 1, b: 0 });
    helpers_and_methods: |(x, k): (i32, usize)| -> (i32, f64, u8, f16) {
        let mut point = Point { a: x, b: squared(x) };
        point.shift(1);
        (point.a, point.dot(point), helpers::TABLE[k][1 - k], squared(f16::from_f32(1.5)))
    } (2, 1) => (3, 25.0, 3, f16::from_f32(2.25));
    enums_options_and_chars: |(mode, letter): (Mode, Option<char>)| -> (Mode, i32, char) {
        let next = match mode { Mode::Idle => Mode::Busy, Mode::Busy | Mode::Done => Mode::Done };
        let Some(letter @ 'a'..='z') = letter else { return (next, -1, '?') };
        (next, next as i32, letter.to_ascii_uppercase())
    } (Mode::Idle, Some('q')) => (Mode::Busy, 7, 'Q'), (Mode::Busy, None) => (Mode::Done, -1, '?');
    loops_over_arrays: |values: [i32; 5]| -> ([i32; 5], i32) {
        let (mut out, mut total) = ([0; 5], 0);
        for (position, (slot, value)) in out.iter_mut().zip(values.into_iter().rev()).enumerate() { *slot = value + position as i32; }
        'outer: for i in (0..5).step_by(2) {
            for j in (0..i).rev() {
                if values[j] == 2 { continue 'outer; }
                total += values[j];
            }
        }
        (out, total)
    } [1, 2, 3, 4, 5] => ([5; 5], 7);
    swaps_and_comparisons: |(a, b): (Alias, Alias)| -> (Alias, bool, bool) {
        let (mut a, mut b) = (a, b);
        if a > b { mem::swap(&mut a, &mut b); }
        (a, Point { a: 1, b: 2 } < Point { a: 1, b: 3 }, Some(a) == Some(b))
    } ((2, 1.0), (2, 0.5)) => ((2, 0.5), true, false), ((2, f32::NAN), (2, f32::NAN)) => ((2, f32::NAN), true, false);
    halves_compare_as_numbers: |(a, b): (f16, f16)| -> [bool; 4] { [a < b, a <= b, a > b, a >= b] }
        (f16::NEG_ZERO, f16::ZERO) => [false, true, false, true], (f16::MIN, f16::NEG_ONE) => [true, true, false, false],
        (f16::INFINITY, f16::MAX) => [false, false, true, true], (f16::NAN, f16::ONE) => [false; 4], (f16::ONE, -f16::NAN) => [false; 4];
    singles_saturate_to_words: |x: f32| -> (u32, i32) { (x as u32, x as i32) }
        f32::NAN => (0, 0), -1.9 => (0, -1), 3e9 => (3_000_000_000, i32::MAX), -1e30 => (0, i32::MIN), f32::INFINITY => (u32::MAX, i32::MAX);
    wide_words_round_once: |x: u64| -> u32 { (x as f32).to_bits() }
        u64::MAX => 0x5f80_0000, (1 << 63) + (1 << 39) => 0x5f00_0000, (1 << 63) + (1 << 39) + 1 => 0x5f00_0001, (1 << 62) + (1 << 38) + 1 => 0x5e80_0001;
    wide_integers: |(a, b): (u128, i128)| -> (u128, i128, f32, Option<u128>) { (a * a % (a - 58), b >> 100, b as f32, a.checked_mul(1 << 70)) }
        (1 << 61, i128::MIN) => (3364, -(1 << 27), -1.7014118e38, None);
    other_monoids: |values: [f32; 3]| -> f32 {
        let (mut early, mut late) = (ops::Max::<f32>::identity(), ops::Max::<f32>::identity());
        early.accumulate(values[0], 0);
        late.accumulate(values[1], 1);
        early.join(late);
        early.finish()
    } [1.0, 2.0, 3.0] => 2.0;
}

#[monoid]
struct Lowest<M: ReduceOp, T: Float>(M, T, PhantomData<fn() -> T>);

#[monoid]
impl<M: ReduceOp<Input = T>, T: Float> ReduceOp for Lowest<M, T> {
    type Input = T;
    type Output = (M::Output, T);

    fn identity() -> Self {
        Self(M::identity(), T::INFINITY, PhantomData)
    }
    fn accumulate(&mut self, x: T, index: u64) {
        self.0.accumulate(x, index);
        self.1 = self.1.min(x);
    }
    fn join(&mut self, later: Self) {
        if later.1 >= self.1 {
            self.0.join(later.0);
            return;
        }
        let mut inner = self.0;
        inner.join(later.0);
        *self = later;
        self.0 = inner;
    }
    fn finish(self) -> (M::Output, T) {
        (self.0.finish(), self.1)
    }
}

#[test]
fn an_early_return_leaves_only_join() {
    let data: Vec<f64> = (0..50_000).map(|position| f64::from((position * 7 + 3) % 1000)).collect();
    assert_reduces::<(Lowest<ops::Sum<f64>, f64>, ops::Count<f64>)>(&data, ((24_975_000.0, 0.0), 50_000));
}

#[monoid]
impl<M: ReduceOp<Input = T>, T: Float> MapOp for Lowest<M, T> {
    type Mapped = (T, u64);

    fn map((_, lowest): (M::Output, T), x: T, index: u64) -> (T, u64) {
        (x - lowest, index)
    }
}

#[test]
fn a_body_calls_any_monoids_map() {
    type Shifted = Lowest<ops::Count<f32>, f32>;

    #[monoid]
    fn second<M: MapOp>(pair: [M::Input; 2]) -> M::Mapped {
        let mut state = M::identity();
        state.accumulate(pair[0], 0);
        state.accumulate(pair[1], 1);
        M::map(state.finish(), pair[1], 1)
    }

    body!(|pair: [f32; 2]| -> [(f32, u64); 3] {
        [second::<Shifted>(pair), Shifted::map((0, 1.0), pair[0], 7), <Shifted as MapOp>::map((0, 2.0), pair[0], 8)]
    });
    assert_reduces::<Body>(&[[2.0, 5.0]], [(3.0, 1), (1.0, 7), (0.0, 8)]);
}

#[test]
fn padded_states_come_back_whole() {
    #[monoid]
    #[derive(Debug)]
    struct Padded(u8, f64, u8);

    #[monoid]
    #[derive(Debug)]
    struct Flagged {
        flag: bool,
        point: [f32; 3],
        tag: u16,
    }

    fn last<T: reduce_runtime::Value + std::fmt::Debug>(make: impl Fn(u16) -> T) {
        assert_reduces::<Last<T>>(&(0..1000).map(&make).collect::<Vec<_>>(), Some(make(999)));
    }
    last(|n| Padded(n as u8, n.into(), !n as u8));
    last(|n| (f32::from(n), u64::from(n) << 40, -f32::from(n)));
    last(|n| Flagged { flag: n % 2 == 1, point: [n.into(), 1.0, 2.0], tag: !n });
    last(|n| std::array::from_fn::<u16, 512, _>(|k| n ^ k as u16));
}

#[test]
fn what_panics_on_the_cpu_is_an_error_from_the_gpu() {
    body!(|(a, b, position): (i32, i32, usize)| -> i32 {
        assert!(a != 13, "unlucky");
        [a / b; 2][position]
    });
    let faults = [
        ((1, 0, 0), "divide by zero", "division"),
        ((i32::MIN, -1, 0), "divide with overflow", "division"),
        ((1, 1, 1 << 32), "out of bounds", "out of bounds"),
        ((13, 1, 0), "unlucky", "assertion"),
    ];
    for (element, on_cpu, _on_gpu) in faults {
        let mut data = vec![(6, 3, 1); 300_000];
        data[200_001] = element;
        assert!(panic_of(|| reduce::<Body>(&data)).contains(on_cpu));
        #[cfg(feature = "cuda")]
        {
            let error = common::gpu().reduce::<Body>(&common::gpu().upload(&data).unwrap()).unwrap_err();
            assert!(error.to_string().contains(_on_gpu), "{error}");
        }
        assert_reduces::<Body>(&data[..1000], 2);
    }
}

#[monoid(input = T)]
#[derive(Debug, Clone, Copy)]
struct Fields<T: Number> {
    #[reduce(add, map = |x| x.cast::<u8>())]
    wrapped: u8,
    #[reduce(mul, map = |x| x.cast::<u64>() | 1, filter = |_x, index| index < 3)]
    product: u64,
    #[reduce(min)]
    least: T,
    #[reduce(max, map = |x, index| [x.cast::<u64>(), index])]
    greatest: [u64; 2],
    #[reduce(and, map = |x| x < T::HIGHEST)]
    is_below: bool,
    #[reduce(or, map = |x| x.cast::<u32>())]
    any: u32,
    #[reduce(xor, map = |_x, index| index as i32)]
    parity: i32,
    count: ops::Count<T>,
}

#[test]
fn every_field_operator() {
    let data: Vec<i16> = (0..20_001).map(|position| position % 100 + 2).collect();
    let wrapped = data.iter().fold(0u8, |sum, &x| sum.wrapping_add(x as u8));
    let read = |all: Fields<i16>| {
        (all.wrapped, all.product, all.least, all.greatest, all.is_below, all.any, all.parity, all.count.finish())
    };
    common::assert_gives::<Fields<i16>, _>(&data, read, (wrapped, 45, 2, [101, 20_000], true, 127, 20_000, 20_001));
    const { assert!(Fields::<i16>::COMMUTATIVE && !<(Fields<i16>, Last<i16>)>::COMMUTATIVE) };
}

#[test]
fn functions_that_call_each_other_are_refused_before_a_kernel_exists() {
    #[monoid]
    fn ping(n: u32) -> u32 {
        if n == 0 { 0 } else { pong(n - 1) }
    }

    #[monoid]
    fn pong(n: u32) -> u32 {
        ping(n)
    }

    body!(|n: u32| -> u32 { ping(n) });
    assert!(reduce_runtime::cuda_header::<Body>("Body").unwrap_err().to_string().contains("calls itself"));
}

#[test]
fn generated_cuda_is_readable() {
    let definitions = |header: String| header[header.find("namespace rt::of_").unwrap()..].to_owned();
    insta::assert_snapshot!(definitions(reduce_runtime::cuda_header::<common::monoids::Ema>("Ema").unwrap()));
    insta::assert_snapshot!(definitions(reduce_runtime::cuda_header::<Fields<i16>>("Fields").unwrap()));
}
