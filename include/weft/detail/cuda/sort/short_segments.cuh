// Sorts segments that are too short to be worth a block, with sorting networks in registers. A segment gets the
// smallest subwarp that can hold it, so one warp sorts up to 32 segments at once.
#pragma once

#include <cstdint>
#include <type_traits>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/collective/sorting_network.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>
#include <weft/detail/cuda/segments/offsets.cuh>
#include <weft/detail/cuda/sort/items.cuh>

namespace weft::detail::device {

template <class Tuning>
inline constexpr int max_short_segment = Tuning::sort_short_segments::items_per_thread * warp_size;

// A key's ordered bits, and the item's index in its segment to break ties.
template <class Bits>
struct indexed_bits {
  unsigned source;
  Bits ordered;

  __device__ bool operator<(const indexed_bits& other) const {
    if constexpr (sizeof(Bits) == sizeof(unsigned)) {
      return (std::uint64_t{ordered} << 32 | source) < (std::uint64_t{other.ordered} << 32 | other.source);
    } else {
      return (ordered < other.ordered) | ((ordered == other.ordered) & (source < other.source));  // branchless
    }
  }
};

template <class Items>
class subwarp_sorter {
  using ordered_bits = typename Items::ordered_bits;
  using sorted = std::conditional_t<Items::stable, indexed_bits<ordered_bits>, ordered_bits>;
  static constexpr int per_lane = Items::tuning::sort_short_segments::items_per_thread;
  static constexpr int max_length = max_short_segment<typename Items::tuning>;

 public:
  // What identifies a sorted item: its source index in a stable sort, and otherwise its ordered bits.
  using result = std::conditional_t<Items::stable, unsigned, ordered_bits>;

  struct shared_state {
    std::int64_t subwarps[warp_size];  // the first position and the length of each subwarp's segment
    result results[max_length + max_length / warp_size];
  };

  __device__ subwarp_sorter(const Items& items, shared_state& shared) : items_(items), shared_(shared) {}

  // Each lane passes one segment. Empty and long segments are skipped.
  __device__ void sort(item_range mine) const {
    const bool is_short = mine.count() > 1 && mine.count() <= max_length;
    const int my_log_lanes = is_short ? 32 - __clz((static_cast<int>(mine.count()) - 1) / per_lane) : -1;
    for (unsigned waiting = ballot(is_short); waiting != 0;) {
      const int log_lanes = shuffle(my_log_lanes, __ffs(static_cast<int>(waiting)) - 1);
      const unsigned alike = ballot(my_log_lanes == log_lanes) & waiting;
      const int subwarp = __popc(alike & lanemask_lt());
      const bool chosen = (alike >> lane_id() & 1) != 0 && subwarp < warp_size >> log_lanes;
      shared_.subwarps[lane_id()] = 0;
      __syncwarp();
      if (chosen) shared_.subwarps[subwarp] = mine.begin << length_bits | mine.count();
      __syncwarp();
      sort_subwarps(log_lanes);
      waiting &= ~ballot(chosen);
    }
  }

 private:
  static constexpr int length_bits = 16;

  [[nodiscard]] __device__ std::int64_t begin_of(int subwarp) const { return shared_.subwarps[subwarp] >> length_bits; }
  [[nodiscard]] __device__ int length_of(int subwarp) const {
    return static_cast<std::uint16_t>(shared_.subwarps[subwarp]);
  }
  [[nodiscard]] __device__ result& result_at(int slot) const { return shared_.results[slot + slot / warp_size]; }

  __device__ void sort_subwarps(int log_lanes) const {
    const int lanes = 1 << log_lanes;
    const auto* keys = items_.keys.original + begin_of(lane_id() >> log_lanes);
    const int length = length_of(lane_id() >> log_lanes);
    sorted mine[per_lane];
#pragma unroll
    for (int k = 0; k < per_lane; ++k) {
      const int index = k * lanes + (lane_id() & (lanes - 1));
      const ordered_bits ordered = index < length ? items_.order(keys[index]) : ~ordered_bits{0};
      if constexpr (Items::stable) {
        mine[k] = {static_cast<unsigned>(index), ordered};
      } else {
        mine[k] = ordered;
      }
    }
    device::sort_across_lanes(mine, lanes);
#pragma unroll
    for (int k = 0; k < per_lane; ++k) {
      if constexpr (Items::stable) {
        result_at(lane_id() * per_lane + k) = mine[k].source;
      } else {
        result_at(lane_id() * per_lane + k) = mine[k];
      }
    }
    __syncwarp();
    if constexpr (Items::stable) {
      rewrite(items_.keys.original, log_lanes, [](const auto* segment, unsigned source) { return segment[source]; });
    } else {
      rewrite(items_.keys.original, log_lanes,
              [&](const auto* /*segment*/, ordered_bits ordered) { return items_.order.key_from(ordered); });
    }
    if constexpr (Items::has_values) {
      rewrite(items_.values.original, log_lanes, [](const auto* segment, unsigned source) { return segment[source]; });
    }
    __syncwarp();
  }

  // Permutes the segments in place, with coalesced stores. All items are read before any is written.
  template <class T, class ItemFor>
  __device__ void rewrite(T* array, int log_lanes, ItemFor item_for) const {
    const auto for_each_valid = [&](auto visit) {
#pragma unroll
      for (int k = 0; k < per_lane; ++k) {
        const int slot = k * warp_size + lane_id();
        const int subwarp = slot / per_lane >> log_lanes;
        const int index = slot & ((per_lane << log_lanes) - 1);
        if (index < length_of(subwarp)) visit(k, array + begin_of(subwarp), index, result_at(slot));
      }
    };
    if constexpr (Items::stable) {
      T held[per_lane];
      for_each_valid(
          [&](int k, const T* segment, int /*index*/, result outcome) { held[k] = item_for(segment, outcome); });
      __syncwarp();
      for_each_valid([&](int k, T* segment, int index, result /*outcome*/) { segment[index] = held[k]; });
    } else {
      for_each_valid(
          [&](int /*k*/, T* segment, int index, result outcome) { segment[index] = item_for(segment, outcome); });
    }
  }

  const Items& items_;
  shared_state& shared_;
};

// Each warp takes `per_warp` segments at a time.
template <cuda_policy Policy, class Items, class Segments>
__global__ void __launch_bounds__(Items::tuning::sort_short_segments::warps* warp_size)
    sort_short_segments(Items items, Segments segments, int per_warp, const unsigned* any_short) {
  constexpr int warps = Items::tuning::sort_short_segments::warps;
  __shared__ typename subwarp_sorter<Items>::shared_state shared[warps];
  pdl_wait();
  pdl_launch_dependents();
  if (*any_short == 0) return;
  const auto range_at = [&](std::int64_t first) {
    return lane_id() < per_warp && first + lane_id() < segments.size() ? segments[first + lane_id()] : item_range{0, 0};
  };
  const std::int64_t stride = std::int64_t{gridDim.x} * warps * per_warp;
  std::int64_t first = (block_id() * warps + warp_id()) * per_warp;
  for (item_range mine = range_at(first); first < segments.size(); first += stride) {
    const item_range next = range_at(first + stride);
    subwarp_sorter<Items>(items, shared[warp_id()]).sort(mine);
    mine = next;
  }
}

}  // namespace weft::detail::device
