// Chooses among the GPU's sorts of numbers. docs/sorting.md explains each, and which inputs it takes.
#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <type_traits>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/key_order.hpp>
#include <weft/detail/cuda/map/map.cuh>
#include <weft/detail/cuda/sort/counting_sort.cuh>
#include <weft/detail/cuda/sort/lsd_sort.cuh>
#include <weft/detail/cuda/sort/plan.cuh>
#include <weft/detail/cuda/sort/rank_merge.cuh>
#include <weft/detail/cuda/sort/rank_sort.cuh>
#include <weft/detail/cuda/sort/workspace.cuh>
#include <weft/detail/cuda/tuning/tuning.cuh>

namespace weft::detail {
namespace device {

template <class Items>
bool suits_one_leaf(std::int64_t n) {
  return n <= min(Items::tuning::rank_merge::min_items, device::leaf_capacity<Items>());
}

// The more passes a key would need, the longer the rank merge stays ahead.
template <class Items>
bool suits_rank_merge(const Items& items, std::int64_t n) {
  using Tuning = typename Items::tuning::rank_merge;
  const int per_sm = Tuning::max_items_per_sm + min(items.compared_digits(), 4) * Tuning::max_items_per_sm_and_byte;
  return n <= min<std::int64_t>(sm_count() * per_sm, Tuning::tiles * device::leaf_capacity<Items>());
}

// Whether the LSD sort should take an input that is too long for the rank merge, whatever its keys are.
template <class Items>
bool suits_lsd(const Items& items, std::int64_t n) {
  using Tuning = typename Items::tuning::lsd_sort;
  const int width = items.compared_width();
  const int passes = items.compared_digits();
  if (width > width_of<unsigned> || n > max_lsd_items) return false;
  if (passes > 2)
    return n <= sm_count() * (Items::has_reals ? Tuning::max_short_reals_per_sm : Tuning::max_short_items_per_sm);
  const bool is_slow_in_place = passes == 1 && width > Tuning::max_bits_in_place && Items::bytes >= 8;
  return !is_slow_in_place || n <= sm_count() * Tuning::max_items_in_place_per_sm;
}

template <cuda_policy Policy, class Items>
class radix_plan {
 public:
  radix_plan(const Policy& policy, const Items& items, length n, wanted_positions wanted)
      : policy_(policy), items_(items), n_(n) {
    if (rank_sort_plan<Policy, Items>::suits(items, n.bound)) {
      ranks_.emplace(policy, items, n);
    } else if (device::suits_one_leaf<Items>(n.bound)) {
      return;
    } else if (device::suits_rank_merge(items, n.bound)) {
      merge_.emplace(policy, items, n);
    } else if (device::suits_lsd(items, n.bound)) {
      lsd_.emplace(policy, items, n);
    } else {
      msd_.emplace(policy, items, n.bound, true, wanted);
      if (wanted.are_all() && device::may_fall_back(items, n.bound)) lsd_.emplace(policy, items, n, msd_->shape());
    }
  }

  void lay_out(scratch_layout& layout) {
    if (ranks_) ranks_->lay_out(layout);
    if (merge_) merge_->lay_out(layout);
    if (msd_) msd_->lay_out(layout);
    if (lsd_ && !msd_) lsd_->lay_out(layout);
    if (lsd_ && msd_) lsd_->lay_out_as_fallback(layout, msd_->state().items);
  }

  void run() const {
    if constexpr (Items::stable) {  // other keys that reach this plan are too wide for it
      if (ranks_) return ranks_->run();
    }
    if (merge_) return merge_->run();
    if (!msd_) return lsd_ ? lsd_->run() : device::sort_as_one_leaf(policy_, items_, n_);
    const auto fallback = lsd_ ? lsd_->state() : lsd_state<Items>{};
    msd_->start(n_, fallback);
    msd_->run(fallback);
  }

 private:
  Policy policy_;
  Items items_;
  length n_;
  std::optional<rank_sort_plan<Policy, Items>> ranks_;
  std::optional<rank_merge_plan<Policy, Items>> merge_;
  std::optional<lsd_plan<Policy, Items>> lsd_;
  std::optional<sort_workspace<Policy, Items>> msd_;
};

// Sorts keys of 8 or 16 bits that have no values or ties to keep.
template <cuda_policy Policy, class Items>
void sort_small_keys(const Policy& policy, const Items& items, length n) {
  if constexpr (sizeof(typename Items::key) == 2) {
    if (rank_sort_plan<Policy, Items>::suits(items, n.bound))
      return device::allocate_and_run(policy, rank_sort_plan(policy, items, n));
    if (device::suits_one_leaf<Items>(n.bound)) return device::sort_as_one_leaf(policy, items, n);
    if (device::suits_rank_merge(items, n.bound))
      return device::allocate_and_run(policy, rank_merge_plan(policy, items, n));
    // The counting sort takes long to clear and add up its 65,536 bins.
    if (n.bound < sm_count() * Items::tuning::lsd_sort::min_counted_keys_per_sm)
      return device::allocate_and_run(policy, lsd_plan(policy, items, n));
  } else if (n.bound <= device::leaf_capacity<Items>()) {
    return device::sort_as_one_leaf(policy, items, n);
  }
  device::counting_sort(policy, items.order, items.keys.original, n);
}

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

template <cuda_policy Policy, class Order, class Values>
auto items_of(Order order, typename Order::pattern* keys, Values values) {
  sort_items<tuning_for<Policy>, Order, std::remove_pointer_t<Values>> items{order, {keys}};
  if constexpr (std::is_pointer_v<Values>) items.values.original = values;
  if (Order::stable && order.mask != 0) items.unused_bits = std::countr_zero(order.mask);
  return items;
}

}  // namespace device

template <cuda_policy Policy, class Items, class Order>
void radix_sort(const Policy& policy, const Items& items, length n, Order order, wanted_positions wanted) {
  if (n.bound <= 1) return;
  device::with_key_patterns<Order>(policy, items.keys, n, [&](typename Order::pattern* keys) {
    if constexpr (!Order::stable && sizeof(*keys) <= 2) {
      device::sort_small_keys(policy, device::items_of<Policy>(order, keys, items.values), n);
    } else {
      // Only a stable ranking leaves the unwanted items in the same order on every run.
      const wanted_positions needed = Order::stable ? wanted : wanted_positions{};
      device::sort_with_values(policy, items.values, n, [&](auto values) {
        return device::radix_plan(policy, device::items_of<Policy>(order, keys, values), n, needed);
      });
    }
  });
}

}  // namespace weft::detail
