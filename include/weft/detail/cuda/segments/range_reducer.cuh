// Reduces one range of items with a subwarp or with a block.
#pragma once

#include <concepts>
#include <cstdint>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/access/accessor.cuh>
#include <weft/detail/cuda/arch/global_memory.cuh>
#include <weft/detail/cuda/collective/warp.cuh>

namespace weft::detail::device {

// Keeps the operands in order, so the operator need not commute.
template <class Config, class T, class Op>
struct range_reducer {
  static constexpr int width = Config::width;
  static constexpr int per_lane = Config::items_per_lane;
  const combiner<T, Op>& op;
  bool prefetches;

  // Appends the range to `total`, in the subwarp's first lane. In a step, each lane takes a few consecutive packets.
  template <class View>
  [[nodiscard]] __device__ maybe<T> in_subwarp(const View& view, item_range range, int lanes, maybe<T> total) const {
    const int lane = lane_id() & (lanes - 1);
    const std::int64_t origin = range.begin & -width;
    const auto begin = static_cast<int>(range.begin - origin);
    const int end = range.count() > 0 ? static_cast<int>(range.end - origin) : 0;
#pragma unroll 1
    for (int first = lane * per_lane; device::ballot(first < end) != 0; first += lanes * per_lane) {
      T mine = reduce_in_lane(view, origin + first, begin - first, end - first);
#pragma unroll 1
      for (int distance = 1; distance < lanes; distance *= 2) {
        const T right = device::shuffle_down(mine, distance);
        if ((lane & (2 * distance - 1)) == 0 && first + distance * per_lane < end) mine = op(mine, right);
      }
      if (lane == 0 && first < end) total = {device::append(total, mine, op), true};
    }
    return total;
  }

  // Returns in thread 0 the total of a range that is not empty. Each warp takes one piece of it.
  template <class View>
  [[nodiscard]] __device__ T in_block(const View& view, item_range range) const {
    __shared__ packet<T, Config::warps> warp_totals;
    const std::int64_t origin = range.begin & -width;
    const std::int64_t piece = round_up(ceil_div(range.end - origin, Config::warps), warp_size * per_lane);
    const item_range mine{max(range.begin, origin + warp_id() * piece),
                          min(range.end, origin + (warp_id() + 1) * piece)};
    if (lane_id() == 0 && mine.count() > warp_size * per_lane)
      device::prefetch_arrays(view, mine.begin,
                              static_cast<int>(min<std::int64_t>(
                                  mine.count(), Config::tuning::max_prefetched_steps * warp_size * per_lane)));
    T total = in_subwarp(view, mine, warp_size, {}).value;
    if (lane_id() == 0) warp_totals.set(warp_id(), total);
    __syncthreads();
#pragma unroll 1
    for (int w = 1; thread_id() == 0 && w < Config::warps && origin + w * piece < range.end; ++w)
      total = op(total, warp_totals[w]);
    __syncthreads();  // the next reduction reuses the warps' totals
    return total;
  }

 private:
  // Reduces those of the lane's items from `first` on whose indices are in [begin, end).
  template <class View>
  [[nodiscard]] __device__ T reduce_in_lane(const View& view, std::int64_t first, int begin, int end) const {
    packet<T, per_lane> items;
    if (begin <= 0 && end >= per_lane && device::fits_packets<width>(view)) {
#pragma unroll
      for (int p = 0; p < per_lane; p += width) {
        const auto loaded = device::load<width>(view, first + p);
#pragma unroll
        for (int k = 0; k < width; ++k) items.set(p + k, loaded[k]);
      }
    } else {
#pragma unroll
      for (int k = 0; k < per_lane; ++k)
        items.set(k, k >= begin && k < end ? device::convert<T>(device::read(view, first + k)) : zero_bytes<T>());
    }
    T total = items[0];
#pragma unroll
    for (int k = 1; k < per_lane; ++k) {
      if (k < end) total = k <= begin ? items[k] : op(total, items[k]);
    }
    return total;
  }
};

// A sum of numbers may add in any order, so its lanes can take interleaved items, and meet only once. Such loads are
// coalesced at any alignment, but too many for narrow items.
template <class T, class In, class Op>
concept interleaved_sum = number<T> && (std::same_as<Op, std::plus<>> || std::same_as<Op, std::plus<T>>) &&
                          max(sizeof(T), access<In>::item_bytes) >= sizeof(float);

template <class Config, class T, class Op>
  requires Config::interleaves
struct range_reducer<Config, T, Op> {
  static constexpr int per_lane = Config::items_per_lane;
  const combiner<T, Op>& op;
  bool prefetches;

  template <class View>
  [[nodiscard]] __device__ maybe<T> in_subwarp(const View& view, item_range range, int lanes, maybe<T> total) const {
    T sum = sum_in_lane(view, range, lane_id() & (lanes - 1), lanes);
#pragma unroll
    for (int distance = 1; distance < warp_size; distance *= 2) {
      const T other = device::shuffle_xor(sum, distance);
      if (distance < lanes) sum = op(sum, other);
    }
    return range.count() > 0 ? maybe<T>{device::append(total, sum, op), true} : total;
  }

  template <class View>
  [[nodiscard]] __device__ T in_block(const View& view, item_range range) const {
    __shared__ packet<T, Config::warps> warp_totals;
    constexpr int step = Config::threads * per_lane;
    if (const std::int64_t ahead = range.begin + (1 + warp_id()) * step;
        prefetches && lane_id() == 0 && ahead < range.end)
      device::prefetch_arrays(view, ahead, static_cast<int>(min<std::int64_t>(range.end - ahead, step)));
    T total = device::warp_reduce<true>(sum_in_lane(view, range, thread_id(), Config::threads), op);
    if (lane_id() == 0) warp_totals.set(warp_id(), total);
    __syncthreads();
#pragma unroll
    for (int w = 1; w < Config::warps; ++w) total = op(total, warp_totals[w]);
    __syncthreads();  // the next reduction reuses the warps' totals
    return total;
  }

 private:
  // Adds every `lanes`-th item. A negative zero changes no sum.
  template <class View>
  [[nodiscard]] __device__ T sum_in_lane(const View& view, item_range range, int lane, int lanes) const {
    const T nothing = device::convert<T>(-0.0F);
    T sum = nothing;
#pragma unroll 1
    for (std::int64_t first = range.begin + lane; first < range.end; first += per_lane * lanes) {
      const auto left = static_cast<int>(min<std::int64_t>(range.end - first, per_lane * lanes));
      const auto items = device::read_strided<per_lane>(view, first, lanes, left);
      const int loaded = opaque_count(left);
      T step = nothing;
#pragma unroll
      for (int k = 0; k < per_lane; ++k) {
        if (k * lanes < loaded) step = op(step, device::convert<T>(items[k]));
      }
      sum = op(sum, step);
    }
    return sum;
  }
};

}  // namespace weft::detail::device
