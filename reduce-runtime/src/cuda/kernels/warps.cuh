// The kernel for a large state that threads cannot share. A block is one warp, which holds one state and takes the
// elements in turn, on the fixed tree unless the monoid is commutative. The lanes share its copies and its loops over slots.

namespace rt {

// Makes `state` that of the elements from `begin` to `end`.
template <class K, class Reader> RT_FN void fold_run(const Row<K, Reader>& row, StateOf<K>& state, u64 begin, u64 end, Warp& warp) {
  using M = typename K::M;
  if constexpr (K::HAS_OWN_TILE && !M::COMMUTATIVE) {
    if (end - begin == TILE) {
      auto tile = fresh<TileOf<K>>(warp);
      if constexpr (IS_LARGE<TileOf<K>>) {
        __syncwarp();
        if (own_lane() < TILE) open(tile).items[own_lane()] = row.at(begin + own_lane()).read();
        __syncwarp();
      } else row.load(tile, begin, 1);
      auto leaf = M::fold_tile(open(tile), {row.args.first + begin, 1, 0}, warp);
      return assign(state, open(leaf));
    }
  }
  assign(state, M::identity());
#pragma unroll 1
  for (; begin < end; begin += K::IS_BUFFERED ? WARP : 1) {
    const auto own = row.at(lesser_of(begin + (K::IS_BUFFERED ? own_lane() : 0), end - 1)).read();
    if constexpr (K::IS_BUFFERED) {
      const u32 count = lesser_of(end - begin, WARP);
#pragma unroll 1
      for (u32 k = 0; k < count; ++k) M::accumulate(state, shuffle<FROM>(EVERY_LANE, own, k), row.args.first + begin + k, warp);
    } else M::accumulate(state, own, row.args.first + begin, warp);
  }
}

template <class K, class Reader> RT_FN void reduce_by_warps(const Arguments<K>& args, const Reader& inputs) {
  using State = StateOf<K>;
  // Every state here starts at a multiple of 16 bytes.
  struct alignas(16) Slot { State state; };
  u8* own = reinterpret_cast<u8*>(args.stacks) + blockIdx.x * args.own_bytes;
  Slot *pending = reinterpret_cast<Slot*>(own + K::ARENA_BYTES), *partials = reinterpret_cast<Slot*>(args.partials);
  Warp warp{0, reinterpret_cast<u8*>(dynamic_shared), own, K::NEAR_BYTES, K::ARENA_BYTES, 0};
  State& leaf = *warp.push<State>();
  const u64 run = K::LEAF ? K::LEAF : args.span;
  Subtrees<K> unused;
#pragma unroll 1
  for (u64 item = blockIdx.x; item < args.items; item += gridDim.x) {
    Row<K, Reader> row{args, unused, inputs, {}, 0, warp};
    Share share;
    if (!find_share(args, item, share, row.reader, warp)) continue;
    State* root;
    u32 leaves = 0;
#pragma unroll 1
    for (u64 begin = share.begin;; begin += run, ++leaves) {
      const bool is_last = share.end - begin <= run;
      fold_run(row, leaf, begin, is_last ? share.end : begin + run, warp);
      const u32 kept = pending_after(leaves, is_last);
      root = &leaf;
#pragma unroll 1
      for (u32 depth = __popc(leaves); depth > kept; root = &pending[--depth].state) K::M::join(pending[depth - 1].state, *root, warp);
      if (is_last) break;
      if (root == &leaf) assign(pending[kept].state, leaf);
    }
    // Of two sibling subtrees, the one that is ready second joins them.
    bool is_whole = true;
    if (share.count > 1) assign(partials[share.slot(share.number)].state, *root);
#pragma unroll 1
    for (u32 step = 1; step < share.count && is_whole; step *= 2) {
      const u32 left = share.number & -(2 * step), right = left + step;
      if (right >= share.count) continue;
      report(args, replace(warp.fault, 0u, warp.fault));
      __threadfence();
      __syncwarp();
      is_whole = __any_sync(EVERY_LANE, threadIdx.x == 0 && atomicInc(args.tickets + share.slot(right), 1) == 1);
      __threadfence();
      root = &partials[share.slot(left)].state;
      if (is_whole) K::M::join(*root, partials[share.slot(right)].state, warp);
    }
    if (is_whole) deliver(args, share.output, *root, warp);
  }
  report(args, warp.fault);
}

}  // namespace rt
