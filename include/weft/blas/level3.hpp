// The classic interface's calls on several matrices.
#pragma once

#include <cstdint>
#include <weft/blas/arguments.hpp>
#include <weft/linalg/matrix_product.hpp>

namespace weft::blas {

/// `C = alpha * op(A) + beta * op(B)`, all m x n. C may be an A or a B that is not transposed.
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

/// `C = alpha * op(A) * op(B) + beta * C`, where op(A) is m x k and op(B) is k x n.
template <execution_policy Policy, detail::real T>
void gemm(const Policy& policy, layout order, op op_a, op op_b, std::int64_t m, std::int64_t n, std::int64_t k,
          detail::scalar_for<Policy, T> alpha, const detail::as<T>* a, std::int64_t lda, const detail::as<T>* b,
          std::int64_t ldb, detail::scalar_for<Policy, T> beta, T* c, std::int64_t ldc) {
  const detail::blas_call call(policy, "blas::gemm", order);
  call.require_op("op_a", op_a);
  call.require_op("op_b", op_b);
  call.require_size("m", m);
  call.require_size("n", n);
  call.require_size("k", k);
  const auto left = call.operand("a", op_a, m, k, a, {"lda", lda}, call.scale("alpha", alpha));
  const auto right = call.operand("b", op_b, k, n, b, {"ldb", ldb}, {});
  const auto out = call.dense("c", m, n, c, {"ldc", ldc});
  detail::set_to_matrix_product(call, left, right, detail::own_addend(out, call.scale("beta", beta)), out);
}

}  // namespace weft::blas
