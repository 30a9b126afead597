// Maps each element by the result of its line.

namespace rt {

// A thread for each leaf, after a reduction has written `how.rows`.
template <class K, class Reader> RT_FN void map_each(Lines<K, Reader>& lines) {
  const Piece leaf = lines.own_piece(TILE_LOG, 1);
  const u64 first = leaf.number * TILE;
  const u32 exists = positions_within(first, leaf.line.len);
  const auto tile = lines.load(leaf.line, first, exists);
  using Row = typename K::M::Output;
  // A copy of a small row lets the compiler do once what depends on the row alone.
  const If<sizeof(Row) <= 64, Row, const Row&> row = reinterpret_cast<const Row*>(lines.how.rows)[leaf.line.number];
  lines.write(lines.stage(), leaf.line, first, exists, [&](auto put) {
#pragma unroll K::UNROLLED
    for (u32 k = 0; k < TILE; ++k) {
      if (exists >> k & 1) put(k, K::M::map(row, tile.items[k], first + k, lines.fault));
    }
  });
}

// N elements of input number I in registers, as they lie in memory. It reads as its reader would.
template <u32 I, class T, u32 N> struct Held {
  Array<u32, (N * sizeof(T) + 3) / 4> words;

  template <u32> RT_FN Array<T, N> read_run() const {
    Array<T, N> run;
    memcpy(&run, &words, sizeof(run));
    return run;
  }
};

// A parameter, or an input whose bit is set in SHARED, is read when it is needed.
template <u32 N, u32 SHARED, class Reader> RT_FN Reader hold(const Reader& reader, bool) { return reader; }

template <u32 N, u32 SHARED, u32 I, class T> RT_FN auto hold(const Elements<I, T>& reader, bool exists) {
  if constexpr (SHARED >> I & 1) return reader;
  else {
    Held<I, T, N> held = {};
    if (exists) {
      using Piece = If<N == 1, T, Chunk<N * sizeof(T)>>;
      Array<Piece, N * sizeof(T) / sizeof(Piece)> pieces;
      RT_UNROLL
      for (u32 k = 0; k < pieces.size(); ++k) pieces.items[k] = reinterpret_cast<const Piece*>(reader.data)[k];
      memcpy(&held.words, &pieces, sizeof(pieces));
    }
    return held;
  }
}

template <u32 N, u32 SHARED, class Item, class... Readers> RT_FN auto hold(const Zip<Item, Readers...>& readers, bool exists) {
  return zip<Item>(hold<N, SHARED>(static_cast<const Readers&>(readers), exists)...);
}

// Keeps the compiler from holding unpacked elements too, between the reduction and the map.
template <class Reader> RT_FN void forget_unpacked(Reader&) {}

template <u32 I, class T, u32 N> RT_FN void forget_unpacked(Held<I, T, N>& held) {
  RT_UNROLL
  for (u32 k = 0; k < held.words.size(); ++k) asm volatile("" : "+r"(held.words.items[k]));
}

template <class Item, class... Readers> RT_FN void forget_unpacked(Zip<Item, Readers...>& held) { (forget_unpacked(static_cast<Readers&>(held)), ...); }

// Every lane of each `width` gets the join of their states. The whole warp calls it.
template <class M> RT_FN void join_lanes(typename M::State& state, u32 width, Fault& fault) {
  Reducer<GroupScope> reducer{{{width, 1, threadIdx.x % WARP, EVERY_LANE}}};
  M::join_parallel(state, reducer, fault);
}

// Writes `value` to `*place` in the shared memory of a block of this cluster.
template <class T> RT_FN void send(const T& value, T* place, u32 block) {
  T* there;
  asm("mapa.u64 %0, %1, %2;" : "=l"(there) : "l"(place), "r"(block));
  *there = value;
}

// Reads each element once. A row has 2^`args.lanes_log` threads in each of `how.pieces` blocks, which are a cluster.
// A thread holds TILES tiles, as runs of RUN adjacent elements that interleave with those of the others.
template <u32 TILES, u32 RUN, u32 SHARED, bool HAS_CLUSTER, class K, class Reader> RT_FN void map_held_rows(Lines<K, Reader>& lines) {
  using M = typename K::M;
  using Mapped = typename M::Mapped;
  constexpr u32 RUNS = TILE / RUN, RUN_LOG = RUN == 1 ? 0 : RUN == 2 ? 1 : RUN == 4 ? 2 : RUN == 8 ? 3 : 4, MOST_BLOCKS = 16;
  __shared__ StateOf<K> of_warps[K::THREADS / WARP], of_blocks[HAS_CLUSTER ? MOST_BLOCKS : 1];
  __shared__ typename M::Output of_rows[K::THREADS / WARP];
  // A block may be written to only once it has started.
  if constexpr (HAS_CLUSTER) asm volatile("barrier.cluster.arrive.relaxed;");
  Fault& fault = lines.fault;
  const u32 blocks = HAS_CLUSTER ? lines.how.pieces : 1, block = blockIdx.x % blocks, lanes = 1u << lines.args.lanes_log;
  const u32 rank = threadIdx.x % lanes, lane = threadIdx.x % WARP;
  const u64 number = (u64(blockIdx.x / blocks) * blockDim.x + threadIdx.x) >> lines.args.lanes_log;
  const u32 len = number < lines.args.outputs ? lines.args.len : 0, first = (block * lanes + rank) * RUN, jump = blocks * lanes * RUN;
  auto position = [&](u32 run) { return first + run * jump; };

  Reader next = lines.reader_at(number, first);
  auto next_run = [&](u32 run) {
    const auto held = hold<RUN, SHARED>(next, position(run) < len);
    if constexpr (RUN > 1) next.skip(jump);
    else next.move(lines.args.dims[1], jump);
    return held;
  };
  decltype(next_run(0)) held[TILES * RUNS];
  RT_UNROLL
  for (u32 run = 0; run < TILES * RUNS; ++run) held[run] = next_run(run);

  auto state = M::identity(fault);
  RT_UNROLL
  for (u32 start = 0; start < TILES * RUNS; start += RUNS) {
    if (position(start + RUNS - 1) < len) {
      TileOf<K> tile;
      RT_UNROLL
      for (u32 k = 0; k < TILE; ++k) tile.items[k] = held[start + k / RUN].template read_run<RUN>().items[k % RUN];
      const auto later = M::fold_tile(tile, {position(start), jump, RUN_LOG}, fault);
      if (start == 0) state = later;
      else M::join(state, later, fault);
      continue;
    }
    RT_UNROLL
    for (u32 run = start; run < start + RUNS - 1; ++run) {
      if (position(run) >= len) break;
      const auto elements = held[run].template read_run<RUN>();
      RT_UNROLL
      for (u32 k = 0; k < RUN; ++k) M::accumulate(state, elements.items[k], position(run) + k, fault);
    }
  }

  join_lanes<M>(state, lesser_of(lanes, WARP), fault);
  typename M::Output row;
  if (lanes <= WARP) {
    if (len == 0) return;
    row = M::finish(state, fault);
  } else {
    // The first warp of each row does the rest, which would otherwise cost as much as the elements do.
    const u32 warps = lanes / WARP, first_warp = (threadIdx.x - rank) / WARP;
    if (lane == 0) of_warps[threadIdx.x / WARP] = state;
    __syncthreads();
    if (rank < WARP) state = of_warps[first_warp + lane % warps], join_lanes<M>(state, warps, fault);
    if constexpr (HAS_CLUSTER) {
      asm volatile("barrier.cluster.wait;" ::: "memory");
      if (rank < blocks) send(state, of_blocks + block, rank);
      asm volatile("barrier.cluster.arrive.release;\nbarrier.cluster.wait.acquire;" ::: "memory");
      if (rank < WARP) {
        const u32 width = next_power_of_two(blocks, fault);
        state = lane % width < blocks ? of_blocks[lane % width] : M::identity(fault);
        join_lanes<M>(state, width, fault);
      }
    }
    if (rank == 0 && len > 0) of_rows[first_warp] = M::finish(state, fault);
    __syncthreads();
    if (len == 0) return;
    row = of_rows[first_warp];
  }
  if (lines.how.rows && first == 0) reinterpret_cast<typename M::Output*>(lines.how.rows)[number] = row;

  Mapped* const results = reinterpret_cast<Mapped*>(lines.args.results) + number * len;
  RT_UNROLL
  for (u32 run = 0; run < TILES * RUNS; ++run) {
    if (position(run) >= len) break;
    forget_unpacked(held[run]);
    const auto elements = held[run].template read_run<RUN>();
    Array<Mapped, RUN> mapped = {};
    RT_UNROLL
    for (u32 k = 0; k < RUN; ++k) mapped.items[k] = M::map(row, elements.items[k], position(run) + k, fault);
    using Piece = If<RUN == 1, Mapped, Chunk<sizeof(mapped)>>;
    const auto pieces = reinterpret<Array<Piece, sizeof(mapped) / sizeof(Piece)>>(mapped);
    RT_UNROLL
    for (u32 k = 0; k < pieces.size(); ++k) reinterpret_cast<Piece*>(results + position(run))[k] = pieces.items[k];
  }
}

}  // namespace rt
