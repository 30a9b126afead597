//! Runs a batch's cases everywhere but in plain Rust.

use std::panic::catch_unwind;

use reduce_runtime::ReduceOp;

use crate::{Case, Words};

type Results = Vec<Option<Words>>;

#[allow(unused_variables, reason = "only the GPU needs to know which cases fault")]
pub fn run<M: ReduceOp<Input = Case, Output = Words>>(
    cases: &[Case],
    expected: &[Option<Words>],
) -> Vec<(&'static str, Results)> {
    #[cfg(all(feature = "nvrtc", not(feature = "cuda")))]
    for architecture in [75, 90] {
        reduce_runtime::cuda::Compiler::with_cache(architecture, None)
            .cubin(&reduce_runtime::cuda_source::<M>())
            .unwrap();
    }
    vec![
        ("a monoid", cases.iter().map(|&case| catch_unwind(|| reduce_runtime::reduce::<M>(&[case])).ok()).collect()),
        #[cfg(feature = "sanitizer")]
        ("host C++", on_the_host::<M>(cases)),
        #[cfg(feature = "cuda")]
        ("a kernel", on_the_gpu::<M>(cases, expected)),
    ]
}

#[cfg(feature = "sanitizer")]
fn on_the_host<M: ReduceOp<Input = Case, Output = Words>>(cases: &[Case]) -> Results {
    use std::process::Command;

    let folder = tempfile::tempdir().unwrap();
    let run = |command: &mut Command| {
        let output = command.current_dir(folder.path()).output().expect("g++ is installed");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    };
    let source = reduce_runtime::cuda_header::<M>("Batch").unwrap() + include_str!("host.cpp");
    std::fs::write(folder.path().join("batch.cpp"), source).unwrap();
    std::fs::write(
        folder.path().join("cases"),
        cases.as_flattened().iter().flat_map(|word| word.to_ne_bytes()).collect::<Vec<_>>(),
    )
    .unwrap();
    let sanitizer = ["-fsanitize=undefined,float-cast-overflow", "-fno-sanitize-recover=all"];
    run(Command::new("g++")
        .args(["-std=c++17", "-w", "-ffp-contract=off", "-fno-strict-aliasing", "batch.cpp"])
        .args(sanitizer));
    let bytes = run(&mut Command::new(folder.path().join("a.out")));
    let words: Vec<_> = bytes.as_chunks().0.iter().map(|&word| u64::from_ne_bytes(word)).collect();
    words.chunks(9).map(|result| (result[8] == 0).then(|| result[..8].try_into().unwrap())).collect()
}

/// A fault fails a whole call, so each case that should fault has a call of its own.
#[cfg(feature = "cuda")]
fn on_the_gpu<M: ReduceOp<Input = Case, Output = Words>>(cases: &[Case], expected: &[Option<Words>]) -> Results {
    use reduce_runtime::ndarray::Axis;

    let gpu = reduce_runtime::Gpu::new().expect("the feature `cuda` needs a GPU");
    let run = |cases: &[Case]| {
        let cases = gpu.upload(cases).unwrap();
        gpu.reduce_axis::<M>(cases.view().reshape(&[cases.len(), 1]).unwrap(), Axis(1))
    };
    let finishing: Vec<_> = cases.iter().zip(expected).filter_map(|(&case, expected)| expected.map(|_| case)).collect();
    let mut finished = run(&finishing).unwrap().into_iter();
    let result = |(&case, expected): (_, &Option<_>)| match expected {
        Some(_) => finished.next(),
        None => match run(&[case, case]) {
            Err(reduce_runtime::Error::Fault(_)) => None,
            other => other.unwrap().into_iter().next(),
        },
    };
    cases.iter().zip(expected).map(result).collect()
}
