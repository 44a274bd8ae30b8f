// The third phase of a round: a block moves the items of a tile to their buckets.
#pragma once

#include <concepts>
#include <cstdint>
#include <weft/detail/cuda/sort/assign_buckets.cuh>
#include <weft/detail/cuda/sort/tile_mover.cuh>
#include <weft/detail/cuda/sort/turn_mover.cuh>

namespace weft::detail::device {

// Every bucket holds one key, so the result follows from where they start.
template <class Job, class Ordinal, int Ways>
__device__ void fill_tile(const Job& job, piece where, const segment_plan<Ordinal, Ways>& plan,
                          move_shared<Ordinal, Ways>& shared) {
  if (my_thread() < Ways) {
    shared.targets[my_thread()] = plan.starts[my_thread()];
    shared.cuts.tree.nodes[my_thread()] = job.items.order.key_at(plan.firsts[my_thread()]);
  }
  if (my_thread() == Ways) shared.targets[Ways] = plan.whole.begin + plan.whole.count;
  __syncthreads();
  const std::int64_t end = where.begin() + where.count();
  std::int64_t i = where.begin() + my_thread();
#pragma unroll 1
  for (int digit = device::last_within(shared.targets, i); i < end; i += split_tuning::threads) {
    while (shared.targets[digit + 1] <= i) ++digit;
    job.items.keys.home[i] = static_cast<typename Job::items_type::key>(shared.cuts.tree.nodes[digit]);
  }
}

// Keys travel while the block sets itself up. Any more than these would push each other out of L2.
template <class Job>
__device__ void prefetch_keys(const Job& job, piece tile, bool self_counted) {
  if constexpr (Job::items_type::has_values) {
    if (Job::key_bytes <= sizeof(unsigned) && my_thread() == split_tuning::threads - 1) job.items.keys.prefetch(tile);
  } else if (!self_counted) {
    const auto [begin, end] = device::stretch_of_my_warp<Job::rows>(tile);
    const int first_batch = min(thread_share<Job::rows>::per_warp, end - begin);
    if (my_lane() == 0) device::prefetch_items(job.items.keys.at(tile) + begin, first_batch);
  }
}

template <class Job, class Ordinal, int Ways>
__device__ void move_at_once(const Job& job, const queue_progress& now, int tile_index, const tile_job& tile,
                             bool self_counted, move_shared<Ordinal, Ways>& shared, std::invocable auto nearly_done) {
  device::prefetch_keys(job, tile.where, self_counted);
  const tile_mover<Job> mover(job, tile, shared);
  const sibling_counts<Job> siblings(job, job.plans[tile.plan], shared.siblings);

  // Buckets that stay unsorted would otherwise differ from run to run.
  const bool keeps_order = Job::items_type::stable || !job.wanted.are_all();
  unsigned size = self_counted ? 0 : mover.recall_runs(now.round, tile_index, tile);
  if (mover.is_crowded(size) || keeps_order || self_counted) size = mover.count_by_warp();
  if (self_counted) siblings.publish(tile_index, size);
  mover.lay_out_runs(size);
  if (mover.is_crowded(size) || keeps_order) {
    mover.stage_stably();
  } else {
    mover.stage_in_any_order();
  }
  if (self_counted) mover.find_targets(siblings, tile_index, job.plans[tile.plan].whole.begin);
  nearly_done();
  mover.write_runs();
}

template <class Job, class Ordinal, int Ways>
__device__ void move_in_turns(const Job& job, const queue_progress& now, int tile_index, const tile_job& tile,
                              bool self_counted, move_shared<Ordinal, Ways>& shared, std::invocable auto nearly_done) {
  const turn_mover<Job> mover(job, tile, shared);
  const sibling_counts<Job> siblings(job, job.plans[tile.plan], shared.siblings);
  __syncthreads();  // for the classifier's tables

  if (!self_counted) mover.recall_runs(now.round, tile_index, tile);
  const unsigned size = mover.rank_by_warp();
  if (self_counted) siblings.publish(tile_index, size);
  mover.lay_out_runs(size);
  __syncthreads();
  const auto slots = mover.find_slots();

  mover.stage_keys(slots);
  if (self_counted) mover.find_targets(siblings, tile_index, job.plans[tile.plan].whole.begin);
  if (my_thread() == split_tuning::threads - 1) job.items.values.prefetch(tile.where);
  mover.write(job.items.keys);

  mover.stage_values(slots);
  nearly_done();
  mover.write(job.items.values);
}

// `nearly_done()` is called once this tile will wait for no other.
template <class Job, class Ordinal, int Ways>
__device__ void move_tile(const Job& job, const queue_progress& now, int tile_index, move_shared<Ordinal, Ways>& shared,
                          std::invocable auto nearly_done) {
  const tile_job tile = job.tile_jobs[tile_index];
  segment_plan<Ordinal, Ways>& plan = job.plans[tile.plan];
  const tile_task task = plan.task;
  if constexpr (!Job::items_type::stable) {
    if (task == tile_task::fill) return device::fill_tile(job, tile.where, plan, shared);
  }
  if (task == tile_task::stay) return;
  const bool self_counted = task == tile_task::count_and_move;
  if constexpr (Job::takes_turns) {
    device::move_in_turns(job, now, tile_index, tile, self_counted, shared, nearly_done);
  } else {
    device::move_at_once(job, now, tile_index, tile, self_counted, shared, nearly_done);
  }

  if (self_counted && tile_index == plan.first_tile + plan.tiles - 1) {
    const unsigned total = my_thread() < Ways ? shared.siblings.totals[my_thread()] : 0;
    __syncthreads();
    device::assign_buckets<true>(job, now, plan, total, reinterpret_cast<assign_shared<Ways>&>(shared));
  }
}

}  // namespace weft::detail::device
