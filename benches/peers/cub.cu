// CUB as a shared library, for benches/gpu. Each function returns NaN for a job that it does not have.
//
// It needs CUB 3.5. Where the toolkit's is older, install PyPI's nvidia-cuda-cccl, and put its `include/cccl` in
// NVCC_PREPEND_FLAGS as `-I<folder>`.

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <bit>
#include <cmath>
#include <cstdint>
#include <cub/cub.cuh>
#include <cub/device/device_topk.cuh>
#include <cuda/iterator>
#include <numeric>
#include <string_view>
#include <type_traits>
#include <vector>

static_assert(CUB_VERSION >= 300500);

namespace {

constexpr size_t SCRATCH_BYTES = 1200 << 20;

struct Memory {
  void *scratch, *on_device, *pinned;

  Memory() {
    cudaMalloc(&scratch, SCRATCH_BYTES);
    cudaMalloc(&on_device, 1 << 20);
    cudaMallocHost(&pinned, 64);
  }
};

Memory& memory() {
  static Memory once;
  return once;
}

template <class To> struct Widen {
  template <class T> __device__ To operator()(T x) const { return To(x); }
};

template <class Real> struct Moments {
  Real count, mean, squares;

  struct Of {
    template <class T> __device__ Moments operator()(T x) const { return {1, Real(x), 0}; }
  };

  __device__ Moments operator+(const Moments& other) const {
    Real total = count + other.count, distance = other.mean - mean, share = total > 0 ? other.count / total : 0;
    return {total, mean + distance * share, squares + other.squares + distance * distance * count * share};
  }
};

template <class Real> struct Exponentials {
  Real max, sum;

  struct Of {
    template <class T> __device__ Exponentials operator()(T x) const { return {Real(x), 1}; }
  };

  __device__ Exponentials operator+(const Exponentials& other) const {
    bool is_above = other.max > max;
    Real shrink = exp(-fabs(max - other.max));
    return {is_above ? other.max : max, is_above ? sum * shrink + other.sum : other.sum * shrink + sum};
  }
};

struct Average {
  float decay, value;

  struct Of {
    __device__ Average operator()(float x) const { return {0.99f, 0.01f * x}; }
  };

  __device__ Average operator+(const Average& later) const { return {decay * later.decay, value * later.decay + later.value}; }
};

// What a scan writes of each state.
struct Finish {
  __device__ float operator()(Average state) const { return state.value; }
  __device__ float operator()(Moments<float> state) const { return state.squares / state.count; }
  __device__ float operator()(Exponentials<float> state) const { return state.max + log(state.sum); }
};

template <class T, class Wide, class Real>
double reduce(std::string_view job, const void* data, int64_t len, cudaStream_t stream, bool to_host) {
  using Reduce = cub::DeviceReduce;
  auto [scratch, on_device, pinned] = memory();
  auto* in = static_cast<const T*>(data);
  void* out = to_host ? pinned : on_device;
  size_t bytes = SCRATCH_BYTES;
  int count = int(len);
  auto answer = [&](auto read) { return to_host && cudaStreamSynchronize(stream) == cudaSuccess ? double(read()) : 0.0; };
  auto transformed = [&](auto identity, auto of, auto read) {
    auto* state = static_cast<decltype(identity)*>(out);
    Reduce::TransformReduce(scratch, bytes, in, state, count, cuda::std::plus<>{}, of, identity, stream);
    return answer([&] { return read(*state); });
  };
  if (job == "sum") {
    if constexpr (!std::is_same_v<T, Wide>) return transformed(Wide(0), Widen<Wide>{}, [](Wide sum) { return sum; });
    else {
      Reduce::Sum(scratch, bytes, in, static_cast<T*>(out), count, stream);
      return answer([&] { return *static_cast<T*>(out); });
    }
  }
  if (job == "min") {
    Reduce::Min(scratch, bytes, in, static_cast<T*>(out), count, stream);
    return answer([&] { return Real(*static_cast<T*>(out)); });
  }
  if (job == "argmax") {
    auto* index = static_cast<int64_t*>(out) + 1;
    Reduce::ArgMax(scratch, bytes, in, static_cast<T*>(out), index, len, stream);
    return answer([&] { return *index; });
  }
  if (job == "welford") {
    return transformed(Moments<Real>{}, typename Moments<Real>::Of{}, [](auto all) { return all.squares / all.count; });
  }
  if (job == "logsumexp") {
    using State = Exponentials<Real>;
    return transformed(State{-1e30, 0}, typename State::Of{}, [](State all) { return all.max + std::log(all.sum); });
  }
  return NAN;
}

__global__ void read_all(const uint4* data, size_t len, unsigned* never) {
  unsigned bits = 0;
#pragma unroll 4
  for (size_t at = blockIdx.x * blockDim.x + threadIdx.x; at < len; at += gridDim.x * blockDim.x) {
    uint4 words = __ldg(data + at);
    bits ^= words.x ^ words.y ^ words.z ^ words.w;
  }
  if (bits == 0x9e3779b9) *never = bits;
}

}  // namespace

extern "C" double peer_reduce(const char* job, const char* type_name, const void* data, int64_t len, cudaStream_t stream, bool to_host) {
  std::string_view type = type_name;
  auto* run = type == "f32"   ? reduce<float, float, float>
              : type == "f64" ? reduce<double, double, double>
              : type == "f16" ? reduce<__half, float, float>
              : type == "u8"  ? reduce<uint8_t, uint64_t, double>
              : type == "i32" ? reduce<int32_t, int64_t, double>
              : type == "i64" ? reduce<int64_t, int64_t, double>
                              : reduce<__nv_bfloat16, float, float>;
  return run(job, data, len, stream, to_host);
}

// Histograms of `size` bins, whose answer is bin 7, and the top `size`, unsorted, whose answer is their sum.
extern "C" double peer_sized(const char* name, int size, const void* data, int64_t len, cudaStream_t stream, bool waits) {
  const std::string_view job = name;
  auto [scratch, on_device, _] = memory();
  size_t bytes = SCRATCH_BYTES;
  auto* counts = static_cast<unsigned*>(on_device);
  auto downloaded = [&](auto* from) {
    std::vector<std::remove_pointer_t<decltype(from)>> all(size);
    cudaStreamSynchronize(stream);
    cudaMemcpy(all.data(), from, size * sizeof(*from), cudaMemcpyDeviceToHost);
    return all;
  };
  if (job == "histogram") {
    cub::DeviceHistogram::HistogramEven(scratch, bytes, static_cast<const float*>(data), counts, size + 1, 0.0f, 4.0f, int(len), stream);
  } else if (job == "byte-counts") {
    cub::DeviceHistogram::HistogramEven(scratch, bytes, static_cast<const uint8_t*>(data), counts, size + 1, 0, 256, int(len), stream);
  } else if (job == "top") {
    namespace execution = cuda::execution;
    auto* values = static_cast<float*>(on_device);
    auto loosest = execution::require(execution::determinism::not_guaranteed, execution::output_ordering::unsorted);
    cub::DeviceTopK::MaxPairs(scratch, bytes, static_cast<const float*>(data), values, cuda::counting_iterator<unsigned>(0), counts + size,
                              int(len), size, cuda::std::execution::env{cuda::stream_ref{stream}, loosest});
    if (!waits) return 0;
    const auto all = downloaded(values);
    return std::accumulate(all.begin(), all.end(), 0.0);
  } else return NAN;
  return waits ? downloaded(counts)[7] : 0;
}

// A sort by id, and then each run's sum or variance. The answer is their mean.
extern "C" double peer_groups(bool is_sum, const float* data, const unsigned* ids, int len, int groups, cudaStream_t stream, bool waits) {
  constexpr size_t MOST = 1 << 27;
  static auto* sorted_ids = [] { unsigned* room; cudaMalloc(&room, 16 * MOST); return room; }();
  auto* sorted = reinterpret_cast<float*>(sorted_ids + MOST);
  auto *distinct = sorted_ids + 2 * MOST, *found = static_cast<unsigned*>(memory().on_device);
  size_t bytes = SCRATCH_BYTES;
  cub::DeviceRadixSort::SortPairs(memory().scratch, bytes, ids, sorted_ids, data, sorted, len, 0, std::max<int>(1, std::bit_width(groups - 1u)), stream);
  auto by_run = [&]<class State>(auto states, State, auto read) {
    auto* results = reinterpret_cast<State*>(sorted_ids + 3 * MOST);
    cub::DeviceReduce::ReduceByKey(memory().scratch, bytes, sorted_ids, distinct, states, results, found, cuda::std::plus<>{}, len, stream);
    if (!waits) return 0.0;
    std::vector<State> all(groups);
    cudaStreamSynchronize(stream);
    cudaMemcpy(all.data(), results, groups * sizeof(State), cudaMemcpyDeviceToHost);
    return std::transform_reduce(all.begin(), all.end(), 0.0, std::plus<>{}, read) / groups;
  };
  if (is_sum) return by_run(sorted, 0.0f, [](float sum) { return double(sum); });
  return by_run(cuda::transform_iterator(sorted, Moments<float>::Of{}), Moments<float>{}, [](auto all) { return double(all.squares / all.count); });
}

// Returns whether it has the job.
extern "C" bool peer_scan(const char* name, const float* data, float* results, int len, cudaStream_t stream) {
  const std::string_view job = name;
  size_t bytes = SCRATCH_BYTES;
  auto scan = [&](auto of) {
    cub::DeviceScan::InclusiveScan(memory().scratch, bytes, cuda::transform_iterator(data, of), cuda::transform_output_iterator(results, Finish{}), cuda::std::plus<>{}, len, stream);
  };
  if (job == "running-sum") cub::DeviceScan::InclusiveSum(memory().scratch, bytes, data, results, len, stream);
  else if (job == "running-average") scan(Average::Of{});
  else if (job == "running-variance") scan(Moments<float>::Of{});
  else if (job == "running-logsumexp") scan(Exponentials<float>::Of{});
  else return false;
  return true;
}

extern "C" void peer_segment_sums(const float* data, const int* offsets, int64_t segments, float* sums, cudaStream_t stream) {
  size_t bytes = SCRATCH_BYTES;
  cub::DeviceSegmentedReduce::Sum(memory().scratch, bytes, data, sums, segments, offsets, offsets + 1, stream);
}

// Reads memory and does nothing with it, with `blocks` blocks for each multiprocessor.
extern "C" void peer_read(const void* data, size_t bytes, int blocks, cudaStream_t stream) {
  static int multiprocessors = [] {
    int count = 0;
    cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, 0);
    return count;
  }();
  read_all<<<blocks * multiprocessors, 512, 0, stream>>>(static_cast<const uint4*>(data), bytes / 16, static_cast<unsigned*>(memory().on_device));
}

// Copies pinned memory to the device, and waits.
extern "C" void peer_pinned_copy(void* to, size_t bytes) {
  static void* pinned = [&] {
    void* from = nullptr;
    cudaMallocHost(&from, bytes);
    return from;
  }();
  cudaMemcpy(to, pinned, bytes, cudaMemcpyHostToDevice);
}
