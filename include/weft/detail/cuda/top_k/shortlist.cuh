// The quick way down a tournament. One bar, which k entries of the first level reach, serves all levels, so nothing is
// sorted on the way. It fails if many keys tie, or if great keys lie together.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/top_k/tournament.cuh>

namespace weft::detail::device {

// The bar takes the square of about 2 k comparisons.
inline constexpr int most_shortlisted = 128;

template <class Less>
class shortlist {
  using key = typename Less::key;

 public:
  static constexpr int failed = -1;

  // The block has at least 2 k threads. `slots` has two for each, and `chosen` one.
  __device__ shortlist(const Less& less, int k, entry<key>* slots, std::int64_t* chosen, unsigned& counter)
      : less_(less), k_(k), slots_(slots), chosen_(chosen), counter_(counter) {}

  // Puts into the slots some keys that include the k best, and returns their number. A barrier must precede this.
  template <class Descent>
  __device__ int draw_up(Descent candidates) const {
    const int threads = thread_count();
    if (k_ > most_shortlisted || (candidates.level() == 0 && candidates.count() < 4 * k_)) return failed;
    const key bar = find_bar(candidates);
#pragma unroll 1
    for (;;) {
      const int passed = sift(candidates, bar);
      if (passed > threads || passed < k_) return failed;
      if (candidates.level() == 0) return passed;
      if (thread_id() < passed) chosen_[thread_id()] = slots_[thread_id()].position;
      candidates.step_down(chosen_, passed);
    }
  }

 private:
  // The k-th best among the bests of the threads' shares.
  template <class Descent>
  __device__ key find_bar(const Descent& candidates) const {
    constexpr int index_bits = 10;
    const auto better = [&](const key& a, const key& b) { return less_(a, b) ? b : a; };
    key best = zero_bytes<key>();
#pragma unroll 1
    for (int next = 0; next < candidates.count(); next += rows_at_once * thread_count()) {
      const auto mine = candidates.fetch(next);
      if (next == 0) best = mine[0].key;
#pragma unroll
      for (int r = 0; r < rows_at_once; ++r) {
        if (candidate_at(next, r) < candidates.count()) best = better(best, mine[r].key);
      }
    }
    int count = min(candidates.count(), thread_count());
    int shift = 0;
    for (; 1 << shift < warp_size && count >= 4 * k_; ++shift, count /= 2)
      best = better(best, device::shuffle_xor(best, 1 << shift));

    const int lanes = 1 << shift;
    const int index = thread_id() >> shift;
    const int lane = thread_id() & (lanes - 1);
    key* finalists = reinterpret_cast<key*>(slots_ + thread_count());
    if (lane == 0) finalists[index] = best;
    if (thread_id() == 0) counter_ = 0;
    __syncthreads();
    unsigned place = 0;
#pragma unroll 8
    for (int other = lane; other < count && index < count; other += lanes) place += less_(best, finalists[other]);
    for (int distance = 1; distance < lanes; distance *= 2) place += shuffle_xor(place, distance);
    const unsigned last_placed =
        warp_max(index < count && place < static_cast<unsigned>(k_) ? place << index_bits | index : 0U);
    if (lane_id() == 0) atomicMax(&counter_, last_placed);
    __syncthreads();
    return finalists[counter_ & ((1 << index_bits) - 1)];
  }

  // Returns how many candidates reach the bar. The slots get one of them for each thread at most.
  template <class Descent>
  __device__ int sift(const Descent& candidates, const key& bar) const {
    __syncthreads();  // the counter has been read
    if (thread_id() == 0) counter_ = 0;
    __syncthreads();
#pragma unroll 1
    for (int next = 0; candidate_at(next, 0) < candidates.count(); next += rows_at_once * thread_count()) {
      const auto mine = candidates.fetch(next);
#pragma unroll
      for (int r = 0; r < rows_at_once; ++r) {
        if (less_(mine[r].key, bar) || candidate_at(next, r) >= candidates.count()) continue;
        const auto slot = static_cast<int>(atomicAdd(&counter_, 1U));
        if (slot < thread_count()) slots_[slot] = mine[r];
      }
    }
    __syncthreads();
    return static_cast<int>(counter_);
  }

  const Less& less_;
  int k_;
  entry<key>* slots_;
  std::int64_t* chosen_;
  unsigned& counter_;
};

}  // namespace weft::detail::device
