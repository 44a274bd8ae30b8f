// The steps by which a block takes one tile through a single-pass algorithm. Between `start` and `finish`, the tile
// rests in a stage of shared memory.
//
// A `Job` says what each worker does with its slice:
//   carry, combine(a, b), init()   what passes from earlier items to later ones
//   items()                        the range of indices
//   hint(slice), start(slice)      prefetch, and start to stage
//   total(slice, notes)            gives lane 31 the carry of a full slice, and leaves each lane some `notes`
//   finish(slice, notes, before)   writes the results, given the carry of all earlier slices
#pragma once

#include <cstddef>
#include <cstdint>
#include <weft/detail/cuda/runtime/launch.cuh>
#include <weft/detail/cuda/scan/prefix_tree.cuh>
#include <weft/detail/cuda/scan/warp_slice.cuh>

namespace weft::detail::device {

// A tile is finished this many rounds after its total is published. By then its predecessors' totals are there too.
inline constexpr int scan_lag = 2;
inline constexpr int scan_stages = scan_lag + 1;
inline constexpr int messengers = 2;

// The stages follow this. A round has one barrier, so what it passes between warps is kept in rings: a warp may be
// writing for the next round while another still reads for this one.
template <class T, int Workers>
struct alignas(128) scan_shared {
  T warp_totals[scan_stages + 1][Workers];
  maybe<T> level_totals[2][prefix_tree<T>::most_levels];
  int next_tile[2];
};

template <class Job>
struct held_tile {
  int index = -1;
  int round = 0;  // in which it was started
  typename Job::notes notes = zero_bytes<typename Job::notes>();
};

template <int Workers, class Job>
class tile_scanner {
  using carry = typename Job::carry;
  using tile = held_tile<Job>;

 public:
  // `run` is the number of items for each lane.
  __device__ tile_scanner(const Job& job, const prefix_tree<carry>& tree, int run, item_range items)
      : job_(job), tree_(tree), shared_(dynamic_shared<scan_shared<carry, Workers>>()), items_(items), run_(run) {}

  [[nodiscard]] __device__ int& next_tile(int round) const { return shared_.next_tile[round & 1]; }
  [[nodiscard]] __device__ bool exists(int index) const { return index == 0 || first_of(index) < items_.end; }

  __device__ void hint(int index) const { job_.hint(slice_of({index})); }
  __device__ void start(const tile& held) const { job_.start(slice_of(held)); }

  // A barrier must follow.
  __device__ void total(tile& held) const {
    const carry slice_total = job_.total(slice_of(held), held.notes);
    if (lane_id() == warp_size - 1) warp_totals(held)[warp_] = slice_total;
  }

  // For the messengers. Turns the slices' totals into running ones, and tells the other blocks the tile's. Nobody needs
  // those of the last tile's end, so only full slices are ever combined.
  __device__ void publish(const tile& held) const {
    if (warp_ != Workers + messengers - 1 || !exists(held.index)) return;
    const int full_slices =
        static_cast<int>(min<std::int64_t>(items_.end - first_of(held.index), tile_items())) / slice_items();
    const carry through =
        device::warp_inclusive_scan(warp_totals(held)[min(lane_id(), Workers - 1)], op(), full_slices);
    __syncwarp();
    if (lane_id() < Workers) warp_totals(held)[lane_id()] = through;
    if (!exists(held.index + 1)) return;
    if (lane_id() == Workers - 1) tree_.publish_leaf(held.index, through);
    __syncwarp();
    tree_.publish_parents(held.index, warp_totals(held)[Workers - 1], op());
  }

  // For the messengers, who share out the levels of the tree. Fetches the totals of all earlier tiles. A barrier must
  // follow.
  __device__ void look_back(const tile& held) const {
    for (int level = warp_ - Workers; level < prefix_tree<carry>::levels_before(held.index); level += messengers) {
      const maybe<carry> siblings = tree_.left_siblings(held.index, level, op());
      if (lane_id() == 0) level_totals(held)[level] = siblings;
    }
  }

  // Gathers what precedes the warp's slice, from the far left inwards.
  __device__ void finish(const tile& held) const {
    const warp_slice slice = slice_of(held);
    if (slice.count == 0 && !slice.is_last) return;
    maybe<carry> before = job_.init();
#pragma unroll 1
    for (int level = prefix_tree<carry>::levels_before(held.index) - 1; level >= 0; --level) {
      before = device::append(before, level_totals(held)[level], op());
    }
    if (warp_ > 0) before = {device::append(before, warp_totals(held)[warp_ - 1], op()), true};
    job_.finish(slice, held.notes, before);
    __syncwarp();  // the next round loads into this slice
  }

 private:
  __device__ auto op() const {
    return [this](const carry& a, const carry& b) { return job_.combine(a, b); };
  }

  [[nodiscard]] __device__ int slice_items() const { return run_ * warp_size; }
  [[nodiscard]] __device__ int tile_items() const { return slice_items() * Workers; }
  [[nodiscard]] __device__ std::int64_t first_of(int index) const {
    return items_.begin + std::int64_t{index} * tile_items();
  }

  [[nodiscard]] __device__ warp_slice slice_of(const tile& held) const {
    const int slot = (held.round % scan_stages * Workers + warp_) * slice_items();
    const std::int64_t first = first_of(held.index) + warp_ * slice_items();
    const std::int64_t left = items_.end - first;
    return {reinterpret_cast<std::byte*>(&shared_ + 1) + slot * static_cast<int>(Job::item_bytes), first, run_,
            static_cast<int>(clamp<std::int64_t>(left, 0, slice_items())),
            left <= slice_items() && (left > 0 || first == items_.begin)};
  }

  [[nodiscard]] __device__ carry* warp_totals(const tile& held) const {
    return shared_.warp_totals[held.round % (scan_stages + 1)];
  }

  [[nodiscard]] __device__ maybe<carry>* level_totals(const tile& held) const {
    return shared_.level_totals[held.round & 1];
  }

  const Job& job_;
  const prefix_tree<carry>& tree_;
  scan_shared<carry, Workers>& shared_;
  item_range items_;
  int run_;
  int warp_ = uniform(warp_id());
};

}  // namespace weft::detail::device
