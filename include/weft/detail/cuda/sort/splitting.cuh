// The state of splitting *segments*, runs of items too long for a leaf, into up to `Ways` buckets each. Buckets
// that are still too long become segments of a later round.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/sort/digits.cuh>
#include <weft/detail/cuda/sort/items.cuh>
#include <weft/detail/cuda/sort/leaf_lists.cuh>

namespace weft::detail::device {

// Measured on an H100 80GB HBM3. Each end of a run that a tile writes costs L2 about as much as 100 bytes do, so one
// block takes a whole processor, and makes its tiles as large as it can.
struct split_tuning {
  static constexpr int threads = 1024;
  static constexpr int warps = threads / warp_size;
  static constexpr int most_tile_bytes = 192 * 1024;
  static constexpr int most_tile_items = 56 * 1024;  // slots must fit 16 bits
  static constexpr int most_tiles_per_chunk = 8;
  static constexpr int sibling_percent = 55;   // of the blocks; with more, the first would wait for the last to start
  static constexpr int most_polls = 48;        // for a sibling's counts
  static constexpr int long_run_in_means = 4;  // a run of more than this many times the mean needs several warps
  static constexpr int more_samples_per_thread = 4;
  static constexpr int longest_lightly_sampled = 200'000;
  static constexpr int sampled_depth = 5;    // deeper segments are cut evenly, which bounds the depth whatever the keys
  static constexpr int narrow_percent = 70;  // of a block's share of all keys; others would wait for a longer segment
  static constexpr int narrow_prefetch = 48 * 1024;
  static constexpr int narrow_group_work = 96;  // a group of counters takes as long as writing this many keys

  // A *wide* split saves a round past `radix * radix` leaves. Far below that, its larger tables only slow it.
  static constexpr int wide_ways = 2 * radix;
  static constexpr int wide_shared_bytes = 227 * 1024;
  static constexpr int leaf_fill_percent = 95;  // the rest is for buckets that come out larger than planned
};

template <class Ordinal>
struct segment {
  std::int64_t begin;
  std::int64_t count;
  interval<Ordinal> bounds;  // no key lies outside
  int depth;
  bool in_spare;
};

enum class cut_kind : std::uint8_t { even, curve, splitters };
enum class tile_task : std::uint8_t { stay, move, fill, count_and_move };

// What a round decides for one segment.
template <class Ordinal, int Ways>
struct segment_plan {
  segment<Ordinal> whole;
  even_cut<Ordinal> cut;
  cut_kind kind;
  tile_task task;
  int last_digit;
  int chunks;
  int first_tile;
  int tiles;
  Ordinal firsts[Ways];       // each bucket's least possible ordinal
  std::int64_t starts[Ways];  // where each bucket goes
  std::uint16_t shares_before[share_curve::cells + 1];

  // The greatest ordinal that a bucket with any keys can hold.
  [[nodiscard]] __device__ Ordinal last_of(int digit) const {
    return digit >= last_digit ? whole.bounds.high : firsts[digit + 1] - 1;
  }
};

// A block counts a *chunk* of a segment, which is a few tiles, and moves a *tile*.
struct alignas(16) chunk_job {
  piece where;
  int plan;
  int earlier_chunks;
  int first_tile;
};

struct alignas(16) tile_job {
  piece where;
  int plan;
  int previous_chunk : 31;  // or -1
  unsigned leads_chunk : 1;
};

// Blocks take a phase's jobs by ticket, and count those that they finish.
struct phase {
  unsigned tickets;
  unsigned finished;
};

// The segments that were taken from the queue before this round, and those that were put in it.
struct queue_progress {
  int round;
  unsigned taken;
  unsigned queued;
};

struct round_state {
  phase surveying;
  phase counting;
  phase moving;
  unsigned chunks;
  unsigned tiles;
  unsigned new_segments;
};

template <class Items, int Ways, std::size_t SharedBudget>
struct split_job {
  using items_type = Items;
  using ordinal = typename Items::ordinal;
  static constexpr int ways = Ways;
  // A wide split has short runs, so it makes its tiles larger: keys and values take turns in shared memory.
  static constexpr bool takes_turns = Items::has_values && Ways != radix;
  static constexpr std::size_t key_bytes = sizeof(typename Items::key);
  static constexpr std::size_t item_bytes =
      takes_turns ? std::max(key_bytes, Items::value_bytes) : key_bytes + Items::value_bytes;

  // A tile is whole batches, and `SharedBudget` has room for one beside the block's tables.
  static constexpr std::size_t table_bytes = std::size_t{Ways == radix ? 32 : 54} * 1024;
  static constexpr std::size_t budget_items = (SharedBudget - table_bytes) / item_bytes;
  static constexpr std::size_t most_rows = sizeof(ordinal) == 4 && item_bytes <= (Ways == radix ? 8 : 4) ? 8 : 4;
  static constexpr int rows =
      static_cast<int>(std::bit_floor(std::min(most_rows, budget_items / split_tuning::threads)));
  static constexpr int batch = rows * split_tuning::threads;
  static constexpr int most_tile_items = takes_turns ? budget_items / batch * batch : split_tuning::most_tile_items;

  Items items;
  int tile;
  int largest_tile;  // what shared memory is sized for
  int tiles_per_chunk;
  int most_siblings;  // the tiles of a segment count themselves if there are no more than this
  int leaf_capacity;  // of the largest size
  int largest_size;
  int joined_size;
  int leaf_target;  // small buckets join into leaves of up to this many items
  int most_plans;
  unsigned narrow_counters;  // a narrow segment spans fewer ordinals than this,
  int longest_narrow;        // and has no more keys than this
  unsigned queue_capacity;
  wanted_positions wanted;

  unsigned* first_segments;  // how many the queue holds at the start
  round_state* rounds;
  std::uint64_t* chain_words;
  segment<ordinal>* queue;  // a ring
  segment_plan<ordinal, Ways>* plans;
  chunk_job* chunk_jobs;
  tile_job* tile_jobs;
  unsigned* tile_counts;
  leaf_lists leaves;

  [[nodiscard]] __device__ const leaf_list& joined_leaves() const { return leaves.by_size[joined_size]; }

  // The fewest even parts that bring `count` items down to leaves in one round, or else in two. Each further part
  // shortens the runs that tiles write.
  [[nodiscard]] __device__ int parts_for(std::int64_t count) const {
    const float full_leaves = static_cast<float>(count) / static_cast<float>(leaf_capacity);
    const float wanted_leaves = full_leaves * (100.0F / split_tuning::leaf_fill_percent);
    return clamp(static_cast<int>(full_leaves <= Ways ? wanted_leaves : sqrtf(wanted_leaves)) + 1, radix, Ways);
  }

  // For each digit, the keys of the tile's chunk through that tile, or what the tile published to its siblings.
  [[nodiscard]] __device__ unsigned* counts_of(int tile) const { return tile_counts + std::int64_t{tile} * Ways; }
};

template <class Ordinal, int Ways>
union classifier_shared {
  share_curve curve;
  splitter_tree<Ordinal, Ways> tree;
};

// Gives keys their digits, by the cut of a segment's plan.
template <class Ordinal, int Ways>
class classifier {
 public:
  // A barrier must follow.
  __device__ classifier(const segment_plan<Ordinal, Ways>& plan, classifier_shared<Ordinal, Ways>& shared)
      : cut_(plan.cut), kind_(plan.kind), shared_(shared) {
    if (kind_ == cut_kind::splitters && my_thread() < Ways) shared.tree.set(my_thread(), plan.firsts[my_thread()]);
    if (kind_ != cut_kind::curve) return;
#pragma unroll
    for (int first = 0; first < share_curve::cells; first += split_tuning::threads) {
      const int cell = first + my_thread();
      shared.curve.set(cell, plan.shares_before[cell], plan.shares_before[cell + 1]);
    }
  }

  template <class Order, class Key, int Rows>
  __device__ void operator()(const Order& order, const Key (&keys)[Rows], unsigned (&digits)[Rows]) const {
    const auto classify = [&](auto digit_of) {
#pragma unroll
      for (int k = 0; k < Rows; ++k) digits[k] = digit_of(order(keys[k]));
    };
    if (kind_ == cut_kind::even) {
      classify([&](Ordinal place) { return cut_(place); });
    } else if (kind_ == cut_kind::curve) {
      classify([&](Ordinal place) { return shared_.curve.template digit_at<Ways>(cut_.fraction_at(place)); });
    } else {
      classify([&](Ordinal place) { return shared_.tree(place); });
    }
  }

 private:
  even_cut<Ordinal> cut_;
  cut_kind kind_;
  const classifier_shared<Ordinal, Ways>& shared_;
};

}  // namespace weft::detail::device
