// The product's kernel for every GPU. A block computes one tile of the output, while slabs of both operands stream
// through a ring of stages in shared memory. A *core* does each warp's arithmetic.
#pragma once

#include <cstdint>
#include <type_traits>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/gemm/costs.cuh>
#include <weft/detail/cuda/gemm/fma_core.cuh>
#include <weft/detail/cuda/gemm/k_tile_loader.cuh>
#include <weft/detail/cuda/gemm/mma_core.cuh>

namespace weft::detail::device {

enum class core_kind : std::uint8_t { fma, tensor };

struct ring_shape {
  core_kind kind;
  int warp_rows;
  int warp_cols;
  int warps_down;
  int warps_across;
  int depth;
  int stages;
  int resident;  // blocks on each processor
  tile_costs costs;
  bool needs_packets = false;  // which makes its copies cheaper, and may take packing
  int warps_deep = 1;          // which share each slab's steps, so that few tiles fill the GPU without scratch
};

template <class T, core_kind Kind>
inline constexpr bool has_tensor_core = false;

template <class T>
inline constexpr bool has_tensor_core<T, core_kind::tensor> = this_architecture >= mma<T>::since;

// Where there are no tensor cores for the type, multiply-adds do the same work.
template <class T, core_kind Kind, class Sum, class Math, int Rows, int Cols>
using core_for = std::conditional_t<has_tensor_core<T, Kind>, mma_core<T, Sum, Math, Rows, Cols>,
                                    fma_core<T, Sum, Math, Rows, Cols>>;

template <class Table, int Index>
struct ring_tile {
  using element = typename Table::element;
  static constexpr ring_shape shape = Table::shapes[Index];
  static constexpr tile_costs costs = shape.costs;
  static constexpr int rows = shape.warp_rows * shape.warps_down;
  static constexpr int cols = shape.warp_cols * shape.warps_across;
  static constexpr int warps_across = shape.warps_across;
  static constexpr int depth = shape.depth;
  static constexpr int layers = shape.warps_deep;
  static constexpr int layer_warps = shape.warps_down * shape.warps_across;
  static constexpr int layer_depth = depth / layers;
  static constexpr int threads = layers * layer_warps * warp_size;
  static constexpr int resident = shape.resident;
  static constexpr int loading_step = shape.kind == core_kind::fma && ieee_real<element> ? 1 : 0;  // by measurement

  // A tensor core reads single elements, so either way through a slab will do. The paddings spread reads over all
  // banks.
  static constexpr bool takes_either_order = has_tensor_core<element, shape.kind>;
  static constexpr bool only_packets = shape.needs_packets && (shape.kind == core_kind::fma || takes_either_order);
  static constexpr int step_padding = shape.kind == core_kind::tensor ? 32 / sizeof(element) : 4;
  static constexpr int line_padding = shape.kind == core_kind::tensor ? 4 : 0;

  struct stage {
    element a[max(depth * step_padding, rows* line_padding) + rows * depth];
    element b[max(depth * step_padding, cols* line_padding) + cols * depth];
  };

  template <cuda_policy Policy>
  static constexpr int stages = min<int>(shape.stages, shared_budget<Policy> / sizeof(stage));

  template <class Sum, class Math>
  using core = core_for<element, shape.kind, Sum, Math, shape.warp_rows, shape.warp_cols>;
};

template <cuda_policy Policy, class Tile, class Output>
__global__ void __launch_bounds__(Tile::threads, Tile::resident)
    multiply_in_ring(factor<typename Tile::element> all_a, factor<typename Tile::element> all_b,
                     tiled_output<Output> target) {
  using T = typename Tile::element;
  using Math = decltype(Output::math);
  using Core = typename Tile::template core<typename Output::sum_type, Math>;
  constexpr int stages = Tile::template stages<Policy>;
  static_assert(stages >= 2 &&
                Tile::threads / warp_size * sizeof(typename Core::piece) <= stages * sizeof(typename Tile::stage));
  auto* ring = &dynamic_shared<typename Tile::stage>();
  const tile_work work = target.work(blockIdx.x, Tile::rows, Tile::cols);
  allow_next_kernel();
  await_previous_kernel();
  if (!target.entry.is_open() || !target.writes_any(work, Tile::rows, Tile::cols)) return;

  slab_loader<T, Tile, Tile::rows, !Math::is_ordinary> a(all_a.member(work.member), work.top, work.steps);
  slab_loader<T, Tile, Tile::cols, !Math::is_ordinary> b(all_b.member(work.member), work.left, work.steps);
  const auto slabs = static_cast<int>(ceil_div(work.steps.size(), Tile::depth));
  const int last_steps = static_cast<int>((work.steps.size() - 1) & (Tile::depth - 1)) + 1;
  const auto load_slab = [&](int index, int stage) {
    a.load(ring[stage].a, slabs - index);
    b.load(ring[stage].b, slabs - index);
    commit_copies();
  };
#pragma unroll 1
  for (int stage = 0; stage < stages - 1; ++stage) load_slab(stage, stage);
  await_copies<stages - 2>();
  __syncthreads();

  // Each step's factors are read while the step before it is multiplied.
  const int layer = Tile::layers > 1 ? warp_id() / Tile::layer_warps : 0;
  const int warp = warp_id() - layer * Tile::layer_warps;
  const cell corner{warp / Tile::warps_across * Core::rows, warp % Tile::warps_across * Core::cols};
  const auto read = [&](int stage, int step) {
    return Core::read(a.view(ring[stage].a, corner.row), b.view(ring[stage].b, corner.col),
                      layer * Tile::layer_depth + step);
  };
  Core core(target.output.math, {all_a.conjugated != all_b.conjugated, all_a.conjugated});
  int stage = 0;
  int free_stage = stages - 1;
  auto factors = read(0, 0);
#pragma unroll 1
  for (int index = 0; index < slabs; ++index) {
#pragma unroll
    for (int step = 0; step < Tile::layer_depth; step += Core::depth) {
      if (step == Tile::loading_step) load_slab(index + stages - 1, free_stage);
      if (step + Core::depth == Tile::layer_depth) {
        await_copies<stages - 2>();
        __syncthreads();  // the next slab has arrived, and nobody reads this one any more
        free_stage = stage;
        stage = stage == stages - 1 ? 0 : stage + 1;
      }
      const auto next = read(stage, (step + Core::depth) % Tile::layer_depth);
      if (Math::is_ordinary || index < slabs - 1 || step < last_steps)
        core.add_product(factors);  // a semiring has no padding
      factors = next;
    }
  }

  await_copies<0>();
  __syncthreads();  // the ring is free to hold the sums
  if constexpr (Tile::layers > 1) {
    using sums = typename Core::all_sums;
    static_assert(Math::is_ordinary && sizeof(typename Core::piece) <= sizeof(sums) &&
                  Tile::threads / warp_size * sizeof(sums) <= stages * sizeof(*ring));
    sums* by_warp = reinterpret_cast<sums*>(ring);  // the first layer stages its pieces in its own place
    if (layer > 0) core.copy_to(by_warp[warp_id()]);
    __syncthreads();
    if (layer > 0) return;
    for (int other = 1; other < Tile::layers; ++other) core.add(by_warp[other * Tile::layer_warps + warp]);
  }
  auto& staged = reinterpret_cast<typename Core::piece*>(ring)[warp];
  warp_output<Core, Output>(target, work, corner).store(core, staged);
}

template <class Tile, cuda_policy Policy, class T, class Output>
void run_ring(const Policy& policy, const product_job<T, Output>& job, std::int64_t splits, gate entry) {
  device::with_tiled_output(
      policy, job, entry, {Tile::rows, Tile::cols, Tile::depth}, splits, [&](const tiled_output<Output>& target) {
        device::require_grid_holds(ceil_div(target.splits.depth, Tile::depth));  // slabs are counted as blocks are
        device::launch(
            policy, multiply_in_ring<Policy, Tile, Output>,
            {target.numbering.count, Tile::threads, Tile::template stages<Policy> * sizeof(typename Tile::stage), true},
            job.a, job.b, target);
      });
}

}  // namespace weft::detail::device
