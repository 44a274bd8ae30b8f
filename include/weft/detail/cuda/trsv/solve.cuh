// The triangular solve on the GPU, in one kernel.
//
// A block owns a few *groups* of 32 rows, and has a square of warps: each row of warps shares a group's tiles. The
// block takes out the unknowns of earlier blocks as they are published, and then solves its groups in turn. The time is
// that of this chain, so every tile is in shared memory before its unknowns arrive.
#pragma once

#include <cstddef>
#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/cuda/collective/flagged.cuh>
#include <weft/detail/cuda/map/map.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>
#include <weft/detail/cuda/trsv/solve_tile.cuh>

namespace weft::detail {
namespace device {

// Measured on an H100 80GB HBM3.
struct solve_tuning {
  static constexpr int most_groups = 4;
  static constexpr int most_threads = most_groups * most_groups * warp_size;
  static constexpr unsigned pause_nanoseconds = 400;  // between polls, for blocks whose turn is not next
};

// A tile for each warp follows this, and then one for each group's diagonal.
template <class T>
struct alignas(16) solve_shared {
  math_t<T> sums[solve_tuning::most_groups][warp_size];
  math_t<T> unknowns[warp_size];
  int index;

  __device__ solve_tile<T>& tile(int i) { return reinterpret_cast<solve_tile<T>*>(this + 1)[i]; }
  static std::size_t bytes_for(int groups) {
    return sizeof(solve_shared) + sizeof(solve_tile<T>) * groups * (groups + 1);
  }
};

template <cuda_policy Policy, class T>
__global__ void __launch_bounds__(solve_tuning::most_threads, 1)
    solve_in_turn(triangular_system<T> system, int groups, std::uint64_t* words) {
  using V = math_t<T>;
  auto& shared = dynamic_shared<solve_shared<T>>();
  await_previous_kernel();
  if (thread_id() == 0) shared.index = gridDim.x > 1 ? claim_tile(words) : 0;
  __syncthreads();

  const int warp = uniform(warp_id());
  const int group = warp / groups;
  const int seat = warp % groups;
  const int block_rows = groups * warp_size;
  const std::int64_t first = std::int64_t{shared.index} * block_rows;
  const std::int64_t top = first + group * warp_size;
  const std::int64_t step = top + lane_id();
  const bool is_real = step < system.x.rows;
  const auto slot_of = [&](std::int64_t at) { return words + counter_words + at * flagged<V>::words; };
  solve_tile<T>& tile = shared.tile(warp);
  solve_tile<T>& diagonal = shared.tile(groups * groups + group);

  const V right_side = seat == group && is_real ? system.b(system.unknown_at(step), 0) : V();
  const index_range<int> beside_diagonal = seat == group ? diagonal.load_diagonal(system, top) : index_range<int>{};
  const coefficient<V> scale = system.a.read.scale.settled();

  V sum = V();
  const std::int64_t blocks_out_of_reach = max<std::int64_t>(top - system.reach(), 0) / block_rows;
  for (std::int64_t left = blocks_out_of_reach * block_rows + seat * warp_size; left < first; left += block_rows) {
    const band<int> loaded = tile.start_loading(system, top, left);
    const V unknown =
        flagged<V>::await(slot_of(left + lane_id()), left + block_rows < first ? solve_tuning::pause_nanoseconds : 0);
    tile.finish_loading();
    sum = tile.add_row(sum, loaded, unknown, system.a.read.conjugated);
  }

  const band<int> loaded = seat < group ? tile.start_loading(system, top, first + seat * warp_size) : band<int>{};
#pragma unroll 1
  for (int turn = 0; turn < groups; ++turn) {
    if (group == turn) shared.sums[seat][lane_id()] = sum;
    __syncthreads();
    if (group == turn && seat == turn) {
      V total = shared.sums[0][lane_id()];
      for (int s = 1; s < groups; ++s) total = total + shared.sums[s][lane_id()];
      const V rest = is_real ? static_cast<V>(right_side - scale(total)) : V();
      const V unknown = diagonal.substitute(rest, beside_diagonal, !system.has_unit_diagonal());
      if (first + block_rows < system.x.rows) flagged<V>::publish(slot_of(step), unknown);
      shared.unknowns[lane_id()] = unknown;
      if (is_real) system.x(system.unknown_at(step), 0) = static_cast<T>(unknown);
    }
    const bool takes_out = seat == turn && group > turn;
    if (takes_out) tile.finish_loading();
    __syncthreads();
    if (takes_out) sum = tile.add_row(sum, loaded, shared.unknowns[lane_id()], system.a.read.conjugated);
  }
}

}  // namespace device

template <cuda_policy Policy, class T>
void solve(const Policy& policy, const triangular_system<T>& system) {
  using shared = device::solve_shared<T>;
  const std::int64_t n = system.x.rows;
  auto groups = static_cast<int>(min<std::int64_t>(ceil_div(n, device::warp_size), device::solve_tuning::most_groups));
  while (groups > 1 && shared::bytes_for(groups) > static_cast<std::size_t>(device::shared_limit())) --groups;
  const std::int64_t blocks = ceil_div(n, std::int64_t{groups} * device::warp_size);
  const auto words =
      detail::zeroed_scratch(policy, blocks > 1 ? device::counter_words + n * device::flagged<math_t<T>>::words : 0);
  device::launch(policy, device::solve_in_turn<Policy, T>,
                 {blocks, groups * groups * device::warp_size, shared::bytes_for(groups), blocks > 1}, system, groups,
                 words.data());
}

}  // namespace weft::detail
