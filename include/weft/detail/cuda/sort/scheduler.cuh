// Runs the sort's phases on the consumer warps of a persistent grid.
#pragma once

#include <concepts>
#include <weft/detail/cuda/arch/global_memory.cuh>
#include <weft/detail/cuda/sort/gather.cuh>

namespace weft::detail::device {

// A block takes jobs until none is left, and then waits for all jobs to finish. That acts as a grid-wide barrier, but
// needs no cooperative launch: only a running block holds a ticket, so no block waits for one that has not started.
template <class Items>
class scheduler {
 public:
  __device__ explicit scheduler(const sort_state<Items>& state) : state_(state) {}

  [[nodiscard]] __device__ level_state& level() const { return state_.levels[progress().level_index]; }

  __device__ void enter_level(unsigned index) const {
    consumer_warps::sync();
    if (is_leader()) {
      const level_state& last = progress().level;
      progress().jobs_to_copy_back = index > 0 && last.any_ends_in_spare != 0 ? last.final_jobs : 0;
      progress().level_index = index;
      progress().level = level();
      progress().is_done = false;
      progress().completed_phase = true;
    }
    consumer_warps::sync();
  }

  // Takes jobs until none is left. If `follows_at_once`, the phase has one job, and the block that completed the phase
  // before takes it.
  template <std::invocable<unsigned> Work>
  __device__ void take_jobs(phase& counters, unsigned jobs, Work work, bool follows_at_once = false) const {
    if (is_leader()) {
      progress().jobs = jobs;
      progress().finished = 0;
    }
    for (bool may_have_more = true; may_have_more;) {
      if (is_leader()) {
        progress().ticket = !follows_at_once ? ::atomicAdd(&counters.tickets, 1U) : progress().completed_phase ? 0 : 1;
        if (progress().ticket < progress().jobs) ++progress().finished;
      }
      consumer_warps::sync();
      if (progress().ticket < progress().jobs) work(progress().ticket);
      may_have_more = progress().ticket + 1 < progress().jobs;
      consumer_warps::sync();
    }
  }

  __device__ void finish_phase(phase& counters) const {
    arrive(counters);
    wait(counters);
  }

  // Lets the producer warp start to hand over the level's jobs.
  __device__ static void start_tile_jobs() {
    if (is_leader()) {
      progress().jobs = progress().level.partition_jobs + progress().level.final_jobs + progress().jobs_to_copy_back;
      progress().staged = {};
    }
    take_over();
  }

  // Lets the producer warp exit.
  __device__ static void dismiss_producer() {
    if (is_leader()) progress().is_done = true;
    take_over();
  }

  // Reports this block's jobs as finished. A barrier must precede this.
  __device__ static void arrive(phase& counters) {
    if (!is_leader()) return;
    const unsigned mine = progress().finished;
    progress().completed_phase = mine > 0 && fetch_add_acq_rel(&counters.finished, mine) + mine == progress().jobs;
  }

  __device__ void wait(const phase& counters) const {
    if (is_leader() && !progress().completed_phase) {
      const unsigned jobs = progress().jobs;
      while (load_acquire(&counters.finished) < jobs) {
      }
    }
    consumer_warps::sync();
  }

 private:
  __device__ static auto& progress() { return device::progress_of<Items>(); }
  __device__ static bool is_leader() { return volatile_thread_id() == 0; }

  const sort_state<Items>& state_;
};

}  // namespace weft::detail::device
