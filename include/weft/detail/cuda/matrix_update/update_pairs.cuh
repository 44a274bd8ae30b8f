// Swaps and rotations on the GPU, which write both of their operands.
#pragma once

#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/linalg/jobs.hpp>
#include <weft/detail/cuda/map/map.cuh>
#include <weft/detail/cuda/matrix/element_access.cuh>

namespace weft::detail {
namespace device {

// Updates one packet of each operand with vectorised loads and stores. Both must be contiguous and aligned.
template <class T, class Change>
struct update_packet_pair {
  static constexpr int width = items_per_access(sizeof(T));
  pair_update<T, Change> job;

  __device__ void operator()(std::int64_t index) const {
    const std::int64_t first = index * width;
    auto x = packet<T, width>::load(job.x.data + first);
    auto y = packet<T, width>::load(job.y.data + first);
    const Change change = job.change.with_scales_loaded();
#pragma unroll
    for (int k = 0; k < width; ++k) change(x[k], y[k]);
    y.store(job.y.data + first);
    x.store(job.x.data + first);
  }
};

template <class T, class Change>
struct update_element_pair {
  pair_update<T, Change> job;

  __device__ void operator()(std::int64_t i) const {
    T* const of_x = &job.x[i];
    T* const of_y = &job.y[i];
    T x = device::load_element(of_x);
    T y = device::load_element(of_y);
    job.change.with_scales_loaded()(x, y);
    device::store_element(of_y, y);
    device::store_element(of_x, x);
  }
};

}  // namespace device

template <cuda_policy Policy, class T, class Change>
void update_pairs(const Policy& policy, pair_update<T, Change> job) {
  using Packets = device::update_packet_pair<T, Change>;
  const auto is_contiguous_and_aligned = [](matrix_ref<T> matrix) {
    return matrix.is_flat() && reinterpret_cast<std::uintptr_t>(matrix.data) % device::max_vector_bytes == 0;
  };
  if (is_contiguous_and_aligned(job.x) && is_contiguous_and_aligned(job.y)) {
    const std::int64_t packets = job.x.size() / Packets::width;
    detail::for_each_index(policy, {packets}, Packets{job});
    const std::int64_t done = packets * Packets::width;
    const std::int64_t remaining = job.x.size() - done;
    job = {{job.x.data + done, 1, remaining, 0, 1}, {job.y.data + done, 1, remaining, 0, 1}, job.change};
  }
  detail::for_each_index(policy, {job.x.size()}, device::update_element_pair<T, Change>{job});
}

}  // namespace weft::detail
