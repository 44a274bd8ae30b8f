// weft::blas's sum and product of dense matrices: geam and gemm.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <weft/blas/arguments.hpp>
#include <weft/detail/linalg/blas_call.hpp>
#include <weft/detail/linalg/matrix_product.hpp>
#include <weft/linalg/scales.hpp>

namespace weft {
namespace detail {

// Checks the arguments, and returns alpha * op(A) and op(B), which are m x k and k x n.
template <execution_policy Policy, class T>
auto gemm_operands(const blas_call<Policy>& call, blas::op op_a, blas::op op_b, std::int64_t m, std::int64_t n,
                   std::int64_t k, scalar_for<Policy, T> alpha, const T* a, std::int64_t lda, const T* b,
                   std::int64_t ldb) {
  call.require_op("op_a", op_a);
  call.require_op("op_b", op_b);
  call.require_size("m", m);
  call.require_size("n", n);
  call.require_size("k", k);
  return std::array{call.operand("a", op_a, m, k, a, {"lda", lda}, call.scale("alpha", alpha)),
                    call.operand("b", op_b, k, n, b, {"ldb", ldb}, {})};
}

}  // namespace detail

namespace blas {

/// Computes `C = alpha * op(A) + beta * op(B)`, all m x n. C may be an A or a B that is not transposed, and must
/// overlap nothing else. Does not wait for the GPU.
/// Throws std::invalid_argument for a bad size, enum or leading dimension, or forbidden overlap.
template <execution_policy Policy, detail::blas_element T>
void geam(const Policy& policy, layout order, op op_a, op op_b, std::int64_t m, std::int64_t n,
          detail::scalar_for<Policy, T> alpha, const detail::as<T>* a, std::int64_t lda,
          detail::scalar_for<Policy, T> beta, const detail::as<T>* b, std::int64_t ldb, T* c, std::int64_t ldc) {
  const detail::blas_call call(policy, "blas::geam", order);
  call.require_op("op_a", op_a);
  call.require_op("op_b", op_b);
  call.require_size("m", m);
  call.require_size("n", n);
  const auto left = call.operand("a", op_a, m, n, a, {"lda", lda}, call.scale("alpha", alpha));
  const auto right = call.operand("b", op_b, m, n, b, {"ldb", ldb}, call.scale("beta", beta));
  detail::set_to_sum(call, left, right, call.dense("c", m, n, c, {"ldc", ldc}));
}

/// Computes `C = alpha * op(A) * op(B) + beta * C`, where op(A) is m x k and op(B) is k x n. C must not overlap A or B.
/// Half types may write a float C, int8 an int32 one, and FP8 one of float or a half type. The options are a
/// `weft::precision`, a `linalg::epilogue` or `linalg::gated`, `linalg::scales`, and a `linalg::semiring`, which needs
/// an `alpha` of 1 and a `beta` of 0 or 1.
/// Does not wait for the GPU. Throws std::invalid_argument for a bad size, enum or leading dimension, or forbidden
/// overlap, and std::bad_alloc if scratch cannot be allocated.
template <execution_policy Policy, detail::blas_element T, detail::output_for<T> Out, detail::product_option... Options>
void gemm(const Policy& policy, layout order, op op_a, op op_b, std::int64_t m, std::int64_t n, std::int64_t k,
          detail::scalar_for<Policy, Out> alpha, const T* a, std::int64_t lda, const detail::as<T>* b, std::int64_t ldb,
          detail::scalar_for<Policy, Out> beta, Out* c, std::int64_t ldc, Options... options) {
  const detail::blas_call call(policy, "blas::gemm", order);
  const auto [left, right] = detail::gemm_operands(call, op_a, op_b, m, n, k, alpha, detail::as_operand<Out>(a), lda,
                                                   detail::as_operand<Out>(b), ldb);
  const auto out = call.dense("c", m, n / detail::columns_per_output<Options...>, c, {"ldc", ldc});
  detail::set_to_matrix_product<Out>(call, left, right, detail::output_as_addend(out, call.scale("beta", beta)), out,
                                     options...);
}

/// `gemm` with a literal `nullptr` for A, which is allowed if `alpha` or `k` is zero, since A and B are then not read.
/// It computes `C = beta * C`, and applies any epilogue. C is m x n.
/// Does not wait for the GPU. Throws std::invalid_argument for a bad size, enum or leading dimension, or forbidden
/// overlap, and std::bad_alloc if scratch cannot be allocated.
template <execution_policy Policy, detail::blas_element T, detail::product_option... Options>
void gemm(const Policy& policy, layout order, op op_a, op op_b, std::int64_t m, std::int64_t n, std::int64_t k,
          detail::scalar_for<Policy, T> alpha, std::nullptr_t a, std::int64_t lda, const detail::as<T>* b,
          std::int64_t ldb, detail::scalar_for<Policy, T> beta, T* c, std::int64_t ldc, Options... options) {
  blas::gemm(policy, order, op_a, op_b, m, n, k, alpha, static_cast<const T*>(a), lda, b, ldb, beta, c, ldc,
             options...);
}

}  // namespace blas
}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
