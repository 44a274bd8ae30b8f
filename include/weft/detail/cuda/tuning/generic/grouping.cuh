// The tuned numbers of grouping and joins.
#pragma once

#include <cstdint>

namespace weft::detail::device {

template <int Architecture>
struct grouping_tuning {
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
};

}  // namespace weft::detail::device
