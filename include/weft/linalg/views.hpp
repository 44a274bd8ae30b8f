// Scaled, conjugated and transposed views. They cost nothing, since the call that reads a view applies it while
// loading.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <weft/detail/linalg/operands.hpp>

namespace weft::linalg {

/// Returns a read-only view of `alpha * x`, as an operand for weft::linalg. `alpha` is a number, or a scalar container
/// or pointer in the policy's memory, which is read when the work runs. If it is zero, nothing in `x` affects a result.
/// Throws std::invalid_argument for a null pointer, or if both `alpha` and a scale that `x` already has are in memory.
template <detail::scalar Scale, detail::linalg_operand X>
auto scaled(const Scale& alpha, const X& x) {
  using View = detail::description_t<X>;
  using T = typename View::value_type;
  constexpr detail::argument argument_name{"linalg::scaled", "alpha"};
  const auto view = detail::describe(x);
  const auto product = detail::product_of_scales(
      argument_name, detail::scalar_argument<detail::math_t<T>>(alpha).checked(argument_name), view.read.scale);
  std::uint32_t wide_factor = view.wide_factor;
  if constexpr (std::same_as<T, std::int8_t> && !detail::stored_scalar<Scale>)
    wide_factor *= static_cast<std::uint32_t>(detail::plain(alpha));
  return detail::linalg_view<const T, View::shape, View::on_device || detail::is_scalar_on_device<Scale>,
                             decltype(View::lazy)>{
      view.matrix, {product, view.read.conjugated}, view.lazy, wide_factor};
}

/// Returns a read-only view of `alpha * x`, where `alpha` is an expression of scalars in the policy's memory, as in
/// `scaled(rr / pq, x)`. The call that reads the view evaluates it without waiting for the GPU.
/// Throws std::invalid_argument if `x` already has a scale in memory.
template <detail::lazy_scalar Scale, detail::linalg_operand X>
auto scaled(const Scale& alpha, const X& x) {
  using T = detail::operand_value_t<X>;
  static const detail::math_t<T> placeholder{};
  const auto view = linalg::scaled(&placeholder, x);
  return detail::linalg_view<const T, decltype(view)::shape, decltype(view)::on_device, Scale>{view.matrix, view.read,
                                                                                               alpha};
}

/// Returns a view of the complex conjugate of `x`, as an operand for weft::linalg. It is read-only for complex
/// elements. Real elements stay as they are, and can be written if `x` can.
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

/// Returns a view of the transpose of the matrix `a`, as an operand for weft::linalg. It can be written if `a` can.
template <detail::triangle_operand A>
auto transposed(A&& a) {
  using enum detail::operand_shape;
  using View = detail::description_t<A>;
  constexpr auto shape = View::shape == matrix ? matrix : View::shape == packed_upper ? packed_lower : packed_upper;
  const auto view = detail::describe(a);
  return detail::linalg_view<typename View::element_type, shape, View::on_device, decltype(View::lazy)>{
      view.matrix.transposed(), view.read, view.lazy, view.wide_factor};
}

/// Returns a view of the conjugate transpose of the matrix `a`, as an operand for weft::linalg. It is read-only for
/// complex elements.
template <detail::triangle_operand A>
auto conjugate_transposed(A&& a) {
  return linalg::conjugated(linalg::transposed(a));
}

}  // namespace weft::linalg

#include <weft/detail/core/restore_macros.hpp>
