// Reads one element of a view on the host.
#pragma once

#include <cstdint>
#include <type_traits>
#include <weft/core/concepts.hpp>
#include <weft/views/view.hpp>

namespace weft::detail::host {

// A struct, so that the overloads can call each other whatever their order.
struct reader {
  template <random_access Iterator>
  decltype(auto) operator()(const Iterator& view, std::int64_t i) const {
    if constexpr (std::is_lvalue_reference_v<decltype(view[i])>) {
      return view[i];
    } else {
      return static_cast<value_t<Iterator>>(view[i]);
    }
  }

  template <class T>
  const T& operator()(const repeat_view<T>& view, std::int64_t /*i*/) const {
    return view.value;
  }

  template <class Function, class Source>
  auto operator()(const transform_view<Function, Source>& view, std::int64_t i) const {
    auto&& item = (*this)(view.source, i);
    return view.function(item);
  }

  template <class Function, class Left, class Right>
  auto operator()(const zip_transform_view<Function, Left, Right>& view, std::int64_t i) const {
    auto&& left = (*this)(view.left, i);
    auto&& right = (*this)(view.right, i);
    return view.function(left, right);
  }
};

inline constexpr reader read{};

}  // namespace weft::detail::host
