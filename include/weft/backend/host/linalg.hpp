// Matrix sums and products on the host, one block of the output at a time.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <weft/backend/host/chunks.hpp>
#include <weft/backend/host/map.hpp>
#include <weft/linalg/matrix_ref.hpp>

namespace weft::detail {
namespace host {

struct block {
  std::int64_t row;
  std::int64_t col;
  std::int64_t rows;
  std::int64_t cols;
};

template <host_policy Policy, std::invocable<block> Body>
void for_each_block(const Policy& policy, std::int64_t rows, std::int64_t cols, std::int64_t height, std::int64_t width,
                    const Body& body) {
  const std::int64_t across = ceil_div(cols, width);
  detail::for_each_index(policy, {ceil_div(rows, height) * across}, [&](std::int64_t index) {
    const std::int64_t row = index / across * height;
    const std::int64_t col = index % across * width;
    body(block{row, col, std::min(height, rows - row), std::min(width, cols - col)});
  });
}

// Independent partial sums let the compiler use vector instructions without reordering anything.
template <real T>
T dot(matrix_ref<const T> a, std::int64_t row, matrix_ref<const T> x) {
  constexpr std::int64_t lanes = 16;
  std::array<T, lanes> sums{};
  std::int64_t col = 0;
  for (; col + lanes <= a.cols; col += lanes) {
    for (std::int64_t lane = 0; lane < lanes; ++lane) sums[lane] += a(row, col + lane) * x(col + lane, 0);
  }
  T total = 0;
  for (; col < a.cols; ++col) total += a(row, col) * x(col, 0);
  for (const T sum : sums) total += sum;
  return total;
}

}  // namespace host

// out = a + b. `out` runs along its rows, and `a` is zero only if `b` is too.
template <host_policy Policy, real T>
void matrix_add(const Policy& policy, term<T> a, term<T> b, matrix_ref<T> out) {
  constexpr std::int64_t block_items = 4096;  // small enough that a transposed input stays in cache
  const std::int64_t height = std::min<std::int64_t>(out.rows, 16);
  const epilogue<T> finish{a.scale, b, out};
  host::for_each_block(policy, out.rows, out.cols, height, block_items / height, [&](host::block part) {
    for (std::int64_t row = part.row; row < part.row + part.rows; ++row) {
      for (std::int64_t col = part.col; col < part.col + part.cols; ++col) {
        finish(row, col, a.is_zero() ? T{0} : a.matrix(row, col));
      }
    }
  });
}

// finish(a * x)
template <host_policy Policy, real T>
void gemv(const Policy& policy, matrix_ref<const T> a, matrix_ref<const T> x, epilogue<T> finish) {
  if (a.runs_along_rows()) {
    detail::for_each_index(policy, {a.rows}, [&](std::int64_t row) { finish(row, 0, host::dot(a, row, x)); });
    return;
  }
  constexpr std::int64_t height = 256;
  host::for_each_block(policy, a.rows, 1, height, 1, [&](host::block part) {
    std::array<T, height> sums{};
    for (std::int64_t col = 0; col < a.cols; ++col) {
      for (std::int64_t i = 0; i < part.rows; ++i) sums[i] += a(part.row + i, col) * x(col, 0);
    }
    for (std::int64_t i = 0; i < part.rows; ++i) finish(part.row + i, 0, sums[i]);
  });
}

// finish(a * b). A panel of `b` is packed first, so the inner loop is contiguous whatever the layouts.
template <host_policy Policy, real T>
void gemm(const Policy& policy, matrix_ref<const T> a, matrix_ref<const T> b, epilogue<T> finish) {
  constexpr std::int64_t height = 128;
  constexpr std::int64_t width = 128 / sizeof(T);  // one row of sums fits in vector registers
  constexpr std::int64_t depth = 128;
  using row_type = std::array<T, width>;
  host::for_each_block(policy, a.rows, b.cols, height, width, [&](host::block part) {
    std::array<row_type, height> sums{};
    std::array<row_type, depth> panel{};
    for (std::int64_t first = 0; first < a.cols; first += depth) {
      const std::int64_t steps = std::min(depth, a.cols - first);
      for (std::int64_t k = 0; k < steps; ++k) {
        for (std::int64_t j = 0; j < part.cols; ++j) panel[k][j] = b(first + k, part.col + j);
      }
      for (std::int64_t i = 0; i < part.rows; ++i) {
        row_type row{};
        for (std::int64_t k = 0; k < steps; ++k) {
          const T factor = a(part.row + i, first + k);
          for (std::int64_t j = 0; j < width; ++j) row[j] += factor * panel[k][j];
        }
        for (std::int64_t j = 0; j < width; ++j) sums[i][j] += row[j];
      }
    }
    for (std::int64_t i = 0; i < part.rows; ++i) {
      for (std::int64_t j = 0; j < part.cols; ++j) finish(part.row + i, part.col + j, sums[i][j]);
    }
  });
}

}  // namespace weft::detail
