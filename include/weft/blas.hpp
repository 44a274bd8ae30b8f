// The classic BLAS interface: CBLAS's names without the type letter, and its arguments after the policy.
//
// Wherever the reference BLAS defines a result, that is the result. In particular, an operand whose scalar is zero is
// not read. No call waits.
#pragma once

#include <cstdint>
#include <weft/blas/arguments.hpp>
#include <weft/linalg/operations.hpp>

namespace weft::blas {

/// `y = alpha * x + y`
template <execution_policy Policy, detail::real T>
void axpy(const Policy& policy, std::int64_t n, detail::as<T> alpha, const detail::as<T>* x, std::int64_t incx, T* y,
          std::int64_t incy) {
  constexpr const char* call = "blas::axpy";
  if (n <= 0 || alpha == T{0}) return;
  const detail::term<T> source{detail::blas_vector(n, x, incx), alpha};
  const auto target = detail::blas_vector(n, y, incy);
  const detail::checked_output<Policy, T> out(policy, call, {"y", target});
  if (incy != 0) {
    out.set_to_sum({"x", source}, {"y", {target, 1}});
  } else {
    out.require_apart("x", source.matrix);
    detail::for_each_index(policy, {1}, detail::axpy_into_one<T>{source, y});
  }
}

/// `C = alpha * op(A) + beta * op(B)`, all m x n. C may be an A or a B that is not transposed.
template <execution_policy Policy, detail::real T>
void geam(const Policy& policy, layout order, op op_a, op op_b, std::int64_t m, std::int64_t n, detail::as<T> alpha,
          const detail::as<T>* a, std::int64_t lda, detail::as<T> beta, const detail::as<T>* b, std::int64_t ldb, T* c,
          std::int64_t ldc) {
  constexpr const char* call = "blas::geam";
  detail::require_at_least({call, "m"}, m, 0);
  detail::require_at_least({call, "n"}, n, 0);
  const auto left = detail::blas_matrix({call, "lda"}, order, op_a, m, n, a, lda);
  const auto right = detail::blas_matrix({call, "ldb"}, order, op_b, m, n, b, ldb);
  const auto target = detail::blas_matrix({call, "ldc"}, order, op::none, m, n, c, ldc);
  detail::checked_output<Policy, T>(policy, call, {"c", target}).set_to_sum({"a", {left, alpha}}, {"b", {right, beta}});
}

/// `y = alpha * op(A) * x + beta * y`, where A is m x n. If A is empty, y is left as it is.
template <execution_policy Policy, detail::real T>
void gemv(const Policy& policy, layout order, op op_a, std::int64_t m, std::int64_t n, detail::as<T> alpha,
          const detail::as<T>* a, std::int64_t lda, const detail::as<T>* x, std::int64_t incx, detail::as<T> beta, T* y,
          std::int64_t incy) {
  constexpr const char* call = "blas::gemv";
  detail::require_at_least({call, "m"}, m, 0);
  detail::require_at_least({call, "n"}, n, 0);
  auto matrix = detail::blas_matrix({call, "lda"}, order, op::none, m, n, a, lda);
  if (incx == 0) detail::reject({call, "incx"}, "is 0");
  if (incy == 0) detail::reject({call, "incy"}, "is 0");
  if (matrix.empty()) return;
  if (op_a != op::none) matrix = matrix.transposed();
  const auto target = detail::blas_vector(matrix.rows, y, incy);
  detail::checked_output<Policy, T>(policy, call, {"y", target})
      .set_to_product({"a", {matrix, alpha}}, {"x", {detail::blas_vector(matrix.cols, x, incx), 1}},
                      {"y", {target, beta}});
}

/// `C = alpha * op(A) * op(B) + beta * C`, where op(A) is m x k and op(B) is k x n.
template <execution_policy Policy, detail::real T>
void gemm(const Policy& policy, layout order, op op_a, op op_b, std::int64_t m, std::int64_t n, std::int64_t k,
          detail::as<T> alpha, const detail::as<T>* a, std::int64_t lda, const detail::as<T>* b, std::int64_t ldb,
          detail::as<T> beta, T* c, std::int64_t ldc) {
  constexpr const char* call = "blas::gemm";
  detail::require_at_least({call, "m"}, m, 0);
  detail::require_at_least({call, "n"}, n, 0);
  detail::require_at_least({call, "k"}, k, 0);
  const auto left = detail::blas_matrix({call, "lda"}, order, op_a, m, k, a, lda);
  const auto right = detail::blas_matrix({call, "ldb"}, order, op_b, k, n, b, ldb);
  const auto target = detail::blas_matrix({call, "ldc"}, order, op::none, m, n, c, ldc);
  detail::checked_output<Policy, T>(policy, call, {"c", target})
      .set_to_product({"a", {left, alpha}}, {"b", {right, 1}}, {"c", {target, beta}});
}

}  // namespace weft::blas
