// What the jobs on runs of items share. A run is known by its last item: looking only ahead, a tile never reads a key
// that an earlier tile may have overwritten.
#pragma once

#include <cstddef>
#include <cstdint>
#include <weft/detail/core/bit_counts.hpp>
#include <weft/detail/core/key_order.hpp>
#include <weft/detail/cuda/scan/warp_slice.cuh>

namespace weft::detail::device {

// A summary of some neighbouring items.
template <class T, class Count>
struct run_total {
  T value;      // of the items in the last run that has any here
  Count marks;  // twice the runs that end here, plus one if one ends with the last item

  [[nodiscard]] __device__ Count ends() const { return marks >> 1; }
  [[nodiscard]] __device__ bool is_closed() const { return (marks & 1) != 0; }
  [[nodiscard]] __device__ bool has_inner_end() const { return marks != 0 && marks != 3; }
  [[nodiscard]] __device__ maybe<T> open_value() const { return {value, !is_closed()}; }

  template <class Other, class Op>
  __device__ run_total followed_by(const run_total<T, Other>& next, const Op& op) const {
    return {is_closed() || next.has_inner_end() ? next.value : op(value, next.value), (marks & ~1) + next.marks};
  }
};

template <class T, class Bits>
struct run_notes {
  run_total<T, int> through_lane;
  Bits ends;
};

// The base of a job whose carry is a `run_total`.
template <class T, class Op, std::size_t ItemBytes>
struct run_job {
  using carry = run_total<T, std::int64_t>;
  using bits = lane_bits<ItemBytes>;
  using notes = run_notes<T, bits>;
  static constexpr std::size_t item_bytes = ItemBytes;
  static constexpr std::int64_t longest_run = width_of<bits>;
  static constexpr int width = items_per_access(ItemBytes);

  combiner<T, Op> op;

  [[nodiscard]] __device__ maybe<carry> init() const { return {{zero_bytes<T>(), 1}, true}; }
  [[nodiscard]] __device__ carry combine(const carry& a, const carry& b) const { return a.followed_by(b, op); }

  // Folds each lane's items. If `Scans`, each becomes the total through it of the lane's part of its run.
  template <bool Scans>
  __device__ carry fold_runs(const warp_slice& slice, notes& noted) const {
    T value = zero_bytes<T>();
    bool closed = true;
    bits ends = noted.ends;
    staged<T>(slice).template visit_run<width, Scans>([&](T& item) {
      value = closed ? item : op(value, item);
      closed = (ends & 1) != 0;
      ends >>= 1;
      if constexpr (Scans) item = value;
    });
    const int count = detail::count_ones(noted.ends);
    const int last = closed ? 1 : 0;
    noted.through_lane = {device::warp_scan_runs(value, count > last, closed, op, slice.busy_lanes()),
                          2 * warp_inclusive_scan(count, add{}) + last};
    return {noted.through_lane.value, noted.through_lane.marks};
  }

  // The total so far of the run that the lane's first item continues.
  [[nodiscard]] __device__ maybe<T> open_before_lane(const warp_slice& slice, const notes& noted,
                                                     const carry& before) const {
    const run_total<T, int> earlier_lanes = device::shuffle_up(noted.through_lane, 1);
    const bool follows_a_lane = lane_id() > 0 && lane_id() < slice.busy_lanes();
    return (follows_a_lane ? before.followed_by(earlier_lanes, op) : before).open_value();
  }
};

// Runs of equal keys. The keys are staged after values of type `T`.
template <class T, class Keys, class Equal>
struct equal_keys {
  static constexpr std::size_t item_bytes = sizeof(T) + staged_bytes<Keys>;

  Keys keys;
  length n;
  mutable Equal equal;

  [[nodiscard]] __device__ item_range items() const { return {0, n.read()}; }
  __device__ auto in(const warp_slice& slice) const { return device::staged_like<sizeof(T)>(keys, slice); }
  __device__ void hint(const warp_slice& slice) const { slice.hint(keys); }
  __device__ void start(const warp_slice& slice) const { in(slice).start_load(keys); }

  // Waits for the slice, and gives a bit for each of the lane's items that ends a run. If `KeepsNext`, the keys that
  // follow those move to the front of the lane's keys.
  template <class Bits, bool KeepsNext = false>
  [[nodiscard]] __device__ Bits await_ends(const warp_slice& slice) const {
    using key = decltype(device::read(keys, 0));
    const int end = slice.lane_end();
    const bool is_busy = slice.lane_begin() < end;
    const bool is_final = slice.is_last && end == slice.count;
    key after = is_busy && end == slice.count && !is_final ? device::read(keys, slice.first + end) : zero_bytes<key>();
    await_slice();
    const auto staged_keys = in(slice);
    if (end < slice.count) after = staged_keys[end];
    if constexpr (KeepsNext) __syncwarp();
    if (!is_busy) return 0;

    // Comparing the first key with itself is quicker than treating it apart.
    Bits starts = 0;
    Bits bit = 1;
    key previous = staged_keys[slice.lane_begin()];
    staged_keys.template visit_run<items_per_access(item_bytes)>([&](key current) {
      if (!device::call(equal, previous, current)) starts |= bit;
      bit <<= 1;
      previous = current;
    });
    const bool closes = is_final || !device::call(equal, previous, after);
    if constexpr (KeepsNext) {
      const int slot = staged_keys.pack_run(starts & ~Bits{1});
      if (closes) staged_keys.set(slot, after);
    }
    return starts >> 1 | Bits{closes} << (end - slice.lane_begin() - 1);
  }
};

}  // namespace weft::detail::device
