// How the kernels for large states share out their work. A block takes one piece of one output at a time.
//
// A piece has `args.span` elements, unless it is its output's last. Each piece of an output that has several has a slot,
// for its partial result and its ticket.

namespace rt {

extern __shared__ uint4 dynamic_shared[];

struct Share {
  u64 output, begin, end;
  u32 number, count;
  // A number that no other output with several pieces has, and the slots of its first piece and of those after it.
  u32 family, first_slot, later_slots;

  RT_FN u32 slot(u32 piece) const { return piece == 0 ? first_slot : later_slots + piece; }
};

// The last segment that starts at or before an element.
template <class K> RT_FN u64 segment_at(const Arguments<K>& args, u64 position) {
  u64 low = 0, high = args.outputs;
  while (high - low > 1) {
    const u64 middle = (low + high) / 2;
    (offset_at(args, middle) <= position ? low : high) = middle;
  }
  return low;
}

// The host does not know the offsets. So there is an item for each span of the input, which takes any piece that starts
// there and is not its segment's first, and then an item for the first piece of each segment.
template <class K> RT_FN bool share_of_segment(const Arguments<K>& args, u64 item, Share& share, u64& start, Fault& fault) {
  const bool is_first = item >= args.pieces;
  share.output = is_first ? item - args.pieces : segment_at(args, item * args.span);
  start = offset_at(args, share.output);
  const u64 end = offset_at(args, lesser_of(share.output + 1, args.outputs));
  if (start > end || end > args.len) {
    raise(fault, OFFSETS);
    return false;
  }
  share.end = end - start;
  share.count = share.end <= args.span ? 1 : (share.end - 1) / args.span + 1;
  share.family = share.later_slots = share.count == 1 ? 0 : start / args.span;
  share.first_slot = args.pieces + share.family;
  share.number = is_first ? 0 : item - share.family;
  return is_first || (share.number > 0 && share.number < share.count);
}

// Finds the piece of an item, if it has one, and moves the reader to the start of its output.
template <class K, class Reader> RT_FN bool find_share(const Arguments<K>& args, u64 item, Share& share, Reader& reader, Fault& fault) {
  if (K::DIMS == 2 && !K::IS_ALIGNED && args.offsets) {
    u64 start;
    if (!share_of_segment(args, item, share, start, fault)) return false;
    reader = segment_reader(args, reader, share.output, start);
  } else {
    // Neighbouring outputs run together, since columns share the lines of the cache.
    share.number = args.pieces == 1 ? 0 : u32(item) / u32(args.outputs);
    share.output = item - share.number * args.outputs;
    share.family = share.output;
    share.first_slot = share.later_slots = share.family * args.pieces;
    share.count = args.pieces;
    share.end = args.len;
    locate(reader, args.dims, K::DIMS == 2 ? 1 : args.kept, share.output);
  }
  share.begin = share.number * args.span;
  share.end = lesser_of(share.end, share.begin + args.span);
  return true;
}

// Writes the result of a state in the arena of the block's first warp. The whole block calls it, after a barrier.
template <class K> RT_FN void deliver(const Arguments<K>& args, u64 output, const StateOf<K>& state, Warp& warp) {
  using Output = typename K::M::Output;
  __shared__ const Output* finished;
  if (args.keeps_state) copy_bytes(args.results, &state, sizeof(state), threadIdx.x, blockDim.x);
  else {
    if (threadIdx.x < WARP) {
      auto result = K::M::finish(state, warp);
      // The arena keeps a large result's bytes until its next use.
      if constexpr (IS_LARGE<Output>) {
        if (threadIdx.x == 0) finished = &open(result);
      } else if (threadIdx.x == 0) args.results[output] = result;
    }
    if constexpr (IS_LARGE<Output>) {
      __syncthreads();
      copy_bytes(args.results + output, finished, sizeof(Output), threadIdx.x, blockDim.x);
    }
  }
  if (!args.signal) return;
  // The host waits for this word, so the result and every fault must reach it first.
  report(args, replace(warp.fault, 0u, warp.fault));
  __threadfence_system();
  __syncthreads();
  if (threadIdx.x == 0) args.status[1] = 1;
}

}  // namespace rt
