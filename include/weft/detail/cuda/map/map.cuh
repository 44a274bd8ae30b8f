// Element-wise work on the GPU.
#pragma once

#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/length.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/access/accessor.cuh>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/collective/warp.cuh>
#include <weft/detail/cuda/runtime/deliver.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>
#include <weft/detail/cuda/tuning/tuning.cuh>
#include <weft/detail/memory/buffer.hpp>

namespace weft::detail {
namespace device {

template <cuda_policy Policy, std::size_t ItemBytes>
struct map_config {
  using tuning = typename tuning_for<Policy>::map;
  static constexpr int threads = ItemBytes <= max_vector_bytes ? tuning::threads : tuning::large_item_threads;
  static constexpr int items_per_packet = items_per_access(ItemBytes);
  static constexpr int tile_items = threads * items_per_packet;
};

// Whether a short input can get a thread for each item, whose few instructions take less time to fetch.
template <class Config, class In>
inline constexpr bool has_short_form = Config::items_per_packet > 1 && !random_numbers<In>;

// Each thread moves one packet of the tile, or striped single items if the tile is partial or unaligned.
template <class Config, class In, class Out>
__device__ void map_tile(const In& in, const Out& out, std::int64_t first, std::int64_t n) {
  constexpr int width = Config::items_per_packet;
  if (n - first >= Config::tile_items && device::fits_packets<width>(in) && device::fits_packets<width>(out))
      [[likely]] {
    const std::int64_t i = first + thread_id() * width;
    return device::store(out, i, device::load<width>(in, i));
  }
  // All loads come before the first store, so that they overlap. The compiler cannot reorder them itself, because `out`
  // may alias an input.
  const int count = static_cast<int>(clamp<std::int64_t>(n - first, 0, Config::tile_items)) - thread_id();
  const auto items = device::read_strided<width>(in, first + thread_id(), Config::threads, count);
#pragma unroll
  for (int k = 0; k < width; ++k) {
    if (k * Config::threads < count) device::write(out, first + thread_id() + k * Config::threads, items[k]);
  }
}

template <cuda_policy Policy, class Config, class In, class Out>
__global__ void __launch_bounds__(Config::threads) map_tiles(In in, Out out, length bound) {
  pdl_wait();
  pdl_launch_dependents();
  const std::int64_t n = bound.read();
  if constexpr (has_short_form<Config, In>) {
    if (bound.bound <= std::int64_t{gridDim.x} * Config::threads) {
      const int i = static_cast<int>(blockIdx.x) * Config::threads + thread_id();
      if (i < n) device::write(out, i, device::read(in, i));
      return;
    }
  }
  std::int64_t first = block_id() * Config::tile_items;
#pragma unroll 1
  do {
    device::map_tile<Config>(in, out, first, n);
    first += std::int64_t{gridDim.x} * Config::tile_items;
  } while (random_numbers<In> && first < n);
}

template <cuda_policy Policy>
inline constexpr int for_each_index_threads = tuning_for<Policy>::for_each_index::threads;

template <cuda_policy Policy, class Body>
__global__ void __launch_bounds__(for_each_index_threads<Policy>) for_each_index_kernel(length n, Body body) {
  pdl_launch_dependents();
  pdl_wait();
  const std::int64_t i = block_id() * for_each_index_threads<Policy> + thread_id();
  if (i < n.read()) device::call(body, i);
}

template <class View, class Function>
struct visit_item {
  View view;
  Function function;
  __device__ void operator()(std::int64_t i) {
    if (accessor::reaches(view, i)) function(accessor::at(view, i));
  }
};

// The first `tiled_threads` threads visit `Items` striped items each, and each later thread visits one.
template <int Threads, int Items, class Visit>
struct visit_tiles {
  Visit visit;
  std::int64_t tiled_threads;
  __device__ void operator()(std::int64_t i) {
    if (i >= tiled_threads) return visit(i + tiled_threads * (Items - 1));
    const std::int64_t first = i + block_id() * Threads * (Items - 1);
    for (int k = 0; k < Items; ++k) visit(first + k * Threads);
  }
};

// Copies one item to a result, and reports a fault if the result's type cannot hold it.
template <class In, class Out>
struct copy_element {
  In in;
  Out* out;
  fault_reporter overflow;
  __device__ void operator()(std::int64_t i) const {
    const auto value = device::read(in, i);
    if (detail::fits_or_report<Out>(overflow, value)) device::write(out, i, value);
  }
};

}  // namespace device

template <cuda_policy Policy, class Body>
void for_each_index(const Policy& policy, length n, const Body& body) {
  constexpr int threads = device::for_each_index_threads<Policy>;
  device::launch(policy, device::for_each_index_kernel<Policy, Body>,
                 {.blocks = ceil_div(n.bound, threads), .threads = threads, .dependent_launch = true}, n, body);
}

// With a thread for each item, the rate at which blocks start would bound the speed of a long range.
template <cuda_policy Policy, class View, class Function>
void for_each(const Policy& policy, View view, length n, Function function) {
  using Tuning = typename device::tuning_for<Policy>::for_each_index;
  using Visit = device::visit_item<View, Function>;
  constexpr int items =
      sizeof(value_t<View>) < sizeof(int) ? Tuning::narrow_items_per_thread : Tuning::items_per_thread;
  const bool is_long = n.stored == nullptr && n.bound >= Tuning::min_tiled_threads_per_sm * items * device::sm_count();
  const std::int64_t tiled_threads = is_long ? n.bound / (Tuning::threads * items) * Tuning::threads : 0;
  n.bound -= tiled_threads * (items - 1);
  detail::for_each_index(policy, n,
                         device::visit_tiles<Tuning::threads, items, Visit>{{view, function}, tiled_threads});
}

template <cuda_policy Policy, class In, class Out>
void map(const Policy& policy, const In& in, Out out, length n) {
  using Config = device::map_config<Policy, std::max(device::access<In>::item_bytes, device::access<Out>::item_bytes)>;
  const bool is_short =
      device::has_short_form<Config, In> && n.bound <= Config::tuning::max_short_items_per_sm * device::sm_count();
  std::int64_t blocks = ceil_div(n.bound, is_short ? Config::threads : Config::tile_items);
  if constexpr (device::random_numbers<In>) {
    blocks = min(blocks, max(blocks / Config::tuning::max_random_tiles_per_block,
                             Config::tuning::min_random_blocks_per_sm * device::sm_count()));
  }
  device::launch(policy, device::map_tiles<Policy, Config, In, Out>,
                 {.blocks = blocks, .threads = Config::threads, .dependent_launch = true}, in, out, n);
}

// The work runs inside `deliver`, so that it starts only once there is memory for the result.
template <cuda_policy Policy, class View, destination Result, std::invocable... Work>
auto front(const Policy& policy, const View& view, const Result& result, const Work&... work) {
  return device::deliver<value_t<View>>(policy, result, [&]<class Out>(Out* target) {
    (work(), ...);
    detail::for_each_index(policy, {1},
                           device::copy_element<View, Out>{view, target, detail::overflow_reporter(result)});
  });
}

// Plain bytes need no construction.
template <class T, cuda_policy Policy, class View>
auto spare_for(const Policy& policy, const View& /*view*/, length n) {
  return detail::scratch<T>(policy, n.bound);
}

namespace device {

// Returns zeroed words for a later kernel's counters and flags. A kernel zeroes them, and not `cudaMemsetAsync`, so
// that the later kernel can be a programmatic dependent launch.
template <cuda_policy Policy>
auto zeroed_scratch(const Policy& policy, std::int64_t words) {
  auto zeroed = detail::scratch<std::uint64_t>(policy, words);
  detail::map(policy, repeat_view<std::uint64_t>{0}, zeroed.data(), {words});
  return zeroed;
}

}  // namespace device
}  // namespace weft::detail
