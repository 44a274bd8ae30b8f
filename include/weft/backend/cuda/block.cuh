// Collectives on integers over a block of whole warps. All threads must call them. Each has one barrier, and another
// must pass before its `warp_slots` are used again.
#pragma once

#include <concepts>
#include <weft/backend/cuda/warp.cuh>

namespace weft::detail::device {

__device__ inline int thread_count() { return static_cast<int>(blockDim.x); }
__device__ inline int warp_count() { return static_cast<int>(blockDim.x / warp_size); }

__device__ inline bool block_any(bool holds) { return __syncthreads_or(static_cast<int>(holds)) != 0; }
__device__ inline bool block_all(bool holds) { return __syncthreads_and(static_cast<int>(holds)) != 0; }

template <class T>
using warp_slots = T[warp_size];

template <std::integral T>
__device__ T block_exclusive_sum(T value, warp_slots<T>& slots) {
  const T through = warp_inclusive_scan(value, add{});
  if (lane_id() == warp_size - 1) slots[warp_id()] = through;
  __syncthreads();
  return warp_sum(lane_id() < warp_id() ? slots[lane_id()] : 0) + through - value;
}

template <std::unsigned_integral T>
__device__ T block_or(T value, warp_slots<T>& slots) {
  const auto either = [](T a, T b) { return a | b; };
  value = warp_reduce(value, either);
  if (lane_id() == 0) slots[warp_id()] = value;
  __syncthreads();
  return warp_all_reduce(slots[lesser(lane_id(), warp_count() - 1)], either);
}

// From `low` through `high`. It starts empty.
template <std::unsigned_integral T>
struct interval {
  T low = ~T{0};
  T high = 0;

  __device__ void include(T value) {
    low = lesser(low, value);
    high = value > high ? value : high;
  }

  [[nodiscard]] __device__ T span() const { return high - low; }
};

// The smallest interval that holds those of all threads.
template <class T>
__device__ interval<T> block_hull(interval<T> mine, warp_slots<T>& lows, warp_slots<T>& highs) {
  const auto across_warp = [](T low, T high) { return interval<T>{~warp_max(~low), warp_max(high)}; };
  mine = across_warp(mine.low, mine.high);
  if (lane_id() == 0) {
    lows[warp_id()] = mine.low;
    highs[warp_id()] = mine.high;
  }
  __syncthreads();
  const int source = lesser(lane_id(), warp_count() - 1);
  return across_warp(lows[source], highs[source]);
}

}  // namespace weft::detail::device
