// The GEMM kernel for sm_90a, which is persistent and warp-specialised. A producer thread fills a pipeline of stages by
// TMA, and one or two consumer warpgroups multiply them by wgmma, each for 64 rows of the tile. Two blocks whose tiles
// lie one above the other may form a cluster. Each then loads half of the b that they share, and multicasts it.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <weft/detail/cuda/arch/bulk_store.cuh>
#include <weft/detail/cuda/arch/cluster.cuh>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/arch/mbarrier.cuh>
#include <weft/detail/cuda/arch/named_barrier.cuh>
#include <weft/detail/cuda/arch/throughput.hpp>
#include <weft/detail/cuda/arch/tma.cuh>
#include <weft/detail/cuda/arch/wgmma.cuh>
#include <weft/detail/cuda/gemm/mma_core.cuh>
#include <weft/detail/cuda/gemm/tma_operand.cuh>
#include <weft/detail/cuda/matrix/alignment.cuh>
#include <weft/detail/cuda/tuning/tuning.cuh>

namespace weft::detail::device {

// This kernel runs only on Hopper, so it reads Hopper's table whatever else the file is compiled for.
using sm90_table = tuning_table<900>;

// One warp's accumulators.
template <int Cols>
struct wgmma_core {
  static constexpr int rows = 16;
  static constexpr int cols = Cols;
  using subtile = epilogue_subtile<float, 8, Cols % 128 == 0 ? 128 : 64>;
  float sums[Cols / 2];

  [[nodiscard]] __device__ const float* pair_at(int row, int col) const { return &sums[col / 8 * 4 + row / 4]; }

  __device__ void copy_to_epilogue(int row, int col, subtile& staged) const {
#pragma unroll
    for (int j = 0; j < subtile::cols / 8; ++j) {
      const float* two = pair_at(row, col + 8 * j);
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
  // Only a whole warpgroup can give its registers to the consumers. Otherwise the producer needs just one warp.
  static constexpr bool reallocates_registers = cols >= tuning::min_cols_to_reallocate;
  static constexpr int threads = consumer_warps * warp_size + (reallocates_registers ? warpgroup_threads : warp_size);
  using core = wgmma_core<cols>;

  struct stage {
    std::byte a[parts][consumers][tma_tile_bytes];
    std::byte b[parts][cols / tma_tile_rows][tma_tile_bytes];
  };
  static constexpr int stages = tuning::pipeline_bytes_per_sm / blocks_per_sm / sizeof(stage);

  struct shared {
    stage pipeline[stages];
    typename core::subtile staged[consumer_warps];
    mbarrier full[stages];
    mbarrier empty[stages];
  };
};

template <int Stages>
struct pipeline_state {
  int stage = 0;
  int phase = 0;  // the parity of the stages' mbarriers, which flips on each pass through the pipeline

  __device__ void advance() {
    if (++stage < Stages) return;
    stage = 0;
    phase ^= 1;
  }
};

template <cuda_policy Policy, class T, class Output>
struct sm90_gemm_params {
  tma_operand<T> a;
  tma_operand<T> b;
  tiled_output<Policy, Output> target;  // its tiles are those of a whole cluster
  int cluster;                          // 1 or 2 blocks

  // The persistent loop over this block's tiles.
  template <class Tile, class Use>
  __device__ void for_each_tile(Use use) const {
    if (!target.predicate.holds()) return;
#pragma unroll 1
    for (unsigned index = blockIdx.x >> (cluster - 1); index < target.scheduler.count;
         index += gridDim.x >> (cluster - 1)) {
      work_tile work = target.work(index, cluster * Tile::rows, Tile::cols);
      if (!target.writes_any(work, cluster * Tile::rows, Tile::cols)) continue;
      work.top += block_rank_in_cluster() * Tile::rows;
      use(work);
    }
  }
};

template <class Tile, class Params>
__device__ void run_producer(typename Tile::shared& shared, const Params& params) {
  pipeline_state<Tile::stages> state;
  params.template for_each_tile<Tile>([&](const work_tile& work) {
    const tma_plane of_a = params.a.plane_of(work.batch_index * Tile::parts);
    const tma_plane of_b = params.b.plane_of(work.batch_index * Tile::parts);
    // TMA tiles that lie wholly outside their matrix are left out, as their products are not stored. For such a tile
    // TMA reads the tensor map's first address, which all blocks would contend for, and which pointers do not have.
    const bool is_aligned = of_a.is_aligned && of_b.is_aligned;  // if not, the consumers fill the stages
    const int tiles_of_a = is_aligned ? params.a.tiles_within(work.top, Tile::rows) : 0;
    const int tiles_of_b = is_aligned ? params.b.tiles_within(work.left, Tile::cols) : 0;
    const int bytes = Tile::parts * (tiles_of_a * params.a.tile_bytes + tiles_of_b * params.b.tile_bytes);
#pragma unroll 1
    for (std::int64_t k = work.k_range.begin; k < work.k_range.end; k += Tile::k, state.advance()) {
      typename Tile::stage& stage = shared.pipeline[state.stage];
      mbarrier& full = shared.full[state.stage];
      shared.empty[state.stage].wait(state.phase ^ 1);
      full.arrive_and_expect_tx(bytes);
#pragma unroll
      for (int part = 0; part < Tile::parts; ++part) {
#pragma unroll
        for (int i = 0; i < Tile::consumers; ++i) {
          if (i >= tiles_of_a) break;
          device::tma_load(stage.a[part][i], params.a.map,
                           params.a.coordinates(work.top + i * tma_tile_rows, k, of_a, part), full, false);
        }
#pragma unroll 1
        for (int i = block_rank_in_cluster(); i < tiles_of_b; i += params.cluster) {
          device::tma_load(stage.b[part][i], params.b.map,
                           params.b.coordinates(work.left + i * tma_tile_rows, k, of_b, part), full,
                           params.cluster > 1);
        }
      }
    }
  });
}

// The main loop of one consumer warpgroup.
template <class Tile>
class consumer_main_loop {
  using T = typename Tile::element;
  using accumulators = float[Tile::cols / 2];

 public:
  __device__ consumer_main_loop(typename Tile::shared& shared, int warpgroup, int cluster)
      : shared_(shared), warpgroup_(warpgroup), cluster_(cluster) {}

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
        issue<false, false>(short_sums, steps, 1, 0, 0);
        issue<false, false>(short_sums, steps, 0, 1, 1);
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

 private:
  // Issues some of the current stage's wgmmas. If `accumulate` is 0, the first of them overwrites the sums.
  template <bool TransposedA, bool TransposedB>
  __device__ void issue(accumulators& sums, index_range<int> steps, int part_of_a, int part_of_b, int accumulate) {
    const typename Tile::stage& stage = shared_.pipeline[state_.stage];
#pragma unroll
    for (int step = steps.begin; step < steps.end; ++step) {
      device::wgmma_async<T, TransposedA, TransposedB>(
          sums, device::wgmma_descriptor<TransposedA>(stage.a[part_of_a][warpgroup_], step),
          device::wgmma_descriptor<TransposedB>(stage.b[part_of_b], step), step == steps.begin ? accumulate : 1);
    }
  }

  // In a cluster, multicast fills this stage from both blocks, so this signals the empty barriers of both.
  __device__ void release(int stage) {
    const int rank = thread_id() % warpgroup_threads / warp_size;
    if (lane_id() == 0 && rank < cluster_) shared_.empty[stage].arrive_in_block(rank);
  }

  typename Tile::shared& shared_;
  int warpgroup_;
  int cluster_;
  pipeline_state<Tile::stages> state_;
};

template <class Tile, cuda_policy Policy, class Output>
__device__ void run_consumer(typename Tile::shared& shared,
                             const sm90_gemm_params<Policy, typename Tile::element, Output>& params, int warp) {
  consumer_main_loop<Tile> loop(shared, warp * warp_size / warpgroup_threads, params.cluster);
  params.template for_each_tile<Tile>([&](const work_tile& work) {
    const auto k_tiles = static_cast<int>(ceil_div(work.k_range.size(), Tile::k));
    // The epilogue is set up first, which overlaps that work with the loading of the first stage.
    const warp_epilogue<Policy, typename Tile::core, Output> output(params.target, work, {warp * Tile::core::rows, 0});
    if (work.split == 0)
      device::prefetch_addend(params.target.output, work.batch_index, {work.top, work.left, Tile::rows, Tile::cols},
                              thread_id(), Tile::consumer_warps * warp_size);
    typename Tile::core core{};
    if constexpr (Tile::parts == 2) {
      loop.multiply_parts(core.sums, k_tiles);
    } else if constexpr (!short_float<typename Tile::element>) {
      loop.template multiply<false, false>(core.sums, k_tiles);
    } else if (!params.a.plane_of(work.batch_index).is_aligned || !params.b.plane_of(work.batch_index).is_aligned) {
      constexpr int threads = Tile::consumer_warps * warp_size;
      loop.load_and_multiply(core.sums, k_tiles, [&, k = work.k_range.begin](typename Tile::stage& stage) mutable {
        params.a.template load_by_threads<threads>(stage.a[0][0], work.batch_index, {work.top, k, Tile::rows, Tile::k});
        params.b.template load_by_threads<threads>(stage.b[0][0], work.batch_index,
                                                   {work.left, k, Tile::cols, Tile::k});
        k += Tile::k;
      });
    } else if (params.a.is_transposed) {
      params.b.is_transposed ? loop.template multiply<true, true>(core.sums, k_tiles)
                             : loop.template multiply<true, false>(core.sums, k_tiles);
    } else {
      params.b.is_transposed ? loop.template multiply<false, true>(core.sums, k_tiles)
                             : loop.template multiply<false, false>(core.sums, k_tiles);
    }
    output.store(core, shared.staged[warp]);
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
    const bool is_producer = thread_id() == Tile::consumer_warps * warp_size;
    if (is_producer) {
      device::prefetch_tensor_map(params.a.map);
      device::prefetch_tensor_map(params.b.map);
    }
    if (thread_id() < Tile::stages) {
      shared.full[thread_id()].init(1);
      shared.empty[thread_id()].init(Tile::consumers * params.cluster);
      mbarrier::fence_init();
    }
    __syncthreads();
    if (params.cluster > 1) cluster_sync();
    pdl_launch_dependents();
    pdl_wait();

    if (warp >= Tile::consumer_warps) {
      if constexpr (Tile::reallocates_registers) decrease_registers<Tile::tuning::producer_registers>();
      if (is_producer) device::run_producer<Tile>(shared, params);
    } else {
      if constexpr (Tile::reallocates_registers) increase_registers<Tile::tuning::consumer_registers>();
      device::run_consumer<Tile>(shared, params, warp);
    }
    if (params.cluster > 1) cluster_sync();  // the other block may still arrive at this block's mbarriers
  }
}

// Files for sm_90 and sm_90a look alike to the host, and the linker may keep either file's copy of a function. It keeps
// only one copy of a variable, so the kernel whose attributes are queried is the kernel that is launched.
WEFT_DETAIL_BEGIN_PER_LIBRARY
template <cuda_policy Policy, class Tile, class Output>
inline auto* sm90_gemm_address = sm90_gemm<Policy, Tile, Output>;
WEFT_DETAIL_END_PER_LIBRARY

// Whether this file is compiled for sm_90 or sm_90a, which the host cannot tell apart at compile time.
template <class Policy>
inline constexpr bool may_have_wgmma = false;

template <template <bool, int...> class Policy, bool PerThread, int... Architectures>
inline constexpr bool may_have_wgmma<Policy<PerThread, Architectures...>> = ((Architectures == 900) || ...);

template <cuda_policy Policy, class Tile, class Output>
bool was_compiled_with_wgmma() {
  cudaFuncAttributes attributes{};
  detail::check(::cudaFuncGetAttributes(&attributes, sm90_gemm_address<Policy, Tile, Output>), "loading kernels");
  return attributes.maxThreadsPerBlock >= Tile::threads;
}

// A cluster needs two TMA tiles of b to share, and pays only if k goes through the pipeline more than once. With an odd
// number of rows of tiles, the last cluster of each column has an idle block.
template <class Tile, class Job>
int cluster_for(const Job& job) {
  const std::int64_t down = ceil_div(job.rows(), Tile::rows);
  const bool has_spare_sms = down > 1 && (down + 1) * ceil_div(job.cols(), Tile::cols) * job.batch_count <= sm_count();
  const bool multicasts = Tile::cols > tma_tile_rows && job.k() > Tile::k * Tile::stages &&
                          (down % 2 == 0 || down >= Tile::tuning::min_odd_tiles_to_multicast || has_spare_sms);
  return multicasts ? 2 : 1;
}

// Both operands must satisfy `can_load_by_tma`.
template <class Tile, cuda_policy Policy, class T, class Output>
void launch_sm90_gemm(const Policy& policy, const product_job<T, Output>& job, std::int64_t splits,
                      launch_predicate predicate) {
  const int cluster = device::cluster_for<Tile>(job);
  const auto launch_on = [&](const tiled_output<Policy, Output>& target) {
    const auto clusters = min<std::int64_t>(target.scheduler.count, sm_count() * Tile::blocks_per_sm / cluster);
    device::launch(policy, sm90_gemm_address<Policy, Tile, Output>,
                   {.blocks = clusters * cluster,
                    .threads = Tile::threads,
                    .shared_bytes = sizeof(typename Tile::shared),
                    .dependent_launch = true,
                    .cluster = cluster},
                   sm90_gemm_params<Policy, T, Output>{device::make_tma_operand<Tile::parts>(job.a, job.batch_count),
                                                       device::make_tma_operand<Tile::parts>(job.b, job.batch_count),
                                                       target, cluster});
  };
  device::with_tiled_output(policy, job, predicate, {cluster * Tile::rows, Tile::cols, Tile::k}, splits, launch_on);
}

}  // namespace weft::detail::device
