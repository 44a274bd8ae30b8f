// weft::linalg's products and solves with a symmetric, Hermitian or triangular matrix, of which one triangle is read.
// The tags come right after that matrix, so their position says whether it is the left or the right factor.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <weft/detail/linalg/structured_products.hpp>
#include <weft/linalg/views.hpp>

namespace weft::linalg {

/// Computes `c = e + a * b` for a symmetric `a`, of which only the triangle `half` is read (symm). `c` may be `e`, and
/// must overlap nothing else.
/// Does not wait for the GPU. Throws std::invalid_argument for mismatched shapes or forbidden overlap, and
/// std::bad_alloc if scratch cannot be allocated.
template <execution_policy Policy, detail::triangle_operand A, detail::triangle_tag Triangle, detail::matrix_operand B,
          detail::matrix_operand E, detail::matrix_operand C, detail::precision_option... Precision>
void symmetric_matrix_product(const Policy& policy, const A& a, Triangle half, const B& b, const E& e, C&& c,
                              Precision... wanted) {
  const auto call = detail::call_on<C>(policy, "linalg::symmetric_matrix_product");
  detail::set_to_symmetric_product(call, call.in("a", a, half, detail::structure::symmetric), call.in("b", b),
                                   call.in("e", e), call.out("c", c), wanted...);
}

/// Computes `c = a * b` for a symmetric `a`, of which only the triangle `half` is read (symm). `c` must not overlap `a`
/// or `b`.
/// Does not wait for the GPU. Throws std::invalid_argument for mismatched shapes or forbidden overlap, and
/// std::bad_alloc if scratch cannot be allocated.
template <execution_policy Policy, detail::triangle_operand A, detail::triangle_tag Triangle, detail::matrix_operand B,
          detail::matrix_operand C, detail::precision_option... Precision>
void symmetric_matrix_product(const Policy& policy, const A& a, Triangle half, const B& b, C&& c, Precision... wanted) {
  linalg::symmetric_matrix_product(policy, a, half, b, linalg::scaled(0, c), c, wanted...);
}

/// Computes `c = e + b * a` for a symmetric `a`, of which only the triangle `half` is read (symm). `c` may be `e`, and
/// must overlap nothing else.
/// Does not wait for the GPU. Throws std::invalid_argument for mismatched shapes or forbidden overlap, and
/// std::bad_alloc if scratch cannot be allocated.
template <execution_policy Policy, detail::matrix_operand B, detail::triangle_operand A, detail::triangle_tag Triangle,
          detail::matrix_operand E, detail::matrix_operand C, detail::precision_option... Precision>
void symmetric_matrix_product(const Policy& policy, const B& b, const A& a, Triangle half, const E& e, C&& c,
                              Precision... wanted) {
  const auto call = detail::call_on<C>(policy, "linalg::symmetric_matrix_product");
  detail::set_to_symmetric_product(call, detail::transpose_of(call.in("a", a, half, detail::structure::symmetric)),
                                   detail::transpose_of(call.in("b", b)), detail::transpose_of(call.in("e", e)),
                                   detail::transpose_of(call.out("c", c)), wanted...);
}

/// Computes `c = b * a` for a symmetric `a`, of which only the triangle `half` is read (symm). `c` must not overlap `a`
/// or `b`.
/// Does not wait for the GPU. Throws std::invalid_argument for mismatched shapes or forbidden overlap, and
/// std::bad_alloc if scratch cannot be allocated.
template <execution_policy Policy, detail::matrix_operand B, detail::triangle_operand A, detail::triangle_tag Triangle,
          detail::matrix_operand C, detail::precision_option... Precision>
void symmetric_matrix_product(const Policy& policy, const B& b, const A& a, Triangle half, C&& c, Precision... wanted) {
  linalg::symmetric_matrix_product(policy, b, a, half, linalg::scaled(0, c), c, wanted...);
}

/// Computes `c = e + a * b` for a Hermitian `a`, of which only the triangle `half` is read (hemm). The diagonal of `a`
/// is taken as real. `c` may be `e`, and must overlap nothing else.
/// Does not wait for the GPU. Throws std::invalid_argument for mismatched shapes or forbidden overlap, and
/// std::bad_alloc if scratch cannot be allocated.
template <execution_policy Policy, detail::triangle_operand A, detail::triangle_tag Triangle, detail::matrix_operand B,
          detail::matrix_operand E, detail::matrix_operand C, detail::precision_option... Precision>
void hermitian_matrix_product(const Policy& policy, const A& a, Triangle half, const B& b, const E& e, C&& c,
                              Precision... wanted) {
  const auto call = detail::call_on<C>(policy, "linalg::hermitian_matrix_product");
  detail::set_to_symmetric_product(call, call.in("a", a, half, detail::structure::hermitian), call.in("b", b),
                                   call.in("e", e), call.out("c", c), wanted...);
}

/// Computes `c = a * b` for a Hermitian `a`, of which only the triangle `half` is read (hemm). The diagonal of `a` is
/// taken as real. `c` must not overlap `a` or `b`.
/// Does not wait for the GPU. Throws std::invalid_argument for mismatched shapes or forbidden overlap, and
/// std::bad_alloc if scratch cannot be allocated.
template <execution_policy Policy, detail::triangle_operand A, detail::triangle_tag Triangle, detail::matrix_operand B,
          detail::matrix_operand C, detail::precision_option... Precision>
void hermitian_matrix_product(const Policy& policy, const A& a, Triangle half, const B& b, C&& c, Precision... wanted) {
  linalg::hermitian_matrix_product(policy, a, half, b, linalg::scaled(0, c), c, wanted...);
}

/// Computes `c = e + b * a` for a Hermitian `a`, of which only the triangle `half` is read (hemm). The diagonal of `a`
/// is taken as real. `c` may be `e`, and must overlap nothing else.
/// Does not wait for the GPU. Throws std::invalid_argument for mismatched shapes or forbidden overlap, and
/// std::bad_alloc if scratch cannot be allocated.
template <execution_policy Policy, detail::matrix_operand B, detail::triangle_operand A, detail::triangle_tag Triangle,
          detail::matrix_operand E, detail::matrix_operand C, detail::precision_option... Precision>
void hermitian_matrix_product(const Policy& policy, const B& b, const A& a, Triangle half, const E& e, C&& c,
                              Precision... wanted) {
  const auto call = detail::call_on<C>(policy, "linalg::hermitian_matrix_product");
  detail::set_to_symmetric_product(call, detail::transpose_of(call.in("a", a, half, detail::structure::hermitian)),
                                   detail::transpose_of(call.in("b", b)), detail::transpose_of(call.in("e", e)),
                                   detail::transpose_of(call.out("c", c)), wanted...);
}

/// Computes `c = b * a` for a Hermitian `a`, of which only the triangle `half` is read (hemm). The diagonal of `a` is
/// taken as real. `c` must not overlap `a` or `b`.
/// Does not wait for the GPU. Throws std::invalid_argument for mismatched shapes or forbidden overlap, and
/// std::bad_alloc if scratch cannot be allocated.
template <execution_policy Policy, detail::matrix_operand B, detail::triangle_operand A, detail::triangle_tag Triangle,
          detail::matrix_operand C, detail::precision_option... Precision>
void hermitian_matrix_product(const Policy& policy, const B& b, const A& a, Triangle half, C&& c, Precision... wanted) {
  linalg::hermitian_matrix_product(policy, b, a, half, linalg::scaled(0, c), c, wanted...);
}

/// Computes `c = e + a * b`, where `a` is the triangle `half`, with a stored or an implicit unit `diagonal` (trmm). `c`
/// may be `b` or `e`, and must overlap nothing else.
/// Does not wait for the GPU. Throws std::invalid_argument for mismatched shapes or forbidden overlap, and
/// std::bad_alloc if scratch cannot be allocated.
template <execution_policy Policy, detail::triangle_operand A, detail::triangle_tag Triangle,
          detail::diagonal_tag Diagonal, detail::matrix_operand B, detail::matrix_operand E, detail::matrix_operand C,
          detail::precision_option... Precision>
void triangular_matrix_product(const Policy& policy, const A& a, Triangle half, Diagonal diagonal, const B& b,
                               const E& e, C&& c, Precision... wanted) {
  const auto call = detail::call_on<C>(policy, "linalg::triangular_matrix_product");
  detail::set_to_triangular_product(call, call.in("a", a, half, detail::triangular_with(diagonal)), call.in("b", b),
                                    call.in("e", e), call.out("c", c), wanted...);
}

/// Computes `c = a * b`, where `a` is the triangle `half`, with a stored or an implicit unit `diagonal` (trmm). `c` may
/// be `b`, and must overlap nothing else.
/// Does not wait for the GPU. Throws std::invalid_argument for mismatched shapes or forbidden overlap, and
/// std::bad_alloc if scratch cannot be allocated.
template <execution_policy Policy, detail::triangle_operand A, detail::triangle_tag Triangle,
          detail::diagonal_tag Diagonal, detail::matrix_operand B, detail::matrix_operand C,
          detail::precision_option... Precision>
void triangular_matrix_product(const Policy& policy, const A& a, Triangle half, Diagonal diagonal, const B& b, C&& c,
                               Precision... wanted) {
  linalg::triangular_matrix_product(policy, a, half, diagonal, b, linalg::scaled(0, c), c, wanted...);
}

/// Computes `c = e + b * a`, where `a` is the triangle `half`, with a stored or an implicit unit `diagonal` (trmm). `c`
/// may be `b` or `e`, and must overlap nothing else.
/// Does not wait for the GPU. Throws std::invalid_argument for mismatched shapes or forbidden overlap, and
/// std::bad_alloc if scratch cannot be allocated.
template <execution_policy Policy, detail::matrix_operand B, detail::triangle_operand A, detail::triangle_tag Triangle,
          detail::diagonal_tag Diagonal, detail::matrix_operand E, detail::matrix_operand C,
          detail::precision_option... Precision>
void triangular_matrix_product(const Policy& policy, const B& b, const A& a, Triangle half, Diagonal diagonal,
                               const E& e, C&& c, Precision... wanted) {
  const auto call = detail::call_on<C>(policy, "linalg::triangular_matrix_product");
  detail::set_to_triangular_product(call,
                                    detail::transpose_of(call.in("a", a, half, detail::triangular_with(diagonal))),
                                    detail::transpose_of(call.in("b", b)), detail::transpose_of(call.in("e", e)),
                                    detail::transpose_of(call.out("c", c)), wanted...);
}

/// Computes `c = b * a`, where `a` is the triangle `half`, with a stored or an implicit unit `diagonal` (trmm). `c` may
/// be `b`, and must overlap nothing else.
/// Does not wait for the GPU. Throws std::invalid_argument for mismatched shapes or forbidden overlap, and
/// std::bad_alloc if scratch cannot be allocated.
template <execution_policy Policy, detail::matrix_operand B, detail::triangle_operand A, detail::triangle_tag Triangle,
          detail::diagonal_tag Diagonal, detail::matrix_operand C, detail::precision_option... Precision>
void triangular_matrix_product(const Policy& policy, const B& b, const A& a, Triangle half, Diagonal diagonal, C&& c,
                               Precision... wanted) {
  linalg::triangular_matrix_product(policy, b, a, half, diagonal, linalg::scaled(0, c), c, wanted...);
}

/// Computes `c = a * c` in place, where `a` is the triangle `half`, with a stored or an implicit unit `diagonal`
/// (trmm). `c` must not overlap `a`.
/// Does not wait for the GPU. Throws std::invalid_argument for mismatched shapes or forbidden overlap, and
/// std::bad_alloc if scratch cannot be allocated.
template <execution_policy Policy, detail::triangle_operand A, detail::triangle_tag Triangle,
          detail::diagonal_tag Diagonal, detail::matrix_operand C, detail::precision_option... Precision>
void triangular_matrix_left_product(const Policy& policy, const A& a, Triangle half, Diagonal diagonal, C&& c,
                                    Precision... wanted) {
  const detail::traced_call trace("linalg::triangular_matrix_left_product");
  linalg::triangular_matrix_product(policy, a, half, diagonal, c, c, wanted...);
}

/// Computes `c = c * a` in place, where `a` is the triangle `half`, with a stored or an implicit unit `diagonal`
/// (trmm). `c` must not overlap `a`.
/// Does not wait for the GPU. Throws std::invalid_argument for mismatched shapes or forbidden overlap, and
/// std::bad_alloc if scratch cannot be allocated.
template <execution_policy Policy, detail::triangle_operand A, detail::triangle_tag Triangle,
          detail::diagonal_tag Diagonal, detail::matrix_operand C, detail::precision_option... Precision>
void triangular_matrix_right_product(const Policy& policy, const A& a, Triangle half, Diagonal diagonal, C&& c,
                                     Precision... wanted) {
  const detail::traced_call trace("linalg::triangular_matrix_right_product");
  linalg::triangular_matrix_product(policy, c, a, half, diagonal, c, wanted...);
}

/// Solves `a * x = b`, where `a` is the triangle `half`, with a stored or an implicit unit `diagonal` (trsm). `x` may
/// be `b`, and must overlap nothing else. A zero on the diagonal is not an error, and gives infinities or NaNs.
/// Does not wait for the GPU. Throws std::invalid_argument for mismatched shapes or forbidden overlap, and
/// std::bad_alloc if scratch cannot be allocated.
template <execution_policy Policy, detail::triangle_operand A, detail::triangle_tag Triangle,
          detail::diagonal_tag Diagonal, detail::matrix_operand B, detail::matrix_operand X,
          detail::precision_option... Precision>
void triangular_matrix_matrix_left_solve(const Policy& policy, const A& a, Triangle half, Diagonal diagonal, const B& b,
                                         X&& x, Precision... wanted) {
  const auto call = detail::call_on<X>(policy, "linalg::triangular_matrix_matrix_left_solve");
  detail::set_to_solutions(call, call.in("a", a, half, detail::triangular_with(diagonal)), call.in("b", b),
                           call.out("x", x), wanted...);
}

/// Solves `a * x = b` and overwrites `b` with `x`, where `a` is the triangle `half`, with a stored or an implicit unit
/// `diagonal` (trsm). `b` must not overlap `a`. A zero on the diagonal is not an error, and gives infinities or NaNs.
/// Does not wait for the GPU. Throws std::invalid_argument for mismatched shapes or forbidden overlap, and
/// std::bad_alloc if scratch cannot be allocated.
template <execution_policy Policy, detail::triangle_operand A, detail::triangle_tag Triangle,
          detail::diagonal_tag Diagonal, detail::matrix_operand B, detail::precision_option... Precision>
void triangular_matrix_matrix_left_solve(const Policy& policy, const A& a, Triangle half, Diagonal diagonal, B&& b,
                                         Precision... wanted) {
  linalg::triangular_matrix_matrix_left_solve(policy, a, half, diagonal, b, b, wanted...);
}

/// Solves `x * a = b`, where `a` is the triangle `half`, with a stored or an implicit unit `diagonal` (trsm). `x` may
/// be `b`, and must overlap nothing else. A zero on the diagonal is not an error, and gives infinities or NaNs.
/// Does not wait for the GPU. Throws std::invalid_argument for mismatched shapes or forbidden overlap, and
/// std::bad_alloc if scratch cannot be allocated.
template <execution_policy Policy, detail::triangle_operand A, detail::triangle_tag Triangle,
          detail::diagonal_tag Diagonal, detail::matrix_operand B, detail::matrix_operand X,
          detail::precision_option... Precision>
void triangular_matrix_matrix_right_solve(const Policy& policy, const A& a, Triangle half, Diagonal diagonal,
                                          const B& b, X&& x, Precision... wanted) {
  const auto call = detail::call_on<X>(policy, "linalg::triangular_matrix_matrix_right_solve");
  detail::set_to_solutions(call, detail::transpose_of(call.in("a", a, half, detail::triangular_with(diagonal))),
                           detail::transpose_of(call.in("b", b)), detail::transpose_of(call.out("x", x)), wanted...);
}

/// Solves `x * a = b` and overwrites `b` with `x`, where `a` is the triangle `half`, with a stored or an implicit unit
/// `diagonal` (trsm). `b` must not overlap `a`. A zero on the diagonal is not an error, and gives infinities or NaNs.
/// Does not wait for the GPU. Throws std::invalid_argument for mismatched shapes or forbidden overlap, and
/// std::bad_alloc if scratch cannot be allocated.
template <execution_policy Policy, detail::triangle_operand A, detail::triangle_tag Triangle,
          detail::diagonal_tag Diagonal, detail::matrix_operand B, detail::precision_option... Precision>
void triangular_matrix_matrix_right_solve(const Policy& policy, const A& a, Triangle half, Diagonal diagonal, B&& b,
                                          Precision... wanted) {
  linalg::triangular_matrix_matrix_right_solve(policy, a, half, diagonal, b, b, wanted...);
}

}  // namespace weft::linalg

#include <weft/detail/core/restore_macros.hpp>
