// Lazy ranges. They hold no elements: the kernel that consumes one computes each element as it reads it.
#pragma once

#include <concepts>
#include <cstdint>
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

WEFT_BEGIN_HOST_DEVICE
namespace weft {
namespace detail {

inline constexpr std::int64_t endless = INT64_MAX;

WEFT_HOST_DEVICE inline zip_view<tuple> zip_of() { return {}; }

template <class First, class... Rest>
WEFT_HOST_DEVICE zip_view<tuple, First, Rest...> zip_of(const First& first, const Rest&... rest) {
  return {first, detail::zip_of(rest...)};
}

}  // namespace detail

namespace views {

/// The integers from `first` up to, but not including, `last`, in their common type.
template <std::integral First, std::integral Last>
WEFT_HOST_DEVICE auto iota(First first, Last last) {
  using T = std::common_type_t<First, Last>;
  if (detail::bound_as<T>({"views::iota", "last"}, last) < detail::bound_as<T>({"views::iota", "first"}, first)) {
    detail::reject({"views::iota", "last"}, "is ", last, ", but must be at least `first`, which is ", first);
  }
  return detail::lazy_range<>(
      detail::iota_view<T>{static_cast<T>(first)},
      static_cast<std::int64_t>(static_cast<std::uint64_t>(last) - static_cast<std::uint64_t>(first)));
}

/// The integers from 0 up to, but not including, `count`.
template <std::integral T>
WEFT_HOST_DEVICE auto iota(T count) {
  return views::iota(T{0}, count);
}

/// `count` times `value`.
template <class T>
WEFT_HOST_DEVICE auto repeat(T value, std::int64_t count) {
  detail::require_at_least({"views::repeat", "count"}, count, 0);
  return detail::lazy_range<>(detail::repeat_view<detail::plain_t<T>>{value}, count);
}

/// `function(item)` for each item of `range`. An algorithm may call it more than once for an item.
template <detail::viewable Range, class Function>
WEFT_HOST_DEVICE auto transform(Range&& range, Function function) {
  return detail::lazy_range<Range>(detail::transformed(function, detail::view_beneath(range)), detail::size_of(range));
}

/// A `weft::tuple` of the ranges' items at each index. It can be written if they can. They must be equally long.
template <detail::viewable First, detail::viewable... Rest>
WEFT_HOST_DEVICE auto zip(First&& first, Rest&&... rest) {
  auto n = detail::length_of(first);
  [[maybe_unused]] const auto meet = [&](const auto& range) {
    if (n.bound == detail::endless) n = detail::length_of(range);
    if (detail::size_of(range) != detail::endless)
      detail::require_same_length({"views::zip", "rest"}, range, "first", n);
  };
  (meet(rest), ...);
  return detail::lazy_range<First, Rest...>(detail::zip_of(detail::view_beneath(first), detail::view_beneath(rest)...),
                                            n.bound);
}

/// `range[index]` for each of the `indices`. It can be written if `range` can.
template <detail::viewable Range, detail::viewable Indices>
  requires detail::integer_range<Indices>
WEFT_HOST_DEVICE auto gather(Range&& range, Indices&& indices) {
  auto source = detail::view_beneath(range);
  auto map = detail::view_beneath(indices);
  using view = detail::gather_view<decltype(source), decltype(map)>;
  return detail::lazy_range<Range, Indices>(view{source, detail::size_of(range), map, {"views::gather", "indices"}},
                                            detail::size_of(indices));
}

/// Every `step`-th item of `range`, from its first. It can be written if `range` can.
template <detail::viewable Range>
WEFT_HOST_DEVICE auto stride(Range&& range, std::int64_t step) {
  detail::require_at_least({"views::stride", "step"}, step, 1);
  auto source = detail::view_beneath(range);
  const std::int64_t n = detail::size_of(range);
  return detail::lazy_range<Range>(detail::stride_view<decltype(source)>{source, step},
                                   n == 0 ? 0 : (n - 1) / step + 1);
}

/// The items of `range`, last first. It can be written if `range` can.
template <detail::viewable Range>
WEFT_HOST_DEVICE auto reverse(Range&& range) {
  const std::int64_t n = detail::size_of(range);
  return detail::lazy_range<Range>(detail::reversed(detail::view_beneath(range), n), n);
}

/// An output that forgets what is written to it. Without `count`, it is long enough for any call.
WEFT_HOST_DEVICE inline auto discard(std::int64_t count = detail::endless) {
  detail::require_at_least({"views::discard", "count"}, count, 0);
  return detail::lazy_range<>(detail::discard_view{}, count);
}

/// An output that writes `function(value)` to `range` when it is given `value`.
template <detail::viewable Range, class Function>
  requires output_range<Range>
WEFT_HOST_DEVICE auto transform_output(Range&& range, Function function) {
  auto target = detail::view_beneath(range);
  return detail::lazy_range<Range>(detail::transform_output_view<Function, decltype(target)>{function, target},
                                   detail::size_of(range));
}

}  // namespace views
}  // namespace weft
WEFT_END_HOST_DEVICE
