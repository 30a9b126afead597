//! Monoids from text processing.

use reduce_runtime::{ReduceOp, monoid};

use crate::common::{assert_gives, assert_reduces};

#[test]
fn word_count() {
    #[monoid]
    enum Words {
        Empty,
        Text { starts_inside: bool, count: u64, ends_inside: bool },
    }

    #[monoid]
    impl ReduceOp for Words {
        type Input = u8;
        type Output = u64;

        fn identity() -> Self {
            Words::Empty
        }
        fn accumulate(&mut self, byte: u8, _index: u64) {
            let inside = !byte.is_ascii_whitespace();
            self.join(Words::Text { starts_inside: inside, count: inside.into(), ends_inside: inside });
        }
        fn join(&mut self, later: Self) {
            *self = match (*self, later) {
                (Words::Empty, other) | (other, Words::Empty) => other,
                (
                    Words::Text { starts_inside, count: a, ends_inside: left },
                    Words::Text { starts_inside: right, count: b, ends_inside },
                ) => Words::Text { starts_inside, count: a + b - u64::from(left && right), ends_inside },
            };
        }
        fn finish(self) -> u64 {
            if let Words::Text { count, .. } = self { count } else { 0 }
        }
    }

    assert_reduces::<Words>(&b"the quick  brown\nfox ".repeat(50), 200);
}

#[test]
fn entropy() {
    #[monoid]
    struct Entropy {
        counts: [u32; 26],
    }

    #[monoid]
    impl ReduceOp for Entropy {
        type Input = char;
        type Output = f64;
        const COMMUTATIVE: bool = true;

        fn identity() -> Self {
            Self { counts: [0; 26] }
        }
        fn accumulate(&mut self, letter: char, _index: u64) {
            if let Some(digit) = letter.to_digit(36).filter(|&d| d >= 10) {
                self.counts[digit as usize - 10] += 1;
            }
        }
        fn join(&mut self, later: Self) {
            self.counts.iter_mut().zip(later.counts.iter()).for_each(|(a, b)| *a += *b);
        }
        fn finish(self) -> f64 {
            let total = self.counts.iter().sum::<u32>() as f64;
            let shares = self.counts.iter().filter(|&&n| n > 0).map(|&n| n as f64 / total);
            -shares.map(|p| p * p.log2()).sum::<f64>()
        }
    }

    assert_reduces::<Entropy>(&['a', 'A', 'b', '7', 'c', ' '], 1.5);
}

#[test]
fn luhn() {
    #[monoid]
    fn is_valid(number: [u8; 8]) -> bool {
        let (payload, check) = number.split_at(7);
        let digit = |byte: &u8| (byte - b'0') as u32;
        let sum: u32 = payload
            .iter()
            .rev()
            .map(digit)
            .enumerate()
            .map(|(i, d)| if i % 2 == 0 { d * 2 / 10 + d * 2 % 10 } else { d })
            .sum();
        number.iter().all(u8::is_ascii_digit) && (sum + digit(&check[0])) % 10 == 0
    }

    #[monoid(input = [u8; 8])]
    struct ValidCards(#[reduce(add, map = |number| u64::from(is_valid(number)))] u64);

    assert_gives::<ValidCards, _>(&[*b"00000018", *b"00000019", *b"00000059"], |all| all.0, 2);
}

#[test]
fn every_character_has_its_width_and_its_class() {
    #[monoid(input = char)]
    struct Text {
        #[reduce(add, map = |letter| letter.len_utf8())]
        bytes: usize,
        #[reduce(add, map = |letter| letter as u32, filter = |letter| letter.is_whitespace())]
        spaces: u32,
    }

    let all = Vec::from_iter('\0'..'\u{10100}');
    let spaces = all.iter().filter(|letter| letter.is_whitespace()).map(|&letter| letter as u32).sum();
    assert_gives::<Text, _>(&all, |text| (text.bytes, text.spaces), (String::from_iter(&all).len(), spaces));
}
