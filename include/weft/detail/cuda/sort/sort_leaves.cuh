// Sorts ranges that lie together and fit in one block: a short input, or segments of middling length.
#pragma once

#include <cstddef>
#include <cstdint>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/collective/search_merge_sort.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>
#include <weft/detail/cuda/sort/block_sort.cuh>
#include <weft/detail/cuda/sort/items.cuh>

namespace weft::detail::device {

// A leaf's position and length, packed into 64 bits.
class item_span {
 public:
  item_span() = default;
  __device__ item_span(std::int64_t begin, std::int64_t count) : word_(begin << count_bits | count) {}

  [[nodiscard]] __device__ std::int64_t begin() const { return word_ >> count_bits; }
  [[nodiscard]] __device__ int count() const { return static_cast<std::uint16_t>(word_); }

 private:
  static constexpr int count_bits = 16;
  std::int64_t word_;
};

struct leaf_list {
  item_span* leaves = nullptr;
  unsigned* count = nullptr;
  int capacity = 0;  // the items that each leaf can have; 0 if the list is not used
  std::int64_t max_leaves = 0;
};

template <class Items>
inline constexpr int leaf_rows = Items::tuning::sort_leaves::items_per_thread;

template <class Items>
inline constexpr int max_leaf_threads = Items::staged_bytes > sizeof(unsigned)
                                            ? Items::tuning::sort_leaves::wide_threads
                                            : Items::tuning::sort_leaves::threads;

template <class Items>
using whole_block_sorter = block_sorter<Items, whole_block, leaf_rows<Items>>;

template <class Items>
__device__ void sort_leaf(const Items& items, item_span leaf, item_span next, bool is_whole_input, bool to_spare) {
  constexpr int rows = leaf_rows<Items>;
  const warp_striped<rows> striped(leaf.count());
  const whole_block_sorter<Items> sorter(items, striped, leaf.count(), is_whole_input);
  typename Items::key keys[rows];
  striped.load(items.keys.original + leaf.begin(), leaf.count(), keys);
  __syncthreads();  // other warps may still read the previous leaf from shared memory
  if (volatile_thread_id() == 0) {
    if constexpr (Items::has_values) device::prefetch_items(items.values.original + leaf.begin(), leaf.count());
    device::prefetch_items(items.keys.original + next.begin(), next.count());
  }
  sorter.sort(keys);

  [[maybe_unused]] typename Items::value values[rows];
  if constexpr (Items::has_values) striped.load(items.values.original + leaf.begin(), leaf.count(), values);
  __syncthreads();
  sorter.write(items, items.keys.select(to_spare) + leaf.begin(), leaf.count());
  if constexpr (Items::has_values) {
    __syncthreads();  // the values overwrite the keys in shared memory
    sorter.stage(values);
    __syncthreads();
    sorter.write(items, items.values.select(to_spare) + leaf.begin(), leaf.count());
  }
}

// For a leaf with a thread for each item. `sort_leaf` would leave it to one or two warps, which is quicker
// only if it sorts the keys themselves as words.
template <class Items>
__device__ void sort_short_leaf(const Items& items, item_span leaf) {
  const int index = min(thread_id(), leaf.count() - 1);
  const auto key = items.keys.original[leaf.begin() + index];
  [[maybe_unused]] typename Items::value value{};
  if constexpr (Items::has_values) value = items.values.original[leaf.begin() + index];
  const int rank = device::search_merge_sort(items.order(key), leaf.count(),
                                             &dynamic_shared<typename Items::ordered_bits>(), by_value{});
  if (thread_id() >= leaf.count()) return;
  items.keys.original[leaf.begin() + rank] = key;
  if constexpr (Items::has_values) items.values.original[leaf.begin() + rank] = value;
}

// A persistent kernel with a grid-stride loop over the list. Without a list, each block takes one tile of the `whole`
// input, and if there are several, writes it to the spare buffer.
template <cuda_policy Policy, class Items>
__global__ void __launch_bounds__(max_leaf_threads<Items>)
    sort_leaves(const __grid_constant__ Items items, leaf_list list, length whole) {
  pdl_wait();
  pdl_launch_dependents();
  const bool is_listed = list.leaves != nullptr;
  const unsigned count = is_listed ? *list.count : 0;
  const auto leaf_at = [&](unsigned i) { return i < count ? list.leaves[i] : item_span{}; };
  const int first = static_cast<int>(blockIdx.x) * list.capacity;
  item_span leaf = is_listed ? leaf_at(blockIdx.x)
                             : item_span(first, clamp(static_cast<int>(whole.read()) - first, 0, list.capacity));
  for (unsigned i = blockIdx.x + gridDim.x; leaf.count() > 0; i += gridDim.x) {
    const item_span next = leaf_at(i);
    if (Items::carries_index && is_listed && leaf.count() <= thread_count()) {
      device::sort_short_leaf(items, leaf);
    } else {
      device::sort_leaf(items, leaf, next, !is_listed, !is_listed && gridDim.x > 1);
    }
    leaf = next;
  }
}

// Sorts an input with a thread for each item, which counts the items that belong before its own.
template <cuda_policy Policy, class Items>
__global__ void sort_by_ranks(Items items, length n) {
  auto* const ordered = &dynamic_shared<typename Items::ordered_bits>();
  const auto count = static_cast<int>(n.read());
  const int index = thread_id();
  typename Items::key key{};
  [[maybe_unused]] typename Items::value value{};
  if (index < count) {
    key = items.keys.original[index];
    if constexpr (Items::has_values) value = items.values.original[index];
  }
  const auto mine = ordered[index] = items.order(key);
  __syncthreads();
  if (index >= count) return;
  int rank = 0;
#pragma unroll 4
  for (int i = 0; i < count; ++i) rank += (i < index ? ordered[i] <= mine : ordered[i] < mine) ? 1 : 0;
  items.keys.original[rank] = key;
  if constexpr (Items::has_values) items.values.original[rank] = value;
}

// How many items a leaf can have in a block of up to `threads`, within the current GPU's shared memory.
template <class Items>
int leaf_capacity(int threads = max_leaf_threads<Items>) {
  while (whole_block_sorter<Items>::shared_bytes(threads) > shared_limit()) threads -= warp_size;
  return threads * leaf_rows<Items>;
}

template <cuda_policy Policy, class Items>
void launch_leaves(const Policy& policy, const Items& items, const leaf_list& list, length whole = {}) {
  if (list.capacity == 0) return;
  const auto threads = static_cast<int>(round_up(ceil_div(list.capacity, leaf_rows<Items>), warp_size));
  const bool is_listed = list.leaves != nullptr;
  const std::int64_t blocks = is_listed ? sm_count() * (max_leaf_threads<Items> / threads) : list.max_leaves;
  device::launch(policy, sort_leaves<Policy, Items>,
                 {std::min(list.max_leaves, blocks), threads,
                  static_cast<std::size_t>(whole_block_sorter<Items>::shared_bytes(threads)), is_listed},
                 items, list, whole);
}

// An input that fits one leaf needs one launch, and no scratch.
template <cuda_policy Policy, class Items>
void sort_as_one_leaf(const Policy& policy, const Items& items, length n) {
  if (n.bound > Items::tuning::sort_leaves::max_ranked_items)
    return device::launch_leaves(policy, items, leaf_list{.capacity = static_cast<int>(n.bound), .max_leaves = 1}, n);
  const auto threads = static_cast<int>(round_up(n.bound, warp_size));
  device::launch(policy, sort_by_ranks<Policy, Items>, {1, threads, threads * sizeof(typename Items::ordered_bits)},
                 items, n);
}

}  // namespace weft::detail::device
