// Kernels for collectives.rs, after the headers of Small, Large and Softmax. Thread `t` brings element `t`.

template <class M> __device__ typename M::State own_state(rt::u32 element) {
  rt::Fault fault = 0;
  auto state = M::identity(fault);
  M::accumulate(state, element, element, fault);
  return state;
}

template <rt::u32 LANES, rt::u32 STRIDE> __device__ void lane_groups_from(Small::State* out) {
  rt::Fault fault = 0;
  auto state = own_state<Small>(threadIdx.x);
  out[threadIdx.x] = rt::lane_group_reduce<Small, LANES, STRIDE, rt::ALL>(state, fault);
  out[blockDim.x + threadIdx.x] = rt::lane_group_reduce<Small, LANES, STRIDE, rt::FIRST>(state, fault);
  if constexpr (LANES * STRIDE < 32) lane_groups_from<LANES, 2 * STRIDE>(out + 2 * blockDim.x);
  else if constexpr (LANES < 32) lane_groups_from<2 * LANES, 1>(out + 2 * blockDim.x);
}

extern "C" __global__ void lane_groups(Small::State* out) { lane_groups_from<1, 1>(out); }

template <class M> __device__ void scopes(typename M::State* out) {
  rt::Fault fault = 0;
  rt::u32 thread = rt::thread_rank(), threads = rt::block_size();
  auto state = own_state<M>(thread);
  out[thread] = rt::warp_reduce<M, rt::ALL>(state, fault);
  out[threads + thread] = rt::warp_reduce<M, rt::FIRST>(state, fault);
  auto first = rt::block_reduce<M, rt::FIRST>(state, fault);
  auto all = rt::block_reduce<M, rt::ALL>(state, fault);
  rt::u32 items[19];
  for (rt::u32 k = 0; k < 19; ++k) items[k] = 19 * thread + k;
  out[4 * threads + thread] = rt::BlockReducer{}.generic<M>(rt::thread_fold<M>(items, 19 * thread, fault), fault);
  out[2 * threads + thread] = all;
  out[3 * threads + thread] = first;
}

extern "C" __global__ void __launch_bounds__(1024) small_scopes(Small::State* out) { scopes<Small>(out); }
extern "C" __global__ void __launch_bounds__(1024) large_scopes(Large::State* out) { scopes<Large>(out); }

extern "C" __global__ void __launch_bounds__(1024) fused(Small::State* out) {
  rt::Fault fault = 0;
  rt::u32 thread = rt::thread_rank();
  using Both = rt::Fused<Small, rt::Each<Small, 2>>;
  auto all = rt::block_reduce<Both>({own_state<Small>(thread), {{own_state<Small>(thread), Small::identity(fault)}}}, fault);
  out[3 * thread] = all.m_0;
  out[3 * thread + 1] = all.m_1.items[0];
  out[3 * thread + 2] = all.m_1.items[1];
}

extern "C" __global__ void __launch_bounds__(1024) scalars(rt::i64* out) {
  rt::u32 thread = rt::thread_rank();
  rt::i32 narrow = rt::i32(thread * 0x9e3779b9u) | 1;
  rt::BlockReducer block;
  out += 16 * thread;
  for (rt::u32 kind = 0; kind < 6; ++kind) {
    out[kind] = block.by_kind(rt::Kind(kind), narrow);
    out[6 + kind] = block.by_kind(rt::Kind(kind), rt::i64(narrow) * 1000003);
  }
  out[12] = rt::WarpReducer{}.sum(1u);
  out[13] = rt::i64(block.max(float(thread)) - block.min(-2.0f * thread));
  rt::Fault fault = 0;
  auto state = Softmax::identity(fault);
  Softmax::accumulate(state, 1000.0f, thread, fault);
  Softmax::join_parallel(state, block, fault);
  out[14] = rt::i64(roundf(expf(Softmax::finish(state, fault) - 1000.0f)));
}
