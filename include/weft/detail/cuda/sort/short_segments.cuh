// The part of a segmented sort that takes the short segments, by subwarps.
#pragma once

#include <cstdint>
#include <type_traits>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/segments/offsets.cuh>
#include <weft/detail/cuda/sort/items.cuh>
#include <weft/detail/cuda/sort/subwarp_sort.cuh>

namespace weft::detail::device {

// Permutes the round's segments of an array in place. All items are read before any is written.
template <class Sorter, class T>
__device__ void permute_segments(const Sorter& sorter, T* array) {
  T held[Sorter::per_lane];
  sorter.for_each_sorted([&](int k, subwarp_segment segment, int /*rank*/, unsigned source) {
    held[k] = (array + segment.begin())[source];
  });
  __syncwarp();
  sorter.for_each_sorted([&](int k, subwarp_segment segment, int rank, unsigned /*source*/) {
    (array + segment.begin())[rank] = held[k];
  });
}

// `any_short` is null if the host knows that there are some.
template <cuda_policy Policy, class Items, class Segments>
__global__ void __launch_bounds__(Items::tuning::sort_short_segments::warps* warp_size)
    sort_short_segments(Items items, Segments segments, int per_warp, const unsigned* any_short) {
  using Sorter =
      subwarp_sorter<typename Items::tuning, std::conditional_t<Items::stable, unsigned, typename Items::ordered_bits>>;
  constexpr int warps = Items::tuning::sort_short_segments::warps;
  __shared__ typename Sorter::shared_state shared[warps];
  pdl_wait();
  pdl_launch_dependents();
  if (any_short != nullptr && *any_short == 0) return;
  auto* const keys = items.keys.original;
  Sorter sorter(shared[warp_id()]);
  const auto sort_round = [&] {
    sorter.template sort<Items::stable>(
        [&](std::int64_t begin, int index) { return items.order((keys + begin)[index]); });
    if constexpr (Items::stable) {
      device::permute_segments(sorter, keys);
      if constexpr (Items::has_values) device::permute_segments(sorter, items.values.original);
    } else {
      sorter.for_each_sorted([&](int /*k*/, subwarp_segment segment, int rank, auto ordered) {
        (keys + segment.begin())[rank] = items.order.key_from(ordered);
      });
    }
  };
  device::for_each_segment_batch<warps>(
      segments, per_warp, [&](std::int64_t /*first*/, item_range mine) { sorter.for_each_round(mine, 2, sort_round); });
}

}  // namespace weft::detail::device
