// GER, SYR, HER, SYR2, HER2 and their packed forms on the GPU: rank-1 and rank-2 updates.
#pragma once

#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/linalg/jobs.hpp>
#include <weft/detail/cuda/access/packet.cuh>
#include <weft/detail/cuda/map/map.cuh>
#include <weft/detail/cuda/matrix/band_tiles.cuh>
#include <weft/detail/cuda/matrix/element_access.cuh>
#include <weft/detail/cuda/matrix/row_cursor.cuh>
#include <weft/detail/cuda/matrix/thread_group.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>
#include <weft/detail/cuda/tuning/tuning.cuh>

namespace weft::detail {
namespace device {

template <cuda_policy Policy, class T>
struct rank_update_config {
  using tuning = typename tuning_for<Policy>::rank_update;
  static constexpr int threads = tuning::threads;
  static constexpr int rows_per_thread = sizeof(T) <= 8 ? tuning::rows_per_thread : tuning::rows_per_thread_large;
  static constexpr int cols_per_thread = tuning::cols_per_thread;
};

// Accesses are not vectorised, since the rows of a triangle start at any alignment. A group of threads shares each row,
// and a thread's columns are the group's size apart, so the accesses are coalesced.
template <cuda_policy Policy, class T>
__global__ void __launch_bounds__(rank_update_config<Policy, T>::threads)
    rank_update_tiles(rank_update<T> job, band_tiles tiles, unsigned blocks_per_row) {
  constexpr int rows = rank_update_config<Policy, T>::rows_per_thread;
  constexpr int cols = rank_update_config<Policy, T>::cols_per_thread;
  const band_tile tile = tiles.of_block(blocks_per_row);
  if (!tile.exists) return;
  using factors = typename rank_update<T>::factors;
  const rank_update<T> update = job.with_scales_loaded();
  const int group_size = tiles.width / cols;
  const int top = (thread_id() >> (__ffs(group_size) - 1)) * rows;
  const int left = thread_id() & (group_size - 1);
  unsigned masks[rows];
#pragma unroll
  for (int i = 0; i < rows; ++i) masks[i] = column_mask(tile.stored.columns_of(top + i), left, group_size);

  // Calls `visit(i, k, element)` for each of this thread's elements that is stored.
  const auto visit_stored = [&](const auto& matrix, auto visit) {
    row_cursor cursor(matrix, tile.row + top, tile.col + left);
#pragma unroll
    for (int i = 0; i < rows; ++i) {
      cursor.template visit_next<cols>(masks[i], group_size * matrix.col_stride,
                                       [&](int k, auto& element) { visit(i, k, element); });
    }
  };
  T values[rows][cols] = {};
  if (!update.addend.is_zero())
    visit_stored(update.addend.matrix,
                 [&](int i, int k, const T& element) { values[i][k] = device::load_element(&element); });

  // Stage the items of x and y in shared memory while the matrix's loads are in flight.
  factors* of_col = &dynamic_shared<factors>();
  factors* of_row = of_col + tiles.width;
#pragma unroll 1
  for (int i = thread_id(); i < max(tile.stored.rows, tile.stored.cols); i += rank_update_config<Policy, T>::threads) {
    if (i < tile.stored.cols) of_col[i] = update.of_col(tile.col + i);
    if (i < tile.stored.rows) of_row[i] = update.of_row(tile.row + i);
  }
  __syncthreads();

  const int diagonal =
      static_cast<int>(clamp<std::int64_t>(tile.row - tile.col, -tiles.height, tiles.width)) + top - left;
#pragma unroll
  for (int i = 0; i < rows; ++i) {
#pragma unroll
    for (int k = 0; k < cols; ++k) {
      values[i][k] =
          update.updated(values[i][k], of_row[top + i], of_col[left + k * group_size], diagonal + i == k * group_size);
    }
  }
  visit_stored(update.out, [&](int i, int k, T& element) { device::store_element(&element, values[i][k]); });
}

// Loads start first, so that the scales are worked out while they are in flight.
template <class T>
struct update_element {
  rank_update<T> job;

  __device__ void operator()(std::int64_t i) const {
    const std::int64_t row = i / job.out.cols;
    const std::int64_t col = i - row * job.out.cols;
    if (!job.out.stored().columns_of(row).holds(col)) return;
    const T old = job.addend.is_zero() ? T() : device::load_element(&job.addend.matrix(row, col));
    const auto of_row = job.items_of_row(row);
    const auto of_col = job.items_of_col(col);
    T* const target = device::address_computed_here(&job.out(row, col));
    const rank_update<T> update = job.with_scales_loaded();
    device::store_element(target, update.updated(old, update.of_row(of_row), update.of_col(of_col), row == col));
  }
};

}  // namespace device

// The output is row-major.
template <cuda_policy Policy, class T>
void update_ranks(const Policy& policy, const rank_update<T>& job) {
  using Config = device::rank_update_config<Policy, T>;
  const std::int64_t size = job.out.rows * job.out.cols;
  if (job.out.cols < Config::cols_per_thread || size <= Config::tuning::max_untiled_per_sm * device::sm_count())
    return detail::for_each_index(policy, {size}, device::update_element<T>{job});
  const int group_size =
      max(device::group_size_for(ceil_div(job.out.cols, Config::cols_per_thread), Config::tuning::max_threads_per_row),
          Config::threads / device::group_size_for(ceil_div(job.out.rows, Config::rows_per_thread), Config::threads));
  const device::band_tiles tiles{job.out.stored(), Config::threads / group_size * Config::rows_per_thread,
                                 group_size * Config::cols_per_thread};
  device::launch(
      policy, device::rank_update_tiles<Policy, T>,
      {tiles.blocks(), Config::threads, (tiles.height + tiles.width) * sizeof(typename rank_update<T>::factors)}, job,
      tiles, static_cast<unsigned>(tiles.blocks_per_row()));
}

}  // namespace weft::detail
