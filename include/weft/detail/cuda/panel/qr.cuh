// The Householder QR factorisation of a panel, in the registers of a block or of the blocks of a cooperative launch.
// A warp has some rows, and each lane one column of them, so a column's dot products need no shuffles. The norm is one
// of those products, which leaves one all-reduce for each column.
#pragma once

#include <cstddef>
#include <cstdint>
#include <weft/detail/core/linalg/panels.hpp>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/panel/grid_exchange.cuh>
#include <weft/detail/cuda/panel/register_row.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>
#include <weft/detail/cuda/tuning/tuning.cuh>

namespace weft::detail::device {

// What a reflector needs from a column: its element in the current row, and below that row its dot product with the
// current column.
template <class T>
struct column_sums {
  T top = T();
  T dot = T();

  __device__ column_sums operator+(const column_sums& other) const { return {top + other.top, dot + other.dot}; }
};

// The scale of a column, of which each thread gives its greatest magnitude.
template <class T>
__device__ column_scale<real_t<T>> scale_across(grid_all_reduce<column_sums<T>>& all_reduce, real_t<T> greatest) {
  const auto greater = [](const column_sums<T>& left, const column_sums<T>& right) {
    return detail::real_part(right.top) > detail::real_part(left.top) ? right : left;
  };
  return column_scale(detail::real_part(all_reduce({T(greatest)}, greater).top));
}

template <cuda_policy Policy, class T>
struct qr_config {
  using tuning = typename tuning_for<Policy>::panel;
  static constexpr int max_threads = tuning::max_threads;
  static constexpr int rows_per_warp = min<int>(warp_size, tuning::register_bytes / sizeof(T));

  struct alignas(max_vector_bytes) warp_storage {
    T column[rows_per_warp];               // the current one
    T rows[rows_per_warp][warp_size + 1];  // on their way in and out, for coalescing
  };

  static constexpr std::size_t shared_bytes(int threads) {
    return sizeof(warp_storage) * (threads / warp_size) +
           grid_all_reduce<column_sums<T>>::shared_bytes(threads / warp_size);
  }
};

// Calls `visit(element, staged)` for this lane's share of a warp's rows, which start at `top`.
template <int Rows, class T, class Visit>
__device__ void for_each_staged(matrix_ref<T> a, int top, T (&staged)[Rows][warp_size + 1], const Visit& visit) {
  const bool along_rows = a.is_row_major();
#pragma unroll 8
  for (int k = 0; k < Rows; ++k) {
    const int row = along_rows ? k : lane_id() % Rows;
    const int col = along_rows ? lane_id() : k * (warp_size / Rows) + lane_id() / Rows;
    if (top + row < a.rows && col < a.cols) visit(a(top + row, col), staged[row][col]);
  }
}

template <class Config, class T>
__global__ void __launch_bounds__(Config::max_threads)
    factor_qr_in_registers(qr_panel<T> job, int blocks, std::uint64_t* words) {
  constexpr int rows = Config::rows_per_warp;
  auto* const storage = &dynamic_shared<typename Config::warp_storage>();
  auto& shared = storage[warp_id()];
  grid_all_reduce<column_sums<T>> all_reduce({words, blocks}, storage + warp_count());
  const int top = (all_reduce.exchange.rank() * warp_count() + warp_id()) * rows;
  const int own_col = lane_id();
  pdl_launch_dependents();
  pdl_wait();

  device::for_each_staged(job.a, top, shared.rows, [](const T& element, T& staged) { staged = element; });
  __syncwarp();
  register_row<T, rows> mine;
  mine.load(&shared.rows[0][own_col], warp_size + 1, own_col < job.a.cols ? static_cast<int>(job.a.rows) - top : 0);
  real_t<T> greatest = 0;
#pragma unroll
  for (const T value : mine.values) greatest = max(greatest, detail::magnitude(value));
  const auto scale = device::scale_across(all_reduce, greatest);
#pragma unroll
  for (T& value : mine.values) value = value * scale.factor;

  T to_vector = T();
#pragma unroll 1
  for (int col = 0; col < job.a.cols; ++col) {
    // The current row leaves the registers, so the loops below need not skip it.
    column_sums<T> sums;
    const bool has_row = col >= top && col < top + rows && own_col >= col;
    if (has_row) {
#pragma unroll
      for (int k = 0; k < rows; ++k) {
        sums.top = k == col - top ? mine.values[k] : sums.top;
        mine.values[k] = k == col - top ? T() : mine.values[k];
      }
    }
    __syncwarp();
    if (own_col == col) mine.template copy_to<rows>(shared.column);
    __syncwarp();
    T dots[2] = {};
#pragma unroll
    for (int k = 0; k < rows; ++k)
      dots[k % 2] = detail::multiply_add(detail::conjugate(shared.column[k]), mine.values[k], dots[k % 2]);
    sums.dot = dots[0] + dots[1];
    sums = all_reduce(sums, add{});

    const householder<T> reflector(device::shuffle(sums.top, col), device::shuffle(detail::real_part(sums.dot), col));
    const T share = detail::conjugate(reflector.tau) * (sums.top + detail::conjugate(reflector.to_vector) * sums.dot);
    if (has_row) shared.rows[col - top][own_col] = (own_col == col ? reflector.beta : sums.top - share) * scale.inverse;
    if (own_col == col) {
      to_vector = reflector.to_vector;
      if (top == 0) job.tau[col] = reflector.tau;
    } else if (own_col > col) {
      const T factor = -share * reflector.to_vector;
#pragma unroll
      for (int k = 0; k < rows; ++k) mine.values[k] = detail::multiply_add(shared.column[k], factor, mine.values[k]);
    }
  }

#pragma unroll
  for (int k = 0; k < rows; ++k) {
    if (top + k > own_col) shared.rows[k][own_col] = mine.values[k] * to_vector;
  }
  __syncwarp();
  device::for_each_staged(job.a, top, shared.rows, [](T& element, const T& staged) { element = staged; });
}

// A column with more rows than the GPU has registers for. It stays in global memory.
template <cuda_policy Policy, class T>
__global__ void __launch_bounds__(tuning_for<Policy>::panel::max_threads)
    factor_qr_column(qr_panel<T> job, int blocks, std::uint64_t* words) {
  using R = real_t<T>;
  grid_all_reduce<column_sums<T>> all_reduce({words, blocks}, &dynamic_shared<std::byte>());
  const int first = all_reduce.exchange.rank() * thread_count() + thread_id();
  const auto for_each_below = [&](const auto& visit) {
#pragma unroll 4
    for (std::int64_t row = 1 + first; row < job.a.rows; row += blocks * thread_count()) visit(job.a(row, 0));
  };
  pdl_wait();

  const T alpha = job.a(0, 0);
  R greatest = detail::magnitude(alpha);
  for_each_below([&](T value) { greatest = max(greatest, detail::magnitude(value)); });
  const auto scale = device::scale_across(
      all_reduce, device::warp_all_reduce(greatest, [](R left, R right) { return max(left, right); }));
  R squares = 0;
  for_each_below([&](T value) { squares += detail::squared_modulus(value * scale.factor); });
  squares = detail::real_part(all_reduce({T(), T(device::warp_all_reduce(squares, add{}))}, add{}).dot);

  const householder<T> reflector(alpha * scale.factor, squares);
  for_each_below([&](T& value) { value = value * scale.factor * reflector.to_vector; });
  if (first != 0) return;
  job.a(0, 0) = reflector.beta * scale.inverse;
  *job.tau = reflector.tau;
}

}  // namespace weft::detail::device
