// Steps through the rows of a full, banded or packed matrix by pointer increments. Computing each element's offset
// would cost more than its multiply-add.
#pragma once

#include <cstdint>
#include <weft/detail/core/linalg/band_ref.hpp>
#include <weft/detail/cuda/arch/global_memory.cuh>

namespace weft::detail::device {

// The matrix must be row-major. The cursor may point at elements that are not stored, as long as they are not accessed.
template <class T>
class row_cursor {
 public:
  // `direction` is 1 or -1.
  __device__ row_cursor(const band_ref<T>& matrix, std::int64_t row, std::int64_t col, int direction = 1)
      : pointer_(matrix.data + matrix.offset(row, col)),
        stride_(direction * matrix.row_stride + matrix.row_growth * (direction > 0 ? row : 1 - row)),
        growth_(matrix.row_growth) {}

  // Returns the element in the current row, and advances to the next row.
  __device__ T* next() {
    T* const element = device::opaque_address(pointer_);
    pointer_ = element + stride_;
    stride_ += growth_;
    return element;
  }

  // Calls `visit(k, element)` for each set bit k of `mask`, on elements of the current row that are `spacing` apart.
  // Then advances to the next row.
  template <int Count, class Visit>
  __device__ void visit_next(unsigned mask, std::int64_t spacing, Visit visit) {
    T* element = next();
#pragma unroll
    for (int k = 0; k < Count; ++k, element = device::opaque_address(element + spacing)) {
      if ((mask >> k & 1) != 0) visit(k, *element);
    }
  }

 private:
  T* pointer_;
  std::int64_t stride_;
  int growth_;
};

// Returns a mask whose bit k is set if `cols` contains `first + k * stride`. `stride` is a power of two, and a tile is
// at most 31 strides wide.
__device__ inline unsigned column_mask(index_range<int> cols, int first, int stride) {
  const auto before = [&](int col) { return (1U << (max(col - first + stride - 1, 0) >> (__ffs(stride) - 1))) - 1; };
  return cols.begin < cols.end ? before(cols.end) & ~before(cols.begin) : 0;
}

}  // namespace weft::detail::device
