//! The peers in Rust. Each returns the mean of its outputs.

use std::any::Any;
use std::hint::black_box;

use argminmax::ArgMinMax;
use rayon::prelude::*;
use reduce_runtime::ndarray::{Array1, ArrayView, ArrayView2, Axis};

use crate::support::jobs::with_best_features;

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

pub fn along(job: &str, table: ArrayView2<'_, f32>, axis: Axis) -> Option<Array1<f32>> {
    match job {
        "sum" => Some(table.sum_axis(axis)),
        "welford" => Some(table.var_axis(axis, 0.0)),
        _ => None,
    }
}

/// Reads memory with vector loads, and does next to nothing with it.
pub fn read(words: &[u32]) -> u32 {
    let read = |chunk: &[u32]| pulp::Arch::new().dispatch(|| chunk.iter().fold(0, |all, word| all ^ word));
    words.par_chunks(1 << 18).map(read).reduce(|| 0, |a, b| a ^ b)
}
