// weft::blas's level 3 on symmetric, Hermitian and triangular matrices.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <cstdint>
#include <weft/blas/level3.hpp>
#include <weft/detail/linalg/blas_call.hpp>
#include <weft/detail/linalg/structured_products.hpp>

namespace weft {
namespace detail {

// Checks the sizes of a call that takes a `blas::side`. For `side::right` it transposes every operand, so that the
// square matrix is always the left factor.
template <execution_policy Policy>
class sided_call : public blas_call<Policy> {
 public:
  sided_call(const Policy& policy, const char* call, layout order, blas::side where, std::int64_t m, std::int64_t n)
      : blas_call<Policy>(policy, call, order), on_left_(where == blas::side::left), m_(m), n_(n) {
    this->require_one_of("where", where, blas::side::left, blas::side::right);
    this->require_size("m", m);
    this->require_size("n", n);
  }

  template <class T>
  auto square(blas::uplo half, structure kind, const T* a, std::int64_t lda, blas::op op_a = blas::op::none) const {
    this->require_op("op_a", op_a);
    return oriented(this->input(this->full_triangle(half, kind, on_left_ ? m_ : n_, a, lda), {}, op_a));
  }

  template <class T>
  auto rectangle(const char* name, T* data, named<std::int64_t> leading) const {
    return oriented(this->dense(name, m_, n_, data, leading));
  }

 private:
  template <class Operand>
  [[nodiscard]] named<Operand> oriented(const named<Operand>& operand) const {
    return on_left_ ? operand : detail::transpose_of(operand);
  }

  bool on_left_;
  std::int64_t m_;
  std::int64_t n_;
};

template <execution_policy Policy, class T>
void blas_symmetric_product(const sided_call<Policy>& call, blas::uplo half, structure kind,
                            scalar_for<Policy, T> alpha, const T* a, std::int64_t lda, const T* b, std::int64_t ldb,
                            scalar_for<Policy, T> beta, T* c, std::int64_t ldc, auto... wanted) {
  const auto square = call.square(half, kind, a, lda);
  const auto other = call.input(call.rectangle("b", b, {"ldb", ldb}), call.scale("alpha", alpha));
  const auto out = call.rectangle("c", c, {"ldc", ldc});
  detail::set_to_symmetric_product(call, square, other, detail::output_as_addend(out, call.scale("beta", beta)), out,
                                   wanted...);
}

// A rank-k update if `rank` is 1, and then `b` must be `a`. A rank-2k update if it is 2.
template <execution_policy Policy, class T>
void blas_rank_k_update(const blas_call<Policy>& call, int rank, blas::uplo half, structure kind, blas::op op_a,
                        std::int64_t n, std::int64_t k, const coefficient<math_t<T>>& alpha, const T* a,
                        std::int64_t lda, const T* b, std::int64_t ldb, const coefficient<math_t<T>>& beta, T* c,
                        std::int64_t ldc, auto... wanted) {
  call.require_op("op_a", op_a);
  if (complex<T> && op_a == (kind == structure::hermitian ? blas::op::trans : blas::op::conj_trans)) {
    reject(call.argument_name("op_a"), "must be none or ", kind == structure::hermitian ? "conj_trans" : "trans",
           " for complex numbers");
  }
  call.require_size("n", n);
  call.require_size("k", k);
  const auto left = call.operand("a", op_a, n, k, a, {"lda", lda}, alpha);
  const auto right = detail::mirror_for(call.operand(rank == 1 ? "a" : "b", op_a, n, k, b, {"ldb", ldb}, {}), kind);
  const auto out = call.full_triangle(half, kind, n, c, ldc, "c", "ldc");
  detail::set_to_triangle_of_product(call, left, right, rank == 2, detail::output_as_addend(out, beta), out, wanted...);
}

}  // namespace detail

namespace blas {

/// Computes `C = alpha * A * B + beta * C`, or with `B * A` if `where` is `side::right`. A is symmetric, and only its
/// triangle `half` is read. B and C are m x n, and C must not overlap A or B.
/// Does not wait for the GPU. Throws std::invalid_argument for a bad size, enum or leading dimension, or forbidden
/// overlap, and std::bad_alloc if scratch cannot be allocated.
template <execution_policy Policy, detail::blas_element T, detail::precision_option... Precision>
void symm(const Policy& policy, layout order, side where, uplo half, std::int64_t m, std::int64_t n,
          detail::scalar_for<Policy, T> alpha, const detail::as<T>* a, std::int64_t lda, const detail::as<T>* b,
          std::int64_t ldb, detail::scalar_for<Policy, T> beta, T* c, std::int64_t ldc, Precision... wanted) {
  const detail::sided_call call(policy, "blas::symm", order, where, m, n);
  detail::blas_symmetric_product(call, half, detail::structure::symmetric, alpha, a, lda, b, ldb, beta, c, ldc,
                                 wanted...);
}

/// Computes `C = alpha * A * B + beta * C`, or with `B * A` if `where` is `side::right`. A is Hermitian: only its
/// triangle `half` is read, and its diagonal is taken as real. B and C are m x n, and C must not overlap A or B.
/// Does not wait for the GPU. Throws std::invalid_argument for a bad size, enum or leading dimension, or forbidden
/// overlap, and std::bad_alloc if scratch cannot be allocated.
template <execution_policy Policy, detail::blas_element T, detail::precision_option... Precision>
void hemm(const Policy& policy, layout order, side where, uplo half, std::int64_t m, std::int64_t n,
          detail::scalar_for<Policy, T> alpha, const detail::as<T>* a, std::int64_t lda, const detail::as<T>* b,
          std::int64_t ldb, detail::scalar_for<Policy, T> beta, T* c, std::int64_t ldc, Precision... wanted) {
  const detail::sided_call call(policy, "blas::hemm", order, where, m, n);
  detail::blas_symmetric_product(call, half, detail::structure::hermitian, alpha, a, lda, b, ldb, beta, c, ldc,
                                 wanted...);
}

/// Computes `C = alpha * op(A) * op(A)^T + beta * C` on the triangle `half` of C, where op(A) is n x k. C must not
/// overlap A. For complex numbers, `op_a` must not be `conj_trans`.
/// Does not wait for the GPU. Throws std::invalid_argument for a bad size, enum or leading dimension, or forbidden
/// overlap, and std::bad_alloc if scratch cannot be allocated.
template <execution_policy Policy, detail::blas_element T, detail::precision_option... Precision>
void syrk(const Policy& policy, layout order, uplo half, op op_a, std::int64_t n, std::int64_t k,
          detail::scalar_for<Policy, T> alpha, const detail::as<T>* a, std::int64_t lda,
          detail::scalar_for<Policy, T> beta, T* c, std::int64_t ldc, Precision... wanted) {
  const detail::blas_call call(policy, "blas::syrk", order);
  detail::blas_rank_k_update(call, 1, half, detail::structure::symmetric, op_a, n, k, call.scale("alpha", alpha), a,
                             lda, a, lda, call.scale("beta", beta), c, ldc, wanted...);
}

/// Computes `C = alpha * op(A) * op(A)^H + beta * C` on the triangle `half` of C, where op(A) is n x k and both scalars
/// are real. The diagonal becomes real. C must not overlap A. For complex numbers, `op_a` must not be `trans`.
/// Does not wait for the GPU. Throws std::invalid_argument for a bad size, enum or leading dimension, or forbidden
/// overlap, and std::bad_alloc if scratch cannot be allocated.
template <execution_policy Policy, detail::blas_element T, detail::precision_option... Precision>
void herk(const Policy& policy, layout order, uplo half, op op_a, std::int64_t n, std::int64_t k,
          detail::scalar_for<Policy, detail::real_t<T>> alpha, const detail::as<T>* a, std::int64_t lda,
          detail::scalar_for<Policy, detail::real_t<T>> beta, T* c, std::int64_t ldc, Precision... wanted) {
  const detail::blas_call call(policy, "blas::herk", order);
  detail::blas_rank_k_update(call, 1, half, detail::structure::hermitian, op_a, n, k,
                             detail::real_part_as<detail::math_t<T>>(call.scale("alpha", alpha)), a, lda, a, lda,
                             detail::real_part_as<detail::math_t<T>>(call.scale("beta", beta)), c, ldc, wanted...);
}

/// Computes `C = alpha * (op(A) * op(B)^T + op(B) * op(A)^T) + beta * C` on the triangle `half` of C, where op(A) and
/// op(B) are n x k. C must not overlap A or B. For complex numbers, `op_a` must not be `conj_trans`.
/// Does not wait for the GPU. Throws std::invalid_argument for a bad size, enum or leading dimension, or forbidden
/// overlap, and std::bad_alloc if scratch cannot be allocated.
template <execution_policy Policy, detail::blas_element T, detail::precision_option... Precision>
void syr2k(const Policy& policy, layout order, uplo half, op op_a, std::int64_t n, std::int64_t k,
           detail::scalar_for<Policy, T> alpha, const detail::as<T>* a, std::int64_t lda, const detail::as<T>* b,
           std::int64_t ldb, detail::scalar_for<Policy, T> beta, T* c, std::int64_t ldc, Precision... wanted) {
  const detail::blas_call call(policy, "blas::syr2k", order);
  detail::blas_rank_k_update(call, 2, half, detail::structure::symmetric, op_a, n, k, call.scale("alpha", alpha), a,
                             lda, b, ldb, call.scale("beta", beta), c, ldc, wanted...);
}

/// Computes `C = alpha * op(A) * op(B)^H + conj(alpha) * op(B) * op(A)^H + beta * C` on the triangle `half` of C, where
/// op(A) and op(B) are n x k and `beta` is real. The diagonal becomes real. C must not overlap A or B. For complex
/// numbers, `op_a` must not be `trans`.
/// Does not wait for the GPU. Throws std::invalid_argument for a bad size, enum or leading dimension, or forbidden
/// overlap, and std::bad_alloc if scratch cannot be allocated.
template <execution_policy Policy, detail::blas_element T, detail::precision_option... Precision>
void her2k(const Policy& policy, layout order, uplo half, op op_a, std::int64_t n, std::int64_t k,
           detail::scalar_for<Policy, T> alpha, const detail::as<T>* a, std::int64_t lda, const detail::as<T>* b,
           std::int64_t ldb, detail::scalar_for<Policy, detail::real_t<T>> beta, T* c, std::int64_t ldc,
           Precision... wanted) {
  const detail::blas_call call(policy, "blas::her2k", order);
  detail::blas_rank_k_update(call, 2, half, detail::structure::hermitian, op_a, n, k, call.scale("alpha", alpha), a,
                             lda, b, ldb, detail::real_part_as<detail::math_t<T>>(call.scale("beta", beta)), c, ldc,
                             wanted...);
}

/// Computes `C = alpha * op(A) * op(B) + beta * C` on the triangle `half` of C, and leaves the other triangle alone.
/// op(A) is n x k and op(B) is k x n. C must not overlap A or B.
/// Does not wait for the GPU. Throws std::invalid_argument for a bad size, enum or leading dimension, or forbidden
/// overlap, and std::bad_alloc if scratch cannot be allocated.
template <execution_policy Policy, detail::blas_element T, detail::precision_option... Precision>
void gemmt(const Policy& policy, layout order, uplo half, op op_a, op op_b, std::int64_t n, std::int64_t k,
           detail::scalar_for<Policy, T> alpha, const detail::as<T>* a, std::int64_t lda, const detail::as<T>* b,
           std::int64_t ldb, detail::scalar_for<Policy, T> beta, T* c, std::int64_t ldc, Precision... wanted) {
  const detail::blas_call call(policy, "blas::gemmt", order);
  const auto out = call.full_triangle(half, detail::structure::general, n, c, ldc, "c", "ldc");
  const auto [left, right] = detail::gemm_operands(call, op_a, op_b, n, n, k, alpha, a, lda, b, ldb);
  detail::set_to_triangle_of_product(call, left, right, false, detail::output_as_addend(out, call.scale("beta", beta)),
                                     out, wanted...);
}

/// Computes `B = alpha * op(A) * B` in place, or with `B * op(A)` if `where` is `side::right`. A is the triangle
/// `half`, and its diagonal is not read if it is `diag::unit`. B is m x n, and must not overlap A.
/// Does not wait for the GPU. Throws std::invalid_argument for a bad size, enum or leading dimension, or forbidden
/// overlap, and std::bad_alloc if scratch cannot be allocated.
template <execution_policy Policy, detail::blas_element T, detail::precision_option... Precision>
void trmm(const Policy& policy, layout order, side where, uplo half, op op_a, diag diagonal, std::int64_t m,
          std::int64_t n, detail::scalar_for<Policy, T> alpha, const detail::as<T>* a, std::int64_t lda, T* b,
          std::int64_t ldb, Precision... wanted) {
  const detail::sided_call call(policy, "blas::trmm", order, where, m, n);
  const auto square = call.square(half, call.triangular_with(diagonal), a, lda, op_a);
  const auto x = call.rectangle("b", b, {"ldb", ldb});
  detail::set_to_triangular_product(call, square, detail::output_as_addend(x, call.scale("alpha", alpha)),
                                    detail::no_addend(x), x, wanted...);
}

/// Solves `op(A) * X = alpha * B`, or with `X * op(A)` if `where` is `side::right`, and overwrites B with X. A is the
/// triangle `half`, and its diagonal is not read if it is `diag::unit`. A zero on the diagonal gives infinities or
/// NaNs. B is m x n, and must not overlap A.
/// Does not wait for the GPU. Throws std::invalid_argument for a bad size, enum or leading dimension, or forbidden
/// overlap, and std::bad_alloc if scratch cannot be allocated.
template <execution_policy Policy, detail::blas_element T, detail::precision_option... Precision>
void trsm(const Policy& policy, layout order, side where, uplo half, op op_a, diag diagonal, std::int64_t m,
          std::int64_t n, detail::scalar_for<Policy, T> alpha, const detail::as<T>* a, std::int64_t lda, T* b,
          std::int64_t ldb, Precision... wanted) {
  const detail::sided_call call(policy, "blas::trsm", order, where, m, n);
  const auto square = call.square(half, call.triangular_with(diagonal), a, lda, op_a);
  const auto x = call.rectangle("b", b, {"ldb", ldb});
  detail::set_to_solutions(call, square, detail::output_as_addend(x, call.scale("alpha", alpha)), x, wanted...);
}

}  // namespace blas
}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
