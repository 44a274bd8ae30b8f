// Hopper's barriers, clusters and tensor copy engine.
#pragma once

#include <cuda.h>
#include <cuda_runtime.h>

#include <cstdint>
#include <weft/detail/cuda/arch/ptx.cuh>
#include <weft/detail/cuda/runtime/context.hpp>
#include <weft/detail/cuda/runtime/errors.hpp>

namespace weft::detail::device {

__device__ inline int rank_in_cluster() {
  int rank = 0;
  asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
  return rank;
}

__device__ inline void sync_cluster() { asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" : : : "memory"); }

// A phase ends when enough threads have arrived, and all the bytes that they announced have been copied.
class phase_barrier {
 public:
  __device__ void set_up(int arrivals) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" : : "r"(shared_address(this)), "r"(arrivals) : "memory");
  }

  // Between `set_up` and the barrier that shows it to other blocks, and to the copy engine.
  __device__ static void publish() {
    asm volatile("fence.mbarrier_init.release.cluster; fence.proxy.async.shared::cta;" : : : "memory");
  }

  __device__ void arrive_expecting(int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
                 :
                 : "r"(shared_address(this)), "r"(bytes)
                 : "memory");
  }

  // At this barrier's twin in a block of the cluster.
  __device__ void arrive_in(int rank) {
    asm volatile(
        "{ .reg .b32 twin; mapa.shared::cluster.u32 twin, %0, %1; mbarrier.arrive.shared::cluster.b64 _, [twin]; }"
        :
        : "r"(shared_address(this)), "r"(rank)
        : "memory");
  }

  // Until the phase of this parity has ended.
  __device__ void wait(int parity) {
    while (!has_ended(parity)) {
    }
  }

 private:
  __device__ bool has_ended(int parity) {
    int ended = 0;
    asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.b32 %0, 1, 0, p; }"
                 : "=r"(ended)
                 : "r"(shared_address(this)), "r"(parity)
                 : "memory");
    return ended != 0;
  }

  [[maybe_unused]] std::uint64_t state_;
};

__device__ inline void prefetch_map(const CUtensorMap& map) {
  asm volatile("prefetch.tensormap [%0];" : : "l"(&map) : "memory");
}

// Starts to copy the box at `at`, and counts its bytes at `full`. With `both`, that happens in two blocks.
__device__ inline void copy_box(void* target, const CUtensorMap& map, int3 at, phase_barrier& full, bool both) {
  if (both) {
    asm volatile(
        "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [%0], [%1, "
        "{%2, %3, %4}], [%5], %6;"
        :
        : "r"(shared_address(target)), "l"(&map), "r"(at.x), "r"(at.y), "r"(at.z), "r"(shared_address(&full)),
          "h"(std::uint16_t{3})
        : "memory");
  } else {
    asm volatile(
        "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3, %4}], [%5];"
        :
        : "r"(shared_address(target)), "l"(&map), "r"(at.x), "r"(at.y), "r"(at.z), "r"(shared_address(&full))
        : "memory");
  }
}

inline constexpr int box_lines = 64;
inline constexpr int box_line_bytes = 128;
inline constexpr int box_bytes = box_lines * box_line_bytes;

struct boxed_array {
  const void* data;
  CUtensorMapDataType type;
  cuuint32_t element_bytes;
  cuuint64_t sizes[3];    // the first is contiguous
  cuuint64_t strides[2];  // in bytes
};

// Describes an array that is copied in swizzled boxes, with zeros past its ends.
inline CUtensorMap map_of(const boxed_array& array) {
  static auto* const encode = driver_function<decltype(cuTensorMapEncodeTiled)>("cuTensorMapEncodeTiled");
  const cuuint32_t box[] = {box_line_bytes / array.element_bytes, box_lines, 1};
  const cuuint32_t steps[] = {1, 1, 1};
  CUtensorMap map{};
  const CUresult status = encode(&map, array.type, 3, const_cast<void*>(array.data), array.sizes, array.strides, box,
                                 steps, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
                                 CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  check(static_cast<cudaError_t>(status), "describing a matrix to the tensor copy engine");
  return map;
}

}  // namespace weft::detail::device
