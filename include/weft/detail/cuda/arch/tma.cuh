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

// Every TMA tile (a "box" in the driver's manual) has at most this shape: the rows of one wgmma, each as long as the
// swizzle.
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

// Makes the tensor map that loads TMA tiles of `array` with the 128-byte swizzle, and with zeros out of bounds.
inline CUtensorMap make_tensor_map(const tma_array& array, cuuint32_t tile_rows) {
  static auto* const encode = driver_function<decltype(cuTensorMapEncodeTiled)>("cuTensorMapEncodeTiled");
  const cuuint32_t box[] = {tma_row_bytes / array.element_bytes, tile_rows, 1, 1};
  const cuuint32_t element_strides[] = {1, 1, 1, 1};
  CUtensorMap map{};
  const CUresult status = encode(&map, array.type, 4, const_cast<void*>(array.data), array.sizes, array.strides, box,
                                 element_strides, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
                                 CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  check(static_cast<cudaError_t>(status), "describing a matrix to the tensor copy engine");
  return map;
}

__device__ inline void prefetch_tensor_map(const CUtensorMap& map) {
  asm volatile("prefetch.tensormap [%0];" : : "l"(&map) : "memory");
}

// Starts to load the TMA tile at the coordinates `at`, and counts its bytes at `full`. With `multicast`, both blocks of
// a cluster of two get the tile, and both count its bytes.
__device__ inline void tma_load(void* target, const CUtensorMap& map, int4 at, mbarrier& full, bool multicast) {
  if (multicast) {
    asm volatile(
        "cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [%0], [%1, "
        "{%2, %3, %4, %5}], [%6], %7;"
        :
        : "r"(shared_address(target)), "l"(&map), "r"(at.x), "r"(at.y), "r"(at.z), "r"(at.w),
          "r"(shared_address(&full)), "h"(std::uint16_t{0b11})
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
