// What the kernels for groups share. Each reads pairs of an element and its id, and `args.outputs` is the number of groups.

namespace rt {

extern __shared__ uint4 dynamic_shared[];

constexpr Fault IDS = 6;

// An id that names no group is a fault, and counts as the first group, so that nothing is written out of bounds.
template <class K, class Id> RT_FN u32 group_of(const Arguments<K>& args, Id id, Fault& fault) {
  using Wide = If<(sizeof(Id) > 8), u128, If<sizeof(Id) == 8 || IS_SIGNED<Id>, u64, u32>>;
  const bool is_right = Wide(id) <= u32(args.outputs - 1);
  if (!is_right) fault = IDS;
  return is_right ? u32(id) : 0;
}

// The lanes whose keys have the same lowest `bits` bits as this one's, or the lowest 8. The whole warp calls it.
// `match.any` would take a turn for each distinct key.
RT_FN u32 peers_of(u32 key, u32 bits) {
  u32 peers = EVERY_LANE;
  auto compare = [&](u32 bit) {
    const bool is_set = key & 1 << bit;
    peers &= __ballot_sync(EVERY_LANE, is_set) ^ (is_set ? 0 : EVERY_LANE);
  };
  RT_UNROLL
  for (u32 bit = 0; bit < 8; ++bit) compare(bit);
#pragma unroll 1
  for (u32 bit = 8; bit < bits; ++bit) compare(bit);
  return peers;
}

RT_FN u32 earlier_lanes() { return (1u << threadIdx.x % WARP) - 1; }

// Gives `absorb` each element from `begin` to `end` with its position, and with `false` for a lane that has none. The
// whole block calls it, and each thread's positions rise.
template <class K, class Reader, class Absorb> RT_FN void for_each_element(const Row<K, Reader>& row, u64 begin, u64 end, Absorb absorb) {
  constexpr u32 JUMP = K::THREADS * K::RUN;
#pragma unroll 1
  for (; begin + K::THREADS * TILE <= end; begin += K::THREADS * TILE) {
    const u64 start = begin + threadIdx.x * K::RUN;
    TileOf<K> tile;
    row.load(tile, start, JUMP);
    RT_UNROLL
    for (u32 k = 0; k < TILE; ++k) absorb(tile.items[k], start + row.offset_of(k, JUMP), true);
  }
#pragma unroll 1
  for (; begin < end; begin += K::THREADS) {
    const u64 position = begin + threadIdx.x;
    absorb(row.at(lesser_of(position, end - 1)).read(), position, position < end);
  }
}

}  // namespace rt
