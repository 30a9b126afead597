//! Each folder of the runtime imports only from those before it.

use std::fs;
use std::path::{Path, PathBuf};

const LAYERS: [&[&str]; 9] = [
    &["translate"],
    &["monoid"],
    &["language"],
    &["math"],
    &["ops", "laws"],
    &["plan"],
    &["cpu", "cuda"],
    &["device"],
    &["interop"],
];

fn sources(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] }).collect()
}

#[test]
fn no_folder_imports_from_a_later_one_or_from_the_other_back_end() {
    let (root, mut wrong) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("reduce-runtime/src"), Vec::new());
    for (layer, folder) in
        LAYERS.iter().enumerate().flat_map(|(layer, folders)| folders.iter().map(move |&folder| (layer, folder)))
    {
        let back_ends = LAYERS[layer].iter().filter(|&&other| other != folder && ["cpu", "cuda"].contains(&other));
        let forbidden: Vec<_> = LAYERS[layer + 1..].iter().copied().flatten().chain(back_ends).collect();
        for path in sources(&root.join(folder)) {
            let text = fs::read_to_string(&path).unwrap();
            // Tests may use the whole crate, and a public module may re-export it.
            let code = text.split("mod tests {").next().unwrap().lines().map(str::trim);
            for line in code.filter(|line| !line.starts_with("//") && !line.starts_with("pub use")) {
                if forbidden.iter().any(|other| line.contains(&format!("crate::{other}::"))) {
                    wrong.push(format!("{}: {line}", path.display()));
                }
            }
        }
    }
    assert_eq!(wrong, [""; 0]);
}
