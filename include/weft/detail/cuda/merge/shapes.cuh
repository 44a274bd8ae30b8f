// Chooses the tiles of a merge or a merge sort. Their shape is an argument of the kernels, so one kernel serves short
// inputs, which need short chains of dependent steps, and long ones, which need few instructions for each item.
#pragma once

#include <cstddef>
#include <cstdint>
#include <weft/detail/cuda/collective/warp.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>
#include <weft/detail/cuda/tuning/tuning.cuh>

namespace weft::detail::device {

struct merge_shape {
  int items;
  int threads;
  int items_per_thread;  // an odd number, which avoids bank conflicts between the threads' outputs

  // A merge reads one slot past its end, and an even number keeps what follows the keys aligned.
  [[nodiscard]] __host__ __device__ int slots() const { return (items + 2) & -2; }
};

template <class Tuning, class Key, bool WithValues>
struct merge_config {
  using tuning = typename Tuning::merge;
  using key = Key;
  // A key that takes several accesses is slower to move than its index.
  static constexpr bool moves_keys = sizeof(Key) == alignof(Key) && sizeof(Key) <= tuning::max_moved_key_bytes;
  static constexpr bool with_sources = WithValues || !moves_keys;

  // Keys that stay in place are padded to an odd number of words, which spreads each member over all the banks.
  static constexpr int word_bytes = max(alignof(Key), sizeof(std::uint32_t));
  static constexpr int key_stride = moves_keys ? sizeof(Key) : round_up(sizeof(Key), word_bytes) | word_bytes;
  static constexpr int bytes_per_slot =
      (moves_keys ? 2 : 1) * key_stride + (with_sources ? 2 * sizeof(std::uint16_t) : 0);

  // A *full* tile is the most efficient one for long inputs. A *double* tile has twice its threads.
  static constexpr int min_items_per_thread = 3;
  static constexpr int max_items_per_thread =
      (clamp(tuning::bytes_per_thread / bytes_per_slot, min_items_per_thread, tuning::max_items_per_thread) - 1) | 1;
  static constexpr int threads =
      max_items_per_thread * bytes_per_slot <= tuning::bytes_per_thread ? tuning::threads : tuning::threads / 2;
  static constexpr int max_threads = 2 * threads;
  static constexpr int loads_in_flight = min(max_items_per_thread, tuning::max_loads_in_flight);

  static std::size_t shared_bytes(merge_shape shape) {
    return static_cast<std::size_t>(shape.slots()) * bytes_per_slot + 2 * sizeof(std::uint16_t) * (shape.threads + 1);
  }
};

struct merge_sort_shapes {
  merge_shape sorted;  // the first runs
  merge_shape merged;  // the tiles of the passes: the first runs, or those halved a few times
};

template <class Config>
class merge_shape_chooser {
  using tuning = typename Config::tuning;
  static constexpr int full_items = Config::threads * Config::max_items_per_thread;

  // The tile of long inputs leaves one thread spare, as a four-way merge needs, and keeps the stores aligned.
  static constexpr int long_items = (full_items - Config::max_items_per_thread) & -warp_size;

 public:
  // A merge of one tile needs no split points, which saves a launch.
  static merge_shape for_merge(std::int64_t n) {
    if (n <= largest_scale() * full_items) return shape_of(aligned(n), Config::max_threads);
    const std::int64_t share = ceil_div(n, tuning::merge_tiles_per_sm * sm_count());
    const int items = min(aligned(clamp<std::int64_t>(share, tuning::min_merge_items, long_items)), long_items);
    return shape_of(items, merging_threads(n, items));
  }

  // The sort takes as few passes as it can. While SMs are idle, a pass costs less than sorting a double tile.
  static merge_sort_shapes for_sort(std::int64_t n) {
    std::int64_t runs = 1;
    while (ceil_div(n, runs) > (runs <= sm_count() ? 1 : largest_scale()) * full_items) runs *= 4;

    // Runs are as short as those passes allow, which balances the SMs, unless there are many for each SM.
    int run = aligned(ceil_div(n, runs));
    if (runs > tuning::max_balanced_runs_per_sm * sm_count())
      run = max(run, run <= full_items ? long_items : 2 * long_items);
    const int sorting_threads = runs <= sm_count() || run > full_items ? Config::max_threads : Config::threads;

    int items = run <= full_items ? run : run / 2;
    while (items % 2 == 0 && items / 2 >= tuning::min_pass_items && ceil_div(n, items / 2) <= sm_count()) items /= 2;
    return {shape_of(run, sorting_threads), shape_of(items, merging_threads(n, items), 1)};
  }

 private:
  static int aligned(std::int64_t items) { return static_cast<int>(round_up(max<std::int64_t>(items, 1), warp_size)); }

  // 2 if a double tile leaves enough shared memory for the user's operators, and otherwise 1.
  static std::int64_t largest_scale() {
    return 2 * full_items * Config::bytes_per_slot <= shared_limit() / 4 * 3 ? 2 : 1;
  }

  // Once the SMs are busy, fewer threads with more items each spend less time on searching.
  static int merging_threads(std::int64_t n, int items) {
    const bool is_busy = ceil_div(n, items) > tuning::busy_tiles_per_sm * sm_count();
    return is_busy && items <= full_items / 2 ? Config::threads / 2 : Config::threads;
  }

  // Spreads the items over at most `threads` threads. The spare ones come on top, because each of two merges side by
  // side may end with a partly used thread.
  static merge_shape shape_of(int items, int threads, int spare_threads = 0) {
    const int per_thread = max(static_cast<int>(ceil_div(items, threads)) | 1, Config::min_items_per_thread);
    return {items, aligned(ceil_div(items, per_thread) + spare_threads), per_thread};
  }
};

}  // namespace weft::detail::device
