// Top-k for any k. The maxima of groups of keys narrow a long input down to the k best groups. Numbers are then chosen
// by radix select, and only those are sorted. Other keys take a partial sort in the place of each selection.
#pragma once

#include <bit>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <weft/detail/core/ordering.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/memory/device_memory.hpp>
#include <weft/detail/cuda/scan/scan.cuh>
#include <weft/detail/cuda/segments/offsets.cuh>
#include <weft/detail/cuda/top_k/group_maxima.cuh>
#include <weft/detail/cuda/top_k/radix_select.cuh>
#include <weft/detail/memory/buffer.hpp>
#include <weft/detail/sort/methods.hpp>

namespace weft::detail::device {

template <class Less>
struct reversed_order {
  Less less;
  __device__ bool operator()(const typename Less::key& a, const typename Less::key& b) const { return less(b, a); }
};

// Returns the reverse of the caller's order. `less` is that order as the kernels call it.
template <class Compare, class Less>
auto greatest_first([[maybe_unused]] const Compare& compare, [[maybe_unused]] const Less& less) {
  if constexpr (column_order<Compare, typename Less::key>) {
    return detail::opposite_order<typename Less::key>(compare);
  } else {
    return reversed_order<Less>{less};
  }
}

// Holds copies of keys, with their positions if the caller wants those, and sorts them by `Order`, which puts the
// greatest first.
template <cuda_policy Policy, class Key, class Order, bool HasPositions>
class candidate_sorter {
 public:
  candidate_sorter(const Policy& policy, std::int64_t n, const Order& order)
      : policy_(policy),
        order_(order),
        keys_(detail::scratch<Key>(policy, n)),
        positions_(detail::scratch<std::int64_t>(policy, HasPositions ? n : 0)) {}

  [[nodiscard]] Key* keys() const { return keys_.data(); }
  [[nodiscard]] std::int64_t* positions() const { return positions_.data(); }

  template <class Keys, class Positions = iota_view<std::int64_t>>
  void fill(const Keys& from, length n, const Positions& at = {0}) const {
    detail::map(policy_, from, keys(), n);
    if constexpr (HasPositions) detail::map(policy_, at, positions(), n);
  }

  template <class Scope>
  void sort(const Scope& scope, length n) const {
    if constexpr (HasPositions) {
      detail::sort_items<true>(policy_, scope, columns{keys(), positions()}, n, order_);
    } else {
      detail::sort_items<true>(policy_, scope, columns{keys()}, n, order_);
    }
  }

 private:
  Policy policy_;
  Order order_;
  buffer<Key, device_memory> keys_;
  buffer<std::int64_t, device_memory> positions_;
};

// A group size near the square root of `keys / k` makes the two sorts about equally long.
template <class Tuning>
int group_size(std::int64_t keys, std::int64_t k) {
  const auto root = static_cast<unsigned>(std::sqrt(static_cast<double>(keys) / static_cast<double>(k)));
  return static_cast<int>(std::bit_floor(clamp(root, 8U, unsigned{Tuning::max_large_k_group_keys})));
}

// Counts a group in the high half of a word if its maximum is above the k-th greatest, and in the low half if it ties.
template <class Less>
struct count_by_threshold {
  using accessor_result = std::uint64_t;
  const typename Less::key* threshold;
  Less less;

  __device__ std::uint64_t operator()(accessor /*accessor*/, const typename Less::key& maximum) const {
    return less(*threshold, maximum) ? std::uint64_t{1} << 32 : less(maximum, *threshold) ? 0 : 1;
  }
};

// Lists the k best groups in ascending order, given the inclusive scan of those counts. Of ties, the first are chosen.
struct list_best_group {
  const std::uint64_t* counts;
  std::int64_t groups;
  std::int64_t k;
  unsigned* chosen;

  __device__ void operator()(std::int64_t group) const {
    const std::int64_t wanted_ties = k - static_cast<std::int64_t>(counts[groups - 1] >> 32);
    const auto chosen_through = [&](std::int64_t last) {
      const std::uint64_t both = last < 0 ? 0 : counts[last];
      return static_cast<std::int64_t>(both >> 32) +
             clamp<std::int64_t>(wanted_ties, 0, static_cast<std::uint32_t>(both));
    };
    // An inconsistent comparator may choose too many groups or too few, but every rank still gets one.
    const std::int64_t end = group == groups - 1 ? k : min(chosen_through(group), k);
    for (std::int64_t rank = chosen_through(group - 1); rank < end; ++rank) chosen[rank] = static_cast<unsigned>(group);
  }
};

// Maps an index to the positions in the chosen groups, in ascending order, and then to those after the last whole
// group. If none are chosen, it is the identity.
struct candidate_position {
  const unsigned* chosen;
  std::int64_t k;
  std::int64_t groups;
  int group;

  __device__ std::int64_t operator()(std::int64_t i) const {
    if (chosen == nullptr) return i;
    const std::int64_t rank = i >> (__ffs(group) - 1);
    return (rank < k ? chosen[rank] : groups) * group + (i & (group - 1));
  }
};

// Writes the indices of the k best groups, in ascending order.
template <cuda_policy Policy, class Key, class Less, class Order, class Sorter>
void choose_groups(const Policy& policy, const Key* maxima, std::int64_t groups, std::int64_t k, const Less& less,
                   const Order& order, const Sorter& sorter, unsigned* chosen) {
  if constexpr (digit_order<Order, Key>) {
    device::radix_select(policy, maxima, {groups}, k, detail::key_order_for<Key, true>(inner_call, order), chosen);
  } else {
    sorter.fill(maxima, {groups});
    sorter.sort(whole_range<true>{inner_call, {k - 1, k - 1}}, {groups});
    const auto counts = detail::scratch<std::uint64_t>(policy, groups);
    detail::scan<scan_kind::inclusive>(
        policy, detail::transformed(count_by_threshold<Less>{sorter.keys() + k - 1, less}, maxima), counts.data(),
        {groups}, none{}, std::plus<>{});
    detail::for_each_index(policy, {groups}, list_best_group{counts.data(), groups, k, chosen});
  }
}

template <cuda_policy Policy, class Keys, class Out, class Less, class Order>
void select_large_k(const Policy& policy, const Keys& keys, length n, std::int64_t k, const Out& out, const Less& less,
                    const Order& order) {
  using Tuning = typename tuning_for<Policy>::top_k;
  using Key = typename Less::key;
  constexpr bool has_digits = digit_order<Order, Key>;
  const int group = device::group_size<Tuning>(n.bound, k);
  const std::int64_t groups = n.bound / group;
  const bool prunes = n.stored == nullptr &&
                      n.bound >= (has_digits ? Tuning::min_pruned_numbers : Tuning::min_pruned_keys) &&
                      groups > (has_digits ? Tuning::min_groups_of_numbers_per_k : Tuning::min_groups_per_k) * k &&
                      groups <= max_radix_select_keys;
  const length candidates = prunes ? length{k * group + n.bound % group} : n;
  const bool selects =
      has_digits &&
      candidates.bound >= max<std::int64_t>(Tuning::min_selected_keys, Tuning::min_selected_keys_per_k * k) &&
      candidates.bound <= max_radix_select_keys;
  const length sorted = selects ? candidates.at_most(k) : candidates;
  const candidate_sorter<Policy, Key, Order, Out::has_values> best(
      policy, max(sorted.bound, prunes && !has_digits ? groups : 0), order);

  const auto best_groups = detail::scratch<unsigned>(policy, prunes ? k : 0);
  if (prunes) {
    const auto maxima = detail::scratch<Key>(policy, groups);
    device::launch_group_maxima(policy, keys, n, group, less, maxima.data());
    device::choose_groups(policy, maxima.data(), groups, k, less, order, best, best_groups.data());
  }
  const candidate_position position_of{best_groups.data(), k, groups, group};
  const auto positions = detail::transformed(position_of, iota_view<std::int64_t>{0});
  const auto candidate_keys = detail::transformed(item_at<Keys>{keys}, positions);

  if (!selects) {
    best.fill(candidate_keys, candidates, positions);
  } else if constexpr (has_digits) {
    const Key* stored = nullptr;
    if constexpr (std::convertible_to<Keys, const Key*>) stored = prunes ? nullptr : keys;
    const auto copy = detail::scratch<Key>(policy, stored == nullptr ? candidates.bound : 0);
    if (stored == nullptr) detail::map(policy, candidate_keys, copy.data(), candidates);
    stored = stored == nullptr ? copy.data() : stored;
    const auto chosen = detail::scratch<unsigned>(policy, k);
    device::radix_select(policy, stored, candidates, k, detail::key_order_for<Key, true>(inner_call, order),
                         chosen.data());
    best.fill(detail::transformed(item_at<const Key*>{stored}, chosen.data()), sorted,
              detail::transformed(position_of, chosen.data()));
  }

  best.sort(whole_range<true>{inner_call, {0, selects ? wanted_positions::no_end : k - 1}}, sorted);
  const length kept = n.at_most(k);
  detail::map(policy, best.keys(), out.keys, kept);
  if constexpr (Out::has_values) detail::map(policy, best.positions(), out.values, kept);
}

template <class Key, class Segments, class Out>
struct copy_top_of_segment {
  const Key* keys;
  const std::int64_t* positions;
  Segments segments;
  std::int64_t k;
  Out out;

  __device__ void operator()(std::int64_t slot) const {
    const item_range all = segments[slot / k];
    if (segments.is_rejected() || slot % k >= all.count()) return;
    device::write(out.keys, slot, keys[all.begin + slot % k]);
    if constexpr (Out::has_values) device::write(out.values, slot, positions[all.begin + slot % k] - all.begin);
  }
};

}  // namespace weft::detail::device
