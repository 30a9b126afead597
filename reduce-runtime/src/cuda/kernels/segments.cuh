// Segments. One kernel folds short ones by a lane group and longer ones by a warp, and queues the
// longest as pieces for the blocks of a second kernel.
//
// The queue is its length, the second kernel's counts of finished blocks and taken pieces, and two words a piece:
// its segment, and the place in the queue of that segment's first piece.

namespace rt {

template <class K> RT_FN u32 pieces_of(const Arguments<K>& args, u64 len) {
  return ((len - 1) >> (63 - __clzll(args.span * (K::THREADS / WARP)))) + 1;
}

// The whole warp calls it.
template <class K> RT_FN void enqueue(const Arguments<K>& args, u64 segment, u64 len, Fault& fault) {
  u32 pieces = pieces_of(args, len), lane = threadIdx.x % WARP;
  u64 first = shuffle<FROM>(EVERY_LANE, lane == 0 ? atomicAdd(args.queue, u64(pieces)) : 0, 0);
  // Only segments that overlap can fill the queue, and then the second kernel leaves it alone.
  if (first + pieces > args.capacity) return raise(fault, OFFSETS);
  for (u64 place = first + lane; place < first + pieces; place += WARP) {
    args.queue[2 + 2 * place] = segment;
    args.queue[3 + 2 * place] = first;
  }
}

// A thread folds its segments of several items, and loads the start of each before it folds one. Stops at
// the first segment of the warp that is long or wrong, and returns the item to go on from.
template <class K, class Reader> RT_FN u64 reduce_tiny(const Arguments<K>& args, const Reader& inputs, u64 item, Fault& fault) {
  using M = typename K::M;
  constexpr u32 START = 4, SIZE = sizeof(typename M::Input), ITEMS = SIZE <= 4 ? 4 : SIZE <= 8 ? 2 : 1;
  // On the fixed tree, a whole tile goes through `fold_tile`.
  constexpr u32 LONGEST = M::COMMUTATIVE ? 4 * TILE : TILE - 1;
#pragma unroll 1
  for (; item < args.items; item += ITEMS * gridDim.x) {
    auto segment = [&](u32 n) { return lesser_of((item + n * gridDim.x) * K::THREADS + threadIdx.x, args.outputs); };
    u64 begins[ITEMS];
    u32 lens[ITEMS];
    bool are_tiny = true;
    RT_UNROLL
    for (u32 n = 0; n < ITEMS; ++n) {
      const u64 begin = offset_at(args, segment(n)), end = offset_at(args, lesser_of(segment(n) + 1, args.outputs));
      are_tiny &= (begin <= end) & (end <= args.len) & (end - begin <= LONGEST);
      begins[n] = begin;
      lens[n] = end - begin;
    }
    if (!__all_sync(EVERY_LANE, are_tiny)) break;
    auto read = [&](u32 n, u32 k) { return segment_reader(args, inputs, segment(n), begins[n] + k).read(); };
    typename M::Input starts[ITEMS][START] = {};
    RT_UNROLL
    for (u32 k = 0; k < ITEMS * START; ++k) {
      if (k % START < lens[k / START]) starts[k / START][k % START] = read(k / START, k % START);
    }
    RT_UNROLL
    for (u32 n = 0; n < ITEMS; ++n) {
      if (segment(n) == args.outputs) break;
      auto state = M::identity(fault);
      RT_UNROLL
      for (u32 k = 0; k < START; ++k) {
        if (k == lens[n]) break;
        M::accumulate(state, starts[n][k], k, fault);
      }
#pragma unroll 1
      for (u32 k = START; k < lens[n]; ++k) M::accumulate(state, read(n, k), k, fault);
      args.results[segment(n)] = M::finish(state, fault);
    }
  }
  return item;
}

template <class K, class Reader> RT_FN void reduce_segments(const Arguments<K>& args, const Reader& inputs) {
  const u32 lane = threadIdx.x % WARP;
  Subtrees<K> subtrees;
  Fault fault = 0;
  u64 item = blockIdx.x;
  if constexpr (K::TINY > 0) {
    if (args.lanes_log == 0 && args.len < K::TINY * args.outputs) item = reduce_tiny(args, inputs, item, fault);
  }
#pragma unroll 1
  for (; item < args.items; item += gridDim.x) {
    const u64 own = (item * K::THREADS + threadIdx.x) >> args.lanes_log;
    const u64 own_begin = offset_at(args, lesser_of(own, args.outputs)), own_end = offset_at(args, lesser_of(own + 1, args.outputs));
    const bool is_valid = own_begin <= own_end && own_end <= args.len;
    if (!is_valid) raise(fault, OFFSETS);
    const u64 own_len = is_valid ? own_end - own_begin : 0;

    u32 width = 1 << args.lanes_log;
    const bool is_short = own_len <= lesser_of(args.long_len, 4 * TILE * width);
    u32 waiting = __ballot_sync(EVERY_LANE, !is_short && (lane & (width - 1)) == 0);
    u64 segment = own, begin = own_begin, len = is_short ? own_len : 0;
    bool is_due = is_short && own < args.outputs;
#pragma unroll 1
    for (;;) {
      const u32 rank = lane & (width - 1);
      Row<K, Reader> row{args, subtrees, segment_reader(args, inputs, segment, begin), {width, 1, lane, EVERY_LANE}, rank, fault};
      auto state = fold(row, 0, len, 0, 1, len);
      if (is_due && rank == 0) args.results[segment] = K::M::finish(state, fault);
      if (!waiting) break;

      const u32 owner = __ffs(waiting) - 1;
      waiting &= waiting - 1;
      width = WARP;
      segment = shuffle<FROM>(EVERY_LANE, own, owner);
      begin = shuffle<FROM>(EVERY_LANE, own_begin, owner);
      len = shuffle<FROM>(EVERY_LANE, own_len, owner);
      is_due = len <= args.long_len;
      if (!is_due) enqueue(args, segment, replace(len, 0ull, fault), fault);
    }
  }
  report(args, fault);
}

template <class K, class Reader> RT_FN void reduce_queued(const Arguments<K>& args, const Reader& inputs) {
  constexpr u32 WARPS = K::THREADS / WARP;
  const Place<K> place = one_output_a_block<K>();
  const u64 queued = args.queue[0] <= args.capacity ? args.queue[0] : 0;
  Subtrees<K> subtrees;
  Fault fault = 0;
  u32* counts = reinterpret_cast<u32*>(args.queue + 1);
  __shared__ u32 next;
  // Blocks take pieces as they come free, because multiprocessors read memory at different rates.
#pragma unroll 1
  for (u64 item = blockIdx.x; item < queued; item = next) {
    __syncthreads();
    if (threadIdx.x == 0) next = gridDim.x + atomicAdd(counts + 1, 1);
    const u64 segment = args.queue[2 + 2 * item], first = args.queue[3 + 2 * item];
    const u64 begin = offset_at(args, segment), len = offset_at(args, segment + 1) - begin;
    const Piece<K> piece{u32(item - first), pieces_of(args, len), args.partials + first, args.tickets + first};
    const u64 start = piece.number * args.span * WARPS;
    Row<K, Reader> row{args, subtrees, segment_reader(args, inputs, segment, begin), place.lanes(), place.rank(), fault};
    auto state = fold(row, start, lesser_of(len, start + args.span * WARPS), place.group(), WARPS, args.span);
    bool is_whole = join_pieces(args, place, piece, state, filled_groups(place, len - start, args.span), fault);
    if (is_whole && threadIdx.x == 0) args.results[segment] = K::M::finish(state, fault);
  }
  report(args, fault);
  __syncthreads();
  // The last block empties the queue for the next call.
  if (threadIdx.x == 0 && atomicInc(counts, gridDim.x - 1) == gridDim.x - 1) args.queue[0] = counts[1] = 0;
}

}  // namespace rt
