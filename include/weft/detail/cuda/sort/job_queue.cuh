// Runs a series of phases on a persistent grid. All of a phase's jobs finish before any job of the next starts.
#pragma once

#include <concepts>
#include <weft/detail/cuda/arch/bulk_store.cuh>
#include <weft/detail/cuda/arch/global_memory.cuh>
#include <weft/detail/cuda/collective/block.cuh>

namespace weft::detail::device {

// Blocks claim jobs from an atomic ticket counter, and count the jobs that they finish. Both start at zero.
struct phase {
  unsigned tickets;
  unsigned finished;
};

// The jobs of all phases are numbered in one sequence. Only a running block holds a ticket, so no block waits for one
// that has not started. All of a block's threads must make each call.
class job_queue {
 public:
  static constexpr int shared_bytes = 2 * sizeof(unsigned);

  __device__ explicit job_queue(phase& counters) : counters_(counters) {
    if (is_leader()) seen_finished() = 0;
    claim_next();
    share_ticket();
  }

  // Calls `work` with the index of each of this block's jobs, out of the phase's `jobs`. Each job must contain a
  // barrier, and one call of `claim_next`.
  template <std::invocable<unsigned> Work>
  __device__ void run_phase(unsigned jobs, Work work, bool has_bulk_stores = false) {
    unsigned finished = 0;
#pragma unroll 1
    for (; ticket_ - first_ < jobs; ++finished) {
      if (finished == 0) wait_for_earlier_phases();
      work(ticket_ - first_);
      share_ticket();
    }
    if (finished > 0 && is_leader()) {
      if (has_bulk_stores) finish_bulk_stores();
      device::add_release(&counters_.finished, finished);
    }
    first_ += jobs;
  }

  [[nodiscard]] __device__ unsigned first_ticket() const { return first_; }

  // The rest of the job hides the latency of the atomic.
  __device__ void claim_next() { next_ = is_leader() ? ::atomicAdd(&counters_.tickets, 1U) : 0; }

  __device__ void wait_for_earlier_phases() {
    if (is_leader()) {
      while (seen_finished() < first_) seen_finished() = device::load_acquire(&counters_.finished);
    }
    __syncthreads();
  }

 private:
  __device__ static bool is_leader() { return volatile_thread_id() == 0; }

  // This is in shared memory to leave the registers to the jobs. Only the leader may read it, so the compiler must not
  // hoist the load.
  __device__ static volatile unsigned& seen_finished() {
    __shared__ unsigned finished;
    return finished;
  }

  // The barrier also ends the last job's use of shared memory.
  __device__ void share_ticket() {
    __shared__ unsigned shared_ticket;
    if (is_leader()) shared_ticket = next_;
    __syncthreads();
    ticket_ = shared_ticket;
  }

  phase& counters_;
  unsigned ticket_ = 0;
  unsigned next_ = 0;
  unsigned first_ = 0;  // the current phase's first ticket
};

}  // namespace weft::detail::device
