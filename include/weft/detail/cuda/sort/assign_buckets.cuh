// Once a segment's histogram is known, one block decides what becomes of each bucket: it is part of a leaf, it is a new
// segment, or it is finished.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/sort/partition_state.cuh>

namespace weft::detail::device {

template <int Ways>
struct assign_shared {
  std::int64_t starts[Ways + 1];
  int group_end[Ways + 1];
  int jump[Ways + 1];
  bool leads_group[Ways + 1];
  unsigned first_leaf[Ways + 1];
  unsigned list_start;
  warp_slots<std::int64_t> wide_sums;
  warp_slots<unsigned> sums;
};

// Joins neighbouring buckets greedily into groups of at most `target` items, or of one bucket. Each bucket finds the
// end of the group that it would start, and pointer jumping follows those ends from bucket 0.
template <int Ways>
__device__ void group_buckets(assign_shared<Ways>& shared, int target) {
  const int digit = volatile_thread_id();
  int jump = Ways;
  if (digit < Ways) jump = ::max(device::last_at_most(shared.starts, shared.starts[digit] + target), digit + 1);
  if (digit <= Ways) {
    shared.group_end[digit] = shared.jump[digit] = jump;
    shared.leads_group[digit] = digit == 0;
  }
#pragma unroll 1
  for (int doubling = 0; doubling < bits_for_ways<Ways>; ++doubling) {
    __syncthreads();
    const bool leads = digit < Ways && shared.leads_group[digit];
    const int further = shared.jump[jump];
    __syncthreads();
    if (leads && jump < Ways) shared.leads_group[jump] = true;
    if (digit < Ways) shared.jump[digit] = jump = further;
  }
  __syncthreads();
}

// Thread d passes the size of bucket d, and the threads from `Ways` on pass 0. `Scattered` says that the segment's
// tiles are scattered whatever the sizes are.
template <bool Scattered, class Job, class Bits, int Ways>
__device__ void assign_buckets(const Job& job, const queue_progress& progress, segment_plan<Bits, Ways>& plan,
                               std::int64_t size, assign_shared<Ways>& shared) {
  const segment<Bits> input = plan.input;
  const int digit = volatile_thread_id();
  const interval<Bits> bounds =
      size > 0 ? interval<Bits>{plan.splitters[digit], plan.last_of(digit)} : interval<Bits>{0, 0};
  const std::int64_t start = input.begin + device::block_exclusive_sum(size, shared.wide_sums);
  if (digit <= Ways) shared.starts[digit] = start;
  if (digit < Ways) plan.starts[digit] = start;

  // The scatter is skipped if one bucket has all the keys, or if the sorted keys can be written from the counts alone.
  const bool one_bucket = device::block_any(!Scattered && size == input.count);
  const bool counts_suffice = !Scattered && !Job::items_type::stable && device::block_all(bounds.span() == 0);
  const bool fills = counts_suffice && (!one_bucket || input.in_spare);
  if (!Scattered && digit == 0) plan.task = fills ? tile_task::fill : one_bucket ? tile_task::stay : tile_task::scatter;
  if (counts_suffice) return;
  const bool in_spare = input.in_spare == one_bucket;

  device::group_buckets(shared, job.leaf_target);
  const leaf_list& joined = job.joined_leaves();
  unsigned leaves = 0;
  if (digit < Ways && shared.leads_group[digit]) {
    const std::int64_t items = shared.starts[shared.group_end[digit]] - start;
    const bool unwanted = job.wanted.last < start || job.wanted.first >= start + items;
    const bool finished = unwanted || (items == size && bounds.span() == 0);
    if (finished) {
      leaves = in_spare ? static_cast<unsigned>(ceil_div(items, joined.capacity)) : 0;
    } else if (items <= joined.capacity) {
      leaves = items > 0;
    } else if (items <= job.leaf_capacity) {
      job.leaves.add(item_span(start, items, in_spare));
    } else {
      const unsigned slot =
          (progress.queued + ::atomicAdd(&job.passes[progress.pass].new_segments, 1U)) % job.queue_capacity;
      job.queue[slot] = {start, size, bounds, input.depth + 1, in_spare};
    }
    shared.leads_group[digit] = !finished;
  }

  // A finished group may need any number of leaves to copy it back, so all threads help to write the list.
  const unsigned first_leaf = device::block_exclusive_sum(leaves, shared.sums);
  if (digit <= Ways) shared.first_leaf[digit] = first_leaf;
  if (digit == Ways) shared.list_start = atomicAdd(joined.count, first_leaf);
  __syncthreads();
#pragma unroll 1
  for (unsigned leaf = volatile_thread_id(); leaf < shared.first_leaf[Ways]; leaf += partition_threads) {
    const int leader = device::last_at_most(shared.first_leaf, leaf);
    const std::int64_t begin = shared.starts[leader] + std::int64_t{leaf - shared.first_leaf[leader]} * joined.capacity;
    const auto count = min<std::int64_t>(joined.capacity, shared.starts[shared.group_end[leader]] - begin);
    joined.leaves[shared.list_start + leaf] = item_span(begin, count, in_spare, !shared.leads_group[leader]);
  }
}

}  // namespace weft::detail::device
