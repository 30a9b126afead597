//! The peers in Rust. Each returns the mean of its outputs.

use std::any::Any;

use argminmax::ArgMinMax;
use rayon::prelude::*;
use reduce_runtime::ndarray::{Array1, ArrayView, ArrayView2, Axis};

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
