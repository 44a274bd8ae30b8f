// Lists the leaves by size, and launches the block-level sort once for each list, with blocks of that size.
#pragma once

#include <cstddef>
#include <cstdint>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>
#include <weft/detail/cuda/sort/block_sort.cuh>

namespace weft::detail::device {

enum leaf_size : std::uint8_t { tiny_leaf, small_leaf, medium_leaf, large_leaf, huge_leaf, leaf_sizes };

template <class Tuning>
constexpr int leaf_threads(int size) {
  constexpr int threads[leaf_sizes] = {Tuning::tiny_threads, Tuning::small_threads, Tuning::medium_threads,
                                       Tuning::large_threads, Tuning::huge_threads};
  return threads[size];
}

// How many items a leaf of this size can have, within the current GPU's shared memory.
template <class Items>
int leaf_capacity(int size) {
  const auto room = static_cast<std::size_t>(shared_limit());
  int threads = device::leaf_threads<typename Items::tuning::block_sort>(size);
  while (block_sorter<Items>::shared_bytes(threads) > room) threads -= warp_size;
  return threads * word_sorter::rows;
}

struct leaf_list {
  item_span* leaves = nullptr;
  unsigned* count = nullptr;
  int capacity = 0;  // the items that each leaf can have; 0 if the list is not used
  std::int64_t max_leaves = 0;
};

struct leaf_lists {
  leaf_list by_size[leaf_sizes];

  // A leaf that is too large for all lists is ignored.
  __device__ void add(item_span leaf) const {
#pragma unroll
    for (const leaf_list& list : by_size) {
      if (leaf.count() > list.capacity) continue;
      const unsigned slot = atomicAdd(list.count, 1U);
      if (slot < list.max_leaves) list.leaves[slot] = leaf;  // only overlapping segments can overfill a list
      return;
    }
  }
};

// A persistent kernel with a grid-stride loop over the list. Without a list, the `whole` input is the only leaf.
template <cuda_policy Policy, class Items>
__global__ void __launch_bounds__(Items::tuning::block_sort::huge_threads)
    sort_leaves(Items items, leaf_list list, length whole) {
  pdl_wait();
  pdl_launch_dependents();
  const bool listed = list.leaves != nullptr;
  const unsigned count = listed ? *list.count : 0;
  // The list is read from its end, because the leaves that were written last may still be in L2.
  const auto leaf_at = [&](unsigned i) { return i < count ? list.leaves[count - 1 - i] : item_span{}; };
  item_span leaf = listed ? leaf_at(blockIdx.x) : item_span(0, whole.read(), false);
  for (unsigned i = blockIdx.x + gridDim.x; leaf.count() > 0; i += gridDim.x) {
    block_sorter<Items>(items, leaf).run(leaf_at(i));
    leaf = block_sorter<Items>::next_leaf();
  }
}

template <cuda_policy Policy, class Items>
void launch_leaves(const Policy& policy, const Items& items, const leaf_list& list, length whole = {}) {
  if (list.capacity == 0) return;
  const auto threads = static_cast<int>(round_up(ceil_div(list.capacity, word_sorter::rows), warp_size));
  const std::int64_t persistent_blocks = sm_count() * (Items::tuning::block_sort::threads_per_sm / threads);
  device::launch(policy, sort_leaves<Policy, Items>,
                 {std::min(list.max_leaves, persistent_blocks), threads, block_sorter<Items>::shared_bytes(threads),
                  list.leaves != nullptr},
                 items, list, whole);
}

// An input that fits one leaf needs one launch, and no scratch.
template <cuda_policy Policy, class Items>
void sort_as_one_leaf(const Policy& policy, const Items& items, length n) {
  device::launch_leaves(policy, items, {.capacity = static_cast<int>(n.bound), .max_leaves = 1}, n);
}

}  // namespace weft::detail::device
