// The shapes that the grouping kernels share. docs/grouping.md explains the method, and its words: frequent key,
// bucket, leaf and page.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <weft/detail/core/hashing.hpp>
#include <weft/detail/cuda/access/accessor.cuh>
#include <weft/detail/cuda/collective/warp.cuh>
#include <weft/detail/cuda/tuning/tuning.cuh>

namespace weft::detail::device {

using all_rows = repeat_view<bool>;  // the flags of a call without a filter

// A partition has a digit for each bucket, and this last one for the rows that it leaves out.
inline constexpr int group_digit_bits = 9;
inline constexpr int group_digits = 1 << group_digit_bits;
inline constexpr unsigned no_digit = group_digits - 1;

// `Stored` is an ordered key. `Value` is the accumulator, or `none`.
template <class Tuning, class Stored, class Value>
struct group_config {
  using tuning = Tuning;
  using stored_key = Stored;
  using key = std::conditional_t<sizeof(Stored) < sizeof(unsigned), unsigned, Stored>;  // which atomics can write
  using value = Value;
  static constexpr bool has_values = !std::same_as<Value, none>;
  static constexpr int value_bytes = has_values ? sizeof(Value) : 0;
  static constexpr int row_bytes = sizeof(key) + value_bytes;
  static_assert(value_bytes <= 256, "weft: the GPU groups values of at most 256 bytes; group their columns apart");

  // A tile of one row for each thread must fit in the shared memory of every GPU.
  static constexpr int threads = row_bytes <= 24    ? Tuning::threads
                                 : row_bytes <= 64  ? 512
                                 : row_bytes <= 128 ? 256
                                                    : 128;
  static constexpr int warps = threads / warp_size;
  static constexpr int batch_rows = clamp(Tuning::batch_bytes / threads / row_bytes, 1, Tuning::max_batch_rows);
  static constexpr int tile_rows =
      clamp((row_bytes <= 24 ? Tuning::tile_bytes : Tuning::wide_tile_bytes) / threads / row_bytes, 1,
            group_digits / warp_size);
  static constexpr int sorted_rows = clamp(Tuning::sorted_bytes / threads / row_bytes, 1, 8192 / threads);
  static constexpr int counted_rows = clamp<int>(Tuning::counted_bytes_per_thread / sizeof(key), 1, tile_rows);
  static constexpr int max_ways = sizeof(key) <= 16 ? no_digit : no_digit / (row_bytes <= 256 ? 4 : 8);
  static constexpr int page_rows = row_bytes <= 24 ? warp_size : 4;
};

// The rows that one thread holds.
template <class Config, int N>
struct row_batch {
  typename Config::key keys[N];
  packet<typename Config::value, N> values;
};

// What the host works out from the GPU's shared memory.
struct group_sizes {
  int table_keys;
  int table_bytes;  // with the totals
  int sampled_keys;
  int frequent_keys;
  int tile;         // a multiple of the block's size
  int sorted_rows;  // likewise, or 0 if no leaf is sorted
  int ways;
};

// A bucket's part of the scratch rows. It starts with spare pages, from `first_page` on.
struct bucket_region {
  std::int64_t first_page;
  std::int64_t first_row;
  std::int64_t rows;
};

// What the first kernel decides, and the counts that the later ones add.
template <class Config>
struct group_plan {
  int ways;
  int frequent_keys;
  bool has_small_groups;
  std::int64_t groups_per_bucket;  // an estimate, with a margin
  int chunk_words_per_warp;        // of flags
  bool has_flags;                  // otherwise all rows go to the buckets
  bool has_other_rows;
  unsigned counted_stripes;
  unsigned next_chunk;
  unsigned next_bucket;
  typename Config::key splitters[Config::max_ways];
  int frequent_before[group_digits];  // each bucket
  bucket_region buckets[group_digits];
  int largest_first[group_digits];
  std::int64_t groups[group_digits];
};

// The parameter of all the kernels.
template <class Config>
struct group_state {
  using value = typename Config::value;

  group_sizes sizes;
  salted_hash hash;
  group_plan<Config>* plan;
  typename Config::key* frequent_keys;  // rising

  // A *stripe* is one block's part of the input.
  int stripes;
  value* frequent_totals;  // for each frequent key, one from each stripe
  bool* has_frequent_total;
  unsigned* other_flags;  // a bit for each row that goes to a bucket

  // Where the rows of a stripe start in each bucket, and from there those of a chunk.
  int counting_stripes;
  std::int64_t* stripe_starts;
  unsigned* chunk_starts;

  columns<typename Config::stored_key*, value*> rows;
  std::uint32_t* pages;

  // For each tile of a bucket.
  std::uint16_t* digit_starts[2];
  unsigned* run_lists[2];
};

// The row for sample `index` of `samples`: one from each equal part, at a random place so that no period matters.
__device__ inline std::int64_t sampled_row(int index, int samples, std::int64_t rows, std::uint64_t seed) {
  const std::int64_t whole = rows / samples;
  const auto start = [&](unsigned i) { return i * whole + i * static_cast<unsigned>(rows % samples) / samples; };
  const std::int64_t first = start(index);
  return first +
         static_cast<std::int64_t>(::__umul64hi(detail::mix_bits(seed << 32 | index), start(index + 1) - first));
}

}  // namespace weft::detail::device
