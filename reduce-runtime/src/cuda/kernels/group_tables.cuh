// The kernel for few groups of a commutative monoid. Each thread, or each warp, has a state for every group in shared
// memory. A block takes `args.span` elements and writes a partial for every group, which a second kernel joins.

namespace rt {

// Each piece of a state lies beside the same piece of its neighbours, so that a warp's accesses share no bank.
template <class K> struct SharedStates {
  using State = StateOf<K>;
  using Piece = Chunk<K::STORED_BYTES>;
  using Pieces = Array<Piece, K::STORED_BYTES / sizeof(Piece)>;
  u32 count;

  RT_FN Piece& piece(u32 slot, u32 k) const { return reinterpret_cast<Piece*>(dynamic_shared)[k * count + slot]; }

  RT_FN State read(u32 slot) const {
    Pieces pieces;
    RT_UNROLL
    for (u32 k = 0; k < pieces.size(); ++k) pieces.items[k] = piece(slot, k);
    return reinterpret<State>(pieces);
  }

  RT_FN void write(u32 slot, const State& state) const {
    const auto pieces = reinterpret<Pieces>(state);
    RT_UNROLL
    for (u32 k = 0; k < pieces.size(); ++k) piece(slot, k) = pieces.items[k];
  }
};

// The first of the peers receives the join of their states. The whole warp calls it.
template <class K> RT_FN void join_peers(StateOf<K>& state, u32 peers, Fault& fault) {
  const u32 rank = __popc(peers & earlier_lanes());
  // The peers after this one that still hold a state.
  u32 later = peers & ~earlier_lanes() << 1;
#pragma unroll 1
  for (u32 step = 1; __any_sync(EVERY_LANE, later); step *= 2) {
    const auto other = reinterpret<StateOf<K>>(shuffle<FROM>(EVERY_LANE, reinterpret<typename SharedStates<K>::Pieces>(state), __ffs(later) - 1));
    const bool stays = (rank & (2 * step - 1)) == 0;
    if (stays && later) K::M::join(state, other, fault);
    later &= __ballot_sync(EVERY_LANE, stays) & (stays ? EVERY_LANE : 0);
  }
}

template <bool IS_PER_THREAD, class K, class Reader> RT_FN void reduce_into_tables(const Arguments<K>& args, const Reader& inputs) {
  using M = typename K::M;
  constexpr u32 COPIES = IS_PER_THREAD ? K::THREADS : K::THREADS / WARP;
  const u32 groups = args.outputs, bits = 32 - __clz(groups - 1);
  const SharedStates<K> states{groups * COPIES};
  auto slot_of = [&](u32 group, u32 copy) { return IS_PER_THREAD ? group * COPIES + copy : copy * groups + group; };
  Subtrees<K> unused;
  Fault fault = 0;
  const Row<K, Reader> row{args, unused, inputs, {}, 0, fault};
  auto absorb = [&](const auto& pair, u64 position, bool exists) {
    const u32 group = group_of(args, pair.m_1, fault), slot = slot_of(group, threadIdx.x * COPIES / K::THREADS);
    auto state = IS_PER_THREAD ? states.read(slot) : M::identity(fault);
    if (exists) M::accumulate(state, pair, args.first + position, fault);
    if constexpr (IS_PER_THREAD) states.write(slot, state);
    else {
      const u32 peers = peers_of(group, bits);
      join_peers<K>(state, peers, fault);
      if ((peers & earlier_lanes()) == 0) {
        auto total = states.read(slot);
        M::join(total, state, fault);
        states.write(slot, total);
      }
      __syncwarp();
    }
  };
  const u64 begin = blockIdx.x * args.span, end = lesser_of(args.len, begin + args.span);
  // The tables start afresh after each run, which bounds float error.
#pragma unroll 1
  for (u64 start = begin; start == begin || start < end; start += K::THREADS * K::MAX_RUN) {
#pragma unroll 1
    for (u32 slot = threadIdx.x; slot < states.count; slot += K::THREADS) states.write(slot, M::identity(fault));
    __syncthreads();
    for_each_element(row, start, lesser_of(end, start + K::THREADS * K::MAX_RUN), absorb);
#pragma unroll 1
    for (u32 half = COPIES / 2; half > 0; half /= 2) {
      __syncthreads();
#pragma unroll 1
      for (u32 pair = threadIdx.x; pair < groups * half; pair += K::THREADS) {
        const u32 group = pair >> (__ffs(half) - 1), copy = pair & (half - 1);
        auto state = states.read(slot_of(group, copy));
        M::join(state, states.read(slot_of(group, copy + half)), fault);
        if (half > 1) {
          states.write(slot_of(group, copy), state);
          continue;
        }
        // The second kernel takes the states of the monoid that `M` wraps.
        auto total = M::identity(fault);
        auto& partial = reinterpret_cast<decltype(total.m_0)*>(args.partials)[u64(blockIdx.x) * groups + group];
        if (start > begin) total.m_0 = partial;
        M::join(total, state, fault);
        partial = total.m_0;
      }
    }
    __syncthreads();
  }
  report(args, fault);
}

}  // namespace rt
