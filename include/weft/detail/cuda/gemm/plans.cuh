// A *plan* holds every choice for one GEMM: the tile, the split-K and the packing. Making one allocates and launches
// nothing. Its `scratch_bytes(job)` and `run(policy, job)` both follow those choices, so the two always agree.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <weft/detail/cuda/gemm/pack.cuh>
#include <weft/detail/cuda/gemm/tiles.cuh>

namespace weft::detail::device {

// The driver takes a millisecond to report the GPU's clocks, which would double the time of a program's first product
// if that is small. A small product moves too few bytes for the exact bandwidth to matter, so it gets an estimate.
template <cuda_policy Policy>
gemm_cost_model cost_model_for(const gemm_problem& problem) {
  using tuning = typename tuning_for<Policy>::gemm_costs;
  const device_description& gpu = current_description();
  const double elements = static_cast<double>(problem.batch_count) *
                          static_cast<double>(problem.rows * problem.cols + (problem.rows + problem.cols) * problem.k);
  const bool is_small = elements <= static_cast<double>(tuning::max_small_elements_per_sm * gpu.sm_count);
  return {tuning{}, gpu, is_small ? tuning::estimated_bytes_per_sm_cycle * gpu.sm_count : current_bytes_per_cycle()};
}

struct tiled_plan {
  tile_choice choice;
  operand_packing packings;

  // The packed copies and the partial sums are alive at the same time.
  template <class Job>
  [[nodiscard]] std::int64_t scratch_bytes(const Job& job) const {
    return device::packing_scratch_bytes(job, packings) + device::split_k_scratch_bytes(job, choice.splits);
  }
};

template <class Tile, class T>
packing packing_for(const gemm_operand<T>& operand) {
  if (!Tile::needs_packets) return packing::none;
  const bool stays_k_major = Tile::kind == core_kind::tensor && operand.matrix.col_stride == 1;
  const bool has_packets = device::has_mn_major_packets(stays_k_major ? operand.matrix.transposed() : operand.matrix) &&
                           operand.batching.pointers == nullptr &&
                           device::spans_whole_packets<T>(operand.batching.stride);
  return has_packets ? packing::none : packing::mn_major;
}

// The multistage kernel. Only some of its tiles need packing, so the choice of a tile counts the time of that.
template <cuda_policy Policy, class Tiles>
struct multistage_plan : tiled_plan {
  template <class T, class Output>
  multistage_plan(const gemm_cost_model& model, const product_job<T, Output>& job) {
    const auto bytes_of = [&](const gemm_operand<T>& operand, packing how) {
      const std::int64_t copies = how == packing::none ? 0 : device::distinct_matrices(operand, job.batch_count);
      return static_cast<double>(copies * operand.matrix.size() * sizeof(T));
    };
    choice = Tiles::choose(model, device::problem_of(job), [&]<class Tile>(Tile /*tile*/) {
      const double bytes =
          bytes_of(job.a, device::packing_for<Tile>(job.a)) + bytes_of(job.b, device::packing_for<Tile>(job.b));
      return bytes > tuning_for<Policy>::gemm::max_optional_packing_bytes ? std::numeric_limits<double>::infinity()
                                                                          : model.packing_cycles(bytes);
    });
    Tiles::visit(choice.tile, [&]<class Tile>(Tile /*tile*/) {
      packings = {device::packing_for<Tile>(job.a), device::packing_for<Tile>(job.b)};
    });
  }

  template <class Job>
  void run(const Policy& policy, Job job, launch_predicate predicate = {}) const {
    Tiles::visit(choice.tile, [&]<class Tile>(Tile /*tile*/) {
      if constexpr (Tile::needs_packets) {
        const auto packed = device::pack(policy, job, packings, predicate);
        device::launch_multistage_gemm<Tile>(policy, job, choice.splits, predicate);
      } else {
        device::launch_multistage_gemm<Tile>(policy, job, choice.splits, predicate);
      }
    });
  }
};

// The multistage kernel on a half type. mma.sync takes two neighbours along k in one register, so the kernel's element
// is a `half_pair`, and its k is half as long.
template <class Tiles>
struct half_pair_plan : tiled_plan {
  template <short_float Half, class Output>
  half_pair_plan(const gemm_cost_model& model, const product_job<Half, Output>& job) {
    const auto packing_of = [](const gemm_operand<Half>& operand) {
      const matrix_ref<const Half>& matrix = operand.matrix;
      const auto offsets = reinterpret_cast<std::uintptr_t>(matrix.data) / sizeof(Half) | matrix.cols |
                           matrix.row_stride | operand.batching.stride;
      const bool has_pairs = matrix.col_stride == 1 && operand.batching.pointers == nullptr && offsets % 2 == 0;
      return has_pairs ? packing::none : packing::k_pairs;
    };
    gemm_problem in_pairs = device::problem_of(job);
    in_pairs.k = ceil_div(in_pairs.k, 2);
    choice = Tiles::choose(model, in_pairs);
    packings = {packing_of(job.a), packing_of(job.b)};
  }

  template <cuda_policy Policy, short_float Half, class Output>
  void run(const Policy& policy, product_job<Half, Output> job) const {
    using Pair = half_pair<Half>;
    const auto packed = device::pack(policy, job, packings, {});
    const auto as_pairs = [](const gemm_operand<Half>& operand) {
      const auto& [data, rows, k, row_stride, k_stride] = operand.matrix;
      return gemm_operand<Pair>{
          {reinterpret_cast<const Pair*>(data), rows, k / 2, row_stride / 2, ceil_div(k_stride, 2)},
          false,
          {operand.batching.stride / 2}};
    };
    const product_job<Pair, Output> in_pairs{as_pairs(job.a), as_pairs(job.b), job.output, job.batch_count};
    Tiles::visit(choice.tile, [&]<class Tile>(Tile /*tile*/) {
      static_assert(!Tile::needs_packets, "the operands are aligned only to pairs");
      device::launch_multistage_gemm<Tile>(policy, in_pairs, choice.splits, {});
    });
  }
};

// Whether the sm90 kernel can run with each of these tiles: on this GPU, in this build, and for a problem of this size.
template <cuda_policy Policy, class Output, class... Tiles>
bool can_run_sm90_gemm(tile_list<Tiles...> /*tiles*/, const gemm_problem& problem) {
  const auto shared_bytes = static_cast<std::size_t>(shared_limit());
  return fits_tma_coordinates(problem.rows, problem.cols, problem.k, problem.batch_count) &&
         ((sizeof(typename Tiles::shared) <= shared_bytes) && ...) &&
         (was_compiled_with_wgmma<Policy, Tiles, Output>() && ...);
}

// The sm90 kernel, on a half type or on float as TF32. It requires `can_run_sm90_gemm`.
template <class Tiles>
struct sm90_plan : tiled_plan {
  template <class T, class Output>
  sm90_plan(const gemm_cost_model& model, const product_job<T, Output>& job) {
    const auto packing_of = [](const gemm_operand<T>& operand) {
      if (device::can_load_by_tma(operand)) return packing::none;
      return short_float<T> && !operand.matrix.is_row_major() ? packing::mn_major : packing::k_major;
    };
    choice = Tiles::choose(model, device::problem_of(job));
    packings = {packing_of(job.a), packing_of(job.b)};
  }

  template <cuda_policy Policy, class Job>
  void run(const Policy& policy, Job job) const {
    const auto packed = device::pack(policy, job, packings, {});
    Tiles::visit(choice.tile,
                 [&]<class Tile>(Tile /*tile*/) { device::launch_sm90_gemm<Tile>(policy, job, choice.splits, {}); });
  }
};

}  // namespace weft::detail::device
