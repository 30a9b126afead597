//! The launches of a row map: one where the chip holds a row, and otherwise a reduction and then the map.

use super::compile::lines::map_kernel;
use super::launch::Request;
use super::lines::{Launch, Operation};
use crate::{MapOp, Result, Value};

/// # Safety
///
/// See [`Launch`].
pub unsafe fn launch<M: MapOp>(call: Launch<'_>) -> Result<()> {
    let (gpu, request, tuner) = (call.gpu, call.request, call.tuner::<M, M::Mapped>());
    let (Request { operands, geometry, .. }, mut rows) =
        (*request, if let Operation::Map(rows) = call.call.operation { rows } else { None });
    let is_aligned = operands.start_with_vectors() && call.results.is_multiple_of(16);
    let on_chip = tuner.held_rows(M::Output::LAYOUT, &operands.element_sizes(), is_aligned, gpu.largest_cluster());
    let launch = if tuner.elements() == 0 { None } else { Some(on_chip.map_or_else(|| tuner.map_each(), Ok)?) };
    let function = launch.map(|launch| gpu.function_from::<M>(operands, &launch.grid, map_kernel::<M>)).transpose()?;
    if on_chip.is_none() {
        let [own] = call.workspace.reserve_parts([if rows.is_some() {
            0
        } else {
            geometry.outputs * M::Output::LAYOUT.size
        }])?;
        let reduction = Request { lines: None, ..*request };
        // SAFETY: the caller vouches for the request, and either address has room for each line's result.
        unsafe { call.workspace.launch::<M>(gpu, &reduction, (*rows.get_or_insert(own), false), || call.stream)? };
    }
    let Some((launch, function)) = launch.zip(function) else { return Ok(()) };
    let (arguments, mut how) = call.arguments(&launch);
    how.rows = rows.unwrap_or(0);
    // SAFETY: as above.
    unsafe { gpu.start(function, &launch.grid, (operands, geometry), (arguments, Some(&how)), call.stream) }
}

#[cfg(all(test, feature = "nvrtc"))]
mod tests {
    use half::bf16;

    use super::*;
    use crate::cuda::Compiler;
    use crate::cuda::schedule::variant::Token::*;
    use crate::cuda::schedule::variant::{LineKernel, RowLoads, Schedule, Token, Variant};
    use crate::ops::{LayerNorm, Masked, Quantise, Softmax};

    fn compiles<M: MapOp>(form: &[Token], kernel: LineKernel, is_aligned: bool, architecture: u32) {
        let variant = Variant { schedule: Schedule::Lines { kernel, are_rows: true }, is_aligned, rank: 2 };
        Compiler::new(architecture)
            .cubin(&map_kernel::<M>(form, variant).unwrap())
            .unwrap_or_else(|error| panic!("{error}"));
    }

    #[test]
    fn every_kernel_compiles() {
        let held = |loads, tiles, shared_inputs, has_cluster| LineKernel::HeldRows {
            loads,
            tiles,
            shared_inputs,
            has_cluster,
        };
        compiles::<Softmax<f32>>(&[Elements], held(RowLoads::Scalar, 2, 0, true), false, 90);
        compiles::<Quantise<bf16>>(&[Elements], held(RowLoads::Vector, 4, 0, false), true, 75);
        compiles::<LayerNorm<f32>>(
            &[Open, Elements, Elements, PerOutput, Splat, Close],
            held(RowLoads::Peeled, 2, 2, false),
            true,
            90,
        );
        compiles::<Masked<Softmax<f64>>>(&[Open, Elements, Bitmap, Close], LineKernel::MapEach, false, 75);
    }
}
