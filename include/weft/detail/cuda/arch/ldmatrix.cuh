// ldmatrix: loads the fragments of mma.sync from shared memory, for elements of 16 bits.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/arch/cp_async.cuh>

namespace weft::detail::device {

// Loads four 8 x 8 matrices, one into each word. Lane 8m + i gives the address of the i-th line of 16 bytes of matrix
// m. The lines are rows, or columns if `transposed`, which must be the same in all lanes.
__device__ inline uint4 ldmatrix_x4(const void* line, bool transposed) {
  uint4 words;
  asm volatile(
      "{ .reg .pred p; setp.ne.b32 p, %5, 0;\n"
      "  @p ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];\n"
      "  @!p ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4]; }"
      : "=r"(words.x), "=r"(words.y), "=r"(words.z), "=r"(words.w)
      : "r"(shared_address(line)), "r"(static_cast<int>(transposed))
      : "memory");
  return words;
}

}  // namespace weft::detail::device
