// The kernel for a state that is split. The threads of a block share its sinks, which table.cuh and selection.cuh
// define, and each folds its other fields as any commutative monoid. `K::Split` is what split.rs writes.

namespace rt {

template <class K> struct KeptMonoid {
  using State = typename K::Split::Kept;

  static RT_FN State identity() {
    State kept;
    K::Split::each_kept(kept, K::M::identity(), [](auto& own, const auto& whole) { own = whole; });
    return kept;
  }

  static RT_FN void join(State& state, const State& later, Fault& fault) { K::Split::join(state, later, fault); }
};

// What the pieces of an output hand in. Each partial starts with the kept fields.
template <class K> struct Partials {
  u8 *all, *tickets;
  const Share& share;
  // Whether pieces are long enough to gain by knowing each other's thresholds.
  bool is_long;

  RT_FN bool exchanges() const { return is_long && share.count > 1; }

  // The output's ticket, and after it the totals of its sinks.
  RT_FN u32* totals() const { return reinterpret_cast<u32*>(tickets) + u64(share.family) * K::TOTAL_WORDS; }
  RT_FN u8* of(u32 piece) const { return all + u64(share.slot(piece)) * K::PARTIAL_BYTES; }
  RT_FN auto& kept(u32 piece) const { return *reinterpret_cast<typename K::Split::Kept*>(of(piece)); }
};

template <class K, class Visit> RT_FN void for_each_sink(typename K::Split::Sinks& sinks, Visit visit) {
  K::Split::each_sink(sinks, K::M::identity(), [&](auto& sink, const auto&) { visit(sink); });
}

// Gives the sinks a piece's elements, in rounds of `K::TILES` tiles for each thread. Returns this thread's kept fields.
template <class K, class Reader> RT_FN auto absorb_share(const Row<K, Reader>& row, const Partials<K>& partials, typename K::Split::Sinks& sinks) {
  using Kept = KeptMonoid<K>;
  const Share& share = partials.share;
  const u32 jump = blockDim.x * K::RUN, tile_step = blockDim.x * TILE, round = K::TILES * tile_step;
  const u64 first = share.begin;
  const u32 rounds = u32(share.end - first) / round;
  auto total = Kept::identity(), run = total;
  auto absorb = [&](const auto& x, u64 position) { K::Split::accumulate(run, sinks, x, row.args.first + position, row.fault); };
  auto end_round = [&](bool restarts) {
    if (restarts) Kept::join(total, replace(run, Kept::identity(), row.fault), row.fault);
    if constexpr (K::SELECTS) {
      bool is_full = false;
      for_each_sink<K>(sinks, [&](auto& sink) { is_full |= sink.is_full(); });
      if (__syncthreads_or(is_full)) for_each_sink<K>(sinks, [](auto& sink) { sink.trim(); });
    }
  };
  auto absorb_between = [&](u64 begin, u64 end) {
    constexpr u32 BATCH = K::IS_BUFFERED ? 4 : 1;
#pragma unroll 1
    for (u64 position = begin + threadIdx.x; position < end; position += BATCH * blockDim.x) {
      typename K::M::Input batch[BATCH];
      RT_UNROLL
      for (u32 k = 0; k < BATCH; ++k) batch[k] = row.at(lesser_of(position + k * blockDim.x, end - 1)).read();
      RT_UNROLL
      for (u32 k = 0; k < BATCH; ++k) {
        if (position + k * blockDim.x < end) absorb(batch[k], position + k * blockDim.x);
      }
    }
  };
  // The end goes first. Where the input rises, that gives a selection its last threshold at once.
  absorb_between(first + rounds * round, share.end);
  end_round(true);
#pragma unroll 1
  for (u32 turn = 0; turn < rounds; ++turn) {
    const u64 begin = first + (turn == 0 ? rounds - 1 : turn - 1) * round, start = begin + threadIdx.x * K::RUN;
    if constexpr (K::IS_BUFFERED) {
      TileOf<K> tiles[K::TILES];
      RT_UNROLL
      for (u32 t = 0; t < K::TILES; ++t) row.load(tiles[t], start + t * tile_step, jump);
      RT_UNROLL
      for (u32 k = 0; k < K::TILES * TILE; ++k) absorb(tiles[k / TILE].items[k % TILE], start + row.offset_of(k, jump));
    } else absorb_between(begin, begin + round);
    end_round(turn % (K::MAX_RUN / TILE / K::TILES) == 0 || turn == rounds - 1);
    // A threshold needs news as often as the elements seen grow by a factor: at turn 0, and at the powers of 4.
    if (K::SELECTS && (turn & (turn - 1 | 0xAAAAAAAA)) == 0 && partials.exchanges()) {
      for_each_sink<K>(sinks, [&](auto& sink) {
        if (turn == 0) sink.trim();
        sink.exchange(partials);
      });
    }
  }
  return total;
}

template <class K, class Reader> RT_FN void reduce_into_sinks(const Arguments<K>& args, const Reader& inputs) {
  using Kept = KeptMonoid<K>;
  static_assert(sizeof(typename Kept::State) <= K::KEPT_BYTES);
  u8* own = reinterpret_cast<u8*>(args.stacks) + blockIdx.x * args.own_bytes;
  u8* arenas = reinterpret_cast<u8*>(args.stacks) + gridDim.x * args.own_bytes;
  Subtrees<K> unused;
  Fault fault = 0;
#pragma unroll 1
  for (u64 item = blockIdx.x; item < args.items; item += gridDim.x) {
    Row<K, Reader> row{args, unused, inputs, {}, 0, fault};
    Share found;
    if (!find_share(args, item, found, row.reader, fault)) continue;
    // It waits in shared memory, which leaves the registers to the loop.
    __shared__ Share share;
    const Partials<K> partials{reinterpret_cast<u8*>(args.partials), reinterpret_cast<u8*>(args.tickets), share, args.span >= 4 * TILE * blockDim.x};
    u32* words = IS_ON_CHIP ? reinterpret_cast<u32*>(dynamic_shared) : reinterpret_cast<u32*>(own + args.own_bytes) - K::TOTAL_WORDS;
    Places places{words, args.lanes_log, own, 4, K::KEPT_BYTES};
    typename K::Split::Sinks sinks;
    __syncthreads();
    if (threadIdx.x == 0) share = found;
    for_each_sink<K>(sinks, [&](auto& sink) { sink.open(places); });
    __syncthreads();
    auto kept = absorb_share(row, partials, sinks);
    if constexpr (K::HAS_KEPT) kept = block_reduce<Kept, FIRST>(kept, fault);
    __syncthreads();
    if (share.count > 1) {
      // The last piece to hand in its part goes on for the whole output.
      if (K::HAS_KEPT && threadIdx.x == 0) partials.kept(share.number) = kept;
      for_each_sink<K>(sinks, [&](auto& sink) { sink.hand_in(partials); });
      report(args, replace(fault, 0u, fault));
      __threadfence();
      __syncthreads();
      if (!__syncthreads_or(threadIdx.x == 0 && atomicInc(partials.totals(), share.count - 1) == share.count - 1)) continue;
      __threadfence();
      if constexpr (K::HAS_KEPT) {
        kept = Kept::identity();
#pragma unroll 1
        for (u32 piece = threadIdx.x; piece < share.count; piece += blockDim.x) Kept::join(kept, partials.kept(piece), fault);
        kept = block_reduce<Kept, FIRST>(kept, fault);
      }
    }
    u8* arena = arenas + (args.outputs < gridDim.x ? share.output : blockIdx.x) * K::ARENA_BYTES;
    Warp warp{0, nullptr, arena, 0, K::ARENA_BYTES, 0};
    auto& state = *warp.push<StateOf<K>>();
    copy_bytes(&state, &K::M::identity(), sizeof(state), threadIdx.x, blockDim.x);
    __syncthreads();
    if (threadIdx.x == 0) K::Split::each_kept(kept, state, [](const auto& own, auto& whole) { whole = own; });
    K::Split::each_sink(sinks, state, [&](auto& sink, auto& field) { sink.store(field, partials, fault); });
    report(args, replace(fault, 0u, fault));
    __syncthreads();
    deliver(args, share.output, state, warp);
    fault = warp.fault;
  }
  report(args, fault);
}

}  // namespace rt
