//! The source of a kernel that gives a result for each element.

use super::source::{ENTRY, INPUTS, LAUNCH, cuda_header, header, reader};
use crate::cuda::schedule::arguments::{DEFINITION, LINE_DEFINITION};
use crate::cuda::schedule::lines::Stage;
use crate::cuda::schedule::profile::Profile;
use crate::cuda::schedule::variant::{LineKernel, RowLoads, Schedule, Token, Variant};
use crate::monoid::callees::Map;
use crate::monoid::stack::with_room_to_describe;
use crate::translate::{Callable, Translation};
use crate::{MapOp, ReduceOp, Result, TILE, Value};

const LINES: &str = include_str!("../kernels/lines.cuh");
const MAP: &str = include_str!("../kernels/map.cuh");
const SCAN: &str = include_str!("../kernels/scan.cuh");
const WINDOW: &str = include_str!("../kernels/window.cuh");

pub fn kernel<M: ReduceOp>(form: &[Token], variant: Variant) -> Result<String> {
    Ok(cuda_header::<M>("Reduction")? + &entry::<M, M::Output>(form, variant, "Output"))
}

pub fn map_kernel<M: MapOp>(form: &[Token], variant: Variant) -> Result<String> {
    let more = |out: &mut Translation| {
        let (mapped, map) = (M::Mapped::c_type(out), Map::<M>::c_name(out, ""));
        format!(
            "  using Mapped = {mapped};
  static RT_FN Mapped map(const Output& row, const Input& x, u64 index, Fault& fault) {{ return {map}(row, x, index, fault); }}
"
        )
    };
    Ok(with_room_to_describe(|| header::<M>("Reduction", more))? + &entry::<M, M::Mapped>(form, variant, "Mapped"))
}

/// The results are `T`s, which the monoid's struct calls `result`.
fn entry<M: ReduceOp, T: Value>(form: &[Token], variant: Variant, result: &str) -> String {
    let Variant { schedule: schedule @ Schedule::Lines { kernel, are_rows }, rank, is_aligned } = variant else {
        unreachable!("only a call with lines asks for this source")
    };
    let (profile, mut parameters) = (Profile::of::<M>(), Vec::new());
    let reader = reader(&mut form.iter().copied(), "Reduction::Input", &mut parameters).unwrap_or_default();
    let (inputs, parameters) = (parameters.len(), parameters.concat());
    let stage @ Stage { has_input, has_result, slot_bytes } = Stage::new(&profile, T::LAYOUT, are_rows);
    let ((threads, blocks), stage_bytes) = (profile.occupancy(schedule), stage.bytes());
    let unrolled = if profile.is_light() { TILE } else { 1 };
    let (file, body) = match kernel {
        LineKernel::Subtrees => ("", "make_subtrees".to_owned()),
        LineKernel::Scan { is_exclusive } => (SCAN, format!("scan_from_subtrees<{is_exclusive}>")),
        LineKernel::ScanInOnePass { is_exclusive, strips } => {
            (SCAN, format!("scan_in_one_pass<{is_exclusive}, {strips}>"))
        }
        LineKernel::WindowGroups(len) => (WINDOW, format!("roll_groups<{len}>")),
        LineKernel::EachWindow => (WINDOW, "roll_each".to_owned()),
        LineKernel::HeldRows { loads, tiles, shared_inputs, has_cluster } => {
            let (run, is_peeled) =
                (if loads == RowLoads::Scalar { 1 } else { profile.vector() }, loads == RowLoads::Peeled);
            (MAP, format!("map_held_rows<{tiles}, {run}, {shared_inputs}, {is_peeled}, {has_cluster}>"))
        }
        LineKernel::MapEach => (MAP, "map_each".to_owned()),
    };
    format!(
        "{INPUTS}{DEFINITION}{LINE_DEFINITION}{LAUNCH}{LINES}{file}
struct Kernel {{
  using M = Reduction;
  using Result = M::{result};
  static constexpr rt::u32 THREADS = {threads}, INPUTS = {inputs}, DIMS = {rank}, UNROLLED = {unrolled}, SLOT_BYTES = {slot_bytes}, STAGE_BYTES = {stage_bytes};
  static constexpr bool ARE_ROWS = {are_rows}, IS_FORWARD = {is_aligned}, STAGES_INPUT = {has_input}, STAGES_RESULT = {has_result};
}};

extern \"C\" __global__ void __launch_bounds__({threads}, {blocks})
{ENTRY}(const __grid_constant__ rt::Arguments<Kernel> args{parameters}, const __grid_constant__ rt::LineArguments how) {{
  rt::await_earlier_kernels();
  auto reader = {reader};
  rt::Lines<Kernel, decltype(reader)> lines{{args, how, reader}};
  rt::{body}(lines);
  rt::report(args, lines.fault);
}}
"
    )
}
