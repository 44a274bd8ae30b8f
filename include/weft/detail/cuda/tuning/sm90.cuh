// The tuned numbers that hold for Hopper alone. Measured on an H100 80GB HBM3.
#pragma once

#include <weft/detail/cuda/tuning/generic.cuh>

namespace weft::detail::device {

template <>
struct tuning_table<900> : generic_tuning<900> {
  // ---- The wgmma kernel of gemm/sm90_gemm.cuh, which only Hopper has

  struct sm90_gemm {
    static constexpr int pipeline_bytes_per_sm = 196608;  // the shared memory for the stages of all of an SM's blocks
    // In a tile of at least this many columns, the producer's warpgroup gives registers to the consumers.
    static constexpr int min_cols_to_reallocate = 128;
    // The registers of each thread after that. Both are multiples of 8, and the block's total must not grow.
    static constexpr int producer_registers = 40;
    static constexpr int consumer_registers = 232;
    static constexpr int percent_of_sms_for_wide_clusters = 91;  // of four blocks
    static constexpr int min_k_tiles_to_multicast = 3;
    // The idle blocks that fill up the clusters may add this many percent to the waves.
    static constexpr int max_percent_of_added_waves = 4;
  };

  // One tile of that kernel. Its costs mean what those of a `multistage_gemm_shape` do. The costs for half types were
  // fitted to random shapes, and the others are estimates.
  struct sm90_gemm_shape {
    int consumers;  // warpgroups, each with 64 rows of the tile
    int cols;       // 64, 128, 192 or 256
    int blocks_per_sm;
    tile_costs costs;
  };

  // clang-format off
  // Half types.
  struct sm90_gemm_half {
    static constexpr sm90_gemm_shape tiles[] = {
      {.consumers = 2, .cols = 256, .blocks_per_sm = 1,
       .costs = {.busy_cycles = 10.9, .lone_cycles = 4.7, .fixed_cycles = 4890, .block_cycles = 1160,
                 .slow_load_penalty = 0.487}},
      {.consumers = 2, .cols = 192, .blocks_per_sm = 1,
       .costs = {.busy_cycles = 6.6, .lone_cycles = 4.08, .fixed_cycles = 4420, .block_cycles = 1030,
                 .slow_load_penalty = 0.868}},
      {.consumers = 2, .cols = 128, .blocks_per_sm = 1,
       .costs = {.busy_cycles = 3.67, .lone_cycles = 2.97, .fixed_cycles = 3260, .block_cycles = 1030,
                 .slow_load_penalty = 1.35}},
      {.consumers = 1, .cols = 64, .blocks_per_sm = 2,
       .costs = {.busy_cycles = 2.1, .lone_cycles = 0.109, .fixed_cycles = 3370, .block_cycles = 0.336,
                 .slow_load_penalty = 1.58}},
      {.consumers = 1, .cols = 128, .blocks_per_sm = 1,
       .costs = {.busy_cycles = 1.93, .lone_cycles = 1.35, .fixed_cycles = 3400, .block_cycles = 202,
                 .slow_load_penalty = 2.4}},
    };
  };

  // int8.
  struct sm90_gemm_int8 {
    static constexpr sm90_gemm_shape tiles[] = {
      {.consumers = 2, .cols = 256, .blocks_per_sm = 1,
       .costs = {.busy_cycles = 5.69, .lone_cycles = 2.37, .fixed_cycles = 4560, .block_cycles = 1140,
                 .slow_load_penalty = 0.534}},
      {.consumers = 2, .cols = 128, .blocks_per_sm = 1,
       .costs = {.busy_cycles = 2.52, .lone_cycles = 1.72, .fixed_cycles = 2950, .block_cycles = 995,
                 .slow_load_penalty = 0.78}},
      {.consumers = 1, .cols = 64, .blocks_per_sm = 2,
       .costs = {.busy_cycles = 1.47, .lone_cycles = 0.0417, .fixed_cycles = 2970, .block_cycles = 0.359,
                 .slow_load_penalty = 0.355}},
      {.consumers = 1, .cols = 128, .blocks_per_sm = 1,
       .costs = {.busy_cycles = 1.35, .lone_cycles = 0.753, .fixed_cycles = 2910, .block_cycles = 200,
                 .slow_load_penalty = 1.25}},
    };
  };

  // FP8.
  struct sm90_gemm_fp8 {
    static constexpr sm90_gemm_shape tiles[] = {
      {.consumers = 2, .cols = 256, .blocks_per_sm = 1,
       .costs = {.busy_cycles = 6.17, .lone_cycles = 2.39, .fixed_cycles = 4190, .block_cycles = 1110,
                 .slow_load_penalty = 0.597}},
      {.consumers = 2, .cols = 128, .blocks_per_sm = 1,
       .costs = {.busy_cycles = 3.26, .lone_cycles = 1.76, .fixed_cycles = 2730, .block_cycles = 967,
                 .slow_load_penalty = 0.426}},
      {.consumers = 1, .cols = 64, .blocks_per_sm = 2,
       .costs = {.busy_cycles = 1.26, .lone_cycles = 0.624, .fixed_cycles = 2600, .block_cycles = 0.32,
                 .slow_load_penalty = 0.964}},
      {.consumers = 1, .cols = 128, .blocks_per_sm = 1,
       .costs = {.busy_cycles = 3, .lone_cycles = 0.726, .fixed_cycles = 2840, .block_cycles = 199,
                 .slow_load_penalty = 0.254}},
    };
  };

  // `precision::tf32`. Each k takes twice as long as with a half type.
  struct sm90_gemm_tf32 {
    static constexpr sm90_gemm_shape tiles[] = {
      {.consumers = 2, .cols = 256, .blocks_per_sm = 1,
       .costs = {.busy_cycles = 27.4, .lone_cycles = 9.78, .fixed_cycles = 4870, .block_cycles = 1150,
                 .slow_load_penalty = 0}},
      {.consumers = 2, .cols = 128, .blocks_per_sm = 1,
       .costs = {.busy_cycles = 16.4, .lone_cycles = 9.44, .fixed_cycles = 2840, .block_cycles = 986,
                 .slow_load_penalty = 0}},
      {.consumers = 1, .cols = 64, .blocks_per_sm = 2,
       .costs = {.busy_cycles = 10.9, .lone_cycles = 3.18, .fixed_cycles = 2890, .block_cycles = 12.4,
                 .slow_load_penalty = 0}},
    };
  };

  // `precision::split`.
  struct sm90_gemm_split {
    static constexpr sm90_gemm_shape tiles[] = {
      {.consumers = 2, .cols = 128, .blocks_per_sm = 1,
       .costs = {.busy_cycles = 31.7, .lone_cycles = 0, .fixed_cycles = 4950, .block_cycles = 0,
                 .slow_load_penalty = 0}},
    };
  };
  // clang-format on
};

}  // namespace weft::detail::device
