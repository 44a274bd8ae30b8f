// Linear algebra with the names and meanings of C++26's std::linalg.
//
// A matrix is one of weft's, or an mdspan of rank 2. A vector is a contiguous range, or an mdspan of rank 1. All
// operands of a call hold the same type. No call waits.
#pragma once

#include <type_traits>
#include <weft/linalg/operands.hpp>
#include <weft/linalg/operations.hpp>
#include <weft/matrix.hpp>

namespace weft {
namespace detail {

template <execution_policy Policy, linalg_operand X>
auto input_term(const Policy& /*policy*/, const char* name, const X& x) {
  const auto view = detail::describe(x);
  require_policy_fits<decltype(view)::on_device, Policy>("linalg");
  return named<term<decltype(view.scale)>>{name, {view.matrix, view.scale}};
}

template <execution_policy Policy, linalg_operand X>
auto output_of(const Policy& policy, argument culprit, X& x) {
  const auto view = detail::describe(x);
  static_assert(decltype(view)::writable, "weft::linalg cannot write to a const or scaled operand");
  require_policy_fits<decltype(view)::on_device, Policy>("linalg");
  using T = decltype(view.scale);
  matrix_ref<T> target{};
  if constexpr (decltype(view)::writable) target = view.matrix;  // or the compiler would add a second error
  return checked_output<Policy, T>(policy, culprit.call, {culprit.name, target});
}

}  // namespace detail

namespace linalg {

/// `alpha * x`, as a view of `x`. If `alpha` is zero, `x` is not read.
template <detail::number Scale, detail::linalg_operand X>
auto scaled(Scale alpha, const X& x) {
  const auto view = detail::describe(x);
  using View = decltype(view);
  return detail::linalg_view<typename View::element_type, View::rank, View::on_device, true>{
      view.matrix, static_cast<decltype(view.scale)>(alpha) * view.scale};
}

/// The transpose of `a`, as a view. It can be written if `a` can.
template <detail::matrix_operand A>
auto transposed(A&& a) {
  auto view = detail::describe(a);
  view.matrix = view.matrix.transposed();
  return view;
}

/// `z = x + y`, for matrices or for vectors. `z` may be `x` or `y`, but must not overlap them otherwise.
template <execution_policy Policy, detail::linalg_operand X, detail::linalg_operand Y, detail::linalg_operand Z>
void add(const Policy& policy, const X& x, const Y& y, Z&& z) {
  detail::output_of(policy, {"linalg::add", "z"}, z)
      .set_to_sum(detail::input_term(policy, "x", x), detail::input_term(policy, "y", y));
}

/// `y = a * x`. `y` must overlap neither.
template <execution_policy Policy, detail::matrix_operand A, detail::vector_operand X, detail::vector_operand Y>
void matrix_vector_product(const Policy& policy, const A& a, const X& x, Y&& y) {
  const auto out = detail::output_of(policy, {"linalg::matrix_vector_product", "y"}, y);
  out.set_to_product(detail::input_term(policy, "a", a), detail::input_term(policy, "x", x), out.nothing());
}

/// `z = y + a * x`. `z` may be `y`.
template <execution_policy Policy, detail::matrix_operand A, detail::vector_operand X, detail::vector_operand Y,
          detail::vector_operand Z>
void matrix_vector_product(const Policy& policy, const A& a, const X& x, const Y& y, Z&& z) {
  detail::output_of(policy, {"linalg::matrix_vector_product", "z"}, z)
      .set_to_product(detail::input_term(policy, "a", a), detail::input_term(policy, "x", x),
                      detail::input_term(policy, "y", y));
}

/// `c = a * b`, with multiply-adds in the elements' own precision. `c` must overlap neither.
template <execution_policy Policy, detail::matrix_operand A, detail::matrix_operand B, detail::matrix_operand C>
void matrix_product(const Policy& policy, const A& a, const B& b, C&& c) {
  const auto out = detail::output_of(policy, {"linalg::matrix_product", "c"}, c);
  out.set_to_product(detail::input_term(policy, "a", a), detail::input_term(policy, "b", b), out.nothing());
}

/// `c = e + a * b`. `c` may be `e`.
template <execution_policy Policy, detail::matrix_operand A, detail::matrix_operand B, detail::matrix_operand E,
          detail::matrix_operand C>
void matrix_product(const Policy& policy, const A& a, const B& b, const E& e, C&& c) {
  detail::output_of(policy, {"linalg::matrix_product", "c"}, c)
      .set_to_product(detail::input_term(policy, "a", a), detail::input_term(policy, "b", b),
                      detail::input_term(policy, "e", e));
}

}  // namespace linalg
}  // namespace weft
