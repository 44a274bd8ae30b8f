// The second phase of a partition pass, the upsweep: a block makes a histogram of the digits in each tile of a chunk.
// With those counts, a tile can later scatter its keys without waiting for any other tile.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/sort/assign_buckets.cuh>
#include <weft/detail/cuda/sort/digit_look_back.cuh>
#include <weft/detail/cuda/sort/partition_state.cuh>

namespace weft::detail::device {

template <class Tuning, class Bits, int Ways>
struct upsweep_shared {
  unsigned counts[Tuning::max_tiles_per_chunk][Ways + 1];  // the last bin takes items out of bounds
  classifier_shared<Bits, Ways> tables;
  assign_shared<Ways> assign;
};

template <class Job, class Bits, int Ways>
__device__ void upsweep_chunk(const Job& job, const queue_progress& progress, int chunk_index,
                              upsweep_shared<typename Job::tuning, Bits, Ways>& shared) {
  const chunk_job chunk = job.chunk_jobs[chunk_index];
  const auto items = chunk.extent.count();
  const int tiles = (items + job.tile - 1) / job.tile;
  const auto* keys = job.items.keys.at(chunk.extent);
  segment_plan<Bits, Ways>& plan = job.plans[chunk.plan];
  const bool is_last = chunk.earlier_chunks + 1 == plan.chunks;
  const classifier<Bits, Ways> classify(plan, shared.tables);
#pragma unroll 1
  for (int i = volatile_thread_id(); i < tiles * Ways; i += partition_threads) shared.counts[i / Ways][i % Ways] = 0;
  __syncthreads();

  constexpr int rows = Job::tuning::upsweep_bytes_per_thread / sizeof(Bits);
  constexpr int per_warp = warp_striped<rows>::per_warp;
#pragma unroll 1
  for (int first = volatile_warp_id() * per_warp; first < items; first += partition_warps * per_warp) {
    const warp_striped<rows> striped(items, first);
    typename Job::items_type::key mine[rows];
    striped.load(keys, mine);
    unsigned* counts = shared.counts[first / job.tile];
    unsigned digits[rows];
    classify(job.items.order, mine, digits);
    striped.fill_out_of_bounds(digits, unsigned{Ways});
#pragma unroll
    for (const unsigned digit : digits) atomicAdd(counts + digit, 1U);
  }
  __syncthreads();

  std::int64_t total = 0;
  if (volatile_thread_id() < Ways) {
    unsigned running = 0;
#pragma unroll 1
    for (int tile = 0; tile < tiles; ++tile) {
      running += shared.counts[tile][volatile_thread_id()];
      job.counts_of(chunk.first_tile + tile)[volatile_thread_id()] = running;
    }
    total = digit_look_back<Job>(job.look_back_status, progress.pass, volatile_thread_id())
                .add(chunk_index, chunk.earlier_chunks, running);
  } else if (const int tile = volatile_thread_id() - Ways; tile < tiles) {
    const item_span extent = item_span(chunk.extent.begin() + tile * job.tile, min(job.tile, items - tile * job.tile),
                                       chunk.extent.in_spare());
    job.tile_jobs[chunk.first_tile + tile] = {extent, chunk.plan, chunk.earlier_chunks > 0 ? chunk_index - 1 : -1,
                                              tile == 0};
  }
  if (is_last) device::assign_buckets<false>(job, progress, plan, total, shared.assign);
}

}  // namespace weft::detail::device
