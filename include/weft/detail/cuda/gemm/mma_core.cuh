// A warp's arithmetic in the multistage GEMM, on tensor cores through mma.sync.
#pragma once

#include <weft/detail/cuda/arch/mma.cuh>
#include <weft/detail/cuda/gemm/epilogue.cuh>
#include <weft/detail/cuda/gemm/k_tile_loader.cuh>

namespace weft::detail::device {

// Stores a lane's two neighbouring accumulators of the `fragment`-th 8 columns in the epilogue's shared memory.
template <class Sum, int Cols>
__device__ void store_fragment(epilogue_subtile<Sum, 8, Cols>& staged, int fragment, Sum first, Sum second) {
  packet<Sum, 2> both;
  both.set(0, first);
  both.set(1, second);
  both.store(&staged.sums[lane_id() / 4][fragment * 8 + lane_id() % 4 * 2]);
}

// A warp tile of `Rows` x `Cols` accumulators.
template <class T, class Sum, class Math, int Rows, int Cols>
class mma_core {
 public:
  static constexpr int rows = Rows;
  static constexpr int cols = Cols;
  static constexpr int k = mma<T>::k;
  using subtile = epilogue_subtile<Sum, 8, Cols>;

  struct fragments {
    T a[Rows / 16][k / 2];
    T b[Cols / 8][k / 4];
  };

  __device__ mma_core(const Math& /*math*/, conjugations conjugated) : conjugated_(conjugated) {}

  __device__ static fragments read(k_tile_view<T> a, k_tile_view<T> b, int at_k) {
    const auto element = [&](k_tile_view<T> k_tile, int row, int k_offset) {
      return packet<T, 1>::load(k_tile(lane_id() / 4, lane_id() % 4) +
                                (row * k_tile.row_pitch + (at_k + k_offset) * k_tile.k_pitch))[0];
    };
    fragments loaded;
#pragma unroll
    for (int r = 0; r < k / 4; ++r) {
#pragma unroll
      for (int i = 0; i < Rows / 8; ++i) loaded.a[i / 2][2 * r + i % 2] = element(a, 8 * i, 4 * r);
#pragma unroll
      for (int j = 0; j < Cols / 8; ++j) loaded.b[j][r] = element(b, 8 * j, 4 * r);
    }
    return loaded;
  }

  __device__ void add_product(fragments loaded) {
#pragma unroll
    for (int j = 0; j < Cols / 8; ++j) {
      if constexpr (complex<Sum>) loaded.b[j][0] = detail::conjugate(loaded.b[j][0], conjugated_.of_b);
#pragma unroll
      for (int i = 0; i < Rows / 16; ++i) mma<T>::add(sums_[i][j], loaded.a[i], loaded.b[j]);
    }
  }

  __device__ void copy_to_epilogue(int row, int /*col*/, subtile& staged) const {
#pragma unroll
    for (int j = 0; j < Cols / 8; ++j) {
      const Sum* two = &sums_[row / 16][j][row % 16 / 4];
      device::store_fragment(staged, j, detail::conjugate(two[0], conjugated_.of_sum),
                             detail::conjugate(two[1], conjugated_.of_sum));
    }
  }

 private:
  conjugations conjugated_;
  Sum sums_[Rows / 16][Cols / 8][4] = {};
};

}  // namespace weft::detail::device
