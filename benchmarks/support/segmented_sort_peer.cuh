// CUB's segmented sorts.
#pragma once

#include <cub/device/device_segmented_radix_sort.cuh>
#include <cub/device/device_segmented_sort.cuh>

#include "support/segments.cuh"

namespace weft_bench {

template <class Key>
std::vector<action> cub_descending_sorts(const array<Key>& keys, const array<Key>& sorted,
                                         const array<std::int32_t>& offsets) {
  constexpr int max_blocks = 1 << 18;  // the radix sort gives each segment a block, and would take seconds on more
  const auto n = static_cast<int>(keys.size());
  const auto count = static_cast<int>(offsets.size() - 1);
  std::vector<action> sorts{with_scratch([=](void* scratch, std::size_t& bytes) {
    return cub::DeviceSegmentedSort::SortKeysDescending(scratch, bytes, keys.begin(), sorted.begin(), n, count,
                                                        offsets.begin(), offsets.begin() + 1);
  })};
  if (count > max_blocks) return sorts;
  sorts.push_back(with_scratch([=](void* scratch, std::size_t& bytes) {
    return cub::DeviceSegmentedRadixSort::SortKeysDescending(scratch, bytes, keys.begin(), sorted.begin(), n, count,
                                                             offsets.begin(), offsets.begin() + 1);
  }));
  return sorts;
}

}  // namespace weft_bench
