// A square tile of a matrix in a block's registers. It is loaded in storage order, so the loads are coalesced, and is
// then transposed through shared memory if the matrix is column-major.
#pragma once

#include <cstdint>
#include <weft/detail/core/linalg/matrix_ref.hpp>
#include <weft/detail/cuda/access/packet.cuh>
#include <weft/detail/cuda/collective/warp.cuh>
#include <weft/detail/cuda/matrix/element_access.cuh>

namespace weft::detail::device {

// The default shape is the one that GEMM's packing kernels and their layouts are built around.
template <class T, int Threads = 256, int Size = (sizeof(T) <= 8 ? 64 : 32)>
struct square_tile {
  static constexpr int threads = Threads;
  static constexpr int size = Size;
  static constexpr int rows_at_once = threads / size;
  static constexpr int items_per_thread = size / rows_at_once;
  static_assert(threads % size == 0 && size % rows_at_once == 0, "the threads must cover the tile evenly");

  // The row and the column of this thread's item k. Neighbouring lanes have neighbouring columns of one row.
  __device__ static int row_of(int k) { return thread_id() / size + k * rows_at_once; }
  __device__ static int col() { return thread_id() % size; }

  // Calls `visit(k, element)` for each of this thread's items of the tile at (top, left) that lies inside the matrix.
  template <class Element, class Visit>
  __device__ static void visit(matrix_ref<Element> matrix, std::int64_t top, std::int64_t left, Visit visit) {
    const std::int64_t row = top + row_of(0);
    const int remaining_rows =
        left + col() < matrix.cols ? static_cast<int>(min<std::int64_t>(matrix.rows - row, size)) : 0;
    Element* element = matrix.data + row * matrix.row_stride + (left + col()) * matrix.col_stride;
#pragma unroll
    for (int k = 0; k < items_per_thread; ++k, element += rows_at_once * matrix.row_stride) {
      if (k * rows_at_once < remaining_rows) visit(k, *element);
    }
  }

  __device__ void load(matrix_ref<const T> matrix, std::int64_t top, std::int64_t left) {
    const bool row_major = matrix.is_row_major();
    visit(row_major ? matrix : matrix.transposed(), row_major ? top : left, row_major ? left : top,
          [&](int k, const T& element) { items[k] = device::load_element(&element); });
  }

  // Transposes the items if the matrix is column-major. The whole block must call this after it has loaded the tile.
  // Other loads may be issued in between, so that their latencies overlap.
  __device__ void transpose_if_column_major(matrix_ref<const T> matrix) {
    __shared__ packet<T, size + 1> transpose_buffer[size];  // padded by one item against bank conflicts
    if (matrix.is_row_major()) return;
    __syncthreads();  // other threads may still be reading the previous tile from the buffer
#pragma unroll
    for (int k = 0; k < items_per_thread; ++k) transpose_buffer[row_of(k)][col()] = items[k];
    __syncthreads();
#pragma unroll
    for (int k = 0; k < items_per_thread; ++k) items[k] = transpose_buffer[col()][row_of(k)];
  }

  T items[items_per_thread] = {};
};

}  // namespace weft::detail::device
