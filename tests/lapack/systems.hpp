// The matrices and shapes that the tests of the solvers share.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <string>
#include <utility>
#include <vector>
#include <weft/lapack.hpp>

#include "support/fixture.hpp"
#include "support/residuals.hpp"

namespace weft_test {

namespace lapack = weft::lapack;

template <class T>
lapack::layout layout_of(const stored_matrix<T>& a, bool along_rows) {
  EXPECT_EQ(along_rows ? a.col_stride : a.row_stride, 1);
  return along_rows ? lapack::layout::row_major : lapack::layout::col_major;
}

template <class T>
lapack::uplo half_of(const stored_matrix<T>& a) {
  return a.below == 0 ? lapack::uplo::upper : lapack::uplo::lower;
}

// The largest orders span many panels. On the GPU, they also take several blocks for one panel.
template <class Policy>
std::vector<std::int64_t> solver_orders() {
  if (weft::detail::host_policy<Policy>) return {1, 2, 9, 17, 75};
  return {1, 2, 4, 5, 8, 9, 16, 17, 32, 33, 64, 65, 130, 513, 1100};
}

// The GPU's tallest have more rows than it has threads.
template <class Policy>
std::vector<std::pair<std::int64_t, std::int64_t>> solver_shapes() {
  std::vector<std::pair<std::int64_t, std::int64_t>> shapes{{1, 5}, {5, 1}, {12, 40}, {40, 12}, {33, 90}, {300, 35}};
  for (const std::int64_t n : solver_orders<Policy>()) shapes.emplace_back(n, n);
  if (!weft::detail::host_policy<Policy>)
    shapes.insert(shapes.end(), {{70, 900}, {9001, 70}, {40'000, 33}, {300'001, 3}});
  return shapes;
}

// Calls `test(T(), along_rows)` for each type and layout.
template <class Test>
void in_every_precision_and_layout(const Test& test) {
  in_every_precision([&](auto zero) {
    for (const bool along_rows : {false, true}) {
      SCOPED_TRACE(along_rows ? "row-major" : "column-major");
      test(zero, along_rows);
    }
  });
}

inline std::string shape_text(std::int64_t rows, std::int64_t cols) {
  return std::to_string(rows) + " x " + std::to_string(cols);
}

// One triangle of a positive definite matrix. The other holds NaN.
template <class T>
stored_matrix<T> positive_definite(std::int64_t n, bool upper, bool along_rows, int seed = 1) {
  auto a = stored_matrix<T>::random_triangle(n, upper, along_rows, n % 3);
  a = a.filled(std::ssize(a.storage), seed);
  for (std::int64_t i = 0; i < n; ++i) a.storage[a.at(i, i)] = number<T>(3 * std::sqrt(n) + 1, 0);
  return a;
}

// Hilbert's matrix, whose rank is far below its order to working precision, plus `shift` on the diagonal.
template <class T>
stored_matrix<T> as_hilbert(stored_matrix<T> a, double shift = 0) {
  a.for_each_stored([&](std::int64_t i, std::int64_t j) {
    a.storage[a.at(i, j)] = number<T>(1 / static_cast<double>(i + j + 1) + (i == j ? shift : 0), 0);
  });
  return a;
}

template <class T>
stored_matrix<T> scaled_by(stored_matrix<T> a, real_of<T> factor) {
  for (T& element : a.storage) element *= factor;
  return a;
}

// op(A), as a function of a row and a column.
template <class T>
auto operated(const stored_matrix<T>& a, lapack::op op) {
  return [&a, op](std::int64_t i, std::int64_t j) {
    return op == lapack::op::none ? a(i, j) : conjugate_if(op == lapack::op::conj_trans, a(j, i));
  };
}

// The members of a batch in one array, with a gap after each.
template <class T>
struct stored_batch {
  template <class Make>
  stored_batch(std::int64_t count, const Make& make) {
    for (int i = 0; i < count; ++i) {
      members.push_back(make(i));
      storage.insert(storage.end(), members.back().storage.begin(), members.back().storage.end());
      storage.push_back(members.back().storage.emplace_back(not_a_number<T>()));
    }
  }

  [[nodiscard]] std::int64_t leading() const { return members[0].leading; }
  [[nodiscard]] std::int64_t stride() const { return std::ssize(members[0].storage); }
  [[nodiscard]] stored_matrix<T> member_in(const std::vector<T>& contents, std::int64_t i) const {
    return with_contents(members[i], {contents.begin() + i * stride(), contents.begin() + (i + 1) * stride()});
  }

  std::vector<stored_matrix<T>> members;
  std::vector<T> storage;
};

}  // namespace weft_test
