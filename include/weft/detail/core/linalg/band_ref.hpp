// A matrix of which only some diagonals are stored. One description covers all of the BLAS's storage schemes: a
// triangle is a wide band, band storage is a pair of strides, and packed storage is a stride that grows or shrinks by
// one with each row or column.
#pragma once

#include <concepts>
#include <cstdint>
#include <weft/detail/core/length.hpp>
#include <weft/detail/core/linalg/matrix_ref.hpp>

namespace weft::detail {

// The elements of a rectangle for which col - row is from `lowest` through `highest`.
template <std::integral Index>
struct band {
  Index rows;
  Index cols;
  Index lowest;
  Index highest;

  [[nodiscard]] WEFT_HOST_DEVICE Index diagonals() const { return highest - lowest + 1; }
  [[nodiscard]] WEFT_HOST_DEVICE band transposed() const { return {cols, rows, -highest, -lowest}; }

  // Whether the band is a whole `height` x `width` rectangle, so that no element needs a bounds check.
  [[nodiscard]] WEFT_HOST_DEVICE bool fills(Index height, Index width) const {
    return rows == height && cols == width && lowest <= 1 - height && highest >= width - 1;
  }

  [[nodiscard]] WEFT_HOST_DEVICE index_range<Index> columns_of(Index row) const {
    return {max<Index>(row + lowest, 0), row < rows ? min<Index>(row + highest + 1, cols) : 0};
  }

  [[nodiscard]] WEFT_HOST_DEVICE index_range<Index> columns_of(index_range<Index> some_rows) const {
    if (lowest > highest || some_rows.begin >= rows) return {0, 0};
    return {columns_of(some_rows.begin).begin, columns_of(min(some_rows.end, rows) - 1).end};
  }

  // The part of the band that is inside a tile, in the tile's own coordinates.
  [[nodiscard]] WEFT_HOST_DEVICE band<int> tile(Index row, Index col, int height, int width) const {
    const auto local = [&](Index diagonal) {
      return static_cast<int>(clamp<Index>(diagonal + row - col, -height, width));
    };
    return {static_cast<int>(min<Index>(rows - row, height)), static_cast<int>(min<Index>(cols - col, width)),
            local(lowest), local(highest)};
  }
};

// What the elements that are not read stand for. Unless it is `general`, the band is on one side of the main diagonal.
enum class structure : std::uint8_t { general, unit_diagonal, symmetric, hermitian };

template <class T>
struct band_ref {
  T* data = nullptr;
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::int64_t row_stride = 0;  // from the first row to the second
  std::int64_t col_stride = 0;
  std::int64_t lowest = 0;
  std::int64_t highest = 0;
  int row_growth = 0;  // in packed storage, what each further row adds to the row stride
  int col_growth = 0;
  structure kind = structure::general;

  [[nodiscard]] WEFT_HOST_DEVICE std::int64_t offset(std::int64_t row, std::int64_t col) const {
    const std::int64_t line = row_growth != 0 ? row : col;
    return row * row_stride + col * col_stride + (row_growth + col_growth) * (line * (line - 1) >> 1);
  }

  WEFT_HOST_DEVICE T& operator()(std::int64_t row, std::int64_t col) const { return data[offset(row, col)]; }

  [[nodiscard]] WEFT_HOST_DEVICE band<std::int64_t> stored() const { return {rows, cols, lowest, highest}; }
  // The dense matrix with the same strides, including the elements that are not stored.
  [[nodiscard]] WEFT_HOST_DEVICE matrix_ref<T> frame() const { return {data, rows, cols, row_stride, col_stride}; }
  [[nodiscard]] WEFT_HOST_DEVICE bool is_packed() const { return row_growth != 0 || col_growth != 0; }
  [[nodiscard]] bool empty() const { return rows == 0 || cols == 0; }

  [[nodiscard]] WEFT_HOST_DEVICE bool is_row_major() const {
    return is_packed() ? row_growth != 0 : frame().is_row_major();
  }

  [[nodiscard]] WEFT_HOST_DEVICE band_ref transposed() const {
    return {data, cols, rows, col_stride, row_stride, -highest, -lowest, col_growth, row_growth, kind};
  }

  [[nodiscard]] band_ref diagonals(std::int64_t from, std::int64_t through) const {
    return {data,       rows,       cols, row_stride, col_stride, max(lowest, from), min(highest, through),
            row_growth, col_growth, kind};
  }

  [[nodiscard]] band_ref triangle(bool upper, structure implied) const {
    band_ref half = upper ? diagonals(0, highest) : diagonals(lowest, 0);
    half.kind = implied;
    return half;
  }

  // These two apply only to a triangle.
  [[nodiscard]] WEFT_HOST_DEVICE bool is_upper() const { return highest > 0; }
  [[nodiscard]] band_ref off_diagonal() const { return is_upper() ? diagonals(1, highest) : diagonals(lowest, -1); }

  template <std::same_as<const T> Const>
  WEFT_HOST_DEVICE operator band_ref<Const>() const {
    return {data, rows, cols, row_stride, col_stride, lowest, highest, row_growth, col_growth, kind};
  }
};

template <class T>
band_ref<T> as_band(matrix_ref<T> whole) {
  return {whole.data, whole.rows, whole.cols, whole.row_stride, whole.col_stride, 1 - whole.rows, whole.cols - 1};
}

template <class T>
band_ref<T> as_band(band_ref<T> matrix) {
  return matrix;
}

// One triangle of an n x n matrix in packed storage, row-major or column-major.
template <class T>
band_ref<T> packed_triangle(T* data, std::int64_t n, bool upper, bool by_rows) {
  const bool rows_shrink = upper == by_rows;
  band_ref<T> by_row =
      detail::as_band(matrix_ref<T>{data, n, n, rows_shrink ? n - 1 : 1, 1}).triangle(rows_shrink, structure::general);
  by_row.row_growth = rows_shrink ? -1 : 1;
  return by_rows ? by_row : by_row.transposed();
}

}  // namespace weft::detail
