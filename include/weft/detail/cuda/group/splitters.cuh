// Finds the bucket of a key among splitters in shared memory. A table over the keys' leading word narrows the binary
// search, to about two steps if the splitters are evenly spread.
#pragma once

#include <cstdint>
#include <weft/detail/core/bisect.hpp>
#include <weft/detail/cuda/group/config.cuh>
#include <weft/detail/cuda/group/key_ranks.cuh>

namespace weft::detail::device {

template <class Config>
class splitter_classifier {
  using key = typename Config::key;
  using word = decltype(detail::word_at(key(), 0));
  static constexpr int cell_count = Config::tuning::classifier_cells;

 public:
  // Splitter s is the least key of bucket s + 1.
  __device__ static key* splitters() {
    __shared__ key stored[Config::max_ways];
    return stored;
  }

  // The whole block makes one, after a barrier that follows the storing of the splitters. It ends with a barrier.
  __device__ explicit splitter_classifier(int ways) : count_(ways - 1) {
    if (count_ > 0) cells_ = linear_cells<word>::of(leading(0), leading(count_ - 1), cell_count);
    for (int cell = volatile_thread_id(); cell <= cell_count; cell += Config::threads)
      first_bucket()[cell] = detail::bisect(0, count_, [&](std::int64_t s) { return cells_(leading(s)) < cell; });
    __syncthreads();
    const auto has_cell_with = [&](int keys) {
      bool found = false;
      for (int cell = volatile_thread_id(); cell < cell_count; cell += Config::threads)
        found |= first_bucket()[cell + 1] - first_bucket()[cell] >= keys;
      return device::block_any(found);
    };
    while (has_cell_with(max(2 * first_step_, 1))) first_step_ = max(2 * first_step_, 1);
  }

  template <int N>
  __device__ void classify(const key (&keys)[N], unsigned (&buckets)[N]) const {
#pragma unroll
    for (int k = 0; k < N; ++k) buckets[k] = first_bucket()[cells_(detail::word_at(keys[k], 0))];
#pragma unroll 1
    for (unsigned step = first_step_; step > 0; step /= 2) {
#pragma unroll
      for (int k = 0; k < N; ++k) {
        const auto later = min<unsigned>(buckets[k] + step, count_);
        if (!(keys[k] < splitters()[later - 1])) buckets[k] = later;
      }
    }
  }

 private:
  __device__ static word leading(std::int64_t splitter) { return detail::word_at(splitters()[splitter], 0); }

  __device__ static std::uint16_t* first_bucket() {
    __shared__ std::uint16_t of_cells[cell_count + 1];
    return of_cells;
  }

  int count_;
  int first_step_ = 0;
  linear_cells<word> cells_{};
};

template <class Config>
__device__ splitter_classifier<Config> planned_classifier(const group_plan<Config>& plan) {
  for (int s = volatile_thread_id(); s < plan.ways - 1; s += Config::threads)
    splitter_classifier<Config>::splitters()[s] = plan.splitters[s];
  __syncthreads();
  return splitter_classifier<Config>(plan.ways);
}

// Of `candidates` keys in order, returns the bucket that the one of this rank starts, or 0 if it starts none.
__device__ inline int bucket_started_by(int rank, int candidates, int ways) {
  const int bucket = rank * ways / candidates;
  return rank > 0 && bucket != (rank - 1) * ways / candidates ? bucket : 0;
}

}  // namespace weft::detail::device
