// A block's consumer warps, which run the jobs that its producer warp hands over.
#pragma once

#include <weft/detail/cuda/sort/block_sort.cuh>
#include <weft/detail/cuda/sort/count_segment.cuh>
#include <weft/detail/cuda/sort/gather.cuh>
#include <weft/detail/cuda/sort/partition_tile.cuh>

namespace weft::detail::device {

template <class Items>
using leaf_sorter = block_sorter<Items, consumer_warps, Items::rows>;

template <class T, class Items>
__device__ void write_staged(const sort_state<Items>& state, const staged_tile tile) {
  if (tile.what == task::partition) tile_partitioner<Items>::write(state, static_cast<T*>(tile.to), tile.count);
  if (tile.what == task::sort) leaf_sorter<Items>::write(state.items, static_cast<T*>(tile.to), tile.count);
}

// Does a job whose keys are in registers, but for writing its last column. Returns the task that has staged that
// column. Keys and then values pass through the same shared memory, and the values load while the keys are written.
template <class Items>
__device__ task work_on_tile(const sort_state<Items>& state, job_slot<Items>& slot,
                             const typename Items::key (&keys)[Items::rows]) {
  const Items& items = state.items;
  const tile_job& job = slot.job;
  const task what = job.what;
  const auto output = [&](const auto& buffers) { return buffers.select(job.to_spare) + job.begin; };
  const warp_striped<Items::rows> striped(job.count);
  const tile_partitioner<Items> partitioner(state, slot, striped);
  const leaf_sorter<Items> sorter(items, striped, job.count);
  typename tile_partitioner<Items>::tags slots;
  if (what == task::partition) {
    if (!partitioner.stage_keys(keys, slots)) return task::none;
  } else if (what == task::sort) {
    sorter.sort(keys);
  } else if (what == task::copy) {
    striped.store(output(items.keys), job.count, keys);
  } else if constexpr (!Items::stable) {
    if (what == task::count) {
      device::count_tile(state, slot, striped, keys);
    } else {
      const auto filler = items.order.key_from(static_cast<typename Items::ordered_bits>(job.source.origin));
      device::store_tile<consumer_warps, 4>(output(items.keys), job.count, [&](int /*i*/) { return filler; });
    }
  }

  if constexpr (Items::has_values) {
    typename Items::value values[Items::rows];
    device::gather(slot, items.values, job.count, values, true);
    if (what == task::copy) {
      striped.store(output(items.values), job.count, values);
    } else {
      consumer_warps::sync();
      device::write_staged<typename Items::key>(state, {output(items.keys), job.count, what});
      consumer_warps::sync();
      what == task::partition ? partitioner.stage(items.values, values, slots) : sorter.stage(values);
    }
  }
  return job.what;
}

// A barrier follows the last store.
template <class Items>
__device__ void run_tile_jobs(const sort_state<Items>& state) {
  const Items& items = state.items;
  auto& progress = device::progress_of<Items>();
  const auto& last_column = [&]() -> const auto& {
    if constexpr (Items::has_values) {
      return items.values;
    } else {
      return items.keys;
    }
  }();
  using last_item = std::remove_pointer_t<decltype(last_column.original)>;
  while (true) {
    take_over();
    job_slot<Items>& slot = job_slot<Items>::at(state, progress.staged.next_slot);
    const tile_job& job = slot.job;
    // A level's partition jobs come first, so no leaf is staged where these prepare.
    if (job.what == task::partition) tile_partitioner<Items>::prepare(state, slot.plan);
    typename Items::key keys[Items::rows];
    device::gather(slot, items.keys, job.what == task::fill ? 0 : job.count, keys, false);
    device::write_staged<last_item>(state, progress.staged);
    cp_async_wait_group<0>();
    consumer_warps::sync();
    if (job.what == task::none) break;

    const task staged = device::work_on_tile(state, slot, keys);
    if (volatile_thread_id() == 0) {
      progress.staged = {last_column.select(job.to_spare) + job.begin, job.count, staged, !progress.staged.next_slot};
    }
  }
  finish_bulk_stores();
}

}  // namespace weft::detail::device
