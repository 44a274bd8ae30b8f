// The tiles of a short segment, called *peers*, run at about the same time. They therefore skip the upsweep, which
// would read the keys from global memory once more. Each tile counts its own keys, and reads its peers' counts when it
// is ready to write.
#pragma once

#include <weft/detail/cuda/arch/global_memory.cuh>
#include <weft/detail/cuda/sort/partition_state.cuh>

namespace weft::detail::device {

template <int Ways>
struct peer_shared {
  unsigned totals[Ways];
  unsigned earlier[Ways];
  int absent;
};

template <class Job, int Ways = Job::ways>
class peer_tile_counts {
  using ordered_bits = typename Job::ordered_bits;

 public:
  __device__ peer_tile_counts(const Job& job, const segment_plan<ordered_bits, Ways>& plan, peer_shared<Ways>& shared)
      : job_(job), plan_(plan), shared_(shared) {}

  // Thread d passes the count of digit d. Counts are stored plus one, because zero means not yet published.
  __device__ void publish(int tile, unsigned count) const {
    if (volatile_thread_id() >= Ways) return;
    device::store_relaxed(job_.counts_of(tile) + volatile_thread_id(), count + 1);
    shared_.totals[volatile_thread_id()] = shared_.earlier[volatile_thread_id()] = 0;
  }

  // Fills `totals` with the segment's histogram, and `earlier` with that of the tiles before `mine`. A peer may never
  // start while this block waits, so after some polls this block counts that peer's keys itself (Smith, Levien and
  // Owens' decoupled fallback).
  __device__ void gather(int mine, const classifier<ordered_bits, Ways>& classify) const {
    const int digit = volatile_thread_id() % Ways;
    const int first = plan_.first_tile;
    const int end = first + plan_.tiles;
#pragma unroll 1
    for (int polls = 0;; ++polls) {
      unsigned total = 0;
      unsigned earlier = 0;
      int absent = -1;
#pragma unroll 8
      for (int tile = first + volatile_thread_id() / Ways; tile < end; tile += partition_threads / Ways) {
        const unsigned word = device::load_relaxed(job_.counts_of(tile) + digit);
        absent = word == 0 ? tile : absent;
        total += word - 1;
        earlier += tile < mine ? word - 1 : 0;
      }
      if (!block_any(absent >= 0)) {
        ::atomicAdd(shared_.totals + digit, total);
        ::atomicAdd(shared_.earlier + digit, earlier);
        __syncthreads();
        return;
      }
      if (polls >= Job::tuning::max_peer_polls) count_for(absent, classify);
    }
  }

 private:
  // Counts and publishes one of the unpublished tiles that the threads pass as `absent`.
  __device__ void count_for(int absent, const classifier<ordered_bits, Ways>& classify) const {
    if (absent >= 0) ::atomicExch(&shared_.absent, absent);
    __syncthreads();
    const int tile = shared_.absent;
    const item_span extent = job_.tile_jobs[tile].extent;
#pragma unroll 1
    for (int i = volatile_thread_id(); i < extent.count(); i += partition_threads) {
      unsigned digit[1];
      classify(job_.items.order, {job_.items.keys.at(extent)[i]}, digit);
      ::atomicAdd(shared_.totals + digit[0], 1U);
    }
    __syncthreads();
    publish(tile, volatile_thread_id() < Ways ? shared_.totals[volatile_thread_id()] : 0);
    __syncthreads();
  }

  const Job& job_;
  const segment_plan<ordered_bits, Ways>& plan_;
  peer_shared<Ways>& shared_;
};

}  // namespace weft::detail::device
