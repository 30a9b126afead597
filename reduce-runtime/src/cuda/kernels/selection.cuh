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

// Sorts `count` entries, best first, with as many places from `spare` on. Returns where they then start.
template <class Input> RT_CALLED_FN u32 sort(Entries<Input> entries, u32 count, u32 spare) {
  constexpr u32 FIRST_RUN = 64;
  u32 from = 0, to = spare;
  auto beats = [&](u32 k, const Standing& own, bool wins_ties) {
    const u64 key = entries.keys[from + k], early = entries.earlies[from + k];
    return (key > own.key) | ((key == own.key) & (wins_ties ? early >= own.early : early > own.early));
  };
  // An entry's place is the number of those that beat it: in its first run, and then in the run that it is merged with.
#pragma unroll 1
  for (u32 run = FIRST_RUN / 2; run == FIRST_RUN / 2 || run < count; run *= 2) {
#pragma unroll 1
    for (u32 k = threadIdx.x; k < count; k += blockDim.x) {
      const Standing own = entries.standing(from + k);
      const Input x = entries.elements[from + k];
      u32 place = k & -(2 * run);
      if (run == FIRST_RUN / 2) {
#pragma unroll 8
        for (u32 other = place, end = lesser_of(count, place + FIRST_RUN); other < end; ++other) place += beats(other, own, other < k);
      } else {
        const u32 sibling = lesser_of((k ^ run) & -run, count);
        u32 low = sibling, high = lesser_of(count, sibling + run);
        while (low < high) {
          const u32 middle = (low + high) / 2;
          if (beats(middle, own, sibling < k)) low = middle + 1;
          else high = middle;
        }
        place += (k & (run - 1)) + low - sibling;
      }
      entries.set(to + place, own, x);
    }
    __syncthreads();
    to = from, from = spare - from;
  }
  return from;
}

// Out of line, since it is rare and each element of a tile has a call. Returns the entry's place.
template <class Input> RT_CALLED_FN u32 append(u8* buffer, u32 capacity, u32* count, Standing standing, Input x) {
  const u32 place = atomicAdd(count, 1);
  Entries<Input>::at(buffer, capacity).set(place, standing, x);
  return place;
}

// The pieces of an output deal its elements into `COUNT` classes, and keep the best key of each in `bests`. So many
// elements reach the least of those keys. This drops the entries that do not, publishes the rest, and returns that key.
template <u32 COUNT, class Input> RT_CALLED_FN u64 shared_floor(Entries<Input> entries, u32* count, u64* bests) {
  __shared__ u64 floor;
  const u32 all = *count;
  u64 least = ~0ull;
#pragma unroll 4
  for (u32 k = threadIdx.x; k < COUNT; k += blockDim.x) least = lesser_of(least, __ldcg(bests + k));
  Fault never = 0;
  least = warp_reduce<Combined<Min, u64>, FIRST>(least, never);
  if (threadIdx.x == 0) floor = least;
  __syncthreads();
  if (own_lane() == 0) atomicMin(&floor, least);
  if (threadIdx.x == 0) *count = 0;
  __syncthreads();
  least = floor;
#pragma unroll 1
  for (u32 start = 0; start < all; start += blockDim.x) {
    const u32 k = lesser_of(start + threadIdx.x, all - 1);
    const Standing own = entries.standing(k);
    const Input x = entries.elements[k];
    __syncthreads();
    if (start + threadIdx.x >= all || own.key < least) continue;
    entries.set(atomicAdd(count, 1), own, x);
    // Neighbours fall in different classes, and so do elements at a regular distance.
    atomicMax(bests + (u32(own.early) + u32(own.early) / COUNT) % COUNT, own.key);
  }
  __syncthreads();
  return least;
}

// The split of a monoid that selects. `IS_SLOTWISE` says that threads can store their ranks at once.
template <class State, class Input, u32 COUNT, Option<u64> (*KEY)(Input, Fault&), Tuple<> (*STORE)(State&, u64, Input, u64, Fault&), bool IS_SLOTWISE>
struct Selecting {
  // The buffer is trimmed after the round in which it passes this. `schedule/large.rs` has the same formulas.
  static constexpr u32 FULL = 4 * COUNT + 256;

  struct Kept {};

  struct Sinks {
    Standing threshold;
    u8* buffer;
    u32 *count, totals_offset, partial_offset;
    bool has_filled;

    static RT_FN u32 capacity() { return FULL + TILE * blockDim.x + COUNT; }
    RT_FN Entries<Input> entries() const { return Entries<Input>::at(buffer, capacity()); }

    RT_FN void open(Places& places) {
      *this = {{0, 0}, places.scratch, places.words, places.totals_offset, places.partial_offset, false};
      if (threadIdx.x == 0) *count = 0;
      places.words += 4;
      places.totals_offset += 2 * COUNT;
      places.scratch += Entries<Input>::bytes_for(capacity());
      places.partial_offset += 16 + Entries<Input>::bytes_for(COUNT);
    }

    RT_FN void offer(Standing standing, const Input& x) {
      if (standing.reaches(threshold)) has_filled |= append(buffer, capacity(), count, standing, x) >= FULL;
    }

    RT_FN bool is_full() const { return has_filled; }

    // The whole block calls each of the rest, after a barrier.
    RT_FN void trim() {
      has_filled = false;
      if (__syncthreads_or(*count > COUNT)) threshold = keep_best(entries(), capacity(), count, COUNT);
    }

    template <class Partials> RT_FN u64* bests(const Partials& partials) const { return reinterpret_cast<u64*>(partials.totals() + totals_offset); }

    template <class Partials> RT_FN void exchange(const Partials& partials) {
      // Few entries pass a low threshold anyway.
      if (COUNT < WARP || !partials.exchanges()) return;
      const u64 floor = shared_floor<COUNT>(entries(), count, bests(partials));
      if (floor > threshold.key) threshold = {floor, 0};
    }

    // Leaves the best entries in order, and returns where they start.
    RT_FN u32 settle() {
      trim();
      return sort(entries(), *count, capacity() - COUNT);
    }

    template <class Partials> RT_FN void hand_in(const Partials& partials) {
      u8* partial = partials.of(partials.share.number);
      exchange(partials);
      const u32 first = settle(), held = *count;
      const auto own = Entries<Input>::at(partial + partial_offset + 16, COUNT);
      if (threadIdx.x == 0) *reinterpret_cast<u32*>(partial + partial_offset) = held;
      for (u32 k = threadIdx.x; k < held; k += blockDim.x) own.copy(k, entries(), first + k);
    }

    // Starts afresh, and offers the entries of all the pieces a few ranks at a time, until no list has any more to give.
    template <class Partials> RT_FN void gather(const Partials& partials) {
      constexpr u32 RANKS = COUNT < 4 ? COUNT : 4;
      const u32 pieces = partials.share.count, across = lesser_of(pieces, blockDim.x), deep = blockDim.x / across;
      if (threadIdx.x == 0) *count = 0;
      __syncthreads();
      exchange(partials);
      // The next call finds the totals at zero.
      for (u32 k = threadIdx.x; k < COUNT; k += blockDim.x) bests(partials)[k] = 0;
#pragma unroll 1
      for (u32 start = 0; start < pieces; start += across) {
        const u32 piece = start + threadIdx.x % across;
        const bool has_list = piece < pieces && threadIdx.x / across < deep;
        u8* list = partials.of(has_list ? piece : 0) + partial_offset;
        const auto other = Entries<Input>::at(list + 16, COUNT);
        u32 held = has_list ? *reinterpret_cast<u32*>(list) : 0;
#pragma unroll 1
        for (u32 rank = threadIdx.x / across * RANKS; __syncthreads_or(rank < held); rank += deep * RANKS) {
          Standing standings[RANKS];
          Input elements[RANKS];
          RT_UNROLL
          for (u32 k = 0; k < RANKS; ++k) {
            if (rank + k < held) standings[k] = other.standing(rank + k), elements[k] = other.elements[rank + k];
          }
          RT_UNROLL
          for (u32 k = 0; k < RANKS; ++k) {
            if (rank + k < held && standings[k].reaches(threshold)) offer(standings[k], elements[k]);
            else held = 0;
          }
          if (__syncthreads_or(has_filled)) trim();
        }
      }
    }

    template <class Partials> RT_FN void store(State& state, const Partials& partials, Fault& fault) {
      if (partials.share.count > 1) gather(partials);
      const u32 first = settle(), held = IS_SLOTWISE || threadIdx.x == 0 ? *count : 0;
#pragma unroll 1
      for (u32 rank = threadIdx.x; rank < held; rank += IS_SLOTWISE ? blockDim.x : 1) {
        STORE(state, rank, entries().elements[first + rank], ~entries().earlies[first + rank], fault);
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
