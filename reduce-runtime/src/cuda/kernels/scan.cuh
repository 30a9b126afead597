// Scans. A leaf starts from the join of the aligned subtrees before it, largest first, and then accumulates.

namespace rt {

template <class K, class Reader> RT_FN StateOf<K> start_of(Lines<K, Reader>& lines, const Line& line) {
  return lines.how.carried ? reinterpret_cast<const StateOf<K>*>(lines.how.carried)[line.number] : K::M::identity(lines.fault);
}

// The whole warp calls it.
template <bool IS_EXCLUSIVE, class K, class Reader>
RT_FN void scan_leaf(Lines<K, Reader>& lines, typename Lines<K, Reader>::Stage stage, const Piece& leaf, const TileOf<K>& tile, StateOf<K> state) {
  const u64 first = leaf.number * TILE;
  const u32 exists = positions_within(first, leaf.line.len);
  lines.write(stage, leaf.line, first, exists, [&](auto put) {
    auto step = [&](u32 k) {
      if constexpr (IS_EXCLUSIVE) put(k, K::M::finish(state, lines.fault));
      K::M::accumulate(state, tile.items[k], lines.args.first + first + k, lines.fault);
      if constexpr (!IS_EXCLUSIVE) put(k, K::M::finish(state, lines.fault));
    };
#pragma unroll K::UNROLLED
    for (u32 k = 0; k < TILE; ++k) {
      if (exists >> k & 1) step(k);
    }
  });
  if (lines.how.last_states && exists && first + TILE >= leaf.line.len) reinterpret_cast<StateOf<K>*>(lines.how.last_states)[leaf.line.number] = state;
}

// For any lines and any monoid, after `make_subtrees`.
template <bool IS_EXCLUSIVE, class K, class Reader> RT_FN void scan_from_subtrees(Lines<K, Reader>& lines) {
  const Piece leaf = lines.own_piece(TILE_LOG, 1);
  const u32 exists = positions_within(leaf.number * TILE, leaf.line.len);
  const auto tile = lines.load(leaf.line, leaf.number * TILE, exists);
  auto state = start_of(lines, leaf.line);
  if (exists) lines.join_leaves(state, leaf.line, 0, leaf.number);
  scan_leaf<IS_EXCLUSIVE>(lines, lines.stage(), leaf, tile, state);
}

// Afterwards each lane holds the largest aligned subtree, of up to `width` lanes, that ends with it.
template <class M> RT_FN void sweep_up(typename M::State& state, u32 width, Fault& fault) {
  RT_UNROLL
  for (u32 step = 1; step < WARP; step *= 2) {
    if (step >= width) break;
    auto earlier = shuffle<XOR>(EVERY_LANE, state, step);
    if ((threadIdx.x + 1) % (2 * step) == 0) M::join(earlier, state, fault), state = earlier;
  }
}

// Joins the subtrees that come before this lane among its `width`.
template <class M> RT_FN void join_earlier_lanes(typename M::State& state, const typename M::State& subtrees, u32 width, Fault& fault) {
  const u32 lane = threadIdx.x % WARP;
  RT_UNROLL
  for (u32 step = WARP / 2; step > 0; step /= 2) {
    if (step >= width) continue;
    const auto earlier = shuffle<FROM>(EVERY_LANE, subtrees, (lane & ~(step - 1)) - 1);
    if (lane & step) M::join(state, earlier, fault);
  }
}

// Where blocks publish the totals of their tiles. Those of 32 aligned tiles make a total of the next level, and so on.
//
// Each word travels with the number of the launch, so that no fence or clearing is needed. The first word counts both the
// launches and the tickets. A block waits only for blocks with earlier tickets, which are running or done.
template <class State> struct Board {
  static constexpr u32 WORDS = (sizeof(State) + 3) / 4, DIGIT_BITS = 5;
  volatile u64* words;
  u32 launch;

  static RT_FN u64 take_ticket(u64 board) {
    const u64 ticket = atomicAdd(reinterpret_cast<unsigned long long*>(board), 1);
    if (u32(ticket) == gridDim.x - 1) atomicAdd(reinterpret_cast<unsigned long long*>(board), (u64(1) << 32) - gridDim.x);
    return ticket;
  }

  // A total is filed under the last of its tiles.
  RT_FN volatile u64* slot(u32 level, u32 last_tile) const {
    const u64 first = level ? gridDim.x + (level - 1) * (gridDim.x / WARP + 1) : 0;
    return words + 1 + (first + (last_tile >> DIGIT_BITS * level)) * WORDS;
  }

  RT_FN void publish(u32 level, u32 last_tile, const State& total) const {
    Array<u32, WORDS> parts = {};
    memcpy(&parts, &total, sizeof(State));
    RT_UNROLL
    for (u32 k = 0; k < WORDS; ++k) slot(level, last_tile)[k] = u64(launch) << 32 | parts.items[k];
  }

  // The lanes below this tile's digit at a level each get the total of an earlier sibling. `piece` numbers it in its line.
  RT_FN void await_siblings(u32 level, u32 tile, u32 piece, State& total) const {
    const u32 own = piece >> DIGIT_BITS * level, lane = threadIdx.x % WARP;
    const volatile u64* from = slot(level, tile - piece + ((own / WARP * WARP + lane + 1) << DIGIT_BITS * level) - 1);
    Array<u32, WORDS> parts;
    for (bool is_waiting = lane < own % WARP; is_waiting;) {
      is_waiting = false;
      RT_UNROLL
      for (u32 k = 0; k < WORDS; ++k) {
        const u64 word = from[k];
        parts.items[k] = word, is_waiting |= word >> 32 != launch;
      }
    }
    if (lane < own % WARP) total = reinterpret<State>(parts);
    __syncwarp();
  }
};

// Reads each element once. A block takes a tile of strips, which are 32 leaves each and wait in the stages. A tile is
// several whole rows, each padded to 2^`how.height` leaves, or one of the `how.pieces` pieces of a long row.
template <bool IS_EXCLUSIVE, u32 EACH, class K, class Reader> RT_FN void scan_in_one_pass(Lines<K, Reader>& lines) {
  using M = typename K::M;
  using State = StateOf<K>;
  constexpr u32 STRIPS = K::THREADS / WARP * EACH, DIGIT_BITS = Board<State>::DIGIT_BITS;
  // For each strip, its total and then its prefix. For each set bit of the piece's number, a subtree before the tile.
  __shared__ State of_strips[WARP], of_bits[32];
  __shared__ u64 ticket;
  Fault& fault = lines.fault;
  const u32 pieces = lines.how.pieces, height = lines.how.height, leaves = 1u << height;
  const u32 lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
  if (pieces > 1) {
    if (threadIdx.x == 0) ticket = Board<State>::take_ticket(lines.how.board);
    __syncthreads();
  }
  const u32 tile = pieces > 1 ? u32(ticket) : blockIdx.x, piece = tile % pieces;
  const u64 first_row = u64(tile / pieces) * (STRIPS * WARP >> height);
  auto leaf_at = [&](u32 place) {
    const u64 number = first_row + (place >> height), len = lines.args.len;
    return Piece{number < lines.args.outputs ? Line{number, number * len, len} : Line{}, (u64(piece) << height) + place % leaves};
  };
  RT_UNROLL
  for (u32 k = 0; k < EACH; ++k) {
    const auto [line, number] = leaf_at((warp * EACH + k) * WARP + lane);
    lines.fetch(lines.stage(warp * EACH + k), line, number * TILE, positions_within(number * TILE, line.len));
  }
  State subtrees[EACH];
  RT_UNROLL
  for (u32 k = 0; k < EACH; ++k) {
    const auto [line, number] = leaf_at((warp * EACH + k) * WARP + lane);
    const auto elements = lines.staged(lines.stage(warp * EACH + k));
    subtrees[k] = M::identity(fault);
    if ((number + 1) * TILE < line.len) subtrees[k] = M::fold_tile(elements, {lines.args.first + number * TILE, 1, 0}, fault);
    sweep_up<M>(subtrees[k], leaves, fault);
    if (lane == WARP - 1) of_strips[warp * EACH + k] = subtrees[k];
  }
  if (leaves > WARP) {
    __syncthreads();
    const Board<State> board{reinterpret_cast<volatile u64*>(lines.how.board), pieces > 1 ? u32(ticket >> 32) + 1 : 0};
    State own = M::identity(fault);
    if (warp == 0) {
      if (lane < STRIPS) own = of_strips[lane];
      sweep_up<M>(own, leaves / WARP, fault);
      State total = shuffle<FROM>(EVERY_LANE, own, STRIPS - 1);
#pragma unroll 1
      for (u32 level = 0; piece + 1 < pieces; ++level) {
        if (lane == WARP - 1) board.publish(level, tile, total);
        if ((piece >> DIGIT_BITS * level) % WARP != WARP - 1) break;
        board.await_siblings(level, tile, piece, total);
        sweep_up<M>(total, WARP, fault);
      }
    } else if (const u32 level = warp - 1, digit = u64(piece) >> DIGIT_BITS * level & (WARP - 1); digit > 0) {
      board.await_siblings(level, tile, piece, own);
      sweep_up<M>(own, WARP, fault);
      const u32 bit = __ffs(lane + 1) - 1;
      if (digit >> bit << bit == lane + 1) of_bits[DIGIT_BITS * level + bit] = own;
    }
    if (pieces > 1) __syncthreads();
    if (warp == 0) {
      State prefix = start_of(lines, leaf_at(lane % STRIPS * WARP).line);
#pragma unroll 1
      for (u32 bits = piece; bits; bits ^= 1u << (31 - __clz(bits))) M::join(prefix, of_bits[31 - __clz(bits)], fault);
      join_earlier_lanes<M>(prefix, own, leaves / WARP, fault);
      of_strips[lane] = prefix;
    }
    __syncthreads();
  }
#pragma unroll 1
  for (u32 k = 0; k < EACH; ++k) {
    const u32 strip = warp * EACH + k;
    const Piece leaf = leaf_at(strip * WARP + lane);
    State state = leaves > WARP ? of_strips[strip] : start_of(lines, leaf.line);
    join_earlier_lanes<M>(state, subtrees[0], leaves, fault);
    scan_leaf<IS_EXCLUSIVE>(lines, lines.stage(strip), leaf, lines.staged(lines.stage(strip)), state);
    // Registers cannot be indexed, and unrolling this loop would multiply the code.
    RT_UNROLL
    for (u32 later = 1; later < EACH; ++later) subtrees[later - 1] = subtrees[later];
  }
}

}  // namespace rt
