// The tiles of a short segment run at about the same time. So they need no phase of counting, which would read the keys
// from memory once more: each counts its own, and learns its siblings' counts when it is ready to write.
#pragma once

#include <weft/detail/cuda/sort/splitting.cuh>

namespace weft::detail::device {

template <int Ways>
struct sibling_shared {
  unsigned totals[Ways];
  unsigned earlier[Ways];
  int absent;
};

template <class Job, int Ways = Job::ways>
class sibling_counts {
  using ordinal = typename Job::ordinal;

 public:
  __device__ sibling_counts(const Job& job, const segment_plan<ordinal, Ways>& plan, sibling_shared<Ways>& shared)
      : job_(job), plan_(plan), shared_(shared) {}

  // The first `Ways` threads bring the counts. They are stored plus one, since zero means not yet.
  __device__ void publish(int tile, unsigned count) const {
    if (my_thread() >= Ways) return;
    device::store_relaxed(job_.counts_of(tile) + my_thread(), count + 1);
    shared_.totals[my_thread()] = shared_.earlier[my_thread()] = 0;
  }

  // Fills `totals` for the segment, and `earlier` for the tiles before `mine`. A sibling may not have started, and may
  // never start while this block waits, so after a while this block counts for it (Smith, Levien and Owens' decoupled
  // fallback).
  __device__ void gather(int mine, const classifier<ordinal, Ways>& classify) const {
    const int digit = my_thread() % Ways;
    const int first = plan_.first_tile;
    const int end = first + plan_.tiles;
#pragma unroll 1
    for (int polls = 0;; ++polls) {
      unsigned total = 0;
      unsigned earlier = 0;
      int absent = -1;
#pragma unroll 8
      for (int tile = first + my_thread() / Ways; tile < end; tile += split_tuning::threads / Ways) {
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
      if (polls >= split_tuning::most_polls) count_for(absent, classify);
    }
  }

 private:
  // Takes one of the tiles that the threads name.
  __device__ void count_for(int absent, const classifier<ordinal, Ways>& classify) const {
    if (absent >= 0) ::atomicExch(&shared_.absent, absent);
    __syncthreads();
    const int tile = shared_.absent;
    const piece where = job_.tile_jobs[tile].where;
#pragma unroll 1
    for (int i = my_thread(); i < where.count(); i += split_tuning::threads) {
      unsigned digit[1];
      classify(job_.items.order, {job_.items.keys.at(where)[i]}, digit);
      ::atomicAdd(shared_.totals + digit[0], 1U);
    }
    __syncthreads();
    publish(tile, my_thread() < Ways ? shared_.totals[my_thread()] : 0);
    __syncthreads();
  }

  const Job& job_;
  const segment_plan<ordinal, Ways>& plan_;
  sibling_shared<Ways>& shared_;
};

}  // namespace weft::detail::device
