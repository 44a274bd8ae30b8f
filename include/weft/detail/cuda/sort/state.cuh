// The state of the MSD radix sort. docs/sorting.md explains its words: segment, tile, run, leaf and level.
#pragma once

#include <cstddef>
#include <cstdint>
#include <weft/detail/core/key_order.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/runtime/launch.cuh>
#include <weft/detail/cuda/sort/items.cuh>
#include <weft/detail/cuda/sort/job_queue.cuh>
#include <weft/detail/cuda/sort/lsd_state.cuh>
#include <weft/detail/cuda/sort/shared_memory.cuh>

namespace weft::detail::device {

// Where a range's items are now: one run in each of several consecutive tiles of the level before.
struct run_list {
  std::int64_t origin;  // the position of the first tile, or the ordered bits that `task::fill` writes
  unsigned starts;      // where the run table lists the runs' starts within their tiles, and their ends
  unsigned ends;
  int tiles;              // 0 if the items lie together, from `origin` on
  std::uint16_t skipped;  // items at the front of the first run that belong to another job
  bool in_spare;
};

enum class task : std::uint8_t {
  none,
  partition,  // order the items by digit
  sort,       // sort them fully, as a leaf
  copy,       // move them, since their order is final
  fill,       // write copies of one key
  count,      // add them to a counting sort of their segment, which one block runs
};

// What one block does in one step.
struct alignas(16) tile_job {
  run_list source;
  std::int64_t begin;  // where the items go
  unsigned segment;    // for `partition` and `count`: the segment's index, and the tile's index in it
  int tile;
  int count;
  task what;
  bool to_spare;
  std::uint16_t padding = 0;  // a job is loaded as whole words, and initcheck reports any byte that was not written
};

// A pass has up to `radix` ways, or up to this many where that saves a pass.
inline constexpr int most_ways = 2 * radix;

enum class classifier_kind : std::uint8_t { linear, cdf, tree };

// What the sample decides about a segment's partition.
template <class Bits>
struct alignas(16) partition_plan {
  linear_classifier<Bits> linear;
  unsigned equality_buckets[most_ways / warp_size];  // a bit for each bucket that can hold only one value of key
  unsigned first_bucket;                             // in `sort_state`'s arrays of buckets
  unsigned run_table;                                // its row d has the start of digit d's run in each tile
  unsigned second_job;                               // where the later jobs of a counting sort are listed
  int tiles;
  std::uint16_t ways;
  std::uint16_t table_bytes;  // of the classifier
  std::uint8_t tree_depth;
  classifier_kind kind;
  bool to_spare;
  bool counts_suffice;  // a tile need not be written if each of its keys is in an equality bucket

  [[nodiscard]] __device__ bool is_equality(unsigned digit) const {
    return (equality_buckets[digit / warp_size] >> digit % warp_size & 1) != 0;
  }
};

template <class Bits>
struct segment {
  partition_plan<Bits> plan;
  run_list source;
  std::int64_t begin;
  std::int64_t count;
  Bits low;  // no key lies outside these two
  Bits high;
  unsigned first_job;
  int first_tile;  // of those that this entry lists, if the segment is finished
  task what;
  bool is_smooth;  // its keys lie as densely as those of both neighbouring buckets

  [[nodiscard]] __device__ interval<Bits> bounds() const { return {low, high}; }
};

struct alignas(16) level_state {
  unsigned segments;
  unsigned partition_jobs;
  unsigned final_jobs;
  unsigned counting_jobs;      // these follow the partition jobs, and have no tickets
  unsigned any_ends_in_spare;  // the next level must then copy those jobs' results back
  unsigned buckets;
  unsigned run_table_entries;
  unsigned looks_sorted;  // only the first level checks the whole input's order
  unsigned is_unsorted;
  std::int64_t items;  // of the whole input, on the first level
  phase planning;
  phase checking;
  phase working;
  phase assigning;
};

// A segment has at most this many buckets for each full tile, so that its tables stay small beside its items. A whole
// input of 8-bit keys may have one for each key.
inline constexpr int max_ways_per_tile = 8;
// If counts suffice, each bucket becomes a job. That is allowed for up to this many buckets for each full tile.
inline constexpr int max_filled_ways_per_tile = 4;
inline constexpr int table_words_per_way = 8;
inline constexpr int max_table_words = radix * table_words_per_way;
// A finished segment has an entry for each so many tiles, so that several blocks list its jobs.
inline constexpr int tiles_per_plan = 512;

// The parameters of the kernel.
template <class Items>
struct sort_state {
  using ordered_bits = typename Items::ordered_bits;
  using segment_type = segment<ordered_bits>;

  // After the sampled levels, the linear classifier resolves over two bits in each. A few more levels finish.
  static constexpr int max_levels =
      Items::tuning::radix_partition::max_sampled_levels + width_of<typename Items::key> / 2 + 4;

  Items items;
  int max_ways;
  int tile;
  int leaf_capacity;
  int leaf_target;          // small buckets join into leaves of up to this many items
  int columns;              // the partition's counters for each digit
  int max_counted;          // the most items that one block sorts by counting
  std::int64_t prefetched;  // items at the front of the input
  bool is_one_segment;
  bool is_long;            // for the choice of method
  lsd_progress* fallback;  // of the LSD sort, in a first launch that may choose it
  wanted_positions wanted;

  // Where the arrays whose size depends on the block's begin in shared memory.
  unsigned partition_staging;
  unsigned partition_table;
  unsigned job_slots;
  unsigned job_slot_bytes;

  // A level reads what the one before it left, so the pairs alternate.
  level_state* levels;
  segment_type* segments[2];
  tile_job* partition_jobs;
  tile_job* final_jobs[2];
  std::uint16_t* run_tables;
  unsigned entries_per_level;

  // For each bucket of the current level
  ordered_bits* splitters;  // the smallest ordered bits that it can hold
  unsigned long long* totals;
  unsigned* classifier_tables;

  // Whether a level's tiles need no list, since they are the whole input's.
  [[nodiscard]] __device__ bool cuts_evenly(unsigned level) const { return is_one_segment && level == 0; }

  // A copy's tiles are aligned to its output, so its first tile is shorter by this many items.
  __device__ static int lead_of(task what, std::int64_t begin) {
    return what == task::copy ? static_cast<int>(begin & (warp_size - 1)) : 0;
  }

  // Rounds up. A tile is a multiple of 128 items, so this can divide in 32 bits.
  [[nodiscard]] __device__ int tiles_before(std::int64_t item) const {
    constexpr unsigned unit = 128;
    const auto units = static_cast<unsigned>(static_cast<std::uint64_t>(item + tile - 1) / unit);
    return static_cast<int>(units / (static_cast<unsigned>(tile) / unit));
  }

  [[nodiscard]] __device__ int tiles_of(task what, std::int64_t begin, std::int64_t count) const {
    return tiles_before(count + lead_of(what, begin));
  }

  // The ordered bits that a bucket can hold. The bucket must not be empty.
  [[nodiscard]] __device__ interval<ordered_bits> bounds_of(const segment_type& parent, int digit) const {
    const ordered_bits* first = splitters + parent.plan.first_bucket + digit;
    return {first[0], digit + 1 < parent.plan.ways ? first[1] - 1 : parent.high};
  }

  // Enters a range of the input, which is too long for a leaf, as a segment of the first level.
  __device__ void enter(unsigned index, std::int64_t begin, std::int64_t count, unsigned first_job) const {
    segments[0][index] = {.source = {.origin = begin},
                          .begin = begin,
                          .count = count,
                          .high = items.order.mask >> items.unused_bits,
                          .first_job = first_job,
                          .what = task::partition};
  }
};

}  // namespace weft::detail::device
