//! Both forms of `#[monoid]`, fused into one pass. It runs on a GPU if there is one.

use reduce_runtime::{Device, ReduceOp, best_device, monoid, ops};

/// Field by field: the attribute derives `identity`, `accumulate` and `join`.
#[monoid(input = f32)]
struct Summary {
    #[reduce(max, map = |x| x.abs())]
    peak: f32,
    #[reduce(add, map = |x| u64::from(x < 0.0))]
    negatives: u64,
    #[reduce(filter = |x| x.is_finite())]
    spread: ops::Welford<f32>,
}

/// Coupled fields, in order: an exponential moving average.
#[monoid]
struct Ema {
    decay: f32,
    value: f32,
}

#[monoid]
impl ReduceOp for Ema {
    type Input = f32;
    type Output = f32;

    fn identity() -> Self {
        Self { decay: 1.0, value: 0.0 }
    }
    fn accumulate(&mut self, x: f32, _index: u64) {
        self.decay *= 0.99;
        self.value = self.value * 0.99 + 0.01 * x;
    }
    fn join(&mut self, later: Self) {
        self.decay *= later.decay;
        self.value = self.value * later.decay + later.value;
    }
    fn finish(self) -> f32 {
        self.value
    }
}

fn line((summary, ema): (Summary, f32)) -> String {
    let Summary { peak, negatives, spread } = summary;
    format!(
        "peak {peak}, {negatives} negatives, mean {:.3}, deviation {:.3}, moving average {ema}",
        spread.mean(),
        spread.std_dev(0)
    )
}

fn data() -> Vec<f32> {
    (0..1_000_000).map(|step| (step % 1000 - 250) as f32 / 100.0).collect()
}

fn main() -> reduce_runtime::Result<()> {
    let device = best_device();
    println!("{device}: {}", line(device.reduce::<(Summary, Ema)>(&data())?));
    Ok(())
}

#[test]
fn describes_a_sawtooth() {
    main().unwrap();
    assert!(
        line(reduce_runtime::reduce::<(Summary, Ema)>(&data()))
            .starts_with("peak 7.49, 250000 negatives, mean 2.495, deviation 2.887, moving average 6.50")
    );
}
