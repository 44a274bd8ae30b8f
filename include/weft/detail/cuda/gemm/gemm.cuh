// The GPU's GEMM: plans each kernel that suits the element type and the precision, and runs the fastest.
#pragma once

#include <concepts>
#include <cstdint>
#include <limits>
#include <weft/detail/backend.hpp>
#include <weft/detail/cuda/gemm/modular_split.cuh>
#include <weft/detail/cuda/gemm/plans.cuh>
#include <weft/detail/cuda/gemm/split_precision.cuh>
#include <weft/detail/memory/reserved_scratch.hpp>

namespace weft::detail {
namespace device {

// Packing copies each matrix of a batch. If the matrices of an operand may overlap, those copies could be far larger
// than the input, so the batch runs in sub-batches of at most this many.
template <cuda_policy Policy, class T, class Output>
std::int64_t max_sub_batch(const product_job<T, Output>& job) {
  const auto bytes_of = [](const gemm_operand<T>& operand) -> std::int64_t {
    const std::int64_t size = operand.matrix.size();
    const bool may_overlap = !operand.is_shared() && max(operand.batching.stride, -operand.batching.stride) < size;
    return may_overlap ? size * sizeof(T) : 0;
  };
  const std::int64_t bytes = bytes_of(job.a) + bytes_of(job.b);
  return bytes == 0 ? job.batch_count : max<std::int64_t>(tuning_for<Policy>::gemm::max_sub_batch_bytes / bytes, 1);
}

// Calls `use(plan)` for the fastest. Of plans that tie, the first wins.
template <class Use, class... Plans>
void use_fastest(const Use& use, const Plans&... plans) {
  const auto cycles = detail::min<double>(std::numeric_limits<double>::max(), plans.choice.cycles...);
  static_cast<void>(((plans.choice.cycles == cycles && (use(plans), true)) || ...));
}

// The same, with the sm90 kernel as one more candidate. Asking whether that can run takes time, so it is asked last.
template <cuda_policy Policy, class T, class Output, class Use, class... Plans>
void use_fastest_or_sm90(const gemm_cost_model& model, const product_job<T, Output>& job, const Use& use,
                         const Plans&... plans) {
  if constexpr (may_have_wgmma<Policy>) {
    const sm90_plan<sm90_tiles<T>> plan(model, job);
    if (job.k() > 0 && ((plan.choice.cycles < plans.choice.cycles) && ...) &&
        device::can_run_sm90_gemm<Policy, Output>(sm90_tiles<T>{}, device::problem_of(job)))
      return use(plan);
  }
  device::use_fastest(use, plans...);
}

// Calls `use(plans...)` with those of the kernels without tiles that can run this job.
template <cuda_policy Policy, class T, class Output, class Use>
void with_untiled_plans(const gemm_cost_model& model, const product_job<T, Output>& job, const Use& use) {
  if constexpr (Output::is_grouped) {
    use();
  } else if constexpr (product_job<T, Output>::is_ordinary && !Output::is_gated &&
                       (short_float<T> || ieee_real<T> || complex<T>)) {
    use(small_plan<Policy>(model, job), outer_products_plan<Policy>(model, job), direct_plan<Policy>(model, job));
  } else {
    use(direct_plan<Policy>(model, job));
  }
}

// Calls `use(plan)` and returns true, if `precision::split` is faster than `ieee`.
template <cuda_policy Policy, class T, class Output, class Use>
bool try_split_plan(const gemm_cost_model& model, const product_job<T, Output>& job, const Use& use) {
  if constexpr (std::same_as<T, float>) {
    if (!device::split_precision_pays<Policy>(model, device::problem_of(job))) return false;
    use(split_precision_plan<Policy, Output>(model, job));
  } else {
    const modular_split_plan<Policy, T, Output> plan(model, job);
    if (!plan.pays()) return false;
    use(plan);
  }
  return true;
}

// Calls `use(plan)` with the plan for this job. Each kernel's plan has a type of its own.
template <cuda_policy Policy, class T, class Output, class Precision, class Use>
void with_gemm_plan(const product_job<T, Output>& job, [[maybe_unused]] Precision wanted, const Use& use) {
  constexpr bool is_ordinary = product_job<T, Output>::is_ordinary;
  constexpr bool has_precision = std::same_as<Precision, precision>;
  using tiled = multistage_plan<Policy, multistage_tiles<Policy, T, is_ordinary>>;
  const gemm_cost_model model = device::cost_model_for<Policy>(device::problem_of(job));
  if constexpr (!Output::is_grouped) {
    if (job.k() == 0) return use(direct_plan<Policy>(model, job));
  }
  if constexpr (has_precision) {
    if (wanted == precision::split && device::try_split_plan<Policy>(model, job, use)) return;
  }
  device::with_untiled_plans<Policy>(model, job, [&](const auto&... untiled) {
    if constexpr (has_precision && std::same_as<T, float>) {
      if (wanted == precision::tf32)
        return device::use_fastest_or_sm90<Policy>(model, job, use, untiled..., tiled(model, job),
                                                   multistage_plan<Policy, multistage_tf32_tiles<Policy>>(model, job));
    }
    if constexpr (is_ordinary && short_float<T>) {
      device::use_fastest_or_sm90<Policy>(model, job, use, untiled..., tiled(model, job));
    } else if constexpr (is_ordinary && byte_operand<T>) {
      device::use_fastest_or_sm90<Policy>(model, job, use, untiled...,
                                          quad_plan<Policy, multistage_quad_tiles<Policy, T>>(model, job));
    } else if constexpr ((is_ordinary && complex<T>) || (alignof(T) >= 4 && sizeof(T) <= 8)) {
      device::use_fastest(use, untiled..., tiled(model, job));
    } else {
      static_assert(!Output::is_grouped, "weft: the GPU has no grouped product of this element type");
      device::use_fastest(use, untiled...);
    }
  });
}

// Calls `use(plan, sub_batch)` for each sub-batch. Nearly every job is a single one.
template <cuda_policy Policy, class Job, class Precision, class Use>
void for_each_gemm_plan(const Job& job, Precision wanted, const Use& use) {
  const std::int64_t step = device::max_sub_batch<Policy>(job);
  for (std::int64_t first = 0; first < job.batch_count; first += step) {
    const Job sub_batch = job.sub_batch(first, min(step, job.batch_count - first));
    device::with_gemm_plan<Policy>(sub_batch, wanted, [&](const auto& plan) { use(plan, sub_batch); });
  }
}

}  // namespace device

template <cuda_policy Policy, class T, class Output, class Precision>
std::int64_t gemm_scratch_bytes(const Policy& /*policy*/, const product_job<T, Output>& job, Precision wanted) {
  std::int64_t bytes = 0;
  device::for_each_gemm_plan<Policy>(
      job, wanted, [&](const auto& plan, const auto& sub_batch) { bytes = max(bytes, plan.scratch_bytes(sub_batch)); });
  return bytes;
}

template <cuda_policy Policy, class T, class Output, class Precision>
void gemm(const Policy& policy, const product_job<T, Output>& job, Precision wanted) {
  const auto run = [&](const Policy& supplied) {
    device::for_each_gemm_plan<Policy>(job, wanted,
                                       [&](const auto& plan, const auto& sub_batch) { plan.run(supplied, sub_batch); });
  };
  // A plan allocates before it writes, but a later sub-batch would allocate after an earlier one has written.
  if (device::max_sub_batch<Policy>(job) >= job.batch_count) return run(policy);
  detail::with_reserved_scratch(policy, detail::gemm_scratch_bytes(policy, job, wanted), run);
}

// Split-K stores the accumulators of a few waves of blocks. Those of one wave fill at most half of each SM's registers.
template <cuda_policy Policy>
std::int64_t max_gemm_workspace(const Policy& /*policy*/) {
  constexpr std::int64_t register_bytes_per_sm = 256 << 10;
  return device::tuning_for<Policy>::gemm_costs::max_split_k_waves * device::sm_count() * (register_bytes_per_sm / 2);
}

}  // namespace weft::detail
