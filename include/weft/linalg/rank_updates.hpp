// weft::linalg's rank-1 and rank-2 updates.
//
// As in C++26, the form without `e` overwrites `a`. To add to `a`, pass it as `e` too. A call that names a triangle
// neither reads nor writes the other.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <weft/detail/linalg/products.hpp>
#include <weft/linalg/views.hpp>

namespace weft::linalg {

/// Sets `a = e + x * y^T`. `a` may be `e`, but must not otherwise overlap an input.
/// Does not wait for the GPU. Throws std::invalid_argument for shapes that do not match, forbidden overlap, or
/// unreachable memory.
template <execution_policy Policy, detail::vector_operand X, detail::vector_operand Y, detail::matrix_operand E,
          detail::matrix_operand A>
void matrix_rank_1_update(const Policy& policy, const X& x, const Y& y, const E& e, A&& a) {
  const auto call = detail::call_on<A>(policy, "linalg::matrix_rank_1_update");
  detail::set_to_rank_update(call, 1, {}, call.in("x", x), call.in("y", y), detail::whole(call.in("e", e)),
                             detail::whole(call.out("a", a)));
}

/// Sets `a = x * y^T`. This overwrites `a`; to add to it, use the overload that takes `e`. `a` must not overlap an
/// input.
/// Does not wait for the GPU. Throws std::invalid_argument for shapes that do not match, forbidden overlap, or
/// unreachable memory.
template <execution_policy Policy, detail::vector_operand X, detail::vector_operand Y, detail::matrix_operand A>
void matrix_rank_1_update(const Policy& policy, const X& x, const Y& y, A&& a) {
  linalg::matrix_rank_1_update(policy, x, y, linalg::scaled(0, a), a);
}

/// Sets `a = e + x * y^H`. `a` may be `e`, but must not otherwise overlap an input.
/// Does not wait for the GPU. Throws std::invalid_argument for shapes that do not match, forbidden overlap, or
/// unreachable memory.
template <execution_policy Policy, detail::vector_operand X, detail::vector_operand Y, detail::matrix_operand E,
          detail::matrix_operand A>
void matrix_rank_1_update_c(const Policy& policy, const X& x, const Y& y, const E& e, A&& a) {
  const auto call = detail::call_on<A>(policy, "linalg::matrix_rank_1_update_c");
  detail::set_to_rank_update(call, 1, {}, call.in("x", x), detail::conjugate_of(call.in("y", y)),
                             detail::whole(call.in("e", e)), detail::whole(call.out("a", a)));
}

/// Sets `a = x * y^H`. This overwrites `a`; to add to it, use the overload that takes `e`. `a` must not overlap an
/// input.
/// Does not wait for the GPU. Throws std::invalid_argument for shapes that do not match, forbidden overlap, or
/// unreachable memory.
template <execution_policy Policy, detail::vector_operand X, detail::vector_operand Y, detail::matrix_operand A>
void matrix_rank_1_update_c(const Policy& policy, const X& x, const Y& y, A&& a) {
  linalg::matrix_rank_1_update_c(policy, x, y, linalg::scaled(0, a), a);
}

/// Sets `a = e + alpha * x * x^T`, on the triangle `half` of a square matrix. `a` may be `e`, but must not otherwise
/// overlap an input.
/// Does not wait for the GPU. Throws std::invalid_argument for shapes that do not match, forbidden overlap, or
/// unreachable memory.
template <execution_policy Policy, detail::vector_operand X, detail::triangle_operand E, detail::triangle_operand A,
          detail::triangle_tag Triangle>
void symmetric_matrix_rank_1_update(const Policy& policy, detail::scalar_for<Policy, detail::operand_value_t<X>> alpha,
                                    const X& x, const E& e, A&& a, Triangle half) {
  const auto call = detail::call_on<A>(policy, "linalg::symmetric_matrix_rank_1_update");
  detail::set_to_rank_update(call, 1, call.scale("alpha", alpha), call.in("x", x), call.in("x", x),
                             call.in("e", e, half, detail::structure::symmetric),
                             call.out("a", a, half, detail::structure::symmetric));
}

/// Sets `a = alpha * x * x^T`, on the triangle `half` of a square matrix. This overwrites `a`; to add to it, use the
/// overload that takes `e`. `a` must not overlap an input.
/// Does not wait for the GPU. Throws std::invalid_argument for shapes that do not match, forbidden overlap, or
/// unreachable memory.
template <execution_policy Policy, detail::vector_operand X, detail::triangle_operand A, detail::triangle_tag Triangle>
void symmetric_matrix_rank_1_update(const Policy& policy, detail::scalar_for<Policy, detail::operand_value_t<X>> alpha,
                                    const X& x, A&& a, Triangle half) {
  linalg::symmetric_matrix_rank_1_update(policy, alpha, x, linalg::scaled(0, a), a, half);
}

/// Sets `a = e + alpha * x * x^H`, on the triangle `half` of a square matrix. Only the real part of alpha is used, and
/// the diagonal becomes real. `a` may be `e`, but must not otherwise overlap an input.
/// Does not wait for the GPU. Throws std::invalid_argument for shapes that do not match, forbidden overlap, or
/// unreachable memory.
template <execution_policy Policy, detail::vector_operand X, detail::triangle_operand E, detail::triangle_operand A,
          detail::triangle_tag Triangle>
void hermitian_matrix_rank_1_update(const Policy& policy, detail::scalar_for<Policy, detail::operand_value_t<X>> alpha,
                                    const X& x, const E& e, A&& a, Triangle half) {
  const auto call = detail::call_on<A>(policy, "linalg::hermitian_matrix_rank_1_update");
  detail::set_to_rank_update(
      call, 1, detail::real_part_as<detail::math_t<detail::operand_value_t<X>>>(call.scale("alpha", alpha)),
      call.in("x", x), detail::conjugate_of(call.in("x", x)), call.in("e", e, half, detail::structure::hermitian),
      call.out("a", a, half, detail::structure::hermitian));
}

/// Sets `a = alpha * x * x^H`, on the triangle `half` of a square matrix. Only the real part of alpha is used, and the
/// diagonal becomes real. This overwrites `a`; to add to it, use the overload that takes `e`. `a` must not overlap an
/// input.
/// Does not wait for the GPU. Throws std::invalid_argument for shapes that do not match, forbidden overlap, or
/// unreachable memory.
template <execution_policy Policy, detail::vector_operand X, detail::triangle_operand A, detail::triangle_tag Triangle>
void hermitian_matrix_rank_1_update(const Policy& policy, detail::scalar_for<Policy, detail::operand_value_t<X>> alpha,
                                    const X& x, A&& a, Triangle half) {
  linalg::hermitian_matrix_rank_1_update(policy, alpha, x, linalg::scaled(0, a), a, half);
}

/// Sets `a = e + x * y^T + y * x^T`, on the triangle `half` of a square matrix. `a` may be `e`, but must not otherwise
/// overlap an input.
/// Does not wait for the GPU. Throws std::invalid_argument for shapes that do not match, forbidden overlap, or
/// unreachable memory.
template <execution_policy Policy, detail::vector_operand X, detail::vector_operand Y, detail::triangle_operand E,
          detail::triangle_operand A, detail::triangle_tag Triangle>
void symmetric_matrix_rank_2_update(const Policy& policy, const X& x, const Y& y, const E& e, A&& a, Triangle half) {
  const auto call = detail::call_on<A>(policy, "linalg::symmetric_matrix_rank_2_update");
  detail::set_to_rank_update(call, 2, {}, call.in("x", x), call.in("y", y),
                             call.in("e", e, half, detail::structure::symmetric),
                             call.out("a", a, half, detail::structure::symmetric));
}

/// Sets `a = x * y^T + y * x^T`, on the triangle `half` of a square matrix. This overwrites `a`; to add to it, use the
/// overload that takes `e`. `a` must not overlap an input.
/// Does not wait for the GPU. Throws std::invalid_argument for shapes that do not match, forbidden overlap, or
/// unreachable memory.
template <execution_policy Policy, detail::vector_operand X, detail::vector_operand Y, detail::triangle_operand A,
          detail::triangle_tag Triangle>
void symmetric_matrix_rank_2_update(const Policy& policy, const X& x, const Y& y, A&& a, Triangle half) {
  linalg::symmetric_matrix_rank_2_update(policy, x, y, linalg::scaled(0, a), a, half);
}

/// Sets `a = e + x * y^H + y * x^H`, on the triangle `half` of a square matrix. The diagonal becomes real. `a` may be
/// `e`, but must not otherwise overlap an input.
/// Does not wait for the GPU. Throws std::invalid_argument for shapes that do not match, forbidden overlap, or
/// unreachable memory.
template <execution_policy Policy, detail::vector_operand X, detail::vector_operand Y, detail::triangle_operand E,
          detail::triangle_operand A, detail::triangle_tag Triangle>
void hermitian_matrix_rank_2_update(const Policy& policy, const X& x, const Y& y, const E& e, A&& a, Triangle half) {
  const auto call = detail::call_on<A>(policy, "linalg::hermitian_matrix_rank_2_update");
  detail::set_to_rank_update(call, 2, {}, call.in("x", x), detail::conjugate_of(call.in("y", y)),
                             call.in("e", e, half, detail::structure::hermitian),
                             call.out("a", a, half, detail::structure::hermitian));
}

/// Sets `a = x * y^H + y * x^H`, on the triangle `half` of a square matrix. The diagonal becomes real. This overwrites
/// `a`; to add to it, use the overload that takes `e`. `a` must not overlap an input.
/// Does not wait for the GPU. Throws std::invalid_argument for shapes that do not match, forbidden overlap, or
/// unreachable memory.
template <execution_policy Policy, detail::vector_operand X, detail::vector_operand Y, detail::triangle_operand A,
          detail::triangle_tag Triangle>
void hermitian_matrix_rank_2_update(const Policy& policy, const X& x, const Y& y, A&& a, Triangle half) {
  linalg::hermitian_matrix_rank_2_update(policy, x, y, linalg::scaled(0, a), a, half);
}

}  // namespace weft::linalg

#include <weft/detail/core/restore_macros.hpp>
