// An exact sum of floating-point numbers, in a fixed-point integer that spans their whole range (a Kulisch accumulator,
// or superaccumulator). Only the final result is rounded.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <weft/detail/core/convert.hpp>
#include <weft/detail/core/wide_integer.hpp>
#include <weft/reduce/reproducible.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

template <class... Options>
inline constexpr bool wants_reproducible = (std::same_as<Options, reproducible_t> || ...);

// Zeroed memory is an empty sum. Positive and negative terms are added apart, so that no borrow runs through all words.
template <ieee_real T>
struct exact_sum {
  using parts = float_fields<T>;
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

  // Adds word `w` of both signs of another sum, so that threads can merge sums one word each.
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

  // Returns the sum rounded to an `Out`, or unrounded if `Out` is `exact_sum`, so that it can be added to others.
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

// The floating-point type of the terms, for a result of type `Out`.
template <class Out>
struct summand : std::type_identity<Out> {};

template <class T>
struct summand<exact_sum<T>> : std::type_identity<T> {};

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
