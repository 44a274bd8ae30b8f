// The phases in which a block takes one tile through a single-pass scan: `start_load`, `reduce`, `publish`, `look_back`
// and `write_output`. From the first to the last, the tile stays in one stage of shared memory.
//
// A `Job` defines the algorithm, by what each compute warp does with its slice of the tile:
//   aggregate, combine(a, b), init()     the type that is scanned, its operator, and the prefix of the first tile
//   lane_state                           what a lane keeps in registers between `reduce` and `write_output`
//   items()                              the range of indices
//   prefetch(slice)                      prefetches the slice into L2
//   start_load(slice)                    starts to load the slice into shared memory
//   reduce(slice, state)                 returns the aggregate of a full slice in lane 31, and sets the lane's state
//   write_output(slice, state, prefix)   writes the results, given the aggregate of all earlier slices
#pragma once

#include <cstddef>
#include <cstdint>
#include <weft/detail/cuda/runtime/launch.cuh>
#include <weft/detail/cuda/scan/prefix_tree.cuh>
#include <weft/detail/cuda/scan/warp_slice.cuh>

namespace weft::detail::device {

// A tile's output is written this many iterations after the tile is loaded and reduced. By then the earlier tiles have
// usually published their aggregates, so the look-back does not wait.
inline constexpr int look_back_lag = 2;
inline constexpr int scan_stages = look_back_lag + 1;
inline constexpr int look_back_warps = 2;

// The start of a block's shared memory, which the stages follow. An iteration has only one barrier, so a warp may write
// for the next iteration while another still reads for this one. Each array is therefore a circular buffer.
template <class T, int ComputeWarps>
struct alignas(128) scan_shared {
  T warp_aggregates[scan_stages + 1][ComputeWarps];
  maybe<T> level_aggregates[2][prefix_tree<T>::max_levels];
  int next_tile[2];
};

template <class Job>
struct tile_in_flight {
  int index = -1;
  int iteration = 0;  // the one in which its load started
  typename Job::lane_state lane_state = zero_bytes<typename Job::lane_state>();
};

template <int ComputeWarps, class Job>
class tile_scanner {
  using aggregate = typename Job::aggregate;
  using tile_type = tile_in_flight<Job>;

 public:
  __device__ tile_scanner(const Job& job, const prefix_tree<aggregate>& tree, int items_per_lane, item_range items)
      : job_(job),
        tree_(tree),
        shared_(dynamic_shared<scan_shared<aggregate, ComputeWarps>>()),
        items_(items),
        items_per_lane_(items_per_lane) {}

  [[nodiscard]] __device__ int& next_tile(int iteration) const { return shared_.next_tile[iteration & 1]; }
  // Tile 0 exists even if there are no items, so that a job can still write its count.
  [[nodiscard]] __device__ bool exists(int index) const { return index == 0 || first_of(index) < items_.end; }

  __device__ void prefetch(int index) const { job_.prefetch(slice_of({index})); }
  __device__ void start_load(const tile_type& tile) const { job_.start_load(slice_of(tile)); }

  // Reduces this compute warp's slice. A barrier must come before `publish`.
  __device__ void reduce(tile_type& tile) const {
    const aggregate slice_aggregate = job_.reduce(slice_of(tile), tile.lane_state);
    if (lane_id() == warp_size - 1) warp_aggregates(tile)[warp_] = slice_aggregate;
  }

  // Scans the slices' aggregates in place, and publishes the tile's aggregate to other blocks. The look-back warps call
  // it. No later item needs the aggregate of a partial slice, so only full slices are combined.
  __device__ void publish(const tile_type& tile) const {
    if (warp_ != ComputeWarps + look_back_warps - 1 || !exists(tile.index)) return;
    const int full_slices =
        static_cast<int>(min<std::int64_t>(items_.end - first_of(tile.index), tile_items())) / slice_items();
    const aggregate inclusive =
        device::warp_inclusive_scan(warp_aggregates(tile)[min(lane_id(), ComputeWarps - 1)], op(), full_slices);
    __syncwarp();
    if (lane_id() < ComputeWarps) warp_aggregates(tile)[lane_id()] = inclusive;
    if (!exists(tile.index + 1)) return;
    if (lane_id() == ComputeWarps - 1) tree_.publish_leaf(tile.index, inclusive);
    __syncwarp();
    tree_.publish_parents(tile.index, warp_aggregates(tile)[ComputeWarps - 1], op());
  }

  // Fetches the aggregates of all earlier tiles. The look-back warps call it, and take the tree's levels in turn. A
  // barrier must come before `write_output`.
  __device__ void look_back(const tile_type& tile) const {
    for (int level = warp_ - ComputeWarps; level < prefix_tree<aggregate>::levels_before(tile.index);
         level += look_back_warps) {
      const maybe<aggregate> siblings = tree_.left_siblings(tile.index, level, op());
      if (lane_id() == 0) level_aggregates(tile)[level] = siblings;
    }
  }

  // Combines the prefix of this compute warp's slice from left to right, and has the job write the slice's results.
  __device__ void write_output(const tile_type& tile) const {
    const warp_slice slice = slice_of(tile);
    if (slice.count == 0 && !slice.is_last) return;
    maybe<aggregate> prefix = job_.init();
#pragma unroll 1
    for (int level = prefix_tree<aggregate>::levels_before(tile.index) - 1; level >= 0; --level) {
      prefix = device::append(prefix, level_aggregates(tile)[level], op());
    }
    if (warp_ > 0) prefix = {device::append(prefix, warp_aggregates(tile)[warp_ - 1], op()), true};
    job_.write_output(slice, tile.lane_state, prefix);
    __syncwarp();  // the next iteration loads into this slice
  }

 private:
  __device__ auto op() const {
    return [this](const aggregate& a, const aggregate& b) { return job_.combine(a, b); };
  }

  [[nodiscard]] __device__ int slice_items() const { return items_per_lane_ * warp_size; }
  [[nodiscard]] __device__ int tile_items() const { return slice_items() * ComputeWarps; }
  [[nodiscard]] __device__ std::int64_t first_of(int index) const {
    return items_.begin + std::int64_t{index} * tile_items();
  }

  [[nodiscard]] __device__ warp_slice slice_of(const tile_type& tile) const {
    const int slot = (tile.iteration % scan_stages * ComputeWarps + warp_) * slice_items();
    const std::int64_t first = first_of(tile.index) + warp_ * slice_items();
    const std::int64_t left = items_.end - first;
    return {reinterpret_cast<std::byte*>(&shared_ + 1) + slot * static_cast<int>(Job::item_bytes), first,
            items_per_lane_, static_cast<int>(clamp<std::int64_t>(left, 0, slice_items())),
            left <= slice_items() && (left > 0 || first == items_.begin)};
  }

  [[nodiscard]] __device__ aggregate* warp_aggregates(const tile_type& tile) const {
    return shared_.warp_aggregates[tile.iteration % (scan_stages + 1)];
  }

  [[nodiscard]] __device__ maybe<aggregate>* level_aggregates(const tile_type& tile) const {
    return shared_.level_aggregates[tile.iteration & 1];
  }

  const Job& job_;
  const prefix_tree<aggregate>& tree_;
  scan_shared<aggregate, ComputeWarps>& shared_;
  item_range items_;
  int items_per_lane_;
  int warp_ = uniform(warp_id());
};

}  // namespace weft::detail::device
