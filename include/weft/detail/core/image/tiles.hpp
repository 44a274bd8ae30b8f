// The tiles of a batch of pictures, and a tile that is staged with its halo.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <weft/detail/core/image/image_ref.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

// The size of a filter's window. Its anchor is the middle pixel, or the later of the two.
struct window_size {
  int rows = 1;
  int cols = 1;

  [[nodiscard]] WEFT_HOST_DEVICE int above() const { return rows / 2; }
  [[nodiscard]] WEFT_HOST_DEVICE int left() const { return cols / 2; }
};

struct image_tile {
  image_place corner;
  int rows;
  int cols;
};

// Divides numbers below 2^31 by a multiplication, as Granlund and Montgomery (1994) describe.
class fast_divisor {
 public:
  explicit fast_divisor(std::int64_t divisor)
      : shift_(31 + static_cast<int>(std::bit_width(static_cast<std::uint32_t>(divisor - 1)))),
        factor_(static_cast<std::uint32_t>(ceil_div(std::int64_t{1} << shift_, divisor))) {}

  [[nodiscard]] WEFT_HOST_DEVICE std::uint32_t quotient(std::uint32_t dividend) const {
    return static_cast<std::uint32_t>(std::uint64_t{dividend} * factor_ >> shift_);
  }

 private:
  int shift_;
  std::uint32_t factor_;
};

// Tiles are numbered in row-major order, one picture after another.
class image_tiling {
 public:
  image_tiling(image_shape shape, int rows, int cols)
      : shape_(shape),
        rows_(rows),
        cols_(cols),
        down_(static_cast<int>(ceil_div(shape.rows, rows))),
        across_(static_cast<int>(ceil_div(shape.cols, cols))),
        by_down_(down_),
        by_across_(across_) {}

  [[nodiscard]] std::int64_t count() const { return shape_.count * down_ * across_; }

  // The size of a whole tile.
  [[nodiscard]] WEFT_HOST_DEVICE int rows() const { return rows_; }
  [[nodiscard]] WEFT_HOST_DEVICE int cols() const { return cols_; }

  // The index of a GPU's block is unsigned, and below 2^31.
  template <class Index>
  WEFT_HOST_DEVICE image_tile operator[](Index index) const {
    constexpr bool is_block = std::is_same_v<Index, unsigned>;
    const Index band = is_block ? by_across_.quotient(static_cast<unsigned>(index)) : index / across_;
    const Index image = is_block ? by_down_.quotient(static_cast<unsigned>(band)) : band / down_;
    const int row = static_cast<int>(band - image * down_) * rows_;
    const int col = static_cast<int>(index - band * across_) * cols_;
    return {{image, row, col}, min(shape_.rows - row, rows_), min(shape_.cols - col, cols_)};
  }

 private:
  image_shape shape_;
  int rows_;
  int cols_;
  int down_;
  int across_;
  fast_divisor by_down_;
  fast_divisor by_across_;
};

// Rows of interleaved channels. Indices count from the tile's corner, so those of the halo may be negative.
template <class T>
struct pitched_rows {
  T* corner;
  int pitch;  // in channels

  WEFT_HOST_DEVICE T* operator[](int row) const { return corner + row * pitch; }
};

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
