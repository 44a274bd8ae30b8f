// Loads a job's items into registers, from the runs that they lie in.
//
// The producer warp makes a *map* in shared memory, which tells each lane the run that holds its item. For each row of
// 32 items, the map has a mask of those that start a run. So any mix of long and short runs loads at the same speed.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/arch/named_barrier.cuh>
#include <weft/detail/cuda/sort/progress.cuh>
#include <weft/detail/cuda/sort/warp_striped.cuh>

namespace weft::detail::device {

// The producer warp hands a job or a map to the consumer warps, and each side waits for the other. That takes two
// barriers, because all warps that wait at one must do so at the same instruction.
__device__ inline void hand_over() {
  named_barrier_arrive(2, thread_count());
  named_barrier_sync(3, thread_count());
}

__device__ inline void take_over() {
  named_barrier_sync(2, thread_count());
  named_barrier_arrive(3, thread_count());
}

struct row_runs {
  unsigned heads;
  unsigned last_run;  // the shared memory address of the offset of the last run that starts before the row
};

// What the producer warp prepares for a job. The map's rows follow this in shared memory.
template <class Items>
struct alignas(16) job_slot {
  using Tuning = typename Items::tuning::radix_gather;
  static constexpr int max_runs = 2 * Tuning::runs_per_lane * warp_size;

  tile_job job;
  partition_plan<typename Items::ordered_bits> plan;
  // A job with more runs than a map holds gets several maps in turn, each for some of its items.
  std::int64_t origin;
  int begin;
  int end;
  int offsets[max_runs + 1];  // entry r + 1 is run r's position after `origin`, less its position among the job's items

  static constexpr int bytes_for(int threads) {
    return sizeof(job_slot) + threads / warp_size * Items::rows * sizeof(row_runs);
  }

  __device__ static job_slot& at(const sort_state<Items>& state, unsigned parity) {
    return *device::shared_at<job_slot>(state.job_slots + parity * state.job_slot_bytes);
  }

  // The rows of one consumer warp, two to a vector.
  [[nodiscard]] __device__ uint4* row_pairs(int warp) {
    return reinterpret_cast<uint4*>(this + 1) + warp * (Items::rows / 2);
  }
  [[nodiscard]] __device__ row_runs& row(unsigned index) { return reinterpret_cast<row_runs*>(this + 1)[index]; }
};

// How far a job's runs have been mapped.
struct map_cursor {
  int tile = 0;
  int item = 0;
};

// One warp maps the runs from `cursor` on, until the job or the map is complete.
template <class Items>
__device__ void map_runs(const sort_state<Items>& state, const tile_job& job, job_slot<Items>& slot,
                         map_cursor& cursor) {
  constexpr int per_lane = job_slot<Items>::Tuning::runs_per_lane;
  constexpr int pairs = Items::rows / 2;
  constexpr unsigned one_run = 1U << 21;  // one scan adds up both the runs' sizes and how many are not empty
  constexpr unsigned over_any_count = 1U << 15;
  constexpr int max_tiles = 1 << 15;  // keeps the offsets within 31 bits
  const int lane = volatile_lane_id();
  const bool has_rows = lane < consumer_warps::warps();
  const run_list& runs = job.source;
  const map_cursor first = cursor;
  int mapped_runs = 0;
#pragma unroll 1
  do {
    const int tile = cursor.tile + lane * per_lane;
    const std::uint16_t* table_starts = device::opaque_address(state.run_tables + runs.starts + tile);
    const std::uint16_t* table_ends = device::opaque_address(state.run_tables + runs.ends + tile);
    int starts[per_lane] = {};
    int sizes[per_lane] = {};
#pragma unroll
    for (int k = 0; k < per_lane; ++k) {
      if (k >= runs.tiles - tile) continue;
      starts[k] = table_starts[k];
      sizes[k] = table_ends[k];
    }
    if (cursor.tile == first.tile && has_rows) {
#pragma unroll
      for (int p = 0; p < pairs; ++p) slot.row_pairs(lane)[p] = {};
    }
    __syncwarp();
    if (tile == 0) starts[0] += runs.skipped;
    unsigned mine = 0;
#pragma unroll
    for (int k = 0; k < per_lane; ++k) {
      sizes[k] -= starts[k];
      mine += sizes[k] > 0 ? sizes[k] + one_run : 0;
    }
    mine = mine / one_run * one_run + min(mine % one_run, over_any_count);
    const unsigned through = device::warp_inclusive_scan(mine, add{}, warp_size, lane);
    int item = cursor.item + static_cast<int>((through - mine) % one_run);
    int* offset = slot.offsets + mapped_runs + (through - mine) / one_run;
#pragma unroll
    for (int k = 0; k < per_lane; ++k) {
      // An unused run sets no bit, which is quicker than a branch around the atomic.
      const bool is_used = sizes[k] > 0 && item < job.count;
      if (is_used) *++offset = (tile - first.tile + k) * state.tile + starts[k] - item;
      ::atomicOr(&slot.row(is_used ? static_cast<unsigned>(item) / warp_size : lane).heads,
                 is_used ? 1U << static_cast<unsigned>(item) % warp_size : 0);
      item += sizes[k];
    }
    const unsigned total = shuffle(through, warp_size - 1);
    mapped_runs += static_cast<int>(total / one_run);
    cursor = {cursor.tile + per_lane * warp_size, min(cursor.item + static_cast<int>(total % one_run), job.count)};
  } while (cursor.item < job.count && mapped_runs + per_lane * warp_size <= slot.max_runs &&
           cursor.tile - first.tile < max_tiles);
  __syncwarp();

  unsigned heads[pairs][2] = {};
  unsigned mine = 0;
#pragma unroll
  for (int p = 0; p < pairs; ++p) {
    const uint4 pair = slot.row_pairs(has_rows ? lane : 0)[p];
    heads[p][0] = __popc(pair.x);
    heads[p][1] = __popc(pair.z);
    mine += heads[p][0] + heads[p][1];
  }
  unsigned last_run =
      device::shared_address(slot.offsets + (device::warp_inclusive_scan(mine, add{}, warp_size, lane) - mine));
  __syncwarp();
  if (has_rows) {
#pragma unroll
    for (int k = 0; k < Items::rows; ++k) {
      slot.row(lane * Items::rows + k).last_run = last_run;
      last_run += heads[k / 2][k % 2] * sizeof(int);
    }
  }
  if (lane != 0) return;
  slot.origin = runs.origin + std::int64_t{first.tile} * state.tile;
  slot.begin = first.item;
  slot.end = cursor.item;
}

// The consumer warps load one column of a job. `again` says that they have loaded another before. Items out of bounds
// become zeros.
template <class Items, class T>
__device__ void gather(job_slot<Items>& slot, const double_buffer<T>& buffers, int count, T (&items)[Items::rows],
                       bool again) {
  using striped = warp_striped<Items::rows>;
  const tile_job& job = slot.job;
  const T* const buffer = buffers.select(job.source.in_spare);
  if (job.source.tiles == 0) return striped::load(buffer + job.source.origin, count, items);
#pragma unroll
  for (T& item : items) item = 0;
#pragma unroll 1
  for (bool needs_map = again && slot.begin > 0;; needs_map = true) {
    if (needs_map) {
      take_over();  // the producer may overwrite the map
      take_over();
    }
    const int end = slot.end;
    const unsigned mapped = striped::rows_below(end) & ~striped::rows_below(slot.begin);
    if (ballot(mapped != 0) != 0) {
      const T* const mine = device::opaque_address(buffer + slot.origin + striped::first_index());
      const uint4* const pairs = slot.row_pairs(volatile_warp_id());
      const unsigned up_to_me = (2U << volatile_lane_id()) - 1;
      const auto load_row = [&](int k, row_runs row) {
        const unsigned run = row.last_run + __popc(row.heads & up_to_me) * static_cast<unsigned>(sizeof(int));
        const T* item = device::opaque_address(mine + *static_cast<const int*>(__cvta_shared_to_generic(run)));
        if ((mapped >> k & 1) != 0) items[k] = item[k * warp_size];
      };
#pragma unroll
      for (int k = 0; k < Items::rows; k += 2) {
        const uint4 pair = pairs[k / 2];
        load_row(k, {pair.x, pair.y});
        load_row(k + 1, {pair.z, pair.w});
      }
    }
    if (end == count) return;
  }
}

}  // namespace weft::detail::device
