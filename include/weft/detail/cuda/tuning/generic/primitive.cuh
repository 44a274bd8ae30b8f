// The tuned numbers of element-wise work, reductions, scans, searches, histograms, segments and grids.
#pragma once

#include <cstdint>

namespace weft::detail::device {

template <int Architecture>
struct primitive_tuning {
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
    // In `for_each`, if that leaves so many threads that a slow function still balances.
    static constexpr int items_per_thread = 4;
    static constexpr int narrow_items_per_thread = 8;  // of under 4 bytes
    static constexpr std::int64_t min_tiled_threads_per_sm = 8192;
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

  // Reductions, scans and copies along an axis.
  struct lines {
    static constexpr int threads = 256;
    static constexpr int max_item_bytes = 64;  // larger items get no tiles
    // A tile's size in shared memory, and the launch bound. With more of either, L1 has too little room left for the
    // loads in flight.
    static constexpr int bytes_per_thread = 128;
    static constexpr int threads_per_sm = Architecture >= 800 ? 1024 : 512;
    static constexpr int min_tiles_per_sm = 8;
    static constexpr int min_row_bytes = 128;       // of a tile whose lines lie side by side
    static constexpr int unaligned_row_factor = 4;  // lengthens those rows, if enough tiles then remain in a row
    static constexpr int min_unaligned_row_tiles = 4;
    static constexpr int min_slabs_for_whole_rows = 16;
    static constexpr int strips_per_thread = 2;
    static constexpr int min_run_items = 4;
    static constexpr int run_unroll = 8;
    static constexpr int loads_in_flight = 8;          // of a thread that stages a tile
    static constexpr int column_words_in_flight = 16;  // of one that reads its run from global memory; more would spill

    // A reduction straight from global memory needs little shared memory, so it can have more threads.
    static constexpr int light_threads_per_sm = Architecture >= 800 ? 1536 : 1024;
    static constexpr int max_reduced_run_items = 128;

    static constexpr int prefetch_l2_percent = 6;  // how far ahead a scan with look-back prefetches
    static constexpr int polled_words = 8;         // that a thread of the look-back loads at once
    static constexpr int poll_pause_nanoseconds = 200;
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
};

}  // namespace weft::detail::device
