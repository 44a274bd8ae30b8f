// Stable compaction on the GPU. A warp packs its slice in shared memory, a step at a time, so that what it later
// writes to global memory fills whole sectors.
//
// It works in place too: an item moves only towards the front, and a tile writes only after all earlier ones are
// staged.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/bit_counts.hpp>
#include <weft/detail/core/key_order.hpp>
#include <weft/detail/core/selection.hpp>
#include <weft/detail/cuda/runtime/deliver.cuh>
#include <weft/detail/cuda/scan/single_pass.cuh>

namespace weft::detail {
namespace device {

template <class Items, class Test, class Kept, class Dropped, class Count>
struct compaction_job {
  using Keys = decltype(Items::keys);
  using Values = decltype(Items::values);
  static constexpr std::size_t item_bytes = staged_bytes<Keys> + staged_bytes<Values>;
  using carry = std::int64_t;
  using notes = int;  // how many items are kept in the step that has the lane's number
  static constexpr bool partitions = !std::is_same_v<Dropped, none>;
  static constexpr bool keys_are_stencil = Items::has_values && std::is_same_v<decltype(Kept::keys), discard_view>;

  // An odd number of packets puts the lanes on different banks.
  static constexpr int width = items_per_access(item_bytes);
  static constexpr int packets = width <= 4 && item_bytes <= widest_access ? 3 : 1;
  static constexpr int lane_items = packets * width;
  static constexpr int step_items = lane_items * warp_size;
  static constexpr std::int64_t longest_run = lane_items * warp_size;

  Items in;
  length n;
  mutable Test test;
  Kept kept;
  Dropped dropped;
  Count* count;

  [[nodiscard]] __device__ item_range items() const { return {0, n.read()}; }
  [[nodiscard]] __device__ maybe<carry> init() const { return {0, true}; }
  [[nodiscard]] __device__ carry combine(carry a, carry b) const { return a + b; }
  __device__ void hint(const warp_slice& slice) const { slice.hint(in); }

  __device__ void start(const warp_slice& slice) const {
    keys_in(slice).start_load(in.keys);
    if constexpr (Items::has_values) values_in(slice).start_load(in.values);
  }

  __device__ carry total(const warp_slice& slice, int& kept_in_step) const {
    const bool keeps_first = opens_run(slice);
    await_slice();
    int kept_in_all = 0;
    for (int step = 0; step * step_items < slice.count; ++step) {
      const int kept_now = pack_step(slice, step * step_items, keeps_first);
      if (lane_id() == step) kept_in_step = kept_now;
      kept_in_all += kept_now;
    }
    return kept_in_all;
  }

  __device__ void finish(const warp_slice& slice, int kept_in_step, const maybe<carry>& before) const {
    std::int64_t done = before.value;
    for (int step = 0; step * step_items < slice.count; ++step) {
      const int first = step * step_items;
      const int kept_now = shuffle(kept_in_step, step);
      send(slice, first, kept_now, kept, done);
      if constexpr (partitions) {
        send(slice, first + kept_now, min(slice.count - first, step_items) - kept_now, dropped,
             slice.first + first - done);
      }
      done += kept_now;
    }
    if (slice.is_last && lane_id() == 0) *count = static_cast<Count>(done);
  }

 private:
  __device__ auto keys_in(const warp_slice& slice) const { return device::staged_like(in.keys, slice); }
  __device__ auto values_in(const warp_slice& slice) const {
    return device::staged_like<staged_bytes<Keys>>(in.values, slice);
  }

  // In place, the key before the slice can have been overwritten only by itself.
  [[nodiscard]] __device__ bool opens_run(const warp_slice& slice) const {
    if constexpr (compares_neighbours<Test>) {
      if (lane_id() == 0 && slice.first > 0 && slice.count > 0) {
        auto previous = device::read(in.keys, slice.first - 1);
        auto key = device::read(in.keys, slice.first);
        return !device::call(test.equal, previous, key);
      }
    }
    return true;
  }

  // Moves the step's kept items to its front, followed by the dropped ones if those are wanted, and counts the kept.
  [[nodiscard]] __device__ int pack_step(const warp_slice& slice, int first, bool keeps_first) const {
    const int begin = first + lane_id() * lane_items;
    const int real_items = slice.count - begin;
    auto keys = keys_in(slice).template read_packets<width, packets>(begin);
    unsigned keeps = 0;
#pragma unroll
    for (int k = 0; k < lane_items; ++k) {
      if (k >= real_items) continue;
      if constexpr (compares_neighbours<Test>) {
        auto previous = k > 0 ? keys[k - 1] : keys_in(slice)[max(begin - 1, 0)];
        if (k == 0 && begin == 0 ? keeps_first : !device::call(test.equal, previous, keys[k])) keeps |= 1U << k;
      } else {
        if (device::call(test, keys[k])) keeps |= 1U << k;
      }
    }
    const int through_lane = warp_inclusive_scan(count_ones(keeps), add{});
    const int kept_before = through_lane - count_ones(keeps);
    const int kept_in_all = shuffle(through_lane, warp_size - 1);

    const auto pack = [&](const auto& column, const auto& items) {
      int next_kept = first + kept_before;
      [[maybe_unused]] int next_dropped = begin + kept_in_all - kept_before;
      __syncwarp();  // all lanes have read theirs
#pragma unroll
      for (int k = 0; k < lane_items; ++k) {
        const bool is_kept = (keeps >> k & 1) != 0;
        if constexpr (partitions) {
          if (k < real_items) column.set(is_kept ? next_kept : next_dropped, items[k]);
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
    return kept_in_all;
  }

  template <class Out>
  __device__ void send(const warp_slice& slice, int first, int items, const Out& out, std::int64_t place) const {
    constexpr int rows_at_once = min(lane_items, 4);
    const auto target = detail::shifted(out, place);
#pragma unroll 1
    for (int row = 0; row < items; row += rows_at_once * warp_size) {
#pragma unroll
      for (int k = 0; k < rows_at_once; ++k) {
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
             const Result& result) {
  return device::deliver<std::int64_t>(
      policy, result,
      [&]<class Count>(Count* count) {
        device::run_single_pass(
            policy, device::compaction_job<Items, Test, Kept, Dropped, Count>{items, n, test, kept, dropped, count}, n);
      },
      n);
}

}  // namespace weft::detail
