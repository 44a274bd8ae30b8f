// The tuned numbers of BLAS level 3.
#pragma once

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

template <int Architecture>
struct level3_tuning {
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
    static constexpr int max_tiny_batch_cols = 8;  // and so it does in a batch of systems with so few columns
  };

  // The panels of LU and QR, in panel/.
  struct panel {
    static constexpr int max_threads = 512;
    // Blocks of a panel that needs several, as long as there are at most this many.
    static constexpr int small_qr_threads = 256;
    static constexpr int max_small_qr_blocks = 32;
    static constexpr int small_lu_threads = 256;
    static constexpr int max_small_lu_blocks = 8;
    static constexpr int register_bytes = 256;   // of the panel, in each thread; 128 or 256
    static constexpr int subwarp_threads = 128;  // of a block whose panels have a subwarp each
  };

  // The pivoting of the columns beside a panel, in panel/row_swaps.cuh.
  struct row_swaps {
    static constexpr int max_threads = 1024;
    static constexpr int elements = 8;  // that a thread moves at once, or half as many of the widest; 8 or 16
  };

  // CSR times a vector, in sparse/csr_vector.cuh.
  struct csr_vector {
    static constexpr int threads = 256;
    static constexpr int blocks_per_sm = 8;  // for floats
    static constexpr int wide_blocks_per_sm = 2;
    static constexpr int entries_per_thread = 8;
    static constexpr int max_serial_entries = 48;  // a warp adds up a longer row
  };

  // CSR times a dense matrix, in sparse/csr_matrix.cuh.
  struct csr_matrix {
    static constexpr int threads = 256;
    static constexpr int blocks_per_sm = 8;  // for floats
    static constexpr int wide_blocks_per_sm = 4;
    static constexpr int steps_per_thread = 4;  // at most; a power of two
    static constexpr int max_lanes = 16;        // that share a row
    static constexpr int loads_in_flight = 3;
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

}  // namespace weft::detail::device
