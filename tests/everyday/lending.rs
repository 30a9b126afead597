//! What plain Rust does with a range, a `&mut` or a slice inside another value.

use std::ops::{Range, RangeInclusive};

use reduce_runtime::{ReduceOp, monoid};

use crate::common::assert_reduces;

const DEAD_BAND: RangeInclusive<f32> = -0.5..=0.5;
const DIGITS: Range<u8> = 2..5;
const PLACES: RangeInclusive<usize> = 1..=3;
static CURVE: &[(f32, f32)] = &[(0.0, 2.0), (1.0, 2.5), (5.0, 3.0)];

#[monoid]
fn packed(base: u32, mut digits: impl Iterator<Item = u8>) -> Option<u32> {
    let first = u32::from(digits.next()?);
    digits.try_fold(first, |all, digit| (digit < 99).then(|| all * base + u32::from(digit)))
}

#[monoid]
fn dot<I: IntoIterator<Item = u8>>(left: I, right: impl Iterator<Item = u8>) -> u32 {
    left.into_iter().zip(right).map(|(a, b)| u32::from(a) * u32::from(b)).sum()
}

#[monoid]
struct Tally(u32);

#[monoid]
trait Counter {
    fn count_all(&self, items: impl Iterator<Item = u8>) -> u32;
}

#[monoid]
impl Counter for Tally {
    fn count_all(&self, items: impl Iterator<Item = u8>) -> u32 {
        self.0 + items.count() as u32
    }
}

#[monoid]
impl Tally {
    fn add_all(&mut self, digits: impl IntoIterator<Item = u8>) {
        let mut digits = digits.into_iter();
        while let Some(0) = digits.next() {
            self.0 += 1;
        }
        self.0 += packed(10, digits.map(|digit| digit + 1)).unwrap_or(0);
    }
}

#[monoid]
fn passes_iterators(all: [u8; 4]) -> (Option<u32>, u32, u32, u8) {
    let (mut calls, mut tally) = (0, Tally(0));
    let counted = packed(
        10,
        all.iter().rev().map(|&digit| {
            calls += 1;
            digit
        }),
    );
    tally.add_all(all.into_iter());
    (counted, dot(all.into_iter().filter(|digit| digit % 2 == 1), 1..9), tally.count_all(all.iter().copied()), calls)
}

cases! {
    iterators_as_arguments: |all: [u8; 4]| -> (Option<u32>, u32, u32, u8) { passes_iterators(all) }
        [0, 1, 2, 3] => (Some(3210), 7, 39, 4), [5, 0, 99, 1] => (None, 206, 4, 2);
}

#[test]
fn plain_rust_passes_any_iterator() {
    assert_eq!(dot(vec![1, 2], [3, 4, 5].into_iter()), 11);
}

like_plain_rust! {
    ranges_in_consts_and_locals: |(x, k): (f32, u8)| -> ([bool; 3], usize, u8) {
        let mut high = 0.5;
        let band = x..high;
        high = 9.0;
        let inside = [DEAD_BAND.contains(&x), DIGITS.contains(&k), band.contains(&(high - 8.5))];
        (inside, (*PLACES.start()..=*PLACES.end()).sum(), (DIGITS.start..DIGITS.end).sum())
    } [(0.5, 5), (-0.5, 2), (0.6, 4), (f32::NAN, 1)];

    insertions: |(start, k): (Option<u8>, u8)| -> ([Option<u8>; 4], (u8, u8), u8, u8) {
        let (mut all, mut ends, mut calls) = ([start; 4], start.zip(start), 0);
        let pair = ends.get_or_insert((k, 0));
        pair.1 += pair.0;
        ends.get_or_insert((0, 0)).0 = 7;
        *all[0].get_or_insert(1) += k;
        let slot = all[1].get_or_insert_with(|| { calls += 1; k });
        *slot *= 2;
        let sum = *all[2].get_or_insert(3) + all[3].get_or_insert(k).pow(2);
        (all, ends.unwrap(), calls, sum)
    } [(None, 4), (Some(9), 2)];

    a_window_that_is_found: |t: f32| -> (f32, bool, Option<f32>) {
        let rate = CURVE.windows(2).find(|w| t <= w[1].0).map_or_else(|| -1.0, |w| w[0].1 + w[1].1);
        let last = if let Some([a, _]) = CURVE.windows(2).filter(|w| w[0].0 < t).last() { Some(a.1) } else { None };
        (rate, CURVE.chunks(2).nth(t as usize).is_some(), last)
    } [-1.0, 1.0, 3.0, 9.0];

    the_best_chunk: |all: [u8; 5]| -> (Option<usize>, u8, usize) {
        let best = all.chunks(2).enumerate().max_by_key(|(_, part)| part[0]).map(|(k, part)| k * 10 + part.len());
        let least = all.windows(3).min_by(|a, b| a[1].cmp(&b[1])).unwrap();
        let Some((part, k)) = all.chunks_exact(2).zip(5..).find(|(part, _)| part[0] > part[1]) else { return (best, 0, 0) };
        (best, least[0] + part[1], k)
    } [[1, 2, 3, 4, 5], [3, 1, 3, 1, 0]];

    flattened_rows: |(rows, some): ([[u8; 2]; 3], [Option<u8>; 3])| -> ([[u8; 3]; 2], u8) {
        let mut all = [[1; 3]; 2];
        for (a, b) in all.iter_mut().flatten().zip(rows.iter().flatten()) {
            if *b == 3 { continue; }
            *a += *b;
        }
        all.as_flattened_mut().iter_mut().zip(some.into_iter().flatten().map(|x| x * 2)).for_each(|(a, b)| *a += b);
        let mut total = 0;
        for (a, &b) in (1..5).zip(rows.as_flattened()) {
            total += a * b;
        }
        (all, total + rows.as_flattened().iter().rev().skip(1).sum::<u8>())
    } [([[1, 2], [3, 4], [5, 6]], [None, Some(7), Some(9)]), ([[0; 2]; 3], [None; 3])];
}
