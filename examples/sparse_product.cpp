// y = A x for a sparse matrix in compressed rows, whose lengths differ widely.
#include <exception>
#include <iostream>
#include <vector>
#include <weft/sparse.hpp>
#include <weft/vector.hpp>

#include "best_policy.hpp"

int main() try {
  // Row r has its entries at the multiples of r + 1, so the first is full and half have only one.
  constexpr int n = 10'000;
  std::vector<int> offsets{0};
  std::vector<int> columns;
  std::vector<double> entries;
  std::vector<double> x(n);
  std::vector<double> expected(n);
  for (int i = 0; i < n; ++i) x[i] = i % 7 - 3;
  for (int row = 0; row < n; ++row) {
    for (int column = row; column < n; column += row + 1) {
      columns.push_back(column);
      entries.push_back(1 + column % 5);
      expected[row] += entries.back() * x[column];
    }
    offsets.push_back(static_cast<int>(columns.size()));
  }

  return run_on_best_policy([&](const auto& ex) {
    const auto values = weft::make_vector(ex, entries);
    const auto column_of = weft::make_vector(ex, columns);
    const auto row_offsets = weft::make_vector(ex, offsets);
    const auto factors = weft::make_vector(ex, x);
    auto y = weft::make_vector<double>(ex, n);

    weft::linalg::matrix_vector_product(ex, weft::csr_view(n, n, row_offsets, column_of, values), factors, y);

    const bool right = y.to_host() == expected;
    std::cout << "The product with " << entries.size() << " entries is " << (right ? "right" : "WRONG") << ".\n";
    return right ? 0 : 1;
  });
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
