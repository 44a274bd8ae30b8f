// The kernels that partition a side of a join, and that bring the left side's results back. The order within a run does
// not matter, so atomics rank the rows.
#pragma once

#include <cstdint>
#include <type_traits>
#include <weft/detail/cuda/collective/atomics.cuh>
#include <weft/detail/cuda/collective/block.cuh>
#include <weft/detail/cuda/collective/run_sequence.cuh>
#include <weft/detail/cuda/join/sections.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>
#include <weft/detail/cuda/tuning/tuning.cuh>

namespace weft::detail::device {

// Finds where each part starts. With one part it reads no keys. `part_cursors` and `arrivals` start as zeros.
template <cuda_policy Policy, class Keys, class Digest>
__global__ void __launch_bounds__(tuning_for<Policy>::join::tile_threads)
    count_parts(join_side<Keys> in, salted_hash hash, sectioned_side<Digest> side, std::uint64_t* arrivals) {
  using Tuning = typename tuning_for<Policy>::join;
  constexpr int rows = Tuning::counted_rows_per_thread;
  constexpr int threads = Tuning::tile_threads;
  __shared__ unsigned counts[Tuning::max_ways];
  const std::int64_t n = in.n.read();
  const auto parts = static_cast<int>(side.map.parts);
  for (int part = thread_id(); part < parts; part += threads) counts[part] = 0;
  __syncthreads();
  for (std::int64_t first = block_id() * threads * rows + thread_id(); first < n && parts > 1;
       first += std::int64_t{gridDim.x} * threads * rows) {
    const auto count = static_cast<int>(min<std::int64_t>(n - first, threads * rows));
    const auto keys = device::read_strided<rows>(in.keys, first, threads, count);
#pragma unroll
    for (int k = 0; k < rows; ++k) {
      if (k * threads < count) ::atomicAdd(counts + side.map.part_of(hash.digest(keys[k])), 1U);
    }
  }
  __syncthreads();
  for (int part = thread_id(); part < parts; part += threads)
    ::atomicAdd(side.part_cursors + part, static_cast<unsigned long long>(counts[part]));
  if (!device::is_last_block(arrivals) || thread_id() != 0) return;
  part_start next{};
  for (int part = 0; part < parts; ++part) {
    const auto count = parts == 1 ? n : static_cast<std::int64_t>(side.part_cursors[part]);
    side.part_starts[part] = next;
    side.part_cursors[part] = next.row;
    next = {next.row + count, next.tile + ceil_div(count, side.tile_rows)};
  }
  side.part_starts[parts] = next;
}

template <cuda_policy Policy, bool IsRight, class Keys, class Digest>
__global__ void __launch_bounds__(tuning_for<Policy>::join::tile_threads, tuning_for<Policy>::join::tiles_per_sm)
    order_tiles(join_side<Keys> in, salted_hash hash, const __grid_constant__ sectioned_side<Digest> side,
                join_pass pass) {
  using Tuning = typename tuning_for<Policy>::join;
  constexpr int rows = Tuning::tile_rows_per_thread;
  __shared__ unsigned starts[Tuning::max_ways + 1];
  __shared__ std::int64_t shifts[Tuning::max_ways];
  auto* const staged = &dynamic_shared<Digest>();
  auto* const origins = reinterpret_cast<std::uint16_t*>(staged + side.tile_rows);
  const bool moves = pass == join_pass::to_parts;
  const auto ways = static_cast<int>(moves ? side.map.parts : side.map.sections);
  const auto digit_of = [&](Digest digest) {
    return ::__umulhi(detail::fraction_of(digest) * (moves ? 1 : side.map.parts), ways);
  };
  const std::int64_t in_input = block_id() * side.tile_rows;
  const tile_of_part tile =
      pass == join_pass::parts_to_sections
          ? side.tile(block_id())
          : tile_of_part{0, in_input, static_cast<int>(clamp<std::int64_t>(in.n.read() - in_input, 0, side.tile_rows))};
  if (tile.count == 0) return;

  const int left = tile.count - thread_id();
  packet<Digest, rows> digests;
  if (pass == join_pass::parts_to_sections) {
    digests = device::read_strided<rows>(side.digests, tile.first + thread_id(), thread_count(), left);
    if (IsRight && thread_id() == 0) device::prefetch_items(side.rows + tile.first, tile.count);
  } else {
    const auto keys = device::read_strided<rows>(in.keys, tile.first + thread_id(), thread_count(), left);
#pragma unroll
    for (int k = 0; k < rows; ++k) digests[k] = hash.digest(keys[k]);
  }
  for (int digit = thread_id(); digit < ways; digit += thread_count()) starts[digit] = 0;
  __syncthreads();
#pragma unroll
  for (int k = 0; k < rows; ++k) {
    if (k * thread_count() < left) ::atomicAdd(starts + digit_of(digests[k]), 1U);
  }
  __syncthreads();
  device::block_exclusive_sum_in_place(starts, ways);

  for (int digit = thread_id(); digit <= ways; digit += thread_count()) {
    const unsigned long long count = digit < ways ? starts[digit + 1] - starts[digit] : 0;
    if (!moves) {
      side.run_starts[block_id() * (ways + 1) + digit] = static_cast<std::uint16_t>(starts[digit]);
      // Only the sections that are far larger than the mean need counting.
      if (!IsRight && count * ways > Tuning::counted_run_factor * side.tile_rows)
        ::atomicAdd(side.section_rows + tile.part * ways + digit, count);
      continue;
    }
    if (digit < ways)
      shifts[digit] = static_cast<std::int64_t>(::atomicAdd(side.part_cursors + digit, count)) - starts[digit];
    if constexpr (!IsRight) {
      std::int64_t* const record = side.moved_runs + block_id() * (2 * ways + 1);
      if (digit < ways) record[digit] = shifts[digit];
      record[ways + digit] = starts[digit];
    }
  }
  __syncthreads();
#pragma unroll
  for (int k = 0; k < rows; ++k) {
    if (k * thread_count() >= left) continue;
    const unsigned slot = ::atomicAdd(starts + digit_of(digests[k]), 1U);
    staged[slot] = digests[k];
    origins[slot] = static_cast<std::uint16_t>(k * thread_count() + thread_id());
  }
  __syncthreads();

  [[maybe_unused]] right_row numbers[rows];
  if constexpr (IsRight) {
#pragma unroll
    for (int k = 0; k < rows; ++k) {
      const std::int64_t from = tile.first + origins[min(k * thread_count() + thread_id(), tile.count - 1)];
      numbers[k] = pass == join_pass::parts_to_sections ? side.rows[from] : static_cast<right_row>(from);
    }
    __syncthreads();  // the rows are read before any is overwritten
  }
#pragma unroll
  for (int k = 0; k < rows; ++k) {
    if (k * thread_count() >= left) continue;
    const int i = k * thread_count() + thread_id();
    const Digest digest = staged[i];
    const std::int64_t position = (moves ? shifts[digit_of(digest)] : tile.first) + i;
    side.digests[position] = digest;
    if constexpr (IsRight) {
      side.rows[position] = numbers[k];
    } else {
      side.origin_at(pass, tile.first + i) = origins[i];
    }
  }
}

// Undoes a pass on the left side's results.
template <cuda_policy Policy, class Digest>
__global__ void __launch_bounds__(tuning_for<Policy>::join::tile_threads,
                                  tuning_for<Policy>::join::restored_tiles_per_sm)
    restore_order(const __grid_constant__ sectioned_side<Digest> side, length n, join_pass pass, right_row* out) {
  using Tuning = typename tuning_for<Policy>::join;
  constexpr int rows = Tuning::restored_rows_in_flight;
  __shared__ int rows_before[Tuning::max_ways + 1];
  __shared__ std::int64_t shifts[Tuning::max_ways];
  auto* const staged = &dynamic_shared<right_row>();
  const std::int64_t in_input = block_id() * side.tile_rows;
  const tile_of_part tile =
      pass == join_pass::parts_to_sections
          ? side.tile(block_id())
          : tile_of_part{0, in_input, static_cast<int>(clamp<std::int64_t>(n.read() - in_input, 0, side.tile_rows))};
  if (tile.count == 0) return;

  const bool has_moved = pass == join_pass::to_parts;
  const run_sequence<int> runs{rows_before, shifts, has_moved ? static_cast<int>(side.map.parts) : 1};
  const std::int64_t* const record = side.moved_runs + block_id() * (2 * runs.runs + 1);
  for (int run = thread_id(); run <= runs.runs; run += thread_count()) {
    if (run < runs.runs) shifts[run] = has_moved ? record[run] : tile.first;
    rows_before[run] = has_moved ? static_cast<int>(record[runs.runs + run]) : run * tile.count;
  }
  __syncthreads();
#pragma unroll 1
  for (int first = warp_id() * rows * warp_size + lane_id(); first < tile.count; first += rows * thread_count()) {
    right_row results[rows];
    std::uint16_t origins[rows];
    int run = runs.run_of(first);
#pragma unroll
    for (int k = 0; k < rows; ++k) {
      const int i = min(first + k * warp_size, tile.count - 1);
      results[k] = static_cast<right_row>(side.digests[runs.position_of(i, run)]);
      origins[k] = side.origin_at(pass, tile.first + i);
    }
#pragma unroll
    for (int k = 0; k < rows; ++k) {
      if (first + k * warp_size < tile.count) staged[origins[k]] = results[k];
    }
  }
  __syncthreads();
#pragma unroll 4
  for (int i = thread_id(); i < tile.count; i += thread_count()) {
    if (pass == join_pass::parts_to_sections) {
      side.digests[tile.first + i] = staged[i];
    } else {
      out[tile.first + i] = staged[i];
    }
  }
}

}  // namespace weft::detail::device
