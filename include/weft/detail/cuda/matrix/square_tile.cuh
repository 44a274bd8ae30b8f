// A square of a matrix in a block's registers. It is read in the matrix's own order, and then turned in shared memory
// if that order is down the columns.
#pragma once

#include <cstdint>
#include <weft/detail/core/linalg/matrix_ref.hpp>
#include <weft/detail/cuda/access/packet.cuh>
#include <weft/detail/cuda/collective/warp.cuh>

namespace weft::detail::device {

// Measured on an H100 80GB HBM3.
template <class T>
struct square_tile {
  static constexpr int threads = 256;
  static constexpr int side = sizeof(T) <= 8 ? 64 : 32;
  static constexpr int rows_at_once = threads / side;
  static constexpr int items_per_thread = side / rows_at_once;

  // Where this thread's items are. Neighbouring lanes share a row.
  __device__ static int row_of(int k) { return thread_id() / side + k * rows_at_once; }
  __device__ static int col() { return thread_id() % side; }

  // Calls visit(k, element) for those that the tile at (top, left) has.
  template <class Element, class Visit>
  __device__ static void visit(matrix_ref<Element> matrix, std::int64_t top, std::int64_t left, Visit visit) {
    const std::int64_t row = top + row_of(0);
    const int rows_left = left + col() < matrix.cols ? static_cast<int>(min<std::int64_t>(matrix.rows - row, side)) : 0;
    Element* element = matrix.data + row * matrix.row_stride + (left + col()) * matrix.col_stride;
#pragma unroll
    for (int k = 0; k < items_per_thread; ++k, element += rows_at_once * matrix.row_stride) {
      if (k * rows_at_once < rows_left) visit(k, *element);
    }
  }

  __device__ void fetch(matrix_ref<const T> matrix, std::int64_t top, std::int64_t left) {
    const bool straight = matrix.runs_along_rows();
    visit(straight ? matrix : matrix.transposed(), straight ? top : left, straight ? left : top,
          [&](int k, const T& element) { items[k] = element; });
  }

  // Must follow `fetch`, though other loads may come between.
  __device__ void put_in_order(matrix_ref<const T> matrix) {
    __shared__ packet<T, side + 1> turned[side];  // the extra item spreads a column over all banks
    if (matrix.runs_along_rows()) return;
    __syncthreads();  // another tile may still be in `turned`
#pragma unroll
    for (int k = 0; k < items_per_thread; ++k) turned[row_of(k)][col()] = items[k];
    __syncthreads();
#pragma unroll
    for (int k = 0; k < items_per_thread; ++k) items[k] = turned[col()][row_of(k)];
  }

  T items[items_per_thread] = {};
};

}  // namespace weft::detail::device
