// Once a segment is counted, one block decides what becomes of each bucket: a part of a leaf, a new segment, or nothing
// more.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/sort/splitting.cuh>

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
// end of the group that it would lead, and pointer doubling follows those ends from the first.
template <int Ways>
__device__ void group_buckets(assign_shared<Ways>& shared, int target) {
  const int digit = my_thread();
  int jump = Ways;
  if (digit < Ways) jump = ::max(device::last_within(shared.starts, shared.starts[digit] + target), digit + 1);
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

// The first `Ways` threads bring each bucket's size.
// `Moved` says that the segment's tiles move whatever the sizes are.
template <bool Moved, class Job, class Ordinal, int Ways>
__device__ void assign_buckets(const Job& job, const queue_progress& now, segment_plan<Ordinal, Ways>& plan,
                               std::int64_t size, assign_shared<Ways>& shared) {
  const segment<Ordinal> whole = plan.whole;
  const int digit = my_thread();
  const interval<Ordinal> bounds =
      size > 0 ? interval<Ordinal>{plan.firsts[digit], plan.last_of(digit)} : interval<Ordinal>{0, 0};
  const std::int64_t start = whole.begin + device::block_exclusive_sum(size, shared.wide_sums);
  if (digit <= Ways) shared.starts[digit] = start;
  if (digit < Ways) plan.starts[digit] = start;

  // Keys need not move if one bucket has them all. Nor need they if counts alone tell what the result is.
  const bool one_bucket = device::block_any(!Moved && size == whole.count);
  const bool counts_tell = !Moved && !Job::items_type::stable && device::block_all(bounds.span() == 0);
  const bool fills = counts_tell && (!one_bucket || whole.in_spare);
  if (!Moved && digit == 0) plan.task = fills ? tile_task::fill : one_bucket ? tile_task::stay : tile_task::move;
  if (counts_tell) return;
  const bool in_spare = whole.in_spare == one_bucket;

  device::group_buckets(shared, job.leaf_target);
  const leaf_list& joined = job.joined_leaves();
  unsigned leaves = 0;
  if (digit < Ways && shared.leads_group[digit]) {
    const std::int64_t items = shared.starts[shared.group_end[digit]] - start;
    const bool unwanted = job.wanted.last < start || job.wanted.first >= start + items;
    const bool settled = unwanted || (items == size && bounds.span() == 0);
    if (settled) {
      leaves = in_spare ? static_cast<unsigned>(ceil_div(items, joined.capacity)) : 0;
    } else if (items <= joined.capacity) {
      leaves = items > 0;
    } else if (items <= job.leaf_capacity) {
      job.leaves.add(piece(start, items, in_spare));
    } else {
      const unsigned slot = (now.queued + ::atomicAdd(&job.rounds[now.round].new_segments, 1U)) % job.queue_capacity;
      job.queue[slot] = {start, size, bounds, whole.depth + 1, in_spare};
    }
    shared.leads_group[digit] = !settled;
  }

  // A settled group may be any number of leaves, so all threads share the writing of the list.
  const unsigned first_leaf = device::block_exclusive_sum(leaves, shared.sums);
  if (digit <= Ways) shared.first_leaf[digit] = first_leaf;
  if (digit == Ways) shared.list_start = atomicAdd(joined.count, first_leaf);
  __syncthreads();
#pragma unroll 1
  for (unsigned leaf = my_thread(); leaf < shared.first_leaf[Ways]; leaf += split_tuning::threads) {
    const int leader = device::last_within(shared.first_leaf, leaf);
    const std::int64_t begin = shared.starts[leader] + std::int64_t{leaf - shared.first_leaf[leader]} * joined.capacity;
    const auto count = min<std::int64_t>(joined.capacity, shared.starts[shared.group_end[leader]] - begin);
    joined.leaves[shared.list_start + leaf] = piece(begin, count, in_spare, !shared.leads_group[leader]);
  }
}

}  // namespace weft::detail::device
