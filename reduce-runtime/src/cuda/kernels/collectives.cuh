// Reductions among threads. All keep the order of the threads, and need only `M::State` and `M::join`.

namespace rt {

// Who holds the result. With FIRST, the other threads are left with partial states.
enum Receivers { FIRST, ALL };

// Larger states go through shared memory rather than through shuffles, where a whole block takes part.
#ifndef RT_MAX_SHUFFLED_BYTES
#define RT_MAX_SHUFFLED_BYTES 256
#endif

constexpr u32 TILE = 16, WARP = 32, EVERY_LANE = 0xffffffff;

RT_FN u32 thread_rank() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }
RT_FN u32 block_size() { return blockDim.x * blockDim.y * blockDim.z; }
// A block's last warp may be short.
RT_FN u32 warp_size() { return lesser_of(WARP, block_size() - thread_rank() / WARP * WARP); }
RT_FN u32 mask_of(u32 lanes) { return EVERY_LANE >> (WARP - lanes); }

enum Shuffle { DOWN, XOR, FROM };

template <Shuffle HOW, class T> RT_FN T shuffle(u32 mask, const T& value, u32 lane) {
  constexpr u32 WORDS = (sizeof(T) + 3) / 4, UNROLLED = RT_IN_MEMORY && WORDS > 8 ? 1 : WORDS <= 64 ? WORDS : 4;
  Array<u32, WORDS> words;
  words.items[WORDS - 1] = 0;
  memcpy(&words, &value, sizeof(T));
#pragma unroll UNROLLED
  for (u32 k = 0; k < WORDS; ++k) {
    u32& word = words.items[k];
    if constexpr (HOW == DOWN) word = __shfl_down_sync(mask, word, lane);
    else if constexpr (HOW == XOR) word = __shfl_xor_sync(mask, word, lane);
    else word = __shfl_sync(mask, word, lane);
  }
  return reinterpret<T>(words);
}

// Groups of `width` lanes that lie `stride` apart, both powers of two. Every lane in `mask` takes part.
struct LaneGroup {
  u32 width, stride, lane, mask;

  // Of the group's lanes, the first `filled` hold states. The first receives their join.
  template <class M> RT_FN void reduce_down(typename M::State& state, u32 filled, Fault& fault) const {
    u32 offset = lane & (width - 1) * stride;
    for (u32 step = stride; step < width * stride; step *= 2) {
      auto later = shuffle<DOWN>(mask, state, step);
      if ((offset & (2 * step - 1)) == 0 && offset + step < filled * stride) M::join(state, later, fault);
    }
  }

  // Every lane receives the same bits, because the upper lane of a pair swaps the operands.
  template <class M, bool SKIPS_SWAP = false> RT_FN void reduce_xor(typename M::State& state, Fault& fault) const {
    for (u32 step = stride; step < width * stride; step *= 2) {
      auto other = shuffle<XOR>(mask, state, step);
      if (!SKIPS_SWAP && (lane & step)) swap(state, other, fault);
      M::join(state, other, fault);
    }
  }
};

// A field operator as a monoid.
template <class Operator, class T> struct Combined {
  using State = T;
  static RT_FN void join(T& state, const T& later, Fault& fault) { state = combine<Operator>(state, later, fault); }
};

template <class M> constexpr bool HAS_REDUX = false;

#if __CUDA_ARCH__ >= 800
template <class Operator> constexpr bool HAS_REDUX<Combined<Operator, u32>> = Operator::KIND != Kind::MUL;
template <class Operator> constexpr bool HAS_REDUX<Combined<Operator, i32>> = Operator::KIND != Kind::MUL;

template <class Operator, class T> RT_FN T redux(Combined<Operator, T>, u32 mask, T x) {
  switch (Operator::KIND) {
    case Kind::ADD: return __reduce_add_sync(mask, x);
    case Kind::MIN: return __reduce_min_sync(mask, x);
    case Kind::MAX: return __reduce_max_sync(mask, x);
    case Kind::AND: return __reduce_and_sync(mask, u32(x));
    case Kind::OR: return __reduce_or_sync(mask, u32(x));
    default: return __reduce_xor_sync(mask, u32(x));
  }
}
#endif

// Joins the states of each group of LANES lanes that lie STRIDE apart: by xor shuffles for ALL, and
// by down shuffles for FIRST. The whole warp calls it, and the block holds whole groups.
template <class M, u32 LANES, u32 STRIDE = 1, Receivers TO = ALL>
RT_FN typename M::State lane_group_reduce(typename M::State state, Fault& fault) {
  static_assert(LANES * STRIDE > 0 && WARP % (LANES * STRIDE) == 0, "lanes and stride are powers of two within a warp");
  LaneGroup group{LANES, STRIDE, thread_rank() % WARP, mask_of(warp_size())};
  if constexpr (TO == ALL) group.reduce_xor<M>(state, fault);
  else group.reduce_down<M>(state, LANES, fault);
  return state;
}

// Joins the states of a warp. Every thread of the warp calls it.
template <class M, Receivers TO = ALL> RT_FN typename M::State warp_reduce(typename M::State state, Fault& fault) {
  u32 lanes = warp_size(), lane = thread_rank() % WARP;
  if constexpr (HAS_REDUX<M>) return redux(M{}, mask_of(lanes), state);
  else {
    if (lanes == WARP) LaneGroup{WARP, 1, lane, EVERY_LANE}.reduce_down<M>(state, WARP, fault);
    else LaneGroup{WARP, 1, lane, mask_of(lanes)}.reduce_down<M>(state, lanes, fault);
    return TO == ALL ? shuffle<FROM>(mask_of(lanes), state, 0) : state;
  }
}

template <class T> constexpr u32 SHARED_SLOTS = sizeof(T) <= 64 ? 2048 / sizeof(T) : sizeof(T) <= RT_MAX_SHUFFLED_BYTES ? 32 : 1 + 4096 / sizeof(T);

// A block's threads share these between barriers. Every use begins with one.
template <class T> RT_FN T* shared_slots() {
  __shared__ T slots[SHARED_SLOTS<T>];
  return slots;
}

// A tree through shared memory, for each of `columns` columns. `count` rows of threads take part with
// their `row`, of which the first `filled` hold states, and row 0 receives. The whole block calls it,
// and threads that only keep the barriers pass a `filled` of zero.
template <class M>
RT_FN void shared_tree(typename M::State& state, u32 row, u32 count, u32 filled, u32 column, u32 columns, Fault& fault) {
  constexpr u32 SLOTS = SHARED_SLOTS<typename M::State>;
  auto* slots = shared_slots<typename M::State>();
  for (u32 level = 0, step = 1; step < count; ++level, step *= 2) {
    u32 place = row & (2 * step - 1), pair = (row >> (level + 1)) * columns + column;
    for (u32 first = 0; first < ((count - 1) / 2 / step + 1) * columns; first += SLOTS) {
      bool is_due = pair - first < SLOTS && (row | step) < filled;
      __syncthreads();
      if (is_due && place == step) slots[pair - first] = state;
      __syncthreads();
      if (is_due && place == 0) M::join(state, slots[pair - first], fault);
    }
  }
}

// Joins what lane 0 of each of the first `filled` warps holds, into thread 0. The whole block calls it,
// and it has at least two warps.
template <class M> RT_FN void across_warps(typename M::State& state, u32 thread, u32 warps, u32 filled, Fault& fault) {
  if constexpr (sizeof(state) > RT_MAX_SHUFFLED_BYTES) {
    shared_tree<M>(state, thread / WARP, warps, thread % WARP ? 0 : filled, 0, 1, fault);
  } else {
    auto* slots = shared_slots<typename M::State>();
    __syncthreads();
    if (thread % WARP == 0) slots[thread / WARP] = state;
    __syncthreads();
    if (thread >= WARP) return;
    if (thread < filled) state = slots[thread];
    LaneGroup{next_power_of_two(warps, fault), 1, thread, EVERY_LANE}.reduce_down<M>(state, filled, fault);
  }
}

// Joins the states of a block of any size. Every thread of the block calls it.
template <class M, Receivers TO = ALL> RT_FN typename M::State block_reduce(typename M::State state, Fault& fault) {
  u32 thread = thread_rank(), threads = block_size(), warps = (threads + WARP - 1) / WARP;
  if constexpr (sizeof(state) > RT_MAX_SHUFFLED_BYTES) shared_tree<M>(state, thread, threads, threads, 0, 1, fault);
  else {
    state = warp_reduce<M, FIRST>(state, fault);
    if (warps > 1) across_warps<M>(state, thread, warps, warps, fault);
  }
  if constexpr (TO == ALL) {
    // Slot 0 was last read by thread 0, which writes it here.
    auto* slots = shared_slots<typename M::State>();
    if (warps == 1) __syncthreads();
    if (thread == 0) slots[0] = state;
    __syncthreads();
    state = slots[0];
  }
  return state;
}

// One thread's state of N adjacent elements, the first of which has the index `first`.
template <class M, u64 N> RT_FN typename M::State thread_fold(const typename M::Input (&items)[N], u64 first, Fault& fault) {
  auto state = M::identity(fault);
  RT_UNROLL
  for (u64 start = 0; start + TILE <= N; start += TILE) {
    Array<typename M::Input, TILE> tile;
    RT_UNROLL
    for (u64 k = 0; k < TILE; ++k) tile.items[k] = items[start + k];
    auto later = M::fold_tile(tile, {first + start, 1, 0}, fault);
    if (start == 0) state = later;
    else M::join(state, later, fault);
  }
  RT_UNROLL
  for (u64 k = N / TILE * TILE; k < N; ++k) M::accumulate(state, items[k], first + k, fault);
  return state;
}

// Several reductions behind one set of barriers. The state is `{m_0, m_1}`, and it nests.
template <class A, class B> struct Fused {
  using State = Tuple<typename A::State, typename B::State>;

  static RT_FN void join(State& state, const State& later, Fault& fault) {
    A::join(state.m_0, later.m_0, fault);
    B::join(state.m_1, later.m_1, fault);
  }
};

// N reductions of one kind behind one set of barriers. The state is `{items[N]}`.
template <class M, u64 N> struct Each {
  using State = Array<typename M::State, N>;

  static RT_FN void join(State& state, const State& later, Fault& fault) {
    for (u64 k = 0; k != N; ++k) M::join(state.items[k], later.items[k], fault);
  }
};

// Rust's `Reducer`: every participant receives the result. `Scope` supplies `all<M>`.
template <class Scope> struct Reducer : Scope {
  template <class M> RT_FN typename M::State generic(const typename M::State& state, Fault& fault) const {
    return Scope::template all<M>(state, fault);
  }

  template <class Operator, class T> RT_FN T by(const T& x) const {
    Fault never = 0;
    return generic<Combined<Operator, T>>(x, never);
  }

  template <class T> RT_FN T sum(T x) const { return by<Add>(x); }
  template <class T> RT_FN T min(T x) const { return by<Min>(x); }
  template <class T> RT_FN T max(T x) const { return by<Max>(x); }

  template <class T> RT_FN T by_kind(Kind kind, T x) const {
    switch (kind) {
      case Kind::ADD: return by<Add>(x);
      case Kind::MIN: return by<Min>(x);
      case Kind::MAX: return by<Max>(x);
      case Kind::AND: return by<And>(x);
      case Kind::OR: return by<Or>(x);
      case Kind::XOR: return by<Xor>(x);
      default: return by<Mul>(x);
    }
  }
};

template <class M> constexpr bool IS_SYMMETRIC = false;
template <class Operator, class T> constexpr bool IS_SYMMETRIC<Combined<Operator, T>> = true;

struct GroupScope : LaneGroup {
  template <class M> RT_FN typename M::State all(typename M::State state, Fault& fault) const {
    if constexpr (HAS_REDUX<M>) {
      if (width == WARP) return redux(M{}, mask, state);
    }
    reduce_xor<M, IS_SYMMETRIC<M>>(state, fault);
    return state;
  }
};

struct WarpScope {
  template <class M> RT_FN auto all(const typename M::State& state, Fault& fault) const { return warp_reduce<M>(state, fault); }
};

struct BlockScope {
  template <class M> RT_FN auto all(const typename M::State& state, Fault& fault) const { return block_reduce<M>(state, fault); }
};

using WarpReducer = Reducer<WarpScope>;
using BlockReducer = Reducer<BlockScope>;

}  // namespace rt
