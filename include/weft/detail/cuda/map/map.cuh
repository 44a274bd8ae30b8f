// Element-wise work on the GPU.
#pragma once

#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/length.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/access/accessor.cuh>
#include <weft/detail/cuda/collective/warp.cuh>
#include <weft/detail/cuda/runtime/deliver.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>
#include <weft/detail/memory/buffer.hpp>

namespace weft::detail {
namespace device {

// Measured on an H100 80GB HBM3.
template <std::size_t ItemBytes>
struct map_tuning {
  static constexpr int threads = ItemBytes <= widest_access ? 512 : 128;
  static constexpr int items_per_packet = items_per_access(ItemBytes);
  static constexpr int tile = threads * items_per_packet;
};

template <cuda_policy Policy, class Tuning, class In, class Out>
__global__ void __launch_bounds__(Tuning::threads) map_tiles(In in, Out out, length n) {
  constexpr int width = Tuning::items_per_packet;
  await_previous_kernel();
  allow_next_kernel();
  const std::int64_t first = block_id() * Tuning::tile;
  const std::int64_t count = n.read() - first;

  if (count >= Tuning::tile && device::fits_packets<width>(in) && device::fits_packets<width>(out)) {
    const std::int64_t i = first + thread_id() * width;
    device::store(out, i, device::load<width>(in, i));
    return;
  }
  // Load everything before storing anything. The compiler cannot arrange that, since `out` may be an input.
  const auto offset = [](int k) { return k * Tuning::threads + thread_id(); };
  decltype(device::load<width>(in, 0)) items;
#pragma unroll
  for (int k = 0; k < width; ++k) {
    if (offset(k) < count) items.set(k, device::read(in, first + offset(k)));
  }
#pragma unroll
  for (int k = 0; k < width; ++k) {
    if (offset(k) < count) device::write(out, first + offset(k), items[k]);
  }
}

inline constexpr int index_threads = 256;

template <cuda_policy Policy, class Body>
__global__ void __launch_bounds__(index_threads) each_index(length n, Body body) {
  allow_next_kernel();
  await_previous_kernel();
  const std::int64_t i = block_id() * index_threads + thread_id();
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

template <class In, class Out>
struct copy_element {
  In in;
  Out* out;
  fault_sink overflow;
  __device__ void operator()(std::int64_t i) const {
    const auto value = device::read(in, i);
    if (detail::accepts<Out>(overflow, value)) device::write(out, i, value);
  }
};

}  // namespace device

// body(i)
template <cuda_policy Policy, class Body>
void for_each_index(const Policy& policy, length n, const Body& body) {
  device::launch(
      policy, device::each_index<Policy, Body>,
      {.blocks = ceil_div(n.bound, device::index_threads), .threads = device::index_threads, .dependent_launch = true},
      n, body);
}

template <cuda_policy Policy, class View, class Function>
void for_each(const Policy& policy, View view, length n, Function function) {
  detail::for_each_index(policy, n, device::visit_item<View, Function>{view, function});
}

// out[i] = in[i]
template <cuda_policy Policy, class In, class Out>
void map(const Policy& policy, const In& in, Out out, length n) {
  using Tuning = device::map_tuning<std::max(device::access<In>::item_bytes, device::access<Out>::item_bytes)>;
  device::launch(policy, device::map_tiles<Policy, Tuning, In, Out>,
                 {.blocks = ceil_div(n.bound, Tuning::tile), .threads = Tuning::threads, .dependent_launch = true}, in,
                 out, n);
}

// Delivers `view[0]`. Any `work` comes first, but only once there is memory for the result.
template <cuda_policy Policy, class View, destination Result, std::invocable... Work>
auto front(const Policy& policy, const View& view, const Result& result, const Work&... work) {
  return device::deliver<value_t<View>>(policy, result, [&]<class Out>(Out* target) {
    (work(), ...);
    detail::for_each_index(policy, {1}, device::copy_element<View, Out>{view, target, detail::overflow_sink(result)});
  });
}

// `data()` points at room for `n` elements.
template <class T, cuda_policy Policy, class View>
auto spare_for(const Policy& policy, const View& /*view*/, length n) {
  return detail::scratch<T>(policy, n.bound);
}

// Zeroed words for the blocks of a later kernel to meet in. Unlike a memset, this lets that kernel start early.
template <cuda_policy Policy>
auto zeroed_scratch(const Policy& policy, std::int64_t words) {
  auto zeroed = detail::scratch<std::uint64_t>(policy, words);
  detail::map(policy, repeat_view<std::uint64_t>{0}, zeroed.data(), {words});
  return zeroed;
}

}  // namespace weft::detail
