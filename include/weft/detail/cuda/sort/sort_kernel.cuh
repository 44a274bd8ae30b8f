// The MSD radix sort, as one persistent kernel that runs all the levels. The keys decide how many there are, and the
// host never needs to know.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/sort/assign_buckets.cuh>
#include <weft/detail/cuda/sort/consumer.cuh>
#include <weft/detail/cuda/sort/lsd_passes.cuh>
#include <weft/detail/cuda/sort/plan_segment.cuh>
#include <weft/detail/cuda/sort/producer.cuh>
#include <weft/detail/cuda/sort/scheduler.cuh>

namespace weft::detail::device {

// Checks the order of one of `parts` equal parts of the input, until any block finds a descent.
template <class Items>
__device__ void check_order(const sort_state<Items>& state, unsigned part, unsigned parts) {
  constexpr int rows = Items::tuning::radix_sort::checked_keys_per_thread;
  const std::int64_t last = device::progress_of<Items>().level.items - 1;
  const std::int64_t step = std::int64_t{consumer_warps::size()} * rows;
  const typename Items::key* keys = state.items.keys.original;
#pragma unroll 1
  for (std::int64_t first = part * step + volatile_warp_id() * rows * warp_size + volatile_lane_id(); first < last;
       first += parts * step) {
    const bool is_settled = device::load_relaxed(&state.levels->is_unsorted) != 0;
    const auto remaining = static_cast<int>(min(last - first, step));
    typename Items::key pairs[rows][2] = {};
#pragma unroll
    for (int k = 0; k < rows; ++k) {
      if (k * warp_size >= remaining) continue;
      pairs[k][0] = keys[first + k * warp_size];
      pairs[k][1] = keys[first + k * warp_size + 1];
    }
    bool descends = false;
#pragma unroll
    for (const auto& pair : pairs) descends |= state.items.order(pair[0]) > state.items.order(pair[1]);
    if (descends && !is_settled) device::store_relaxed(&state.levels->is_unsorted, 1U);
    if (descends || is_settled) return;
  }
}

// A sort of one segment launches the kernel twice. The first launch has one block, which plans the first pass.
struct sort_start {
  length n;
  bool is_first_launch = false;
};

// Zeroes the levels' counters, and enters the whole input as the only segment or the only leaf.
template <class Items>
__device__ void enter_input(const sort_state<Items>& state, length n) {
  const int index = volatile_thread_id();
  if (index >= state.max_levels) return;
  level_state level{};
  level.items = index == 0 ? n.read() : 0;
  if (level.items > state.leaf_capacity) {
    level.segments = 1;
    level.partition_jobs = state.tiles_before(level.items);
    state.enter(0, 0, level.items, 0);
  } else if (level.items > 1) {
    level.final_jobs = 1;
    state.final_jobs[0][0] = {.count = static_cast<int>(level.items), .what = task::sort};
  }
  state.levels[index] = level;
}

// The second launch starts while the first still plans, and meanwhile brings the front of the input into L2.
template <class Items>
__device__ void prefetch_input(const sort_state<Items>& state) {
  const int share = static_cast<int>(static_cast<unsigned>(state.prefetched) / (gridDim.x * warp_size) + 1) * warp_size;
  const auto first = static_cast<int>(blockIdx.x) * share;
  const int count = min(static_cast<int>(state.prefetched) - first, share);
  device::prefetch_items(state.items.keys.original + first, count);
  if constexpr (Items::has_values) device::prefetch_items(state.items.values.original + first, count);
}

template <class Items>
__device__ void run_levels(const sort_state<Items>& state, bool is_first_launch) {
  const auto& progress = device::progress_of<Items>();
  const scheduler<Items> phases(state);
  for (unsigned index = 0;; index = progress.level_index + 1) {
    // This is the last phase of the level before. At the end of the loop, it would make the compiler spill registers.
    if (device::uniform(static_cast<int>(index)) > 0 && progress.level.partition_jobs > 0) {
      const auto assign = [&](unsigned segment) { device::assign_buckets(state, segment); };
      phases.take_jobs(phases.level().assigning, progress.level.segments, assign, progress.level.segments == 1);
      phases.finish_phase(phases.level().assigning);
    }
    phases.enter_level(index == 0 ? 0 : progress.level_index + 1);
    if (progress.level.segments > 0 && (is_first_launch || !state.cuts_evenly(progress.level_index))) {
      const auto plan = [&](unsigned segment) { segment_planner<Items>(state, segment).run(); };
      phases.take_jobs(phases.level().planning, progress.level.segments, plan, is_first_launch);
      if (!is_first_launch) phases.finish_phase(phases.level().planning);
    }
    if (is_first_launch) return;
    if (progress.level.looks_sorted != 0) {
      phases.take_jobs(state.levels->checking, gridDim.x,
                       [&](unsigned part) { device::check_order(state, part, gridDim.x); });
      phases.finish_phase(state.levels->checking);
      if (state.levels->is_unsorted == 0) return;
    }

    phases.start_tile_jobs();
    device::run_tile_jobs(state);
    const bool has_partitioned = progress.level.partition_jobs > 0;
    if (!has_partitioned && progress.level.any_ends_in_spare == 0) return;
    phases.arrive(phases.level().working);
    const bool has_one_segment = has_partitioned && progress.level.segments == 1;
    if (!has_one_segment) phases.wait(phases.level().working);
  }
}

template <class Items>
__device__ void run_msd_sort(const sort_state<Items>& state, const sort_start& start) {
  if (uniform(warp_id()) < consumer_warps::warps()) {
    if (start.is_first_launch) device::enter_input(state, start.n);
    device::run_levels(state, start.is_first_launch);
    if (!start.is_first_launch) scheduler<Items>::dismiss_producer();
  } else if (!start.is_first_launch) {
    job_producer<Items>(state).run();
  } else if constexpr (has_lsd_fallback<Items>) {
    if (state.fallback != nullptr) device::choose_method(state, start.n.read());
  }
}

// The kernel holds the LSD sort too, because a launch that only exits would cost 6 µs. That code comes last: ahead of
// the planner's, it made a short MSD sort 8 µs slower.
template <cuda_policy Policy, class Items>
__global__ void __launch_bounds__(Items::max_threads, 1)
    msd_radix_sort(const __grid_constant__ sort_state<Items> state, const __grid_constant__ sort_start start,
                   const __grid_constant__ lsd_state<Items> lsd) {
  if (thread_id() == 0 && state.is_one_segment && !start.is_first_launch) device::prefetch_input(state);
  pdl_wait();
  pdl_launch_dependents();
  const bool may_be_lsd = has_lsd_fallback<Items> && lsd.progress != nullptr;
  const bool is_lsd = may_be_lsd && (!lsd.is_fallback || device::block_any(lsd.progress->is_chosen != 0));
  if (!is_lsd) device::run_msd_sort(state, start);
  if constexpr (has_lsd_fallback<Items>) {
    if (is_lsd && blockIdx.x < lsd.blocks) device::run_lsd_passes(lsd);
  }
}

}  // namespace weft::detail::device
