// Sums that several blocks share. Each block writes its part to a plane of its own, and a second kernel adds the planes
// in a fixed order: atomics would not give the same bits.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/access/packet.cuh>
#include <weft/detail/cuda/collective/warp.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>
#include <weft/detail/memory/buffer.hpp>

namespace weft::detail::device {

inline constexpr int plane_threads = 256;

template <class Sum>
inline constexpr int parts_per_thread = sizeof(Sum) <= 8 ? 16 : 8;

// The threads that add up one sum take its parts in turn.
struct turn {
  int first;
  int step;
};

template <class Sum>
struct planes {
  Sum* data;
  std::int64_t items;  // in each

  __device__ Sum& operator()(std::int64_t plane, std::int64_t i) const { return data[plane * items + i]; }

  [[nodiscard]] __device__ Sum share_of(std::int64_t i, std::int64_t count, turn mine) const {
    Sum sum = Sum();
    const Sum* next = data + mine.first * items + i;
#pragma unroll 1
    for (auto left = static_cast<int>(count) - mine.first; left > 0;) {
      Sum parts[parts_per_thread<Sum>] = {};  // all loads start before any is used
#pragma unroll
      for (int p = 0; p < parts_per_thread<Sum>;
           ++p, left -= mine.step, next = device::as_it_stands(next + mine.step * items)) {
        if (left > 0) parts[p] = *next;
      }
#pragma unroll
      for (const Sum& part : parts) sum = sum + part;
    }
    return sum;
  }
};

// `sharers` threads, a power of two, each get `parts.share_of(i, turn)`. Their total goes to `parts.store(i, sum)`.
template <cuda_policy Policy, class Parts>
__global__ void __launch_bounds__(plane_threads) add_shares(Parts parts, std::int64_t items, int sharers) {
  using Sum = typename Parts::Sum;
  __shared__ packet<Sum, plane_threads> shares;
  const int across = plane_threads / sharers;
  const std::int64_t i = block_id() * across + thread_id() % across;
  allow_next_kernel();
  await_previous_kernel();

  Sum sum = i < items ? parts.share_of(i, {thread_id() / across, sharers}) : Sum();
  shares[thread_id()] = sum;
  __syncthreads();
  if (thread_id() >= across || i >= items) return;
  for (int s = 1; s < sharers; ++s) sum = sum + shares[s * across + thread_id()];
  parts.store(i, sum);
}

// Must come straight after the kernel that writes the parts.
template <cuda_policy Policy, class Parts>
void add_parts(const Policy& policy, const Parts& parts, std::int64_t items, std::int64_t parts_per_item) {
  int sharers = 1;
  while (sharers < warp_size && std::int64_t{sharers} * parts_per_thread<typename Parts::Sum> < parts_per_item)
    sharers *= 2;
  device::launch(
      policy, add_shares<Policy, Parts>,
      {.blocks = ceil_div(items * sharers, plane_threads), .threads = plane_threads, .dependent_launch = true}, parts,
      items, sharers);
}

// A product with few outputs cannot fill the GPU, so the depth of its sums is split among blocks.
template <class Sum>
struct depth_splits {
  std::int64_t count;
  std::int64_t depth;   // of each
  planes<Sum> partial;  // null if there is one split
};

template <class Total, class Store>
struct parts_by_split {
  using Sum = Total;
  depth_splits<Sum> splits;
  Store store;

  [[nodiscard]] __device__ Sum share_of(std::int64_t i, turn mine) const {
    if constexpr (requires { store.wants(i); }) {
      if (!store.wants(i)) return Sum();  // nothing wrote its parts
    }
    return splits.partial.share_of(i, splits.count, mine);
  }
};

struct split_request {
  std::int64_t sums;
  std::int64_t depth;
  std::int64_t wanted_splits;
  std::int64_t granule;  // which divides the depth of a split
};

// `product(splits)` must queue one kernel, which stores the sums itself if there is one split. Otherwise
// `store(i, sum)` follows.
template <class Sum, cuda_policy Policy, class Store, class Product>
void with_split_sums(const Policy& policy, split_request request, const Store& store, const Product& product) {
  const auto depth = max<std::int64_t>(request.depth, 1);
  const std::int64_t each = round_up(ceil_div(depth, max<std::int64_t>(request.wanted_splits, 1)), request.granule);
  const std::int64_t count = ceil_div(depth, each);
  const auto storage = detail::scratch<Sum>(policy, count > 1 ? count * request.sums : 0);
  const depth_splits<Sum> splits{count, each, {storage.data(), request.sums}};
  product(splits);
  if (count > 1) device::add_parts(policy, parts_by_split<Sum, Store>{splits, store}, request.sums, count);
}

}  // namespace weft::detail::device
