// The product's kernel for sm_90a. A resident block takes one tile after another. One thread has the copy engine fill a
// ring of stages, and one or two groups of warps multiply them, each for 64 rows. Two blocks may form a cluster, one
// above the other, and then each loads half of the b that they share.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <weft/detail/cuda/arch/wgmma.cuh>
#include <weft/detail/cuda/gemm/costs.cuh>
#include <weft/detail/cuda/gemm/mma_core.cuh>
#include <weft/detail/cuda/matrix/alignment.cuh>

namespace weft::detail::device {

struct group_shape {
  int groups;  // that multiply
  int cols;
  int resident;  // blocks on each processor
  tile_costs costs;
};

// A warp's sums.
template <int Cols>
struct group_core {
  static constexpr int rows = 16;
  static constexpr int cols = Cols;
  using piece = staged_piece<float, 8, min(Cols, 128)>;
  float sums[Cols / 2];

  __device__ void stage(int row, int col, piece& staged) const {
#pragma unroll
    for (int j = 0; j < piece::cols / 8; ++j) {
      const float* two = &sums[(col / 8 + j) * 4 + row / 4];
      device::stage_fragment(staged, j, two[0], two[1]);
    }
  }
};

template <class Table, int Index>
struct group_tile {
  using element = typename Table::element;
  static constexpr tile_costs costs = Table::shapes[Index].costs;
  static constexpr int parts = Table::parts;  // with two, each member is a high part and then a low one
  static constexpr int groups = Table::shapes[Index].groups;
  static constexpr int warps = groups * group_threads / warp_size;
  static constexpr int rows = groups * box_lines;
  static constexpr int cols = Table::shapes[Index].cols;
  static constexpr int depth = box_line_bytes / sizeof(element);
  static constexpr int resident = Table::shapes[Index].resident;
  static constexpr bool trades_registers = cols >= 128;  // which only whole groups can do
  static constexpr int threads = warps * warp_size + (trades_registers ? group_threads : warp_size);
  using core = group_core<cols>;

  struct stage {
    std::byte a[parts][groups][box_bytes];
    std::byte b[parts][cols / box_lines][box_bytes];
  };
  static constexpr int stages = 192 * 1024 / resident / sizeof(stage);

  struct shared {
    stage ring[stages];
    typename core::piece staged[warps];
    phase_barrier full[stages];
    phase_barrier empty[stages];
  };
};

template <int Stages>
struct ring_place {
  int stage = 0;
  int lap = 0;  // its parity

  __device__ void advance() {
    if (++stage < Stages) return;
    stage = 0;
    lap ^= 1;
  }
};

struct boxed_factor {
  CUtensorMap map;
  bool turned;  // whether it runs along its lines
  bool is_shared;

  [[nodiscard]] __device__ int3 box_at(std::int64_t line, std::int64_t step, std::int64_t plane) const {
    return {static_cast<int>(turned ? line : step), static_cast<int>(turned ? step : line), static_cast<int>(plane)};
  }
};

template <class Output>
struct group_job {
  boxed_factor a;
  boxed_factor b;
  tiled_output<Output> target;  // in tiles that are as tall as a cluster's
  int cluster;                  // 1 or 2

  template <class Tile, class Use>
  __device__ void for_each_tile(Use use) const {
    if (!target.entry.is_open()) return;
#pragma unroll 1
    for (unsigned index = blockIdx.x >> (cluster - 1); index < target.numbering.count;
         index += gridDim.x >> (cluster - 1)) {
      tile_work work = target.work(index, cluster * Tile::rows, Tile::cols);
      if (!target.writes_any(work, cluster * Tile::rows, Tile::cols)) continue;
      work.top += rank_in_cluster() * Tile::rows;
      use(work);
    }
  }
};

template <class Tile, class Output>
__device__ void fill_ring(typename Tile::shared& shared, const group_job<Output>& job) {
  ring_place<Tile::stages> place;
  job.template for_each_tile<Tile>([&](const tile_work& work) {
    const std::int64_t plane_of_a = job.a.is_shared ? 0 : work.member * Tile::parts;
    const std::int64_t plane_of_b = job.b.is_shared ? 0 : work.member * Tile::parts;
#pragma unroll 1
    for (std::int64_t step = work.steps.begin; step < work.steps.end; step += Tile::depth, place.advance()) {
      typename Tile::stage& stage = shared.ring[place.stage];
      phase_barrier& full = shared.full[place.stage];
      shared.empty[place.stage].wait(place.lap ^ 1);
      full.arrive_expecting(sizeof(stage));
#pragma unroll
      for (int part = 0; part < Tile::parts; ++part) {
#pragma unroll
        for (int box = 0; box < Tile::groups; ++box) {
          device::copy_box(stage.a[part][box], job.a.map,
                           job.a.box_at(work.top + box * box_lines, step, plane_of_a + part), full, false);
        }
#pragma unroll 1
        for (int box = rank_in_cluster(); box < Tile::cols / box_lines; box += job.cluster) {
          device::copy_box(stage.b[part][box], job.b.map,
                           job.b.box_at(work.left + box * box_lines, step, plane_of_b + part), full, job.cluster > 1);
        }
      }
    }
  });
}

// One group's share of the ring.
template <class Tile>
class group_reader {
  using T = typename Tile::element;
  using sums_type = float[Tile::cols / 2];

 public:
  __device__ group_reader(typename Tile::shared& shared, int group, int cluster)
      : shared_(shared), group_(group), cluster_(cluster) {}

  // A stage is released once the next one's instructions are under way.
  template <bool TurnedA, bool TurnedB>
  __device__ void multiply(sums_type& sums, int slabs) {
    int last = 0;
#pragma unroll 1
    for (int slab = 0; slab < slabs; ++slab, place_.advance()) {
      shared_.full[place_.stage].wait(place_.lap);
      open_group_products();
      start<TurnedA, TurnedB>(sums, {0, steps_per_box}, 0, 0, slab);
      commit_group_products();
      await_group_products<1>();
      if (slab > 0) release(last);
      last = place_.stage;
    }
    await_group_products<0>();
    device::pin(sums);
    release(last);
  }

  // Tensor cores round toward zero, so their sums are kept short, and added outside while the other group uses them.
  __device__ void multiply_parts(sums_type& sums, int slabs) {
    constexpr int short_steps = 2;
#pragma unroll
    for (float& sum : sums) sum = 0;
    sums_type short_sums = {};
#pragma unroll 1
    for (int slab = 0; slab < slabs; ++slab, place_.advance()) {
      shared_.full[place_.stage].wait(place_.lap);
#pragma unroll
      for (int first = 0; first < steps_per_box; first += short_steps) {
        const index_range<int> steps{first, first + short_steps};
        open_group_products();
        start<false, false>(short_sums, steps, 1, 0, 0);
        start<false, false>(short_sums, steps, 0, 1, 1);
        start<false, false>(short_sums, steps, 0, 0, 1);
        commit_group_products();
        await_group_products<0>();
        device::pin(short_sums);
        if (steps.end == steps_per_box) release(place_.stage);
#pragma unroll
        for (int i = 0; i < Tile::cols / 2; ++i) sums[i] += short_sums[i];
      }
    }
  }

 private:
  template <bool TurnedA, bool TurnedB>
  __device__ void start(sums_type& sums, index_range<int> steps, int part_of_a, int part_of_b, int adds) {
    const typename Tile::stage& stage = shared_.ring[place_.stage];
#pragma unroll
    for (int step = steps.begin; step < steps.end; ++step) {
      device::start_group_product<T, TurnedA, TurnedB>(
          sums, device::describe_boxes<TurnedA>(stage.a[part_of_a][group_], step),
          device::describe_boxes<TurnedB>(stage.b[part_of_b], step), step == steps.begin ? adds : 1);
    }
  }

  // Both blocks write to it, so both must hear.
  __device__ void release(int stage) {
    const int rank = thread_id() % group_threads / warp_size;
    if (lane_id() == 0 && rank < cluster_) shared_.empty[stage].arrive_in(rank);
  }

  typename Tile::shared& shared_;
  int group_;
  int cluster_;
  ring_place<Tile::stages> place_;
};

template <class Tile, class Output>
__device__ void multiply_ring(typename Tile::shared& shared, const group_job<Output>& job, int warp) {
  group_reader<Tile> reader(shared, warp * warp_size / group_threads, job.cluster);
  job.template for_each_tile<Tile>([&](const tile_work& work) {
    const auto slabs = static_cast<int>(ceil_div(work.steps.size(), Tile::depth));
    const warp_output<typename Tile::core, Output> output(job.target, work,
                                                          {warp * Tile::core::rows, 0});  // while the first stage fills
    typename Tile::core core{};
    if constexpr (Tile::parts == 2) {
      reader.multiply_parts(core.sums, slabs);
    } else if constexpr (!short_float<typename Tile::element>) {
      reader.template multiply<false, false>(core.sums, slabs);
    } else if (job.a.turned) {
      job.b.turned ? reader.template multiply<true, true>(core.sums, slabs)
                   : reader.template multiply<true, false>(core.sums, slabs);
    } else {
      job.b.turned ? reader.template multiply<false, true>(core.sums, slabs)
                   : reader.template multiply<false, false>(core.sums, slabs);
    }
    output.store(core, shared.staged[warp]);
  });
}

// For any other architecture this is empty, and the host can tell by its limit on threads.
template <cuda_policy Policy, class Tile, class Output>
__global__ void __launch_bounds__(has_warp_groups ? Tile::threads : warp_size, Tile::resident)
    multiply_in_groups(const __grid_constant__ group_job<Output> job) {
  if constexpr (has_warp_groups) {
    extern __shared__ __align__(1024) unsigned char weft_swizzled_bytes[];
    auto& shared = *reinterpret_cast<typename Tile::shared*>(weft_swizzled_bytes);
    const int warp = uniform(warp_id());
    const bool fills = thread_id() == Tile::warps * warp_size;
    if (fills) {
      device::prefetch_map(job.a.map);
      device::prefetch_map(job.b.map);
    }
    if (thread_id() < Tile::stages) {
      shared.full[thread_id()].set_up(1);
      shared.empty[thread_id()].set_up(Tile::groups * job.cluster);
      phase_barrier::publish();
    }
    job.cluster > 1 ? sync_cluster() : __syncthreads();
    allow_next_kernel();
    await_previous_kernel();

    if (warp >= Tile::warps) {
      if constexpr (Tile::trades_registers) give_up_registers<40>();
      if (fills) device::fill_ring<Tile>(shared, job);
    } else {
      if constexpr (Tile::trades_registers) take_registers<232>();
      device::multiply_ring<Tile>(shared, job, warp);
    }
    if (job.cluster > 1) sync_cluster();  // the other block may still arrive at this one's barriers
  }
}

// Files for sm_90 and sm_90a look alike to the host, and the linker keeps either's copy of a function. It keeps just
// one of a variable, so the kernel that is asked is the one that is launched.
WEFT_DETAIL_BEGIN_PER_LIBRARY
template <cuda_policy Policy, class Tile, class Output>
inline auto* kernel_for_groups = multiply_in_groups<Policy, Tile, Output>;
WEFT_DETAIL_END_PER_LIBRARY

template <cuda_policy Policy, class Tile, class Output>
bool was_compiled_for_groups() {
  cudaFuncAttributes attributes{};
  detail::check(::cudaFuncGetAttributes(&attributes, kernel_for_groups<Policy, Tile, Output>), "loading kernels");
  return attributes.maxThreadsPerBlock >= Tile::threads;
}

// The copy engine counts in 32 bits.
template <class Job>
bool fits_copy_engine(const Job& job) {
  return max(job.rows(), job.cols(), job.depth(), 2 * job.members) < std::numeric_limits<int>::max() - 1024;
}

// Whether the copy engine can read it as it is. Only half types can be turned.
template <class T>
bool can_be_boxed(const factor<T>& operand) {
  const auto has_boxes = [](matrix_ref<const T> lines) {
    return device::has_aligned_rows(lines) && (lines.rows == 1 || lines.row_stride >= lines.cols);
  };
  return operand.others.pointers == nullptr && operand.others.stride >= 0 &&
         device::spans_whole_packets<T>(operand.others.stride) &&
         (has_boxes(operand.matrix) ||
          (short_float<T> && operand.matrix.col_stride != 1 && has_boxes(operand.matrix.transposed())));
}

template <int Parts, class T>
boxed_factor boxed(const factor<T>& operand, std::int64_t members) {
  const bool turned = operand.matrix.col_stride != 1;
  const matrix_ref<const T> lines = turned ? operand.matrix.transposed() : operand.matrix;
  const auto as_size = [](std::int64_t size) { return static_cast<cuuint64_t>(size); };
  const std::int64_t pitch = lines.rows == 1 ? round_up(lines.cols, 8) : lines.row_stride;
  const std::int64_t plane = Parts == 2 || operand.is_shared() ? pitch * lines.rows : operand.others.stride;
  const boxed_array array{
      lines.data,
      sizeof(T) == 2 ? CU_TENSOR_MAP_DATA_TYPE_UINT16 : CU_TENSOR_MAP_DATA_TYPE_TFLOAT32,
      sizeof(T),
      {as_size(lines.cols), as_size(lines.rows), as_size(Parts * (operand.is_shared() ? 1 : members))},
      {as_size(pitch) * sizeof(T), as_size(plane) * sizeof(T)}};
  return {map_of(array), turned, operand.is_shared()};
}

template <class Tile, cuda_policy Policy, class T, class Output>
void run_groups(const Policy& policy, const product_job<T, Output>& job, std::int64_t splits, gate entry) {
  constexpr std::int64_t least_odd_paired = 15;  // with fewer tiles down, an idle block costs more than sharing gains
  const std::int64_t down = ceil_div(job.rows(), Tile::rows);
  const int cluster =
      Tile::cols > box_lines && job.depth() > Tile::depth * Tile::stages && (down % 2 == 0 || down >= least_odd_paired)
          ? 2
          : 1;
  device::with_tiled_output(
      policy, job, entry, {cluster * Tile::rows, Tile::cols, Tile::depth}, splits,
      [&](const tiled_output<Output>& target) {
        const std::int64_t clusters = min<std::int64_t>(target.numbering.count, sm_count() * Tile::resident / cluster);
        device::launch(policy, kernel_for_groups<Policy, Tile, Output>,
                       {clusters * cluster, Tile::threads, sizeof(typename Tile::shared), true, cluster},
                       group_job<Output>{device::boxed<Tile::parts>(job.a, job.members),
                                         device::boxed<Tile::parts>(job.b, job.members), target, cluster});
      });
}

}  // namespace weft::detail::device
