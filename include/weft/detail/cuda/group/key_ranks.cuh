// Puts the keys of a `key_table` in order.
#pragma once

#include <concepts>
#include <cstdint>
#include <weft/detail/core/bit_counts.hpp>
#include <weft/detail/cuda/collective/sorting_network.cuh>
#include <weft/detail/cuda/group/key_table.cuh>

namespace weft::detail::device {

// Divides a range of words into up to `count` equal cells, a power of two. Words outside it get the nearest cell.
template <std::unsigned_integral Word>
struct linear_cells {
  Word low;
  Word span;
  int shift;

  __device__ static linear_cells of(Word low, Word high, int count) {
    const int width = detail::highest_set_bit((high - low) | 1) + 1;
    return {low, high - low, max(width - (__ffs(count) - 1), 0)};
  }

  __device__ unsigned operator()(Word word) const {
    return static_cast<unsigned>(min<Word>(max(word, low) - low, span) >> shift);
  }
};

// The first word in which the table's keys differ, or else the last.
template <class Key>
__device__ int first_varying_word(const key_table<Key>& table) {
  int index = 0;
#pragma unroll 1
  for (; index + 1 < words_in<Key>; ++index) {
    bool varies = false;
    for (int i = volatile_thread_id(); i < table.size(); i += thread_count())
      varies |= detail::word_at(table[i], index) != detail::word_at(table[0], index);
    if (device::block_any(varies)) break;
  }
  return index;
}

// Calls `visit(rank, number)` for each key. A counting sort puts the keys in bins by value, and each then counts the
// smaller ones in its bin. If any bin has over `MaxBinKeys`, a bitonic sort runs instead. This overwrites the table's
// slots, and a barrier must precede it.
template <int MaxBinKeys, class Key, std::invocable<int, unsigned> Visit>
__device__ void for_each_key_by_rank(const key_table<Key>& table, Visit visit) {
  using word = decltype(detail::word_at(table[0], 0));
  __shared__ warp_slots<word> lows;
  __shared__ warp_slots<word> highs;
  const int count = table.size();
  const int bins = min(1 << (31 - ::__clz(table.capacity() + table.capacity() / 2)), 2 << (31 - ::__clz(count | 2)));
  auto* const order = reinterpret_cast<std::uint16_t*>(table.slots());
  unsigned* const bin_ends = table.slots() + table.capacity() / 2;
  const auto for_each_own = [&](int end, auto step) {
#pragma unroll 2
    for (int i = volatile_thread_id(); i < end; i += thread_count()) step(i);
  };

  const int index = device::first_varying_word(table);
  interval<word> range;
  for_each_own(count, [&](int i) { range.include(detail::word_at(table[i], index)); });
  for_each_own(bins, [&](int bin) { bin_ends[bin] = 0; });
  range = device::block_min_max(range, lows, highs);
  const auto cells = linear_cells<word>::of(range.low, range.high, bins);
  const auto bin_of = [&](unsigned number) { return cells(detail::word_at(table[number], index)); };

  bool is_crowded = false;
  for_each_own(count, [&](int i) { is_crowded |= ::atomicAdd(bin_ends + bin_of(i), 1U) >= MaxBinKeys; });
  is_crowded = device::block_any(is_crowded);
  device::block_exclusive_sum_in_place(reinterpret_cast<uint4*>(bin_ends), bins / 4);
  for_each_own(count, [&](int i) { order[::atomicAdd(bin_ends + bin_of(i), 1U)] = i; });
  __syncthreads();
  if (is_crowded) device::bitonic_sort(order, count, [&](unsigned a, unsigned b) { return table[a] < table[b]; });

#pragma unroll 1
  for (int i = volatile_thread_id(); i < count; i += thread_count()) {
    const unsigned number = order[i];
    int rank = i;
    if (!is_crowded) {
      const Key key = table[number];
      const unsigned bin = bin_of(number);
      rank = bin == 0 ? 0 : static_cast<int>(bin_ends[bin - 1]);
#pragma unroll 1
      for (unsigned other = rank, end = bin_ends[bin]; other < end; ++other) rank += table[order[other]] < key ? 1 : 0;
    }
    visit(rank, number);
  }
}

}  // namespace weft::detail::device
