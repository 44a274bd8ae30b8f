// Level 3 of the BLAS: detail/cuda/gemm/ and detail/cuda/trsm/.

// What the multistage and the sm90 GEMM kernels share.
struct gemm {
  // The rows of tiles in one band of the threadblock swizzle.
  static constexpr int swizzle_rows = 8;
  // The k within a k tile at which an FMA kernel on reals issues the next loads. Other kernels issue them at 0.
  static constexpr int fma_load_at_k = 1;
  // The packets that a lane of the epilogue handles at once. Each is a power of two.
  static constexpr int epilogue_packets = 8;
  static constexpr int epilogue_wide_packets = 4;  // for packets of over 8 bytes, in warp tiles under 128 columns wide
  // A tile that needs packing is only a little faster than the others, which is not worth more scratch than this.
  static constexpr std::int64_t max_optional_packing_bytes = 2147483648;
  // A batch whose matrices may overlap runs in sub-batches, whose operands have at most this many bytes.
  static constexpr std::int64_t max_sub_batch_bytes = 536870912;
};

// The part of the GEMM's cost model that does not depend on the tile.
struct gemm_costs {
  static constexpr double launch_cycles = 4950;                // for each further kernel: packing, or split-K's sum
  static constexpr double packing_bandwidth_share = 0.775582;  // of global memory's peak
  static constexpr double split_k_bandwidth_share = 1.073883;  // over 1, since partial sums stay in L2
  static constexpr int max_split_k_waves = 4;                  // split-K makes at most this many waves of blocks
};

// The kernel in which each thread computes a small square straight from global memory.
struct tiny_gemm {
  static constexpr int threads = 128;
  static constexpr int thread_tile = 4;        // rows and columns for each thread, with sums of up to 8 bytes
  static constexpr int wide_thread_tile = 2;   // with larger sums
  static constexpr int max_size = 16;          // an output with more rows or columns takes a tiled kernel
  static constexpr int max_half_size = 32;     // that limit for half types
  static constexpr int max_short_k = 8;        // a larger k takes a tiled kernel, unless the batch is large
  static constexpr int min_batch_per_sm = 16;  // a batch is large from this many matrices for each SM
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

// The kernel at the bottom of the recursion of trsm and trmm.
struct small_triangle {
  static constexpr int max_warps = 8;           // a power of two, up to 16; each warp has 16 rows of the triangle
  static constexpr int blocks_per_sm = 2;       // for elements of up to 8 bytes
  static constexpr int wide_blocks_per_sm = 1;  // for larger elements
};

// One tile of the multistage GEMM kernel. The cost model chooses among the tiles of a section.
//
// The costs of float's and double's tiles were fitted to random shapes on an H100 80GB HBM3, and the others are
// estimates. `busy_cycles` is for an SM with sm_90's throughput, and the model scales it by the GPU's own.
struct multistage_gemm_shape {
  int warp_rows;  // the warp tile
  int warp_cols;
  int warps_down;  // the warp tiles in a block's tile
  int warps_across;
  int k;           // of a k tile, in the kernel's elements; a power of two
  int k_slices;    // sliced-K: this many sets of warps share each k tile, so few tiles fill the GPU without scratch
  int max_stages;  // a build for GPUs with little shared memory may have fewer
  int blocks_per_sm;
  bool needs_packets;   // it has only vectorised loads, which are cheaper, so the operands may need packing
  double busy_cycles;   // for each k, of one block on an SM that has many
  double lone_cycles;   // for each k, of a block that is alone on its SM
  double fixed_cycles;  // of a wave's prologue and epilogue
};

// clang-format off
// float, on FMA instructions.
struct gemm_float {
  static constexpr multistage_gemm_shape tiles[] = {
      {.warp_rows = 64, .warp_cols = 64, .warps_down = 2, .warps_across = 2, .k = 8, .k_slices = 1, .max_stages = 4,
       .blocks_per_sm = 2, .needs_packets = true, .busy_cycles = 150.48, .lone_cycles = 53.46, .fixed_cycles = 12870},
      {.warp_rows = 32, .warp_cols = 64, .warps_down = 2, .warps_across = 1, .k = 16, .k_slices = 1, .max_stages = 3,
       .blocks_per_sm = 6, .needs_packets = false, .busy_cycles = 43.56, .lone_cycles = 93.06, .fixed_cycles = 12078},
      {.warp_rows = 32, .warp_cols = 32, .warps_down = 1, .warps_across = 1, .k = 16, .k_slices = 1, .max_stages = 3,
       .blocks_per_sm = 16, .needs_packets = false, .busy_cycles = 15.642, .lone_cycles = 55.44, .fixed_cycles = 10890},
      {.warp_rows = 32, .warp_cols = 32, .warps_down = 1, .warps_across = 1, .k = 32, .k_slices = 4, .max_stages = 3,
       .blocks_per_sm = 4, .needs_packets = false, .busy_cycles = 19.206, .lone_cycles = 15.84, .fixed_cycles = 11682},
  };
};

// double, on mma.sync.
struct gemm_double {
  static constexpr multistage_gemm_shape tiles[] = {
      {.warp_rows = 32, .warp_cols = 64, .warps_down = 2, .warps_across = 2, .k = 16, .k_slices = 1, .max_stages = 3,
       .blocks_per_sm = 2, .needs_packets = true, .busy_cycles = 69.3, .lone_cycles = 19.8, .fixed_cycles = 9108},
      {.warp_rows = 32, .warp_cols = 32, .warps_down = 2, .warps_across = 2, .k = 16, .k_slices = 1, .max_stages = 3,
       .blocks_per_sm = 3, .needs_packets = false, .busy_cycles = 37.62, .lone_cycles = 37.62, .fixed_cycles = 7524},
      {.warp_rows = 16, .warp_cols = 16, .warps_down = 2, .warps_across = 2, .k = 32, .k_slices = 1, .max_stages = 3,
       .blocks_per_sm = 4, .needs_packets = false, .busy_cycles = 16.236, .lone_cycles = 18.81, .fixed_cycles = 6534},
  };
};

// Complex float, on FMA instructions.
struct gemm_complex_float {
  static constexpr multistage_gemm_shape tiles[] = {
      {.warp_rows = 32, .warp_cols = 64, .warps_down = 2, .warps_across = 2, .k = 8, .k_slices = 1, .max_stages = 4,
       .blocks_per_sm = 2, .needs_packets = true, .busy_cycles = 316.8, .lone_cycles = 198, .fixed_cycles = 9900},
      {.warp_rows = 16, .warp_cols = 32, .warps_down = 2, .warps_across = 1, .k = 8, .k_slices = 1, .max_stages = 4,
       .blocks_per_sm = 8, .needs_packets = false, .busy_cycles = 49.5, .lone_cycles = 108.9, .fixed_cycles = 5940},
  };
};

// Complex double, on mma.sync.
struct gemm_complex_double {
  static constexpr multistage_gemm_shape tiles[] = {
      {.warp_rows = 32, .warp_cols = 32, .warps_down = 2, .warps_across = 2, .k = 8, .k_slices = 1, .max_stages = 4,
       .blocks_per_sm = 2, .needs_packets = true, .busy_cycles = 142.56, .lone_cycles = 89.1, .fixed_cycles = 9900},
      {.warp_rows = 16, .warp_cols = 16, .warps_down = 2, .warps_across = 2, .k = 8, .k_slices = 1, .max_stages = 4,
       .blocks_per_sm = 4, .needs_packets = false, .busy_cycles = 41.58, .lone_cycles = 49.5, .fixed_cycles = 4950},
  };
};

// Half types, on mma.sync. An element is a pair of halves.
struct gemm_half {
  static constexpr multistage_gemm_shape tiles[] = {
      {.warp_rows = 64, .warp_cols = 64, .warps_down = 2, .warps_across = 2, .k = 16, .k_slices = 1, .max_stages = 4,
       .blocks_per_sm = 2, .needs_packets = false, .busy_cycles = 37.62, .lone_cycles = 29.7, .fixed_cycles = 9900},
      {.warp_rows = 32, .warp_cols = 32, .warps_down = 2, .warps_across = 2, .k = 16, .k_slices = 1, .max_stages = 3,
       .blocks_per_sm = 4, .needs_packets = false, .busy_cycles = 15.84, .lone_cycles = 29.7, .fixed_cycles = 5940},
  };
};

// `precision::split`, on mma.sync. An element is the high and the low halves of two floats.
struct gemm_split {
  static constexpr multistage_gemm_shape tiles[] = {
      {.warp_rows = 32, .warp_cols = 32, .warps_down = 4, .warps_across = 2, .k = 16, .k_slices = 1, .max_stages = 3,
       .blocks_per_sm = 1, .needs_packets = false, .busy_cycles = 69.3, .lone_cycles = 49.5, .fixed_cycles = 9900},
  };
};

// `precision::tf32`, on mma.sync.
struct gemm_tf32 {
  static constexpr multistage_gemm_shape tiles[] = {
      {.warp_rows = 64, .warp_cols = 32, .warps_down = 2, .warps_across = 2, .k = 16, .k_slices = 1, .max_stages = 4,
       .blocks_per_sm = 2, .needs_packets = false, .busy_cycles = 27.72, .lone_cycles = 29.7, .fixed_cycles = 7920},
  };
};

// Integers and semirings with elements of 4 bytes.
struct gemm_other_4_bytes {
  static constexpr multistage_gemm_shape tiles[] = {
      {.warp_rows = 32, .warp_cols = 64, .warps_down = 2, .warps_across = 1, .k = 8, .k_slices = 1, .max_stages = 3,
       .blocks_per_sm = 6, .needs_packets = false, .busy_cycles = 89.1, .lone_cycles = 178.2, .fixed_cycles = 6930},
  };
};

// Integers and semirings with elements of 8 bytes.
struct gemm_other_8_bytes {
  static constexpr multistage_gemm_shape tiles[] = {
      {.warp_rows = 32, .warp_cols = 32, .warps_down = 2, .warps_across = 2, .k = 8, .k_slices = 1, .max_stages = 3,
       .blocks_per_sm = 3, .needs_packets = false, .busy_cycles = 89.1, .lone_cycles = 178.2, .fixed_cycles = 6930},
  };
};
// clang-format on
