// weft::linalg's product of two dense matrices.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <type_traits>
#include <weft/detail/linalg/matrix_product.hpp>
#include <weft/linalg/scales.hpp>
#include <weft/linalg/views.hpp>

namespace weft::linalg {

/// Computes `c = e + a * b` (GEMM). `c` may be `e`, and must overlap nothing else. Half types may write a float `c`,
/// int8 an int32 one, and FP8 one of float or a half type. The options are a `weft::precision`, an `epilogue`, a
/// `semiring` and `scales`, in any order. Does not wait for the GPU. Throws std::invalid_argument for mismatched
/// shapes, forbidden overlap or a scaled operand of a semiring, and std::bad_alloc if scratch cannot be allocated.
template <execution_policy Policy, detail::matrix_operand A, detail::matrix_operand B, detail::matrix_operand E,
          detail::matrix_operand C, detail::product_option... Options>
void matrix_product(const Policy& policy, const A& a, const B& b, const E& e, C&& c, Options... options) {
  using Out = detail::operand_value_t<C>;
  using In = std::conditional_t<detail::output_for<Out, detail::operand_value_t<A>>, const A, C>;
  const auto inputs = detail::call_on<In>(policy, "linalg::matrix_product");
  const auto call = detail::call_on<C>(policy, "linalg::matrix_product");
  detail::set_to_matrix_product<Out>(call, inputs.template factor<Out>("a", a), inputs.template factor<Out>("b", b),
                                     call.in("e", e), call.out("c", c), options...);
}

/// Computes `c = a * b` (GEMM). `c` must not overlap `a` or `b`. Half types may write a float `c`, int8 an int32 one,
/// and FP8 one of float or a half type. The options are a `weft::precision`, an `epilogue` or a `gated` one, a
/// `semiring` and `scales`, in any order.
/// Does not wait for the GPU. Throws std::invalid_argument for mismatched shapes, forbidden overlap or a scaled operand
/// of a semiring, and std::bad_alloc if scratch cannot be allocated.
template <execution_policy Policy, detail::matrix_operand A, detail::matrix_operand B, detail::matrix_operand C,
          detail::product_option... Options>
void matrix_product(const Policy& policy, const A& a, const B& b, C&& c, Options... options) {
  linalg::matrix_product(policy, a, b, linalg::scaled(0, c), c, options...);
}

}  // namespace weft::linalg

#include <weft/detail/core/restore_macros.hpp>
