// The LU factorisation of a panel with partial pivoting. Each thread keeps one row in registers, and a subwarp, a block
// or the blocks of a cooperative launch share a panel. Pivoting is implicit: a row stays with its thread, which tracks
// the position that the swaps give it, and stores it there at the end.
#pragma once

#include <cstddef>
#include <cstdint>
#include <weft/detail/core/linalg/panels.hpp>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/panel/pivot_search.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>
#include <weft/detail/cuda/tuning/tuning.cuh>

namespace weft::detail::device {

// `Lanes` is less than a warp if several panels share one.
template <cuda_policy Policy, class T, int Lanes>
struct lu_config {
  using tuning = typename tuning_for<Policy>::panel;
  static constexpr int lanes = Lanes;
  static constexpr int width = min<int>(Lanes, tuning::register_bytes / sizeof(T));
  static constexpr int max_threads = Lanes < warp_size ? tuning::subwarp_threads : tuning::max_threads;
  using search = pivot_search<T, Lanes, width>;

  // After the search's slots come the finished elements, column by column. The odd pitch avoids bank conflicts.
  static constexpr std::size_t shared_bytes(int threads) {
    return search::shared_bytes(threads) + sizeof(T) * width * (threads + 1);
  }
};

template <class Config, class T>
__global__ void __launch_bounds__(Config::max_threads)
    factor_lu_panels(lu_panel<T> job, int blocks_per_panel, std::uint64_t* words) {
  constexpr int lanes = Config::lanes;
  constexpr int width = Config::width;
  using Row = register_row<T, width>;
  std::byte* const shared = &dynamic_shared<std::byte>();
  const grid_exchange<T> exchange(words, lanes < warp_size ? 1 : blocks_per_panel);
  typename Config::search search(exchange, shared);
  const int rank = thread_id() % lanes;
  const int pitch = thread_count() + 1;
  T* const finished = reinterpret_cast<T*>(shared + Config::search::shared_bytes(thread_count())) + thread_id() - rank;
  const std::int64_t member =
      lanes < warp_size ? (block_id() * thread_count() + thread_id()) / lanes : exchange.group();
  const int top = lanes < warp_size ? 0 : exchange.rank() * thread_count() + thread_id() - rank;
  const matrix_ref<T> a = job.a[min(member, job.a.count - 1)];
  const int cols = static_cast<int>(a.cols);
  const int rows = member < job.a.count ? clamp(static_cast<int>(a.rows) - top, 0, lanes) : 0;  // of these lanes
  pdl_launch_dependents();
  pdl_wait();

  Row row;
  if (a.is_row_major()) {
#pragma unroll 8
    for (int i = 0; i < lanes; ++i) {
      if (i < rows && rank < cols) finished[rank * pitch + i] = a(top + i, rank);
    }
    __syncwarp();
    row.load(finished + rank, pitch, rank < rows ? cols : 0);
  } else {
    row.load(&a(top + rank, 0), a.col_stride, rank < rows ? cols : 0);
  }

  int position = top + rank;
  bool is_candidate = rank < rows;
  int pivot_of_rank = 0;
  int failed = 0;
  Row::for_each_column(cols, [&](auto live_constant, int col) {
    constexpr int live = decltype(live_constant)::value;
    const auto& pivot = search.template find<live>(row, is_candidate ? position : no_row);
    const T divisor = pivot.values[0];
    const bool is_zero = detail::pivot_key(divisor) == 0;
    if (is_zero && failed == 0) failed = col + 1;
    if (rank == col) pivot_of_rank = pivot.position;

    // The pivot row is finished, and the lanes around it store it.
    const bool is_pivot = is_candidate && position == pivot.position;
    const unsigned owner = ballot(is_pivot) >> (lane_id() - rank) & all_lanes >> (warp_size - lanes);
    if (owner != 0 && col + rank < cols)
      finished[(col + rank) * pitch + __ffs(static_cast<int>(owner)) - 1] = pivot.values[rank];
    position = is_pivot ? col : position == col ? pivot.position : position;
    is_candidate &= !is_pivot;
    if (!is_candidate) return;

    const T multiplier = is_zero ? row.values[0] : detail::divide(row.values[0], divisor);
    finished[col * pitch + rank] = multiplier;
    row.template eliminate<live, false>(multiplier, pivot.values);
  });

  __syncwarp();
  if (a.is_row_major()) {
#pragma unroll 8
    for (int i = 0; i < lanes; ++i) {
      const int target = device::shuffle(position, lane_id() - rank + i);
      if (i < rows && rank < cols) a(target, rank) = finished[rank * pitch + i];
    }
  } else if (rank < rows) {
#pragma unroll 8
    for (int col = 0; col < cols; ++col) a(position, col) = finished[col * pitch + rank];
  }
  if (top != 0 || rows == 0) return;
  if (rank < cols) job.set_pivot(member, rank, pivot_of_rank);
  if (rank == 0) job.status.record(member, failed);
}

// A column with more rows than the GPU has threads for. It stays in global memory.
template <cuda_policy Policy, class T>
__global__ void __launch_bounds__(tuning_for<Policy>::panel::max_threads)
    factor_lu_column(lu_panel<T> job, int blocks_per_panel, std::uint64_t* words) {
  using Candidate = pivot_candidate<T>;
  grid_all_reduce<Candidate> all_reduce({words, blocks_per_panel}, &dynamic_shared<std::byte>());
  const int member = all_reduce.exchange.group();
  const matrix_ref<T> a = job.a[member];
  const int first = all_reduce.exchange.rank() * thread_count() + thread_id();
  const int stride = blocks_per_panel * thread_count();
  const auto better = [](const Candidate& left, const Candidate& right) { return right.beats(left) ? right : left; };
  pdl_wait();

  Candidate best;
#pragma unroll 4
  for (std::int64_t row = first; row < a.rows; row += stride) best = better(best, {a(row, 0), static_cast<int>(row)});
  best = all_reduce(device::warp_all_reduce(best, better), better);
  if (first == 0) {
    job.set_pivot(member, 0, best.position);
    job.status.record(member, best.key() == 0 ? 1 : 0);
  }
  if (best.key() == 0) return;
#pragma unroll 4
  for (std::int64_t row = first == 0 ? stride : first; row < a.rows; row += stride) {
    const bool is_pivot = row == best.position;
    a(row, 0) = detail::divide(a(is_pivot ? 0 : row, 0), best.value);
    if (is_pivot) a(0, 0) = best.value;
  }
}

}  // namespace weft::detail::device
