// A stable radix sort by id, after which each group is a segment. A pass sorts by the 8 bits from `args.digit_shift`, in
// two kernels. The first counts the digits of each round of elements, and in the second a block moves one round.
//
// Neighbouring rounds must move at about the same time, so that the cache can merge their writes to one line.

namespace rt {

// A block has a thread for each digit.
constexpr u32 DIGITS = 256, ROUND = DIGITS * TILE;

template <class K> RT_FN u32 digit_of(const Arguments<K>& args, u32 group) { return group >> args.digit_shift & (DIGITS - 1); }

// This thread's digit has a count for each round, of its earlier elements in the same span. After those it has a count
// for each span of `args.span` elements, which becomes the place of that span's first.
template <class K> RT_FN u32& count_before(const Arguments<K>& args, u64 round) { return reinterpret_cast<u32*>(args.partials)[round * DIGITS + threadIdx.x]; }
template <class K> RT_FN u32& count_of_span(const Arguments<K>& args, u32 span) { return count_before(args, (args.len + ROUND - 1) / ROUND + span); }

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

// Its input is the ids alone.
template <class K, class Reader> RT_FN void count_digits(const Arguments<K>& args, const Reader& ids) {
  __shared__ u32 counts[DIGITS];
  Subtrees<K> unused;
  Fault fault = 0;
  const Row<K, Reader> row{args, unused, ids, {}, 0, fault};
  const u64 begin = blockIdx.x * args.span, end = lesser_of(args.len, begin + args.span);
  counts[threadIdx.x] = 0;
#pragma unroll 1
  for (u64 start = begin; start < end; start += ROUND) {
    count_before(args, start / ROUND) = counts[threadIdx.x];
    __syncthreads();
    for_each_element(row, start, lesser_of(end, start + ROUND), [&](auto id, u64, bool exists) {
      if (exists) atomicAdd(counts + digit_of(args, group_of(args, id, fault)), 1);
    });
    __syncthreads();
  }
  count_of_span(args, blockIdx.x) = counts[threadIdx.x];
  report(args, fault);
  __threadfence();
  __syncthreads();
  // The last block to finish turns the counts into places.
  if (!__syncthreads_or(threadIdx.x == 0 && atomicInc(args.tickets, gridDim.x - 1) == gridDim.x - 1)) return;
  __threadfence();
  u32 all = 0;
#pragma unroll 16
  for (u32 span = 0; span < gridDim.x; ++span) all += __ldcg(&count_of_span(args, span));
  u32 place = sum_before(all);
#pragma unroll 1
  for (u32 first = 0; first < gridDim.x; first += TILE) {
    u32 batch[TILE];
    RT_UNROLL
    for (u32 k = 0; k < TILE; ++k) batch[k] = __ldcg(&count_of_span(args, lesser_of(first + k, gridDim.x - 1)));
    RT_UNROLL
    for (u32 k = 0; k < TILE; ++k) {
      if (first + k < gridDim.x) count_of_span(args, first + k) = place;
      place += batch[k];
    }
  }
}

// A block sorts its round in shared memory first, so that its writes are adjacent.
template <class K, class Reader> RT_FN void scatter_by_digit(const Arguments<K>& args, const Reader& inputs) {
  using Element = decltype(K::M::Input::m_0);
  constexpr u32 WARPS = DIGITS / WARP;
  // For each warp and digit, a count and then the first place in the round. For each digit, how far that is from its place in the whole.
  __shared__ u32 of_warps[WARPS][DIGITS], distances[DIGITS];
  u32 *sorted_groups = reinterpret_cast<u32*>(dynamic_shared), *own = of_warps[threadIdx.x / WARP];
  Element* sorted = reinterpret_cast<Element*>(sorted_groups + ROUND);
  Subtrees<K> unused;
  // `count_digits` has reported any wrong id.
  Fault reported = 0;
  const Row<K, Reader> row{args, unused, inputs, {}, 0, reported};
  const u64 start = u64(blockIdx.x) * ROUND, end = args.len;
  if (start >= end) return;
  const u32 next = count_before(args, blockIdx.x) + count_of_span(args, blockIdx.x / u32(args.span / ROUND));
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
