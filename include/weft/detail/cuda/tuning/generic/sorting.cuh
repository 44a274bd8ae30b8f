// The tuned numbers of sorting, merging, sets and top-k.
#pragma once

#include <cstdint>

namespace weft::detail::device {

template <int Architecture>
struct sorting_tuning {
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
};

}  // namespace weft::detail::device
