// The kernel for outputs of at most K::SHORT elements, and less than a tile. A thread takes as many
// outputs at a time as fill a tile, and loads them all before it folds one.

namespace rt {

template <class K, class Reader> RT_FN void reduce_short(const Arguments<K>& args, const Reader& inputs) {
  using M = typename K::M;
  constexpr u32 ROWS = TILE / K::SHORT, RUN = K::RUN;
  const u32 len = args.len;
  Fault fault = 0;
#pragma unroll 1
  for (u64 item = blockIdx.x; item < args.items; item += gridDim.x) {
    const u64 first = item * (ROWS * K::THREADS) + threadIdx.x;
    Array<typename M::Input, RUN> runs[ROWS][K::SHORT / RUN] = {};
    RT_UNROLL
    for (u32 row = 0; row < ROWS; ++row) {
      Reader next = inputs;
      next.move(args.dims[0], lesser_of(first + row * K::THREADS, args.outputs - 1));
      RT_UNROLL
      for (u32 run = 0; run < K::SHORT / RUN; ++run) {
        if constexpr (K::IS_ALIGNED) {
          if (run * RUN < len) runs[row][run] = next.template read_run<RUN>();
          next.skip(RUN);
        } else {
          if (run < len) runs[row][run].items[0] = next.read();
          next.move(args.dims[1], 1);
        }
      }
    }
    RT_UNROLL
    for (u32 row = 0; row < ROWS; ++row) {
      if (first + row * K::THREADS >= args.outputs) break;
      auto state = M::identity(fault);
      RT_UNROLL
      for (u32 k = 0; k < K::SHORT; ++k) {
        if (k % RUN == 0 && k > 0 && k >= len) break;
        M::accumulate(state, runs[row][k / RUN].items[k % RUN], k, fault);
      }
      args.results[first + row * K::THREADS] = M::finish(state, fault);
    }
  }
  report(args, fault);
}

}  // namespace rt
