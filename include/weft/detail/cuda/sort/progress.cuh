// What one block of the MSD radix sort knows about its own progress.
#pragma once

#include <weft/detail/cuda/sort/state.cuh>

namespace weft::detail::device {

// The items that a job has left in shared memory. The block writes them while the next job's keys load.
struct staged_tile {
  void* to;
  int count;
  task what;
  bool next_slot;  // which of the two `job_slot`s the next job comes in
};

// Where a block is in the sort. This is in shared memory to leave the registers to the items.
template <class Bits>
struct block_progress {
  segment<Bits> current;  // the segment being planned or assigned
  level_state level;      // as it was when the level began
  staged_tile staged;
  unsigned level_index;
  unsigned jobs_to_copy_back;
  unsigned jobs;  // of the current phase
  unsigned ticket;
  unsigned finished;
  volatile bool completed_phase;  // only thread 0 may read this, so the compiler must not hoist the load
  bool is_done;
  bool prefers_lsd;
};

template <class Items>
__device__ auto& progress_of() {
  __shared__ block_progress<typename Items::ordered_bits> progress;
  return progress;
}

// Copies one of this level's segments to shared memory. Ends with a barrier.
template <class Items>
__device__ auto& load_segment(const sort_state<Items>& state, unsigned index) {
  auto& progress = device::progress_of<Items>();
  const auto* from = reinterpret_cast<const uint4*>(state.segments[progress.level_index % 2] + index);
  if (volatile_thread_id() * sizeof(uint4) < sizeof(progress.current))
    reinterpret_cast<uint4*>(&progress.current)[volatile_thread_id()] = from[volatile_thread_id()];
  consumer_warps::sync();
  return progress.current;
}

}  // namespace weft::detail::device
