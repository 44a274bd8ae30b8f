// Rank-1 and rank-2 updates on the GPU, for every storage form.
#pragma once

#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/linalg/jobs.hpp>
#include <weft/detail/cuda/access/packet.cuh>
#include <weft/detail/cuda/matrix/band_tiles.cuh>
#include <weft/detail/cuda/matrix/line_cursor.cuh>
#include <weft/detail/cuda/matrix/teams.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>

namespace weft::detail {
namespace device {

// Measured on an H100 80GB HBM3.
template <class T>
struct rank_update_tuning {
  static constexpr int threads = 256;
  static constexpr int widest_team = 64;
  static constexpr int rows_per_thread = sizeof(T) <= 8 ? 4 : 2;
  static constexpr int cols_per_thread = 4;
};

// Elements move one by one, since the rows of a triangle start anywhere. A thread's are a team's width apart.
template <cuda_policy Policy, class T>
__global__ void __launch_bounds__(rank_update_tuning<T>::threads)
    update_tiles(rank_update<T> job, band_tiles tiles, unsigned across) {
  constexpr int rows = rank_update_tuning<T>::rows_per_thread;
  constexpr int cols = rank_update_tuning<T>::cols_per_thread;
  const band_tile tile = tiles.of_block(across);
  if (!tile.exists) return;
  using factors = typename rank_update<T>::factors;
  const rank_update<T> update = job.settled();
  const int team = tiles.width / cols;
  const int top = (thread_id() >> (__ffs(team) - 1)) * rows;
  const int left = thread_id() & (team - 1);
  unsigned stored[rows];
#pragma unroll
  for (int i = 0; i < rows; ++i) stored[i] = steps_within(tile.stored.columns_of(top + i), left, team);

  // Calls visit(i, k, element) for those of this thread's elements that are stored.
  const auto visit_stored = [&](const auto& matrix, auto visit) {
    line_cursor cursor(matrix, tile.row + top, tile.col + left);
#pragma unroll
    for (int i = 0; i < rows; ++i) {
      cursor.template visit_next<cols>(stored[i], team * matrix.col_stride,
                                       [&](int k, auto& element) { visit(i, k, element); });
    }
  };
  T old[rows][cols] = {};
  if (!update.addend.is_zero())
    visit_stored(update.addend.matrix, [&](int i, int k, const T& element) { old[i][k] = element; });

  factors* of_col = &dynamic_shared<factors>();
  factors* of_row = of_col + tiles.width;
#pragma unroll 1
  for (int i = thread_id(); i < max(tile.stored.rows, tile.stored.cols); i += rank_update_tuning<T>::threads) {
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
      old[i][k] = update.updated(old[i][k], of_row[top + i], of_col[left + k * team], diagonal + i == k * team);
    }
  }
  visit_stored(update.out, [&](int i, int k, T& element) { element = old[i][k]; });
}

}  // namespace device

// The output runs along its rows.
template <cuda_policy Policy, class T>
void update_ranks(const Policy& policy, const rank_update<T>& job) {
  using Tuning = device::rank_update_tuning<T>;
  const int team =
      max(device::team_for(ceil_div(job.out.cols, Tuning::cols_per_thread), Tuning::widest_team),
          Tuning::threads / device::team_for(ceil_div(job.out.rows, Tuning::rows_per_thread), Tuning::threads));
  const device::band_tiles tiles{job.out.stored(), Tuning::threads / team * Tuning::rows_per_thread,
                                 team * Tuning::cols_per_thread};
  device::launch(
      policy, device::update_tiles<Policy, T>,
      {tiles.blocks(), Tuning::threads, (tiles.height + tiles.width) * sizeof(typename rank_update<T>::factors)}, job,
      tiles, static_cast<unsigned>(tiles.most_across()));
}

}  // namespace weft::detail
