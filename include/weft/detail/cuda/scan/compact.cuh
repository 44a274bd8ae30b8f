// Stable stream compaction on the GPU, as a job of the single-pass kernel. A warp compacts its slice in shared memory,
// one step of a few packets per lane at a time, so that its later stores to global memory are coalesced.
//
// It also works in place, because an item moves only towards the front, and a tile is written only after all earlier
// tiles have been loaded.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/bit_counts.hpp>
#include <weft/detail/core/key_order.hpp>
#include <weft/detail/core/selection.hpp>
#include <weft/detail/cuda/objects/object_array.cuh>
#include <weft/detail/cuda/runtime/deliver.cuh>
#include <weft/detail/cuda/scan/single_pass.cuh>
#include <weft/detail/cuda/tuning/tuning.cuh>

namespace weft::detail {
namespace device {

// `Test` is a predicate on a key, or compares neighbouring keys to keep the first of each run. `Dropped` is `none`, or
// the output for the other items of a partition. The aggregate is the number of items kept.
template <class Tuning, class Items, class Test, class Kept, class Dropped, class Count>
struct compaction_job {
  using Keys = decltype(Items::keys);
  using Values = decltype(Items::values);
  static constexpr std::size_t item_bytes = staged_bytes<Keys> + staged_bytes<Values>;
  using aggregate = std::int64_t;
  using lane_state = int;  // lane i holds the number of items kept in step i
  static constexpr bool partitions = !std::is_same_v<Dropped, none>;
  static constexpr bool keys_are_stencil = Items::has_values && std::is_same_v<decltype(Kept::keys), discard_view>;

  static constexpr int width = items_per_access(item_bytes);
  static constexpr int packets = width <= Tuning::max_items_per_short_packet && item_bytes <= max_vector_bytes
                                     ? Tuning::short_packets_per_step
                                     : 1;
  static_assert(packets % 2 == 1, "an odd number of packets per lane avoids bank conflicts");
  static constexpr int lane_items = packets * width;
  static constexpr int step_items = lane_items * warp_size;
  static constexpr std::int64_t max_items_per_lane = lane_items * warp_size;  // 32 steps, one for each lane to count

  Items in;
  length n;
  mutable Test test;
  Kept kept;
  Dropped dropped;
  output_room kept_room;
  output_room dropped_room;
  Count* count;

  [[nodiscard]] __device__ item_range items() const { return {0, n.read()}; }
  [[nodiscard]] __device__ maybe<aggregate> init() const { return {0, true}; }
  [[nodiscard]] __device__ aggregate combine(aggregate a, aggregate b) const { return a + b; }
  __device__ void prefetch(const warp_slice& slice) const { slice.prefetch(in); }

  __device__ void start_load(const warp_slice& slice) const {
    keys_in(slice).start_load(in.keys);
    if constexpr (Items::has_values) values_in(slice).start_load(in.values);
  }

  __device__ aggregate reduce(const warp_slice& slice, int& kept_in_step) const {
    const bool first_is_kept = first_is_head(slice);
    wait_for_slice();
    int kept_total = 0;
    for (int step = 0; step * step_items < slice.count; ++step) {
      const int kept_now = compact_step(slice, step * step_items, first_is_kept);
      if (lane_id() == step) kept_in_step = kept_now;
      kept_total += kept_now;
    }
    return kept_total;
  }

  __device__ void write_output(const warp_slice& slice, int kept_in_step, const maybe<aggregate>& prefix) const {
    std::int64_t done = prefix.value;
    if (slice.first + slice.count > min(kept_room.size, dropped_room.size) && !fits(slice, kept_in_step, done)) return;
    for (int step = 0; step * step_items < slice.count; ++step) {
      const int first = step * step_items;
      const int kept_now = shuffle(kept_in_step, step);
      store_items(slice, first, kept_now, kept, done);
      if constexpr (partitions) {
        store_items(slice, first + kept_now, min(slice.count - first, step_items) - kept_now, dropped,
                    slice.first + first - done);
      }
      done += kept_now;
    }
    if (slice.is_last && lane_id() == 0) *count = static_cast<Count>(done);
  }

 private:
  __device__ auto keys_in(const warp_slice& slice) const { return device::staged_column_of(in.keys, slice); }
  __device__ auto values_in(const warp_slice& slice) const {
    return device::staged_column_of<staged_bytes<Keys>>(in.values, slice);
  }

  // Whether the outputs have room up to the end of the slice. The last slice reports it if they do not.
  [[nodiscard]] __device__ bool fits(const warp_slice& slice, unsigned kept_in_step, std::int64_t kept_before) const {
    const std::int64_t all_kept = kept_before + warp_sum(lane_id() * step_items < slice.count ? kept_in_step : 0U);
    const std::int64_t all_dropped = slice.first + slice.count - all_kept;
    if (slice.is_last && lane_id() == 0) {
      *count = static_cast<Count>(all_kept);
      kept_room.require_in_kernel(all_kept);
      if constexpr (partitions) dropped_room.require_in_kernel(all_dropped);
    }
    return all_kept <= kept_room.size && all_dropped <= dropped_room.size;
  }

  // Returns in lane 0 whether the slice's first key starts a run. This reads the key before the slice, which is safe in
  // place: that key can have been overwritten only by itself.
  [[nodiscard]] __device__ bool first_is_head(const warp_slice& slice) const {
    if constexpr (compares_neighbours<Test>) {
      if (lane_id() == 0 && slice.first > 0 && slice.count > 0) {
        auto previous = device::read(in.keys, slice.first - 1);
        auto key = device::read(in.keys, slice.first);
        return !device::call(test.equal, previous, key);
      }
    }
    return true;
  }

  // Moves the step's kept items to its front, followed by the dropped ones in a partition. Returns the number kept.
  [[nodiscard]] __device__ int compact_step(const warp_slice& slice, int first, bool first_is_kept) const {
    const int begin = first + lane_id() * lane_items;
    const int valid_items = slice.count - begin;
    auto keys = keys_in(slice).template read_packets<width, packets>(begin);
    unsigned flags = 0;
#pragma unroll
    for (int k = 0; k < lane_items; ++k) {
      if (k >= valid_items) continue;
      if constexpr (compares_neighbours<Test>) {
        auto previous = k > 0 ? keys[k - 1] : keys_in(slice)[max(begin - 1, 0)];
        if (k == 0 && begin == 0 ? first_is_kept : !device::call(test.equal, previous, keys[k])) flags |= 1U << k;
      } else {
        if (device::call(test, keys[k])) flags |= 1U << k;
      }
    }
    const int inclusive = warp_inclusive_scan(popcount64(flags), add{});
    const int kept_before = inclusive - popcount64(flags);
    const int kept_total = shuffle(inclusive, warp_size - 1);

    const auto pack = [&](const auto& column, const auto& items) {
      int next_kept = first + kept_before;
      [[maybe_unused]] int next_dropped = begin + kept_total - kept_before;
      __syncwarp();  // every lane has read its items before any is overwritten
#pragma unroll
      for (int k = 0; k < lane_items; ++k) {
        const bool is_kept = (flags >> k & 1) != 0;
        if constexpr (partitions) {
          if (k < valid_items) column.set(is_kept ? next_kept : next_dropped, items[k]);
          next_dropped += is_kept ? 0 : 1;
        } else {
          if (is_kept) column.set(next_kept, items[k]);
        }
        next_kept += is_kept ? 1 : 0;
      }
    };
    if constexpr (!keys_are_stencil) pack(keys_in(slice), keys);
    if constexpr (Items::has_values) {
      pack(values_in(slice), values_in(slice).template read_packets<width, packets>(begin));
    }
    __syncwarp();
    return kept_total;
  }

  // Copies `items` staged items, from index `first` of the slice on, to `out` at `position`.
  template <class Out>
  __device__ void store_items(const warp_slice& slice, int first, int items, const Out& out,
                              std::int64_t position) const {
    constexpr int unroll = min(lane_items, Tuning::store_unroll);
    const auto target = detail::shifted(out, position);
#pragma unroll 1
    for (int row = 0; row < items; row += unroll * warp_size) {
#pragma unroll
      for (int k = 0; k < unroll; ++k) {
        const int i = row + k * warp_size + lane_id();
        if (i >= items) continue;
        device::write(target.keys, i, keys_in(slice)[first + i]);
        if constexpr (Items::has_values) device::write(target.values, i, values_in(slice)[first + i]);
      }
    }
  }
};

}  // namespace device

template <placement Place, cuda_policy Policy, class Items, class Test, class Kept, class Dropped, destination Result>
auto compact(const Policy& policy, const Items& items, length n, Test test, const Kept& kept, const Dropped& dropped,
             const Result& result, const output_room& kept_room = {}, const output_room& dropped_room = {}) {
  return device::deliver<std::int64_t>(
      policy, result,
      [&]<class Count>(Count* count) {
        using Job =
            device::compaction_job<typename device::tuning_for<Policy>::compact, Items, Test, Kept, Dropped, Count>;
        device::run_single_pass(policy, Job{items, n, test, kept, dropped, kept_room, dropped_room, count}, n);
      },
      n);
}

// Compacts references to the objects.
template <placement Place, cuda_policy Policy, class Items, class Test, class Kept, class Dropped, destination Result>
  requires holds_objects<Items>
auto compact(const Policy& policy, const Items& items, length n, Test test, const Kept& kept, const Dropped& dropped,
             const Result& result, const output_room& kept_room = {}, const output_room& dropped_room = {}) {
  const device::columns_as_references<Policy, Items, Place == placement::in_place> references(policy, items, n);
  return detail::compact<Place>(policy, references.view(), n, test, kept, dropped, result, kept_room, dropped_room);
}

}  // namespace weft::detail
