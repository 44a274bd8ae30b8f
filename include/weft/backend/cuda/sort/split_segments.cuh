// One kernel runs all rounds of splitting, so the keys decide how many there are and the host never needs to know.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <weft/backend/cuda/launch.cuh>
#include <weft/backend/cuda/sort/count_chunk.cuh>
#include <weft/backend/cuda/sort/move_tile.cuh>
#include <weft/backend/cuda/sort/survey.cuh>

namespace weft::detail::device {

template <class Job>
struct split_shared {
  unsigned ticket[2];
  union {
    survey_shared<typename Job::ordinal> survey;
    count_shared<typename Job::ordinal> count;
    move_shared<typename Job::ordinal> move;
  };
};

template <class Job>
std::size_t split_shared_bytes(int tile) {
  constexpr std::size_t tables = offsetof(split_shared<Job>, move) + sizeof(move_shared<typename Job::ordinal>);
  static_assert(tables <= Job::table_bytes);
  return std::max(sizeof(split_shared<Job>), tables + std::max(tile * Job::item_bytes, sizeof(warp_digit_counts)));
}

// A block's next job. Asking for it early hides the trip to L2.
class next_ticket {
 public:
  __device__ explicit next_ticket(phase& state) : state_(state) {}

  __device__ void claim() {
    if (thread_id() == 0 && number_ == unclaimed) number_ = atomicAdd(&state_.tickets, 1U);
  }

  __device__ void hand_over(unsigned& slot) {
    claim();
    if (thread_id() == 0) slot = number_;
    number_ = unclaimed;
  }

 private:
  static constexpr unsigned unclaimed = ~0U;
  phase& state_;
  unsigned number_ = unclaimed;
};

// Takes jobs until none is left, and then waits for all to finish. Only a running block holds a ticket,
// so this needs no block to start, or to share the GPU with another.
template <std::invocable<int, next_ticket&> Work>
__device__ void share_phase(phase& state, unsigned jobs, unsigned (&ticket)[2], Work work) {
  if (jobs == 0) return;
  const bool is_claimer = thread_id() == 0;
  next_ticket next(state);
  unsigned finished = 0;
  for (;; ++finished) {
    next.hand_over(ticket[finished % 2]);
    __syncthreads();
    const unsigned mine = ticket[finished % 2];
    if (mine >= jobs) break;
    work(static_cast<int>(mine), next);
  }
  if (is_claimer) {
    if (finished > 0) {
      __threadfence();
      atomicAdd(&state.finished, finished);
    }
    while (load_acquire(&state.finished) < jobs) {
    }
  }
  __syncthreads();
}

template <cuda_policy Policy, class Job>
__global__ void __launch_bounds__(split_tuning::threads, 1) split_segments(const __grid_constant__ Job job) {
  auto& shared = dynamic_shared<split_shared<Job>>();
  await_previous_kernel();
  allow_next_kernel();
  unsigned taken = 0;
  unsigned queued = *job.first_segments;
  for (int round = 0; taken != queued; ++round) {
    round_state& state = job.rounds[round];
    const auto segments = lesser<unsigned>(queued - taken, job.most_plans);
    share_phase(state.surveying, segments, shared.ticket, [&](int plan, next_ticket& /*next*/) {
      survey(job, state, job.queue[(taken + plan) % job.queue_capacity], plan, segments == 1, shared.survey);
    });
    share_phase(state.counting, state.chunks, shared.ticket,
                [&](int chunk, next_ticket& /*next*/) { count_chunk(job, round, queued, chunk, shared.count); });
    share_phase(state.moving, state.tiles, shared.ticket, [&](int tile, next_ticket& next) {
      move_tile(job, round, queued, tile, shared.move, [&] { next.claim(); });
    });
    taken += segments;
    queued += state.new_segments;
  }
}

}  // namespace weft::detail::device
