// A tile of the sm90 GEMM kernel: its accumulators, and its pipeline of stages in shared memory.
#pragma once

#include <concepts>
#include <cstddef>
#include <weft/detail/cuda/arch/mbarrier.cuh>
#include <weft/detail/cuda/arch/throughput.hpp>
#include <weft/detail/cuda/arch/wgmma.cuh>
#include <weft/detail/cuda/gemm/mma_core.cuh>
#include <weft/detail/cuda/tuning/tuning.cuh>

namespace weft::detail::device {

// This kernel runs only on Hopper, so it reads Hopper's table whatever else the file is compiled for.
using sm90_table = tuning_table<900>;

// One warp's accumulators.
template <class Sum, int Cols>
struct wgmma_core {
  static constexpr int rows = 16;
  static constexpr int cols = Cols;
  using subtile = epilogue_subtile<Sum, 8, Cols % 128 == 0 ? 128 : 64>;
  Sum sums[Cols / 2];

  [[nodiscard]] __device__ const Sum* pair_at(int row, int col) const { return &sums[col / 8 * 4 + row / 4]; }

  __device__ void copy_to_epilogue(int row, int col, subtile& staged) const {
#pragma unroll
    for (int j = 0; j < subtile::cols / 8; ++j) {
      const Sum* two = pair_at(row, col + 8 * j);
      device::store_fragment(staged, j, two[0], two[1]);
    }
  }
};

// The `Index`-th tile of a section of Hopper's tuning table, and what follows from it for elements of type `T`.
template <class T, class Section, int Index>
struct sm90_tile {
  using element = T;
  using tuning = sm90_table::sm90_gemm;
  static constexpr auto shape = Section::tiles[Index];
  static constexpr math_unit unit = std::same_as<T, float> ? math_unit::tensor_tf32 : math_unit::tensor_fp16;
  // Under `precision::split`, each matrix of an operand is a plane of high halves and then a plane of low halves.
  static constexpr int parts = std::same_as<T, split_half> ? 2 : 1;
  static constexpr int consumers = shape.consumers;
  static constexpr int consumer_warps = consumers * warpgroup_threads / warp_size;
  static constexpr int rows = consumers * tma_tile_rows;
  static constexpr int cols = shape.cols;
  static constexpr int k = tma_row_bytes / sizeof(T);
  static constexpr int blocks_per_sm = shape.blocks_per_sm;
  static constexpr int producers = 2;
  // Only a whole warpgroup can give its registers to the consumers. Otherwise a producer needs just one warp.
  static constexpr bool reallocates_registers = consumers == 2 && cols >= tuning::min_cols_to_reallocate;
  static constexpr int threads =
      consumer_warps * warp_size + (reallocates_registers ? warpgroup_threads : producers * warp_size);
  using sum = std::conditional_t<std::same_as<T, summed_int8>, std::int32_t, float>;
  using core = wgmma_core<sum, cols>;

  struct stage {
    std::byte a[parts][consumers][tma_tile_bytes];
    std::byte b[parts][cols / tma_tile_rows][tma_tile_bytes];
  };
  static constexpr int max_stages = tuning::pipeline_bytes_per_sm / sizeof(stage);  // if the block is alone on its SM

  // A launch leaves out the stages that it does not use.
  struct shared {
    mbarrier full[max_stages];
    mbarrier empty[max_stages];
    typename core::subtile staged[consumer_warps];
    alignas(1024) stage pipeline[max_stages];
  };
};

struct pipeline_state {
  int stages;
  int stage = 0;
  int phase = 0;  // the parity of the stages' mbarriers, which flips on each pass through the pipeline

  __device__ void advance() {
    if (++stage < stages) return;
    stage = 0;
    phase ^= 1;
  }
};

}  // namespace weft::detail::device
