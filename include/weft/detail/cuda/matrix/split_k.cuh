// Split-K: several blocks each compute part of one sum. Each block writes its partial sums to scratch, and a second
// kernel adds them in a fixed order. Atomics would not give the same bits on every run.
#pragma once

#include <bit>
#include <cstdint>
#include <weft/detail/cuda/access/packet.cuh>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/arch/global_memory.cuh>
#include <weft/detail/cuda/collective/warp.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>
#include <weft/detail/cuda/tuning/tuning.cuh>
#include <weft/detail/memory/buffer.hpp>

namespace weft::detail::device {

template <cuda_policy Policy, class Sum>
struct split_k_reduce_config {
  using tuning = typename tuning_for<Policy>::split_k_reduce;
  static constexpr int threads = tuning::threads;
  static constexpr int loads_in_flight = sizeof(Sum) <= 8 ? tuning::loads_in_flight : tuning::loads_in_flight_large;
};

// The splits that one thread adds: `first`, `first + stride`, and so on.
struct strided_slice {
  int first;
  int stride;
};

// A row-major array with a row for each split, and a column for each sum.
template <class Sum>
struct partial_sums {
  Sum* data;
  std::int64_t sums;

  __device__ Sum& operator()(std::int64_t split, std::int64_t i) const { return data[split * sums + i]; }

  // Adds one thread's slice of the first `splits` partial sums of sum `i`.
  template <int InFlight>
  [[nodiscard]] __device__ Sum thread_sum(std::int64_t i, std::int64_t splits, strided_slice slice) const {
    Sum sum = Sum();
    const Sum* next = device::opaque_address(data + slice.first * sums + i);
#pragma unroll 1
    for (auto remaining = static_cast<int>(splits) - slice.first; remaining > 0;) {
      Sum loaded[InFlight] = {};  // all loads are issued before any is used
#pragma unroll
      for (int p = 0; p < InFlight;
           ++p, remaining -= slice.stride, next = device::opaque_address(next + slice.stride * sums)) {
        if (remaining > 0) loaded[p] = *next;
      }
#pragma unroll
      for (const Sum& part : loaded) sum = sum + part;
    }
    return sum;
  }
};

// For each sum i, `1 << sharing_bits` threads each compute `partials.thread_sum(i, slice)`, and their total goes to the
// function that `partials.store_for(i)` returns. That may have a member `is_wanted`, which is false if no block has
// written partial sums for i. Unless `partials.reads_to_prepare()`, it is set up while the previous kernel still runs.
template <cuda_policy Policy, class Partials>
__global__ void __launch_bounds__(tuning_for<Policy>::split_k_reduce::threads,
                                  tuning_for<Policy>::split_k_reduce::min_blocks_per_sm)
    split_k_reduce(Partials partials, std::int64_t sums, int sharing_bits) {
  using Sum = typename Partials::Sum;
  using Config = split_k_reduce_config<Policy, Sum>;
  __shared__ packet<Sum, Config::threads> thread_sums;
  pdl_launch_dependents();
  const int sums_per_block = Config::threads >> sharing_bits;
  const std::int64_t index = block_id() * sums_per_block + (thread_id() & (sums_per_block - 1));
  const std::int64_t i = min(index, sums - 1);
  const strided_slice slice{(thread_id() << sharing_bits) / Config::threads, 1 << sharing_bits};
  if (partials.reads_to_prepare()) pdl_wait();
  const auto store = partials.store_for(i);
  bool is_wanted = index < sums;
  if constexpr (requires { store.is_wanted; }) is_wanted = is_wanted && store.is_wanted;
  pdl_wait();

  Sum sum = is_wanted ? partials.template thread_sum<Config::loads_in_flight>(i, slice) : Sum();
  if (sharing_bits > 0) {
    thread_sums[thread_id()] = sum;
    __syncthreads();
    if (slice.first > 0) return;
#pragma unroll 4
    for (int t = 1; t < slice.stride; ++t) sum = sum + thread_sums[t * sums_per_block + thread_id()];
  }
  if (is_wanted) store(sum);
}

// This is a programmatic dependent launch, so it must directly follow the kernel that writes the partial sums.
template <cuda_policy Policy, class Partials>
void reduce_partials(const Policy& policy, const Partials& partials, std::int64_t sums, std::int64_t splits) {
  using Config = split_k_reduce_config<Policy, typename Partials::Sum>;
  int threads_per_sum = 1;
  while (threads_per_sum < Config::tuning::max_threads_per_sum &&
         std::int64_t{threads_per_sum} * Config::loads_in_flight < splits)
    threads_per_sum *= 2;
  device::launch(policy, split_k_reduce<Policy, Partials>,
                 {.blocks = ceil_div(sums * threads_per_sum, Config::threads),
                  .threads = Config::threads,
                  .dependent_launch = true},
                 partials, sums, std::countr_zero(static_cast<unsigned>(threads_per_sum)));
}

// How k is split among blocks, for a product that has too few outputs to fill the GPU.
template <class Sum>
struct split_k_plan {
  std::int64_t count;
  std::int64_t k_per_split;   // the length of each split along k
  partial_sums<Sum> partial;  // null if there is one split
};

// What `split_k_reduce` needs to finish a split-K product.
template <class Total, class Epilogue>
struct split_k_partials : Epilogue {
  using Sum = Total;
  split_k_plan<Sum> splits;

  template <int InFlight>
  [[nodiscard]] __device__ Sum thread_sum(std::int64_t i, strided_slice slice) const {
    return splits.partial.template thread_sum<InFlight>(i, splits.count, slice);
  }
};

struct split_k_request {
  std::int64_t sums;
  std::int64_t k;
  std::int64_t wanted_splits;
  std::int64_t k_multiple;  // the length of a split is rounded up to a multiple of this
};

// Calls `product(splits)`, which must launch exactly one kernel. If there is one split, that kernel stores the results.
// Otherwise it writes partial sums, and a second kernel calls `epilogue.store_for(i)(total)` for each sum.
template <class Sum, cuda_policy Policy, class Epilogue, class Product>
void with_split_k(const Policy& policy, split_k_request request, const Epilogue& epilogue, const Product& product) {
  const auto k = max<std::int64_t>(request.k, 1);
  const std::int64_t k_per_split =
      round_up(ceil_div(k, max<std::int64_t>(request.wanted_splits, 1)), request.k_multiple);
  const std::int64_t count = ceil_div(k, k_per_split);
  const auto storage = detail::scratch<Sum>(policy, count > 1 ? count * request.sums : 0);
  const split_k_plan<Sum> splits{count, k_per_split, {storage.data(), request.sums}};
  product(splits);
  if (count > 1)
    device::reduce_partials(policy, split_k_partials<Sum, Epilogue>{epilogue, splits}, request.sums, count);
}

}  // namespace weft::detail::device
