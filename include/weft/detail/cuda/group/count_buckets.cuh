// The third kernel of a grouping. It counts the flagged rows by bucket, and so finds where each chunk's rows go.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/collective/atomics.cuh>
#include <weft/detail/cuda/group/flagged_rows.cuh>
#include <weft/detail/cuda/group/splitters.cuh>

namespace weft::detail::device {

// Results overwrite the pages whose rows have all been read. Each tile may have one that is read in part, so a bucket
// starts with that many spare pages, and one more.
__device__ inline std::int64_t spare_pages(std::int64_t rows, int tile) { return ceil_div(rows, tile) + 1; }

// Turns the stripes' counts into their starts within each bucket, which follow its frequent keys. Then lists the
// buckets, the largest first, which balances the load.
template <class Config>
__device__ void lay_out_buckets(const group_state<Config>& state, int stripes) {
  __shared__ std::int64_t sizes[group_digits];
  __shared__ std::int64_t first_pages[group_digits];
  constexpr int in_flight = 8;
  group_plan<Config>& plan = *state.plan;
  const int ways = plan.ways;
  for (int bucket = volatile_thread_id(); bucket < ways; bucket += Config::threads) {
    std::int64_t rows = plan.frequent_before[bucket + 1] - plan.frequent_before[bucket];
#pragma unroll 1
    for (int first = 0; first < stripes; first += in_flight) {
      std::int64_t* const column = state.stripe_starts + first * ways + bucket;
      const auto counts = device::read_strided<in_flight>(column, 0, ways, (stripes - first) * ways);
#pragma unroll
      for (int k = 0; k < in_flight; ++k) {
        if (first + k < stripes) column[k * ways] = (rows += counts[k]) - counts[k];
      }
    }
    sizes[bucket] = rows;
    first_pages[bucket] = device::spare_pages(rows, state.sizes.tile) + ceil_div(rows, Config::page_rows);
  }
  __syncthreads();
  device::block_exclusive_sum_in_place(first_pages, ways);
  for (int bucket = volatile_thread_id(); bucket < ways; bucket += Config::threads) {
    const std::int64_t rows = sizes[bucket];
    int rank = 0;
    for (int other = 0; other < ways; ++other) rank += sizes[other] + (other < bucket ? 1 : 0) > rows ? 1 : 0;
    plan.largest_first[rank] = bucket;
    plan.buckets[bucket] = {first_pages[bucket],
                            (first_pages[bucket] + device::spare_pages(rows, state.sizes.tile)) * Config::page_rows,
                            rows};
  }
}

template <cuda_policy Policy, class Config, class Keys>
__global__ void __launch_bounds__(Config::threads, Config::tuning::counting_blocks_per_sm)
    count_buckets(const __grid_constant__ group_state<Config> state, Keys keys, length bound) {
  constexpr int rows = Config::counted_rows;
  __shared__ unsigned counts[group_digits];
  __shared__ std::uint16_t offsets[Config::warps][rows * warp_size];
  for (int bucket = volatile_thread_id(); bucket < group_digits; bucket += Config::threads) counts[bucket] = 0;
  pdl_wait();
  pdl_launch_dependents();
  group_plan<Config>& plan = *state.plan;
  const input_chunks<Config> chunks(state, bound.read());
  const unsigned stripes = (chunks.count() + chunks.per_stripe() - 1) / chunks.per_stripe();
  if (blockIdx.x >= max(stripes, 1U)) return;

  const int ways = plan.ways;
  const splitter_classifier<Config> classifier = device::planned_classifier(plan);
  const unsigned end = min((blockIdx.x + 1) * chunks.per_stripe(), chunks.count());
#pragma unroll 1
  for (unsigned chunk = blockIdx.x * chunks.per_stripe(); chunk < end; ++chunk) {
    flagged_rows flagged = chunks[chunk];
    for (int bucket = volatile_thread_id(); bucket < ways; bucket += Config::threads)
      state.chunk_starts[std::int64_t{chunk} * ways + bucket] = counts[bucket];
    __syncthreads();
#pragma unroll 1
    while (flagged.has_more()) {
      const listed_rows listed = flagged.take<rows>(rows * warp_size, offsets[volatile_warp_id()]);
      if (listed.count == 0) continue;
      typename Config::key loaded[rows];
      listed.read<rows>(keys, [&](int k, const auto& key) { loaded[k] = key; });
      unsigned buckets[rows];
      classifier.classify(loaded, buckets);
#pragma unroll
      for (int k = 0; k < rows; ++k)
        ::atomicAdd(counts + (k * warp_size + volatile_lane_id() < listed.count ? buckets[k] : no_digit), 1U);
    }
    __syncthreads();
  }
  for (int bucket = volatile_thread_id(); bucket < ways; bucket += Config::threads)
    state.stripe_starts[block_id() * ways + bucket] = counts[bucket];
  __syncthreads();
  if (device::block_any(volatile_thread_id() == 0 &&
                        device::fetch_add_acq_rel(&plan.counted_stripes, 1) + 1 >= stripes))
    device::lay_out_buckets(state, static_cast<int>(stripes));
}

}  // namespace weft::detail::device
