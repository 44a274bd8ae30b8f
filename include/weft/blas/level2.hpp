// Level 2 of the classic interface: products of a matrix and a vector, and triangular solves.
//
// The letters in a name say how the matrix is stored: in full, banded (b) or packed (p).
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <cstdint>
#include <weft/blas/arguments.hpp>
#include <weft/detail/linalg/blas_call.hpp>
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
  const auto scaled_x = call.input(call.vector("x", matrix.value.matrix.cols, x, incx), call.scale("alpha", alpha));
  const auto out = call.vector("y", matrix.value.matrix.rows, y, incy);
  detail::set_to_vector_product(call, matrix, scaled_x, detail::output_as_addend(out, call.scale("beta", beta)), out);
}

// Sets x = op(a) * x, or if it `Solves`, x = inverse(op(a)) * x.
template <bool Solves, execution_policy Policy, class Matrix, class T>
void blas_triangular(const blas_call<Policy>& call, const named<Matrix>& a, blas::op op_a, T* x, std::int64_t incx) {
  call.require_op("op_a", op_a);
  call.require_increment("incx", incx);
  const auto out = call.vector("x", a.value.rows, x, incx);
  if constexpr (Solves) {
    detail::set_to_solution(call, call.input(a, {}, op_a), detail::output_as_addend(out), out);
  } else {
    detail::set_to_vector_product(call, call.input(a, {}, op_a), detail::output_as_addend(out), detail::no_addend(out),
                                  out);
  }
}

}  // namespace detail

namespace blas {

/// Sets `y = alpha * op(A) * x + beta * y`, where A is m x n. If A is empty, y is left as it is. y must not overlap A
/// or x.
/// Does not wait for the GPU. Throws std::invalid_argument for a bad enum, a negative size, a zero increment, an `lda`
/// that is too small, forbidden overlap, or a null or unreachable pointer, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::blas_element T>
void gemv(const Policy& policy, layout order, op op_a, std::int64_t m, std::int64_t n,
          detail::scalar_for<Policy, T> alpha, const detail::as<T>* a, std::int64_t lda, const detail::as<T>* x,
          std::int64_t incx, detail::scalar_for<Policy, T> beta, T* y, std::int64_t incy) {
  const detail::blas_call call(policy, "blas::gemv", order);
  call.require_size("m", m);
  call.require_size("n", n);
  detail::blas_product(call, call.dense("a", m, n, a, {"lda", lda}), alpha, x, incx, beta, y, incy, op_a);
}

/// Sets `y = alpha * op(A) * x + beta * y`, where A is m x n with `kl` subdiagonals and `ku` superdiagonals, in band
/// storage with `lda > kl + ku`. If A is empty, y is left as it is. y must not overlap A or x.
/// Does not wait for the GPU. Throws std::invalid_argument for a bad enum, a negative size, a zero increment, an `lda`
/// that is too small, forbidden overlap, or a null or unreachable pointer, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::blas_element T>
void gbmv(const Policy& policy, layout order, op op_a, std::int64_t m, std::int64_t n, std::int64_t kl, std::int64_t ku,
          detail::scalar_for<Policy, T> alpha, const detail::as<T>* a, std::int64_t lda, const detail::as<T>* x,
          std::int64_t incx, detail::scalar_for<Policy, T> beta, T* y, std::int64_t incy) {
  const detail::blas_call call(policy, "blas::gbmv", order);
  detail::blas_product(call, call.banded(m, n, kl, ku, a, lda), alpha, x, incx, beta, y, incy, op_a);
}

/// Sets `y = alpha * A * x + beta * y`, where A is n x n and symmetric. Only the triangle `half` is read. y must not
/// overlap A or x.
/// Does not wait for the GPU. Throws std::invalid_argument for a bad enum, a negative size, a zero increment, an `lda`
/// that is too small, forbidden overlap, or a null or unreachable pointer, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::blas_element T>
void symv(const Policy& policy, layout order, uplo half, std::int64_t n, detail::scalar_for<Policy, T> alpha,
          const detail::as<T>* a, std::int64_t lda, const detail::as<T>* x, std::int64_t incx,
          detail::scalar_for<Policy, T> beta, T* y, std::int64_t incy) {
  const detail::blas_call call(policy, "blas::symv", order);
  detail::blas_product(call, call.full_triangle(half, detail::structure::symmetric, n, a, lda), alpha, x, incx, beta, y,
                       incy);
}

/// Sets `y = alpha * A * x + beta * y`, where A is n x n and symmetric. The triangle `half` has `k` off-diagonals, in
/// band storage with `lda > k`. y must not overlap A or x.
/// Does not wait for the GPU. Throws std::invalid_argument for a bad enum, a negative size, a zero increment, an `lda`
/// that is too small, forbidden overlap, or a null or unreachable pointer, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::blas_element T>
void sbmv(const Policy& policy, layout order, uplo half, std::int64_t n, std::int64_t k,
          detail::scalar_for<Policy, T> alpha, const detail::as<T>* a, std::int64_t lda, const detail::as<T>* x,
          std::int64_t incx, detail::scalar_for<Policy, T> beta, T* y, std::int64_t incy) {
  const detail::blas_call call(policy, "blas::sbmv", order);
  detail::blas_product(call, call.banded_triangle(half, detail::structure::symmetric, n, k, a, lda), alpha, x, incx,
                       beta, y, incy);
}

/// Sets `y = alpha * A * x + beta * y`, where A is n x n and symmetric. The triangle `half` is packed in `ap`, which
/// has n (n + 1) / 2 items. y must not overlap A or x.
/// Does not wait for the GPU. Throws std::invalid_argument for a bad enum, a negative size, a zero increment, forbidden
/// overlap, or a null or unreachable pointer, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::blas_element T>
void spmv(const Policy& policy, layout order, uplo half, std::int64_t n, detail::scalar_for<Policy, T> alpha,
          const detail::as<T>* ap, const detail::as<T>* x, std::int64_t incx, detail::scalar_for<Policy, T> beta, T* y,
          std::int64_t incy) {
  const detail::blas_call call(policy, "blas::spmv", order);
  detail::blas_product(call, call.packed_triangle(half, detail::structure::symmetric, n, ap), alpha, x, incx, beta, y,
                       incy);
}

/// Sets `y = alpha * A * x + beta * y`, where A is n x n and Hermitian, and its diagonal is taken as real. Only the
/// triangle `half` is read. y must not overlap A or x.
/// Does not wait for the GPU. Throws std::invalid_argument for a bad enum, a negative size, a zero increment, an `lda`
/// that is too small, forbidden overlap, or a null or unreachable pointer, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::blas_element T>
void hemv(const Policy& policy, layout order, uplo half, std::int64_t n, detail::scalar_for<Policy, T> alpha,
          const detail::as<T>* a, std::int64_t lda, const detail::as<T>* x, std::int64_t incx,
          detail::scalar_for<Policy, T> beta, T* y, std::int64_t incy) {
  const detail::blas_call call(policy, "blas::hemv", order);
  detail::blas_product(call, call.full_triangle(half, detail::structure::hermitian, n, a, lda), alpha, x, incx, beta, y,
                       incy);
}

/// Sets `y = alpha * A * x + beta * y`, where A is n x n and Hermitian, and its diagonal is taken as real. The triangle
/// `half` has `k` off-diagonals, in band storage with `lda > k`. y must not overlap A or x.
/// Does not wait for the GPU. Throws std::invalid_argument for a bad enum, a negative size, a zero increment, an `lda`
/// that is too small, forbidden overlap, or a null or unreachable pointer, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::blas_element T>
void hbmv(const Policy& policy, layout order, uplo half, std::int64_t n, std::int64_t k,
          detail::scalar_for<Policy, T> alpha, const detail::as<T>* a, std::int64_t lda, const detail::as<T>* x,
          std::int64_t incx, detail::scalar_for<Policy, T> beta, T* y, std::int64_t incy) {
  const detail::blas_call call(policy, "blas::hbmv", order);
  detail::blas_product(call, call.banded_triangle(half, detail::structure::hermitian, n, k, a, lda), alpha, x, incx,
                       beta, y, incy);
}

/// Sets `y = alpha * A * x + beta * y`, where A is n x n and Hermitian, and its diagonal is taken as real. The triangle
/// `half` is packed in `ap`, which has n (n + 1) / 2 items. y must not overlap A or x.
/// Does not wait for the GPU. Throws std::invalid_argument for a bad enum, a negative size, a zero increment, forbidden
/// overlap, or a null or unreachable pointer, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::blas_element T>
void hpmv(const Policy& policy, layout order, uplo half, std::int64_t n, detail::scalar_for<Policy, T> alpha,
          const detail::as<T>* ap, const detail::as<T>* x, std::int64_t incx, detail::scalar_for<Policy, T> beta, T* y,
          std::int64_t incy) {
  const detail::blas_call call(policy, "blas::hpmv", order);
  detail::blas_product(call, call.packed_triangle(half, detail::structure::hermitian, n, ap), alpha, x, incx, beta, y,
                       incy);
}

/// Sets `x = op(A) * x`, where A is n x n and triangular. Only the triangle `half` is read. x must not overlap the
/// elements of A that are read.
/// Does not wait for the GPU. Throws std::invalid_argument for a bad enum, a negative size, a zero increment, an `lda`
/// that is too small, forbidden overlap, or a null or unreachable pointer, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::blas_element T>
void trmv(const Policy& policy, layout order, uplo half, op op_a, diag diagonal, std::int64_t n, const detail::as<T>* a,
          std::int64_t lda, T* x, std::int64_t incx) {
  const detail::blas_call call(policy, "blas::trmv", order);
  detail::blas_triangular<false>(call, call.full_triangle(half, call.triangular_with(diagonal), n, a, lda), op_a, x,
                                 incx);
}

/// Sets `x = op(A) * x`, where A is n x n and triangular. The triangle `half` has `k` off-diagonals, in band storage
/// with `lda > k`. x must not overlap the elements of A that are read.
/// Does not wait for the GPU. Throws std::invalid_argument for a bad enum, a negative size, a zero increment, an `lda`
/// that is too small, forbidden overlap, or a null or unreachable pointer, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::blas_element T>
void tbmv(const Policy& policy, layout order, uplo half, op op_a, diag diagonal, std::int64_t n, std::int64_t k,
          const detail::as<T>* a, std::int64_t lda, T* x, std::int64_t incx) {
  const detail::blas_call call(policy, "blas::tbmv", order);
  detail::blas_triangular<false>(call, call.banded_triangle(half, call.triangular_with(diagonal), n, k, a, lda), op_a,
                                 x, incx);
}

/// Sets `x = op(A) * x`, where A is n x n and triangular. The triangle `half` is packed in `ap`, which has n (n + 1) /
/// 2 items. x must not overlap the elements of A that are read.
/// Does not wait for the GPU. Throws std::invalid_argument for a bad enum, a negative size, a zero increment, forbidden
/// overlap, or a null or unreachable pointer, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::blas_element T>
void tpmv(const Policy& policy, layout order, uplo half, op op_a, diag diagonal, std::int64_t n,
          const detail::as<T>* ap, T* x, std::int64_t incx) {
  const detail::blas_call call(policy, "blas::tpmv", order);
  detail::blas_triangular<false>(call, call.packed_triangle(half, call.triangular_with(diagonal), n, ap), op_a, x,
                                 incx);
}

/// Solves `op(A) * x = b` in place: x holds b on entry, and must not overlap A. A is n x n and triangular. Only the
/// triangle `half` is read. A zero on the diagonal gives infinities or NaNs.
/// Does not wait for the GPU. Throws std::invalid_argument for a bad enum, a negative size, a zero increment, an `lda`
/// that is too small, forbidden overlap, or a null or unreachable pointer, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::blas_element T>
void trsv(const Policy& policy, layout order, uplo half, op op_a, diag diagonal, std::int64_t n, const detail::as<T>* a,
          std::int64_t lda, T* x, std::int64_t incx) {
  const detail::blas_call call(policy, "blas::trsv", order);
  detail::blas_triangular<true>(call, call.full_triangle(half, call.triangular_with(diagonal), n, a, lda), op_a, x,
                                incx);
}

/// Solves `op(A) * x = b` in place: x holds b on entry, and must not overlap A. A is n x n and triangular. The triangle
/// `half` has `k` off-diagonals, in band storage with `lda > k`. A zero on the diagonal gives infinities or NaNs.
/// Does not wait for the GPU. Throws std::invalid_argument for a bad enum, a negative size, a zero increment, an `lda`
/// that is too small, forbidden overlap, or a null or unreachable pointer, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::blas_element T>
void tbsv(const Policy& policy, layout order, uplo half, op op_a, diag diagonal, std::int64_t n, std::int64_t k,
          const detail::as<T>* a, std::int64_t lda, T* x, std::int64_t incx) {
  const detail::blas_call call(policy, "blas::tbsv", order);
  detail::blas_triangular<true>(call, call.banded_triangle(half, call.triangular_with(diagonal), n, k, a, lda), op_a, x,
                                incx);
}

/// Solves `op(A) * x = b` in place: x holds b on entry, and must not overlap A. A is n x n and triangular. The triangle
/// `half` is packed in `ap`, which has n (n + 1) / 2 items. A zero on the diagonal gives infinities or NaNs.
/// Does not wait for the GPU. Throws std::invalid_argument for a bad enum, a negative size, a zero increment, forbidden
/// overlap, or a null or unreachable pointer, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::blas_element T>
void tpsv(const Policy& policy, layout order, uplo half, op op_a, diag diagonal, std::int64_t n,
          const detail::as<T>* ap, T* x, std::int64_t incx) {
  const detail::blas_call call(policy, "blas::tpsv", order);
  detail::blas_triangular<true>(call, call.packed_triangle(half, call.triangular_with(diagonal), n, ap), op_a, x, incx);
}

}  // namespace blas
}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
