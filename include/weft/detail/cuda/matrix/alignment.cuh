// Tests whether a matrix allows vectorised loads and stores.
#pragma once

#include <cstdint>
#include <weft/detail/core/linalg/matrix_ref.hpp>
#include <weft/detail/cuda/access/packet.cuh>

namespace weft::detail::device {

template <class T>
__host__ __device__ bool spans_whole_packets(std::int64_t items) {
  return max_vector_bytes % sizeof(T) == 0 && items % items_per_access(sizeof(T)) == 0;
}

// Whether every row of the matrix is contiguous and aligned to a packet.
template <class T>
__host__ __device__ bool has_aligned_rows(matrix_ref<T> matrix) {
  return matrix.col_stride == 1 && reinterpret_cast<std::uintptr_t>(matrix.data) % max_vector_bytes == 0 &&
         device::spans_whole_packets<T>(matrix.rows == 1 ? 0 : matrix.row_stride);
}

}  // namespace weft::detail::device
