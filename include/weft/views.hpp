// Lazy ranges. They hold no elements: the kernel that consumes one computes each element as it reads it.
#pragma once

#include <concepts>
#include <cstdint>
#include <ranges>
#include <type_traits>
#include <weft/views/arguments.hpp>
#include <weft/views/lazy_iterator.hpp>

#if defined(WEFT_HAS_CUDA_RUNTIME) && __has_include(<cuda/std/tuple>)
#include <cuda/std/tuple>
namespace weft {
using ::cuda::std::get;
using ::cuda::std::tuple;
}  // namespace weft
#else
#include <tuple>
namespace weft {
using std::get;
using std::tuple;
}  // namespace weft
#endif

namespace weft {
namespace detail {

template <class Range>
inline constexpr bool is_counted_range = false;

template <class Iterator>
inline constexpr bool is_counted_range<counted_range<Iterator>> = true;

// A range whose elements outlive the expression that names it.
template <class Range>
concept viewable =
    input_range<Range> && (std::is_lvalue_reference_v<Range> || std::ranges::enable_borrowed_range<Range> ||
                           is_counted_range<std::remove_const_t<Range>>);

template <input_range... Sources, class View>
auto lazy_range(const View& view, std::int64_t size) {
  return counted_range(lazy_iterator<View, (device_iterator_type<iterator_t<Sources>> || ...)>(view), size);
}

template <class... Parts>
zip_view<tuple, Parts...> zip_of(const Parts&... parts) {
  if constexpr (sizeof...(Parts) == 0) {
    return {};
  } else {
    return [](const auto& first, const auto&... rest) {
      return zip_view<tuple, Parts...>{first, detail::zip_of(rest...)};
    }(parts...);
  }
}

}  // namespace detail

namespace views {

/// The integers from `first` up to, but not including, `last`, in their common type.
template <std::integral First, std::integral Last>
auto iota(First first, Last last) {
  using T = std::common_type_t<First, Last>;
  if (static_cast<T>(last) < static_cast<T>(first)) {
    detail::reject({"views::iota", "last"}, "is ", last, ", but must be at least `first`, which is ", first);
  }
  return detail::lazy_range<>(
      detail::iota_view<T>{static_cast<T>(first)},
      static_cast<std::int64_t>(static_cast<std::uint64_t>(last) - static_cast<std::uint64_t>(first)));
}

/// The integers from 0 up to, but not including, `count`.
template <std::integral T>
auto iota(T count) {
  return views::iota(T{0}, count);
}

/// `function(item)` for each item of `range`. An algorithm may call it more than once for an item.
template <detail::viewable Range, class Function>
auto transform(Range&& range, Function function) {
  auto source = detail::unwrap(std::begin(range));
  return detail::lazy_range<Range>(detail::transform_view<Function, decltype(source)>{function, source},
                                   detail::length_of(range).bound);
}

/// A `weft::tuple` of the ranges' items at each index. It can be written if they can. They must be equally long.
template <detail::viewable First, detail::viewable... Rest>
auto zip(First&& first, Rest&&... rest) {
  const auto n = detail::length_of(first);
  (detail::require_same_length({"views::zip", "rest"}, rest, "first", n), ...);
  return detail::lazy_range<First, Rest...>(
      detail::zip_of(detail::unwrap(std::begin(first)), detail::unwrap(std::begin(rest))...), n.bound);
}

}  // namespace views
}  // namespace weft
