// Finds the first true element of a view on the GPU. Blocks stop as soon as a hit is known before their next tile.
#pragma once

#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/selection.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/collective/block.cuh>
#include <weft/detail/cuda/collective/flagged.cuh>
#include <weft/detail/cuda/collective/grid_stride.cuh>
#include <weft/detail/cuda/map/map.cuh>
#include <weft/detail/cuda/runtime/deliver.cuh>

namespace weft::detail {
namespace device {

// Measured on an H100 80GB HBM3.
template <class Flags>
struct find_tuning : strided_tiles<Flags, 512, 4> {
  static constexpr int blocks_per_processor = 4;
};

// `words[0]` holds how far from the end the first known hit is, so that zero means none. Tiles come from a counter, so
// the earliest are searched first, however few blocks have room to run.
template <cuda_policy Policy, class Tuning, class Flags, class Answer, class Out>
__global__ void __launch_bounds__(Tuning::threads)
    find_in_tiles(Flags flags, length bound, Answer answer, std::uint64_t* words, Out* result) {
  __shared__ std::int64_t starts[2];  // one is written while the other may still be read
  await_previous_kernel();
  const std::int64_t n = bound.read();
  const auto first_known = [&] { return n - static_cast<std::int64_t>(load_relaxed(words)); };
  const auto claim = [&] {
    auto* counter = reinterpret_cast<unsigned long long*>(words + counter_words);
    return thread_id() == 0 ? static_cast<std::int64_t>(atomicAdd(counter, 1ULL)) * Tuning::tile : 0;
  };

  // The next tile and what is known are read beside this tile's loads.
  std::int64_t next = claim();
  std::int64_t end = n;
  unsigned earliest = 0;  // counted from the end of the tile
  for (int turn = 0;; turn ^= 1) {
    if (thread_id() == 0) starts[turn] = next;
    if (block_any(earliest != 0 || (thread_id() == 0 && next >= end))) break;
    const std::int64_t first = starts[turn];
    next = claim();
    if (thread_id() == 0) end = first_known();
    Tuning::visit_tile(flags, first, n, [&](const auto& flag, int offset) {
      if (flag && earliest == 0) earliest = Tuning::tile - offset;
    });
    earliest = warp_max(earliest);
    const std::int64_t hit = first + Tuning::tile - earliest;
    if (earliest != 0 && lane_id() == 0 && hit < first_known())
      atomicMax(reinterpret_cast<unsigned long long*>(words), n - hit);
  }
  if (is_last_to_arrive(words + 1) && thread_id() == 0) *result = static_cast<Out>(answer(first_known(), n));
}

}  // namespace device

// Delivers `answer(index, n)`.
template <cuda_policy Policy, class Flags, class Answer, destination Result>
auto find_first(const Policy& policy, const Flags& flags, length n, Answer answer, const Result& result) {
  using Tuning = device::find_tuning<Flags>;
  const auto blocks =
      clamp<std::int64_t>(ceil_div(n.bound, Tuning::tile), 1, device::sm_count() * Tuning::blocks_per_processor);
  return device::deliver<decltype(answer(0, 0))>(policy, result, [&]<class Out>(Out* target) {
    const auto words = detail::zeroed_scratch(policy, device::counter_words + 1);
    device::launch(policy, device::find_in_tiles<Policy, Tuning, Flags, Answer, Out>,
                   {.blocks = blocks, .threads = Tuning::threads, .dependent_launch = true}, flags, n, answer,
                   words.data(), target);
  });
}

}  // namespace weft::detail
