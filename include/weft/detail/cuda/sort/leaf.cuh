// Sorts a *leaf*: a piece that fits in one block's shared memory.
//
// Whatever the keys and values are, the block sorts one 32-bit word for each item. It spreads the words over thousands
// of bins by their place between the least key and the greatest, which leaves each near its final slot. If the keys
// are too clumped for that, it makes a stable pass for each digit that varies.
#pragma once

#include <cstddef>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/runtime/launch.cuh>
#include <weft/detail/cuda/sort/word_sorter.cuh>

namespace weft::detail::device {

// Measured on an H100 80GB HBM3.
struct leaf_tuning {
  static constexpr int most_threads = 1024;
  static constexpr unsigned uneven = 56;  // more words than this in a thread's bins call for finer bins
  static constexpr unsigned crowd = 128;  // and more than this are too many to smooth
  static constexpr int most_smoothing_rounds = 18;
  static constexpr int most_tie_rounds = 32;
  static constexpr int most_busy_percent = 25;  // if more threads go on swapping ties, passes by digit are quicker
};

template <class Items>
class leaf_sorter {
  using key = typename Items::key;
  using ordinal = typename Items::ordinal;
  using value = typename Items::value;
  static constexpr int rows = word_sorter::rows;

  // A word is the leading bits of the key's offset from the least. Unless that is all there is to an item, its last
  // bits are the item's *origin*, its index in the leaf, and items wait in shared memory to be gathered.
  static constexpr bool by_origin = Items::stable || sizeof(key) > sizeof(unsigned);
  static constexpr std::size_t staged_bytes = by_origin ? std::max(sizeof(key), Items::value_bytes) : 0;

  struct header {
    warp_slots<ordinal> lows;
    warp_slots<ordinal> highs;
    warp_slots<ordinal> varying;  // not one of those, which a slow warp may still be reading
    warp_slots<unsigned> sums;
    warp_slots<unsigned> first_ties;
    alignas(widest_access) piece next;  // which would otherwise be spilled from registers
  };

 public:
  static constexpr std::size_t shared_bytes(int threads) {
    return sizeof(header) + threads * rows * staged_bytes + word_sorter::padded(threads * rows) * sizeof(unsigned);
  }

  __device__ leaf_sorter(const Items& items, piece leaf)
      : items_(items),
        leaf_(leaf),
        share_(leaf.count()),
        sorter_(reinterpret_cast<unsigned*>(staged<unsigned char>() + thread_count() * rows * staged_bytes),
                dynamic_shared<header>().sums, leaf.count()) {}

  // `next` is the block's next leaf, which may be empty.
  __device__ void run(piece next) const {
    key keys[rows];
    share_.load(items_.keys.at(leaf_), keys);
    __syncthreads();  // the block's last leaf may still be in shared memory
    sorter_.clear_counters();
    if (my_thread() == 0) dynamic_shared<header>().next = next;
    if constexpr (by_origin) share_.store(staged<key>(), [&](int k) { return keys[k]; });

    ordinal places[rows];
    interval<ordinal> range;
#pragma unroll
    for (int k = 0; k < rows; ++k) places[k] = items_.order(keys[k]);
    share_.for_present([&](int k) { range.include(places[k]); });
    range = device::block_hull(range, dynamic_shared<header>().lows, dynamic_shared<header>().highs);
    const auto cut = even_cut<ordinal>::of(range, word_sorter::bins());

    word_sorter::words words;
#pragma unroll
    for (int k = 0; k < rows; ++k) {
      words[k] = (cut.fraction(places[k] - range.low) & ~origin_mask()) | (by_origin ? share_.index(k) : 0);
    }
    share_.set_missing(words, word_sorter::missing);
    if (range.span() != 0 && !leaf_.settled()) {
      const bool sorted = sort_by_bins(words, cut);
      sorter_.load(words);
      if (!sorted) sort_by_digits(words, range.low);
    } else if (!leaf_.in_spare()) {
      return;
    }
    write_home(words, cut);
  }

  __device__ static piece next_leaf() { return dynamic_shared<header>().next; }

 private:
  __device__ static int origin_bits() { return width_of<unsigned> - leading_zeros(blockDim.x * rows - 1); }
  __device__ static unsigned origin_mask() { return by_origin ? (1U << origin_bits()) - 1 : 0; }

  template <class T>
  __device__ static T* staged() {
    return reinterpret_cast<T*>(&dynamic_shared<header>() + 1);
  }

  // Any sooner, and L2 would drop some of it before it is read.
  __device__ void prefetch() const {
    if (my_thread() != thread_count() - 1) return;
    if constexpr (Items::has_values) items_.values.prefetch(leaf_);
    items_.keys.prefetch(next_leaf());
  }

  [[nodiscard]] __device__ ordinal place_of(unsigned word) const {
    return items_.order(staged<key>()[word & origin_mask()]);
  }

  __device__ bool sort_by_bins(const word_sorter::words& words, even_cut<ordinal> cut) const {
    // Without stability, a crowded bin may well hold just one key many times, and be in order already. With it, one
    // pass by digit is the quickest way to sort few different keys.
    const bool grouped =
        (!Items::stable || cut.high - cut.low >= radix) &&
        sorter_.group_by_bin(words, cut, leaf_tuning::uneven, Items::stable ? leaf_tuning::crowd : ~0U);
    prefetch();
    if (!grouped) return false;
    if (!sorter_.smooth(Items::stable ? ~0U : ~origin_mask(), leaf_tuning::most_smoothing_rounds)) return false;
    if constexpr (by_origin) {
      if (width_of<ordinal> - cut.headroom > width_of<unsigned> - origin_bits()) return break_ties();
    }
    return true;
  }

  // Neighbours *tie* if their words had no room for the bits in which they differ. Bit k of a mask of ties stands for
  // word k of a thread's run and the word before it.
  [[nodiscard]] __device__ bool break_ties() const {
    const unsigned ties = sorter_.pairs_within(origin_mask());
    warp_slots<unsigned>& first_ties = dynamic_shared<header>().first_ties;
    if (my_lane() == 0) first_ties[my_warp()] = ties;
    const unsigned twos = ties & ties >> 1;
    const unsigned fours = twos & twos >> 2;
    if (block_any((fours & fours >> 4) != 0)) return break_long_ties(ties);

    // No chain of ties spans a whole run, so the thread that has its start can sort it alone.
    unsigned next = shuffle_down(ties, 1);
    if (my_lane() == warp_size - 1) next = my_warp() + 1 < warp_count() ? first_ties[my_warp() + 1] : 0;
    const auto without_first_chain = [](unsigned mask) { return mask & (mask + 1); };
    sort_chains(without_first_chain(ties) | (next ^ without_first_chain(next)) << rows);
    __syncthreads();
    return true;
  }

  // Even and odd pairs swap in turn. Long chains are mostly copies of one key, which need no swap, so a pair is
  // compared again only after a swap beside it, or if that could have been another thread's.
  [[nodiscard]] __device__ bool break_long_ties(unsigned ties) const {
    const auto beside = [](unsigned swaps) { return swaps << 1 | swaps >> 1 | 1 | 1 << (rows - 1); };
    unsigned unsure = ties;
#pragma unroll 1
    for (int round = 0; round < leaf_tuning::most_tie_rounds; ++round) {
      unsure |= beside(sort_chains(ties & unsure & 0x5555));
      __syncthreads();
      const unsigned swaps = sort_chains(ties & unsure & 0xaaaa);
      const int busy = block_count_if(swaps != 0);
      if (busy == 0) return true;
      if (round > 0 && busy * 100 > thread_count() * leaf_tuning::most_busy_percent) return false;
      unsure = beside(swaps);
    }
    return false;
  }

  // By insertion. Returns the pairs that swapped.
  __device__ unsigned sort_chains(unsigned ties) const {  // NOLINT(modernize-use-nodiscard)
    unsigned swaps = 0;
    for (unsigned pending = ties; pending != 0;) {
      const int k = __ffs(static_cast<int>(pending)) - 1;
      pending &= pending - 1;
      const int i = my_thread() * rows + k;
      const unsigned left = sorter_[i - 1];
      const unsigned right = sorter_[i];
      if (place_of(left) <= place_of(right)) continue;
      sorter_[i - 1] = right;
      sorter_[i] = left;
      swaps |= 1U << k;
      pending |= ties & (1U << k) >> 1;
    }
    return swaps;
  }

  __device__ void sort_by_digits(word_sorter::words& words, ordinal low) const {
    const auto offset_of = [&](unsigned word) -> ordinal { return by_origin ? place_of(word) - low : word; };
    if constexpr (by_origin) {
#pragma unroll
      for (int k = 0; k < rows; ++k) words[k] = share_.index(k);
      share_.set_missing(words, word_sorter::missing);
    }
    ordinal varying = 0;
    share_.for_present([&](int k) { varying |= offset_of(words[k]); });
    varying = device::block_or(varying, dynamic_shared<header>().varying);

    const unsigned last = static_cast<unsigned>(leaf_.count()) - 1;
#pragma unroll 1
    while (varying != 0) {
      const int shift = width_of<ordinal> - 1 - device::leading_zeros(varying & -varying);
      sorter_.clear_counters();
      __syncthreads();
      sorter_.group_by_digit(words, [&](unsigned word) {
        return static_cast<unsigned>(offset_of(by_origin ? min(word, last) : word) >> shift) % radix;
      });
      varying &= ~(ordinal{radix - 1} << shift);
      sorter_.load(words);
      __syncthreads();
    }
  }

  __device__ void write_home(const word_sorter::words& words, const even_cut<ordinal>& cut) const {
    key* keys = items_.keys.home + leaf_.begin();
    [[maybe_unused]] value values[rows];
    if constexpr (Items::has_values) share_.load(items_.values.at(leaf_), values);
    if constexpr (by_origin) {
      share_.store(keys, [&](int k) { return staged<key>()[words[k] & origin_mask()]; });
    } else {
      share_.store(keys, [&](int k) { return items_.order.key_at(cut.low + (words[k] >> cut.headroom)); });
    }
    if constexpr (Items::has_values) {
      __syncthreads();  // the values take the keys' place
      share_.store(staged<value>(), [&](int k) { return values[k]; });
      __syncthreads();
      share_.store(items_.values.home + leaf_.begin(),
                   [&](int k) { return staged<value>()[words[k] & origin_mask()]; });
    }
  }

  const Items& items_;
  piece leaf_;
  thread_share<rows> share_;
  word_sorter sorter_;
};

}  // namespace weft::detail::device
