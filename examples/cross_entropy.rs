//! The cross-entropy of each row of logits, with that row's label as a second input.

use reduce_runtime::ndarray::{Array2, Axis};
use reduce_runtime::ops::LogSumExp;
use reduce_runtime::{ReduceOp, monoid, per_output, reduce_axis};

#[monoid]
struct CrossEntropy {
    all: LogSumExp<f32>,
    labelled: f32,
}

#[monoid]
impl ReduceOp for CrossEntropy {
    type Input = (f32, u32);
    type Output = f32;
    const COMMUTATIVE: bool = true;

    fn identity() -> Self {
        Self { all: LogSumExp::identity(), labelled: 0.0 }
    }
    fn accumulate(&mut self, (logit, label): (f32, u32), index: u64) {
        self.all.accumulate(logit, index);
        self.labelled += if index == u64::from(label) { logit } else { 0.0 };
    }
    fn join(&mut self, later: Self) {
        self.all.join(later.all);
        self.labelled += later.labelled;
    }
    fn finish(self) -> f32 {
        self.all.finish() - self.labelled
    }
}

fn main() -> reduce_runtime::Result<()> {
    let logits = Array2::from_shape_fn([4, 50_000], |(row, class)| ((row + 7 * class) % 23) as f32 / 2.0);
    let labels = [3, 0, 49_999, 12];
    let plain = |row: usize| {
        logits.row(row).mapv(|x| f64::from(x).exp()).sum().ln() - f64::from(logits[[row, labels[row] as usize]])
    };
    let report = |device, losses: &[f32]| {
        assert!(losses.iter().enumerate().all(|(row, &loss)| (f64::from(loss) - plain(row)).abs() < 1e-5));
        println!("{device}: {losses:?}");
    };
    report("CPU", &Vec::from_iter(reduce_axis::<CrossEntropy>((logits.view(), per_output(&labels)), Axis(1))?));
    #[cfg(feature = "cuda")]
    {
        let gpu = reduce_runtime::Gpu::new()?;
        let (logits, labels) = (gpu.upload(logits.view())?, gpu.upload(&labels)?);
        let losses = gpu.reduce_axis_on_device::<CrossEntropy>((&logits, per_output(&labels)), Axis(1))?;
        report("GPU", &losses.to_vec()?);
        println!("GPU: mean {}", gpu.reduce::<reduce_runtime::ops::Mean<f32>>(&losses)?);
    }
    Ok(())
}

#[test]
fn agrees_with_a_plain_loop() {
    main().unwrap();
}
