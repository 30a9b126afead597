// How a group of lanes folds elements on the fixed tree. A round is one leaf for each lane, or
// `K::TILES` adjacent leaves in a batch.

namespace rt {

// The lower lane of each pair gets the join of the pair's `earlier` states, and the upper that of the `later`.
template <class M, class State> RT_FN State exchange(const State& earlier, const State& later, u32 step, Fault& fault) {
  const bool is_upper = threadIdx.x & step;
  State other = shuffle<XOR>(EVERY_LANE, is_upper ? State(earlier) : State(later), step);
  State left = is_upper ? other : State(earlier);
  M::join(left, is_upper ? State(later) : other, fault);
  return left;
}

template <class K> struct alignas(16) SharedLeaf {
  TileOf<K> tile;
  u8 next_banks[16];
};

// Turns a warp's interleaved runs into a leaf for each lane. The cache takes a turn for each line that
// a load touches, so wide leaves load faster this way.
template <class K, class Meanwhile> RT_FN TileOf<K> transposed(const TileOf<K>& tile, Meanwhile meanwhile) {
  constexpr u32 RUN = K::RUN;
  __shared__ SharedLeaf<K> leaves[K::THREADS];
  auto* own = leaves + threadIdx.x / WARP * WARP;
  const u32 first = threadIdx.x % WARP * RUN;
  __syncwarp();
  RT_UNROLL
  for (u32 k = 0; k < TILE; ++k) own[first / TILE + k / RUN * (WARP * RUN / TILE)].tile.items[first % TILE + k % RUN] = tile.items[k];
  meanwhile();
  __syncwarp();
  TileOf<K> leaf;
  RT_UNROLL
  for (u32 k = 0; k < TILE; ++k) leaf.items[k] = leaves[threadIdx.x].tile.items[k];
  return leaf;
}

// A warp's whole pairs of rounds, in batches of up to `2^LEVELS`. Lanes that a round's tree would leave
// idle join another round's leaves, which saves most of its five joins. Returns the leaves that each lane took.
template <class K, class Reader, class State>
RT_FN u32 fold_batches(const Row<K, Reader>& row, State& state, State* slots, u64 begin, u64 end) {
  constexpr u32 SHARE = K::TILES * TILE, ROUND = WARP * SHARE, RUN = K::RUN;
  static_assert(K::TILES <= 2 && !(K::IS_TRANSPOSED && K::TILES > 1));
  // Each level but the first waits in what the leaves, the warps' subtrees and the block's slots leave of 48 KiB.
  constexpr u32 STATES = K::THREADS / WARP * K::OWN_DEPTH + SHARED_SLOTS<State>;
  constexpr u32 TAKEN = K::IS_TRANSPOSED * K::THREADS * sizeof(SharedLeaf<K>) + STATES * sizeof(State) + 256;
  constexpr u32 FITTING = (48 * 1024 - TAKEN) / (K::THREADS * sizeof(State)), LEVELS = FITTING < 2 ? 1 + FITTING : 3;
  __shared__ State waiting[LEVELS > 1 ? (LEVELS - 1) * K::THREADS : 1];
  const u32 rounds = begin < end ? (end - begin) / (2 * ROUND) * 2 : 0;
  if (rounds == 0) return 0;
  State earlier = {};
  TileOf<K> tiles[K::TILES];
  // The last round loads twice. Behind a branch, the compiler would wait for each load at once.
  auto load_round = [&](u32 round) {
    const u64 start = begin + u64(lesser_of(round, rounds - 1)) * ROUND;
    RT_UNROLL
    for (u32 t = 0; t < K::TILES; ++t) {
      row.load(tiles[t], start + row.rank * (K::IS_TRANSPOSED ? RUN : SHARE) + t * TILE, K::IS_TRANSPOSED ? WARP * RUN : RUN);
    }
  };
  load_round(0);
#pragma unroll 1
  for (u32 round = 0; round < rounds; ++round) {
    State leaf;
    const u64 start = begin + u64(round) * ROUND + row.rank * SHARE;
    if constexpr (K::IS_TRANSPOSED) leaf = row.fold_tile(transposed<K>(tiles[0], [&] { load_round(round + 1); }), start, RUN);
    else {
      leaf = row.fold_tile(tiles[0], start, RUN);
      if constexpr (K::TILES == 2) K::M::join(leaf, row.fold_tile(tiles[1], start + TILE, RUN), row.fault);
      load_round(round + 1);
    }
    if (round % 2 == 0) {
      earlier = leaf;
      continue;
    }
    const u32 levels = lesser_of(LEVELS, 31 - __clz(round ^ rounds));
    u32 level = 0;
#pragma unroll 1
    for (;; earlier = waiting[(level - 1) * K::THREADS + threadIdx.x]) {
      leaf = exchange<typename K::M>(earlier, leaf, 1 << level++, row.fault);
      if (level == levels || (round >> level) % 2 == 0) break;
    }
    if (level < levels) {
      waiting[(level - 1) * K::THREADS + threadIdx.x] = leaf;
      continue;
    }
    // The low bits of a rank now number the rounds, and the high bits the parts of each.
#pragma unroll 1
    for (u32 step = 1 << levels, joined = 0; joined != WARP - 1; step *= 2) {
      if (step == WARP) step = 1;
      joined |= step;
      const State later = shuffle<DOWN>(EVERY_LANE, leaf, step);
      if ((row.rank & joined) == 0) K::M::join(leaf, later, row.fault);
    }
    if (row.rank == 0) row.subtrees.push(slots, round >> levels, leaf, begin + u64(round + 1) * ROUND == end, row.fault);
    state = leaf;
  }
  return rounds * K::TILES;
}

// The state of the tile from `start`, or of its part before `end`.
template <class K, class Reader> RT_FN StateOf<K> fold_leaf(const Row<K, Reader>& row, u64 start, u64 end) {
  if (K::IS_TILED && start + TILE <= end) {
    TileOf<K> tile;
    row.load(tile, start, K::RUN);
    return row.fold_tile(tile, start, K::RUN);
  }
  if constexpr (K::HAS_SHORT_ROWS) return row.fold_short_tile(start, K::RUN, end);
  else {
    auto leaf = K::M::identity(row.fault);
    row.accumulate_each(leaf, start, 1, lesser_of(end, start + TILE));
    return leaf;
  }
}

// Folds a group's share of `begin..end`, which is `span` adjacent elements. The group's first lane
// receives the state. The whole warp calls it.
template <class K, class Reader> RT_FN StateOf<K> fold(const Row<K, Reader>& row, u64 begin, u64 end, u32 group, u32, u64 span) {
  using M = typename K::M;
  begin += group * span;
  end = lesser_of(end, begin + span);
  const u32 round = row.lanes.width * TILE;
  auto state = M::identity(row.fault);
  auto* slots = row.subtrees.of_thread(row.args);
  u32 rounds = 0;
  if constexpr (K::HAS_BATCHES) {
    if (row.lanes.width == WARP) {
      if constexpr (K::OWN_DEPTH > 0) slots = row.subtrees.of_warp();
      rounds = fold_batches(row, state, slots, begin, end);
      begin += u64(rounds) * round;
    }
  }
#pragma unroll 1
  for (; __any_sync(EVERY_LANE, begin < end); ++rounds, begin += round) {
    auto leaf = fold_leaf(row, begin + row.rank * TILE, end);
    const u32 left = begin < end ? lesser_of(round, end - begin) : 0;
    row.lanes.template reduce_down<M>(leaf, (left + TILE - 1) / TILE, row.fault);
    if (left == 0 || row.rank > 0) continue;
    // Every other round waits in registers.
    if (rounds % 2) M::join(state, leaf, row.fault);
    else state = leaf;
    if (rounds % 2 || left == end - begin) row.subtrees.push(slots, rounds / 2, state, left == end - begin, row.fault);
  }
  return state;
}

}  // namespace rt
