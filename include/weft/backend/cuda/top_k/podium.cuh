// A block finds the k best of any number of entries, for a k of at most its threads, in the same shared memory.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <weft/backend/cuda/launch.cuh>
#include <weft/backend/cuda/packet.cuh>
#include <weft/backend/cuda/sort/network.cuh>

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

template <class Less>
class podium {
  using key = typename Less::key;
  static constexpr int rows = sizeof(key) <= 4 ? 8 : 4;

 public:
  // The block has a power of two of threads, and `slots` has `slots_per_thread` for each.
  __device__ podium(const Less& less, int k, entry<key>* slots, unsigned& filled)
      : less_(less), k_(k), slots_(slots), filled_(filled) {}

  __device__ const entry<key>& operator[](int place) const { return slots_[place]; }

  // Puts the best of the keys at `position_of(0)` to `position_of(count - 1)` in order, and returns how many it kept.
  // If there is a `known` bar, at least k of them reach it. A barrier must precede this.
  template <class Keys, std::invocable<int> PositionOf>
  __device__ int select(const Keys& keys, int count, PositionOf position_of, maybe<entry<key>> known) const {
    const auto fetch = [&](int i) {
      const std::int64_t position = position_of(lesser(i, count - 1));
      return entry<key>{static_cast<key>(read(keys, position)), position};
    };
    int filled = overflowed;
    if (count <= lesser(4 * k_, thread_count())) {
      filled = count;
      if (thread_id() < filled) slots_[thread_id()] = fetch(thread_id());
      __syncthreads();
    }
#pragma unroll 1
    for (; filled == overflowed; known.present = false) {
      filled = collect(count, fetch, known.present ? known.value : first_bar(count, fetch), !known.present);
    }
    sort(filled);
    return lesser(filled, k_);
  }

 private:
  static constexpr int overflowed = -1;

  [[nodiscard]] __device__ bool beats(const entry<key>& a, const entry<key>& b) const {
    return !less_(a.key, b.key) && (a.position < b.position || less_(b.key, a.key));
  }

  // Few entries are quickest to rank by counting, with as many lanes for each as there are.
  __device__ void sort(int count) const {
    if (count > thread_count() || count * count > podium_tuning::most_counted * thread_count()) {
      return bitonic_sort(slots_, count, [&](const entry<key>& a, const entry<key>& b) { return beats(a, b); });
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
    __syncthreads();
    if (index < count && (thread_id() & (lanes - 1)) == 0) slots_[place] = mine;
    __syncthreads();
  }

  template <class Fetch>
  __device__ packet<entry<key>, rows> fetch_rows(int first, Fetch fetch) const {
    packet<entry<key>, rows> mine;
#pragma unroll
    for (int r = 0; r < rows; ++r) mine.set(r, fetch(first + r * thread_count() + thread_id()));
    return mine;
  }

  // An entry that at least k reach, and seldom many more: the k-th best among the bests of the threads' shares.
  template <class Fetch>
  __device__ entry<key> first_bar(int count, Fetch fetch) const {
    entry<key> best = fetch(thread_id());
#pragma unroll 1
    for (int first = 0; first < count; first += rows * thread_count()) {
      const auto mine = fetch_rows(first, fetch);
#pragma unroll
      for (int r = 0; r < rows; ++r) {
        if (first + r * thread_count() + thread_id() < count && beats(mine[r], best)) best = mine[r];
      }
    }
    int finalists = lesser(count, thread_count());
    int lanes = 1;
    for (; lanes < warp_size && finalists / 2 >= podium_tuning::finalists_per_place * k_; lanes *= 2, finalists /= 2) {
      const entry<key> other = shuffle_down(best, lanes);
      if (beats(other, best)) best = other;
    }
    if (thread_id() % lanes == 0) slots_[thread_id() / lanes] = best;
    __syncthreads();
    sort(finalists);
    return slots_[k_ - 1];
  }

  // Gathers the entries that reach the bar. Whenever they fill the slots, all but the best k go and the bar rises, if
  // it `persists`.
  template <class Fetch>
  __device__ int collect(int count, Fetch fetch, entry<key> bar, bool persists) const {
    if (thread_id() == 0) filled_ = 0;
    __syncthreads();
    const unsigned capacity = podium_tuning::slots_per_thread * thread_count();
#pragma unroll 1
    for (int first = 0; first < count; first += rows * thread_count()) {
      const auto mine = fetch_rows(first, fetch);
      unsigned waiting = 0;
#pragma unroll
      for (int r = 0; r < rows; ++r) waiting |= first + r * thread_count() + thread_id() < count ? 1U << r : 0;
      for (;;) {
#pragma unroll
        for (int r = 0; r < rows; ++r) {
          if ((waiting >> r & 1) == 0) continue;
          if (!beats(bar, mine[r])) {
            const unsigned slot = atomicAdd(&filled_, 1U);
            if (slot >= capacity) continue;
            slots_[slot] = mine[r];
          }
          waiting ^= 1U << r;
        }
        if (!block_any(waiting != 0)) break;
        if (!persists) return overflowed;
        sort(static_cast<int>(capacity));
        bar = slots_[k_ - 1];
        if (thread_id() == 0) filled_ = k_;
        __syncthreads();
      }
    }
    return static_cast<int>(filled_);
  }

  const Less& less_;
  int k_;
  entry<key>* slots_;
  unsigned& filled_;
};

}  // namespace weft::detail::device
