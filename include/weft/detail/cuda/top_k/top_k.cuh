// Top-k on the GPU, of a whole range or of its segments. `Out` has the keys, and their indices as its values.
#pragma once

#include <cmath>
#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/ordering.hpp>
#include <weft/detail/cuda/top_k/by_ranks.cuh>
#include <weft/detail/cuda/top_k/large_k.cuh>
#include <weft/detail/cuda/top_k/segment_maxima.cuh>
#include <weft/detail/cuda/top_k/short_segments.cuh>
#include <weft/detail/cuda/top_k/small_k.cuh>

namespace weft::detail {
namespace device {

// Keeps a user's comparator from being inlined. It may be long, and the kernels compare in over a hundred places.
template <class Key, class Compare>
struct comparison_out_of_line {
  using key = Key;
  key_comparison<Key, Compare> less;
  WEFT_DETAIL_OUT_OF_LINE __device__ bool operator()(Key a, Key b) const { return less(a, b); }
};

template <class Key, class Compare>
auto less_for(const Compare& compare) {
  auto less = detail::comparator_for<Key>(compare);
  if constexpr (natural_order<Compare, Key> || column_order<Compare, Key>) {
    return key_comparison<Key, decltype(less)>{less};
  } else {
    return comparison_out_of_line<Key, decltype(less)>{{less}};
  }
}

template <class Key, class Policy>
concept fits_block_top_k = sizeof(entry<Key>) <= tuning_for<Policy>::top_k::max_entry_bytes;

// The time that a block takes to select from a segment, as the number of keys that a segmented sort takes as long for.
template <class Tuning>
std::int64_t selection_cost(std::int64_t k) {
  return Tuning::sorted_keys_per_segment +
         k * (k <= Tuning::max_filtered_k ? Tuning::sorted_keys_per_k : Tuning::sorted_keys_per_large_k);
}

template <cuda_policy Policy>
bool selects_faster_than_sorting(std::int64_t n, std::int64_t segments, std::int64_t k, bool has_indices) {
  using Tuning = typename tuning_for<Policy>::top_k;
  // Past the filter's limit, a block takes longer for one segment than the sort does for many.
  const std::int64_t sort_launches = (k <= Tuning::max_filtered_k ? 1 : -1) * Tuning::sorted_keys_per_sm * sm_count();
  return k <= Tuning::max_threads &&
         segments * device::selection_cost<Tuning>(k) <= (has_indices ? 2 * n : n) + sort_launches;
}

// Whether the segments that subwarps would leave to blocks are likely to take less time than a sort of all. The host
// knows only their mean length, so it takes the lengths to be exponential.
template <cuda_policy Policy>
bool has_few_long_segments(std::int64_t n, std::int64_t segments, std::int64_t k) {
  using Tuning = typename tuning_for<Policy>::top_k;
  constexpr double max_short = max_short_segment<tuning_for<Policy>>;
  const double mean = static_cast<double>(n) / static_cast<double>(segments);
  const double long_cost =
      std::exp(-max_short / mean) * static_cast<double>(segments * device::selection_cost<Tuning>(k));
  const std::int64_t sort_launches = 3 * mean <= 2 * max_short ? Tuning::sorted_keys_per_sm * sm_count() : 0;
  return k <= Tuning::max_threads && mean <= max_short && long_cost <= static_cast<double>(n + sort_launches);
}

}  // namespace device

template <class Key, cuda_policy Policy, class Keys, class Out, class Compare>
void top_k(const Policy& policy, const Keys& keys, length n, std::int64_t k, const Out& out, const Compare& compare) {
  const auto less = device::less_for<Key>(compare);
  using Order = decltype(device::greatest_first(compare, less));
  if constexpr (radix_order<Order, Key> && sizeof(Key) <= sizeof(std::uint64_t)) {
    if (device::suits_top_k_by_ranks<Policy>(n))
      return device::launch_top_k_by_ranks<Key>(policy, keys, n, device::one_segment{n}, k, out,
                                                direction_of<Order, Key>);
  }
  if constexpr (device::fits_block_top_k<Key, Policy>) {
    if (k <= device::tuning_for<Policy>::top_k::max_unsegmented_k)
      return device::block_selection<Policy, Key>(policy, n.bound, n.bound, static_cast<int>(k))
          .run(keys, n, device::one_segment{n}, {.count = {1}}, out, less);
  }
  device::select_large_k(policy, keys, n, k, out, less, device::greatest_first(compare, less));
}

template <class Key, cuda_policy Policy, class Keys, class Offsets, class Out, class Compare>
void segmented_top_k(const Policy& policy, const Keys& keys, length n, const Offsets& offsets, std::int64_t segments,
                     std::int64_t k, const Out& out, const Compare& compare) {
  using Segments = device::segment_list<Offsets>;
  auto less = device::less_for<Key>(compare);
  auto order = device::greatest_first(compare, less);
  if constexpr (radix_order<decltype(order), Key> && sizeof(Key) <= sizeof(std::uint64_t)) {
    if (k == 1 && device::try_segment_maxima<Key>(policy, keys, n, offsets, segments, out, less)) return;
    if (device::suits_top_k_by_ranks<Policy>(n, segments)) {
      const bool is_valid = detail::are_known_valid("segmented_top_k", offsets, segments, n);
      const auto rejected = detail::scratch<std::uint64_t>(policy, is_valid ? 0 : 1);
      return device::launch_top_k_by_ranks<Key>(
          policy, keys, n, Segments(policy, "segmented_top_k", offsets, segments, n, rejected.data()), k, out,
          direction_of<decltype(order), Key>);
    }
  }
  const device::checked_segments checked(policy, "segmented_top_k", offsets, segments, n, 2);
  const Segments& list = checked.list;
  if constexpr (radix_order<decltype(order), Key>) {
    constexpr direction way = direction_of<decltype(order), Key>;
    constexpr std::int64_t max_short = device::max_short_segment<device::tuning_for<Policy>>;
    if (list.longest() <= max_short) return device::launch_short_top_k<Key>(policy, keys, n, list, k, out, way, {});
    if (!evenly_spaced<Offsets> && device::has_few_long_segments<Policy>(n.bound, segments, k)) {
      const auto listed = detail::scratch<std::int64_t>(policy, n.bound / max_short);
      const device::long_segment_list others{listed.data(), checked.rejected.data() + 1, checked.rejected.data() + 2};
      const device::block_selection<Policy, Key> selection(policy, n.bound, list.longest(), static_cast<int>(k));
      device::launch_short_top_k<Key>(policy, keys, n, list, k, out, way, others);
      return selection.run(keys, {n.bound, others.keys}, list, {{n.bound / max_short, others.count}, listed.data()},
                           out, less);
    }
  }
  if constexpr (device::fits_block_top_k<Key, Policy>) {
    if (device::selects_faster_than_sorting<Policy>(n.bound, segments, k, Out::has_values))
      return device::block_selection<Policy, Key>(policy, n.bound, list.longest(), static_cast<int>(k))
          .run(keys, n, list, {.count = {segments}}, out, less);
  }
  const device::candidate_sorter<Policy, Key, decltype(order), Out::has_values> sorted(policy, n.bound, order);
  sorted.fill(keys, n);
  sorted.sort(each_segment<Offsets>{device::inner_call, offsets, segments}, n);
  detail::for_each_index(
      policy, {segments * k},
      device::copy_top_of_segment<Key, Segments, Out>{sorted.keys(), sorted.positions(), list, k, out});
}

}  // namespace weft::detail
