// The second phase of a round: a block counts the digits in each tile of a chunk. With those counts, a tile can later
// move its keys without waiting for any other.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/sort/assign_buckets.cuh>
#include <weft/detail/cuda/sort/digit_chain.cuh>
#include <weft/detail/cuda/sort/splitting.cuh>

namespace weft::detail::device {

template <class Ordinal, int Ways>
struct count_shared {
  unsigned counts[split_tuning::most_tiles_per_chunk][Ways + 1];  // the last counts missing keys
  classifier_shared<Ordinal, Ways> cuts;
  assign_shared<Ways> assign;
};

template <class Job, class Ordinal, int Ways>
__device__ void count_chunk(const Job& job, const queue_progress& now, int chunk_index,
                            count_shared<Ordinal, Ways>& shared) {
  const chunk_job chunk = job.chunk_jobs[chunk_index];
  const auto items = chunk.where.count();
  const int tiles = (items + job.tile - 1) / job.tile;
  const auto* keys = job.items.keys.at(chunk.where);
  segment_plan<Ordinal, Ways>& plan = job.plans[chunk.plan];
  const bool is_last = chunk.earlier_chunks + 1 == plan.chunks;
  const classifier<Ordinal, Ways> classify(plan, shared.cuts);
#pragma unroll 1
  for (int i = my_thread(); i < tiles * Ways; i += split_tuning::threads) shared.counts[i / Ways][i % Ways] = 0;
  __syncthreads();

  constexpr int rows = sizeof(*keys) > sizeof(unsigned) ? 8 : 16;
  constexpr int per_warp = thread_share<rows>::per_warp;
#pragma unroll 1
  for (int first = my_warp() * per_warp; first < items; first += split_tuning::warps * per_warp) {
    const thread_share<rows> share(items, first);
    typename Job::items_type::key mine[rows];
    share.load(keys, mine);
    unsigned* counts = shared.counts[first / job.tile];
    unsigned digits[rows];
    classify(job.items.order, mine, digits);
    share.set_missing(digits, unsigned{Ways});
#pragma unroll
    for (const unsigned digit : digits) atomicAdd(counts + digit, 1U);
  }
  __syncthreads();

  std::int64_t total = 0;
  if (my_thread() < Ways) {
    unsigned running = 0;
#pragma unroll 1
    for (int tile = 0; tile < tiles; ++tile) {
      running += shared.counts[tile][my_thread()];
      job.counts_of(chunk.first_tile + tile)[my_thread()] = running;
    }
    total = digit_chain<Ways>(job.chain_words, now.round, my_thread()).add(chunk_index, chunk.earlier_chunks, running);
  } else if (const int tile = my_thread() - Ways; tile < tiles) {
    const piece where =
        piece(chunk.where.begin() + tile * job.tile, min(job.tile, items - tile * job.tile), chunk.where.in_spare());
    job.tile_jobs[chunk.first_tile + tile] = {where, chunk.plan, chunk.earlier_chunks > 0 ? chunk_index - 1 : -1,
                                              tile == 0};
  }
  if (is_last) device::assign_buckets<false>(job, now, plan, total, shared.assign);
}

}  // namespace weft::detail::device
