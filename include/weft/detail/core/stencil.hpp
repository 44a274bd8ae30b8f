// The tiles of a grid, and the job of a stencil. All back ends stage a tile and its halo in the same layout.
#pragma once

#include <cstdint>
#include <weft/detail/core/border.hpp>
#include <weft/detail/core/bytes.hpp>
#include <weft/detail/core/length.hpp>
#include <weft/detail/core/linalg/matrix_ref.hpp>
#include <weft/grid/window.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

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

// A grid split into tiles, which are numbered in row-major order.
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

// One call of `stencil`. `in` and `out` are both `transposed` if that makes the output's rows contiguous.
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

  // Returns the address of the input at any position, with the border applied, or null where the value is `padding`.
  [[nodiscard]] WEFT_HOST_DEVICE const T* source(std::int64_t row, std::int64_t col) const {
    if (row >= 0 && row < in.rows && col >= 0 && col < in.cols) return &in(row, col);
    return is_padded ? nullptr
                     : &in(detail::border_index(mode, row, in.rows), detail::border_index(mode, col, in.cols));
  }

  // Computes one cell of a tile. The tile's input and halo are at `staged`, in rows that are `pitch` elements apart.
  WEFT_HOST_DEVICE void apply(auto accessor, const T* staged, int pitch, const grid_tile& tile, int row,
                              int col) const {
    const T* centre = staged + (row + radius) * pitch + col + radius;
    const std::int64_t i = tile.row + row;
    const std::int64_t j = tile.col + col;
    const window<T> around(centre, transposed ? 1 : pitch, transposed ? pitch : 1, transposed ? j : i,
                           transposed ? i : j);
    out(i, j) = accessor.template convert<Out>(accessor.call(function, around));
  }
};

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
