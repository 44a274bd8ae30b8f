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
    // With an odd number of rows of tiles, the last cluster of each column has an idle block. With fewer rows than
    // this, that costs more than multicast gains.
    static constexpr int min_odd_tiles_to_multicast = 15;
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
       .costs = {.busy_cycles = 13.3, .lone_cycles = 4.87, .fixed_cycles = 4990, .block_cycles = 1160,
                 .slow_load_penalty = 0.106}},
      {.consumers = 2, .cols = 192, .blocks_per_sm = 1,
       .costs = {.busy_cycles = 9.93, .lone_cycles = 4.69, .fixed_cycles = 4550, .block_cycles = 1030,
                 .slow_load_penalty = 0.105}},
      {.consumers = 2, .cols = 128, .blocks_per_sm = 1,
       .costs = {.busy_cycles = 6.96, .lone_cycles = 4.42, .fixed_cycles = 3350, .block_cycles = 1040,
                 .slow_load_penalty = 0.146}},
      {.consumers = 1, .cols = 64, .blocks_per_sm = 2,
       .costs = {.busy_cycles = 4.07, .lone_cycles = 3.89, .fixed_cycles = 3560, .block_cycles = 0.461,
                 .slow_load_penalty = 0.456}},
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
