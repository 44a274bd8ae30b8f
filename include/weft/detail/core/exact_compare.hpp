// Compares numbers of different types, and their weighted sums, without any rounding.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <weft/common/number_traits.hpp>
#include <weft/detail/core/float_bits.hpp>

namespace weft::detail {

// Returns whether a value is 0, or is far both from overflow and from underflow, which fast math flushes to zero.
WEFT_HOST_DEVICE inline bool is_far_from_range_limits(double value) {
  constexpr int margin = 200;
  const float_fields<double> real(value);
  return real.magnitude() == 0 || (real.exponent() > margin && real.exponent() < 2047 - margin);
}

// A floating-point expansion: a number as the exact sum of three doubles, the largest first.
struct exact_number {
  static constexpr int count = 3;
  double parts[count] = {};

  [[nodiscard]] WEFT_HOST_DEVICE bool is_double() const { return float_fields<double>(parts[1]).magnitude() == 0; }
  [[nodiscard]] WEFT_HOST_DEVICE bool is_finite() const { return float_fields<double>(parts[0]).is_finite(); }

  // Returns the difference, rounded to a double.
  [[nodiscard]] WEFT_HOST_DEVICE double minus(const exact_number& other) const {
    return detail::reassociation_barrier(parts[0] - other.parts[0]) +
           detail::reassociation_barrier(parts[1] - other.parts[1]) + (parts[2] - other.parts[2]);
  }

  // Returns whether both are doubles far from the range's limits, and their difference needs no rounding. One of the
  // two tests is always exact, as in Dekker's Fast2Sum.
  [[nodiscard]] WEFT_HOST_DEVICE bool has_exact_difference_from(const exact_number& other) const {
    if (!is_double() || !other.is_double() || !is_far_from_range_limits(parts[0]) ||
        !is_far_from_range_limits(other.parts[0]))
      return false;
    const double difference = detail::reassociation_barrier(parts[0] - other.parts[0]);
    return detail::reassociation_barrier(parts[0] - difference) == other.parts[0] &&
           detail::reassociation_barrier(other.parts[0] + difference) == parts[0];
  }
};

template <class T>
concept fits_in_double = ieee_real<T> || (integer<T> && sizeof(T) < sizeof(double));

// Converts a built-in number to an expansion.
template <built_in_number T>
WEFT_HOST_DEVICE exact_number exactly(T value) {
  exact_number number;
  if constexpr (fits_in_double<T>) {
    number.parts[0] = detail::cast_exactly<double>(value);
  } else if constexpr (integer<T>) {
    using Bits = unsigned_t<sizeof(T)>;
    Bits rest = value > 0 ? static_cast<Bits>(value) : Bits{0} - static_cast<Bits>(value);
    for (int k = 0; k < exact_number::count && rest != 0; ++k) {
      const auto high = static_cast<std::uint64_t>(rest >> 32 >> 32);
      const int top = high != 0 ? 64 + highest_set_bit(high) : highest_set_bit(static_cast<std::uint64_t>(rest));
      const int dropped = max(top + 1 - float_fields<double>::digits, 0);
      const Bits kept = rest >> dropped << dropped;
      number.parts[k] = value > 0 ? static_cast<double>(kept) : -static_cast<double>(kept);
      rest -= kept;
    }
  } else {
    for (int k = 0; k < exact_number::count && number.is_finite(); ++k) {
      number.parts[k] = static_cast<double>(value);
      value = detail::reassociation_barrier(value - number.parts[k]);
    }
  }
  return number;
}

// Returns whether m * a < n * b, for integers m and n of up to 32 bits. A fused multiply-add gives each product's
// rounding error.
WEFT_HOST_DEVICE inline bool product_is_less(std::int64_t m, double a, std::int64_t n, double b) {
  const auto times = [](std::int64_t whole, double real) {
    return detail::reassociation_barrier(static_cast<double>(whole) * real);
  };
  const double left = times(m, a);
  const double right = times(n, b);
  if (left != right) return left < right;
  return ::fma(static_cast<double>(m), a, -left) < ::fma(static_cast<double>(n), b, -right);
}

// A finite number, and a weight of up to 32 bits.
struct weighted_number {
  exact_number number;
  std::int64_t weight;
};

// Returns whether the exact weighted sum a + b + c is negative. It adds the terms from the largest exponent down, until
// the rest cannot change the sign.
WEFT_DETAIL_OUT_OF_LINE WEFT_HOST_DEVICE inline bool sum_is_negative(weighted_number a, weighted_number b,
                                                                     weighted_number c = {}) {
  constexpr int max_terms = 3 * exact_number::count;
  constexpr int decisive_bits = 90;  // all the terms together have fewer
  int128 significands[max_terms];
  int exponents[max_terms];
  int count = 0;
  const auto insert = [&](const weighted_number& term) {
    for (const double part : term.number.parts) {
      const float_fields<double> real(part);
      if (real.magnitude() == 0) break;
      int k = count++;
      for (; k > 0 && exponents[k - 1] < real.place(); --k) {
        significands[k] = significands[k - 1];
        exponents[k] = exponents[k - 1];
      }
      significands[k] =
          int128{real.is_negative() ? -term.weight : term.weight} * static_cast<std::int64_t>(real.mantissa());
      exponents[k] = real.place();
    }
  };
  insert(a);
  insert(b);
  insert(c);

  int128 sum = 0;
  for (int k = 0; k < count; ++k) {
    if (sum != 0) {
      const int shift = exponents[k - 1] - exponents[k];
      if (shift >= decisive_bits || (sum < 0 ? -sum : sum) >> (decisive_bits - shift) != 0) break;
      sum *= int128{1} << shift;
    }
    sum += significands[k];
  }
  return sum < 0;
}

// Returns `a < b` on the exact values, with NaN greater than every number. C++ would first convert one operand to the
// other's type.
template <built_in_number A, built_in_number B>
WEFT_HOST_DEVICE bool is_exactly_less(A a, B b) {
  if constexpr (integer<A> && integer<B>) {
    using Bits = unsigned_t<max(sizeof(A), sizeof(B))>;
    if constexpr (is_signed<A> == is_signed<B>) return a < b;
    const bool a_is_negative = a != 0 && !(a > 0);
    const bool b_is_negative = b != 0 && !(b > 0);
    return a_is_negative != b_is_negative ? a_is_negative : static_cast<Bits>(a) < static_cast<Bits>(b);
  } else if constexpr (std::same_as<A, B> && ieee_real<A>) {
    return detail::total_order_less(a, b);
  } else {
    const exact_number first = detail::exactly(a);
    const exact_number second = detail::exactly(b);
    if constexpr (!fits_in_double<A> || !fits_in_double<B>) {
      if (first.is_finite() && second.is_finite() && !(first.is_double() && second.is_double()))
        return sum_is_negative({first, 1}, {second, -1});
    }
    return detail::total_order_less(first.parts[0], second.parts[0]);
  }
}

}  // namespace weft::detail
