// The matrix product on the host, one block of the output at a time.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <weft/backend/host/linalg/blocks.hpp>
#include <weft/linalg/term.hpp>

namespace weft::detail {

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
