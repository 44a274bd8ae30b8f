// Atomics with which blocks combine their results into the grid's.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/arch/global_memory.cuh>
#include <weft/detail/cuda/collective/warp.cuh>

namespace weft::detail::device {

struct atomic_add {
  __device__ unsigned operator()(unsigned* word, unsigned amount) const { return atomicAdd(word, amount); }
};

// Returns true in the last block of the grid to call it. That block then sees what all others wrote before their calls,
// so it can finish the kernel's work. All threads must call it, and `arrivals` must start as zero.
__device__ inline bool is_last_block(std::uint64_t* arrivals) {
  __syncthreads();
  const bool is_last =
      thread_id() == 0 && fetch_add_acq_rel(reinterpret_cast<unsigned*>(arrivals), 1U) == gridDim.x - 1;
  return __syncthreads_or(static_cast<int>(is_last)) != 0;
}

}  // namespace weft::detail::device
