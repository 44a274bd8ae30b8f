// A dense matrix, as the back ends see it. Its strides express both its layout and any transposition. A vector is a
// matrix of one column.
#pragma once

#include <concepts>
#include <cstdint>
#include <weft/detail/core/config.hpp>
#include <weft/detail/core/length.hpp>

namespace weft::detail {

template <std::integral Index>
struct index_range {
  Index begin;
  Index end;

  [[nodiscard]] WEFT_HOST_DEVICE bool holds(Index i) const { return i >= begin && i < end; }
  [[nodiscard]] WEFT_HOST_DEVICE Index size() const { return end > begin ? end - begin : 0; }
  [[nodiscard]] WEFT_HOST_DEVICE index_range within(index_range other) const {
    return {max(begin, other.begin), min(end, other.end)};
  }
};

using extent = index_range<std::int64_t>;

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

  // Element `i`, in row-major order.
  WEFT_HOST_DEVICE T& operator[](std::int64_t i) const {
    const std::int64_t row = rows == 1 ? 0 : i / cols;
    return (*this)(row, i - row * cols);
  }

  [[nodiscard]] WEFT_HOST_DEVICE matrix_ref transposed() const { return {data, cols, rows, col_stride, row_stride}; }
  [[nodiscard]] WEFT_HOST_DEVICE std::int64_t size() const { return rows * cols; }
  [[nodiscard]] bool empty() const { return rows == 0 || cols == 0; }

  [[nodiscard]] matrix_ref block(extent row_range, extent col_range) const {
    T* corner = data == nullptr ? nullptr : data + row_range.begin * row_stride + col_range.begin * col_stride;
    return {corner, row_range.size(), col_range.size(), row_stride, col_stride};
  }

  [[nodiscard]] matrix_ref some_rows(extent row_range) const { return block(row_range, {0, cols}); }
  [[nodiscard]] matrix_ref first_cols(std::int64_t count) const { return block({0, rows}, {0, count}); }

  // Whether the matrix is row-major, in that the step along a row is the shorter one. A single row is, and a single
  // column is not.
  [[nodiscard]] WEFT_HOST_DEVICE bool is_row_major() const {
    const auto magnitude = [](std::int64_t stride) { return stride < 0 ? -stride : stride; };
    return cols > 1 && (rows == 1 || magnitude(col_stride) <= magnitude(row_stride));
  }

  // Whether the matrix is one contiguous row-major array, without padding.
  [[nodiscard]] bool is_flat() const { return (cols == 1 || col_stride == 1) && (rows == 1 || row_stride == cols); }

  template <std::same_as<const T> Const>
  WEFT_HOST_DEVICE operator matrix_ref<Const>() const {
    return {data, rows, cols, row_stride, col_stride};
  }
};

template <class T>
struct element_at {
  matrix_ref<const T> matrix;
  WEFT_HOST_DEVICE T operator()(std::int64_t i) const { return matrix[i]; }
};

}  // namespace weft::detail
