// The state of the MSD radix partition. A *segment* is a range of items that is too long for a leaf, and a pass
// partitions it into up to `Ways` buckets. Buckets that are still too long become segments of a later pass.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/sort/classifiers.cuh>
#include <weft/detail/cuda/sort/items.cuh>
#include <weft/detail/cuda/sort/leaf_lists.cuh>

namespace weft::detail::device {

// The kernel is built around this block: each thread owns two cells of the CDF table, and at most one digit.
inline constexpr int partition_threads = 1024;
inline constexpr int partition_warps = partition_threads / warp_size;

// A *wide* partition saves a pass when there are more than `radix * radix` leaves. Far below that, its larger tables
// only slow the sort. Its tiles are laid out for this much shared memory, and a GPU with less does not use it.
inline constexpr int wide_ways = 2 * radix;
inline constexpr int wide_shared_bytes = 227 * 1024;

template <class Bits>
struct segment {
  std::int64_t begin;
  std::int64_t count;
  interval<Bits> bounds;  // no key lies outside
  int depth;
  bool in_spare;
};

enum class classifier_kind : std::uint8_t { linear, cdf, splitters };
enum class tile_task : std::uint8_t { stay, scatter, fill, count_and_scatter };

// What a pass decides for one segment.
template <class Bits, int Ways>
struct segment_plan {
  segment<Bits> input;
  linear_classifier<Bits> linear;
  classifier_kind kind;
  tile_task task;
  int last_digit;
  int chunks;
  int first_tile;
  int tiles;
  Bits splitters[Ways];       // the smallest ordered bits that each bucket can hold
  std::int64_t starts[Ways];  // the position of each bucket in the output
  std::uint16_t cdf_values[cdf_table::cells + 1];

  // The largest ordered bits that a bucket can hold. The bucket must not be empty.
  [[nodiscard]] __device__ Bits last_of(int digit) const {
    return digit >= last_digit ? input.bounds.high : splitters[digit + 1] - 1;
  }
};

// In the upsweep, a block takes a *chunk* of a segment, which is a few tiles. In the scatter, it takes one tile.
struct alignas(16) chunk_job {
  item_span extent;
  int plan;
  int earlier_chunks;
  int first_tile;
};

struct alignas(16) tile_job {
  item_span extent;
  int plan;
  int previous_chunk : 31;  // -1 in a segment's first chunk
  unsigned leads_chunk : 1;
};

// Blocks claim a phase's jobs from an atomic ticket counter, and count the jobs that they finish.
struct phase {
  unsigned tickets;
  unsigned finished;
};

// How many segments were taken from the queue before this pass, and how many were put in it.
struct queue_progress {
  int pass;
  unsigned taken;
  unsigned queued;
};

struct pass_state {
  phase sampling;
  phase counting;
  phase scattering;
  unsigned chunks;
  unsigned tiles;
  unsigned new_segments;
};

template <class Items, int Ways, std::size_t SharedBudget>
struct partition_job {
  using items_type = Items;
  using tuning = typename Items::tuning::radix_partition;
  using ordered_bits = typename Items::ordered_bits;
  static constexpr int ways = Ways;
  // A wide partition writes short runs, so it makes its tiles larger: keys and values use the same shared memory, one
  // after the other.
  static constexpr bool time_sliced = Items::has_values && Ways != radix;
  static constexpr std::size_t key_bytes = sizeof(typename Items::key);
  static constexpr std::size_t item_bytes =
      time_sliced ? std::max(key_bytes, Items::value_bytes) : key_bytes + Items::value_bytes;

  // A tile is a whole number of batches, and `SharedBudget` has room for one batch beside the block's tables.
  static constexpr std::size_t table_bytes = std::size_t{Ways == radix ? 32 : 54} * 1024;
  static constexpr std::size_t budget_items = (SharedBudget - table_bytes) / item_bytes;
  static constexpr std::size_t max_rows = sizeof(ordered_bits) == 4 && item_bytes <= (Ways == radix ? 8 : 4)
                                              ? tuning::small_items_per_thread
                                              : tuning::large_items_per_thread;
  static constexpr int rows = static_cast<int>(std::bit_floor(std::min(max_rows, budget_items / partition_threads)));
  static constexpr int batch = rows * partition_threads;
  static constexpr int max_slots = 56 * 1024;  // a slot's index must fit 16 bits
  static constexpr int max_tile_items = time_sliced ? budget_items / batch * batch : max_slots;

  Items items;
  int tile;
  int max_tile;  // the tile that shared memory is sized for
  int tiles_per_chunk;
  int max_peers;      // a segment of at most this many tiles skips the upsweep
  int leaf_capacity;  // the items in a leaf of the largest size
  int max_leaf_size;
  int joined_size;
  int leaf_target;  // small buckets join into leaves of up to this many items
  int max_plans;
  unsigned narrow_counters;  // a narrow segment spans fewer values than this
  int max_narrow_keys;       // a narrow segment has at most this many keys
  unsigned queue_capacity;
  wanted_positions wanted;

  unsigned* first_segments;  // how many segments the queue holds at the start
  pass_state* passes;
  std::uint64_t* look_back_status;
  segment<ordered_bits>* queue;  // a ring buffer
  segment_plan<ordered_bits, Ways>* plans;
  chunk_job* chunk_jobs;
  tile_job* tile_jobs;
  unsigned* tile_counts;
  leaf_lists leaves;

  [[nodiscard]] __device__ const leaf_list& joined_leaves() const { return leaves.by_size[joined_size]; }

  // The fewest buckets of equal width that reduce `count` items to leaves in one pass, or else in two. Each further
  // bucket shortens the runs that tiles write.
  [[nodiscard]] __device__ int buckets_for(std::int64_t count) const {
    const float full_leaves = static_cast<float>(count) / static_cast<float>(leaf_capacity);
    const float wanted_leaves = full_leaves * (100.0F / tuning::leaf_fill_percent);
    return clamp(static_cast<int>(full_leaves <= Ways ? wanted_leaves : sqrtf(wanted_leaves)) + 1, radix, Ways);
  }

  // A tile's row of counts. After an upsweep, it is the histogram of the tile's chunk up to and including that tile.
  // Otherwise it is the histogram that the tile published to its peers.
  [[nodiscard]] __device__ unsigned* counts_of(int tile) const { return tile_counts + std::int64_t{tile} * Ways; }
};

template <class Bits, int Ways>
union classifier_shared {
  cdf_table cdf;
  splitter_tree<Bits, Ways> tree;
};

// Gives keys their digits, by the classifier that a segment's plan chose.
template <class Bits, int Ways>
class classifier {
 public:
  // Loads the tables into shared memory. A barrier must follow.
  __device__ classifier(const segment_plan<Bits, Ways>& plan, classifier_shared<Bits, Ways>& shared)
      : linear_(plan.linear), kind_(plan.kind), shared_(shared) {
    if (kind_ == classifier_kind::splitters && volatile_thread_id() < Ways)
      shared.tree.set(volatile_thread_id(), plan.splitters[volatile_thread_id()]);
    if (kind_ != classifier_kind::cdf) return;
#pragma unroll
    for (int first = 0; first < cdf_table::cells; first += partition_threads) {
      const int cell = first + volatile_thread_id();
      shared.cdf.set(cell, plan.cdf_values[cell], plan.cdf_values[cell + 1]);
    }
  }

  template <class Order, class Key, int Rows>
  __device__ void operator()(const Order& order, const Key (&keys)[Rows], unsigned (&digits)[Rows]) const {
    const auto classify = [&](auto digit_of) {
#pragma unroll
      for (int k = 0; k < Rows; ++k) digits[k] = digit_of(order(keys[k]));
    };
    if (kind_ == classifier_kind::linear) {
      classify([&](Bits ordered) { return linear_(ordered); });
    } else if (kind_ == classifier_kind::cdf) {
      classify([&](Bits ordered) { return shared_.cdf.template digit_at<Ways>(linear_.fraction_at(ordered)); });
    } else {
      classify([&](Bits ordered) { return shared_.tree(ordered); });
    }
  }

 private:
  linear_classifier<Bits> linear_;
  classifier_kind kind_;
  const classifier_shared<Bits, Ways>& shared_;
};

}  // namespace weft::detail::device
