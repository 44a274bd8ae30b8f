// GEAM on the GPU: out = a + b for any mix of layouts. Copies, transposes, SCAL and AXPY are its special cases.
#pragma once

#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/linalg/jobs.hpp>
#include <weft/detail/cuda/map/map.cuh>
#include <weft/detail/cuda/matrix/element_access.cuh>
#include <weft/detail/cuda/matrix/fast_divmod.cuh>
#include <weft/detail/cuda/matrix/square_tile.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>
#include <weft/detail/cuda/tuning/tuning.cuh>

namespace weft::detail {
namespace device {

template <cuda_policy Policy, class T>
struct matrix_add_config : tuning_for<Policy>::matrix_add {
  using tuning = typename tuning_for<Policy>::matrix_add;
  using tile = square_tile<T, tuning::threads, (sizeof(T) <= 4 ? tuning::tile_size : tuning::tile_size_large)>;
};

template <cuda_policy Policy, class T>
__global__ void __launch_bounds__(matrix_add_config<Policy, T>::threads)
    matrix_add_tiles(matrix_sum<T> job, fast_divmod tiles_per_row) {
  using Tile = typename matrix_add_config<Policy, T>::tile;
  pdl_launch_dependents();
  unsigned col = blockIdx.x;
  const std::int64_t top = std::int64_t{tiles_per_row.divide(col)} * Tile::size;
  const std::int64_t left = std::int64_t{col} * Tile::size;
  pdl_wait();

  Tile a;
  Tile b;
  if (!job.a.is_zero()) a.load(job.a.matrix, top, left);
  if (!job.b.is_zero()) b.load(job.b.matrix, top, left);
  const matrix_sum<T> sum = job.with_scales_loaded();
  // Inputs of one layout are added before they are transposed.
  const bool are_alike = job.b.is_zero() || job.a.matrix.is_row_major() == job.b.matrix.is_row_major();
  if (!are_alike) {
    a.transpose_if_column_major(job.a.matrix);
    b.transpose_if_column_major(job.b.matrix);
  }
#pragma unroll
  for (int k = 0; k < Tile::items_per_thread; ++k) a.items[k] = sum.of(a.items[k], b.items[k]);
  if (are_alike && !job.a.is_zero()) a.transpose_if_column_major(job.a.matrix);
  Tile::visit(sum.out, top, left, [&](int k, T& element) { device::store_element(&element, a.items[k]); });
}

// Computes element `i`, in row-major order.
template <class T>
struct add_element {
  matrix_sum<T> job;

  __device__ void operator()(std::int64_t i) const {
    const std::int64_t row = job.out.rows == 1 ? 0 : job.out.cols == 1 ? i : i / job.out.cols;
    const std::int64_t col = i - row * job.out.cols;
    const T a = job.a.is_zero() ? T() : device::load_element(&job.a.matrix(row, col));
    const T b = job.b.is_zero() ? T() : device::load_element(&job.b.matrix(row, col));
    device::store_element(&job.out(row, col), job.with_scales_loaded().of(a, b));
  }
};

// With few rows, a thread has a whole column. So the rows of a column-major input are read while they are in L1.
template <class T, int InFlight>
struct add_column {
  matrix_sum<T> job;

  __device__ void operator()(std::int64_t col) const {
    const matrix_sum<T> sum = job.with_scales_loaded();
    const auto rows = static_cast<int>(sum.out.rows);
#pragma unroll 1
    for (int top = 0; top < rows; top += InFlight) {
      T a[InFlight] = {};
      T b[InFlight] = {};
#pragma unroll
      for (int i = 0; i < InFlight; ++i) {
        if (top + i < rows && !sum.a.is_zero()) a[i] = sum.a.matrix(top + i, col);
        if (top + i < rows && !sum.b.is_zero()) b[i] = sum.b.matrix(top + i, col);
      }
#pragma unroll
      for (int i = 0; i < InFlight; ++i) {
        if (top + i < rows) sum.out(top + i, col) = sum.of(a[i], b[i]);
      }
    }
  }
};

}  // namespace device

// The output is row-major.
template <cuda_policy Policy, class T>
void matrix_add(const Policy& policy, const matrix_sum<T>& job) {
  using Config = device::matrix_add_config<Policy, T>;
  using Tile = typename Config::tile;
  const auto& [a, b, out] = job;
  const length n{out.size()};
  const auto is_contiguous = [](const term<T>& input) { return input.is_zero() || input.matrix.is_flat(); };

  if (out.is_flat() && is_contiguous(a) && is_contiguous(b)) {
    const weighted_sum<T> sum{a.read, b.read};
    if (a.is_zero()) {
      detail::map(policy, repeat_view<T>{T()}, out.data, n);
    } else if (b.is_zero()) {
      detail::map(policy, detail::transformed(sum, a.matrix.data), out.data, n);
    } else {
      detail::map(policy, detail::transformed(sum, a.matrix.data, b.matrix.data), out.data, n);
    }
  } else if (n.bound <= Config::max_untiled_per_sm * device::sm_count() || out.rows == 1 ||
             out.cols < Config::min_tiled_cols) {
    detail::for_each_index(policy, n, device::add_element<T>{job});
  } else if (out.rows < Config::min_tiled_rows) {
    detail::for_each_index(policy, {out.cols}, device::add_column<T, Config::rows_in_flight>{job});
  } else {
    const std::int64_t across = ceil_div(out.cols, Tile::size);
    device::launch(
        policy, device::matrix_add_tiles<Policy, T>,
        {.blocks = ceil_div(out.rows, Tile::size) * across, .threads = Tile::threads, .dependent_launch = true}, job,
        device::fast_divmod(across));
  }
}

}  // namespace weft::detail
