// The kernel for whole arrays and axes, and the steps after a fold: a block's groups, then an output's blocks.

namespace rt {

// A thread's place in its block. From the lowest bits of its number up: a column, a lane of a group,
// and either a group of that column's output or, where an output has one group, a further output.
template <class K> struct Place {
  u32 columns_log, lanes_log, groups_log;

  RT_FN u32 column() const { return threadIdx.x & ((1 << columns_log) - 1); }
  RT_FN u32 rank() const { return threadIdx.x >> columns_log & ((1 << lanes_log) - 1); }
  RT_FN u32 above_lanes() const { return threadIdx.x >> (columns_log + lanes_log); }
  RT_FN u32 group() const { return above_lanes() & ((1 << groups_log) - 1); }
  RT_FN u32 outputs() const { return K::THREADS >> (lanes_log + groups_log); }
  RT_FN u32 output() const { return above_lanes() >> groups_log << columns_log | column(); }
  RT_FN bool is_first() const { return rank() == 0 && group() == 0; }
  RT_FN LaneGroup lanes() const { return {1u << lanes_log, 1u << columns_log, threadIdx.x % WARP, EVERY_LANE}; }

  // Joins the states of the first `filled` groups into the first thread. The whole block calls it.
  RT_FN void join_groups(StateOf<K>& state, u32 filled, Fault& fault) const {
    using M = typename K::M;
    if constexpr (K::LAYOUT == K::BLOCKS) across_warps<M>(state, threadIdx.x, K::THREADS / WARP, filled, fault);
    else shared_tree<M>(state, group(), 1 << groups_log, rank() ? 0 : filled, column(), 1 << columns_log, fault);
  }
};

template <class K> RT_FN Place<K> one_output_a_block() { return {0, 5, u32(31 - __clz(K::THREADS / WARP))}; }

// One block's share of an output that `count` blocks fold.
template <class K> struct Piece {
  u32 number, count;
  // A partial and a ticket for each piece. The outputs of a block share their tickets.
  StateOf<K>* partials;
  u32* tickets;
};

// The partials that one thread joins.
template <class K> constexpr u32 BATCH_LOG = sizeof(StateOf<K>) <= 32 ? 2 : 1;

// The fixed tree over up to a batch of partials, `step` apart. The whole GPU waits for this, so all loads come first.
template <class K, class State> RT_FN State fold_partials(const State* partials, u32 count, u32 step, Fault& fault) {
  State batch[1 << BATCH_LOG<K>];
  RT_UNROLL
  for (u32 k = 0; k < 1 << BATCH_LOG<K>; ++k) batch[k] = partials[lesser_of(k, count - 1) * step];
  if (count > 1) K::M::join(batch[0], batch[1], fault);
  if constexpr (BATCH_LOG<K> == 2) {
    if (count > 3) K::M::join(batch[2], batch[3], fault);
    if (count > 2) K::M::join(batch[0], batch[2], fault);
  }
  return batch[0];
}

// Joins the block's groups, and then the output's pieces on the fixed tree. A family is as many
// neighbours as a block can join at once. Its last block to finish does so, and goes on to the family
// above. Returns whether the first thread now holds the output's state. The whole block calls it.
template <class K>
RT_FN bool join_pieces(const Arguments<K>& args, Place<K> place, Piece<K> piece, StateOf<K>& state, u32 filled, Fault& fault) {
  const u32 threads_log = place.lanes_log + place.groups_log, family_log = threads_log + BATCH_LOG<K>;
  // The state stands for `2^level` pieces, and is stored in the place of their first.
#pragma unroll 1
  for (u32 level = 0;; level += family_log) {
    place.join_groups(state, filled, fault);
    const u32 last = (piece.count - 1) >> level, own = piece.number >> level, eldest = own >> family_log << family_log;
    if (last == 0) return true;
    const u32 youngest = lesser_of(last - eldest, (1u << family_log) - 1);
    filled = 1;
    if (youngest == 0) continue;
    if (place.is_first()) {
      piece.partials[own << level] = state;
      __threadfence();
    }
    report(args, fault);
    __syncthreads();
    // A node of the tree uses the ticket of its second child, which no node on another level shares.
    // The last arrival sets the ticket back to zero.
    bool is_last = threadIdx.x == 0 && atomicInc(piece.tickets + ((eldest + 1) << level), youngest) == youngest;
    if (is_last) __threadfence();
    if (!__syncthreads_or(is_last)) return false;

    const u32 each_log = 32 - __clz(youngest >> threads_log), holders = (youngest >> each_log) + 1;
    const u32 before = place.group() << place.lanes_log, first = (before + place.rank()) << each_log;
    if (first <= youngest) {
      state = fold_partials<K>(piece.partials + ((eldest + first) << level), lesser_of(youngest - first + 1, 1u << each_log), 1 << level, fault);
    }
    place.lanes().template reduce_down<typename K::M>(state, holders > before ? lesser_of(holders - before, 1u << place.lanes_log) : 0, fault);
    filled = ((holders - 1) >> place.lanes_log) + 1;
  }
}

// The groups of a piece of `len` elements that may have any. In any order, they take turns at whole
// rounds, and again at the tail.
template <class K> RT_FN u32 filled_groups(Place<K> place, u64 len, u64 span) {
  const u32 round = TILE << place.lanes_log, tail = (u32(len) & (round - 1)) >> place.lanes_log;
  const u64 filled = K::M::COMMUTATIVE ? (len >> place.lanes_log) / TILE + tail + 1 : (len + span - 1) >> (63 - __clzll(span));
  return lesser_of(1u << place.groups_log, filled);
}

template <class K, class Reader> RT_FN void reduce_outputs(const Arguments<K>& args, const Reader& inputs) {
  constexpr bool IS_SPLIT = K::LAYOUT != K::GROUPS;
  const Place<K> place = K::LAYOUT == K::BLOCKS ? one_output_a_block<K>()
                                                : Place<K>{IS_SPLIT ? args.columns_log : 0, args.lanes_log, IS_SPLIT ? args.groups_log : 0};
  const u32 pieces = IS_SPLIT ? args.pieces : 1;
  Subtrees<K> subtrees;
  Fault fault = 0;
#pragma unroll 1
  for (u64 item = blockIdx.x; item < args.items; item += gridDim.x) {
    // Outputs are split only where the items are few. Blocks that run together read memory that lies together.
    u64 panel = item;
    u32 number = 0;
    if (pieces > 1) {
      const u32 inner = K::LAYOUT == K::COLUMNS ? u32(args.items) / pieces : pieces, outer = u32(item) / inner;
      panel = K::LAYOUT == K::COLUMNS ? u32(item) - outer * inner : outer;
      number = K::LAYOUT == K::COLUMNS ? outer : u32(item) - outer * inner;
    }
    const u64 output = panel * place.outputs() + place.output(), piece_len = args.span << place.groups_log;
    const bool exists = K::LAYOUT == K::BLOCKS || output < args.outputs;
    Row<K, Reader> row{args, subtrees, inputs, place.lanes(), place.rank(), fault};
    locate(row.reader, args.dims, K::DIMS == 2 ? 1 : args.kept, exists ? output : 0);
    u64 begin = number * piece_len;
    if constexpr (K::IS_PEELED) begin = lesser_of(args.len, begin + row.reader.until_aligned());
    const u64 end = lesser_of(args.len, begin + piece_len);
    auto state = fold(row, begin, exists ? end : begin, place.group(), 1 << place.groups_log, args.span);
    if constexpr (IS_SPLIT) {
      Piece<K> piece{number, pieces, args.partials + output * pieces, args.tickets + panel * pieces};
      u32 filled = filled_groups(place, end - begin, args.span);
      if (!join_pieces(args, place, piece, state, filled, fault)) continue;
    }
    if (exists && place.is_first()) {
      if (K::LAYOUT == K::BLOCKS && args.keeps_state) *reinterpret_cast<decltype(state)*>(args.results) = state;
      else args.results[output] = K::M::finish(state, fault);
    }
    if (K::LAYOUT == K::BLOCKS && args.signal) {
      // The host waits for this word, so the result and every fault must reach it first.
      report(args, fault);
      __syncthreads();
      if (threadIdx.x == 0) {
        __threadfence_system();
        args.status[1] = 1;
      }
      return;
    }
  }
  // With a signal, a block has reported before it took its ticket, and the host may have moved on.
  if (!args.signal) report(args, fault);
}

}  // namespace rt
