// Sums of matrices, swaps, rotations and rank updates on the host. In all of them, the output is row-major.
#pragma once

#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/linalg/jobs.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/host/linalg/blocks.hpp>

namespace weft::detail {
namespace host {

// Calls `body(row, columns)` on segments that cover every row. A block is small and has few rows, so a transposed input
// stays in the cache.
template <host_policy Policy, class Body>
void for_each_row_segment(const Policy& policy, std::int64_t rows, std::int64_t cols, const Body& body) {
  constexpr std::int64_t block_items = 4096;
  constexpr std::int64_t max_height = 16;
  const std::int64_t height = std::min(rows, max_height);
  host::for_each_block(policy, rows, cols, height, block_items / height, [&](block part) {
    for (std::int64_t row = part.row; row < part.row + part.rows; ++row)
      body(row, extent{part.col, part.col + part.cols});
  });
}

}  // namespace host

template <host_policy Policy, class T>
void matrix_add(const Policy& policy, const matrix_sum<T>& job) {
  host::for_each_row_segment(policy, job.out.rows, job.out.cols, [&](std::int64_t row, extent cols) {
    const matrix_sum<T> sum = job.with_scales_loaded();
    for (std::int64_t col = cols.begin; col < cols.end; ++col) sum(row, col);
  });
}

template <host_policy Policy, class T, class Change>
void update_pairs(const Policy& policy, pair_update<T, Change> job) {
  host::for_each_row_segment(policy, job.x.rows, job.x.cols, [&](std::int64_t row, extent cols) {
    const Change change = job.change.with_scales_loaded();
    for (std::int64_t col = cols.begin; col < cols.end; ++col) change(job.x(row, col), job.y(row, col));
  });
}

template <host_policy Policy, class T>
void update_ranks(const Policy& policy, const rank_update<T>& job) {
  host::for_each_row_segment(policy, job.out.rows, job.out.cols, [&](std::int64_t row, extent cols) {
    const rank_update<T> update = job.with_scales_loaded();
    const auto of_row = update.of_row(row);
    cols = cols.within(update.out.stored().columns_of(row));
    for (std::int64_t col = cols.begin; col < cols.end; ++col) {
      const T old = update.addend.is_zero() ? T() : update.addend.matrix(row, col);
      update.out(row, col) = update.updated(old, of_row, update.of_col(col), row == col);
    }
  });
}

}  // namespace weft::detail
