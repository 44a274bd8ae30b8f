// weft::linalg's products of a matrix and a vector, and its triangular solve.
//
// A call that names a triangle reads no element of the other, nor a diagonal that is implicit. A Hermitian diagonal is
// taken as real. An output may be its addend, but must overlap no other operand unless the call says so.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <weft/detail/linalg/operands.hpp>
#include <weft/detail/linalg/products.hpp>

namespace weft::linalg {

/// Sets `y = a * x`. `y` must not overlap `a` or `x`.
/// Does not wait for the GPU. Throws std::invalid_argument for shapes that do not match, forbidden overlap, or
/// unreachable memory, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::matrix_operand A, detail::vector_operand X, detail::vector_operand Y>
void matrix_vector_product(const Policy& policy, const A& a, const X& x, Y&& y) {
  const auto call = detail::call_on<Y>(policy, "linalg::matrix_vector_product");
  const auto out = call.out("y", y);
  detail::set_to_vector_product(call, call.in("a", a), call.in("x", x), detail::no_addend(out), out);
}

/// Sets `z = y + a * x`. `z` may be `y`, but must not otherwise overlap an input.
/// Does not wait for the GPU. Throws std::invalid_argument for shapes that do not match, forbidden overlap, or
/// unreachable memory, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::matrix_operand A, detail::vector_operand X, detail::vector_operand Y,
          detail::vector_operand Z>
void matrix_vector_product(const Policy& policy, const A& a, const X& x, const Y& y, Z&& z) {
  const auto call = detail::call_on<Z>(policy, "linalg::matrix_vector_product");
  detail::set_to_vector_product(call, call.in("a", a), call.in("x", x), call.in("y", y), call.out("z", z));
}

/// Sets `y = a * x` for a square, symmetric `a`, of which only the triangle `half` is read. `y` must not overlap `a` or
/// `x`.
/// Does not wait for the GPU. Throws std::invalid_argument for shapes that do not match, forbidden overlap, or
/// unreachable memory, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::triangle_operand A, detail::triangle_tag Triangle, detail::vector_operand X,
          detail::vector_operand Y>
void symmetric_matrix_vector_product(const Policy& policy, const A& a, Triangle half, const X& x, Y&& y) {
  const auto call = detail::call_on<Y>(policy, "linalg::symmetric_matrix_vector_product");
  const auto out = call.out("y", y);
  detail::set_to_vector_product(call, call.in("a", a, half, detail::structure::symmetric), call.in("x", x),
                                detail::no_addend(out), out);
}

/// Sets `z = y + a * x` for a square, symmetric `a`, of which only the triangle `half` is read. `z` may be `y`, but
/// must not otherwise overlap an input.
/// Does not wait for the GPU. Throws std::invalid_argument for shapes that do not match, forbidden overlap, or
/// unreachable memory, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::triangle_operand A, detail::triangle_tag Triangle, detail::vector_operand X,
          detail::vector_operand Y, detail::vector_operand Z>
void symmetric_matrix_vector_product(const Policy& policy, const A& a, Triangle half, const X& x, const Y& y, Z&& z) {
  const auto call = detail::call_on<Z>(policy, "linalg::symmetric_matrix_vector_product");
  detail::set_to_vector_product(call, call.in("a", a, half, detail::structure::symmetric), call.in("x", x),
                                call.in("y", y), call.out("z", z));
}

/// Sets `y = a * x` for a square, Hermitian `a`, of which only the triangle `half` is read. Its diagonal is taken as
/// real. `y` must not overlap `a` or `x`.
/// Does not wait for the GPU. Throws std::invalid_argument for shapes that do not match, forbidden overlap, or
/// unreachable memory, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::triangle_operand A, detail::triangle_tag Triangle, detail::vector_operand X,
          detail::vector_operand Y>
void hermitian_matrix_vector_product(const Policy& policy, const A& a, Triangle half, const X& x, Y&& y) {
  const auto call = detail::call_on<Y>(policy, "linalg::hermitian_matrix_vector_product");
  const auto out = call.out("y", y);
  detail::set_to_vector_product(call, call.in("a", a, half, detail::structure::hermitian), call.in("x", x),
                                detail::no_addend(out), out);
}

/// Sets `z = y + a * x` for a square, Hermitian `a`, of which only the triangle `half` is read. Its diagonal is taken
/// as real. `z` may be `y`, but must not otherwise overlap an input.
/// Does not wait for the GPU. Throws std::invalid_argument for shapes that do not match, forbidden overlap, or
/// unreachable memory, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::triangle_operand A, detail::triangle_tag Triangle, detail::vector_operand X,
          detail::vector_operand Y, detail::vector_operand Z>
void hermitian_matrix_vector_product(const Policy& policy, const A& a, Triangle half, const X& x, const Y& y, Z&& z) {
  const auto call = detail::call_on<Z>(policy, "linalg::hermitian_matrix_vector_product");
  detail::set_to_vector_product(call, call.in("a", a, half, detail::structure::hermitian), call.in("x", x),
                                call.in("y", y), call.out("z", z));
}

/// Sets `y = a * x`, where `a` is the triangle `half` of a square matrix. An implicit unit diagonal is not read. `y`
/// may be `x`, but must not otherwise overlap an input.
/// Does not wait for the GPU. Throws std::invalid_argument for shapes that do not match, forbidden overlap, or
/// unreachable memory, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::triangle_operand A, detail::triangle_tag Triangle,
          detail::diagonal_tag Diagonal, detail::vector_operand X, detail::vector_operand Y>
void triangular_matrix_vector_product(const Policy& policy, const A& a, Triangle half, Diagonal diagonal, const X& x,
                                      Y&& y) {
  const auto call = detail::call_on<Y>(policy, "linalg::triangular_matrix_vector_product");
  const auto out = call.out("y", y);
  detail::set_to_vector_product(call, call.in("a", a, half, detail::triangular_with(diagonal)), call.in("x", x),
                                detail::no_addend(out), out);
}

/// Sets `y = a * y` in place, where `a` is the triangle `half` of a square matrix. An implicit unit diagonal is not
/// read. `y` must not overlap `a`.
/// Does not wait for the GPU. Throws std::invalid_argument for shapes that do not match, forbidden overlap, or
/// unreachable memory, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::triangle_operand A, detail::triangle_tag Triangle,
          detail::diagonal_tag Diagonal, detail::vector_operand Y>
void triangular_matrix_vector_product(const Policy& policy, const A& a, Triangle half, Diagonal diagonal, Y&& y) {
  linalg::triangular_matrix_vector_product(policy, a, half, diagonal, y, y);
}

/// Sets `z = y + a * x`, where `a` is the triangle `half` of a square matrix. An implicit unit diagonal is not read.
/// `z` may be `x` or `y`, but must not otherwise overlap an input.
/// Does not wait for the GPU. Throws std::invalid_argument for shapes that do not match, forbidden overlap, or
/// unreachable memory, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::triangle_operand A, detail::triangle_tag Triangle,
          detail::diagonal_tag Diagonal, detail::vector_operand X, detail::vector_operand Y, detail::vector_operand Z>
void triangular_matrix_vector_product(const Policy& policy, const A& a, Triangle half, Diagonal diagonal, const X& x,
                                      const Y& y, Z&& z) {
  const auto call = detail::call_on<Z>(policy, "linalg::triangular_matrix_vector_product");
  detail::set_to_vector_product(call, call.in("a", a, half, detail::triangular_with(diagonal)), call.in("x", x),
                                call.in("y", y), call.out("z", z));
}

/// Solves `a * x = b`, where `a` is the triangle `half` of a square matrix. An implicit unit diagonal is not read. A
/// zero on the diagonal gives infinities or NaNs. `x` may be `b`, but must not otherwise overlap an input.
/// Does not wait for the GPU. Throws std::invalid_argument for shapes that do not match, forbidden overlap, or
/// unreachable memory, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::triangle_operand A, detail::triangle_tag Triangle,
          detail::diagonal_tag Diagonal, detail::vector_operand B, detail::vector_operand X>
void triangular_matrix_vector_solve(const Policy& policy, const A& a, Triangle half, Diagonal diagonal, const B& b,
                                    X&& x) {
  const auto call = detail::call_on<X>(policy, "linalg::triangular_matrix_vector_solve");
  detail::set_to_solution(call, call.in("a", a, half, detail::triangular_with(diagonal)), call.in("b", b),
                          call.out("x", x));
}

/// Solves `a * x = b` and overwrites `b` with x, where `a` is the triangle `half` of a square matrix. An implicit unit
/// diagonal is not read. A zero on the diagonal gives infinities or NaNs. `b` must not overlap `a`.
/// Does not wait for the GPU. Throws std::invalid_argument for shapes that do not match, forbidden overlap, or
/// unreachable memory, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::triangle_operand A, detail::triangle_tag Triangle,
          detail::diagonal_tag Diagonal, detail::vector_operand B>
void triangular_matrix_vector_solve(const Policy& policy, const A& a, Triangle half, Diagonal diagonal, B&& b) {
  linalg::triangular_matrix_vector_solve(policy, a, half, diagonal, b, b);
}

}  // namespace weft::linalg

#include <weft/detail/core/restore_macros.hpp>
