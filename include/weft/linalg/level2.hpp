// weft::linalg's products of a matrix and a vector, and its triangular solve.
//
// A call that names a triangle reads no element of the other, nor a diagonal that is implicit. A Hermitian diagonal is
// taken as real. An output may be its addend, but must overlap no other operand unless the call says so.
#pragma once

#include <weft/detail/linalg/operands.hpp>
#include <weft/detail/linalg/products.hpp>

namespace weft::linalg {

/// `y = a * x`
template <execution_policy Policy, detail::matrix_operand A, detail::vector_operand X, detail::vector_operand Y>
void matrix_vector_product(const Policy& policy, const A& a, const X& x, Y&& y) {
  const auto call = detail::call_on<Y>(policy, "linalg::matrix_vector_product");
  const auto out = call.out("y", y);
  detail::set_to_vector_product(call, call.in("a", a), call.in("x", x), detail::no_addend(out), out);
}

/// `z = y + a * x`
template <execution_policy Policy, detail::matrix_operand A, detail::vector_operand X, detail::vector_operand Y,
          detail::vector_operand Z>
void matrix_vector_product(const Policy& policy, const A& a, const X& x, const Y& y, Z&& z) {
  const auto call = detail::call_on<Z>(policy, "linalg::matrix_vector_product");
  detail::set_to_vector_product(call, call.in("a", a), call.in("x", x), call.in("y", y), call.out("z", z));
}

/// `y = a * x`, for a symmetric `a`.
template <execution_policy Policy, detail::triangle_operand A, detail::triangle_tag Triangle, detail::vector_operand X,
          detail::vector_operand Y>
void symmetric_matrix_vector_product(const Policy& policy, const A& a, Triangle half, const X& x, Y&& y) {
  const auto call = detail::call_on<Y>(policy, "linalg::symmetric_matrix_vector_product");
  const auto out = call.out("y", y);
  detail::set_to_vector_product(call, call.in("a", a, half, detail::structure::symmetric), call.in("x", x),
                                detail::no_addend(out), out);
}

/// `z = y + a * x`
template <execution_policy Policy, detail::triangle_operand A, detail::triangle_tag Triangle, detail::vector_operand X,
          detail::vector_operand Y, detail::vector_operand Z>
void symmetric_matrix_vector_product(const Policy& policy, const A& a, Triangle half, const X& x, const Y& y, Z&& z) {
  const auto call = detail::call_on<Z>(policy, "linalg::symmetric_matrix_vector_product");
  detail::set_to_vector_product(call, call.in("a", a, half, detail::structure::symmetric), call.in("x", x),
                                call.in("y", y), call.out("z", z));
}

/// `y = a * x`, for a Hermitian `a`.
template <execution_policy Policy, detail::triangle_operand A, detail::triangle_tag Triangle, detail::vector_operand X,
          detail::vector_operand Y>
void hermitian_matrix_vector_product(const Policy& policy, const A& a, Triangle half, const X& x, Y&& y) {
  const auto call = detail::call_on<Y>(policy, "linalg::hermitian_matrix_vector_product");
  const auto out = call.out("y", y);
  detail::set_to_vector_product(call, call.in("a", a, half, detail::structure::hermitian), call.in("x", x),
                                detail::no_addend(out), out);
}

/// `z = y + a * x`
template <execution_policy Policy, detail::triangle_operand A, detail::triangle_tag Triangle, detail::vector_operand X,
          detail::vector_operand Y, detail::vector_operand Z>
void hermitian_matrix_vector_product(const Policy& policy, const A& a, Triangle half, const X& x, const Y& y, Z&& z) {
  const auto call = detail::call_on<Z>(policy, "linalg::hermitian_matrix_vector_product");
  detail::set_to_vector_product(call, call.in("a", a, half, detail::structure::hermitian), call.in("x", x),
                                call.in("y", y), call.out("z", z));
}

/// `y = a * x`, for a triangular `a`. `y` may be `x`.
template <execution_policy Policy, detail::triangle_operand A, detail::triangle_tag Triangle,
          detail::diagonal_tag Diagonal, detail::vector_operand X, detail::vector_operand Y>
void triangular_matrix_vector_product(const Policy& policy, const A& a, Triangle half, Diagonal diagonal, const X& x,
                                      Y&& y) {
  const auto call = detail::call_on<Y>(policy, "linalg::triangular_matrix_vector_product");
  const auto out = call.out("y", y);
  detail::set_to_vector_product(call, call.in("a", a, half, detail::triangular_with(diagonal)), call.in("x", x),
                                detail::no_addend(out), out);
}

/// `y = a * y`
template <execution_policy Policy, detail::triangle_operand A, detail::triangle_tag Triangle,
          detail::diagonal_tag Diagonal, detail::vector_operand Y>
void triangular_matrix_vector_product(const Policy& policy, const A& a, Triangle half, Diagonal diagonal, Y&& y) {
  linalg::triangular_matrix_vector_product(policy, a, half, diagonal, y, y);
}

/// `z = y + a * x`
template <execution_policy Policy, detail::triangle_operand A, detail::triangle_tag Triangle,
          detail::diagonal_tag Diagonal, detail::vector_operand X, detail::vector_operand Y, detail::vector_operand Z>
void triangular_matrix_vector_product(const Policy& policy, const A& a, Triangle half, Diagonal diagonal, const X& x,
                                      const Y& y, Z&& z) {
  const auto call = detail::call_on<Z>(policy, "linalg::triangular_matrix_vector_product");
  detail::set_to_vector_product(call, call.in("a", a, half, detail::triangular_with(diagonal)), call.in("x", x),
                                call.in("y", y), call.out("z", z));
}

/// Solves `a * x = b`, for a triangular `a`. `x` may be `b`. A zero on the diagonal gives infinities or NaNs.
template <execution_policy Policy, detail::triangle_operand A, detail::triangle_tag Triangle,
          detail::diagonal_tag Diagonal, detail::vector_operand B, detail::vector_operand X>
void triangular_matrix_vector_solve(const Policy& policy, const A& a, Triangle half, Diagonal diagonal, const B& b,
                                    X&& x) {
  const auto call = detail::call_on<X>(policy, "linalg::triangular_matrix_vector_solve");
  detail::set_to_solution(call, call.in("a", a, half, detail::triangular_with(diagonal)), call.in("b", b),
                          call.out("x", x));
}

/// The same, in place.
template <execution_policy Policy, detail::triangle_operand A, detail::triangle_tag Triangle,
          detail::diagonal_tag Diagonal, detail::vector_operand B>
void triangular_matrix_vector_solve(const Policy& policy, const A& a, Triangle half, Diagonal diagonal, B&& b) {
  linalg::triangular_matrix_vector_solve(policy, a, half, diagonal, b, b);
}

}  // namespace weft::linalg
