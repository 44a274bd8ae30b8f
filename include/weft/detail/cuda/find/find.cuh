// Finds the first true element of a view on the GPU, with persistent blocks that exit early: a block stops as soon as a
// hit is known before its next tile.
#pragma once

#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/selection.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/arch/global_memory.cuh>
#include <weft/detail/cuda/collective/atomics.cuh>
#include <weft/detail/cuda/collective/block.cuh>
#include <weft/detail/cuda/collective/grid_stride.cuh>
#include <weft/detail/cuda/collective/published_value.cuh>
#include <weft/detail/cuda/map/zeroed_words.cuh>
#include <weft/detail/cuda/runtime/deliver.cuh>
#include <weft/detail/cuda/tuning/tuning.cuh>

namespace weft::detail {
namespace device {

// Of the zeroed words, the first holds the distance from the first known hit to the end, so that zero means no hit. The
// second counts finished blocks. If there are more tiles than blocks, they come from the atomic counter at
// `counter_words`, so the earliest are searched first however few blocks can run at once.
template <cuda_policy Policy, class Config, class Flags, class Answer, class Out>
__global__ void __launch_bounds__(Config::threads)
    find_in_tiles(Flags flags, length bound, Answer answer, zeroed_words zeroed, int tile_items, Out* result) {
  __shared__ std::int64_t tile_starts[2];  // double-buffered, so one barrier per tile is enough
  pdl_wait();
  zeroed.zero_stale();
  std::uint64_t* const words = zeroed.data;
  const std::int64_t n = bound.read();
  const bool is_persistent = std::int64_t{gridDim.x} * tile_items < bound.bound;
  const auto first_known_hit = [&] { return n - static_cast<std::int64_t>(load_relaxed(words)); };
  const auto claim = [&] {
    auto* counter = reinterpret_cast<unsigned long long*>(words + counter_words);
    return thread_id() == 0 && is_persistent ? static_cast<std::int64_t>(atomicAdd(counter, 1ULL)) * tile_items : n;
  };

  // Thread 0 claims the next tile and reads the first known hit before this tile's loads, so that their latencies
  // overlap.
  std::int64_t next = is_persistent ? claim() : block_id() * tile_items;
  std::int64_t end = n;
  unsigned earliest = 0;  // the distance from the tile's first hit to its end, or 0 if it has none
  for (int parity = 0;; parity ^= 1) {
    if (thread_id() == 0) tile_starts[parity] = next;
    if (block_any(earliest != 0 || (thread_id() == 0 && next >= end))) break;
    const std::int64_t first = tile_starts[parity];
    next = claim();
    if (thread_id() == 0) end = first_known_hit();
    Config::visit_tile(flags, first, min(n, first + tile_items), [&](const auto& flag, int offset) {
      if (flag && earliest == 0) earliest = tile_items - offset;
    });
    earliest = warp_max(earliest);
    const std::int64_t hit = first + tile_items - earliest;
    if (earliest != 0 && lane_id() == 0 && (!is_persistent || hit < first_known_hit()))
      atomicMax(reinterpret_cast<unsigned long long*>(words), n - hit);
  }
  if ((gridDim.x == 1 || is_last_block(words + 1)) && thread_id() == 0)
    *result = static_cast<Out>(answer(first_known_hit(), n));
}

}  // namespace device

template <cuda_policy Policy, class Flags, class Answer, destination Result>
auto find_first(const Policy& policy, const Flags& flags, length n, Answer answer, const Result& result) {
  using tuning = typename device::tuning_for<Policy>::find;
  using Config = device::grid_stride_tiles<Policy, Flags, tuning::threads, tuning::max_packets_in_flight>;
  const int tile_items =
      Config::tile_items_for(n.bound, n.bound <= tuning::max_lone_block_items ? 1 : device::sm_count());
  const std::int64_t max_blocks = device::persistent_block_count(tuning::blocks_per_sm, tuning::threads);
  const auto blocks = clamp<std::int64_t>(ceil_div(n.bound, tile_items), 1, max_blocks);
  return device::deliver<decltype(answer(0, 0))>(policy, result, [&]<class Out>(Out* target) {
    device::zeroed_storage words(policy, device::counter_words + 1);
    device::launch(policy, device::find_in_tiles<Policy, Config, Flags, Answer, Out>,
                   {.blocks = blocks, .threads = Config::threads, .dependent_launch = true}, flags, n, answer,
                   words.for_kernel(), tile_items, target);
  });
}

}  // namespace weft::detail
