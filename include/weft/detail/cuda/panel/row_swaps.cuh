// Applies a series of row swaps, as LAPACK's `laswp` does. One swap after another would wait for memory each time, so a
// block first composes one for each thread into a permutation, and then moves all their rows at once.
#pragma once

#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/linalg/panels.hpp>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/collective/block.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>
#include <weft/detail/cuda/tuning/tuning.cuh>

namespace weft::detail {
namespace device {

struct alignas(8) row_move {
  int from;
  int to;
};

// A block moves this many columns at once.
template <cuda_policy Policy, class T>
inline constexpr int swapped_cols = tuning_for<Policy>::row_swaps::cols / (sizeof(T) > sizeof(double) ? 2 : 1);

// Lists where the two rows of each thread's swap end up. Threads that share a row list the same move.
template <class T>
__device__ void compose_swaps(const row_swaps<T>& job, std::int64_t member, std::int64_t first, row_move* moves) {
  const auto swaps = static_cast<int>(min<std::int64_t>(job.steps.size() - first, thread_count()));
  const int row = job.row_at(first + min(thread_id(), swaps - 1));
  const int partner = job.partner_of(member, row);
  row_move mine[2] = {{row, row}, {partner, partner}};
  moves[thread_id()] = {row, partner};
  __syncthreads();
#pragma unroll 8
  for (int turn = 0; turn < swaps; ++turn) {
    const row_move swap = moves[turn];
    for (row_move& move : mine) move.to = move.to == swap.from ? swap.to : move.to == swap.to ? swap.from : move.to;
  }
  __syncthreads();
  moves[thread_id()] = mine[0];
  moves[thread_count() + thread_id()] = mine[1];
  __syncthreads();
}

template <cuda_policy Policy, class T>
__global__ void __launch_bounds__(tuning_for<Policy>::row_swaps::max_threads)
    swap_rows_in_columns(row_swaps<T> job, unsigned blocks_per_member) {
  constexpr int width = swapped_cols<Policy, T>;
  row_move* const moves = &dynamic_shared<row_move>();
  const std::int64_t member = blockIdx.x / blocks_per_member;
  const matrix_ref<T> a = job.a[member];
  const bool along_rows = a.is_row_major();
  pdl_launch_dependents();
  pdl_wait();

#pragma unroll 1
  for (std::int64_t first = 0; first < job.steps.size(); first += thread_count()) {
    device::compose_swaps(job, member, first, moves);
#pragma unroll 1
    for (std::int64_t left = std::int64_t{blockIdx.x % blocks_per_member} * width; left < job.cols();
         left += std::int64_t{blocks_per_member} * width) {
      // Neighbouring threads take neighbouring elements, in either layout.
      const auto for_each_element = [&](const auto& visit) {
#pragma unroll
        for (int k = 0; k < 2 * width; ++k) {
          const row_move move =
              moves[along_rows ? (k * thread_count() + thread_id()) / width : k % 2 * thread_count() + thread_id()];
          const std::int64_t col = left + (along_rows ? thread_id() % width : k / 2);
          if (move.from != move.to && col < job.cols()) visit(k, move, job.col_at(col));
        }
      };
      T values[2 * width] = {};
      for_each_element([&](int k, row_move move, std::int64_t col) { values[k] = a(move.from, col); });
      __syncthreads();
      for_each_element([&](int k, row_move move, std::int64_t col) { a(move.to, col) = values[k]; });
    }
    __syncthreads();
  }
}

}  // namespace device

template <cuda_policy Policy, class T>
void swap_rows(const Policy& policy, const row_swaps<T>& job) {
  using Tuning = typename device::tuning_for<Policy>::row_swaps;
  const std::int64_t col_groups = ceil_div(job.cols(), device::swapped_cols<Policy, T>);
  // The time to compose swaps grows with the square of their number, so it needs many columns to pay.
  const int max_threads = col_groups >= device::sm_count() ? Tuning::max_threads : Tuning::thin_threads;
  const auto threads = static_cast<int>(min<std::int64_t>(round_up(job.steps.size(), device::warp_size), max_threads));
  const std::int64_t resident = device::sm_count() * (Tuning::max_threads / threads);
  const std::int64_t blocks_per_member = min(col_groups, ceil_div(resident, job.a.count));
  device::launch(policy, device::swap_rows_in_columns<Policy, T>,
                 {.blocks = blocks_per_member * job.a.count,
                  .threads = threads,
                  .shared_bytes = 2 * sizeof(device::row_move) * threads,
                  .dependent_launch = true},
                 job, static_cast<unsigned>(blocks_per_member));
}

}  // namespace weft::detail
