// How counts and weights enter a histogram's integer cells, and leave them.
#pragma once

#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <weft/core/tally.hpp>

namespace weft::detail {

struct count_one {
  WEFT_HOST_DEVICE bin_update<1> operator()(bin_index bin) const { return {bin, {{1}}}; }
};

struct count_byte {
  WEFT_HOST_DEVICE bin_update<1> operator()(std::uint8_t byte) const { return {byte, {{1}}}; }
};

struct add_count {
  WEFT_HOST_DEVICE bin_update<2> operator()(bin_index bin, const wide_integer<2>& count) const { return {bin, count}; }
};

// A count that its type cannot hold becomes the greatest that it can.
template <class Count>
struct saturated_count {
  static constexpr std::uint64_t most = [] {
    if constexpr (std::integral<Count>) return static_cast<std::uint64_t>(std::numeric_limits<Count>::max());
    return std::numeric_limits<std::uint64_t>::max();
  }();

  WEFT_HOST_DEVICE std::uint64_t operator()(const wide_integer<2>& cell) const {
    return lesser(cell.low_64(), std::uint64_t{most});
  }
};

struct add_integer {
  WEFT_HOST_DEVICE bin_update<2> operator()(bin_index bin, std::integral auto weight) const {
    const auto bits = static_cast<std::uint64_t>(weight);
    return {bin, {{static_cast<limb>(bits), static_cast<limb>(bits >> limb_bits)}}};
  }
};

template <std::integral T>
struct integer_total {
  using type = std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>;
  WEFT_HOST_DEVICE type operator()(const wide_integer<2>& cell) const { return static_cast<type>(cell.low_64()); }
};

template <ieee_real T>
struct raise_exponent {
  WEFT_HOST_DEVICE bin_update<1> operator()(bin_index bin, const auto& weight) const {
    return {bin, {{static_cast<limb>(real_parts<T>(static_cast<T>(weight)).exponent())}}};
  }
};

// Reals as fixed-point numbers, whose unit lies one word below the last bit of the bin's largest weight. A bin with an
// infinity counts those of each sign instead, in the two halves of its cell.
template <ieee_real T>
struct fixed_point {
  using parts = real_parts<T>;
  static constexpr int words = sizeof(T) / sizeof(limb) + 2;  // leaves room for 2^39 weights
  using cell = wide_integer<words>;

  const wide_integer<1>* greatest_exponents;

  WEFT_HOST_DEVICE bin_update<words> operator()(bin_index bin, const auto& weight) const {
    if (bin == no_bin) return {bin, {}};
    const parts real(static_cast<T>(weight));
    cell amount{};
    if (has_infinity(bin)) {
      amount.words[0] = real.is_infinite(false) ? 1 : 0;
      amount.words[2] = real.is_infinite(true) ? 1 : 0;
      return {bin, amount};
    }
    const int shift = real.place() - unit_place(bin);
    const std::uint64_t mantissa = real.mantissa();
    const std::uint64_t low = shift >= 0 ? mantissa << shift : mantissa >> lesser(-shift, 63);
    amount.words[0] = static_cast<limb>(low);
    amount.words[1] = static_cast<limb>(low >> limb_bits);
    amount.words[2] = shift > 0 ? static_cast<limb>(mantissa >> (64 - shift)) : 0;
    return {bin, real.is_negative() ? amount.negated() : amount};
  }

  WEFT_HOST_DEVICE T operator()(const cell& total, std::int64_t bin) const {
    if (has_infinity(bin)) return parts::sum_of_infinities(total.low_64() != 0, total.bits_from(64) != 0);
    return detail::nearest_real<T>(total, unit_place(bin));
  }

 private:
  [[nodiscard]] WEFT_HOST_DEVICE int exponent(std::int64_t bin) const {
    return static_cast<int>(greatest_exponents[bin].words[0]);
  }
  [[nodiscard]] WEFT_HOST_DEVICE bool has_infinity(std::int64_t bin) const {
    return exponent(bin) == parts::special_exponent;
  }
  [[nodiscard]] WEFT_HOST_DEVICE int unit_place(std::int64_t bin) const {
    return greater(exponent(bin) - 1 - limb_bits, 0);
  }
};

}  // namespace weft::detail
