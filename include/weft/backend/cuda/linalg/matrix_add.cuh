// out = a + b on the GPU, for any mix of layouts.
#pragma once

#include <cstdint>
#include <weft/backend/cuda/launch.cuh>
#include <weft/backend/cuda/map.cuh>
#include <weft/backend/cuda/warp.cuh>
#include <weft/linalg/jobs.hpp>

namespace weft::detail {
namespace device {

// Measured on an H100 80GB HBM3.
template <class T>
struct matrix_add_tuning {
  static constexpr int threads = 256;
  static constexpr int side = sizeof(T) <= 8 ? 64 : 32;
  static constexpr int rows_at_once = threads / side;
  static constexpr int items_per_thread = side / rows_at_once;
  static constexpr int thinnest_tiled = 24;  // thinner matrices would leave most of a tile empty
};

// Calls visit(k, element) for this thread's elements of the tile at (row, col). Neighbouring lanes share a row.
template <class T, class Visit>
__device__ void visit_tile(matrix_ref<T> matrix, std::int64_t row, std::int64_t col, Visit visit) {
  using Tuning = matrix_add_tuning<T>;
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
template <cuda_policy Policy, class T>
__global__ void __launch_bounds__(matrix_add_tuning<T>::threads) add_tiles(matrix_sum<T> job) {
  using Tuning = matrix_add_tuning<T>;
  using items = T[Tuning::items_per_thread];
  __shared__ packet<T, Tuning::side + 1> turned[Tuning::side];  // the extra item spreads a column over all banks
  const matrix_sum<T> sum = job.settled();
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

}  // namespace device

// The output runs along its rows.
template <cuda_policy Policy, class T>
void matrix_add(const Policy& policy, const matrix_sum<T>& job) {
  using Tuning = device::matrix_add_tuning<T>;
  const auto& [a, b, out] = job;
  const length n{out.size()};
  const auto flat = [](const term<T>& input) { return input.is_zero() || input.matrix.is_flat(); };

  if (out.is_flat() && flat(a) && flat(b)) {
    const weighted_sum<T> sum{a.read, b.read};
    if (a.is_zero()) {
      detail::map(policy, repeat_view<T>{T()}, out.data, n);
    } else if (b.is_zero()) {
      detail::map(policy, detail::transformed(sum, a.matrix.data), out.data, n);
    } else {
      detail::map(policy, detail::transformed(sum, a.matrix.data, b.matrix.data), out.data, n);
    }
  } else if (lesser(out.rows, out.cols) < Tuning::thinnest_tiled) {
    detail::for_each_index(policy, n, job);
  } else {
    device::launch(policy, device::add_tiles<Policy, T>,
                   {ceil_div(out.rows, Tuning::side) * ceil_div(out.cols, Tuning::side), Tuning::threads}, job);
  }
}

}  // namespace weft::detail
