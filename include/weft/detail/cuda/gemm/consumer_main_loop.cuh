// The main loop of one consumer warpgroup of the sm90 GEMM kernel.
#pragma once

#include <concepts>
#include <weft/detail/cuda/arch/bulk_store.cuh>
#include <weft/detail/cuda/arch/named_barrier.cuh>
#include <weft/detail/cuda/gemm/cluster_shape.cuh>
#include <weft/detail/cuda/gemm/sm90_tile.cuh>

namespace weft::detail::device {

template <class Tile>
class consumer_main_loop {
  using T = typename Tile::element;
  using accumulators = typename Tile::sum[Tile::cols / 2];

 public:
  __device__ consumer_main_loop(typename Tile::shared& shared, int warpgroup, cluster_shape cluster, int stages)
      : shared_(shared),
        a_(descriptor_of(shared.pipeline[0].a[0][warpgroup])),
        b_(descriptor_of(shared.pipeline[0].b[0][0])),
        signalled_rank_(opaque_count(thread_id() % warpgroup_threads < cluster.size() ? lane_id() : -1)),
        state_{stages} {}

  // A stage is released only after the next stage's wgmmas are issued, so that the tensor cores are never idle.
  template <bool TransposedA, bool TransposedB>
  __device__ void multiply(accumulators& sums, int k_tiles) {
    int previous = 0;
#pragma unroll 1
    for (int k_tile = 0; k_tile < k_tiles; ++k_tile, state_.advance()) {
      shared_.full[state_.stage].wait(state_.phase);
      wgmma_fence();
      issue<TransposedA, TransposedB>(sums, {0, wgmmas_per_k_tile}, 0, 0, k_tile);
      wgmma_commit();
      wgmma_wait<1>();
      if (k_tile > 0) release(previous);
      previous = state_.stage;
    }
    wgmma_wait<0>();
    device::fence_accumulators(sums);
    release(previous);
  }

  // For matrices of a batch that TMA cannot load. `fill(stage)` stores this thread's part of the next K-major k tile.
  template <std::invocable<typename Tile::stage&> Fill>
  __device__ void load_and_multiply(accumulators& sums, int k_tiles, Fill fill) {
#pragma unroll 1
    for (int k_tile = 0; k_tile < k_tiles; ++k_tile, state_.advance()) {
      shared_.full[state_.stage].wait(state_.phase);
      fill(shared_.pipeline[state_.stage]);
      fence_for_bulk_store();
      device::named_barrier_sync(1, Tile::consumer_warps * warp_size);
      wgmma_fence();
      issue<false, false>(sums, {0, wgmmas_per_k_tile}, 0, 0, k_tile);
      wgmma_commit();
      wgmma_wait<0>();
      device::fence_accumulators(sums);
      release(state_.stage);
    }
  }

  // Computes low * high + high * low + high * high, for `precision::split`. Tensor cores round toward zero, so they
  // only compute short sums. FP32 additions accumulate those, while the other consumer uses the tensor cores.
  __device__ void multiply_parts(accumulators& sums, int k_tiles) {
    constexpr int wgmmas_per_short_sum = 2;  // for each of the three products; more would lose accuracy
#pragma unroll
    for (float& sum : sums) sum = 0;
    accumulators short_sums = {};
#pragma unroll 1
    for (int k_tile = 0; k_tile < k_tiles; ++k_tile, state_.advance()) {
      shared_.full[state_.stage].wait(state_.phase);
#pragma unroll
      for (int first = 0; first < wgmmas_per_k_tile; first += wgmmas_per_short_sum) {
        const index_range<int> steps{first, first + wgmmas_per_short_sum};
        wgmma_fence();
        issue<false, false>(short_sums, steps, Tile::rows, 0, 0);
        issue<false, false>(short_sums, steps, 0, Tile::cols, 1);
        issue<false, false>(short_sums, steps, 0, 0, 1);
        wgmma_commit();
        wgmma_wait<0>();
        device::fence_accumulators(short_sums);
        if (steps.end == wgmmas_per_k_tile) release(state_.stage);
#pragma unroll
        for (int i = 0; i < Tile::cols / 2; ++i) sums[i] += short_sums[i];
      }
    }
  }

  // For FP8. One consumer adds its short sums while the other uses the tensor cores.
  __device__ void multiply_scaled(accumulators& sums, int k_tiles, fragment_scales<T, 16, Tile::cols> scales) {
    constexpr int panel_cols = decltype(scales)::panel_cols;
    constexpr int panels = decltype(scales)::panels;
    float short_sums[panel_cols / 2] = {};
    scales.with_scaling([&](auto scaling) {
#pragma unroll 1
      for (int left = k_tiles; left > 0; --left, state_.advance()) {
        shared_.full[state_.stage].wait(state_.phase);
#pragma unroll
        for (int panel = 0; panel < panels; ++panel) {
          wgmma_fence();
          issue<false, false>(short_sums, {0, wgmmas_per_k_tile}, 0, panel * panel_cols, 0);
          wgmma_commit();
          if (panel == 0) scales.start_block(scaling, left == 1);  // a load before the wgmmas would delay them
          wgmma_wait<0>();
          device::fence_accumulators(short_sums);
          if (panel + 1 == panels) release(state_.stage);
          scales.add(scaling, sums + panel * panel_cols / 2, short_sums, 0, panel);
        }
      }
    });
    scales.finish(sums);
  }

 private:
  // Issues some of the current stage's wgmmas, from these lines of its k tiles on. If `accumulate` is 0, the first of
  // them overwrites the sums.
  template <bool TransposedA, bool TransposedB, class Sum, int Count>
  __device__ void issue(Sum (&sums)[Count], index_range<int> steps, int line_of_a, int line_of_b, int accumulate) {
    const unsigned stage = state_.stage * sizeof(typename Tile::stage);
    const wgmma_descriptor a = a_.plus_bytes(stage).plus_bytes(line_of_a * tma_row_bytes);
    const wgmma_descriptor b = b_.plus_bytes(stage).plus_bytes(line_of_b * tma_row_bytes);
#pragma unroll
    for (int step = steps.begin; step < steps.end; ++step) {
      device::wgmma_async<T, TransposedA, TransposedB>(sums, a.at_step<TransposedA>(step), b.at_step<TransposedB>(step),
                                                       step == steps.begin ? accumulate : 1);
    }
  }

  // Without the shuffle, ptxas computes the descriptor again between one wgmma and the next.
  __device__ static wgmma_descriptor descriptor_of(const void* tma_tiles) {
    return {static_cast<unsigned>(uniform(static_cast<int>(wgmma_descriptor::of(tma_tiles).low_word)))};
  }

  // Multicast fills a stage from other blocks, so this signals the empty barriers of the whole cluster. If a block
  // waited only for its own row and column, it could get a phase ahead of the others.
  __device__ void release(int stage) {
    if (signalled_rank_ >= 0) shared_.empty[stage].arrive_in_block(signalled_rank_);
  }

  typename Tile::shared& shared_;
  wgmma_descriptor a_;  // in the first stage
  wgmma_descriptor b_;
  int signalled_rank_;  // or -1
  pipeline_state state_;
};

}  // namespace weft::detail::device
