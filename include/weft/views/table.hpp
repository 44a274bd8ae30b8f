// A small table that is passed to kernels by value.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <weft/detail/core/bytes.hpp>
#include <weft/detail/views/lazy_iterator.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft {
namespace detail {

template <class T, std::size_t N>
struct table_items {
  using accessor_result = T;
  T values[N];

  WEFT_HOST_DEVICE T operator()(auto /*accessor*/, std::int64_t i) const { return values[i]; }
};

}  // namespace detail

/// `N` read-only values, held by value. In a function that captures it, or as an input range, it is part of a kernel's
/// arguments, which the GPU keeps in constant memory. It needs no allocation and no copy, and a graph keeps its values.
template <class T, std::size_t N>
class constant_table {
  static_assert(detail::bytewise_copyable<T> && N > 0 && N * sizeof(T) <= 4096,
                "weft::constant_table holds from 1 element to 4 KiB, of a type that can be copied as bytes");

  using items = detail::table_items<T, N>;

 public:
  using value_type = T;

  /// Copies the values of a built-in array or a braced list.
  constant_table(const T (&values)[N]) : items_(detail::from_bytes<items>(values)) {}

  /// Copies the values of a std::array.
  constant_table(const std::array<T, N>& values) : items_(detail::from_bytes<items>(values.data())) {}

  /// Returns value `i`, without checking bounds.
  [[nodiscard]] WEFT_HOST_DEVICE const T& operator[](std::int64_t i) const { return items_.values[i]; }

  /// Returns the number of values.
  [[nodiscard]] WEFT_HOST_DEVICE static constexpr std::size_t size() { return N; }

  /// Returns a read-only iterator to the first value. The iterator holds its own copy of the table.
  [[nodiscard]] WEFT_HOST_DEVICE auto begin() const {
    using view = detail::transform_view<items, detail::index_view>;
    return detail::lazy_iterator<view, false>(view{items_, {0}});
  }

  /// Returns an iterator past the last value.
  [[nodiscard]] WEFT_HOST_DEVICE auto end() const { return begin() + N; }

 private:
  items items_;
};

}  // namespace weft
WEFT_DETAIL_END_HOST_DEVICE

#include <weft/detail/core/restore_macros.hpp>
