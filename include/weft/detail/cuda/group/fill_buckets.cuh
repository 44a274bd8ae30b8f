// The fourth kernel of a grouping. It copies the flagged rows to their buckets, and puts each frequent key's total at
// the front of its bucket as one more row.
#pragma once

#include <cstdint>
#include <weft/detail/core/bisect.hpp>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/group/flagged_rows.cuh>
#include <weft/detail/cuda/group/scatter_tile.cuh>
#include <weft/detail/cuda/group/splitters.cuh>

namespace weft::detail::device {

// A warp combines the stripes' totals of each key.
template <class Config, class Op>
__device__ void add_frequent_rows(const group_state<Config>& state, [[maybe_unused]] const Op& op) {
  const group_plan<Config>& plan = *state.plan;
#pragma unroll 1
  for (int i = volatile_warp_id() * state.stripes + static_cast<int>(blockIdx.x); i < plan.frequent_keys;
       i += Config::warps * state.stripes) {
    const std::int64_t bucket =
        detail::bisect(0, plan.ways - 1, [&](std::int64_t b) { return plan.frequent_before[b + 1] <= i; });
    const std::int64_t position = plan.buckets[bucket].first_row + i - plan.frequent_before[bucket];
    if (volatile_lane_id() == 0)
      state.rows.keys[position] = static_cast<typename Config::stored_key>(state.frequent_keys[i]);
    if constexpr (Config::has_values) {
      using total = maybe<typename Config::value>;
      const auto combine = [&](const total& a, const total& b) { return device::append(a, b, op); };
      total sum;
      for (int cell = i * state.stripes + volatile_lane_id(); cell < (i + 1) * state.stripes; cell += warp_size)
        sum = combine(sum, {state.frequent_totals[cell], state.has_frequent_total[cell]});
      sum = device::warp_reduce<false>(sum, combine);
      if (volatile_lane_id() == 0) device::write(state.rows.values, position, sum.value);
    }
  }
}

// Blocks take the chunks in order. Neighbouring runs are then written at about the same time, and L2 joins their
// partial sectors, which doubles the speed.
template <cuda_policy Policy, class Config, class Items, class Op>
__global__ void __launch_bounds__(Config::threads, 1)
    fill_buckets(const __grid_constant__ group_state<Config> state, Items items, length bound, Op op) {
  constexpr int rows = Config::tile_rows;
  __shared__ std::int64_t next_rows[group_digits];
  __shared__ unsigned next_chunk;
  pdl_wait();
  pdl_launch_dependents();
  group_plan<Config>& plan = *state.plan;
  device::add_frequent_rows(state, op);
  const input_chunks<Config> chunks(state, bound.read());
  if (blockIdx.x >= chunks.count()) return;
  const splitter_classifier<Config> classifier = device::planned_classifier(plan);
  const int ways = plan.ways;
#pragma unroll 1
  for (unsigned chunk = blockIdx.x; chunk < chunks.count(); chunk = device::uniform(static_cast<int>(next_chunk))) {
    flagged_rows flagged = chunks[chunk];
    const unsigned claimed = volatile_thread_id() == 0 ? gridDim.x + ::atomicAdd(&plan.next_chunk, 1U) : 0;
    bool is_first_tile = true;
#pragma unroll 1
    do {
      const listed_rows listed =
          flagged.take<rows>(state.sizes.tile / Config::warps, tile_scatter<Config>::warp_space());
      row_batch<Config, rows> batch;
      listed.read<rows>(items.keys, [&](int k, const auto& key) { batch.keys[k] = key; });
      if (is_first_tile) {
        const std::int64_t* const of_stripe = state.stripe_starts + chunk / chunks.per_stripe() * ways;
        for (int bucket = volatile_thread_id(); bucket < ways; bucket += Config::threads)
          next_rows[bucket] = plan.buckets[bucket].first_row + of_stripe[bucket] +
                              state.chunk_starts[std::int64_t{chunk} * ways + bucket];
      }
      unsigned digits[rows];
      classifier.classify(batch.keys, digits);
#pragma unroll
      for (int k = 0; k < rows; ++k)
        digits[k] = k * warp_size + volatile_lane_id() < listed.count ? digits[k] : no_digit;
      tile_scatter<Config>::rank_in_warp(digits);
      if constexpr (Config::has_values)
        listed.read<rows>(items.values, [&](int k, const auto& value) { batch.values.set(k, value); });
      tile_scatter<Config>::run(state, batch, digits, [&](int digit, const unsigned* starts) -> std::int64_t {
        if (digit == 0) next_chunk = claimed;
        const unsigned count = starts[digit + 1] - starts[digit];
        return digit < ways ? (next_rows[digit] += count) - count : 0;
      });
      is_first_tile = false;
    } while (device::block_any(flagged.has_more()));
  }
}

}  // namespace weft::detail::device
