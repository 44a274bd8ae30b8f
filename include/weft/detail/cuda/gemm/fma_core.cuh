// A warp's arithmetic in the multistage GEMM, on plain FMA instructions (SIMT) or on a user's semiring. Each thread
// keeps a tile of accumulators in registers, and adds one outer product to it for each k.
#pragma once

#include <weft/detail/cuda/arch/mma.cuh>
#include <weft/detail/cuda/gemm/epilogue.cuh>
#include <weft/detail/cuda/gemm/k_tile_loader.cuh>

namespace weft::detail::device {

// A warp tile of `Rows` x `Cols` accumulators.
template <class T, class Sum, class Math, int Rows, int Cols>
class fma_core {
  // A thread's rows and columns come in packets, interleaved with those of the other lanes. A warp then reads one
  // contiguous part of each k tile without bank conflicts, and lanes that share a packet get it by broadcast.
  static constexpr int width = min(items_per_access(sizeof(T)), 4);
  static constexpr int lanes_down = 4;
  static constexpr int lanes_across = warp_size / lanes_down;
  static constexpr int my_rows = Rows / lanes_down;
  static constexpr int my_cols = Cols / lanes_across;
  using vector = packet<T, width>;

 public:
  static constexpr int rows = Rows;
  static constexpr int cols = Cols;
  static constexpr int k = 1;
  using subtile = epilogue_subtile<Sum, lanes_down * width, Cols>;

  struct fragments {
    vector a[my_rows / width];
    vector b[my_cols / width];
  };

  // With sliced-K, the warps that share a warp tile pass their accumulators through this, in shared memory.
  struct alignas(max_vector_bytes) slice_sums {
    Sum by_lane[my_rows * my_cols][warp_size];
  };

  __device__ fma_core(const Math& math, conjugations conjugated) : math_(math), conjugated_(conjugated) {
#pragma unroll
    for (int i = 0; i < my_rows * my_cols; ++i) sums_[i / my_cols][i % my_cols] = math.zero();
  }

  __device__ static fragments read(k_tile_view<T> a, k_tile_view<T> b, int at_k) {
    fragments loaded;
#pragma unroll
    for (int p = 0; p < my_rows / width; ++p) loaded.a[p] = vector::load(a(p * width * lanes_down + first_row(), at_k));
#pragma unroll
    for (int p = 0; p < my_cols / width; ++p)
      loaded.b[p] = vector::load(b(p * width * lanes_across + first_col(), at_k));
    return loaded;
  }

  // The serpentine order lets every FMA reuse an operand register of the one before it.
  __device__ void add_product(const fragments& loaded) {
#pragma unroll
    for (int i = 0; i < my_rows; ++i) {
#pragma unroll
      for (int position = 0; position < my_cols; ++position) {
        const int j = i % 2 == 0 ? position : my_cols - 1 - position;
        const T a = loaded.a[i / width][i % width];
        const T b = loaded.b[j / width][j % width];
        if constexpr (std::same_as<T, Sum>) {
          sums_[i][j] = math_.add_product(accessor{}, sums_[i][j], a, detail::conjugate(b, conjugated_.of_b));
        } else {
          sums_[i][j] = std::fma(a.second(), b.second(), std::fma(a.first(), b.first(), sums_[i][j]));
        }
      }
    }
  }

  __device__ void copy_to(slice_sums& shared) const {
#pragma unroll
    for (int i = 0; i < my_rows * my_cols; ++i) shared.by_lane[i][lane_id()] = sums_[i / my_cols][i % my_cols];
  }

  __device__ void add(const slice_sums& shared) {
#pragma unroll
    for (int i = 0; i < my_rows * my_cols; ++i) sums_[i / my_cols][i % my_cols] += shared.by_lane[i][lane_id()];
  }

  __device__ void copy_to_epilogue(int row, int /*col*/, subtile& staged) const {
#pragma unroll
    for (int i = 0; i < width; ++i) {
#pragma unroll
      for (int j = 0; j < my_cols; j += width) {
        packet<Sum, width> some;
#pragma unroll
        for (int item = 0; item < width; ++item)
          some.set(item, copy_of(detail::conjugate(sums_[row / lanes_down + i][j + item], conjugated_.of_sum)));
        some.store(&staged.sums[first_row() + i][j * lanes_across + first_col()]);
      }
    }
  }

 private:
  __device__ static int first_row() { return lane_id() / lanes_across * width; }
  __device__ static int first_col() { return lane_id() % lanes_across * width; }

  // A vectorised store straight from the accumulators would tie each to the register bank of one of its operands, and
  // those bank conflicts cost a tenth of the speed. Multiplying by a 1 that the compiler cannot see forces a copy.
  __device__ static Sum copy_of(Sum sum) {
    if constexpr (std::same_as<real_t<Sum>, float>) {
      return sum * static_cast<float>(blockDim.y);
    } else {
      return sum;
    }
  }

  Math math_;
  conjugations conjugated_;
  Sum sums_[my_rows][my_cols];
};

}  // namespace weft::detail::device
