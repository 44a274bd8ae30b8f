// The block-level sort of a *leaf*, which is a range of items that fits in one block's shared memory.
//
// Whatever the keys and values are, the block sorts one 32-bit word for each item. A bucket sort spreads the words over
// thousands of bins between the minimum key and the maximum, which puts each word near its final slot, and sorting
// networks finish. If the keys are too clustered for that, the block makes one stable LSD radix pass for each digit
// that varies.
#pragma once

#include <cstddef>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/runtime/launch.cuh>
#include <weft/detail/cuda/sort/word_sorter.cuh>

namespace weft::detail::device {

template <class Items>
class block_sorter {
  using Tuning = typename Items::tuning::block_sort;
  using key = typename Items::key;
  using ordered_bits = typename Items::ordered_bits;
  using value = typename Items::value;
  static constexpr int rows = word_sorter::rows;

  // A word holds the leading bits of the key's offset from the minimum. Unless that offset is the whole item, the
  // word's low bits hold the item's index in the leaf, and the items wait in shared memory to be gathered.
  static constexpr bool carries_index = Items::stable || sizeof(key) > sizeof(unsigned);
  static constexpr std::size_t staged_bytes = carries_index ? std::max(sizeof(key), Items::value_bytes) : 0;

  struct header {
    warp_slots<ordered_bits> lows;
    warp_slots<ordered_bits> highs;
    warp_slots<ordered_bits> varying;  // separate from `lows` and `highs`, which a slow warp may still be reading
    warp_slots<unsigned> sums;
    warp_slots<unsigned> first_ties;
    alignas(max_vector_bytes) item_span next;  // kept here because it would spill from registers
  };

 public:
  static constexpr std::size_t shared_bytes(int threads) {
    return sizeof(header) + threads * rows * staged_bytes + word_sorter::padded(threads * rows) * sizeof(unsigned);
  }

  __device__ block_sorter(const Items& items, item_span leaf)
      : items_(items),
        leaf_(leaf),
        striped_(leaf.count()),
        sorter_(reinterpret_cast<unsigned*>(staged<unsigned char>() + thread_count() * rows * staged_bytes),
                dynamic_shared<header>().sums, leaf.count()) {}

  // `next` is the block's next leaf, which may be empty.
  __device__ void run(item_span next) const {
    key keys[rows];
    striped_.load(items_.keys.at(leaf_), keys);
    __syncthreads();  // other warps may still read the previous leaf from shared memory
    sorter_.clear_counters();
    if (volatile_thread_id() == 0) dynamic_shared<header>().next = next;
    if constexpr (carries_index) striped_.store(staged<key>(), [&](int k) { return keys[k]; });

    ordered_bits ordered_keys[rows];
    interval<ordered_bits> range;
#pragma unroll
    for (int k = 0; k < rows; ++k) ordered_keys[k] = items_.order(keys[k]);
    striped_.for_each_valid([&](int k) { range.include(ordered_keys[k]); });
    range = device::block_min_max(range, dynamic_shared<header>().lows, dynamic_shared<header>().highs);
    const auto linear = linear_classifier<ordered_bits>::of(range, word_sorter::bins());

    word_sorter::words words;
#pragma unroll
    for (int k = 0; k < rows; ++k) {
      words[k] =
          (linear.fraction(ordered_keys[k] - range.low) & ~index_mask()) | (carries_index ? striped_.index(k) : 0);
    }
    striped_.fill_out_of_bounds(words, word_sorter::padding);
    if (range.span() != 0 && !leaf_.finished()) {
      const bool sorted = sort_by_bins(words, linear);
      sorter_.load(words);
      if (!sorted) sort_by_digits(words, range.low);
    } else if (!leaf_.in_spare()) {
      return;
    }
    write_result(words, linear);
  }

  __device__ static item_span next_leaf() { return dynamic_shared<header>().next; }

 private:
  __device__ static int index_bits() { return width_of<unsigned> - leading_zeros(blockDim.x * rows - 1); }
  __device__ static unsigned index_mask() { return carries_index ? (1U << index_bits()) - 1 : 0; }

  template <class T>
  __device__ static T* staged() {
    return reinterpret_cast<T*>(&dynamic_shared<header>() + 1);
  }

  // Prefetches this leaf's values and the next leaf's keys. If that came earlier, L2 would evict some before their use.
  __device__ void prefetch() const {
    if (volatile_thread_id() != thread_count() - 1) return;
    if constexpr (Items::has_values) items_.values.prefetch(leaf_);
    items_.keys.prefetch(next_leaf());
  }

  [[nodiscard]] __device__ ordered_bits ordered_bits_of(unsigned word) const {
    return items_.order(staged<key>()[word & index_mask()]);
  }

  __device__ bool sort_by_bins(const word_sorter::words& words, linear_classifier<ordered_bits> linear) const {
    // An unstable sort accepts overfull bins, because such a bin often holds copies of one key and is sorted already. A
    // stable sort of few distinct keys is quickest as one radix pass.
    const bool grouped = (!Items::stable || linear.high - linear.low >= radix) &&
                         sorter_.group_by_bin(words, linear, Tuning::refine_above_words,
                                              Items::stable ? unsigned{Tuning::max_bin_words} : ~0U);
    prefetch();
    if (!grouped) return false;
    if (!sorter_.merge_odd_even(Items::stable ? ~0U : ~index_mask(), Tuning::max_merge_rounds)) return false;
    if constexpr (carries_index) {
      if (width_of<ordered_bits> - linear.headroom > width_of<unsigned> - index_bits()) return break_ties();
    }
    return true;
  }

  // Neighbours *tie* if their words had no room for the bits in which their keys differ, and consecutive ties form a
  // *chain*. Bit k of a mask of ties stands for word k of a thread's run and the word before it.
  [[nodiscard]] __device__ bool break_ties() const {
    const unsigned ties = sorter_.pairs_within(index_mask());
    warp_slots<unsigned>& first_ties = dynamic_shared<header>().first_ties;
    if (volatile_lane_id() == 0) first_ties[volatile_warp_id()] = ties;
    const unsigned twos = ties & ties >> 1;
    const unsigned fours = twos & twos >> 2;
    if (block_any((fours & fours >> 4) != 0)) return break_long_ties(ties);

    // No chain spans a thread's whole run, so the thread that holds a chain's start can sort it alone.
    unsigned next = shuffle_down(ties, 1);
    if (volatile_lane_id() == warp_size - 1)
      next = volatile_warp_id() + 1 < warp_count() ? first_ties[volatile_warp_id() + 1] : 0;
    const auto without_first_chain = [](unsigned mask) { return mask & (mask + 1); };
    sort_chains(without_first_chain(ties) | (next ^ without_first_chain(next)) << rows);
    __syncthreads();
    return true;
  }

  // An odd-even transposition sort. Long chains are mostly copies of one key, which need no swap. So a pair is compared
  // again only after a swap beside it, or if another thread could have made such a swap.
  [[nodiscard]] __device__ bool break_long_ties(unsigned ties) const {
    const auto with_neighbours = [](unsigned swaps) { return swaps << 1 | swaps >> 1 | 1 | 1 << (rows - 1); };
    unsigned unchecked = ties;
#pragma unroll 1
    for (int round = 0; round < Tuning::max_tie_rounds; ++round) {
      unchecked |= with_neighbours(sort_chains(ties & unchecked & 0x5555));
      __syncthreads();
      const unsigned swaps = sort_chains(ties & unchecked & 0xaaaa);
      const int swapping = block_count_if(swaps != 0);
      if (swapping == 0) return true;
      if (round > 0 && swapping * 100 > thread_count() * Tuning::max_swapping_percent) return false;
      unchecked = with_neighbours(swaps);
    }
    return false;
  }

  // An insertion sort of the tied words, by their whole keys. Returns a mask of the pairs that swapped.
  __device__ unsigned sort_chains(unsigned ties) const {  // NOLINT(modernize-use-nodiscard)
    unsigned swaps = 0;
    for (unsigned pending = ties; pending != 0;) {
      const int k = __ffs(static_cast<int>(pending)) - 1;
      pending &= pending - 1;
      const int i = volatile_thread_id() * rows + k;
      const unsigned left = sorter_[i - 1];
      const unsigned right = sorter_[i];
      if (ordered_bits_of(left) <= ordered_bits_of(right)) continue;
      sorter_[i - 1] = right;
      sorter_[i] = left;
      swaps |= 1U << k;
      pending |= ties & (1U << k) >> 1;
    }
    return swaps;
  }

  __device__ void sort_by_digits(word_sorter::words& words, ordered_bits low) const {
    const auto offset_of = [&](unsigned word) -> ordered_bits {
      return carries_index ? ordered_bits_of(word) - low : word;
    };
    if constexpr (carries_index) {
#pragma unroll
      for (int k = 0; k < rows; ++k) words[k] = striped_.index(k);
      striped_.fill_out_of_bounds(words, word_sorter::padding);
    }
    ordered_bits varying = 0;
    striped_.for_each_valid([&](int k) { varying |= offset_of(words[k]); });
    varying = device::block_or(varying, dynamic_shared<header>().varying);

    const unsigned last = static_cast<unsigned>(leaf_.count()) - 1;
#pragma unroll 1
    while (varying != 0) {
      const int shift = width_of<ordered_bits> - 1 - device::leading_zeros(varying & -varying);
      sorter_.clear_counters();
      __syncthreads();
      sorter_.group_by_digit(words, [&](unsigned word) {
        return static_cast<unsigned>(offset_of(carries_index ? min(word, last) : word) >> shift) % radix;
      });
      varying &= ~(ordered_bits{radix - 1} << shift);
      sorter_.load(words);
      __syncthreads();
    }
  }

  __device__ void write_result(const word_sorter::words& words, const linear_classifier<ordered_bits>& linear) const {
    key* keys = items_.keys.original + leaf_.begin();
    [[maybe_unused]] value values[rows];
    if constexpr (Items::has_values) striped_.load(items_.values.at(leaf_), values);
    if constexpr (carries_index) {
      striped_.store(keys, [&](int k) { return staged<key>()[words[k] & index_mask()]; });
    } else {
      striped_.store(keys, [&](int k) { return items_.order.key_from(linear.low + (words[k] >> linear.headroom)); });
    }
    if constexpr (Items::has_values) {
      __syncthreads();  // the values overwrite the keys in shared memory
      striped_.store(staged<value>(), [&](int k) { return values[k]; });
      __syncthreads();
      striped_.store(items_.values.original + leaf_.begin(),
                     [&](int k) { return staged<value>()[words[k] & index_mask()]; });
    }
  }

  const Items& items_;
  item_span leaf_;
  warp_striped<rows> striped_;
  word_sorter sorter_;
};

}  // namespace weft::detail::device
