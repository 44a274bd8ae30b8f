// Block-level top-k: finds the k best of any number of entries in a fixed amount of shared memory. k is at most the
// block's number of threads.
#pragma once

#include <cstddef>
#include <cstdint>
#include <weft/detail/cuda/access/packet.cuh>
#include <weft/detail/cuda/collective/sorting_network.cuh>
#include <weft/detail/cuda/merge/splits.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>
#include <weft/detail/sort/projected_order.hpp>

namespace weft::detail::device {

template <class Key>
struct entry {
  Key key;
  std::int64_t position;
};

// A thread fetches several candidates at once, one from each row of a block-striped arrangement.
__device__ inline int candidate_at(int next, int row) { return next + row * thread_count() + thread_id(); }

// Whether `Less` is known to be a strict weak order. Under any other comparator, a block must still choose distinct
// entries.
template <class Less>
inline constexpr bool is_known_order = false;

template <class Key, class Compare>
  requires number<Key> || column_key<Key>
inline constexpr bool is_known_order<key_comparison<Key, Compare>> = !is_projected_order<Compare>;

template <class Tuning, class Less>
class block_top_k {
  static constexpr int rows_at_once = Tuning::loads_per_thread;
  using key = typename Less::key;

 public:
  // The block size must be a power of two, and `slots` must have `slots_per_thread` entries for each thread.
  __device__ block_top_k(const Less& less, int k, entry<key>* slots, unsigned& filled)
      : less_(less), k_(k), slots_(slots), filled_(filled) {}

  __device__ const entry<key>& operator[](int rank) const { return slots_[rank]; }

  // Sorts the best candidates into the first slots, and returns how many it kept. If a `threshold` is given, at least k
  // candidates must reach it. Each iteration fills the slots and sorts them. A barrier must precede this.
  template <class Candidates>
  __device__ int select(const Candidates& candidates, maybe<entry<key>> threshold) const {
    const int count = candidates.count();
    const bool takes_all = count <= min(2 * Tuning::partial_maxima_per_k * k_ - 1, thread_count());
    bool is_given = threshold.present;
    progress done;
#pragma unroll 1
    for (;;) {
      const bool collects = threshold.present && !takes_all;
      const int filled = fill_slots(candidates, collects, threshold.value, done);
      const bool overflows = done.next < count;
      if (overflows && is_given) {  // a threshold from these candidates should be much higher
        threshold.present = is_given = false;
        done = {};
        continue;
      }
      if constexpr (!is_known_order<Less>) {
        if (filled < min(count, k_)) return take_first(candidates);
      }
      sort(filled);
      if (takes_all || (collects && !overflows)) return min(filled, k_);
      threshold = {slots_[k_ - 1], true};
      if (!overflows) done = {};
      done.kept = overflows ? k_ : 0;
    }
  }

  // Sorts the first `count` slots. Few entries are quickest to rank by counting, with the block's lanes divided among
  // them.
  __device__ void sort(int count) const {
    if (count > thread_count() || count * count > Tuning::max_rank_comparisons * thread_count()) {
      return device::bitonic_sort(slots_, count,
                                  [&](const entry<key>& a, const entry<key>& b) { return precedes(a, b); });
    }
    const int shift = clamp(__clz(count - 1) - __clz(thread_count() - 1), 0, 5);
    const int index = thread_id() >> shift;
    const int lanes = 1 << shift;
    const entry<key> mine = slots_[index];
    int rank = 0;
#pragma unroll 4
    for (int other = thread_id() & (lanes - 1); other < count && index < count; other += lanes)
      rank += precedes(slots_[other], mine);
    for (int distance = 1; distance < lanes; distance *= 2) rank += shuffle_xor(rank, distance);
    const bool is_writer = index < count && (thread_id() & (lanes - 1)) == 0;
    __syncthreads();
    if constexpr (!is_known_order<Less>) {
      // Each entry first claims the slot of its rank. If two claim the same slot, all entries stay where they were.
      auto* owner = reinterpret_cast<int*>(slots_ + min(rank, count - 1));
      if (is_writer) ::atomicExch(owner, index);
      __syncthreads();
      if (device::block_any(is_writer && (rank >= count || *owner != index))) rank = index;
    }
    if (is_writer) slots_[rank] = mine;
    __syncthreads();
  }

 private:
  // Where `fill_slots` resumes after the slots overflowed.
  struct progress {
    int next = 0;
    unsigned stored = 0;  // a mask of this thread's rows from `next` on that are stored already
    int kept = 0;         // the slots that keep their entries
  };

  template <class Candidates>
  __device__ int take_first(const Candidates& candidates) const {
    slots_[thread_id()] = candidates.fetch(0)[0];
    __syncthreads();
    return min(candidates.count(), k_);
  }

  [[nodiscard]] __device__ bool precedes(const entry<key>& a, const entry<key>& b) const {
    return !less_(a.key, b.key) && (a.position < b.position || less_(b.key, a.key));
  }

  // Fills slots and returns how many. They get the entries that reach the threshold if it `collects`, and otherwise the
  // partial maxima.
  template <class Candidates>
  __device__ int fill_slots(const Candidates& candidates, bool collects, const entry<key>& threshold,
                            progress& done) const {
    const int count = candidates.count();
    const unsigned capacity = Tuning::slots_per_thread * thread_count();
    auto best = zero_bytes<entry<key>>();
    if (thread_id() == 0) filled_ = done.kept;
    __syncthreads();
#pragma unroll 1
    for (; done.next < count; done.next += rows_at_once * thread_count(), done.stored = 0) {
      const auto mine = candidates.fetch(done.next);
      if (done.next == 0) best = mine[0];
      bool is_left_out = false;
#pragma unroll
      for (int r = 0; r < rows_at_once; ++r) {
        if (device::candidate_at(done.next, r) >= count || (done.stored >> r & 1) != 0) continue;
        if (!collects) {
          if (precedes(mine[r], best)) best = mine[r];
        } else if (!precedes(threshold, mine[r])) {
          const unsigned slot = atomicAdd(&filled_, 1U);
          is_left_out |= slot >= capacity;
          if (slot >= capacity) continue;
          slots_[slot] = mine[r];
          done.stored |= 1U << r;
        }
      }
      if (collects && block_any(is_left_out)) return static_cast<int>(capacity);
    }
    return collects ? static_cast<int>(filled_) : store_partial_maxima(min(count, thread_count()), best);
  }

  // Stores the maxima of sets of threads that are far apart. The k-th best of those is a threshold that at least k
  // candidates reach, and seldom many more, even if they are ordered or tie.
  [[nodiscard]] __device__ int store_partial_maxima(int count, entry<key> best) const {
    int shift = 0;
    for (; 1 << shift < warp_size && count / 2 >= Tuning::partial_maxima_per_k * k_; ++shift) count /= 2;
    const int lanes = 1 << shift;
    entry<key>* of_threads = slots_ + thread_count();
    of_threads[thread_id()] = best;
    __syncthreads();
    const int lane = thread_id() & (lanes - 1);
    best = of_threads[lane * count + ((thread_id() >> shift) + lane) % count];
    for (int distance = 1; distance < lanes; distance *= 2) {
      const entry<key> other = device::shuffle_down(best, distance);
      if (precedes(other, best)) best = other;
    }
    if (lane == 0) slots_[thread_id() >> shift] = best;
    __syncthreads();
    return count;
  }

  const Less& less_;
  int k_;
  entry<key>* slots_;
  unsigned& filled_;
};

}  // namespace weft::detail::device
