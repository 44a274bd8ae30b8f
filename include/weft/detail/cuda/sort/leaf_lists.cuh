// Leaves wait in lists by their size, and each list gets a launch with blocks of that size.
#pragma once

#include <cstddef>
#include <cstdint>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/runtime/launch.cuh>
#include <weft/detail/cuda/sort/leaf.cuh>

namespace weft::detail::device {

enum leaf_size : std::uint8_t { tiny_leaf, small_leaf, medium_leaf, large_leaf, huge_leaf, leaf_sizes };

// Measured on an H100 80GB HBM3. Three medium blocks on a processor hide each other's barriers best.
inline constexpr int leaf_threads[leaf_sizes] = {32, 128, 320, 512, leaf_tuning::most_threads};

// The most items that a leaf of this size can have on this GPU.
template <class Items>
int leaf_capacity(int size) {
  const auto room = static_cast<std::size_t>(shared_limit());
  int threads = leaf_threads[size];
  while (leaf_sorter<Items>::shared_bytes(threads) > room) threads -= warp_size;
  return threads * word_sorter::rows;
}

struct leaf_list {
  piece* leaves = nullptr;
  unsigned* count = nullptr;
  int capacity = 0;  // of each leaf; 0 if the list is not used
  std::int64_t most_leaves = 0;
};

struct leaf_lists {
  leaf_list by_size[leaf_sizes];

  // A leaf that is too large for all lists is ignored.
  __device__ void add(piece leaf) const {
#pragma unroll
    for (const leaf_list& list : by_size) {
      if (leaf.count() > list.capacity) continue;
      const unsigned slot = atomicAdd(list.count, 1U);
      if (slot < list.most_leaves) list.leaves[slot] = leaf;  // only segments that overlap can be too many
      return;
    }
  }
};

// With no list, the one leaf is the `whole` input.
template <cuda_policy Policy, class Items>
__global__ void __launch_bounds__(leaf_tuning::most_threads) sort_leaves(Items items, leaf_list list, length whole) {
  await_previous_kernel();
  allow_next_kernel();
  const bool listed = list.leaves != nullptr;
  const unsigned count = listed ? *list.count : 0;
  // From the end, since what was written last may still be in L2.
  const auto leaf_at = [&](unsigned i) { return i < count ? list.leaves[count - 1 - i] : piece{}; };
  piece leaf = listed ? leaf_at(blockIdx.x) : piece(0, whole.read(), false);
  for (unsigned i = blockIdx.x + gridDim.x; leaf.count() > 0; i += gridDim.x) {
    leaf_sorter<Items>(items, leaf).run(leaf_at(i));
    leaf = leaf_sorter<Items>::next_leaf();
  }
}

template <cuda_policy Policy, class Items>
void launch_leaves(const Policy& policy, const Items& items, const leaf_list& list, length whole = {}) {
  if (list.capacity == 0) return;
  const auto threads = static_cast<int>(round_up(ceil_div(list.capacity, word_sorter::rows), warp_size));
  const std::int64_t resident = sm_count() * (leaf_tuning::most_threads / threads);
  device::launch(policy, sort_leaves<Policy, Items>,
                 {std::min(list.most_leaves, resident), threads, leaf_sorter<Items>::shared_bytes(threads),
                  list.leaves != nullptr},
                 items, list, whole);
}

// An input that fits one leaf needs one launch, and no scratch.
template <cuda_policy Policy, class Items>
void sort_as_one_leaf(const Policy& policy, const Items& items, length n) {
  device::launch_leaves(policy, items, {.capacity = static_cast<int>(n.bound), .most_leaves = 1}, n);
}

}  // namespace weft::detail::device
