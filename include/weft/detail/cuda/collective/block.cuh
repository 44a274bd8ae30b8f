// Collectives on integers over a block of whole warps. All threads must call them. Each has one barrier, and another
// must pass before its `warp_slots` are used again.
#pragma once

#include <concepts>
#include <weft/detail/cuda/arch/ptx.cuh>
#include <weft/detail/cuda/collective/warp.cuh>

namespace weft::detail::device {

// `thread_id` and its kin, for long loops that have no register to spare. The compiler would hoist whatever follows
// from those out of the loop and then spill it, and with L1 busy each reload is a trip to L2.
__device__ inline int my_thread() { return static_cast<int>(read_thread_index()); }
__device__ inline int my_lane() { return static_cast<int>(read_thread_index() % warp_size); }
__device__ inline int my_warp() { return static_cast<int>(read_thread_index() / warp_size); }

__device__ inline int thread_count() { return static_cast<int>(blockDim.x); }
__device__ inline int warp_count() { return static_cast<int>(blockDim.x / warp_size); }

__device__ inline bool block_any(bool holds) { return __syncthreads_or(static_cast<int>(holds)) != 0; }
__device__ inline bool block_all(bool holds) { return __syncthreads_and(static_cast<int>(holds)) != 0; }
__device__ inline int block_count_if(bool holds) { return __syncthreads_count(static_cast<int>(holds)); }

template <class T>
using warp_slots = T[warp_size];

template <std::integral T>
__device__ T block_exclusive_sum(T value, warp_slots<T>& slots) {
  const T through = device::warp_inclusive_scan(value, add{});
  if (my_lane() == warp_size - 1) slots[my_warp()] = through;
  __syncthreads();
  return device::warp_sum(my_lane() < my_warp() ? slots[my_lane()] : 0) + through - value;
}

template <std::unsigned_integral T>
__device__ T block_or(T value, warp_slots<T>& slots) {
  const auto either = [](T a, T b) { return a | b; };
  value = device::warp_reduce(value, either);
  if (my_lane() == 0) slots[my_warp()] = value;
  __syncthreads();
  return device::warp_all_reduce(slots[min(my_lane(), warp_count() - 1)], either);
}

// From `low` through `high`. It starts empty.
template <std::unsigned_integral T>
struct interval {
  T low = ~T{0};
  T high = 0;

  __device__ void include(T value) {
    low = min(low, value);
    high = value > high ? value : high;
  }

  [[nodiscard]] __device__ T span() const { return high - low; }
};

// The smallest interval that holds those of all threads.
template <class T>
__device__ interval<T> block_hull(interval<T> mine, warp_slots<T>& lows, warp_slots<T>& highs) {
  const auto across_warp = [](T low, T high) { return interval<T>{~device::warp_max(~low), device::warp_max(high)}; };
  mine = across_warp(mine.low, mine.high);
  if (my_lane() == 0) {
    lows[my_warp()] = mine.low;
    highs[my_warp()] = mine.high;
  }
  __syncthreads();
  const int source = min(my_lane(), warp_count() - 1);
  return across_warp(lows[source], highs[source]);
}

}  // namespace weft::detail::device
