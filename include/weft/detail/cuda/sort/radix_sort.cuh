// The GPU's sort of numbers: split from the most significant end until the pieces fit in shared memory, and finish
// each there. docs/sorting.md explains the method.
#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/key_order.hpp>
#include <weft/detail/cuda/map/map.cuh>
#include <weft/detail/cuda/sort/counting.cuh>
#include <weft/detail/cuda/sort/plan.cuh>
#include <weft/detail/cuda/sort/workspace.cuh>

namespace weft::detail {
namespace device {

// Zeroes the workspace, except that it starts with the whole input as its only segment or leaf.
template <class Job>
struct start_sort {
  Job job;
  length n;
  uint4* words;

  __device__ void operator()(std::int64_t i) const {
    words[i] = {};
    const std::int64_t count = n.read();
    const leaf_list& largest = job.leaves.by_size[job.largest_size];
    if (static_cast<void*>(words + i) == job.first_segments && count > job.leaf_capacity) {
      job.queue[0] = {0, count, {0, job.items.order.kept}, 0, false};
      *job.first_segments = 1;
    } else if (static_cast<void*>(words + i) == largest.count && count > 0 && count <= job.leaf_capacity) {
      largest.leaves[0] = piece(0, count, false);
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
    workspace_.split_and_finish();
  }

 private:
  // While one round of splitting is enough, a launch for each size would cost more than it saves.
  static leaf_choice leaves_for(std::int64_t n) {
    if (n <= 600'000) return {large_leaf, large_leaf, large_leaf};
    if (n <= 4'000'000) return {huge_leaf, huge_leaf, huge_leaf};
    return {medium_leaf, medium_leaf, huge_leaf};
  }

  [[nodiscard]] bool fits_one_leaf() const { return n_.bound <= device::leaf_capacity<Items>(huge_leaf); }

  Policy policy_;
  length n_;
  sort_workspace<Policy, Items, Ways> workspace_;
};

// Calls `sort(patterns)` with a pointer to the keys' bits.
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

template <class Order>
sort_items<Order, none> items_of(Order order, typename Order::pattern* keys, none /*values*/) {
  return {order, {keys}};
}

template <class Order, class Value>
sort_items<Order, Value> items_of(Order order, typename Order::pattern* keys, Value* values) {
  return {order, {keys}, {values}};
}

template <int Ways, cuda_policy Policy, class Order, class Values>
void sort_by_splitting(const Policy& policy, Order order, typename Order::pattern* keys, const Values& values, length n,
                       wanted_positions wanted) {
  device::sort_with_values(policy, values, n, [&](auto moved) {
    const auto items = device::items_of(order, keys, moved);
    return radix_plan<Policy, std::remove_const_t<decltype(items)>, Ways>(policy, items, n, wanted);
  });
}

// Two rounds settle 16 bits, and leave 32-bit keys alone in narrow segments.
template <class Order>
concept may_need_three_rounds = sizeof(typename Order::pattern) >= (Order::stable ? 4 : 8);

inline bool can_split_wide() { return shared_limit() >= split_tuning::wide_shared_bytes; }

template <may_need_three_rounds Order>
bool wide_split_saves_a_round(Order order, std::int64_t n, wanted_positions wanted) {
  constexpr std::int64_t full_leaf = std::int64_t{leaf_threads[huge_leaf]} * word_sorter::rows;
  constexpr std::int64_t by_chance = 400;  // three standard deviations of such a bucket's size
  constexpr std::int64_t most_in_two_rounds = (full_leaf - by_chance) * radix * radix;
  return n > most_in_two_rounds && std::popcount(order.kept) > 2 * digit_bits && wanted.are_all() && can_split_wide();
}

}  // namespace device

template <cuda_policy Policy, class Items, class Order>
void radix_sort(const Policy& policy, const Items& items, length n, Order order, wanted_positions wanted) {
  if (n.bound <= 1) return;
  device::with_key_patterns<Order>(policy, items.keys, n, [&](typename Order::pattern* keys) {
    if constexpr (!Order::stable && sizeof(*keys) <= 2) {
      const auto plain = device::items_of(order, keys, items.values);
      const bool fits = n.bound <= device::leaf_capacity<std::remove_const_t<decltype(plain)>>(device::huge_leaf);
      fits ? device::sort_as_one_leaf(policy, plain, n) : device::counting_sort(policy, order, keys, n);
    } else {
      if constexpr (device::may_need_three_rounds<Order>) {
        constexpr int wide = device::split_tuning::wide_ways;
        if (device::wide_split_saves_a_round(order, n.bound, wanted))
          return device::sort_by_splitting<wide>(policy, order, keys, items.values, n, wanted);
      }
      device::sort_by_splitting<radix>(policy, order, keys, items.values, n, wanted);
    }
  });
}

}  // namespace weft::detail
