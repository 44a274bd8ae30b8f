// The inner loop of a product on the tensor cores' instructions for one warp.
#pragma once

#include <weft/detail/cuda/arch/mma.cuh>
#include <weft/detail/cuda/gemm/k_tile_loader.cuh>
#include <weft/detail/cuda/gemm/store.cuh>

namespace weft::detail::device {

// Copies a lane's two neighbouring sums of the `fragment`-th 8 columns.
template <class Sum, int Cols>
__device__ void stage_fragment(staged_piece<Sum, 8, Cols>& staged, int fragment, Sum first, Sum second) {
  packet<Sum, 2> both;
  both.set(0, first);
  both.set(1, second);
  both.store(&staged.sums[lane_id() / 4][fragment * 8 + lane_id() % 4 * 2]);
}

// A warp's `Rows` x `Cols` sums.
template <class T, class Sum, class Math, int Rows, int Cols>
class mma_core {
 public:
  static constexpr int rows = Rows;
  static constexpr int cols = Cols;
  static constexpr int depth = mma<T>::depth;
  using piece = staged_piece<Sum, 8, Cols>;

  struct factors {
    T a[Rows / 16][depth / 2];
    T b[Cols / 8][depth / 4];
  };

  __device__ mma_core(const Math& /*math*/, conjugations flips) : flips_(flips) {}

  __device__ static factors read(slab_view<T> a, slab_view<T> b, int step) {
    const auto element = [&](slab_view<T> slab, int line, int later) {
      return packet<T, 1>::load(slab(lane_id() / 4, lane_id() % 4) +
                                (line * slab.line_pitch + (step + later) * slab.step_pitch))[0];
    };
    factors loaded;
#pragma unroll
    for (int r = 0; r < depth / 4; ++r) {
#pragma unroll
      for (int i = 0; i < Rows / 8; ++i) loaded.a[i / 2][2 * r + i % 2] = element(a, 8 * i, 4 * r);
#pragma unroll
      for (int j = 0; j < Cols / 8; ++j) loaded.b[j][r] = element(b, 8 * j, 4 * r);
    }
    return loaded;
  }

  __device__ void add_product(factors step) {
#pragma unroll
    for (int j = 0; j < Cols / 8; ++j) {
      if constexpr (complex<Sum>) step.b[j][0] = detail::conjugate(step.b[j][0], flips_.of_b);
#pragma unroll
      for (int i = 0; i < Rows / 16; ++i) mma<T>::add(sums_[i][j], step.a[i], step.b[j]);
    }
  }

  __device__ void stage(int row, int /*col*/, piece& staged) const {
#pragma unroll
    for (int j = 0; j < Cols / 8; ++j) {
      const Sum* two = &sums_[row / 16][j][row % 16 / 4];
      device::stage_fragment(staged, j, detail::conjugate(two[0], flips_.of_sum),
                             detail::conjugate(two[1], flips_.of_sum));
    }
  }

 private:
  conjugations flips_;
  Sum sums_[Rows / 16][Cols / 8][4] = {};
};

}  // namespace weft::detail::device
