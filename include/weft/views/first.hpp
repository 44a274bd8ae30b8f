// Ranges whose length lies in the policy's memory.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <weft/common/lazy.hpp>
#include <weft/detail/views/lazy_iterator.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft {
namespace detail {

// Whether a lazy scalar can be a `length`: a stored integer, plus or minus constants.
template <class Count>
inline constexpr bool is_count = false;

template <class T>
concept of_32_or_64_bits = word_integer<T> && sizeof(T) >= 4;

template <of_32_or_64_bits T, bool OnDevice>
inline constexpr bool is_count<scalar_at<T, OnDevice>> = true;

template <scalar_op Op, class Count, word_integer T>
inline constexpr bool is_count<scalar_expression<Op, Count, constant_scalar<T>>> =
    is_count<Count> && (Op == scalar_op::add || Op == scalar_op::subtract);  // NOLINT(modernize-avoid-c-style-cast)

template <class T, bool OnDevice>
length stored_length(std::int64_t bound, scalar_at<T, OnDevice> count) {
  if (count.address == nullptr) reject({"first", "count"}, "is a null pointer");
  return {bound, count.address, 0, sizeof(T) == 4, std::is_signed_v<T>};
}

template <scalar_op Op, class Count, class T>
length stored_length(std::int64_t bound, const scalar_expression<Op, Count, constant_scalar<T>>& count) {
  constexpr int max_shift = 1 << 30;
  length n = detail::stored_length(bound, count.left);
  const double shift = n.shift + (Op == scalar_op::add ? 1 : -1) * static_cast<double>(count.right.value);
  if (shift < -max_shift || shift > max_shift)
    reject({"first", "count"}, "adds the constant ", shift, ", whose size must be at most ", max_shift);
  n.shift = static_cast<std::int32_t>(shift);
  n.min_stored = -n.shift;
  return n;
}

}  // namespace detail

/// Returns a view of the first `count` items of `range`, or of all if it has fewer. `count` is a plain integer, or a
/// 32-bit or 64-bit one in the policy's memory: a scalar container or a pointer, optionally plus or minus a constant. A
/// count in memory is read when the work runs, so the host does not wait. Throws std::invalid_argument for a null
/// pointer, a constant beyond 2^30, or a negative count, which is a fault if a kernel finds it.
template <detail::viewable Range, class Count>
auto first(Range&& range, Count&& count) {
  if constexpr (detail::word_integer<std::remove_cvref_t<Count>>) {
    const std::int64_t size = detail::size_of(range);
    if (std::cmp_less(count, 0)) detail::require_at_least({"first", "count"}, static_cast<std::int64_t>(count), 0);
    return detail::first_n(detail::begin_of(range),
                           std::cmp_less(count, size) ? static_cast<std::int64_t>(count) : size);
  } else {
    const auto stored = detail::as_lazy(static_cast<Count&&>(count));
    using result = detail::stored_length_range<detail::iterator_t<Range>, decltype(stored)::on_device>;
    constexpr bool is_count = detail::is_count<std::remove_const_t<decltype(stored)>>;
    static_assert(
        is_count,
        "weft::first needs a 32-bit or 64-bit integer, plus or minus a constant; weft::evaluate stores others");
    if constexpr (is_count) {
      return result(detail::begin_of(range), detail::stored_length(detail::size_of(range), stored));
    } else {
      return result(detail::begin_of(range), {});
    }
  }
}

}  // namespace weft
WEFT_DETAIL_END_HOST_DEVICE

#include <weft/detail/core/restore_macros.hpp>
