// Multi-word integers of 32-bit limbs, least significant first, and reals in fixed point as such integers. Integer
// addition is associative, so sums that use them have the same bits in any order.
//
// Each addition takes a `fetch_add(word, amount)`, which may be atomic: a carry is then just one more addition.
#pragma once

#include <concepts>
#include <cstdint>
#include <limits>
#include <weft/detail/core/accumulator.hpp>
#include <weft/detail/core/bit_counts.hpp>
#include <weft/detail/core/bytes.hpp>
#include <weft/detail/core/float_bits.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

using limb = std::uint32_t;
inline constexpr int limb_bits = 32;

struct plain_add {
  WEFT_HOST_DEVICE limb operator()(limb* word, limb amount) const { return (*word += amount) - amount; }
};

// Adds to one limb, and returns the carry for the next.
template <class FetchAdd>
WEFT_HOST_DEVICE std::uint64_t add_to_limb(limb* word, std::uint64_t amount, FetchAdd fetch_add) {
  const auto low = static_cast<limb>(amount);
  const bool carries = low != 0 && static_cast<limb>(fetch_add(word, low) + low) < low;
  return (amount >> limb_bits) + (carries ? 1 : 0);
}

// Computes words += amount << shift. There must be enough words for the carry.
template <class FetchAdd>
WEFT_HOST_DEVICE void add_shifted(limb* words, std::uint64_t amount, int shift, FetchAdd fetch_add) {
  words += shift / limb_bits;
  shift %= limb_bits;
  std::uint64_t rest = detail::add_to_limb(words, static_cast<limb>(amount << shift), fetch_add) +
                       (amount >> 1 >> (limb_bits - 1 - shift));
  while (rest != 0) rest = detail::add_to_limb(++words, rest, fetch_add);
}

// A multi-word integer. A signed one is in two's complement.
template <int Words>
struct wide_integer {
  limb words[Words];

  [[nodiscard]] WEFT_HOST_DEVICE bool is_negative() const { return words[Words - 1] >> (limb_bits - 1) != 0; }
  [[nodiscard]] WEFT_HOST_DEVICE std::uint64_t low_64() const {
    return std::uint64_t{words[1]} << limb_bits | words[0];
  }

  [[nodiscard]] WEFT_HOST_DEVICE wide_integer negated() const {
    wide_integer result{};
    std::uint64_t carry = 1;
    for (int w = 0; w < Words; ++w, carry >>= limb_bits) result.words[w] = static_cast<limb>(carry += ~words[w]);
    return result;
  }

  template <int Fewer, class FetchAdd = plain_add>
  WEFT_HOST_DEVICE void add(const wide_integer<Fewer>& amount, FetchAdd fetch_add = {}) {
    std::uint64_t carry = 0;
    for (int w = 0; w < Words; ++w) {
      carry = detail::add_to_limb(words + w, carry + (w < Fewer ? amount.words[w] : 0), fetch_add);
    }
  }

  // Returns the 64 bits from bit `first` up. Those outside the integer are zero.
  [[nodiscard]] WEFT_HOST_DEVICE std::uint64_t bits_from(int first) const {
    std::uint64_t bits = 0;
    for (int w = 0; w < Words; ++w) {
      const int place = w * limb_bits - first;
      if (place > -limb_bits && place < 64) bits |= place < 0 ? words[w] >> -place : std::uint64_t{words[w]} << place;
    }
    return bits;
  }
};

// Rounds `number * 2^place`, in units of the smallest subnormal, to the nearest `T`, with ties to even.
template <ieee_real T, int Words>
WEFT_HOST_DEVICE T nearest_real(const wide_integer<Words>& number, int place) {
  using parts = float_fields<T>;
  const wide_integer<Words> size = number.is_negative() ? number.negated() : number;
  int lowest = -1;
  int highest = -1;
  for (int w = 0; w < Words; ++w) {
    if (size.words[w] == 0) continue;
    if (lowest < 0) lowest = w * limb_bits + detail::lowest_set_bit(size.words[w]);
    highest = w * limb_bits + detail::highest_set_bit(size.words[w]);
  }
  if (highest < 0) return 0;

  const int result_place = max(place + highest - (parts::digits - 1), 0);
  const int half = result_place - place - 1;
  const std::uint64_t doubled = size.bits_from(half);
  const bool rounds_up = (doubled & 1) != 0 && (lowest < half || (doubled & 2) != 0);

  // The hidden bit adds one to the exponent, and so does a mantissa that rounding overflows.
  const std::uint64_t exponent = min(result_place, parts::special_exponent);
  const std::uint64_t magnitude = (exponent << (parts::digits - 1)) + doubled / 2 + (rounds_up ? 1 : 0);
  const auto bits = static_cast<typename parts::pattern>(min<std::uint64_t>(magnitude, parts::infinity) |
                                                         (number.is_negative() ? parts::sign_bit : 0));
  return detail::from_bytes<T>(&bits);
}

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
