// Turns what users pass to weft::linalg into matrix descriptions.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <weft/detail/core/linalg/byte_operands.hpp>
#include <weft/detail/linalg/checks.hpp>
#include <weft/detail/linalg/strided.hpp>
#include <weft/linalg/tags.hpp>

namespace weft::detail {

enum class operand_shape : std::uint8_t { vector, matrix, packed_upper, packed_lower };

// A matrix or a vector, as `scaled`, `conjugated` and `transposed` return it. `T` is const unless it can be written.
template <class T, operand_shape Shape, bool OnDevice, class Lazy = none>
struct linalg_view {
  using element_type = T;
  using value_type = std::remove_const_t<T>;
  static constexpr operand_shape shape = Shape;
  static constexpr bool on_device = OnDevice;
  static_assert(ring_element<value_type>, "weft::linalg works on numbers");

  band_ref<element_t<T>> matrix;
  load_transform<element_t<value_type>> read{};
  Lazy lazy{};  // an optional expression of scalars, which the call evaluates into the scale's number in memory
  std::uint32_t wide_factor = 1;  // for int8, the scale's factor before it wrapped, for a product in int32
};

template <class X>
inline constexpr bool is_linalg_view = false;

template <class T, operand_shape Shape, bool OnDevice, class Lazy>
inline constexpr bool is_linalg_view<linalg_view<T, Shape, OnDevice, Lazy>> = true;

template <class X>
concept packed_mdspan = pointer_mdspan<X> && triangle_tag<typename X::layout_type::triangle_type>;

template <class X, class Plain = std::remove_cvref_t<X>>
concept linalg_operand = is_linalg_view<Plain> || plain_mdspan<Plain> || packed_mdspan<Plain> || contiguous_range<X>;

template <linalg_operand X>
auto describe(X& x) {
  if constexpr (is_linalg_view<std::remove_const_t<X>>) {
    return x;
  } else if constexpr (packed_mdspan<std::remove_const_t<X>>) {
    constexpr bool upper = std::same_as<typename X::layout_type::triangle_type, linalg::upper_triangle_t>;
    constexpr bool by_rows = std::same_as<typename X::layout_type::storage_order_type, linalg::row_major_t>;
    auto matrix = detail::packed_triangle(detail::as_elements(x.data_handle()), x.extent(0), upper, by_rows);
    matrix.cols = x.extent(1);  // so that a call can refuse one that is not square
    return linalg_view<typename X::element_type, upper ? operand_shape::packed_upper : operand_shape::packed_lower,
                       false>{matrix};
  } else {
    const auto [data, rows, cols, row_stride, col_stride] = detail::matrix_of(x);
    using T = std::remove_pointer_t<decltype(detail::data_of(x))>;
    constexpr bool is_matrix = requires { requires strided<X> && X::rank() == 2; };
    return linalg_view<T, is_matrix ? operand_shape::matrix : operand_shape::vector, is_device_container<X>>{
        detail::as_band(matrix_ref<element_t<T>>{detail::as_elements(data), rows, cols, row_stride, col_stride})};
  }
}

template <linalg_operand X>
using description_t = decltype(detail::describe(std::declval<X&>()));

template <linalg_operand X>
using operand_value_t = typename description_t<X>::value_type;

template <class X>
concept vector_operand = linalg_operand<X> && description_t<X>::shape == operand_shape::vector;

template <class X>
concept matrix_operand = linalg_operand<X> && description_t<X>::shape == operand_shape::matrix;

template <class X>
concept dense_operand = vector_operand<X> || matrix_operand<X>;

// A matrix that may be packed.
template <class X>
concept triangle_operand = linalg_operand<X> && !vector_operand<X>;

template <diagonal_tag Diagonal>
constexpr structure triangular_with(Diagonal /*diagonal*/) {
  return std::same_as<Diagonal, linalg::implicit_unit_diagonal_t> ? structure::unit_diagonal : structure::general;
}

// The operands of one call, whose elements are `T`.
template <execution_policy Policy, class T>
class linalg_call : public linalg_checks<Policy> {
 public:
  using linalg_checks<Policy>::linalg_checks;

  template <dense_operand X>
  named<term<T>> in(const char* name, const X& x) const {
    const auto view = checked_view(x);
    return {name, {view.matrix.frame(), view.read}};
  }

  // An operand of a product whose output has elements of type `Out`.
  template <class Out, dense_operand X>
  auto factor(const char* name, const X& x) const {
    const named<term<T>> narrow = in(name, x);
    if constexpr (int8_to_int32<T, Out>) {
      if (narrow.value.read.scale.stored != nullptr)
        reject(this->argument_name(name), "has an int8 scale in memory; give an int32 `alpha` to `blas::gemm` instead");
      const auto [data, rows, cols, row_stride, col_stride] = narrow.value.matrix;
      const auto scale = static_cast<std::int32_t>(detail::describe(x).wide_factor);
      return named<term<summed_int8>>{name,
                                      {{detail::as_operand<Out>(data), rows, cols, row_stride, col_stride}, {{scale}}}};
    } else {
      return narrow;
    }
  }

  template <dense_operand X>
  named<matrix_ref<T>> out(const char* name, X& x) const {
    return {name, writable(checked_view(x)).frame()};
  }

  template <triangle_operand A, triangle_tag Triangle>
  named<band_term<T>> in(const char* name, const A& a, Triangle half, structure kind) const {
    const auto view = triangle_of(name, a, half, kind);
    return {name, {view.matrix, view.read}};
  }

  template <triangle_operand A, triangle_tag Triangle>
  named<band_ref<T>> out(const char* name, A& a, Triangle half, structure kind) const {
    return {name, writable(triangle_of(name, a, half, kind))};
  }

 private:
  // After an assertion fails, these continue with an empty operand, so that the compiler reports only that one error.
  template <class X>
  auto checked_view(X& x) const {
    using View = description_t<X>;
    constexpr bool same_type = std::same_as<element_t<typename View::value_type>, T>;
    static_assert(same_type, "weft::linalg needs the same element type in all operands of a call");
    detail::require_policy_fits<View::on_device, Policy>("linalg");
    if constexpr (same_type) {
      auto view = detail::describe(x);
      if constexpr (lazy_scalar<decltype(View::lazy)>)
        view.read.scale.stored = this->template evaluated<math_t<T>>("scalar", view.lazy);
      return view;
    } else {
      return linalg_view<T, View::shape, false>{};
    }
  }

  template <class View>
  static band_ref<T> writable(const View& view) {
    constexpr bool is_const = std::is_const_v<typename View::element_type>;
    static_assert(!is_const, "weft::linalg cannot write to a const or scaled operand, nor to a conjugated one");
    if constexpr (is_const) {
      return {};
    } else {
      return view.matrix;
    }
  }

  template <class A, class Triangle>
  auto triangle_of(const char* name, A& a, Triangle /*half*/, structure kind) const {
    constexpr bool upper = std::same_as<Triangle, linalg::upper_triangle_t>;
    auto view = checked_view(a);
    static_assert(decltype(view)::shape != (upper ? operand_shape::packed_lower : operand_shape::packed_upper),
                  "weft::linalg: a packed matrix does not store the triangle that the call names");
    this->require_shape(name, view.matrix, view.matrix.rows, view.matrix.rows);
    view.matrix = view.matrix.triangle(upper, kind);
    return view;
  }
};

// A call whose elements are those of `Operand`.
template <linalg_operand Operand, execution_policy Policy>
auto call_on(const Policy& policy, const char* name) {
  return linalg_call<Policy, element_t<operand_value_t<Operand>>>(policy, name);
}

}  // namespace weft::detail
