// How a group of lanes folds elements in any order.

namespace rt {

// Takes COUNT tiles at a time while that many are left, and loads them all before it folds one.
template <u32 COUNT, class K, class Reader>
RT_FN void absorb_tiles(const Row<K, Reader>& row, StateOf<K>& state, u64& start, u64 step, u64 limit, u32 jump) {
#pragma unroll 1
  for (; start + (COUNT - 1) * step < limit; start += COUNT * step) {
    TileOf<K> tiles[COUNT];
    RT_UNROLL
    for (u32 t = 0; t < COUNT; ++t) row.load(tiles[t], start + t * step, jump);
    auto later = row.fold_tile(tiles[0], start, jump);
    RT_UNROLL
    for (u32 t = 1; t < COUNT; ++t) K::M::join(later, row.fold_tile(tiles[t], start + t * step, jump), row.fault);
    K::M::join(state, later, row.fault);
  }
}

// Accumulates the elements of a tile that matter to `state`, which `run` is to join.
template <class K, class Reader>
RT_FN void absorb_each(const Row<K, Reader>& row, StateOf<K>& run, const StateOf<K>& state, u64 start, u32 jump) {
  if constexpr (K::IS_BUFFERED) {
    // A state in the thread's own memory gains nothing from straight-line code.
    constexpr u32 UNROLLED = sizeof(state) <= 256 || K::IS_STAGED ? TILE : 1;
    TileOf<K> tile;
    row.load(tile, start, jump);
#pragma unroll UNROLLED
    for (u32 k = 0; k < TILE; ++k) {
      const u64 index = row.args.first + start + row.offset_of(k, jump);
      if (!K::M::ignores(state, tile.items[k], index, row.fault)) K::M::accumulate(run, tile.items[k], index, row.fault);
    }
  } else {
    static_assert(K::IS_BUFFERED || K::RUN == 1);
    row.accumulate_each(run, start, jump, start + TILE * jump);
  }
}

// When the lanes of a warp index their arrays differently, local memory serialises the accesses. Shared memory
// does not, so such a state lives there.
template <class K, class State> RT_FN State& staged(State& own) {
  if constexpr (K::IS_STAGED) {
    // An odd stride spreads the lanes over the banks.
    __shared__ struct alignas(State) { u8 bytes[(sizeof(State) / alignof(State) | 1) * alignof(State)]; } slots[K::THREADS];
    return *reinterpret_cast<State*>(slots + threadIdx.x);
  } else return own;
}

// Folds a group's share of `begin..end`. The groups take turns at rounds of one tile for each lane, and
// every lane receives its group's state. The whole warp calls it.
template <class K, class Reader> RT_FN StateOf<K> fold(const Row<K, Reader>& row, u64 begin, u64 end, u32 group, u32 groups, u64) {
  using M = typename K::M;
  const u32 width = row.lanes.width, round = width * TILE, jump = width * K::RUN;
  const u64 step = u64(round) * groups, whole = end - ((end - begin) & (round - 1));
  u64 start = begin + u64(group) * round + row.rank * K::RUN;
  auto absorb_tail = [&](StateOf<K>& into) { row.accumulate_each(into, whole + group * width + row.rank, u64(width) * groups, end); };
  auto state = M::identity(row.fault);
  // The first piece of a peeled row also takes the elements before it.
  if constexpr (K::IS_PEELED) row.accumulate_each(state, threadIdx.x, K::RUN, begin < K::RUN ? begin : 0);
  // A tiled state takes the tail first. Inside the loop, the compiler would hoist its addresses and then spill them.
  if constexpr (K::HAS_SHORT_ROWS) state = row.fold_short_tile(whole + row.rank * K::RUN, jump, group == 0 ? end : whole);
  else if constexpr (K::IS_TILED) absorb_tail(state);
  for (u32 leaves = 0;; ++leaves) {
    const u64 limit = lesser_of(whole, start + step * (K::IS_TILED ? K::MAX_RUN : K::MAX_RUN * (K::MAX_RUN / TILE)));
    const bool is_last = limit == whole;
    if constexpr (K::IS_TILED) {
      absorb_tiles<K::TILES>(row, state, start, step, limit, jump);
      if constexpr (K::TILES > 1) absorb_tiles<1>(row, state, start, step, limit, jump);
    } else {
      // A state with a large array accumulates a run of elements apart, and then joins it.
#pragma unroll 1
      do {
        StateOf<K> own;
        auto& run = staged<K>(own) = M::identity(row.fault);
        const u64 stop = lesser_of(limit, start + step * (K::MAX_RUN / TILE));
#pragma unroll 1
        for (; start < stop; start += step) absorb_each(row, run, state, start, jump);
        if (is_last && start >= limit) absorb_tail(run);
        M::join(state, run, row.fault);
      } while (start < limit);
    }
    row.subtrees.push(row.subtrees.of_thread(row.args), leaves, state, is_last, row.fault);
    if (is_last) break;
    state = M::identity(row.fault);
  }
  Reducer<GroupScope> reducer{{row.lanes}};
  // An override may branch on its group's values, which would part the groups that share a warp.
  if (width == WARP) M::join_parallel(state, reducer, row.fault);
  else state = reducer.generic<M>(state, row.fault);
  return state;
}

}  // namespace rt
