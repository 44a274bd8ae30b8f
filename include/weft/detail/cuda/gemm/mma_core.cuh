// A warp's arithmetic in the multistage GEMM, on tensor cores through mma.sync.
#pragma once

#include <cstring>
#include <type_traits>
#include <weft/detail/cuda/arch/ldmatrix.cuh>
#include <weft/detail/cuda/arch/mma.cuh>
#include <weft/detail/cuda/gemm/fragment_scales.cuh>
#include <weft/detail/cuda/gemm/half_epilogue.cuh>
#include <weft/detail/cuda/gemm/k_tile_loader.cuh>

namespace weft::detail::device {

// Stores a lane's two neighbouring accumulators of the `fragment`-th 8 columns in the epilogue's shared memory.
template <class Sum, int Cols>
__device__ void store_fragment(epilogue_subtile<Sum, 8, Cols>& staged, int fragment, Sum first, Sum second) {
  Sum* const target = &staged.sums[lane_id() / 4][fragment * 8 + lane_id() % 4 * 2];
  // The compiler may take floats in a `packet` apart into halves, and a struct of wider sums makes it spill registers.
  if constexpr (sizeof(Sum) <= sizeof(float)) {
    struct alignas(2 * sizeof(Sum)) pair {
      Sum first;
      Sum second;
    };
    ::new (static_cast<void*>(target)) pair{first, second};
  } else {
    packet<Sum, 2> both;
    both.set(0, first);
    both.set(1, second);
    both.store(target);
  }
}

// A warp tile of `Rows` x `Cols` accumulators.
template <class T, class Sum, class Math, int Rows, int Cols>
class mma_core {
  using word = std::conditional_t<short_float<T>, half_pair, T>;
  static constexpr int words = mma<T>::k * sizeof(T) / sizeof(word);  // along k

 public:
  static constexpr int rows = Rows;
  static constexpr int cols = Cols;
  static constexpr int k = mma<T>::k;
  using subtile = epilogue_subtile<Sum, 8, Cols>;

  struct fragments {
    word a[Rows / 16][words / 2];
    word b[Cols / 8][words / 4];
  };

  static constexpr int sums_per_lane = Rows * Cols / warp_size;

  __device__ mma_core(const Math& /*math*/, conjugations conjugated) : conjugated_(conjugated) {}

  // Each ldmatrix reads 16 rows. Its matrices come in the order of the registers that mma.sync takes.
  __device__ static fragments read(swizzled_k_tile_view<T> a, swizzled_k_tile_view<T> b, int at_k) {
    const auto sixteen_rows = [&](swizzled_k_tile_view<T> k_tile, int row, int row_bit, int k_bit) {
      const int line = lane_id() % 8;
      const cell in_lane{(lane_id() >> row_bit & 8) + (k_tile.is_k_major ? line : 0),
                         (lane_id() >> k_bit & 8) + (k_tile.is_k_major ? 0 : line)};
      return device::ldmatrix_x4(k_tile(in_lane, {row, at_k}), !k_tile.is_k_major);
    };
    fragments loaded;
#pragma unroll
    for (int i = 0; i < Rows / 16; ++i) {
      const uint4 four = sixteen_rows(a, 16 * i, 0, 1);
      std::memcpy(loaded.a + i, &four, sizeof(four));
    }
#pragma unroll
    for (int j = 0; j < Cols / 16; ++j) {
      const uint4 four = sixteen_rows(b, 16 * j, 1, 0);
      std::memcpy(loaded.b + 2 * j, &four, sizeof(four));
    }
    return loaded;
  }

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

  __device__ void add_product(const fragments& loaded) {
#pragma unroll
    for (int j = 0; j < Cols / 8; ++j) {
#pragma unroll
      for (int i = 0; i < Rows / 16; ++i) {
        if constexpr (complex<Sum>) {
          mma<T>::add(sums_[i][j], loaded.a[i], loaded.b[j], conjugated_.of_b);
        } else {
          mma<T>::add(sums_[i][j], loaded.a[i], loaded.b[j]);
        }
      }
    }
  }

  __device__ Sum& sum(int i) { return sums_[i / 4 / (Cols / 8)][i / 4 % (Cols / 8)][i % 4]; }

  // This lane's two neighbouring sums of the 8 x 8 block at (`row`, `col`).
  [[nodiscard]] __device__ const Sum* pair_at(int row, int col) const {
    return &sums_[row / 16][col / 8][row % 16 / 4];
  }

  __device__ void copy_to_epilogue(int row, int /*col*/, subtile& staged) const {
#pragma unroll
    for (int j = 0; j < Cols / 8; ++j) {
      const Sum* two = pair_at(row, 8 * j);
      device::store_fragment(staged, j, detail::conjugate(two[0], conjugated_.of_sum),
                             detail::conjugate(two[1], conjugated_.of_sum));
    }
  }

 private:
  conjugations conjugated_;
  Sum sums_[Rows / 16][Cols / 8][4] = {};
};

// The same for FP8, whose k tile must be one block of the scales.
template <class T, class Math, int Rows, int Cols>
class fp8_mma_core : public mma_core<T, float, Math, Rows, Cols> {
  using base = mma_core<T, float, Math, Rows, Cols>;

 public:
  using scales = fragment_scales<T, Rows, Cols>;

  __device__ fp8_mma_core(const Math& math, conjugations conjugated)
      : base(math, conjugated), short_sums_(math, conjugated) {}

  __device__ void add_product(const typename base::fragments& loaded) { short_sums_.add_product(loaded); }

  __device__ void finish_k_tile(scales& factors, bool is_last) {
    factors.with_scaling([&](auto scaling) {
      factors.start_block(scaling, is_last);
#pragma unroll
      for (int slab = 0; slab < Rows / 16; ++slab)
        factors.add(scaling, &this->sum(slab * Cols / 2), &short_sums_.sum(slab * Cols / 2), slab, 0);
    });
#pragma unroll
    for (int i = 0; i < base::sums_per_lane; ++i) short_sums_.sum(i) = 0;
  }

 private:
  base short_sums_;
};

}  // namespace weft::detail::device
