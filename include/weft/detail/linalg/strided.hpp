// Finds the elements and strides of weft's matrices, mdspans and contiguous ranges.
#pragma once

#include <cstdint>
#include <type_traits>
#include <weft/common/concepts.hpp>
#include <weft/detail/core/linalg/matrix_ref.hpp>
#include <weft/detail/core/pointers.hpp>
#include <weft/detail/core/standard.hpp>

namespace weft::detail {

// Testing for members avoids including an mdspan header.
template <class X>
concept strided = (X::rank() == 1 || X::rank() == 2) && requires(const X& x) { x.extent(0) + x.stride(0); };

template <class X>
concept pointer_mdspan = strided<X> && std::is_pointer_v<typename X::data_handle_type> &&
                         std::is_same_v<typename X::reference, typename X::element_type&>;

template <class X>
concept plain_mdspan = pointer_mdspan<X> && X::is_always_strided();

template <class X>
inline constexpr bool is_device_container = requires { requires device_iterator_type<iterator_t<X>>; };

template <class X>
auto* data_of(X& x) {
  if constexpr (pointer_mdspan<std::remove_const_t<X>>) {
    return x.data_handle();
  } else {
    return detail::unwrap(std::begin(x));
  }
}

template <class X>
auto matrix_of(X& x) {
  using matrix = matrix_ref<std::remove_pointer_t<decltype(detail::data_of(x))>>;
  const auto to_int64 = [](auto index) { return static_cast<std::int64_t>(index); };
  if constexpr (!strided<X>) {
    return matrix{detail::data_of(x), to_int64(std::size(x)), 1, 1, 1};
  } else if constexpr (X::rank() == 1) {
    return matrix{detail::data_of(x), to_int64(x.extent(0)), 1, to_int64(x.stride(0)), 1};
  } else {
    return matrix{detail::data_of(x), to_int64(x.extent(0)), to_int64(x.extent(1)), to_int64(x.stride(0)),
                  to_int64(x.stride(1))};
  }
}

}  // namespace weft::detail
