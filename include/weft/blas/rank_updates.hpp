// Level 2 of the classic interface: rank-1 and rank-2 updates. A `p` in a name means a packed matrix.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <cstdint>
#include <weft/blas/arguments.hpp>
#include <weft/detail/linalg/blas_call.hpp>
#include <weft/detail/linalg/products.hpp>

namespace weft {
namespace detail {

// a += alpha * x * y^T, or with y^H. A rank-2 update also adds the transpose of that product, conjugated if `a` is
// Hermitian. A symmetric update of rank 1 passes x as y.
template <execution_policy Policy, class T>
void blas_update(const blas_call<Policy>& call, int rank, const coefficient<math_t<T>>& alpha, const T* x,
                 std::int64_t incx, const T* y, std::int64_t incy, const named<band_ref<element_t<T>>>& a,
                 bool conjugates = false) {
  call.require_increment("incx", incx);
  call.require_increment("incy", incy);
  if (alpha.skips_operand()) return;
  const auto right = call.input(call.vector("y", a.value.cols, y, incy));
  detail::set_to_rank_update(call, rank, alpha, call.input(call.vector("x", a.value.rows, x, incx)),
                             detail::conjugate_of(right, conjugates || a.value.kind == structure::hermitian),
                             detail::output_as_addend(a), a);
}

template <execution_policy Policy, class T>
auto general_matrix(const blas_call<Policy>& call, std::int64_t m, std::int64_t n, T* a, std::int64_t lda) {
  call.require_size("m", m);
  call.require_size("n", n);
  return detail::whole(call.dense("a", m, n, a, {"lda", lda}));
}

}  // namespace detail

namespace blas {

/// Sets `A += alpha * x * y^T`, where A is m x n, x has m items and y has n. A must not overlap x or y.
/// Does not wait for the GPU. Throws std::invalid_argument for a bad enum, a negative size, a zero increment, an `lda`
/// that is too small, forbidden overlap, or a null or unreachable pointer.
template <execution_policy Policy, detail::blas_element T>
void ger(const Policy& policy, layout order, std::int64_t m, std::int64_t n, detail::scalar_for<Policy, T> alpha,
         const detail::as<T>* x, std::int64_t incx, const detail::as<T>* y, std::int64_t incy, T* a, std::int64_t lda) {
  const detail::blas_call call(policy, "blas::ger", order);
  detail::blas_update(call, 1, call.scale("alpha", alpha), x, incx, y, incy,
                      detail::general_matrix(call, m, n, a, lda));
}

/// Sets `A += alpha * x * y^T`, where A is m x n, x has m items and y has n. This is `ger` under CBLAS's name for
/// complex types. A must not overlap x or y.
/// Does not wait for the GPU. Throws std::invalid_argument for a bad enum, a negative size, a zero increment, an `lda`
/// that is too small, forbidden overlap, or a null or unreachable pointer.
template <execution_policy Policy, detail::blas_element T>
void geru(const Policy& policy, layout order, std::int64_t m, std::int64_t n, detail::scalar_for<Policy, T> alpha,
          const detail::as<T>* x, std::int64_t incx, const detail::as<T>* y, std::int64_t incy, T* a,
          std::int64_t lda) {
  const detail::blas_call call(policy, "blas::geru", order);
  detail::blas_update(call, 1, call.scale("alpha", alpha), x, incx, y, incy,
                      detail::general_matrix(call, m, n, a, lda));
}

/// Sets `A += alpha * x * y^H`, where A is m x n, x has m items and y has n. A must not overlap x or y.
/// Does not wait for the GPU. Throws std::invalid_argument for a bad enum, a negative size, a zero increment, an `lda`
/// that is too small, forbidden overlap, or a null or unreachable pointer.
template <execution_policy Policy, detail::blas_element T>
void gerc(const Policy& policy, layout order, std::int64_t m, std::int64_t n, detail::scalar_for<Policy, T> alpha,
          const detail::as<T>* x, std::int64_t incx, const detail::as<T>* y, std::int64_t incy, T* a,
          std::int64_t lda) {
  const detail::blas_call call(policy, "blas::gerc", order);
  detail::blas_update(call, 1, call.scale("alpha", alpha), x, incx, y, incy, detail::general_matrix(call, m, n, a, lda),
                      true);
}

/// Sets `A += alpha * x * x^T`, where A is n x n and symmetric. Only the triangle `half` is read and written, and it
/// must not overlap x.
/// Does not wait for the GPU. Throws std::invalid_argument for a bad enum, a negative size, a zero increment, an `lda`
/// that is too small, forbidden overlap, or a null or unreachable pointer.
template <execution_policy Policy, detail::blas_element T>
void syr(const Policy& policy, layout order, uplo half, std::int64_t n, detail::scalar_for<Policy, T> alpha,
         const detail::as<T>* x, std::int64_t incx, T* a, std::int64_t lda) {
  const detail::blas_call call(policy, "blas::syr", order);
  detail::blas_update(call, 1, call.scale("alpha", alpha), x, incx, x, incx,
                      call.full_triangle(half, detail::structure::symmetric, n, a, lda));
}

/// Sets `A += alpha * x * x^T`, where A is n x n and symmetric. The triangle `half` is packed in `ap`, which has n (n +
/// 1) / 2 items and must not overlap x.
/// Does not wait for the GPU. Throws std::invalid_argument for a bad enum, a negative size, a zero increment, forbidden
/// overlap, or a null or unreachable pointer.
template <execution_policy Policy, detail::blas_element T>
void spr(const Policy& policy, layout order, uplo half, std::int64_t n, detail::scalar_for<Policy, T> alpha,
         const detail::as<T>* x, std::int64_t incx, T* ap) {
  const detail::blas_call call(policy, "blas::spr", order);
  detail::blas_update(call, 1, call.scale("alpha", alpha), x, incx, x, incx,
                      call.packed_triangle(half, detail::structure::symmetric, n, ap));
}

/// Sets `A += alpha * x * x^H` for a real alpha, where A is n x n and Hermitian. The update makes its diagonal real.
/// Only the triangle `half` is read and written, and it must not overlap x.
/// Does not wait for the GPU. Throws std::invalid_argument for a bad enum, a negative size, a zero increment, an `lda`
/// that is too small, forbidden overlap, or a null or unreachable pointer.
template <execution_policy Policy, detail::blas_element T>
void her(const Policy& policy, layout order, uplo half, std::int64_t n,
         detail::scalar_for<Policy, detail::real_t<T>> alpha, const detail::as<T>* x, std::int64_t incx, T* a,
         std::int64_t lda) {
  const detail::blas_call call(policy, "blas::her", order);
  detail::blas_update(call, 1, detail::real_part_as<detail::math_t<T>>(call.scale("alpha", alpha)), x, incx, x, incx,
                      call.full_triangle(half, detail::structure::hermitian, n, a, lda));
}

/// Sets `A += alpha * x * x^H` for a real alpha, where A is n x n and Hermitian. The update makes its diagonal real.
/// The triangle `half` is packed in `ap`, which has n (n + 1) / 2 items and must not overlap x.
/// Does not wait for the GPU. Throws std::invalid_argument for a bad enum, a negative size, a zero increment, forbidden
/// overlap, or a null or unreachable pointer.
template <execution_policy Policy, detail::blas_element T>
void hpr(const Policy& policy, layout order, uplo half, std::int64_t n,
         detail::scalar_for<Policy, detail::real_t<T>> alpha, const detail::as<T>* x, std::int64_t incx, T* ap) {
  const detail::blas_call call(policy, "blas::hpr", order);
  detail::blas_update(call, 1, detail::real_part_as<detail::math_t<T>>(call.scale("alpha", alpha)), x, incx, x, incx,
                      call.packed_triangle(half, detail::structure::hermitian, n, ap));
}

/// Sets `A += alpha * (x * y^T + y * x^T)`, where A is n x n and symmetric. Only the triangle `half` is read and
/// written, and it must not overlap x or y.
/// Does not wait for the GPU. Throws std::invalid_argument for a bad enum, a negative size, a zero increment, an `lda`
/// that is too small, forbidden overlap, or a null or unreachable pointer.
template <execution_policy Policy, detail::blas_element T>
void syr2(const Policy& policy, layout order, uplo half, std::int64_t n, detail::scalar_for<Policy, T> alpha,
          const detail::as<T>* x, std::int64_t incx, const detail::as<T>* y, std::int64_t incy, T* a,
          std::int64_t lda) {
  const detail::blas_call call(policy, "blas::syr2", order);
  detail::blas_update(call, 2, call.scale("alpha", alpha), x, incx, y, incy,
                      call.full_triangle(half, detail::structure::symmetric, n, a, lda));
}

/// Sets `A += alpha * (x * y^T + y * x^T)`, where A is n x n and symmetric. The triangle `half` is packed in `ap`,
/// which has n (n + 1) / 2 items and must not overlap x or y.
/// Does not wait for the GPU. Throws std::invalid_argument for a bad enum, a negative size, a zero increment, forbidden
/// overlap, or a null or unreachable pointer.
template <execution_policy Policy, detail::blas_element T>
void spr2(const Policy& policy, layout order, uplo half, std::int64_t n, detail::scalar_for<Policy, T> alpha,
          const detail::as<T>* x, std::int64_t incx, const detail::as<T>* y, std::int64_t incy, T* ap) {
  const detail::blas_call call(policy, "blas::spr2", order);
  detail::blas_update(call, 2, call.scale("alpha", alpha), x, incx, y, incy,
                      call.packed_triangle(half, detail::structure::symmetric, n, ap));
}

/// Sets `A += alpha * x * y^H + conj(alpha) * y * x^H`, where A is n x n and Hermitian. The update makes its diagonal
/// real. Only the triangle `half` is read and written, and it must not overlap x or y.
/// Does not wait for the GPU. Throws std::invalid_argument for a bad enum, a negative size, a zero increment, an `lda`
/// that is too small, forbidden overlap, or a null or unreachable pointer.
template <execution_policy Policy, detail::blas_element T>
void her2(const Policy& policy, layout order, uplo half, std::int64_t n, detail::scalar_for<Policy, T> alpha,
          const detail::as<T>* x, std::int64_t incx, const detail::as<T>* y, std::int64_t incy, T* a,
          std::int64_t lda) {
  const detail::blas_call call(policy, "blas::her2", order);
  detail::blas_update(call, 2, call.scale("alpha", alpha), x, incx, y, incy,
                      call.full_triangle(half, detail::structure::hermitian, n, a, lda));
}

/// Sets `A += alpha * x * y^H + conj(alpha) * y * x^H`, where A is n x n and Hermitian. The update makes its diagonal
/// real. The triangle `half` is packed in `ap`, which has n (n + 1) / 2 items and must not overlap x or y.
/// Does not wait for the GPU. Throws std::invalid_argument for a bad enum, a negative size, a zero increment, forbidden
/// overlap, or a null or unreachable pointer.
template <execution_policy Policy, detail::blas_element T>
void hpr2(const Policy& policy, layout order, uplo half, std::int64_t n, detail::scalar_for<Policy, T> alpha,
          const detail::as<T>* x, std::int64_t incx, const detail::as<T>* y, std::int64_t incy, T* ap) {
  const detail::blas_call call(policy, "blas::hpr2", order);
  detail::blas_update(call, 2, call.scale("alpha", alpha), x, incx, y, incy,
                      call.packed_triangle(half, detail::structure::hermitian, n, ap));
}

}  // namespace blas
}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
