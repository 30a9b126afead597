//! Where each record of a CSV file ends. A line break inside quotes ends none, so that depends on every byte before it.

use std::path::PathBuf;

use anyhow::Context;
use clap::Parser;
use reduce_runtime::{Device, ReduceOp, best_device, monoid};

/// Prints the number of records, and the length of the longest. Empty lines are not records.
#[derive(Parser)]
struct Options {
    /// A file with commas between its fields, in UTF-8 or an encoding of one byte.
    file: PathBuf,
}

/// The states of the automaton. It starts as it does after a record.
const BETWEEN_RECORDS: u8 = 0;
const FIELD_START: u8 = 1;
const UNQUOTED: u8 = 2;
const QUOTED: u8 = 3;
const AFTER_QUOTE: u8 = 4;
const STATES: u8 = 5;

#[monoid]
fn next(state: u8, byte: u8) -> u8 {
    match (state, byte) {
        (QUOTED, b'"') => AFTER_QUOTE,
        (QUOTED, _) => QUOTED,
        (_, b'\n' | b'\r') => BETWEEN_RECORDS,
        (_, b',') => FIELD_START,
        // A quote in the middle of a field, as in 5" disk, is only a character.
        (UNQUOTED, _) => UNQUOTED,
        (_, b'"') => QUOTED,
        _ => UNQUOTED,
    }
}

/// Where some bytes lead from each state, in four bits each.
#[monoid]
struct Transitions(u32);

#[monoid]
impl Transitions {
    fn after(self, state: u8) -> u8 {
        (self.0 >> (4 * state)) as u8 & 15
    }
}

#[monoid]
impl ReduceOp for Transitions {
    type Input = u8;
    type Output = u8;

    fn identity() -> Self {
        Self(0x43210)
    }
    fn accumulate(&mut self, byte: u8, _index: u64) {
        *self = Self((0..STATES).map(|state| u32::from(next(self.after(state), byte)) << (4 * state)).sum());
    }
    fn join(&mut self, later: Self) {
        *self = Self((0..STATES).map(|state| u32::from(later.after(self.after(state))) << (4 * state)).sum());
    }
    fn finish(self) -> u8 {
        self.after(BETWEEN_RECORDS)
    }
}

/// The length of each record, without its line break.
fn record_lens(text: &[u8]) -> anyhow::Result<Vec<usize>> {
    anyhow::ensure!(!matches!(text, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]), "it is in UTF-16; save it as UTF-8");
    let states = best_device().scan::<Transitions>(text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text), ..)?.to_vec()?;
    anyhow::ensure!(states.last() != Some(&QUOTED), "it ends inside quotes");
    Ok(states.split(|&state| state == BETWEEN_RECORDS).map(<[u8]>::len).filter(|&len| len > 0).collect())
}

fn main() -> anyhow::Result<()> {
    let path = Options::parse().file;
    let read = || record_lens(&std::fs::read(&path)?);
    let lens = read().with_context(|| format!("cannot read {}", path.display()))?;
    println!("{} records, of up to {} bytes", lens.len(), lens.iter().max().unwrap_or(&0));
    Ok(())
}

#[test]
fn quotes_hide_line_breaks_however_the_file_was_saved() {
    let records = ["\"a\",b", "\"two\nlines, \"\"quoted\"\"\",c", "5\" disk,\"\""].repeat(100);
    for (start, between, end) in [("", "\n", "\n"), ("\u{feff}", "\r\n", ""), ("", "\r", "\r\r")] {
        let lens = record_lens(format!("{start}{}{end}", records.join(between)).as_bytes()).unwrap();
        assert_eq!(lens, Vec::from_iter(records.iter().map(|record| record.len())));
    }
    assert_eq!(record_lens(b"a,\"b\n").unwrap_err().to_string(), "it ends inside quotes");
}
