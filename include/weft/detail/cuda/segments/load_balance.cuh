// Merge path load balancing (Merrill and Garland, 2016): splits the work on segments into equal tiles, one per warp.
// Each item and each end of a segment is one step on the path, so neither one huge segment nor a million empty ones
// unbalance the tiles.
#pragma once

#include <cstdint>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/map/map.cuh>
#include <weft/detail/cuda/segments/offsets.cuh>
#include <weft/detail/cuda/tuning/tuning.cuh>

namespace weft::detail::device {

// One warp's work: it processes these items, and these segments end in it.
struct merge_path_tile {
  item_range items;
  item_range segments;
};

// Finds the boundaries of the tiles. A boundary inside a segment is at an item index that is a multiple of `Alignment`.
// A segment ends in the tile that has its last item.
template <class Offsets, int Alignment>
class merge_path_partition {
 public:
  __device__ merge_path_partition(const segment_list<Offsets>& list, int tiles)
      : list_(list),
        start_(list.offset(0)),
        total_steps_(steps_before(list.size())),
        tile_steps_(max<std::int64_t>(ceil_div(total_steps_, tiles), 2 * Alignment)) {}

  // A whole warp calls this. Each half of it finds one of the tile's two boundaries, by a 16-ary search along the path.
  [[nodiscard]] __device__ merge_path_tile operator[](int tile) const {
    constexpr int ways = warp_size / 2;
    const int half = lane_id() / ways;
    const std::int64_t steps = min((tile + half) * tile_steps_, total_steps_);
    std::int64_t segment = 0;
    for (std::int64_t span = list_.size() + 1; span > 1;) {
      span = ceil_div(span, ways);
      const std::int64_t probe = segment + lane_id() % ways * span;
      const unsigned reached = device::ballot(probe <= list_.size() && steps_before(probe) <= steps);
      segment += (__popc(reached >> (half * ways) & 0xffff) - 1) * span;
    }
    const std::int64_t item = segment == list_.size() ? list_.offset(segment) : item_at(segment, steps);
    return {{shuffle(item, 0), shuffle(item, ways)}, {shuffle(segment, 0), shuffle(segment, ways)}};
  }

  // Returns the tile that has the first item of a segment, which must not be empty.
  [[nodiscard]] __device__ int first_tile_of(std::int64_t segment) const {
    const auto tile = static_cast<int>(steps_before(segment) / tile_steps_);
    return item_at(segment, (tile + 1) * tile_steps_) == list_.offset(segment) ? tile + 1 : tile;
  }

 private:
  [[nodiscard]] __device__ std::int64_t steps_before(std::int64_t segment) const {
    return list_.offset(segment) - start_ + segment;
  }

  // Returns the item that the path reaches after `steps` steps, rounded down to `Alignment` and kept inside `segment`.
  [[nodiscard]] __device__ std::int64_t item_at(std::int64_t segment, std::int64_t steps) const {
    const item_range range = list_[segment];
    return max(range.begin, min(start_ + steps - segment, range.end - 1) / Alignment * Alignment);
  }

  const segment_list<Offsets>& list_;
  std::int64_t start_;
  std::int64_t total_steps_;
  std::int64_t tile_steps_;
};

template <int Alignment, class Offsets>
__device__ merge_path_partition<Offsets, Alignment> partition_segments(const segment_list<Offsets>& list, int tiles) {
  return {list, tiles};
}

template <cuda_policy Policy>
int merge_path_tile_count(length n, std::int64_t segments) {
  using tuning = typename tuning_for<Policy>::segment_tiles;
  const std::int64_t steps = std::min(n.bound, tuning::max_tiles * tuning::min_steps_per_tile) + segments;
  return static_cast<int>(std::min(ceil_div(steps, tuning::min_steps_per_tile), tuning::max_tiles));
}

}  // namespace weft::detail::device
