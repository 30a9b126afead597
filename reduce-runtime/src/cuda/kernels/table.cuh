// A sink for an array of slots that only get blind updates. A block holds it in shared memory, and updates it by atomics.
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
  // What the pieces of the output have handed in: tables all together, and selections each in their piece's partial.
  u32* totals;
  u32 partial_offset;
};

template <Update HOW, class T> struct Slots {
  static constexpr bool IS_SUM = HOW == Update::COUNT || HOW == Update::ADD || HOW == Update::XOR;
  static constexpr bool IS_MIN = HOW == Update::MIN || HOW == Update::MIN_NUMBER;
  static constexpr bool SKIPS_NAN = HOW == Update::MAX_NUMBER || HOW == Update::MIN_NUMBER;
  static constexpr u32 COUNT = 1;
  using Scalar = T;
  using Word = If<sizeof(T) == 8, u64, u32>;

  // A sum of 64 bits has its upper half `upper` words on, since shared memory adds only 32 bits at a time.
  u32* word;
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
    else if constexpr (HOW == Update::OR || HOW == Update::AND) return atomicOr(place, value);
    else return atomicMax(place, value);
  }

  RT_FN void update(T x) const {
    const Word value = encoded(x);
    if constexpr (HOW == Update::COUNT) {
      if (value) atomicAdd(word, 1u);
    } else if constexpr (IS_SUM) {
      const u32 old = atomic(word, u32(value));
      if constexpr (sizeof(T) == 8) {
        const u32 high = u32(value >> 32) + (HOW == Update::ADD && old + u32(value) < old);
        if (high) atomic(word + upper, high);
      }
    } else {
      // Nearly every update of a maximum changes nothing, and a read costs less than an atomic.
      const Word old = *reinterpret_cast<volatile Word*>(word);
      if (HOW == Update::OR || HOW == Update::AND ? (value & ~old) != 0 : value > old) atomic(reinterpret_cast<Word*>(word), value);
    }
  }

  static constexpr Unsigned<T> ALL = IS_SAME<T, bool> ? 1 : Unsigned<T>(~0ull);
};

// What a body sees in place of an array.
template <Update HOW, class T, u64 N> struct Slots<HOW, Array<T, N>> {
  using Inner = Slots<HOW, T>;
  using Scalar = typename Inner::Scalar;
  static constexpr u32 COUNT = N * Inner::COUNT;

  struct Items {
    u32* word;
    u32 step, upper;

    RT_FN Inner operator[](u64 index) const { return {word + u32(index) * Inner::COUNT * step, step, upper}; }
  } items;

  static RT_FN constexpr u64 size() { return N; }
  RT_FN Inner at(u64 index, Fault& fault) const { return items[Array<T, N>::checked(index, fault)]; }
};

template <Update HOW, class Field> struct Table : Slots<HOW, Field> {
  using View = Slots<HOW, Field>;
  using Slot = Slots<HOW, typename View::Scalar>;
  using Word = typename Slot::Word;
  static constexpr u32 COUNT = View::COUNT, WORDS = sizeof(Word) / 4;

  u32 *first, replicas_log;
  Word* totals;

  RT_FN void open(Places& places) {
    first = places.words;
    replicas_log = Slot::IS_SUM ? places.replicas_log : 0;
    totals = reinterpret_cast<Word*>(places.totals);
    const u32 replicas = 1 << replicas_log, used = (COUNT * (HOW == Update::COUNT ? 1 : WORDS) * replicas + 3) / 4;
    static_cast<View&>(*this) = {first + (threadIdx.x & (replicas - 1)), Slot::IS_SUM ? replicas : WORDS, COUNT * replicas};
#pragma unroll 1
    for (u32 k = threadIdx.x; k < used; k += blockDim.x) reinterpret_cast<uint4*>(first)[k] = {};
    places.words += 4 * used;
    places.totals += (COUNT * WORDS + 1) / 2 * 2;
  }

  // What the block's updates of a slot amount to.
  RT_FN Word own(u32 slot) const {
    const volatile u32* words = first;
    if constexpr (!Slot::IS_SUM) return reinterpret_cast<const volatile Word*>(words)[slot];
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

  RT_FN void hand_in(u8*) {
#pragma unroll 1
    for (u32 slot = threadIdx.x; slot < COUNT; slot += blockDim.x) {
      if (const Word word = own(slot)) Slot::atomic(totals + slot, word);
    }
  }

  template <class Partials> RT_FN void store(Field& field, const Partials& partials, Fault&) {
    constexpr u32 BATCH = 4;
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
