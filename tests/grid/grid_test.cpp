#include <array>
#include <span>
#include <weft/grid.hpp>
#include <weft/matrix.hpp>

#include "support/fixture.hpp"

namespace weft_test {
namespace {

constexpr std::array<std::pair<int, int>, 9> grid_shapes{
    {{0, 3}, {3, 0}, {1, 1}, {1, 700}, {4500, 1}, {2, 3}, {33, 129}, {100, 401}, {5000, 3}}};

// Any strides, as an mdspan would have them.
template <class T>
struct strided_grid {
  using element_type = T;
  using value_type = std::remove_const_t<T>;
  using data_handle_type = T*;
  using reference = T&;

  T* data;
  std::array<std::int64_t, 2> extents;
  std::array<std::int64_t, 2> strides;

  static constexpr std::size_t rank() { return 2; }
  static constexpr bool is_always_strided() { return true; }
  [[nodiscard]] T* data_handle() const { return data; }
  [[nodiscard]] std::int64_t extent(std::size_t axis) const { return extents[axis]; }
  [[nodiscard]] std::int64_t stride(std::size_t axis) const { return strides[axis]; }
};

struct mark_cell {
  int* cells;
  std::int64_t cols;
  WEFT_HOST_DEVICE void operator()(std::int64_t row, std::int64_t col) const { cells[row * cols + col] += 1; }
};

// Depends on the cell's place, and on each neighbour in a way of its own.
struct fingerprint {
  int radius;

  WEFT_HOST_DEVICE unsigned operator()(const weft::window<unsigned>& around) const {
    auto hash = static_cast<unsigned>(around.row() * 1000 + around.col());
    for (int row = -radius; row <= radius; ++row) {
      for (int col = -radius; col <= radius; ++col) hash = hash * 31 + around(row, col);
    }
    return hash;
  }
};

// Steps back across an edge until it is inside. A mode of -1 is padding with 99.
struct plain_window {
  const std::vector<unsigned>& cells;
  int rows;
  int cols;
  int mode;
  int i;
  int j;

  [[nodiscard]] int inside(int index, int n) const {
    while (index < 0 || index >= n) {
      const auto border = static_cast<weft::border>(mode);
      if (border == weft::border::clamp || n == 1) return index < 0 ? 0 : n - 1;
      if (border == weft::border::wrap) index += index < 0 ? n : -n;
      if (border == weft::border::reflect) index = index < 0 ? -1 - index : 2 * n - 1 - index;
      if (border == weft::border::mirror) index = index < 0 ? -index : 2 * n - 2 - index;
    }
    return index;
  }

  [[nodiscard]] unsigned expected(int radius) const {
    auto hash = static_cast<unsigned>(i * 1000 + j);
    for (int r = i - radius; r <= i + radius; ++r) {
      for (int c = j - radius; c <= j + radius; ++c) {
        const bool is_padding = mode < 0 && (r < 0 || r >= rows || c < 0 || c >= cols);
        hash = hash * 31 + (is_padding ? 99 : cells[inside(r, rows) * cols + inside(c, cols)]);
      }
    }
    return hash;
  }
};

WEFT_TYPED_SUITE(Grid, policies);

TYPED_TEST(Grid, ForEachVisitsEveryCellOnce) {
  for (const auto& [rows, cols] : grid_shapes) {
    auto cells = this->upload(std::vector<int>(rows * cols));
    weft::for_each_2d(this->policy(), rows, cols, mark_cell{cells.data(), cols});
    EXPECT_TRUE(same_bits(cells.to_host(), std::vector(rows * cols, 1)));
  }
}

TYPED_TEST(Grid, StencilsSeeEveryKindOfBorderInEitherLayout) {
  for (const auto& [rows, cols] : grid_shapes) {
    const auto cells = random_values<unsigned>(rows * cols);
    const auto in = weft::make_matrix<unsigned>(this->policy(), rows, cols, cells);
    for (int mode = -1; mode < 4; ++mode) {
      const int radius = mode == 0 ? 1 : 4;
      const auto order = mode % 2 == 0 ? weft::layout::row_major : weft::layout::col_major;
      auto out = weft::make_matrix<unsigned>(this->policy(), rows, cols, order);
      if (mode < 0) {
        weft::stencil(this->policy(), in, out, radius, fingerprint{radius}, weft::border_value{99});
      } else {
        weft::stencil(this->policy(), in, out, radius, fingerprint{radius}, static_cast<weft::border>(mode));
      }
      std::vector<unsigned> expected(cells.size());
      for (int i = 0; i < rows; ++i) {
        for (int j = 0; j < cols; ++j) {
          expected[i * out.stride(0) + j * out.stride(1)] =
              plain_window{cells, rows, cols, mode, i, j}.expected(radius);
        }
      }
      EXPECT_TRUE(same_bits(out.to_host(), expected)) << rows << " x " << cols << ", mode " << mode;
    }
  }
}

TYPED_TEST(Grid, EachAxisIsReducedInOrderWithOrWithoutGaps) {
  using map = affine_map<2>;
  const map init(5, 7);
  for (const auto& [rows, cols] : grid_shapes) {
    for (const int pitch : {cols, cols + 3}) {
      const auto cells = random_affine_maps<2>(rows * pitch);
      std::vector of_rows(rows, init);
      std::vector of_cols(cols, init);
      for (int i = 0; i < rows; ++i) {
        for (int j = 0; j < cols; ++j) {
          of_rows[i] = compose{}(of_rows[i], cells[i * pitch + j]);
          of_cols[j] = compose{}(of_cols[j], cells[i * pitch + j]);
        }
      }
      const auto storage = this->upload(cells);
      const strided_grid<const map> in{storage.data(), {rows, cols}, {pitch, 1}};
      auto out = this->template poisoned<map>(rows);
      weft::reduce_rows(this->policy(), in, out, init, compose{});
      EXPECT_TRUE(same_bits(out.to_host(), of_rows)) << rows << " x " << cols;
      out = this->template poisoned<map>(cols);
      weft::reduce_columns(this->policy(), in, out, init, compose{});
      EXPECT_TRUE(same_bits(out.to_host(), of_cols)) << rows << " x " << cols;
    }
  }
}

TYPED_TEST(Grid, RefusesMisuse) {
  const auto& ex = this->policy();
  auto in = weft::make_matrix<unsigned>(ex, 2, 3);
  auto out = weft::make_matrix<unsigned>(ex, 3, 2);
  EXPECT_EQ(error_message_of([&] { weft::stencil(ex, in, out, 1, fingerprint{1}); }),
            "weft::stencil: `out` is 3 x 2, but `in` is 2 x 3");
  EXPECT_EQ(error_message_of([&] { weft::stencil(ex, in, in, 1, fingerprint{1}); }),
            "weft::stencil: `out` overlaps `in`");
  EXPECT_EQ(error_message_of([&] { weft::stencil(ex, in, out, -1, fingerprint{1}); }),
            "weft::stencil: `radius` is -1, which is not from 0 to 4096");
  EXPECT_EQ(error_message_of([&] { weft::reduce_rows(ex, in, std::span(in.data(), 2)); }),
            "weft::reduce_rows: `out` overlaps `in`");
  EXPECT_EQ(error_message_of([&] { weft::for_each_2d(ex, 1, -1, mark_cell{}); }),
            "weft::for_each_2d: `cols` is -1, but must be at least 0");
}

}  // namespace
}  // namespace weft_test
