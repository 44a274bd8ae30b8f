// The GEMM kernel for sm_90a, which is persistent and warp-specialised. A producer thread for each operand fills a
// pipeline of stages by TMA, and one or two consumer warpgroups multiply them by wgmma, each for 64 rows of the tile.
#pragma once

#include <cstddef>
#include <cstdint>
#include <weft/detail/cuda/arch/cluster.cuh>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/gemm/consumer_main_loop.cuh>
#include <weft/detail/cuda/gemm/cost_model.cuh>
#include <weft/detail/cuda/gemm/tma_operand.cuh>

namespace weft::detail::device {

template <cuda_policy Policy, class T, class Output>
struct sm90_gemm_params {
  tma_operand<T> operands[2];  // a and b
  cluster_shape cluster;
  int stages;
  bool has_pointers;                    // in either operand
  tiled_output<Policy, Output> target;  // its tiles are those of a whole cluster

  // Whether TMA can load both operands of this matrix of the batch. If not, the consumers fill the stages.
  [[nodiscard]] __device__ bool is_aligned(std::int64_t batch_index) const {
    if (!has_pointers) return true;
    const auto low_bits_of = [&](const batch<const T>& batching) {  // both loads are issued before either is used
      return batching.pointers == nullptr
                 ? 0
                 : reinterpret_cast<std::uintptr_t>(batching.pointers[batch_index] + batching.origin);
    };
    return (low_bits_of(operands[0].source.batching) | low_bits_of(operands[1].source.batching)) % max_vector_bytes ==
           0;
  }

  template <class Tile>
  [[nodiscard]] __device__ work_tile tile_of_cluster(unsigned index) const {
    return target.work(index, Tile::rows << cluster.down_bits, Tile::cols << cluster.across_bits);
  }

  template <class Tile>
  [[nodiscard]] __device__ work_tile first_tile() const {
    return tile_of_cluster<Tile>(blockIdx.x >> cluster.size_bits());
  }

  // The persistent loop over this block's tiles.
  template <class Tile, class Use>
  __device__ void for_each_tile(work_tile work, Use use) const {
    if (!target.predicate.holds()) return;
#pragma unroll 1
    for (unsigned index = blockIdx.x >> cluster.size_bits();; work = tile_of_cluster<Tile>(index)) {
      if (target.writes_any(work, Tile::rows << cluster.down_bits, Tile::cols << cluster.across_bits)) {
        work.top += cluster.own_row() * Tile::rows;
        work.left += cluster.own_col() * Tile::cols;
        use(work);
      }
      index += gridDim.x >> cluster.size_bits();
      if (index >= target.scheduler.count) return;
    }
  }
};

// The blocks that share the operand's k tiles take their boxes in turn.
template <class Tile, class Params>
__device__ void run_producer(typename Tile::shared& shared, const Params& params, bool is_b, const work_tile& first) {
  const auto& operand = params.operands[is_b ? 1 : 0];
  const cluster_shape& cluster = params.cluster;
  const int rows = is_b ? Tile::cols : Tile::rows;
  const int sharers = is_b ? cluster.down() : cluster.across();
  const int multicast = sharers == 1 ? 0 : is_b ? cluster.ranks_in_own_col() : cluster.ranks_in_own_row();
  const int first_line = (is_b ? cluster.own_row() : cluster.own_col()) * operand.box_lines;
  std::byte* const in_first_stage = is_b ? shared.pipeline[0].b[0][0] : shared.pipeline[0].a[0][0];
  pipeline_state state{params.stages};
  params.template for_each_tile<Tile>(first, [&](const work_tile& work) {
    const std::int64_t row = is_b ? work.left : work.top;
    const int lines = params.is_aligned(work.batch_index) ? operand.lines_within(row, rows) : 0;
    const tma_plane plane = operand.plane_of(work.batch_index * Tile::parts);
    const auto end = static_cast<int>(work.k_range.end);
#pragma unroll 1
    for (auto k = static_cast<int>(work.k_range.begin); k < end; k += Tile::k, state.advance()) {
      std::byte* const k_tile = in_first_stage + state.stage * sizeof(typename Tile::stage);
      mbarrier& full = shared.full[state.stage];
      shared.empty[state.stage].wait(state.phase ^ 1);
      full.arrive_and_expect_tx(Tile::parts * lines * tma_row_bytes);
#pragma unroll 1
      for (int line = first_line; line < lines; line += sharers * operand.box_lines) {
#pragma unroll
        for (int part = 0; part < Tile::parts; ++part) {
          device::tma_load(k_tile + (part * rows + line) * tma_row_bytes, operand.map,
                           operand.coordinates(static_cast<int>(row), k, line, plane, part), full, multicast);
        }
      }
    }
  });
  // The block must outlive the other blocks' arrivals at its barriers. A cluster barrier could overtake those.
#pragma unroll 1
  for (int i = 0; i < params.stages && cluster.size() > 1; ++i, state.advance())
    shared.empty[state.stage].wait(state.phase ^ 1);
}

template <class Tile, cuda_policy Policy, class Output>
__device__ void run_consumer(typename Tile::shared& shared,
                             const sm90_gemm_params<Policy, typename Tile::element, Output>& params, int warp) {
  consumer_main_loop<Tile> loop(shared, warp * warp_size / warpgroup_threads, params.cluster, params.stages);
  const auto& a = params.operands[0];
  const auto& b = params.operands[1];
  params.template for_each_tile<Tile>(params.template first_tile<Tile>(), [&](const work_tile& work) {
    const auto k_tiles = static_cast<int>(ceil_div(work.k_range.size(), Tile::k));
    [[maybe_unused]] const bool is_aligned = params.is_aligned(work.batch_index);
    // The epilogue is set up first, which overlaps that work with the loading of the first stage.
    using Epilogue = warp_epilogue<Policy, typename Tile::core, Output>;
    constexpr bool has_early_epilogue = !fp8<typename Tile::element> || Tile::cols <= scale_block;
    const cell corner{warp * Tile::core::rows, 0};
    [[maybe_unused]] const auto output =
        device::constructed_if<has_early_epilogue, Epilogue>(params.target, work, corner);
    if (work.split == 0)
      device::prefetch_addend(params.target.output, work.batch_index, {work.top, work.left, Tile::rows, Tile::cols},
                              thread_id(), Tile::consumer_warps * warp_size);
    typename Tile::core core{};
    if constexpr (Tile::parts == 2) {
      loop.multiply_parts(core.sums, k_tiles);
    } else if constexpr (fp8<typename Tile::element>) {
      loop.multiply_scaled(core.sums, k_tiles, {a.source, b.source, work, corner, work.k_range.begin / Tile::k});
    } else if constexpr (!short_float<typename Tile::element>) {
      loop.template multiply<false, false>(core.sums, k_tiles);
    } else if (!is_aligned) {
      constexpr int threads = Tile::consumer_warps * warp_size;
      loop.load_and_multiply(core.sums, k_tiles, [&, k = work.k_range.begin](typename Tile::stage& stage) mutable {
        a.template load_by_threads<threads>(stage.a[0][0], work.batch_index, {work.top, k, Tile::rows, Tile::k});
        b.template load_by_threads<threads>(stage.b[0][0], work.batch_index, {work.left, k, Tile::cols, Tile::k});
        k += Tile::k;
      });
    } else if (a.is_transposed) {
      b.is_transposed ? loop.template multiply<true, true>(core.sums, k_tiles)
                      : loop.template multiply<true, false>(core.sums, k_tiles);
    } else {
      b.is_transposed ? loop.template multiply<false, true>(core.sums, k_tiles)
                      : loop.template multiply<false, false>(core.sums, k_tiles);
    }
    if constexpr (has_early_epilogue) {
      output.store(core, shared.staged[warp]);
    } else {
      Epilogue(params.target, work, corner).store(core, shared.staged[warp]);
    }
  });
}

// For any architecture but sm_90a this kernel is empty, and the host can tell that from its launch bounds.
template <cuda_policy Policy, class Tile, class Output>
__global__ void __launch_bounds__(has_wgmma ? Tile::threads : warp_size, Tile::blocks_per_sm)
    sm90_gemm(const __grid_constant__ sm90_gemm_params<Policy, typename Tile::element, Output> params) {
  if constexpr (has_wgmma) {
    extern __shared__ __align__(1024) unsigned char weft_swizzled_bytes[];
    auto& shared = *reinterpret_cast<typename Tile::shared*>(weft_swizzled_bytes);
    const int warp = uniform(warp_id());
    const int producer = warp - Tile::consumer_warps;
    const bool is_producer = producer >= 0 && producer < Tile::producers;
    work_tile first{};
    if (is_producer) {
      if (elect_one()) device::prefetch_tensor_map(params.operands[producer].map);
      first = params.template first_tile<Tile>();
    } else if (warp < 2 && elect_one()) {
      const int signals = Tile::consumers * params.cluster.size();
#pragma unroll
      for (int stage = 0; stage < Tile::max_stages; ++stage)
        (warp == 0 ? shared.full : shared.empty)[stage].init(warp == 0 ? Tile::producers : signals);
      mbarrier::fence_init();
    }
    __syncthreads();
    if (params.cluster.size() > 1) cluster_sync();
    pdl_launch_dependents();
    pdl_wait();

    if (producer >= 0) {
      if constexpr (Tile::reallocates_registers) decrease_registers<Tile::tuning::producer_registers>();
      if (is_producer && elect_one()) device::run_producer<Tile>(shared, params, producer == 1, first);
    } else {
      if constexpr (Tile::reallocates_registers) increase_registers<Tile::tuning::consumer_registers>();
      device::run_consumer<Tile>(shared, params, warp);
    }
  }
}

// Files for sm_90 and sm_90a look alike to the host, and the linker may keep either file's copy of a function. It keeps
// only one copy of a variable, so the kernel whose attributes are queried is the kernel that is launched.
WEFT_DETAIL_BEGIN_PER_LIBRARY
template <cuda_policy Policy, class Tile, class Output>
inline auto* sm90_gemm_address = sm90_gemm<Policy, Tile, Output>;

template <cuda_policy Policy, class Tile, class Output>
inline per_context<bool> sm90_gemm_has_wgmma;
WEFT_DETAIL_END_PER_LIBRARY

// Whether this file is compiled for sm_90 or sm_90a, which the host cannot tell apart at compile time.
template <class Policy>
inline constexpr bool may_have_wgmma = false;

template <template <bool, int...> class Policy, bool PerThread, int... Architectures>
inline constexpr bool may_have_wgmma<Policy<PerThread, Architectures...>> = ((Architectures == 900) || ...);

template <cuda_policy Policy, class Tile, class Output>
bool was_compiled_with_wgmma() {
  return sm90_gemm_has_wgmma<Policy, Tile, Output>.get([] {
    cudaFuncAttributes attributes{};
    detail::check(::cudaFuncGetAttributes(&attributes, sm90_gemm_address<Policy, Tile, Output>), "loading kernels");
    return attributes.maxThreadsPerBlock >= Tile::threads;
  });
}

// A cluster lies within one GPC, so those of four blocks leave some SMs unused.
inline std::int64_t sms_for_clusters(cluster_shape cluster) {
  const std::int64_t percent = cluster.size() > 2 ? sm90_table::sm90_gemm::percent_of_sms_for_wide_clusters : 100;
  return max<std::int64_t>(sm_count() * percent / 100 / cluster.size(), 1) * cluster.size();
}

// Both operands must satisfy `can_load_by_tma`.
template <class Tile, cuda_policy Policy, class T, class Output>
void launch_sm90_gemm(const Policy& policy, const product_job<T, Output>& job, std::int64_t splits,
                      cluster_shape cluster, launch_predicate predicate) {
  const gemm_problem problem = device::problem_of(job);
  const auto launch_on = [&](const tiled_output<Policy, Output>& target) {
    const std::int64_t sms = device::sms_for_clusters(cluster);
    const std::int64_t tiles = std::int64_t{target.scheduler.count} * cluster.size();
    const std::int64_t blocks = min(tiles, sms * Tile::blocks_per_sm);
    // Stages hide the latency of loads, so a block that is alone on its SM takes them all.
    const int most = Tile::max_stages / (blocks <= sms ? 1 : Tile::blocks_per_sm);
    const auto stages = static_cast<int>(
        tiles > blocks ? most : clamp<std::int64_t>(ceil_div(target.splits.k_per_split, Tile::k), 2, most));
    device::launch(
        policy, sm90_gemm_address<Policy, Tile, Output>,
        {.blocks = blocks,
         .threads = Tile::threads,
         .shared_bytes = sizeof(typename Tile::shared) - (Tile::max_stages - stages) * sizeof(typename Tile::stage),
         .dependent_launch = true,
         .cluster = cluster.size()},
        sm90_gemm_params<Policy, T, Output>{
            {device::make_tma_operand<Tile::parts>(job.a, job.batch_count, Tile::rows / cluster.across(),
                                                   problem.cols <= Tile::cols),
             device::make_tma_operand<Tile::parts>(job.b, job.batch_count, Tile::cols / cluster.down(),
                                                   problem.rows <= 2 * Tile::rows)},
            cluster,
            stages,
            job.a.batching.pointers != nullptr || job.b.batching.pointers != nullptr,
            target});
  };
  device::with_tiled_output(policy, job, predicate,
                            {cluster.down() * Tile::rows, cluster.across() * Tile::cols, Tile::k}, splits, launch_on);
}

}  // namespace weft::detail::device
