// Matrices and vectors as the BLAS stores them, with NaN in every gap, and a long double answer to compare with.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <type_traits>
#include <utility>
#include <vector>

#include "support/inputs.hpp"

namespace weft_test {

using complex_float = std::complex<float>;
using complex_double = std::complex<double>;

template <class T>
using real_of = decltype(std::abs(T()));

template <class T>
inline constexpr bool is_complex = !std::is_same_v<T, real_of<T>>;

template <class T>
using exact_t = std::conditional_t<is_complex<T>, std::complex<long double>, long double>;

// A real type takes only the first part.
template <class T>
T number(double re, double im) {
  if constexpr (is_complex<T>) {
    return {static_cast<real_of<T>>(re), static_cast<real_of<T>>(im)};
  } else {
    return static_cast<T>(re);
  }
}

template <class T>
T not_a_number() {
  return number<T>(std::nan(""), std::nan(""));
}

template <class T>
T conjugate_if(bool wanted, T value) {
  if constexpr (is_complex<T>) return wanted ? std::conj(value) : value;
  return value;
}

// Calls `test(T())` for each of the four types of the BLAS.
template <class Test>
void in_every_precision(const Test& test) {
  const auto traced = [&](const char* name, auto zero) {
    SCOPED_TRACE(name);
    test(zero);
  };
  traced("float", float());
  traced("double", double());
  traced("complex float", complex_float());
  traced("complex double", complex_double());
}

template <class T>
struct stored_matrix {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::int64_t row_stride = 0;
  std::int64_t col_stride = 0;
  std::int64_t leading = 0;
  std::int64_t origin = 0;
  std::int64_t below = rows;  // how many diagonals are stored on each side of the main one
  std::int64_t above = cols;
  std::vector<std::int64_t> line_starts{};  // NOLINT(readability-redundant-member-init): empty unless it is packed
  std::vector<T> storage{};

  static stored_matrix random(std::int64_t rows, std::int64_t cols, bool along_rows, std::int64_t gap, int seed) {
    const std::int64_t leading = std::max<std::int64_t>(1, along_rows ? cols : rows) + gap;
    return stored_matrix{rows, cols, along_rows ? leading : 1, along_rows ? 1 : leading, leading}.filled(
        leading * (along_rows ? rows : cols), seed);
  }

  static stored_matrix random_vector(std::int64_t n, std::int64_t increment, int seed) {
    const std::int64_t origin = increment < 0 ? (1 - n) * increment : 0;
    return stored_matrix{n, 1, increment, 0, 0, origin}.filled(n * std::abs(increment), seed);
  }

  static stored_matrix random_triangle(std::int64_t n, bool upper, bool along_rows, std::int64_t gap) {
    const std::int64_t leading = n + gap;
    return stored_matrix{
        n, n, along_rows ? leading : 1, along_rows ? 1 : leading, leading, 0, upper ? 0 : n, upper ? n : 0}
        .filled(leading * n, 1);
  }

  static stored_matrix random_band(std::int64_t rows, std::int64_t cols, std::int64_t below, std::int64_t above,
                                   bool along_rows, std::int64_t gap) {
    const std::int64_t leading = below + above + 1 + gap;
    return stored_matrix{
        rows,  cols, along_rows ? leading - 1 : 1, along_rows ? 1 : leading - 1, leading, along_rows ? below : above,
        below, above}
        .filled(leading * (along_rows ? rows : cols), 1);
  }

  static stored_matrix random_packed(std::int64_t n, bool upper, bool along_rows) {
    stored_matrix packed{n, n, along_rows ? 0 : 1, along_rows ? 1 : 0, 0, 0, upper ? 0 : n, upper ? n : 0};
    std::int64_t size = 0;
    for (std::int64_t line = 0; line < n; ++line) {
      const bool starts_on_diagonal = upper == along_rows;
      packed.line_starts.push_back(starts_on_diagonal ? size - line : size);
      size += starts_on_diagonal ? n - line : line + 1;
    }
    return packed.filled(size, 1);
  }

  [[nodiscard]] std::size_t at(std::int64_t i, std::int64_t j) const {
    return (line_starts.empty() ? origin : line_starts[row_stride == 0 ? i : j]) + i * row_stride + j * col_stride;
  }

  exact_t<T> operator()(std::int64_t i, std::int64_t j) const { return storage[at(i, j)]; }

  template <class Visit>
  void for_each_stored(Visit visit) const {
    for (std::int64_t i = 0; i < rows; ++i) {
      for (std::int64_t j = std::max<std::int64_t>(i - below, 0); j < std::min(i + above + 1, cols); ++j) visit(i, j);
    }
  }

  [[nodiscard]] stored_matrix filled(std::int64_t size, int seed) const {
    stored_matrix copy = *this;
    copy.storage.assign(size, not_a_number<T>());
    const auto parts = random_values<double>(is_complex<T> ? 2 * size : size, seed);
    for_each_stored([&](std::int64_t i, std::int64_t j) {
      copy.storage[at(i, j)] = number<T>(parts[at(i, j)], parts[parts.size() - 1 - at(i, j)]);
    });
    return copy;
  }
};

// A sum, with the magnitude that its rounding error is proportional to.
template <class T>
struct exact_sum {
  exact_t<T> value = 0;
  long double magnitude = 0;
  long double roundings = 8;

  void add(exact_t<T> term) {
    value += term;
    magnitude += std::abs(std::real(term)) + std::abs(std::imag(term));
  }

  [[nodiscard]] testing::AssertionResult is_near(T actual) const {
    const long double tolerance = roundings * std::numeric_limits<real_of<T>>::epsilon();
    if (std::abs(exact_t<T>(actual) - value) <= tolerance * magnitude) return testing::AssertionSuccess();
    return testing::AssertionFailure() << actual << ", not " << value;
  }
};

// Whether `actual`, stored as `shape` is, holds `answer(i, j)` at every element, and still NaN in every gap.
template <class T, class Answer>
testing::AssertionResult matches(std::vector<T> actual, const stored_matrix<T>& shape, Answer answer) {
  auto result = testing::AssertionSuccess();
  shape.for_each_stored([&](std::int64_t i, std::int64_t j) {
    const auto near = answer(i, j).is_near(std::exchange(actual[shape.at(i, j)], not_a_number<T>()));
    if (result && !near) result = testing::AssertionFailure() << "(" << i << ", " << j << ") is " << near.message();
  });
  if (!std::ranges::all_of(actual, [](T x) { return std::isnan(std::real(x)); }))
    return testing::AssertionFailure() << "a gap was written";
  return result;
}

// alpha * a * b + beta * c. A zero beta hides c.
template <class T>
auto product_answer(T alpha, const stored_matrix<T>& a, const stored_matrix<T>& b, T beta, const stored_matrix<T>& c,
                    bool conjugates_a = false) {
  return [=, &a, &b, &c, alpha = exact_t<T>(alpha), beta = exact_t<T>(beta)](std::int64_t i, std::int64_t j) {
    exact_sum<T> sum;
    for (std::int64_t k = 0; k < a.cols; ++k) sum.add(alpha * conjugate_if(conjugates_a, a(i, k)) * b(k, j));
    if (beta != exact_t<T>()) sum.add(beta * c(i, j));
    return sum;
  };
}

template <class T>
auto sum_answer(T alpha, const stored_matrix<T>& a, T beta, const stored_matrix<T>& b, bool conjugates_b = false) {
  return [=, &a, &b](std::int64_t i, std::int64_t j) {
    exact_sum<T> sum;
    sum.add(exact_t<T>(alpha) * a(i, j));
    sum.add(exact_t<T>(beta) * conjugate_if(conjugates_b, b(i, j)));
    return sum;
  };
}

}  // namespace weft_test
