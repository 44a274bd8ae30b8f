// The one description of a matrix that the back ends know. Layout and transposition are only its strides, and a
// vector is a matrix of one column.
#pragma once

#include <concepts>
#include <cstdint>
#include <weft/core/config.hpp>

namespace weft::detail {

template <class T>
concept real = std::same_as<T, float> || std::same_as<T, double>;

template <class T>
struct matrix_ref {
  T* data = nullptr;
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::int64_t row_stride = 0;  // from one row to the next
  std::int64_t col_stride = 0;

  WEFT_HOST_DEVICE T& operator()(std::int64_t row, std::int64_t col) const {
    return data[row * row_stride + col * col_stride];
  }

  [[nodiscard]] WEFT_HOST_DEVICE matrix_ref transposed() const { return {data, cols, rows, col_stride, row_stride}; }
  [[nodiscard]] bool empty() const { return rows == 0 || cols == 0; }

  // Whether a walk along a row takes the shortest steps through memory.
  [[nodiscard]] WEFT_HOST_DEVICE bool runs_along_rows() const {
    const auto magnitude = [](std::int64_t stride) { return stride < 0 ? -stride : stride; };
    return cols > 1 && (rows == 1 || magnitude(col_stride) <= magnitude(row_stride));
  }

  template <std::same_as<const T> Const>
  WEFT_HOST_DEVICE operator matrix_ref<Const>() const {
    return {data, rows, cols, row_stride, col_stride};
  }
};

// scale * matrix. As in the BLAS, a matrix whose scale is zero is not read.
template <class T>
struct term {
  matrix_ref<const T> matrix;
  T scale = 0;

  [[nodiscard]] WEFT_HOST_DEVICE bool is_zero() const { return scale == T{0}; }
  [[nodiscard]] WEFT_HOST_DEVICE term transposed() const { return {matrix.transposed(), scale}; }
};

// What becomes of each computed element: out = scale * value + addend.
template <class T>
struct epilogue {
  T scale;
  term<T> addend;
  matrix_ref<T> out;

  [[nodiscard]] epilogue transposed() const { return {scale, addend.transposed(), out.transposed()}; }

  WEFT_HOST_DEVICE void operator()(std::int64_t row, std::int64_t col, T value) const {
    store_scaled(row, col, scale * value);
  }

  WEFT_HOST_DEVICE void store_scaled(std::int64_t row, std::int64_t col, T scaled) const {
    out(row, col) = addend.is_zero() ? scaled : scaled + addend.scale * addend.matrix(row, col);
  }
};

}  // namespace weft::detail
