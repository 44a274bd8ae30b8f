// Block collectives on integers, for one-dimensional blocks of whole warps. All threads must call them. Each contains
// one barrier, and the caller must put another before it reuses the same `warp_slots`.
#pragma once

#include <weft/detail/core/freestanding.hpp>
#include <weft/detail/cuda/arch/named_barrier.cuh>
#include <weft/detail/cuda/arch/special_registers.cuh>
#include <weft/detail/cuda/collective/warp.cuh>

namespace weft::detail::device {

// Versions of `thread_id`, `lane_id` and `warp_id` for long loops under register pressure. With the plain ones, the
// compiler hoists every value derived from them out of the loop and then spills it. When L1 is busy, each reload of a
// spill goes to L2.
__device__ inline int volatile_thread_id() { return static_cast<int>(read_tid_x()); }
__device__ inline int volatile_lane_id() { return static_cast<int>(read_tid_x() % warp_size); }
__device__ inline int volatile_warp_id() { return static_cast<int>(read_tid_x() / warp_size); }

__device__ inline int thread_count() { return static_cast<int>(blockDim.x); }
__device__ inline int warp_count() { return static_cast<int>(blockDim.x / warp_size); }

__device__ inline bool block_any(bool predicate) { return __syncthreads_or(static_cast<int>(predicate)) != 0; }
__device__ inline bool block_all(bool predicate) { return __syncthreads_and(static_cast<int>(predicate)) != 0; }
__device__ inline int block_count_if(bool predicate) { return __syncthreads_count(static_cast<int>(predicate)); }

// Adds once for the whole warp, and gives every lane the old value. If ptxas knew that the address is uniform, it would
// first sum the amounts of the active lanes, in about 25 instructions.
__device__ inline unsigned warp_fetch_add(unsigned* counter, unsigned amount) {
  return device::shuffle(lane_id() == 0 ? ::atomicAdd(counter + volatile_lane_id(), amount) : 0, 0);
}

// A thread group that collectives can run on: all of a block's threads.
struct whole_block {
  __device__ static int rank() { return volatile_thread_id(); }
  __device__ static int size() { return thread_count(); }
  __device__ static int warps() { return warp_count(); }
  __device__ static void sync() { __syncthreads(); }
  __device__ static int count_if(bool predicate) { return block_count_if(predicate); }
  __device__ static bool any(bool predicate) { return block_any(predicate); }
};

// The thread group of all warps but the last, which is a producer warp. It uses named barrier 1.
struct consumer_warps {
  __device__ static int rank() { return volatile_thread_id(); }
  __device__ static int size() { return thread_count() - warp_size; }
  __device__ static int warps() { return warp_count() - 1; }
  __device__ static void sync() { named_barrier_sync(1, size()); }
  __device__ static int count_if(bool predicate) { return named_barrier_count(1, size(), predicate); }
  __device__ static bool any(bool predicate) { return count_if(predicate) != 0; }
};

// Shared memory for one value per warp.
template <class T>
using warp_slots = T[warp_size];

template <class Group = whole_block, std::integral T>
__device__ T block_exclusive_sum(T value, warp_slots<T>& slots) {
  const T inclusive = device::warp_inclusive_scan(value, add{}, warp_size, volatile_lane_id());
  if (volatile_lane_id() == warp_size - 1) slots[volatile_warp_id()] = inclusive;
  Group::sync();
  return device::warp_sum(volatile_lane_id() < volatile_warp_id() ? slots[volatile_lane_id()] : 0) + inclusive - value;
}

// Replaces `count` values in memory by their exclusive sums, and stores their total after them and returns it. A
// barrier must precede this, and it ends with one.
template <std::integral T>
__device__ T block_exclusive_sum_in_place(T* values, int count) {
  __shared__ warp_slots<T> slots;
  const int per_thread = (count / thread_count() + 1) | 1;  // odd, to avoid bank conflicts
  const int first = thread_id() * per_thread;
  T sum = 0;
#pragma unroll 1
  for (int i = first; i < min(first + per_thread, count); ++i) sum += values[i];
  sum = device::block_exclusive_sum(sum, slots);
#pragma unroll 1
  for (int i = first; i < min(first + per_thread, count + 1); ++i) {
    const T value = i < count ? values[i] : 0;
    values[i] = sum;
    sum += value;
  }
  __syncthreads();
  return values[count];
}

// The same for thousands of counters, four at a time. It returns their total, and stores nothing after them.
__device__ inline unsigned block_exclusive_sum_in_place(uint4* quads, int count) {
  __shared__ warp_slots<unsigned> slots;
  const int per_thread = (count + thread_count() - 1) / thread_count() | 1;
  const int first = volatile_thread_id() * per_thread;
  const int end = min(first + per_thread, count);
  unsigned own = 0;
#pragma unroll 1
  for (int i = first; i < end; ++i) own += quads[i].x + quads[i].y + quads[i].z + quads[i].w;
  unsigned sum = device::block_exclusive_sum(own, slots);
#pragma unroll 1
  for (int i = first; i < end; ++i) {
    const uint4 quad = quads[i];
    quads[i] = {sum, sum + quad.x, sum + quad.x + quad.y, sum + quad.x + quad.y + quad.z};
    sum += quad.x + quad.y + quad.z + quad.w;
  }
  const unsigned total = device::warp_sum(volatile_lane_id() < warp_count() ? slots[volatile_lane_id()] : 0);
  __syncthreads();
  return total;
}

template <class Group = whole_block, std::unsigned_integral T>
__device__ T block_or(T value, warp_slots<T>& slots) {
  const auto bit_or = [](T a, T b) { return a | b; };
  value = device::warp_reduce(value, bit_or);
  if (volatile_lane_id() == 0) slots[volatile_warp_id()] = value;
  Group::sync();
  return device::warp_all_reduce(slots[min(volatile_lane_id(), Group::warps() - 1)], bit_or);
}

// The closed interval from `low` to `high`. It is empty until it includes a value.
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

// Returns the smallest interval that contains every thread's interval.
template <class Group = whole_block, class T>
__device__ interval<T> block_min_max(interval<T> mine, warp_slots<T>& lows, warp_slots<T>& highs) {
  const auto across_warp = [](T low, T high) { return interval<T>{~device::warp_max(~low), device::warp_max(high)}; };
  mine = across_warp(mine.low, mine.high);
  if (volatile_lane_id() == 0) {
    lows[volatile_warp_id()] = mine.low;
    highs[volatile_warp_id()] = mine.high;
  }
  Group::sync();
  const int source = min(volatile_lane_id(), Group::warps() - 1);
  return across_warp(lows[source], highs[source]);
}

}  // namespace weft::detail::device
