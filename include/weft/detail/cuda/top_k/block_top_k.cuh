// A block finds the k best of any number of entries, for a k of at most its threads, in the same shared memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <weft/detail/cuda/access/packet.cuh>
#include <weft/detail/cuda/collective/sorting_network.cuh>
#include <weft/detail/cuda/merge/splits.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>

namespace weft::detail::device {

// Measured on an H100 80GB HBM3.
struct podium_tuning {
  static constexpr int most_threads = 1024;
  static constexpr int slots_per_thread = 2;
  static constexpr int finalists_per_place = 2;
  static constexpr int most_counted = 32;  // comparisons for each thread
  static constexpr std::size_t largest_entry = 24;
};

template <class Key>
struct entry {
  Key key;
  std::int64_t position;
};

// Each thread fetches this many candidates together, one from each row as long as the block.
inline constexpr int rows_at_once = 4;

__device__ inline int candidate_at(int next, int row) { return next + row * thread_count() + thread_id(); }

// Whether it is known to be a strict weak order. Under any other, a block must still choose distinct entries.
template <class Less>
inline constexpr bool is_known_order = false;

template <number Key, class Compare>
inline constexpr bool is_known_order<key_comparison<Key, Compare>> = true;

template <class Less>
class podium {
  using key = typename Less::key;

 public:
  // The block has a power of two of threads, and `slots` has `slots_per_thread` for each.
  __device__ podium(const Less& less, int k, entry<key>* slots, unsigned& filled)
      : less_(less), k_(k), slots_(slots), filled_(filled) {}

  __device__ const entry<key>& operator[](int place) const { return slots_[place]; }

  // Puts the best candidates in order, and returns how many it kept. If there is a `bar`, at least k of them reach it.
  // Each round offers entries and sorts them. A barrier must precede this.
  template <class Candidates>
  __device__ int select(const Candidates& candidates, maybe<entry<key>> bar) const {
    const int count = candidates.count();
    const bool takes_all = count <= min(2 * podium_tuning::finalists_per_place * k_ - 1, thread_count());
    bool is_given = bar.present;
    progress done;
#pragma unroll 1
    for (;;) {
      const bool collects = bar.present && !takes_all;
      const int filled = offer(candidates, collects, bar.value, done);
      const bool overflows = done.next < count;
      if (overflows && is_given) {  // a bar of these entries' own should be much higher
        bar.present = is_given = false;
        done = {};
        continue;
      }
      if constexpr (!is_known_order<Less>) {
        if (filled < min(count, k_)) return take_first(candidates);
      }
      sort(filled);
      if (takes_all || (collects && !overflows)) return min(filled, k_);
      bar = {slots_[k_ - 1], true};
      if (!overflows) done = {};
      done.kept = overflows ? k_ : 0;
    }
  }

  // Sorts the first slots. Few entries are quickest to rank by counting, with as many lanes for each as there are.
  __device__ void sort(int count) const {
    if (count > thread_count() || count * count > podium_tuning::most_counted * thread_count()) {
      return device::bitonic_sort(slots_, count, [&](const entry<key>& a, const entry<key>& b) { return beats(a, b); });
    }
    const int shift = clamp(__clz(count - 1) - __clz(thread_count() - 1), 0, 5);
    const int index = thread_id() >> shift;
    const int lanes = 1 << shift;
    const entry<key> mine = slots_[index];
    int place = 0;
#pragma unroll 4
    for (int other = thread_id() & (lanes - 1); other < count && index < count; other += lanes)
      place += beats(slots_[other], mine);
    for (int distance = 1; distance < lanes; distance *= 2) place += shuffle_xor(place, distance);
    const bool is_writer = index < count && (thread_id() & (lanes - 1)) == 0;
    __syncthreads();
    if constexpr (!is_known_order<Less>) {
      // Each entry claims its place first. If two want the same one, all go back to where they were.
      auto* owner = reinterpret_cast<int*>(slots_ + min(place, count - 1));
      if (is_writer) ::atomicExch(owner, index);
      __syncthreads();
      if (device::block_any(is_writer && (place >= count || *owner != index))) place = index;
    }
    if (is_writer) slots_[place] = mine;
    __syncthreads();
  }

 private:
  // Where an offer that filled the slots goes on.
  struct progress {
    int next = 0;
    unsigned settled = 0;  // this thread's rows from there
    int kept = 0;          // slots that stay
  };

  template <class Candidates>
  __device__ int take_first(const Candidates& candidates) const {
    slots_[thread_id()] = candidates.fetch(0)[0];
    __syncthreads();
    return min(candidates.count(), k_);
  }

  [[nodiscard]] __device__ bool beats(const entry<key>& a, const entry<key>& b) const {
    return !less_(a.key, b.key) && (a.position < b.position || less_(b.key, a.key));
  }

  // Returns how many slots it filled: with the entries that reach the bar if it `collects`, and otherwise with
  // finalists.
  template <class Candidates>
  __device__ int offer(const Candidates& candidates, bool collects, const entry<key>& bar, progress& done) const {
    const int count = candidates.count();
    const unsigned capacity = podium_tuning::slots_per_thread * thread_count();
    auto best = zero_bytes<entry<key>>();
    if (thread_id() == 0) filled_ = done.kept;
    __syncthreads();
#pragma unroll 1
    for (; done.next < count; done.next += rows_at_once * thread_count(), done.settled = 0) {
      const auto mine = candidates.fetch(done.next);
      if (done.next == 0) best = mine[0];
      bool is_left_out = false;
#pragma unroll
      for (int r = 0; r < rows_at_once; ++r) {
        if (device::candidate_at(done.next, r) >= count || (done.settled >> r & 1) != 0) continue;
        if (!collects) {
          if (beats(mine[r], best)) best = mine[r];
        } else if (!beats(bar, mine[r])) {
          const unsigned slot = atomicAdd(&filled_, 1U);
          is_left_out |= slot >= capacity;
          if (slot >= capacity) continue;
          slots_[slot] = mine[r];
          done.settled |= 1U << r;
        }
      }
      if (collects && block_any(is_left_out)) return static_cast<int>(capacity);
    }
    return collects ? static_cast<int>(filled_) : name_finalists(min(count, thread_count()), best);
  }

  // The k-th best among the bests of the threads' shares is a bar that at least k reach, and seldom many more.
  [[nodiscard]] __device__ int name_finalists(int finalists, entry<key> best) const {
    int lanes = 1;
    for (; lanes < warp_size && finalists / 2 >= podium_tuning::finalists_per_place * k_; lanes *= 2, finalists /= 2) {
      const entry<key> other = device::shuffle_down(best, lanes);
      if (beats(other, best)) best = other;
    }
    if ((thread_id() & (lanes - 1)) == 0) slots_[thread_id() / lanes] = best;
    __syncthreads();
    return finalists;
  }

  const Less& less_;
  int k_;
  entry<key>* slots_;
  unsigned& filled_;
};

}  // namespace weft::detail::device
