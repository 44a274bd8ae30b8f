// Conversions between counts or weights and the integer cells in which a histogram accumulates them.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <weft/common/into.hpp>
#include <weft/detail/core/exact_sum.hpp>
#include <weft/detail/core/histogram.hpp>

namespace weft::detail {

struct count_one {
  WEFT_HOST_DEVICE bin_update<1> operator()(bin_index bin) const { return {bin, {{1}}}; }
};

struct count_byte {
  WEFT_HOST_DEVICE bin_update<1> operator()(std::uint8_t byte) const { return {byte, {{1}}}; }
};

// Returns a bin's total, and reports a fault if the integer type `Out` cannot hold it.
template <class Out>
struct require_fit {
  fault_reporter overflow;

  template <class T>
  WEFT_HOST_DEVICE T operator()(T total) const {
    return detail::fits_or_report<Out>(overflow, total) ? total : T();
  }
};

template <class Out>
struct count_in {
  fault_reporter overflow;

  WEFT_HOST_DEVICE std::uint64_t operator()(const wide_integer<2>& cell) const {
    if constexpr (may_overflow<Out, std::uint64_t>) {
      return require_fit<Out>{overflow}(cell.low_64());
    } else {
      return cell.low_64();
    }
  }
};

// Converts integer weights to cells and back. A cell has 64 bits more than a weight, so no sum overflows it.
template <integer Weight>
struct integer_sum {
  using wide = std::conditional_t<is_signed<Weight>, int128, uint128>;
  static constexpr int words = ceil_div(sizeof(Weight), sizeof(limb)) + 2;
  fault_reporter overflow;

  WEFT_HOST_DEVICE bin_update<words> operator()(bin_index bin, Weight weight) const {
    bin_update<words> update{bin, {}};
    wide rest = weight;
    for (int w = 0; w < words; ++w, rest >>= limb_bits) update.amount.words[w] = static_cast<limb>(rest);
    return update;
  }

  WEFT_HOST_DEVICE wide operator()(const wide_integer<words>& cell) const {
    wide total = is_signed<Weight> && cell.is_negative() ? ~wide{0} : 0;
    for (int w = words - 1; w >= 0; --w)
      total = static_cast<wide>(static_cast<uint128>(total) << limb_bits | cell.words[w]);
    if constexpr (!word_integer<Weight>) {
      const std::uint64_t extension = is_signed<Weight> && total >> 127 != 0 ? ~std::uint64_t{0} : 0;
      if (cell.bits_from(128) != extension) {
        const double rough = static_cast<double>(static_cast<std::int64_t>(cell.bits_from(128))) * 0x1p128;
        overflow.report(fault_kind::overflow, rough + static_cast<double>(static_cast<uint128>(total)), 128,
                        is_signed<Weight>);
      }
    }
    return total;
  }
};

template <ieee_real T>
struct weight_exponent {
  WEFT_HOST_DEVICE bin_update<1> operator()(bin_index bin, const auto& weight) const {
    return {bin, {{static_cast<limb>(float_fields<T>(detail::as_summand<T>(weight)).exponent())}}};
  }
};

// Converts floating-point weights to fixed-point cells and back. A bin's unit lies 32 bits below the last bit of its
// largest weight. A bin with an infinity instead counts the infinities of each sign, in the two halves of its cell.
template <ieee_real T>
struct fixed_point {
  using parts = float_fields<T>;
  static constexpr int words = sizeof(T) / sizeof(limb) + 2;  // leaves room for 2^39 weights
  using cell = wide_integer<words>;

  const wide_integer<1>* max_exponents;

  WEFT_HOST_DEVICE bin_update<words> operator()(bin_index bin, const auto& weight) const {
    if (bin >= undecided_bin) return {bin, {}};
    const parts real(detail::as_summand<T>(weight));
    cell amount{};
    if (has_infinity(bin)) {
      amount.words[0] = real.is_infinite(false) ? 1 : 0;
      amount.words[2] = real.is_infinite(true) ? 1 : 0;
      return {bin, amount};
    }
    const int shift = real.place() - unit_place(bin);
    const std::uint64_t mantissa = real.mantissa();
    const std::uint64_t low = shift >= 0 ? mantissa << shift : mantissa >> min(-shift, 63);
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
    return static_cast<int>(max_exponents[bin].words[0]);
  }
  [[nodiscard]] WEFT_HOST_DEVICE bool has_infinity(std::int64_t bin) const {
    return exponent(bin) == parts::special_exponent;
  }
  [[nodiscard]] WEFT_HOST_DEVICE int unit_place(std::int64_t bin) const {
    return max(exponent(bin) - 1 - limb_bits, 0);
  }
};

}  // namespace weft::detail
