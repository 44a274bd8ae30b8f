// Checks factorisations and solutions by their residuals, in long double. Two products of matrices are compared on one
// random vector, which takes time in proportion to their elements, and still exposes any that is wrong.
#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include "support/matrices.hpp"

namespace weft_test {

// A vector, with the magnitude that bounds each element's rounding error.
template <class T>
using exact_vector = std::vector<exact_sum<T>>;

template <class Number>
long double magnitude_of(Number value) {
  return std::abs(std::real(value)) + std::abs(std::imag(value));
}

template <class T>
exact_vector<T> column_of(const stored_matrix<T>& a, std::int64_t col, std::int64_t rows) {
  exact_vector<T> column(rows);
  for (std::int64_t i = 0; i < rows; ++i) column[i].add(a(i, col));
  return column;
}

template <class T>
exact_vector<T> random_probe(std::int64_t n) {
  return column_of(stored_matrix<T>::random(n, 1, false, 0, 77), 0, n);
}

// `a(i, j)` is an element of a matrix with that many rows.
template <class T, class Matrix>
exact_vector<T> applied(std::int64_t rows, const Matrix& a, const exact_vector<T>& x) {
  exact_vector<T> product(rows);
  for (std::int64_t i = 0; i < rows; ++i) {
    for (std::int64_t j = 0; j < std::ssize(x); ++j) {
      const exact_t<T> element = a(i, j);
      product[i].value += element * x[j].value;
      product[i].magnitude += magnitude_of(element) * x[j].magnitude;
    }
  }
  return product;
}

// Whether two vectors differ by rounding alone, beside the greatest of their magnitudes.
template <class T>
testing::AssertionResult agree(const exact_vector<T>& left, const exact_vector<T>& right, long double roundings = 16) {
  long double scale = 0;
  for (std::size_t i = 0; i < left.size(); ++i) scale = std::max({scale, left[i].magnitude, right.at(i).magnitude});
  for (std::size_t i = 0; i < left.size(); ++i) {
    const long double error = magnitude_of(left[i].value - right[i].value);
    if (!(error <= roundings * std::numeric_limits<real_of<T>>::epsilon() * scale) || !std::isfinite(scale))
      return testing::AssertionFailure() << "row " << i << " has " << left[i].value << " and " << right[i].value;
  }
  return testing::AssertionSuccess();
}

// The matrix with new contents. Fails the test if they have anything but NaN in a gap.
template <class T>
stored_matrix<T> with_contents(stored_matrix<T> shape, std::vector<T> contents) {
  shape.storage = contents;
  shape.for_each_stored([&](std::int64_t i, std::int64_t j) { contents[shape.at(i, j)] = not_a_number<T>(); });
  EXPECT_TRUE(std::ranges::all_of(contents, [](T x) { return std::isnan(std::real(x)); })) << "a gap was written";
  return shape;
}

template <class T>
auto upper_part(const stored_matrix<T>& a) {
  return [&a](std::int64_t i, std::int64_t j) { return i <= j ? a(i, j) : exact_t<T>(); };
}

// The Hermitian matrix of which `a` stores one triangle.
template <class T>
auto hermitian_whole(const stored_matrix<T>& a) {
  return [&a](std::int64_t i, std::int64_t j) {
    if (i == j) return exact_t<T>(std::real(a(i, i)));
    return (i < j) == (a.below == 0) ? a(i, j) : conjugate_if(true, a(j, i));
  };
}

// Whether P * A = L * U, and no multiplier is greater than partial pivoting allows.
template <class T>
testing::AssertionResult is_lu_of(const stored_matrix<T>& a, const stored_matrix<T>& factors, const int* pivots) {
  const std::int64_t steps = std::min(a.rows, a.cols);
  const exact_vector<T> x = random_probe<T>(a.cols);
  exact_vector<T> permuted = applied(a.rows, a, x);
  for (std::int64_t i = 0; i < steps; ++i) {
    if (pivots[i] <= i || pivots[i] > a.rows)
      return testing::AssertionFailure() << "pivot " << i << " is " << pivots[i];
    std::swap(permuted[i], permuted[pivots[i] - 1]);
  }
  long double greatest = 0;
  const auto lower = [&](std::int64_t i, std::int64_t j) {
    if (i > j) greatest = std::max(greatest, magnitude_of(factors(i, j)));
    return i > j ? factors(i, j) : exact_t<T>(i == j ? 1 : 0);
  };
  const exact_vector<T> product = applied(a.rows, lower, applied(steps, upper_part(factors), x));
  if (greatest > (is_complex<T> ? 2.001 : 1)) return testing::AssertionFailure() << "a multiplier is " << greatest;
  return agree(permuted, product);
}

// Whether A = L * L^H in the leading minor of order `n`, with a positive diagonal. Both store the same triangle.
template <class T>
testing::AssertionResult is_cholesky_of(const stored_matrix<T>& a, const stored_matrix<T>& factor, std::int64_t n) {
  for (std::int64_t i = 0; i < n; ++i) {
    if (std::real(factor(i, i)) <= 0 || std::imag(factor(i, i)) != 0)
      return testing::AssertionFailure() << "diagonal element " << i << " is " << factor(i, i);
  }
  const auto whole = hermitian_whole(factor);
  const auto lower = [&](std::int64_t i, std::int64_t j) { return i >= j ? whole(i, j) : exact_t<T>(); };
  const auto upper = [&](std::int64_t i, std::int64_t j) { return i <= j ? whole(i, j) : exact_t<T>(); };
  const exact_vector<T> x = random_probe<T>(n);
  return agree(applied(n, hermitian_whole(a), x), applied(n, lower, applied(n, upper, x)));
}

// Q * x or Q^H * x, for the reflectors in `factors`. Each magnitude becomes the vector's norm.
template <class T>
exact_vector<T> reflect(const stored_matrix<T>& factors, const std::vector<T>& tau, bool is_adjoint,
                        exact_vector<T> x) {
  long double squares = 0;
  for (const auto& element : x) squares += element.magnitude * element.magnitude;
  for (auto& element : x) element.magnitude = std::sqrt(squares);
  for (std::int64_t turn = 0; turn < std::ssize(tau); ++turn) {
    const std::int64_t col = is_adjoint ? turn : std::ssize(tau) - 1 - turn;
    exact_t<T> dot = x[col].value;
    for (std::int64_t i = col + 1; i < factors.rows; ++i) dot += conjugate_if(true, factors(i, col)) * x[i].value;
    dot *= conjugate_if(is_adjoint, exact_t<T>(tau[col]));
    x[col].value -= dot;
    for (std::int64_t i = col + 1; i < factors.rows; ++i) x[i].value -= factors(i, col) * dot;
  }
  return x;
}

// Whether A = Q * R, and Q^H undoes Q.
template <class T>
testing::AssertionResult is_qr_of(const stored_matrix<T>& a, const stored_matrix<T>& factors,
                                  const std::vector<T>& tau) {
  const exact_vector<T> y = random_probe<T>(a.rows);
  if (auto unitary = agree(y, reflect(factors, tau, true, reflect(factors, tau, false, y))); !unitary)
    return unitary << ", so Q is not unitary";
  const exact_vector<T> x = random_probe<T>(a.cols);
  return agree(applied(a.rows, a, x), reflect(factors, tau, false, applied(a.rows, upper_part(factors), x)));
}

// Whether `a * x = b` in every column. `a` has `rows` rows and `cols` columns.
template <class T, class Matrix>
testing::AssertionResult solves(std::int64_t rows, std::int64_t cols, const Matrix& a, const stored_matrix<T>& x,
                                const stored_matrix<T>& b) {
  const exact_vector<T> mix = random_probe<T>(b.cols);
  return agree(applied(rows, a, applied(cols, x, mix)), applied(rows, b, mix));
}

}  // namespace weft_test
