//! The C of the methods that a monoid may leave out. Each is a template for [`Translation::define`](super::Translation::define).

/// The holes are the types of the state, the tile and its indices, then `identity`, `accumulate` and `TileIndices::at`.
pub const FOLD_TILE: &str = "\
RT_FN $0 $name($1 tile, $2 indices, rt::Fault& fault) {
  auto state = $3(fault);
  RT_UNROLL
  for (u64 k = 0; k < tile.size(); ++k) $4(state, tile.items[k], $5(indices, k, fault), fault);
  return state;
}
";

/// The holes are the types of the state and of an element.
pub const IGNORES: &str = "RT_FN bool $name(const $0&, const $1&, u64, rt::Fault&) { return false; }\n";

/// The holes are the type of the state, and the all-reduce through its `join`.
pub const JOIN_PARALLEL: &str = "\
template <class Reducer>
RT_FN rt::Tuple<> $name($0& self, Reducer& reducer, rt::Fault& fault) {
  self = $1(reducer, self, fault);
  return {};
}
";
