// The fast path down the tournament tree. A threshold that k entries reach filters each level, so nothing is sorted on
// the way. It is raised only where too many pass. This fails if many keys tie.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/collective/search_merge_sort.cuh>
#include <weft/detail/cuda/top_k/tournament.cuh>

namespace weft::detail::device {

template <class Tuning, class Less>
class threshold_filter {
  static constexpr int rows_at_once = Tuning::loads_per_thread;
  using key = typename Less::key;

 public:
  static constexpr int failed = -1;

  // The block must have at least 2 k threads. `slots` has two entries for each thread, and `chosen` has one.
  __device__ threshold_filter(const Less& less, int k, entry<key>* slots, std::int64_t* chosen, unsigned& counter)
      : less_(less), k_(k), slots_(slots), chosen_(chosen), counter_(counter) {}

  // Fills the slots with a superset of the k best keys, and returns its size, or `failed`. A barrier must precede this.
  template <class Descent>
  __device__ int collect(Descent candidates) const {
    const int max_passed = min(thread_count(), Tuning::max_passed_per_k * k_);
    if (k_ > Tuning::max_filtered_k || (candidates.level() == 0 && candidates.count() < 4 * k_)) return failed;
    key threshold = zero_bytes<key>();
#pragma unroll 1
    for (bool is_known = false;;) {
      if (!is_known) threshold = find_threshold(candidates);
      const int passed = filter(candidates, threshold);
      if (passed > max_passed && is_known) {  // the greatest keys are clustered, so this level needs a higher threshold
        is_known = false;
        __syncthreads();
        continue;
      }
      if (passed > max_passed || passed < k_) return failed;
      is_known = true;
      if (candidates.level() == 0) return passed;
      if (thread_id() < passed) chosen_[thread_id()] = slots_[thread_id()].position;
      candidates.step_down(chosen_, passed);
    }
  }

 private:
  // Returns the k-th best among the maxima of the subwarps' candidates.
  template <class Descent>
  __device__ key find_threshold(const Descent& candidates) const {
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
    // A subwarp takes the maxima of threads that are far apart, so that in ordered keys each has one of the greatest.
    // They are not evenly apart, which periodic keys would defeat.
    int count = min(candidates.count(), thread_count());
    int shift = 0;
    for (; 1 << shift < warp_size && count >= 4 * k_; ++shift) count /= 2;
    const int lanes = 1 << shift;
    const int index = thread_id() >> shift;
    const int lane = thread_id() & (lanes - 1);
    key* thread_maxima = reinterpret_cast<key*>(slots_);
    thread_maxima[thread_id()] = best;
    __syncthreads();
    best = thread_maxima[lane * count + (index + lane) % count];
    for (int distance = 1; distance < lanes; distance *= 2) best = better(best, device::shuffle_xor(best, distance));
    key* partial_maxima = reinterpret_cast<key*>(slots_ + thread_count());
    if (lane == 0) partial_maxima[index] = best;
    if (thread_id() == 0) counter_ = 0;
    __syncthreads();
    if constexpr (is_known_order<Less>) {
      if (count > Tuning::max_rank_comparisons * lanes) {
        device::search_merge_sort(key(partial_maxima[min(thread_id(), count - 1)]), count, partial_maxima, less_);
        return partial_maxima[count - k_];
      }
    }
    unsigned rank = 0;
#pragma unroll 8
    for (int other = lane; other < count && index < count; other += lanes) rank += less_(best, partial_maxima[other]);
    for (int distance = 1; distance < lanes; distance *= 2) rank += shuffle_xor(rank, distance);
    const unsigned last_ranked =
        warp_max(index < count && rank < static_cast<unsigned>(k_) ? rank << index_bits | index : 0U);
    if (lane_id() == 0) atomicMax(&counter_, last_ranked);
    __syncthreads();
    return partial_maxima[counter_ & ((1 << index_bits) - 1)];
  }

  // Returns how many candidates reach the threshold, and stores as many of them as the block has threads.
  template <class Descent>
  __device__ int filter(const Descent& candidates, const key& threshold) const {
    __syncthreads();  // all threads have read the counter
    if (thread_id() == 0) counter_ = 0;
    __syncthreads();
#pragma unroll 1
    for (int next = 0; candidate_at(next, 0) < candidates.count(); next += rows_at_once * thread_count()) {
      const auto mine = candidates.fetch(next);
#pragma unroll
      for (int r = 0; r < rows_at_once; ++r) {
        if (less_(mine[r].key, threshold) || candidate_at(next, r) >= candidates.count()) continue;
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
