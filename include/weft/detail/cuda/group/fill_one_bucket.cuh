// For an input whose keys are sure to fit in one table, this kernel takes the place of the first four.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/group/count_buckets.cuh>

namespace weft::detail::device {

template <cuda_policy Policy, class Config, class Items, class Flags>
__global__ void __launch_bounds__(Config::threads)
    fill_one_bucket(const __grid_constant__ group_state<Config> state, Items items, Flags flags, length bound) {
  __shared__ warp_slots<unsigned> slots;
  pdl_launch_dependents();
  const auto n = static_cast<int>(bound.read());
  const std::int64_t first_row = device::spare_pages(n, state.sizes.tile) * Config::page_rows;
  int kept = 0;
#pragma unroll 1
  for (int first = 0; first < n; first += Config::threads) {
    const int row = min(first + thread_id(), n - 1);
    const bool is_kept = device::read(flags, row) && first + thread_id() < n;
    const auto key = device::read(items.keys, row);
    auto value = zero_bytes<typename Config::value>();
    if constexpr (Config::has_values) value = device::read(items.values, row);
    const std::int64_t position = first_row + kept + device::block_exclusive_sum(is_kept ? 1U : 0U, slots);
    kept += device::block_count_if(is_kept);
    if (!is_kept) continue;
    state.rows.keys[position] = key;
    if constexpr (Config::has_values) device::write(state.rows.values, position, value);
  }
  if (thread_id() != 0) return;
  group_plan<Config>& plan = *state.plan;
  plan.ways = 1;
  plan.has_small_groups = false;
  plan.groups_per_bucket = kept;
  plan.next_bucket = 0;
  plan.largest_first[0] = 0;
  plan.buckets[0] = {0, first_row, kept};
}

}  // namespace weft::detail::device
