//! Collects cells, checks their answers, and prints them worst first.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use serde::{Deserialize, Serialize};

/// Times reductions beside their peers.
#[derive(Debug, Parser)]
pub struct Options {
    /// Run only the cells whose names hold all the words of one of these, as in `f32+sum`.
    filters: Vec<String>,
    /// Leave out the peers in Python.
    #[arg(long)]
    pub no_python: bool,
    /// For a benchmark that draws its cells: which, by default new ones.
    #[arg(long)]
    pub seed: Option<u64>,
    /// And how many.
    #[arg(long, default_value_t = 200)]
    pub cells: usize,
    /// Also write the cells to this file.
    #[arg(long)]
    json: Option<PathBuf>,
    /// Cargo passes it.
    #[arg(long, hide = true)]
    bench: bool,
}

/// The outputs of a call.
#[derive(Clone, Debug, Default)]
pub struct Answer {
    /// The mean of their digests, which is all that a peer gives.
    pub digest: f64,
    /// Every number in them.
    pub numbers: Vec<f64>,
    /// Whether no rounding can change them.
    pub is_exact: bool,
}

impl From<f64> for Answer {
    fn from(number: f64) -> Self {
        Self { digest: number, numbers: vec![number], is_exact: false }
    }
}

impl Answer {
    fn matches(&self, expected: &Self) -> bool {
        let (own, right) = (&self.numbers, &expected.numbers);
        // Terms that cancel leave an error that is relative to the usual size of a result.
        let usual = right.iter().map(|number| number.abs()).sum::<f64>() / right.len() as f64;
        let tolerance = |right: f64| if expected.is_exact { 0.0 } else { 5e-3 * right.abs().max(usual / 10.0) };
        own.len() == right.len() && own.iter().zip(right).all(|(&own, &right)| (own - right).abs() <= tolerance(right))
    }
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Timing {
    pub name: String,
    pub seconds: f64,
    /// The digest. `None` is not finite.
    pub answer: Option<f64>,
    #[serde(skip)]
    whole: Answer,
}

impl Timing {
    pub fn new(name: &str, seconds: f64, answer: impl Into<Answer>) -> Self {
        let whole = answer.into();
        Self { name: name.to_owned(), seconds, answer: Some(whole.digest).filter(|digest| digest.is_finite()), whole }
    }

    fn agrees_with(&self, other: &Self) -> bool {
        // Peers round half floats, and a plain loop loses digits.
        self.answer
            .zip(other.answer)
            .map_or(self.answer == other.answer, |(a, b)| (a - b).abs() <= 5e-3 * a.abs().max(b.abs()))
    }
}

#[derive(Debug, Serialize)]
pub struct Cell {
    pub name: String,
    pub ours: Timing,
    pub peers: Vec<Timing>,
    /// An answer that was computed another way.
    #[serde(skip)]
    pub expected: Option<Answer>,
    /// The seconds that moving the input and the output takes, where they do not fit a cache.
    pub limit: Option<f64>,
}

impl Cell {
    fn speedup(&self) -> Option<f64> {
        self.peers.iter().map(|peer| peer.seconds / self.ours.seconds).min_by(f64::total_cmp)
    }

    fn is_right(&self) -> bool {
        match &self.expected {
            Some(expected) => self.ours.whole.matches(expected),
            None => self.peers.iter().any(|peer| peer.agrees_with(&self.ours)),
        }
    }

    fn line(&self) -> String {
        let speedup = self.speedup().map_or_else(String::new, |speedup| format!("{speedup:.2}x"));
        let share = self.limit.map_or_else(String::new, |limit| format!("{:.0}%", 100.0 * limit / self.ours.seconds));
        let micros = |seconds: f64| {
            format!(
                "{:.*}",
                if seconds < 1e-6 {
                    4
                } else if seconds < 1e-4 {
                    2
                } else {
                    0
                },
                seconds * 1e6
            )
        };
        let peer = |peer: &Timing| {
            format!("{} {}{}", peer.name, micros(peer.seconds), if peer.agrees_with(&self.ours) { "" } else { "*" })
        };
        let peers = self.peers.iter().map(peer).collect::<Vec<_>>().join(", ");
        let verdict = if self.is_right() { "" } else { " WRONG" };
        format!("{:<62}{:>9}{speedup:>8}{share:>6}  {peers}{verdict}", self.name, micros(self.ours.seconds))
    }
}

pub struct Report {
    pub options: Options,
    cells: Vec<Cell>,
}

impl Report {
    pub fn from_arguments() -> Self {
        Self { options: Options::parse(), cells: Vec::new() }
    }

    pub fn wants(&self, name: &str) -> bool {
        let (filters, name) = (&self.options.filters, format!(" {name} "));
        filters.is_empty()
            || filters.iter().any(|filter| filter.split('+').all(|part| name.contains(&format!(" {part} "))))
    }

    pub fn add(&mut self, mut cell: Cell) {
        // Whole outputs can be large, so only the verdict is kept.
        (cell.ours.whole, cell.expected) = (f64::from(cell.is_right()).into(), Some(1.0.into()));
        cell.peers.iter_mut().for_each(|peer| peer.whole = Answer::default());
        eprintln!("{}", cell.line());
        self.cells.push(cell);
    }

    /// The greatest growth of our time from one cell of a sweep to the next, scaled to a doubling of its `=size`.
    fn worst_step(&self) -> Option<(f64, &Cell, &Cell)> {
        let split = |cell: &Cell| {
            let (before, after) = cell.name.split_once('=')?;
            let (size, after) = after.split_once(' ').unwrap_or((after, ""));
            Some((format!("{before}{after}"), size.parse::<f64>().ok()?))
        };
        let steps = self.cells.iter().enumerate().filter_map(|(number, earlier)| {
            let (sweep, size) = split(earlier)?;
            let of_sweep = |cell| split(cell).filter(|(own, _)| *own == sweep).map(|(_, size)| (cell, size));
            let (later, larger) = self.cells[number + 1..].iter().find_map(of_sweep)?;
            Some((
                (later.ours.seconds / earlier.ours.seconds).powf(1.0 / (larger / size).log2().max(1.0)),
                earlier,
                later,
            ))
        });
        steps.max_by(|a, b| a.0.total_cmp(&b.0))
    }

    pub fn finish(mut self, heading: &str) -> ExitCode {
        let step =
            self.worst_step().map(|(growth, from, to)| format!("{growth:.2} times, from {} to {}", from.name, to.name));
        let rank =
            |cell: &Cell| cell.speedup().or(cell.limit.map(|limit| limit / cell.ours.seconds)).unwrap_or(f64::MAX);
        self.cells.sort_by(|a, b| rank(a).total_cmp(&rank(b)));
        println!(
            "{heading}\n{:<62}{:>9}{:>8}{:>6}  peers, in µs (* answers differently)",
            "cell", "µs", "best", "limit"
        );
        self.cells.iter().for_each(|cell| println!("{}", cell.line()));
        let speedups: Vec<_> = self.cells.iter().filter_map(Cell::speedup).collect();
        if let Some(worst) = speedups.first() {
            let mean = (speedups.iter().copied().map(f64::ln).sum::<f64>() / speedups.len() as f64).exp();
            let (count, median) = (speedups.len(), speedups[speedups.len() / 2]);
            let behind = speedups.iter().filter(|&&speedup| speedup < 0.95).count();
            print!("{count} cells with a peer: geometric mean {mean:.2}x, median {median:.2}x, worst {worst:.2}x; ");
            println!("{behind} more than 5% behind");
        }
        step.iter().for_each(|step| println!("worst step of a sweep: {step}"));
        if let Some(path) = &self.options.json {
            let json = serde_json::json!({ "heading": heading, "cells": self.cells });
            std::fs::write(path, json.to_string()).expect("the JSON file can be written");
        }
        if self.cells.iter().all(Cell::is_right) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
    }
}
