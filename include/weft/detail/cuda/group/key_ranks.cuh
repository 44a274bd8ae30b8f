// Puts the keys of a `key_table` in order.
#pragma once

#include <concepts>
#include <cstdint>
#include <weft/detail/core/bit_counts.hpp>
#include <weft/detail/cuda/collective/search_merge_sort.cuh>
#include <weft/detail/cuda/group/config.cuh>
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

// A counting sort puts the keys of a table in bins, and each then counts the smaller ones in its bin. It overwrites the
// table's slots, and a barrier must precede it.
template <class Key>
class key_ranks {
  using word = decltype(detail::word_at(Key(), 0));

 public:
  __device__ explicit key_ranks(const key_table<Key>& table) : table_(table), count_(table.size()) {}

  // Calls `visit(rank, number)` for each key.
  template <int MaxBinKeys, std::invocable<int, unsigned> Visit>
  __device__ void for_each(Visit visit) const {
    int bins = min(1 << (31 - ::__clz(table_.capacity())), 2 << (31 - ::__clz(count_ | 2)));
    if (!try_to_bin_by_value<MaxBinKeys>(bins)) bins = bin_by_sample();
    device::block_exclusive_sum_in_place(reinterpret_cast<uint4*>(bin_ends()), bins / 4);
    for_each_own(count_, [&](int i) { order()[::atomicAdd(bin_ends() + bin_of()[i], 1U)] = i; });
    __syncthreads();
#pragma unroll 1
    for (int i = volatile_thread_id(); i < count_; i += thread_count()) {
      const unsigned number = order()[i];
      const Key key = table_[number];
      const unsigned bin = bin_of()[number];
      int rank = bin == 0 ? 0 : static_cast<int>(bin_ends()[bin - 1]);
#pragma unroll 1
      for (unsigned other = rank, end = bin_ends()[bin]; other < end; ++other)
        rank += table_[order()[other]] < key ? 1 : 0;
      visit(rank, number);
    }
  }

 private:
  [[nodiscard]] __device__ std::uint16_t* order() const { return reinterpret_cast<std::uint16_t*>(table_.slots()); }
  [[nodiscard]] __device__ std::uint16_t* bin_of() const { return order() + table_.capacity(); }
  [[nodiscard]] __device__ unsigned* bin_ends() const { return table_.slots() + table_.capacity(); }

  template <std::invocable<int> Step>
  __device__ static void for_each_own(int end, Step step) {
#pragma unroll 2
    for (int i = volatile_thread_id(); i < end; i += thread_count()) step(i);
  }

  // Counts the keys in equal ranges. Returns false if any has over `MaxBinKeys`.
  template <int MaxBinKeys>
  [[nodiscard]] __device__ bool try_to_bin_by_value(int bins) const {
    __shared__ warp_slots<word> lows;
    __shared__ warp_slots<word> highs;
    const int index = device::first_varying_word(table_);
    interval<word> range;
    for_each_own(count_, [&](int i) { range.include(detail::word_at(table_[i], index)); });
    for_each_own(bins, [&](int bin) { bin_ends()[bin] = 0; });
    range = device::block_min_max(range, lows, highs);
    const auto cells = linear_cells<word>::of(range.low, range.high, bins);
    bool is_crowded = false;
    for_each_own(count_, [&](int i) {
      bin_of()[i] = cells(detail::word_at(table_[i], index));
      is_crowded |= ::atomicAdd(bin_ends() + bin_of()[i], 1U) >= MaxBinKeys;
    });
    return !device::block_any(is_crowded);
  }

  // Counts the keys between those of a random sample, and returns the number of bins.
  [[nodiscard]] __device__ int bin_by_sample() const {
    const int bins = 1 << (31 - ::__clz(min(count_ / 4, thread_count())));
    const auto row = device::sampled_row(min(volatile_thread_id(), bins - 2), bins - 1, count_, table_.salt());
    std::uint16_t* const splitters = order();
    for_each_own(bins, [&](int bin) { bin_ends()[bin] = 0; });
    device::search_merge_sort(static_cast<std::uint16_t>(row), bins - 1, splitters,
                              [&](unsigned a, unsigned b) { return table_[a] < table_[b]; });
    constexpr int batch = sizeof(Key) <= sizeof(std::uint64_t) ? 4 : 1;
#pragma unroll 1
    for (int first = volatile_thread_id(); first < count_; first += batch * thread_count()) {
      Key keys[batch];
      unsigned found[batch] = {};
#pragma unroll
      for (int k = 0; k < batch; ++k) keys[k] = table_[min(first + k * thread_count(), count_ - 1)];
#pragma unroll 1
      for (unsigned step = bins / 2; step > 0; step /= 2) {
#pragma unroll
        for (int k = 0; k < batch; ++k) found[k] += keys[k] < table_[splitters[found[k] + step - 1]] ? 0 : step;
      }
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        if (first + k * thread_count() >= count_) break;
        bin_of()[first + k * thread_count()] = found[k];
        ::atomicAdd(bin_ends() + found[k], 1U);
      }
    }
    __syncthreads();
    return bins;
  }

  const key_table<Key>& table_;
  int count_;
};

template <int MaxBinKeys, class Key, std::invocable<int, unsigned> Visit>
__device__ void for_each_key_by_rank(const key_table<Key>& table, Visit visit) {
  static_assert(MaxBinKeys >= 16, "a sample needs enough keys for four bins");
  key_ranks<Key>(table).template for_each<MaxBinKeys>(visit);
}

}  // namespace weft::detail::device
