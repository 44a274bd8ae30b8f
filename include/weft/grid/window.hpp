// What a stencil's function sees: the window round one cell, and the rules for cells beyond the grid's edges.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <cstdint>
#include <weft/detail/core/config.hpp>

namespace weft {

/// The boundary condition of a stencil. Each example shows what lies to the left of the row `a b c`.
enum class border : std::uint8_t {
  clamp,    ///< Repeats the edge cell: `a a | a b c`
  reflect,  ///< Reflects the row, with the edge cell twice: `b a | a b c`
  mirror,   ///< Reflects the row about the edge cell: `c b | a b c`
  wrap,     ///< Continues from the opposite edge: `b c | a b c`
};

/// A constant boundary condition, which a stencil takes in place of a `border`: every cell beyond the edges is `value`.
template <class T>
struct border_value {
  T value;
};

template <class T>
border_value(T) -> border_value<T>;

/// The neighbourhood of one cell, which `weft::stencil` passes to its function. It refers to a staged tile, so it is
/// valid only during that call of the function.
template <class T>
class window {
 public:
  /// A window on the cell at `centre`, which is cell (`row`, `col`) of its grid. The steps are in elements.
  WEFT_HOST_DEVICE window(const T* centre, int row_step, int col_step, std::int64_t row, std::int64_t col)
      : centre_(centre), row_step_(row_step), col_step_(col_step), row_(row), col_(col) {}

  /// The element `rows` below and `cols` to the right of the centre. Each must be from -radius to radius, which is not
  /// checked.
  WEFT_HOST_DEVICE const T& operator()(int rows, int cols) const {
    return centre_[rows * row_step_ + cols * col_step_];
  }

  /// The row of the centre in the grid.
  [[nodiscard]] WEFT_HOST_DEVICE std::int64_t row() const { return row_; }

  /// The column of the centre in the grid.
  [[nodiscard]] WEFT_HOST_DEVICE std::int64_t col() const { return col_; }

 private:
  const T* centre_;
  int row_step_;
  int col_step_;
  std::int64_t row_;
  std::int64_t col_;
};

}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
