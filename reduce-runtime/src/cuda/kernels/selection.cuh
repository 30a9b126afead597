// A sink for the best few elements. All threads of a block test elements against one threshold, and append the survivors
// to a buffer. When that fills, a radix select raises the threshold and drops what no longer reaches it.

namespace rt {

// Greater is better. `early` is the complement of the index, which breaks ties.
struct Standing {
  u64 key, early;

  RT_FN bool reaches(const Standing& other) const { return key > other.key || (key == other.key && early >= other.early); }
};

// A threshold that `need` of `count` entries reach, and no more unless some are equal. The whole block calls it.
RT_CALLED_FN Standing threshold_for(const u64* keys, const u64* earlies, u32 count, u32 need) {
  constexpr u32 BUCKETS = 256, EACH = BUCKETS / WARP;
  __shared__ u32 buckets[BUCKETS];
  __shared__ u64 ends[2];
  const u32 lane = own_lane();
  Standing threshold{0, 0};
  // The second phase looks at the indices of those whose keys tie at the threshold.
#pragma unroll 1
  for (bool is_tied = false;; is_tied = true) {
    auto for_each_value = [&](auto visit) {
#pragma unroll 8
      for (u32 k = threadIdx.x; k < count; k += blockDim.x) {
        const u64 key = keys[k], value = (is_tied ? earlies : keys)[k];
        if (!is_tied || key == threshold.key) visit(value);
      }
    };
    u64 low = ~0ull, high = 0;
    for_each_value([&](u64 value) { low = lesser_of(low, value), high = value > high ? value : high; });
    Fault never = 0;
    low = warp_reduce<Combined<Min, u64>, FIRST>(low, never);
    high = warp_reduce<Combined<Max, u64>, FIRST>(high, never);
    __syncthreads();
    if (threadIdx.x == 0) ends[0] = low, ends[1] = high;
    __syncthreads();
    if (lane == 0) atomicMin(ends, low), atomicMax(ends + 1, high);
    __syncthreads();
    low = ends[0], high = ends[1];
    // Each pass narrows the range to the bucket that holds the last entry that is needed.
    bool is_exact = false;
#pragma unroll 1
    while (low < high && !is_exact) {
      const u32 bits = 64 - __clzll(high - low), shift = bits > 8 ? bits - 8 : 0;
      for (u32 k = threadIdx.x; k < BUCKETS; k += blockDim.x) buckets[k] = 0;
      __syncthreads();
      for_each_value([&](u64 value) {
        if (value - low <= high - low) atomicAdd(buckets + BUCKETS - 1 - ((value - low) >> shift), 1);
      });
      __syncthreads();
      u32 own = 0;
      for (u32 k = 0; k < EACH; ++k) own += buckets[lane * EACH + k];
      u32 through = own;
      for (u32 step = 1; step < WARP; step *= 2) {
        const u32 before = __shfl_up_sync(EVERY_LANE, through, step);
        through += lane >= step ? before : 0;
      }
      const u32 holder = __ffs(__ballot_sync(EVERY_LANE, through >= need)) - 1;
      need -= __shfl_sync(EVERY_LANE, through - own, holder);
      u32 bucket = holder * EACH;
      for (; buckets[bucket] < need; ++bucket) need -= buckets[bucket];
      is_exact = buckets[bucket] == need;
      low += u64(BUCKETS - 1 - bucket) << shift;
      high = low + lesser_of(high - low, (1ull << shift) - 1);
      __syncthreads();
    }
    (is_tied ? threshold.early : threshold.key) = low;
    if (is_exact || is_tied) return threshold;
  }
}

// Entries, as an array for each of their parts.
template <class Input> struct Entries {
  u64 *keys, *earlies;
  Input* elements;

  static RT_FN u32 bytes_for(u32 capacity) { return (capacity + 1) / 2 * 2 * (16 + (sizeof(Input) + 7) / 8 * 8); }

  static RT_FN Entries at(u8* place, u32 capacity) {
    u64* keys = reinterpret_cast<u64*>(place);
    return {keys, keys + capacity, reinterpret_cast<Input*>(keys + 2 * capacity)};
  }

  RT_FN Standing standing(u32 k) const { return {keys[k], earlies[k]}; }
  RT_FN void set(u32 k, Standing standing, const Input& x) const { keys[k] = standing.key, earlies[k] = standing.early, elements[k] = x; }
  RT_FN void copy(u32 k, const Entries& from, u32 source) const { set(k, from.standing(source), from.elements[source]); }
};

// Keeps the best `need` of the `*count` entries, and returns their threshold. The last `need` places are spare.
template <class Input> RT_CALLED_FN Standing keep_best(Entries<Input> entries, u32 capacity, u32* count, u32 need) {
  const u32 all = *count, spare = capacity - need;
  const Standing threshold = threshold_for(entries.keys, entries.earlies, all, need);
  if (threadIdx.x == 0) *count = 0;
  __syncthreads();
#pragma unroll 4
  for (u32 k = threadIdx.x; k < all; k += blockDim.x) {
    if (entries.keys[k] < threshold.key || !entries.standing(k).reaches(threshold)) continue;
    const u32 place = atomicAdd(count, 1);
    if (place < need) entries.copy(spare + place, entries, k);
  }
  __syncthreads();
  for (u32 k = threadIdx.x; k < need; k += blockDim.x) entries.copy(k, entries, spare + k);
  if (threadIdx.x == 0) *count = need;
  __syncthreads();
  return threshold;
}

// The split of a monoid that selects. `IS_SLOTWISE` says that threads can store their ranks at once.
template <class State, class Input, u32 COUNT, Option<u64> (*KEY)(Input, Fault&), Tuple<> (*STORE)(State&, u64, Input, u64, Fault&), bool IS_SLOTWISE>
struct Selecting {
  // The buffer is trimmed after the round in which it passes this. `tuning` has the same formulas.
  static constexpr u32 FULL = 2 * COUNT + 256;

  struct Kept {};

  struct Sinks {
    Standing threshold;
    u8* buffer;
    u32 *count, partial_offset;
    bool has_filled;

    static RT_FN u32 capacity() { return FULL + TILE * blockDim.x + COUNT; }
    RT_FN Entries<Input> entries() const { return Entries<Input>::at(buffer, capacity()); }

    RT_FN void open(Places& places) {
      *this = {{0, 0}, places.scratch, places.words, places.partial_offset, false};
      if (threadIdx.x == 0) *count = 0;
      places.words += 4;
      places.scratch += Entries<Input>::bytes_for(capacity());
      places.partial_offset += 16 + Entries<Input>::bytes_for(COUNT);
    }

    RT_FN void offer(Standing standing, const Input& x) {
      if (!standing.reaches(threshold)) return;
      const u32 place = atomicAdd(count, 1);
      entries().set(place, standing, x);
      has_filled |= place >= FULL;
    }

    RT_FN bool is_full() const { return has_filled; }

    // The whole block calls each of the rest, after a barrier.
    RT_FN void trim() {
      has_filled = false;
      if (__syncthreads_or(*count > COUNT)) threshold = keep_best(entries(), capacity(), count, COUNT);
    }

    RT_FN void hand_in(u8* partial) {
      trim();
      const auto own = Entries<Input>::at(partial + partial_offset + 16, COUNT);
      if (threadIdx.x == 0) *reinterpret_cast<u32*>(partial + partial_offset) = *count;
      // A key of zero fills the list, so that its reader seldom needs the count.
      for (u32 k = threadIdx.x; k < COUNT; k += blockDim.x) {
        if (k < *count) own.copy(k, entries(), k);
        else own.keys[k] = 0;
      }
    }

    // Offers the entries of the other pieces, a round at a time.
    template <class Partials> RT_FN void gather(const Partials& partials) {
      constexpr u32 BATCH = 8;
      const u32 all = partials.share.count * COUNT;
#pragma unroll 1
      for (u32 start = 0; start < all; start += BATCH * blockDim.x) {
        auto list = [&](u32 entry) { return partials.of(entry / COUNT) + partial_offset; };
        u64 keys[BATCH];
        RT_UNROLL
        for (u32 k = 0; k < BATCH; ++k) {
          const u32 entry = lesser_of(start + k * blockDim.x + threadIdx.x, all - 1);
          keys[k] = Entries<Input>::at(list(entry) + 16, COUNT).keys[entry % COUNT];
        }
        RT_UNROLL
        for (u32 k = 0; k < BATCH; ++k) {
          const u32 entry = start + k * blockDim.x + threadIdx.x;
          if (keys[k] < threshold.key || entry >= all || entry / COUNT == partials.share.number) continue;
          const auto other = Entries<Input>::at(list(entry) + 16, COUNT);
          if (keys[k] > 0 || entry % COUNT < *reinterpret_cast<u32*>(list(entry))) offer(other.standing(entry % COUNT), other.elements[entry % COUNT]);
        }
        if (__syncthreads_or(has_filled)) trim();
      }
    }

    template <class Partials> RT_FN void store(State& state, const Partials& partials, Fault& fault) {
      if (partials.share.count > 1) gather(partials);
      trim();
      const auto all = entries();
      const u32 held = *count;
      // An entry's rank is the number of those that beat it. The sorted entries go to the spare places.
      const u32 spare = capacity() - COUNT;
#pragma unroll 1
      for (u32 k = threadIdx.x; k < held; k += blockDim.x) {
        const Standing own = all.standing(k);
        u32 rank = 0, ties = 0;
#pragma unroll 8
        for (u32 other = 0; other < held; ++other) rank += all.keys[other] > own.key, ties += all.keys[other] == own.key;
#pragma unroll 4
        for (u32 other = 0; other < (ties > 1 ? held : 0); ++other) {
          rank += (all.keys[other] == own.key) & (all.earlies[other] > own.early || (all.earlies[other] == own.early && other < k));
        }
        if constexpr (IS_SLOTWISE) STORE(state, rank, all.elements[k], ~own.early, fault);
        else all.copy(spare + rank, all, k);
      }
      if constexpr (!IS_SLOTWISE) {
        __syncthreads();
#pragma unroll 1
        for (u32 rank = 0; rank < (threadIdx.x == 0 ? held : 0); ++rank) STORE(state, rank, all.elements[spare + rank], ~all.earlies[spare + rank], fault);
      }
    }
  };

  template <class Whole, class Visit> static RT_FN void each_kept(Kept&, Whole&, Visit) {}
  template <class Whole, class Visit> static RT_FN void each_sink(Sinks& sinks, Whole& state, Visit visit) { visit(sinks, state); }
  static RT_FN void join(Kept&, const Kept&, Fault&) {}

  static RT_FN Tuple<> accumulate(Kept&, Sinks& sinks, const Input& x, u64 index, Fault& fault) {
    const auto key = KEY(x, fault);
    if (key.some && key.value >= sinks.threshold.key) sinks.offer({key.value, ~index}, x);
    return {};
  }
};

}  // namespace rt
