// The default order of arithmetic keys, as digits that a radix sort can use.
#pragma once

#include <climits>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <functional>
#include <limits>
#include <string_view>
#include <type_traits>
#include <weft/core/cccl_names.hpp>
#include <weft/core/config.hpp>

namespace weft::detail {

template <class Key>
concept radix_key = std::is_arithmetic_v<Key> && sizeof(Key) <= sizeof(std::uint64_t);

template <radix_key Key>
using key_bits_t = std::conditional_t<(sizeof(Key) > sizeof(std::uint32_t)), std::uint64_t, std::uint32_t>;

// An unsigned integer that orders as the key does.
template <std::integral Key>
WEFT_HOST_DEVICE constexpr key_bits_t<Key> ordered_bits(Key key) {
  using bits = key_bits_t<Key>;
  constexpr bits bias = std::is_signed_v<Key> ? bits{1} << (sizeof(Key) * CHAR_BIT - 1) : 0;
  return static_cast<bits>(key) + bias;  // NOLINT(bugprone-signed-char-misuse): the bias undoes the extension
}

// Both zeros meet in the middle of the range, and all NaNs at its top.
template <std::floating_point Key>
WEFT_HOST_DEVICE key_bits_t<Key> ordered_bits(Key key) {
  using bits = key_bits_t<Key>;
  constexpr bits sign = bits{1} << (sizeof(Key) * CHAR_BIT - 1);
  constexpr bits infinity = sign - (bits{1} << (std::numeric_limits<Key>::digits - 1));
  bits pattern = 0;
  std::memcpy(&pattern, &key, sizeof(key));
  const bits magnitude = pattern & ~sign;
  if (magnitude > infinity) return ~bits{0};
  return (pattern & sign) != 0 ? sign - magnitude : sign + magnitude;
}

enum class direction : std::uint8_t { ascending, descending };

inline constexpr int digit_bits = 8;
inline constexpr int radix = 1 << digit_bits;

template <radix_key Key>
inline constexpr int digits_in = sizeof(Key) * CHAR_BIT / digit_bits;

// One digit of a key, counting places from the least significant.
template <radix_key Key>
WEFT_HOST_DEVICE unsigned digit_of(Key key, int place) {
  return static_cast<unsigned>(ordered_bits(key) >> (place * digit_bits)) % radix;
}

// The digit whose keys come `position`-th. A sort's direction changes only this, and costs nothing for each key.
WEFT_HOST_DEVICE constexpr int digit_in_position(int position, direction order) {
  return order == direction::descending ? radix - 1 - position : position;
}

// A comparator typed for anything but the key would convert it first, which is another order.
template <class Compare, class Key>
inline constexpr bool compares_as = false;

template <template <class> class Compare, class Operand, class Key>
inline constexpr bool compares_as<Compare<Operand>, Key> = std::is_void_v<Operand> || std::same_as<Operand, Key>;

template <class Compare, class Key>
concept ascending_order =
    std::same_as<Compare, std::less<>> || std::same_as<Compare, std::less<Key>> ||
    std::same_as<Compare, std::ranges::less> || (compares_as<Compare, Key> && is_cccl_template<Compare>("less"));

template <class Compare, class Key>
concept descending_order =
    std::same_as<Compare, std::greater<>> || std::same_as<Compare, std::greater<Key>> ||
    std::same_as<Compare, std::ranges::greater> || (compares_as<Compare, Key> && is_cccl_template<Compare>("greater"));

}  // namespace weft::detail
