// Sorting, merging, sets and top-k.

// How the radix sort chooses the sizes of its leaves, which are the buckets that one block sorts.
struct radix_sort {
  // While one partition pass is enough, a launch for each size of leaf costs more than it saves. So the sort uses only
  // large leaves up to the first of these lengths, and only huge leaves up to the second.
  static constexpr int large_leaf_keys_per_sm = 4546;
  static constexpr int huge_leaf_keys_per_sm = 30303;
  static constexpr int joined_leaf_percent = 150;  // small buckets join up to this share of one SM's keys
  static constexpr int min_joined_leaf_keys = 512;
  // The wide partition starts when two 256-way passes would leave less room than this in a huge leaf. The value is
  // three standard deviations of such a bucket's size.
  static constexpr int leaf_margin_keys = 400;
};

// The MSD radix partition, partition_segments. Each end of a run that a tile writes costs L2 about as much as 100 bytes
// do, so one block takes a whole SM, and makes its tiles as large as it can.
struct radix_partition {
  static constexpr int max_tile_bytes = 196608;  // less on a GPU with less shared memory
  static constexpr int tiles_per_block = 4;      // to balance the load, if one wave of tiles is not enough
  static constexpr int max_tiles_per_chunk = 8;  // at most 16, since a chunk has fewer than 2^20 items
  // A pass has plans for `min_plans` segments, and for one in `segments_per_plan` of all that could exist.
  static constexpr int segments_per_plan = 16;
  static constexpr int min_plans = 512;
  static constexpr int leaf_fill_percent = 95;  // the rest is for buckets that come out larger than planned

  // Sampling
  static constexpr int extra_samples_per_thread = 4;
  // A segment of up to this length has buckets far smaller than a leaf, so one sample for each thread is enough.
  static constexpr int max_keys_without_extra_samples = 200000;
  static constexpr int max_sampled_depth = 5;    // deeper segments get the linear classifier, which bounds the depth
  static constexpr int sample_margin_gaps = 8;   // the sampled range grows by this many mean gaps between samples
  static constexpr int skewed_bucket_means = 5;  // a bucket with more samples than this many times the mean is skewed
  static constexpr int skew_window_buckets = 8;  // neighbouring buckets that are also tested together
  static constexpr int skewed_window_means = 2;

  // Upsweep
  static constexpr int upsweep_bytes_per_thread = 64;  // of ordered bits, loaded at once
  static constexpr int look_back_window = 8;           // chunks read at once, so that their L2 latencies overlap

  // Scatter
  static constexpr int small_items_per_thread = 8;  // loaded at once, for 32-bit keys with small values or none
  static constexpr int large_items_per_thread = 4;
  static constexpr int peer_tiles_percent = 55;  // of the blocks; with more, the first would wait for the last to start
  static constexpr int max_peer_polls = 48;      // before a block counts a peer tile itself
  static constexpr int skewed_tile_divisor = 6;  // atomics serialise if one digit has more than 1 / this of a tile
  static constexpr int long_run_means = 4;       // a run longer than this many times the mean needs several warps
  static constexpr int time_sliced_registers = 30;  // for a thread's slots and items; with more, registers spill
};

// The counting sort of one narrow segment, inside partition_segments.
struct block_counting_sort {
  static constexpr int max_segment_percent = 70;  // of one SM's keys; other blocks would wait for a longer segment
  static constexpr int prefetched_keys_per_sm = 49152;
  static constexpr int bytes_per_thread = 64;     // of ordered bits, loaded at once
  static constexpr int skewed_batch_divisor = 8;  // atomics serialise if one key is more than 1 / this of a batch
  static constexpr int group_cost_keys = 96;      // a group of counters takes as long as writing this many keys
  static constexpr int stores_per_thread = 2;     // in flight at once
};

// The block-level sort of a leaf, sort_leaves.
struct block_sort {
  // The block for each size of leaf, in rising order. Three medium blocks on an SM hide each other's barriers best.
  static constexpr int tiny_threads = 32;
  static constexpr int small_threads = 128;
  static constexpr int medium_threads = 320;
  static constexpr int large_threads = 512;
  static constexpr int huge_threads = 1024;
  static constexpr int threads_per_sm = 1024;  // of the persistent grid; at least `huge_threads`

  static constexpr int refine_above_words = 56;  // in one thread's bins; more call for finer bins
  static constexpr int max_bin_words = 128;      // in one thread's finer bins; more call for radix passes
  static constexpr int max_merge_rounds = 18;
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
  static constexpr int threads = 256;
  static constexpr int segments_per_thread = 4;
};

// The subwarp sort of short segments.
struct sort_short_segments {
  static constexpr int warps = 4;
  static constexpr int items_per_thread = 8;  // a power of two
  static constexpr int max_blocks_per_sm = 64;
};

// Merges and the merge sort, merge_tiles and sort_tiles. Set operations use tiles of this shape too.
struct merge {
  static constexpr int threads = 256;
  static constexpr int bytes_per_thread = 92;
  static constexpr int max_key_bytes = 64;       // larger keys are not worth moving through shared memory
  static constexpr int max_loads_in_flight = 8;  // for each thread, where cp.async cannot copy the keys
};

struct select_from_sets {
  static constexpr int blocks_per_sm = Architecture >= 800 ? 6 : 1;  // the launch bound for small keys
  static constexpr int max_small_key_bytes = 8;
};

// The pass of top-k over all keys, find_group_maxima.
struct group_maxima {
  static constexpr int threads = 256;
  static constexpr int packets_per_thread = 4;  // loaded at once, for keys of up to 16 bytes
  static constexpr int min_keys_per_warp = 256;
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
  static constexpr int max_unsegmented_k = 400;  // with one segment, sorts are quicker for a larger k
  static constexpr int max_filtered_k = 128;     // the threshold filter makes about (2 k)^2 comparisons
  static constexpr int min_groups_per_k = 2;     // a large k skips the group maxima unless there are more groups
  static constexpr int max_large_k_group_keys = 65536;

  // The block. With many segments, small blocks hide each other's barriers. With few, large blocks finish sooner.
  static constexpr int max_threads = 1024;
  static constexpr int max_blocks = 1048576;
  static constexpr int many_segments_per_sm = 2;
  static constexpr int candidates_per_thread_if_many = 32;
  static constexpr int candidates_per_thread_if_few = 4;
  static constexpr int loads_per_thread = 4;  // in flight at once
  static constexpr int slots_per_thread = 2;  // at least 2
  static constexpr int partial_maxima_per_k = 2;
  static constexpr int max_rank_comparisons = 32;  // for each thread; with more, a bitonic sort is quicker
};
