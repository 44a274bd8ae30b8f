// A sum of reals without any rounding but the last, in an integer as wide as their whole range (Kulisch's accumulator).
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <weft/detail/core/convert.hpp>
#include <weft/detail/core/wide_integer.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft {

struct reproducible_t {};

/// In place of the operator of a sum: adds reals exactly and rounds once. The result then has the same bits on every
/// policy and GPU, in any order of the input.
inline constexpr reproducible_t reproducible{};

namespace detail {

template <class... Options>
inline constexpr bool wants_same_bits = (std::same_as<Options, reproducible_t> || ...);

// All zero bytes is zero. The two signs are kept apart, so that no borrow runs through all the words.
template <ieee_real T>
struct exact_sum {
  using parts = real_parts<T>;
  static constexpr int words = (parts::special_exponent + parts::digits + 64) / limb_bits + 1;

  wide_integer<words> by_sign[2];
  limb has_infinity[2];

  template <class FetchAdd>
  WEFT_HOST_DEVICE void add_scaled(std::int64_t amount, int place, FetchAdd fetch_add) {
    detail::add_shifted(by_sign[amount < 0 ? 1 : 0].words, amount < 0 ? -amount : amount, place, fetch_add);
  }

  template <class FetchAdd>
  WEFT_HOST_DEVICE void add(T value, FetchAdd fetch_add) {
    const parts real(value);
    if (real.exponent() != parts::special_exponent) {
      detail::add_shifted(by_sign[real.is_negative() ? 1 : 0].words, real.mantissa(), real.place(), fetch_add);
    }
    if (real.is_infinite(false)) has_infinity[0] = 1;
    if (real.is_infinite(true)) has_infinity[1] = 1;
  }

  // Adds one word of each sign of another sum.
  template <class FetchAdd>
  WEFT_HOST_DEVICE void add_word_of(const exact_sum& other, int w, FetchAdd fetch_add) {
    for (int sign = 0; sign < 2; ++sign) {
      detail::add_shifted(by_sign[sign].words, other.by_sign[sign].words[w], w * limb_bits, fetch_add);
      if (w == 0 && other.has_infinity[sign] != 0) has_infinity[sign] = 1;
    }
  }

  WEFT_HOST_DEVICE void add(const exact_sum& other) {
    for (int w = 0; w < words; ++w) add_word_of(other, w, plain_add{});
  }

  // As a number, or as it is, to be joined with others.
  template <class Out>
  [[nodiscard]] WEFT_HOST_DEVICE Out as() const {
    if constexpr (std::same_as<Out, exact_sum>) {
      return *this;
    } else {
      return detail::convert<Out>(rounded());
    }
  }

  [[nodiscard]] WEFT_HOST_DEVICE T rounded() const {
    if (has_infinity[0] != 0 || has_infinity[1] != 0) {
      return parts::sum_of_infinities(has_infinity[0] != 0, has_infinity[1] != 0);
    }
    wide_integer<words> total = by_sign[1].negated();
    total.add(by_sign[0]);
    return detail::nearest_real<T>(total, 0);
  }
};

template <ieee_real T, number Item>
WEFT_HOST_DEVICE T as_summand(const Item& item) {
  return detail::cast_exactly<T>(detail::widen(item));
}

// The reals that are summed for a result of type `Out`.
template <class Out>
struct summand : std::type_identity<Out> {};

template <class T>
struct summand<exact_sum<T>> : std::type_identity<T> {};

}  // namespace detail
}  // namespace weft
WEFT_DETAIL_END_HOST_DEVICE
