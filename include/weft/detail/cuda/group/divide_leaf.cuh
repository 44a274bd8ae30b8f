// Partitions rows in place that have too many distinct keys for one table.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/group/leaf_runs.cuh>
#include <weft/detail/cuda/group/scatter_tile.cuh>
#include <weft/detail/cuda/group/splitters.cuh>

namespace weft::detail::device {

// Stores splitters that divide the distinct keys of a sample of the current leaf evenly, and returns the number of
// digits. Barriers must precede and follow.
template <class Config>
__device__ int choose_splitters(const group_state<Config>& state, std::uint64_t seed) {
  using Tuning = typename Config::tuning;
  const leaf_runs<Config>& leaf = device::current_leaf<Config>();
  const std::int64_t places = std::int64_t{leaf.slices()} * warp_size;
  const auto wanted =
      static_cast<int>(min<std::int64_t>(places * Tuning::digits_per_table / state.sizes.table_keys, Config::max_ways));
  const int samples = min(wanted * Tuning::samples_per_digit, state.sizes.table_keys);
  const key_table<typename Config::key> table(samples, state.sizes.table_keys, state.hash);
  table.clear();
  __syncthreads();
#pragma unroll 1
  for (int first = 0; first < samples; first += Config::threads) {
    const auto place = static_cast<std::uint64_t>(
        device::sampled_row(min(first + volatile_thread_id(), samples - 1), samples, places, seed));
    const row_slice slice = leaf.slice(static_cast<unsigned>(place / warp_size), leaf.slices());
    const typename Config::key drawn[] = {
        state.rows.keys[leaf.first_row_of(slice.tile) + slice.start() + place % warp_size * slice.count() / warp_size]};
    unsigned numbers[1];
    table.template look_up<true>(drawn, first + volatile_thread_id() < samples ? 1 : 0, numbers);
  }
  __syncthreads();
  const int distinct = table.size();
  const int ways = min(wanted, distinct);
  device::for_each_key_by_rank<Tuning::max_bin_keys>(table, [&](int rank, unsigned number) {
    if (const int digit = device::bucket_started_by(rank, distinct, ways))
      splitter_classifier<Config>::splitters()[digit - 1] = table[number];
  });
  return ways;
}

// Orders each run of the current leaf by the stored splitters, and records its digits' starts as those of `level`.
// Short runs share a pass, in which each has digits of its own.
template <class Config>
__device__ void partition_runs(const group_state<Config>& state, int ways, int level) {
  constexpr int rows = Config::tile_rows;
  const leaf_runs<Config>& leaf = device::current_leaf<Config>();
  const splitter_classifier<Config> classifier(ways);
  const unsigned slices_per_warp = state.sizes.tile / Config::threads;
#pragma unroll 1
  for (int first_run = 0, end_run = 0; first_run < leaf.tiles(); first_run = end_run) {
    const unsigned first = leaf.slices_before(first_run);
    const int last_run = min<int>(first_run + no_digit / ways, leaf.tiles());
    end_run = first_run + 1;
    while (end_run < last_run && leaf.slices_before(end_run + 1) - first <= slices_per_warp * Config::warps) ++end_run;
    const unsigned own = first + volatile_warp_id() * slices_per_warp;
    const slice_batch<Config, rows> slices(own, min(own + slices_per_warp, leaf.slices_before(end_run)));
    row_batch<Config, rows> batch;
    slices.read(state.rows.keys, [&](int k, const auto& key) { batch.keys[k] = key; });

    unsigned digits[rows];
    classifier.classify(batch.keys, digits);
#pragma unroll
    for (int k = 0; k < rows; ++k) {
      const unsigned digit = (slices.tile_of(k) - first_run) * ways + digits[k];
      digits[k] = slices.exists(k) ? digit : no_digit;
    }
    tile_scatter<Config>::rank_in_warp(digits);
    if constexpr (Config::has_values)
      slices.read(state.rows.values, [&](int k, const auto& value) { batch.values.set(k, value); });
    tile_scatter<Config>::run(state, batch, digits, [&](int digit, const unsigned* starts) -> std::int64_t {
      const int run = first_run + digit / ways;
      if (run >= end_run) return 0;
      const int within = digit % ways;
      const row_slice whole = leaf.run(run);
      const unsigned start = whole.start() + starts[digit] - starts[digit - within];
      leaf.digit_starts(level, run)[within] = static_cast<std::uint16_t>(start);
      if (within == 0) leaf.digit_starts(level, run)[ways] = static_cast<std::uint16_t>(start + whole.count());
      return leaf.first_row_of(run) + start;
    });
  }
}

}  // namespace weft::detail::device
