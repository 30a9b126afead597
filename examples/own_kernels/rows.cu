// Follows the headers of LogSumExp and Normaliser. A block of 256 threads holds one row of 4096 in registers.

constexpr int THREADS = 256, VECTORS = 4, ITEMS = 4 * VECTORS;

// Reduces the block's row with M, and stores `apply(x, result)` for each x. Neither monoid can fault.
template <class M, class Apply> __device__ void transform_row(const float4* in, float4* out, Apply apply) {
  size_t start = size_t(blockIdx.x) * THREADS * VECTORS + threadIdx.x;
  float items[ITEMS];
  for (int k = 0; k < VECTORS; ++k) {
    float4 vector = in[start + k * THREADS];
    memcpy(items + 4 * k, &vector, sizeof vector);
  }
  rt::Fault fault = 0;
  rt::BlockReducer block;
  auto state = rt::thread_fold<M>(items, 0, fault);
  M::join_parallel(state, block, fault);
  auto result = M::finish(state, fault);
  for (int k = 0; k < VECTORS; ++k) {
    const float* x = items + 4 * k;
    out[start + k * THREADS] = {apply(x[0], result), apply(x[1], result), apply(x[2], result), apply(x[3], result)};
  }
}

extern "C" __global__ void __launch_bounds__(THREADS) softmax(const float4* in, float4* out) {
  transform_row<LogSumExp>(in, out, [](float x, float log_sum) { return expf(x - log_sum); });
}

extern "C" __global__ void __launch_bounds__(THREADS) layer_norm(const float4* in, float4* out) {
  transform_row<Normaliser>(in, out, [](float x, Normaliser::Output row) { return (x - row.m_mean) * row.m_scale; });
}
