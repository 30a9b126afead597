//! The C of the methods that a monoid may leave out, and of adapters for operators. Each is a template for [`Translation::define`](super::Translation::define).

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

/// [`FOLD_TILE`], as a warp runs it.
pub const FOLD_TILE_FOR_WARPS: &str = "\
RT_FN rt::Held<$0> $name(rt::Passed<$1> tile, $2 indices, rt::Warp& fault) {
  auto state = $3(fault);
  RT_ROLLED
  for (u64 k = 0; k < tile.size(); ++k) $4(rt::open(state), tile.items[k], $5(indices, k, fault), fault);
  return state;
}
";

/// The hole is the type of an element.
pub const SELECTION_KEY: &str = "RT_FN rt::Option<u64> $name($0, rt::Fault&) { return {}; }\n";

/// The holes are the types of the state and of an element.
pub const STORE_SELECTED: &str = "RT_FN rt::Tuple<> $name($0&, u64, $1, u64, rt::Fault&) { return {}; }\n";

/// `a += b` as a function of values. The holes are the types of the operands, and the method.
pub const ASSIGNED: &str = "RT_FN $0 $name($0 a, const $1& b, rt::Fault& fault) { $2(a, b, fault); return a; }\n";

/// A binary operator as a `join`. The holes are the type and the operator.
pub const JOIN_BY: &str =
    "RT_FN rt::Tuple<> $name($0& a, $0 b, rt::Fault& fault) { a = $1(a, b, fault); return {}; }\n";

/// A binary operator on arrays. The holes are the type of the array, and the operator on its elements.
pub const ELEMENTWISE: &str = "\
RT_FN $0 $name($0 a, const $0& b, rt::Fault& fault) {
  RT_LOOP
  for (u64 k = 0; k != a.size(); ++k) a.items[k] = $1(a.items[k], b.items[k], fault);
  return a;
}
";

/// Whether a `char` is in a class. The holes are the function that searches, and its table.
pub const IN_CLASS: &str = "RT_FN bool $name(u32 code, rt::Fault& fault) { return $0(code, $1, fault); }\n";

/// Whether a list of arrays or slices holds one.
pub const IS_LISTED: &str = "\
template <class All, class Item>
RT_FN bool $name(const All& all, const Item& item, rt::Fault& fault) {
  bool is_found = false;
  for (u64 k = 0; k != all.size(); ++k) is_found |= rt::equals(all.items[k], item, fault);
  return is_found;
}
";
