// Level 2 of the classic interface: products of a matrix and a vector, and triangular solves.
//
// The letters in a name say how the matrix is stored: in full, banded (b) or packed (p).
#pragma once

#include <cstdint>
#include <weft/blas/arguments.hpp>
#include <weft/detail/linalg/products.hpp>

namespace weft {
namespace detail {

// y = alpha * a * x + beta * y. If `a` is empty, y is left as it is.
template <execution_policy Policy, class Matrix, class T>
void blas_product(const blas_call<Policy>& call, const named<Matrix>& a, scalar_for<Policy, T> alpha, const as<T>* x,
                  std::int64_t incx, scalar_for<Policy, T> beta, T* y, std::int64_t incy,
                  blas::op op_a = blas::op::none) {
  call.require_op("op_a", op_a);
  call.require_increment("incx", incx);
  call.require_increment("incy", incy);
  if (a.value.empty()) return;
  const auto matrix = call.input(a, {}, op_a);
  const auto factors = call.input(call.vector("x", matrix.value.matrix.cols, x, incx), call.scale("alpha", alpha));
  const auto out = call.vector("y", matrix.value.matrix.rows, y, incy);
  detail::set_to_vector_product(call, matrix, factors, detail::own_addend(out, call.scale("beta", beta)), out);
}

// x = op(a) * x, or the x that op(a) takes to it.
template <bool Solves, execution_policy Policy, class Matrix, class T>
void blas_triangular(const blas_call<Policy>& call, const named<Matrix>& a, blas::op op_a, T* x, std::int64_t incx) {
  call.require_op("op_a", op_a);
  call.require_increment("incx", incx);
  const auto out = call.vector("x", a.value.rows, x, incx);
  if constexpr (Solves) {
    detail::set_to_solution(call, call.input(a, {}, op_a), detail::own_addend(out), out);
  } else {
    detail::set_to_vector_product(call, call.input(a, {}, op_a), detail::own_addend(out), detail::no_addend(out), out);
  }
}

}  // namespace detail

namespace blas {

/// `y = alpha * op(A) * x + beta * y`, where A is m x n. If A is empty, y is left as it is.
template <execution_policy Policy, detail::blas_element T>
void gemv(const Policy& policy, layout order, op op_a, std::int64_t m, std::int64_t n,
          detail::scalar_for<Policy, T> alpha, const detail::as<T>* a, std::int64_t lda, const detail::as<T>* x,
          std::int64_t incx, detail::scalar_for<Policy, T> beta, T* y, std::int64_t incy) {
  const detail::blas_call call(policy, "blas::gemv", order);
  call.require_size("m", m);
  call.require_size("n", n);
  detail::blas_product(call, call.dense("a", m, n, a, {"lda", lda}), alpha, x, incx, beta, y, incy, op_a);
}

/// The same for a band of `kl` diagonals below the main one and `ku` above it.
template <execution_policy Policy, detail::blas_element T>
void gbmv(const Policy& policy, layout order, op op_a, std::int64_t m, std::int64_t n, std::int64_t kl, std::int64_t ku,
          detail::scalar_for<Policy, T> alpha, const detail::as<T>* a, std::int64_t lda, const detail::as<T>* x,
          std::int64_t incx, detail::scalar_for<Policy, T> beta, T* y, std::int64_t incy) {
  const detail::blas_call call(policy, "blas::gbmv", order);
  detail::blas_product(call, call.banded(m, n, kl, ku, a, lda), alpha, x, incx, beta, y, incy, op_a);
}

/// `y = alpha * A * x + beta * y`, for a symmetric A.
template <execution_policy Policy, detail::blas_element T>
void symv(const Policy& policy, layout order, uplo half, std::int64_t n, detail::scalar_for<Policy, T> alpha,
          const detail::as<T>* a, std::int64_t lda, const detail::as<T>* x, std::int64_t incx,
          detail::scalar_for<Policy, T> beta, T* y, std::int64_t incy) {
  const detail::blas_call call(policy, "blas::symv", order);
  detail::blas_product(call, call.full_triangle(half, detail::structure::symmetric, n, a, lda), alpha, x, incx, beta, y,
                       incy);
}

template <execution_policy Policy, detail::blas_element T>
void sbmv(const Policy& policy, layout order, uplo half, std::int64_t n, std::int64_t k,
          detail::scalar_for<Policy, T> alpha, const detail::as<T>* a, std::int64_t lda, const detail::as<T>* x,
          std::int64_t incx, detail::scalar_for<Policy, T> beta, T* y, std::int64_t incy) {
  const detail::blas_call call(policy, "blas::sbmv", order);
  detail::blas_product(call, call.banded_triangle(half, detail::structure::symmetric, n, k, a, lda), alpha, x, incx,
                       beta, y, incy);
}

template <execution_policy Policy, detail::blas_element T>
void spmv(const Policy& policy, layout order, uplo half, std::int64_t n, detail::scalar_for<Policy, T> alpha,
          const detail::as<T>* ap, const detail::as<T>* x, std::int64_t incx, detail::scalar_for<Policy, T> beta, T* y,
          std::int64_t incy) {
  const detail::blas_call call(policy, "blas::spmv", order);
  detail::blas_product(call, call.packed_triangle(half, detail::structure::symmetric, n, ap), alpha, x, incx, beta, y,
                       incy);
}

/// The same for a Hermitian A, whose diagonal is taken as real.
template <execution_policy Policy, detail::blas_element T>
void hemv(const Policy& policy, layout order, uplo half, std::int64_t n, detail::scalar_for<Policy, T> alpha,
          const detail::as<T>* a, std::int64_t lda, const detail::as<T>* x, std::int64_t incx,
          detail::scalar_for<Policy, T> beta, T* y, std::int64_t incy) {
  const detail::blas_call call(policy, "blas::hemv", order);
  detail::blas_product(call, call.full_triangle(half, detail::structure::hermitian, n, a, lda), alpha, x, incx, beta, y,
                       incy);
}

template <execution_policy Policy, detail::blas_element T>
void hbmv(const Policy& policy, layout order, uplo half, std::int64_t n, std::int64_t k,
          detail::scalar_for<Policy, T> alpha, const detail::as<T>* a, std::int64_t lda, const detail::as<T>* x,
          std::int64_t incx, detail::scalar_for<Policy, T> beta, T* y, std::int64_t incy) {
  const detail::blas_call call(policy, "blas::hbmv", order);
  detail::blas_product(call, call.banded_triangle(half, detail::structure::hermitian, n, k, a, lda), alpha, x, incx,
                       beta, y, incy);
}

template <execution_policy Policy, detail::blas_element T>
void hpmv(const Policy& policy, layout order, uplo half, std::int64_t n, detail::scalar_for<Policy, T> alpha,
          const detail::as<T>* ap, const detail::as<T>* x, std::int64_t incx, detail::scalar_for<Policy, T> beta, T* y,
          std::int64_t incy) {
  const detail::blas_call call(policy, "blas::hpmv", order);
  detail::blas_product(call, call.packed_triangle(half, detail::structure::hermitian, n, ap), alpha, x, incx, beta, y,
                       incy);
}

/// `x = op(A) * x`, for a triangular A.
template <execution_policy Policy, detail::blas_element T>
void trmv(const Policy& policy, layout order, uplo half, op op_a, diag diagonal, std::int64_t n, const detail::as<T>* a,
          std::int64_t lda, T* x, std::int64_t incx) {
  const detail::blas_call call(policy, "blas::trmv", order);
  detail::blas_triangular<false>(call, call.full_triangle(half, call.triangular_with(diagonal), n, a, lda), op_a, x,
                                 incx);
}

template <execution_policy Policy, detail::blas_element T>
void tbmv(const Policy& policy, layout order, uplo half, op op_a, diag diagonal, std::int64_t n, std::int64_t k,
          const detail::as<T>* a, std::int64_t lda, T* x, std::int64_t incx) {
  const detail::blas_call call(policy, "blas::tbmv", order);
  detail::blas_triangular<false>(call, call.banded_triangle(half, call.triangular_with(diagonal), n, k, a, lda), op_a,
                                 x, incx);
}

template <execution_policy Policy, detail::blas_element T>
void tpmv(const Policy& policy, layout order, uplo half, op op_a, diag diagonal, std::int64_t n,
          const detail::as<T>* ap, T* x, std::int64_t incx) {
  const detail::blas_call call(policy, "blas::tpmv", order);
  detail::blas_triangular<false>(call, call.packed_triangle(half, call.triangular_with(diagonal), n, ap), op_a, x,
                                 incx);
}

/// Solves `op(A) * x = b` in place, for a triangular A. A zero on the diagonal gives infinities or NaNs.
template <execution_policy Policy, detail::blas_element T>
void trsv(const Policy& policy, layout order, uplo half, op op_a, diag diagonal, std::int64_t n, const detail::as<T>* a,
          std::int64_t lda, T* x, std::int64_t incx) {
  const detail::blas_call call(policy, "blas::trsv", order);
  detail::blas_triangular<true>(call, call.full_triangle(half, call.triangular_with(diagonal), n, a, lda), op_a, x,
                                incx);
}

template <execution_policy Policy, detail::blas_element T>
void tbsv(const Policy& policy, layout order, uplo half, op op_a, diag diagonal, std::int64_t n, std::int64_t k,
          const detail::as<T>* a, std::int64_t lda, T* x, std::int64_t incx) {
  const detail::blas_call call(policy, "blas::tbsv", order);
  detail::blas_triangular<true>(call, call.banded_triangle(half, call.triangular_with(diagonal), n, k, a, lda), op_a, x,
                                incx);
}

template <execution_policy Policy, detail::blas_element T>
void tpsv(const Policy& policy, layout order, uplo half, op op_a, diag diagonal, std::int64_t n,
          const detail::as<T>* ap, T* x, std::int64_t incx) {
  const detail::blas_call call(policy, "blas::tpsv", order);
  detail::blas_triangular<true>(call, call.packed_triangle(half, call.triangular_with(diagonal), n, ap), op_a, x, incx);
}

}  // namespace blas
}  // namespace weft
