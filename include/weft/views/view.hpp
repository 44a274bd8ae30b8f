// A view is what a primitive indexes: a raw pointer, a random-access iterator, or one of the lazy types here.
//
// The lazy types are plain data, and each back end has its own code to read them. Shared `__host__ __device__`
// code would need nvcc's checks turned off, and a host-only operator would then compile into a kernel that does
// nothing.
#pragma once

#include <concepts>
#include <cstdint>
#include <iterator>
#include <type_traits>
#include <weft/core/accumulator.hpp>
#include <weft/core/config.hpp>

namespace weft::detail {

// The same value at every index.
template <class T>
struct repeat_view {
  T value;
};

// first + i
template <std::integral T>
struct iota_view {
  T first;
};

// Tuples of the parts' elements. It is a list, not a tuple, so that only users of `views::zip` include one.
template <template <class...> class Tuple, class... Parts>
struct zip_view {};

template <template <class...> class Tuple, class First, class... Rest>
struct zip_view<Tuple, First, Rest...> {
  First first;
  zip_view<Tuple, Rest...> rest;
};

// function(source[i])
template <class Function, class Source>
struct transform_view {
  mutable Function function;
  Source source;
};

// function(left[i], right[i])
template <class Function, class Left, class Right>
struct zip_transform_view {
  mutable Function function;
  Left left;
  Right right;
};

// Keys, and the values that move with them.
template <class Keys, class Values = none>
struct columns {
  static constexpr bool has_values = !std::is_same_v<Values, none>;
  Keys keys;
  Values values{};
};

template <class... Views>
columns(Views...) -> columns<Views...>;

// The type of a view's elements, or `none` if the host cannot know it.
template <class View>
struct view_value : std::remove_cv<typename std::iterator_traits<View>::value_type> {};

template <class View>
using value_t = typename view_value<View>::type;

// nvcc hides the return type of a `__device__` lambda from the host, unless the lambda spells it out.
#if defined(__NVCC__) && defined(__CUDACC_EXTENDED_LAMBDA__)
template <class Function>
inline constexpr bool hides_return_type = __nv_is_extended_device_lambda_closure_type(Function) &&
                                          !__nv_is_extended_device_lambda_with_preserved_return_type(Function);
#else
template <class Function>
inline constexpr bool hides_return_type = false;
#endif

template <class Function, class... Arguments>
struct result_of : std::remove_cvref<std::invoke_result_t<Function&, Arguments&...>> {};

template <class Function, class... Arguments>
  requires hides_return_type<Function> || (std::is_same_v<Arguments, none> || ...)
struct result_of<Function, Arguments...> : std::type_identity<none> {};

template <>
struct view_value<none> : std::type_identity<none> {};

template <class T>
struct view_value<repeat_view<T>> : std::type_identity<T> {};

template <class T>
struct view_value<iota_view<T>> : std::type_identity<T> {};

template <template <class...> class Tuple, class... Parts>
struct view_value<zip_view<Tuple, Parts...>>
    : std::conditional<(std::is_same_v<value_t<Parts>, none> || ...), none, Tuple<value_t<Parts>...>> {};

template <class Function, class Source>
struct view_value<transform_view<Function, Source>> : result_of<Function, value_t<Source>> {};

template <class Function, class Left, class Right>
struct view_value<zip_transform_view<Function, Left, Right>> : result_of<Function, value_t<Left>, value_t<Right>> {};

// The view that starts `n` elements later. A struct, so that the overloads can call each other whatever their order.
struct shifter {
  template <class Iterator>
  Iterator operator()(const Iterator& view, std::int64_t n) const {
    return view + n;
  }

  template <class T>
  iota_view<T> operator()(const iota_view<T>& view, std::int64_t n) const {
    return {static_cast<T>(view.first + n)};
  }

  template <class Function, class Source>
  transform_view<Function, Source> operator()(const transform_view<Function, Source>& view, std::int64_t n) const {
    return {view.function, (*this)(view.source, n)};
  }

  template <template <class...> class Tuple, class... Parts>
  zip_view<Tuple, Parts...> operator()(const zip_view<Tuple, Parts...>& view, std::int64_t n) const {
    if constexpr (sizeof...(Parts) == 0) {
      return view;
    } else {
      return {(*this)(view.first, n), (*this)(view.rest, n)};
    }
  }
};

inline constexpr shifter shifted{};

// Calls `visit(pointer)` for each contiguous range that a view reads.
template <class View, class Visit>
void for_each_pointer(const View& view, const Visit& visit) {
  if constexpr (std::is_pointer_v<View>) {
    visit(view);
  } else if constexpr (requires { view.function, view.source; }) {
    detail::for_each_pointer(view.source, visit);
  } else if constexpr (requires { view.keys, view.values; }) {
    detail::for_each_pointer(view.keys, visit);
    detail::for_each_pointer(view.values, visit);
  } else if constexpr (requires { view.first, view.rest; }) {
    detail::for_each_pointer(view.first, visit);
    detail::for_each_pointer(view.rest, visit);
  }
}

}  // namespace weft::detail
