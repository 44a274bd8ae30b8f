// Sorts 32-bit words in shared memory, sixteen for each thread of a block of any number of warps. A thread's *run* is
// its sixteen consecutive words, in the blocked arrangement.
#pragma once

#include <concepts>
#include <weft/detail/cuda/collective/block.cuh>
#include <weft/detail/cuda/collective/sorting_network.cuh>
#include <weft/detail/cuda/sort/classifiers.cuh>
#include <weft/detail/cuda/sort/items.cuh>
#include <weft/detail/cuda/sort/match_rank.cuh>

namespace weft::detail::device {

class word_sorter {
 public:
  static constexpr int rows = 16;
  static constexpr int counters_per_thread = radix / warp_size;
  static constexpr unsigned padding = ~0U;  // fills the last warp that has any words, and sorts to the end
  using words = unsigned[rows];

  // One word of padding after every 32 avoids bank conflicts in both the striped and the blocked arrangement.
  __host__ __device__ static constexpr unsigned padded(unsigned index) { return index + index / warp_size; }

  // The counters use the words' storage while the words are in registers.
  __device__ word_sorter(unsigned* storage, warp_slots<unsigned>& sums, int count)
      : storage_(storage), sums_(sums), count_(count), striped_(count) {}

  __device__ unsigned& operator[](unsigned index) const { return (storage_ + index)[index / warp_size]; }
  __device__ static int bins() { return thread_count() * counters_per_thread - warp_size; }

  // A barrier must lie between this and `group_by_bin` or `group_by_digit`.
  __device__ void clear_counters() const {
#pragma unroll
    for (int c = 0; c < counters_per_thread; ++c) my_counters()[c] = 0;
  }

  // Stores the words in the order of their bins, and in any order within a bin. Each word is a fraction for `linear`,
  // which gives its bin. If any thread's bins have more than `refine_above` words, every bin is subdivided in
  // proportion to its count. If any thread's bins then have more than `limit`, this stores nothing and returns false.
  template <class Bits>
  [[nodiscard]] __device__ bool group_by_bin(const words& mine, const linear_classifier<Bits>& linear,
                                             unsigned refine_above, unsigned limit) const {
    words slots;
#pragma unroll
    for (int k = 0; k < rows; ++k) slots[k] = linear.bucket_at(mine[k]);
    if (count_bins(slots, refine_above)) {
      const unsigned bins_per_word = (static_cast<unsigned>(bins()) << 16) / count_;
      for_rows([&](int k) {
        const unsigned first = (*this)[slots[k]];
        const unsigned rank = first + ::__umulhi(linear.fraction_in_bucket(mine[k]), (*this)[slots[k] + 1] - first);
        slots[k] = rank * bins_per_word >> 16;
      });
      __syncthreads();
      clear_counters();
      __syncthreads();
      if (count_bins(slots, limit)) return false;
    }
    for_rows([&](int k) { slots[k] = atomicAdd(&(*this)[slots[k]], 1U); });
    store(mine, slots);
    return true;
  }

  // One stable radix pass: stores the words in the order of their digits. `digit_of` must accept a padding word.
  template <std::invocable<unsigned> Digit>
  __device__ void group_by_digit(const words& mine, Digit digit_of) const {
    words slots;  // the digit, and then also the word's rank among its warp's words with that digit
#pragma unroll
    for (int k = 0; k < rows; ++k) slots[k] = digit_of(mine[k]);
    striped_.fill_out_of_bounds(slots, unsigned{radix - 1});
    const auto counter = [&](unsigned digit) -> unsigned& {
      return (*this)[digit * warp_count() + volatile_warp_id()];
    };
    for_rows([&](int k) { slots[k] += device::warp_match_rank<radix>(slots[k], counter(slots[k])) * radix; });
    counts_to_starts(0);
    for_rows([&](int k) { slots[k] = counter(slots[k] % radix) + slots[k] / radix; });
    store(mine, slots);
  }

  // Sorts stored words that are near their final slots. Each thread sorts its run. Odd and even rounds then merge
  // neighbouring half runs, until no border between them is out of order in the `compared` bits. Returns false if that
  // takes more than `max_rounds`.
  [[nodiscard]] __device__ bool merge_odd_even(unsigned compared, int max_rounds) const {
    if (volatile_thread_id() * rows < count_)
      rewrite(2 * volatile_thread_id(), [](words& run) { sort_runs<rows>(run); });
    __syncthreads();
#pragma unroll 1
    for (int round = 1; round <= max_rounds; ++round) {
      const int first_half = 2 * volatile_thread_id() + round % 2;
      const int border = (first_half + 1) * half;
      const bool crossed = border < count_ && ((*this)[border - 1] & compared) > ((*this)[border] & compared);
      if (crossed) rewrite(first_half, [](words& run) { merge_runs<half>(run); });
      if (!block_any(crossed)) return true;
    }
    return false;
  }

  // Bit k of the result says that word k of this thread's run and the word before it differ only within `mask`.
  [[nodiscard]] __device__ unsigned pairs_within(unsigned mask) const {
    const int first = volatile_thread_id() * rows;
    if (first >= count_) return 0;
    const unsigned* run = &(*this)[first];
    unsigned found = first > 0 && ((*this)[first - 1] ^ run[0]) <= mask ? 1 : 0;
#pragma unroll
    for (int k = 1; k < rows; ++k) found |= (run[k - 1] ^ run[k]) <= mask ? 1U << k : 0;
    return found & ((1U << min(count_ - first, rows)) - 1);
  }

  __device__ void load(words& mine) const {
    const unsigned* first = storage_ + padded(striped_.index(0));
#pragma unroll
    for (int k = 0; k < rows; ++k) mine[k] = first[padded(k * warp_size)];
  }

 private:
  static constexpr int half = rows / 2;

  template <std::invocable<int> Visit>
  __device__ void for_rows(Visit visit) const {
    if (!striped_.warp_has_any()) return;
#pragma unroll
    for (int k = 0; k < rows; ++k) visit(k);
  }

  [[nodiscard]] __device__ unsigned* my_counters() const {
    return &(*this)[volatile_thread_id() * counters_per_thread];
  }

  // Stores each bin's first slot in its counter, and returns whether any thread's bins have more than `limit` words.
  [[nodiscard]] __device__ bool count_bins(words& bin, unsigned limit) const {
    striped_.fill_out_of_bounds(bin, static_cast<unsigned>(bins() + volatile_lane_id()));
    for_rows([&](int k) { atomicAdd(&(*this)[bin[k]], 1U); });
    return counts_to_starts(limit);
  }

  __device__ bool counts_to_starts(unsigned limit) const {  // NOLINT(modernize-use-nodiscard)
    __syncthreads();
    unsigned* mine = my_counters();
    unsigned counts[counters_per_thread];
    unsigned total = 0;
#pragma unroll
    for (int c = 0; c < counters_per_thread; ++c) total += counts[c] = mine[c];
    unsigned start = block_exclusive_sum(total, sums_);
#pragma unroll
    for (int c = 0; c < counters_per_thread; ++c) {
      mine[c] = start;
      start += counts[c];
    }
    return block_any(total > limit && volatile_thread_id() * counters_per_thread < bins());
  }

  __device__ void store(const words& mine, const words& slots) const {
    __syncthreads();
    for_rows([&](int k) { (*this)[slots[k]] = mine[k]; });
    __syncthreads();
  }

  // Loads the two half runs from `first_half` on, and stores them after `change`.
  template <std::invocable<words&> Change>
  __device__ void rewrite(int first_half, Change change) const {
    unsigned* const halves[] = {&(*this)[first_half * half], &(*this)[(first_half + 1) * half]};
    words run;
#pragma unroll
    for (int k = 0; k < rows; ++k) run[k] = halves[k / half][k % half];
    change(run);
#pragma unroll
    for (int k = 0; k < rows; ++k) halves[k / half][k % half] = run[k];
  }

  unsigned* storage_;
  warp_slots<unsigned>& sums_;
  int count_;
  warp_striped<rows> striped_;
};

}  // namespace weft::detail::device
