// One kernel runs all rounds of splitting, so the keys decide how many there are and the host never needs to know.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/runtime/launch.cuh>
#include <weft/detail/cuda/sort/count_chunk.cuh>
#include <weft/detail/cuda/sort/move_tile.cuh>
#include <weft/detail/cuda/sort/narrow_segment.cuh>
#include <weft/detail/cuda/sort/survey.cuh>

namespace weft::detail::device {

// This, like the progress, is in shared memory only to leave the registers to the jobs.
struct phase_shared {
  phase* state;
  unsigned jobs;
  unsigned ticket;
  unsigned finished;
};

template <class Job>
struct split_shared {
  phase_shared jobs;
  queue_progress progress;
  union {
    narrow_shared narrow;
    survey_shared<typename Job::ordinal, Job::ways> survey;
    count_shared<typename Job::ordinal, Job::ways> count;
    move_shared<typename Job::ordinal, Job::ways> move;
  };
};

template <class Job>
inline constexpr std::size_t bytes_before_counters = offsetof(split_shared<Job>, narrow) + sizeof(narrow_shared);

template <class Job>
std::size_t split_shared_bytes(const Job& job) {
  constexpr std::size_t tables =
      offsetof(split_shared<Job>, move) + sizeof(move_shared<typename Job::ordinal, Job::ways>);
  static_assert(tables <= Job::table_bytes);
  return max(sizeof(split_shared<Job>),
             tables + max(job.largest_tile * Job::item_bytes, sizeof(warp_digit_counts<Job::ways>)),
             bytes_before_counters<Job> + job.narrow_counters * sizeof(narrow_shared::counter));
}

// A block's next job. Asking for it early hides the trip to L2.
class next_ticket {
 public:
  __device__ explicit next_ticket(phase_shared& shared) : shared_(shared) {}

  __device__ void claim() {
    if (my_thread() == 0 && number_ == unclaimed) number_ = atomicAdd(&shared_.state->tickets, 1U);
  }

  // Tells the block its job, and returns whether there is one.
  __device__ bool hand_over() {
    claim();
    __syncthreads();
    if (my_thread() == 0) shared_.ticket = number_;
    number_ = unclaimed;
    __syncthreads();
    return shared_.ticket < shared_.jobs;
  }

 private:
  static constexpr unsigned unclaimed = ~0U;
  phase_shared& shared_;
  unsigned number_ = unclaimed;
};

// Takes jobs until none is left, and then waits for all to finish. Only a running block holds a ticket, so this needs
// no block to start, or to share the GPU with another.
template <std::invocable<int, next_ticket&> Work>
__device__ void share_phase(phase& state, unsigned jobs, phase_shared& shared, Work work) {
  if (jobs == 0) return;
  if (my_thread() == 0) shared = {&state, jobs, 0, 0};
  for (next_ticket next(shared); next.hand_over();) {
    work(static_cast<int>(shared.ticket), next);
    if (my_thread() == 0) ++shared.finished;
  }
  if (my_thread() == 0) {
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
__global__ void __launch_bounds__(split_tuning::threads, 1) split_segments(const __grid_constant__ Job job) {
  auto& shared = dynamic_shared<split_shared<Job>>();
  queue_progress& now = shared.progress;
  const auto round = [&]() -> round_state& { return job.rounds[now.round]; };
  const auto segments = [&] { return min<unsigned>(now.queued - now.taken, job.most_plans); };
  await_previous_kernel();
  allow_next_kernel();
  if (my_thread() == 0) now = {0, 0, *job.first_segments};
  __syncthreads();
  while (segments() > 0) {
    device::share_phase(round().surveying, segments(), shared.jobs, [&](int plan, next_ticket& /*next*/) {
      const auto whole = job.queue[(now.taken + plan) % job.queue_capacity];
      if (!device::finish_if_narrow(job, whole, shared.narrow))
        device::survey(job, round(), whole, plan, segments(), shared.survey);
    });
    device::share_phase(round().counting, round().chunks, shared.jobs,
                        [&](int chunk, next_ticket& /*next*/) { device::count_chunk(job, now, chunk, shared.count); });
    device::share_phase(round().moving, round().tiles, shared.jobs, [&](int tile, next_ticket& next) {
      device::move_tile(job, now, tile, shared.move, [&] { next.claim(); });
    });
    if (my_thread() == 0) now = {now.round + 1, now.taken + segments(), now.queued + round().new_segments};
    __syncthreads();
  }
}

}  // namespace weft::detail::device
