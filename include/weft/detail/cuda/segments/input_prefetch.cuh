// The loads of a segment's items must wait for its offsets. If the input is short, each block prefetches an equal share
// of it meanwhile.
#pragma once

#include <cstddef>
#include <cstdint>
#include <weft/detail/cuda/access/load.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>
#include <weft/detail/cuda/tuning/tuning.cuh>
#include <weft/detail/views/even_offsets.hpp>

namespace weft::detail::device {

struct input_prefetch {
  int items = 0;
  int per_block = 0;

  template <class In>
  __device__ void start(const In& in) const {
    const auto first = static_cast<int>(blockIdx.x) * per_block;
    if (threadIdx.x == blockDim.x - 1 && first < items)
      device::prefetch_arrays(in, first, min(per_block, items - first));
  }
};

template <cuda_policy Policy, class In, class Offsets>
input_prefetch input_prefetch_for(length n, std::int64_t blocks) {
  using Tuning = typename tuning_for<Policy>::input_prefetch;
  constexpr std::int64_t bytes = max<std::size_t>(access<In>::item_bytes, 1);
  if (evenly_spaced<Offsets> || n.bound > Tuning::max_bytes_per_sm * min(blocks, sm_count()) / bytes) return {};
  return {static_cast<int>(n.bound), static_cast<int>(ceil_div(n.bound, blocks))};
}

}  // namespace weft::detail::device
