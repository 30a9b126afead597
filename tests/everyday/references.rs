//! Consts that hold references and strings, functions that return slices, and references out of branches.

use reduce_runtime::{ReduceOp, monoid};

use crate::common::assert_reduces;

const SEEDS: &[u64] = &[1, 0x9e37, 42];
const STOPS: [&[u8; 3]; 3] = [b"TAA", b"TAG", b"TGA"];
static MOTIFS: &[&[u8]] = &[b"TA", b"", b"GAT"];
const WORDS: [&str; 2] = ["TAG", "é"];
const VOWELS: &str = "aéiou€𝒜";

#[monoid]
struct Word {
    bytes: [u8; 4],
    len: u8,
}

#[monoid]
impl Word {
    fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.len as usize]
    }

    fn name(&self) -> &'static str {
        match self.len {
            0 => "empty",
            _ => WORDS[self.len as usize % 2],
        }
    }
}

#[monoid]
fn trimmed(text: &[u8]) -> &[u8] {
    const BLANK: [u8; 2] = [0; 2];
    let Some(start) = text.iter().position(|&byte| byte != b' ') else { return &BLANK };
    let rest = &text[start..];
    if rest.len() > 3 { &rest[..3] } else { rest }
}

#[monoid]
fn parsed(text: &[u8]) -> i32 {
    let Some((&last, rest)) = text.split_last() else { return -1 };
    let sign = if let Some(digits) = text.strip_prefix(b"-") { -(digits.len() as i32) } else { 1 };
    let middle = if let Some(pair) = rest.get(1..=2) { pair[1] } else { 0 };
    sign * i32::from(last) + i32::from(middle)
}

#[monoid]
fn width(text: &str) -> usize {
    text.len()
}

like_plain_rust! {
    slices_in_consts: |x: u64| -> [u64; 3] {
        let mut all = [x; 3];
        for (slot, seed) in all.iter_mut().zip(SEEDS) {
            *slot ^= seed;
        }
        for &seed in SEEDS {
            all[0] += seed;
        }
        all[1] += (0..3).zip(SEEDS).map(|(k, seed)| k * *seed).sum::<u64>();
        all
    } [0, 77];

    lists_of_references: |codon: [u8; 3]| -> (bool, Option<usize>, usize, bool, u8) {
        let stop = STOPS.iter().any(|stop| &stop[..] == &codon[..]);
        let found = MOTIFS.iter().filter(|motif| codon.starts_with(motif)).count() + MOTIFS[2].len() + STOPS.len();
        let kind = match &codon {
            b"ATG" => 1,
            b"TAA" | b"TAG" => 2,
            _ => STOPS[2][1],
        };
        (stop, STOPS.iter().position(|&stop| stop == &codon), found, WORDS.iter().any(|word| word.as_bytes() == codon), kind)
    } [*b"TAG", *b"ATG", *b"GAT"];

    unseen_references_as_arguments: |codon: [u8; 3]| -> [bool; 5] {
        let (mut shares, mut stops) = (false, false);
        for base in MOTIFS[2] {
            shares |= codon.contains(base);
        }
        for stop in STOPS {
            stops |= *stop == codon;
        }
        [shares, stops, STOPS.contains(&&codon), MOTIFS.contains(&&codon[..2]), codon[..2].contains(codon.last().unwrap())]
    } [*b"TAA", *b"CCC", *b"GAT"];

    strings: |letter: char| -> (bool, Option<usize>, Option<usize>, usize) {
        let place = VOWELS.chars().position(|vowel| vowel == letter);
        let same = "aab".bytes().filter(|&byte| byte == letter as u8).count();
        (VOWELS.contains(letter), VOWELS.find(letter), place, same + width(VOWELS) + usize::from(VOWELS.as_bytes()[0]))
    } ['a', 'é', 'u', '𝒜', 'z'];

    returned_slices: |(bytes, len): ([u8; 4], u8)| -> (u32, usize, bool, bool) {
        let (mut word, mut total) = (Word { bytes, len }, 0);
        for _ in 0..2 {
            for &byte in word.as_bytes() {
                total += u32::from(byte);
            }
            word.bytes[1] += 1;
        }
        let short = trimmed(word.as_bytes());
        total += short.iter().map(|&byte| u32::from(byte)).sum::<u32>();
        (total, word.name().len(), word.as_bytes() == b"ac", word.name() == "TAG")
    } [(*b"abcd", 2), (*b" xyz", 4), (*b"    ", 1), (*b"    ", 0)];

    slices_taken_apart: |(bytes, len): ([u8; 4], u8)| -> (i32, u8, bool, Option<u8>) {
        let (mut word, mut kept) = (Word { bytes, len }, len.checked_sub(2));
        let ends = match word.as_bytes() {
            [first, .., last] => first ^ last,
            [only] => *only,
            [] => 0,
        };
        match kept.as_mut() {
            Some(kept) => *kept += 5,
            None => word.len = 2,
        }
        let Some(slot) = word.bytes.get_mut(usize::from(len)) else { return (parsed(&bytes), ends, false, kept) };
        *slot = b'!';
        (parsed(word.as_bytes()), ends, trimmed(word.as_bytes()) == MOTIFS[0], kept)
    } [(*b"-123", 4), (*b"TAx ", 2), (*b"7xyz", 1), (*b"1234", 0)];

    references_from_branches: |k: usize| -> ([u8; 2], [u8; 3], usize) {
        let (mut left, mut right) = ([1, 2], [3, 4, 5]);
        let slot = if k == 0 { &mut left[0] } else { &mut right[k] };
        *slot += 10;
        let part = match k {
            0 => &left[..],
            1 => &right[1..2],
            _ => return (left, right, 9),
        };
        (left, right, part.len())
    } [0, 1, 2];
}
