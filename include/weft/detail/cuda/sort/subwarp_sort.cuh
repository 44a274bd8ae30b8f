// Sorts segments that are too short to be worth a block, with sorting networks in registers. A segment gets the
// smallest subwarp that can hold it, so one warp sorts up to 32 segments at once.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <weft/detail/core/length.hpp>
#include <weft/detail/cuda/access/load.cuh>
#include <weft/detail/cuda/collective/sorting_network.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>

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

// The segment of one subwarp, in a word.
class subwarp_segment {
 public:
  subwarp_segment() = default;
  __device__ subwarp_segment(item_range range, int lane)
      : bits_(range.begin << 16 | lane << length_bits | range.count()) {}

  [[nodiscard]] __device__ std::int64_t begin() const { return bits_ >> 16; }
  [[nodiscard]] __device__ int length() const { return static_cast<int>(bits_) & ((1 << length_bits) - 1); }
  [[nodiscard]] __device__ int lane() const {
    return static_cast<std::uint16_t>(bits_) >> length_bits;
  }  // that passed it

 private:
  static constexpr int length_bits = 11;
  std::int64_t bits_;
};

// `Result` identifies a sorted item: by its source index after a stable sort, and otherwise by its ordered bits.
template <class Tuning, class Result>
class subwarp_sorter {
  static constexpr int max_length = max_short_segment<Tuning>;

 public:
  static constexpr int per_lane = Tuning::sort_short_segments::items_per_thread;

  struct shared_state {
    subwarp_segment subwarps[warp_size];
    Result results[max_length + max_length / warp_size];
  };

  __device__ explicit subwarp_sorter(shared_state& shared) : shared_(shared) {}

  // Each lane passes one segment. Those of `min_length` to `max_length` items get subwarps, in as many rounds as that
  // takes, and each round calls `use()`. The longest go first, and shorter ones take any subwarps that they leave.
  template <std::invocable Use>
  __device__ void for_each_round(item_range mine, int min_length, Use use) {
    const bool is_short = mine.count() >= min_length && mine.count() <= max_length;
    const int my_log_lanes = is_short ? 32 - __clz((static_cast<int>(mine.count()) - 1) / per_lane) : -1;
    for (unsigned waiting = ballot(is_short); waiting != 0;) {
      const bool waits = (waiting >> lane_id() & 1) != 0;
      log_lanes_ = static_cast<int>(warp_max(waits ? static_cast<unsigned>(my_log_lanes) : 0U));
      const unsigned longest = ballot(my_log_lanes == log_lanes_) & waiting;
      const int subwarp = my_log_lanes == log_lanes_ ? __popc(longest & lanemask_lt())
                                                     : __popc(longest) + __popc(waiting & ~longest & lanemask_lt());
      const bool chosen = waits && subwarp < warp_size >> log_lanes_;
      shared_.subwarps[lane_id()] = {};
      __syncwarp();
      if (chosen) shared_.subwarps[subwarp] = {mine, lane_id()};
      __syncwarp();
      use();
      __syncwarp();
      waiting &= ~ballot(chosen);
    }
  }

  // Sorts the round's segments. `bits_at(begin, index)` gives the ordered bits of an item.
  template <bool Stable, std::invocable<std::int64_t, int> BitsAt>
  __device__ void sort(BitsAt bits_at) const {
    using ordered_bits = decltype(bits_at(0, 0));
    const int lanes = 1 << log_lanes_;
    const subwarp_segment segment = shared_.subwarps[lane_id() >> log_lanes_];
    std::conditional_t<Stable, indexed_bits<ordered_bits>, ordered_bits> mine[per_lane];
#pragma unroll
    for (int k = 0; k < per_lane; ++k) {
      const int index = k * lanes + (lane_id() & (lanes - 1));
      const ordered_bits ordered = index < segment.length() ? bits_at(segment.begin(), index) : ~ordered_bits{0};
      if constexpr (Stable) {
        mine[k] = {static_cast<unsigned>(index), ordered};
      } else {
        mine[k] = ordered;
      }
    }
    device::sort_across_lanes(mine, lanes);
#pragma unroll
    for (int k = 0; k < per_lane; ++k) {
      if constexpr (Stable) {
        result_at(lane_id() * per_lane + k) = mine[k].source;
      } else {
        result_at(lane_id() * per_lane + k) = mine[k];
      }
    }
    __syncwarp();
  }

  // Calls `visit(k, segment, rank, result)` for the lane's k-th sorted item. Neighbouring lanes get neighbouring ranks.
  template <std::invocable<int, subwarp_segment, int, Result> Visit>
  __device__ void for_each_sorted(Visit visit) const {
#pragma unroll
    for (int k = 0; k < per_lane; ++k) {
      const int slot = k * warp_size + lane_id();
      const subwarp_segment segment = shared_.subwarps[slot / per_lane >> log_lanes_];
      const int rank = slot & ((per_lane << log_lanes_) - 1);
      if (rank < segment.length()) visit(k, segment, rank, result_at(slot));
    }
  }

 private:
  [[nodiscard]] __device__ Result& result_at(int slot) const { return shared_.results[slot + slot / warp_size]; }

  shared_state& shared_;
  int log_lanes_ = 0;
};

struct subwarp_grid {
  std::int64_t blocks;
  int threads;
  int segments_per_warp;  // at a time
};

template <class Tuning>
subwarp_grid subwarp_grid_for(std::int64_t items, std::int64_t segments) {
  using Short = typename Tuning::sort_short_segments;
  const std::int64_t max_blocks = sm_count() * Short::max_blocks_per_sm;
  // Short segments share warps even if that leaves the GPU few, since a round takes as long however full it is.
  const std::int64_t least = Short::min_items_per_warp * segments / max<std::int64_t>(items, 1);
  const std::int64_t sharing = clamp(segments / (sm_count() * Short::warps_per_sm), least,
                                     least * max_short_segment<Tuning> / Short::min_items_per_warp);
  const auto per_warp = static_cast<int>(clamp<std::int64_t>(max(segments / max_blocks, sharing), 1, warp_size));
  return {min(ceil_div(segments, per_warp * Short::warps), max_blocks), Short::warps * warp_size, per_warp};
}

// Calls `use(first, range)` for each `per_warp` segments that this warp takes. A lane's range is that of segment
// `first` plus its index, or is empty.
template <int Warps, class Segments, std::invocable<std::int64_t, item_range> Use>
__device__ void for_each_segment_batch(const Segments& segments, int per_warp, Use use) {
  const auto range_at = [&](std::int64_t first) {
    return lane_id() < per_warp && first + lane_id() < segments.size() ? segments[first + lane_id()] : item_range{0, 0};
  };
  const std::int64_t stride = std::int64_t{gridDim.x} * Warps * per_warp;
  std::int64_t first = (block_id() * Warps + warp_id()) * per_warp;
  for (item_range mine = range_at(first); first < segments.size(); first += stride) {
    const item_range next = range_at(first + stride);
    use(first, mine);
    mine = next;
  }
}

}  // namespace weft::detail::device
