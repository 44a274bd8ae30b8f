// Collectives for users' own kernels, on values of any type that can be copied as bytes.
//
// Every thread of the warp or the block must make the call. Threads count in their order within the block, x fastest.
// An operator must be associative, but need not commute, and is called only on real values.
#pragma once

#include <concepts>
#include <type_traits>
#include <weft/detail/core/errors.hpp>
#include <weft/detail/core/hide_macros.hpp>
#include <weft/detail/core/ordering.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/access/accessor.cuh>
#include <weft/detail/cuda/collective/sorting_network.cuh>
#include <weft/detail/cuda/collective/warp.cuh>

namespace weft {
namespace detail::device {

inline constexpr int most_block_threads = 1024;

__device__ inline int block_size() { return static_cast<int>(blockDim.x * blockDim.y * blockDim.z); }
__device__ inline int block_rank() {
  return static_cast<int>((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x);
}
__device__ inline int warp_rank() { return block_rank() % warp_size; }

// The whole warps of a block of any shape, or its one short warp.
struct whole_warps {
  __device__ static int size() {
    return block_size() < warp_size ? block_size() : block_size() / warp_size * warp_size;
  }
  __device__ static int rank() { return block_rank() < size() ? block_rank() : 1 << 29; }
};

// One array for all calls with these arguments, so a barrier must come before each use.
template <class T, int Count>
__device__ T* shared_array() {
  __shared__ alignas(T) unsigned char bytes[Count * sizeof(T)];
  return reinterpret_cast<T*>(bytes);
}

template <class T>
struct scanned {
  maybe<T> before;
  T through;
  T total;
};

template <class T, class Op>
__device__ scanned<T> scan_lanes(const T& value, const Op& op, int lanes = warp_size) {
  const T through = device::warp_inclusive_scan(value, op, lanes, warp_rank());
  return {{device::shuffle_up(through, 1), warp_rank() > 0}, through, device::shuffle(through, lanes - 1)};
}

// The total of the warps' totals, and that of the warps before this one.
template <class T, class Op>
__device__ scanned<T> scan_warps(const T& warp_total, const Op& op, int warps) {
  T* totals = shared_array<T, warp_size>();
  const int mine = block_rank() / warp_size;
  __syncthreads();
  if (warp_rank() == 0) totals[mine] = warp_total;
  __syncthreads();
  scanned<T> result{{}, warp_total, totals[0]};
  for (int warp = 1; warp < warps; ++warp) {
    if (warp == mine) result.before = {result.total, true};
    result.total = op(result.total, totals[warp]);
  }
  return result;
}

template <class T, class Op>
__device__ scanned<T> scan_threads(const T& value, const Op& op) {
  const scanned<T> lanes =
      device::scan_lanes(value, op, min(block_size() - block_rank() / warp_size * warp_size, warp_size));
  const scanned<T> warps = device::scan_warps(lanes.total, op, (block_size() + warp_size - 1) / warp_size);
  return {device::append(warps.before, lanes.before, op), device::append(warps.before, lanes.through, op), warps.total};
}

template <class T, class Op>
__device__ T reduce_threads(const T& value, const Op& op, int count) {
  const int lanes = min(count - block_rank() / warp_size * warp_size, warp_size);
  return device::scan_warps(device::warp_reduce(value, op, lanes, warp_rank()), op, (count + warp_size - 1) / warp_size)
      .total;
}

template <class T, class Op>
using wide_combiner = combiner<widened_t<T>, Op>;

template <class T>
__device__ widened_t<T> widen(const T& value) {
  return device::convert<widened_t<T>>(value);
}

template <class T, class Op>
__device__ T after(const T& init, const maybe<T>& next, const Op& op) {
  return device::append(maybe<T>{init, true}, next, op).value;
}

template <class T, class Op, int N>
__device__ widened_t<T> fold_array(const T (&items)[N], const Op& op) {
  auto total = device::widen(items[0]);
#pragma unroll
  for (int k = 1; k < N; ++k) total = op(total, device::widen(items[k]));
  return total;
}

template <class T, class Compare>
__device__ auto comparison_of(const Compare& compare) {
  return [less = detail::comparator_for<T>(compare)](T a, T b) { return static_cast<bool>(device::call(less, a, b)); };
}

}  // namespace detail::device

// Small floats accumulate in float, and each result is rounded once.
namespace warp {

/// Gives every lane the total of the values of the first `count` lanes, of which there must be some.
template <detail::bytewise_copyable T, class Op = std::plus<>>
__device__ T reduce(T value, Op op = {}, int count = detail::device::warp_size) {
  namespace device = detail::device;
  const auto total =
      device::warp_reduce(device::widen(value), device::wide_combiner<T, Op>{op}, count, device::warp_rank());
  return device::convert<T>(device::shuffle(total, 0));
}

/// The total through this lane.
template <detail::bytewise_copyable T, class Op = std::plus<>>
__device__ T inclusive_scan(T value, Op op = {}) {
  namespace device = detail::device;
  return device::convert<T>(device::scan_lanes(device::widen(value), device::wide_combiner<T, Op>{op}).through);
}

/// The total of `init` and the lanes before this one.
template <detail::bytewise_copyable T, class Op = std::plus<>>
__device__ T exclusive_scan(T value, std::type_identity_t<T> init = T(), Op op = {}) {
  namespace device = detail::device;
  const device::wide_combiner<T, Op> combine{op};
  return device::convert<T>(
      device::after(device::widen(init), device::scan_lanes(device::widen(value), combine).before, combine));
}

/// Sorts the keys of all lanes, unstably. Lane 0 gets the least `N`, which must be a power of two.
template <detail::bytewise_copyable T, int N, class Compare = std::less<>>
  requires((N & (N - 1)) == 0)
__device__ void sort(T (&keys)[N], Compare compare = {}) {
  using namespace detail::device;
  detail::device::sort_across_lanes(keys, warp_size, detail::device::comparison_of<T>(compare), warp_rank());
}

/// The same for one key in each lane. It returns the key whose rank is this lane's.
template <class T, class Compare = std::less<>>
  requires(!std::is_array_v<T>)
[[nodiscard]] __device__ T sort(const T& key, Compare compare = {}) {
  T keys[1] = {key};
  warp::sort(keys, compare);
  return keys[0];
}

}  // namespace warp

// A block may have any shape and size. These bring their own shared memory and barriers, so calls can follow each
// other.
namespace block {

/// Gives every thread the total of the values of the first `count` threads, of which there must be some.
template <class T, class Op = std::plus<>>
  requires(!std::is_array_v<T>)
__device__ T reduce(const T& value, Op op = {}, int count = detail::device::block_size()) {
  namespace device = detail::device;
  return device::convert<T>(device::reduce_threads(device::widen(value), device::wide_combiner<T, Op>{op}, count));
}

/// Gives every thread the total of `N` neighbouring items in each thread.
template <class T, int N, class Op = std::plus<>>
__device__ T reduce(const T (&items)[N], Op op = {}) {
  namespace device = detail::device;
  const device::wide_combiner<T, Op> combine{op};
  return device::convert<T>(device::reduce_threads(device::fold_array(items, combine), combine, device::block_size()));
}

/// The total through this thread. `total`, if given, gets that of the block.
template <class T, class Op = std::plus<>>
  requires(!std::is_array_v<T>)
[[nodiscard]] __device__ T inclusive_scan(const T& value, Op op = {}, T* total = nullptr) {
  namespace device = detail::device;
  const auto result = device::scan_threads(device::widen(value), device::wide_combiner<T, Op>{op});
  if (total != nullptr) *total = device::convert<T>(result.total);
  return device::convert<T>(result.through);
}

/// Replaces each of `N` neighbouring items in each thread by the total through it. `total`, if given, gets that of the
/// block.
template <class T, int N, class Op = std::plus<>>
__device__ void inclusive_scan(T (&items)[N], Op op = {}, T* total = nullptr) {
  namespace device = detail::device;
  const device::wide_combiner<T, Op> combine{op};
  const auto result = device::scan_threads(device::fold_array(items, combine), combine);
  if (total != nullptr) *total = device::convert<T>(result.total);
  auto through = device::append(result.before, device::widen(items[0]), combine);
  items[0] = device::convert<T>(through);
#pragma unroll
  for (int k = 1; k < N; ++k) items[k] = device::convert<T>(through = combine(through, device::widen(items[k])));
}

/// Replaces each of `N` neighbouring items in each thread by the total of `init` and the items before it. `total`, if
/// given, gets that of `init` and the block.
template <class T, int N, class Op = std::plus<>>
__device__ void exclusive_scan(T (&items)[N], std::type_identity_t<T> init = T(), Op op = {}, T* total = nullptr) {
  namespace device = detail::device;
  const device::wide_combiner<T, Op> combine{op};
  const auto result = device::scan_threads(device::fold_array(items, combine), combine);
  if (total != nullptr) *total = device::convert<T>(combine(device::widen(init), result.total));
  auto before = device::after(device::widen(init), result.before, combine);
#pragma unroll
  for (int k = 0; k < N; ++k) {
    const auto item = device::widen(items[k]);
    items[k] = device::convert<T>(before);
    if (k + 1 < N) before = combine(before, item);
  }
}

/// The total of `init` and the threads before this one. `total`, if given, gets that of `init` and the block.
template <class T, class Op = std::plus<>>
  requires(!std::is_array_v<T>)
[[nodiscard]] __device__ T exclusive_scan(const T& value, std::type_identity_t<T> init = T(), Op op = {},
                                          T* total = nullptr) {
  T items[1] = {value};
  block::exclusive_scan(items, init, op, total);
  return items[0];
}

/// Sorts `count` keys in shared or global memory, unstably.
template <detail::bytewise_copyable T, class Compare = std::less<>>
__device__ void sort(T* keys, int count, Compare compare = {}) {
  using namespace detail::device;
  __syncthreads();
  detail::device::bitonic_sort<whole_warps>(keys, count, detail::device::comparison_of<T>(compare));
}

/// Sorts the keys of all threads, unstably. Thread 0 gets the least `N`. It takes shared memory for the keys of
/// `MostThreads` threads.
template <int MostThreads = detail::device::most_block_threads, class T, int N, class Compare = std::less<>>
  requires(!std::integral<Compare>)
__device__ void sort(T (&keys)[N], Compare compare = {}) {
  using namespace detail::device;
  detail::require_at_least({"block::sort", "MostThreads"}, MostThreads, block_size());
  T* all = shared_array<T, MostThreads * N>();
  __syncthreads();
#pragma unroll
  for (int k = 0; k < N; ++k) all[k * block_size() + block_rank()] = keys[k];
  block::sort(all, block_size() * N, compare);
#pragma unroll
  for (int k = 0; k < N; ++k) keys[k] = all[block_rank() * N + k];
}

/// The same for one key in each thread. It returns the key whose rank is this thread's.
template <int MostThreads = detail::device::most_block_threads, class T, class Compare = std::less<>>
  requires(!std::is_array_v<T> && !std::integral<Compare>)
[[nodiscard]] __device__ T sort(const T& key, Compare compare = {}) {
  T keys[1] = {key};
  block::sort<MostThreads>(keys, compare);
  return keys[0];
}

}  // namespace block
}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
