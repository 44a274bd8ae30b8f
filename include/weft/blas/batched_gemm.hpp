// Batched GEMM: many products of one shape in one call. These take a layout, and then cuBLAS's arguments.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <array>
#include <cstdint>
#include <weft/blas/level3.hpp>
#include <weft/detail/linalg/blas_call.hpp>

namespace weft {
namespace detail {

// Checks the sizes, and returns the batch's job without its strides or pointers. If there is nothing to do, its
// `batch_count` is 0.
template <execution_policy Policy, class T, class Out, class Options>
auto job_for_batch(const blas_call<Policy>& call, const std::array<named<term<T>>, 2>& operands,
                   scalar_for<Policy, Out> beta, Out* c, std::int64_t ldc, std::int64_t count, const Options& options) {
  const auto& [left, right] = operands;
  const auto out =
      call.dense("c", left.value.matrix.rows,
                 right.value.matrix.cols / columns_per_output<decltype(options.user_epilogue)>, c, {"ldc", ldc});
  call.require_size("count", count);
  call.template require_span<Out>("count", count, out.value.size());
  auto job = detail::job_for<Out, member_place>(left.value, right.value,
                                                detail::output_as_addend(out, call.scale("beta", beta)).value,
                                                detail::as_band(out.value), options);
  job.batch_count = out.value.empty() ? 0 : count;
  return job;
}

template <execution_policy Policy, class T, class Output>
void require_batch_apart(const blas_call<Policy>& call, const product_job<T, Output>& job, std::int64_t output_count) {
  using Out = typename Output::element_type;
  const auto& finish = job.output.finish;
  const strided_batch<Out> outputs{finish.out, job.output.batching.stride, output_count};
  call.require_reachable("c", finish.out.data);
  if (output_count > 1 && detail::overlap(strided_batch<Out>{finish.out, 0, 1}, outputs.after_first())) {
    reject(call.argument_name("stride_c"), "is ", outputs.stride, ", so the outputs overlap each other");
  }
  for (const auto& scale : std::array{finish.left_scale, finish.addend.read.scale}) {
    const matrix_ref<const real_t<T>> place{static_cast<const real_t<T>*>(scale.stored), 1, 1, 1, 1};
    if (scale.stored != nullptr && detail::overlap(strided_batch<real_t<T>>{place, 0, 1}, outputs))
      reject(call.argument_name("c"), "holds a scalar of the call");
  }
  if (job.k() == 0) return;
  for (const auto& [name, in] : std::array{named{"a", job.a}, named{"b", job.b}}) {
    call.require_reachable(name, in.matrix.data);
    if (detail::overlap(strided_batch<T>{in.matrix, in.batching.stride, job.batch_count}, outputs))
      reject(call.argument_name("c"), "overlaps `", name, "`");
  }
}

// GEMM converts each half of a product with one row or column several times, so a large batch of those is faster as
// matrix-vector products, unless it shares its matrix.
template <execution_policy Policy, class T, class Output, class Precision>
void multiply_strided_batch(const Policy& policy, const product_job<T, Output>& job, Precision wanted) {
  if constexpr (short_float<T> && !Output::has_epilogue) {
    constexpr std::int64_t min_k = 32;
    constexpr std::int64_t min_elements = 1500000;
    const bool is_one_row = job.rows() == 1;
    const gemm_operand<T>& matrices = is_one_row ? job.b : job.a;
    const gemm_operand<T>& vectors = is_one_row ? job.a : job.b;
    if (vectors.matrix.rows == 1 && job.k() >= min_k && !matrices.is_shared() &&
        matrices.matrix.size() >= min_elements / job.batch_count) {
      const auto& finish = job.output.finish;
      return detail::sum_rows(policy, row_sums<T, add_product<T>, store_product<typename Output::element_type>>{
                                          matrices.matrix,
                                          vectors.matrix.transposed(),
                                          {},
                                          {is_one_row ? finish.transposed() : finish, job.output.batching},
                                          job.batch_count,
                                          matrices.batching,
                                          vectors.batching});
    }
  }
  detail::gemm(policy, job, wanted);
}

}  // namespace detail

namespace blas {

/// Computes `C = alpha * op(A) * op(B) + beta * C` for a batch of `count` products, where op(A) is m x k and op(B) is
/// k x n. Each operand's matrices are its stride apart, in elements, and a stride of 0 shares one input among them all.
/// No C may overlap another C, or any A or B. The types and the options are those of `gemm`, but for a semiring.
/// Does not wait for the GPU. Throws std::invalid_argument for a bad size, enum or leading dimension, or forbidden
/// overlap, and std::bad_alloc if scratch cannot be allocated.
template <execution_policy Policy, detail::blas_element T, detail::output_for<T> Out, detail::batch_option... Options>
void gemm_strided_batched(const Policy& policy, layout order, op op_a, op op_b, std::int64_t m, std::int64_t n,
                          std::int64_t k, detail::scalar_for<Policy, Out> alpha, const T* a, std::int64_t lda,
                          std::int64_t stride_a, const detail::as<T>* b, std::int64_t ldb, std::int64_t stride_b,
                          detail::scalar_for<Policy, Out> beta, Out* c, std::int64_t ldc, std::int64_t stride_c,
                          std::int64_t count, Options... given) {
  const detail::blas_call call(policy, "blas::gemm_strided_batched", order);
  const auto options = detail::checked_options<detail::operand_t<T, Out>>(call, given...);
  auto job = detail::job_for_batch(call,
                                   detail::gemm_operands(call, op_a, op_b, m, n, k, alpha, detail::as_operand<Out>(a),
                                                         lda, detail::as_operand<Out>(b), ldb),
                                   beta, c, ldc, count, options);
  if (job.batch_count == 0) return;
  job.a.batching.stride = call.template batch_stride<T>("stride_a", count, stride_a);
  job.b.batching.stride = call.template batch_stride<T>("stride_b", count, stride_b);
  job.output.batching.stride = call.template batch_stride<Out>("stride_c", count, stride_c);
  detail::require_batch_apart(call, job, count);
  detail::apply_options(call, job, options);
  const auto by_rows = job.as_row_major();
  detail::multiply_strided_batch(
      policy, (detail::precision_option<Options> && ...) ? by_rows.with_rows_stacked() : by_rows, options.precision);
}

/// Computes `C[i] = alpha * op(A[i]) * op(B[i]) + beta * C[i]` for each i below `count`, where op(A[i]) is m x k and
/// op(B[i]) is k x n. The arrays of pointers lie in the policy's memory. No output may overlap any other matrix, and
/// that is not checked. The types and the options are those of `gemm`, but for a semiring.
/// Does not wait for the GPU. Throws std::invalid_argument for a bad size, enum or leading dimension, and
/// std::bad_alloc if scratch cannot be allocated.
template <execution_policy Policy, detail::blas_element T, detail::output_for<T> Out, detail::batch_option... Options>
void gemm_batched(const Policy& policy, layout order, op op_a, op op_b, std::int64_t m, std::int64_t n, std::int64_t k,
                  detail::scalar_for<Policy, Out> alpha, const T* const* a, std::int64_t lda,
                  const detail::as<T>* const* b, std::int64_t ldb, detail::scalar_for<Policy, Out> beta, Out* const* c,
                  std::int64_t ldc, std::int64_t count, Options... given) {
  using Operand = detail::operand_t<T, Out>;
  using In = const detail::element_t<Operand>;
  const detail::blas_call call(policy, "blas::gemm_batched", order);
  const auto options = detail::checked_options<detail::operand_t<T, Out>>(call, given...);
  const auto operands =
      detail::gemm_operands<Policy, Operand>(call, op_a, op_b, m, n, k, alpha, nullptr, lda, nullptr, ldb);
  auto job = detail::job_for_batch(call, operands, beta, static_cast<Out*>(nullptr), ldc, count, options);
  if (job.batch_count == 0) return;
  call.require_reachable("c", static_cast<const void*>(c));
  job.output.batching.pointers = reinterpret_cast<detail::element_t<Out>* const*>(c);
  if (job.k() > 0) {
    call.require_all_reachable({{"a", static_cast<const void*>(a)}, {"b", static_cast<const void*>(b)}});
    job.a.batching.pointers = reinterpret_cast<In* const*>(a);
    job.b.batching.pointers = reinterpret_cast<In* const*>(b);
  }
  detail::apply_options(call, job, options);
  detail::gemm(policy, job.as_row_major(), options.precision);
}

}  // namespace blas
}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
