// The state of the LSD radix sort, and the digit that each of its passes sorts by.
#pragma once

#include <cstdint>
#include <weft/detail/core/key_order.hpp>
#include <weft/detail/cuda/runtime/launch.cuh>
#include <weft/detail/cuda/sort/items.cuh>
#include <weft/detail/cuda/sort/job_queue.cuh>
#include <weft/detail/cuda/sort/ranking.cuh>

namespace weft::detail::device {

// The launch before the sort zeroes these counters.
struct lsd_progress {
  unsigned is_chosen;  // if it is a fallback
  phase jobs;
  unsigned findings;   // of the first count: bit p says that p passes are needed, and bit 0 that the keys are unsorted
  unsigned best_turn;  // the high half counts the samples that it saves from deferral, and the low half those after it
};

// What a tile of a pass in place has left in the spare buffer.
struct deferred_items {
  int first;
  int last;
  int aligned_first;  // where a block starts, so that its stores are aligned
};

// The parameters of the kernel.
template <class Items>
struct lsd_state {
  using Tuning = typename Items::tuning::lsd_sort;
  static constexpr int rows = Items::bytes > 12  ? Tuning::items_per_thread_16_bytes
                              : Items::bytes > 8 ? Tuning::items_per_thread_9_to_12_bytes
                                                 : Tuning::items_per_thread;

  Items items;
  length n;
  int max_passes;
  int bits_per_pass;
  unsigned tile;
  unsigned staged_items;     // a tile and its padding
  unsigned tiles_per_count;  // in one job of counting; a power of two
  unsigned staging;          // where a tile's values, and then its keys, begin in shared memory
  unsigned blocks;           // any further blocks exit
  bool is_fallback;          // the MSD sort's first launch chooses between the two
  bool fills_keys;           // a byte that is compared whole follows from the counts, and need not be scattered
  bool may_turn;             // in a pass in place; deferral is cheap while the items fit in L2
  bool scans_counts;         // otherwise tiles are few, and each block adds up the counts that it needs

  lsd_progress* progress;
  // The count of each digit in each tile. Counts that are scanned have a row for each digit, and become its exclusive
  // sums. The others have a row for each two tiles, which share the halves of a word.
  unsigned* counts;
  unsigned row_length;  // if they are scanned
  unsigned* is_loaded;  // for each tile of a pass in place
  deferred_items* deferred;
};

// The start of a block's shared memory. Its counters follow.
struct alignas(128) lsd_shared {
  static constexpr int counters_per_thread = 12;  // enough for a counter for each digit and warp

  unsigned offsets[radix];  // from an item's slot in its tile to its position in the output, for each digit
  warp_slots<unsigned> sums[2];
  int first_deferred;
  int last_deferred;

  __device__ static lsd_shared& get() { return dynamic_shared<lsd_shared>(); }
  __device__ static unsigned* counters() { return reinterpret_cast<unsigned*>(&get() + 1); }

  __device__ static void clear_counters(int count) {
    blocked_counters<whole_block, counters_per_thread>(counters(), count).clear();
  }

  static constexpr std::int64_t bytes_with_counters(int threads) {
    const int used = radix * counters_per_digit(threads / warp_size);
    constexpr std::int64_t word = sizeof(unsigned);
    return std::int64_t{sizeof(lsd_shared)} + round_up(round_up(used, counters_per_thread) * word, alignof(lsd_shared));
  }
};

// The items alternate between the buffers. If the number of passes is odd, the first works in place.
template <class Items>
struct lsd_pass {
  const lsd_state<Items>& state;
  unsigned n;
  unsigned tiles;
  int index = 0;
  int passes = 1;  // until the first count has found how many are needed
  unsigned turn = tiles;

  // The scatter takes the tiles before `turn` in ascending order, and then the others from the end. This maps a job to
  // its tile, and a tile to its job.
  [[nodiscard]] __device__ unsigned in_order(unsigned i) const { return i < turn ? i : tiles - 1 - (i - turn); }

  [[nodiscard]] __device__ bool to_spare() const { return (passes - index) % 2 == 0; }
  [[nodiscard]] __device__ bool from_spare() const { return index > 0 && !to_spare(); }
  [[nodiscard]] __device__ bool is_in_place() const { return index == 0 && !to_spare(); }
  [[nodiscard]] __device__ int ways() const { return min(1 << state.bits_per_pass, radix); }
  [[nodiscard]] __device__ int size_of(unsigned tile) const { return min(n - tile * state.tile, state.tile); }

  [[nodiscard]] __device__ unsigned digit_of(typename Items::key key) const {
    const int shift = state.items.unused_bits + index * state.bits_per_pass;
    const auto& order = state.items.order;
    const unsigned mask = static_cast<unsigned>(order.mask >> shift) & (ways() - 1);
    if constexpr (Items::has_reals) return static_cast<unsigned>(order(key) >> shift) & mask;
    // Shifting first leaves two instructions for each key, where the compiler would use four.
    return xor_and(static_cast<unsigned>(key >> shift), static_cast<unsigned>(order.xor_mask >> shift), mask);
  }

  template <class T>
  [[nodiscard]] __device__ const T* input(const double_buffer<T>& buffers, unsigned tile) const {
    return buffers.select(from_spare()) + tile * state.tile;
  }
};

}  // namespace weft::detail::device
