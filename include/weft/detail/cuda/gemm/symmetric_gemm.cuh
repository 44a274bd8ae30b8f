// symm and hemm in one GEMM kernel, which mirrors the stored triangle as it loads it.
#pragma once

#include <concepts>
#include <cstdint>
#include <limits>
#include <weft/detail/cuda/gemm/gemm.cuh>

namespace weft::detail {
namespace device {

template <class Tile>
inline constexpr bool can_mirror =
    Tile::rows == Tile::cols && (!Tile::needs_packets || Tile::kind == core_kind::tensor);

}  // namespace device

template <cuda_policy Policy, class T, class Output, class Precision>
bool try_symmetric_gemm(const Policy& policy, const product_job<T, Output>& job, symmetric_operand symmetry,
                        Precision wanted) {
  if constexpr (ieee_real<T> || complex<T>) {
    if constexpr (std::same_as<Precision, precision>) {
      if (wanted != precision::ieee) return false;
    }
    const auto address = reinterpret_cast<std::uintptr_t>((symmetry.is_a ? job.a : job.b).matrix.data);
    const std::int64_t width = symmetry.is_a ? job.cols() : job.rows();
    // These loads are slower than plain ones. With a wide output, that costs more than to expand a large matrix once.
    using Tuning = typename device::tuning_for<Policy>::gemm;
    if ((width > Tuning::max_mirrored_width && job.k() > Tuning::max_always_mirrored_order) ||
        address % sizeof(T) != 0 || job.k() > std::numeric_limits<int>::max() / 2)
      return false;

    using Tiles = device::multistage_tiles<Policy, T>;
    const device::gemm_problem problem = device::problem_of(job);
    const device::gemm_choice choice =
        Tiles::choose(device::cost_model_for<Policy>(problem), problem, [&]<class Tile>(Tile /*tile*/) {
          const bool is_ready = device::packing_for<Tile>(symmetry.is_a ? job.b : job.a) == device::packing::none;
          return device::operand_loads{.share_of_slow_loads = 1, .are_possible = device::can_mirror<Tile> && is_ready};
        });
    Tiles::visit(choice.variant, [&]<class Tile>(Tile /*tile*/) {
      if constexpr (device::can_mirror<Tile>)
        device::launch_multistage_gemm<Tile>(policy, job, choice.splits, {}, symmetry);
    });
    return true;
  } else {
    return false;
  }
}

}  // namespace weft::detail
