// A stencil's view of its input, and how a tile of that is laid out. All back ends stage tiles the same way.
#pragma once

#include <cstdint>
#include <weft/detail/core/bytes.hpp>
#include <weft/detail/core/length.hpp>
#include <weft/detail/core/linalg/matrix_ref.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft {

/// What lies beyond the edge of a row `a b c`.
enum class border : std::uint8_t {
  clamp,    ///< `a a | a b c`
  reflect,  ///< `b a | a b c`
  mirror,   ///< `c b | a b c`
  wrap,     ///< `b c | a b c`
};

/// In place of a `border`: one value everywhere beyond the edges.
template <class T>
struct border_value {
  T value;
};

template <class T>
border_value(T) -> border_value<T>;

/// The neighbourhood of one cell.
template <class T>
class window {
 public:
  WEFT_HOST_DEVICE window(const T* centre, int row_step, int col_step, std::int64_t row, std::int64_t col)
      : centre_(centre), row_step_(row_step), col_step_(col_step), row_(row), col_(col) {}

  /// The element that many rows down and columns to the right. Neither may exceed the radius.
  WEFT_HOST_DEVICE const T& operator()(int rows, int cols) const {
    return centre_[rows * row_step_ + cols * col_step_];
  }

  [[nodiscard]] WEFT_HOST_DEVICE std::int64_t row() const { return row_; }
  [[nodiscard]] WEFT_HOST_DEVICE std::int64_t col() const { return col_; }

 private:
  const T* centre_;
  int row_step_;
  int col_step_;
  std::int64_t row_;
  std::int64_t col_;
};

namespace detail {

struct tile_shape {
  int rows;
  int cols;

  [[nodiscard]] WEFT_HOST_DEVICE tile_shape with_halo(int radius) const {
    return {rows + 2 * radius, cols + 2 * radius};
  }
  [[nodiscard]] WEFT_HOST_DEVICE std::int64_t area() const { return std::int64_t{rows} * cols; }
};

struct grid_tile {
  std::int64_t row;
  std::int64_t col;
  tile_shape shape;
};

// A grid cut into tiles, which are numbered along its rows.
struct tiling {
  std::int64_t rows;
  std::int64_t cols;
  tile_shape full;

  [[nodiscard]] WEFT_HOST_DEVICE std::int64_t count() const {
    return ceil_div(rows, full.rows) * ceil_div(cols, full.cols);
  }

  template <class Index>
  WEFT_HOST_DEVICE grid_tile operator[](Index index) const {
    const auto across = static_cast<Index>(ceil_div(cols, full.cols));
    const std::int64_t row = std::int64_t{index / across} * full.rows;
    const std::int64_t col = std::int64_t{index % across} * full.cols;
    return {row,
            col,
            {static_cast<int>(min<std::int64_t>(rows - row, full.rows)),
             static_cast<int>(min<std::int64_t>(cols - col, full.cols))}};
  }
};

// Its matrices are `transposed` if that makes the output's rows contiguous.
template <class T, class Out, class Function>
struct stencil_job {
  matrix_ref<const T> in;
  matrix_ref<Out> out;
  bool transposed;
  int radius;
  border mode;
  bool is_padded;
  T padding;
  mutable Function function;

  // The element at any place in the plane, or null where that is padding.
  [[nodiscard]] WEFT_HOST_DEVICE const T* source(std::int64_t row, std::int64_t col) const {
    if (row >= 0 && row < in.rows && col >= 0 && col < in.cols) return &in(row, col);
    return is_padded ? nullptr : &in(folded(row, in.rows), folded(col, in.cols));
  }

  // Computes one cell of a tile, whose input and halo are staged in rows of `pitch`.
  WEFT_HOST_DEVICE void apply(auto accessor, const T* staged, int pitch, const grid_tile& tile, int row,
                              int col) const {
    const T* centre = staged + (row + radius) * pitch + col + radius;
    const std::int64_t i = tile.row + row;
    const std::int64_t j = tile.col + col;
    const window<T> around(centre, transposed ? 1 : pitch, transposed ? pitch : 1, transposed ? j : i,
                           transposed ? i : j);
    out(i, j) = accessor.template convert<Out>(accessor.call(function, around));
  }

 private:
  [[nodiscard]] WEFT_HOST_DEVICE std::int64_t folded(std::int64_t index, std::int64_t n) const {
    if (mode == border::clamp || n == 1 || (index >= 0 && index < n))
      return detail::clamp<std::int64_t>(index, 0, n - 1);
    const std::int64_t period = mode == border::wrap ? n : mode == border::reflect ? 2 * n : 2 * n - 2;
    const std::int64_t phase = (index % period + period) % period;
    return phase < n ? phase : period - phase - (mode == border::reflect ? 1 : 0);
  }
};

}  // namespace detail
}  // namespace weft
WEFT_DETAIL_END_HOST_DEVICE
