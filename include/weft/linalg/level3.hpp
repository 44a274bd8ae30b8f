// weft::linalg's products of two matrices.
#pragma once

#include <weft/linalg/matrix_product.hpp>
#include <weft/linalg/operands.hpp>

namespace weft::linalg {

/// `c = a * b`, with multiply-adds in the elements' own precision. `c` must overlap neither.
template <execution_policy Policy, detail::matrix_operand A, detail::matrix_operand B, detail::matrix_operand C>
void matrix_product(const Policy& policy, const A& a, const B& b, C&& c) {
  const auto call = detail::call_on<C>(policy, "linalg::matrix_product");
  const auto out = call.out("c", c);
  detail::set_to_matrix_product(call, call.in("a", a), call.in("b", b), detail::no_addend(out), out);
}

/// `c = e + a * b`. `c` may be `e`.
template <execution_policy Policy, detail::matrix_operand A, detail::matrix_operand B, detail::matrix_operand E,
          detail::matrix_operand C>
void matrix_product(const Policy& policy, const A& a, const B& b, const E& e, C&& c) {
  const auto call = detail::call_on<C>(policy, "linalg::matrix_product");
  detail::set_to_matrix_product(call, call.in("a", a), call.in("b", b), call.in("e", e), call.out("c", c));
}

}  // namespace weft::linalg
