//! The peers in Rust. Each returns the mean of its outputs.

use std::any::Any;
use std::hint::black_box;

use argminmax::ArgMinMax;
use rayon::prelude::*;
use reduce_runtime::ndarray::{Array1, ArrayView, ArrayView2, Axis};

pub type Peer<'a> = (&'static str, Box<dyn Fn() -> f64 + 'a>);

/// `values` is a `Vec` of some element type.
pub fn libraries<'a>(job: &str, values: &'a dyn Any, start: usize, len: usize) -> Vec<Peer<'a>> {
    let mut peers = Vec::<Peer<'a>>::new();
    macro_rules! add {
        ($($ty:ty),* => |$x:ident| $jobs:tt) => {$(
            if let Some($x) = values.downcast_ref::<Vec<$ty>>().map(|values| &values[start..][..len]) {
                add!(@jobs $x $jobs);
            }
        )*};
        (@jobs $x:ident {$($job:literal by $name:literal: $answer:expr;)*}) => {$(
            if job == $job {
                peers.push(($name, Box::new(move || { let $x = black_box($x); reduce_runtime::Scalar::cast($answer) })));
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
