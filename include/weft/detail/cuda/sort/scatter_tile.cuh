// The third phase of a partition pass, the scatter: a block moves the items of one tile to their buckets.
#pragma once

#include <concepts>
#include <cstdint>
#include <weft/detail/cuda/sort/assign_buckets.cuh>
#include <weft/detail/cuda/sort/tile_scatterer.cuh>
#include <weft/detail/cuda/sort/time_sliced_scatterer.cuh>

namespace weft::detail::device {

// Writes a tile of the result from the buckets' offsets alone. Every bucket must hold only one value of key.
template <class Job, class Bits, int Ways>
__device__ void fill_tile(const Job& job, item_span extent, const segment_plan<Bits, Ways>& plan,
                          scatter_shared<Bits, Ways>& shared) {
  if (volatile_thread_id() < Ways) {
    shared.global_offsets[volatile_thread_id()] = plan.starts[volatile_thread_id()];
    shared.tables.tree.nodes[volatile_thread_id()] = job.items.order.key_from(plan.splitters[volatile_thread_id()]);
  }
  if (volatile_thread_id() == Ways) shared.global_offsets[Ways] = plan.input.begin + plan.input.count;
  __syncthreads();
  const std::int64_t end = extent.begin() + extent.count();
  std::int64_t i = extent.begin() + volatile_thread_id();
#pragma unroll 1
  for (int digit = device::last_at_most(shared.global_offsets, i); i < end; i += partition_threads) {
    while (shared.global_offsets[digit + 1] <= i) ++digit;
    job.items.keys.original[i] = static_cast<typename Job::items_type::key>(shared.tables.tree.nodes[digit]);
  }
}

// Prefetches keys to L2 while the block sets itself up. Prefetching more than these would evict them before their use.
template <class Job>
__device__ void prefetch_keys(const Job& job, item_span tile, bool self_counted) {
  if constexpr (Job::items_type::has_values) {
    if (Job::key_bytes <= sizeof(unsigned) && volatile_thread_id() == partition_threads - 1)
      job.items.keys.prefetch(tile);
  } else if (!self_counted) {
    const auto [begin, end] = device::range_of_my_warp<Job::rows>(tile);
    const int first_batch = min(warp_striped<Job::rows>::per_warp, end - begin);
    if (volatile_lane_id() == 0) device::prefetch_items(job.items.keys.at(tile) + begin, first_batch);
  }
}

template <class Job, class Bits, int Ways>
__device__ void scatter_together(const Job& job, const queue_progress& progress, int tile_index, const tile_job& tile,
                                 bool self_counted, scatter_shared<Bits, Ways>& shared,
                                 std::invocable auto before_stores) {
  device::prefetch_keys(job, tile.extent, self_counted);
  const tile_scatterer<Job> scatterer(job, tile, shared);
  const peer_tile_counts<Job> peers(job, job.plans[tile.plan], shared.peers);

  // A partial sort also ranks stably, or the buckets that it leaves unsorted would differ from run to run.
  const bool keeps_order = Job::items_type::stable || !job.wanted.are_all();
  unsigned size = self_counted ? 0 : scatterer.load_histogram(progress.pass, tile_index, tile);
  if (scatterer.is_skewed(size) || keeps_order || self_counted) size = scatterer.histogram_by_warp();
  if (self_counted) peers.publish(tile_index, size);
  scatterer.scan_digit_counts(size);
  if (scatterer.is_skewed(size) || keeps_order) {
    scatterer.stage_stably();
  } else {
    scatterer.stage_in_any_order();
  }
  if (self_counted) scatterer.find_global_offsets(peers, tile_index, job.plans[tile.plan].input.begin);
  before_stores();
  scatterer.write_runs();
}

template <class Job, class Bits, int Ways>
__device__ void scatter_time_sliced(const Job& job, const queue_progress& progress, int tile_index,
                                    const tile_job& tile, bool self_counted, scatter_shared<Bits, Ways>& shared,
                                    std::invocable auto before_stores) {
  const time_sliced_scatterer<Job> scatterer(job, tile, shared);
  const peer_tile_counts<Job> peers(job, job.plans[tile.plan], shared.peers);
  __syncthreads();  // the classifier's tables are loaded

  if (!self_counted) scatterer.load_histogram(progress.pass, tile_index, tile);
  const unsigned size = scatterer.rank_by_warp();
  if (self_counted) peers.publish(tile_index, size);
  scatterer.scan_digit_counts(size);
  __syncthreads();
  const auto slots = scatterer.find_slots();

  scatterer.stage_keys(slots);
  if (self_counted) scatterer.find_global_offsets(peers, tile_index, job.plans[tile.plan].input.begin);
  if (volatile_thread_id() == partition_threads - 1) job.items.values.prefetch(tile.extent);
  scatterer.write(job.items.keys);

  scatterer.stage_values(slots);
  before_stores();
  scatterer.write(job.items.values);
}

// `before_stores()` is called once this tile will wait for no other.
template <class Job, class Bits, int Ways>
__device__ void scatter_tile(const Job& job, const queue_progress& progress, int tile_index,
                             scatter_shared<Bits, Ways>& shared, std::invocable auto before_stores) {
  const tile_job tile = job.tile_jobs[tile_index];
  segment_plan<Bits, Ways>& plan = job.plans[tile.plan];
  const tile_task task = plan.task;
  if constexpr (!Job::items_type::stable) {
    if (task == tile_task::fill) return device::fill_tile(job, tile.extent, plan, shared);
  }
  if (task == tile_task::stay) return;
  const bool self_counted = task == tile_task::count_and_scatter;
  if constexpr (Job::time_sliced) {
    device::scatter_time_sliced(job, progress, tile_index, tile, self_counted, shared, before_stores);
  } else {
    device::scatter_together(job, progress, tile_index, tile, self_counted, shared, before_stores);
  }

  if (self_counted && tile_index == plan.first_tile + plan.tiles - 1) {
    const unsigned total = volatile_thread_id() < Ways ? shared.peers.totals[volatile_thread_id()] : 0;
    __syncthreads();
    device::assign_buckets<true>(job, progress, plan, total, reinterpret_cast<assign_shared<Ways>&>(shared));
  }
}

}  // namespace weft::detail::device
