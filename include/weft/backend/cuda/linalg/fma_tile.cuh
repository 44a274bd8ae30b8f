// The inner loop of a GEMM on plain multiply-adds: each thread keeps a block of sums in registers, and adds one outer
// product to it for each depth step.
#pragma once

#include <cstdint>
#include <weft/backend/cuda/linalg/alignment.cuh>
#include <weft/backend/cuda/packet.cuh>
#include <weft/backend/cuda/warp.cuh>
#include <weft/linalg/term.hpp>

namespace weft::detail::device {

template <class T, class Tuning>
class fma_tile {
  // A thread's rows and columns come in packets, interleaved with those of the other lanes. A warp then reads one
  // contiguous piece of each slab, and lanes that share a packet get it by broadcast.
  static constexpr int width = items_per_access(sizeof(T));
  static constexpr int lanes_down = Tuning::lanes_down;
  static constexpr int lanes_across = warp_size / lanes_down;
  static constexpr int rows = Tuning::rows_per_thread;
  static constexpr int cols = Tuning::cols_per_thread;
  static constexpr int warps_across = Tuning::tile_cols / (cols * lanes_across);
  using group = packet<T, width>;

 public:
  struct factors {
    group a[rows / width];
    group b[cols / width];
  };

  // `a` and `b` are one depth step of each slab.
  __device__ static factors read_factors(const T* a, const T* b) {
    factors loaded;
#pragma unroll
    for (int p = 0; p < rows / width; ++p) loaded.a[p] = group::load(a + row_of(p * width));
#pragma unroll
    for (int p = 0; p < cols / width; ++p) loaded.b[p] = group::load(b + col_of(p * width));
    return loaded;
  }

  // Turning round at the end of each row lets every multiply-add reuse an operand of the one before it.
  __device__ void add_product(const factors& step) {
#pragma unroll
    for (int i = 0; i < rows; ++i) {
#pragma unroll
      for (int turn = 0; turn < cols; ++turn) {
        const int j = i % 2 == 0 ? turn : cols - 1 - turn;
        sums_[i][j] = fma(step.a[i / width][i % width], step.b[j / width][j % width], sums_[i][j]);
      }
    }
  }

  // `finish` is settled.
  __device__ void store(const epilogue<T>& finish, std::int64_t first_row, std::int64_t first_col) const {
    const bool wide = first_row + Tuning::tile_rows <= finish.out.rows &&
                      first_col + Tuning::tile_cols <= finish.out.cols && has_aligned_rows(finish.out) &&
                      (finish.addend.is_zero() || has_aligned_rows(finish.addend.matrix));
    if (wide) {
      store_packets(finish, first_row, first_col);
    } else {
      store_elements(finish, first_row, first_col);
    }
  }

 private:
  __device__ static int row_of(int i) {
    return (warp_id() / warps_across * rows + i / width * width) * lanes_down + lane_id() / lanes_across * width +
           i % width;
  }

  __device__ static int col_of(int j) {
    return (warp_id() % warps_across * cols + j / width * width) * lanes_across + lane_id() % lanes_across * width +
           j % width;
  }

  __device__ void store_packets(const epilogue<T>& finish, std::int64_t first_row, std::int64_t first_col) const {
#pragma unroll
    for (int i = 0; i < rows; ++i) {
      const std::int64_t row = first_row + row_of(i);
      group results[cols / width];
#pragma unroll
      for (int j = 0; j < cols; ++j) results[j / width][j % width] = finish.left_scale.factor * sums_[i][j];
      if (!finish.addend.is_zero()) {
        const T* addend = finish.addend.matrix.data + row * finish.addend.matrix.row_stride + first_col;
#pragma unroll
        for (int p = 0; p < cols / width; ++p) {
          const group old = group::load(addend + col_of(p * width));
#pragma unroll
          for (int k = 0; k < width; ++k) results[p][k] += finish.addend.read.scale.factor * old[k];
        }
      }
      T* out = finish.out.data + row * finish.out.row_stride + first_col;
#pragma unroll
      for (int p = 0; p < cols / width; ++p) results[p].store(out + col_of(p * width));
    }
  }

  // A loop over a copy in local memory: unrolled, this path would be most of the kernel. Scaling comes first because
  // storing the sums as they are ties each to the register bank of its factor, which costs a tenth of the speed.
  __device__ void store_elements(const epilogue<T>& finish, std::int64_t first_row, std::int64_t first_col) const {
    T scaled[rows][cols];
#pragma unroll
    for (int i = 0; i < rows * cols; ++i)
      scaled[i / cols][i % cols] = finish.left_scale.factor * sums_[i / cols][i % cols];
#pragma unroll 1
    for (int i = 0; i < rows && first_row + row_of(i) < finish.out.rows; ++i) {
#pragma unroll
      for (int j = 0; j < cols; ++j) {
        if (first_col + col_of(j) < finish.out.cols)
          finish.store_scaled(first_row + row_of(i), first_col + col_of(j), scaled[i][j]);
      }
    }
  }

  T sums_[rows][cols] = {};
};

}  // namespace weft::detail::device
