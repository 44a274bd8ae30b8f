// TRSV, TBSV and TPSV on the GPU: forward substitution in one kernel.
//
// The matrix is cut into tiles of 32 x 32. A block solves a few consecutive rows of tiles, and has a square grid of
// warps, with a row of warps for each row of tiles. First it multiplies the tiles to the left of its diagonal by the
// unknowns of earlier blocks, polling for those as they are published. Then it solves its diagonal tiles in order.
// The latency of that chain of dependencies sets the time, so each tile is loaded into shared memory while its warp
// waits for the unknowns.
#pragma once

#include <cstddef>
#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/collective/published_value.cuh>
#include <weft/detail/cuda/map/map.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>
#include <weft/detail/cuda/trsv/trsv_tile.cuh>
#include <weft/detail/cuda/tuning/tuning.cuh>
#include <weft/detail/memory/reserved_scratch.hpp>

namespace weft::detail {
namespace device {

template <cuda_policy Policy>
struct trsv_config : tuning_for<Policy>::trsv {
  using tuning = typename tuning_for<Policy>::trsv;
  static constexpr int max_threads = tuning::max_tile_rows * tuning::max_tile_rows * warp_size;
  // __nanosleep is accurate only to a factor of two, so a nominal clock will do.
  static constexpr int nominal_cycles_per_nanosecond = 2;
  static constexpr unsigned poll_pause_nanoseconds = tuning::poll_pause_cycles / nominal_cycles_per_nanosecond;
};

// The start of a block's dynamic shared memory. After it come a tile for each warp, and then the diagonal tiles.
template <class Config, class T>
struct alignas(16) trsv_storage {
  using tile_type = trsv_tile<Config, T>;

  math_t<T> sums[Config::max_tile_rows][warp_size];
  math_t<T> unknowns[warp_size];
  int block_index;

  __device__ tile_type& tile(int i) { return reinterpret_cast<tile_type*>(this + 1)[i]; }
  static std::size_t bytes_for(int tile_rows) {
    return sizeof(trsv_storage) + sizeof(tile_type) * tile_rows * (tile_rows + 1);
  }
};

// `words` starts as zeros. It holds the counter that numbers the blocks, and then each unknown with its ready flags.
template <cuda_policy Policy, class T>
__global__ void __launch_bounds__(trsv_config<Policy>::max_threads, 1)
    trsv(triangular_system<T> system, int tile_rows, std::uint64_t* words) {
  using Config = trsv_config<Policy>;
  using V = math_t<T>;
  auto& shared = dynamic_shared<trsv_storage<Config, T>>();
  pdl_wait();
  if (thread_id() == 0) shared.block_index = gridDim.x > 1 ? claim_tile(words) : 0;
  __syncthreads();

  const int warp = uniform(warp_id());
  const int warp_row = warp / tile_rows;
  const int warp_col = warp % tile_rows;
  const int block_rows = tile_rows * warp_size;
  const std::int64_t first = std::int64_t{shared.block_index} * block_rows;
  const std::int64_t top = first + warp_row * warp_size;
  const std::int64_t step = top + lane_id();
  const bool in_bounds = step < system.x.rows;
  const auto slot_of = [&](std::int64_t at) { return words + counter_words + at * published_value<V>::words; };
  trsv_tile<Config, T>& tile = shared.tile(warp);
  trsv_tile<Config, T>& diagonal = shared.tile(tile_rows * tile_rows + warp_row);

  const V rhs = warp_col == warp_row && in_bounds ? system.b(system.unknown_at(step), 0) : V();
  const index_range<int> diagonal_cols =
      warp_col == warp_row ? diagonal.load_diagonal(system, top) : index_range<int>{};
  const coefficient<V> scale = system.a.read.scale.with_scales_loaded();

  // Accumulate the terms of earlier blocks' unknowns. Only the block just before this one is polled without a pause.
  V sum = V();
  const std::int64_t first_block_in_band = max<std::int64_t>(top - system.bandwidth(), 0) / block_rows;
  for (std::int64_t left = first_block_in_band * block_rows + warp_col * warp_size; left < first; left += block_rows) {
    const band<int> loaded = tile.start_loading(system, top, left);
    const V unknown = published_value<V>::await(slot_of(left + lane_id()),
                                                left + block_rows < first ? Config::poll_pause_nanoseconds : 0);
    tile.finish_loading();
    sum = tile.add_row(sum, loaded, unknown, system.a.read.conjugated);
  }

  // Solve each diagonal tile, and accumulate the terms of its unknowns in the rows of tiles below it.
  const band<int> loaded =
      warp_col < warp_row ? tile.start_loading(system, top, first + warp_col * warp_size) : band<int>{};
#pragma unroll 1
  for (int current = 0; current < tile_rows; ++current) {
    if (warp_row == current) shared.sums[warp_col][lane_id()] = sum;
    __syncthreads();
    if (warp_row == current && warp_col == current) {
      V total = shared.sums[0][lane_id()];
      for (int col = 1; col < tile_rows; ++col) total = total + shared.sums[col][lane_id()];
      const V residual = in_bounds ? static_cast<V>(rhs - scale(total)) : V();
      const V unknown = diagonal.substitute(residual, diagonal_cols, !system.has_unit_diagonal());
      if (first + block_rows < system.x.rows) published_value<V>::publish(slot_of(step), unknown);
      shared.unknowns[lane_id()] = unknown;
      if (in_bounds) system.x(system.unknown_at(step), 0) = static_cast<T>(unknown);
    }
    const bool is_below = warp_col == current && warp_row > current;
    if (is_below) tile.finish_loading();
    __syncthreads();
    if (is_below) sum = tile.add_row(sum, loaded, shared.unknowns[lane_id()], system.a.read.conjugated);
  }
}

template <class T>
std::int64_t trsv_words(std::int64_t n) {
  return counter_words + n * published_value<math_t<T>>::words;
}

}  // namespace device

template <class T, cuda_policy Policy>
std::int64_t solve_scratch_bytes(const Policy& /*policy*/, std::int64_t n) {
  return detail::reserved_bytes<std::uint64_t>(device::trsv_words<T>(n));
}

template <cuda_policy Policy, class T>
void solve(const Policy& policy, const triangular_system<T>& system) {
  using Config = device::trsv_config<Policy>;
  using Storage = device::trsv_storage<Config, T>;
  const std::int64_t n = system.x.rows;
  auto tile_rows = static_cast<int>(min<std::int64_t>(ceil_div(n, device::warp_size), Config::max_tile_rows));
  while (tile_rows > 1 && Storage::bytes_for(tile_rows) > static_cast<std::size_t>(device::shared_limit())) --tile_rows;
  const std::int64_t blocks = ceil_div(n, std::int64_t{tile_rows} * device::warp_size);
  const auto words = device::zeroed_scratch(policy, blocks > 1 ? device::trsv_words<T>(n) : 0);
  device::launch(policy, device::trsv<Policy, T>,
                 {.blocks = blocks,
                  .threads = tile_rows * tile_rows * device::warp_size,
                  .shared_bytes = Storage::bytes_for(tile_rows),
                  .dependent_launch = blocks > 1},
                 system, tile_rows, words.data());
}

}  // namespace weft::detail
