// Walks the lines of a matrix with additions alone. An offset for each element would cost more than its multiply-add.
#pragma once

#include <cstdint>
#include <weft/detail/core/linalg/shaped_ref.hpp>
#include <weft/detail/cuda/arch/ptx.cuh>

namespace weft::detail::device {

// `lines` runs along its rows. The cursor may pass over elements that are not stored.
template <class T>
class line_cursor {
 public:
  // `direction` is 1 or -1.
  __device__ line_cursor(const shaped_ref<T>& lines, std::int64_t row, std::int64_t col, int direction = 1)
      : at_(lines.data + lines.offset(row, col)),
        step_(direction * lines.row_stride + lines.row_growth * (direction > 0 ? row : 1 - row)),
        growth_(lines.row_growth) {}

  // The element in this line, after which the cursor is in the next.
  __device__ T* next() {
    T* const element = device::as_it_stands(at_);
    at_ = element + step_;
    step_ += growth_;
    return element;
  }

  // Calls `visit(k, element)` for each bit k of `wanted`, where the elements are `pitch` apart, and moves on.
  template <int Count, class Visit>
  __device__ void visit_next(unsigned wanted, std::int64_t pitch, Visit visit) {
    T* element = next();
#pragma unroll
    for (int k = 0; k < Count; ++k, element = device::as_it_stands(element + pitch)) {
      if ((wanted >> k & 1) != 0) visit(k, *element);
    }
  }

 private:
  T* at_;
  std::int64_t step_;
  int growth_;
};

// Bit k says whether `cols` holds `first + k * step`. `step` is a power of two, and at most 31 steps span a tile.
__device__ inline unsigned steps_within(index_range<int> cols, int first, int step) {
  const auto before = [&](int col) { return (1U << (max(col - first + step - 1, 0) >> (__ffs(step) - 1))) - 1; };
  return cols.begin < cols.end ? before(cols.end) & ~before(cols.begin) : 0;
}

}  // namespace weft::detail::device
