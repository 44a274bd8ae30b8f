// out = a + b on the GPU, for any mix of layouts.
#pragma once

#include <cstdint>
#include <weft/backend/cuda/launch.cuh>
#include <weft/backend/cuda/map.cuh>
#include <weft/backend/cuda/warp.cuh>
#include <weft/linalg/matrix_ref.hpp>

namespace weft::detail {
namespace device {

// Measured on an H100 80GB HBM3.
struct matrix_add_tuning {
  static constexpr int threads = 256;
  static constexpr int side = 64;
  static constexpr int rows_at_once = threads / side;
  static constexpr int items_per_thread = side / rows_at_once;
  static constexpr int thinnest_tiled = 24;  // thinner matrices would leave most of a tile empty
};

// Every path rounds alike: one product, and one fused multiply-add.
template <real T>
struct weighted_sum {
  T alpha;
  T beta;
  __host__ __device__ T operator()(T x) const { return alpha * x; }
  __host__ __device__ T operator()(T x, T y) const { return fma(alpha, x, beta * y); }
};

template <real T>
struct matrix_sum {
  term<T> a;
  term<T> b;
  matrix_ref<T> out;

  [[nodiscard]] __device__ T of(T x, T y) const {
    const weighted_sum<T> sum{a.scale, b.scale};
    return b.is_zero() ? sum(x) : sum(x, y);
  }

  // One thread for each element, in the output's order.
  __device__ void operator()(std::int64_t i) const {
    const std::int64_t row = out.rows == 1 ? 0 : i / out.cols;
    const std::int64_t col = i - row * out.cols;
    out(row, col) = of(a.is_zero() ? T{0} : a.matrix(row, col), b.is_zero() ? T{0} : b.matrix(row, col));
  }
};

// Calls visit(k, element) for this thread's elements of the tile at (row, col). Neighbouring lanes share a row.
template <class T, class Visit>
__device__ void visit_tile(matrix_ref<T> matrix, std::int64_t row, std::int64_t col, Visit visit) {
  using Tuning = matrix_add_tuning;
  row += thread_id() / Tuning::side;
  col += thread_id() % Tuning::side;
  const int rows_left = col < matrix.cols ? static_cast<int>(lesser<std::int64_t>(matrix.rows - row, Tuning::side)) : 0;
  T* element = matrix.data + row * matrix.row_stride + col * matrix.col_stride;
#pragma unroll
  for (int k = 0; k < Tuning::items_per_thread; ++k, element += Tuning::rows_at_once * matrix.row_stride) {
    if (k * Tuning::rows_at_once < rows_left) visit(k, *element);
  }
}

// Each input is read in its own order, and one that runs the other way is turned in shared memory.
template <cuda_policy Policy, real T>
__global__ void __launch_bounds__(matrix_add_tuning::threads) add_tiles(matrix_sum<T> sum) {
  using Tuning = matrix_add_tuning;
  using items = T[Tuning::items_per_thread];
  __shared__ T turned[Tuning::side][Tuning::side + 1];  // the extra column spreads a column over all banks
  const std::int64_t across = ceil_div(sum.out.cols, Tuning::side);
  const std::int64_t row = block_id() / across * Tuning::side;
  const std::int64_t col = block_id() % across * Tuning::side;

  const auto fetch = [&](const term<T>& input, items& mine) {
    if (input.is_zero()) return;
    const bool straight = input.matrix.runs_along_rows();
    visit_tile(straight ? input.matrix : input.matrix.transposed(), straight ? row : col, straight ? col : row,
               [&](int k, const T& element) { mine[k] = element; });
  };
  const auto turn = [&](const term<T>& input, items& mine) {
    if (input.is_zero() || input.matrix.runs_along_rows()) return;
    const int y = thread_id() / Tuning::side;
    const int x = thread_id() % Tuning::side;
    __syncthreads();  // the other input may still be in `turned`
#pragma unroll
    for (int k = 0; k < Tuning::items_per_thread; ++k) turned[y + k * Tuning::rows_at_once][x] = mine[k];
    __syncthreads();
#pragma unroll
    for (int k = 0; k < Tuning::items_per_thread; ++k) mine[k] = turned[x][y + k * Tuning::rows_at_once];
  };
  items a = {};
  items b = {};
  fetch(sum.a, a);
  fetch(sum.b, b);
  turn(sum.a, a);
  turn(sum.b, b);
  visit_tile(sum.out, row, col, [&](int k, T& element) { element = sum.of(a[k], b[k]); });
}

// Whether the rows follow each other in memory without a gap.
template <class T>
bool is_flat(matrix_ref<T> matrix) {
  return (matrix.cols == 1 || matrix.col_stride == 1) && (matrix.rows == 1 || matrix.row_stride == matrix.cols);
}

}  // namespace device

// `out` runs along its rows, and `a` is zero only if `b` is too.
template <cuda_policy Policy, real T>
void matrix_add(const Policy& policy, term<T> a, term<T> b, matrix_ref<T> out) {
  using Tuning = device::matrix_add_tuning;
  using Sum = device::weighted_sum<T>;
  const length n{out.rows * out.cols};
  const auto flat = [](const term<T>& input) { return input.is_zero() || device::is_flat(input.matrix); };

  if (device::is_flat(out) && flat(a) && flat(b)) {
    const Sum sum{a.scale, b.scale};
    if (a.is_zero()) {
      detail::map(policy, repeat_view<T>{0}, out.data, n);
    } else if (b.is_zero()) {
      detail::map(policy, transform_view<Sum, const T*>{sum, a.matrix.data}, out.data, n);
    } else {
      detail::map(policy, zip_transform_view<Sum, const T*, const T*>{sum, a.matrix.data, b.matrix.data}, out.data, n);
    }
  } else if (lesser(out.rows, out.cols) < Tuning::thinnest_tiled) {
    detail::for_each_index(policy, n, device::matrix_sum<T>{a, b, out});
  } else {
    device::launch(policy, device::add_tiles<Policy, T>,
                   {ceil_div(out.rows, Tuning::side) * ceil_div(out.cols, Tuning::side), Tuning::threads},
                   device::matrix_sum<T>{a, b, out});
  }
}

}  // namespace weft::detail
