// A product with few outputs cannot fill the GPU, so its sums are split among blocks. Each split writes its own
// plane of partial sums, and a second kernel adds the planes in a fixed order: atomics would not give the same bits.
#pragma once

#include <cstdint>
#include <weft/backend/cuda/launch.cuh>
#include <weft/backend/cuda/warp.cuh>
#include <weft/linalg/matrix_ref.hpp>
#include <weft/memory/buffer.hpp>

namespace weft::detail::device {

// Where the blocks of a product send their sums, and which part of the depth each one takes.
template <real T>
struct split_output {
  epilogue<T> finish;
  std::int64_t depth_per_split;
  std::int64_t plane_items;

  [[nodiscard]] __device__ epilogue<T> of_split(std::int64_t split) const {
    epilogue<T> mine = finish;
    mine.out.data += split * plane_items;
    return mine;
  }
};

inline constexpr int plane_threads = 256;

// `sharers` threads, a power of two, add up each element.
template <cuda_policy Policy, real T>
__global__ void __launch_bounds__(plane_threads)
    add_planes(const T* planes, int splits, int sharers, epilogue<T> finish) {
  __shared__ T partial[plane_threads];
  const int across = plane_threads / sharers;
  const std::int64_t items = finish.out.rows * finish.out.cols;
  const std::int64_t i = block_id() * across + thread_id() % across;
  await_previous_kernel();

  T sum = 0;
  if (i < items) {
#pragma unroll 8
    for (int split = thread_id() / across; split < splits; split += sharers) sum += planes[split * items + i];
  }
  partial[thread_id()] = sum;
  __syncthreads();
  if (thread_id() >= across || i >= items) return;
  for (int s = 1; s < sharers; ++s) sum += partial[s * across + thread_id()];
  finish(i / finish.out.cols, i % finish.out.cols, sum);
}

// Calls `product(splits, output)`, which must queue one kernel. Splits are multiples of `granule` deep.
template <cuda_policy Policy, real T, class Product>
void with_split_sums(const Policy& policy, epilogue<T> finish, std::int64_t depth, std::int64_t wanted_splits,
                     std::int64_t granule, Product product) {
  const std::int64_t depth_per_split = round_up(ceil_div(depth, wanted_splits < 1 ? 1 : wanted_splits), granule);
  const std::int64_t splits = ceil_div(depth, depth_per_split);
  if (splits == 1) {
    product(splits, split_output<T>{finish, depth_per_split, 0});
    return;
  }
  const std::int64_t items = finish.out.rows * finish.out.cols;
  const auto planes = detail::scratch<T>(policy, splits * items);
  const matrix_ref<T> first_plane{planes.data(), finish.out.rows, finish.out.cols, finish.out.cols, 1};
  product(splits, split_output<T>{{T{1}, {}, first_plane}, depth_per_split, items});

  constexpr int planes_per_thread = 8;
  int sharers = 1;
  while (sharers < warp_size && std::int64_t{sharers} * planes_per_thread < splits) sharers *= 2;
  launch(policy, add_planes<Policy, T>,
         {.blocks = ceil_div(items * sharers, plane_threads), .threads = plane_threads, .early = true}, planes.data(),
         static_cast<int>(splits), sharers, finish);
}

}  // namespace weft::detail::device
