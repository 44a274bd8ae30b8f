// A view is what a primitive indexes: a raw pointer, a random-access iterator, or one of the lazy types here.
//
// The lazy types are plain data, and each back end has its own code to read them. Shared `__host__ __device__`
// code would need nvcc's checks turned off, and a host-only operator would then compile into a kernel that does
// nothing.
#pragma once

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

template <class Function, class Source>
struct view_value<transform_view<Function, Source>> : result_of<Function, value_t<Source>> {};

template <class Function, class Left, class Right>
struct view_value<zip_transform_view<Function, Left, Right>> : result_of<Function, value_t<Left>, value_t<Right>> {};

}  // namespace weft::detail
