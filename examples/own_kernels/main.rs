//! A fused softmax and a layer norm over 2^16 rows of 4096, as kernels of your own around two
//! monoids. With `--pytorch`, PyTorch checks them and is timed too.

use std::process::Command;
use std::time::Instant;

use reduce_runtime::cust::module::Module;
use reduce_runtime::cust::stream::{Stream, StreamFlags};
use reduce_runtime::cust::{self, launch};
use reduce_runtime::ops::{LogSumExp, Welford};
use reduce_runtime::{Gpu, ReduceOp, TILE, TileIndices, cuda_header, monoid};

const COLUMNS: usize = 4096;

#[monoid]
struct Normaliser(Welford<f32>);

#[monoid]
struct Scaling {
    mean: f32,
    scale: f32,
}

#[monoid]
impl ReduceOp for Normaliser {
    type Input = f32;
    type Output = Scaling;
    const COMMUTATIVE: bool = true;

    fn identity() -> Self {
        Self(Welford::identity())
    }
    fn accumulate(&mut self, x: f32, index: u64) {
        self.0.accumulate(x, index);
    }
    fn join(&mut self, later: Self) {
        self.0.join(later.0);
    }
    fn fold_tile(tile: [f32; TILE], indices: TileIndices) -> Self {
        Self(Welford::fold_tile(tile, indices))
    }
    fn finish(self) -> Scaling {
        Scaling { mean: self.0.mean(), scale: (self.0.variance(0) + 1e-5).sqrt().recip() }
    }
}

fn plain(name: &str, row: &[f32]) -> Vec<f64> {
    let row = || row.iter().map(|&x| f64::from(x));
    let (mean, total) = (row().sum::<f64>() / COLUMNS as f64, row().map(f64::exp).sum::<f64>());
    let deviation = (row().map(|x| (x - mean).powi(2)).sum::<f64>() / COLUMNS as f64 + 1e-5).sqrt();
    row().map(|x| if name == "softmax" { x.exp() / total } else { (x - mean) / deviation }).collect()
}

fn run(rows: usize, with_pytorch: bool) -> anyhow::Result<()> {
    let (gpu, _context) = (Gpu::new()?, cust::quick_init()?);
    let source = cuda_header::<LogSumExp<f32>>("LogSumExp")?
        + &cuda_header::<Normaliser>("Normaliser")?
        + include_str!("rows.cu");
    let (module, stream) =
        (Module::from_cubin(gpu.compiler().cubin(&source)?, &[])?, Stream::new(StreamFlags::DEFAULT, None)?);

    let mut random = fastrand::Rng::with_seed(0);
    let sample: Vec<f32> = (0..64 * COLUMNS).map(|_| random.f32() * 8.0 - 3.0).collect();
    let (input, output) = (gpu.upload(&sample.repeat(rows / 64))?, gpu.zeros::<f32>(&[rows * COLUMNS])?);
    for name in ["softmax", "layer_norm"] {
        let kernel = module.get_function(name)?;
        let microseconds = |calls: u32| -> anyhow::Result<f64> {
            let start = Instant::now();
            for _ in 0..calls {
                // SAFETY: the kernel takes two arrays that have a row for each block.
                unsafe { launch!(kernel<<<rows as u32, 256, 0, stream>>>(input.address(), output.address()))? };
            }
            stream.synchronize()?;
            Ok(start.elapsed().as_secs_f64() * 1e6 / f64::from(calls))
        };
        println!("{name}: {:.0} µs", microseconds(3).and_then(|_| microseconds(50))?);

        let results = output.to_vec()?.split_off((rows - 64) * COLUMNS);
        let expected = sample.chunks(COLUMNS).flat_map(|row| plain(name, row));
        assert!(results.iter().zip(expected).all(|(&y, expected)| (f64::from(y) - expected).abs() <= 1e-6));
        if with_pytorch {
            let file = tempfile::NamedTempFile::new()?;
            std::fs::write(&file, bytemuck::cast_slice(&[&sample[..], &results].concat()))?;
            let status =
                Command::new("python3").args(["-c", include_str!("pytorch.py"), name]).arg(file.path()).status()?;
            anyhow::ensure!(status.success(), "PyTorch is missing, or disagrees");
        }
    }
    Ok(())
}

fn main() -> anyhow::Result<()> {
    run(1 << 16, std::env::args().any(|argument| argument == "--pytorch"))
}

#[test]
fn agrees_with_a_plain_loop() {
    run(128, false).unwrap();
}
