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

// An array that is read when it is needed, and whose runs need not be aligned.
template <u32 I, class T> struct Unaligned {
  const T* data;

  template <u32 N> RT_FN Array<T, N> read_run() const { return *reinterpret_cast<const Array<T, N>*>(data); }
};

// A parameter is read when it is needed, and so is an input whose bit is set in SHARED.
template <u32 N, u32 SHARED, bool IS_PEELED, class Reader> RT_FN Reader hold(const Reader& reader, bool) { return reader; }

template <u32 N, u32 SHARED, bool IS_PEELED, u32 I, class T> RT_FN auto hold(const Elements<I, T>& reader, bool exists) {
  if constexpr (SHARED >> I & 1 && (IS_PEELED || N == 1)) return Unaligned<I, T>{reader.data};
  else if constexpr (SHARED >> I & 1) return reader;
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

template <u32 N, u32 SHARED, bool IS_PEELED, class Item, class... Readers> RT_FN auto hold(const Zip<Item, Readers...>& readers, bool exists) {
  return zip<Item>(hold<N, SHARED, IS_PEELED>(static_cast<const Readers&>(readers), exists)...);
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

// The same for the first `count` of some states in shared memory, of which there are at most 32.
template <class M, class Stored> RT_FN typename M::State join_all(const Stored* states, u32 count, Fault& fault) {
  const u32 width = next_power_of_two(count, fault), own = threadIdx.x & (width - 1);
  auto state = own < count ? reinterpret<typename M::State>(states[own]) : M::identity(fault);
  join_lanes<M>(state, width, fault);
  return state;
}

// Where the blocks of a cluster send their states. A barrier of the whole cluster would cost a fence of all memory, so each
// block has an `mbarrier` that counts the bytes as they arrive.
template <class State> struct Mailbox {
  static constexpr u32 WORDS = (sizeof(State) + 3) / 4, MOST_BLOCKS = 16;
  u64 barrier;
  Array<u32, WORDS> states[MOST_BLOCKS];

  static RT_FN u32 address(const void* place) { return __cvta_generic_to_shared(place); }

  // Every thread calls it, and later waits at the cluster's barrier before any sends.
  RT_FN void open(u32 blocks) {
    if (threadIdx.x == 0) {
      asm volatile("mbarrier.init.shared::cta.b64 [%0], 1; mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
                   "fence.mbarrier_init.release.cluster;" ::"r"(address(&barrier)), "r"(blocks * WORDS * 4) : "memory");
    }
    asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory");
  }

  RT_FN void send(const State& state, u32 from, u32 to) {
    Array<u32, WORDS> words = {};
    memcpy(&words, &state, sizeof(State));
    u32 box;
    asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(box) : "r"(address(this)), "r"(to));
    RT_UNROLL
    for (u32 k = 0; k < WORDS; ++k) {
      const u32 place = box + address(states[from].items + k) - address(this);
      asm volatile("st.async.shared::cluster.mbarrier::complete_tx::bytes.u32 [%0], %1, [%2];" ::"r"(place), "r"(words.items[k]), "r"(box) : "memory");
    }
  }

  RT_FN void await_all() {
    for (u32 is_full = 0; !is_full;) {
      asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], 0; selp.u32 %0, 1, 0, p; }" : "=r"(is_full) : "r"(address(&barrier)) : "memory");
    }
  }
};

// Reads each element once. A row has `how.pieces` threads in each block of a cluster, and each holds up to TILES tiles.
//
// Every tile is whole, as runs of RUN adjacent elements that interleave with those of its warp's other tiles. The few
// elements that are left over, and with IS_PEELED those before the first aligned run, are taken one by one.
template <u32 TILES, u32 RUN, u32 SHARED, bool IS_PEELED, bool HAS_CLUSTER, class K, class Reader> RT_FN void map_held_rows(Lines<K, Reader>& lines) {
  using M = typename K::M;
  using Mapped = typename M::Mapped;
  constexpr u32 RUNS = TILE / RUN, RUN_LOG = RUN == 1 ? 0 : RUN == 2 ? 1 : RUN == 4 ? 2 : RUN == 8 ? 3 : 4;
  __shared__ StateOf<K> of_warps[K::THREADS / WARP];
  __shared__ Mailbox<StateOf<K>> mailbox;
  __shared__ typename M::Output of_rows[K::THREADS / WARP];
  u32 blocks = 1, block = 0, cluster = blockIdx.x;
  if constexpr (HAS_CLUSTER) {
    asm("mov.u32 %0, %%cluster_nctarank; mov.u32 %1, %%cluster_ctarank; mov.u32 %2, %%clusterid.x;" : "=r"(blocks), "=r"(block), "=r"(cluster));
    mailbox.open(blocks);
  }
  Fault& fault = lines.fault;
  // A block has one row, or 2^`how.height` rows with a power of two of threads each.
  const u32 lanes = lines.how.pieces, width = lesser_of(lanes, WARP), threads = blocks * lanes;
  const u32 rank = lines.how.height ? threadIdx.x & (lanes - 1) : threadIdx.x, thread = block * lanes + rank;
  const u64 number = (u64(cluster) << lines.how.height) + (threadIdx.x >> (32 - __clz(lanes - 1)));
  const u32 len = number < lines.args.outputs ? lines.args.len : 0;
  const u32 head = IS_PEELED ? lesser_of(-(u32(number) * len) % RUN, len) : 0, tiles = (len - head) / TILE, tail = head + tiles * TILE;
  auto has_tile = [&](u32 k) { return k * threads + thread < tiles; };
  auto earlier_tiles = [&](u32 k) { return k * threads + (thread & -width); };
  auto first = [&](u32 k) { return head + earlier_tiles(k) * TILE + (thread & (width - 1)) * RUN; };
  auto jump = [&](u32 k) { return lesser_of(width, tiles - earlier_tiles(k)) * RUN; };
  const Reader start = lines.reader_at(number, 0);
  auto at = [&](u32 position) {
    Reader reader = start;
    if constexpr (K::IS_FORWARD) reader.skip(position);
    else reader.move(lines.args.dims[1], position);
    return reader;
  };

  decltype(hold<RUN, SHARED, IS_PEELED>(start, true)) held[TILES][RUNS];
  RT_UNROLL
  for (u32 k = 0; k < TILES; ++k) {
    RT_UNROLL
    for (u32 run = 0; run < RUNS; ++run) held[k][run] = hold<RUN, SHARED, IS_PEELED>(at(first(k) + run * jump(k)), has_tile(k));
  }
  // Otherwise the others would wait for a second trip to memory.
  const auto last = tail + thread < len ? at(tail + thread).read() : typename M::Input{};

  auto state = M::identity(fault);
#pragma unroll 1
  for (u32 position = thread; IS_PEELED && position < head; position += threads) M::accumulate(state, at(position).read(), position, fault);
  RT_UNROLL
  for (u32 k = 0; k < TILES; ++k) {
    if (!has_tile(k)) break;
    TileOf<K> tile;
    RT_UNROLL
    for (u32 j = 0; j < TILE; ++j) tile.items[j] = held[k][j / RUN].template read_run<RUN>().items[j % RUN];
    const auto later = M::fold_tile(tile, {first(k), jump(k), RUN_LOG}, fault);
    if (k == 0 && thread >= head) state = later;
    else M::join(state, later, fault);
  }
#pragma unroll 1
  for (u32 position = tail + thread; position < len; position += threads) {
    M::accumulate(state, position == tail + thread ? last : at(position).read(), position, fault);
  }

  join_lanes<M>(state, width, fault);
  typename M::Output row;
  if (lanes <= WARP) {
    if (len == 0) return;
    row = M::finish(state, fault);
  } else {
    // The first warp of each row does the rest, which would otherwise cost as much as the elements do.
    const u32 first_warp = (threadIdx.x - rank) / WARP;
    if (threadIdx.x % WARP == 0) of_warps[threadIdx.x / WARP] = state;
    __syncthreads();
    if (rank < WARP) state = join_all<M>(of_warps + first_warp, lanes / WARP, fault);
    if constexpr (HAS_CLUSTER) {
      asm volatile("barrier.cluster.wait;" ::: "memory");
      if (rank < blocks) mailbox.send(state, block, rank);
      if (rank < WARP) mailbox.await_all(), state = join_all<M>(mailbox.states, blocks, fault);
    }
    if (rank == 0 && len > 0) of_rows[first_warp] = M::finish(state, fault);
    __syncthreads();
    if (len == 0) return;
    row = of_rows[first_warp];
  }
  if (lines.how.rows && thread == 0) reinterpret_cast<typename M::Output*>(lines.how.rows)[number] = row;

  Mapped* const results = reinterpret_cast<Mapped*>(lines.args.results) + number * len;
  RT_UNROLL
  for (u32 k = 0; k < TILES; ++k) {
    if (!has_tile(k)) break;
    RT_UNROLL
    for (u32 run = 0; run < RUNS; ++run) {
      const u32 position = first(k) + run * jump(k);
      forget_unpacked(held[k][run]);
      const auto elements = held[k][run].template read_run<RUN>();
      Array<Mapped, RUN> mapped = {};
      RT_UNROLL
      for (u32 j = 0; j < RUN; ++j) mapped.items[j] = M::map(row, elements.items[j], position + j, fault);
      using Piece = If<RUN == 1, Mapped, Chunk<sizeof(mapped)>>;
      const auto pieces = reinterpret<Array<Piece, sizeof(mapped) / sizeof(Piece)>>(mapped);
      RT_UNROLL
      for (u32 j = 0; j < pieces.size(); ++j) reinterpret_cast<Piece*>(results + position)[j] = pieces.items[j];
    }
  }
#pragma unroll 1
  for (u32 single = thread; single < head + len - tail; single += threads) {
    const u32 position = single < head ? single : single - head + tail;
    results[position] = M::map(row, at(position).read(), position, fault);
  }
}

}  // namespace rt
