//! The peers in Rust. Each returns the mean of its outputs.

use std::any::Any;
use std::hint::black_box;

use argminmax::ArgMinMax;
use num_traits::FromPrimitive;
use rayon::prelude::*;
use reduce_runtime::Float;
use reduce_runtime::ndarray::{ArrayD, ArrayView, ArrayViewD, Axis, NdFloat};

use crate::support::data::{Data, Pattern};
use crate::support::jobs::with_best_features;
use crate::support::timed;

pub type Peer<T> = (&'static str, fn(&[T]) -> f64);

pub fn libraries<T: 'static>(job: &str) -> Vec<Peer<T>> {
    let mut peers = Vec::<Peer<T>>::new();
    macro_rules! add {
        ($($ty:ty),* => |$x:ident| $jobs:tt) => {$(add!(@jobs $ty, $x $jobs);)*};
        (@jobs $ty:ty, $x:ident {$($job:literal by $name:literal: $answer:expr;)*}) => {$(
            if let Some(peers) = (&mut peers as &mut dyn Any).downcast_mut::<Vec<Peer<$ty>>>() && job == $job {
                peers.push(($name, |$x| reduce_runtime::Scalar::cast($answer)));
            }
        )*};
    }
    add!(u8, i32, i64, f32, f64 => |x| {
        "argmin" by "argminmax": x.argmin();
        "argmax" by "argminmax": x.argmax();
    });
    add!(i64, f32, f64 => |x| { "sum" by "ndarray": ArrayView::from(x).sum(); });
    add!(f32, f64 => |x| {
        "mean" by "ndarray": ArrayView::from(x).mean().unwrap_or_default();
        "welford" by "ndarray": ArrayView::from(x).var(0.0);
    });
    peers
}

/// The loop that a user would write, where that is not the monoid's own `accumulate`: with the standard library's maths,
/// and without what only a join needs.
pub fn by_hand<T: 'static>(job: &str) -> Option<fn(&[T]) -> f64> {
    macro_rules! loops {
        ($($name:literal: |$data:ident| $answer:expr;)*) => {
            match job {
                $($name => |$data| with_best_features(#[inline(always)] || $answer).into(),)*
                _ => return None,
            }
        };
    }
    let by_hand: fn(&[f32]) -> f64 = loops! {
        "own-entropy-4B": |data| data.iter().fold(0.0, |nats, &p| nats + if p > 0.0 { -p * p.ln() } else { 0.0 });
        "own-ordered-ema-8B": |data| data.iter().fold(0.0, |value, x| value * 0.99 + 0.01 * x);
        "own-ordered-filters": |data| {
            let step = |values: [f32; 8], &x| std::array::from_fn(|k| values[k].mul_add(0.25 + k as f32 / 16.0, x));
            black_box(data.iter().fold([0.0; 8], step))[7]
        };
        "logsumexp": |data| {
            let max = data.iter().copied().fold(f32::NEG_INFINITY, f32::max);
            max + data.iter().map(|x| (x - max).exp()).sum::<f32>().ln()
        };
        "product": |data| data.iter().product::<f32>();
        "mean": |data| data.iter().sum::<f32>() / data.len() as f32;
        "welford": |data| variance(data);
        "ordered-welford": |data| variance(data);
    };
    (&by_hand as &dyn Any).downcast_ref().copied()
}

#[inline(always)]
fn variance(data: &[f32]) -> f32 {
    let mean = data.iter().sum::<f32>() / data.len() as f32;
    data.iter().map(|x| (x - mean) * (x - mean)).sum::<f32>() / data.len() as f32
}

/// A reduction along an axis, and the mean of its results.
type Along<T> = (fn(&ArrayViewD<'_, T>, Axis) -> ArrayD<T>, fn(ArrayD<T>) -> f64);

/// ndarray's own call, where it has one.
pub fn along<T: 'static>(job: &str) -> Option<Along<T>> {
    fn of<F: Float + NdFloat + FromPrimitive, T: 'static>(job: &str) -> Option<Along<T>> {
        let mean = |results: ArrayD<F>| results.mapv(|x| x.cast::<f64>()).mean().unwrap_or_default();
        let along: Along<F> = match job {
            "sum" => (|table, axis| table.sum_axis(axis), mean),
            "mean" => (|table, axis| table.mean_axis(axis).expect("the axis has elements"), mean),
            "welford" => (|table, axis| table.var_axis(axis, F::ZERO), mean),
            _ => return None,
        };
        (&along as &dyn Any).downcast_ref().copied()
    }
    of::<f32, T>(job).or_else(|| of::<f64, T>(job))
}

/// Far more than a cache holds.
pub const LARGE_BYTES: usize = 256 << 20;

/// The bytes a second that the current pool reads with vector loads, when it does next to nothing with them.
pub fn bandwidth() -> f64 {
    let words = Data::<i32>::new(LARGE_BYTES / 4, Pattern::Random).values;
    let read = |chunk: &[i32]| pulp::Arch::new().dispatch(|| chunk.iter().fold(0, |all, word| all ^ word));
    let read_all = |_| _ = black_box(words.par_chunks(1 << 18).map(read).reduce(|| 0, |a, b| a ^ b));
    LARGE_BYTES as f64 / (0..3).map(|_| timed(0.005, read_all, || ())).fold(f64::MAX, f64::min)
}
