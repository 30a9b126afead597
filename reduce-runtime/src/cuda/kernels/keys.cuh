// Numbers the distinct keys in order of first appearance, in three launches with a scan before the last.
//
// A slot of the hash table holds the least position of its key. Which slot that is varies between runs, and no result does.

namespace rt {

constexpr u32 EMPTY = ~0u;

// `Parts::each(visit)` calls `visit` with the offset of each integer in a key, and a zero of its size. Padding holds anything.
template <class Parts, class Key> struct KeyBits {
  template <class Word> static RT_FN Word part(const Key& key, u32 offset, Word word) {
    memcpy(&word, reinterpret_cast<const u8*>(&key) + offset, sizeof(word));
    return word;
  }

  static RT_FN bool are_equal(const Key& a, const Key& b) {
    bool is_same = true;
    Parts::each([&](u32 offset, auto zero) { is_same &= part(a, offset, zero) == part(b, offset, zero); });
    return is_same;
  }

  static RT_FN u64 hash(const Key& key, u64 seed) {
    constexpr u64 ODD = 0x9e3779b97f4a7c15;
    auto mixed = [](u64 word) { return word * ODD ^ __umul64hi(word, ODD); };
    Parts::each([&](u32 offset, auto zero) { seed = mixed(seed ^ part(key, offset, zero)); });
    return mixed(seed);
  }
};

// `ids` holds each key's slot, then its first position, and then its number. `counts` marks the first positions, and after
// the scan counts them.
template <class Parts, class Key>
RT_FN void number_keys(u64 step, const Key* keys, u64 len, u32* table, u64 slots, u64 seed, u32* ids, u32* counts, Key* distinct) {
  using Bits = KeyBits<Parts, Key>;
  const u64 position = u64(blockIdx.x) * blockDim.x + threadIdx.x;
  if (position >= len) return;
  if (step == 0) {
    const Key key = keys[position];
    for (u32 slot = __umul64hi(Bits::hash(key, seed), slots);; slot = slot + 1 == slots ? 0 : slot + 1) {
      // A cached position may be stale, but it is always one of the slot's own key.
      u32 found = table[slot];
      if (found > position) found = __ldcg(table + slot);
      if (found == EMPTY) found = atomicCAS(table + slot, EMPTY, u32(position));
      if (found != EMPTY && !Bits::are_equal(keys[found], key)) continue;
      if (found != EMPTY && found > position) atomicMin(table + slot, u32(position));
      ids[position] = slot;
      return;
    }
  }
  if (step == 1) {
    const u32 first = table[ids[position]];
    ids[position] = first, counts[position] = first == position;
    return;
  }
  const u32 first = ids[position], number = counts[first] - 1;
  ids[position] = number;
  if (first == position) distinct[number] = keys[position];
}

}  // namespace rt
