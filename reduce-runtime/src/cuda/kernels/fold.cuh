// How a group of lanes folds elements, in any order or on the fixed tree.

namespace rt {

// The elements of one output, as one lane of one of its groups sees them.
template <class K, class Reader> struct Row {
  using M = typename K::M;
  using State = typename M::State;
  using Tile = Array<typename M::Input, TILE>;
  static constexpr u32 RUN = K::RUN, RUN_LOG = RUN == 1 ? 0 : RUN == 2 ? 1 : RUN == 4 ? 2 : RUN == 8 ? 3 : 4;
  // A state in the thread's own memory gains nothing from straight-line code.
  static constexpr u32 ACCUMULATES = sizeof(State) <= 256 || K::IS_STAGED ? TILE : 1;

  const Plan<K>& plan;
  Subtrees<K>& subtrees;
  Reader reader;
  LaneGroup lanes;
  u32 rank;
  Fault& fault;

  RT_FN const auto& inner() const { return plan.dims[K::DIMS == 2 ? 1 : plan.kept + plan.reduced - 1]; }

  RT_FN Reader at(u64 position) const {
    Reader moved = reader;
    if constexpr (K::DIMS > 2) locate(moved, plan.dims + plan.kept, plan.reduced, position);
    else if constexpr (K::IS_ALIGNED) moved.skip(position);
    else moved.move(inner(), position);
    return moved;
  }

  // A tile is runs of RUN adjacent elements, `jump` apart.
  static RT_FN u32 offset_of(u32 k, u32 jump) { return k / RUN * jump + k % RUN; }

  // Loads the whole runs among a tile's first `left` places. No branch holds one load back for another.
  RT_FN void load(Tile& tile, u64 start, u32 jump, u32 left = ~0u) const {
    Reader next = at(start);
    RT_UNROLL
    for (u32 k = 0; k < TILE; k += RUN) {
      if (left == ~0u || offset_of(k, jump) + RUN <= left) {
        if constexpr (K::IS_ALIGNED) {
          auto run = next.template read_run<RUN>();
          RT_UNROLL
          for (u32 j = 0; j < RUN; ++j) tile.items[k + j] = run.items[j];
        } else tile.items[k] = next.read();
      }
      if constexpr (K::DIMS > 2) next = at(start + offset_of(k + RUN, jump));
      else if constexpr (K::IS_ALIGNED) next.skip(jump);
      else next.move(inner(), jump);
    }
  }

  RT_FN State fold_tile(const Tile& tile, u64 start, u32 jump) const {
    return M::fold_tile(tile, {plan.first + start, jump, RUN_LOG}, fault);
  }

  RT_FN void accumulate_each(State& state, u64 position, u64 step, u64 end) const {
#pragma unroll 1
    for (; position < end; position += step) M::accumulate(state, at(position).read(), plan.first + position, fault);
  }

  // The state of a tile's elements before `end`. Short rows spend their time here, so all loads come
  // first, and straight-line code lets the compiler fold what depends on the count alone.
  RT_FN State fold_short_tile(u64 start, u32 jump, u64 end) const {
    const u32 left = start < end ? u32(end - start) : 0;
    State state = M::identity(fault);
    if (left == 0) return state;
    Tile tile;
    load(tile, start, jump, left);
    u32 offset = left;
    RT_UNROLL
    for (u32 k = 0; k < TILE; ++k) {
      if (k % RUN == 0 && offset_of(k, jump) + RUN > left) {
        offset = offset_of(k, jump);
        break;
      }
      M::accumulate(state, tile.items[k], plan.first + start + offset_of(k, jump), fault);
    }
    if constexpr (RUN > 1) accumulate_each(state, start + offset, 1, end);
    return state;
  }

  // Any order. The groups take turns at rounds of one tile for each lane, and every lane receives its
  // group's state. The whole warp calls it.
  RT_FN State fold_any(u64 begin, u64 end, u32 group, u32 groups) const {
    const u32 round = lanes.width * TILE, jump = lanes.width * RUN;
    const u64 step = u64(round) * groups, whole = end - ((end - begin) & (round - 1));
    u64 start = begin + u64(group) * round + rank * RUN;
    State state;
    for (u32 leaves = 0;; ++leaves) {
      const u64 limit = fewer(whole, start + step * (K::IS_TILED ? MAX_RUN : MAX_RUN * (MAX_RUN / TILE)));
      const bool is_last = limit == whole;
      if constexpr (K::HAS_SHORT_ROWS) {
        state = fold_short_tile(whole + rank * RUN, jump, is_last && group == 0 ? end : whole);
      } else {
        state = M::identity(fault);
        if (is_last) accumulate_each(state, whole + group * lanes.width + rank, u64(lanes.width) * groups, end);
      }
      if constexpr (K::IS_TILED) {
#pragma unroll 1
        for (; start < limit; start += step * K::TILES) absorb(state, start, step, limit, jump);
      } else {
#pragma unroll 1
        while (start < limit) absorb_run(state, start, step, fewer(limit, start + step * (MAX_RUN / TILE)), jump);
      }
      subtrees.push(subtrees.of_thread(plan), leaves, state, is_last, fault);
      if (is_last) break;
    }
    Reducer<GroupScope> reducer{{lanes}};
    // An override may branch on its group's values, which would part the groups that share a warp.
    if (lanes.width == WARP) M::join_parallel(state, reducer, fault);
    else state = reducer.generic<M>(state, fault);
    return state;
  }

  // A state with a large array accumulates a run of elements apart, and then joins it. Shared memory
  // serves lanes that index their arrays differently at once, where their own memory would take turns.
  RT_FN void absorb_run(State& state, u64& start, u64 step, u64 limit, u32 jump) const {
    State own;
    State* run = &own;
    if constexpr (K::IS_STAGED) {
      // An odd stride spreads the lanes over the banks.
      __shared__ struct alignas(State) { u8 bytes[(sizeof(State) / alignof(State) | 1) * alignof(State)]; } staged[K::THREADS];
      run = reinterpret_cast<State*>(staged + threadIdx.x);
    }
    *run = M::identity(fault);
#pragma unroll 1
    for (; start < limit; start += step) absorb(*run, start, step, limit, jump);
    M::join(state, *run, fault);
  }

  RT_FN void absorb(State& state, u64 start, u64 step, u64 limit, u32 jump) const {
    if constexpr (K::IS_BUFFERED) {
      Tile tiles[K::TILES];
      // A tile past the limit loads the first again, so that no branch holds back the other loads.
      RT_UNROLL
      for (u32 t = 0; t < K::TILES; ++t) load(tiles[t], start + t * step < limit ? start + t * step : start, jump);
      RT_UNROLL
      for (u32 t = 0; t < K::TILES; ++t, start += step) {
        if (t > 0 && start >= limit) break;
        if constexpr (K::IS_TILED) M::join(state, fold_tile(tiles[t], start, jump), fault);
        else {
#pragma unroll ACCUMULATES
          for (u32 k = 0; k < TILE; ++k) M::accumulate(state, tiles[t].items[k], plan.first + start + offset_of(k, jump), fault);
        }
      }
    } else {
      static_assert(K::IS_BUFFERED || RUN == 1);
      accumulate_each(state, start, jump, start + TILE * jump);
    }
  }

  // The lower lane of each pair gets the join of the pair's `earlier` states, and the upper that of the `later`.
  RT_FN State exchange(const State& earlier, const State& later, u32 step) const {
    const bool is_upper = rank & step;
    State other = shuffle<XOR>(EVERY_LANE, is_upper ? State(earlier) : State(later), step);
    State left = is_upper ? other : State(earlier);
    M::join(left, is_upper ? State(later) : other, fault);
    return left;
  }

  // Turns a warp's interleaved runs into a leaf for each lane. The cache takes a turn for each line that
  // a load touches, so wide leaves load faster this way.
  template <class Meanwhile> RT_FN Tile transposed(const Tile& tile, Meanwhile meanwhile) const {
    struct alignas(16) Leaf {
      Tile tile;
      u8 next_banks[16];
    };
    __shared__ Leaf leaves[K::THREADS];
    Leaf* own = leaves + threadIdx.x / WARP * WARP;
    const u32 first = threadIdx.x % WARP * RUN;
    __syncwarp();
    RT_UNROLL
    for (u32 k = 0; k < TILE; ++k) own[first / TILE + k / RUN * (WARP * RUN / TILE)].tile.items[first % TILE + k % RUN] = tile.items[k];
    meanwhile();
    __syncwarp();
    Tile leaf;
    RT_UNROLL
    for (u32 k = 0; k < TILE; ++k) leaf.items[k] = leaves[threadIdx.x].tile.items[k];
    return leaf;
  }

  // A warp's whole batches of four rounds. Lanes that a round's tree leaves idle join another round's
  // leaves, which takes eight joins in place of twenty. Returns the rounds that it took.
  RT_FN u32 fold_batches(State& state, State* slots, u64 begin, u64 end) const {
    constexpr u32 ROUND = WARP * TILE;
    const u32 rounds = begin < end ? (end - begin) / (4 * ROUND) * 4 : 0;
    State one, two;
    Tile tile;
    if (rounds == 0) return 0;
    // The last round loads twice. Behind a branch, the compiler would wait for each load at once.
    auto load_round = [&](u32 round) {
      load(tile, begin + u64(fewer(round, rounds - 1)) * ROUND + rank * (K::IS_TRANSPOSED ? RUN : TILE), K::IS_TRANSPOSED ? WARP * RUN : RUN);
    };
    load_round(0);
#pragma unroll 1
    for (u32 round = 0; round < rounds; ++round) {
      State leaf;
      const u64 start = begin + u64(round) * ROUND + rank * TILE;
      if constexpr (K::IS_TRANSPOSED) leaf = fold_tile(transposed(tile, [&] { load_round(round + 1); }), start, RUN);
      else {
        leaf = fold_tile(tile, start, RUN);
        load_round(round + 1);
      }
      if (round % 2 == 0) {
        one = leaf;
        continue;
      }
      leaf = exchange(one, leaf, 1);
      if (round % 4 == 1) {
        two = leaf;
        continue;
      }
      leaf = exchange(two, leaf, 2);
      LaneGroup{8, 4, rank, EVERY_LANE}.reduce_down<M>(leaf, 8, fault);
      LaneGroup{4, 1, rank, EVERY_LANE}.reduce_down<M>(leaf, rank < 4 ? 4 : 0, fault);
      if (rank == 0) subtrees.push(slots, round / 4, leaf, begin + u64(round + 1) * ROUND == end, fault);
      state = leaf;
    }
    return rounds;
  }

  // The fixed tree over `begin..end`, a round of one leaf for each lane at a time. The group's first
  // lane receives the state. The whole warp calls it.
  RT_FN State fold_ordered(u64 begin, u64 end) const {
    const u32 round = lanes.width * TILE;
    State state = M::identity(fault);
    State* slots = subtrees.of_thread(plan);
    if constexpr (K::HAS_BATCHES && K::OWN_DEPTH > 0) {
      if (lanes.width == WARP) slots = subtrees.of_warp();
    }
    u32 rounds = 0;
    if constexpr (K::HAS_BATCHES) {
      if (lanes.width == WARP) rounds = fold_batches(state, slots, begin, end);
      begin += u64(rounds) * round;
    }
#pragma unroll 1
    for (; __any_sync(EVERY_LANE, begin < end); ++rounds, begin += round) {
      const u64 start = begin + rank * TILE;
      State leaf;
      if (K::IS_TILED && start + TILE <= end) {
        Tile tile;
        load(tile, start, RUN);
        leaf = fold_tile(tile, start, RUN);
      } else if constexpr (K::HAS_SHORT_ROWS) {
        leaf = fold_short_tile(start, RUN, end);
      } else {
        leaf = M::identity(fault);
        accumulate_each(leaf, start, 1, fewer(end, start + TILE));
      }
      const u32 left = begin < end ? fewer(round, end - begin) : 0;
      lanes.reduce_down<M>(leaf, (left + TILE - 1) / TILE, fault);
      if (left && rank == 0) {
        subtrees.push(slots, rounds, leaf, begin + round >= end, fault);
        state = leaf;
      }
    }
    return state;
  }

  // Folds this group's share of `begin..end`. In order, each group takes `span` adjacent elements.
  RT_FN State fold(u64 begin, u64 end, u32 group, u32 groups, u64 span) const {
    if constexpr (M::COMMUTATIVE) return fold_any(begin, end, group, groups);
    else return fold_ordered(begin + group * span, fewer(end, begin + (group + 1) * span));
  }
};

}  // namespace rt
