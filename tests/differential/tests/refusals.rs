//! Generated programs that are valid Rust, and that the GPU could not follow, do not compile under `#[monoid]`.

#[path = "../generator/mod.rs"]
mod generator;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

/// Each template is drawn so often, which covers its choices.
const DRAWS: usize = 4;

/// Checks a crate of these modules, and returns rustc's errors, one to a line.
fn errors(folder: &Path, modules: &BTreeSet<String>) -> String {
    let prelude = include_str!("../src/prelude.rs");
    let modules: String = modules.iter().map(|module| format!("mod {module};\n")).collect();
    let lints = "#![allow(warnings, unconditional_panic, arithmetic_overflow)]";
    fs::write(folder.join("src/lib.rs"), format!("{lints}\n{prelude}\n{modules}")).unwrap();
    let mut cargo = Command::new(env!("CARGO"));
    let output =
        cargo.args(["check", "--offline", "--quiet", "--message-format=short"]).current_dir(folder).output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr).into_owned();
    assert_eq!(output.status.success(), errors.is_empty(), "{errors}");
    errors
}

#[test]
#[ignore = "it builds the library again, which takes a minute"]
fn each_mistake_in_a_generated_program_is_refused() {
    let (folder, root) =
        (Path::new(env!("CARGO_TARGET_TMPDIR")).join("refusals"), concat!(env!("CARGO_MANIFEST_DIR"), "/../.."));
    fs::create_dir_all(folder.join("src")).unwrap();
    let manifest = format!(
        "[package]\nname = \"refusals\"\nedition = \"2024\"\n[dependencies]\nreduce-runtime.path = {:?}\n[workspace]\n",
        format!("{root}/reduce-runtime")
    );
    fs::write(folder.join("Cargo.toml"), manifest).unwrap();
    fs::copy(format!("{root}/Cargo.lock"), folder.join("Cargo.lock")).unwrap();
    let (mut marked, mut plain) = (BTreeSet::new(), BTreeSet::new());
    for seed in 0..DRAWS * generator::REFUSED.len() {
        let program = generator::program(seed as u64, generator::REFUSED[seed / DRAWS], 0);
        for (modules, kind, text) in [(&mut marked, "marked", program.marked()), (&mut plain, "plain", program.plain())]
        {
            fs::write(folder.join(format!("src/{kind}_{seed}.rs")), text).unwrap();
            modules.insert(format!("{kind}_{seed}"));
        }
    }
    assert_eq!(errors(&folder, &plain), "", "each program is valid without the attribute");
    // rustc stops after the first stage that has errors, so the programs that are left go round again.
    while !marked.is_empty() {
        let (errors, before) = (errors(&folder, &marked), marked.len());
        marked.retain(|module| !errors.contains(&format!("src/{module}.rs:")));
        assert!(marked.len() < before, "in {}, these compile: {marked:?}\n{errors}", folder.display());
    }
}
