// Swaps and rotations on the GPU, which write both of their operands.
#pragma once

#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/linalg/jobs.hpp>
#include <weft/detail/cuda/map/map.cuh>

namespace weft::detail {
namespace device {

// For operands without gaps.
template <class T, class Change>
struct update_packet_pair {
  static constexpr int width = items_per_access(sizeof(T));
  pair_update<T, Change> job;

  __device__ void operator()(std::int64_t index) const {
    const std::int64_t first = index * width;
    auto x = packet<T, width>::load(job.x.data + first);
    auto y = packet<T, width>::load(job.y.data + first);
    const Change change = job.change.settled();
#pragma unroll
    for (int k = 0; k < width; ++k) change(x[k], y[k]);
    y.store(job.y.data + first);
    x.store(job.x.data + first);
  }
};

}  // namespace device

template <cuda_policy Policy, class T, class Change>
void update_pairs(const Policy& policy, pair_update<T, Change> job) {
  using Packets = device::update_packet_pair<T, Change>;
  const auto is_one_aligned_run = [](matrix_ref<T> matrix) {
    return matrix.is_flat() && reinterpret_cast<std::uintptr_t>(matrix.data) % device::widest_access == 0;
  };
  if (is_one_aligned_run(job.x) && is_one_aligned_run(job.y)) {
    const std::int64_t packets = job.x.size() / Packets::width;
    detail::for_each_index(policy, {packets}, Packets{job});
    const std::int64_t done = packets * Packets::width;
    const std::int64_t left = job.x.size() - done;
    job = {{job.x.data + done, 1, left, 0, 1}, {job.y.data + done, 1, left, 0, 1}, job.change};
  }
  detail::for_each_index(policy, {job.x.size()}, job);
}

}  // namespace weft::detail
