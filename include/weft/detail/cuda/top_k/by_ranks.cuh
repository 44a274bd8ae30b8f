// Top-k of a few thousand numbers, in one kernel that also checks any offsets. Every block loads all the keys, and a
// warp counts those of one key's segment that belong before it. The time depends neither on k nor on the keys' values.
#pragma once

#include <cstdint>
#include <weft/detail/core/key_order.hpp>
#include <weft/detail/cuda/segments/find_segment.cuh>

namespace weft::detail::device {

template <cuda_policy Policy, class Key, class Keys, class Segments, class Out>
__global__ void __launch_bounds__(tuning_for<Policy>::top_k::max_threads)
    top_k_by_ranks(Keys keys, length bound, Segments segments, std::int64_t k, Out out, direction way) {
  using Tuning = typename tuning_for<Policy>::top_k;
  constexpr int threads = Tuning::max_threads;
  const auto order = detail::order_of<Key, true>(way);
  __shared__ typename decltype(order)::ordered_bits ordered[Tuning::max_ranked_keys];
  pdl_launch_dependents();
  pdl_wait();
  const auto n = static_cast<int>(bound.read());
  const auto loaded =
      device::read_strided<Tuning::max_ranked_keys / threads>(keys, thread_id(), threads, n - thread_id());
  if (!device::check_segments_in_block<threads>(segments)) return;
#pragma unroll
  for (int i = 0; i < Tuning::max_ranked_keys; i += threads) {
    if (i + thread_id() < n) ordered[i + thread_id()] = order.of(device::convert<Key>(loaded[i / threads]));
  }
  __syncthreads();

  const int own = static_cast<int>(blockIdx.x) * (threads / warp_size) + warp_id();
  if (own >= n) return;
  const segment_of_item segment = device::find_segment(segments, own);
  const auto mine = ordered[own];
  unsigned before = 0;
#pragma unroll 4
  for (auto i = static_cast<int>(segment.items.begin) + lane_id(); i < static_cast<int>(segment.items.end);
       i += warp_size)
    before += (i < own ? ordered[i] <= mine : ordered[i] < mine) ? 1 : 0;
  const std::int64_t rank = device::warp_sum(before);
  if (lane_id() != 0 || rank >= k || segment.items.count() == 0) return;
  device::write(out.keys, segment.index * k + rank, device::convert<Key>(device::read(keys, own)));
  if constexpr (Out::has_values) device::write(out.values, segment.index * k + rank, own - segment.items.begin);
}

template <cuda_policy Policy>
bool suits_top_k_by_ranks(length n, std::int64_t segments = 1) {
  return n.bound > 0 && segments > 0 && max(n.bound, segments) <= tuning_for<Policy>::top_k::max_ranked_keys;
}

// `way` is the order of the output.
template <class Key, cuda_policy Policy, class Keys, class Segments, class Out>
void launch_top_k_by_ranks(const Policy& policy, const Keys& keys, length n, const Segments& segments, std::int64_t k,
                           const Out& out, direction way) {
  constexpr int threads = tuning_for<Policy>::top_k::max_threads;
  device::launch(policy, top_k_by_ranks<Policy, Key, Keys, Segments, Out>,
                 {.blocks = ceil_div(n.bound, threads / warp_size), .threads = threads, .dependent_launch = true}, keys,
                 n, segments, k, out, way);
}

}  // namespace weft::detail::device
