//! Closures as parameters of users' own functions.

use reduce_runtime::{ReduceOp, Value, monoid};

use crate::common::{assert_gives, assert_reduces};

#[monoid]
#[derive(Debug)]
struct Vec2(f32, f32);

#[monoid]
impl Vec2 {
    fn zip_with(self, other: Self, f: impl Fn(f32, f32) -> f32) -> Self {
        Self(f(self.0, other.0), f(self.1, other.1))
    }

    fn map<F>(self, f: F) -> Self
    where
        F: Fn(f32) -> f32,
    {
        self.zip_with(self, |x, _| f(x))
    }

    fn update(&mut self, f: &mut dyn FnMut(&mut f32)) {
        f(&mut self.0);
        f(&mut self.1);
    }
}

#[monoid]
pub trait Sampled {
    fn sample(&self, at: fn(f32) -> f32) -> f32;

    fn doubled(&self) -> f32 {
        self.sample(|x| x + x)
    }
}

#[monoid]
impl Sampled for Vec2 {
    fn sample(&self, at: fn(f32) -> f32) -> f32 {
        at(self.0)
    }
}

#[monoid]
fn count_where<T: Value>(all: &[T], test: impl Fn(&T) -> bool) -> usize {
    all.iter().filter(|item| test(item)).count()
}

#[monoid]
fn either<T: Value, U: Value>(a: Option<T>, b: Option<T>, read: impl FnOnce(T) -> U) -> Option<U> {
    a.or(b).map(read)
}

like_plain_rust! {
    methods: |(x, y): (f32, f32)| -> (Vec2, Vec2, f32) {
        let (mut point, mut calls) = (Vec2(x, y), 0.0);
        let scale = |x: f32| x * y;
        point.update(&mut |part: &mut f32| {
            calls += 1.0;
            *part += calls;
        });
        let low = point.zip_with(Vec2(y, x), f32::min).zip_with(point, |a, b| if a < 0.0 { return b } else { a - b });
        (low, Vec2::map(Vec2::map(point, scale), f32::abs), calls + point.doubled())
    } [(1.0, -4.0), (3.0, 2.0)];

    helpers: |all: [u8; 4]| -> ([usize; 3], Option<u32>) {
        let pairs = all.map(|x| (x, x / 2));
        let counts = [count_where(&all, |&x| x > all[0]), count_where(&all, |x| *x == 1), count_where(&pairs, |pair| pair.1 > 1)];
        (counts, either(all[1].checked_sub(2), None, |x| u32::from(x) << 8))
    } [[3, 1, 4, 1], [0, 9, 9, 2]];
}

#[test]
fn a_closure_changes_a_large_state() {
    #[monoid]
    fn for_each_digit(mut x: u32, mut visit: impl FnMut(usize)) {
        while x > 0 {
            visit(x as usize % 1000);
            x /= 1000;
        }
    }

    #[monoid]
    struct Digits([u32; 1000], [u32; 1000]);

    #[monoid]
    impl ReduceOp for Digits {
        type Input = u32;
        type Output = (u32, u32);

        fn identity() -> Self {
            Self([0; 1000], [0; 1000])
        }
        fn accumulate(&mut self, x: u32, _index: u64) {
            for_each_digit(x, |digit| {
                self.0[digit] += 1;
                self.1[digit] = 1;
            });
        }
        fn join(&mut self, later: Self) {
            for k in 0..1000 {
                self.0[k] += later.0[k];
                self.1[k] |= later.1[k];
            }
        }
        fn finish(self) -> (u32, u32) {
            (self.0[7], count_where(&self.1, |&seen| seen > 0) as u32)
        }
    }

    assert_gives::<Digits, _>(&[7_007, 8_007], |all| all, (3, 2));
}
