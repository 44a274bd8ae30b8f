// A product of small integers and scales, whose answer is exact in every type, and so in any order.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>
#include <weft/blas.hpp>

#include "support/fixture.hpp"
#include "support/product_case.hpp"

namespace weft_test {

// The least that weft takes for an mdspan.
struct float_grid {
  using element_type = const float;
  using data_handle_type = const float*;
  using reference = const float&;
  const float* data;
  std::array<std::int64_t, 2> extents;

  static constexpr std::size_t rank() { return 2; }
  static constexpr bool is_always_strided() { return true; }
  [[nodiscard]] const float* data_handle() const { return data; }
  [[nodiscard]] std::int64_t extent(std::size_t i) const { return extents.at(i); }
  [[nodiscard]] std::int64_t stride(std::size_t i) const { return i == 0 ? extents[1] : 1; }
};

inline constexpr std::int64_t everything = 1 << 30;

// The rows and the columns that one factor covers.
using scale_block = std::array<std::int64_t, 2>;

// Row-major factors for each of `count` matrices.
struct scale_factors {
  scale_factors(std::int64_t rows, std::int64_t cols, scale_block block, std::int64_t count, int seed)
      : block(block),
        extents{(rows + block[0] - 1) / block[0], (cols + block[1] - 1) / block[1]},
        values(random_integers<float>(count * stride(), 1, 3, seed)) {}

  [[nodiscard]] std::int64_t stride() const { return extents[0] * extents[1]; }
  [[nodiscard]] float at(std::int64_t member, std::int64_t row, std::int64_t col) const {
    return values[member * stride() + row / block[0] * extents[1] + col / block[1]];
  }

  scale_block block;
  std::array<std::int64_t, 2> extents;
  std::vector<float> values;
};

// `count` matrices that follow each other.
struct integer_matrices {
  integer_matrices(std::int64_t rows, std::int64_t cols, bool along_rows, std::int64_t gap, std::int64_t count,
                   int most, int seed)
      : along_rows(along_rows),
        leading(std::max<std::int64_t>(along_rows ? cols : rows, 1) + gap),
        stride(leading * (along_rows ? rows : cols)),
        values(random_integers<float>(count * stride, -most - 1, most, seed)) {}

  [[nodiscard]] std::size_t at(std::int64_t member, std::int64_t row, std::int64_t col) const {
    return member * stride + (along_rows ? row * leading + col : col * leading + row);
  }

  bool along_rows;
  std::int64_t leading;
  std::int64_t stride;
  std::vector<float> values;
};

struct exact_product {
  std::int64_t m;
  std::int64_t n;
  std::int64_t k;
  form f;
  std::int64_t count = 1;
  int most = 3;  // of the elements of a and b
  std::array<scale_block, 2> blocks{{{everything, everything}, {everything, everything}}};
  integer_matrices a{m, k, f.along_rows(f.op_a), f.gap, count, most, 1};
  integer_matrices b{k, n, f.along_rows(f.op_b), f.gap, count, most, 2};
  integer_matrices c{m, n, f.along_rows(op::none), f.gap, count, 3, 3};
  scale_factors of_a{m, k, blocks[0], count, 4};
  scale_factors of_b{k, n, blocks[1], count, 5};

  // Element (i, j) of one a times one b.
  [[nodiscard]] double sum(std::int64_t left, std::int64_t right, std::int64_t i, std::int64_t j,
                           bool is_scaled) const {
    double total = 0;
    const std::int64_t a_step = a.along_rows ? 1 : a.leading;
    const std::int64_t b_step = b.along_rows ? b.leading : 1;
    for (std::int64_t first = 0; first < k; first += 128) {
      const float* const row = &a.values[a.at(left, i, first)];
      const float* const col = &b.values[b.at(right, first, j)];
      float block = 0;
      for (std::int64_t step = 0; step < k - first && step < 128; ++step)
        block += row[step * a_step] * col[step * b_step];
      total += is_scaled ? block * of_a.at(left, i, first) * of_b.at(right, first, j) : block;
    }
    return total;
  }

  // 2 a b + beta c, for each matrix of the batch.
  [[nodiscard]] std::vector<double> answer(int beta, bool is_scaled = false) const {
    auto all = converted<double>(c.values);
    for (std::int64_t cell = 0; cell < count * m * n; ++cell) {
      const std::int64_t member = cell / (m * n);
      double& element = all[c.at(member, cell / n % m, cell % n)];
      element = 2 * sum(member, member, cell / n % m, cell % n, is_scaled) + beta * element;
    }
    return all;
  }
};

// Compares after the answer is rounded to the output's type. The signs of zeros may differ.
template <class Out>
testing::AssertionResult equals_answer(const std::vector<Out>& actual, const std::vector<double>& answer) {
  const auto plain = [](const std::vector<Out>& elements) {
    std::vector<double> numbers = converted<double>(elements);
    for (double& x : numbers) x += 0;
    return numbers;
  };
  return same_bits(plain(actual), plain(converted<Out>(answer)));
}

// For a and for b: whole matrices, lines, and blocks of every kind.
inline const std::array<scale_block, 2> scale_blocks[] = {{{{everything, everything}, {everything, everything}}},
                                                          {{{1, everything}, {everything, 1}}},
                                                          {{{1, 128}, {128, 128}}},
                                                          {{{128, 128}, {128, 1}}},
                                                          {{{everything, 128}, {everything, 128}}},
                                                          {{{1, 128}, {128, 1}}}};

}  // namespace weft_test
