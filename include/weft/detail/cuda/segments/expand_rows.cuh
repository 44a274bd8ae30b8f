// Gives each row its number of outputs, on the GPU. Only the offsets of tiles are stored. Warps take equal shares of
// the rows and the outputs together, as in merge path, so that one row may have most of the outputs.
#pragma once

#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/bisect.hpp>
#include <weft/detail/core/output_room.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/collective/grid_stride.cuh>
#include <weft/detail/cuda/scan/scan.cuh>

namespace weft::detail {
namespace device {

// A tile is one warp's. Rows past the end have no outputs.
template <int Rows, class Counts>
__device__ void load_counts(const Counts& counts, std::int64_t tile, std::int64_t n, unsigned (&loaded)[Rows]) {
  const std::int64_t first = tile * Rows * warp_size + lane_id();
  const auto items = device::read_strided<Rows>(counts, first, warp_size,
                                                static_cast<int>(clamp<std::int64_t>(n - first, 0, Rows * warp_size)));
#pragma unroll
  for (int k = 0; k < Rows; ++k) loaded[k] = items[k];
}

template <int Rows, class Counts>
struct sum_tile {
  Counts counts;
  length n;
  std::int64_t* totals;

  __device__ void operator()(std::int64_t thread) const {
    unsigned loaded[Rows];
    device::load_counts(counts, thread / warp_size, n.read(), loaded);
    std::int64_t sum = 0;
#pragma unroll
    for (const unsigned count : loaded) sum += count;
    sum = device::warp_reduce(sum, add{});
    if (lane_id() == 0) totals[thread / warp_size] = sum;
  }
};

// Calls the body for those outputs of 32 rows that lie in `wanted`, and returns the position after their last.
template <class Body>
__device__ std::int64_t expand_warp(std::int64_t first_row, unsigned count, std::int64_t start, item_range wanted,
                                    const Body& body) {
  const std::int64_t inclusive = device::warp_inclusive_scan(std::int64_t{count}, add{});
  const std::int64_t end = start + device::shuffle(inclusive, warp_size - 1);
#pragma unroll 1
  for (std::int64_t first = max(start, wanted.begin); first < min(end, wanted.end); first += warp_size) {
    const int lane = device::warp_upper_bound(
        static_cast<int>(clamp<std::int64_t>(start + inclusive - first, 0, warp_size)), lane_id());
    std::int64_t position = first + lane_id();
    std::int64_t rank = position - start - device::shuffle(inclusive - count, lane);
    std::int64_t row = first_row + lane;
    if (position < min(end, wanted.end)) device::call(body, row, rank, position);
  }
  return end;
}

// `offsets` has the start of each tile's outputs, and their total.
template <cuda_policy Policy, class Counts, class Body, class Count>
__global__ void __launch_bounds__(tuning_for<Policy>::expand_rows::threads,
                                  tuning_for<Policy>::expand_rows::blocks_per_sm)
    expand_tiles(Counts counts, length bound, const std::int64_t* offsets, std::int64_t tiles, Body body,
                 output_room room, Count* count, fault_reporter overflow) {
  constexpr int rows = tuning_for<Policy>::expand_rows::rows_per_thread;
  constexpr int tile_rows = rows * warp_size;
  constexpr int warps = tuning_for<Policy>::expand_rows::threads / warp_size;
  pdl_wait();
  pdl_launch_dependents();
  const std::int64_t total = offsets[tiles];
  if (blockIdx.x == 0 && thread_id() == 0) {
    room.require_in_kernel(total);
    if (detail::fits_or_report<Count>(overflow, total)) *count = static_cast<Count>(total);
  }
  if (total > room.size) return;

  // On the path, a tile's rows come before its outputs.
  const std::int64_t n = bound.read();
  const std::int64_t share = ceil_div(total + tiles * tile_rows, std::int64_t{gridDim.x} * warps);
  const std::int64_t begin = (block_id() * warps + device::uniform(warp_id())) * share;
  std::int64_t tile =
      detail::bisect(0, tiles, [&](std::int64_t t) { return offsets[t + 1] + (t + 1) * tile_rows <= begin; });
#pragma unroll 1
  for (std::int64_t start = offsets[tile]; tile < tiles; ++tile) {
    const item_range wanted{begin - (tile + 1) * tile_rows, begin + share - (tile + 1) * tile_rows};
    if (start >= wanted.end) return;
    unsigned loaded[rows];
    device::load_counts(counts, tile, n, loaded);
    unsigned any_bits = 0;
#pragma unroll
    for (const unsigned each : loaded) any_bits |= each;
    if (device::ballot(any_bits > 1) == 0) {
#pragma unroll
      for (int k = 0; k < rows; ++k) {
        const unsigned lanes = device::ballot(loaded[k] != 0);
        std::int64_t row = tile * tile_rows + k * warp_size + lane_id();
        std::int64_t rank = 0;
        std::int64_t position = start + __popc(lanes & lanemask_lt());
        if (loaded[k] != 0 && position >= wanted.begin && position < wanted.end)
          device::call(body, row, rank, position);
        start += __popc(lanes);
      }
      continue;
    }
    // The loop rotates the registers, so that it need not be unrolled.
#pragma unroll 1
    for (int k = 0; k < rows; ++k) {
      start = device::expand_warp(tile * tile_rows + k * warp_size, loaded[0], start, wanted, body);
#pragma unroll
      for (int later = 1; later < rows; ++later) loaded[later - 1] = loaded[later];
    }
  }
}

}  // namespace device

template <cuda_policy Policy, class Counts, class Body, destination Result>
auto expand_rows(const Policy& policy, const Counts& counts, length n, const Body& body, const output_room& room,
                 const Result& result) {
  using Tuning = typename device::tuning_for<Policy>::expand_rows;
  const std::int64_t tiles = ceil_div(n.bound, Tuning::rows_per_thread * device::warp_size);
  const auto offsets = detail::scratch<std::int64_t>(policy, tiles + 1);
  detail::for_each_index(policy, {(tiles + 1) * device::warp_size},
                         device::sum_tile<Tuning::rows_per_thread, Counts>{counts, n, offsets.data()});
  detail::scan<scan_kind::exclusive>(policy, offsets.data(), offsets.data(), {tiles + 1}, std::int64_t{0},
                                     std::plus<>{});
  const auto compute = [&]<class Count>(Count* count) {
    const std::int64_t blocks =
        min(device::persistent_block_count(Tuning::blocks_per_sm, Tuning::threads),
            (n.bound + min(room.size, max_range_length)) / (Tuning::threads * Tuning::rows_per_thread) + 1);
    device::launch(policy, device::expand_tiles<Policy, Counts, Body, Count>, {blocks, Tuning::threads, 0, true},
                   counts, n, offsets.data(), tiles, body, room, count, detail::overflow_reporter(result));
  };
  return device::deliver<std::int64_t>(policy, result, compute, n);
}

}  // namespace weft::detail
