// The jobs of the LU, Cholesky and QR factorisations, with the arithmetic that all back ends share. A *panel* is a few
// neighbouring columns, from the diagonal down.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <weft/detail/core/float_bits.hpp>
#include <weft/detail/core/linalg/matrix_ref.hpp>
#include <weft/detail/core/linalg/numbers.hpp>

namespace weft::detail {

// Matrices of one shape, each `stride` elements after the one before. A single matrix is a batch of one.
template <class T>
struct matrix_batch {
  matrix_ref<T> first;
  std::int64_t stride = 0;
  std::int64_t count = 1;

  WEFT_HOST_DEVICE matrix_ref<T> operator[](std::int64_t member) const {
    return {first.data + member * stride, first.rows, first.cols, first.row_stride, first.col_stride};
  }

  [[nodiscard]] matrix_batch block(extent rows, extent cols) const { return {first.block(rows, cols), stride, count}; }
  [[nodiscard]] matrix_batch transposed() const { return {first.transposed(), stride, count}; }
  [[nodiscard]] matrix_batch<const T> read_only() const { return {first, stride, count}; }
  [[nodiscard]] bool empty() const { return count == 0 || first.empty(); }
};

// LAPACK's `info` of each member, as one panel sees it: the first column that failed, counted from 1, or 0.
struct panel_info {
  int* info;
  int first_col;

  // `failed` counts from 1 within the panel. The first panel also clears the value.
  WEFT_HOST_DEVICE void record(std::int64_t member, int failed) const {
    if (first_col == 0 || (failed != 0 && info[member] == 0)) info[member] = failed == 0 ? 0 : first_col + failed;
  }
};

// Panels with at least as many rows as columns. `pivots` has a row for each member and a column for each of the panel.
template <class T>
struct lu_panel {
  matrix_batch<T> a;
  matrix_ref<int> pivots;
  panel_info status;

  WEFT_HOST_DEVICE void set_pivot(std::int64_t member, int col, int row) const {
    pivots(member, col) = status.first_col + row + 1;
  }
};

// Partial pivoting takes the first row with the greatest key. A NaN has the greatest, so every column has a pivot.
template <class T>
WEFT_HOST_DEVICE auto pivot_key(T value) {
  return float_fields<real_t<T>>(detail::magnitude(value)).magnitude();
}

// Swaps each row i in `steps` with row `pivots(member, i) - 1`, in order or backwards, in all columns but `skipped`.
template <class T>
struct row_swaps {
  matrix_batch<T> a;
  matrix_ref<const int> pivots;
  extent steps;
  extent skipped{0, 0};
  bool backwards = false;

  [[nodiscard]] WEFT_HOST_DEVICE std::int64_t cols() const { return a.first.cols - skipped.size(); }
  [[nodiscard]] WEFT_HOST_DEVICE std::int64_t col_at(std::int64_t i) const {
    return i < skipped.begin ? i : i + skipped.size();
  }
  [[nodiscard]] WEFT_HOST_DEVICE int row_at(std::int64_t turn) const {
    return static_cast<int>(backwards ? steps.end - 1 - turn : steps.begin + turn);
  }

  // A pivot that is out of range swaps nothing.
  [[nodiscard]] WEFT_HOST_DEVICE int partner_of(std::int64_t member, int step) const {
    const int pivot = pivots(member, step);
    return pivot >= 1 && pivot <= a.first.rows ? pivot - 1 : step;
  }
};

// Panels of which nothing above the diagonal is read or written. One with rows below its square has the most columns.
template <class T>
struct cholesky_panel {
  matrix_batch<T> a;
  panel_info status;
};

// One panel with at least as many rows as columns, and a `tau` for each column.
template <class T>
struct qr_panel {
  matrix_ref<T> a;
  T* tau;
};

template <class T>
WEFT_HOST_DEVICE real_t<T> squared_modulus(T value) {
  return detail::real_part(static_cast<T>(value * detail::conjugate(value)));
}

// The power of two that brings a column's greatest magnitude near 1, so that its squares neither overflow nor vanish.
template <class R>
struct column_scale {
  WEFT_HOST_DEVICE explicit column_scale(R greatest) {
    constexpr int bias = float_fields<R>::special_exponent / 2;
    const int exponent = clamp(float_fields<R>(greatest).exponent() - bias, 1 - bias, bias - 1);
    factor = detail::scaled_by_bits<R>(R(1), -exponent);
    inverse = detail::scaled_by_bits<R>(R(1), exponent);
  }

  R factor;
  R inverse;
};

// The Householder reflector H = I - tau * v * v^H, with LAPACK's conventions, for which H^H takes a scaled column
// (alpha, x) to (beta, 0). Its vector is v = (1, to_vector * x).
template <class T>
struct householder {
  using R = real_t<T>;

  // A column whose squares underflow is far below the rounding of the scaled column that it is left from.
  static constexpr R negligible = std::numeric_limits<R>::min() / std::numeric_limits<R>::epsilon();

  WEFT_HOST_DEVICE householder(T alpha, R squares_below) : beta(alpha) {
    const R squares = detail::squared_modulus(alpha) + squares_below;
    if (detail::is_finite(squares) &&
        (squares < negligible || (squares_below == 0 && detail::imaginary_part(alpha) == 0)))
      return;
    const R root = detail::real_part(alpha) < 0 ? std::sqrt(squares) : -std::sqrt(squares);
    beta = T(root);
    tau = detail::divide(beta - alpha, beta);
    to_vector = detail::divide(T(1), alpha - beta);
  }

  T beta;
  T tau = T();
  T to_vector = T();
};

}  // namespace weft::detail
