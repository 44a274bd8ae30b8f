// Sorts segments that are too short to be worth a leaf, with networks in registers. A segment gets a *team* of as few
// lanes as can hold it, so a warp sorts up to 32 at once.
#pragma once

#include <cstdint>
#include <type_traits>
#include <weft/detail/cuda/collective/sorting_network.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>
#include <weft/detail/cuda/segments/offsets.cuh>
#include <weft/detail/cuda/sort/items.cuh>

namespace weft::detail::device {

// Measured on an H100 80GB HBM3.
struct short_tuning {
  static constexpr int warps = 4;
  static constexpr int per_lane = 8;
  static constexpr int longest = per_lane * warp_size;
  static constexpr int blocks_per_processor = 64;
};

// An ordinal, and the item's index in its segment to break ties.
template <class Ordinal>
struct ordinal_with_origin {
  unsigned origin;
  Ordinal place;

  __device__ bool operator<(const ordinal_with_origin& other) const {
    if constexpr (sizeof(Ordinal) == sizeof(unsigned)) {
      return (std::uint64_t{place} << 32 | origin) < (std::uint64_t{other.place} << 32 | other.origin);
    } else {
      return (place < other.place) | ((place == other.place) & (origin < other.origin));  // with no branches
    }
  }
};

template <class Items>
class team_sorter {
  using ordinal = typename Items::ordinal;
  using sorted = std::conditional_t<Items::stable, ordinal_with_origin<ordinal>, ordinal>;
  static constexpr int per_lane = short_tuning::per_lane;

 public:
  // What tells a result: its origin or, if it is not stable, its ordinal.
  using result = std::conditional_t<Items::stable, unsigned, ordinal>;

  struct shared_state {
    std::int64_t teams[warp_size];  // each one's first position and length
    result results[short_tuning::longest + short_tuning::longest / warp_size];
  };

  __device__ team_sorter(const Items& items, shared_state& shared) : items_(items), shared_(shared) {}

  // Each lane brings a segment, which may be empty or long.
  __device__ void sort(item_range mine) const {
    const bool is_short = mine.count() > 1 && mine.count() <= short_tuning::longest;
    const int my_size = is_short ? 32 - __clz((static_cast<int>(mine.count()) - 1) / per_lane) : -1;
    for (unsigned waiting = ballot(is_short); waiting != 0;) {
      const int size = shuffle(my_size, __ffs(static_cast<int>(waiting)) - 1);  // teams have 2^size lanes
      const unsigned alike = ballot(my_size == size) & waiting;
      const int team = __popc(alike & lanes_below());
      const bool chosen = (alike >> lane_id() & 1) != 0 && team < warp_size >> size;
      shared_.teams[lane_id()] = 0;
      __syncwarp();
      if (chosen) shared_.teams[team] = mine.begin << length_bits | mine.count();
      __syncwarp();
      sort_teams(size);
      waiting &= ~ballot(chosen);
    }
  }

 private:
  static constexpr int length_bits = 16;

  [[nodiscard]] __device__ std::int64_t begin_of(int team) const { return shared_.teams[team] >> length_bits; }
  [[nodiscard]] __device__ int length_of(int team) const { return static_cast<std::uint16_t>(shared_.teams[team]); }
  [[nodiscard]] __device__ result& result_at(int slot) const { return shared_.results[slot + slot / warp_size]; }

  __device__ void sort_teams(int size) const {
    const int lanes = 1 << size;
    const auto* keys = items_.keys.home + begin_of(lane_id() >> size);
    const int length = length_of(lane_id() >> size);
    sorted mine[per_lane];
#pragma unroll
    for (int k = 0; k < per_lane; ++k) {
      const int index = k * lanes + (lane_id() & (lanes - 1));
      const ordinal place = index < length ? items_.order(keys[index]) : ~ordinal{0};
      if constexpr (Items::stable) {
        mine[k] = {static_cast<unsigned>(index), place};
      } else {
        mine[k] = place;
      }
    }
    device::sort_across_lanes(mine, lanes);
#pragma unroll
    for (int k = 0; k < per_lane; ++k) {
      if constexpr (Items::stable) {
        result_at(lane_id() * per_lane + k) = mine[k].origin;
      } else {
        result_at(lane_id() * per_lane + k) = mine[k];
      }
    }
    __syncwarp();
    if constexpr (Items::stable) {
      rewrite(items_.keys.home, size, [](const auto* segment, unsigned origin) { return segment[origin]; });
    } else {
      rewrite(items_.keys.home, size,
              [&](const auto* /*segment*/, ordinal place) { return items_.order.key_at(place); });
    }
    if constexpr (Items::has_values) {
      rewrite(items_.values.home, size, [](const auto* segment, unsigned origin) { return segment[origin]; });
    }
    __syncwarp();
  }

  // Neighbouring lanes write neighbouring items, once all are read.
  template <class T, class ItemFor>
  __device__ void rewrite(T* array, int size, ItemFor item_for) const {
    const auto for_present = [&](auto visit) {
#pragma unroll
      for (int k = 0; k < per_lane; ++k) {
        const int slot = k * warp_size + lane_id();
        const int team = slot / per_lane >> size;
        const int index = slot & ((per_lane << size) - 1);
        if (index < length_of(team)) visit(k, array + begin_of(team), index, result_at(slot));
      }
    };
    if constexpr (Items::stable) {
      T held[per_lane];
      for_present([&](int k, const T* segment, int /*index*/, result told) { held[k] = item_for(segment, told); });
      __syncwarp();
      for_present([&](int k, T* segment, int index, result /*told*/) { segment[index] = held[k]; });
    } else {
      for_present([&](int /*k*/, T* segment, int index, result told) { segment[index] = item_for(segment, told); });
    }
  }

  const Items& items_;
  shared_state& shared_;
};

// Each warp takes `per_warp` segments at a time.
template <cuda_policy Policy, class Items, class Segments>
__global__ void __launch_bounds__(short_tuning::warps* warp_size)
    sort_short_segments(Items items, Segments segments, int per_warp, const unsigned* any_short) {
  __shared__ typename team_sorter<Items>::shared_state shared[short_tuning::warps];
  await_previous_kernel();
  allow_next_kernel();
  if (*any_short == 0) return;
  const auto range_at = [&](std::int64_t first) {
    return lane_id() < per_warp && first + lane_id() < segments.size() ? segments[first + lane_id()] : item_range{0, 0};
  };
  const std::int64_t stride = std::int64_t{gridDim.x} * short_tuning::warps * per_warp;
  std::int64_t first = (block_id() * short_tuning::warps + warp_id()) * per_warp;
  for (item_range mine = range_at(first); first < segments.size(); first += stride) {
    const item_range next = range_at(first + stride);
    team_sorter<Items>(items, shared[warp_id()]).sort(mine);
    mine = next;
  }
}

}  // namespace weft::detail::device
