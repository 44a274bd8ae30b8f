// Whether a matrix can be moved in packets.
#pragma once

#include <cstdint>
#include <weft/backend/cuda/packet.cuh>
#include <weft/linalg/matrix_ref.hpp>

namespace weft::detail::device {

// Whether every row of the matrix is contiguous and starts on a packet's boundary.
template <real T>
__host__ __device__ bool has_aligned_rows(matrix_ref<const T> matrix) {
  return matrix.col_stride == 1 && reinterpret_cast<std::uintptr_t>(matrix.data) % widest_access == 0 &&
         (matrix.rows == 1 || matrix.row_stride % items_per_access(sizeof(T)) == 0);
}

}  // namespace weft::detail::device
