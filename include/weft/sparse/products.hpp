// weft::linalg's products of a sparse matrix and a dense vector or matrix.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <weft/detail/linalg/matrix_product.hpp>
#include <weft/detail/sparse/product.hpp>
#include <weft/detail/sparse/transpose.hpp>
#include <weft/sparse/csr_view.hpp>

namespace weft {
namespace detail {

template <class Option>
concept semiring_option = requires(Option option) { linalg::semiring(option); } && product_option<Option>;

template <class View, class T>
void require_apart_from_array(const named<matrix_ref<T>>& out, const checked_range<View>& in) {
  detail::for_each_array(
      in.view, in.n.bound, [&]<class U>(const U* first, std::int64_t count, access_pattern /*pattern*/) {
        if (count > 0 && detail::overlap(detail::for_reading(out.value), matrix_ref<const U>{first, count, 1, 1, 1}))
          reject({in.argument_name.call, out.name}, "overlaps `", in.argument_name.name, "`");
      });
}

// out = a * b + addend. `IsVector` says that `b` is one, so that the kernels for a matrix need not be compiled.
template <bool IsVector, execution_policy Policy, class T, class Expression, class... Semiring>
void set_to_sparse_product(const linalg_call<Policy, T>& call, const Expression& a, const named<term<T>>& b,
                           const named<term<T>>& addend, const named<matrix_ref<T>>& out, const Semiring&... semiring) {
  const named<term<T>> shape = call.in("a", a.shape);
  const auto output = detail::job_for(shape.value, b.value, addend.value, detail::as_band(out.value),
                                      detail::gather_options(product_options<>{}, semiring...))
                          .output;
  if constexpr (sizeof...(Semiring) > 0) {
    static_assert(!complex<T>, "weft: a semiring cannot be on complex numbers");
    detail::require_unscaled(call, shape);
    detail::require_unscaled(call, b);
    if (!addend.value.is_zero()) detail::require_unscaled(call, addend);
  }
  call.require_output(out);
  call.require_shape(b.name, b.value.matrix, shape.value.matrix.cols, b.value.matrix.cols);
  call.require_shape(out.name, out.value, shape.value.matrix.rows, b.value.matrix.cols);
  call.require_addend(addend, out);
  if (out.value.empty()) return;
  if (shape.value.is_zero() || b.value.is_zero())
    return detail::write_sum(call.policy(), matrix_sum<T>{addend.value, term<T>::nothing(), out.value});
  call.require_disjoint_scalar(shape.value.read.scale, out);
  call.require_disjoint_input(b, out);
  const auto offsets = call.input("offsets", a.csr.offsets());
  const auto columns = call.input("columns", a.csr.columns());
  const auto values = call.input("values", a.csr.values(), columns);
  detail::require_apart_from_array(out, offsets);
  detail::require_apart_from_array(out, columns);
  detail::require_apart_from_array(out, values);

  const csr_arrays<decltype(offsets.view), decltype(columns.view), decltype(values.view)> arrays{
      a.csr.rows(),           a.csr.cols(),          columns.n, offsets.view, columns.view, values.view,
      call.faults("offsets"), call.faults("columns")};
  const sparse_product<T, std::remove_const_t<decltype(output)>> product{b.value.matrix, shape.value.read.conjugated,
                                                                         b.value.read.conjugated, output};
  const auto multiply = [&](const auto& csr) {
    if constexpr (!IsVector) {
      if (out.value.cols > 1) return detail::multiply_csr<false>(call.policy(), csr, product);
    }
    detail::multiply_csr<true>(call.policy(), csr, product);
  };
  if constexpr (Expression::is_transposed) {
    detail::with_transpose(call.policy(), arrays, multiply);
  } else {
    multiply(arrays);
  }
}

}  // namespace detail

namespace linalg {

/// Sets `z = y + a * x` for a sparse `a`. `z` may be `y`, but must not otherwise overlap an input. The option is a
/// `semiring`. Does not wait for the GPU. Throws std::invalid_argument for shapes that do not match, forbidden overlap,
/// unreachable memory, a scaled operand of a semiring, or bad offsets or columns (on the GPU, at the next wait), and
/// std::bad_alloc for scratch.
template <execution_policy Policy, detail::sparse_operand A, detail::vector_operand X, detail::vector_operand Y,
          detail::vector_operand Z, detail::semiring_option... Semiring>
void matrix_vector_product(const Policy& policy, const A& a, const X& x, const Y& y, Z&& z, Semiring... semiring) {
  const auto call = detail::call_on<Z>(policy, "linalg::matrix_vector_product");
  detail::set_to_sparse_product<true>(call, detail::expression_of(a), call.in("x", x), call.in("y", y),
                                      call.out("z", z), semiring...);
}

/// Sets `y = a * x` for a sparse `a` (SpMV). `y` must not overlap `a` or `x`. The option is a `semiring`. Does not wait
/// for the GPU. Throws std::invalid_argument for shapes that do not match, forbidden overlap, unreachable memory, a
/// scaled operand of a semiring, or bad offsets or columns (on the GPU, at the next wait), and std::bad_alloc for
/// scratch.
template <execution_policy Policy, detail::sparse_operand A, detail::vector_operand X, detail::vector_operand Y,
          detail::semiring_option... Semiring>
void matrix_vector_product(const Policy& policy, const A& a, const X& x, Y&& y, Semiring... semiring) {
  const auto call = detail::call_on<Y>(policy, "linalg::matrix_vector_product");
  const auto out = call.out("y", y);
  detail::set_to_sparse_product<true>(call, detail::expression_of(a), call.in("x", x), detail::no_addend(out), out,
                                      semiring...);
}

/// Sets `c = e + a * b` for a sparse `a`. `c` may be `e`, and must overlap nothing else. The option is a `semiring`.
/// Does not wait for the GPU. Throws std::invalid_argument for shapes that do not match, forbidden overlap, unreachable
/// memory, a scaled operand of a semiring, or bad offsets or columns (on the GPU, at the next wait), and std::bad_alloc
/// for scratch.
template <execution_policy Policy, detail::sparse_operand A, detail::matrix_operand B, detail::matrix_operand E,
          detail::matrix_operand C, detail::semiring_option... Semiring>
void matrix_product(const Policy& policy, const A& a, const B& b, const E& e, C&& c, Semiring... semiring) {
  const auto call = detail::call_on<C>(policy, "linalg::matrix_product");
  detail::set_to_sparse_product<false>(call, detail::expression_of(a), call.in("b", b), call.in("e", e),
                                       call.out("c", c), semiring...);
}

/// Sets `c = a * b` for a sparse `a` (SpMM). `c` must not overlap `a` or `b`. The option is a `semiring`. Does not wait
/// for the GPU. Throws std::invalid_argument for shapes that do not match, forbidden overlap, unreachable memory, a
/// scaled operand of a semiring, or bad offsets or columns (on the GPU, at the next wait), and std::bad_alloc for
/// scratch.
template <execution_policy Policy, detail::sparse_operand A, detail::matrix_operand B, detail::matrix_operand C,
          detail::semiring_option... Semiring>
void matrix_product(const Policy& policy, const A& a, const B& b, C&& c, Semiring... semiring) {
  linalg::matrix_product(policy, a, b, linalg::scaled(0, c), c, semiring...);
}

}  // namespace linalg
}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
