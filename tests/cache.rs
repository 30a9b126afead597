//! The disk cache and NVRTC, with no GPU.

#![cfg(feature = "nvrtc")]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use reduce_runtime::cuda::{Cache, Compiler, Inputs};
use reduce_runtime::ops::Sum;
use reduce_runtime::{Error, cuda_source, monoid};

fn kernel(value: u32) -> String {
    format!("extern \"C\" __global__ void store(int* out) {{ *out = {value}; }}")
}

fn compiler(folder: &Path) -> Compiler {
    Compiler::with_cache(90, Some(Cache::new(folder)))
}

fn files(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn a_damaged_entry_is_compiled_again_and_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let compiler = compiler(folder.path());
    let cubin = compiler.cubin(&kernel(1)).unwrap();
    let [entry] = &files(folder.path())[..] else { panic!("there is one entry") };
    let whole = fs::read(entry).unwrap();
    let changed = |at: usize| [&whole[..at], &[!whole[at]], &whole[at + 1..]].concat();
    let damaged = [whole[..whole.len() / 2].to_vec(), Vec::new(), changed(0), changed(30), changed(whole.len() - 1)];
    for (earlier, damaged) in damaged.iter().enumerate() {
        fs::write(entry, damaged).unwrap();
        assert_eq!(
            (compiler.cubin(&kernel(1)).unwrap(), compiler.cubin(&kernel(1)).unwrap()),
            (cubin.clone(), cubin.clone())
        );
        assert_eq!((compiler.compilations(), fs::read(entry).unwrap()), (earlier + 2, whole.clone()));
    }
}

#[test]
fn the_cache_is_private() {
    let parent = tempfile::tempdir().unwrap();
    let folder = parent.path().join("new");
    compiler(&folder).cubin(&kernel(1)).unwrap();
    assert_eq!(
        [&folder, &files(&folder)[0]].map(|path| path.metadata().unwrap().permissions().mode() & 0o777),
        [0o700, 0o600]
    );
}

#[test]
fn a_folder_that_cannot_be_written_fails_only_precompiling() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let compiler = compiler(&file.path().join("below-a-file"));
    assert!(compiler.cubin(&kernel(1)).unwrap().starts_with(b"\x7fELF"));
    assert!(matches!(compiler.precompile::<Sum<u32>>(&Inputs::Array), Err(Error::Cache(_))));
}

#[test]
fn the_least_recently_used_entries_go_and_other_files_stay() {
    let folder = tempfile::tempdir().unwrap();
    compiler(folder.path()).cubin(&kernel(1)).unwrap();
    let size = files(folder.path())[0].metadata().unwrap().len();
    let others = ["notes.txt".to_owned(), format!("{}.kernel", "0".repeat(64))].map(|name| folder.path().join(name));
    others.iter().for_each(|path| fs::write(path, "mine").unwrap());
    let small = Compiler::with_cache(90, Some(Cache::new(folder.path()).with_max_bytes(size * 5 / 2)));
    let compilations =
        [2, 1, 3, 1, 3, 2].map(|value| small.cubin(&kernel(value)).map(|_| small.compilations()).unwrap());
    assert_eq!(compilations, [1, 1, 2, 2, 2, 3]);
    assert!(others.iter().all(|path| path.exists()) && files(folder.path()).len() == 4);
}

#[test]
fn every_change_makes_a_new_key() {
    macro_rules! source {
        ($helper:expr, $constant:literal, $operator:ident) => {{
            const STEP: f32 = $constant;

            #[monoid(input = f32)]
            struct Changing(#[reduce($operator, map = |x| $helper(x) + STEP)] f32);
            cuda_source::<Changing>()
        }};
    }
    use reduce_runtime::math::{exp, ln};
    let folder = tempfile::tempdir().unwrap();
    for source in [
        source!(exp, 1.0, add),
        source!(exp, 1.0, add),
        source!(ln, 1.0, add),
        source!(exp, 2.0, add),
        source!(exp, 1.0, max),
    ] {
        compiler(folder.path()).cubin(&source).unwrap();
    }
    Compiler::with_cache(75, Some(Cache::new(folder.path()))).cubin(&source!(exp, 1.0, add)).unwrap();
    assert_eq!(files(folder.path()).len(), 5);
}

#[test]
fn nvrtc_explains_its_refusals() {
    let Err(Error::Compile { log }) = Compiler::with_cache(90, None).cubin("nonsense") else { panic!("it is refused") };
    assert!(log.contains("kernel.cu(1)"), "{log}");
    let error = Compiler::with_cache(990, None).cubin(&kernel(1)).unwrap_err().to_string();
    assert!(error.starts_with("NVRTC 1") && error.contains("sm_990; install"), "{error}");
}

/// Only CI has both versions.
#[test]
#[ignore = "it needs NVRTC 12 and 13"]
fn each_cuda_version_has_its_own_nvrtc_and_entries() {
    let folder = tempfile::tempdir().unwrap();
    let cubin = |major| {
        let compiler = compiler(folder.path()).for_cuda(major);
        (compiler.cubin(&kernel(1)).unwrap(), compiler.compilations())
    };
    let (new, old) = (cubin(13), cubin(12));
    assert!(new.0 != old.0 && (new.1, old.1) == (1, 1));
    assert_eq!((cubin(13), cubin(12)), ((new.0, 0), (old.0.clone(), 0)));
    // A later driver runs the kernels of an earlier NVRTC.
    let for_both = tempfile::tempdir().unwrap();
    compiler(for_both.path()).for_cuda(12).cubin(&kernel(1)).unwrap();
    assert_eq!(compiler(for_both.path()).for_cuda(13).cubin(&kernel(1)).unwrap(), old.0);
}

#[test]
fn a_driver_older_than_every_nvrtc_is_named() {
    let error = Compiler::with_cache(90, None).for_cuda(11).cubin(&kernel(1)).unwrap_err().to_string();
    assert!(error.contains("for a driver of CUDA 11"), "{error}");
}

/// The other process of the tests below.
#[test]
#[ignore = "other tests run it"]
fn child() {
    match Compiler::new(90).cubin(&kernel(7)) {
        Ok(cubin) => println!("cubin of {} bytes", cubin.len()),
        Err(error) => println!("{error}"),
    }
    let maps = fs::read_to_string("/proc/self/maps").unwrap();
    println!("loaded: {}", maps.split_whitespace().find(|word| word.contains("libnvrtc.so")).unwrap_or("nothing"));
    #[cfg(feature = "cuda")]
    println!("{}", reduce_runtime::Gpu::new().map_or_else(|error| error.to_string(), |_| "a GPU".to_owned()));
}

/// `shell` runs first, in the same process.
fn child_with(cache: &Path, shell: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", &format!("{shell}\nexec \"$0\" child --exact --ignored --nocapture")]);
    command.arg(std::env::current_exe().unwrap()).env("REDUCE_CACHE_DIR", cache).stdout(Stdio::piped());
    command
}

fn printed(command: &mut Command) -> String {
    String::from_utf8(command.output().unwrap().stdout).unwrap()
}

#[test]
fn eight_processes_compile_one_kernel_and_one_dies_writing() {
    let folder = tempfile::tempdir().unwrap();
    // A file size limit kills the process in the middle of its write.
    let mut doomed = child_with(folder.path(), "ulimit -c 0; ulimit -f 1");
    // SAFETY: `signal` may be called between a fork and an exec. A shell cannot undo an inherited `SIG_IGN`.
    unsafe { doomed.pre_exec(|| Ok(_ = libc::signal(libc::SIGXFSZ, libc::SIG_DFL))) };
    assert_eq!(doomed.output().unwrap().status.signal(), Some(libc::SIGXFSZ));
    let children: Vec<_> = (0..7).map(|_| child_with(folder.path(), "").spawn().unwrap()).collect();
    for child in children {
        assert!(String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap().contains("cubin of"));
    }
    let later = printed(&mut child_with(folder.path(), ""));
    assert!(later.contains("cubin of") && later.contains("loaded: nothing"), "{later}");
}

#[test]
fn a_full_disk_or_no_cache_leaves_nothing_behind() {
    let folder = tempfile::tempdir().unwrap();
    assert!(printed(&mut child_with(folder.path(), "trap '' XFSZ; ulimit -f 1")).contains("cubin of"));
    assert!(printed(child_with(Path::new("off"), "").env("XDG_CACHE_HOME", folder.path())).contains("cubin of"));
    assert!(files(folder.path()).is_empty());
    assert!(printed(child_with(Path::new(""), "").env("XDG_CACHE_HOME", folder.path())).contains("cubin of"));
    assert_eq!(files(&folder.path().join("reduce-runtime")).len(), 1);
}

#[test]
fn missing_libraries_are_named() {
    let (folder, off) = (tempfile::tempdir().unwrap(), Path::new("off"));
    let first = r#"export LD_LIBRARY_PATH="$FIRST:$LD_LIBRARY_PATH""#;
    let with = |names: &[&str]| {
        names.iter().for_each(|name| fs::write(folder.path().join(name), "not a library").unwrap());
        let output = printed(child_with(off, first).env("FIRST", folder.path()));
        files(folder.path()).iter().for_each(|file| fs::remove_file(file).unwrap());
        output
    };
    let without_nvrtc = with(&["libnvrtc.so.12", "libnvrtc.so.13"]);
    assert!(
        without_nvrtc.contains("NVRTC 12 or 13 is needed") && without_nvrtc.contains("LD_LIBRARY_PATH"),
        "{without_nvrtc}"
    );

    // A copy of NVRTC, far from the builtins that lie beside the original, finds a broken one first.
    let loaded = with(&[]);
    let nvrtc = Path::new(loaded.lines().find_map(|line| line.strip_prefix("loaded: ")).unwrap());
    let version: Vec<_> = nvrtc.file_name().unwrap().to_str().unwrap().split('.').skip(2).collect();
    fs::copy(nvrtc, folder.path().join(format!("libnvrtc.so.{}", version[0]))).unwrap();
    let builtins =
        files(nvrtc.parent().unwrap()).into_iter().filter_map(|path| path.file_name()?.to_str().map(str::to_owned));
    let builtins: Vec<_> = builtins.filter(|name| name.starts_with("libnvrtc-builtins.so")).collect();
    let without_builtins = with(&builtins.iter().map(String::as_str).collect::<Vec<_>>());
    assert!(without_builtins.contains("lacks libnvrtc-builtins"), "{without_builtins}");
}

/// It runs against the link stub too, which is how a machine with no GPU checks it.
#[cfg(feature = "cuda")]
#[test]
fn no_device_and_the_stub_driver_are_named() {
    let output = printed(child_with(Path::new("off"), "").env("CUDA_VISIBLE_DEVICES", ""));
    assert!(
        output.contains("error 100 (CUDA_ERROR_NO_DEVICE): no GPU is visible")
            || output.contains("error 34 (no name): libcuda.so.1 is the toolkit's link stub"),
        "{output}"
    );
}
