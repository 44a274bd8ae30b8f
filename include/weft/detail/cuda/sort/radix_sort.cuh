// The GPU's MSD radix sort. It partitions the keys from the most significant end until each bucket fits in shared
// memory, and a block-level sort finishes each bucket there. docs/sorting.md explains the method.
#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/key_order.hpp>
#include <weft/detail/cuda/map/map.cuh>
#include <weft/detail/cuda/sort/counting_sort.cuh>
#include <weft/detail/cuda/sort/plan.cuh>
#include <weft/detail/cuda/sort/workspace.cuh>
#include <weft/detail/cuda/tuning/tuning.cuh>

namespace weft::detail {
namespace device {

// Zeroes the workspace's counters, and enters the whole input as the only segment or the only leaf.
template <class Job>
struct start_sort {
  Job job;
  length n;
  uint4* words;

  __device__ void operator()(std::int64_t i) const {
    words[i] = {};
    const std::int64_t count = n.read();
    const leaf_list& largest = job.leaves.by_size[job.max_leaf_size];
    if (static_cast<void*>(words + i) == job.first_segments && count > job.leaf_capacity) {
      job.queue[0] = {0, count, {0, job.items.order.mask}, 0, false};
      *job.first_segments = 1;
    } else if (static_cast<void*>(words + i) == largest.count && count > 0 && count <= job.leaf_capacity) {
      largest.leaves[0] = item_span(0, count, false);
      *largest.count = 1;
    }
  }
};

template <cuda_policy Policy, class Items, int Ways>
class radix_plan {
 public:
  radix_plan(const Policy& policy, const Items& items, length n, wanted_positions wanted)
      : policy_(policy), n_(n), workspace_(policy, items, n.bound, leaves_for(n.bound), 1, wanted) {}

  void lay_out(scratch_layout& layout) {
    if (!fits_one_leaf()) workspace_.lay_out(layout);
  }

  void run() const {
    if (fits_one_leaf()) return device::sort_as_one_leaf(policy_, workspace_.job().items, n_);
    using Job = typename sort_workspace<Policy, Items, Ways>::job_type;
    detail::for_each_index(policy_, {workspace_.count_to_zero()},
                           start_sort<Job>{workspace_.job(), n_, workspace_.words_to_zero()});
    workspace_.partition_and_sort_leaves();
  }

 private:
  static leaf_choice leaves_for(std::int64_t n) {
    using Tuning = typename Items::tuning::radix_sort;
    if (n <= Tuning::large_leaf_keys_per_sm * sm_count()) return {large_leaf, large_leaf, large_leaf};
    if (n <= Tuning::huge_leaf_keys_per_sm * sm_count()) return {huge_leaf, huge_leaf, huge_leaf};
    return {medium_leaf, medium_leaf, huge_leaf};
  }

  [[nodiscard]] bool fits_one_leaf() const { return n_.bound <= device::leaf_capacity<Items>(huge_leaf); }

  Policy policy_;
  length n_;
  sort_workspace<Policy, Items, Ways> workspace_;
};

// Calls `sort` with a pointer to the keys' bit patterns. Keys that are not contiguous are copied out and back.
template <class Order, cuda_policy Policy, class Keys, class Sort>
void with_key_patterns(const Policy& policy, const Keys& keys, length n, Sort sort) {
  if constexpr (std::is_pointer_v<Keys>) {
    sort(reinterpret_cast<typename Order::pattern*>(keys));
  } else {
    const auto copy = detail::scratch<value_t<Keys>>(policy, n.bound);
    detail::map(policy, keys, copy.data(), n);
    sort(reinterpret_cast<typename Order::pattern*>(copy.data()));
    detail::map(policy, copy.data(), keys, n);
  }
}

template <cuda_policy Policy, class Order>
sort_items<tuning_for<Policy>, Order, none> items_of(Order order, typename Order::pattern* keys, none /*values*/) {
  return {order, {keys}};
}

template <cuda_policy Policy, class Order, class Value>
sort_items<tuning_for<Policy>, Order, Value> items_of(Order order, typename Order::pattern* keys, Value* values) {
  return {order, {keys}, {values}};
}

template <int Ways, cuda_policy Policy, class Order, class Values>
void sort_by_partitioning(const Policy& policy, Order order, typename Order::pattern* keys, const Values& values,
                          length n, wanted_positions wanted) {
  device::sort_with_values(policy, values, n, [&](auto moved) {
    const auto items = device::items_of<Policy>(order, keys, moved);
    return radix_plan<Policy, std::remove_const_t<decltype(items)>, Ways>(policy, items, n, wanted);
  });
}

// Two passes resolve 16 bits. After them, 32-bit keys without values or ties to keep lie in narrow segments.
template <class Order>
concept may_need_three_passes = sizeof(typename Order::pattern) >= (Order::stable ? 4 : 8);

inline bool can_partition_wide() { return shared_limit() >= wide_shared_bytes; }

template <class Tuning, may_need_three_passes Order>
bool wide_partition_saves_a_pass(Order order, std::int64_t n, wanted_positions wanted) {
  constexpr std::int64_t full_leaf = std::int64_t{Tuning::block_sort::huge_threads} * word_sorter::rows;
  constexpr std::int64_t max_in_two_passes = (full_leaf - Tuning::radix_sort::leaf_margin_keys) * radix * radix;
  return n > max_in_two_passes && std::popcount(order.mask) > 2 * digit_bits && wanted.are_all() &&
         can_partition_wide();
}

}  // namespace device

template <cuda_policy Policy, class Items, class Order>
void radix_sort(const Policy& policy, const Items& items, length n, Order order, wanted_positions wanted) {
  if (n.bound <= 1) return;
  device::with_key_patterns<Order>(policy, items.keys, n, [&](typename Order::pattern* keys) {
    if constexpr (!Order::stable && sizeof(*keys) <= 2) {
      const auto plain = device::items_of<Policy>(order, keys, items.values);
      const bool fits = n.bound <= device::leaf_capacity<std::remove_const_t<decltype(plain)>>(device::huge_leaf);
      fits ? device::sort_as_one_leaf(policy, plain, n) : device::counting_sort(policy, order, keys, n);
    } else {
      if constexpr (device::may_need_three_passes<Order>) {
        if (device::wide_partition_saves_a_pass<device::tuning_for<Policy>>(order, n.bound, wanted))
          return device::sort_by_partitioning<device::wide_ways>(policy, order, keys, items.values, n, wanted);
      }
      device::sort_by_partitioning<radix>(policy, order, keys, items.values, n, wanted);
    }
  });
}

}  // namespace weft::detail
