// The operands of one product of matrices, and a check of its result.
#pragma once

#include <array>
#include <cstdint>
#include <type_traits>
#include <vector>

#include "support/forms.hpp"
#include "support/matrices.hpp"

namespace weft_test {

template <class To, class From>
std::vector<To> converted(const std::vector<From>& values) {
  std::vector<To> others;
  others.reserve(values.size());
  for (const From& value : values) others.push_back(static_cast<To>(value));
  return others;
}

// `T` may be a half type. The elements are then held as floats that it can represent.
template <class T>
struct product_case {
  using Held = std::conditional_t<sizeof(T) == 2, float, T>;
  std::int64_t m;
  std::int64_t n;
  std::int64_t k;
  form f;
  stored_matrix<Held> a = make(m, k, f.op_a, 1);
  stored_matrix<Held> b = make(k, n, f.op_b, 2);
  stored_matrix<Held> c = make(m, n, op::none, 3);

  [[nodiscard]] stored_matrix<Held> make(std::int64_t rows, std::int64_t cols, op operation, int seed) const {
    auto matrix = stored_matrix<Held>::random(rows, cols, f.along_rows(operation), f.gap, seed);
    matrix.storage = converted<Held>(converted<T>(matrix.storage));
    return matrix;
  }

  // Whether `actual` is alpha * a * b + beta * c, give or take `more_roundings` of a `Held`.
  template <class Out>
  [[nodiscard]] testing::AssertionResult is_answer(const std::vector<Out>& actual, Held alpha, Held beta,
                                                   double more_roundings = 0) const {
    stored_matrix<Held> b_as_used = b;
    for (Held& element : b_as_used.storage) element = conjugate_if(f.op_b == op::conj_trans, element);
    const auto exact = product_answer(alpha, a, b_as_used, beta, c, f.op_a == op::conj_trans);
    const auto answer = [&](std::int64_t i, std::int64_t j) {
      exact_sum<Held> sum = exact(i, j);
      sum.roundings += more_roundings;
      if (sizeof(Out) == 2) sum.magnitude += std::abs(sum.value) * 0x1p15L / sum.roundings;  // 2^-8 of the value
      return sum;
    };
    return matches(converted<Held>(actual), c, answer) << ", " << m << " x " << n << " x " << k << ", " << f;
  }
};

}  // namespace weft_test
