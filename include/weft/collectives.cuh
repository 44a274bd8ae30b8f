// Warp and block collectives for your own kernels, on values of any type that can be copied as bytes.
//
// Every thread of the warp or the block must make the call. Threads are ranked by their linear index in the block, with
// x varying fastest. An operator must be associative. It need not commute, and it is called only on values that you
// passed and on their totals. Small floats accumulate in float, and each result is rounded once.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <weft/detail/core/freestanding.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/collective/sorting_network.cuh>
#include <weft/detail/cuda/collective/user_collectives.cuh>
#include <weft/detail/cuda/collective/warp.cuh>

namespace weft {

#ifdef __CUDACC_RTC__
namespace warp {
namespace std = detail::std;
}
namespace block {
namespace std = detail::std;
}
#endif

namespace warp {

/// Returns, in every lane, the total under `op` of the values of the first `count` lanes. `count` must be from 1 to 32.
/// All 32 lanes must call it. `op` must be associative, but need not commute.
template <detail::bytewise_copyable T, class Op = std::plus<>>
__device__ T reduce(T value, Op op = {}, int count = detail::device::warp_size) {
  namespace device = detail::device;
  const auto total =
      device::warp_reduce(device::widen(value), device::wide_combiner<T, Op>{op}, count, device::warp_rank());
  return device::convert<T>(device::shuffle(total, 0));
}

/// Returns the total under `op` of the values of lane 0 up to and including this lane.
/// All 32 lanes must call it. `op` must be associative, but need not commute.
template <detail::bytewise_copyable T, class Op = std::plus<>>
__device__ T inclusive_scan(T value, Op op = {}) {
  namespace device = detail::device;
  return device::convert<T>(device::scan_warp(device::widen(value), device::wide_combiner<T, Op>{op}).inclusive);
}

/// Returns the total under `op` of `init` and the values of the lanes before this one, so lane 0 gets `init`.
/// All 32 lanes must call it. `op` must be associative, but need not commute.
template <detail::bytewise_copyable T, class Op = std::plus<>>
__device__ T exclusive_scan(T value, std::type_identity_t<T> init = T(), Op op = {}) {
  namespace device = detail::device;
  const device::wide_combiner<T, Op> combine{op};
  return device::convert<T>(
      device::with_init(device::widen(init), device::scan_warp(device::widen(value), combine).exclusive, combine));
}

/// Sorts the keys of a warp in place, in a blocked arrangement: lane 0 gets the first `N` in sorted order, lane 1 the
/// next `N`, and so on. `N` must be a power of two. The sort is not stable.
/// All 32 lanes must call it.
template <detail::bytewise_copyable T, int N, class Compare = std::less<>>
  requires((N & (N - 1)) == 0)
__device__ void sort(T (&keys)[N], Compare compare = {}) {
  using namespace detail::device;
  detail::device::sort_across_lanes(keys, warp_size, detail::device::device_comparator<T>(compare), warp_rank());
}

/// Sorts one key per lane, and returns in lane i the key at position i of the sorted order. The sort is not stable.
/// All 32 lanes must call it.
template <class T, class Compare = std::less<>>
  requires(!std::is_array_v<T>)
[[nodiscard]] __device__ T sort(const T& key, Compare compare = {}) {
  T keys[1] = {key};
  warp::sort(keys, compare);
  return keys[0];
}

}  // namespace warp

// A block may have any shape and size. These functions declare their own shared memory and contain the barriers that
// they need, so one call can directly follow another.
namespace block {

/// Returns, in every thread, the total under `op` of the values of the first `count` threads. `count` must be from 1 to
/// the block's size.
/// All threads of the block must call it, and it synchronises them. `op` must be associative, but need not commute.
template <class T, class Op = std::plus<>>
  requires(!std::is_array_v<T>)
__device__ T reduce(const T& value, Op op = {}, int count = detail::device::block_size()) {
  namespace device = detail::device;
  return device::convert<T>(device::reduce_block(device::widen(value), device::wide_combiner<T, Op>{op}, count));
}

/// Returns, in every thread, the total under `op` of all items of the block. Each thread holds `N` consecutive items (a
/// blocked arrangement).
/// All threads of the block must call it, and it synchronises them. `op` must be associative, but need not commute.
template <class T, int N, class Op = std::plus<>>
__device__ T reduce(const T (&items)[N], Op op = {}) {
  namespace device = detail::device;
  const device::wide_combiner<T, Op> combine{op};
  return device::convert<T>(device::reduce_block(device::thread_reduce(items, combine), combine, device::block_size()));
}

/// Returns the total under `op` of the values of thread 0 up to and including this thread. If `total` is not null, it
/// gets the total of the whole block.
/// All threads of the block must call it, and it synchronises them. `op` must be associative, but need not commute.
template <class T, class Op = std::plus<>>
  requires(!std::is_array_v<T>)
[[nodiscard]] __device__ T inclusive_scan(const T& value, Op op = {}, T* total = nullptr) {
  namespace device = detail::device;
  const auto result = device::scan_block(device::widen(value), device::wide_combiner<T, Op>{op});
  if (total != nullptr) *total = device::convert<T>(result.total);
  return device::convert<T>(result.inclusive);
}

/// Replaces each item by the total under `op` of the block's items up to and including it. Each thread holds `N`
/// consecutive items (a blocked arrangement). If `total` is not null, it gets the total of the whole block.
/// All threads of the block must call it, and it synchronises them. `op` must be associative, but need not commute.
template <class T, int N, class Op = std::plus<>>
__device__ void inclusive_scan(T (&items)[N], Op op = {}, T* total = nullptr) {
  namespace device = detail::device;
  const device::wide_combiner<T, Op> combine{op};
  const auto result = device::scan_block(device::thread_reduce(items, combine), combine);
  if (total != nullptr) *total = device::convert<T>(result.total);
  auto inclusive = device::append(result.exclusive, device::widen(items[0]), combine);
  items[0] = device::convert<T>(inclusive);
#pragma unroll
  for (int k = 1; k < N; ++k) items[k] = device::convert<T>(inclusive = combine(inclusive, device::widen(items[k])));
}

/// Replaces each item by the total under `op` of `init` and the block's items before it. Each thread holds `N`
/// consecutive items (a blocked arrangement). If `total` is not null, it gets the total of `init` and the whole block.
/// All threads of the block must call it, and it synchronises them. `op` must be associative, but need not commute.
template <class T, int N, class Op = std::plus<>>
__device__ void exclusive_scan(T (&items)[N], std::type_identity_t<T> init = T(), Op op = {}, T* total = nullptr) {
  namespace device = detail::device;
  const device::wide_combiner<T, Op> combine{op};
  const auto result = device::scan_block(device::thread_reduce(items, combine), combine);
  if (total != nullptr) *total = device::convert<T>(combine(device::widen(init), result.total));
  auto exclusive = device::with_init(device::widen(init), result.exclusive, combine);
#pragma unroll
  for (int k = 0; k < N; ++k) {
    const auto item = device::widen(items[k]);
    items[k] = device::convert<T>(exclusive);
    if (k + 1 < N) exclusive = combine(exclusive, item);
  }
}

/// Returns the total under `op` of `init` and the values of the threads before this one, so thread 0 gets `init`. If
/// `total` is not null, it gets the total of `init` and the whole block.
/// All threads of the block must call it, and it synchronises them. `op` must be associative, but need not commute.
template <class T, class Op = std::plus<>>
  requires(!std::is_array_v<T>)
[[nodiscard]] __device__ T exclusive_scan(const T& value, std::type_identity_t<T> init = T(), Op op = {},
                                          T* total = nullptr) {
  T items[1] = {value};
  block::exclusive_scan(items, init, op, total);
  return items[0];
}

/// Sorts `count` keys, at most 2^30, in place in shared or global memory. The sort is not stable.
/// All threads of the block must call it with the same arguments. It synchronises them before and after the sort.
template <detail::bytewise_copyable T, class Compare = std::less<>>
__device__ void sort(T* keys, int count, Compare compare = {}) {
  using namespace detail::device;
  __syncthreads();
  detail::device::bitonic_sort<whole_warps>(keys, count, detail::device::device_comparator<T>(compare));
}

/// Sorts the keys of a block in place, in a blocked arrangement: thread 0 gets the first `N` in sorted order, thread 1
/// the next `N`, and so on. The sort is not stable.
/// It reserves static shared memory for the keys of `MaxThreads` threads, and fails an assertion in a larger block.
/// All threads of the block must call it, and it synchronises them.
template <int MaxThreads = detail::device::max_block_threads, class T, int N, class Compare = std::less<>>
  requires(!std::integral<Compare>)
__device__ void sort(T (&keys)[N], Compare compare = {}) {
  using namespace detail::device;
  if (block_size() > MaxThreads) fail_assertion("MaxThreads", "block::sort");
  T* all = shared_array<T, MaxThreads * N>();
  __syncthreads();
#pragma unroll
  for (int k = 0; k < N; ++k) all[k * block_size() + block_rank()] = keys[k];
  block::sort(all, block_size() * N, compare);
#pragma unroll
  for (int k = 0; k < N; ++k) keys[k] = all[block_rank() * N + k];
}

/// Sorts one key per thread, and returns in thread i the key at position i of the sorted order. The sort is not stable.
/// It reserves static shared memory for the keys of `MaxThreads` threads, and fails an assertion in a larger block.
/// All threads of the block must call it, and it synchronises them.
template <int MaxThreads = detail::device::max_block_threads, class T, class Compare = std::less<>>
  requires(!std::is_array_v<T> && !std::integral<Compare>)
[[nodiscard]] __device__ T sort(const T& key, Compare compare = {}) {
  T keys[1] = {key};
  block::sort<MaxThreads>(keys, compare);
  return keys[0];
}

}  // namespace block
}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
