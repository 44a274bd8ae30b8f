// The MSD radix partition, as one persistent kernel that runs all the passes. The keys decide how many passes there
// are, and the host never needs to know.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/arch/global_memory.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>
#include <weft/detail/cuda/sort/block_counting_sort.cuh>
#include <weft/detail/cuda/sort/plan_segment.cuh>
#include <weft/detail/cuda/sort/scatter_tile.cuh>
#include <weft/detail/cuda/sort/upsweep.cuh>

namespace weft::detail::device {

// This struct and the queue's progress are in shared memory only to leave the registers to the jobs.
struct phase_shared {
  phase* state;
  unsigned jobs;
  unsigned ticket;
  unsigned finished;
};

template <class Job>
struct partition_shared {
  phase_shared jobs;
  queue_progress progress;
  union {
    narrow_shared narrow;
    plan_shared<typename Job::ordered_bits, Job::ways> plan_segment;
    upsweep_shared<typename Job::tuning, typename Job::ordered_bits, Job::ways> upsweep;
    scatter_shared<typename Job::ordered_bits, Job::ways> scatter;
  };
};

template <class Job>
inline constexpr std::size_t bytes_before_counters = offsetof(partition_shared<Job>, narrow) + sizeof(narrow_shared);

template <class Job>
std::size_t partition_shared_bytes(const Job& job) {
  constexpr std::size_t tables =
      offsetof(partition_shared<Job>, scatter) + sizeof(scatter_shared<typename Job::ordered_bits, Job::ways>);
  static_assert(tables <= Job::table_bytes);
  return max(sizeof(partition_shared<Job>),
             tables + max(job.max_tile * Job::item_bytes, sizeof(warp_digit_counts<Job::ways>)),
             bytes_before_counters<Job> + job.narrow_counters * sizeof(narrow_shared::counter));
}

// The ticket for a block's next job. Claiming it during the current job hides the atomic's latency.
class next_ticket {
 public:
  __device__ explicit next_ticket(phase_shared& shared) : shared_(shared) {}

  __device__ void claim() {
    if (volatile_thread_id() == 0 && number_ == unclaimed) number_ = atomicAdd(&shared_.state->tickets, 1U);
  }

  // Gives the ticket to all threads, and returns whether it is for a job that exists.
  __device__ bool broadcast() {
    claim();
    __syncthreads();
    if (volatile_thread_id() == 0) shared_.ticket = number_;
    number_ = unclaimed;
    __syncthreads();
    return shared_.ticket < shared_.jobs;
  }

 private:
  static constexpr unsigned unclaimed = ~0U;
  phase_shared& shared_;
  unsigned number_ = unclaimed;
};

// Takes jobs until none is left, and then waits for all jobs to finish. This acts as a grid-wide barrier, but needs no
// cooperative launch: only a running block holds a ticket, so no block waits for one that has not started.
template <std::invocable<int, next_ticket&> Work>
__device__ void run_phase(phase& state, unsigned jobs, phase_shared& shared, Work work) {
  if (jobs == 0) return;
  if (volatile_thread_id() == 0) shared = {&state, jobs, 0, 0};
  for (next_ticket next(shared); next.broadcast();) {
    work(static_cast<int>(shared.ticket), next);
    if (volatile_thread_id() == 0) ++shared.finished;
  }
  if (volatile_thread_id() == 0) {
    if (shared.finished > 0) {
      __threadfence();
      atomicAdd(&shared.state->finished, shared.finished);
    }
    while (load_acquire(&shared.state->finished) < shared.jobs) {
    }
  }
  __syncthreads();
}

template <cuda_policy Policy, class Job>
__global__ void __launch_bounds__(partition_threads, 1) partition_segments(const __grid_constant__ Job job) {
  auto& shared = dynamic_shared<partition_shared<Job>>();
  queue_progress& progress = shared.progress;
  const auto pass = [&]() -> pass_state& { return job.passes[progress.pass]; };
  const auto segments = [&] { return min<unsigned>(progress.queued - progress.taken, job.max_plans); };
  pdl_wait();
  pdl_launch_dependents();
  if (volatile_thread_id() == 0) progress = {0, 0, *job.first_segments};
  __syncthreads();
  while (segments() > 0) {
    device::run_phase(pass().sampling, segments(), shared.jobs, [&](int plan, next_ticket& /*next*/) {
      const auto input = job.queue[(progress.taken + plan) % job.queue_capacity];
      if (!device::finish_if_narrow(job, input, shared.narrow))
        device::plan_segment(job, pass(), input, plan, segments(), shared.plan_segment);
    });
    device::run_phase(pass().counting, pass().chunks, shared.jobs, [&](int chunk, next_ticket& /*next*/) {
      device::upsweep_chunk(job, progress, chunk, shared.upsweep);
    });
    device::run_phase(pass().scattering, pass().tiles, shared.jobs, [&](int tile, next_ticket& next) {
      device::scatter_tile(job, progress, tile, shared.scatter, [&] { next.claim(); });
    });
    if (volatile_thread_id() == 0)
      progress = {progress.pass + 1, progress.taken + segments(), progress.queued + pass().new_segments};
    __syncthreads();
  }
}

}  // namespace weft::detail::device
