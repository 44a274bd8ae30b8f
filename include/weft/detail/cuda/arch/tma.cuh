// The Tensor Memory Accelerator (TMA) of sm_90, which copies tiles of an array from global to shared memory.
#pragma once

#include <cuda.h>
#include <cuda_runtime.h>

#include <cstdint>
#include <weft/detail/cuda/arch/cp_async.cuh>
#include <weft/detail/cuda/arch/mbarrier.cuh>
#include <weft/detail/cuda/runtime/context.hpp>
#include <weft/detail/cuda/runtime/errors.hpp>

namespace weft::detail::device {

// A TMA tile has the rows of one wgmma, each as long as the swizzle. One load brings a *box*: all or some of its rows.
inline constexpr int tma_tile_rows = 64;
inline constexpr int tma_row_bytes = 128;
inline constexpr int tma_tile_bytes = tma_tile_rows * tma_row_bytes;

// A four-dimensional array in global memory.
struct tma_array {
  const void* data;
  CUtensorMapDataType type;
  cuuint32_t element_bytes;
  cuuint64_t sizes[4];    // the first dimension is contiguous
  cuuint64_t strides[3];  // of the others, in bytes
};

// Makes the tensor map that loads boxes of `array` with the 128-byte swizzle, and with zeros out of bounds. If it
// `reads_ahead`, L2 fetches 256 bytes of a row at once.
inline CUtensorMap make_tensor_map(const tma_array& array, cuuint32_t box_rows, bool reads_ahead) {
  static auto* const encode = driver_function<decltype(cuTensorMapEncodeTiled)>("cuTensorMapEncodeTiled");
  const cuuint32_t box[] = {tma_row_bytes / array.element_bytes, box_rows, 1, 1};
  const cuuint32_t element_strides[] = {1, 1, 1, 1};
  CUtensorMap map{};
  const CUresult status = encode(&map, array.type, 4, const_cast<void*>(array.data), array.sizes, array.strides, box,
                                 element_strides, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
                                 reads_ahead ? CU_TENSOR_MAP_L2_PROMOTION_L2_256B : CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
                                 CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  check(static_cast<cudaError_t>(status), "describing a matrix to the tensor copy engine");
  return map;
}

__device__ inline void prefetch_tensor_map(const CUtensorMap& map) {
  asm volatile("prefetch.tensormap [%0];" : : "l"(&map) : "memory");
}

// Returns true in one lane of a whole warp. Under that condition, the compiler knows that a single thread runs, and
// does not put each TMA or mbarrier instruction in a loop over the lanes.
__device__ inline bool elect_one() {
  int is_elected = 0;
  asm volatile("{ .reg .pred p; elect.sync _|p, 0xffffffff; selp.b32 %0, 1, 0, p; }" : "=r"(is_elected));
  return is_elected != 0;
}

// Starts to load the box at the coordinates `at`, and counts its bytes at `full`. Unless `multicast` is 0, it has a bit
// for each block of the cluster that gets the box, and each of those counts its bytes.
__device__ inline void tma_load(void* target, const CUtensorMap& map, int4 at, mbarrier& full, int multicast) {
  if (multicast != 0) {
    asm volatile(
        "cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [%0], [%1, "
        "{%2, %3, %4, %5}], [%6], %7;"
        :
        : "r"(shared_address(target)), "l"(&map), "r"(at.x), "r"(at.y), "r"(at.z), "r"(at.w),
          "r"(shared_address(&full)), "h"(static_cast<std::uint16_t>(multicast))
        : "memory");
  } else {
    asm volatile(
        "cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3, %4, %5}], "
        "[%6];"
        :
        : "r"(shared_address(target)), "l"(&map), "r"(at.x), "r"(at.y), "r"(at.z), "r"(at.w), "r"(shared_address(&full))
        : "memory");
  }
}

}  // namespace weft::detail::device
