//! Writes seeded bodies twice: under `#[monoid]`, and as plain Rust.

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
    let mut text = String::new();
    for start in (first..first + count).step_by(BATCH) {
        let (mut marked, mut plain, mut names) = (String::new(), String::new(), String::new());
        for (position, seed) in (start..start + BATCH).enumerate() {
            let function =
                format!("pub fn body_{seed}(input: Words) -> Words {{\n{}}}\n", generator::body(seed as u64));
            marked += &format!("#[monoid]\n{}", function.replace(generator::FIXED, ""));
            plain += &function.replace(generator::FIXED, "fixed_");
            let _ = write!(names, "{position} body_{seed} ");
        }
        let _ = writeln!(
            text,
            "mod from_{start} {{ use super::*;\n{marked}mod plain {{ use super::*;\n{plain}}}\nbatch!({names}); }}"
        );
    }
    std::fs::write(env::var("OUT_DIR").expect("Cargo sets it") + "/bodies.rs", text)
}
