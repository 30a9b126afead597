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
    /// Also write the cells to this file.
    #[arg(long)]
    json: Option<PathBuf>,
    /// Cargo passes it.
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Timing {
    pub name: String,
    pub seconds: f64,
    /// `None` is not finite.
    pub answer: Option<f64>,
}

impl Timing {
    pub fn new(name: &str, seconds: f64, answer: f64) -> Self {
        Self { name: name.to_owned(), seconds, answer: answer.is_finite().then_some(answer) }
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
    pub expected: Option<f64>,
    /// The seconds that moving the input and the output takes, where they do not fit a cache.
    pub limit: Option<f64>,
}

impl Cell {
    fn speedup(&self) -> Option<f64> {
        self.peers.iter().map(|peer| peer.seconds / self.ours.seconds).min_by(f64::total_cmp)
    }

    fn is_right(&self) -> bool {
        match self.expected {
            Some(expected) => self.ours.agrees_with(&Timing::new("", 0.0, expected)),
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
        format!("{:<46}{:>9}{speedup:>8}{share:>6}  {peers}{verdict}", self.name, micros(self.ours.seconds))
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

    pub fn add(&mut self, cell: Cell) {
        eprintln!("{}", cell.line());
        self.cells.push(cell);
    }

    pub fn finish(mut self, heading: &str) -> ExitCode {
        let rank =
            |cell: &Cell| cell.speedup().or(cell.limit.map(|limit| limit / cell.ours.seconds)).unwrap_or(f64::MAX);
        self.cells.sort_by(|a, b| rank(a).total_cmp(&rank(b)));
        println!(
            "{heading}\n{:<46}{:>9}{:>8}{:>6}  peers, in µs (* answers differently)",
            "cell", "µs", "best", "limit"
        );
        self.cells.iter().for_each(|cell| println!("{}", cell.line()));
        let logs: Vec<_> = self.cells.iter().filter_map(Cell::speedup).map(f64::ln).collect();
        println!(
            "geometric mean over {} cells with a peer: {:.2}x",
            logs.len(),
            (logs.iter().sum::<f64>() / logs.len() as f64).exp()
        );
        if let Some(path) = &self.options.json {
            let json = serde_json::json!({ "heading": heading, "cells": self.cells });
            std::fs::write(path, json.to_string()).expect("the JSON file can be written");
        }
        if self.cells.iter().all(Cell::is_right) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
    }
}
