// A stable radix sort by id, after which each group is a segment. A pass sorts by the 8 bits from `args.digit_shift`:
// each block counts the digits of its `args.span` elements, and then moves those elements to their places.

namespace rt {

// A block has a thread for each digit.
constexpr u32 DIGITS = 256;

template <class K> RT_FN u32 digit_of(const Arguments<K>& args, u32 group) { return group >> args.digit_shift & (DIGITS - 1); }
template <class K> RT_FN u32* counts_of(const Arguments<K>& args, u32 block) { return reinterpret_cast<u32*>(args.partials) + block * DIGITS; }

// Its input is the ids alone.
template <class K, class Reader> RT_FN void count_digits(const Arguments<K>& args, const Reader& ids) {
  __shared__ u32 counts[DIGITS];
  Subtrees<K> unused;
  Fault fault = 0;
  counts[threadIdx.x] = 0;
  __syncthreads();
  const u64 begin = blockIdx.x * args.span;
  for_each_element(Row<K, Reader>{args, unused, ids, {}, 0, fault}, begin, lesser_of(args.len, begin + args.span), [&](auto id, u64, bool exists) {
    if (exists) atomicAdd(counts + digit_of(args, group_of(args, id, fault)), 1);
  });
  __syncthreads();
  counts_of(args, blockIdx.x)[threadIdx.x] = counts[threadIdx.x];
  report(args, fault);
}

// The sum of the earlier threads' values. The whole block calls it, with a barrier between two calls.
RT_FN u32 sum_before(u32 own) {
  __shared__ u32 of_warps[DIGITS / WARP];
  u32 through = own;
  RT_UNROLL
  for (u32 step = 1; step < WARP; step *= 2) {
    const u32 before = __shfl_up_sync(EVERY_LANE, through, step);
    through += threadIdx.x % WARP >= step ? before : 0;
  }
  if (threadIdx.x % WARP == WARP - 1) of_warps[threadIdx.x / WARP] = through;
  __syncthreads();
  RT_UNROLL
  for (u32 warp = 0; warp < DIGITS / WARP; ++warp) through += warp < threadIdx.x / WARP ? of_warps[warp] : 0;
  return through - own;
}

// A block sorts a round of elements in shared memory first, so that its writes are adjacent.
template <class K, class Reader> RT_FN void scatter_by_digit(const Arguments<K>& args, const Reader& inputs) {
  using Element = decltype(K::M::Input::m_0);
  constexpr u32 WARPS = DIGITS / WARP, ROUND = DIGITS * TILE;
  // For each warp and digit, a count and then the first place in the round. For each digit, how far that is from its place in the whole.
  __shared__ u32 of_warps[WARPS][DIGITS], distances[DIGITS];
  u32 *sorted_groups = reinterpret_cast<u32*>(dynamic_shared), *own = of_warps[threadIdx.x / WARP];
  Element* sorted = reinterpret_cast<Element*>(sorted_groups + ROUND);
  u32 next = 0, all = 0;
#pragma unroll 8
  for (u32 block = 0; block < gridDim.x; ++block) {
    const u32 count = counts_of(args, block)[threadIdx.x];
    all += count, next += block < blockIdx.x ? count : 0;
  }
  next += sum_before(all);
  Subtrees<K> unused;
  // `count_digits` has reported any wrong id.
  Fault reported = 0;
  const Row<K, Reader> row{args, unused, inputs, {}, 0, reported};
  const u64 begin = blockIdx.x * args.span, end = lesser_of(args.len, begin + args.span);
#pragma unroll 1
  for (u64 start = begin; start < end; start += ROUND) {
    const u32 len = lesser_of(end - start, ROUND), first = threadIdx.x / WARP * WARP * TILE + threadIdx.x % WARP;
    TileOf<K> tile = {};
    if (len == ROUND) row.load(tile, start + first, WARP);
    else row.load(tile, start + first, WARP, len > first ? len - first : 0);
    RT_UNROLL
    for (u32 digit = 0; digit < DIGITS; digit += WARP) own[digit + threadIdx.x % WARP] = 0;
    u32 groups[TILE], ranks[TILE];
    RT_UNROLL
    for (u32 k = 0; k < TILE; ++k) {
      // The places past the end sort last.
      groups[k] = first + k * WARP < len ? group_of(args, tile.items[k].m_1, reported) : ~0u;
      const u32 digit = digit_of(args, groups[k]), peers = peers_of(digit, 8), earlier = __popc(peers & earlier_lanes());
      __syncwarp();
      ranks[k] = own[digit] + earlier;
      __syncwarp();
      if (earlier == 0) own[digit] = ranks[k] + __popc(peers);
    }
    __syncthreads();
    u32 befores[WARPS], count = 0;
    RT_UNROLL
    for (u32 warp = 0; warp < WARPS; ++warp) befores[warp] = count, count += of_warps[warp][threadIdx.x];
    const u32 place = sum_before(count);
    RT_UNROLL
    for (u32 warp = 0; warp < WARPS; ++warp) of_warps[warp][threadIdx.x] = place + befores[warp];
    distances[threadIdx.x] = next - place;
    next += count;
    __syncthreads();
    RT_UNROLL
    for (u32 k = 0; k < TILE; ++k) {
      const u32 at = own[digit_of(args, groups[k])] + ranks[k];
      sorted_groups[at] = groups[k], sorted[at] = tile.items[k].m_0;
    }
    __syncthreads();
    RT_UNROLL
    for (u32 k = 0; k < TILE; ++k) {
      const u32 at = k * DIGITS + threadIdx.x;
      if (at >= len) break;
      const u32 group = sorted_groups[at], target = at + distances[digit_of(args, group)];
      args.sorted_ids[target] = group;
      reinterpret_cast<Element*>(args.results)[target] = sorted[at];
    }
  }
}

// Its input is the sorted ids, and its results are the offsets of the groups.
template <class K, class Reader> RT_FN void find_offsets(const Arguments<K>& args, const Reader& ids) {
  const u64 group = u64(blockIdx.x) * K::THREADS + threadIdx.x;
  if (group > args.outputs) return;
  u32 low = 0, high = args.len;
  while (low < high) {
    const u32 middle = low + (high - low) / 2;
    if (ids.data[middle] < group) low = middle + 1;
    else high = middle;
  }
  reinterpret_cast<u32*>(args.results)[group] = low;
}

}  // namespace rt
