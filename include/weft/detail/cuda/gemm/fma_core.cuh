// A warp's arithmetic in the multistage GEMM, on plain FMA instructions (SIMT) or on a user's semiring. Each thread
// keeps a tile of accumulators in registers, and adds one outer product to it for each k.
#pragma once

#include <cmath>
#include <weft/detail/cuda/arch/mma.cuh>
#include <weft/detail/cuda/gemm/epilogue.cuh>
#include <weft/detail/cuda/gemm/k_tile_loader.cuh>

namespace weft::detail::device {

// A warp tile of `Rows` x `Cols` accumulators.
template <class T, class Sum, class Math, int Rows, int Cols>
class fma_core {
 public:
  // A thread's rows and columns come in packets, interleaved with those of the other lanes. A warp then reads one
  // contiguous part of each k tile without bank conflicts, and lanes that share a packet get it by broadcast.
  static constexpr int width = min(items_per_access(sizeof(T)), 4);
  static constexpr int lanes_down = 4;
  static constexpr int lanes_across = warp_size / lanes_down;
  static constexpr int my_rows = Rows / lanes_down;
  static constexpr int my_cols = Cols / lanes_across;
  using vector = packet<T, width>;

  static constexpr int rows = Rows;
  static constexpr int cols = Cols;
  static constexpr int k = 1;
  using subtile = epilogue_subtile<Sum, lanes_down * width, Cols>;

  struct fragments {
    vector a[my_rows / width];
    vector b[my_cols / width];
  };

  static constexpr int sums_per_lane = my_rows * my_cols;

  __device__ fma_core(const Math& math, conjugations conjugated) : math_(math), conjugated_(conjugated) {
#pragma unroll
    for (int i = 0; i < my_rows * my_cols; ++i) sums_[i / my_cols][i % my_cols] = math.zero();
  }

  __device__ static int first_row() { return lane_id() / lanes_across * width; }
  __device__ static int first_col() { return lane_id() % lanes_across * width; }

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
        const auto a = static_cast<Sum>(loaded.a[i / width][i % width]);
        const auto b = static_cast<Sum>(loaded.b[j / width][j % width]);
        sums_[i][j] = math_.add_product(accessor{}, sums_[i][j], a, detail::conjugate(b, conjugated_.of_b));
      }
    }
  }

  __device__ Sum& sum(int i) { return sums_[i / my_cols][i % my_cols]; }
  [[nodiscard]] __device__ const Sum& sum_at(int i, int j) const { return sums_[i][j]; }

  __device__ void copy_to_epilogue(int row, int /*col*/, subtile& staged) const {
#pragma unroll
    for (int i = 0; i < width; ++i) {
#pragma unroll
      for (int j = 0; j < my_cols; j += width) {
        packet<Sum, width> some;
#pragma unroll
        for (int item = 0; item < width; ++item) some.set(item, result_at(row / lanes_down + i, j + item));
        some.store(&staged.sums[first_row() + i][j * lanes_across + first_col()]);
      }
    }
  }

 private:
  // A vectorised store straight from the accumulators would tie each to the register bank of one of its operands, and
  // those bank conflicts cost a tenth of the speed. Multiplying by a 1 that the compiler cannot see forces a copy.
  [[nodiscard]] __device__ Sum result_at(int i, int j) const {
    const auto one = static_cast<float>(blockDim.y);
    const Sum sum = detail::conjugate(sums_[i][j], conjugated_.of_sum);
    if constexpr (std::same_as<Sum, float>) {
      return sum * one;
    } else {
      return sum;
    }
  }

  Math math_;
  conjugations conjugated_;
  Sum sums_[my_rows][my_cols];
};

// Complex floats, as a product of reals with twice the rows and columns. It keeps four sums for each element, of re re,
// re im, im re and im im. With only two, each sum would meet both parts of a factor, which lie in different register
// banks, and a third of the FMAs would have a bank conflict.
template <int Rows, int Cols>
class complex_fma_core {
  using Z = complex_number<float>;
  using reals = fma_core<float, float, arithmetic<float, none>, 2 * Rows, 2 * Cols>;

 public:
  static constexpr int rows = Rows;
  static constexpr int cols = Cols;
  static constexpr int k = 1;
  static constexpr int sums_per_lane = reals::sums_per_lane;
  using subtile = epilogue_subtile<Z, reals::subtile::rows / 2, Cols>;
  using fragments = typename reals::fragments;

  __device__ complex_fma_core(const arithmetic<Z, none>& /*math*/, conjugations conjugated)
      : reals_({}, {}), conjugated_(conjugated) {}

  __device__ static fragments read(k_tile_view<Z> a, k_tile_view<Z> b, int at_k) {
    const auto parts_of = [](k_tile_view<Z> view) { return k_tile_view<float>{&view.first->re, 1, 2 * view.k_pitch}; };
    return reals::read(parts_of(a), parts_of(b), at_k);
  }

  __device__ void add_product(const fragments& loaded) { reals_.add_product(loaded); }

  __device__ float& sum(int i) { return reals_.sum(i); }

  // Adds up each element's four sums to two. Otherwise sums that will cancel could grow large, and round coarsely.
  __device__ void combine_parts() {
    const float sign_of_b = conjugated_.of_b ? -1 : 1;
#pragma unroll
    for (int i = 0; i < reals::my_rows; i += 2) {
#pragma unroll
      for (int j = 0; j < reals::my_cols; j += 2) {
        const auto at = [&](int part_of_a, int part_of_b) -> float& {
          return sum((i + part_of_a) * reals::my_cols + j + part_of_b);
        };
        at(0, 0) = std::fma(at(1, 1), -sign_of_b, at(0, 0));
        at(1, 0) = std::fma(at(0, 1), sign_of_b, at(1, 0));
        at(1, 1) = at(0, 1) = 0;
      }
    }
  }

  __device__ void copy_to_epilogue(int row, int /*col*/, subtile& staged) const {
    constexpr int width = reals::width / 2;
#pragma unroll
    for (int i = 0; i < width; ++i) {
#pragma unroll
      for (int j = 0; j < reals::my_cols / 2; j += width) {
        packet<Z, width> some;
#pragma unroll
        for (int item = 0; item < width; ++item) some.set(item, result_at(row / reals::lanes_down + i, j + item));
        some.store(&staged.sums[reals::first_row() / 2 + i][j * reals::lanes_across + reals::first_col() / 2]);
      }
    }
  }

 private:
  [[nodiscard]] __device__ Z result_at(int i, int j) const {
    const auto sum_of = [&](int part_of_a, int part_of_b) {
      return reals_.sum_at(2 * i + part_of_a, 2 * j + part_of_b);
    };
    const float sign_of_b = conjugated_.of_b ? -1 : 1;
    const float sign_of_sum = conjugated_.of_sum ? -1 : 1;
    // Adding zero keeps a negated zero positive.
    return {std::fma(sum_of(1, 1), -sign_of_b, sum_of(0, 0)),
            std::fma(std::fma(sum_of(0, 1), sign_of_b, sum_of(1, 0)), sign_of_sum, 0.0F)};
  }

  reals reals_;
  conjugations conjugated_;
};

}  // namespace weft::detail::device
