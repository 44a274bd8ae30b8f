// LU with partial pivoting. It is right-looking on wide blocks of columns, and factors each by Toledo's recursion, so
// that nearly all the work is in large products.
#pragma once

#include <cstdint>
#include <weft/detail/core/fault.hpp>
#include <weft/detail/lapack/steps.hpp>

namespace weft::detail {

// Updates the columns `right` for the factored columns `left`, whose swaps they already have.
template <class Steps, class T>
void update_after_lu(Steps& steps, const matrix_batch<T>& a, extent left, extent right) {
  const extent below{left.end, a.first.rows};
  const matrix_batch<T> upper = a.block(left, right);
  steps.solve({a.block(left, left).read_only()}, false, structure::unit_diagonal, upper);
  steps.multiply(T(-1), {a.block(below, left).read_only()}, {upper.read_only()}, T(1),
                 detail::as_band(a.first.block(below, right)), a.stride);
}

// Factors some columns of `block`, and swaps rows only within that block.
template <class Steps, class T>
void factor_lu_columns(Steps& steps, const matrix_batch<T>& a, matrix_ref<int> pivots, int* info, extent block,
                       extent cols) {
  const extent rows{cols.begin, a.first.rows};
  const panel_limits limits = steps.limits(rows.size(), a.count);
  if (cols.size() <= limits.lu_cols) {
    const matrix_ref<int> of_panel = pivots.block(extent{0, a.count}, cols);
    const lu_panel<T> panel{a.block(rows, cols), of_panel, {info, static_cast<int>(cols.begin)}};
    steps.run(limits.scratch_bytes, [&](const auto& policy) { detail::factor_lu_panel(policy, panel); });
    const extent in_block{cols.begin - block.begin, cols.end - block.begin};
    return steps.swap_rows({a.block(extent{0, rows.end}, block), pivots, cols, in_block});
  }
  const std::int64_t middle = detail::middle_of(cols, limits.lu_cols);
  detail::factor_lu_columns(steps, a, pivots, info, block, {cols.begin, middle});
  detail::update_after_lu(steps, a, {cols.begin, middle}, {middle, cols.end});
  detail::factor_lu_columns(steps, a, pivots, info, block, {middle, cols.end});
}

// `pivots` has a row for each member, and `info` an element.
template <class Steps, class T>
void factor_lu(Steps& steps, const matrix_batch<T>& a, matrix_ref<int> pivots, int* info) {
  if (a.empty()) return steps.fill(matrix_ref<int>{info, a.count, 1, 1, 1}, 0);
  // The other columns get a whole block's swaps at once, since those of one panel would each touch memory at random.
  const std::int64_t block_cols = pivots.cols <= 4096 ? 512 : pivots.cols <= 6144 ? 1024 : 2048;
  for (std::int64_t first = 0; first < pivots.cols; first += block_cols) {
    const extent block{first, min(first + block_cols, pivots.cols)};
    detail::factor_lu_columns(steps, a, pivots, info, block, block);
    steps.swap_rows({a, pivots, block, block});
    if (block.end < a.first.cols) detail::update_after_lu(steps, a, block, {block.end, a.first.cols});
  }
}

struct check_pivot {
  matrix_ref<const int> pivots;
  fault_reporter faults;

  WEFT_HOST_DEVICE void operator()(std::int64_t i) const {
    if (pivots[i] < 1 || pivots[i] > pivots.cols)
      faults.report(fault_kind::offset, pivots[i], &pivots[i] - pivots.data, 1, pivots.cols);
  }
};

// Solves op(A) * X = B in place, where P * A = L * U.
template <class Steps, class T>
void solve_with_lu(Steps& steps, const batch_operand<T>& factors, bool is_transposed, matrix_ref<const int> pivots,
                   const matrix_batch<T>& b) {
  const row_swaps<T> swaps{b, pivots, {0, pivots.cols}, {0, 0}, is_transposed};
  const batch_operand<T> a{is_transposed ? factors.matrices.transposed() : factors.matrices, factors.conjugated};
  if (!is_transposed) steps.swap_rows(swaps);
  steps.solve(a, false, is_transposed ? structure::general : structure::unit_diagonal, b);
  steps.solve(a, true, is_transposed ? structure::unit_diagonal : structure::general, b);
  if (is_transposed) steps.swap_rows(swaps);
}

}  // namespace weft::detail
