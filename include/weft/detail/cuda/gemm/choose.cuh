// Runs a product on the best tile of a list, and packs its operands first if that tile needs it.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/gemm/pack.cuh>
#include <weft/detail/cuda/gemm/tiles.cuh>

namespace weft::detail::device {

// A tile that is only a little faster is not worth more scratch than this.
inline constexpr double most_optional_packing_bytes = 2U << 30;

template <class Tile, class T>
packing packing_for(const factor<T>& operand) {
  const bool along_depth = Tile::shape.kind == core_kind::tensor && operand.matrix.col_stride == 1;
  const bool has_packets = device::is_in_packets(along_depth ? operand.matrix.transposed() : operand.matrix) &&
                           operand.others.pointers == nullptr && device::spans_whole_packets<T>(operand.others.stride);
  return has_packets || !Tile::shape.needs_packets ? packing::none : packing::along_lines;
}

template <class... Tiles, cuda_policy Policy, class T, class Output>
void run_best_ring(tile_list<Tiles...> /*tiles*/, const Policy& policy, product_job<T, Output> job, gate entry = {}) {
  const auto packing_time = [&]<class Tile>(Tile /*tile*/) {
    const auto bytes_of = [&](const factor<T>& operand) {
      return device::packing_for<Tile>(operand) == packing::none
                 ? 0
                 : device::distinct_members(operand, job.members) * operand.matrix.size() * sizeof(T);
    };
    const auto bytes = static_cast<double>(bytes_of(job.a) + bytes_of(job.b));
    if (bytes > most_optional_packing_bytes) return std::numeric_limits<double>::infinity();
    return bytes == 0 ? 0 : kernel_nanoseconds + 2 * bytes / bytes_per_nanosecond;
  };
  device::with_best_tile<Tiles...>(job, packing_time, [&]<class Tile>(Tile /*tile*/, std::int64_t splits) {
    if constexpr (Tile::shape.needs_packets) {
      const auto storage =
          device::pack(policy, job, device::packing_for<Tile>(job.a), device::packing_for<Tile>(job.b), entry);
      device::run_ring<Tile>(policy, job, splits, entry);
    } else {
      device::run_ring<Tile>(policy, job, splits, entry);
    }
  });
}

// Whether this file is compiled for a GPU that may have the instructions for groups of warps.
template <class Policy>
inline constexpr bool may_have_groups = false;

template <template <bool, int...> class Policy, bool PerThread, int... Architectures>
inline constexpr bool may_have_groups<Policy<PerThread, Architectures...>> = ((Architectures == 900) || ...);

template <cuda_policy Policy, class... Tiles, class Job>
bool can_run_groups(tile_list<Tiles...> /*tiles*/, const Job& job) {
  return device::fits_copy_engine(job) && (was_compiled_for_groups<Policy, Tiles, decltype(job.output)>() && ...);
}

template <class... Tiles, cuda_policy Policy, class T, class Output>
void run_best_groups(tile_list<Tiles...> /*tiles*/, const Policy& policy, const product_job<T, Output>& job,
                     gate entry = {}) {
  device::with_best_tile<Tiles...>(
      job, [](auto /*tile*/) { return 0.0; },
      [&]<class Tile>(Tile /*tile*/, std::int64_t splits) { device::run_groups<Tile>(policy, job, splits, entry); });
}

template <class T>
packing packing_for_boxes(const factor<T>& operand) {
  if (device::can_be_boxed(operand)) return packing::none;
  return short_float<T> && !operand.matrix.runs_along_rows() ? packing::along_lines : packing::along_depth;
}

// Returns whether it could.
template <cuda_policy Policy, class T, class Output>
bool try_groups(const Policy& policy, product_job<T, Output> job) {
  if constexpr (may_have_groups<Policy>) {
    if (!device::can_run_groups<Policy>(group_tiles<T>{}, job)) return false;
    const auto storage =
        device::pack(policy, job, device::packing_for_boxes(job.a), device::packing_for_boxes(job.b), {});
    device::run_best_groups(group_tiles<T>{}, policy, job);
  }
  return may_have_groups<Policy>;
}

// A warp's instructions take two steps of a half type as one element.
template <class Tiles, cuda_policy Policy, short_float Half, class Output>
void multiply_in_pairs(Tiles tiles, const Policy& policy, product_job<Half, Output> job) {
  const auto how = [](const factor<Half>& operand) {
    const matrix_ref<const Half>& lines = operand.matrix;
    const bool has_pairs = lines.col_stride == 1 && operand.others.pointers == nullptr &&
                           (reinterpret_cast<std::uintptr_t>(lines.data) / sizeof(Half) | lines.cols |
                            lines.row_stride | operand.others.stride) %
                                   2 ==
                               0;
    return has_pairs ? packing::none : packing::in_pairs;
  };
  const auto storage = device::pack(policy, job, how(job.a), how(job.b), {});
  const auto in_pairs = [](const factor<Half>& operand) {
    const auto& [data, lines, depth, line_stride, step_stride] = operand.matrix;
    return factor<half_pair<Half>>{
        {reinterpret_cast<const half_pair<Half>*>(data), lines, depth / 2, line_stride / 2, ceil_div(step_stride, 2)},
        false,
        {operand.others.stride / 2}};
  };
  device::run_best_ring(
      tiles, policy, product_job<half_pair<Half>, Output>{in_pairs(job.a), in_pairs(job.b), job.output, job.members});
}

}  // namespace weft::detail::device
