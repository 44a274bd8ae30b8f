// Every tuned number of the GPU back end, with values that work on any GPU from sm_75.
//
// No value here is a time or a size of one card. Each is a kernel's shape, or is given for one SM, in cycles, or as a
// share of L2 or of the memory's bandwidth, and the launchers scale it by the current GPU's `device_description`.
// The values were found on an H100 80GB HBM3, and are untested for speed elsewhere. scripts/tune finds better ones.
#pragma once

#include <cstddef>
#include <cstdint>

namespace weft::detail::device {

// What does the arithmetic of a tile of the multistage GEMM kernel.
enum class core_kind : std::uint8_t { fma, tensor };

// The costs of a GEMM's tile, in SM cycles. Those of the reals, the complex numbers and the half types were fitted to
// random shapes on Hopper, and the others are estimates.
struct tile_costs {
  double busy_cycles;        // for each k, of one block among many on an SM with sm_90's throughput
  double lone_cycles;        // for each k, of a block that is alone on its SM
  double fixed_cycles;       // the latency of a wave's prologue and epilogue
  double block_cycles;       // what each block of the wave adds to that
  double slow_load_penalty;  // the share by which each k takes longer if all loads are slow
};

// The same for a kernel that reads straight from global memory, but for each step of its main loop.
struct untiled_costs {
  double busy_cycles;
  double lone_cycles;
  double fixed_cycles;
  double block_cycles;
  double slow_load_penalty;
  double run_cycles;    // adds to `busy_cycles`, for each separate place at which a warp reads
  double slice_cycles;  // adds to `block_cycles`, for each doubling of the slices
  double store_cycles;  // adds to `block_cycles`, for each pass over the output by single elements
};

// `Architecture` is the oldest that a file is compiled for: 750 for sm_75.
template <int Architecture>
struct generic_tuning {
  // ---- Element-wise work, reductions, scans, searches, histograms, segments and grids

  struct map {
    static constexpr int threads = 512;
    static constexpr int large_item_threads = 128;      // for items wider than one vectorised access
    static constexpr int max_short_items_per_sm = 512;  // up to this many, each item gets a thread

    // A block takes up to this many tiles of random numbers, to share the generator's key schedule, as long as an SM
    // still gets so many blocks.
    static constexpr int max_random_tiles_per_block = 32;
    static constexpr int min_random_blocks_per_sm = 16;
  };

  struct for_each_index {
    static constexpr int threads = 256;
  };

  struct reduce {
    static constexpr int threads = 256;
    static constexpr int large_item_threads = 64;
    static constexpr int max_small_item_bytes = 64;  // larger items get `large_item_threads`

    // These limit what a thread loads before it combines anything. All must be powers of two.
    static constexpr int max_packets_in_flight = 4;
    static constexpr int max_items_in_flight = 16;
    static constexpr int cheap_operator_max_items_in_flight = 64;

    static constexpr int remainder_in_flight = 16;  // of the items after a warp's last full step, with a cheap operator
    static constexpr int max_blocks = 16384;
    static constexpr int commutative_form_max_blocks = 1024;  // most of its cost comes after a block's last step

    // Up to this many steps per warp, a single block finishes before a second kernel could start.
    static constexpr int max_single_block_steps = 2;

    // Under `weft::nested`, many threads may reduce at once, and their blocks' totals come from the small device heap.
    static constexpr int max_nested_blocks = 1024;
  };

  // The loop that `exact_sum`, `find` and `histogram` share.
  struct grid_stride_loop {
    static constexpr int max_items_per_thread = 16;       // in one tile
    static constexpr int max_scalar_loads_in_flight = 8;  // in a partial or unaligned tile
  };

  struct exact_sum {
    static constexpr int threads = 128;  // each takes 256 bytes of static shared memory for doubles
    static constexpr int max_packets_in_flight = 4;

    // The persistent blocks of an SM. A GPU whose SMs cannot hold this many gets fewer.
    static constexpr int float_blocks_per_sm = 10;
    static constexpr int double_blocks_per_sm = 6;
  };

  struct find {
    static constexpr int threads = 512;
    static constexpr int max_packets_in_flight = 4;
    static constexpr int max_lone_block_items = 4096;
    static constexpr int blocks_per_sm = 2;  // a GPU whose SMs cannot hold this many gets fewer
  };

  struct histogram {
    static constexpr int threads = 1024;
    static constexpr int max_packets_in_flight = 4;
    static constexpr int max_small_update_bytes = 8;  // larger updates have one packet in flight

    // The GPU does this many global atomics while one block counts an item.
    static constexpr int global_atomics_per_item = 50;

    // A block replicates its bins to avoid bank conflicts, if it has this many items for each copy of a bin, and up to
    // this much shared memory.
    static constexpr int min_items_per_copy = 32;
    static constexpr int max_replicated_bytes = 32768;

    static constexpr int max_bins_written_by_last_block = 2048;  // more get a kernel of their own
    // The share of a block's shared memory that the hash table takes when the bins do not fit. The rest is left to L1.
    static constexpr int hash_table_shared_percent = 50;
  };

  // The single-pass kernel, which also runs compaction, the by-key algorithms and segmented scans.
  struct scan {
    static constexpr int max_compute_warps = 16;
    static constexpr int max_tile_bytes = 73728;  // a tile is smaller where three of these do not fit in shared memory

    // This launch bound limits the registers of a thread. An SM of sm_75 has too few threads for two blocks.
    static constexpr int min_blocks_per_sm = Architecture >= 800 ? 2 : 1;
    static constexpr int max_small_item_bytes = 32;  // larger items get a launch bound of one block

    // A row is one packet for each compute lane. Tiles grow to this many rows to be the only one, or one of up to 32.
    static constexpr std::int64_t max_rows_for_one_tile = 5;
    static constexpr std::int64_t max_rows_for_one_level = 3;
    static constexpr std::int64_t items_per_lane_in_row = 4;  // a row with more counts as several

    // Blocks are persistent if the tiles make more waves than this. Otherwise each block takes one tile.
    static constexpr int persistent_above_waves = 2;
    // If one tile for each SM gave a lane more items than this, an SM gets two, and so twice the warps.
    static constexpr int max_lone_tile_items_per_lane = 16;

    // How far ahead persistent blocks prefetch, as a share of L2. If it is much further, writes evict the lines before
    // they are read.
    static constexpr int prefetch_l2_percent = 6;
    static constexpr int flagged_segments_per_thread = 8;  // in the first kernel of a segmented scan
  };

  struct compact {
    // A lane compacts this many packets per step, an odd number, if a packet has few items. Otherwise it compacts one.
    static constexpr int short_packets_per_step = 3;
    static constexpr int max_items_per_short_packet = 4;

    static constexpr int store_unroll = 4;
  };

  // The segmented scan of little data.
  struct scan_by_length {
    static constexpr int threads = 256;
    static constexpr int cheap_operator_items_per_lane = 8;  // in each step
    static constexpr int cheap_operator_blocks_per_sm = 3;   // a launch bound
    static constexpr int warp_steps = 4;       // of a short segment, and one more for each segment that an SM has
    static constexpr int max_block_steps = 4;  // of a medium one
    static constexpr std::int64_t few_segments_per_sm = 2;  // up to this many get a block rather than a second step
    static constexpr std::int64_t max_blocks_per_sm = 2;    // with those that only take parts
    static constexpr std::int64_t max_segments_per_sm = 64;
    static constexpr std::int64_t max_bytes_per_sm = 163840;          // of segments that may be skewed
    static constexpr std::int64_t max_repeated_checks_per_sm = 8192;  // segments times blocks; more get a kernel
    static constexpr std::int64_t max_parts = 4096;
  };

  struct longest_segment {
    static constexpr int threads = 1024;
  };

  struct input_prefetch {
    static constexpr std::int64_t max_bytes_per_sm = 32768;  // of those that get a block
  };

  // The merge path tiles of `segmented_reduce` and `for_each_in_segments`. A step is an item or the end of a segment.
  struct segment_tiles {
    static constexpr std::int64_t min_steps_per_tile = 1024;
    static constexpr std::int64_t max_tiles = 16384;
  };

  struct segmented_reduce {
    static constexpr int warps = 4;
    static constexpr int max_small_item_bytes = 256;  // larger items get one warp per block, to fit in shared memory
    static constexpr int min_blocks_per_sm = 8;       // the launch bound for items of up to one vectorised access

    // These limit a lane's part of a chunk.
    static constexpr int max_packets_per_lane = 4;
    static constexpr int max_items_per_lane = 16;

    // In the fix-up kernel, one lane combines up to this many partial totals of a segment, and a block reduces more.
    static constexpr int max_serial_partials = 8;
  };

  // The segmented reduction of evenly spaced or few segments.
  struct reduce_by_length {
    static constexpr int threads = 256;
    static constexpr int max_checked_segments = 8192;                  // one block checks them all
    static constexpr std::int64_t max_repeated_checks_per_sm = 16384;  // segments times blocks; more get a kernel
    // Past these sizes, segments that may be skewed or that straddle packets are left to the tiles, which balance them.
    static constexpr std::int64_t max_irregular_bytes_per_sm = 1048576;
    static constexpr std::int64_t max_straddling_bytes_per_sm = 65536;
    static constexpr int min_straddling_steps = 4;  // but not even ones that take a warp this many steps

    // The parts of long segments.
    static constexpr std::int64_t max_checks_per_sm = 32768;  // segments times parts
    static constexpr std::int64_t max_parts = 8192;
    static constexpr std::int64_t parts_per_sm = 4;  // as far as the next two allow
    static constexpr std::int64_t min_part_bytes = 32768;
    static constexpr std::int64_t max_part_bytes = 131072;
    // One block takes a whole segment of this size, or of the larger if there are enough to fill the GPU.
    static constexpr std::int64_t max_lone_whole_bytes = 131072;
    static constexpr std::int64_t max_whole_bytes = 262144;
    static constexpr std::int64_t min_whole_segments_per_sm = 2;

    // A block prefetches the start of its segment during the check, if the input or the segment is this short.
    static constexpr std::int64_t max_prefetching_bytes_per_sm = 131072;
    static constexpr std::int64_t max_prefetched_bytes = 32768;
    static constexpr int max_prefetched_steps = 4;  // of a warp that keeps its operands in order

    // A lane's items in one step of a subwarp.
    static constexpr int packets_per_lane = 2;
    static constexpr int max_items_per_lane = 16;

    // A short segment has up to this many steps, and one more for each segment that an SM has.
    static constexpr int max_steps = 2;
    static constexpr std::int64_t max_short_bytes = 16384;  // of the mean segment
    static constexpr int threads_per_sm = 256;

    // Sums of numbers, whose lanes take interleaved items.
    static constexpr int summed_packets_per_lane = 4;
    static constexpr int sum_blocks_per_sm = Architecture >= 800 ? 5 : 4;
    static constexpr int summed_segments_per_step = 4;  // that an SM has, for a short segment to get one more
    static constexpr std::int64_t min_vectorised_bytes_per_sm = 65536;  // from here, even segments keep their order
    static constexpr std::int64_t max_vectorised_bytes = 16384;         // if they are no longer than this
    static constexpr int max_mapped_items = 4;                          // even segments this short are summed by `map`
  };

  // Long, evenly spaced segments.
  struct reduce_in_parts {
    static constexpr std::int64_t min_segment_bytes = 32768;
    static constexpr std::int64_t min_bytes_per_sm = 65536;
    static constexpr std::int64_t max_whole_bytes = 65536;
    static constexpr std::int64_t part_bytes = 32768;  // of a longer segment
    static constexpr int max_serial_parts = 32;        // that one thread combines
  };

  struct for_each_in_segments {
    static constexpr int warps = 4;
    static constexpr int unroll = 4;  // for the rows of 32 items within one segment
  };

  struct for_each_cell {
    // Both must be powers of two.
    static constexpr int threads = 256;
    static constexpr int cells_per_thread = 4;
  };

  struct stencil {
    static constexpr int threads = 256;

    // The tile of output cells. It shrinks if it and its halo do not fit in shared memory.
    static constexpr int tile_rows = 32;
    static constexpr int tile_cols = 128;

    static constexpr int load_unroll = 5;  // a warp loads a row of the tile and a narrow halo in five accesses
    static constexpr int compute_unroll = 2;
  };

  // ---- Sorting, merging, sets and top-k

  // The blocks of the MSD radix sort, msd_radix_sort. Each count of items is an odd multiple of 4, up to 28. Items are
  // *wide* if a key or a value has 8 bytes.
  struct radix_sort {
    static constexpr int keys_per_thread = Architecture >= 900 ? 28 : 20;  // in a sort without values or ties to keep
    static constexpr int stable_items_per_thread = Architecture >= 800 ? 20 : 12;
    static constexpr int wide_items_per_thread = Architecture >= 800 ? 20 : 12;
    // The threads on an SM for each of those. With more, registers spill, or shared memory leaves so little L1 that too
    // few loads are in flight. Either costs a tenth of the speed.
    static constexpr int key_threads = Architecture >= 900 ? 896 : 1024;
    static constexpr int stable_threads = 896;
    static constexpr int wide_threads = 768;
    static constexpr int min_paired_threads = 320;  // consumers in each of two blocks; with fewer, an SM gets one block

    static constexpr int min_tile_warps = 4;         // a tile has at least the items of this many warps
    static constexpr int joined_leaf_percent = 125;  // small buckets join up to this share of one block's items
    static constexpr int min_joined_leaf_items = 2000;
    static constexpr int max_fitted_waves = 4;      // up to this many waves of leaves, they shrink to fill the last
    static constexpr int smooth_permille = 25;      // a bucket is smooth if its neighbours' densities differ by no more
    static constexpr int prefetch_l2_percent = 20;  // the input that is prefetched while the first pass is planned
    static constexpr int checked_keys_per_thread = 8;  // loaded at once, to see whether the input is sorted
  };

  // How that kernel plans and partitions a segment.
  struct radix_partition {
    static constexpr int counters_per_digit = 8;     // in an unstable sort; a power of two, up to 8
    static constexpr int max_counted_percent = 150;  // of one block's share of the keys, in a narrow segment
    // The largest bucket as a share of the mean, under the linear classifier and under those fitted to a sample.
    static constexpr int max_linear_percent = 110;
    static constexpr int max_fitted_percent = 150;

    // A pass before the last has this share of the ways that it needs, if its sample is even and if it is not.
    static constexpr int even_margin_percent = 150;
    static constexpr int uneven_margin_percent = 220;
    static constexpr int min_ways = 32;
    // Uneven keys get up to this many ways, if their buckets then fill so few leaves that a coarse sample plans each.
    static constexpr int max_coarse_ways = 64;
    static constexpr int max_coarse_leaves = 48;
    // How the last pass's linear buckets fill a leaf: several together or a smooth one alone, and any other alone.
    static constexpr int leaf_fill_percent = 94;
    static constexpr int lone_bucket_percent = 80;
    static constexpr int max_buckets_per_leaf = 4;

    static constexpr int max_sampled_levels = 5;  // deeper segments get the linear classifier, which bounds the depth
    static constexpr int sample_margin_gaps = 8;  // the sampled range grows by this many mean gaps between samples
    static constexpr int points_per_way = 4;      // the sampled keys from which splitters come; a power of two, from 4
    // Slack is how large a bucket may be, as a share of the mean.
    static constexpr int min_slack_percent = 160;
    static constexpr int max_bucket_percent = 75;        // of its segment, whatever the slack
    static constexpr int max_early_slack_percent = 300;  // in a pass before the last
    static constexpr int coarse_slack_deviations = 8;  // of a bucket's count in the coarse sample, which then suffices
    static constexpr int skewed_samples = 14;          // that a bucket may have by chance, beyond the least slack
  };

  // How that kernel's producer warp maps a job's runs.
  struct radix_gather {
    static constexpr int runs_per_lane = 10;  // read at once
  };

  // The LSD radix sort.
  struct lsd_sort {
    static constexpr int threads = 512;  // in the kernel of keys of up to 16 bits
    static constexpr int blocks_per_sm = Architecture >= 800 ? 2 : 1;
    // A thread's items, which are a multiple of 4, by the bytes of a key and its value. With more, registers spill.
    static constexpr int items_per_thread = 20;
    static constexpr int items_per_thread_9_to_12_bytes = 12;
    static constexpr int items_per_thread_16_bytes = 8;
    // In a pass in place, a run this long waits for a tile up to so far ahead to be loaded, rather than be deferred.
    static constexpr int min_awaited_run = 128;
    static constexpr int max_awaited_tiles = 32;
    static constexpr int min_turn_gain_percent = 6;  // of its items; a smaller gain may be the sample's noise
    static constexpr int tiles_per_fill = 4;         // of byte keys that are written from their counts

    static constexpr int min_tile_items = 1600;
    static constexpr int few_tiles = 128;            // a short input has up to this many, if they can hold it
    static constexpr int max_unscanned_tiles = 256;  // with more, a phase scans their counts
    static constexpr int max_tiles_per_count = 4;    // in one job; a power of two, up to 16

    // Which inputs it takes, whatever their keys are.
    static constexpr int max_short_items_per_sm = 3000;  // if they need three or four passes
    static constexpr int max_short_reals_per_sm = 6000;  // for which the MSD sort must fit a classifier
    // One pass in place writes short runs slowly. Past both limits, items of 8 bytes or more get the MSD sort.
    static constexpr int max_bits_in_place = 6;
    static constexpr int max_items_in_place_per_sm = 100000;
    static constexpr int min_counted_keys_per_sm = 12000;  // from this many, 16-bit keys alone get the counting sort
  };

  // The choice on the GPU between those two sorts, which the first launch makes.
  struct choose_method {
    // The most items for each SM, without values and with them. Longer inputs always get the MSD sort.
    static constexpr int max_keys_per_sm = 65000;
    static constexpr int max_pairs_per_sm = 57000;
    static constexpr int max_wide_keys_per_sm = 19000;  // of over 32 bits
    static constexpr int max_wide_pairs_per_sm = 15000;
    // Up to this many, of up to 32 bits, every repeat in the sample counts.
    static constexpr int max_short_keys_per_sm = 22000;
    static constexpr int max_short_pairs_per_sm = 12000;

    static constexpr int cell_bits = 22;
    static constexpr int max_repeats = 16;  // uniform reals give about 4
    // In a long input these do not count: a key with more repeats, and keys this close to the minimum.
    static constexpr int frequent_repeats = 4;
    static constexpr int ignored_offset_bits = 18;
    static constexpr int overfilling_key_weight = 2;
  };

  // The sort of the shortest inputs, in which each key is compared with all of its segment.
  struct rank_sort {
    static constexpr int threads = 1024;
    static constexpr std::int64_t threads_per_sm = 1024;
    static constexpr int min_keys_per_lane = 8;
    static constexpr int chunk_items = 4096;  // in shared memory; a multiple of `threads`
    static constexpr int copies_in_flight = 4;
    static constexpr int max_lone_items = 256;     // up to this many, one block sorts them in place
    static constexpr int max_narrow_items = 4096;  // with keys of 9 to 16 bits
    static constexpr int max_segmented_items = 16384;
    static constexpr int max_segments = 4096;                       // each block checks them all
    static constexpr std::int64_t max_comparisons_per_sm = 524288;  // if the segments' lengths were equal
    static constexpr std::int64_t max_even_comparisons_per_sm = 131072;
  };

  // The sort of a few tiles, by sort_leaves and merge_by_ranks.
  struct rank_merge {
    static constexpr int min_items = 11000;  // up to this many, one block sorts them
    // It takes so many items for each SM, and more for each compared byte of the key, up to four.
    static constexpr int max_items_per_sm = 170;
    static constexpr int max_items_per_sm_and_byte = 170;
    static constexpr int tiles = 16;  // unless they would be shorter than this
    static constexpr int min_tile_items = 640;
    static constexpr int searches_per_thread = 2;
  };

  // The sort of short inputs and of middling segments, sort_leaves.
  struct sort_leaves {
    static constexpr int items_per_thread = 20;  // an odd multiple of 4
    // The most threads of a block and of an SM, for keys and values of up to 4 bytes and for wider ones.
    static constexpr int threads = 1024;
    static constexpr int wide_threads = 896;
    static constexpr int max_ranked_items = 256;  // up to this many, each item's thread compares it with all others
  };

  // How both kernels sort a leaf.
  struct block_sort {
    static constexpr int bins_per_thread = 12;    // an odd multiple of 4, from 12 on
    static constexpr int crowded_percent = 240;   // of the mean, in one thread's bins; more call for finer bins
    static constexpr int overfull_percent = 600;  // in one thread's finer bins; more call for radix passes
    static constexpr int max_refinements = 3;
    static constexpr int max_wide_refinements = 6;  // for 8-byte keys
    static constexpr int max_merge_rounds = 8;
    static constexpr int max_tie_rounds = 32;
    static constexpr int max_swapping_percent = 25;  // if more threads keep swapping ties, radix passes are quicker
  };

  // The counting sort of 8-bit and 16-bit keys, histogram_keys and fill_keys.
  struct counting_sort {
    static constexpr int histogram_threads = 1024;
    static constexpr int histogram_packets_per_thread = 4;
    static constexpr int fill_threads = 256;
    static constexpr int max_fill_packets_per_thread = 8;
    static constexpr int min_fill_blocks_per_sm = 8;  // threads take fewer packets rather than leave fewer blocks
  };

  // The first step of a segmented sort, which lists the segments by length.
  struct list_segments {
    // The smaller blocks of sort_leaves. The other two have half of its most threads, and all of them.
    static constexpr int tiny_leaf_threads = 32;
    static constexpr int small_leaf_threads = 96;
    static constexpr int medium_leaf_threads = 224;
    static constexpr int max_leaves_per_sm_of_one_size = 2;   // up to this many, only the largest blocks are used
    static constexpr int max_leaves_per_sm_of_two_sizes = 8;  // and up to this many, also the small ones
    static constexpr int threads = 256;
    static constexpr int segments_per_thread = 4;
  };

  // The subwarp sort of short segments.
  struct sort_short_segments {
    static constexpr int warps = 4;
    static constexpr int items_per_thread = 8;  // a power of two
    static constexpr int max_blocks_per_sm = 64;
    // A warp takes segments with this many items in all, or up to a full round if an SM would have more warps.
    static constexpr int min_items_per_warp = 64;
    static constexpr int warps_per_sm = 32;
  };

  // Merges and the merge sort: sort_tiles, find_splits and merge_tiles.
  struct merge {
    // A full tile. Loads slow down if the tiles of an SM leave it little L1, as they do at about 200 bytes.
    static constexpr int threads = 256;
    static constexpr int bytes_per_thread = Architecture >= 800 ? 240 : 184;  // of shared memory
    static constexpr int max_items_per_thread = 23;
    static constexpr int max_moved_key_bytes = 16;  // larger keys keep their place in shared memory
    static constexpr int max_key_bytes = 64;        // larger keys are not worth moving through shared memory
    static constexpr int max_loads_in_flight = 8;   // for each thread, where cp.async cannot copy the keys

    // The tiles of shorter inputs
    static constexpr int merge_tiles_per_sm = 8;
    static constexpr int min_merge_items = 768;
    static constexpr int min_pass_items = 256;
    static constexpr int busy_tiles_per_sm = 2;
    static constexpr int max_balanced_runs_per_sm = 8;

    // The search for split points
    static constexpr int max_search_width = 128;
    static constexpr int search_work_per_sm = 1024;  // in threads times runs, of all the searches
    static constexpr int max_block_searches_per_sm = 64;
  };

  struct select_from_sets {
    static constexpr int threads = 256;
    static constexpr int bytes_per_thread = 92;
    static constexpr int blocks_per_sm = Architecture >= 800 ? 6 : 1;  // the launch bound for small keys
    static constexpr int max_small_key_bytes = 8;
  };

  // The pass of top-k over all keys, find_group_maxima.
  struct group_maxima {
    static constexpr int threads = 256;
    static constexpr int packets_per_thread = 4;  // loaded at once, for keys of up to 16 bytes
    static constexpr int min_keys_per_warp = 256;
  };

  // The passes that choose a large k of numbers.
  struct radix_select {
    static constexpr int threads = 512;
    static constexpr int blocks_per_sm = 2;
    static constexpr int digit_bits = 11;
    static constexpr int max_packets_in_flight = 4;
    static constexpr int min_keys_per_block = 2048;
    static constexpr int min_keys_per_listed_key = 32;
    static constexpr int staged_keys = 1024;  // of the list, for each block, which appends them with one atomic
  };

  // The selection of top-k, select_top_k.
  struct top_k {
    // The tournament tree
    static constexpr int max_levels = 8;
    static constexpr int max_top_level_entries = 16384;
    static constexpr int candidates_per_level = 4096;  // as far as the limits on a group allow
    static constexpr int min_group_keys = 16;
    static constexpr int max_group_keys = 128;

    // Which method runs
    static constexpr int max_entry_bytes = 24;     // of a key with its position; larger ones are sorted
    static constexpr int max_unsegmented_k = 128;  // with one segment, sorts are quicker for a larger k
    static constexpr int max_ranked_keys =
        4096;  // up to this many, each is compared with all; a multiple of `max_threads`
    static constexpr int max_reduced_keys_per_sm = 16384;  // up to this many, the top 1 is a segmented reduction
    // One thread takes a whole segment if k is this small, and the segments are so short and so many.
    static constexpr int max_inserted_k = 4;
    static constexpr int max_inserted_mean_length = 24;
    static constexpr std::int64_t min_inserting_segments_per_sm = 256;
    static constexpr int inserted_keys_in_flight = 4;
    static constexpr int max_filtered_k = 128;  // the threshold filter makes about (2 k)^2 comparisons
    // A large k starts from the group maxima if there are so many keys, and more groups than this for each of k. The
    // limits are higher for numbers, which radix select can take instead.
    static constexpr int min_pruned_keys = 50000;
    static constexpr int min_groups_per_k = 2;
    static constexpr int min_pruned_numbers = 6000000;
    static constexpr int min_groups_of_numbers_per_k = 8;
    static constexpr int min_selected_keys = 80000;  // fewer are sorted without radix select
    static constexpr int min_selected_keys_per_k = 4;
    static constexpr int max_large_k_group_keys = 65536;

    // The time to select from a segment, as the number of keys that a segmented sort takes as long for: a fixed part,
    // and one for each of k, up to `max_filtered_k` and above it. The sort's further launches cost the last.
    static constexpr int sorted_keys_per_segment = 70;
    static constexpr int sorted_keys_per_k = 14;
    static constexpr int sorted_keys_per_large_k = 50;
    static constexpr int sorted_keys_per_sm = 12000;

    // The block. With many segments, small blocks hide each other's barriers. With few, large blocks finish sooner.
    static constexpr int max_threads = 1024;
    static constexpr int max_blocks = 1048576;
    static constexpr int listed_threads_per_sm = 2048;  // for the long ones among short segments, which the GPU counts
    static constexpr int many_segments_per_sm = 2;
    static constexpr int candidates_per_thread_if_many = 32;
    static constexpr int candidates_per_thread_if_few = 4;
    static constexpr int loads_per_thread = 4;   // in flight at once
    static constexpr int slots_per_thread = 2;   // at least 2
    static constexpr int max_passed_per_k = 48;  // more that pass the threshold filter are too many to sort
    static constexpr int partial_maxima_per_k = 2;
    static constexpr int max_rank_comparisons = 64;  // for each thread; with more, a sort is quicker
  };

  // ---- Grouping and joins

  struct grouping {
    // For rows of up to 24 bytes; at most 960. A warp's counters take 2 KiB, and sm_75 has about 40 KiB to spare.
    static constexpr int threads = Architecture >= 800 ? 768 : 512;
    static constexpr int max_shared_bytes = 172032;  // dynamic; the rest is left to L1, for the loads in flight

    // The rows that a block holds in registers while it adds them to the totals, and while it partitions them.
    static constexpr int batch_bytes = 73728;
    static constexpr int max_batch_rows = 8;
    static constexpr int tile_bytes = 98304;
    static constexpr int wide_tile_bytes = 131072;  // with 512 threads or fewer, which have more registers
    static constexpr int flags_per_lane = 16;
    static constexpr int counted_bytes_per_thread = 32;
    static constexpr int counting_blocks_per_sm = Architecture >= 800 ? 2 : 1;

    // One block draws the sample, so a short input gets a small one.
    static constexpr int min_samples = 1536;
    static constexpr int min_rows_per_sample = 256;

    // A key is frequent if the sample has it so often, and has some key `overfilling_samples` times.
    static constexpr int frequent_samples = 4;
    static constexpr int overfilling_samples = 12;
    static constexpr int max_frequent_keys = 4096;
    static constexpr int min_bucket_rows = 2048;
    static constexpr int min_buckets_per_stripe = 2;
    static constexpr int min_stripe_rows = 2048;
    static constexpr int classifier_cells = 2048;  // a power of two
    static constexpr int bucket_margin = 3;        // the most keys that a bucket is expected to have, over the mean
    static constexpr int chunk_fill_percent = 85;  // of a tile
    static constexpr int max_chunk_words_per_warp = 512;  // at most 2,048

    // How a bucket is divided, and its digits joined into leaves.
    static constexpr int digits_per_table = 8;  // if all keys differ
    static constexpr int samples_per_digit = 8;
    static constexpr int table_fill_percent = 85;
    static constexpr int unchecked_rounds = 4;  // of batches, before the first check for an overflow
    static constexpr int check_growth = 8;
    static constexpr int max_shared_runs = 255;  // the runs of more tiles are listed in global memory
    static constexpr int max_bin_keys = 40;      // in the counting sort of a table's keys

    // Leaves whose groups have few rows are sorted.
    static constexpr int max_sorted_group_rows = 6;  // the mean
    static constexpr int min_estimating_pairs = 3;   // a sample with fewer equal keys does not tell that mean
    static constexpr int sorted_bytes = 122880;
    static constexpr int max_bin_rows = 40;

    static constexpr int output_threads = 512;
    static constexpr int output_blocks_per_sm = 4;
  };

  struct join {
    // The table that is searched directly
    static constexpr int fill_percent = 50;
    static constexpr int direct_l2_percent = 80;          // its limit
    static constexpr std::int64_t spare_bytes = 6291456;  // what it may take beyond the size of the keys
    static constexpr int threads = 256;
    static constexpr int blocks_per_sm = 4;
    static constexpr int searches_per_thread = 4;

    // The partition. A tile is a power of two of rows, below 2^16.
    static constexpr int max_ways = 1024;
    static constexpr int sections_per_part = 256;
    static constexpr int tile_threads = 512;
    static constexpr int tile_rows_per_thread = 16;
    static constexpr int tiles_per_sm = 2;
    static constexpr int counted_rows_per_thread = 8;
    static constexpr int restored_tiles_per_sm = Architecture >= 800 ? 3 : 2;
    static constexpr int restored_rows_in_flight = 8;

    // The sections
    static constexpr int max_table_bytes = 196608;
    static constexpr int section_fill_percent = 60;  // at most 66
    static constexpr int min_sections_per_sm = 2;
    static constexpr int section_threads = 1024;
    static constexpr int section_rows_in_flight = 4;
    static constexpr int counted_run_factor = 3;  // a run that is this many times the mean adds to its section's jobs
    static constexpr int min_job_rows_per_slot = 4;
  };

  struct expand_rows {
    static constexpr int threads = 256;
    static constexpr int blocks_per_sm = 4;
    static constexpr int rows_per_thread = 8;
  };

  // ---- BLAS levels 1 and 2

  // The dense matrix-vector product, in gemv/gemv.cuh.
  struct gemv {
    static constexpr int threads = 256;             // a power of two
    static constexpr int min_blocks_per_sm = 3;     // for __launch_bounds__, which limits the registers
    static constexpr int bytes_in_flight = 64;      // that a thread loads from the matrix before it uses any
    static constexpr int max_loads_in_flight = 16;  // caps that for small items that are not vectorised
    static constexpr int min_iterations = 2;        // of a thread's loop; a row is not shared or split more finely
    // Split-K stops when a block has this many bytes, but within these limits on the grid.
    static constexpr int split_block_bytes = 65536;
    static constexpr int min_split_blocks_per_sm = 4;
    static constexpr int max_split_blocks_per_sm = 16;
    static constexpr int row_major_threads_per_sm = 384;
    // While an SM keeps this many threads, groups shrink until each thread has so many iterations or they read so few
    // bytes at once. A thread's first load is slow to start.
    static constexpr int busy_threads_per_sm = 768;
    static constexpr int busy_iterations = 8;
    static constexpr int min_group_bytes = 64;
    static constexpr int min_col_major_group = 16;  // threads that read one column together, for coalescing
    // Those groups widen once the rows fill this many blocks. It balances the length of a coalesced read against the
    // number of splits. Split-K is what fills the GPU, so this does not grow with the SM count.
    static constexpr int col_major_row_blocks = 64;
  };

  // The product of a vector and a narrow band, with one thread for each row, in gemv/narrow_band_mv.cuh.
  struct narrow_band_mv {
    static constexpr int threads = 256;
    static constexpr int min_sum_bytes = 1024;       // of a block's row sums, which sets its fewest rows
    static constexpr int max_staged_diagonals = 43;  // in shared memory at once; at most `threads`
    static constexpr int max_diagonals = 256;        // wider bands go to `tiled_band_mv`
    static constexpr int min_blocks_per_sm = 1;  // and so do bands of several stages that give fewer blocks than this
    static constexpr int target_blocks_per_sm =
        8;  // with few diagonals, blocks take more rows until this many are left
    static constexpr int load_unroll = 4;
    static constexpr int sum_unroll = 8;
  };

  // The product of a vector and a triangle, a symmetric matrix or a wide band, in gemv/tiled_band_mv.cuh.
  // The first five are powers of two, and `cols_per_lane` is at most `warps`.
  struct tiled_band_mv {
    static constexpr int warps = 8;
    static constexpr int cols_per_lane = 8;         // for items of up to 4 bytes
    static constexpr int cols_per_lane_large = 4;   // for larger items
    static constexpr int rows_in_flight = 8;        // that a warp loads before it uses any, for items of up to 8 bytes
    static constexpr int rows_in_flight_large = 2;  // for larger items
    static constexpr int min_blocks_per_sm = 2;     // for __launch_bounds__, which limits the registers
    static constexpr int target_tiles_per_sm = 16;  // the tiles' height is halved until there are this many
  };

  // The smallest products of matrices and vectors, in matrix/small_sums.cuh.
  struct small_sums {
    static constexpr int threads = 256;  // a power of two
    static constexpr int terms_in_flight = 4;

    // For GEMM's cost model.
    static constexpr int blocks_per_sm = 8;
    static constexpr std::int64_t max_products = 268435456;  // at most 2^30
    static constexpr int runs_per_unused_sector = 6;

    // For other products.
    static constexpr std::int64_t threads_per_sm = 1024;  // more slices than fill these do not pay
    static constexpr int min_k_major_slices = 8;
    static constexpr std::int64_t max_terms_per_thread = 16;
    static constexpr std::int64_t max_terms_per_sm = 8192;
    // With more terms than this, trmm leaves a triangle of so few rows to its own kernel.
    static constexpr std::int64_t max_tiny_triangle_terms_per_sm = 2048;
    static constexpr std::int64_t max_tiny_triangle_rows = 32;
    static constexpr std::int64_t max_batched_cols = 8;  // of column-major matrices, in a batch of any size
  };

  // The kernel that adds the partial sums of split-K and of `tiled_band_mv`, in matrix/split_k.cuh.
  struct split_k_reduce {
    static constexpr int threads = 256;
    static constexpr int min_blocks_per_sm = 3;  // without this bound, ptxas saves registers by serialising the loads
    static constexpr int loads_in_flight = 16;   // partial sums for each thread, for sums of up to 8 bytes
    static constexpr int loads_in_flight_large = 8;  // for larger sums
    static constexpr int max_threads_per_sum = 32;   // a power of two that divides `threads`
  };

  // The triangular solve with one right-hand side, in trsv/.
  struct trsv {
    static constexpr int max_tile_rows = 4;        // a block has the square of this many warps, if shared memory allows
    static constexpr int poll_pause_cycles = 800;  // between polls for unknowns that are not the last a block needs
    static constexpr int unknowns_per_shuffle = 4;  // solved between shuffles, for reals of up to 8 bytes; divides 32
    static constexpr int unknowns_per_shuffle_large = 2;  // for other types
    static constexpr int load_unroll = 8;
    static constexpr int row_unroll = 4;  // of the loops over a row of a partial or a diagonal tile
  };

  // Rank-1 and rank-2 updates, in matrix_update/rank_update.cuh. All are powers of two.
  struct rank_update {
    static constexpr int threads = 256;
    static constexpr int max_threads_per_row = 64;   // unless the matrix has too few rows to occupy the block
    static constexpr int rows_per_thread = 4;        // for items of up to 8 bytes
    static constexpr int rows_per_thread_large = 2;  // for larger items
    static constexpr int cols_per_thread = 4;
    static constexpr std::int64_t max_untiled_per_sm = 2048;  // up to this many elements, each gets a thread
  };

  // Sums, copies and transposes of matrices that are not contiguous alike, in matrix_update/matrix_add.cuh.
  struct matrix_add {
    static constexpr int threads = 256;         // a multiple of the tile's size
    static constexpr int tile_size = 64;        // rows and columns, for items of up to 4 bytes
    static constexpr int tile_size_large = 32;  // for larger items
    // Fewer rows or columns than these would leave most of a tile empty.
    static constexpr int min_tiled_rows = 16;
    static constexpr int min_tiled_cols = 16;
    static constexpr int rows_in_flight = 4;                 // for each thread, with fewer rows
    static constexpr std::int64_t max_untiled_per_sm = 512;  // up to this many elements, each gets a thread
  };

  // ---- BLAS level 3

  // What the multistage and the sm90 GEMM kernels share.
  struct gemm {
    // The rows of tiles in one band of the threadblock swizzle.
    static constexpr int swizzle_rows = 8;
    // The k within a k tile at which an FMA kernel on reals issues the next loads. Other kernels issue them at 0.
    static constexpr int fma_load_at_k = 1;
    // A main loop with more FMA instructions than this would not fit the instruction cache.
    static constexpr int max_unrolled_fmas = 1024;
    static constexpr int complex_k_between_combining = 256;  // the four sums of a complex float; a multiple of each k
    // The epilogue is set up early if a lane's sums have so few bytes, and for halves, if an SM has so few threads.
    static constexpr int max_early_epilogue_sum_bytes = 128;
    static constexpr int max_early_epilogue_half_threads = 384;
    // A lone wave of blocks with more k tiles than this is not a dependent launch.
    static constexpr int max_crowded_k_tiles = 4;
    // The packets that a lane of the epilogue handles at once. Each is a power of two.
    static constexpr int epilogue_packets = 8;
    static constexpr int epilogue_wide_packets =
        4;  // for packets of over 8 bytes, in warp tiles under 128 columns wide
    // A tile that needs packing is only a little faster than the others, which is not worth more scratch than this.
    static constexpr std::int64_t max_optional_packing_bytes = 2147483648;
    // symm mirrors its triangle while loading it if the output has no more columns than this, or the triangle is small.
    static constexpr std::int64_t max_mirrored_width = 512;
    static constexpr std::int64_t max_always_mirrored_order = 160;
    // A batch whose matrices may overlap runs in sub-batches, whose operands have at most this many bytes.
    static constexpr std::int64_t max_sub_batch_bytes = 536870912;
    static constexpr int row_tile_threads = 256;  // of the block that cuts groups into tiles
  };

  // The part of the GEMM's cost model that does not depend on the tile.
  struct gemm_costs {
    static constexpr double launch_cycles = 3800;             // for each further kernel: packing, or split-K's sum
    static constexpr double operand_bandwidth_share = 0.665;  // of global memory's peak
    static constexpr double packing_bandwidth_share = 1.07;
    static constexpr double split_k_bandwidth_share = 1.58;  // over 1, since partial sums stay in L2
    static constexpr int max_split_k_waves = 4;              // split-K makes at most this many waves of blocks

    // A product whose three matrices have no more elements than this is planned with the estimated bandwidth.
    static constexpr std::int64_t max_small_elements_per_sm = 32768;
    static constexpr double estimated_bytes_per_sm_cycle = 12.8263;
  };

  // The kernel in which each thread computes a small square straight from global memory.
  struct direct_gemm {
    static constexpr int threads = 128;
    static constexpr int thread_tile = 4;       // rows and columns for each thread, with sums of up to 8 bytes
    static constexpr int wide_thread_tile = 2;  // with larger sums
    static constexpr int blocks_per_sm = 4;     // for the cost model
    static constexpr int max_inner_rows = 8;    // with up to this many rows of squares, a warp takes whole columns
  };

  // The kernel for a k of a few.
  struct outer_products {
    static constexpr int threads = 256;
    static constexpr int blocks_per_sm = 4;  // with sums of up to 4 bytes
    static constexpr int wide_blocks_per_sm = 3;
    static constexpr int rows_per_thread = 8;  // with sums of up to 8 bytes
    static constexpr int wide_rows_per_thread = 4;
    static constexpr int k_per_step = 2;
    static constexpr int max_k = 32;
    static constexpr std::int64_t max_triangle_threads_per_sm = 8192;  // it also computes what a triangle leaves out
  };

  // Decides whether `precision::split` is faster than `ieee`.
  struct split_precision {
    // The cycles that one SM with sm_90's throughput takes for one multiply-add of floats, each way.
    static constexpr double ieee_cycles_per_product = 0.00951344;
    static constexpr double split_cycles_per_product = 0.001934;
    // Splitting an element of an operand takes as long as moving this many bytes at global memory's peak bandwidth.
    static constexpr double bytes_per_element = 15.42067;
    static constexpr double fixed_cycles = 49500;  // for the further kernels
  };

  // `precision::split` for double and complex numbers.
  struct modular_split {
    static constexpr std::int64_t max_scratch_bytes = 2147483648;  // for the residues of one block
    // The cycles that one SM with sm_90's throughput takes for one multiply-add of bytes, and for one sum's epilogue.
    static constexpr double wgmma_cycles_per_product = 0.00035;
    static constexpr double mma_cycles_per_product = 0.0009;
    static constexpr double cycles_per_sum = 0.2;
    static constexpr double bandwidth_share = 0.7;  // of the passes over the operands and the residues
    static constexpr double cycles_per_kernel = 7000;
    // The fitted costs of `ieee` come from short products. Long ones of doubles draw enough power to lower the clock.
    static constexpr double double_throttling = 1.25;
  };

  // The kernel at the bottom of the recursion of trsm and trmm.
  struct small_triangle {
    static constexpr int max_warps = 8;           // a power of two, up to 16; each warp has 16 rows of the triangle
    static constexpr int blocks_per_sm = 2;       // for elements of up to 8 bytes
    static constexpr int wide_blocks_per_sm = 1;  // for larger elements
    // A thread takes one element of x if that has so few rows, or so few elements and up to a warp of rows.
    static constexpr int max_tiny_rows = 4;
    static constexpr std::int64_t max_tiny_elements_per_sm = 1024;
    static constexpr int max_tiny_solved_rows = 16;
  };

  // One tile of the multistage GEMM kernel. The cost model chooses among the tiles of a section.
  struct multistage_gemm_shape {
    int warp_rows;  // the warp tile
    int warp_cols;
    int warps_down;  // the warp tiles in a block's tile
    int warps_across;
    int k;           // of a k tile, in the kernel's elements; a power of two
    int k_slices;    // sliced-K: this many sets of warps share each k tile, so few tiles fill the GPU without scratch
    int max_stages;  // a build for GPUs with little shared memory may have fewer
    int blocks_per_sm;
    bool needs_packets;  // it has only vectorised loads, which are cheaper, so the operands may need packing
    tile_costs costs;
  };

  // NOLINTBEGIN(modernize-use-std-numbers): a fitted cost may happen to be near a constant
  // clang-format off
  // float, on FMA instructions.
  struct gemm_float {
    static constexpr core_kind core = core_kind::fma;
    static constexpr multistage_gemm_shape tiles[] = {
      {.warp_rows = 64, .warp_cols = 64, .warps_down = 2, .warps_across = 2, .k = 8, .k_slices = 1, .max_stages = 4,
       .blocks_per_sm = 2, .needs_packets = true,
       .costs = {.busy_cycles = 158, .lone_cycles = 82.7, .fixed_cycles = 4430, .block_cycles = 1100,
                 .slow_load_penalty = 0}},
      {.warp_rows = 32, .warp_cols = 64, .warps_down = 2, .warps_across = 1, .k = 16, .k_slices = 1, .max_stages = 3,
       .blocks_per_sm = 6, .needs_packets = false,
       .costs = {.busy_cycles = 42.6, .lone_cycles = 64.8, .fixed_cycles = 4910, .block_cycles = 0.572,
                 .slow_load_penalty = 0.135}},
      {.warp_rows = 32, .warp_cols = 32, .warps_down = 1, .warps_across = 1, .k = 16, .k_slices = 1, .max_stages = 3,
       .blocks_per_sm = 16, .needs_packets = false,
       .costs = {.busy_cycles = 14.3, .lone_cycles = 40.6, .fixed_cycles = 3740, .block_cycles = 0.671,
                 .slow_load_penalty = 0.216}},
      {.warp_rows = 16, .warp_cols = 32, .warps_down = 2, .warps_across = 1, .k = 16, .k_slices = 1, .max_stages = 3,
       .blocks_per_sm = 10, .needs_packets = false,
       .costs = {.busy_cycles = 16.3, .lone_cycles = 24.8, .fixed_cycles = 2670, .block_cycles = 2.32,
                 .slow_load_penalty = 0.177}},
    };
    static constexpr untiled_costs outer_products =
      {.busy_cycles = 194, .lone_cycles = 533, .fixed_cycles = 1940, .block_cycles = 57.2,
       .slow_load_penalty = 0, .run_cycles = 4.49, .slice_cycles = 0, .store_cycles = 0};
    static constexpr untiled_costs small =
      {.busy_cycles = 122, .lone_cycles = 882, .fixed_cycles = 852, .block_cycles = 87.4,
       .slow_load_penalty = 0, .run_cycles = 4.42, .slice_cycles = 72.4, .store_cycles = 0};
    static constexpr untiled_costs direct =
      {.busy_cycles = 5.2, .lone_cycles = 976, .fixed_cycles = 2340, .block_cycles = 0.375,
       .slow_load_penalty = 0.379, .run_cycles = 15.9, .slice_cycles = 97.2, .store_cycles = 596};
  };

  // double, on mma.sync.
  struct gemm_double {
    static constexpr core_kind core = core_kind::tensor;
    static constexpr multistage_gemm_shape tiles[] = {
      {.warp_rows = 32, .warp_cols = 64, .warps_down = 2, .warps_across = 2, .k = 16, .k_slices = 1, .max_stages = 3,
       .blocks_per_sm = 2, .needs_packets = true,
       .costs = {.busy_cycles = 61.5, .lone_cycles = 34.4, .fixed_cycles = 5470, .block_cycles = 337,
                 .slow_load_penalty = 0}},
      {.warp_rows = 32, .warp_cols = 32, .warps_down = 2, .warps_across = 2, .k = 16, .k_slices = 1, .max_stages = 3,
       .blocks_per_sm = 3, .needs_packets = false,
       .costs = {.busy_cycles = 31.7, .lone_cycles = 35, .fixed_cycles = 4470, .block_cycles = 312,
                 .slow_load_penalty = 0.0745}},
      {.warp_rows = 16, .warp_cols = 16, .warps_down = 2, .warps_across = 2, .k = 32, .k_slices = 1, .max_stages = 3,
       .blocks_per_sm = 4, .needs_packets = false,
       .costs = {.busy_cycles = 13.5, .lone_cycles = 14.4, .fixed_cycles = 3500, .block_cycles = 221,
                 .slow_load_penalty = 0.247}},
      {.warp_rows = 16, .warp_cols = 16, .warps_down = 1, .warps_across = 1, .k = 64, .k_slices = 4, .max_stages = 3,
       .blocks_per_sm = 4, .needs_packets = false,
       .costs = {.busy_cycles = 5.7, .lone_cycles = 7.56, .fixed_cycles = 2640, .block_cycles = 722,
                 .slow_load_penalty = 0.0553}},
      {.warp_rows = 32, .warp_cols = 32, .warps_down = 1, .warps_across = 1, .k = 8, .k_slices = 1, .max_stages = 3,
       .blocks_per_sm = 12, .needs_packets = false,
       .costs = {.busy_cycles = 15.1, .lone_cycles = 67.4, .fixed_cycles = 4230, .block_cycles = 20.3,
                 .slow_load_penalty = 0.265}},
    };
    static constexpr untiled_costs outer_products =
      {.busy_cycles = 128, .lone_cycles = 882, .fixed_cycles = 2080, .block_cycles = 1.64,
       .slow_load_penalty = 0, .run_cycles = 7.25, .slice_cycles = 0, .store_cycles = 0};
    static constexpr untiled_costs small =
      {.busy_cycles = 191, .lone_cycles = 1070, .fixed_cycles = 1310, .block_cycles = 2.65,
       .slow_load_penalty = 0, .run_cycles = 6.72, .slice_cycles = 71.7, .store_cycles = 0};
    static constexpr untiled_costs direct =
      {.busy_cycles = 301, .lone_cycles = 1420, .fixed_cycles = 3180, .block_cycles = 1.93,
       .slow_load_penalty = 0.235, .run_cycles = 20.1, .slice_cycles = 153, .store_cycles = 681};
  };

  // Complex float, on FMA instructions.
  struct gemm_complex_float {
    static constexpr core_kind core = core_kind::fma;
    static constexpr multistage_gemm_shape tiles[] = {
      {.warp_rows = 32, .warp_cols = 32, .warps_down = 2, .warps_across = 2, .k = 8, .k_slices = 1, .max_stages = 4,
       .blocks_per_sm = 2, .needs_packets = true,
       .costs = {.busy_cycles = 149, .lone_cycles = 119, .fixed_cycles = 5610, .block_cycles = 15.8,
                 .slow_load_penalty = 0}},
      {.warp_rows = 16, .warp_cols = 32, .warps_down = 2, .warps_across = 1, .k = 16, .k_slices = 1, .max_stages = 3,
       .blocks_per_sm = 6, .needs_packets = false,
       .costs = {.busy_cycles = 42, .lone_cycles = 67.4, .fixed_cycles = 5260, .block_cycles = 0.401,
                 .slow_load_penalty = 0.0815}},
      {.warp_rows = 16, .warp_cols = 16, .warps_down = 1, .warps_across = 1, .k = 16, .k_slices = 1, .max_stages = 3,
       .blocks_per_sm = 14, .needs_packets = false,
       .costs = {.busy_cycles = 12.5, .lone_cycles = 35.8, .fixed_cycles = 4580, .block_cycles = 0.224,
                 .slow_load_penalty = 0.213}},
      {.warp_rows = 16, .warp_cols = 16, .warps_down = 1, .warps_across = 1, .k = 32, .k_slices = 4, .max_stages = 3,
       .blocks_per_sm = 4, .needs_packets = false,
       .costs = {.busy_cycles = 11.7, .lone_cycles = 13.1, .fixed_cycles = 4570, .block_cycles = 82.2,
                 .slow_load_penalty = 0.183}},
    };
    static constexpr untiled_costs outer_products =
      {.busy_cycles = 334, .lone_cycles = 971, .fixed_cycles = 2180, .block_cycles = 5.85,
       .slow_load_penalty = 0, .run_cycles = 15.3, .slice_cycles = 0, .store_cycles = 0};
    static constexpr untiled_costs small =
      {.busy_cycles = 246, .lone_cycles = 958, .fixed_cycles = 1150, .block_cycles = 0.42,
       .slow_load_penalty = 0, .run_cycles = 7.54, .slice_cycles = 93.9, .store_cycles = 0};
    static constexpr untiled_costs direct =
      {.busy_cycles = 580, .lone_cycles = 1960, .fixed_cycles = 3600, .block_cycles = 3.73,
       .slow_load_penalty = 0.229, .run_cycles = 15.9, .slice_cycles = 99.9, .store_cycles = 576};
  };

  // Complex double, on mma.sync.
  struct gemm_complex_double {
    static constexpr core_kind core = core_kind::tensor;
    static constexpr multistage_gemm_shape tiles[] = {
      {.warp_rows = 32, .warp_cols = 32, .warps_down = 2, .warps_across = 2, .k = Architecture >= 800 ? 16 : 8,
       .k_slices = 1, .max_stages = 4, .blocks_per_sm = 2, .needs_packets = true,
       .costs = {.busy_cycles = 111, .lone_cycles = 91.8, .fixed_cycles = 3340, .block_cycles = 2770,
                 .slow_load_penalty = 0}},
      {.warp_rows = 16, .warp_cols = 32, .warps_down = 2, .warps_across = 2, .k = 8, .k_slices = 1, .max_stages = 4,
       .blocks_per_sm = 3, .needs_packets = false,
       .costs = {.busy_cycles = 60.3, .lone_cycles = 41.9, .fixed_cycles = 4440, .block_cycles = 669,
                 .slow_load_penalty = 0.3}},
      {.warp_rows = 16, .warp_cols = 16, .warps_down = 2, .warps_across = 2, .k = 8, .k_slices = 1, .max_stages = 4,
       .blocks_per_sm = 4, .needs_packets = false,
       .costs = {.busy_cycles = 32.6, .lone_cycles = 42.3, .fixed_cycles = 3420, .block_cycles = 303,
                 .slow_load_penalty = 0.3}},
      {.warp_rows = 16, .warp_cols = 16, .warps_down = 1, .warps_across = 1, .k = 32, .k_slices = 4, .max_stages = 3,
       .blocks_per_sm = 3, .needs_packets = false,
       .costs = {.busy_cycles = 10.3, .lone_cycles = 17.7, .fixed_cycles = 3870, .block_cycles = 260,
                 .slow_load_penalty = 0.3}},
      {.warp_rows = 16, .warp_cols = 16, .warps_down = 1, .warps_across = 1, .k = 8, .k_slices = 1, .max_stages = 3,
       .blocks_per_sm = 12, .needs_packets = false,
       .costs = {.busy_cycles = 13.2, .lone_cycles = 66.6, .fixed_cycles = 3350, .block_cycles = 69.2,
                 .slow_load_penalty = 0.3}},
    };
    static constexpr untiled_costs outer_products =
      {.busy_cycles = 337, .lone_cycles = 1190, .fixed_cycles = 2020, .block_cycles = 1.87,
       .slow_load_penalty = 0, .run_cycles = 8.87, .slice_cycles = 0, .store_cycles = 0};
    static constexpr untiled_costs small =
      {.busy_cycles = 433, .lone_cycles = 1070, .fixed_cycles = 1290, .block_cycles = 1.6,
       .slow_load_penalty = 0, .run_cycles = 9.92, .slice_cycles = 130, .store_cycles = 0};
    static constexpr untiled_costs direct =
      {.busy_cycles = 30.5, .lone_cycles = 1260, .fixed_cycles = 3000, .block_cycles = 0.385,
       .slow_load_penalty = 0.135, .run_cycles = 8.4, .slice_cycles = 70.7, .store_cycles = 134};
  };

  // Half types, on mma.sync.
  struct gemm_half {
    static constexpr int fma_padding = Architecture >= 800 ? 0 : 8;  // for bfloat16 on the FMA instructions of sm_75
    static constexpr core_kind core = core_kind::tensor;
    static constexpr multistage_gemm_shape tiles[] = {
      {.warp_rows = 64, .warp_cols = 64, .warps_down = 2, .warps_across = 2, .k = 32, .k_slices = 1, .max_stages = 4,
       .blocks_per_sm = 2, .needs_packets = true,
       .costs = {.busy_cycles = 13.9, .lone_cycles = 10.8, .fixed_cycles = 3700, .block_cycles = 1840,
                 .slow_load_penalty = 0}},
      {.warp_rows = 64, .warp_cols = 64, .warps_down = 2, .warps_across = 2, .k = 32, .k_slices = 1, .max_stages = 4,
       .blocks_per_sm = 2, .needs_packets = false,
       .costs = {.busy_cycles = 13.9, .lone_cycles = 14.2, .fixed_cycles = 4070, .block_cycles = 1780,
                 .slow_load_penalty = 5.68}},
      {.warp_rows = 32, .warp_cols = 32, .warps_down = 2, .warps_across = 2, .k = 32, .k_slices = 1, .max_stages = 4,
       .blocks_per_sm = 4, .needs_packets = false,
       .costs = {.busy_cycles = 6.19, .lone_cycles = 10.4, .fixed_cycles = 4430, .block_cycles = 420,
                 .slow_load_penalty = 2.43}},
      {.warp_rows = 32, .warp_cols = 32, .warps_down = 1, .warps_across = 4, .k = 64, .k_slices = 1, .max_stages = 3,
       .blocks_per_sm = 3, .needs_packets = false,
       .costs = {.busy_cycles = 6.95, .lone_cycles = 8.16, .fixed_cycles = 3850, .block_cycles = 557,
                 .slow_load_penalty = 2.92}},
      {.warp_rows = 32, .warp_cols = 32, .warps_down = 1, .warps_across = 1, .k = 32, .k_slices = 1, .max_stages = 3,
       .blocks_per_sm = 12, .needs_packets = false,
       .costs = {.busy_cycles = 2.99, .lone_cycles = 15.2, .fixed_cycles = 4190, .block_cycles = 73.6,
                 .slow_load_penalty = 2.41}},
      {.warp_rows = 32, .warp_cols = 32, .warps_down = 1, .warps_across = 1, .k = 128, .k_slices = 4, .max_stages = 3,
       .blocks_per_sm = 4, .needs_packets = false,
       .costs = {.busy_cycles = 2.7, .lone_cycles = 4.06, .fixed_cycles = 5110, .block_cycles = 477,
                 .slow_load_penalty = 2.37}},
    };
    static constexpr untiled_costs outer_products =
      {.busy_cycles = 252, .lone_cycles = 486, .fixed_cycles = 2190, .block_cycles = 139,
       .slow_load_penalty = 0, .run_cycles = 9.77, .slice_cycles = 0, .store_cycles = 0};
    static constexpr untiled_costs small =
      {.busy_cycles = 187, .lone_cycles = 780, .fixed_cycles = 1260, .block_cycles = 94.6,
       .slow_load_penalty = 0, .run_cycles = 1.34, .slice_cycles = 59.9, .store_cycles = 0};
    static constexpr untiled_costs direct =
      {.busy_cycles = 137, .lone_cycles = 1160, .fixed_cycles = 2730, .block_cycles = 0.0973,
       .slow_load_penalty = 0.168, .run_cycles = 6.7, .slice_cycles = 80.5, .store_cycles = 460};
  };

  // int8, on mma.sync. An element is four bytes.
  struct gemm_int8 {
    static constexpr core_kind core = core_kind::tensor;
    static constexpr multistage_gemm_shape tiles[] = {
      {.warp_rows = 64, .warp_cols = 64, .warps_down = 2, .warps_across = 2, .k = 16, .k_slices = 1, .max_stages = 3,
       .blocks_per_sm = 2, .needs_packets = false,
       .costs = {.busy_cycles = 51.6, .lone_cycles = 57.7, .fixed_cycles = 3910, .block_cycles = 1350,
                 .slow_load_penalty = 0}},
      {.warp_rows = 32, .warp_cols = 32, .warps_down = 2, .warps_across = 2, .k = 16, .k_slices = 1, .max_stages = 4,
       .blocks_per_sm = 4, .needs_packets = false,
       .costs = {.busy_cycles = 27.5, .lone_cycles = 18.4, .fixed_cycles = 2860, .block_cycles = 302,
                 .slow_load_penalty = 0}},
      {.warp_rows = 32, .warp_cols = 32, .warps_down = 1, .warps_across = 1, .k = 16, .k_slices = 1, .max_stages = 3,
       .blocks_per_sm = 12, .needs_packets = false,
       .costs = {.busy_cycles = 13.3, .lone_cycles = 39.5, .fixed_cycles = 3140, .block_cycles = 7.17,
                 .slow_load_penalty = 0}},
    };
    static constexpr untiled_costs direct =
      {.busy_cycles = 18.9, .lone_cycles = 863, .fixed_cycles = 2350, .block_cycles = 0.0956,
       .slow_load_penalty = 0.328, .run_cycles = 0.958, .slice_cycles = 105, .store_cycles = 521};
  };

  // FP8, on mma.sync. An element is four bytes, and a k tile must be one block of the scales.
  struct gemm_fp8 {
    static constexpr core_kind core = core_kind::tensor;
    static constexpr multistage_gemm_shape tiles[] = {
      {.warp_rows = 32, .warp_cols = 32, .warps_down = 4, .warps_across = 2, .k = 32, .k_slices = 1, .max_stages = 3,
       .blocks_per_sm = 2, .needs_packets = false,
       .costs = {.busy_cycles = 50.2, .lone_cycles = 58.1, .fixed_cycles = 3670, .block_cycles = 402,
                 .slow_load_penalty = 0}},
      {.warp_rows = 32, .warp_cols = 32, .warps_down = 1, .warps_across = 1, .k = 32, .k_slices = 1, .max_stages = 2,
       .blocks_per_sm = 10, .needs_packets = false,
       .costs = {.busy_cycles = 12.8, .lone_cycles = 62.1, .fixed_cycles = 3220, .block_cycles = 9.26,
                 .slow_load_penalty = 0}},
    };
    static constexpr untiled_costs direct =
      {.busy_cycles = 393, .lone_cycles = 2490, .fixed_cycles = 3130, .block_cycles = 0.1,
       .slow_load_penalty = 0.00341, .run_cycles = 1.46, .slice_cycles = 110, .store_cycles = 45.8};
  };

  // `precision::split`, on mma.sync. An element is the high and the low halves of two floats.
  struct gemm_split {
    static constexpr core_kind core = core_kind::tensor;
    static constexpr multistage_gemm_shape tiles[] = {
      {.warp_rows = 32, .warp_cols = 32, .warps_down = 4, .warps_across = 2, .k = 16, .k_slices = 1, .max_stages = 3,
       .blocks_per_sm = 1, .needs_packets = false,
       .costs = {.busy_cycles = 69.3, .lone_cycles = 49.5, .fixed_cycles = 4000, .block_cycles = 1000,
                 .slow_load_penalty = 0}},
    };
  };

  // `precision::tf32`, on mma.sync.
  struct gemm_tf32 {
    static constexpr core_kind core = core_kind::tensor;
    static constexpr multistage_gemm_shape tiles[] = {
      {.warp_rows = 64, .warp_cols = 32, .warps_down = 2, .warps_across = 2, .k = 16, .k_slices = 1, .max_stages = 4,
       .blocks_per_sm = 2, .needs_packets = false,
       .costs = {.busy_cycles = 27.7, .lone_cycles = 29.7, .fixed_cycles = 4000, .block_cycles = 1000,
                 .slow_load_penalty = 0.3}},
    };
  };

  // Integers and semirings with elements of 4 bytes.
  struct gemm_other_4_bytes {
    static constexpr core_kind core = core_kind::fma;
    static constexpr multistage_gemm_shape tiles[] = {
      {.warp_rows = 32, .warp_cols = 64, .warps_down = 2, .warps_across = 1, .k = 8, .k_slices = 1, .max_stages = 3,
       .blocks_per_sm = 6, .needs_packets = false,
       .costs = {.busy_cycles = 89, .lone_cycles = 110, .fixed_cycles = 5000, .block_cycles = 100,
                 .slow_load_penalty = 0}},
    };
    static constexpr untiled_costs direct =
      {.busy_cycles = 280, .lone_cycles = 900, .fixed_cycles = 2400, .block_cycles = 25,
       .slow_load_penalty = 0.5, .run_cycles = 13, .slice_cycles = 120, .store_cycles = 300};
  };

  // Integers and semirings with elements of 8 bytes.
  struct gemm_other_8_bytes {
    static constexpr core_kind core = core_kind::fma;
    static constexpr multistage_gemm_shape tiles[] = {
      {.warp_rows = 32, .warp_cols = 32, .warps_down = 2, .warps_across = 2, .k = 8, .k_slices = 1, .max_stages = 3,
       .blocks_per_sm = 3, .needs_packets = false,
       .costs = {.busy_cycles = 89, .lone_cycles = 110, .fixed_cycles = 5000, .block_cycles = 100,
                 .slow_load_penalty = 0}},
    };
    static constexpr untiled_costs direct =
      {.busy_cycles = 280, .lone_cycles = 1300, .fixed_cycles = 2400, .block_cycles = 400,
       .slow_load_penalty = 0.4, .run_cycles = 30, .slice_cycles = 120, .store_cycles = 300};
  };
  // clang-format on
  // NOLINTEND(modernize-use-std-numbers)
};

// An architecture with a table of its own specialises this, and overrides the fields that differ.
template <int Architecture>
struct tuning_table : generic_tuning<Architecture> {};

}  // namespace weft::detail::device
