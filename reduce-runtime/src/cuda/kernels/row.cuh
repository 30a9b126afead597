// How a lane reads the elements of an output. any_order.cuh or ordered.cuh folds them.

namespace rt {

// The elements of one output, as one lane of one of its groups sees them.
template <class K, class Reader> struct Row {
  using M = typename K::M;
  using State = StateOf<K>;
  using Tile = TileOf<K>;
  static constexpr u32 RUN = K::RUN, RUN_LOG = RUN == 1 ? 0 : RUN == 2 ? 1 : RUN == 4 ? 2 : RUN == 8 ? 3 : 4;

  const Arguments<K>& args;
  Subtrees<K>& subtrees;
  Reader reader;
  LaneGroup lanes;
  u32 rank;
  Fault& fault;

  RT_FN const auto& inner() const { return args.dims[K::DIMS == 2 ? 1 : args.kept + args.reduced - 1]; }

  RT_FN Reader at(u64 position) const {
    Reader moved = reader;
    if constexpr (K::DIMS > 2) locate(moved, args.dims + args.kept, args.reduced, position);
    else if constexpr (K::IS_ALIGNED) moved.skip(position);
    else moved.move(inner(), position);
    return moved;
  }

  // A tile is runs of RUN adjacent elements, `jump` apart.
  static RT_FN u32 offset_of(u32 k, u32 jump) { return k / RUN * jump + k % RUN; }

  // Loads the whole runs among a tile's first `left` places. No branch holds one load back for another.
  RT_FN void load(Tile& tile, u64 start, u32 jump, u32 left = ~0u) const {
    Reader next = at(start);
    RT_UNROLL
    for (u32 k = 0; k < TILE; k += RUN) {
      if (left == ~0u || offset_of(k, jump) + RUN <= left) {
        if constexpr (K::IS_ALIGNED) {
          auto run = next.template read_run<RUN>();
          RT_UNROLL
          for (u32 j = 0; j < RUN; ++j) tile.items[k + j] = run.items[j];
        } else tile.items[k] = next.read();
      }
      if constexpr (K::DIMS > 2) next = at(start + offset_of(k + RUN, jump));
      else if constexpr (K::IS_ALIGNED) next.skip(jump);
      else next.move(inner(), jump);
    }
  }

  RT_FN State fold_tile(const Tile& tile, u64 start, u32 jump) const {
    return M::fold_tile(tile, {args.first + start, jump, RUN_LOG}, fault);
  }

  RT_FN void accumulate_each(State& state, u64 position, u64 step, u64 end) const {
#pragma unroll 1
    for (; position < end; position += step) M::accumulate(state, at(position).read(), args.first + position, fault);
  }

  // The state of a tile's elements before `end`. Short rows spend their time here, so all loads come
  // first, and straight-line code lets the compiler fold what depends on the count alone.
  RT_FN State fold_short_tile(u64 start, u32 jump, u64 end) const {
    const u32 left = start < end ? u32(end - start) : 0;
    State state = M::identity(fault);
    if (left == 0) return state;
    // Otherwise the compiler hoists every multiple of it out of the loop over outputs, and spills them.
    asm volatile("" : "+r"(jump));
    // A register that only a conditional load writes would be held through the whole kernel.
    Tile tile = {};
    load(tile, start, jump, left);
    u32 offset = left;
    RT_UNROLL
    for (u32 k = 0; k < TILE; ++k) {
      if (k % RUN == 0 && offset_of(k, jump) + RUN > left) {
        offset = offset_of(k, jump);
        break;
      }
      M::accumulate(state, tile.items[k], args.first + start + offset_of(k, jump), fault);
    }
    if constexpr (RUN > 1) accumulate_each(state, start + offset, 1, end);
    return state;
  }
};

}  // namespace rt
