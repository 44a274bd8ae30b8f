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
  // A thread's rows and columns come in packets, interleaved with those of the other lanes. A warp then reads one
  // contiguous part of each k tile without bank conflicts, and lanes that share a packet get it by broadcast.
  static constexpr int width = min(items_per_access(sizeof(T)), 4);
  static constexpr int lanes_down = 4;
  static constexpr int lanes_across = warp_size / lanes_down;
  static constexpr int my_rows = Rows / lanes_down;
  static constexpr int my_cols = Cols / lanes_across;
  static constexpr bool is_complex = complex<Sum> && Math::is_ordinary;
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

  static constexpr int sums_per_lane = my_rows * my_cols;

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
        const auto a = static_cast<Sum>(loaded.a[i / width][i % width]);
        const auto b = static_cast<Sum>(loaded.b[j / width][j % width]);
        sums_[i][j] = math_.add_product(accessor{}, sums_[i][j], a, detail::conjugate(b, conjugated_.of_b));
      }
    }
  }

  // Complex numbers take two real outer products. A real part is loaded into an even register bank and an imaginary
  // part into an odd one, so each sum would conflict with one of its factors. Conjugation copies a part of b into a
  // bank of the compiler's choice, which mends that. To use both banks, odd columns negate the real part instead, and
  // their sums are negated at the end.
  __device__ void add_product(const fragments& loaded)
    requires is_complex
  {
    Sum b[my_cols];
#pragma unroll
    for (int j = 0; j < my_cols; ++j) {
      b[j] = loaded.b[j / width][j % width];
      (j % 2 == 0 ? b[j].im : b[j].re) *= sign_of_b();
    }
#pragma unroll
    for (int pass_row = 0; pass_row < 2 * my_rows; ++pass_row) {
      const int i = pass_row % my_rows;
      const Sum a = loaded.a[i / width][i % width];
#pragma unroll
      for (int position = 0; position < 2 * my_cols; ++position) {
        const int part = i % 2 == 0 ? position : 2 * my_cols - 1 - position;
        const int j = part / 2;
        Sum& sum = sums_[i][j];
        if (part % 2 == 0) {
          sum.re = pass_row < my_rows ? std::fma(-a.im, b[j].im, sum.re) : std::fma(a.re, b[j].re, sum.re);
        } else {
          sum.im = pass_row < my_rows ? std::fma(a.im, b[j].re, sum.im) : std::fma(a.re, b[j].im, sum.im);
        }
      }
    }
  }

  __device__ Sum& sum(int i) { return sums_[i / my_cols][i % my_cols]; }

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
  __device__ static int first_row() { return lane_id() / lanes_across * width; }
  __device__ static int first_col() { return lane_id() % lanes_across * width; }

  [[nodiscard]] __device__ real_t<Sum> sign_of_b() const { return conjugated_.of_b ? -1 : 1; }

  // A vectorised store straight from the accumulators would tie each to the register bank of one of its operands, and
  // those bank conflicts cost a tenth of the speed. Multiplying by a 1 that the compiler cannot see forces a copy.
  [[nodiscard]] __device__ Sum result_at(int i, int j) const {
    const auto one = static_cast<float>(blockDim.y);
    const Sum sum = detail::conjugate(sums_[i][j], conjugated_.of_sum);
    if constexpr (is_complex) {
      const real_t<Sum> sign = j % 2 == 0 ? one : one * sign_of_b();
      return sum * sign + Sum{};  // the addition keeps a negated zero positive
    } else if constexpr (std::same_as<Sum, float>) {
      return sum * one;
    } else {
      return sum;
    }
  }

  Math math_;
  conjugations conjugated_;
  Sum sums_[my_rows][my_cols];
};

}  // namespace weft::detail::device
