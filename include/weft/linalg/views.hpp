// Views of matrices and vectors. They cost nothing, since the call that reads them does their work.
#pragma once

#include <weft/detail/linalg/operands.hpp>

namespace weft::linalg {

/// `alpha * x`. `alpha` is a number, or lies in the policy's memory: a scalar container, or a pointer. If it is zero,
/// nothing in `x` affects a result.
template <detail::scalar Scale, detail::linalg_operand X>
auto scaled(const Scale& alpha, const X& x) {
  using View = detail::description_t<X>;
  using T = typename View::value_type;
  constexpr detail::argument argument_name{"linalg::scaled", "alpha"};
  const auto view = detail::describe(x);
  const auto product = detail::product_of_scales(
      argument_name, detail::scalar_argument<detail::math_t<T>>(alpha).checked(argument_name), view.read.scale);
  return detail::linalg_view<const T, View::shape, View::on_device || detail::is_scalar_on_device<Scale>,
                             decltype(View::lazy)>{view.matrix, {product, view.read.conjugated}, view.lazy};
}

/// The same with arithmetic on such scalars, as in `scaled(rr / pq, x)`.
template <detail::lazy_scalar Scale, detail::linalg_operand X>
auto scaled(const Scale& alpha, const X& x) {
  using T = detail::operand_value_t<X>;
  static const detail::math_t<T> placeholder{};
  const auto view = linalg::scaled(&placeholder, x);
  return detail::linalg_view<const T, decltype(view)::shape, decltype(view)::on_device, Scale>{view.matrix, view.read,
                                                                                               alpha};
}

/// The complex conjugate of each element. Real elements stay as they are, and can still be written.
template <detail::linalg_operand X>
auto conjugated(X&& x) {
  using View = detail::description_t<X>;
  const auto view = detail::describe(x);
  if constexpr (detail::complex<typename View::value_type>) {
    return detail::linalg_view<const typename View::value_type, View::shape, View::on_device, decltype(View::lazy)>{
        view.matrix, {view.read.scale.conjugated(), !view.read.conjugated}, view.lazy};
  } else {
    return view;
  }
}

/// The transpose of `a`. It can be written if `a` can.
template <detail::triangle_operand A>
auto transposed(A&& a) {
  using enum detail::operand_shape;
  using View = detail::description_t<A>;
  constexpr auto shape = View::shape == matrix ? matrix : View::shape == packed_upper ? packed_lower : packed_upper;
  const auto view = detail::describe(a);
  return detail::linalg_view<typename View::element_type, shape, View::on_device, decltype(View::lazy)>{
      view.matrix.transposed(), view.read, view.lazy};
}

template <detail::triangle_operand A>
auto conjugate_transposed(A&& a) {
  return linalg::conjugated(linalg::transposed(a));
}

}  // namespace weft::linalg
