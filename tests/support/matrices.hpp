// Matrices and vectors as the BLAS stores them, with NaN in every gap, and a long double answer to compare with.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <vector>

#include "support/inputs.hpp"

namespace weft_test {

template <class T>
struct stored_matrix {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::int64_t row_stride = 0;
  std::int64_t col_stride = 0;
  std::int64_t leading = 0;
  std::int64_t origin = 0;
  std::vector<T> storage;

  static stored_matrix random(std::int64_t rows, std::int64_t cols, bool along_rows, std::int64_t gap, int seed) {
    const std::int64_t leading = std::max<std::int64_t>(1, along_rows ? cols : rows) + gap;
    return stored_matrix{rows, cols, along_rows ? leading : 1, along_rows ? 1 : leading, leading, 0, {}}.filled(
        leading * (along_rows ? rows : cols), seed);
  }

  static stored_matrix random_vector(std::int64_t n, std::int64_t increment, int seed) {
    const std::int64_t origin = increment < 0 ? (1 - n) * increment : 0;
    return stored_matrix{n, 1, increment, 0, 0, origin, {}}.filled(n * std::abs(increment), seed);
  }

  [[nodiscard]] std::size_t at(std::int64_t i, std::int64_t j) const {
    return origin + i * row_stride + j * col_stride;
  }
  long double operator()(std::int64_t i, std::int64_t j) const { return storage[at(i, j)]; }

  [[nodiscard]] stored_matrix filled(std::int64_t size, int seed) const {
    stored_matrix copy = *this;
    copy.storage.assign(size, std::numeric_limits<T>::quiet_NaN());
    const auto values = random_values<T>(rows * cols, seed);
    for (std::int64_t i = 0; i < rows * cols; ++i) copy.storage[at(i / cols, i % cols)] = values[i];
    return copy;
  }
};

// A sum, with the magnitude that its rounding error is proportional to.
struct exact_sum {
  long double value = 0;
  long double magnitude = 0;

  void add(long double term) {
    value += term;
    magnitude += std::abs(term);
  }
};

// Whether `actual`, stored as `shape` is, holds `answer(i, j)` at every element, and still NaN in every gap.
template <class T, class Answer>
testing::AssertionResult matches(std::vector<T> actual, const stored_matrix<T>& shape, Answer answer) {
  constexpr long double tolerance = 8.0L * std::numeric_limits<T>::epsilon();
  for (std::int64_t i = 0; i < shape.rows; ++i) {
    for (std::int64_t j = 0; j < shape.cols; ++j) {
      const exact_sum expected = answer(i, j);
      T& element = actual[shape.at(i, j)];
      if (!(std::abs(element - expected.value) <= tolerance * expected.magnitude)) {
        return testing::AssertionFailure() << "(" << i << ", " << j << ") is " << element << ", not " << expected.value;
      }
      element = std::numeric_limits<T>::quiet_NaN();
    }
  }
  if (!std::ranges::all_of(actual, [](T x) { return std::isnan(x); }))
    return testing::AssertionFailure() << "a gap was written";
  return testing::AssertionSuccess();
}

// alpha * a * b + beta * c. A zero beta hides c.
template <class T>
auto product_answer(T alpha, const stored_matrix<T>& a, const stored_matrix<T>& b, T beta, const stored_matrix<T>& c) {
  return [=, &a, &b, &c](std::int64_t i, std::int64_t j) {
    exact_sum sum;
    for (std::int64_t k = 0; k < a.cols; ++k) sum.add(alpha * a(i, k) * b(k, j));
    if (beta != 0) sum.add(beta * c(i, j));
    return sum;
  };
}

template <class T>
auto sum_answer(T alpha, const stored_matrix<T>& a, T beta, const stored_matrix<T>& b) {
  return [=, &a, &b](std::int64_t i, std::int64_t j) {
    exact_sum sum;
    sum.add(alpha * a(i, j));
    sum.add(beta * b(i, j));
    return sum;
  };
}

}  // namespace weft_test
