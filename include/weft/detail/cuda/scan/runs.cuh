// What the jobs on runs of items share: scan by key, reduce by key and segmented scan. Runs are marked by tail flags,
// on their last items, and not by head flags. A tail flag depends only on later keys, so a tile never reads a key that
// an earlier tile may have overwritten.
#pragma once

#include <cstddef>
#include <cstdint>
#include <weft/detail/core/bit_counts.hpp>
#include <weft/detail/core/key_order.hpp>
#include <weft/detail/cuda/scan/warp_slice.cuh>

namespace weft::detail::device {

// The aggregate of a range of consecutive items, in a segmented scan.
template <class T, class Count>
struct run_aggregate {
  T value;          // the total of the range's items in its last run
  Count tail_code;  // twice the number of tail flags, plus one if the last item has one

  [[nodiscard]] __device__ Count tails() const { return tail_code >> 1; }
  [[nodiscard]] __device__ bool is_closed() const { return (tail_code & 1) != 0; }
  // Whether an item before the last one has a tail flag.
  [[nodiscard]] __device__ bool has_inner_tail() const { return tail_code != 0 && tail_code != 3; }
  [[nodiscard]] __device__ maybe<T> open_value() const { return {value, !is_closed()}; }

  // The operator of the segmented scan: returns the aggregate of this range and the next one together.
  template <class Other, class Op>
  __device__ run_aggregate followed_by(const run_aggregate<T, Other>& next, const Op& op) const {
    return {is_closed() || next.has_inner_tail() ? next.value : op(value, next.value),
            (tail_code & ~1) + next.tail_code};
  }
};

template <class T, class Bits>
struct run_lane_state {
  run_aggregate<T, int> inclusive;  // the aggregate of the slice up to the end of this lane
  Bits tails;                       // the tail flags of the lane's items
};

// The base class of a job whose aggregate is a `run_aggregate`.
template <class T, class Op, std::size_t ItemBytes>
struct run_job {
  using aggregate = run_aggregate<T, std::int64_t>;
  using bits = lane_flags<ItemBytes>;
  using lane_state = run_lane_state<T, bits>;
  static constexpr std::size_t item_bytes = ItemBytes;
  static constexpr std::int64_t max_items_per_lane = width_of<bits>;
  static constexpr int width = items_per_access(ItemBytes);

  combiner<T, Op> op;

  [[nodiscard]] __device__ maybe<aggregate> init() const { return {{zero_bytes<T>(), 1}, true}; }
  [[nodiscard]] __device__ aggregate combine(const aggregate& a, const aggregate& b) const {
    return a.followed_by(b, op);
  }

  // Returns the inclusive scan of the lanes' aggregates. If `Scans`, it also replaces each lane's items by their
  // segmented inclusive scan within that lane.
  template <bool Scans>
  __device__ aggregate reduce_runs(const warp_slice& slice, lane_state& state) const {
    T value = zero_bytes<T>();
    bool closed = true;
    bits tails = state.tails;
    staged_column<T>(slice).template visit_lane_items<width, Scans>([&](T& item) {
      value = closed ? item : op(value, item);
      closed = (tails & 1) != 0;
      tails >>= 1;
      if constexpr (Scans) item = value;
    });
    const int count = detail::popcount64(state.tails);
    const int last = closed ? 1 : 0;
    state.inclusive = {device::warp_segmented_scan(value, count > last, closed, op, slice.active_lanes()),
                       2 * warp_inclusive_scan(count, add{}) + last};
    return {state.inclusive.value, state.inclusive.tail_code};
  }

  // Returns the total of the earlier items in the run of this lane's first item. It is absent if that item starts a
  // run.
  [[nodiscard]] __device__ maybe<T> open_run_prefix(const warp_slice& slice, const lane_state& state,
                                                    const aggregate& prefix) const {
    const run_aggregate<T, int> earlier_lanes = device::shuffle_up(state.inclusive, 1);
    const bool follows_a_lane = lane_id() > 0 && lane_id() < slice.active_lanes();
    return (follows_a_lane ? prefix.followed_by(earlier_lanes, op) : prefix).open_value();
  }
};

// Finds the runs of equal keys. In shared memory, the keys come after the values, which have type `T`.
template <class T, class Keys, class Equal>
struct equal_keys {
  static constexpr std::size_t item_bytes = sizeof(T) + staged_bytes<Keys>;

  Keys keys;
  length n;
  mutable Equal equal;

  [[nodiscard]] __device__ item_range items() const { return {0, n.read()}; }
  __device__ auto staged_keys_of(const warp_slice& slice) const {
    return device::staged_column_of<sizeof(T)>(keys, slice);
  }
  __device__ void prefetch(const warp_slice& slice) const { slice.prefetch(keys); }
  __device__ void start_load(const warp_slice& slice) const { staged_keys_of(slice).start_load(keys); }

  // Waits for the slice, and returns the tail flags of this lane's items. If `CompactsHeads`, the key after each tail,
  // which is the head of the next run, moves to the front of the lane's keys.
  template <class Bits, bool CompactsHeads = false>
  [[nodiscard]] __device__ Bits wait_for_tail_flags(const warp_slice& slice) const {
    using key = decltype(device::read(keys, 0));
    const int end = slice.lane_end();
    const bool is_active = slice.lane_begin() < end;
    const bool is_final = slice.is_last && end == slice.count;
    key next_key =
        is_active && end == slice.count && !is_final ? device::read(keys, slice.first + end) : zero_bytes<key>();
    wait_for_slice();
    const auto staged_keys = staged_keys_of(slice);
    if (end < slice.count) next_key = staged_keys[end];
    if constexpr (CompactsHeads) __syncwarp();
    if (!is_active) return 0;

    // The first key is compared with itself, which is faster than a special case.
    Bits heads = 0;
    Bits bit = 1;
    key previous = staged_keys[slice.lane_begin()];
    staged_keys.template visit_lane_items<items_per_access(item_bytes)>([&](key current) {
      if (!device::call(equal, previous, current)) heads |= bit;
      bit <<= 1;
      previous = current;
    });
    const bool last_is_tail = is_final || !device::call(equal, previous, next_key);
    if constexpr (CompactsHeads) {
      const int slot = staged_keys.compact_lane_items(heads & ~Bits{1});
      if (last_is_tail) staged_keys.set(slot, next_key);
    }
    return heads >> 1 | Bits{last_is_tail} << (end - slice.lane_begin() - 1);
  }
};

}  // namespace weft::detail::device
