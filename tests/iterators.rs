//! Iterator chains, closures and slices. Each body is compared with itself as plain Rust.

#[macro_use]
#[path = "common/bodies.rs"]
mod bodies;
mod common;

use std::cmp::Ordering;

use common::{assert_reduces, panic_of};
use reduce_runtime::{ReduceOp, monoid, reduce};

#[monoid]
fn total(values: &[i32]) -> i32 {
    values.iter().sum()
}

#[monoid]
fn scale(values: &mut [i32], by: i32) {
    for value in values {
        *value *= by;
    }
}

#[monoid]
fn is_odd(x: &i32) -> bool {
    x % 2 != 0
}

#[monoid]
#[derive(Debug)]
struct Shelf([i32; 2]);

#[monoid]
impl Shelf {
    fn get(&self, position: usize) -> Option<i32> {
        self.0.get(position).copied()
    }

    fn map(self, by: i32) -> Self {
        Self(self.0.map(|x| x + by))
    }
}

const FIVE: [[i32; 5]; 3] = [[3, -1, 4, -1, 4], [0; 5], [9, 7, 5, 2, 1]];

like_plain_rust! {
    sums_and_folds: |a: [i32; 5]| -> (i32, i64, usize, i32, Option<i32>, f32) {
        (
            a.iter().zip(&a[1..]).map(|(x, y)| x * y).sum(),
            a.iter().filter(|&&x| x != 0).map(|&x| i64::from(x)).product::<i64>(),
            a.iter().filter(|x| **x > 0).count(),
            a.into_iter().rev().fold(0, |sum, x| sum * 3 + x),
            a.iter().copied().reduce(i32::max),
            (0..0).map(|k| k as f32).sum::<f32>(),
        )
    } FIVE;
    searches: |a: [i32; 5]| -> ([bool; 2], [Option<usize>; 2], [Option<i32>; 5]) {
        (
            [a.iter().any(|&x| x < 0), a.iter().all(is_odd)],
            [a.iter().position(|x| *x == 4), a.iter().rposition(|x| *x == 4)],
            [
                a.iter().find(|x| is_odd(x)).copied(),
                a.iter().find_map(|x| x.checked_div(x + 1)),
                a.iter().skip_while(|x| **x > 2).nth(1).map(|x| x + 1),
                a.iter().map(|x| x * 2).step_by(2).last(),
                (1..).take_while(|k| k * k < a[0] * 9).filter(|k| k % 2 == 0).max(),
            ],
        )
    } FIVE;
    extremes_break_ties_as_rust_does: |a: [i32; 5]| -> (i32, [usize; 4], (usize, i32)) {
        let Some((at, &most)) = a.iter().enumerate().max_by_key(|pair| pair.1.abs()) else { unreachable!() };
        let places = [
            a.iter().enumerate().max_by(|a, b| a.1.cmp(b.1)).map(|(k, _)| k).unwrap(),
            a.iter().enumerate().min_by(|(_, a), (_, b)| a.cmp(b)).unwrap().0,
            (0..5).min_by_key(|&k| a[k]).unwrap_or(9),
            a.iter().enumerate().max_by_key(|&(_, x)| x).map_or(9, |(k, _)| k),
        ];
        (*a.iter().max().unwrap() - a.iter().min().unwrap_or(&0), places, (at, most))
    } FIVE;
    adapters_run_their_closures_lazily: |a: [i32; 5]| -> (i32, i32) {
        let mut calls = 0;
        let found = a.iter().map(|x| { calls = calls * 3 + x; x + 1 }).skip(1).filter(|x| x % 2 == 0).take(2).sum();
        (found, calls)
    } FIVE;
    nested_and_joined: |a: [i32; 5]| -> [i32; 5] {
        let (grid, options) = ([a, a.map(|x| x - 2)], a.map(|x| (x > 0).then(|| x * x)));
        [
            grid.iter().flatten().rev().fold(0, |sum, x| sum * 2 + x),
            options.iter().flatten().chain(&a).enumerate().map(|(k, x)| k as i32 * x).sum(),
            (0..3).flat_map(|i| (0..i).map(move |j| a[i] * a[j])).sum(),
            a.iter().filter_map(|&x| x.checked_rem(x - 4)).zip(1..).map(|(x, k)| x * k).sum(),
            grid.iter().map(|row| row.iter().map_while(|&x| 12i32.checked_div(x)).sum::<i32>()).sum(),
        ]
    } FIVE;
    loops_over_chains: |a: [i32; 5]| -> i32 {
        let (mut sum, x) = (0, 100);
        let odd = a.iter().filter(|x| is_odd(x));
        'outer: for pair in odd.chain(&[8, 6]).enumerate() {
            for y in (0..4).flat_map(|x| x..3) {
                if y == 1 { continue; }
                if *pair.1 == 8 { continue 'outer; }
                if pair.0 == 3 { break 'outer; }
                if y == *pair.1 { break; }
                sum = sum * 2 % 1000 + y + x;
            }
        }
        sum
    } FIVE;
    changes_in_place: |start: [i32; 5]| -> [i32; 5] {
        let mut a = start;
        a.iter_mut().zip(start.iter().rev()).for_each(|(x, y)| *x += y);
        a.iter_mut().enumerate().filter(|(k, x)| k % 2 == 0 && **x > 0).for_each(|(k, x)| *x -= k as i32);
        for pair in a.chunks_exact_mut(2) { pair.swap(0, 1); }
        scale(&mut a[1..=2], 3);
        a[2..].reverse();
        a[..1].fill(7);
        a.rotate_left(2);
        a[3..].copy_from_slice(&start[..2]);
        a[1..].rotate_right(1);
        a
    } FIVE;
    sorts: |a: [i32; 5]| -> ([i32; 5], [f32; 5], [i32; 5], usize) {
        let (mut plain, mut floats, mut keyed) = (a, a.map(|x| x as f32), a);
        plain.sort_unstable();
        floats.sort_by(|a, b| b.total_cmp(a));
        keyed[1..].sort_by_key(|x| x % 3);
        (plain, floats, keyed, plain.partition_point(|&x| x < 4))
    } FIVE;
    slices: |a: [i32; 5]| -> ([i32; 6], [bool; 5]) {
        let all: &[i32] = &a;
        let rest = &all[2..];
        let numbers = [
            total(all) + total(&a) + total(rest) + total(&a[5..]),
            a.windows(2).map(|pair| (pair[1] - pair[0]).abs()).max().unwrap(),
            a.chunks(2).rev().fold(0, |sum, chunk| sum * 5 + total(chunk)),
            a.chunks_exact(2).map(|chunk| if let [x, y] = chunk { x * y } else { 99 }).sum(),
            *rest.first().unwrap() + rest.last().map_or(0, |x| x * 2) + rest.get(3).unwrap_or(&1),
            match rest { [] | [_] => 0, [x, .., 4] => *x, _ => rest.len() as i32 },
        ];
        (numbers, [rest.contains(&4), rest.is_empty(), all.starts_with(&[3, -1]), all.ends_with(rest), a[1..3] == a[3..]])
    } FIVE;
    closures_keep_their_names_and_types: |x: u8| -> (u8, u8, u32, Option<u8>) {
        let add = |y| x / 2 + y / 2;
        let third = |x: u8| x / 3;
        let mut calls = 0;
        let mut count = |by: u32| -> u32 { calls += by; if calls > 2 { return 0; } calls };
        let x = add(x);
        let same = |y| y;
        let halved = |x: Option<u8>| Some(x?.checked_sub(9)? / 2);
        (add(x) ^ same(x) ^ third(x / 2), u8::from(!same(2) > 0), count(2) + count(1), halved(Some(x)))
    } [3, 200];
    options: |x: Option<i32>| -> ([Option<i32>; 4], [i32; 3], [bool; 2], Ordering) {
        (
            [x.map(|x| x + 1), x.and_then(|x| x.checked_div(x)), x.filter(is_odd), x.or_else(|| Some(7))],
            [x.map_or(-1, i32::abs) + x.iter().sum::<i32>(), x.map_or_else(|| 5, |x| x * 2), x.unwrap_or_else(|| 8)],
            [x.is_some_and(|x| x > 0), x.is_none_or(|x| x > 0)],
            x.is_some().then_some(0).map_or(Ordering::Less, |zero: i32| zero.cmp(&0)).then_with(|| 1i32.cmp(&0)),
        )
    } [None, Some(0), Some(-3)];
    arrays_from_functions: |x: i32| -> ([[i32; 2]; 3], usize, [i32; 2]) {
        let shelf = Shelf([x, 2]).map(x);
        let kept = shelf.get(0).unwrap();
        let borrowed = &kept;
        (
            std::array::from_fn(|i| std::array::from_fn(|j| (i * 2 + j) as i32 * *borrowed)),
            std::array::from_fn::<u8, 4, _>(|_| 1).len(),
            shelf.0,
        )
    } [5];
    bytes: |text: [u8; 6]| -> (usize, bool, bool) {
        (text.windows(3).filter(|&codon| codon == b"ATG").count(), b"aeiou".contains(&text[0]), text[..2] != *b"AT")
    } [*b"ATGATG", *b"aTGAAA"];
}

#[test]
fn a_bad_slice_is_a_fault() {
    body!(|(start, end, position): (usize, usize, usize)| -> i32 { [1, 2, 3][start..end][position] });
    assert_reduces::<Body>(&[(1, 3, 1)], 3);
    for element in [(2, 1, 0), (0, 4, 0), (3, 3, 0), (0, 2, 2)] {
        assert!(panic_of(|| reduce::<Body>(&[element])).contains("index"));
        #[cfg(feature = "cuda")]
        assert!(common::gpu().reduce::<Body>(&[element]).unwrap_err().to_string().contains("out of bounds"));
    }
}

/// Large enough for a warp to run it.
#[monoid]
#[derive(Debug)]
struct Wide([i32; 600]);

#[monoid]
impl ReduceOp for Wide {
    type Input = i32;
    type Output = (i32, Option<usize>, [i32; 3]);

    fn identity() -> Self {
        Self(std::array::from_fn(|_| 0))
    }
    fn accumulate(&mut self, x: i32, _index: u64) {
        let start = x as usize % 590;
        self.0[start..start + 3].iter_mut().zip(1..).for_each(|(slot, k)| *slot += k);
    }
    fn join(&mut self, later: Self) {
        self.0.iter_mut().zip(later.0).for_each(|(slot, x)| *slot += x);
    }
    fn finish(mut self) -> Self::Output {
        let doubled = self.0.map(|x| x * 2);
        scale(&mut self.0[..300], 2);
        self.0[..50].sort();
        self.0[10..40].rotate_left(7);
        self.0[41..44].copy_from_slice(&doubled[..3]);
        let picked = [self.0[33], self.0[42], *self.0.first().unwrap()];
        (total(&self.0) + total(&doubled[5..]), self.0.windows(2).position(|pair| pair[0] > pair[1]), picked)
    }
}

#[test]
fn a_large_state_uses_chains_and_slices() {
    assert!(reduce_runtime::cuda_source::<Wide>().contains("rt::Warp& fault"));
    let data: Vec<i32> = common::words(20_000).iter().map(|&word| (word >> 8) as i32).collect();
    assert_reduces::<Wide>(&data, common::sequential::<Wide>(data.iter().copied()));
    assert_reduces::<Wide>(&[0], (24, Some(43), [0, 4, 0]));
}
