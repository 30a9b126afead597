//! Writes seeded programs twice: under `#[monoid]`, and as plain Rust.

mod generator;

use std::env;
use std::fmt::Write;

const BATCH: usize = 20;

fn setting(name: &str, default: usize) -> usize {
    println!("cargo::rerun-if-env-changed={name}");
    env::var(name).map_or(default, |value| value.parse().expect("a number"))
}

fn main() -> std::io::Result<()> {
    let (first, count) = (setting("DIFFERENTIAL_FIRST", 0), setting("DIFFERENTIAL_BODIES", 120));
    let templates = [generator::ACCEPTED, if cfg!(feature = "complex") { generator::COMPLEX } else { &[] }].concat();
    let mut text = String::new();
    for start in (first..first + count).step_by(BATCH) {
        let (mut modules, mut names) = (String::new(), String::new());
        for (position, seed) in (start..start + BATCH).enumerate() {
            let program = generator::program(seed as u64, templates[seed % templates.len()], 4);
            let (marked, plain) = (program.marked(), program.plain());
            let _ = writeln!(modules, "mod seed_{seed} {{\n{marked}pub mod plain {{\n{plain}}}\n}}");
            let _ = write!(names, "{position} seed_{seed} ");
        }
        let _ = writeln!(text, "mod from_{start} {{ use crate::*;\n{modules}batch!({names}); }}");
    }
    std::fs::write(env::var("OUT_DIR").expect("Cargo sets it") + "/bodies.rs", text)
}
