// Lazy ranges of random numbers.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <weft/detail/random/distributions.hpp>
#include <weft/detail/views/lazy_iterator.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft {
namespace detail {

template <class Distribution>
WEFT_HOST_DEVICE auto random_range(const char* call, std::int64_t count, const Distribution& distribution) {
  require_at_least({call, "count"}, count, 0);
  return detail::lazy_range<>(detail::transformed(distribution, index_view{0}), count);
}

}  // namespace detail

namespace views {

/// Returns a lazy range of `count` numbers, uniformly distributed in [low, high). Their type is `Wanted`, or by default
/// the common type of the bounds. Each depends only on `source` and its index, and nothing runs until it is read.
/// Throws std::invalid_argument for a negative count, a bound that an integer type cannot hold, or unless `high` is
/// finitely far above `low`.
template <class Wanted = void, detail::number Low, detail::number High>
WEFT_HOST_DEVICE auto uniform(std::int64_t count, seed source, Low low, High high) {
  using T = std::conditional_t<std::is_void_v<Wanted>,
                               std::common_type_t<detail::widened_t<Low>, detail::widened_t<High>>, Wanted>;
  static_assert(detail::word_integer<T> || detail::ieee_real<T>,
                "weft::views::uniform gives integers of up to 64 bits, floats or doubles");
  const T from = detail::bound_as<T>({"views::uniform", "low"}, detail::widen(low));
  const T to = detail::bound_as<T>({"views::uniform", "high"}, detail::widen(high));
  bool has_span = from < to;
  if constexpr (!detail::word_integer<T>) has_span = has_span && detail::float_fields<T>(to - from).is_finite();
  if (!has_span) {
    detail::reject({"views::uniform", "high"}, "is ", to, ", but must be finitely far above `low`, which is ", from);
  }
  if constexpr (detail::word_integer<T>) {
    const auto first = static_cast<std::uint64_t>(from);
    return detail::random_range("views::uniform", count,
                                detail::uniform_integer<T>{source, first, static_cast<std::uint64_t>(to) - first});
  } else {
    return detail::random_range("views::uniform", count, detail::uniform_real<T>{source, from, to});
  }
}

/// Returns a lazy range of `count` numbers, uniformly distributed in [0, 1) for a floating-point `T`, and over all
/// values for an integer. Each depends only on `source` and its index, and nothing runs until it is read.
/// Throws std::invalid_argument for a negative count.
template <class T = float>
  requires(detail::word_integer<T> && !std::same_as<T, bool>) || detail::ieee_real<T>
WEFT_HOST_DEVICE auto uniform(std::int64_t count, seed source) {
  if constexpr (detail::word_integer<T>) {
    return detail::random_range("views::uniform", count, detail::any_integer<T>{source});
  } else {
    return views::uniform<T>(count, source, 0, 1);
  }
}

/// Returns a lazy range of `count` normally distributed numbers, with the given mean and standard deviation. Each
/// depends only on `source` and its index, and nothing runs until it is read.
/// Throws std::invalid_argument for a negative count, or a deviation that is negative or NaN.
template <detail::ieee_real T = float>
WEFT_HOST_DEVICE auto normal(std::int64_t count, seed source, T mean = 0, std::type_identity_t<T> deviation = 1) {
  if (!(deviation >= 0)) detail::reject({"views::normal", "deviation"}, "is ", deviation, ", but must be at least 0");
  return detail::random_range("views::normal", count, detail::normal_real<T>{source, mean, deviation});
}

}  // namespace views
}  // namespace weft
WEFT_DETAIL_END_HOST_DEVICE

#include <weft/detail/core/restore_macros.hpp>
