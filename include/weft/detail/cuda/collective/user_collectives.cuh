// The implementation of <weft/collectives.cuh>. Unlike the collectives of weft's own kernels, these work in blocks of
// any shape and size, and declare their own shared memory.
#pragma once

#include <weft/detail/core/ordering.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/access/operators.cuh>
#include <weft/detail/cuda/collective/warp.cuh>

namespace weft::detail::device {

inline constexpr int max_block_threads = 1024;

// Names a call's bad argument, whatever NDEBUG says.
__device__ inline void fail_assertion([[maybe_unused]] const char* argument, [[maybe_unused]] const char* call) {
#ifdef __CUDACC_RTC__
  __assertfail(argument, "weft: invalid argument", 0, call, sizeof(char));
#elif defined(__CUDA_ARCH__)  // the host's pass declares this only if some header has included <cassert>
  __assert_fail(argument, "weft: invalid argument", 0, call);
#endif
}

__device__ inline int block_size() { return static_cast<int>(blockDim.x * blockDim.y * blockDim.z); }
__device__ inline int block_rank() {
  return static_cast<int>((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x);
}
// This thread's lane, in a block of any shape.
__device__ inline int warp_rank() { return block_rank() % warp_size; }

// The threads that `block::sort` gives work to: the full warps of a block of any shape, or its only warp if that is
// partial. Any other thread gets a rank so large that it finds no work.
struct whole_warps {
  __device__ static int size() {
    return block_size() < warp_size ? block_size() : block_size() / warp_size * warp_size;
  }
  __device__ static void sync() { __syncthreads(); }
  __device__ static int rank() { return block_rank() < size() ? block_rank() : 1 << 29; }
};

// Returns static shared memory. All calls with the same template arguments get the same array, so a barrier must come
// before each use.
template <class T, int Count>
__device__ T* shared_array() {
  __shared__ alignas(T) unsigned char bytes[Count * sizeof(T)];
  return reinterpret_cast<T*>(bytes);
}

template <class T>
struct scan_result {
  maybe<T> exclusive;
  T inclusive;
  T total;
};

template <class T, class Op>
__device__ scan_result<T> scan_warp(const T& value, const Op& op, int lanes = warp_size) {
  const T inclusive = device::warp_inclusive_scan(value, op, lanes, warp_rank());
  return {{device::shuffle_up(inclusive, 1), warp_rank() > 0}, inclusive, device::shuffle(inclusive, lanes - 1)};
}

// Returns the block's total, and in `exclusive` the total of the warps before this one. Lane 0 of each warp supplies
// `warp_total`. The result's `inclusive` is not computed.
template <class T, class Op>
__device__ scan_result<T> scan_warp_totals(const T& warp_total, const Op& op, int warps) {
  T* totals = shared_array<T, warp_size>();
  const int mine = block_rank() / warp_size;
  __syncthreads();
  if (warp_rank() == 0) totals[mine] = warp_total;
  __syncthreads();
  scan_result<T> result{{}, warp_total, totals[0]};
  for (int warp = 1; warp < warps; ++warp) {
    if (warp == mine) result.exclusive = {result.total, true};
    result.total = op(result.total, totals[warp]);
  }
  return result;
}

template <class T, class Op>
__device__ scan_result<T> scan_block(const T& value, const Op& op) {
  const scan_result<T> lanes =
      device::scan_warp(value, op, min(block_size() - block_rank() / warp_size * warp_size, warp_size));
  const scan_result<T> warps = device::scan_warp_totals(lanes.total, op, (block_size() + warp_size - 1) / warp_size);
  return {device::append(warps.exclusive, lanes.exclusive, op), device::append(warps.exclusive, lanes.inclusive, op),
          warps.total};
}

// Returns the total of the first `count` threads in every thread.
template <class T, class Op>
__device__ T reduce_block(const T& value, const Op& op, int count) {
  const int lanes = min(count - block_rank() / warp_size * warp_size, warp_size);
  return device::scan_warp_totals(device::warp_reduce(value, op, lanes, warp_rank()), op,
                                  (count + warp_size - 1) / warp_size)
      .total;
}

// An operator on the type in which `T` accumulates, which is float for small floats.
template <class T, class Op>
using wide_combiner = combiner<widened_t<T>, Op>;

template <class T>
__device__ widened_t<T> widen(const T& value) {
  return device::convert<widened_t<T>>(value);
}

// Returns `init` combined with `next`, or just `init` if `next` is absent.
template <class T, class Op>
__device__ T with_init(const T& init, const maybe<T>& next, const Op& op) {
  return device::append(maybe<T>{init, true}, next, op).value;
}

template <class T, class Op, int N>
__device__ widened_t<T> thread_reduce(const T (&items)[N], const Op& op) {
  auto total = device::widen(items[0]);
#pragma unroll
  for (int k = 1; k < N; ++k) total = op(total, device::widen(items[k]));
  return total;
}

template <class T, class Compare>
__device__ auto device_comparator(const Compare& compare) {
  return [less = detail::comparator_for<T>(compare)](T a, T b) {
    return static_cast<bool>(device::call<operator_accessor>(less, a, b));
  };
}

}  // namespace weft::detail::device
