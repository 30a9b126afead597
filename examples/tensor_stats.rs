//! Statistics of every float tensor in safetensors files, each from one pass.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Context;
use bytemuck::Pod;
use clap::Parser;
use indicatif::{ProgressBar, ProgressStyle};
use reduce_runtime::half::{bf16, f16};
use reduce_runtime::ops::{ArgMax, Min, Welford};
use reduce_runtime::{Number, ReduceOp, monoid};
use safetensors::{Dtype, SafeTensors};

/// Prints statistics of each f32, f16 and bf16 tensor. They cover its finite values, and the
/// position of the greatest is its row-major index.
#[derive(Parser)]
struct Options {
    /// Files in the safetensors format.
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// Use the CPU, which is the default without the feature `cuda`.
    #[arg(long)]
    cpu: bool,
}

#[monoid(input = T)]
struct Stats<T: Number> {
    #[reduce(filter = |x| x.cast::<f32>().is_finite(), map = |x| x.cast::<f32>())]
    finite: (Min<f32>, ArgMax<f32>, Welford<f32, f64>),
    #[reduce(add, map = |x| u64::from(!x.cast::<f32>().is_finite()))]
    others: u64,
    len: reduce_runtime::ops::Count<T>,
}

enum Device {
    Cpu,
    #[cfg(feature = "cuda")]
    Gpu(Box<reduce_runtime::Gpu>),
}

impl Device {
    /// `progress` takes a count of elements.
    fn fold<M: ReduceOp>(&self, elements: &[M::Input], progress: impl Fn(usize)) -> reduce_runtime::Result<M> {
        match self {
            Self::Cpu => {
                let mut whole = reduce_runtime::Streaming::<M>::new();
                for chunk in elements.chunks(1 << 24) {
                    whole.push(chunk)?;
                    progress(whole.count() as usize);
                }
                Ok(whole.state())
            }
            #[cfg(feature = "cuda")]
            Self::Gpu(gpu) => {
                Ok(gpu.host_reduction().progress(progress).fold::<reduce_runtime::ops::Reproducible<M>>(elements, 0)?.0)
            }
        }
    }
}

fn columns<T: Number + Pod>(device: &Device, bytes: &[u8], bar: &ProgressBar) -> anyhow::Result<String> {
    // The format does not promise that a tensor is aligned.
    let elements = bytemuck::try_cast_slice(bytes)
        .map_or_else(|_| bytemuck::pod_collect_to_vec(bytes).into(), std::borrow::Cow::<[T]>::from);
    let start = bar.position();
    let stats = device.fold::<Stats<T>>(&elements, |done| bar.set_position(start + (done * size_of::<T>()) as u64))?;
    let (min, best, spread) = stats.finite;
    let [min, max, mean, deviation] = [min.finish().into(), best.value().into(), spread.mean(), spread.std_dev(0)]
        .map(|x: f64| if spread.count() > 0 { format!("{x:.4e}") } else { "-".to_owned() });
    let position = best.index().map_or_else(|| "-".to_owned(), |index| index.to_string());
    Ok(row([&min, &max, &position, &mean, &deviation, &stats.others.to_string()]))
}

fn row(cells: [&str; 6]) -> String {
    cells.map(|cell| format!("{cell:>11}")).join(" ")
}

fn describe(path: &Path, device: &Device, out: &mut impl Write) -> anyhow::Result<()> {
    let file = File::open(path)?;
    anyhow::ensure!(file.metadata()?.is_file(), "it is not a regular file");
    // SAFETY: as with any mapped file, nothing may truncate or change it during the run.
    let bytes = unsafe { memmap2::Mmap::map(&file)? };
    let mut tensors = SafeTensors::deserialize(&bytes).context("it is not a whole safetensors file")?.tensors();
    tensors.sort_by(|a, b| a.0.cmp(&b.0));
    // A name that is wider than a terminal does not widen the others.
    let width =
        tensors.iter().map(|(name, _)| name.escape_debug().count()).filter(|&len| len <= 120).fold(4, usize::max);
    writeln!(out, "{:width$} {}", "name", row(["min", "max", "argmax", "mean", "std", "non-finite"]))?;
    let style = ProgressStyle::with_template("{wide_bar} {bytes}/{total_bytes}")?;
    let bar = ProgressBar::new(bytes.len() as u64).with_style(style).with_finish(indicatif::ProgressFinish::AndClear);
    for (name, tensor) in tensors {
        let columns = match tensor.dtype() {
            Dtype::F32 => columns::<f32>(device, tensor.data(), &bar)?,
            Dtype::F16 => columns::<f16>(device, tensor.data(), &bar)?,
            Dtype::BF16 => columns::<bf16>(device, tensor.data(), &bar)?,
            other => format!("skipped ({other})"),
        };
        bar.suspend(|| writeln!(out, "{:width$} {columns}", name.escape_debug().to_string()))?;
    }
    Ok(())
}

fn device(on_cpu: bool) -> reduce_runtime::Result<Device> {
    match on_cpu {
        #[cfg(feature = "cuda")]
        false => Ok(Device::Gpu(reduce_runtime::Gpu::new()?.into())),
        _ => Ok(Device::Cpu),
    }
}

fn main() -> anyhow::Result<()> {
    let options = Options::parse();
    let (device, mut out) = (device(options.cpu)?, std::io::stdout());
    for path in &options.files {
        if options.files.len() > 1 {
            writeln!(out, "{}:", path.display())?;
        }
        match describe(path, &device, &mut out) {
            Err(error) if error.downcast_ref().map(std::io::Error::kind) == Some(std::io::ErrorKind::BrokenPipe) => {
                break;
            }
            outcome => outcome.with_context(|| format!("cannot describe {}", path.display()))?,
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn described(file: &[u8]) -> anyhow::Result<String> {
        let (path, mut out) = (tempfile::NamedTempFile::new()?, Vec::new());
        std::fs::write(&path, file)?;
        describe(path.path(), &device(false)?, &mut out)?;
        Ok(String::from_utf8(out)?
            .lines()
            .skip(1)
            .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ") + "\n")
            .collect())
    }

    /// The one byte at the start leaves the floats unaligned.
    fn sample() -> Vec<u8> {
        let header = r#"{"bytes":{"dtype":"U8","shape":[1],"data_offsets":[0,1]},
            "single":{"dtype":"F32","shape":[2,2],"data_offsets":[1,17]},
            "half":{"dtype":"F16","shape":[2],"data_offsets":[17,21]},
            "brain":{"dtype":"BF16","shape":[1],"data_offsets":[21,23]},
            "empty":{"dtype":"F32","shape":[0],"data_offsets":[23,23]}}"#;
        let header = format!("{header:512}");
        let (singles, halves) = ([1.0, f32::NAN, 3.0, f32::INFINITY], [f16::ONE, f16::NEG_ONE]);
        let data =
            [&[7], bytemuck::cast_slice(&singles), bytemuck::cast_slice(&halves), &bf16::from_f32(0.5).to_le_bytes()]
                .concat();
        [&(header.len() as u64).to_le_bytes(), header.as_bytes(), &data].concat()
    }

    #[test]
    fn describes_each_type() {
        let expected = "brain 5.0000e-1 5.0000e-1 0 5.0000e-1 0.0000e0 0\nbytes skipped (U8)\nempty - - - - - 0\n\
            half -1.0000e0 1.0000e0 0 0.0000e0 1.0000e0 0\nsingle 1.0000e0 3.0000e0 2 2.0000e0 1.0000e0 2\n";
        assert_eq!(described(&sample()).unwrap(), expected);
    }

    #[test]
    fn prints_a_name_of_any_length() {
        let name = "n".repeat(70_000);
        let header = format!(r#"{{"{name}":{{"dtype":"U8","shape":[0],"data_offsets":[0,0]}}}}"#);
        let file = [&(header.len() as u64).to_le_bytes(), header.as_bytes()].concat();
        assert_eq!(described(&file).unwrap(), format!("{name} skipped (U8)\n"));
    }

    #[test]
    fn refuses_a_bad_file() {
        for file in [&b""[..], b"not a model", &sample()[..530]] {
            assert_eq!(described(file).unwrap_err().to_string(), "it is not a whole safetensors file");
        }
    }
}
