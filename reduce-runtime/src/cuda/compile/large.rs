//! A monoid's definitions for the kernels of large states.

use super::source::PRELUDE;
use crate::cuda::schedule::large::Sizes;
use crate::cuda::schedule::profile::Profile;
use crate::cuda::schedule::variant::{Schedule, Variant};
use crate::monoid::callees::{Accumulate, Finish, FoldTile, Join};
use crate::monoid::stack::with_room_to_describe;
use crate::monoid::structure::Structure;
use crate::monoid::value::encode;
use crate::translate::{Callable, Translation};
use crate::{ReduceOp, Result, TileIndices, Value};

const WARP: &str = include_str!("../kernels/warp.cuh");
const SINKS: &str = concat!(include_str!("../kernels/table.cuh"), include_str!("../kernels/selection.cuh"));

/// The text that defines the struct `Reduction`, and the further members of the kernel's description.
pub fn definitions<M: ReduceOp>(profile: &Profile, variant: Variant) -> Result<(String, String)> {
    let sizes = Sizes::of(profile).expect("only a state that is not light gets these schedules");
    let is_on_chip =
        matches!(variant.schedule, Schedule::Sinks { is_on_chip: true } | Schedule::Warps { is_on_chip: true });
    let members = format!(
        "  using Split = Reduction::Split;
  static constexpr rt::u32 ARENA_BYTES = {}, NEAR_BYTES = {}, LEAF = {}, KEPT_BYTES = {}, PARTIAL_BYTES = {}, TOTAL_WORDS = {};
  static constexpr bool HAS_OWN_TILE = {}, HAS_KEPT = {}, SELECTS = {};
",
        sizes.arena_bytes(),
        if is_on_chip { sizes.near_bytes() } else { 0 },
        sizes.leaf_len(),
        sizes.kept_bytes(),
        sizes.partial_bytes(),
        sizes.total_words(),
        profile.has_own_tile,
        sizes.has_kept(),
        profile.selects(),
    );
    Ok((with_room_to_describe(|| monoid::<M>(is_on_chip))?, members))
}

fn monoid<M: ReduceOp>(is_on_chip: bool) -> Result<String> {
    let mut out = Translation::for_large_states();
    let split = Structure::describe::<M>(&mut out).split;
    let split = if split.sinks.is_empty() { "void" } else { &split.name };
    let (state, input, output) = (M::c_type(&mut out), M::Input::c_type(&mut out), M::Output::c_type(&mut out));
    let [accumulate, join, finish] =
        [Accumulate::<M>::c_name, Join::<M>::c_name, Finish::<M>::c_name].map(|name| name(&mut out, ""));
    let fold_tile = M::__OWN_TILE.then(|| {
        let (indices, fold_tile) = (TileIndices::c_type(&mut out), FoldTile::<M>::c_name(&mut out, ""));
        format!(
            "  static RT_FN Held<State> fold_tile(const Array<Input, 16>& tile, {indices} indices, Warp& warp) {{ return {fold_tile}(tile, indices, warp); }}\n"
        )
    });
    // The host computes the identity, which has the same bits there, so that a kernel only copies it.
    let mut bytes = Vec::new();
    encode(M::identity(), &mut bytes);
    let (identity, fold_tile) = (out.stored_table(&state, bytes), fold_tile.unwrap_or_default());
    let (definitions, is_commutative, size) = (out.finish()?, M::COMMUTATIVE, M::LAYOUT.size);
    Ok(format!(
        "{PRELUDE}{WARP}namespace rt {{ constexpr bool IS_ON_CHIP = {is_on_chip}; }}
{SINKS}namespace rt::of_Reduction {{

{definitions}struct Monoid {{
  using State = {state};
  using Input = {input};
  using Output = {output};
  using Split = {split};
  static constexpr bool COMMUTATIVE = {is_commutative};
  static_assert(sizeof(State) == {size});

  static RT_FN const State& identity() {{ return {identity}; }}
  static RT_FN void accumulate(State& state, const Input& x, u64 index, Warp& warp) {{ {accumulate}(state, x, index, warp); }}
  static RT_FN void join(State& state, const State& later, Warp& warp) {{ {join}(state, later, warp); }}
  static RT_FN Held<Output> finish(const State& state, Warp& warp) {{ return {finish}(state, warp); }}
{fold_tile}}};

}}  // namespace rt::of_Reduction

using Reduction = rt::of_Reduction::Monoid;

"
    ))
}
