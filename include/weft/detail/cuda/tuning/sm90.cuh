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
    int cols;       // 64, 128 or 256
    int blocks_per_sm;
    tile_costs costs;
  };

  // clang-format off
  // Half types.
  struct sm90_gemm_half {
    static constexpr sm90_gemm_shape tiles[] = {
      {.consumers = 2, .cols = 256, .blocks_per_sm = 1,
       .costs = {.busy_cycles = 14, .lone_cycles = 4.9, .fixed_cycles = 4840, .block_cycles = 1150,
                 .element_load_slowdown = 0}},
      {.consumers = 2, .cols = 128, .blocks_per_sm = 1,
       .costs = {.busy_cycles = 8.52, .lone_cycles = 4.78, .fixed_cycles = 2780, .block_cycles = 979,
                 .element_load_slowdown = 0}},
      {.consumers = 2, .cols = 64, .blocks_per_sm = 1,
       .costs = {.busy_cycles = 5.95, .lone_cycles = 4.97, .fixed_cycles = 2100, .block_cycles = 886,
                 .element_load_slowdown = 0}},
      {.consumers = 1, .cols = 64, .blocks_per_sm = 2,
       .costs = {.busy_cycles = 5.53, .lone_cycles = 2.17, .fixed_cycles = 2850, .block_cycles = 2.95,
                 .element_load_slowdown = 0}},
    };
  };

  // `precision::tf32`. Each k takes twice as long as with a half type.
  struct sm90_gemm_tf32 {
    static constexpr sm90_gemm_shape tiles[] = {
      {.consumers = 2, .cols = 256, .blocks_per_sm = 1,
       .costs = {.busy_cycles = 27.4, .lone_cycles = 9.78, .fixed_cycles = 4870, .block_cycles = 1150,
                 .element_load_slowdown = 0}},
      {.consumers = 2, .cols = 128, .blocks_per_sm = 1,
       .costs = {.busy_cycles = 16.4, .lone_cycles = 9.44, .fixed_cycles = 2840, .block_cycles = 986,
                 .element_load_slowdown = 0}},
      {.consumers = 1, .cols = 64, .blocks_per_sm = 2,
       .costs = {.busy_cycles = 10.9, .lone_cycles = 3.18, .fixed_cycles = 2890, .block_cycles = 12.4,
                 .element_load_slowdown = 0}},
    };
  };

  // `precision::split`.
  struct sm90_gemm_split {
    static constexpr sm90_gemm_shape tiles[] = {
      {.consumers = 2, .cols = 128, .blocks_per_sm = 1,
       .costs = {.busy_cycles = 31.7, .lone_cycles = 0, .fixed_cycles = 4950, .block_cycles = 0,
                 .element_load_slowdown = 0}},
    };
  };
  // clang-format on
};

}  // namespace weft::detail::device
