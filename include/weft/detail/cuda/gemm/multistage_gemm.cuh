// The GEMM kernel for every GPU. A block computes one tile of the output, while cp.async streams k tiles of both
// operands through a pipeline of stages in shared memory. A *core* does each warp's arithmetic, on FMA or mma.sync.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/arch/architecture.cuh>
#include <weft/detail/cuda/arch/cp_async.cuh>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/arch/throughput.hpp>
#include <weft/detail/cuda/gemm/fma_core.cuh>
#include <weft/detail/cuda/gemm/mma_core.cuh>
#include <weft/detail/cuda/gemm/operand_loaders.cuh>
#include <weft/detail/cuda/tuning/tuning.cuh>

namespace weft::detail::device {

template <class T, core_kind Kind>
inline constexpr bool has_tensor_core = false;

template <class T>
inline constexpr bool has_tensor_core<T, core_kind::tensor> = this_architecture >= mma<T>::min_architecture;

// On an architecture without tensor cores for the type, FMA instructions do the same work.
template <class T, core_kind Kind, class Sum, class Math, int Rows, int Cols>
using core_for = std::conditional_t<may_have_scales<T>, fp8_mma_core<T, Math, Rows, Cols>,
                                    std::conditional_t<has_tensor_core<T, Kind>, mma_core<T, Sum, Math, Rows, Cols>,
                                                       fma_core<T, Sum, Math, Rows, Cols>>>;

// The unit whose throughput bounds a core. Integers are costed as floats.
// NOLINTBEGIN(modernize-avoid-c-style-cast): clang spells the argument for `Kind` as a cast
template <class T, core_kind Kind>
inline constexpr math_unit math_unit_of =
    std::same_as<T, double> || std::same_as<T, complex_number<double>> ? math_unit::fp64
    : Kind == core_kind::fma                                           ? math_unit::fp32
    : std::same_as<T, float>                                           ? math_unit::tensor_tf32
                                                                       : math_unit::tensor_fp16;
// NOLINTEND(modernize-avoid-c-style-cast)

template <short_float Half>
inline constexpr math_unit math_unit_of<Half, core_kind::tensor> =
    half_float<Half> ? math_unit::tensor_fp16 : math_unit::tensor_bf16;

// The `Index`-th tile of a section of the tuning table, and what follows from it for elements of type `T`.
template <class T, core_kind Kind, class Section, int Index>
struct multistage_tile {
  using element = T;
  static constexpr auto shape = Section::tiles[Index];
  static constexpr core_kind kind = Kind;
  static constexpr math_unit unit = math_unit_of<T, Kind>;
  static constexpr int rows = shape.warp_rows * shape.warps_down;
  static constexpr int cols = shape.warp_cols * shape.warps_across;
  static constexpr int warps_across = shape.warps_across;
  static constexpr int k = shape.k;
  static constexpr int k_slices = shape.k_slices;
  static constexpr int slice_warps = shape.warps_down * shape.warps_across;
  static constexpr int slice_k = k / k_slices;
  static constexpr int threads = k_slices * slice_warps * warp_size;
  static constexpr int blocks_per_sm = shape.blocks_per_sm;
  static constexpr bool needs_packets = shape.needs_packets;
  static constexpr bool is_complex_float = std::same_as<T, complex_number<float>>;
  // Many small blocks may all read one small operand, which a single slice of L2 could not serve.
  static constexpr bool caches_in_l1 = slice_warps == 1;

  // An `mma_core` reads k tiles that are K-major or MN-major. An `fma_core` needs MN-major.
  static constexpr bool reads_either_layout = has_tensor_core<T, Kind>;
  static constexpr bool only_packets = needs_packets && (Kind == core_kind::fma || reads_either_layout);

  // To avoid bank conflicts, the k tiles that ldmatrix reads are swizzled. In others, each line is padded by this many
  // elements. The size of a stage must not depend on the architecture that is being compiled.
  static constexpr bool is_swizzled = short_float<T> && reads_either_layout;
  // In the largest tiles, the code that speeds up a short k and unaligned halves would spill registers.
  static constexpr bool has_spare_registers = !needs_packets && shape.warp_rows * shape.warp_cols <= 2048;
  static constexpr bool copies_pairs = is_swizzled && has_spare_registers;
  static constexpr int mn_major_padding = [] {
    if constexpr (short_float<T>) {
      return Section::fma_padding;
    } else {
      return Kind == core_kind::tensor ? static_cast<int>(32 / sizeof(T))
             : needs_packets           ? 0
             : is_complex_float        ? 2
                                       : 4;
    }
  }();
  static constexpr int k_major_padding = Kind == core_kind::tensor && !short_float<T> ? 4 : 0;

  struct stage {
    T a[max(k * mn_major_padding, rows* k_major_padding) + rows * k];
    T b[max(k * mn_major_padding, cols* k_major_padding) + cols * k];
  };

  template <cuda_policy Policy>
  static constexpr int stages = min<int>(shape.max_stages, shared_budget<Policy> / sizeof(stage));

  template <class Sum, class Math>
  using core =
      std::conditional_t<is_complex_float && Math::is_ordinary, complex_fma_core<shape.warp_rows, shape.warp_cols>,
                         core_for<T, Kind, Sum, Math, shape.warp_rows, shape.warp_cols>>;
};

template <bool Value>
struct constant_flag {
  __device__ constexpr operator bool() const { return Value; }
};

// Calls `use(flag)`. If `Specialises`, the flag has a type of its own for each value, so `use` is compiled twice.
template <bool Specialises, class Use>
__device__ void as_constant(bool flag, const Use& use) {
  if constexpr (Specialises) {
    flag ? use(constant_flag<true>{}) : use(constant_flag<false>{});
  } else {
    use(flag);
  }
}

template <int Stages>
__device__ int stage_after(int stage) {
  return stage == Stages - 1 ? 0 : stage + 1;
}

// Calls `multiply(begin, end)` for all k tiles. A core that combines its sums does so after each `Period` of them. That
// is outside the inner loop, or the compiler would choose the sums' register banks for it.
template <int Period, class Core, std::invocable<int, int> Multiply>
__device__ void for_all_k_tiles(Core& core, int k_tiles, const Multiply& multiply) {
  if constexpr (requires { core.combine_parts(); }) {
#pragma unroll 1
    for (int begin = 0;; begin += Period) {
      multiply(begin, begin + min(k_tiles - begin, Period));
      if (k_tiles - begin <= Period) return;
      core.combine_parts();
    }
  } else {
    multiply(0, k_tiles);
  }
}

// With sliced-K, the first slice adds the sums of the others, which pass through shared memory. Its epilogue can then
// use the front of that, which they leave free.
template <class Tile, class Core>
__device__ void add_warp_slices(Core& core, int slice) {
  using warp_sums = std::remove_reference_t<decltype(core.sum(0))>[Core::sums_per_lane][warp_size];
  static_assert(sizeof(typename Core::subtile) <= sizeof(warp_sums));
  warp_sums* const of_warp = &dynamic_shared<warp_sums>() + warp_id();
  if (slice > 0) {
#pragma unroll
    for (int i = 0; i < Core::sums_per_lane; ++i) (*of_warp)[i][lane_id()] = core.sum(i);
  }
  __syncthreads();
  for (int other = 1; other < Tile::k_slices && slice == 0; ++other) {
#pragma unroll
    for (int i = 0; i < Core::sums_per_lane; ++i)
      core.sum(i) = core.sum(i) + of_warp[other * Tile::slice_warps][i][lane_id()];
  }
}

// How a kernel orders its loads, its arithmetic and its epilogue.
template <cuda_policy Policy, class Tile, class Core>
struct multistage_schedule {
  using tuning = typename tuning_for<Policy>::gemm;
  using T = typename Tile::element;
  static constexpr bool uses_fma = Tile::kind == core_kind::fma;
  static constexpr int load_at_k = uses_fma && std::floating_point<real_t<T>> ? tuning::fma_load_at_k : 0;
  static constexpr bool loads_after_reading = short_float<T>;  // the compiler cannot move an ldmatrix above a cp.async
  static constexpr int unrolled = max(tuning::max_unrolled_fmas / (uses_fma ? Core::sums_per_lane : 1), 2);
  static constexpr int k_tiles_between_combining = tuning::complex_k_between_combining / Tile::slice_k;
  // With few accumulators, registers can hold the epilogue's set-up, which then overlaps with the first loads.
  static constexpr bool has_early_epilogue =
      Core::sums_per_lane * sizeof(std::declval<Core&>().sum(0)) <= tuning::max_early_epilogue_sum_bytes &&
      !may_have_scales<T> &&
      (!short_float<T> || Tile::threads * Tile::blocks_per_sm <= tuning::max_early_epilogue_half_threads);

  static_assert(load_at_k < Tile::slice_k && (!loads_after_reading || Tile::slice_k > Core::k));
  static_assert(!may_have_scales<T> || (Tile::k * 4 == scale_block && Tile::k_slices == 1));

  __device__ static bool loads_before_read_at(int k) { return !loads_after_reading && k == load_at_k; }
  __device__ static bool loads_after_read_at(int k) { return loads_after_reading && k == 0; }

  __device__ static int own_slice() { return Tile::k_slices > 1 ? warp_id() / Tile::slice_warps : 0; }

  __device__ static int valid_k_in(int k_tiles_left, int last_tile_k) {
    return k_tiles_left > 1 ? Tile::k : last_tile_k;
  }

  // FMA instructions are slow enough to leave out the second half of a k tile, if that is all padding.
  __device__ static bool stops_at(int k, int valid_k) {
    constexpr bool may_stop = uses_fma && !Tile::needs_packets && Tile::k_slices == 1 && Tile::k >= 16;
    return may_stop && k == Tile::k / 2 && valid_k <= k;
  }
};

// `Symmetry` is `none`, or says which operand is a `symmetric_operand`. The order that ptxas gives the largest tiles'
// main loop can cost 5%, and depends on the code around it, so time a large float product after any change here.
template <cuda_policy Policy, class Tile, class Output, class Symmetry>
__global__ void __launch_bounds__(Tile::threads, Tile::blocks_per_sm)
    multistage_gemm(gemm_operand<typename Tile::element> all_a, gemm_operand<typename Tile::element> all_b,
                    tiled_output<Policy, Output> target, Symmetry symmetry) {
  using Math = decltype(Output::math);
  using Core = typename Tile::template core<typename Output::sum_type, Math>;
  constexpr int stages = Tile::template stages<Policy>;
  using schedule = multistage_schedule<Policy, Tile, Core>;
  static_assert(stages >= 2);
  static_assert(Tile::threads / warp_size * sizeof(typename Core::subtile) <= stages * sizeof(typename Tile::stage));
  auto* pipeline = &dynamic_shared<typename Tile::stage>();
  const work_tile work = target.work(blockIdx.x, Tile::rows, Tile::cols);
  pdl_launch_dependents();
  pdl_wait();
  if (!target.predicate.holds() || !target.writes_any(work, Tile::rows, Tile::cols)) return;

  // The prologue starts to fill all stages but one.
  operand_loaders<Tile, !Math::is_ordinary, Symmetry> loaders(all_a, all_b, work, symmetry);
  const auto k_tiles = static_cast<int>(ceil_div(work.k_range.size(), Tile::k));
  const int last_tile_k = static_cast<int>((work.k_range.size() - 1) & (Tile::k - 1)) + 1;
  const auto load_k_tile = [&](int index, int stage) {
    loaders.load(pipeline[stage], k_tiles - index);
    cp_async_commit_group();
  };
#pragma unroll 1
  for (int stage = 0; stage < stages - 1; ++stage)
    !Tile::has_spare_registers || stage < k_tiles ? load_k_tile(stage, stage) : cp_async_commit_group();
  if (work.split == 0)
    device::prefetch_addend(target.output, work.batch_index, {work.top, work.left, Tile::rows, Tile::cols}, thread_id(),
                            Tile::threads);
  const int slice = schedule::own_slice();
  const int warp = warp_id() - slice * Tile::slice_warps;
  const cell corner{warp / Tile::warps_across * Core::rows, warp % Tile::warps_across * Core::cols};
  using Epilogue = warp_epilogue<Policy, Core, Output>;
  [[maybe_unused]] const auto early_epilogue =
      device::constructed_if<schedule::has_early_epilogue, Epilogue>(target, work, corner);
  const auto wait_for_k_tile = [&](int index, int stage) {
    cp_async_wait_group<stages - 2>();
    __syncthreads();
    loaders.finish(pipeline[stage], index);
  };
  wait_for_k_tile(0, 0);

  // The main loop double-buffers its fragments: it reads the next from shared memory while it multiplies these.
  Core core(target.output.math, {all_a.conjugated != all_b.conjugated, all_a.conjugated});
  [[maybe_unused]] auto scales =
      device::constructed_if<may_have_scales<typename Tile::element>,
                             fragment_scales<typename Tile::element, Core::rows, Core::cols>>(
          all_a, all_b, work, corner, work.k_range.begin / Tile::k);
  const auto main_loop = [&](auto a_is_k_major, auto b_is_k_major) {
    const auto read = [&](int stage, int k) {
      return Core::read(k_tile_layout<Tile, Tile::rows>::view(pipeline[stage].a, corner.row, a_is_k_major),
                        k_tile_layout<Tile, Tile::cols>::view(pipeline[stage].b, corner.col, b_is_k_major),
                        slice * Tile::slice_k + k);
    };
    int stage = 0;
    int free_stage = stages - 1;
    auto fragments = read(0, 0);
    device::for_all_k_tiles<schedule::k_tiles_between_combining>(core, k_tiles, [&](int begin, int end) {
#pragma unroll 1
      for (int index = begin; index < end; ++index) {
        const int valid_k = schedule::valid_k_in(k_tiles - index, last_tile_k);
#pragma unroll schedule::unrolled
        for (int k = 0; k < Tile::slice_k; k += Core::k) {
          if (schedule::stops_at(k, valid_k)) return;
          if (schedule::loads_before_read_at(k)) load_k_tile(index + stages - 1, free_stage);
          if (k + Core::k == Tile::slice_k) {
            free_stage = stage;
            stage = device::stage_after<stages>(stage);
            wait_for_k_tile(index + 1, stage);  // and then no warp reads this one any more
          }
          const auto next = read(stage, (k + Core::k) % Tile::slice_k);
          if (schedule::loads_after_read_at(k)) load_k_tile(index + stages - 1, free_stage);
          // A semiring's padding is not its zero, so it must not be multiplied.
          if (Math::is_ordinary || k < valid_k) core.add_product(fragments);
          fragments = next;
        }
        if constexpr (may_have_scales<typename Tile::element>) core.finish_k_tile(scales, index + 1 == k_tiles);
      }
    });
  };
  // ldmatrix has a different instruction for each layout.
  device::as_constant<Tile::is_swizzled>(loaders.a_stays_k_major(), [&](auto a_is_k_major) {
    device::as_constant<Tile::is_swizzled>(loaders.b_stays_k_major(),
                                           [&](auto b_is_k_major) { main_loop(a_is_k_major, b_is_k_major); });
  });

  if constexpr (may_have_scales<typename Tile::element>) scales.finish(&core.sum(0));
  cp_async_wait_group<0>();
  __syncthreads();  // the epilogue reuses the stages' memory
  if constexpr (Tile::k_slices > 1) {
    static_assert(Math::is_ordinary);
    static_assert(Tile::threads * Core::sums_per_lane * sizeof(core.sum(0)) <= stages * sizeof(*pipeline));
    device::add_warp_slices<Tile>(core, slice);
    if (slice > 0) return;
  }
  auto& staged = reinterpret_cast<typename Core::subtile*>(pipeline)[warp];
  if constexpr (schedule::has_early_epilogue) {
    early_epilogue.store(core, staged);
  } else {
    Epilogue(target, work, corner).store(core, staged);
  }
}

// If the tile `needs_packets`, the operands must already have them.
template <class Tile, cuda_policy Policy, class T, class Output, class Symmetry = none>
void launch_multistage_gemm(const Policy& policy, const product_job<T, Output>& job, std::int64_t splits,
                            launch_predicate predicate, Symmetry symmetry = {}) {
  const auto launch_on = [&](const tiled_output<Policy, Output>& target) {
    const std::int64_t k_tiles = ceil_div(target.splits.k_per_split, Tile::k);
    device::require_grid_size_in_limit(k_tiles);  // the kernel counts them in an int
    // The blocks of a dependent launch crowd into the SMs that become free first, which can double a lone wave's time.
    const bool may_crowd = k_tiles > tuning_for<Policy>::gemm::max_crowded_k_tiles &&
                           target.scheduler.count < sm_count() * Tile::blocks_per_sm;
    device::launch(policy, multistage_gemm<Policy, Tile, Output, Symmetry>,
                   {.blocks = target.scheduler.count,
                    .threads = Tile::threads,
                    .shared_bytes = Tile::template stages<Policy> * sizeof(typename Tile::stage),
                    .dependent_launch = !may_crowd},
                   job.a, job.b, target, symmetry);
  };
  device::with_tiled_output(policy, job, predicate, {Tile::rows, Tile::cols, Tile::k}, splits, launch_on);
}

}  // namespace weft::detail::device
