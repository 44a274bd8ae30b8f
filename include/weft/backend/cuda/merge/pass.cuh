// One pass of merging: a kernel finds each tile's place in the runs, and another merges the tiles.
//
// A `Pass` has `ways`, and `at(tile, tile_size)` gives a tile's `runs`, where their merge starts in the output, and
// which of its items the tile makes.
#pragma once

#include <cstdint>
#include <weft/backend/cuda/map.cuh>
#include <weft/backend/cuda/merge/tile.cuh>

namespace weft::detail::device {

template <class Runs>
struct tile_of_merge {
  Runs runs;
  std::int64_t merge_begin;
  std::int64_t skipped;    // outputs of this merge that earlier tiles make
  std::int64_t remaining;  // and that they do not
};

template <class Pass, class Before>
struct split_tile {
  Pass pass;
  Before before;
  int tile_size;
  split<Pass::ways>* splits;

  __device__ void operator()(std::int64_t index) const {
    const auto tile = pass.at(index, tile_size);
    if (tile.remaining > 0) splits[index] = find_split(tile.runs, tile.skipped, before);
  }
};

template <cuda_policy Policy, class Tuning, class Pass, class Out, class Before>
__global__ void __launch_bounds__(Tuning::threads)
    merge_tiles(Pass pass, Out out, Before before, const split<Pass::ways>* splits) {
  constexpr int ways = Pass::ways;
  constexpr int per_thread = Tuning::items_per_thread;
  await_previous_kernel();
  const auto job = pass.at(block_id(), Tuning::tile);
  if (job.remaining <= 0) return;
  const split<ways> first = splits[block_id()];
  const bool is_last = job.remaining <= Tuning::tile;

  // The clamp keeps the tile within its bounds even if the runs are not sorted.
  merge_tile<Tuning, Before> tile(before);
  int starts[ways + 1] = {};
#pragma unroll
  for (int run = 0; run < ways; ++run) {
    const std::int64_t end = is_last ? job.runs.count(run) : splits[block_id() + 1].taken[run];
    starts[run + 1] =
        starts[run] + static_cast<int>(clamp<std::int64_t>(end - first.taken[run], 0, Tuning::tile - starts[run]));
  }
#pragma unroll
  for (int run = 0; run < ways; ++run) {
    job.runs.with_keys(run, [&](const auto& keys, std::int64_t begin) {
      tile.start_load(keys, begin + first.taken[run], starts[run + 1] - starts[run], starts[run]);
    });
  }
  finish_staging();

  const int output = thread_id() * per_thread;
  if constexpr (ways == 4) {
    const int second_from = (starts[2] + per_thread - 1) / per_thread * per_thread;
    const bool second = output >= second_from;
    tile.template merge<true>(second ? starts[2] : 0, second ? starts[3] : starts[1], second ? starts[4] : starts[2],
                              second ? output - second_from + starts[2] : output);
    tile.finish_level();
  }
  tile.template merge<ways == 2>(0, starts[ways / 2], starts[ways], output);
  tile.finish_level();

  tile.template store<false>(out, job.merge_begin + job.skipped, starts[ways], [&](auto origin) {
    int run = 0;
    std::int64_t shift = first.taken[0];
#pragma unroll
    for (int next = 1; next < ways; ++next) {
      if (origin < starts[next]) continue;
      run = next;
      shift = first.taken[next] - starts[next];
    }
    return job.runs.value(run, shift + origin);
  });
}

// `splits` has room for each tile.
template <class Tuning, cuda_policy Policy, class Pass, class Out, class Before>
void merge_pass(const Policy& policy, const Pass& pass, const Out& out, const Before& before, std::int64_t tiles,
                split<Pass::ways>* splits) {
  detail::for_each_index(policy, {tiles}, split_tile<Pass, Before>{pass, before, Tuning::tile, splits});
  launch(policy, merge_tiles<Policy, Tuning, Pass, Out, Before>,
         {tiles, Tuning::threads, merge_tile<Tuning, Before>::shared_bytes, true}, pass, out, before, splits);
}

}  // namespace weft::detail::device
