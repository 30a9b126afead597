//! A gated linear recurrence, `h = gate * h + x`, for each channel of each sequence, in chunks of time.

use reduce_runtime::ndarray::{Array2, Array3, Axis, s};
use reduce_runtime::{Device, ReduceOp, Result, best_device, carried, monoid};

/// The map `h -> gate * h + value`.
#[monoid]
struct Affine {
    gate: f32,
    value: f32,
}

#[monoid]
impl ReduceOp for Affine {
    type Input = (f32, f32);
    type Output = f32;

    fn identity() -> Self {
        Self { gate: 1.0, value: 0.0 }
    }
    fn accumulate(&mut self, (gate, value): (f32, f32), _index: u64) {
        self.join(Self { gate, value });
    }
    fn join(&mut self, later: Self) {
        *self = Self { gate: self.gate * later.gate, value: self.value.mul_add(later.gate, later.value) };
    }
    fn finish(self) -> f32 {
        self.value
    }
}

fn main() -> Result<()> {
    let ([sequences, steps, channels], chunk, mut random) = ([2, 600, 48], 200, fastrand::Rng::with_seed(1));
    let [gates, inputs] = [(); 2].map(|()| Array3::from_shape_simple_fn([sequences, steps, channels], || random.f32()));

    let device = best_device();
    let mut states = device.upload(&vec![Affine::identity(); sequences * channels])?;
    let mut by_hand = Array2::<f32>::zeros([sequences, channels]);
    for start in (0..steps).step_by(chunk) {
        let [gates, inputs] = [&gates, &inputs].map(|all| all.slice(s![.., start..start + chunk, ..]));
        let hidden = device.scan::<Affine>((gates, inputs), carried(Axis(1), &mut states, start as u64))?.to_array()?;
        println!("after step {} on the {device}, the first channel holds {}", start + chunk, hidden[[0, chunk - 1, 0]]);

        for step in 0..chunk {
            by_hand = by_hand * gates.index_axis(Axis(1), step) + inputs.index_axis(Axis(1), step);
            assert!(by_hand.iter().zip(hidden.index_axis(Axis(1), step)).all(|(a, b)| (a - b).abs() < 1e-5));
        }
    }
    Ok(())
}

#[test]
fn agrees_with_a_plain_loop() {
    main().unwrap();
}
