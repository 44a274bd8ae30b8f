// Finds the segment of an item, in a list of segments or in an input that has only one.
#pragma once

#include <cstdint>
#include <weft/detail/core/bisect.hpp>
#include <weft/detail/cuda/segments/offsets.cuh>

namespace weft::detail::device {

// The whole input, as a list of one segment.
struct one_segment {
  length n;
  [[nodiscard]] __device__ static bool is_rejected() { return false; }
  [[nodiscard]] __device__ item_range operator[](std::int64_t /*segment*/) const { return {0, n.read()}; }
};

struct segment_of_item {
  std::int64_t index;
  item_range items;  // empty if the item is in no segment
};

__device__ inline segment_of_item find_segment(const one_segment& whole, int /*item*/) { return {0, whole[0]}; }

template <class Offsets>
__device__ segment_of_item find_segment(const segment_list<Offsets>& list, int item) {
  const std::int64_t index =
      detail::bisect(0, list.size() - 1, [&](std::int64_t i) { return list.offset(i + 1) <= item; });
  const item_range items = list[index];
  return {index, item >= items.begin && item < items.end ? items : item_range{0, 0}};
}

// Returns to a whole block whether all segments are valid.
template <int Threads>
__device__ bool check_segments_in_block(const one_segment& /*whole*/) {
  return true;
}

template <int Threads, class Offsets>
__device__ bool check_segments_in_block(const segment_list<Offsets>& list) {
  return list.template check_in_block<Threads>(list.template longest_in_share<Threads>());
}

}  // namespace weft::detail::device
