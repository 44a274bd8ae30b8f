// Applies a series of row swaps, as LAPACK's `laswp` does. One swap after another would wait for memory each time, so a
// block first composes many into a permutation, and then moves all their rows at once.
#pragma once

#include <cstddef>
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

// The permutation that up to `capacity` consecutive swaps make, in shared memory. The first `capacity` moves end in
// the swaps' own rows, and the others in their partners. A move that is not needed has equal ends.
class composed_swaps {
 public:
  __host__ __device__ static constexpr std::size_t shared_bytes(int capacity) {
    return capacity * (2 * sizeof(row_move) + 3 * sizeof(int));
  }

  __device__ composed_swaps(void* shared, int capacity)
      : moves_(static_cast<row_move*>(shared)),
        partner_moves_(reinterpret_cast<int*>(moves_ + 2 * capacity)),
        owners_(partner_moves_ + capacity),
        capacity_(capacity) {}

  __device__ row_move operator[](int i) const { return moves_[i]; }

  template <class T>
  __device__ void compose(const row_swaps<T>& job, std::int64_t member, std::int64_t first) const {
    const auto swaps = static_cast<int>(min<std::int64_t>(job.steps.size() - first, capacity_));
    for (int turn = thread_id(); turn < capacity_; turn += thread_count()) {
      const int row = job.row_at(first + min(turn, swaps - 1));
      const int partner = job.partner_of(member, row);
      moves_[turn] = {row, row};
      moves_[capacity_ + turn] = {partner, partner};
      owners_[turn] = owners_[capacity_ + turn] = no_owner;
    }
    __syncthreads();
    for (int turn = thread_id(); turn < swaps; turn += thread_count()) {
      const int offset = (moves_[capacity_ + turn].to - moves_[0].to) * (job.backwards ? -1 : 1);
      partner_moves_[turn] = offset >= 0 && offset < swaps ? offset : owner_of(capacity_ + turn);
    }
    __syncthreads();
    if (thread_id() == 0) {
      int next = partner_moves_[0];
#pragma unroll 4
      for (int turn = 0; turn < swaps; ++turn) {
        int& partner = moves_[next].from;
        next = partner_moves_[min(turn + 1, swaps - 1)];
        const int own = moves_[turn].from;
        moves_[turn].from = partner;
        partner = own;
      }
    }
    __syncthreads();
  }

 private:
  static constexpr int no_owner = -1;

  // Swaps that have one partner must use one move for it: the first to enter a hash table.
  [[nodiscard]] __device__ int owner_of(int move) const {
    constexpr unsigned golden_ratio = 0x9E3779B9;
    const int row = moves_[move].to;
    for (unsigned slot = __umulhi(row * golden_ratio, 2 * capacity_);; slot = (slot == 0 ? 2 * capacity_ : slot) - 1) {
      const int owner = ::atomicCAS(&owners_[slot], no_owner, move);
      if (owner == no_owner) return move;
      if (moves_[owner].to == row) return owner;
    }
  }

  row_move* moves_;
  int* partner_moves_;  // for each swap
  int* owners_;
  int capacity_;
};

// A thread moves this many elements at once.
template <cuda_policy Policy, class T>
inline constexpr int swapped_elements = tuning_for<Policy>::row_swaps::elements / (sizeof(T) > sizeof(double) ? 2 : 1);

template <cuda_policy Policy, class T, int SwapsPerThread>
__global__ void __launch_bounds__(tuning_for<Policy>::row_swaps::max_threads)
    swap_rows_in_columns(row_swaps<T> job, unsigned blocks_per_member) {
  constexpr int moves_per_thread = 2 * SwapsPerThread;
  constexpr int width = swapped_elements<Policy, T> / moves_per_thread;
  const composed_swaps moves(&dynamic_shared<std::byte>(), SwapsPerThread * thread_count());
  const std::int64_t member = blockIdx.x / blocks_per_member;
  const matrix_ref<T> a = job.a[member];
  const bool along_rows = a.is_row_major();
  pdl_launch_dependents();
  pdl_wait();

#pragma unroll 1
  for (std::int64_t first = 0; first < job.steps.size(); first += SwapsPerThread * thread_count()) {
    moves.compose(job, member, first);
#pragma unroll 1
    for (std::int64_t left = std::int64_t{blockIdx.x % blocks_per_member} * width; left < job.cols();
         left += std::int64_t{blocks_per_member} * width) {
      // Neighbouring threads take neighbouring elements, in either layout.
      const auto for_each_element = [&](const auto& visit) {
#pragma unroll
        for (int k = 0; k < moves_per_thread * width; ++k) {
          const row_move move = moves[along_rows ? (k * thread_count() + thread_id()) / width
                                                 : k % moves_per_thread * thread_count() + thread_id()];
          const std::int64_t col = left + (along_rows ? thread_id() % width : k / moves_per_thread);
          if (move.from != move.to && col < job.cols()) visit(k, move, job.col_at(col));
        }
      };
      T values[moves_per_thread * width] = {};
      for_each_element([&](int k, row_move move, std::int64_t col) { values[k] = a(move.from, col); });
      __syncthreads();
      for_each_element([&](int k, row_move move, std::int64_t col) { a(move.to, col) = values[k]; });
    }
    __syncthreads();
  }
}

template <int SwapsPerThread, cuda_policy Policy, class T>
void launch_row_swaps(const Policy& policy, const row_swaps<T>& job) {
  constexpr int max_threads = tuning_for<Policy>::row_swaps::max_threads;
  const std::int64_t col_groups = ceil_div(job.cols(), swapped_elements<Policy, T> / (2 * SwapsPerThread));
  const auto threads =
      static_cast<int>(min<std::int64_t>(round_up(ceil_div(job.steps.size(), SwapsPerThread), warp_size), max_threads));
  const std::int64_t resident = sm_count() * (max_threads / threads);
  const std::int64_t blocks_per_member = min(col_groups, ceil_div(resident, job.a.count));
  device::launch(policy, swap_rows_in_columns<Policy, T, SwapsPerThread>,
                 {.blocks = blocks_per_member * job.a.count,
                  .threads = threads,
                  .shared_bytes = composed_swaps::shared_bytes(SwapsPerThread * threads),
                  .dependent_launch = true},
                 job, static_cast<unsigned>(blocks_per_member));
}

}  // namespace device

// Each permutation costs about a pass over a column-major matrix, so that gets more swaps and fewer columns at once.
template <cuda_policy Policy, class T>
void swap_rows(const Policy& policy, const row_swaps<T>& job) {
  if (job.steps.size() > device::tuning_for<Policy>::row_swaps::max_threads && !job.a.first.is_row_major())
    return device::launch_row_swaps<2>(policy, job);
  device::launch_row_swaps<1>(policy, job);
}

}  // namespace weft::detail
