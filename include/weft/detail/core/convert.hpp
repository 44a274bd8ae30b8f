// Converts between the types of elements, accumulators and outputs.
#pragma once

#include <weft/detail/core/accumulator.hpp>
#include <weft/detail/core/freestanding.hpp>
#include <weft/detail/core/small_float.hpp>
#include <weft/detail/core/tuples.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

// A kernel cannot call the constructors of std::pair, so it makes one from its members' bytes.
template <class A, class B>
WEFT_HOST_DEVICE std::pair<A, B> pair_of(const A& a, const B& b) {
  if constexpr (compiling_for_device && bytewise_copyable<A> && bytewise_copyable<B>) {
    const struct {
      A first;
      B second;
    } members{a, b};
    return detail::from_bytes<std::pair<A, B>>(&members);
  } else {
    return {a, b};
  }
}

template <tuple_like Tuple, class... Members>
WEFT_HOST_DEVICE Tuple tuple_of(const Members&... members) {
  if constexpr (standard_pair<Tuple>) {
    return detail::pair_of(members...);
  } else {
    return Tuple{members...};
  }
}

// Whether a plain cast is unsuitable, because it may not compile or may round twice.
template <class To, class From>
concept needs_conversion = !std::same_as<To, From> && ((number<To> && number<From>) || same_size_tuples<To, From>) &&
                           (has_wrapped_number<To>::value || has_wrapped_number<From>::value || standard_pair<To>);

// Defines `convert<To>(value)`. It is a cast, except that wrapped numbers pass through their accumulators, in tuples
// too. It is a macro because only a `__device__` copy makes a host-only conversion a compile error.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define WEFT_DETAIL_CONVERSIONS(space, scope)                                                               \
  template <class To, class From>                                                                           \
  space To convert(From&& value);                                                                           \
  template <class To, class From, std::size_t... Index>                                                     \
  space To convert_members(const From& tuple, std::index_sequence<Index...> /*members*/) {                  \
    return detail::tuple_of<To>(scope::convert<member_t<Index, To>>(detail::member<Index>(tuple))...);      \
  }                                                                                                         \
  template <class To, class From>                                                                           \
  space To convert(From&& value) {                                                                          \
    using Plain = std::remove_cvref_t<From>;                                                                \
    if constexpr (!needs_conversion<To, Plain>) {                                                           \
      return static_cast<To>(static_cast<From&&>(value));                                                   \
    } else if constexpr (tuple_like<To>) {                                                                  \
      return scope::convert_members<To>(value, std::make_index_sequence<members_of<To>::count>{});          \
    } else if constexpr (formatted_float<Plain>) {                                                          \
      return scope::convert<To>(float_codec<Plain>::decode(value));                                         \
    } else if constexpr (wrapped_number<Plain>) {                                                           \
      return scope::convert<To>(static_cast<widened_t<Plain>>(value));                                      \
    } else if constexpr (formatted_float<To>) {                                                             \
      const auto bits =                                                                                     \
          float_codec<To>::encode(static_cast<std::conditional_t<ieee_real<Plain>, Plain, double>>(value)); \
      return detail::from_bytes<To>(&bits);                                                                 \
    } else {                                                                                                \
      return static_cast<To>(static_cast<widened_t<To>>(value));                                            \
    }                                                                                                       \
  }
// NOLINTEND(bugprone-macro-parentheses)

WEFT_DETAIL_DESTROYS_VALUES
WEFT_DETAIL_CONVERSIONS(WEFT_HOST_DEVICE, detail)

// Converts a number to its accumulator type.
template <number T>
WEFT_HOST_DEVICE widened_t<T> widen(const T& value) {
  return detail::convert<widened_t<T>>(value);
}

// Whether `To` holds every value of `From`.
template <class To, class From>
concept holds_all_of = integer<To> && integer<From> && (is_signed<To> || !is_signed<From>) &&
                       static_cast<uint128>(max_value_of<To>) >= static_cast<uint128>(max_value_of<From>);

// Whether some values of the number `From` lie outside the integer `To`.
template <class To, class From>
concept may_overflow = integer<To> && !std::same_as<To, bool> && number<From> && !holds_all_of<To, widened_t<From>>;

// Returns whether the integer type `To` can hold `value`, after truncation toward zero.
template <integer To, built_in_number From>
WEFT_HOST_DEVICE bool fits(From value) {
  if constexpr (integer<From>) {
    const auto converted = static_cast<To>(value);
    return static_cast<From>(converted) == value && (converted > 0) == (value > 0);
  } else {
    constexpr From half_limit = (max_value_of<To> >> 1) + 1;
    const bool is_above_min = is_signed<To> ? value >= -2 * half_limit || value + 2 * half_limit > -1 : value > -1;
    return !detail::is_nan(value) && is_above_min && value / 2 < half_limit;
  }
}

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
