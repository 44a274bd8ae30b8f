// Reaches one element of a view on the host.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>
#include <weft/core/concepts.hpp>
#include <weft/views/view.hpp>

namespace weft::detail::host {

// A struct, so that the overloads can call each other whatever their order.
struct reader {
  template <random_access Iterator>
  decltype(auto) operator()(const Iterator& view, std::int64_t i) const {
    if constexpr (std::is_reference_v<decltype(view[i])>) {
      return view[i];
    } else {
      return static_cast<value_t<Iterator>>(view[i]);
    }
  }

  template <class T>
  const T& operator()(const repeat_view<T>& view, std::int64_t /*i*/) const {
    return view.value;
  }

  template <class T>
  T operator()(const iota_view<T>& view, std::int64_t i) const {
    return static_cast<T>(view.first + i);
  }

  template <template <class...> class Tuple, class... Parts, class... Earlier>
  auto operator()(const zip_view<Tuple, Parts...>& view, std::int64_t i, const Earlier&... earlier) const {
    if constexpr (sizeof...(Parts) == 0) {
      return Tuple<Earlier...>(earlier...);
    } else {
      return (*this)(view.rest, i, earlier..., (*this)(view.first, i));
    }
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

// The element itself where there is one, so that it can be assigned or changed.
template <class View>
decltype(auto) at(const View& view, std::int64_t i) {
  if constexpr (random_access<View>) {
    return view[i];
  } else {
    return read(view, i);
  }
}

template <template <class...> class Tuple, class... Parts, class... Earlier>
auto at(const zip_view<Tuple, Parts...>& view, std::int64_t i, Earlier&&... earlier) {
  if constexpr (sizeof...(Parts) == 0) {
    return Tuple<Earlier...>(std::forward<Earlier>(earlier)...);
  } else {
    return at(view.rest, i, std::forward<Earlier>(earlier)..., at(view.first, i));
  }
}

}  // namespace weft::detail::host
