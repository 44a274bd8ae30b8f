// The inner loop of a product on plain multiply-adds, or on a user's semiring. Each thread keeps a block of sums in
// registers, and adds one outer product to it for each step of depth.
#pragma once

#include <weft/detail/cuda/arch/mma.cuh>
#include <weft/detail/cuda/gemm/k_tile_loader.cuh>
#include <weft/detail/cuda/gemm/store.cuh>

namespace weft::detail::device {

// A warp's `Rows` x `Cols` sums.
template <class T, class Sum, class Math, int Rows, int Cols>
class fma_core {
  // A thread's rows and columns come in packets, interleaved with those of the other lanes. A warp then reads one
  // contiguous piece of each slab, and lanes that share a packet get it by broadcast.
  static constexpr int width = min(items_per_access(sizeof(T)), 4);
  static constexpr int lanes_down = 4;
  static constexpr int lanes_across = warp_size / lanes_down;
  static constexpr int my_rows = Rows / lanes_down;
  static constexpr int my_cols = Cols / lanes_across;
  using group = packet<T, width>;

 public:
  static constexpr int rows = Rows;
  static constexpr int cols = Cols;
  static constexpr int depth = 1;
  using piece = staged_piece<Sum, lanes_down * width, Cols>;

  struct factors {
    group a[my_rows / width];
    group b[my_cols / width];
  };

  // How warps that took different steps of one tile pass their sums.
  struct alignas(widest_access) all_sums {
    Sum by_lane[my_rows * my_cols][warp_size];
  };

  __device__ fma_core(const Math& math, conjugations flips) : math_(math), flips_(flips) {
#pragma unroll
    for (int i = 0; i < my_rows * my_cols; ++i) sums_[i / my_cols][i % my_cols] = math.zero();
  }

  __device__ static factors read(slab_view<T> a, slab_view<T> b, int step) {
    factors loaded;
#pragma unroll
    for (int p = 0; p < my_rows / width; ++p) loaded.a[p] = group::load(a(p * width * lanes_down + first_row(), step));
#pragma unroll
    for (int p = 0; p < my_cols / width; ++p)
      loaded.b[p] = group::load(b(p * width * lanes_across + first_col(), step));
    return loaded;
  }

  // Turning round at the end of each row lets every multiply-add reuse an operand of the one before it.
  __device__ void add_product(const factors& step) {
#pragma unroll
    for (int i = 0; i < my_rows; ++i) {
#pragma unroll
      for (int turn = 0; turn < my_cols; ++turn) {
        const int j = i % 2 == 0 ? turn : my_cols - 1 - turn;
        const T a = step.a[i / width][i % width];
        const T b = step.b[j / width][j % width];
        if constexpr (std::same_as<T, Sum>) {
          sums_[i][j] = math_.add_product(accessor{}, sums_[i][j], a, detail::conjugate(b, flips_.of_b));
        } else {
          sums_[i][j] = std::fma(a.second(), b.second(), std::fma(a.first(), b.first(), sums_[i][j]));
        }
      }
    }
  }

  __device__ void copy_to(all_sums& shared) const {
#pragma unroll
    for (int i = 0; i < my_rows * my_cols; ++i) shared.by_lane[i][lane_id()] = sums_[i / my_cols][i % my_cols];
  }

  __device__ void add(const all_sums& shared) {
#pragma unroll
    for (int i = 0; i < my_rows * my_cols; ++i) sums_[i / my_cols][i % my_cols] += shared.by_lane[i][lane_id()];
  }

  __device__ void stage(int row, int /*col*/, piece& staged) const {
#pragma unroll
    for (int i = 0; i < width; ++i) {
#pragma unroll
      for (int j = 0; j < my_cols; j += width) {
        packet<Sum, width> some;
#pragma unroll
        for (int k = 0; k < width; ++k)
          some.set(k, untied(detail::conjugate(sums_[row / lanes_down + i][j + k], flips_.of_sum)));
        some.store(&staged.sums[first_row() + i][j * lanes_across + first_col()]);
      }
    }
  }

 private:
  __device__ static int first_row() { return lane_id() / lanes_across * width; }
  __device__ static int first_col() { return lane_id() % lanes_across * width; }

  // Storing the sums as they are ties each to the register bank of its factor, which costs a tenth of the speed. So
  // they are multiplied by a 1 that the compiler cannot see.
  __device__ static Sum untied(Sum sum) {
    if constexpr (std::same_as<real_t<Sum>, float>) {
      return sum * static_cast<float>(blockDim.y);
    } else {
      return sum;
    }
  }

  Math math_;
  conjugations flips_;
  Sum sums_[my_rows][my_cols];
};

}  // namespace weft::detail::device
