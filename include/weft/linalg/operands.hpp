// Turns what users pass to weft::linalg into matrix descriptions.
#pragma once

#include <cstdint>
#include <iterator>
#include <type_traits>
#include <weft/core/concepts.hpp>
#include <weft/core/pointers.hpp>
#include <weft/linalg/matrix_ref.hpp>

namespace weft::detail {

// A matrix or a vector, as `scaled` and `transposed` return it. Only one that is not `Scaled` can be written.
template <class T, int Rank, bool OnDevice, bool Scaled = false>
struct linalg_view {
  using element_type = T;
  static constexpr int rank = Rank;
  static constexpr bool on_device = OnDevice;
  static constexpr bool writable = !Scaled && !std::is_const_v<T>;

  matrix_ref<T> matrix;
  std::remove_const_t<T> scale = 1;
};

template <class X>
inline constexpr bool is_linalg_view = false;

template <class T, int Rank, bool OnDevice, bool Scaled>
inline constexpr bool is_linalg_view<linalg_view<T, Rank, OnDevice, Scaled>> = true;

// weft's matrices and any mdspan with strides. Going by members avoids including an mdspan header.
template <class X>
concept strided = (X::rank() == 1 || X::rank() == 2) && requires(const X& x) { x.extent(0) + x.stride(0); };

template <class X>
concept plain_mdspan = strided<X> && std::is_pointer_v<typename X::data_handle_type> &&
                       std::is_same_v<typename X::reference, typename X::element_type&> && X::is_always_strided();

template <class X>
concept contiguous_range = input_range<X> && contiguous<iterator_t<X>>;

template <class X>
concept linalg_operand =
    is_linalg_view<std::remove_cvref_t<X>> || plain_mdspan<std::remove_cvref_t<X>> || contiguous_range<X>;

template <bool OnDevice, class T, class Shape>
auto describe_at(T* data, const Shape& shape) {
  static_assert(real<std::remove_const_t<T>>, "weft::linalg works on float and double");
  const auto wide = [](auto index) { return static_cast<std::int64_t>(index); };
  if constexpr (!strided<Shape>) {
    return linalg_view<T, 1, OnDevice>{{data, wide(std::size(shape)), 1, 1, 1}};
  } else if constexpr (Shape::rank() == 1) {
    return linalg_view<T, 1, OnDevice>{{data, wide(shape.extent(0)), 1, wide(shape.stride(0)), 1}};
  } else {
    return linalg_view<T, 2, OnDevice>{
        {data, wide(shape.extent(0)), wide(shape.extent(1)), wide(shape.stride(0)), wide(shape.stride(1))}};
  }
}

template <linalg_operand X>
auto describe(X& x) {
  if constexpr (is_linalg_view<std::remove_const_t<X>>) {
    return x;
  } else if constexpr (plain_mdspan<std::remove_const_t<X>>) {
    return detail::describe_at<false>(x.data_handle(), x);
  } else {
    return detail::describe_at<device_iterator_type<iterator_t<X>>>(detail::unwrap(std::begin(x)), x);
  }
}

template <linalg_operand X>
using description_t = decltype(detail::describe(std::declval<X&>()));

template <class X>
concept matrix_operand = linalg_operand<X> && description_t<X>::rank == 2;

template <class X>
concept vector_operand = linalg_operand<X> && description_t<X>::rank == 1;

}  // namespace weft::detail
