// Grouped GEMM: each range of one matrix's rows times a matrix of its own, as in a mixture of experts.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <concepts>
#include <cstdint>
#include <weft/blas/batched_gemm.hpp>
#include <weft/detail/backend/grouped_gemm.hpp>

namespace weft::blas {

/// For each group g below `groups`, computes rows `offsets[g]` up to `offsets[g + 1]` of
/// `C = alpha * op(A) * op(B[g]) + beta * C`, where op(A) is m x k, and each op(B[g]) is k x n and `stride_b` elements
/// after the one before. The `groups + 1` offsets are int32 or int64 in the policy's memory, must not decrease, and
/// must lie from 0 to m. A group may be empty, and rows in no group are not written. C must overlap nothing else. The
/// types are those of `gemm`, and the options are a `linalg::epilogue` or `linalg::gated`, and `linalg::scales`. Does
/// not wait for the GPU. Throws std::invalid_argument for a bad size, enum or leading dimension, forbidden overlap or
/// bad offsets (on the GPU, at the next wait), and std::bad_alloc if scratch cannot be allocated.
template <execution_policy Policy, detail::blas_element T, detail::output_for<T> Out, std::signed_integral Offset,
          detail::grouped_option... Options>
  requires(sizeof(Offset) == sizeof(std::int32_t) || sizeof(Offset) == sizeof(std::int64_t))
void gemm_grouped(const Policy& policy, layout order, op op_a, op op_b, std::int64_t m, std::int64_t n, std::int64_t k,
                  detail::scalar_for<Policy, Out> alpha, const T* a, std::int64_t lda, const detail::as<T>* b,
                  std::int64_t ldb, std::int64_t stride_b, detail::scalar_for<Policy, Out> beta, Out* c,
                  std::int64_t ldc, const Offset* offsets, std::int64_t groups, Options... given) {
  const detail::blas_call call(policy, "blas::gemm_grouped", order);
  const auto options = detail::checked_options<detail::operand_t<T, Out>>(call, given...);
  call.require_size("groups", groups);
  if (groups > detail::max_row_groups)
    detail::reject(call.argument_name("groups"), "is ", groups, ", but must be at most ", detail::max_row_groups);
  auto job = detail::job_for_batch(call,
                                   detail::gemm_operands(call, op_a, op_b, m, n, k, alpha, detail::as_operand<Out>(a),
                                                         lda, detail::as_operand<Out>(b), ldb),
                                   beta, c, ldc, groups, options);
  if (job.batch_count == 0) return;
  job.b.batching.stride = call.template batch_stride<T>("stride_b", groups, stride_b);
  detail::require_batch_apart(call, job, 1);
  detail::apply_options(call, job, options);
  if constexpr (detail::fp8<T>) {
    if (job.a.scales.batch_stride != 0)
      detail::reject(call.argument_name("scales"),
                     "has a stride for `a`, whose factors must cover all the groups' rows");
  }
  call.require_reachable("offsets", offsets);
  if (detail::overlap(detail::for_reading(job.output.finish.out),
                      detail::matrix_ref<const Offset>{offsets, groups + 1, 1, 1, 1}))
    detail::reject(call.argument_name("c"), "overlaps `offsets`");
  detail::grouped_gemm(policy, job, {call.call(), offsets, sizeof(Offset) == sizeof(std::int64_t)});
}

}  // namespace weft::blas

#include <weft/detail/core/restore_macros.hpp>
