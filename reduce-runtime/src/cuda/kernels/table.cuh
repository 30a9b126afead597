// A sink for an array of slots that only get blind updates. A block updates it by atomics, in shared memory if
// `IS_ON_CHIP`.
//
// Slots hold what the updates amount to, as unsigned words for which zero means none. They meet the identity only at the end.

namespace rt {

// COUNT adds zero or one. The operators that end in NUMBER ignore NaN.
enum class Update { COUNT, ADD, XOR, OR, AND, MAX, MIN, MAX_NUMBER, MIN_NUMBER };

// Where a block's sinks are. Each takes its own part, and moves these past it.
struct Places {
  u32* words;
  // The base-2 logarithm of the copies of each sum. Lanes update different ones, which keeps them in different banks.
  u32 replicas_log;
  // Global memory of the block's own.
  u8* scratch;
  // Where the pieces of an output hand in: tables all together, in words, and selections each in their piece's partial.
  u32 totals_offset, partial_offset;
};

// The compiler would branch around an atomic.
template <Update HOW> RT_FN void atomic_if(bool is_due, u32* word, u32 value) {
#define RT_ATOMIC_IF(operation) \
  if (IS_ON_CHIP) asm volatile("{ .reg .pred p; setp.ne.u32 p, %0, 0; @p red.shared." operation " [%1], %2; }" ::"r"(u32(is_due)), "r"(u32(__cvta_generic_to_shared(word))), "r"(value)); \
  else asm volatile("{ .reg .pred p; setp.ne.u32 p, %0, 0; @p red." operation " [%1], %2; }" ::"r"(u32(is_due)), "l"(word), "r"(value));
  if constexpr (HOW == Update::ADD) { RT_ATOMIC_IF("add.u32") }
  else if constexpr (HOW == Update::XOR) { RT_ATOMIC_IF("xor.b32") }
  else if constexpr (HOW == Update::OR || HOW == Update::AND) { RT_ATOMIC_IF("or.b32") }
  else { RT_ATOMIC_IF("max.u32") }
}

// A slot has a word, unless there are so many that they must be bytes.
template <Update HOW, class T, bool IS_PACKED> struct Slots {
  static constexpr bool IS_BITWISE = HOW == Update::OR || HOW == Update::AND;
  static constexpr bool IS_SUM = HOW == Update::COUNT || HOW == Update::ADD || HOW == Update::XOR;
  static constexpr bool IS_MIN = HOW == Update::MIN || HOW == Update::MIN_NUMBER;
  static constexpr bool SKIPS_NAN = HOW == Update::MAX_NUMBER || HOW == Update::MIN_NUMBER;
  static constexpr u32 COUNT = 1;
  using Scalar = T;
  using Word = If<sizeof(T) == 8, u64, u32>;
  using Stored = If<IS_PACKED, u8, Word>;

  // A sum of 64 bits has its upper half `upper` bytes on, since shared memory adds only 32 bits at a time. A count has
  // no such half, and `upper` is the shared address of a word that takes its zeros.
  u8* place;
  u32 step, upper;

  static RT_FN Word encoded(T x) {
    using Bits = Unsigned<T>;
    const Bits bits = reinterpret<Bits>(x);
    if constexpr (IS_SUM || HOW == Update::OR) return bits;
    else if constexpr (HOW == Update::AND) return Bits(bits ^ ALL);
    else {
      if (is_unordered(x)) return SKIPS_NAN ? 0 : ALL;
      const Bits flip = IS_FLOAT<T> && bits >= TOP_BIT<T> ? ALL : IS_FLOAT<T> || IS_SIGNED<T> ? TOP_BIT<T> : 0;
      return Bits(bits ^ flip ^ (IS_MIN ? ALL : 0));
    }
  }

  // For a word that is not zero.
  static RT_FN void apply(T& slot, Word word) {
    using Bits = Unsigned<T>;
    const Bits bits = reinterpret<Bits>(slot);
    if constexpr (HOW == Update::XOR) slot = reinterpret<T>(Bits(bits ^ word));
    else if constexpr (IS_SUM) slot = reinterpret<T>(Bits(bits + word));
    else if constexpr (HOW == Update::OR) slot = reinterpret<T>(Bits(bits | word));
    else if constexpr (HOW == Update::AND) slot = reinterpret<T>(Bits(bits & ~word));
    else if (word > encoded(slot)) {
      const Bits rising = Bits(word) ^ (IS_MIN ? ALL : 0);
      slot = reinterpret<T>(Bits(rising ^ (IS_FLOAT<T> && rising < TOP_BIT<T> ? ALL : IS_FLOAT<T> || IS_SIGNED<T> ? TOP_BIT<T> : 0)));
    }
  }

  template <class W> static RT_FN W atomic(W* place, W value) {
    if constexpr (HOW == Update::XOR) return atomicXor(place, value);
    else if constexpr (IS_SUM) return atomicAdd(place, value);
    else if constexpr (IS_BITWISE) return atomicOr(place, value);
    else return atomicMax(place, value);
  }

  static RT_FN void update_byte(u8* place, u32 value) {
    const u32 skew = (IS_ON_CHIP ? __cvta_generic_to_shared(place) : reinterpret_cast<u64>(place)) % 4, shift = 8 * skew;
    u32* word = reinterpret_cast<u32*>(place - skew);
    if constexpr (IS_BITWISE) atomicOr(word, value << shift);
    else {
      u32 seen = *static_cast<volatile u32*>(word), old;
      do old = seen, seen = atomicCAS(word, old, __vmaxu4(old, value << shift));
      while (seen != old);
    }
  }

  RT_FN void update(T x) const {
    const Word value = encoded(x);
    u32* word = reinterpret_cast<u32*>(place);
    if constexpr (HOW == Update::COUNT) {
      // An increment has an instruction that merges lanes, but it takes no predicate.
      if (IS_ON_CHIP) atomicAdd(static_cast<u32*>(__cvta_shared_to_generic(value ? u32(__cvta_generic_to_shared(word)) : upper)), 1);
      else atomicAdd(word, u32(value));
    } else if constexpr (IS_SUM) {
      const u32 old = atomic(word, u32(value));
      if constexpr (sizeof(T) == 8) {
        const u32 high = u32(value >> 32) + (HOW == Update::ADD && old + u32(value) < old);
        atomic_if<HOW>(high, reinterpret_cast<u32*>(place + upper), high);
      }
    } else {
      // Nearly every update of a maximum changes nothing, and a read costs less than an atomic.
      const Word old = *reinterpret_cast<volatile Stored*>(place);
      const bool is_due = IS_BITWISE ? (value & ~old) != 0 : value > old;
      if constexpr (IS_PACKED) {
        if (is_due) update_byte(place, value);
      } else if constexpr (sizeof(T) < 8) atomic_if<HOW>(is_due, word, value);
      else if (is_due) atomic(reinterpret_cast<Word*>(place), value);
    }
  }

  static constexpr Unsigned<T> ALL = IS_SAME<T, bool> ? 1 : Unsigned<T>(~0ull);
};

// What a body sees in place of an array.
template <Update HOW, class T, u64 N, bool IS_PACKED> struct Slots<HOW, Array<T, N>, IS_PACKED> {
  using Inner = Slots<HOW, T, IS_PACKED>;
  using Scalar = typename Inner::Scalar;
  static constexpr u32 COUNT = N * Inner::COUNT;

  struct Items {
    u8* place;
    u32 step, upper;

    RT_FN Inner operator[](u64 index) const { return {place + u32(index) * Inner::COUNT * step, step, upper}; }
  } items;

  static RT_FN constexpr u64 size() { return N; }
  // In this form the check costs nothing after a clamp of the user's own.
  RT_FN Inner at(u64 index, Fault& fault) const {
    const u64 clamped = lesser_of(index, N - 1);
    if (clamped != index) raise(fault, INDEX);
    return items[clamped];
  }
};

template <Update HOW, class Field, bool IS_PACKED> struct Table : Slots<HOW, Field, IS_PACKED> {
  using View = Slots<HOW, Field, IS_PACKED>;
  using Slot = Slots<HOW, typename View::Scalar, IS_PACKED>;
  using Word = typename Slot::Word;
  static constexpr u32 COUNT = View::COUNT, WORDS = sizeof(Word) / 4;

  u32 *first, replicas_log, totals_offset;

  RT_FN void open(Places& places) {
    first = places.words;
    replicas_log = Slot::IS_SUM ? places.replicas_log : 0;
    totals_offset = places.totals_offset;
    const u32 replicas = 1 << replicas_log, step = Slot::IS_SUM ? 4 * replicas : u32(sizeof(typename Slot::Stored));
    const u32 used = (COUNT * step * (Slot::IS_SUM && HOW != Update::COUNT ? WORDS : 1) + 15) / 16;
    __shared__ u32 uncounted;
    void* own = first + (threadIdx.x & (replicas - 1));
    // Otherwise the compiler would work this address out again for each element.
    if (IS_ON_CHIP) own = __cvta_shared_to_generic(opaque(u32(__cvta_generic_to_shared(own))));
    static_cast<View&>(*this) = {static_cast<u8*>(own), step, HOW == Update::COUNT ? opaque(u32(__cvta_generic_to_shared(&uncounted))) : COUNT * step};
#pragma unroll 1
    for (u32 k = threadIdx.x; k < used; k += blockDim.x) reinterpret_cast<uint4*>(first)[k] = {};
    places.words += 4 * used;
    places.totals_offset += (COUNT * WORDS + 1) / 2 * 2;
  }

  // What the block's updates of a slot amount to.
  RT_FN Word own(u32 slot) const {
    const volatile u32* words = first;
    if constexpr (!Slot::IS_SUM) return reinterpret_cast<const volatile typename Slot::Stored*>(words)[slot];
    Word all = 0;
#pragma unroll 4
    for (u32 turn = 0; turn < 1 << replicas_log; ++turn) {
      const u32 at = slot << replicas_log | ((slot + turn) & ((1 << replicas_log) - 1));
      Word word = words[at];
      if constexpr (WORDS == 2 && HOW != Update::COUNT) word |= Word(words[at + (COUNT << replicas_log)]) << 32;
      all = HOW == Update::XOR ? all ^ word : all + word;
    }
    return all;
  }

  RT_FN bool is_full() const { return false; }
  RT_FN void trim() {}
  template <class Partials> RT_FN void exchange(const Partials&) {}

  template <class Partials> RT_FN void hand_in(const Partials& partials) {
    Word* totals = reinterpret_cast<Word*>(partials.totals() + totals_offset);
#pragma unroll 1
    for (u32 slot = threadIdx.x; slot < COUNT; slot += blockDim.x) {
      if (const Word word = own(slot)) Slot::atomic(totals + slot, word);
    }
  }

  template <class Partials> RT_FN void store(Field& field, const Partials& partials, Fault&) {
    constexpr u32 BATCH = 4;
    Word* totals = reinterpret_cast<Word*>(partials.totals() + totals_offset);
    auto* slots = reinterpret_cast<typename View::Scalar*>(&field);
#pragma unroll 1
    for (u32 start = threadIdx.x; start < COUNT; start += BATCH * blockDim.x) {
      Word words[BATCH];
      typename View::Scalar values[BATCH];
      RT_UNROLL
      for (u32 k = 0; k < BATCH; ++k) {
        const u32 slot = lesser_of(start + k * blockDim.x, COUNT - 1);
        words[k] = start + k * blockDim.x >= COUNT ? 0 : partials.share.count > 1 ? __ldcg(totals + slot) : own(slot);
        if (words[k]) values[k] = slots[slot];
      }
      RT_UNROLL
      for (u32 k = 0; k < BATCH; ++k) {
        if (!words[k]) continue;
        Slot::apply(values[k], words[k]);
        slots[start + k * blockDim.x] = values[k];
        // The next call finds the totals at zero.
        if (partials.share.count > 1) totals[start + k * blockDim.x] = 0;
      }
    }
  }
};

}  // namespace rt
