// weft::linalg's rank-k and rank-2k updates, and other products that write only one triangle of their output.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <weft/detail/linalg/structured_products.hpp>
#include <weft/linalg/views.hpp>

namespace weft {
namespace detail {

// c = e + a * b on one triangle. `mirrored` makes it a rank-2k update, as in `set_to_triangle_of_product`.
template <execution_policy Policy, class T>
void update_triangle(const linalg_call<Policy, T>& call, structure kind, const named<term<T>>& a,
                     const named<term<T>>& b, bool mirrored, const auto& e, auto& c, triangle_tag auto half,
                     auto... wanted) {
  detail::set_to_triangle_of_product(call, a, b, mirrored, call.in("e", e, half, kind), call.out("c", c, half, kind),
                                     wanted...);
}

// alpha * a. As in any view, at most one of its scales may lie in memory.
template <execution_policy Policy, class T>
named<term<T>> scaled_by(const linalg_checks<Policy>& check, const coefficient<math_t<T>>& alpha, named<term<T>> a) {
  a.value.read.scale = detail::product_of_scales(check.argument_name("alpha"), alpha, a.value.read.scale);
  return a;
}

}  // namespace detail

namespace linalg {

/// Computes `c = e + alpha * a * a^T` on the triangle `half` of a symmetric `c` (syrk). `c` may be `e`, and must
/// overlap nothing else.
/// Does not wait for the GPU. Throws std::invalid_argument for mismatched shapes, forbidden overlap, or if both `alpha`
/// and a scale of `a` lie in memory, and std::bad_alloc if scratch cannot be allocated.
template <execution_policy Policy, detail::matrix_operand A, detail::triangle_operand E, detail::triangle_operand C,
          detail::triangle_tag Triangle, detail::precision_option... Precision>
void symmetric_matrix_rank_k_update(const Policy& policy, detail::scalar_for<Policy, detail::operand_value_t<A>> alpha,
                                    const A& a, const E& e, C&& c, Triangle half, Precision... wanted) {
  const auto call = detail::call_on<C>(policy, "linalg::symmetric_matrix_rank_k_update");
  constexpr auto kind = detail::structure::symmetric;
  const auto in = call.in("a", a);
  detail::update_triangle(call, kind, detail::scaled_by(call, call.scale("alpha", alpha), in),
                          detail::mirror_for(in, kind), false, e, c, half, wanted...);
}

/// Computes `c = alpha * a * a^T` on the triangle `half` of a symmetric `c` (syrk). `c` must not overlap `a`.
/// Does not wait for the GPU. Throws std::invalid_argument for mismatched shapes, forbidden overlap, or if both `alpha`
/// and a scale of `a` lie in memory, and std::bad_alloc if scratch cannot be allocated.
template <execution_policy Policy, detail::matrix_operand A, detail::triangle_operand C, detail::triangle_tag Triangle,
          detail::precision_option... Precision>
void symmetric_matrix_rank_k_update(const Policy& policy, detail::scalar_for<Policy, detail::operand_value_t<A>> alpha,
                                    const A& a, C&& c, Triangle half, Precision... wanted) {
  linalg::symmetric_matrix_rank_k_update(policy, alpha, a, linalg::scaled(0, c), c, half, wanted...);
}

/// Computes `c = e + a * b^T + b * a^T` on the triangle `half` of a symmetric `c` (syr2k). `c` may be `e`, and must
/// overlap nothing else.
/// Does not wait for the GPU. Throws std::invalid_argument for mismatched shapes or forbidden overlap, and
/// std::bad_alloc if scratch cannot be allocated.
template <execution_policy Policy, detail::matrix_operand A, detail::matrix_operand B, detail::triangle_operand E,
          detail::triangle_operand C, detail::triangle_tag Triangle, detail::precision_option... Precision>
void symmetric_matrix_rank_2k_update(const Policy& policy, const A& a, const B& b, const E& e, C&& c, Triangle half,
                                     Precision... wanted) {
  const auto call = detail::call_on<C>(policy, "linalg::symmetric_matrix_rank_2k_update");
  constexpr auto kind = detail::structure::symmetric;
  detail::update_triangle(call, kind, call.in("a", a), detail::mirror_for(call.in("b", b), kind), true, e, c, half,
                          wanted...);
}

/// Computes `c = a * b^T + b * a^T` on the triangle `half` of a symmetric `c` (syr2k). `c` must not overlap `a` or `b`.
/// Does not wait for the GPU. Throws std::invalid_argument for mismatched shapes or forbidden overlap, and
/// std::bad_alloc if scratch cannot be allocated.
template <execution_policy Policy, detail::matrix_operand A, detail::matrix_operand B, detail::triangle_operand C,
          detail::triangle_tag Triangle, detail::precision_option... Precision>
void symmetric_matrix_rank_2k_update(const Policy& policy, const A& a, const B& b, C&& c, Triangle half,
                                     Precision... wanted) {
  linalg::symmetric_matrix_rank_2k_update(policy, a, b, linalg::scaled(0, c), c, half, wanted...);
}

/// Computes `c = e + alpha * a * a^H` on the triangle `half` of a Hermitian `c` (herk). Only the real part of `alpha`
/// is used. The diagonal of `c` becomes real. `c` may be `e`, and must overlap nothing else.
/// Does not wait for the GPU. Throws std::invalid_argument for mismatched shapes, forbidden overlap, or if both `alpha`
/// and a scale of `a` lie in memory, and std::bad_alloc if scratch cannot be allocated.
template <execution_policy Policy, detail::matrix_operand A, detail::triangle_operand E, detail::triangle_operand C,
          detail::triangle_tag Triangle, detail::precision_option... Precision>
void hermitian_matrix_rank_k_update(const Policy& policy, detail::scalar_for<Policy, detail::operand_value_t<A>> alpha,
                                    const A& a, const E& e, C&& c, Triangle half, Precision... wanted) {
  const auto call = detail::call_on<C>(policy, "linalg::hermitian_matrix_rank_k_update");
  constexpr auto kind = detail::structure::hermitian;
  const auto in = call.in("a", a);
  detail::update_triangle(
      call, kind,
      detail::scaled_by(
          call, detail::real_part_as<detail::math_t<detail::operand_value_t<A>>>(call.scale("alpha", alpha)), in),
      detail::mirror_for(in, kind), false, e, c, half, wanted...);
}

/// Computes `c = alpha * a * a^H` on the triangle `half` of a Hermitian `c` (herk). Only the real part of `alpha` is
/// used. The diagonal of `c` becomes real. `c` must not overlap `a`.
/// Does not wait for the GPU. Throws std::invalid_argument for mismatched shapes, forbidden overlap, or if both `alpha`
/// and a scale of `a` lie in memory, and std::bad_alloc if scratch cannot be allocated.
template <execution_policy Policy, detail::matrix_operand A, detail::triangle_operand C, detail::triangle_tag Triangle,
          detail::precision_option... Precision>
void hermitian_matrix_rank_k_update(const Policy& policy, detail::scalar_for<Policy, detail::operand_value_t<A>> alpha,
                                    const A& a, C&& c, Triangle half, Precision... wanted) {
  linalg::hermitian_matrix_rank_k_update(policy, alpha, a, linalg::scaled(0, c), c, half, wanted...);
}

/// Computes `c = e + a * b^H + b * a^H` on the triangle `half` of a Hermitian `c` (her2k). The diagonal of `c` becomes
/// real. `c` may be `e`, and must overlap nothing else.
/// Does not wait for the GPU. Throws std::invalid_argument for mismatched shapes or forbidden overlap, and
/// std::bad_alloc if scratch cannot be allocated.
template <execution_policy Policy, detail::matrix_operand A, detail::matrix_operand B, detail::triangle_operand E,
          detail::triangle_operand C, detail::triangle_tag Triangle, detail::precision_option... Precision>
void hermitian_matrix_rank_2k_update(const Policy& policy, const A& a, const B& b, const E& e, C&& c, Triangle half,
                                     Precision... wanted) {
  const auto call = detail::call_on<C>(policy, "linalg::hermitian_matrix_rank_2k_update");
  constexpr auto kind = detail::structure::hermitian;
  detail::update_triangle(call, kind, call.in("a", a), detail::mirror_for(call.in("b", b), kind), true, e, c, half,
                          wanted...);
}

/// Computes `c = a * b^H + b * a^H` on the triangle `half` of a Hermitian `c` (her2k). The diagonal of `c` becomes
/// real. `c` must not overlap `a` or `b`.
/// Does not wait for the GPU. Throws std::invalid_argument for mismatched shapes or forbidden overlap, and
/// std::bad_alloc if scratch cannot be allocated.
template <execution_policy Policy, detail::matrix_operand A, detail::matrix_operand B, detail::triangle_operand C,
          detail::triangle_tag Triangle, detail::precision_option... Precision>
void hermitian_matrix_rank_2k_update(const Policy& policy, const A& a, const B& b, C&& c, Triangle half,
                                     Precision... wanted) {
  linalg::hermitian_matrix_rank_2k_update(policy, a, b, linalg::scaled(0, c), c, half, wanted...);
}

/// Computes `c = e + a * b` on the triangle `half` of a square `c`, and leaves the other triangle alone (gemmt). `c`
/// may be `e`, and must overlap nothing else.
/// Does not wait for the GPU. Throws std::invalid_argument for mismatched shapes or forbidden overlap, and
/// std::bad_alloc if scratch cannot be allocated.
template <execution_policy Policy, detail::matrix_operand A, detail::matrix_operand B, detail::triangle_operand E,
          detail::triangle_operand C, detail::triangle_tag Triangle, detail::precision_option... Precision>
void matrix_product(const Policy& policy, const A& a, const B& b, const E& e, C&& c, Triangle half,
                    Precision... wanted) {
  const auto call = detail::call_on<C>(policy, "linalg::matrix_product");
  detail::update_triangle(call, detail::structure::general, call.in("a", a), call.in("b", b), false, e, c, half,
                          wanted...);
}

/// Computes `c = a * b` on the triangle `half` of a square `c`, and leaves the other triangle alone (gemmt). `c` must
/// not overlap `a` or `b`.
/// Does not wait for the GPU. Throws std::invalid_argument for mismatched shapes or forbidden overlap, and
/// std::bad_alloc if scratch cannot be allocated.
template <execution_policy Policy, detail::matrix_operand A, detail::matrix_operand B, detail::triangle_operand C,
          detail::triangle_tag Triangle, detail::precision_option... Precision>
void matrix_product(const Policy& policy, const A& a, const B& b, C&& c, Triangle half, Precision... wanted) {
  linalg::matrix_product(policy, a, b, linalg::scaled(0, c), c, half, wanted...);
}

}  // namespace linalg
}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
