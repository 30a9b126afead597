// What a function calls when a whole warp runs it. Every lane computes the same small values in its own registers, and
// a large value exists once, in the warp's arena. In local memory, the driver would reserve room for it in every thread
// that the GPU can hold.

// A loop over hundreds of slots stays a loop, or NVRTC would take minutes.
#define RT_ROLLED _Pragma("unroll 4")

namespace rt {

template <class T> constexpr bool IS_LARGE = sizeof(T) > 256;

constexpr Fault ARENA = 5;

RT_FN u32 own_lane() { return threadIdx.x % WARP; }

// It stands in for the fault, so that a call picks the overload for a warp.
struct Warp {
  Fault fault;
  // The arena is a stack. Values that end within its first `near_bytes` are in shared memory.
  u8 *near, *far;
  u32 near_bytes, bytes, top;

  RT_FN operator Fault&() { return fault; }

  template <class T> RT_FN T* push() {
    const u32 start = top;
    top += (sizeof(T) + 15) / 16 * 16;
    if (top > bytes) raise(fault, ARENA);
    return reinterpret_cast<T*>(top > bytes ? far : top <= near_bytes ? near + start : far + start);
  }
};

// Some threads copy together. `rank` is this one's number among `threads`.
template <class Word> RT_FN void copy_words(u8* to, const u8* from, u32 bytes, u32 rank, u32 threads) {
  constexpr u32 BATCH = 8;
  const u32 count = bytes / sizeof(Word);
  // The compiler cannot tell that the two lie apart, and would wait for each load before the next.
#pragma unroll 1
  for (u32 first = rank; first < count; first += BATCH * threads) {
    Word words[BATCH];
    RT_UNROLL
    for (u32 k = 0; k < BATCH; ++k) {
      if (first + k * threads < count) words[k] = reinterpret_cast<const Word*>(from)[first + k * threads];
    }
    RT_UNROLL
    for (u32 k = 0; k < BATCH; ++k) {
      if (first + k * threads < count) reinterpret_cast<Word*>(to)[first + k * threads] = words[k];
    }
  }
}

RT_CALLED_FN void copy_bytes(void* target, const void* source, u32 bytes, u32 rank, u32 threads) {
  u8* to = static_cast<u8*>(target);
  const u8* from = static_cast<const u8*>(source);
  const u32 misfit = u32(reinterpret_cast<u64>(to) | reinterpret_cast<u64>(from));
  const u32 whole = misfit % 16 == 0 ? bytes / 16 * 16 : misfit % 4 == 0 ? bytes / 4 * 4 : 0;
  if (misfit % 16 == 0) copy_words<uint4>(to, from, whole, rank, threads);
  else copy_words<u32>(to, from, whole, rank, threads);
#pragma unroll 1
  for (u32 k = whole + rank; k < bytes; k += threads) to[k] = from[k];
}

template <class T> struct Same { using Type = T; };

// Where the place may be one that the lanes share, none writes it before all have read it.
template <bool IS_SHARED = false, class T> RT_FN void assign(T& place, const typename Same<T>::Type& value) {
  if constexpr (IS_LARGE<T>) {
    __syncwarp();
    copy_bytes(&place, &value, sizeof(T), own_lane(), WARP);
    __syncwarp();
  } else if constexpr (IS_SHARED) {
    const T read = value;
    __syncwarp();
    place = read;
    __syncwarp();
  } else place = value;
}

// A large value, which lives until this does.
template <class T> struct Boxed {
  T* value;
  Warp* warp;
  u32 mark;

  RT_FN Boxed(Warp& owner) : warp(&owner), mark(owner.top) { value = owner.push<T>(); }
  RT_FN Boxed(Warp& owner, const T& existing) : value(const_cast<T*>(&existing)), warp(&owner), mark(owner.top) {}
  RT_FN Boxed(Boxed&& other) : value(other.value), warp(other.warp), mark(other.mark) { other.mark = warp->top; }
  RT_FN ~Boxed() { warp->top = mark; }
};

template <class T> using Held = If<IS_LARGE<T>, Boxed<T>, T>;
template <class T> using Passed = If<IS_LARGE<T>, const T&, T>;

template <class T> RT_FN T& open(T& small) { return small; }
template <class T> RT_FN T& open(Boxed<T>& large) { return *large.value; }

template <class T> RT_FN Held<T> fresh(Warp& warp) {
  if constexpr (IS_LARGE<T>) return Boxed<T>(warp);
  else return T{};
}

template <class T> RT_FN Held<T> copy_of(Warp& warp, const T& value) {
  auto copy = fresh<T>(warp);
  assign(open(copy), value);
  return copy;
}

// A parameter that its function only reads. It needs no copy, unless it is a part of what the function may change.
template <class T, class... Changed> RT_FN Held<T> unchanging(Warp& warp, const T& value, const Changed&... changed) {
  if constexpr (IS_LARGE<T>) {
    auto overlaps = [&](const auto& other) { return u64(&value) < u64(&other + 1) && u64(&other) < u64(&value + 1); };
    if constexpr (sizeof...(Changed) == 0) return Boxed<T>(warp, value);
    else {
      Boxed<T> held(warp);
      if ((overlaps(changed) || ...)) assign(open(held), value);
      else held.value = const_cast<T*>(&value);
      return held;
    }
  } else return value;
}

template <class T> struct Borrowed { T* value; };
template <class T> RT_FN T& open(Borrowed<T>& place) { return *place.value; }

// A receiver that is read before the other arguments are.
template <bool MUTATES, class T> RT_FN auto receiver(Warp& warp, T& value) {
  if constexpr (MUTATES) return Borrowed<T>{&value};
  else return copy_of(warp, value);
}
template <bool MUTATES, class T> RT_FN auto receiver(Warp& warp, const T& value) { return copy_of(warp, value); }

// While it lives, each lane runs on its own.
struct Apart {
  Warp& warp;
  Fault fault;

  RT_FN Apart(Warp& together) : warp(together), fault(together.fault) { __syncwarp(); }
  RT_FN ~Apart() {
    __syncwarp();
    const u32 faulted = __ballot_sync(EVERY_LANE, fault != 0);
    if (faulted) warp.fault = __shfl_sync(EVERY_LANE, fault, __ffs(faulted) - 1);
  }
};

// The methods of methods.cuh that copy or change a value of any size.

template <class T> RT_FN void store(T& place, const T& value, Warp&) { assign<true>(place, value); }
template <class T> RT_FN Held<T> clone(const T& x, Warp& warp) { return copy_of(warp, x); }
template <class T> RT_FN Held<T> least(const T& a, const T& b, Warp& warp) { return copy_of(warp, precedes(b, a, warp) ? b : a); }
template <class T> RT_FN Held<T> greatest(const T& a, const T& b, Warp& warp) { return copy_of(warp, precedes(b, a, warp) ? a : b); }

template <class To, class From> RT_FN Held<To> cast(const From& x, Warp& warp) {
  if constexpr (IS_SAME<To, From>) return copy_of(warp, x);
  else return as<To>(x);
}

template <class A, class B> RT_FN Held<Option<Tuple<A, B>>> zip(const Option<A>& a, const Option<B>& b, Warp& warp) {
  auto both = fresh<Option<Tuple<A, B>>>(warp);
  store(open(both).some, a.some && b.some, warp);
  store(open(both).value.m_0, a.value, warp);
  store(open(both).value.m_1, b.value, warp);
  return both;
}

template <class T> RT_FN Held<Option<T>> then_some(bool is_some, const T& value, Warp& warp) {
  auto option = fresh<Option<T>>(warp);
  assign<IS_LARGE<Option<T>>>(open(option).some, is_some);
  assign<IS_LARGE<Option<T>>>(open(option).value, value);
  return option;
}

template <class T> RT_FN Held<T> replace(T& place, const T& value, Warp& warp) {
  auto old = copy_of(warp, place);
  assign<true>(place, value);
  return old;
}

template <class T> RT_FN Tuple<> swap(T& a, T& b, Warp& warp) {
  auto old = replace(a, b, warp);
  assign<true>(b, open(old));
  return {};
}

template <class T> RT_FN bool is_some(const Option<T>& x, Warp&) { return x.some; }
template <class T> RT_FN bool is_none(const Option<T>& x, Warp&) { return !x.some; }
template <class T> RT_FN Held<T> unwrap_or(const Option<T>& x, const T& other, Warp& warp) { return copy_of(warp, x.some ? x.value : other); }
template <class T> RT_FN Held<Option<T>> or_(const Option<T>& a, const Option<T>& b, Warp& warp) { return copy_of(warp, a.some ? a : b); }

template <class T> RT_FN Held<Option<T>> xor_(const Option<T>& a, const Option<T>& b, Warp& warp) {
  return then_some(a.some != b.some, a.some ? a.value : b.value, warp);
}

template <class T> RT_FN Held<T> unwrap(const Option<T>& x, Warp& warp) {
  if (!x.some) raise(warp, PANIC);
  return copy_of(warp, x.value);
}

template <class T> RT_FN Held<Option<T>> take(Option<T>& x, Warp& warp) {
  auto old = copy_of(warp, x);
  assign<true>(x.some, false);
  return old;
}

template <class T> RT_FN Held<Option<T>> replace(Option<T>& x, const T& value, Warp& warp) {
  auto old = copy_of(warp, x);
  assign<true>(x.value, value);
  assign<true>(x.some, true);
  return old;
}

template <class T, u64 N> RT_FN Tuple<> swap(Array<T, N>& array, u64 a, u64 b, Warp& warp) {
  return swap(array.at(a, warp), array.at(b, warp), warp);
}

// Runs `work` for each position below N, by one lane each where the array is theirs to share.
template <class T, u64 N, class Work> RT_FN void for_each_slot(const Array<T, N>&, Work work) {
  constexpr bool IS_SHARED = IS_LARGE<Array<T, N>> && !IS_LARGE<T>;
  __syncwarp();
  RT_ROLLED
  for (u32 k = IS_SHARED ? own_lane() : 0; k < N; k += IS_SHARED ? WARP : 1) work(k);
  __syncwarp();
}

template <class T, u64 N> RT_FN Tuple<> fill(Array<T, N>& array, const T& value, Warp& warp) {
  auto item = unchanging(warp, value, array);
  for_each_slot(array, [&](u32 k) { assign(array.items[k], open(item)); });
  return {};
}

template <class T, u64 N> RT_FN Tuple<> reverse(Array<T, N>& array, Warp& warp) {
#pragma unroll 1
  for (u64 k = 0; k != N / 2; ++k) swap(array.items[k], array.items[N - 1 - k], warp);
  return {};
}

template <class Operator, class T, u64 N> RT_FN Held<Array<T, N>> combine(const Array<T, N>& a, const Array<T, N>& b, Warp& warp) {
  auto all = fresh<Array<T, N>>(warp);
  for_each_slot(a, [&](u32 k) {
    if constexpr (IS_LARGE<T>) {
      auto row = combine<Operator>(a.items[k], b.items[k], warp);
      assign(open(all).items[k], open(row));
    } else open(all).items[k] = combine<Operator>(a.items[k], b.items[k], warp.fault);
  });
  return all;
}

}  // namespace rt
